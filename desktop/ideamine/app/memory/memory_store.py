"""Stores and finds one memory, cools unused ones, and marks those whose files have changed."""

from collections.abc import Iterable
from pathlib import Path

from ideamine.app.context import App
from ideamine.app.indexing import refresh_memory
from ideamine.base.caller import Caller
from ideamine.base.clock import days_between
from ideamine.base.errors import Conflict, InvalidInput, NotFound
from ideamine.base.text import clip
from ideamine.memory import collections, fingerprints, table
from ideamine.memory.decay import Decay
from ideamine.memory.events import Event
from ideamine.memory.fingerprints import ROWS, Fingerprint
from ideamine.memory.model import Memory

_FRESH_DAYS = 2


def by_id(app: App, typed: str) -> Memory:
    """The start of an id will do."""
    with app.archive.read() as db:
        found = table.starting_with(db, typed.strip().lower())
    if len(found) > 1:
        raise InvalidInput(f"Several memories start with {typed!r}. Give more of the id.")
    if not found:
        raise NotFound(f"No memory {clip(typed, 40)!r}. `ideamine memory list` shows their ids.")
    return found[0]


def store(app: App, *memories: Memory) -> None:
    with app.archive.write() as db:
        table.store(db, *memories)
    follow(app, *memories)


def follow(app: App, *memories: Memory) -> None:
    """Brings the index and the sketches up to date with memories that were just stored."""
    for each in (memory for memory in memories if memory.kind != "chat"):
        said = "\n".join([each.summary, *each.key_points, *each.next_steps])
        record_fingerprints(app, each.id, each.project, each.updated, said)
    refresh_memory(app)
    app.needs_embedding.set()


def require_remembered(memory: Memory) -> None:
    if memory.forgotten:
        raise Conflict(f"That is forgotten. `ideamine memory restore {memory.id}` brings it back.")


def as_shown_to(caller: Caller, memory: Memory) -> Memory:
    """The user sees a forgotten memory, to choose what to restore. A model gets no word of it."""
    if not (memory.forgotten and caller.source == "mcp"):
        return memory
    return Memory(
        id=memory.id,
        kind=memory.kind,
        title=f"a forgotten {memory.kind}",
        source=memory.source,
        project=memory.project,
        created=memory.created,
        updated=memory.updated,
        last_used=memory.last_used,
        forgotten=memory.forgotten,
    )


def folder_to_resume_in(memory: Memory) -> str:
    """A chat from the web has none, and goes on in the user's home."""
    if memory.workspace and not Path(memory.workspace).is_dir():
        raise Conflict(
            f"{memory.workspace} is not on this machine. "
            f"Type `/ideas-resume {memory.id}` in a chat, wherever you work on it now."
        )
    return memory.workspace or str(Path.home())


def decay_rate(app: App) -> Decay:
    with app.archive.read() as db:
        return Decay.of(app.settings, collections.pinned_keys(db, "memory"))


def cool(app: App, *, dry_run: bool = False) -> list[Memory]:
    """Those whose tier has changed."""
    pace, now = decay_rate(app), app.clock()
    with app.archive.read() as db:
        changed = [
            (old, new) for old in table.remembered(db) if (new := pace.cooled(old, now)) != old
        ]
    if changed and not dry_run:
        with app.archive.write() as db:
            table.change_tiers(db, (new for _, new in changed))
        named = "; ".join(f"{clip(new.title, 60)} → {new.tier}" for _, new in changed[:20])
        app.events.record(Event(now, "prune", None, None, named, [n.id for _, n in changed[:20]]))
    return [new for _, new in changed]


def record_fingerprints(
    app: App, key: str, folder: str | None, updated: str, text: str, edited: Iterable[str] = ()
) -> None:
    """Only what was said anew is sketched anew, or reading a memory would make it look fresh."""
    if not (folder and app.settings.is_on("mark_stale")):
        return
    with app.archive.read() as db:
        if (known := ROWS.get(db, key=key)) and known.at >= updated:
            return
    is_fresh = days_between(updated, app.clock()) < _FRESH_DAYS
    if (files := fingerprints.of_files(folder, text, edited, is_fresh=is_fresh)) or known:
        with app.archive.write() as db:
            ROWS.put(db, Fingerprint(key, updated, folder, files))


def stale_marks(app: App, keys: Iterable[str]) -> dict[str, str]:
    """For those that are stale, words to put before them, with a space."""
    if not ((wanted := list(keys)) and app.settings.is_on("mark_stale")):
        return {}
    with app.archive.read() as db:
        found = fingerprints.by_keys(db, wanted)
    return {sketch.key: f"{mark} " for sketch in found if (mark := sketch.mark)}


def stale_mark(app: App, key: str) -> str:
    return stale_marks(app, [key]).get(key, "")
