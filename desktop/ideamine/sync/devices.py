"""Stores the hashed tokens of a hub's devices.

They are kept outside the archive, so that restoring a backup cannot revive a revoked token.
"""

import hashlib
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from filelock import FileLock

from ideamine.base.errors import Conflict, InvalidInput, NotFound
from ideamine.base.files import read_json_object, write_json
from ideamine.base.home import Home

# Tells a device's token from the owner's own.
DEVICE_TOKEN_PREFIX = "hub_"
# Times that share a prefix of this length are in the same hour.
_HOUR_LENGTH = len("2026-09-01T09")
_MAX_NAME_LENGTH = 60


@dataclass(frozen=True)
class Device:
    """A machine or phone that has a token for this hub."""

    name: str
    created: str
    last_seen: str | None


class Devices:
    """The devices in `devices.json`, by name."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._path = home.state / "devices.json"

    def all(self) -> list[Device]:
        """Returns every device, in the order in which they were added."""
        return [
            Device(name, record["created"], record["last_seen"])
            for name, record in read_json_object(self._path).items()
        ]

    def check_name(self, name: str) -> None:
        """Raises an error if the name is not valid, or is taken."""
        if not (name.strip() and name.isprintable() and len(name) <= _MAX_NAME_LENGTH):
            raise InvalidInput(
                f"Give the device a name of up to {_MAX_NAME_LENGTH} characters, such as laptop.",
                field="name",
            )
        if name in read_json_object(self._path):
            raise Conflict(
                f'"{name}" has a token already. Revoke it, or choose another name.', field="name"
            )

    def add(self, name: str, now: str) -> str:
        """Adds a device and returns its token, which cannot be shown again."""
        token = DEVICE_TOKEN_PREFIX + secrets.token_urlsafe(32)
        self._insert(name, {"hash": _hash_token(token), "created": now, "last_seen": None})
        return token

    def revoke(self, name: str, created: str | None = None) -> Callable[[], None]:
        """Removes a device, so that its token stops working. Returns the way back.

        With `created`, a later device of the same name is left alone.
        """
        with self._editing() as stored:
            record = stored.pop(name, None)
            if not record and not created:
                raise NotFound(
                    f"No device is called {name!r}. `ideamine token list` has the names."
                )
            if not record or created not in (None, record["created"]):
                raise NotFound(f'That token of "{name}" has been revoked already.')
        return partial(self._insert, name, record)

    def _insert(self, name: str, record: dict[str, Any]) -> None:
        with self._editing() as stored:
            self.check_name(name)
            stored[name] = record

    def name_of(self, token: str, now: str) -> str | None:
        """Returns the name of the device with this token, and records that it was seen."""
        token_hash = _hash_token(token)
        for name, device in read_json_object(self._path).items():
            if device["hash"] != token_hash:
                continue
            # A device polls every second, so the file is rewritten once an hour at most.
            last_seen = device["last_seen"] or ""
            if last_seen[:_HOUR_LENGTH] != now[:_HOUR_LENGTH]:
                with self._editing() as stored:
                    if name in stored:  # It may have been revoked since the read above.
                        stored[name]["last_seen"] = now
            return name
        return None

    @contextmanager
    def _editing(self) -> Iterator[dict[str, Any]]:
        """Yields the file's content under a lock, and writes it back unless the block raises."""
        self._home.create()
        with FileLock(self._path.with_suffix(".lock")):
            stored = read_json_object(self._path)
            yield stored
            write_json(self._path, stored)


def _hash_token(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
