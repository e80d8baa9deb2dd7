"""Hides the password or token in a URL, and restores it when a form sends the URL back."""

import re

from ideamine.base.errors import InvalidInput
from ideamine.base.secrets import is_masked, masked
from ideamine.base.secrets.values import looks_random
from ideamine.base.setting_table import SETTINGS

HIDDEN = "***"

# The user's name goes too, since many services take a token in its place. A password may hold a
# raw / or @, and a mistyped address may lack its scheme.
_LOGIN = re.compile(r"(?:[^/@:\[]*:(?!\d+/).*|[^/]*)@")
# Anything with "://", or "ann:secret@example.com".
_LOOKS_LIKE_URL = re.compile(r"://|^[^/\\:]*:[^/\\]*@[^/]*\.")
# "https://", also mistyped as "https//" or "https:/". It matches "" if there is none.
_SCHEME = re.compile(r"(?:[A-Za-z][\w+.-]*:?//|https?:/?)?")
# From this length on, a random-looking segment of a path is taken for a key.
_MIN_KEY_LENGTH = 16


def redact_url(address: str) -> str:
    """Returns the address with `***` for its login, its query and each key in its path."""
    scheme, login, rest = _split(address)
    location, *query = re.split(r"(?<=[?#])", rest, maxsplit=1)  # The ? or # stays visible.
    host, *segments = location.split("/")
    visible = masked("/".join([host, *map(_redact_segment, segments)]))
    if any(query):
        visible += HIDDEN
    if login:
        visible = f"{HIDDEN}@{visible}"
    return scheme + visible


def redact_setting(key: str, value: str) -> str:
    """Returns a setting's value with secrets hidden. The key may be unknown, the value invalid."""
    if key.lower().endswith("url") or _LOOKS_LIKE_URL.search(value):
        return redact_url(value)
    if key in SETTINGS:  # None of ours is a secret as a whole, and a form sends it back.
        return value
    # With the key in front, a value under a name such as `api_key` is recognized as a secret.
    label = f"{key}="
    return masked(label + value).removeprefix(label)


def restore_redacted(typed: str, stored: str) -> str:
    """Returns the address to store for one that was typed or edited in a form.

    A hidden login is filled in from `stored`. Raises InvalidInput if something hidden cannot be.
    """
    if HIDDEN not in typed and not is_masked(typed):
        return typed
    if typed == redact_url(stored):
        return stored
    scheme, login, rest = _split(typed)
    stored_scheme, stored_login, stored_rest = _split(stored)
    # A password is never sent to another server than the one that it was given for.
    is_the_same_server = (scheme, rest.split("/")[0]) == (stored_scheme, stored_rest.split("/")[0])
    if login == f"{HIDDEN}@" and stored_login and is_the_same_server:
        login = stored_login
    if login == f"{HIDDEN}@" or f":{HIDDEN}@" in login or HIDDEN in rest or is_masked(typed):
        raise InvalidInput(f"Type the address in full: {HIDDEN} only hides a password or a key.")
    return scheme + login + rest


def _redact_segment(segment: str) -> str:
    if len(segment) >= _MIN_KEY_LENGTH and looks_random(segment):
        return HIDDEN
    return segment


def _split(address: str) -> tuple[str, str, str]:
    """Splits an address into its scheme, its login with the @, and the rest."""
    scheme = _prefix(_SCHEME, address)
    rest = address.removeprefix(scheme)
    login = _prefix(_LOGIN, rest)
    return scheme, login, rest.removeprefix(login)


def _prefix(pattern: re.Pattern[str], text: str) -> str:
    match = pattern.match(text)
    return match[0] if match else ""
