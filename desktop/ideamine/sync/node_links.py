"""What an archive stores to sync with the Node plugin, as its hub or as its client.

A link ties one of our ideas to its record on that plugin's hub, as the hub last sent it.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from sqlite3 import Connection
from typing import Any

from ideamine.store.rows import Rows


@dataclass(frozen=True)
class Answer:
    """Our result for a request of that plugin, kept so that a repeated request applies once."""

    id: str
    result: dict[str, Any]


ANSWERS = Rows("node_requests", Answer)


def records(db: Connection) -> dict[str, str]:
    """Returns the hub's record of each linked idea, as JSON, by the idea's uid."""
    return dict(db.execute("SELECT idea, record FROM node_links").fetchall())


def is_linked(db: Connection, uid: str) -> bool:
    return bool(db.execute("SELECT 1 FROM node_links WHERE idea = ?", (uid,)).fetchone())


def put(db: Connection, uid: str, number: int | None, record: str) -> None:
    """Links an idea to the hub's record with this number."""
    db.execute("REPLACE INTO node_links VALUES (?, ?, ?)", (uid, number, record))


def remove(db: Connection, uid: str) -> None:
    """Unlinks an idea from the hub's record."""
    db.execute("DELETE FROM node_links WHERE idea = ?", (uid,))


def ideas_to_send(db: Connection) -> list[tuple[str, int]]:
    """Returns the uid and the last unsent change of each idea that must be sent to the hub.

    An idea that is not linked and has no unsent change comes first, with 0.
    """
    query = """
        SELECT idea, max(seq) FROM changes WHERE NOT is_sent GROUP BY idea
        UNION ALL SELECT uid, 0 FROM ideas
        WHERE removed IS NULL AND uid NOT IN (SELECT idea FROM node_links)
        AND uid NOT IN (SELECT idea FROM changes WHERE NOT is_sent)
        ORDER BY 2
    """
    return db.execute(query).fetchall()


def has_unsent_changes(db: Connection, uid: str) -> bool:
    query = "SELECT 1 FROM changes WHERE idea = ? AND NOT is_sent"
    return bool(db.execute(query, (uid,)).fetchone())


def mark_sent(db: Connection, last_changes: Mapping[str, int]) -> None:
    """Marks each idea's changes as sent, up to the given one. The keys are uids."""
    query = "UPDATE changes SET is_sent = 1 WHERE idea = ? AND seq <= ?"
    db.executemany(query, last_changes.items())


def mark_action_sent(db: Connection, action: str) -> None:
    """Marks all changes of one action as sent."""
    db.execute("UPDATE changes SET is_sent = 1 WHERE action = ?", (action,))


def with_conflicting_number(db: Connection) -> list[str]:
    """Returns the uids of the unlinked ideas whose number the hub has given to another."""
    query = """
        SELECT uid FROM ideas JOIN node_links USING (number)
        WHERE uid NOT IN (SELECT idea FROM node_links)
    """
    return [uid for (uid,) in db.execute(query)]


def unlinked_by_text(db: Connection) -> dict[str, list[str]]:
    """Returns the uids of the ideas that are not linked yet, by their text, the oldest first."""
    query = """
        SELECT text, uid FROM ideas WHERE uid NOT IN (SELECT idea FROM node_links)
        AND (removed IS NULL OR uid IN (SELECT idea FROM changes WHERE NOT is_sent)) ORDER BY rowid
    """
    uids: dict[str, list[str]] = {}
    for text, uid in db.execute(query):
        uids.setdefault(text, []).append(uid)
    return uids
