"""The list of Claude Code chats to import once they end or go idle."""

import time
from datetime import timedelta
from pathlib import Path
from sqlite3 import Connection

from ideamine.base.clock import shift_time
from ideamine.base.files import signature

# A closed terminal or a crash sends no end event, so a chat this idle counts as ended.
IDLE_SECONDS = 30 * 60
# How long a chat stays on the list after a hook last reported it.
_MAX_AGE = timedelta(days=30)


def track(db: Connection, transcript: str, now: str, *, has_ended: bool) -> None:
    """Adds a transcript to the list, or updates its entry."""
    query = """
        INSERT INTO open_chats VALUES (?1, ?2, NULL, ?3)
        ON CONFLICT DO UPDATE SET has_ended = ?2, since = ?3
    """
    db.execute(query, (transcript, has_ended, now))


def drop_old(db: Connection, now: str) -> None:
    """Drops the chats that no hook has reported for a long time."""
    db.execute("DELETE FROM open_chats WHERE since < ?", (shift_time(now, -_MAX_AGE),))


def transcript_of(db: Connection, session: str) -> Path | None:
    """Returns the transcript of a listed chat, if the file still exists."""
    query = "SELECT transcript FROM open_chats WHERE instr(transcript, ?)"
    files = (Path(path) for (path,) in db.execute(query, (f"{session}.jsonl",)))
    return next((file for file in files if file.is_file()), None)


def ready_to_import(db: Connection) -> dict[Path, int]:
    """Returns the transcripts that are ready to import, each with its size in bytes.

    A transcript is ready if its chat has ended or is idle, and it changed since the last import.
    """
    sizes = {}
    rows = db.execute("SELECT * FROM open_chats").fetchall()
    for transcript, has_ended, imported_signature, _ in rows:
        try:
            path = Path(transcript)
            status = path.stat()
        except (OSError, ValueError):
            continue
        is_idle = time.time() - status.st_mtime > IDLE_SECONDS
        if (has_ended or is_idle) and signature(path) != imported_signature:
            sizes[path] = status.st_size
    return sizes


def mark_imported(db: Connection, transcript: Path, file_signature: str) -> None:
    """Records which version of a transcript was imported.

    It stays on the list, since Claude Code may write its last lines after it reports the end.
    """
    query = "UPDATE open_chats SET signature = ? WHERE transcript = ?"
    db.execute(query, (file_signature, str(transcript)))
