"""Memory in from other tools, and out as Markdown or a passport."""

import os
import time
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, NotRequired
from urllib.parse import urlencode

from pydantic import Field
from typing_extensions import TypedDict

from ideamine.app import indexing, privacy
from ideamine.app.arguments import caller_path
from ideamine.app.context import App
from ideamine.app.memory import reminders
from ideamine.app.memory.chat_import import Import, is_kept
from ideamine.app.operation import DescribedAs, Reply, operation
from ideamine.app.sync import hub_client
from ideamine.base import activity, projects
from ideamine.base.caller import Caller
from ideamine.base.errors import Conflict, InvalidInput, NotFound
from ideamine.base.exports import write_export
from ideamine.base.text import count
from ideamine.chats import prompt_log
from ideamine.memory import forgotten, table, wording
from ideamine.store.jobs import Progress

_REPORT_SECONDS = 0.5


@dataclass(frozen=True, kw_only=True)
class MemoryImport(Reply):
    counts: dict[str, int] = field(default_factory=dict)


@operation(name="import", tag="memory", runs="in_command")
def import_memories(
    app: App,
    caller: Caller,
    *,
    source: str,
    path: str | None = None,
    dry_run: bool = False,
    project: str | None = None,
    limit: Annotated[int, Field(ge=1)] | None = None,
    reimport: bool = False,
    wait: bool = True,
) -> MemoryImport:
    """Take in another tool's chats or memories. Without `wait`, a job in another process does."""
    place = _place_of(source, path, caller)
    if not wait:
        options = ([f"--project={project}"] if project else []) + (
            [f"--limit={limit}"] if limit else []
        )
        options += (["--dry-run"] if dry_run else []) + (["--reimport"] if reimport else [])
        indexing.start_in_background(
            app, "import", source, "--background", *options, "--", str(place)
        )
        return MemoryImport(message="Importing…")
    if project:
        folder = caller_path(project, caller)
        is_path = folder.is_dir() or os.path.isabs(project)
        project = projects.repository_of(str(folder)) if is_path else project.lower()
    run = Import(app, dry_run, project, limit, reimport)
    with app.jobs.running("import") as progress, indexing.memory_index_lock(app):
        remarks = _take(run, caller, source, place, progress)
        indexing.refresh_memory(app)
        reminders.refresh_marker(app)
        if not remarks and set(+run.counts) <= {"unreadable"}:
            raise InvalidInput(f"Nothing in {place} reads as {source}'s. Check the path.")
        progress.report(run.report)
    if not dry_run:
        activity.record(app.home, "import", f"{source}: {run.report}")
    if not app.settings.is_on("memory"):
        remarks.append(
            "Recall finds these. `ideamine memory on` also keeps new chats, and tells them."
        )
    return MemoryImport(counts=dict(+run.counts), message="\n".join([run.report, *remarks]))


def _place_of(source: str, path: str | None, caller: Caller) -> Path:
    from ideamine.interop.transcripts.sources import SOURCES

    usual = {name: each.usual_place for name, each in SOURCES.items()}
    usual |= {"mindmap": lambda: Path.home() / ".mindmap", "passport": None}
    usual["mind"] = lambda: Path(caller.folder or Path.home())
    if source not in usual:
        raise InvalidInput(f"There is no source {source!r}. Choose from {', '.join(usual)}.")
    if not (place := caller_path(path, caller) if path else (find := usual[source]) and find()):
        raise InvalidInput(f"Give the path of the file that {source} exported.")
    if not place.exists():
        raise NotFound(f"{place} is not there. Give the path of {source}'s files.")
    return place


def _take(run: Import, caller: Caller, source: str, place: Path, progress: Progress) -> list[str]:
    from ideamine.app.interop import passport
    from ideamine.interop import mindmap
    from ideamine.interop.transcripts import claude_code
    from ideamine.interop.transcripts.files import json_items
    from ideamine.interop.transcripts.sources import SOURCES

    reported = 0.0

    def on_progress(share: float) -> None:
        nonlocal reported
        if time.monotonic() - reported > _REPORT_SECONDS:
            reported = time.monotonic()
            if progress.is_cancelled():
                raise Conflict(f"Cancelled. {run.report}")
            progress.report(f"Importing {source}: {share:.0%}, {len(run.taken):,} taken in")

    if source == claude_code.SOURCE:
        run.take_chats(claude_code.chats(place, on_progress, partial(is_kept, run.app)))
    elif source in SOURCES:
        run.take_chats(SOURCES[source].chats(place, on_progress))
    elif source == "mind":
        folders = (
            [place] if place.name == ".mind" else [*place.glob(".mind"), *place.glob("*/.mind")]
        )
        for folder in dict.fromkeys([*folders, *Path.home().glob(".mind")]):
            run.take_mind(folder)
    elif place.is_dir():
        run.take_threads(mindmap.threads_in(place))
        for persona in place.glob("persona.json"):
            with persona.open("rb") as file:
                run.take_persona(json_items(file, "item"))
        for lists in place.glob("collections.json"):
            with lists.open("rb") as file:
                run.take_collections(json_items(file, "collections.item"))
    else:
        return passport.read(run, caller, place)
    return []


