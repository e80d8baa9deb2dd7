"""What is brought back for review: loose ends, and what the user has already looked at."""

from dataclasses import dataclass
from sqlite3 import Connection

from ideamine.store.rows import Rows


@dataclass(frozen=True)
class LooseEnd:
    id: str
    memory: str
    text: str
    at: str
    is_open: bool = True


LOOSE_ENDS = Rows("loose_ends", LooseEnd)


def origin_note(memory_id: str) -> str:
    """For the idea that a loose end becomes. It quotes nothing, as the chat may be forgotten."""
    return f"Put off in a chat: `ideamine memory show {memory_id}`"


@dataclass(frozen=True)
class Reviewed:
    key: str
    at: str


REVIEWS = Rows("reviewed", Reviewed)


def open_loose_ends(db: Connection, since: str) -> list[LooseEnd]:
    """Returns the loose ends after `since` that are still on offer, the latest first."""
    return LOOSE_ENDS.where(db, "is_open AND at > ? ORDER BY at DESC", since)


def reviewed_since(db: Connection, since: str) -> set[str]:
    """Returns the keys of the ideas and memories that the user has kept in a review since then."""
    return {review.key for review in REVIEWS.each(db, "at > ?", since)}
