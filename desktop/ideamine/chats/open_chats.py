"""Claude Code's chats that are to be taken in: when they end, or have been left alone."""

import time
from datetime import timedelta
from pathlib import Path
from sqlite3 import Connection

from ideamine.base.clock import shifted
from ideamine.base.files import signature

# A terminal that is closed, or a crash, sends no word of the end.
IDLE_SECONDS = 30 * 60
_GIVEN_UP = timedelta(days=30)


def note(db: Connection, transcript: str, now: str, *, has_ended: bool) -> None:
    query = """
        INSERT INTO open_chats VALUES (?1, ?2, NULL, ?3)
        ON CONFLICT DO UPDATE SET has_ended = ?2, since = ?3
    """
    db.execute(query, (transcript, has_ended, now))


def give_up_old(db: Connection, now: str) -> None:
    db.execute("DELETE FROM open_chats WHERE since < ?", (shifted(now, -_GIVEN_UP),))


def transcript_of(db: Connection, session: str) -> Path | None:
    query = "SELECT transcript FROM open_chats WHERE instr(transcript, ?)"
    files = (Path(each) for (each,) in db.execute(query, (f"{session}.jsonl",)))
    return next((file for file in files if file.is_file()), None)


def due(db: Connection) -> dict[Path, int]:
    """With their sizes."""
    found = {}
    for transcript, has_ended, known, _ in db.execute("SELECT * FROM open_chats").fetchall():
        try:
            status = (path := Path(transcript)).stat()
        except (OSError, ValueError):
            continue
        is_idle = time.time() - status.st_mtime > IDLE_SECONDS
        if (has_ended or is_idle) and signature(path) != known:
            found[path] = status.st_size
    return found


def mark_taken(db: Connection, transcript: Path, as_it_was: str) -> None:
    """It stays on the list, since Claude Code may write its last lines after it said it ended."""
    query = "UPDATE open_chats SET signature = ? WHERE transcript = ?"
    db.execute(query, (as_it_was, str(transcript)))
