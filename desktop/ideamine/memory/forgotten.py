"""What is forgotten or erased, and the statements and facts that go with a chat."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from sqlite3 import Connection
from typing import Any, Literal

from ideamine.memory import entries, persona, table
from ideamine.memory.entries import Entry
from ideamine.memory.model import Memory, Time, id_for
from ideamine.store import feed
from ideamine.store.rows import Rows

Fate = Literal["kept", "forgotten", "erased"]

# An inferred fact stands without a chat if this many others still speak for it.
_ENOUGH_EVIDENCE = 2
_FACT_KEY = "fact "


@dataclass(frozen=True)
class Mark:
    """A memory was forgotten at this time. A passport carries that, and none of its words."""

    id: str
    at: Time


@dataclass(frozen=True)
class Erased:
    """The id of a memory, or of a statement or a fact that was erased with its chat."""

    id: str


MARKS, ERASED = Rows("forget_marks", Mark), Rows("erased_memories", Erased)
ENTRIES, FACTS = Rows("forgotten_entries", Entry), Rows("forgotten_facts", persona.Fact)

# A duplicate that `cleanup` has collapsed is only tidied away. Nobody wished its words gone.
IS_FORGOTTEN = "forgotten NOT NULL AND NOT collapsed"


def fate_of(db: Connection, key: str) -> Fate:
    """What has become of the memory or the statement with this id."""
    if table.is_erased(db, key):
        return "erased"
    query = f"""
        SELECT coalesce(
            (SELECT {IS_FORGOTTEN} FROM memories WHERE id = ?1),
            (SELECT 1 FROM forget_marks WHERE id = ?1),
            (SELECT 1 FROM forgotten_entries WHERE id = ?1)
        )
    """
    return "forgotten" if db.execute(query, (key,)).fetchone()[0] else "kept"


def fate_of_chat(db: Connection, session: str | None) -> Fate:
    """What has become of the chat of Claude Code's with this session id."""
    return fate_of(db, id_for("claude-code", session)) if session else "kept"


def fate_of_key(db: Connection, key: str) -> Fate:
    """The same for a key in the log, which may also name an episode or an inferred fact."""
    if key.startswith(_FACT_KEY):
        fact_id = key.removeprefix(_FACT_KEY)
        if persona.ROWS.first(db, "id = ? AND state != 'forgotten'", fact_id):
            return "kept"
        if FACTS.first(db, "id = ?", fact_id):
            return "forgotten"
    return fate_of(db, key.partition("/")[0])


def current_marks(db: Connection) -> list[Mark]:
    """One mark for each memory that is forgotten now, whether or not this archive has it."""
    query = f"""
        SELECT id, forgotten FROM memories WHERE {IS_FORGOTTEN}
        UNION SELECT id, max(at) FROM forget_marks
        WHERE id NOT IN (SELECT id FROM memories UNION SELECT id FROM erased_memories) GROUP BY id
    """
    return [Mark(*row) for row in db.execute(query)]


def take_mark(db: Connection, mark: Mark) -> bool:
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


def as_marked(db: Connection, new: Memory) -> Memory:
    """A memory that comes here for the first time, forgotten if a passport has said so."""
    mark = MARKS.first(db, "id = ? ORDER BY at DESC", new.id)
    return replace(new, forgotten=mark.at, collapsed=False) if mark else new


def settle_entries(db: Connection) -> list[Entry]:
    """Gives each statement the fate of the chats that it was said in. Returns those that moved."""
    moved = []
    # A project's note on another branch may have brought back one that is set aside.
    for revived in entries.ROWS.where(db, "id IN (SELECT id FROM forgotten_entries)"):
        entries.ROWS.delete(db, "id = ?", revived.id)
        feed.append(db, entries.FEED_KIND, revived.id)
    for rows in (entries.ROWS, ENTRIES):
        for entry in rows.where(db):
            fate = _fate_of_entry(db, entry)
            if (fate, rows) in (("kept", entries.ROWS), ("forgotten", ENTRIES)):
                continue
            rows.delete(db, "id = ?", entry.id)
            if fate == "erased":
                ERASED.add(db, [Erased(entry.id)])
            elif fate == "forgotten":
                ENTRIES.add(db, [entry])
            else:
                entries.ROWS.add(db, [entry])
            feed.append(db, entries.FEED_KIND, entry.id)
            moved.append(entry)
    return moved


def settle_facts(db: Connection) -> None:
    """Sets aside, erases or brings back the inferred facts, by what is left of their evidence."""
    for rows in (persona.ROWS, FACTS):
        for fact in rows.where(db, "source = 'inferred' AND state != 'forgotten'"):
            fates = [fate_of(db, memory_id) for memory_id in fact.evidence]
            rows.delete(db, "id = ?", fact.id)
            if "erased" in fates and len(fates) - fates.count("erased") < _ENOUGH_EVIDENCE:
                ERASED.add(db, [Erased(_FACT_KEY + fact.id)])
                if fact.state == "muted":  # Or it could be inferred again, and then be told.
                    persona.ROWS.put(db, replace(fact, state="forgotten", text="", evidence=[]))
            elif "forgotten" in fates and fates.count("kept") < _ENOUGH_EVIDENCE:
                FACTS.add(db, [fact])
            elif fact.state == "muted":
                persona.ROWS.put(db, fact)
            else:
                persona.ROWS.add(db, [fact])


def _fate_of_entry(db: Connection, entry: Entry) -> Fate:
    if table.is_erased(db, entry.id):
        return "erased"
    if entry.source == "note":  # The user has reworded it there, so it is theirs.
        return "kept"
    sessions = [entry.session] if entry.session else entry.chats
    return _mildest(fate_of_chat(db, session) for session in sessions)


def _mildest(fates: Iterable[Fate]) -> Fate:
    """What was also said in a chat that is kept, stays."""
    found = set(fates)
    if not found or "kept" in found:
        return "kept"
    return "forgotten" if "forgotten" in found else "erased"


def each_remembered(db: Connection, rows: Rows[Any]) -> Iterator[Any]:
    """Returns the memories, or the rows that belong to memories, except for forgotten ones."""
    ids = f"(SELECT id FROM memories WHERE {IS_FORGOTTEN})"
    if rows is table.MEMORIES:
        return rows.each(db, f"id NOT IN {ids}")
    if rows is table.LINKS:
        return rows.each(db, f"memory NOT IN {ids} AND other NOT IN {ids}")
    return rows.each(db, f"memory NOT IN {ids}")


def forgotten_chats(db: Connection) -> list[Memory]:
    """Returns the chats that the user has forgotten, without collapsed duplicates."""
    return table.MEMORIES.where(db, f"kind = 'chat' AND {IS_FORGOTTEN}")
