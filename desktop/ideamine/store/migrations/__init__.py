"""The archive's schema, as numbered SQL files. A released file is never edited; add the next."""

import sqlite3
from pathlib import Path

from ideamine.base.files import read_text

# Stored in the file's header, to tell an archive from another program's database.
APPLICATION_ID = int.from_bytes(b"idea")


def steps() -> list[Path]:
    """Returns the migration files in order. An archive's version is how many it has had."""
    return sorted(Path(__file__).parent.glob("*.sql"))


def apply(db: sqlite3.Connection, number: int, step: Path) -> None:
    """Runs one migration and records it as version `number`, in one transaction."""
    try:
        # BEGIN is part of the script, since `executescript` first commits any open transaction.
        db.executescript(f"BEGIN IMMEDIATE; {read_text(step)}")
        if db.execute("PRAGMA foreign_key_check").fetchone():
            raise sqlite3.IntegrityError(f"{step.name} breaks a foreign key")
        db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        db.execute(f"PRAGMA user_version = {number}")
        db.execute("COMMIT")
    finally:
        db.rollback()  # Does nothing after the commit.
