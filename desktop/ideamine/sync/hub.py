"""The hub's side. It alone decides numbers, so they come out the same everywhere."""

import hashlib
import json
from collections.abc import Sequence
from datetime import timedelta
from sqlite3 import Connection

from ideamine.base.clock import shifted
from ideamine.ideas import exchange, repositories, table
from ideamine.ideas.editor import Editor
from ideamine.sync import history
from ideamine.sync.wire import Answer, Marks, Offer

LEASE = 20
# Longer than a model call may take by default. After it, another machine may try.
_CLAIM = timedelta(minutes=10)


def is_news(offer: Offer) -> bool:
    """Most offers only ask, and take no write lock."""
    return bool(offer.changes or offer.wants_numbers or offer.repositories)


def knows(db: Connection, offer: Offer) -> bool:
    return history.is_ours(db, offer.cursor) and history.is_ours(db, offer.head)


def take(editor: Editor, offer: Offer) -> list[int]:
    """Gives the numbers that it leases."""
    db = editor.db
    # So that a new number of ours hits neither a later batch, nor a lease that a restore has lost.
    table.reserve_numbers_below(db, offer.next_number)
    if offer.repositories:
        repositories.learn(db, offer.repositories)
    arrivals = [
        idea
        for before, idea in exchange.receive(editor, offer.changes)
        if before is None or before.number != idea.number
    ]
    # Whoever had a number keeps it. Among those that arrive together, the first does.
    undecided = {idea.uid for idea in arrivals}
    for idea in arrivals:
        is_taken = bool(set(table.holders_of(db, idea.number)) - undecided)
        undecided.remove(idea.uid)
        if is_taken or _leaseholder(db, idea.number) not in (None, offer.holder):
            editor.renumber(idea)
    if not offer.wants_numbers:
        return []
    first = table.next_number(db)
    db.execute("INSERT INTO leases VALUES (?, ?, ?)", (first, first + LEASE - 1, offer.holder))
    table.reserve_numbers_below(db, first + LEASE)
    return list(range(first, first + LEASE))


def answer(db: Connection, offer: Offer, numbers: list[int]) -> Answer:
    changes, cursor = history.after(db, offer.cursor)
    offered = {change.id for change in offer.changes}
    marks = repositories.all_marks(db)
    return Answer.model_construct(
        cursor=cursor,
        head=history.head(db),
        changes=[change for change in changes if change.id not in offered],
        next_number=table.next_number(db),
        numbers=numbers,
        repositories=None if digest(marks) == offer.repositories_digest else marks,
        repositories_digest=digest(marks),
    )


def claim(db: Connection, holder: str, uids: Sequence[str], now: str) -> list[str]:
    """Those of the ideas that the holder may triage: nobody has, and nobody else is about to."""
    # One that lasts longer than a new one would was made under a clock that was ahead.
    latest = shifted(now, 2 * _CLAIM)
    db.execute("DELETE FROM claims WHERE until NOT BETWEEN ? AND ?", (now, latest))
    query = """
        INSERT INTO claims VALUES (?, ?, ?)
        ON CONFLICT DO UPDATE SET until = excluded.until WHERE holder = excluded.holder
    """
    return [
        idea.uid
        for idea in table.by_uids(db, uids)
        if idea.awaits_triage
        and db.execute(query, (idea.uid, holder, shifted(now, _CLAIM))).rowcount
    ]


def digest(marks: Marks) -> str:
    return hashlib.sha256(json.dumps(marks).encode()).hexdigest()[:16]


def _leaseholder(db: Connection, number: int) -> str | None:
    query = "SELECT holder, last FROM leases WHERE first <= ? ORDER BY first DESC LIMIT 1"
    lease = db.execute(query, (number,)).fetchone()
    return str(lease["holder"]) if lease and number <= lease["last"] else None
