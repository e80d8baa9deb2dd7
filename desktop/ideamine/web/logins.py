"""Who may use the server: the owner's token, the script token and logged-in pages."""

import hashlib
import hmac
import secrets
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ideamine.base.files import delete_file, read_text, write_file
from ideamine.base.home import Home

# How long the one-time code in a login or pairing link is good for.
_CODE_SECONDS = 600
# Past this many, the browser that logged in first is logged out.
_MAX_BROWSERS = 50


def script_token(home: Home, *, renew: bool = False) -> str:
    """Returns the token for scripts, which unlike the owner's survives a restart.

    Renewing it revokes the old one.
    """
    path = home.state / "script-token"
    if renew or not path.exists():
        write_file(path, secrets.token_urlsafe(32))
    return read_text(path).strip()


class _LoginCode(NamedTuple):
    expires: float
    for_window: bool
    on_login: Callable[[], None] | None


class _PairingCode(NamedTuple):
    expires: float
    device: str


class Logins:
    """Issues one-time codes, trades them for tokens, and checks this machine's tokens."""

    def __init__(self, home: Home, owner_token: str) -> None:
        self._owner_token = owner_token
        self._script_token_file = home.state / "script-token"
        # Hashed, and in a file: a browser tab stays logged in over a restart of the app.
        self._browser_hashes_file = home.state / "browser-tokens"
        self._window_hashes: set[str] = set()
        self._codes: dict[str, _LoginCode] = {}
        self._pairings: dict[str, _PairingCode] = {}
        self._lock = threading.Lock()

    def new_code(self, *, for_window: bool, on_login: Callable[[], None] | None = None) -> str:
        """Returns a code for a login link, for one of the app's own windows or for a browser."""
        code = secrets.token_urlsafe(16)
        now = time.time()
        with self._lock:
            self._codes = {key: entry for key, entry in self._codes.items() if entry.expires > now}
            self._codes[code] = _LoginCode(now + _CODE_SECONDS, for_window, on_login)
        return code

    def redeem(self, code: str) -> str | None:
        """Uses a login code up and returns a new token, or None if it is unknown or expired."""
        token = secrets.token_urlsafe(32)
        with self._lock:
            entry = self._codes.pop(code, None)
            if entry is None or entry.expires < time.time():
                return None
            if entry.for_window:
                self._window_hashes.add(_hash(token))
            else:
                hashes = [*_read_lines(self._browser_hashes_file), _hash(token)]
                write_file(self._browser_hashes_file, "\n".join(hashes[-_MAX_BROWSERS:]))
        if entry.on_login:
            entry.on_login()
        return token

    def new_pairing_code(self, device: str) -> str:
        """Returns a code for the link that pairs the device of this name."""
        code = secrets.token_urlsafe(16)
        self._pairings[code] = _PairingCode(time.time() + _CODE_SECONDS, device)
        return code

    def redeem_pairing(self, code: str) -> str | None:
        """Uses a pairing code up and returns its device, or None if it is unknown or expired."""
        entry = self._pairings.pop(code, None)
        if entry is None or entry.expires <= time.time():
            return None
        return entry.device

    def log_out_browsers(self) -> None:
        """Revokes the tokens and codes of browsers. The app's own windows stay logged in."""
        with self._lock:
            self._codes = {code: entry for code, entry in self._codes.items() if entry.for_window}
            delete_file(self._browser_hashes_file, durable=True)

    def is_owner(self, token: str) -> bool:
        """Returns whether it is the token in owner.json, which the hook and commands send."""
        return hmac.compare_digest(token.encode(), self._owner_token.encode())

    def is_valid(self, token: str) -> bool:
        """Returns whether it is the token of the owner, a window, a browser or scripts."""
        # Hashes are compared, so that the time it takes tells nothing about a token.
        token_hash = _hash(token)
        return (
            self.is_owner(token)
            or token_hash in self._window_hashes
            or token_hash in _read_lines(self._browser_hashes_file)
            or token_hash in map(_hash, _read_lines(self._script_token_file))
        )


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def _read_lines(path: Path) -> list[str]:
    try:
        return read_text(path, errors="replace").split()
    except FileNotFoundError:
        return []
