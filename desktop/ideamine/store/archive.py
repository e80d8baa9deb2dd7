"""`archive.db`, the source of truth.

A missing, damaged, foreign or newer file is refused, and left as it is.
"""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from ideamine.base import clock
from ideamine.base.disk import flush_folders
from ideamine.base.errors import DamagedFile, StorageFailure
from ideamine.base.files import delete_file, delete_if_possible
from ideamine.base.home import Home
from ideamine.store import backups, former_defaults, meta, migrations, missing
from ideamine.store.database import BUSY_SECONDS, PAGE_BYTES, Database
from ideamine.store.relocation import move_archive

# Checking this much takes tens of milliseconds. A larger file is checked by its daily backup.
_MAX_BYTES_CHECKED_ON_OPEN = 8 * 1024 * 1024


class Archive(Database):
    """The database of everything that cannot be rebuilt. It is migrated when it opens."""

    def __init__(self, home: Home, steps: Sequence[Path] | None = None) -> None:
        super().__init__(home, home.archive)
        self._steps = migrations.steps() if steps is None else steps
        # While this exists, every process checks the whole file before it uses it.
        self._suspect_marker = home.archive.with_suffix(".suspect")

    @property
    def device(self) -> str:
        """The id of this copy of the archive in the changes it makes. A restore may change it."""
        with self.read() as db:
            return str(meta.read(db, "device"))

    @contextmanager
    def write(self) -> Iterator[sqlite3.Connection]:
        """Opens a write transaction, and records the next idea number before the commit."""
        with super().write() as db:
            self.check_is_writable()
            yield db
            missing.record_next_number(self._home, db)

    def check_is_writable(self) -> None:
        """Raises StorageFailure if a temporary copy is open, since writes to it would be lost."""
        if self.is_a_copy:
            raise StorageFailure(
                f"{self.path} cannot be written. Check that the disk has room, and that the "
                "folder and the file are not read-only."
            )

    def check(self) -> None:
        """Checks the integrity of every page. Raises StorageFailure."""
        with self.connection() as db:
            self._check_integrity(db)

    def stored_version(self) -> int:
        """Returns the file's schema version without opening it, or 0. Raises StorageFailure."""
        try:
            return self._validated_version()
        except sqlite3.Error as error:
            raise self._translate_error(error) from error

    def back_up_before(self, step: str, now: str) -> Path:
        """Makes a backup that is named for the risky step to come, and returns its path."""
        target = self._home.backups / f"before-{step}-{clock.time_for_file_name(now)}.db"
        with self.connection() as db:
            backups.copy_database(db, target)
        return target

    def back_up_daily(self, now: str) -> None:
        """Makes today's backup, unless it exists."""
        target = backups.daily_file(self._home, now)
        if target.exists():
            return
        with self.connection() as db:
            self._check_integrity(db)  # Otherwise damaged copies would push the good ones out.
            backups.copy_database(db, target)
        for unfinished in self._home.backups.glob("archive-*.tmp"):
            if not unfinished.name.startswith(target.stem):
                delete_if_possible(unfinished)

    def _prepare(self) -> None:
        if self._validated_version() != len(self._steps):
            self._create_or_upgrade()
        self._home.record_state_dir()

    def _create_or_upgrade(self) -> None:
        """Runs the missing migrations, with a backup before each if there is data to lose."""
        self._home.create()
        with FileLock(self._file.with_suffix(".lock")):
            if not self._file.exists():
                # The home may have become a synced folder, or been given a state folder.
                move_archive(Home(self._home.folder, self._home.folder), self._home)
            # Read under the lock, since another process may have migrated meanwhile.
            version = self._validated_version()
            if version == 0:
                missing.check_home_is_new(self._home)
                self._file.touch(mode=0o600)
                # The hook or a lock may have made the home, and they do not flush.
                flush_folders([self._home.state.parent, self._home.folder.parent])
            # First, since the migrations erase the evidence for it.
            former_defaults.keep(self._home, former_defaults.in_use(self._home.settings, version))
            with closing(self._connect()) as db:
                db.execute("PRAGMA journal_mode = WAL")
                for number, step in enumerate(self._steps[version:], version + 1):
                    if version and not self.is_a_copy:
                        name = f"before-{step.stem}-{clock.time_for_file_name(clock.now())}.db"
                        backups.copy_database(db, self._home.backups / name)
                    migrations.apply(db, number, step)

    def _validated_version(self) -> int:
        """Returns the schema version, or 0 if there is no archive. Never writes to the file.

        Raises StorageFailure for a file that is foreign, newer or damaged.
        """
        size = self._file.stat().st_size if self._file.exists() else 0
        # SQLite would delete the log of an empty file, and with it the last transactions.
        if size == 0:
            return 0
        # Killed while it was created. Only a connection that may write can roll that back.
        if size <= PAGE_BYTES and Path(f"{self._file}-journal").exists():
            return 0
        uri = f"{self._file.as_uri()}?mode=ro"
        with closing(sqlite3.connect(uri, uri=True, timeout=BUSY_SECONDS)) as db:
            version, application, tables = db.execute(
                "SELECT *, (SELECT count(*) FROM sqlite_schema)"
                " FROM pragma_user_version, pragma_application_id"
            ).fetchone()
            if tables and application != migrations.APPLICATION_ID:
                raise StorageFailure(f"{self.path} is not an ideamine archive. Move it elsewhere.")
            if version > len(self._steps):
                raise StorageFailure(
                    f"{self.path} was written by a newer ideamine. Upgrade to open it."
                )
            is_suspect = self._suspect_marker.exists()
            if is_suspect or self._file.stat().st_size <= _MAX_BYTES_CHECKED_ON_OPEN:
                self._check_integrity(db)
                with suppress(OSError):
                    delete_file(self._suspect_marker)
        return int(version)

    def _check_integrity(self, db: sqlite3.Connection) -> None:
        if db.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
            self.close()
            raise self._damaged("it fails SQLite's integrity check")

    def _damaged(self, cause: str) -> StorageFailure:
        with suppress(OSError):
            self._suspect_marker.touch()
        return DamagedFile(
            f"{self.path} is damaged ({cause}) and was left as it is. "
            "Run `ideamine doctor` to recover."
        )
