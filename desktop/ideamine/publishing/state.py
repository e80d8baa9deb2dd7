"""Stores the outcome of the last attempt to publish."""

from dataclasses import asdict, dataclass
from sqlite3 import Connection

from ideamine.store import meta

_KEY = "publishing"


@dataclass(frozen=True)
class State:
    """What was last published, and when to retry after a failure."""

    version: str = ""
    """Identifies the data and the settings that were last published. Empty after a failure."""
    published: str | None = None
    problem: str | None = None
    failures: int = 0
    """How many attempts in a row have failed."""
    next_try: str = ""


def read(db: Connection) -> State:
    """Returns the stored state, or a blank one if publishing was never tried."""
    stored = meta.read(db, _KEY) or {}
    return State(**stored)


def write(db: Connection, state: State) -> None:
    """Replaces the stored state."""
    meta.write(db, _KEY, asdict(state))
