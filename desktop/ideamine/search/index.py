"""The search index: an SQLite file with collections of documents.

All of it is derived, so a file that is damaged or of another version is deleted and built again.
"""

import hashlib
import json
import sqlite3
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from sqlite3 import Connection
from typing import Any, Generic, Protocol, TypeVar

from filelock import FileLock

from ideamine.base.errors import StorageFailure
from ideamine.base.files import delete_file, read_text
from ideamine.base.home import Home
from ideamine.store import feed, meta
from ideamine.store.database import Database

# Raise it when the same schema is filled in another way.
_FORMAT_VERSION = 4
_META_TABLE = "CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;"

# Takes a whole list as one JSON parameter, so there is no limit on its length.
IN_LIST = "IN (SELECT value FROM json_each(?))"


class Index(Database):
    """An index file, whose schema is the sum of what its users declare."""

    # A power cut may cost the last writes, which are then indexed again.
    synchronous = "NORMAL"
    cache_kib = 8_000

    def __init__(self, home: Home, path: Path) -> None:
        super().__init__(home, path)
        self._schemas: list[tuple[Path, str]] = []
        self.on_outdated: Callable[[sqlite3.Connection], None] | None = None
        """Is called with a file of another version, before that is deleted."""

    def declare(self, schema: Path, name: str = "") -> None:
        """Adds a schema file, before the first use. `name` replaces each at sign in it."""
        self._schemas.append((schema, name))

    def scrub(self) -> None:
        """Removes every trace of deleted text from the file."""
        with self.write() as db:
            query = "SELECT name FROM sqlite_schema WHERE sql LIKE 'CREATE VIRTUAL%fts5(%'"
            # FTS5 only marks a deleted word until its segments are merged.
            for (name,) in db.execute(query).fetchall():
                db.execute(f"INSERT INTO {name} ({name}) VALUES ('optimize')")
            # A cached result, such as a group's label, may quote it too.
            db.execute("DELETE FROM meta WHERE key LIKE 'cache %'")
        super().scrub()

    def _prepare(self) -> None:
        """Creates the file, unless there is one with this very schema."""
        self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        tables = "".join(read_text(schema).replace("@", name) for schema, name in self._schemas)
        # Any change to a schema file makes a new version. SQLite's has 31 bits and a sign.
        version = zlib.crc32(tables.encode(), _FORMAT_VERSION) >> 1
        with FileLock(self._file.with_suffix(".lock")):
            if self._file.exists():
                with closing(self._connect()) as db:
                    if db.execute("PRAGMA user_version").fetchone()[0] == version:
                        return
                    if self.on_outdated:
                        with suppress(sqlite3.Error):  # It may lack any table.
                            self.on_outdated(db)
            self._discard()
            self._file.touch(mode=0o600)
            with closing(self._connect()) as db:
                db.execute("PRAGMA journal_mode = WAL")
                script = f"{_META_TABLE} {tables} PRAGMA user_version = {version};"
                db.executescript(f"BEGIN IMMEDIATE; {script} COMMIT;")

    def _damaged(self, cause: str) -> StorageFailure:
        self._discard()
        return StorageFailure(f"The search index was damaged ({cause}). Try again to rebuild it.")

    def _discard(self) -> None:
        # Its write-ahead log and shared memory go with it.
        for file in self._file.parent.glob(f"{self._file.name}*"):
            delete_file(file)


class Keyed(Protocol):
    """A document, which is known by its key."""

    @property
    def key(self) -> str: ...


_Document = TypeVar("_Document", bound=Keyed)


