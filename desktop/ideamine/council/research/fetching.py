"""Requests with a limit on their time and size, and the guard that keeps pages public."""

import ipaddress
import socket
import time
import warnings
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import httpx

from ideamine import __version__
from ideamine.base import certificates
from ideamine.base.errors import Unreachable
from ideamine.base.text import clip, printable
from ideamine.council.research.sources import Source

USER_AGENT = f"desktop:ideamine:{__version__}"
_SECONDS, _BYTES, _REDIRECTS = 20, 3_000_000, 5
# These carry an IPv4 address, which may be a private one.
_TUNNELS = [ipaddress.ip_network(n) for n in ("64:ff9b::/96", "2002::/16", "::/96")]


@dataclass(frozen=True)
class Fetched:
    url: str
    status: int
    headers: httpx.Headers
    content: bytes


def is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address)
    ip = getattr(ip, "ipv4_mapped", None) or ip
    is_special = ip.is_multicast or getattr(ip, "is_site_local", False)
    return ip.is_global and not is_special and not any(ip in tunnel for tunnel in _TUNNELS)


def fetch(name: str, url: str | httpx.URL, *, direct: bool = False, **options: Any) -> Fetched:
    """POSTs if there is `data`. It follows no redirect. Raises Unreachable."""
    deadline, content = time.monotonic() + _SECONDS, b""
    headers = {"User-Agent": USER_AGENT, **options.pop("headers", {})}
    method = "POST" if "data" in options else "GET"
    verify = certificates.trusted(by_environment=not direct)
    try:
        with (
            httpx.Client(timeout=_SECONDS / 2, trust_env=not direct, verify=verify) as client,
            client.stream(method, url, headers=headers, **options) as response,
        ):
            for part in response.iter_bytes():
                if time.monotonic() > deadline:
                    raise Unreachable(f"{name} took more than {_SECONDS} seconds.")
                if len(content := content + part[:_BYTES]) >= _BYTES:
                    break
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError):
        raise Unreachable(f"{name} does not answer.") from None
    return Fetched(str(url), response.status_code, response.headers, content)


def fetch_public(address: str, private_hosts: Collection[str]) -> Fetched:
    """Each hop goes to the very address that was checked, so a name cannot change in between."""
    try:
        url = httpx.URL(address)
        for _ in range(_REDIRECTS + 1):
            got = fetch(
                url.host,
                url.copy_with(host=_checked_address(url, private_hosts), userinfo=b""),
                direct=True,
                headers={"Host": url.netloc.decode()},
                extensions={"sni_hostname": url.raw_host.decode()},
            )
            if not (300 <= got.status < 400 and "location" in got.headers):
                return Fetched(str(url), got.status, got.headers, got.content)
            url = url.join(got.headers["location"])
    except (httpx.InvalidURL, ValueError, OverflowError):
        raise Unreachable("A page has no valid address.") from None
    raise Unreachable(f"{url.host} redirects too often.")


def _checked_address(url: httpx.URL, private_hosts: Collection[str]) -> str:
    if url.scheme not in ("http", "https") or not url.host:
        raise Unreachable("A page has no http or https address.")
    try:
        found = socket.getaddrinfo(url.raw_host, url.port, type=socket.SOCK_STREAM)
    except OSError:
        raise Unreachable(f"{url.host} is not known.") from None
    addresses = [str(each[4][0]) for each in found]
    is_allowed = url.host in private_hosts or url.netloc.decode() in private_hosts
    if not (is_allowed or all(map(is_public, addresses))):
        raise Unreachable(f"{url.host} is not a public address. research_hosts can allow it.")
    return min(addresses, key=lambda address: ":" in address)  # IPv4 works in more places.


with warnings.catch_warnings():
    warnings.filterwarnings("ignore", "SOCKS support")  # It probes for a proxy that we never use.
    import trafilatura


def read_page(url: str, private_hosts: Collection[str]) -> Source:
    """With all of its text. Raises Unreachable."""
    page = fetch_public(url, private_hosts)
    if page.status != 200:
        raise Unreachable(f"{clip(url, 80)} answered HTTP {page.status}.")
    is_html = "html" in page.headers.get("content-type", "html")
    tree = trafilatura.load_html(page.content) if is_html else None
    # Before the text, whose extraction takes the tree apart.
    title = tree is not None and tree.findtext(".//title")
    if tree is None or not (text := trafilatura.extract(tree, favor_recall=True)):
        raise Unreachable(f"{clip(url, 80)} has no text that can be read.")
    return Source(url=page.url, title=printable(clip(title or url, 200)), text=printable(text))
