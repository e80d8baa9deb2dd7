"""The prompts that the user typed, on this machine and, on a hub, on every other."""

import json
import socket
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import astuple, dataclass, replace
from datetime import timedelta
from sqlite3 import Connection
from typing import Literal

from ideamine.base.clock import shifted
from ideamine.base.limits import PROMPT_CHARACTERS
from ideamine.base.secrets import masked
from ideamine.chats.chat import typed
from ideamine.store.rows import Rows

_COLUMNS = "id, at, host, session, cwd, prompt"
IS_KEPT = """NOT EXISTS (
    SELECT 1 FROM prompt_fates WHERE prompt_fates.session = prompts.session AND fate != 'kept'
)"""

Fate = Literal["kept", "forgotten", "erased"]
FolderTest = Callable[[str | None], bool]


@dataclass(frozen=True)
class Prompt:
    id: str
    at: str
    host: str | None
    session: str | None
    cwd: str | None
    prompt: str


@dataclass(frozen=True)
class ChatFate:
    """What has become of a chat, by which a hub hides, erases or shows its prompts."""

    session: str
    fate: Fate


@dataclass(frozen=True)
class Erasure:
    erased: str
    """The id of a prompt."""


def add(db: Connection, prompts: Iterable[Prompt], *, is_received: bool = False) -> int:
    """How many were new. Masked before it is cut, or half a key would stay."""
    texts = ((each, typed(each.prompt)) for each in prompts)
    rows = [
        astuple(replace(p, prompt=masked(text)[:PROMPT_CHARACTERS])) for p, text in texts if text
    ]
    query = f"""
        INSERT OR IGNORE INTO prompts ({_COLUMNS}, is_received)
        SELECT ?1, ?2, ?3, ?4, ?5, ?6, {is_received:d}
        WHERE NOT EXISTS (SELECT 1 FROM prompt_fates WHERE session = ?4 AND fate = 'erased')
    """
    return max(0, db.executemany(query, rows).rowcount)


def add_older(db: Connection, prompts: Sequence[Prompt]) -> int:
    """Leaves out those that were logged as they were typed, a moment apart and by another id."""
    query = "SELECT 1 FROM prompts WHERE at BETWEEN ? AND ? AND session IS ? AND prompt = ?"

    def is_logged(each: Prompt) -> bool:
        around = (shifted(each.at, timedelta(minutes=minutes)) for minutes in (-30, 30))
        text = masked(typed(each.prompt))[:PROMPT_CHARACTERS]
        return bool(db.execute(query, (*around, each.session, text)).fetchone())

    return add(db, [each for each in prompts if not is_logged(each)])


def latest(
    db: Connection, *, since: str, query: str, limit: int | None, shows_own: FolderTest
) -> list[Prompt]:
    """The newest first. Of those typed on this machine, only the folders that `shows_own`."""
    select = f"""
        SELECT coalesce(is_received, host != ?), {_COLUMNS} FROM prompts
        WHERE at >= ? AND prompt != '' AND {IS_KEPT} ORDER BY at DESC
    """
    found: list[Prompt] = []
    for is_received, *values in db.execute(select, (socket.gethostname(), since)):
        prompt = Prompt(*values)
        # Not searched in SQL, which knows the case of ASCII letters only.
        if (is_received or shows_own(prompt.cwd)) and holds(prompt, query):
            found.append(prompt)
            if len(found) == limit:
                break
    return found


def holds(prompt: Prompt, query: str) -> bool:
    """Every word, in its text, its folder or its host."""
    searched = f"{prompt.prompt} {prompt.cwd or ''} {prompt.host or ''}".lower() if query else ""
    return all(word in searched for word in query.lower().split())


def has(db: Connection, prompt_id: str) -> bool:
    return bool(db.execute("SELECT 1 FROM prompts WHERE id = ?", (prompt_id,)).fetchone())


def is_erased(db: Connection, prompt_id: str) -> bool:
    query = "SELECT 1 FROM prompts WHERE id = ? AND prompt = ''"
    return bool(db.execute(query, (prompt_id,)).fetchone())


def has_any(db: Connection) -> bool:
    return bool(db.execute("SELECT 1 FROM prompts WHERE prompt != ''").fetchone())


