"""The log of prompts that the user typed on this machine and, on a hub, on every other.

An erased prompt keeps its row, with an empty text. On such a row, `is_sent` says whether the hub
knows of the erasure.
"""

import json
import socket
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import astuple, dataclass, replace
from datetime import timedelta
from sqlite3 import Connection
from typing import Literal

from ideamine.base.clock import shift_time
from ideamine.base.limits import PROMPT_CHARACTERS
from ideamine.base.secrets import masked
from ideamine.chats.chat import strip_injected_text
from ideamine.store.rows import Rows

_COLUMNS = "id, at, host, session, cwd, prompt"
# An SQL condition: the prompt's chat is neither forgotten nor erased.
_IS_KEPT = """NOT EXISTS (
    SELECT 1 FROM prompt_fates WHERE prompt_fates.session = prompts.session AND fate != 'kept'
)"""
# A logged prompt and an imported one with the same text are the same if they are this close.
_SAME_PROMPT_WINDOW = timedelta(minutes=30)

Fate = Literal["kept", "forgotten", "erased"]
FolderTest = Callable[[str | None], bool]


@dataclass(frozen=True)
class Prompt:
    """A row of the log."""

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


ROWS = Rows("prompts", Prompt)


def add(db: Connection, prompts: Iterable[Prompt], *, is_received: bool = False) -> int:
    """Stores prompts, masked, and returns how many were new. Those of erased chats are dropped."""
    rows = []
    for prompt in prompts:
        if text := strip_injected_text(prompt.prompt):
            rows.append(astuple(replace(prompt, prompt=_mask_and_cut(text))))
    query = f"""
        INSERT OR IGNORE INTO prompts ({_COLUMNS}, is_received)
        SELECT ?1, ?2, ?3, ?4, ?5, ?6, {is_received:d}
        WHERE NOT EXISTS (SELECT 1 FROM prompt_fates WHERE session = ?4 AND fate = 'erased')
    """
    return max(0, db.executemany(query, rows).rowcount)


def add_imported(db: Connection, prompts: Sequence[Prompt]) -> int:
    """Stores prompts from transcripts, and returns how many were new.

    It skips those that were logged as they were typed, which have another id and time.
    """
    query = "SELECT 1 FROM prompts WHERE at BETWEEN ? AND ? AND session IS ? AND prompt = ?"

    def is_logged(prompt: Prompt) -> bool:
        earliest = shift_time(prompt.at, -_SAME_PROMPT_WINDOW)
        last = shift_time(prompt.at, _SAME_PROMPT_WINDOW)
        text = _mask_and_cut(strip_injected_text(prompt.prompt))
        return bool(db.execute(query, (earliest, last, prompt.session, text)).fetchone())

    return add(db, [prompt for prompt in prompts if not is_logged(prompt)])


def latest(
    db: Connection, *, since: str, query: str, limit: int | None, shows_own: FolderTest
) -> list[Prompt]:
    """Returns the prompts that match `query`, the newest first.

    A prompt that was typed on this machine is included only if `shows_own` accepts its folder.
    """
    # A row without `is_received` counts as received if it names another host.
    select = f"""
        SELECT coalesce(is_received, host != ?), {_COLUMNS} FROM prompts
        WHERE at >= ? AND prompt != '' AND {_IS_KEPT} ORDER BY at DESC
    """
    matches: list[Prompt] = []
    for is_received, *values in db.execute(select, (socket.gethostname(), since)):
        prompt = Prompt(*values)
        # Not searched in SQL, which knows the case of ASCII letters only.
        if (is_received or shows_own(prompt.cwd)) and matches_query(prompt, query):
            matches.append(prompt)
            if len(matches) == limit:
                break
    return matches


def each_kept(db: Connection) -> Iterator[Prompt]:
    """Returns every prompt except those of chats that are forgotten or erased."""
    return ROWS.each(db, _IS_KEPT)


def matches_query(prompt: Prompt, query: str) -> bool:
    """Returns whether every word of `query` is in a prompt's text, folder or host."""
    if not query:
        return True
    searched = f"{prompt.prompt} {prompt.cwd or ''} {prompt.host or ''}".lower()
    return all(word in searched for word in query.lower().split())


def has(db: Connection, prompt_id: str) -> bool:
    """Returns whether the log has this id, even if the prompt is erased."""
    return bool(db.execute("SELECT 1 FROM prompts WHERE id = ?", (prompt_id,)).fetchone())


def is_erased(db: Connection, prompt_id: str) -> bool:
    query = "SELECT 1 FROM prompts WHERE id = ? AND prompt = ''"
    return bool(db.execute(query, (prompt_id,)).fetchone())


def has_any(db: Connection) -> bool:
    """Returns whether the log has a prompt that is not erased."""
    return bool(db.execute("SELECT 1 FROM prompts WHERE prompt != ''").fetchone())


