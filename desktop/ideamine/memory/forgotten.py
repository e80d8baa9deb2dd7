"""Tracks what is forgotten or erased, and has entries and facts share the fate of their chats.

What is forgotten can be restored: its entries and facts wait in tables of their own, where no
reader sees them. Of what is erased, only the id stays.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from sqlite3 import Connection
from typing import Any, Literal

from ideamine.base.validation import Time
from ideamine.memory import entries, persona, table
from ideamine.memory.entries import Entry
from ideamine.memory.model import Memory, id_for
from ideamine.store import feed
from ideamine.store.rows import Rows

Fate = Literal["kept", "forgotten", "erased"]

# An inferred fact outlasts a chat if this many others still support it.
_MIN_EVIDENCE = 2
# Tells a fact's id from other ids, in the event log and among the tombstones.
_FACT_PREFIX = "fact "
# A duplicate that `cleanup` has collapsed is only tidied away. Nobody wished its words gone.
_IS_FORGOTTEN = "forgotten NOT NULL AND NOT collapsed"


@dataclass(frozen=True)
class Mark:
    """Says that a memory was forgotten at this time. A passport carries it instead of the text."""

    id: str
    at: Time


@dataclass(frozen=True)
class Erased:
    """The tombstone of a memory, or of an entry or a fact that was erased with its chat."""

    id: str


MARKS = Rows("forget_marks", Mark)
ERASED = Rows("erased_memories", Erased)
_FORGOTTEN_ENTRIES = Rows("forgotten_entries", Entry)
_FORGOTTEN_FACTS = Rows("forgotten_facts", persona.Fact)


def fate_of(db: Connection, key: str) -> Fate:
    """Returns the fate of the memory or the entry with this id. An unknown id counts as kept."""
    if table.is_erased(db, key):
        return "erased"
    # The memory's own row comes first, since its marks stay when it is restored.
    query = f"""
        SELECT coalesce(
            (SELECT {_IS_FORGOTTEN} FROM memories WHERE id = ?1),
            (SELECT 1 FROM forget_marks WHERE id = ?1),
            (SELECT 1 FROM forgotten_entries WHERE id = ?1)
        )
    """
    (is_forgotten,) = db.execute(query, (key,)).fetchone()
    return "forgotten" if is_forgotten else "kept"


def fate_of_chat(db: Connection, session: str | None) -> Fate:
    """Returns the fate of the Claude Code chat with this session id."""
    if not session:
        return "kept"
    return fate_of(db, id_for("claude-code", session))


def fate_of_key(db: Connection, key: str) -> Fate:
    """Returns the fate of a key in the event log, which may also name an episode or a fact."""
    if key.startswith(_FACT_PREFIX):
        fact_id = key.removeprefix(_FACT_PREFIX)
        if persona.by_id(db, fact_id):
            return "kept"
        if _FORGOTTEN_FACTS.get(db, id=fact_id):
            return "forgotten"
    return fate_of(db, key.partition("/")[0])  # An episode's key is MEMORY/POSITION.


def forgotten_chats(db: Connection) -> list[Memory]:
    """Returns the chats that the user has forgotten, without collapsed duplicates."""
    return table.MEMORIES.where(db, f"kind = 'chat' AND {_IS_FORGOTTEN}")


def each_remembered(db: Connection, rows: Rows[Any]) -> Iterator[Any]:
    """Returns the memories, or the rows that belong to memories, except for forgotten ones."""
    ids = f"(SELECT id FROM memories WHERE {_IS_FORGOTTEN})"
    if rows is table.MEMORIES:
        return rows.each(db, f"id NOT IN {ids}")
    if rows is table.LINKS:
        return rows.each(db, f"memory NOT IN {ids} AND other NOT IN {ids}")
    return rows.each(db, f"memory NOT IN {ids}")


def current_marks(db: Connection) -> list[Mark]:
    """Returns a mark for each memory that is forgotten now, whether or not this archive has it."""
    query = f"""
        SELECT id, forgotten FROM memories WHERE {_IS_FORGOTTEN}
        UNION SELECT id, max(at) FROM forget_marks
        WHERE id NOT IN (SELECT id FROM memories UNION SELECT id FROM erased_memories) GROUP BY id
    """
    return [Mark(*row) for row in db.execute(query)]


def apply_mark(db: Connection, mark: Mark) -> bool:
    """Forgets a memory that was forgotten elsewhere, and says whether it was remembered here.

    A mark counts once, so that an old passport does not undo a restore.
    """
    if not MARKS.add(db, [mark]):
        return False
    memory = table.by_id(db, mark.id)
    if not memory or (memory.forgotten and not memory.collapsed):
        return False
    table.store(db, replace(memory, forgotten=mark.at, collapsed=False))
    return True


def with_mark_applied(db: Connection, new: Memory) -> Memory:
    """Returns a memory that is new here, forgotten if an earlier passport had a mark for it."""
    mark = MARKS.first(db, "id = ? ORDER BY at DESC", new.id)
    if not mark:
        return new
    return replace(new, forgotten=mark.at, collapsed=False)


def sync_entries(db: Connection) -> list[Entry]:
    """Gives each entry the fate of the chats that it was said in. Returns those that moved."""
    # A project's note on another branch may have brought back one that is set aside.
    for revived in entries.ROWS.where(db, "id IN (SELECT id FROM forgotten_entries)"):
        entries.ROWS.remove(db, id=revived.id)
        feed.append(db, entries.FEED_KIND, revived.id)
    moved = []
    for rows, current_fate in ((entries.ROWS, "kept"), (_FORGOTTEN_ENTRIES, "forgotten")):
        for entry in rows.where(db):
            fate = _fate_of_entry(db, entry)
            if fate == current_fate:
                continue
            rows.remove(db, id=entry.id)
            if fate == "erased":
                ERASED.add(db, [Erased(entry.id)])
            elif fate == "forgotten":
                _FORGOTTEN_ENTRIES.add(db, [entry])
            else:
                entries.ROWS.add(db, [entry])
            feed.append(db, entries.FEED_KIND, entry.id)
            moved.append(entry)
    return moved


def sync_facts(db: Connection) -> None:
    """Sets aside, erases or brings back the inferred facts, by what is left of their evidence."""
    for rows in (persona.ROWS, _FORGOTTEN_FACTS):
        for fact in rows.where(db, "source = 'inferred' AND state != 'forgotten'"):
            fates = [fate_of(db, memory_id) for memory_id in fact.evidence]
            rows.remove(db, id=fact.id)
            if "erased" in fates and len(fates) - fates.count("erased") < _MIN_EVIDENCE:
                ERASED.add(db, [Erased(_FACT_PREFIX + fact.id)])
                if fact.state == "muted":  # Or it could be inferred again, and then be injected.
                    persona.ROWS.put(db, replace(fact, state="forgotten", text="", evidence=[]))
            elif "forgotten" in fates and fates.count("kept") < _MIN_EVIDENCE:
                _FORGOTTEN_FACTS.add(db, [fact])
            elif fact.state == "muted":  # It overwrites one that was inferred again meanwhile.
                persona.ROWS.put(db, fact)
            else:
                persona.ROWS.add(db, [fact])


def _fate_of_entry(db: Connection, entry: Entry) -> Fate:
    if table.is_erased(db, entry.id):
        return "erased"
    if entry.source == "note":  # The user has reworded it there, so it is theirs.
        return "kept"
    sessions = [entry.session] if entry.session else entry.chats
    fates = {fate_of_chat(db, session) for session in sessions}
    # The mildest fate wins: what was also said in a chat that is kept, stays.
    if not fates or "kept" in fates:
        return "kept"
    if "forgotten" in fates:
        return "forgotten"
    return "erased"
