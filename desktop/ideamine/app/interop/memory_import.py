"""Imports other tools' chats and memories, passports, and earlier prompts."""

import os
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Annotated

from pydantic import Field

from ideamine.app import indexing, privacy
from ideamine.app.arguments import caller_path
from ideamine.app.context import App
from ideamine.app.interop import passport
from ideamine.app.memory import reminders
from ideamine.app.memory.chat_import import ImportedChats, Importer
from ideamine.app.operation import Reply, operation
from ideamine.base import activity, projects
from ideamine.base.caller import Caller
from ideamine.base.errors import Conflict, InvalidInput, NotFound
from ideamine.base.text import count
from ideamine.chats import prompt_log
from ideamine.interop import mindmap
from ideamine.interop.transcripts import claude_code, claude_prompts, codex, copilot
from ideamine.interop.transcripts.files import OnProgress, json_items
from ideamine.interop.transcripts.sources import SOURCES
from ideamine.interop.transcripts.web_exports.export import SERVICES, Export
from ideamine.interop.transcripts.web_exports.recognition import refuse_chat_export
from ideamine.memory import forgotten
from ideamine.store.jobs import Progress

# Progress is reported, and a cancellation noticed, at most this often.
_REPORT_SECONDS = 0.5
# Between two transactions, a capture can get the write lock.
_PROMPTS_PER_TRANSACTION = 100


@dataclass(frozen=True, kw_only=True)
class MemoryTransfer(Reply):
    counts: dict[str, int] = field(default_factory=dict)


@operation(name="import", tag="memory", runs="in_command")
def import_memories(
    app: App,
    caller: Caller,
    *,
    source: str,
    path: str | None = None,
    more_paths: Sequence[str] = (),
    dry_run: bool = False,
    project: str | None = None,
    limit: Annotated[int, Field(ge=1)] | None = None,
    reimport: bool = False,
    wait: bool = True,
    detached: bool = False,
) -> MemoryTransfer:
    """Import another tool's chats or memories. Without `wait`, it runs as a background job.

    `more_paths` are the other parts of an export from ChatGPT or claude.ai.
    `detached` says that nobody reads the reply, so that the dashboard tells how it ended.
    """
    locations = [_locate(source, each, caller) for each in (path, *more_paths)]
    if source not in SERVICES:
        refuse_chat_export(str(locations[0]), locations[0])
        if more_paths:
            raise InvalidInput(f"Give one path for {source}.", field="path")
    if not wait:
        if source == copilot.SOURCE and not path:
            locations = []  # It has more stores than the one that was found first.
        _start_in_background(Importer(app, dry_run, project, limit, reimport), source, locations)
        return MemoryTransfer(message="Importing…")
    if project:
        project = _resolve_project(project, caller)
    run = Importer(app, dry_run, project, limit, reimport)
    job = app.jobs.running("import", is_detached=detached)
    with job as progress, indexing.memory_index_lock(app):
        export = None
        if source in SERVICES:
            export = Export(source, locations, app.home.state)
            run.import_chats(export.chats(_progress_reporter(run, source, progress)))
            remarks = list(export.remarks)
        else:
            remarks = _import_from(run, caller, source, locations[0], progress, bool(path))
        progress.report(f"Indexing the words of {len(run.imported_ids):,} taken in")
        indexing.refresh_memory(app)
        reminders.refresh_marker(app)
        counts = {outcome: number for outcome, number in run.counts.items() if number > 0}
        has_read_nothing = set(counts) <= {"unreadable"}
        if export and export.problem:
            rest = "" if has_read_nothing else f" The rest was read. {run.report}"
            raise InvalidInput(export.problem + rest)
        if not remarks and has_read_nothing:
            raise InvalidInput(f"Nothing in {locations[0]} reads as {source}'s. Check the path.")
        # A page shows only this, so it has to say which parts of an export are missing.
        progress.report(" ".join([run.report, *(export.remarks if export else ())]))
    if not dry_run:
        activity.record(app.home, "import", f"{source}: {run.report}")
        if run.imported_ids and indexing.leave_embedding_to_background(app):
            remarks.append(
                "Their words can be searched now. Search by meaning follows in the background, "
                "and `ideamine status` shows how far it is."
            )
    if not app.settings.is_on("memory"):
        remarks.append(
            "Recall finds these. `ideamine memory on` also keeps new chats, and tells them."
        )
    return MemoryTransfer(counts=counts, message="\n".join([run.report, *remarks]))


@operation(tag="memory", runs="in_command")
def import_prompts(app: App, caller: Caller) -> Reply:
    """Add what was typed in Claude Code before the prompt log was on."""

    def is_forgotten(session: str) -> bool:
        with app.archive.read() as db:
            return forgotten.fate_of_chat(db, session) != "kept"

    prompts = claude_prompts.typed_prompts(claude_code.projects_folder(), is_forgotten)
    added = 0
    while batch := list(islice(prompts, _PROMPTS_PER_TRANSACTION)):
        with app.archive.write() as db:
            allowed = [
                prompt
                for prompt in batch
                if forgotten.fate_of_chat(db, prompt.session) == "kept"
                and not privacy.is_excluded(app, prompt.cwd)
            ]
            added += prompt_log.add_imported(db, allowed)
    return Reply(message=f"Added {count(added, 'prompt')} to the log.")


