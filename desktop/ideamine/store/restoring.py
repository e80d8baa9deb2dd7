"""Writes a backup as one zip file, and restores a backup."""

import os
import shutil
import time
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from ideamine.base.clock import parse_foreign_time, time_for_file_name
from ideamine.base.disk import make_folder
from ideamine.base.errors import DamagedFile, InvalidInput, MissingArchive, StorageFailure
from ideamine.base.files import delete_if_possible, move_file, replacing, scratch_folder, write_file
from ideamine.base.home import Home
from ideamine.base.settings import Settings
from ideamine.store import backups, former_defaults, missing
from ideamine.store.archive import Archive
from ideamine.store.backups import Counters
from ideamine.store.database import PAGE_BYTES

# The top-level names in a backup's zip file.
_ARCHIVE = "archive.db"
_SETTINGS = "config.json"
_VAULT = "vault"
_PICTURES = "pictures"
# A backup is a zip file or a bare database. Its first bytes say which.
_ZIP_MAGIC = b"PK\x03\x04"
_SQLITE_MAGIC = b"SQLite format 3\0"
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError)
# A scratch folder of this age is taken to be left by a run that was killed.
_STALE_SCRATCH_SECONDS = 3_600


@dataclass(frozen=True)
class RestoreResult:
    """What a restore did."""

    set_aside: Path | None
    """Where the archive that was here has gone."""
    files: int
    """How many settings files, notes and pictures were missing, and have been added."""
    differing: list[str]
    """Files that are here with other content, and were left."""
    made: str | None
    """When the backup was made."""
    next_number: int
    """The first number that the backup knows nothing of."""


@dataclass(frozen=True)
class _Backup:
    """A backup that has been unpacked into a scratch folder."""

    archive: Archive
    """A checked copy, in today's schema."""
    files: dict[str, Path]
    """The unpacked settings, notes and pictures, by their path within the home."""
    made: str | None
    former_defaults: dict[str, str]
    """The settings that it had by default, and for which today's default is another."""


def write_backup(home: Home, archive: Archive, target: Path) -> None:
    """Writes the archive, the settings, the built-in vault and the pictures to a zip file."""
    other_files = (home.folder / _SETTINGS, *sorted((home.folder / _VAULT).rglob("*")))
    with _scratch_home(home) as scratch, replacing(target) as draft:
        with archive.connection() as db:
            backups.copy_database(db, scratch.archive)
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as zipped:
            zipped.write(scratch.archive, _ARCHIVE)
            for path in filter(Path.is_file, other_files):
                zipped.write(path, path.relative_to(home.folder))
            # Not a file that is being written, whose name starts with a dot.
            for path in filter(Path.is_file, sorted(home.pictures.glob("[!.]*"))):
                # They are compressed already.
                zipped.write(path, f"{_PICTURES}/{path.name}", zipfile.ZIP_STORED)


def last_good_backup(home: Home) -> Path | None:
    """Returns the intact backup with the most writes. Dates may come from a wrong clock.

    A copy from before a restore does not count, since it is what the user wanted to be rid of.
    """
    ranked = [
        (counters.writes, file.stat().st_mtime_ns, file)
        for file, counters in _counters_of_backups(home).items()
        if not file.name.startswith(("before-restore", "damaged"))
    ]
    for _, _, file in sorted(ranked, reverse=True):
        with suppress(InvalidInput), _open_backup(home, file):
            return file
    return None


def restore(
    home: Home, archive: Archive, file: Path | None, now: str, *, next_number: int = 1
) -> RestoreResult:
    """Puts the backup, or with no `file` a new archive, in place of the archive.

    Nothing is touched unless the backup is sound, and nothing that is here is deleted.
    No number below `next_number` will be given out.
    """
    with _open_backup(home, file) as backup:
        with backup.archive.read() as db:
            own_counters = backups.read_counters(db)
        aside = _set_aside(home, archive, now)
        # Its counters go on from the highest here, so that no number is used twice and its own
        # backups rank above the earlier ones.
        all_counters = [own_counters, *_counters_of_backups(home).values()]
        writes = max(counters.writes for counters in all_counters) + 1
        next_number = max(
            next_number,
            missing.read_next_number(home),
            *(counters.next_number for counters in all_counters),
        )
        with backup.archive.write() as db:
            backups.write_counters(db, Counters(writes, next_number))
        _put_in_place(backup.archive, home, archive)
        added, differing = _restore_files(backup.files, home)
        former_defaults.keep(home, backup.former_defaults)
    return RestoreResult(aside, added, differing, backup.made, own_counters.next_number)


def _restore_files(files: dict[str, Path], home: Home) -> tuple[int, list[str]]:
    """Adds the files that the home lacks. Returns their number, and the names that differ."""
    added = 0
    differing = []
    for name, copy in files.items():
        target = home.folder / name
        if not target.exists():
            write_file(target, copy.read_bytes())
            _set_modified(target, copy.stat().st_mtime)
            added += 1
        elif target.read_bytes() != copy.read_bytes():
            differing.append(name)
    return added, differing