class Collection(ABC, Generic[_Document]):
    """The documents of one kind, with their chunks and vectors.

    Each collection has tables of its own, as a word that is rare in one is common in another.
    """

    own_schema: Path

    def __init__(self, index: Index, name: str) -> None:
        self.index = index
        self.name = name
        index.declare(self.own_schema, name)
        index.declare(Path(__file__).with_name("collection.sql"), name)

    @abstractmethod
    def store(self, db: Connection, document: _Document) -> None:
        """Stores a document in place of the one with its key. Unchanged chunks keep vectors."""

    def remove(self, db: Connection, keys: Iterable[str]) -> None:
        """Deletes the documents with these keys."""
        query = f"DELETE FROM {self.name}_documents WHERE key {IN_LIST}"
        db.execute(query, (json.dumps(list(keys)),))

    def count(self, db: Connection) -> int:
        """Returns how many documents there are."""
        return int(db.execute(f"SELECT count(*) FROM {self.name}_documents").fetchone()[0])

    def cursor(self) -> str:
        """Returns the position in the feed up to which changes are indexed."""
        with self.index.read() as db:
            return self._cursor(db)

    def generation(self, db: Connection) -> str:
        """Returns a token that changes whenever what a process has cached becomes void."""
        return str(meta.read(db, f"{self.name} generation"))

    def model(self, db: Connection) -> dict[str, Any]:
        """Returns the `identity` of the model whose vectors are stored, and their `size`."""
        return dict(meta.read(db, f"{self.name} model") or {"identity": "", "size": 0})

    def advance(
        self, start: str, end: str, keys: Iterable[str], documents: Sequence[_Document]
    ) -> None:
        """Replaces the documents under `keys`, and moves the cursor from `start` to `end`.

        Does nothing if another writer has moved the cursor meanwhile.
        """
        gone = set(keys) - {document.key for document in documents}
        with self.index.write() as db:
            if self._cursor(db) == start:
                self.remove(db, gone)
                for document in documents:
                    self.store(db, document)
                meta.write(db, f"{self.name} cursor", end)

    def clear(self) -> None:
        """Deletes every document, and moves the cursor back to the start of the feed."""
        with self.index.write() as db:
            db.execute(f"DELETE FROM {self.name}_documents")
            meta.write(db, f"{self.name} cursor", feed.START)

    def keys(self, db: Connection, documents: Iterable[int]) -> dict[int, str]:
        """Returns the keys of these documents by id. A deleted one is left out."""
        query = f"SELECT id, key FROM {self.name}_documents WHERE id {IN_LIST}"
        return dict(db.execute(query, (json.dumps(list(documents)),)).fetchall())

    def _vectors_by_text(self, db: Connection, key: str) -> dict[str, bytes]:
        """Returns a document's stored vectors, by the text of their chunks."""
        query = f"""
            SELECT text, vector FROM {self.name}_chunks AS chunks
            JOIN {self.name}_vectors ON chunk = chunks.id
            WHERE document = (SELECT id FROM {self.name}_documents WHERE key = ?)
        """
        return dict(db.execute(query, (key,)).fetchall())

    def _is_stored(self, db: Connection, key: str, digest: bytes) -> bool:
        query = f"SELECT 1 FROM {self.name}_documents WHERE key = ? AND digest = ?"
        return bool(db.execute(query, (key, digest)).fetchone())

    def _add_chunks(
        self, db: Connection, document: int, texts: Sequence[str], vectors: Mapping[str, bytes]
    ) -> list[int]:
        """Inserts chunks, with any vectors known for them, and returns their consecutive ids."""
        chunks = []
        for position, text in enumerate(texts):
            values = (document, position, text in vectors, text)
            row = db.execute(f"INSERT INTO {self.name}_chunks VALUES (NULL, ?, ?, ?, ?)", values)
            chunks.append(row.lastrowid or 0)
            if text in vectors:
                reused = (row.lastrowid, vectors[text])
                db.execute(f"INSERT INTO {self.name}_vectors VALUES (NULL, ?, ?)", reused)
        return chunks

    def _cursor(self, db: Connection) -> str:
        return str(meta.read(db, f"{self.name} cursor") or feed.START)


def content_hash(content: object) -> bytes:
    """Returns a short hash of anything that JSON can hold."""
    return hashlib.blake2b(json.dumps(content).encode(), digest_size=12).digest()
