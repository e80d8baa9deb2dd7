"""The GitHub repositories whose issues this machine follows, and how the last look at each went.

Only the user's own request adds one. They do not travel, so no file and no other device can make
this machine contact a server with the user's login.
"""

from __future__ import annotations

from dataclasses import asdict, dataclass
from sqlite3 import Connection

from ideamine.base import github_addresses
from ideamine.store import meta

_KEY = "followed repositories"


@dataclass(frozen=True, kw_only=True)
class Followed:
    path: str
    tried: str
    """When the last look ended, whatever came of it."""
    seen_change: int
    """The position in the history of ideas at which the last look began."""
    turn: int = 0
    """Where the next look goes on, if there are more linked issues than one look asks about."""
    has_more: bool = False
    """Whether the last look has left closings for the next."""
    problem: str | None = None
    failures: int = 0
    """How many looks in a row have failed."""

    @property
    def address(self) -> github_addresses.RepositoryAddress:
        return github_addresses.RepositoryAddress(*self.path.split("/"))


def read(db: Connection) -> dict[str, Followed]:
    """Returns them by `RepositoryAddress.key`."""
    return {key: Followed(**value) for key, value in (meta.read(db, _KEY) or {}).items()}


def write(db: Connection, followed: Followed) -> None:
    stored = meta.read(db, _KEY) or {}
    meta.write(db, _KEY, stored | {followed.address.key: asdict(followed)})


def delete(db: Connection, key: str) -> None:
    stored = meta.read(db, _KEY) or {}
    stored.pop(key, None)
    meta.write(db, _KEY, stored)
