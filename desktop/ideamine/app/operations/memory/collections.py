"""Collections, and picking up what they hold."""

from dataclasses import dataclass, replace

from ideamine.app.arguments import Name, Names
from ideamine.app.context import App
from ideamine.app.memory import collection_items, memory_store
from ideamine.app.memory.collection_items import Item
from ideamine.app.operation import Reply, operation
from ideamine.app.operations.memory import memories
from ideamine.app.operations.models import builds
from ideamine.app.operations.notes import vault
from ideamine.base.caller import Caller
from ideamine.base.errors import Conflict, InvalidInput, NotFound
from ideamine.base.processes import own_command
from ideamine.base.text import clip, count
from ideamine.integrations import terminals
from ideamine.memory import collections as memory_collections
from ideamine.memory.collections import (
    COLLECTED,
    ROWS,
    Collected,
    Collection,
    every,
    id_of,
    named,
    take_out,
)
from ideamine.models.claude_cli import ClaudeCli
from ideamine.notes.access import audience_of

_MOST_LISTED = 30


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
    adding, removing = (
        [collection_items.called(app, each, audience) for each in names] for names in (add, remove)
    )
    now = app.clock()
    if remove or rename is not None:
        _existing(app, name)
    with app.archive.write() as db:
        collection = named(db, name) or Collection(id_of(name), _tidy(name), True)
        collection = replace(collection, pinned=collection.pinned if pinned is None else pinned)
        ROWS.put(db, collection)
        COLLECTED.add(db, [Collected(collection.id, *each, now) for each in adding])
        for each in removing:
            take_out(db, collection.id, *each)
        if rename is not None:
            if (other := named(db, rename)) and other.id != collection.id:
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
def pick_up(app: App, caller: Caller, *, item: str) -> Reply:
    """All that a chat needs to go on with an item."""
    kind, key = collection_items.called(app, item, audience_of(caller))
    if kind == "memory":
        return Reply(message=memories.resume(app, caller, id=key).message)
    if kind == "idea":
        return Reply(message=builds.plan_build(app, caller, id=key).message)
    return Reply(message=vault.read_note(app, caller, note=key, part=1).message)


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
    items = collection_items.load(app, held, audience_of(caller))
    return Filled(collection.id, collection.name, collection.pinned, items)
