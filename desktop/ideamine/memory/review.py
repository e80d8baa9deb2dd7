"""What waits for the user's review: loose ends from chats, and the marks of the weekly review."""

from dataclasses import dataclass
from sqlite3 import Connection

from ideamine.store.rows import Rows


@dataclass(frozen=True)
class LooseEnd:
    """Work that a chat put off, which is offered to the user as an idea."""

    id: str
    memory: str
    text: str
    at: str
    is_open: bool = True
    idea: str | None = None
    """The uid of the idea that it became."""


@dataclass(frozen=True)
class Reviewed:
    """When the user chose to keep an idea or a memory in a weekly review."""

    key: str
    at: str


LOOSE_ENDS = Rows("loose_ends", LooseEnd)
REVIEWS = Rows("reviewed", Reviewed)


def open_loose_ends(db: Connection, since: str) -> list[LooseEnd]:
    """Returns the loose ends after `since` that are still on offer, the latest first."""
    return LOOSE_ENDS.where(db, "is_open AND at > ? ORDER BY at DESC", since)


def reviewed_since(db: Connection, since: str) -> set[str]:
    """Returns the keys of the ideas and memories that the user has kept in a review since then."""
    return {review.key for review in REVIEWS.each(db, "at > ?", since)}


def origin_note(memory_id: str) -> str:
    """Returns the note for an idea that was a loose end.

    It quotes nothing, since the chat may be forgotten later.
    """
    return f"Put off in a chat: `ideamine memory show {memory_id}`"
