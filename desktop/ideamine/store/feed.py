"""The ordered log of what was written to the archive. Each reader keeps a cursor into it."""

from dataclasses import dataclass
from sqlite3 import Connection

START = "0:"
"""The cursor before the first entry."""


@dataclass(frozen=True)
class Entry:
    """One write: its position, the kind of record, and that record's key."""

    seq: int
    kind: str
    key: str

    @property
    def cursor(self) -> str:
        """The cursor from which to read on after this entry."""
        # With the key in it, a cursor into an archive that has since been replaced is noticed.
        return f"{self.seq}:{self.key}"


def append(db: Connection, kind: str, key: str) -> None:
    """Logs a write. Call it in the transaction that makes the write."""
    db.execute("INSERT INTO feed (kind, key) VALUES (?, ?)", (kind, key))


def end(db: Connection) -> str:
    """Returns the cursor after the latest entry."""
    row = db.execute("SELECT * FROM feed ORDER BY seq DESC LIMIT 1").fetchone()
    if not row:
        return START
    return Entry(*row).cursor


def last(db: Connection, kind: str) -> int:
    """Returns the position of the latest entry of a kind, or 0 if there is none."""
    query = "SELECT coalesce(max(seq), 0) FROM feed WHERE kind = ?"
    return int(db.execute(query, (kind,)).fetchone()[0])


def counts(db: Connection, kind: str) -> dict[str, int]:
    """Returns how often each key of a kind was written."""
    query = "SELECT key, count(*) FROM feed WHERE kind = ? GROUP BY key"
    return dict(db.execute(query, (kind,)).fetchall())


def after(db: Connection, cursor: str, limit: int, kind: str | None = None) -> list[Entry] | None:
    """Returns up to `limit` entries after the cursor, of one kind or of all.

    Returns None if the cursor is not from this feed. The reader then has to start over.
    """
    seq, _, key = cursor.partition(":")
    entry_exists = "SELECT 1 FROM feed WHERE seq = ? AND key = ?"
    if cursor != START and not db.execute(entry_exists, (seq, key)).fetchone():
        return None
    query = "SELECT * FROM feed WHERE seq > ? AND kind = coalesce(?, kind) ORDER BY seq LIMIT ?"
    return [Entry(*row) for row in db.execute(query, (seq, kind, limit))]