def unsent(db: Connection, max_bytes: int, may_leave: FolderTest) -> list[Prompt]:
    """Returns the oldest prompts that the hub lacks, from the folders that `may_leave` accepts.

    The batch stays within `max_bytes`, except that it always includes the first prompt.
    """
    waiting = f"NOT is_sent AND prompt != '' AND {_IS_KEPT}"
    query = f"SELECT {_COLUMNS} FROM prompts WHERE {waiting} ORDER BY seq"
    batch: list[Prompt] = []
    for row in db.execute(query):
        if not may_leave(row["cwd"]):
            continue
        max_bytes -= len(json.dumps(tuple(row)))
        if max_bytes < 0 and batch:
            break
        batch.append(Prompt(*row))
    return batch


def mark_sent(db: Connection, prompts: Sequence[Prompt]) -> None:
    """Records that the hub has these prompts.

    One that was erased on its way stays unsent, so that its erasure is sent next.
    """
    query = "UPDATE prompts SET is_sent = prompt != '' WHERE id = ?"
    db.executemany(query, [(prompt.id,) for prompt in prompts])


def mark_all_unsent(db: Connection) -> None:
    """Queues every prompt and every fate to be sent again."""
    db.execute("UPDATE prompts SET is_sent = 0 WHERE is_sent AND prompt != ''")
    db.execute("UPDATE prompt_fates SET is_sent = 0")


def sessions(db: Connection) -> list[str]:
    """Returns the id of every chat that has prompts or a fate here."""
    query = (
        "SELECT session FROM prompts WHERE session NOT NULL UNION SELECT session FROM prompt_fates"
    )
    return [session for (session,) in db.execute(query)]


def fate_of(db: Connection, session: str | None) -> Fate:
    """Returns whether a chat is kept, forgotten or erased."""
    row = db.execute("SELECT fate FROM prompt_fates WHERE session = ?", (session,)).fetchone()
    return row["fate"] if row else "kept"


def set_fate(db: Connection, session: str, fate: Fate) -> int:
    """Hides, erases or shows a chat's prompts, and returns how many it erased. Erasing is final."""
    before = fate_of(db, session)
    if before not in (fate, "erased"):
        db.execute("REPLACE INTO prompt_fates (session, fate) VALUES (?, ?)", (session, fate))
    if "erased" in (before, fate):
        return clear(db, session)
    return 0


def unsent_fates(db: Connection, limit: int) -> list[ChatFate]:
    """Returns the fates that the hub does not know of yet."""
    query = "SELECT session, fate FROM prompt_fates WHERE NOT is_sent LIMIT ?"
    return [ChatFate(*row) for row in db.execute(query, (limit,))]


def mark_fates_sent(db: Connection, fates: Sequence[ChatFate]) -> None:
    """Records that the hub has these fates, except any that has changed again meanwhile."""
    query = "UPDATE prompt_fates SET is_sent = 1 WHERE session = ? AND fate = ?"
    db.executemany(query, map(astuple, fates))


def clear(db: Connection, session: str | None = None) -> int:
    """Erases every prompt, or those of one chat, and returns how many."""
    return _erase(db, "?1 IS NULL OR session = ?1", session)


def clear_received(db: Connection, ids: Sequence[str]) -> int:
    """Erases prompts that the machine which sent them has erased, and returns how many."""
    return _erase(db, "id IN (SELECT value FROM json_each(?1))", json.dumps(ids))


def unsent_erasures(db: Connection, limit: int) -> list[str]:
    """Returns the ids of the erased prompts that the hub does not know of yet."""
    query = "SELECT id FROM prompts WHERE NOT is_sent AND prompt = '' LIMIT ?"
    return [id for (id,) in db.execute(query, (limit,))]


def mark_erasures_sent(db: Connection, ids: Sequence[str]) -> None:
    """Records that the hub knows that these prompts are erased."""
    db.executemany("UPDATE prompts SET is_sent = 1 WHERE id = ?", [(id,) for id in ids])


def _erase(db: Connection, condition: str, value: str | None) -> int:
    """Blanks the prompts that meet an SQL condition, and returns how many.

    The ids stay, or each machine would take the hub for restored and send its prompts again.
    """
    # `is_sent` flips: the erasure has to be sent exactly if the prompt was.
    blank = "prompt = '', host = NULL, session = NULL, cwd = NULL, is_sent = NOT is_sent"
    query = f"UPDATE prompts SET {blank} WHERE prompt != '' AND ({condition})"
    return db.execute(query, (value,)).rowcount


def _mask_and_cut(text: str) -> str:
    # Masked before it is cut, or half of a key would stay.
    return masked(text)[:PROMPT_CHARACTERS]
