"""Offers the work that chats have put off as new ideas."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timedelta
from sqlite3 import Connection

from ideamine.app.context import App
from ideamine.app.ideas import wording
from ideamine.app.operation import Reply, operation
from ideamine.base.caller import Caller, new_id
from ideamine.base.clock import shift_time
from ideamine.base.errors import Conflict, NotFound
from ideamine.base.text import clip
from ideamine.ideas import edits, parsing
from ideamine.ideas.editor import Editor
from ideamine.ideas.model import Idea
from ideamine.ideas.table import by_uid
from ideamine.ideas.undo import undo_action
from ideamine.memory import table
from ideamine.memory.model import Memory
from ideamine.memory.review import LOOSE_ENDS, LooseEnd, open_loose_ends, origin_note

# The loose ends of older chats are no longer offered.
_MAX_AGE = timedelta(days=30)


def load_offered(app: App) -> list[tuple[LooseEnd, Memory]]:
    """Returns the open loose ends of recent chats, the latest first, each with its chat."""
    if not app.settings.is_on("loose_ends"):
        return []
    with app.archive.read() as db:
        since = shift_time(app.clock(), -_MAX_AGE)
        ends = open_loose_ends(db, since)
        chats = table.by_ids(db, [end.memory for end in ends])
    return [(end, chats[end.memory]) for end in ends if not chats[end.memory].forgotten]


@dataclass(frozen=True)
class OfferedLooseEnd:
    id: str
    text: str
    memory: str
    """The id of the memory of its chat."""
    chat: str
    """The title of its chat."""


@dataclass(frozen=True, kw_only=True)
class LooseEnds(Reply):
    loose_ends: list[OfferedLooseEnd]
    saved: list[int]
    """The numbers of the ideas that the accepted ones have become."""


@operation(tag="loop")
def loose_ends(
    app: App, caller: Caller, *, accept: Sequence[str] = (), dismiss: Sequence[str] = ()
) -> LooseEnds:
    """List the work that chats put off. `accept` makes ideas of some, and `dismiss` drops some.

    A repeated request gets the same reply, and changes nothing.
    """
    saved = []
    if accept or dismiss:
        saved = _settle(app, caller, accept, dismiss)
    offered = load_offered(app)
    lines = []
    if saved:
        lines.append(f"💡 Saved {wording.numbers(saved)}")
    lines += [f"{end.id}  {end.text}  (in “{clip(chat.title, 40)}”)" for end, chat in offered]
    if offered:
        lines.append("`ideamine loose-ends --accept ID` makes an idea of one.")
    return LooseEnds(
        loose_ends=[
            OfferedLooseEnd(end.id, end.text, chat.id, chat.title) for end, chat in offered
        ],
        saved=saved,
        message="\n".join(lines) or "No loose ends.",
    )


def _settle(app: App, caller: Caller, accept: Sequence[str], dismiss: Sequence[str]) -> list[int]:
    """Closes loose ends, all or none. Returns the numbers of the ideas of the accepted ones."""
    saved = []
    closed = []
    with app.editing(caller, "add") as editor:
        for end_id in dict.fromkeys([*accept, *dismiss]):
            end, chat = _require(editor.db, end_id)
            idea = by_uid(editor.db, end.idea or "")
            if end.is_open:
                idea = _create_idea(editor, end, chat) if end_id in accept else None
                closed.append(replace(end, is_open=False, idea=idea.uid if idea else None))
            elif end_id in accept and (not idea or idea.removed):
                raise Conflict(f"“{clip(end.text, 60)}” is no longer on offer.")
            elif end_id not in accept and idea and not idea.removed:
                raise Conflict(f"“{clip(end.text, 60)}” has been saved as #{idea.number}.")
            if idea and end_id in accept:
                saved.append(idea.number)
        LOOSE_ENDS.put(editor.db, *closed)
    app.reversals.offer(caller.change_id, lambda: _reopen(app, caller, closed))
    return saved


def _reopen(app: App, closer: Caller, closed: list[LooseEnd]) -> None:
    """Offers loose ends again, and undoes the ideas that `closer` has made of them."""
    with app.editing(replace(closer, change_id=new_id()), "undo") as editor:
        with suppress(NotFound):  # It made none, or that has been undone already.
            undo_action(editor, action=closer.change_id)
        # An erased chat has taken its loose ends along.
        remaining = [end for end in closed if LOOSE_ENDS.get(editor.db, id=end.id)]
        LOOSE_ENDS.put(editor.db, *(replace(end, is_open=True, idea=None) for end in remaining))


def _require(db: Connection, end_id: str) -> tuple[LooseEnd, Memory]:
    end = LOOSE_ENDS.get(db, id=end_id)
    chat = table.by_id(db, end.memory) if end else None
    if not end or not chat or chat.forgotten:
        raise NotFound(f"No loose end {clip(end_id, 40)!r}. `ideamine loose-ends` lists them.")
    return end, chat


def _create_idea(editor: Editor, end: LooseEnd, chat: Memory) -> Idea:
    """Creates the idea for a loose end, with a note that names the chat it came from."""
    values = {
        "title": parsing.title_of(end.text),
        "text": end.text,
        "project": chat.project,
        "session": chat.session,
        "source": "chat",
    }
    note = edits.annotate(origin_note(chat.id), editor.now)
    return editor.create(new_id(), values | note)
