"""How long ideas have been removed.

That counts from `changes.stored`, when the last change came here, since another machine's clock
may be wrong. Where this machine's own clock was wrong, `stored` is corrected.
"""

from sqlite3 import Connection

_OF_REMOVED_IDEAS = "idea IN (SELECT uid FROM ideas WHERE lane = 'removed')"


def untouched_since(db: Connection, time: str) -> list[str]:
    """The uids of the removed ideas whose last change is older than `time`."""
    query = f"""
        SELECT idea FROM changes WHERE {_OF_REMOVED_IDEAS} GROUP BY idea HAVING max(stored) < ?
    """
    return [uid for (uid,) in db.execute(query, (time,))]


def last_change_time(db: Connection) -> str | None:
    row = db.execute("SELECT stored FROM changes ORDER BY seq DESC LIMIT 1").fetchone()
    return str(row[0]) if row else None


def has_backdated(db: Connection, change: int, time: str) -> bool:
    """Whether a change that came after `change` claims to be older than `time`."""
    query = "SELECT 1 FROM changes WHERE seq > ? AND stored < ?"
    return bool(db.execute(query, (change, time)).fetchone())


def correct_backdated(db: Connection, change: int, time: str) -> None:
    """Or an idea removed under a clock that was behind would expire once the clock is right."""
    db.execute("UPDATE changes SET stored = ?2 WHERE seq > ?1 AND stored < ?2", (change, time))


def correct_postdated(db: Connection, now: str) -> None:
    """Or an idea removed under a clock that was ahead would be kept until that date."""
    query = f"UPDATE changes SET stored = ?1 WHERE stored > ?1 AND {_OF_REMOVED_IDEAS}"
    db.execute(query, (now,))
