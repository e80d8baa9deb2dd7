"""The log of what memory has done, and of what has been injected into each chat."""

import json
import threading
from dataclasses import dataclass, replace
from datetime import timedelta
from sqlite3 import Connection

from ideamine.base.clock import shift_time
from ideamine.base.secrets import masked
from ideamine.base.text import cut
from ideamine.memory import forgotten
from ideamine.store.archive import Archive
from ideamine.store.rows import Rows

INJECTED = "told"
"""The kind of event for the context that a hook gave a chat."""

# The log keeps this many events, and drops the oldest.
_MAX_EVENTS = 2_000
# As much as a hook injects at once.
_MAX_TEXT_LENGTH = 2_000
# For this long a chat is not given the same thing again. The table `told` holds those keys apart
# from the log, so that they outlast its limit.
_INJECTED_KEYS_LIFETIME = timedelta(days=90)


@dataclass(frozen=True)
class MemoryEvent:
    at: str
    kind: str
    """`told` for what a hook gave a chat. Otherwise the operation, or `rule`."""
    session: str | None
    project: str | None
    text: str
    keys: list[str]
    """The memories, episodes, entries and the like that took part."""


_ROWS = Rows("happenings", MemoryEvent)


class EventLog:
    """Buffers events until `flush`, since a prompt must not wait for the disk."""

    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._buffer: list[MemoryEvent] = []
        self._flushing = threading.Lock()

    def record(self, event: MemoryEvent) -> None:
        """Buffers an event, with its secrets masked."""
        self._buffer.append(replace(event, text=cut(masked(event.text), _MAX_TEXT_LENGTH)))

    def injected(self, session: str) -> set[str]:
        """Returns the keys of all that has been injected into a chat."""
        keys = set()
        # The buffer is read before the table, so that a flush in between hides nothing.
        for event in self._buffer[:]:
            if event.kind == INJECTED and event.session == session:
                keys.update(event.keys)
        with self._archive.read() as db:
            stored = db.execute("SELECT key FROM told WHERE session = ?", (session,))
            return keys | {key for (key,) in stored}

    def injected_since(self, keys: list[str], time: str) -> set[str]:
        """Returns those of the keys that were injected into any chat after `time`."""
        self.flush()
        with self._archive.read() as db:
            query = "SELECT key FROM told WHERE at > ? AND key IN (SELECT value FROM json_each(?))"
            return {key for (key,) in db.execute(query, (time, json.dumps(keys)))}

    def latest(self, after: int = 0) -> tuple[list[MemoryEvent], int]:
        """Returns the latest events first, and the cursor to pass as `after` next time.

        Events that involve anything forgotten are left out.
        """
        self.flush()
        with self._archive.read() as db:
            (cursor,) = db.execute("SELECT coalesce(max(seq), 0) FROM happenings").fetchone()
            logged = _ROWS.each(db, "seq > ? ORDER BY seq DESC", after)
            return [event for event in logged if _fates(db, event) == {"kept"}], cursor

    def flush(self) -> None:
        """Stores the buffered events. If that fails, they stay in the buffer."""
        with self._flushing:
            batch = self._buffer[:]
            if not batch:
                return
            with self._archive.write() as db:
                _store(db, batch)
            del self._buffer[: len(batch)]  # Other threads may have recorded more meanwhile.


def of_kind(db: Connection, kind: str) -> list[MemoryEvent]:
    """Returns the stored events of one kind, the oldest first."""
    return _ROWS.where(db, "kind = ? ORDER BY seq", kind)


def oldest_time(db: Connection) -> str | None:
    """Returns the time from which the log is complete, or None if it is empty."""
    first = _ROWS.first(db, "1 ORDER BY seq")
    return first.at if first else None


def projects_of(db: Connection, sessions: list[str]) -> list[str | None]:
    """Returns the project of each event in these chats, the oldest first."""
    condition = "session IN (SELECT value FROM json_each(?)) ORDER BY seq"
    return [event.project for event in _ROWS.each(db, condition, json.dumps(sessions))]


def remove_erased(db: Connection) -> None:
    """Deletes the events that happened in an erased chat, and those that may quote one."""
    numbers = [seq for (seq,) in db.execute("SELECT seq FROM happenings ORDER BY seq")]
    for seq, event in zip(numbers, _ROWS.where(db, "1 ORDER BY seq"), strict=True):
        if "erased" in _fates(db, event):
            _ROWS.delete(db, "seq = ?", seq)


def blank_tool_calls(db: Connection) -> None:
    """Clears the text of every tool call, since a query may quote something that is now erased."""
    query = "UPDATE happenings SET text = '' WHERE kind NOT IN (?, 'rule', 'prune')"
    db.execute(query, (INJECTED,))


def expire_injected_keys(db: Connection, now: str) -> None:
    """Deletes the record of what was injected long ago."""
    db.execute("DELETE FROM told WHERE at < ?", (shift_time(now, -_INJECTED_KEYS_LIFETIME),))


def _store(db: Connection, batch: list[MemoryEvent]) -> None:
    # A chat may have been erased while its events were in the buffer.
    _ROWS.add(db, [event for event in batch if "erased" not in _fates(db, event)])
    injections = (event for event in batch if event.kind == INJECTED)
    keys = [(event.session, key, event.at) for event in injections for key in event.keys]
    db.executemany("INSERT OR IGNORE INTO told VALUES (?, ?, ?)", keys)
    _ROWS.delete(db, "seq <= (SELECT max(seq) FROM happenings) - ?", _MAX_EVENTS)


def _fates(db: Connection, event: MemoryEvent) -> set[forgotten.Fate]:
    """Returns the fates of an event's chat and of all that took part in it."""
    fates = {forgotten.fate_of_chat(db, event.session)}
    for key in event.keys:
        fates.add(forgotten.fate_of_key(db, key))
    return fates
