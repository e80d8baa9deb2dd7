"""Named lists of memories, notes and ideas."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from sqlite3 import Connection
from typing import Literal

from ideamine.base.clock import age, days_between
from ideamine.base.text import clip
from ideamine.memory.model import Memory, Time
from ideamine.store.rows import Rows

ItemKind = Literal["memory", "note", "idea"]

UNFINISHED, GOALS, DECISIONS, PARKED = "Unfinished", "Goals", "Decisions", "Parking Lot"
IDLE_DAYS = 14


@dataclass(frozen=True)
class Collection:
    id: str
    name: str
    pinned: bool
    """Then its memories never turn cold."""


@dataclass(frozen=True)
class Collected:
    collection: str
    kind: ItemKind
    key: str
    added: Time


ROWS, COLLECTED = Rows("collections", Collection), Rows("collected", Collected)


def id_of(name: str) -> str:
    """ "Parking Lot" and "parking-lot" are one collection, and "C++" and "C#" are two."""
    return re.sub(r"[\s_-]+", "-", unicodedata.normalize("NFC", name).casefold()).strip("-")


def named(db: Connection, name: str) -> Collection | None:
    return ROWS.first(db, "id = ?", id_of(name))


def every(db: Connection) -> list[Collection]:
    return ROWS.where(db, "1 ORDER BY NOT pinned, rowid")


def members(db: Connection, collection: str) -> list[Collected]:
    return COLLECTED.where(db, "collection = ? ORDER BY added DESC, key", collection)


def holding(db: Connection, kind: ItemKind, key: str) -> list[Collection]:
    return ROWS.where(
        db, "id IN (SELECT collection FROM collected WHERE kind = ? AND key = ?)", kind, key
    )


def pinned_keys(db: Connection, kind: ItemKind) -> frozenset[str]:
    query = (
        "SELECT key FROM collected JOIN collections ON id = collection WHERE pinned AND kind = ?"
    )
    return frozenset(key for (key,) in db.execute(query, (kind,)))


def take_out(db: Connection, collection: str, kind: ItemKind, key: str) -> int:
    query = "DELETE FROM collected WHERE collection = ? AND kind = ? AND key = ?"
    return db.execute(query, (collection, kind, key)).rowcount


def rename(db: Connection, collection: str, name: str) -> None:
    db.execute(
        "UPDATE collections SET id = ?, name = ? WHERE id = ?", (id_of(name), name, collection)
    )


def delete(db: Connection, collection: str) -> None:
    db.execute("DELETE FROM collections WHERE id = ?", (collection,))


def follow_note(db: Connection, old: str, new: str) -> None:
    db.execute("UPDATE OR IGNORE collected SET key = ? WHERE kind = 'note' AND key = ?", (new, old))


def remove_erased_memories(db: Connection) -> None:
    """Takes the erased memories out of every collection."""
    COLLECTED.delete(db, "kind = 'memory' AND key IN (SELECT id FROM erased_memories)")


_SIGNS = {
    GOALS: r"\b(?:(?:my|our|the) (?:goal|aim)|goals?:|objective|milestone|roadmap"
    r"|by (?:the )?end of (?:the )?(?:year|quarter|month)|by q[1-4])",
    DECISIONS: r"\b(?:decided|decision|(?:we|i) chose|settled on|going with|opted for|agreed to)\b",
    PARKED: r"\b(?:someday|some day|maybe later|for later|park(?:ed)? (?:it|this|that)|back ?burner"
    r"|revisit)\b",
}


def placings(memories: Sequence[Memory], now: str) -> Iterator[tuple[str, Memory, str]]:
    """A collection, a memory and the reason. `memories` has the latest first."""
    seen_projects = set()
    for memory in memories:
        is_last_word = not memory.project or memory.project not in seen_projects
        seen_projects.add(memory.project)
        if is_last_word and memory.next_steps and days_between(memory.last_used, now) >= IDLE_DAYS:
            yield UNFINISHED, memory, f"Left {age(memory.last_used, now)}, with a next step"
        if memory.kind == "brainstorm" and not memory.uses:
            yield PARKED, memory, "A brainstorm that was never resumed"
        text = "\n".join([memory.title, *memory.key_points, memory.summary])
        for collection, sign in _SIGNS.items():
            if found := re.search(rf"[^.\n]{{0,80}}(?:{sign})[^.\n]{{0,100}}", text, re.IGNORECASE):
                yield collection, memory, f"“{clip(found[0], 140)}”"
