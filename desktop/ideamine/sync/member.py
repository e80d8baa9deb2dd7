"""A member's side of sync: makes the offer for its hub, and applies the hub's answer.

These are separate steps, so that no transaction is open while the machine waits for the hub.
"""

from sqlite3 import Connection

from ideamine.ideas import exchange, repositories, table
from ideamine.ideas.editor import Editor, Renumbering
from ideamine.store import meta
from ideamine.sync import history, hub, link
from ideamine.sync.wire import Answer, Offer


def make_offer(db: Connection) -> Offer:
    """Returns the next request for the hub, with the oldest batch of unsent changes."""
    state = link.read(db)
    marks = repositories.all_marks(db)
    outbox = history.outbox(db)
    # Asking at half leaves numbers to use if the hub is away for a while.
    is_lease_low = len(_leased_numbers(db)) <= hub.LEASE_SIZE // 2
    # Our own data needs no validation.
    return Offer.model_construct(
        holder=state.holder,
        cursor=state.cursor,
        head=state.head,
        changes=outbox,
        next_number=table.next_number(db),
        # Not before the last batch, or ideas that get new numbers would come after the block.
        wants_numbers=is_lease_low and len(outbox) == history.outbox_size(db),
        repositories=None if hub.hash_marks(marks) == state.repositories_digest else marks,
        repositories_digest=state.repositories_digest,
    )


def needs_write(offer: Offer, answer: Answer) -> bool:
    """Returns whether the exchange left anything to store. Most polls do not."""
    return bool(
        offer.changes
        or answer.cursor != offer.cursor
        or answer.start_over
        or answer.numbers
        or answer.repositories is not None
    )


def apply_answer(editor: Editor, offer: Offer, answer: Answer) -> None:
    """Stores the hub's changes and leased numbers, and marks the offer's changes as sent."""
    db = editor.db
    if answer.start_over:
        link.start_over(db, link.read(db).url)
        return
    if answer.repositories is not None:
        repositories.add_foreign_marks(db, answer.repositories)
    moves = [
        Renumbering(idea.uid, before.number, idea.number)
        for before, idea in exchange.receive(editor, answer.changes, is_from_hub=True)
        if before and before.number != idea.number
    ]
    link.record_renumbered(db, moves)
    # What came from the hub must not be sent back to it.
    history.mark_sent(db, [*offer.changes, *answer.changes])
    table.reserve_numbers_below(db, answer.next_number)
    meta.write(db, table.LEASED_NUMBERS, _leased_numbers(db) + answer.numbers)
    link.update(
        db, cursor=answer.cursor, head=answer.head, repositories_digest=answer.repositories_digest
    )


def _leased_numbers(db: Connection) -> list[int]:
    return meta.read(db, table.LEASED_NUMBERS) or []
