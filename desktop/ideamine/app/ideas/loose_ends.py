"""Offers the work that chats have put off as new ideas."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from ideamine.app.context import App
from ideamine.app.ideas import wording
from ideamine.app.operation import Reply, operation
from ideamine.base.caller import Caller, new_id
from ideamine.base.clock import shift_time
from ideamine.base.errors import NotFound
from ideamine.base.text import clip
from ideamine.ideas import edits, parsing
from ideamine.ideas.editor import Editor
from ideamine.ideas.model import Idea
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


@operation(tag="loop")
def loose_ends(
    app: App, caller: Caller, *, accept: Sequence[str] = (), dismiss: Sequence[str] = ()
) -> LooseEnds:
    """List the work that chats put off. `accept` makes ideas of some, and `dismiss` drops some."""
    offered = {end.id: (end, chat) for end, chat in load_offered(app)}
    unknown = {*accept, *dismiss} - offered.keys()
    if unknown:
        raise NotFound(
            f"No loose end {clip(min(unknown), 40)!r}. `ideamine loose-ends` lists them."
        )

    chosen = [offered.pop(end_id) for end_id in dict.fromkeys([*accept, *dismiss])]
    saved_numbers = []
    if chosen:
        with app.editing(caller, "add") as editor:
            for end, chat in chosen:
                # Look again under the write lock, or two requests could each make an idea of it.
                if end.id in accept and LOOSE_ENDS.get(editor.db, id=end.id, is_open=True):
                    saved_numbers.append(_create_idea(editor, end, chat).number)
                LOOSE_ENDS.put(editor.db, replace(end, is_open=False))

    lines = []
    if saved_numbers:
        lines.append(f"💡 Saved {wording.numbers(saved_numbers)}")
    lines += [
        f"{end.id}  {end.text}  (in “{clip(chat.title, 40)}”)" for end, chat in offered.values()
    ]
    if offered:
        lines.append("`ideamine loose-ends --accept ID` makes an idea of one.")
    return LooseEnds(
        loose_ends=[
            OfferedLooseEnd(end.id, end.text, chat.id, chat.title) for end, chat in offered.values()
        ],
        message="\n".join(lines) or "No loose ends.",
    )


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
