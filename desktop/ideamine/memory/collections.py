"""Collections: named lists of memories, notes and ideas, and which memories to suggest for one."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from sqlite3 import Connection
from typing import Literal

from ideamine.base.clock import age, days_between
from ideamine.base.errors import Conflict
from ideamine.base.text import clip
from ideamine.base.validation import Time
from ideamine.memory.model import Memory
from ideamine.store.revisions import CHANGED_SINCE
from ideamine.store.rows import Rows

ItemKind = Literal["memory", "note", "idea"]

# The collections that `organize` suggests items for.
UNFINISHED = "Unfinished"
GOALS = "Goals"
DECISIONS = "Decisions"
PARKED = "Parking Lot"
IDLE_DAYS = 14
"""Work that has rested for this long is suggested as unfinished."""

# A memory with one of these phrases is suggested: "our goal", "we chose", "maybe later".
_CUE_PHRASES = {
    GOALS: r"\b(?:(?:my|our|the) (?:goal|aim)|goals?:|objective|milestone|roadmap"
    r"|by (?:the )?end of (?:the )?(?:year|quarter|month)|by q[1-4])",
    DECISIONS: r"\b(?:decided|decision|(?:we|i) chose|settled on|going with|opted for|agreed to)\b",
    PARKED: r"\b(?:someday|some day|maybe later|for later|park(?:ed)? (?:it|this|that)|back ?burner"
    r"|revisit)\b",
}


@dataclass(frozen=True)
class Collection:
    id: str
    name: str
    pinned: bool
    """The memories of a pinned collection never turn cold."""


@dataclass(frozen=True)
class Collected:
    """One item's membership in a collection."""

    collection: str
    kind: ItemKind
    key: str
    """A memory's id, a note's path or an idea's uid."""
    added: Time


@dataclass(frozen=True)
class Snapshot:
    """What is stored under a collection's id, with the members that no list shows at present."""

    id: str
    collection: Collection | None
    members: list[Collected]


ROWS = Rows("collections", Collection)
COLLECTED = Rows("collected", Collected)


def id_of(name: str) -> str:
    """Returns a name's id. "Parking Lot" and "parking-lot" share one, and "C++" and "C#" do not."""
    return re.sub(r"[\s_-]+", "-", unicodedata.normalize("NFC", name).casefold()).strip("-")


def by_name(db: Connection, name: str) -> Collection | None:
    return ROWS.get(db, id=id_of(name))


def load_all(db: Connection) -> list[Collection]:
    """Returns every collection, the pinned ones first and otherwise the oldest."""
    return ROWS.where(db, "1 ORDER BY NOT pinned, rowid")


def members(db: Connection, collection_id: str) -> list[Collected]:
    """Returns a collection's members, the last added first."""
    return COLLECTED.where(db, "collection = ? ORDER BY added DESC, key", collection_id)


def containing(db: Connection, kind: ItemKind, key: str) -> list[Collection]:
    """Returns the collections that contain an item."""
    condition = "id IN (SELECT collection FROM collected WHERE kind = ? AND key = ?)"
    return ROWS.where(db, condition, kind, key)


def pinned_keys(db: Connection, kind: ItemKind) -> frozenset[str]:
    """Returns the keys of the items of one kind that are in a pinned collection."""
    query = """
        SELECT key FROM collected JOIN collections ON id = collection WHERE pinned AND kind = ?
    """
    return frozenset(key for (key,) in db.execute(query, (kind,)))


def rename(db: Connection, collection_id: str, name: str) -> None:
    """Gives a collection a new name, and with it a new id."""
    query = "UPDATE collections SET id = ?, name = ? WHERE id = ?"
    db.execute(query, (id_of(name), name, collection_id))


def snapshot(db: Connection, collection_id: str) -> Snapshot:
    return Snapshot(collection_id, ROWS.get(db, id=collection_id), members(db, collection_id))


def revert(db: Connection, before: Snapshot, after: Snapshot) -> None:
    """Takes back one change of a collection. Raises Conflict if it has changed again since."""
    is_old_name_taken = before.id != after.id and ROWS.get(db, id=before.id)
    if snapshot(db, after.id) != after or is_old_name_taken:
        raise Conflict(CHANGED_SINCE)
    if not before.collection:
        ROWS.remove(db, id=after.id)
        return
    rename(db, after.id, before.collection.name)
    ROWS.put(db, before.collection)
    COLLECTED.remove(db, collection=before.id)
    COLLECTED.add(db, before.members)
    remove_erased_memories(db)


def follow_note(db: Connection, old: str, new: str) -> None:
    """Keeps a note in its collections when it moves from one path to another."""
    db.execute("UPDATE OR IGNORE collected SET key = ? WHERE kind = 'note' AND key = ?", (new, old))


def remove_erased_memories(db: Connection) -> None:
    """Takes the erased memories out of every collection."""
    COLLECTED.delete(db, "kind = 'memory' AND key IN (SELECT id FROM erased_memories)")


def suggestions(memories: Sequence[Memory], now: str) -> Iterator[tuple[str, Memory, str]]:
    """Yields a collection's name, a memory that may belong in it, and the reason.

    `memories` must have the latest first.
    """
    seen_projects = set()
    for memory in memories:
        # A later chat in the same project may have done an earlier one's next steps.
        is_latest = not memory.project or memory.project not in seen_projects
        seen_projects.add(memory.project)
        if is_latest and memory.next_steps and days_between(memory.last_used, now) >= IDLE_DAYS:
            yield UNFINISHED, memory, f"Left {age(memory.last_used, now)}, with a next step"
        if memory.kind == "brainstorm" and not memory.uses:
            yield PARKED, memory, "A brainstorm that was never resumed"
        text = "\n".join([memory.title, *memory.key_points, memory.summary])
        for collection, phrase in _CUE_PHRASES.items():
            # With the rest of its sentence, which is quoted as the reason.
            sentence = rf"[^.\n]{{0,80}}(?:{phrase})[^.\n]{{0,100}}"
            if match := re.search(sentence, text, re.IGNORECASE):
                yield collection, memory, f"“{clip(match[0], 140)}”"
