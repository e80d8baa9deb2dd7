"""Checks the web addresses and host names that a user types.

Each parser returns the text to store, or raises ValueError with advice for the user.
"""

import ipaddress
import re
from urllib.parse import urlsplit

from ideamine.base.setting_types import unquoted, web_address

_NAME = re.compile(r"\w[\w-]{0,62}(\.\w[\w-]{0,62})*\.?")
_MAX_PORT = 65535


def typed_address(text: str) -> str:
    """Parses an HTTP or HTTPS address, which has to name a server that could exist."""
    address = web_address(unquoted(text))
    if re.match(r"(?i)https?://https?[:/]", address):
        raise ValueError("write http:// or https:// only once")
    # As in "https://ann:pa/ss@host": what follows the colon is no port, and a / comes before the @.
    if re.match(r"\w+://[^/@:\[]*:(?!\d*(?:/|$))[^/@]*/.*@", address):
        raise ValueError("write a / in the password as %2F")
    _host_of(address.split("/")[2].rpartition("@")[2])
    return address


def names_a_server(address: str) -> bool:
    """Returns whether a page's address, which may have a query, names a server that could exist."""
    try:
        typed_address(re.split(r"[?#]", address)[0].replace(" ", "%20"))
    except ValueError:
        return False
    return True


def host_names(text: str) -> str:
    """Parses a list of host names or IP addresses, each of which may have a port."""
    names = re.findall(r"[^\s,;]+", text.lower())
    for name in names:
        if "/" in name or "@" in name:
            bare = re.sub(r"^(\w+:/+)+", "", name).rpartition("@")[2].split("/")[0]
            example = bare if _NAME.fullmatch(bare.partition(":")[0]) else "ideas.example.com"
            raise ValueError(f"give only the host's name, such as {example}, and no web address")
        if _host_of(name) == "0.0.0.0":
            raise ValueError("0.0.0.0 is not the address of any machine")
    return ", ".join(names)


def _host_of(location: str) -> str:
    """Returns the host of `HOST` or `HOST:PORT`. Raises ValueError if either is impossible."""
    if _is_ip_address(location):  # One of IPv6 has colons of its own.
        return location
    advice = "give a host's name such as ideas.example.com, or an IP address"
    try:
        parts = urlsplit(f"//{location}")
    except ValueError:
        raise ValueError(advice) from None
    host = parts.hostname or ""
    is_name = _NAME.fullmatch(host) and not re.fullmatch(r"[\d.]+", host)
    if parts.netloc != location or not (is_name or _is_ip_address(host)):
        raise ValueError(advice)
    _, colon, port = location.rpartition("]")[2].partition(":")
    if colon and not (re.fullmatch(r"[0-9]{1,5}", port) and 1 <= int(port) <= _MAX_PORT):
        raise ValueError(f"after the colon, give a port from 1 to {_MAX_PORT}")
    return host


def _is_ip_address(text: str) -> bool:
    try:
        ipaddress.ip_address(text)
    except ValueError:
        return False
    return True
