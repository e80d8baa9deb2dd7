"""A backup as one zip file, and putting one back."""

import os
import shutil
import tempfile
import time
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from ideamine.base.clock import for_file_name, read_time
from ideamine.base.errors import DamagedFile, InvalidInput, MissingArchive, StorageFailure
from ideamine.base.files import move_file, replacing, write_file
from ideamine.base.home import Home
from ideamine.store import backups, missing
from ideamine.store.archive import Archive
from ideamine.store.backups import Counters
from ideamine.store.database import PAGE_BYTES

_ARCHIVE, _SETTINGS, _VAULT = "archive.db", "config.json", "vault"
_ZIP_START, _SQLITE_START = b"PK\x03\x04", b"SQLite format 3\0"
_ZIP_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError)


@dataclass(frozen=True)
class Restored:
    set_aside: Path | None
    """Where the archive that was here has gone."""
    files: int
    differing: list[str]
    """Files that are here with other content, and were left."""
    made: str | None
    """When the backup was made."""
    next_number: int
    """The first number that the backup knows nothing of."""


@dataclass(frozen=True)
class _Backup:
    archive: Archive
    """A checked copy, in today's schema."""
    files: dict[str, Path]
    made: str | None


def write_backup(home: Home, archive: Archive, target: Path) -> None:
    """The archive, the settings and our own vault. The target appears whole or not at all."""
    beside = (home.folder / _SETTINGS, *sorted((home.folder / _VAULT).rglob("*")))
    with _scratch(home) as scratch, replacing(target) as draft:
        with archive.connection() as db:
            backups.copy_database(db, scratch.archive)
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as zipped:
            zipped.write(scratch.archive, _ARCHIVE)
            for path in filter(Path.is_file, beside):
                zipped.write(path, path.relative_to(home.folder))


def last_good(home: Home) -> Path | None:
    """The sound backup with the most work in it. Its date may come from a wrong clock.

    Not a copy from before a restore, which is what the user wanted to be rid of.
    """
    ranked = [
        (counters.writes, file.stat().st_mtime_ns, file)
        for file, counters in _counters_of_backups(home).items()
        if not file.name.startswith(("before-restore", "damaged"))
    ]
    for _, _, file in sorted(ranked, reverse=True):
        with suppress(InvalidInput), _opened(home, file):
            return file
    return None


def restore(
    home: Home, archive: Archive, file: Path | None, now: str, *, next_number: int = 1
) -> Restored:
    """Puts the backup, or with no `file` a new archive, in place of the archive.

    Nothing is touched unless the backup is sound, and nothing that is here is deleted.
    No number below `next_number` will be given out.
    """
    with _opened(home, file) as backup:
        with backup.archive.read() as db:
            own = backups.read_counters(db)
        aside = _set_aside(home, archive, now)
        # Its counters go on from the highest here, so that no number is used twice and its own
        # backups rank above the earlier ones.
        known = [own, *_counters_of_backups(home).values()]
        numbers = [next_number, missing.noted_next_number(home), *(c.next_number for c in known)]
        with backup.archive.write() as db:
            backups.write_counters(db, Counters(max(c.writes for c in known) + 1, max(numbers)))
        _put_in_place(backup.archive, home, archive)
        added, differing = 0, []
        for name, copy in backup.files.items():
            if not (here := home.folder / name).exists():
                write_file(here, copy.read_bytes())
                os.utime(here, (copy.stat().st_mtime,) * 2)
                added += 1
            elif here.read_bytes() != copy.read_bytes():
                differing.append(name)
    return Restored(aside, added, differing, backup.made, own.next_number)


def _put_in_place(backup: Archive, home: Home, archive: Archive) -> None:
    with backup.connection() as source:
        with FileLock(home.archive.with_suffix(".lock")):
            if not home.archive.exists():
                backups.copy_database(source, home.archive)
                return
        # Into the open file and in one transaction, so that other processes simply see it change.
        with archive.connection() as target:
            source.backup(target)


def _counters_of_backups(home: Home) -> dict[Path, Counters]:
    counters = {file: backups.counters_of(file) for file in home.backups.glob("*.db")}
    for file in home.backups.glob("*.zip"):
        with _scratch(home) as scratch, suppress(KeyError, RuntimeError, *_ZIP_DAMAGE):
            with zipfile.ZipFile(file) as zipped:
                zipped.extract(_ARCHIVE, scratch.folder)
            counters[file] = backups.counters_of(scratch.archive)
    return counters


def _set_aside(home: Home, archive: Archive, now: str) -> Path | None:
    if home.archive.exists():
        with suppress(DamagedFile, MissingArchive):
            archive.check()
            return archive.back_up_before("restore", now)
    archive.close()
    aside = home.backups / f"damaged-{for_file_name(now)}.db"
    home.backups.mkdir(mode=0o700, exist_ok=True)
    # The logs first, or SQLite would play them into the new file.
    for ending in ("-wal", "-journal", "-shm", ""):
        with suppress(FileNotFoundError):
            move_file(Path(f"{home.archive}{ending}"), Path(f"{aside}{ending}"))
    return aside if aside.exists() else None


@contextmanager
def _opened(home: Home, file: Path | None) -> Iterator[_Backup]:
    with _scratch(home) as scratch, closing(Archive(scratch)) as archive:
        # Apart, or the backup's settings would be taken for those of the scratch home.
        others, made = scratch.folder / "others", None
        try:
            if file:
                _unpack(file, scratch.archive, others)
                made = read_time(scratch.archive.stat().st_mtime)
            archive.check()
        except (*_ZIP_DAMAGE, DamagedFile):
            raise InvalidInput(f"{file} is damaged. Nothing was changed.") from None
        except RuntimeError as error:  # What zipfile raises for a password, or a method it lacks.
            cause = f"{file} cannot be unpacked here ({error})."
            raise InvalidInput(f"{cause} Nothing was changed.") from None
        except StorageFailure as failure:
            raise InvalidInput(str(failure).replace(str(scratch.archive), str(file))) from None
        files = {p.relative_to(others).as_posix(): p for p in others.rglob("*") if p.is_file()}
        yield _Backup(archive, files, made)


def _unpack(file: Path, archive: Path, others: Path) -> None:
    with file.open("rb") as opened:
        start = opened.read(len(_SQLITE_START))
    if start.startswith(_ZIP_START):
        with zipfile.ZipFile(file) as zipped:
            for entry in zipped.infolist():
                if entry.filename.partition("/")[0] in (_ARCHIVE, _SETTINGS, _VAULT):
                    # zipfile drops a file's time, which dates a note that names no day.
                    modified = time.mktime((*entry.date_time, 0, 0, -1))
                    folder = archive.parent if entry.filename == _ARCHIVE else others
                    os.utime(zipped.extract(entry, folder), (modified, modified))
    elif start == _SQLITE_START:
        shutil.copyfile(file, archive)
        os.utime(archive, (file.stat().st_mtime,) * 2)
    # A file with no tables would pass for a new archive, and wipe this one.
    if not (archive.is_file() and archive.stat().st_size > PAGE_BYTES):
        raise InvalidInput(f"{file} is no backup of ideamine's. Nothing was changed.")


@contextmanager
def _scratch(home: Home) -> Iterator[Home]:
    """In the home, which is private and on the archive's disk. A killed run leaves its own."""
    home.create()
    work = home.work_folder()
    for left in work.glob("scratch-*"):
        if time.time() - left.stat().st_mtime > 3_600:
            shutil.rmtree(left, ignore_errors=True)
    with tempfile.TemporaryDirectory(prefix="scratch-", dir=work) as folder:
        yield Home(Path(folder), Path(folder))
