"""Collections: named lists of memories, notes and ideas."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from ideamine.app import indexing, privacy, retrieval
from ideamine.app.arguments import Name, Names
from ideamine.app.context import App
from ideamine.app.memory import memory_store
from ideamine.app.operation import Reply, operation
from ideamine.base.caller import Caller
from ideamine.base.errors import Conflict, InvalidInput, NotFound
from ideamine.base.processes import own_command
from ideamine.base.text import clip, count
from ideamine.ideas.model import OPEN_LANES, Idea
from ideamine.ideas.table import by_uids, named
from ideamine.integrations import terminals
from ideamine.memory import collections as memory_collections
from ideamine.memory import table
from ideamine.memory.collections import (
    COLLECTED,
    ROWS,
    Collected,
    Collection,
    ItemKind,
    every,
    id_of,
    take_out,
)
from ideamine.memory.model import Memory
from ideamine.models.claude_cli import ClaudeCli
from ideamine.notes import catalog
from ideamine.notes.access import Audience, audience_of

_LEFT_OFF_CHARACTERS = 200

_MOST_LISTED = 30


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
        allowed = filter(privacy.note_access(app, audience).allows, keys("note"))
        with app.recall_index.read() as db:
            return list(map(of_note, catalog.entries(db, allowed).values()))

    found = indexing.when_current(app, notes, needs_vectors=False) if keys("note") else []
    with app.archive.read() as db:
        found += (
            of_memory(memory)
            for memory in table.by_ids(db, keys("memory")).values()
            if not memory.forgotten and privacy.allows_memory(app, audience, memory)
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
    return "note", retrieval.note_called(app, name, audience, by_description=False)


@dataclass(frozen=True)
class Filled:
    id: str
    name: str
    pinned: bool
    items: list[Item]

    def text(self, most: int | None) -> str:
        heading = f"{self.name} · {count(len(self.items), 'item')}" + (
            " · pinned" if self.pinned else ""
        )
        shown = [item.lines for item in self.items[:most]]
        rest = (
            [f"  … and {len(self.items) - len(shown):,} more"]
            if len(shown) < len(self.items)
            else []
        )
        return "\n".join([heading, *shown, *rest])


@dataclass(frozen=True, kw_only=True)
class Collections(Reply):
    collections: list[Filled]


@operation()
def collections(app: App, caller: Caller, *, name: Name | None = None) -> Collections:
    """Every collection, or one. Each item has its workspace, and where you left off."""
    with app.archive.read() as db:
        wanted = [_existing(app, name)] if name else every(db)
    found = [_filled(app, caller, each) for each in wanted]
    blocks = [each.text(_MOST_LISTED if name else 3) for each in found]
    nothing = "No collections. `ideamine collections add NAME ITEM` starts one."
    return Collections(collections=found, message="\n\n".join(blocks) or nothing)


@operation()
def edit_collection(
    app: App,
    caller: Caller,
    *,
    name: Name,
    add: Names = (),
    remove: Names = (),
    pinned: bool | None = None,
    rename: Name | None = None,
) -> Collections:
    """Change a collection, or start one. An item is #12, a memory's id, or a note."""
    audience = audience_of(caller)
    adding, removing = ([called(app, each, audience) for each in names] for names in (add, remove))
    now = app.clock()
    if remove or rename is not None:
        _existing(app, name)
    with app.archive.write() as db:
        collection = memory_collections.named(db, name) or Collection(
            id_of(name), _tidy(name), True
        )
        collection = replace(collection, pinned=collection.pinned if pinned is None else pinned)
        ROWS.put(db, collection)
        COLLECTED.add(db, [Collected(collection.id, *each, now) for each in adding])
        for each in removing:
            take_out(db, collection.id, *each)
        if rename is not None:
            if (other := memory_collections.named(db, rename)) and other.id != collection.id:
                raise Conflict(f"There is a collection {other.name} already. Choose another name.")
            memory_collections.rename(db, collection.id, _tidy(rename))
    memory_store.cool(app)
    return collections(app, caller, name=rename or name)


@operation()
def delete_collection(app: App, caller: Caller, *, name: Name) -> Collections:
    """Its items stay where they are. The reply has them, so that it can be made again."""
    gone = _filled(app, caller, _existing(app, name))
    with app.archive.write() as db:
        memory_collections.delete(db, gone.id)
    held = "".join(f"\n{item.lines}" for item in gone.items)
    return Collections(
        collections=[gone], message=f"Deleted {gone.name}. Its items are kept.{held}"
    )


@operation()
def open_memory(app: App, caller: Caller, *, id: str) -> Reply:
    """Open Claude Code in a new terminal, in a memory's folder and with that memory."""
    memory = memory_store.by_id(app, id)
    folder = memory_store.folder_to_resume_in(memory)
    ClaudeCli(app.settings).program()
    home = str(app.home.folder)
    terminals.open_with(
        own_command("--home", home, "resume", "--open", "--opened", memory.id), folder
    )
    return Reply(message=f'Opened Claude Code in {folder} for "{clip(memory.title, 60)}".')


def _existing(app: App, name: str) -> Collection:
    with app.archive.read() as db:
        if found := memory_collections.named(db, name):
            return found
        known = ", ".join(each.name for each in memory_collections.every(db))
    raise NotFound(f"No collection {name!r}. There are: {known or 'none'}.")


def _tidy(name: str) -> str:
    if not memory_collections.id_of(name):
        raise InvalidInput("Give the collection a name.")
    return " ".join(name.split())


def _filled(app: App, caller: Caller, collection: Collection) -> Filled:
    with app.archive.read() as db:
        held = [(each.kind, each.key) for each in memory_collections.members(db, collection.id)]
    items = load(app, held, audience_of(caller))
    return Filled(collection.id, collection.name, collection.pinned, items)