def _locate(source: str, path: str | None, caller: Caller) -> Path:
    """Returns the path that the caller gave, or else the source's default location."""
    defaults: dict[str, Callable[[], Path] | None] = {
        name: tool.default_location for name, tool in SOURCES.items()
    }
    defaults |= dict.fromkeys(SERVICES)
    defaults["mindmap"] = lambda: Path.home() / ".mindmap"
    defaults["passport"] = None
    defaults["mind"] = lambda: Path(caller.folder or Path.home())
    if source not in defaults:
        raise InvalidInput(f"There is no source {source!r}. Choose from {', '.join(defaults)}.")
    if path and path.startswith("https://"):  # It is not repeated, since it may give access.
        raise InvalidInput(
            "That is a link. Open it in your browser, and give the file that it downloads.",
            field="path",
        )
    if path:
        # Windows Explorer's "Copy as path" adds the quotes.
        location = caller_path(path.strip('"'), caller)
    elif find_default := defaults[source]:
        location = find_default()
    else:
        raise InvalidInput(f"Give the path of the file that {source} exported.", field="path")
    if not location.exists():
        problem = f"There is nothing to import from {source}, since {location} is not there."
        raise NotFound(f"{problem} If its files are elsewhere, give their path.", field="path")
    return location


def _start_in_background(run: Importer, source: str, locations: list[Path]) -> None:
    """Starts the `import` command with the same options in another process."""
    arguments = ["import", source, "--background"]
    if run.project:
        arguments.append(f"--project={run.project}")
    if run.limit:
        arguments.append(f"--limit={run.limit}")
    if run.dry_run:
        arguments.append("--dry-run")
    if run.reimport:
        arguments.append("--reimport")
    indexing.start_in_background(run.app, *arguments, "--", *map(str, locations))


def _resolve_project(project: str, caller: Caller) -> str:
    """Returns the repository of a project that is given as a path, or else its name lowercased."""
    folder = caller_path(project, caller)
    if folder.is_dir() or os.path.isabs(project):
        return projects.repository_of(str(folder))
    return project.lower()


def _import_from(
    run: Importer, caller: Caller, source: str, location: Path, progress: Progress, is_chosen: bool
) -> list[str]:
    """Runs the source's reader, and returns any lines to add to the report.

    Unless the location `is_chosen` by the user, a source with several stores reads them all.
    """
    on_progress = _progress_reporter(run, source, progress)
    # These readers leave out what a fork has copied from a chat that is kept already.
    imported = ImportedChats(run.app, source)
    if source == claude_code.SOURCE:
        run.import_chats(claude_code.chats(location, on_progress, imported.has_session))
    elif source == codex.SOURCE:
        run.import_chats(codex.chats(location, on_progress, imported.has_session))
    elif source == copilot.SOURCE:
        others = [] if is_chosen else copilot.stores()[1:]
        run.import_chats(copilot.chats(location, on_progress, imported, others))
    elif source in SOURCES:
        run.import_chats(SOURCES[source].chats(location, on_progress))
    elif source == "mind":
        for folder in _mind_folders(location):
            run.import_mind(folder)
    elif location.is_dir():
        _import_mindmap_folder(run, location)
    else:
        # Ours or Mind Map's: the file says which.
        return passport.read(run, caller, location)
    return []


def _progress_reporter(run: Importer, source: str, progress: Progress) -> OnProgress:
    """Returns a callback that reports progress, and raises Conflict once the job is cancelled."""
    last_report = 0.0

    def on_progress(share: float) -> None:
        nonlocal last_report
        if time.monotonic() - last_report > _REPORT_SECONDS:
            last_report = time.monotonic()
            if run.imported_ids:
                progress.record_achieved(run.report)
            if progress.is_cancelled():
                raise Conflict(f"Cancelled. {run.report}")
            progress.report(f"Importing {source}: {share:.0%}, {len(run.imported_ids):,} taken in")

    return on_progress


def _mind_folders(location: Path) -> list[Path]:
    """Returns the `.mind` folders at a location or one level below, and the home folder's."""
    if location.name == ".mind":
        folders = [location]
    else:
        folders = [*location.glob(".mind"), *location.glob("*/.mind")]
    return list(dict.fromkeys([*folders, *Path.home().glob(".mind")]))


def _import_mindmap_folder(run: Importer, folder: Path) -> None:
    run.import_mindmap_threads(mindmap.threads_in(folder))
    # Either file may be missing.
    for path in folder.glob("persona.json"):
        with path.open("rb") as file:
            run.import_mindmap_persona(json_items(file, "item"))
    for path in folder.glob("collections.json"):
        with path.open("rb") as file:
            run.import_mindmap_collections(json_items(file, "collections.item"))
