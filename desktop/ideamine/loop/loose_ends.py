"""Work that a chat has put off."""

from dataclasses import dataclass

from ideamine.store.rows import Rows


@dataclass(frozen=True)
class LooseEnd:
    id: str
    memory: str
    text: str
    at: str
    is_open: bool = True


ROWS = Rows("loose_ends", LooseEnd)
