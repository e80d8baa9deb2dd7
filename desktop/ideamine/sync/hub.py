"""The hub's side of sync. The hub alone assigns idea numbers, so they are the same everywhere."""

import hashlib
import json
from collections.abc import Sequence
from datetime import timedelta
from sqlite3 import Connection

from ideamine.base.clock import shift_time
from ideamine.ideas import exchange, repositories, table
from ideamine.ideas.editor import Editor
from ideamine.ideas.model import Idea
from ideamine.sync import history
from ideamine.sync.wire import Answer, Marks, Offer

# How many idea numbers a machine is given in advance, so that it can number ideas offline.
LEASE_SIZE = 20
# Longer than a model call may take by default. After it, another machine may try.
_CLAIM_DURATION = timedelta(minutes=10)


def needs_write(offer: Offer) -> bool:
    """Returns whether the offer changes the archive. Most only poll, and need no write lock."""
    return bool(offer.changes or offer.wants_numbers or offer.repositories)


def shares_history(db: Connection, offer: Offer) -> bool:
    """Returns whether this archive still has the history that the offer builds on."""
    return history.has_cursor(db, offer.cursor) and history.has_cursor(db, offer.head)


def apply_offer(editor: Editor, offer: Offer) -> list[int]:
    """Stores a machine's changes, and returns the numbers leased to it, if it asked for any."""
    db = editor.db
    # A number that we assign must not collide with one in the machine's later batches, or in a
    # lease that a restore has lost.
    table.reserve_numbers_below(db, offer.next_number)
    if offer.repositories:
        repositories.add_foreign_marks(db, offer.repositories)
    newly_numbered = [
        idea
        for before, idea in exchange.receive(editor, offer.changes)
        if before is None or before.number != idea.number
    ]
    _resolve_number_conflicts(editor, newly_numbered, offer.holder)
    if not offer.wants_numbers:
        return []
    return _lease_numbers(db, offer.holder)


def make_answer(db: Connection, offer: Offer, numbers: list[int]) -> Answer:
    """Returns the next batch of changes for a machine, without those that it has just sent."""
    changes, cursor = history.batch_after(db, offer.cursor)
    offered_ids = {change.id for change in offer.changes}
    marks = repositories.all_marks(db)
    digest = hash_marks(marks)
    # Our own data needs no validation.
    return Answer.model_construct(
        cursor=cursor,
        head=history.head(db),
        changes=[change for change in changes if change.id not in offered_ids],
        next_number=table.next_number(db),
        numbers=numbers,
        repositories=None if digest == offer.repositories_digest else marks,
        repositories_digest=digest,
    )


def claim(db: Connection, holder: str, uids: Sequence[str], now: str) -> list[str]:
    """Reserves ideas for one machine's triage, and returns the uids that it gets.

    It gets those that still await triage, and that no other machine has reserved.
    """
    # A claim that ends well after a new one would was made under a clock that was ahead.
    latest = shift_time(now, 2 * _CLAIM_DURATION)
    db.execute("DELETE FROM claims WHERE until NOT BETWEEN ? AND ?", (now, latest))
    # This extends the holder's own claim, and changes no row if another machine has one.
    query = """
        INSERT INTO claims VALUES (?, ?, ?)
        ON CONFLICT DO UPDATE SET until = excluded.until WHERE holder = excluded.holder
    """
    until = shift_time(now, _CLAIM_DURATION)
    granted = []
    for idea in table.by_uids(db, uids):
        if idea.awaits_triage and db.execute(query, (idea.uid, holder, until)).rowcount:
            granted.append(idea.uid)
    return granted


def hash_marks(marks: Marks) -> str:
    """Returns a short hash of the repositories, by which both sides see that they agree."""
    return hashlib.sha256(json.dumps(marks).encode()).hexdigest()[:16]


def _resolve_number_conflicts(editor: Editor, arrivals: Sequence[Idea], holder: str) -> None:
    """Renumbers each arriving idea whose number is in use, or is leased to another machine."""
    # An idea that had a number keeps it. Among those that arrive together, the first does.
    undecided = {idea.uid for idea in arrivals}
    for idea in arrivals:
        is_taken = bool(set(table.uids_with_number(editor.db, idea.number)) - undecided)
        undecided.remove(idea.uid)
        if is_taken or _leaseholder(editor.db, idea.number) not in (None, holder):
            editor.renumber(idea)


def _lease_numbers(db: Connection, holder: str) -> list[int]:
    """Reserves the next block of numbers for a machine, and returns them."""
    first = table.next_number(db)
    end = first + LEASE_SIZE
    db.execute("INSERT INTO leases VALUES (?, ?, ?)", (first, end - 1, holder))
    table.reserve_numbers_below(db, end)
    return list(range(first, end))


def _leaseholder(db: Connection, number: int) -> str | None:
    """Returns the machine to which this number is leased, if any."""
    query = "SELECT holder, last FROM leases WHERE first <= ? ORDER BY first DESC LIMIT 1"
    lease = db.execute(query, (number,)).fetchone()
    if lease and number <= lease["last"]:
        return str(lease["holder"])
    return None
