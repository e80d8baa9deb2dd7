"""Who may use the server: the owner's token, the script token and logged-in pages."""

import hashlib
import hmac
import secrets
import threading
import time
from contextlib import suppress
from pathlib import Path

from ideamine.base.files import delete_file, read_text, write_file
from ideamine.base.home import Home

_CODE_SECONDS = 600
_BROWSERS_REMEMBERED = 50


def script_token(home: Home, *, renew: bool = False) -> str:
    """Unlike the owner's token it survives a restart. Renewing it revokes the old one."""
    path = home.state / "script-token"
    if renew or not path.exists():
        write_file(path, secrets.token_urlsafe(32))
    return read_text(path).strip()


class Logins:
    def __init__(self, home: Home, owner_token: str) -> None:
        self._owner_token = owner_token
        self._script_token = home.state / "script-token"
        # Hashed, and in a file: a browser tab stays logged in over a restart of the app.
        self._browser_tokens = home.state / "browser-tokens"
        self._window_tokens: set[str] = set()
        self._codes: dict[str, tuple[float, bool]] = {}
        self._pairings: dict[str, tuple[float, str]] = {}
        self._lock = threading.Lock()

    def new_code(self, *, for_window: bool) -> str:
        """For a link's fragment. Logging browsers out leaves the app's own windows logged in."""
        code, now = secrets.token_urlsafe(16), time.time()
        with self._lock:
            self._codes = {key: entry for key, entry in self._codes.items() if entry[0] > now}
            self._codes[code] = (now + _CODE_SECONDS, for_window)
        return code

    def new_pairing_code(self, device: str) -> str:
        code = secrets.token_urlsafe(16)
        self._pairings[code] = (time.time() + _CODE_SECONDS, device)
        return code

    def redeem_pairing(self, code: str) -> str | None:
        """The name of the device that it was made for."""
        expires, device = self._pairings.pop(code, (0.0, ""))
        return device if time.time() < expires else None

    def redeem(self, code: str) -> str | None:
        token = secrets.token_urlsafe(32)
        with self._lock:
            expires, for_window = self._codes.pop(code, (0.0, False))
            if expires < time.time():
                return None
            if for_window:
                self._window_tokens.add(_hashed(token))
            else:
                hashes = [*_lines(self._browser_tokens), _hashed(token)]
                write_file(self._browser_tokens, "\n".join(hashes[-_BROWSERS_REMEMBERED:]))
        return token

    def log_out_browsers(self) -> None:
        with self._lock:
            self._codes = {code: entry for code, entry in self._codes.items() if entry[1]}
            delete_file(self._browser_tokens)

    def is_owner(self, token: str) -> bool:
        return hmac.compare_digest(token.encode(), self._owner_token.encode())

    def admits(self, token: str) -> bool:
        hashed = _hashed(token)
        return (
            self.is_owner(token)
            or hashed in self._window_tokens
            or hashed in _lines(self._browser_tokens)
            or hashed in map(_hashed, _lines(self._script_token))
        )


def _hashed(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def _lines(path: Path) -> list[str]:
    with suppress(FileNotFoundError):
        return read_text(path, errors="replace").split()
    return []
