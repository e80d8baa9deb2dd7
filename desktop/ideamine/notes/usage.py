"""Counts how often each note is recalled, in which project, and together with which others."""

import json
import math
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import permutations
from sqlite3 import Connection

from ideamine.base.clock import days_between
from ideamine.notes.folder import Folder
from ideamine.search.index import IN_LIST
from ideamine.store.archive import Archive

# The exponent of the power law by which an unused note loses strength.
_DECAY = 0.35
# Two notes are associated once this many chats have recalled them together.
_MIN_CHATS = 3


@dataclass(frozen=True)
class Use:
    """How often a note has been recalled."""

    times: int = 0
    last: str = ""
    """When it was last recalled. Empty for never."""
    times_here: int = 0
    """How many of the recalls were in the project that was asked about."""


@dataclass(frozen=True)
class RecallEvent:
    """One recall: the notes that it gave, and where and when."""

    vault: str
    paths: Sequence[str]
    project: str
    chat: str
    at: str


class Usage:
    """Queues recalls in memory until `flush`, since a recall must not wait for the disk."""

    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._queue: list[RecallEvent] = []
        self._flush_lock = threading.Lock()

    def record(self, recall: RecallEvent) -> None:
        """Queues a recall for the next `flush`."""
        self._queue.append(recall)

    def flush(self) -> None:
        """Stores the queued recalls. If that fails, they stay in the queue."""
        with self._flush_lock:
            batch = self._queue.copy()
            if not batch:
                return
            with self._archive.write() as db:
                for recall in batch:
                    _store(db, recall)
            # Not `clear`, as other threads may have queued more meanwhile.
            del self._queue[: len(batch)]

    def follow_moves(self, vault: str, moves: Mapping[str, str]) -> None:
        """Carries each note's counts over to its new path, except where that path has its own."""
        self.flush()
        with self._archive.write() as db:
            for query in (
                "UPDATE OR IGNORE note_uses SET path = ? WHERE vault = ? AND path = ?",
                "UPDATE OR IGNORE note_pairs SET path = ? WHERE vault = ? AND path = ?",
                "UPDATE OR IGNORE note_pairs SET other = ? WHERE vault = ? AND other = ?",
            ):
                db.executemany(query, [(new, vault, old) for old, new in moves.items()])


def vault_key(folder: Folder) -> str:
    """Returns the key of a vault's rows in the archive."""
    if folder.is_ours:
        return ""  # Not its path, so that the home can move.
    return str(folder.root)


def uses(db: Connection, vault: str, paths: Sequence[str], project: str = "") -> dict[str, Use]:
    """Returns the use of each of these notes that has ever been recalled."""
    query = f"""
        SELECT path, sum(times), max(last), sum(times * (project = ? AND project != ''))
        FROM note_uses WHERE vault = ? AND path {IN_LIST} GROUP BY path
    """
    rows = db.execute(query, (project, vault, json.dumps(paths)))
    return {path: Use(times, last, times_here) for path, times, last, times_here in rows}


def most_used(db: Connection, vault: str, limit: int = -1) -> dict[str, int]:
    """Returns the number of recalls of each note, the most recalled first. -1 means no limit."""
    query = (
        "SELECT path, sum(times) FROM note_uses WHERE vault = ? GROUP BY 1 ORDER BY 2 DESC LIMIT ?"
    )
    return dict(db.execute(query, (vault, limit)).fetchall())


def recalled_together(
    db: Connection, vault: str, paths: Sequence[str] | None = None
) -> list[tuple[str, str, int]]:
    """Returns the pairs of notes that several chats have recalled together, and in how many.

    With `paths`, it returns only the pairs that start with one of those.
    """
    query = "SELECT path, other, chats FROM note_pairs WHERE vault = ? AND chats >= ?"
    if paths is None:
        # Each pair is stored in both orders.
        rows = db.execute(f"{query} AND path < other", (vault, _MIN_CHATS))
    else:
        rows = db.execute(f"{query} AND path {IN_LIST}", (vault, _MIN_CHATS, json.dumps(paths)))
    return list(map(tuple, rows))


def strength(use: Use, modified: str, now: str) -> float:
    """Returns a note's strength, from -1 to 1.

    Each recall adds less than the one before, and the days since the last recall or edit take away.
    """
    idle_days = max(days_between(max(use.last, modified), now), 0)
    return math.tanh((math.log1p(use.times) - _DECAY * math.log1p(idle_days)) / 2)


def _store(db: Connection, recall: RecallEvent) -> None:
    db.executemany(
        """
        INSERT INTO note_uses VALUES (?, ?, ?, 1, ?)
        ON CONFLICT DO UPDATE SET times = times + 1, last = excluded.last
        """,
        [(recall.vault, path, recall.project, recall.at) for path in recall.paths],
    )
    # A chat that recalls the same pair several times in a row counts once.
    db.executemany(
        """
        INSERT INTO note_pairs VALUES (?, ?, ?, 1, ?) ON CONFLICT DO UPDATE
        SET chats = chats + (last_chat != excluded.last_chat), last_chat = excluded.last_chat
        """,
        [(recall.vault, path, other, recall.chat) for path, other in permutations(recall.paths, 2)],
    )
