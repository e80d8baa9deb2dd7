"""Which notes have helped, where, and together with which others."""

import json
import math
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations
from sqlite3 import Connection

from ideamine.base.clock import days_between
from ideamine.notes.folder import Folder
from ideamine.search.index import IN_LIST
from ideamine.store.archive import Archive

_FADING = 0.35
_CHATS_TO_ASSOCIATE = 3


@dataclass(frozen=True)
class Use:
    times: int = 0
    last: str = ""
    times_here: int = 0


@dataclass(frozen=True)
class Recalled:
    vault: str
    paths: Sequence[str]
    project: str
    chat: str
    at: str


class Usage:
    """Stored by `flush`, since a recall must not wait for the disk."""

    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._waiting: list[Recalled] = []
        self._flushing = threading.Lock()

    def record(self, recalled: Recalled) -> None:
        self._waiting.append(recalled)

    def flush(self) -> None:
        with self._flushing:
            if batch := self._waiting[:]:
                with self._archive.write() as db:
                    for recalled in batch:
                        _store(db, recalled)
                del self._waiting[: len(batch)]

    def follow_move(self, vault: str, old: str, new: str) -> None:
        self.flush()
        with self._archive.write() as db:
            for table, column in (("uses", "path"), ("pairs", "path"), ("pairs", "other")):
                query = f"UPDATE OR IGNORE note_{table} SET {column} = ? WHERE vault = ?"
                db.execute(f"{query} AND {column} = ?", (new, vault, old))


def vault_key(folder: Folder) -> str:
    """Ours has none, so that the home can move."""
    return "" if folder.is_ours else str(folder.root)


def uses(db: Connection, vault: str, paths: Sequence[str], project: str = "") -> dict[str, Use]:
    query = f"""
        SELECT path, sum(times), max(last), sum(times * (project = ? AND project != ''))
        FROM note_uses WHERE vault = ? AND path {IN_LIST} GROUP BY path
    """
    return {row[0]: Use(*row[1:]) for row in db.execute(query, (project, vault, json.dumps(paths)))}


def most_used(db: Connection, vault: str, how_many: int = -1) -> dict[str, int]:
    query = (
        "SELECT path, sum(times) FROM note_uses WHERE vault = ? GROUP BY 1 ORDER BY 2 DESC LIMIT ?"
    )
    return dict(db.execute(query, (vault, how_many)).fetchall())


def together(
    db: Connection, vault: str, paths: Sequence[str] | None = None
) -> list[tuple[str, str, int]]:
    """The pairs that several chats have recalled, with the number of those."""
    query = "SELECT path, other, chats FROM note_pairs WHERE vault = ? AND chats >= ?"
    which, values = (
        ("path < other", ()) if paths is None else (f"path {IN_LIST}", (json.dumps(paths),))
    )
    return list(
        map(tuple, db.execute(f"{query} AND {which}", (vault, _CHATS_TO_ASSOCIATE, *values)))
    )


def strength(use: Use, modified: str, now: str) -> float:
    """From -1 to 1. Each recall adds less than the last, and rest takes away on a power law."""
    days = max(days_between(max(use.last, modified), now), 0)
    return math.tanh((math.log1p(use.times) - _FADING * math.log1p(days)) / 2)


def _store(db: Connection, recalled: Recalled) -> None:
    db.executemany(
        """
        INSERT INTO note_uses VALUES (?, ?, ?, 1, ?)
        ON CONFLICT DO UPDATE SET times = times + 1, last = excluded.last
        """,
        [(recalled.vault, path, recalled.project, recalled.at) for path in recalled.paths],
    )
    db.executemany(
        """
        INSERT INTO note_pairs VALUES (?, ?, ?, 1, ?) ON CONFLICT DO UPDATE
        SET chats = chats + (last_chat != excluded.last_chat), last_chat = excluded.last_chat
        """,
        [(recalled.vault, *pair, recalled.chat) for pair in permutations(recalled.paths, 2)],
    )
