"""The log of what memory has done, and what each chat has been told."""

import json
import threading
from dataclasses import dataclass, replace
from datetime import timedelta
from itertools import islice
from sqlite3 import Connection

from ideamine.base.clock import shifted
from ideamine.base.secrets import masked
from ideamine.base.text import cut
from ideamine.memory import forgotten
from ideamine.store.archive import Archive
from ideamine.store.rows import Rows

_KEPT = 2_000
_TOLD_KEPT = timedelta(days=90)
INJECTED = "told"


@dataclass(frozen=True)
class Event:
    at: str
    kind: str
    """`told` for what a hook gave a chat. Otherwise the operation, or `rule`."""
    session: str | None
    project: str | None
    text: str
    keys: list[str]


_ROWS = Rows("happenings", Event)


class EventLog:
    """Stored by `flush`, since a prompt must not wait for the disk."""

    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._waiting: list[Event] = []
        self._flushing = threading.Lock()

    def record(self, happening: Event) -> None:
        self._waiting.append(replace(happening, text=cut(masked(happening.text), 2_000)))

    def injected(self, session: str) -> set[str]:
        # In this order, so that a flush in between hides nothing.
        waiting = [h.keys for h in self._waiting[:] if (h.kind, h.session) == (INJECTED, session)]
        with self._archive.read() as db:
            stored = db.execute("SELECT key FROM told WHERE session = ?", (session,))
            return {key for keys in (*stored, *waiting) for key in keys}

    def injected_since(self, keys: list[str], time: str) -> set[str]:
        """Those of these that any chat was told."""
        self.flush()
        with self._archive.read() as db:
            query = "SELECT key FROM told WHERE at > ? AND key IN (SELECT value FROM json_each(?))"
            return {key for (key,) in db.execute(query, (time, json.dumps(keys)))}

    def latest(self, how_many: int, after: int = 0) -> tuple[list[Event], int]:
        """The latest first, and the cursor to ask `after` next. Nothing forgotten is in it."""
        self.flush()
        with self._archive.read() as db:
            (end,) = db.execute("SELECT coalesce(max(seq), 0) FROM happenings").fetchone()
            logged = _ROWS.each(db, "seq > ? ORDER BY seq DESC", after)
            shown = (each for each in logged if _fates(db, each) == {"kept"})
            return list(islice(shown, None if how_many < 0 else how_many)), end

    def flush(self) -> None:
        with self._flushing:
            if batch := self._waiting[:]:
                with self._archive.write() as db:
                    _ROWS.add(db, [each for each in batch if "erased" not in _fates(db, each)])
                    told = [
                        (h.session, key, h.at)
                        for h in batch
                        if h.kind == INJECTED
                        for key in h.keys
                    ]
                    db.executemany("INSERT OR IGNORE INTO told VALUES (?, ?, ?)", told)
                    db.execute(
                        "DELETE FROM happenings WHERE seq <= (SELECT max(seq) FROM happenings) - ?",
                        (_KEPT,),
                    )
                del self._waiting[: len(batch)]


def of_kind(db: Connection, kind: str) -> list[Event]:
    return _ROWS.where(db, "kind = ? ORDER BY seq", kind)


def start(db: Connection) -> str | None:
    """The time from which the log is whole."""
    first = _ROWS.first(db, "1 ORDER BY seq")
    return first.at if first else None


def projects_of(db: Connection, sessions: list[str]) -> list[str | None]:
    in_them = "session IN (SELECT value FROM json_each(?)) ORDER BY seq"
    return [each.project for each in _ROWS.each(db, in_them, json.dumps(sessions))]


def erase_about_the_erased(db: Connection) -> None:
    """Deletes what happened in an erased chat, and what may quote one."""
    numbers = [seq for (seq,) in db.execute("SELECT seq FROM happenings ORDER BY seq")]
    for seq, happening in zip(numbers, _ROWS.where(db, "1 ORDER BY seq"), strict=True):
        if "erased" in _fates(db, happening):
            _ROWS.delete(db, "seq = ?", seq)


def _fates(db: Connection, happening: Event) -> set[forgotten.Fate]:
    """Those of its chat, and of the memories, episodes and statements that took part."""
    fates = {forgotten.fate_of_chat(db, happening.session)}
    for key in happening.keys:
        fates.add(forgotten.fate_of_key(db, key))
    return fates


def blank_tool_calls(db: Connection) -> None:
    """A query may have the words of something that has since been erased."""
    db.execute(
        "UPDATE happenings SET text = '' WHERE kind NOT IN (?, 'rule', 'prune')", (INJECTED,)
    )


def forget_old_chats(db: Connection, now: str) -> None:
    db.execute("DELETE FROM told WHERE at < ?", (shifted(now, -_TOLD_KEPT),))
