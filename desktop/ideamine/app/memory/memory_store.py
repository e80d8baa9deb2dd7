"""What the memory's operations share: its switch, its index, and finding one memory."""

import time
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from ideamine.app.context import App
from ideamine.app.memory import staleness
from ideamine.base import projects
from ideamine.base.caller import Caller
from ideamine.base.errors import Conflict, InvalidInput, NotFound
from ideamine.base.text import clip
from ideamine.ideas import table as ideas
from ideamine.memory import collections, relocation, table
from ideamine.memory.fading import Fading
from ideamine.memory.happenings import Happening
from ideamine.memory.model import Memory


def excluded(app: App) -> list[str]:
    return [each for each in app.settings.get("memory_exclude").split("|") if each]


def is_excluded(app: App, folder: str | None) -> bool:
    if not (folder and (folders := excluded(app))):
        return False
    places = (folder, projects.project_of(folder), projects.repository_of(folder))
    return any(
        _comparable(place).is_relative_to(_comparable(each)) for each in folders for place in places
    )


def _comparable(folder: str) -> Path:
    """An editor may store é in one part where macOS has two."""
    return Path(unicodedata.normalize("NFC", folder)).expanduser()


def is_of_an_excluded_place(app: App, memory: Memory) -> bool:
    return is_excluded(app, memory.workspace) or is_excluded(app, memory.project)


def is_on_in(app: App, folder: str | None) -> bool:
    return app.settings.is_on("memory") and not is_excluded(app, folder)


def project_names(app: App) -> dict[str, str]:
    """By folder, a name that tells each project of the ideas and the memory from the others."""
    with app.archive.read() as db:
        return projects.project_names([*ideas.project_counts(db), *relocation.projects_in_use(db)])


def index_lock(app: App) -> FileLock:
    """An import holds it, so that the owner leaves the indexing to that process."""
    return FileLock(app.home.work_folder() / "memory-index.lock", is_singleton=True)


def catch_up(app: App, is_stopped: Callable[[], bool] = lambda: False) -> None:
    app.home.create()
    while app.entries.index_a_batch():
        pass
    with suppress(Timeout), index_lock(app).acquire(timeout=0):
        while app.memories.index_a_batch() and not is_stopped():
            time.sleep(0.05 if app.host else 0)  # Lets the hook have Python's lock.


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
        staleness.note(app, each.id, each.project, each.updated, said)
    catch_up(app)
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


def fading(app: App) -> Fading:
    with app.archive.read() as db:
        return Fading.of(app.settings, collections.pinned_keys(db, "memory"))


def cool(app: App, *, dry_run: bool = False) -> list[Memory]:
    """Those whose tier has changed."""
    pace, now = fading(app), app.clock()
    with app.archive.read() as db:
        changed = [
            (old, new) for old in table.remembered(db) if (new := pace.cooled(old, now)) != old
        ]
    if changed and not dry_run:
        with app.archive.write() as db:
            table.change_tiers(db, (new for _, new in changed))
        named = "; ".join(f"{clip(new.title, 60)} → {new.tier}" for _, new in changed[:20])
        app.happenings.record(
            Happening(now, "prune", None, None, named, [n.id for _, n in changed[:20]])
        )
    return [new for _, new in changed]
