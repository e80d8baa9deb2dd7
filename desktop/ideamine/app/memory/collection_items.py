"""A memory, a note or an idea, as a collection shows it."""

from collections.abc import Iterable
from dataclasses import dataclass

from ideamine.app.context import App
from ideamine.app.memory import recall, withholding
from ideamine.app.notes import note_index
from ideamine.base.text import clip
from ideamine.ideas.model import OPEN_LANES, Idea
from ideamine.ideas.table import by_uids, named
from ideamine.memory import table
from ideamine.memory.collections import ItemKind
from ideamine.memory.model import Memory
from ideamine.notes import catalog
from ideamine.notes.access import Audience

_LEFT_OFF_CHARACTERS = 200


@dataclass(frozen=True)
class Item:
    kind: ItemKind
    key: str
    name: str
    """What a user types for it: an id, a path, or #12."""
    title: str
    workspace: str | None
    left_off: str
    updated: str
    is_closed: bool = False
    """An idea that is done, dropped or skipped."""

    @property
    def lines(self) -> str:
        facts = filter(None, [self.workspace, self.left_off])
        return "\n    ".join([f"  {self.name}  {clip(self.title, 90)}", *facts])


def of_memory(memory: Memory) -> Item:
    ending = memory.gist or memory.summary
    left_off = f"Next: {memory.next_steps[0]}" if memory.next_steps else ending
    shown = clip(left_off, _LEFT_OFF_CHARACTERS)
    return Item(
        "memory", memory.id, memory.id, memory.title, memory.workspace, shown, memory.updated
    )


def of_idea(idea: Idea) -> Item:
    latest = idea.notes[-1].text if idea.notes else idea.triage.brief if idea.triage else ""
    shown = clip(" · ".join(filter(None, [idea.lane.capitalize(), latest])), _LEFT_OFF_CHARACTERS)
    name, is_closed = f"#{idea.number}", idea.lane not in OPEN_LANES
    return Item("idea", idea.uid, name, idea.title, idea.project, shown, idea.updated, is_closed)


def of_note(note: catalog.Entry) -> Item:
    return Item("note", note.path, note.path, note.title, None, "", note.modified)


def load(
    app: App, references: Iterable[tuple[ItemKind, str]], audience: Audience = Audience.MODEL
) -> list[Item]:
    """In their order, without what is forgotten, removed, withheld, or not in this vault."""
    wanted = list(references)

    def keys(kind: ItemKind) -> list[str]:
        return [key for each, key in wanted if each == kind]

    def notes() -> list[Item]:
        allowed = filter(withholding.note_access(app, audience).allows, keys("note"))
        with app.recall_index.read() as db:
            return list(map(of_note, catalog.entries(db, allowed).values()))

    found = note_index.when_current(app, notes, needs_vectors=False) if keys("note") else []
    with app.archive.read() as db:
        found += (
            of_memory(memory)
            for memory in table.by_ids(db, keys("memory")).values()
            if not memory.forgotten and withholding.allows_memory(app, audience, memory)
        )
        found += (of_idea(idea) for idea in by_uids(db, keys("idea")) if not idea.removed)
    by_reference = {(item.kind, item.key): item for item in found}
    return [by_reference[each] for each in wanted if each in by_reference]


def called(app: App, name: str, audience: Audience = Audience.MODEL) -> tuple[ItemKind, str]:
    """Of #12, a memory's id, or a note's path or name."""
    name = name.strip()
    with app.archive.read() as db:
        is_number = name.removeprefix("#").isdecimal()
        found = table.starting_with(db, name.lower())
        if len(found) == 1 and (found[0].id == name or not is_number):
            return "memory", found[0].id
        if is_number:
            return "idea", named(db, [name], removed=True)[0].uid
    return "note", recall.note_called(app, name, audience, by_description=False)
