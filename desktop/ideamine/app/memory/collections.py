"""The operations on collections: named lists of memories, notes and ideas."""

from dataclasses import dataclass, replace

from ideamine.app import retrieval
from ideamine.app.arguments import Name, Names
from ideamine.app.context import App
from ideamine.app.memory import items, memory_store
from ideamine.app.memory.items import Item
from ideamine.app.operation import Reply, operation
from ideamine.base.caller import Caller
from ideamine.base.errors import Conflict, InvalidInput, NotFound
from ideamine.base.text import clip, count
from ideamine.ideas.table import by_uid, resolve_references
from ideamine.memory import table
from ideamine.memory.collections import (
    COLLECTED,
    ROWS,
    Collected,
    Collection,
    ItemKind,
    Snapshot,
    by_name,
    id_of,
    load_all,
    members,
    revert,
    snapshot,
)
from ideamine.memory.collections import rename as rename_collection
from ideamine.notes.access import Audience, audience_of

# How many items the message shows of one collection, and of each when it lists them all.
_MAX_ITEMS_SHOWN = 30
_MAX_ITEMS_IN_OVERVIEW = 3


@dataclass(frozen=True)
class CollectionContents:
    id: str
    name: str
    pinned: bool
    items: list[Item]


@dataclass(frozen=True, kw_only=True)
class Collections(Reply):
    collections: list[CollectionContents]


@operation()
def collections(app: App, caller: Caller, *, name: Name | None = None) -> Collections:
    """Every collection, or one. Each item has its workspace, and where you left off."""
    if name:
        wanted = [_require(app, name)]
        limit = _MAX_ITEMS_SHOWN
    else:
        with app.archive.read() as db:
            wanted = load_all(db)
        limit = _MAX_ITEMS_IN_OVERVIEW
    loaded = [_load_contents(app, caller, collection) for collection in wanted]
    blocks = [_format_collection(contents, limit) for contents in loaded]
    nothing = "No collections. `ideamine collections add NAME ITEM` starts one."
    return Collections(collections=loaded, message="\n\n".join(blocks) or nothing)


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
    exists: bool | None = None,
) -> Collections:
    """Change a collection, or start one. An item is #12, a memory's id, or a note.

    With `exists`, nothing changes unless there is a collection of this name, or for false, none.
    """
    audience = audience_of(caller)
    adding = [resolve_item(app, item, audience) for item in add]
    removing = [resolve_item(app, item, audience) for item in remove]
    now = app.clock()
    # A removal or a new name makes no sense for a new one, so a typo is refused.
    if exists or remove or rename is not None:
        _require(app, name)
    with app.archive.write() as db:
        before = snapshot(db, id_of(name))
        if exists is False and before.collection:
            raise _name_is_taken(before.collection, "name")
        collection = before.collection or Collection(id_of(name), _clean_name(name), pinned=True)
        if pinned is not None:
            collection = replace(collection, pinned=pinned)
        ROWS.put(db, collection)
        COLLECTED.add(db, [Collected(collection.id, kind, key, now) for kind, key in adding])
        for kind, key in removing:
            COLLECTED.remove(db, collection=collection.id, kind=kind, key=key)
        if rename is not None:
            other = by_name(db, rename)
            if other and other.id != collection.id:
                raise _name_is_taken(other, "rename")
            rename_collection(db, collection.id, _clean_name(rename, "rename"))
        after = snapshot(db, id_of(rename or name))
    _offer_undo(app, caller, before, after)
    memory_store.cool(app)  # Pinning or unpinning a memory may change its tier.
    return collections(app, caller, name=rename or name)


@operation()
def delete_collection(app: App, caller: Caller, *, name: Name) -> Collections:
    """Delete a collection, but not its items. The reply has them, so that it can be made again."""
    deleted = _load_contents(app, caller, _require(app, name))
    with app.archive.write() as db:
        before = snapshot(db, deleted.id)
        ROWS.remove(db, id=deleted.id)
        after = snapshot(db, deleted.id)
    _offer_undo(app, caller, before, after)
    lines = [f"Deleted {deleted.name}. Its items are kept.", *map(_format_item, deleted.items)]
    return Collections(collections=[deleted], message="\n".join(lines))


def resolve_item(app: App, name: str, audience: Audience = Audience.MODEL) -> tuple[ItemKind, str]:
    """Returns the kind and key of what the user typed: #12, a uid, a memory's id, or a note."""
    name = name.strip()
    is_number = name.removeprefix("#").isdecimal()
    with app.archive.read() as db:
        if by_uid(db, name):
            return "idea", name
        memories = table.starting_with(db, name.lower())
        # Digits are an idea's number, unless they are a memory's whole id.
        if len(memories) == 1 and (memories[0].id == name or not is_number):
            return "memory", memories[0].id
        if is_number:
            return "idea", resolve_references(db, [name], removed=True)[0].uid
    return "note", retrieval.resolve_note(app, name, audience, by_description=False)


def _require(app: App, name: str) -> Collection:
    """Returns the collection of this name, or raises NotFound with the names that exist."""
    with app.archive.read() as db:
        if collection := by_name(db, name):
            return collection
        names = ", ".join(other.name for other in load_all(db))
    raise NotFound(f"No collection {name!r}. There are: {names or 'none'}.")


def _offer_undo(app: App, caller: Caller, before: Snapshot, after: Snapshot) -> None:
    def take_back() -> None:
        with app.archive.write() as db:
            revert(db, before, after)
        memory_store.cool(app)

    app.reversals.offer(caller.change_id, take_back)


def _name_is_taken(other: Collection, field: str) -> Conflict:
    message = f"There is a collection {other.name} already. Choose another name."
    return Conflict(message, field=field)


def _clean_name(name: str, field: str = "name") -> str:
    if not id_of(name):
        raise InvalidInput("Give the collection a name.", field=field)
    return " ".join(name.split())


def _load_contents(app: App, caller: Caller, collection: Collection) -> CollectionContents:
    with app.archive.read() as db:
        references = [(member.kind, member.key) for member in members(db, collection.id)]
    visible = items.load(app, references, audience_of(caller))
    return CollectionContents(collection.id, collection.name, collection.pinned, visible)


def _format_collection(collection: CollectionContents, limit: int) -> str:
    heading = f"{collection.name} · {count(len(collection.items), 'item')}"
    if collection.pinned:
        heading += " · pinned"
    lines = [heading, *map(_format_item, collection.items[:limit])]
    if len(collection.items) > limit:
        lines.append(f"  … and {len(collection.items) - limit:,} more")
    return "\n".join(lines)


def _format_item(item: Item) -> str:
    lines = [f"  {item.name}  {clip(item.title, 90)}"]
    lines += [f"    {fact}" for fact in (item.workspace, item.left_off) if fact]
    return "\n".join(lines)
