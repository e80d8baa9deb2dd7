"""Keeps what recent chats have put off, to offer it."""

from collections.abc import Iterable
from datetime import timedelta

from ideamine.app.context import App
from ideamine.base.clock import shifted
from ideamine.memory import table
from ideamine.memory.model import Memory, id_for
from ideamine.memory.review import LOOSE_ENDS, LooseEnd

_RECENT = timedelta(days=14)
_OFFERED_FOR = timedelta(days=30)
_FROM_ONE_CHAT = 3


def catch(app: App, chat: Memory, put_off: Iterable[str]) -> None:
    """The last few, since a long chat often gets to what it put off early."""
    if app.settings.is_on("loose_ends") and chat.updated > shifted(app.clock(), -_RECENT):
        ends = [LooseEnd(id_for(chat.id, t)[:8], chat.id, t, chat.updated) for t in put_off]
        with app.archive.write() as db:
            LOOSE_ENDS.add(db, ends[-_FROM_ONE_CHAT:] if table.by_id(db, chat.id) else ())


def on_offer(app: App) -> list[tuple[LooseEnd, Memory]]:
    """The latest first, each with its chat."""
    if not app.settings.is_on("loose_ends"):
        return []
    with app.archive.read() as db:
        since = shifted(app.clock(), -_OFFERED_FOR)
        ends = LOOSE_ENDS.where(db, "is_open AND at > ? ORDER BY at DESC", since)
        chats = table.by_ids(db, [each.memory for each in ends])
    return [(each, chats[each.memory]) for each in ends if not chats[each.memory].forgotten]
