"""An index. All of it is derived, so a file that is damaged or of another version is deleted."""

import hashlib
import json
import sqlite3
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from collections.abc import Collection as Many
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
_EDITION = 4
_META = "CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;"

IN_LIST = "IN (SELECT value FROM json_each(?))"


class Index(Database):
    synchronous = "NORMAL"
    cache_kib = 8_000

    def __init__(self, home: Home, path: Path) -> None:
        super().__init__(home, path)
        self._parts: list[tuple[Path, str]] = []
        self.on_outdated: Callable[[sqlite3.Connection], None] | None = None
        """Gets a last look at a file of another version, before that is deleted."""

    def declare(self, schema: Path, name: str = "") -> None:
        """Before its first use. `name` takes the place of each at sign in the schema."""
        self._parts.append((schema, name))

    def scrub(self) -> None:
        with self.write() as db:
            query = "SELECT name FROM sqlite_schema WHERE sql LIKE 'CREATE VIRTUAL%fts5(%'"
            # FTS5 only marks a deleted word until its segments are merged.
            for (name,) in db.execute(query).fetchall():
                db.execute(f"INSERT INTO {name} ({name}) VALUES ('optimize')")
            db.execute("DELETE FROM meta WHERE key LIKE 'cache %'")
        super().scrub()

    def _prepare(self) -> None:
        self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        tables = "".join(read_text(schema).replace("@", name) for schema, name in self._parts)
        version = zlib.crc32(tables.encode(), _EDITION) >> 1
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
                db.executescript(
                    f"BEGIN IMMEDIATE; {_META} {tables} PRAGMA user_version = {version}; COMMIT;"
                )

    def _damaged(self, cause: str) -> StorageFailure:
        self._discard()
        return StorageFailure(f"The search index was damaged ({cause}). Try again to rebuild it.")

    def _discard(self) -> None:
        for file in self._file.parent.glob(f"{self._file.name}*"):
            delete_file(file)


class Keyed(Protocol):
    @property
    def key(self) -> str: ...


_Document = TypeVar("_Document", bound=Keyed)


class Collection(ABC, Generic[_Document]):
    """Each has tables of its own, as a word that is rare in one is common in another."""

    own_schema: Path

    def __init__(self, index: Index, name: str) -> None:
        self.index = index
        self.name = name
        index.declare(self.own_schema, name)
        index.declare(Path(__file__).with_name("collection.sql"), name)

    @abstractmethod
    def store(self, db: Connection, document: _Document) -> None:
        """It replaces the one with its key. A chunk that has not changed keeps its vector."""

    def remove(self, db: Connection, keys: Iterable[str]) -> None:
        query = f"DELETE FROM {self.name}_documents WHERE key {IN_LIST}"
        db.execute(query, (json.dumps(list(keys)),))

    def cursor(self) -> str:
        with self.index.read() as db:
            return self._cursor(db)

    def generation(self, db: Connection) -> str:
        return str(meta.read(db, f"{self.name} generation"))

    def model(self, db: Connection) -> dict[str, Any]:
        """The `identity` of the model whose vectors it has, and their `size`."""
        return dict(meta.read(db, f"{self.name} model") or {"identity": "", "size": 0})

    def advance(
        self, start: str, end: str, keys: Iterable[str], documents: Sequence[_Document]
    ) -> None:
        """Replace the documents under `keys`, unless another writer has moved on from `start`."""
        gone = set(keys) - {document.key for document in documents}
        with self.index.write() as db:
            if self._cursor(db) == start:
                self.remove(db, gone)
                for document in documents:
                    self.store(db, document)
                meta.write(db, f"{self.name} cursor", end)

    def clear(self) -> None:
        with self.index.write() as db:
            db.execute(f"DELETE FROM {self.name}_documents")
            meta.write(db, f"{self.name} cursor", feed.START)

    def keys(self, db: Connection, documents: Many[int]) -> dict[int, str]:
        query = f"SELECT id, key FROM {self.name}_documents WHERE id {IN_LIST}"
        return dict(db.execute(query, (json.dumps(list(documents)),)).fetchall())

    def vectors_by_text(self, db: Connection, key: str) -> dict[str, bytes]:
        query = f"""
            SELECT text, vector FROM {self.name}_chunks AS chunks
            JOIN {self.name}_vectors ON chunk = chunks.id
            WHERE document = (SELECT id FROM {self.name}_documents WHERE key = ?)
        """
        return dict(db.execute(query, (key,)).fetchall())

    def _has(self, db: Connection, key: str, digest: bytes) -> bool:
        query = f"SELECT 1 FROM {self.name}_documents WHERE key = ? AND digest = ?"
        return bool(db.execute(query, (key, digest)).fetchone())

    def _add_chunks(
        self, db: Connection, document: int, texts: Sequence[str], vectors: Mapping[str, bytes]
    ) -> list[int]:
        """Their ids, which follow each other."""
        chunks = []
        for position, text in enumerate(texts):
            values = (document, position, text in vectors, text)
            row = db.execute(f"INSERT INTO {self.name}_chunks VALUES (NULL, ?, ?, ?, ?)", values)
            chunks.append(row.lastrowid or 0)
            if text in vectors:
                kept = (row.lastrowid, vectors[text])
                db.execute(f"INSERT INTO {self.name}_vectors VALUES (NULL, ?, ?)", kept)
        return chunks

    def _cursor(self, db: Connection) -> str:
        return str(meta.read(db, f"{self.name} cursor") or feed.START)


def digest_of(content: object) -> bytes:
    return hashlib.blake2b(json.dumps(content).encode(), digest_size=12).digest()