@operation(tag="memory", runs="in_command")
def import_prompts(app: App, caller: Caller) -> Reply:
    """Add what was typed in Claude Code before the prompt log was on."""
    from ideamine.interop.transcripts import claude_code, live

    def is_forgotten(session: str) -> bool:
        with app.archive.read() as db:
            return forgotten.fate_of_chat(db, session) != "kept"

    prompts, added = live.prompts_typed_in(claude_code.usual_place(), is_forgotten), 0
    while batch := list(islice(prompts, 100)):
        with app.archive.write() as db:
            kept = [p for p in batch if forgotten.fate_of_chat(db, p.session) == "kept"]
            added += prompt_log.add_older(
                db, [p for p in kept if not privacy.is_excluded(app, p.cwd)]
            )
    return Reply(message=f"Added {count(added, 'prompt')} to the log.")


@operation(reads_chats=True, tag="memory", runs="in_command")
def export_memories(app: App, caller: Caller, *, path: str, force: bool = False) -> Reply:
    """Every memory with its conversation, as one Markdown file."""
    target, now = caller_path(path, caller), app.clock()
    with app.archive.read() as db:
        memories = table.remembered(db)
        parts = (
            part
            for each in memories
            for part in wording.as_markdown(
                each, table.linked(db, each.id), table.turns(db, each.id), now
            )
        )
        write_export(target, parts, force=force, private=True)
    return Reply(message=f"Wrote {len(memories):,} to {target}")


@operation(name="passport", tag="memory", runs="in_command")
def write_passport(app: App, caller: Caller, *, path: str, force: bool = False) -> MemoryImport:
    """Everything in one file, which the source `passport` takes in again."""
    from ideamine.app.interop import passport

    if (target := caller_path(path, caller)).exists() and not force:
        with suppress(InvalidInput):
            force = passport.format_of(target) == passport.FORMAT
        if not force:
            raise InvalidInput(f"{target} is not a passport. Name another file, or add --force.")
    counts = +passport.write(app, target)
    held = ", ".join(f"{number:,} {name.replace('_', ' ')}" for name, number in counts.items())
    return MemoryImport(counts=dict(counts), message=f"Wrote {target}: {held or 'nothing yet'}.")


class MemstateProject(TypedDict):
    """A project, as a memstate server sent it."""

    id: str


class MemstateMemory(TypedDict):
    """One version of a memory, as a memstate server sent it."""

    project_id: str
    keypath: str
    version: int
    created_at: int
    content: NotRequired[str]
    tombstone: NotRequired[bool]


_Project = Annotated[dict[str, Any], DescribedAs(MemstateProject)]
_Memory = Annotated[dict[str, Any], DescribedAs(MemstateMemory)]


@dataclass(frozen=True, kw_only=True)
class Memories(Reply):
    projects: list[_Project] = field(default_factory=list)
    memories: list[_Memory] = field(default_factory=list)
    versions: list[_Memory] = field(default_factory=list)


@operation(scope="hub", tag="sync")
def memstate(
    app: App, caller: Caller, *, project: str | None = None, keypath: str | None = None
) -> Memories:
    """Every project's memories in brief, one `project`'s in full, or a `keypath`'s versions."""
    from ideamine.interop.memstate import View, read

    view: View = "history" if keypath else "project" if project else "overview"
    if url := app.settings.get("memstate_url"):
        found = read(url, view, project or "", keypath or "")
    elif hub_client.hub_url(app):
        which = urlencode({"id": project or "", "project": project or "", "keypath": keypath or ""})
        found = hub_client.connection(app).request(f"/api/memory/{view}?{which}")
    else:
        raise Conflict("No memstate server is set. Give its address as the setting memstate_url.")
    return Memories(
        projects=found.get("projects") or [],
        memories=found.get("memories") or [],
        versions=found.get("versions") or [],
    )
