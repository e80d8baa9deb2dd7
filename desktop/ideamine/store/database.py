"""Transactions on one SQLite file, for any number of threads and processes."""

import shutil
import sqlite3
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ideamine.base.errors import StorageFailure, describe_os_error
from ideamine.base.files import delete_file, signature
from ideamine.base.home import Home

BUSY_SECONDS = 5.0
"""How long a transaction waits for another writer before it fails."""
PAGE_BYTES = 4096
"""SQLite's default. A file of one page holds no table."""
_CORRUPTION_CODES = {sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB}


class Database(ABC):
    """A pool of connections that opens on first use, and again after damage or a replaced file.

    SQLite's errors leave this class as `StorageFailure`. Subclasses say how their file is made
    ready, and what damage means for it.

    SQLite cannot read a database in WAL mode without writing beside it. So in a read-only home,
    and on a full disk, it is given a temporary copy.
    """

    synchronous = "FULL"
    cache_kib = 2_000

    def __init__(self, home: Home, path: Path) -> None:
        self.path = path
        self._home = home
        self._file = path
        """What SQLite opens: `path`, or the temporary copy."""
        self._idle: list[sqlite3.Connection] = []
        self._open_inode: int | None = None
        self._pool_lock = threading.RLock()
        # Threads queue here, since SQLite makes a waiting writer sleep in ever longer steps.
        self._writer_lock = threading.Lock()

    @abstractmethod
    def _prepare(self) -> None:
        """Checks, creates or upgrades the file. Called each time before it is opened."""

    @abstractmethod
    def _damaged(self, cause: str) -> StorageFailure:
        """Reacts to corruption, and returns the error to raise."""

    @property
    def is_open(self) -> bool:
        """Whether the file has been opened, and not closed since."""
        return self._open_inode is not None

    @property
    def is_a_copy(self) -> bool:
        """Whether a temporary copy is in use, because the home is read-only."""
        return self._file != self.path

    @contextmanager
    def read(self) -> Iterator[sqlite3.Connection]:
        """Opens a read transaction: one consistent snapshot, with no write lock."""
        with self.connection() as db:
            db.execute("BEGIN")
            yield db

    @contextmanager
    def write(self) -> Iterator[sqlite3.Connection]:
        """Opens a write transaction, which commits if the block raises nothing."""
        if not self._writer_lock.acquire(timeout=BUSY_SECONDS):
            raise self._busy()
        try:
            with self.connection() as db:
                # SQLite does not wait for the lock when a transaction that has read wants to write.
                db.execute("BEGIN IMMEDIATE")
                yield db
                db.execute("COMMIT")
        finally:
            self._writer_lock.release()

    @contextmanager
    def scratch_copy(self) -> Iterator[sqlite3.Connection]:
        """Opens a copy that is gone afterwards, on which to try a write without a lock."""
        # With no name, SQLite keeps it in memory or in a file that it deletes itself.
        with closing(sqlite3.connect("")) as copy:
            copy.row_factory = sqlite3.Row
            with self.connection() as db:
                db.backup(copy)
            yield copy

    def scrub(self) -> None:
        """Rewrites the file and empties its log, so that deleted text is in neither."""
        with self.connection() as db:
            db.execute("VACUUM")
            if db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()["busy"]:
                raise self._busy()

    def release_memory(self) -> None:
        """Empties the page caches of the idle connections. The system's own cache is as quick."""
        with self._pool_lock:
            for db in self._idle:
                db.execute("PRAGMA shrink_memory")

    def close(self) -> None:
        """Closes the idle connections. One that is in use is closed when it is released."""
        with self._pool_lock:
            self._open_inode = None
            while self._idle:
                self._idle.pop().close()

    @contextmanager
    def connection(self) -> Iterator[sqlite3.Connection]:
        """Lends a connection outside any transaction. What is left uncommitted is rolled back."""
        try:
            db, inode = self._acquire()
        except OSError as error:
            raise StorageFailure(f"{describe_os_error(error)} Check the disk.") from error
        except sqlite3.Error as error:
            raise self._translate_error(error) from error
        try:
            try:
                yield db
            finally:
                self._release(db, inode)
        except sqlite3.DatabaseError as error:
            if isinstance(error, sqlite3.IntegrityError | sqlite3.ProgrammingError):
                raise  # Our mistake, not the file's.
            raise self._translate_error(error) from error

    def _connect(self) -> sqlite3.Connection:
        db = sqlite3.connect(
            self._file, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        try:
            db.row_factory = sqlite3.Row
            db.execute(f"PRAGMA synchronous = {self.synchronous}")
            db.execute("PRAGMA fullfsync = ON")  # Or on macOS a commit stays in the drive's cache.
            db.execute(f"PRAGMA cache_size = -{self.cache_kib}")  # A negative size is in KiB.
            db.execute("PRAGMA foreign_keys = ON")
        except sqlite3.Error:
            db.close()
            raise
        return db

    def _acquire(self) -> tuple[sqlite3.Connection, int]:
        """Returns a connection, and the inode of the file that it is open on."""
        self._check_settings()
        with self._pool_lock:
            if not self._is_still_open():
                self.close()
                if self._home.is_read_only():
                    self._file = self._make_temporary_copy()
                else:
                    self._file = self.path
                self._prepare()
            self._open_inode = self._file.stat().st_ino
            if self._idle:
                return self._idle.pop(), self._open_inode
            return self._connect(), self._open_inode

    def _check_settings(self) -> None:
        """Raises BrokenSettings. It runs for each transaction, so that running jobs stop too."""
        self._home.check_settings()

    def _is_still_open(self) -> bool:
        """Returns False if the file was deleted, replaced or emptied, or needs no copy now."""
        try:
            status = self._file.stat()
        except FileNotFoundError:
            return False
        if self.is_a_copy and not self._home.is_read_only():
            return False
        return status.st_ino == self._open_inode and status.st_size > 0

    def _make_temporary_copy(self) -> Path:
        """Copies the file and its log, which may hold the last transactions."""
        folder = self._home.temporary_folder()
        for earlier in folder.glob(f"{self.path.name}*"):
            delete_file(earlier)
        files = [self.path, Path(f"{self.path}-wal")]
        before = [signature(file) for file in files]
        for file in filter(Path.exists, files):
            shutil.copyfile(file, folder / file.name)
        # Another user, or another mount of the folder, may be able to write.
        if [signature(file) for file in files] != before:
            raise StorageFailure(f"{self.path} changed while it was read. Try again.")
        return folder / self.path.name

    def _release(self, db: sqlite3.Connection, inode: int) -> None:
        """Returns a connection to the pool, or closes it if the file has changed meanwhile."""
        db.rollback()
        with self._pool_lock:
            if inode == self._open_inode:
                self._idle.append(db)
            else:
                db.close()

    def _translate_error(self, error: sqlite3.Error) -> StorageFailure:
        # The low byte of an extended result code is the primary code.
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in _CORRUPTION_CODES:
            self.close()
            return self._damaged(str(error))
        if code == sqlite3.SQLITE_BUSY:
            return self._busy()
        return StorageFailure(
            f"{self.path}: {error}. Check that the disk has room and the folder can be written."
        )

    def _busy(self) -> StorageFailure:
        return StorageFailure(f"{self.path} is locked by another program. Close that.")
