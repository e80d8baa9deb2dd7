"""How the last attempt to publish went."""

from dataclasses import asdict, dataclass
from sqlite3 import Connection

from ideamine.store import meta

_KEY = "publishing"


@dataclass(frozen=True)
class State:
    version: str = ""
    """Of what was last published, and where."""
    published: str | None = None
    problem: str | None = None
    failures: int = 0
    next_try: str = ""


def read(db: Connection) -> State:
    return State(**meta.read(db, _KEY) or {})


def write(db: Connection, state: State) -> None:
    meta.write(db, _KEY, asdict(state))
