"""One shape for a memory, a note or an idea, as collections, reviews and the home page list it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from ideamine.app import indexing, privacy
from ideamine.app.context import App
from ideamine.base.text import clip
from ideamine.ideas.model import OPEN_LANES, Idea
from ideamine.ideas.table import by_uids
from ideamine.memory import table
from ideamine.memory.collections import ItemKind
from ideamine.memory.model import Memory
from ideamine.notes import catalog
from ideamine.notes.access import Audience

_MAX_LEFT_OFF_LENGTH = 200


@dataclass(frozen=True)
class Item:
    """A memory, a note or an idea in a list."""

    kind: ItemKind
    key: str
    name: str
    """What a user types for it: an id, a path, or #12."""
    title: str
    workspace: str | None
    left_off: str
    """Where the work on it stands, such as its next step."""
    updated: str
    is_closed: bool = False
    """Whether it is an idea that is done, dropped or skipped."""


def from_memory(memory: Memory) -> Item:
    if memory.next_steps:
        left_off = f"Next: {memory.next_steps[0]}"
    else:
        left_off = memory.gist or memory.summary
    return Item(
        kind="memory",
        key=memory.id,
        name=memory.id,
        title=memory.title,
        workspace=memory.workspace,
        left_off=clip(left_off, _MAX_LEFT_OFF_LENGTH),
        updated=memory.updated,
    )


def from_idea(idea: Idea) -> Item:
    latest = ""
    if idea.notes:
        latest = idea.notes[-1].text
    elif idea.triage:
        latest = idea.triage.brief
    left_off = idea.lane.capitalize()
    if latest:
        left_off += f" · {latest}"
    return Item(
        kind="idea",
        key=idea.uid,
        name=f"#{idea.number}",
        title=idea.title,
        workspace=idea.project,
        left_off=clip(left_off, _MAX_LEFT_OFF_LENGTH),
        updated=idea.updated,
        is_closed=idea.lane not in OPEN_LANES,
    )


def from_note(note: catalog.IndexedNote) -> Item:
    return Item("note", note.path, note.path, note.title, None, "", note.modified)


def load(app: App, references: Iterable[tuple[ItemKind, str]], audience: Audience) -> list[Item]:
    """Returns the items of these kinds and keys, in their order.

    It leaves out what is forgotten, removed, withheld from the audience, or not in this vault.
    """
    wanted = list(references)
    keys = defaultdict(list)
    for kind, key in wanted:
        keys[kind].append(key)

    def load_notes() -> list[Item]:
        allowed = filter(privacy.note_access(app, audience).allows, keys["note"])
        with app.recall_index.read() as db:
            return [from_note(note) for note in catalog.entries(db, allowed).values()]

    items = []
    if keys["note"]:  # Only notes need the index, which may have to catch up first.
        items = indexing.when_current(app, load_notes, needs_vectors=False)
    with app.archive.read() as db:
        for memory in table.by_ids(db, keys["memory"]).values():
            if not memory.forgotten and privacy.allows_memory(app, audience, memory):
                items.append(from_memory(memory))
        items += [from_idea(idea) for idea in by_uids(db, keys["idea"]) if not idea.removed]
    by_reference = {(item.kind, item.key): item for item in items}
    return [by_reference[reference] for reference in wanted if reference in by_reference]
