"""Shows an address without its password or token, and takes such an address back from a form."""

import re

from ideamine.base.errors import InvalidInput
from ideamine.base.secrets import is_masked, masked
from ideamine.base.secrets.values import looks_random
from ideamine.base.setting_table import SETTINGS

HIDDEN = "***"

# The user's name goes too, since many services take a token in its place. A password may hold a
# raw / or @, and a mistyped address may lack its scheme.
_LOGIN = re.compile(r"(?:[^/@:\[]*:(?!\d+/).*|[^/]*)@")
_IS_LIKE_AN_ADDRESS = re.compile(r"://|^[^/\\:]*:[^/\\]*@[^/]*\.")
_SCHEME = re.compile(r"(?:[A-Za-z][\w+.-]*:?//|https?:/?)?")


def shown(address: str) -> str:
    """The address with `***` for its login, its query and each part of its path that is a key."""
    if not address:  # Every command asks for `publish_url`, and masking takes a while to load.
        return ""
    scheme, login, rest = _split(address)
    place, *query = re.split(r"(?<=[?#])", rest, maxsplit=1)
    host, *folders = place.split("/")
    folders = [HIDDEN if len(each) >= 16 and looks_random(each) else each for each in folders]
    visible = masked("/".join([host, *folders])) + (HIDDEN if any(query) else "")
    return scheme + (f"{HIDDEN}@" if login else "") + visible


def shown_setting(key: str, value: str) -> str:
    """Any setting's value as it may be shown, also one that is not valid or not ours."""
    if key.lower().endswith("url") or _IS_LIKE_AN_ADDRESS.search(value):
        return shown(value)
    if key in SETTINGS:  # None of ours is a secret as a whole, and a form sends it back.
        return value
    label = f"{key}="
    return masked(label + value).removeprefix(label)


def as_meant(typed: str, stored: str) -> str:
    """What to store for an address that may have been edited from `shown(stored)`."""
    if HIDDEN not in typed and not is_masked(typed):
        return typed
    if typed == shown(stored):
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


def _split(address: str) -> tuple[str, str, str]:
    """The scheme, the login with its @, and the rest."""
    scheme = found[0] if (found := _SCHEME.match(address)) else ""
    rest = address.removeprefix(scheme)
    login = found[0] if (found := _LOGIN.match(rest)) else ""
    return scheme, login, rest.removeprefix(login)
