"""Writes the rows of a note into the index: its file, names, tags and links."""

import json
from dataclasses import dataclass
from datetime import datetime
from sqlite3 import Connection
from typing import TYPE_CHECKING

from ideamine.base.clock import timestamp
from ideamine.notes import names
from ideamine.search.index import IN_LIST
from ideamine.search.long_texts import LongText

if TYPE_CHECKING:
    from ideamine.notes.parsing import Note

# A row of `note_names`: the name, the note's path, and the name's rank.
_Name = tuple[str, str, int]


@dataclass(frozen=True)
class ParsedFile:
    """A file as it was read. It has either a problem, or the fields after that."""

    path: str
    signature: str
    modified: datetime
    problem: str | None = None
    checksum: bytes | None = None
    sketch: bytes | None = None
    note: "Note | None" = None
    document: LongText | None = None


def insert_file(db: Connection, file: ParsedFile, arrived: float) -> None:
    note = file.note
    title = note.title if note else ""
    own_day = note.day if note else None
    day = own_day or file.modified.date()
    # A note that cannot be read might say that it is private.
    is_private = note is None or note.is_private
    file_columns = (file.path, file.signature, file.problem, file.checksum)
    note_columns = (title, str(day), bool(own_day), timestamp(file.modified), is_private)
    db.execute(
        "INSERT INTO note_files VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (*file_columns, *note_columns, file.sketch, arrived),
    )
    if note:
        _insert_names_tags_and_links(db, file.path, note)


def _insert_names_tags_and_links(db: Connection, path: str, note: "Note") -> None:
    # In the order of their ranks, so that a name that comes twice keeps the better one.
    name_rows = [(names.base_name(path), path, names.FILE_NAME)]
    name_rows += [(names.normalize(alias), path, names.ALIAS) for alias in note.aliases]
    name_rows.append((names.normalize(note.title), path, names.TITLE))
    db.executemany("INSERT OR IGNORE INTO note_names VALUES (?, ?, ?)", name_rows)
    db.executemany("INSERT INTO note_tags VALUES (?, ?)", [(path, tag) for tag in note.tags])
    # Reversed, so that a repeated link keeps the context of its first use.
    links = {(link.target, *link.relation): link.context for link in reversed(note.links)}
    db.executemany(
        "INSERT INTO note_links VALUES (NULL, ?, ?, ?, NULL, ?, ?, ?)",
        [
            (path, target, names.base_name(target), kind, is_reversed, context)
            for (target, kind, is_reversed), context in links.items()
        ],
    )


def load_names(db: Connection, paths: list[str]) -> set[_Name]:
    rows = db.execute(f"SELECT * FROM note_names WHERE path {IN_LIST}", (json.dumps(paths),))
    return set(map(tuple, rows))


def delete_files(db: Connection, paths: list[str]) -> set[_Name]:
    """Deletes the rows of these notes, and returns the names that they had."""
    former_names = load_names(db, paths)
    db.execute(f"DELETE FROM note_files WHERE path {IN_LIST}", (json.dumps(paths),))
    return former_names


def resolve_links(db: Connection, changed_names: set[_Name], sources: list[str]) -> None:
    """Finds the target of each link to a name that has come or gone, and of each in `sources`."""
    query = f"SELECT id, written, source FROM note_links WHERE name {IN_LIST} OR source {IN_LIST}"
    link_names = [names.base_name(name) for name, _, _ in changed_names]
    links = db.execute(query, (json.dumps(link_names), json.dumps(sources))).fetchall()
    db.executemany(
        "UPDATE note_links SET target = ? WHERE id = ?",
        [(names.resolve(db, written, source), link_id) for link_id, written, source in links],
    )
