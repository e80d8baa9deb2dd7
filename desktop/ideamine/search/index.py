"""An index. All of it is derived, so a file that is damaged or of another version is deleted."""

import sqlite3
import zlib
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from filelock import FileLock

from ideamine.base.errors import StorageFailure
from ideamine.base.files import delete_file
from ideamine.base.home import Home
from ideamine.store.database import Database

# Raise it when the same schema is filled in another way.
_EDITION = 4
_META = "CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;"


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
        tables = "".join(
            schema.read_text(encoding="utf-8").replace("@", name) for schema, name in self._parts
        )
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
