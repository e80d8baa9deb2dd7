"""Stores the outcome of the last attempt to publish, for the folder and for the server."""

from dataclasses import asdict, dataclass
from sqlite3 import Connection
from typing import Literal

from ideamine.store import meta

# Each target goes by the key of its setting.
Target = Literal["publish_dir", "publish_url"]
# The folder comes first, as it never keeps the other waiting.
TARGETS: tuple[Target, ...] = ("publish_dir", "publish_url")

_KEYS = {"publish_dir": "publishing folder", "publish_url": "publishing"}


@dataclass(frozen=True)
class State:
    """What was last published to one target, and when to retry after a failure."""

    place: int | None = None
    """A checksum of the folder or the address that all this is about."""
    version: str = ""
    """Identifies the data and the settings that were last published. Empty after a failure."""
    published: str | None = None
    """When that last worked."""
    has_earlier_copy: bool = False
    """Whether it has worked for another place."""
    problem: str | None = None
    failures: int = 0
    """How many attempts in a row have failed."""
    next_try: str = ""


def read(db: Connection, target: Target) -> State:
    """Returns the stored state, or a blank one if publishing was never tried."""
    stored = meta.read(db, _KEYS[target]) or {}
    return State(**stored)


def write(db: Connection, target: Target, state: State) -> None:
    """Replaces the stored state."""
    meta.write(db, _KEYS[target], asdict(state))


def was_ever_published(db: Connection) -> bool:
    """Returns whether a copy may exist anywhere."""
    states = [read(db, target) for target in TARGETS]
    return any(state.published or state.has_earlier_copy for state in states)
