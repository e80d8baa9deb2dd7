"""The one list of what was written, in order. Followers keep a cursor into it."""

from dataclasses import dataclass
from sqlite3 import Connection

START = "0:"


@dataclass(frozen=True)
class Entry:
    seq: int
    kind: str
    key: str

    @property
    def cursor(self) -> str:
        # With the key in it, a cursor into an archive that has since been replaced is noticed.
        return f"{self.seq}:{self.key}"


def append(db: Connection, kind: str, key: str) -> None:
    db.execute("INSERT INTO feed (kind, key) VALUES (?, ?)", (kind, key))


def end(db: Connection) -> str:
    row = db.execute("SELECT * FROM feed ORDER BY seq DESC LIMIT 1").fetchone()
    return Entry(*row).cursor if row else START


def last(db: Connection, kind: str) -> int:
    return int(
        db.execute("SELECT coalesce(max(seq), 0) FROM feed WHERE kind = ?", (kind,)).fetchone()[0]
    )


def counts(db: Connection, kind: str) -> dict[str, int]:
    """How often each key was written."""
    query = "SELECT key, count(*) FROM feed WHERE kind = ? GROUP BY key"
    return dict(db.execute(query, (kind,)).fetchall())


def after(db: Connection, cursor: str, limit: int, kind: str | None = None) -> list[Entry] | None:
    """None if the cursor is not from this feed: the follower has to start over."""
    seq, _, key = cursor.partition(":")
    known = "SELECT 1 FROM feed WHERE seq = ? AND key = ?"
    if cursor != START and not db.execute(known, (seq, key)).fetchone():
        return None
    query = "SELECT * FROM feed WHERE seq > ? AND kind = coalesce(?, kind) ORDER BY seq LIMIT ?"
    return [Entry(*row) for row in db.execute(query, (seq, kind, limit))]