def unsent(db: Connection, most_bytes: int, may_leave: FolderTest) -> list[Prompt]:
    """The oldest of the folders that `may_leave`, and at least one if there is any."""
    waiting = f"NOT is_sent AND prompt != '' AND {IS_KEPT}"
    query = f"SELECT {_COLUMNS} FROM prompts WHERE {waiting} ORDER BY seq"
    batch: list[Prompt] = []
    for row in db.execute(query):
        if not may_leave(row["cwd"]):
            continue
        most_bytes -= len(json.dumps(tuple(row)))
        if most_bytes < 0 and batch:
            break
        batch.append(Prompt(*row))
    return batch


def mark_sent(db: Connection, prompts: Sequence[Prompt]) -> None:
    """Of one that was erased while it was on its way, the erasure is then to be sent."""
    query = "UPDATE prompts SET is_sent = prompt != '' WHERE id = ?"
    db.executemany(query, [(each.id,) for each in prompts])


def mark_all_unsent(db: Connection) -> None:
    db.execute("UPDATE prompts SET is_sent = 0 WHERE is_sent AND prompt != ''")
    db.execute("UPDATE prompt_fates SET is_sent = 0")


def sessions(db: Connection) -> list[str]:
    """Every chat that has prompts or a fate here."""
    query = (
        "SELECT session FROM prompts WHERE session NOT NULL UNION SELECT session FROM prompt_fates"
    )
    return [session for (session,) in db.execute(query)]


def fate_of(db: Connection, session: str | None) -> Fate:
    row = db.execute("SELECT fate FROM prompt_fates WHERE session = ?", (session,)).fetchone()
    return row["fate"] if row else "kept"


def set_fate(db: Connection, session: str, fate: Fate) -> int:
    """Hides, erases or shows a chat's prompts, and says how many it erased. Erasing is final."""
    before = fate_of(db, session)
    if before not in (fate, "erased"):
        db.execute("REPLACE INTO prompt_fates (session, fate) VALUES (?, ?)", (session, fate))
    return clear(db, session) if "erased" in (before, fate) else 0


def unsent_fates(db: Connection, limit: int) -> list[ChatFate]:
    query = "SELECT session, fate FROM prompt_fates WHERE NOT is_sent LIMIT ?"
    return [ChatFate(*row) for row in db.execute(query, (limit,))]


def mark_fates_sent(db: Connection, fates: Sequence[ChatFate]) -> None:
    """Not one that has changed again meanwhile."""
    query = "UPDATE prompt_fates SET is_sent = 1 WHERE session = ? AND fate = ?"
    db.executemany(query, map(astuple, fates))


def clear(db: Connection, session: str | None = None) -> int:
    """Erases every prompt, or those of one chat, and says how many."""
    return _erase(db, "?1 IS NULL OR session = ?1", session)


def clear_received(db: Connection, ids: Sequence[str]) -> int:
    """Erases those that the machine which sent them has erased."""
    return _erase(db, "id IN (SELECT value FROM json_each(?1))", json.dumps(ids))


def unsent_erasures(db: Connection, limit: int) -> list[Erasure]:
    query = "SELECT id FROM prompts WHERE NOT is_sent AND prompt = '' LIMIT ?"
    return [Erasure(*row) for row in db.execute(query, (limit,))]


def mark_erasures_sent(db: Connection, erasures: Sequence[Erasure]) -> None:
    db.executemany("UPDATE prompts SET is_sent = 1 WHERE id = ?", map(astuple, erasures))


def _erase(db: Connection, condition: str, value: str | None) -> int:
    """The ids stay, or each machine would take the hub for restored and send its own again."""
    # Of a prompt that the hub has, the erasure is now to be sent. Of any other, nothing is.
    blank = "prompt = '', host = NULL, session = NULL, cwd = NULL, is_sent = NOT is_sent"
    query = f"UPDATE prompts SET {blank} WHERE prompt != '' AND ({condition})"
    return db.execute(query, (value,)).rowcount


ROWS = Rows("prompts", Prompt)


def each_kept(db: Connection) -> Iterator[Prompt]:
    """Returns every prompt except those of chats that are forgotten or erased."""
    return ROWS.each(db, IS_KEPT)