def _put_in_place(backup: Archive, home: Home, archive: Archive) -> None:
    """Copies the backup's database over the archive, or to where the archive is missing."""
    with backup.connection() as source:
        with FileLock(home.archive.with_suffix(".lock")):
            if not home.archive.exists():
                backups.copy_database(source, home.archive)
                return
        # Into the open file and in one transaction, so that other processes simply see it change.
        with archive.connection() as target:
            source.backup(target)


def _counters_of_backups(home: Home) -> dict[Path, Counters]:
    """Returns the counters of each database and each readable zip file in `backups`."""
    counters = {file: backups.read_file_counters(file) for file in home.backups.glob("*.db")}
    for file in home.backups.glob("*.zip"):
        with _scratch_home(home) as scratch, suppress(KeyError, RuntimeError, *_ZIP_ERRORS):
            with zipfile.ZipFile(file) as zipped:
                zipped.extract(_ARCHIVE, scratch.folder)
            counters[file] = backups.read_file_counters(scratch.archive)
    return counters


def _set_aside(home: Home, archive: Archive, now: str) -> Path | None:
    """Keeps the current archive among the backups, and returns where.

    An intact one is copied, and a damaged one is moved.
    """
    if home.archive.exists():
        with suppress(DamagedFile, MissingArchive):
            archive.check()
            return archive.back_up_before("restore", now)
    archive.close()
    aside = home.backups / f"damaged-{time_for_file_name(now)}.db"
    make_folder(home.backups, 0o700)
    # The logs first, or SQLite would play them into the new file.
    for ending in ("-wal", "-journal", "-shm", ""):
        with suppress(FileNotFoundError):
            move_file(Path(f"{home.archive}{ending}"), Path(f"{aside}{ending}"))
    return aside if aside.exists() else None


@contextmanager
def _open_backup(home: Home, file: Path | None) -> Iterator[_Backup]:
    """Unpacks, checks and migrates a backup. No `file` gives a new archive.

    Raises InvalidInput if the backup cannot be used.
    """
    with _scratch_home(home) as scratch, closing(Archive(scratch)) as archive:
        # Apart, or the backup's settings would be taken for those of the scratch home.
        others = scratch.folder / "others"
        made = None
        try:
            if file:
                _unpack(file, scratch.archive, others)
                made = parse_foreign_time(scratch.archive.stat().st_mtime)
            version = archive.stored_version()
            archive.check()
        except (*_ZIP_ERRORS, DamagedFile):
            raise InvalidInput(f"{file} is damaged. Nothing was changed.") from None
        except RuntimeError as error:  # What zipfile raises for a password, or a method it lacks.
            cause = f"{file} cannot be unpacked here ({error})."
            raise InvalidInput(f"{cause} Nothing was changed.") from None
        except StorageFailure as failure:
            # The user knows the backup by its own path, and not by that of the scratch copy.
            raise InvalidInput(str(failure).replace(str(scratch.archive), str(file))) from None
        paths = filter(Path.is_file, others.rglob("*"))
        files = {path.relative_to(others).as_posix(): path for path in paths}
        defaults = former_defaults.in_use(Settings(others / _SETTINGS), version)
        yield _Backup(archive, files, made, defaults)


def _unpack(file: Path, archive: Path, others: Path) -> None:
    """Puts a backup's database at `archive`, and its other files into the folder `others`."""
    with file.open("rb") as stream:
        start = stream.read(len(_SQLITE_MAGIC))
    if start.startswith(_ZIP_MAGIC):
        with zipfile.ZipFile(file) as zipped:
            for entry in zipped.infolist():
                if entry.filename.partition("/")[0] in (_ARCHIVE, _SETTINGS, _VAULT, _PICTURES):
                    # zipfile drops a file's time, which dates a note that names no day.
                    modified = time.mktime((*entry.date_time, 0, 0, -1))
                    folder = archive.parent if entry.filename == _ARCHIVE else others
                    _set_modified(zipped.extract(entry, folder), modified)
    elif start == _SQLITE_MAGIC:
        shutil.copyfile(file, archive)
        _set_modified(archive, file.stat().st_mtime)
    # A file with no tables would pass for a new archive, and wipe this one.
    if not (archive.is_file() and archive.stat().st_size > PAGE_BYTES):
        raise InvalidInput(f"{file} is no backup of ideamine's. Nothing was changed.")


@contextmanager
def _scratch_home(home: Home) -> Iterator[Home]:
    """Yields a temporary home inside the real one, which is private and on the same disk."""
    home.create()
    work = home.work_folder()
    for leftover in work.glob("scratch-*"):
        if time.time() - leftover.stat().st_mtime > _STALE_SCRATCH_SECONDS:
            delete_if_possible(leftover)
    with scratch_folder(work, "scratch-") as folder:
        yield Home(folder, folder)


def _set_modified(path: Path | str, seconds: float) -> None:
    os.utime(path, (seconds, seconds))
