"""Offers the work that chats have put off as new ideas."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from ideamine.app.context import App
from ideamine.app.ideas import wording
from ideamine.app.operation import Reply, operation
from ideamine.base.caller import Caller, new_id
from ideamine.base.clock import shifted
from ideamine.base.errors import NotFound
from ideamine.base.text import clip
from ideamine.ideas import edits, parsing
from ideamine.memory import table
from ideamine.memory.model import Memory
from ideamine.memory.review import LOOSE_ENDS, LooseEnd, open_loose_ends, origin_note

_OFFERED_FOR = timedelta(days=30)


def on_offer(app: App) -> list[tuple[LooseEnd, Memory]]:
    """The latest first, each with its chat."""
    if not app.settings.is_on("loose_ends"):
        return []
    with app.archive.read() as db:
        since = shifted(app.clock(), -_OFFERED_FOR)
        ends = open_loose_ends(db, since)
        chats = table.by_ids(db, [each.memory for each in ends])
    return [(each, chats[each.memory]) for each in ends if not chats[each.memory].forgotten]


@dataclass(frozen=True)
class OfferedLooseEnd:
    id: str
    text: str
    memory: str
    chat: str
    """Its title."""


@dataclass(frozen=True, kw_only=True)
class LooseEnds(Reply):
    loose_ends: list[OfferedLooseEnd]


@operation(tag="loop")
def loose_ends(
    app: App, caller: Caller, *, accept: Sequence[str] = (), dismiss: Sequence[str] = ()
) -> LooseEnds:
    """List them, after making ideas of those in `accept` and dropping those in `dismiss`."""
    offered, saved = {end.id: (end, chat) for end, chat in on_offer(app)}, []
    if unknown := {*accept, *dismiss} - offered.keys():
        raise NotFound(
            f"No loose end {clip(min(unknown), 40)!r}. `ideamine loose-ends` lists them."
        )
    if chosen := [offered.pop(each) for each in dict.fromkeys([*accept, *dismiss])]:
        with app.editing(caller, "add") as editor:
            for end, chat in chosen:
                if end.id in accept and LOOSE_ENDS.get(editor.db, id=end.id, is_open=True):
                    values = {"title": parsing.title_of(end.text), "text": end.text}
                    place = {"project": chat.project, "session": chat.session, "source": "chat"}
                    note = edits.annotate(origin_note(chat.id), editor.now)
                    saved.append(editor.create(new_id(), values | place | note).number)
                LOOSE_ENDS.put(editor.db, replace(end, is_open=False))
    lines = [f"💡 Saved {wording.numbers(saved)}"] if saved else []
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
