"""What is brought back for review: loose ends, and what the user has already looked at."""

from dataclasses import dataclass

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
