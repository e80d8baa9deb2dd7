"""Reads an archive's changes in batches for sync: from a cursor on, or those the hub lacks.

A cursor names a change as `SEQ:STAMP`. The empty cursor is the start of the history.
"""

from collections.abc import Iterable, Sequence
from sqlite3 import Connection, Row

from ideamine.ideas.changes import Change, from_row

# Under the 1 MB that nginx takes by default.
_MAX_BATCH_BYTES = 900_000
# An allowance for the JSON of a change apart from its fields: its ids, time and so on.
_BYTES_AROUND_FIELDS = 400
# One batch is one transaction, for which captures wait.
_MAX_BATCH_CHANGES = 500


def head(db: Connection) -> str:
    """Returns the cursor of the latest change."""
    row = db.execute("SELECT seq, stamp FROM changes ORDER BY seq DESC LIMIT 1").fetchone()
    return _cursor(row) if row else ""


def has_cursor(db: Connection, cursor: str) -> bool:
    """Returns whether the cursor points into this archive's history.

    It does not if it is from another archive, or from a part of this one that a restore has lost.
    """
    if not cursor:
        return True
    seq, _, stamp = cursor.partition(":")
    query = "SELECT 1 FROM changes WHERE seq = ? AND stamp = ?"
    return bool(db.execute(query, (seq, stamp)).fetchone())


def batch_after(db: Connection, cursor: str) -> tuple[list[Change], str]:
    """Returns the next batch of changes after the cursor, and the cursor to continue from."""
    seq = int(cursor.partition(":")[0] or 0)
    rows = _first_batch(db.execute("SELECT * FROM changes WHERE seq > ? ORDER BY seq", (seq,)))
    if not rows:
        return [], cursor
    return [from_row(row) for row in rows], _cursor(rows[-1])


def outbox(db: Connection) -> list[Change]:
    """Returns the oldest batch of the changes that the hub does not have yet."""
    rows = _first_batch(db.execute("SELECT * FROM changes WHERE NOT is_sent ORDER BY seq"))
    return [from_row(row) for row in rows]


def outbox_size(db: Connection) -> int:
    """Returns how many changes the hub does not have yet."""
    return int(db.execute("SELECT count(*) FROM changes WHERE NOT is_sent").fetchone()[0])


def mark_sent(db: Connection, changes: Sequence[Change]) -> None:
    """Records that the hub has these changes."""
    ids = [(change.id,) for change in changes]
    db.executemany("UPDATE changes SET is_sent = 1 WHERE id = ?", ids)


def mark_all_unsent(db: Connection) -> None:
    """Puts every change back in the outbox.

    That includes those of other machines, which may never come back to send them.
    """
    db.execute("UPDATE changes SET is_sent = 0 WHERE is_sent")


def _first_batch(rows: Iterable[Row]) -> list[Row]:
    """Returns the leading rows that fit in one request, and at least one however large."""
    batch: list[Row] = []
    size = 0
    for row in rows:
        size += len(row["fields"].encode()) + _BYTES_AROUND_FIELDS
        if batch and (size > _MAX_BATCH_BYTES or len(batch) == _MAX_BATCH_CHANGES):
            break
        batch.append(row)
    return batch


def _cursor(row: Row) -> str:
    return f"{row['seq']}:{row['stamp']}"
