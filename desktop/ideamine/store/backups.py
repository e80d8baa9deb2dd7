"""Copies of the archive in the `backups` folder."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from ideamine.base.disk import make_folder
from ideamine.base.files import delete_if_possible, replacing
from ideamine.base.home import Home
from ideamine.store import meta

DAYS_KEPT = 7
"""How many daily backups there are at most."""


@dataclass(frozen=True)
class Counters:
    """The counters of an archive that must never go back, even after a restore."""

    writes: int = 0
    """The end of the feed. It orders backups, whatever the clock said when they were made."""
    next_number: int = 1


def copy_database(source: sqlite3.Connection, target: Path) -> None:
    """Copies an open database through SQLite's backup API. The target appears atomically."""
    make_folder(target.parent, 0o700)
    with replacing(target) as draft, closing(sqlite3.connect(draft)) as copy:
        source.backup(copy)


def daily(home: Home) -> list[Path]:
    """Returns the daily backups, by the date in their names."""
    return sorted(home.backups.glob("archive-*.db"))


def daily_file(home: Home, now: str) -> Path:
    """Returns the path of the daily backup for the UTC day of `now`."""
    return home.backups / f"archive-{now[:10]}.db"


def rotate_daily(home: Home, now: str) -> None:
    """Deletes daily backups, keeping today's and those with the most writes."""
    others = [file for file in daily(home) if file != daily_file(home, now)]
    if len(others) >= DAYS_KEPT:
        others.sort(key=lambda file: (read_file_counters(file).writes, file.stat().st_mtime_ns))
        keep_newest(others, DAYS_KEPT - 1)


def keep_newest(oldest_first: Sequence[Path], how_many: int) -> None:
    """Deletes all but the last `how_many` files."""
    for outdated in oldest_first[:-how_many]:
        delete_if_possible(outdated)


def read_file_counters(file: Path) -> Counters:
    """Returns the counters in a backup file, or a new archive's if it cannot be read."""
    try:
        # As immutable, SQLite takes no lock and leaves no log beside the backup.
        with closing(sqlite3.connect(f"{file.as_uri()}?immutable=1", uri=True)) as db:
            return read_counters(db)
    except sqlite3.DatabaseError:
        return Counters()


def read_counters(db: sqlite3.Connection) -> Counters:
    """Returns the counters of an open archive."""
    row = db.execute("SELECT seq FROM sqlite_sequence WHERE name = 'feed'").fetchone()
    writes = row[0] if row else 0
    return Counters(writes, meta.read(db, "next_number") or 1)


def write_counters(db: sqlite3.Connection, counters: Counters) -> None:
    """Sets the counters of an open archive."""
    db.execute("DELETE FROM sqlite_sequence WHERE name = 'feed'")
    db.execute("INSERT INTO sqlite_sequence VALUES ('feed', ?)", (counters.writes,))
    meta.write(db, "next_number", counters.next_number)
