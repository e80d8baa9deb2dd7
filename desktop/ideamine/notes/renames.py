"""Finds which of the notes that have gone from the vault are among those that have come."""

import json
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from sqlite3 import Connection

from ideamine.notes import likeness
from ideamine.notes.folder import Folder, Unreadable
from ideamine.notes.likeness import Sketch
from ideamine.search.index import IN_LIST, content_hash

# Git and sync clients rename by deleting one file and writing another, in either order. A running
# app may see the two halves this far apart.
_MAX_SECONDS_APART = 15


@dataclass(frozen=True)
class _Version:
    """A note's text as the index has it."""

    checksum: bytes
    sketch: Sketch
    arrived: float


def find(
    db: Connection, folder: Folder, changed: Collection[str], gone: Collection[str]
) -> dict[str, str]:
    """Returns the new path of each renamed note. Call it before the changes are indexed."""
    since = time.time() - _MAX_SECONDS_APART
    query = f"SELECT path FROM note_files WHERE path {IN_LIST}"
    edited = {path for (path,) in db.execute(query, (json.dumps(list(changed)),))}
    new = [path for path in changed if path not in edited]
    old = _versions(db, f"note_files WHERE path {IN_LIST}", json.dumps(list(gone)))
    old |= _versions(db, "note_departures WHERE departed > ?", since)
    # One that is back is not gone: some editors save by deleting a file and writing it again.
    old = {path: version for path, version in old.items() if not folder.signature(path)}
    if new:
        old |= _replaced(db, folder, edited)
    if not old:
        return {}

    # A note that was there as early as the one that has gone is at most a copy of it.
    since = max(since, *(version.arrived for version in old.values()))
    recent = _versions(db, "note_files WHERE arrived > ?", since).keys() - old.keys()
    texts = dict(_texts(folder, [*new, *recent]))
    moves = likeness.identical(
        {path: version.checksum for path, version in old.items()},
        {path: content_hash(text) for path, text in texts.items()},
    )
    unpaired = {path: version.sketch for path, version in old.items() if path not in moves}
    if not unpaired:
        return moves

    def others() -> Iterator[Sketch]:
        for path, sketch in db.execute("SELECT path, sketch FROM note_files WHERE problem IS NULL"):
            if path not in unpaired and path not in recent:
                yield likeness.unpack(sketch)

    come = {path: likeness.sketch_of(texts[path]) for path in texts.keys() - moves.values()}
    return moves | likeness.edited(unpaired, come, others)


def record_departures(db: Connection, paths: Iterable[str]) -> None:
    """Remembers notes that are about to leave the index, in case that they come under new paths."""
    now = time.time()
    db.execute("DELETE FROM note_departures WHERE departed < ?", (now - _MAX_SECONDS_APART,))
    query = f"""
        INSERT OR REPLACE INTO note_departures SELECT path, checksum, sketch, arrived, ?
        FROM note_files WHERE problem IS NULL AND path {IN_LIST}
    """
    db.execute(query, (now, json.dumps(list(paths))))


def _replaced(db: Connection, folder: Folder, edited: Collection[str]) -> dict[str, _Version]:
    """Returns the notes whose paths another text has taken, as a second "Untitled" does."""
    before = _versions(db, f"note_files WHERE path {IN_LIST}", json.dumps(list(edited)))
    return {
        path: before[path]
        for path, text in _texts(folder, before)
        if len(before[path].sketch) >= likeness.MIN_SHARED_PAIRS
        and not likeness.similarity(before[path].sketch, likeness.sketch_of(text))
    }


def _versions(db: Connection, source: str, value: object) -> dict[str, _Version]:
    query = f"SELECT path, checksum, sketch, arrived FROM {source} AND checksum IS NOT NULL"
    return {
        path: _Version(checksum, likeness.unpack(sketch), arrived)
        for path, checksum, sketch, arrived in db.execute(query, (value,))
    }


def _texts(folder: Folder, paths: Iterable[str]) -> Iterator[tuple[str, str]]:
    for path in paths:
        with suppress(Unreadable):
            yield path, folder.read(path)
