"""Catches an idea: into the archive, or into the spool when the archive cannot take it."""

import socket
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from datetime import timedelta
from pathlib import Path

from pydantic import TypeAdapter

from ideamine.app import indexing
from ideamine.app.context import App
from ideamine.app.ideas import capture_context, capture_history, wording
from ideamine.app.operation import ListedIdea, Reply, operation
from ideamine.base import activity
from ideamine.base.caller import Caller
from ideamine.base.clock import shifted
from ideamine.base.errors import InvalidInput, KeptForLater, NotFound, StorageFailure
from ideamine.base.files import (
    delete_file,
    move_file,
    patiently,
    read_for_editing,
    write_file,
    write_json,
)
from ideamine.base.projects import project_names, project_of
from ideamine.base.secrets import masked
from ideamine.base.text import parse_json
from ideamine.ideas import parsing, table
from ideamine.ideas.changes import PROJECT_CHOSEN
from ideamine.ideas.model import Idea, Lane
from ideamine.ideas.search import duplicates_among
from ideamine.interop.node_plugin.records import derived_uid
from ideamine.memory.relocation import projects_in_use

_JUST_NOW = timedelta(minutes=10)


@dataclass(frozen=True, kw_only=True)
class Capture:
    """Also the format of a file in the spool, which the hook script writes too."""

    change_id: str
    text: str
    at: str
    source: str
    folder: str | None = None
    session: str | None = None
    tags: Sequence[str] = ()
    split: bool = True
    project_chosen: bool = False
    project_name: str | None = None
    """A project that the user named, if the archive was not there to look it up in."""
    host: str | None = None
    """Set if it was typed on another device, whose folder means nothing on this one."""


def drafts_of(app: App, capture: Capture) -> dict[str, parsing.Draft]:
    """By the uid that each will have."""
    with keeping_text_if_refused(app, capture):
        texts = parsing.split_ideas(capture.text) if capture.split else [parsing.tidy(capture.text)]
    return {
        derived_uid(capture.change_id, position): parsing.Draft(
            parsing.title_of(text), text, parsing.tag_names([*parsing.tags_in(text), *capture.tags])
        )
        for position, text in enumerate(texts)
    }


def save_capture(
    app: App, capture: Capture, drafts: Mapping[str, parsing.Draft], actor: str
) -> list[Idea]:
    """Saving one capture again, by whatever route, gives the ideas from the first time."""
    project = capture.folder or None
    if project and not capture.host:
        project = app.project_at(project)
    with app.editing(Caller(change_id=capture.change_id, actor=actor), "add") as editor:
        if editor.made():
            return editor.touched()
        origin = {
            "project": project,
            PROJECT_CHOSEN: capture.project_chosen or None,
            "source": capture.source,
            "session": capture.session,
            "host": capture.host or socket.gethostname(),
            "created": capture.at,
        }
        return [editor.create(uid, vars(draft) | origin) for uid, draft in drafts.items()]


def spool(app: App, capture: Capture) -> None:
    write_json(app.home.spool / f"{capture.change_id}.json", asdict(capture))


def spooled(app: App) -> list[Path]:
    return list(app.home.spool.glob("*.json"))


def save_spooled(app: App, actor: str) -> None:
    waiting = []
    for path in spooled(app):
        try:
            stored = parse_json(patiently(path.read_bytes))
            waiting.append((TypeAdapter(Capture).validate_python(stored), path))
        except FileNotFoundError:
            continue  # Another process has just saved it.
        except ValueError:
            app.home.refused.mkdir(mode=0o700, exist_ok=True)
            with suppress(FileNotFoundError):  # Another process has just set it aside.
                move_file(path, app.home.refused / path.name)
    for capture, path in sorted(waiting, key=lambda each: each[0].at):
        with suppress(InvalidInput):  # Its text is in `refused` now.
            save_capture(app, _with_project_found(app, capture), drafts_of(app, capture), actor)
        delete_file(path)


def _with_project_found(app: App, capture: Capture) -> Capture:
    if not capture.project_name:
        return capture
    caller = Caller(folder=capture.folder, device=capture.host)
    try:
        return replace(capture, folder=app.project_named(capture.project_name, caller))
    except InvalidInput:  # Nobody is there to ask any more.
        return replace(capture, folder=None, project_chosen=False)


@contextmanager
def keeping_text_if_refused(app: App, capture: Capture) -> Iterator[None]:
    try:
        yield
    except InvalidInput as error:
        # A page keeps its draft. A prompt or a pipe is gone once it has been read.
        if not capture.text.strip() or capture.source in ("web", "box") or capture.host:
            raise
        kept = app.home.refused / f"{capture.change_id}.txt"
        write_file(kept, capture.text)
        raise InvalidInput(f"{error} Your text is in {kept}.") from None


@dataclass(frozen=True)
class Similar:
    id: int
    title: str
    lane: Lane
    to: int
    """The new idea that this earlier one resembles."""


@dataclass(frozen=True, kw_only=True)
class Saved(Reply):
    action: str
    ideas: list[ListedIdea]
    similar: list[Similar]
    past: list[str]
    """What was already built, dropped or decided against."""
    inbox: int


@operation(scope="hub", brings_news=True)
def add(
    app: App,
    caller: Caller,
    *,
    text: str,
    tags: Sequence[str] = (),
    project: str | None = None,
    split: bool = True,
    once: bool = False,
) -> Saved:
    """Save an idea, or one for each bullet of a list unless `split` is off.

    `project` defaults to the caller's folder, and an empty one means none. With `once`, a text
    that `/idea` saved in the last ten minutes is not saved again.
    """
    capture = Capture(
        change_id=caller.change_id,
        text=text,
        at=app.clock(),
        source=caller.source,
        folder=caller.folder if project is None else project,
        session=caller.session,
        tags=tags,
        split=split,
        project_chosen=bool(project),
        host=caller.device,
    )
    drafts = drafts_of(app, capture)
    try:
        comparing = app.finder.start_comparing(drafts)
        if project:
            with keeping_text_if_refused(app, capture):
                capture = replace(capture, folder=app.project_named(project, caller))
        earlier = _saved_just_now(app, text) if once else []
        ideas = earlier or save_capture(app, capture, drafts, caller.actor)
        with app.archive.read() as db:
            inbox = table.lane_counts(db)["inbox"]
    except StorageFailure as failure:
        if project:
            capture = replace(capture, folder=caller.folder, project_name=project)
        spool(app, capture)
        raise KeptForLater(f"Your idea is kept and will be added later. {failure}") from failure
    if not ideas:
        raise NotFound("That capture was saved before, and has been purged since.")
    capture_context.keep_after_reply(app, caller, ideas)
    similar = duplicates_among(alike := app.finder.alike(ideas, None if earlier else comparing))
    told = capture_history.of_ideas(app, ideas, alike, with_memory=not caller.is_remote)
    return Saved(
        action=caller.change_id,
        ideas=ideas,
        similar=[
            Similar(other.number, other.title, other.lane, to=idea.number)
            for idea in ideas
            for other in similar.get(idea.uid, ())
        ],
        past=[line for lines in told.values() for line in lines.values()],
        inbox=inbox,
        message=wording.saved(ideas, similar, told, inbox),
    )


def _saved_just_now(app: App, text: str) -> list[Idea]:
    with app.archive.read() as db:
        ideas = table.newest_since(db, shifted(app.clock(), -_JUST_NOW))
    # What Claude sends is masked, and what the user typed is not.
    recent = {masked(idea.text): idea for idea in ideas if idea.source == "hook"}
    texts = [masked(each) for each in parsing.split_ideas(text)] if recent else [text]
    return [recent[each] for each in texts] if recent.keys() >= set(texts) else []


@dataclass(frozen=True, kw_only=True)
class Alike(Reply):
    ideas: list[ListedIdea]


@operation(scope="hub")
def similar(app: App, caller: Caller, *, text: str) -> Alike:
    """Up to three ideas like a text that is still being typed."""
    indexing.refresh_ideas(app)
    return Alike(ideas=app.finder.like_draft(text, limit=3))


@dataclass(frozen=True)
class ProjectSuggestion:
    folder: str
    name: str
    ideas: int


@dataclass(frozen=True)
class Tag:
    name: str
    ideas: int


@dataclass(frozen=True, kw_only=True)
class Suggestions(Reply):
    tags: list[Tag]
    projects: list[ProjectSuggestion]
    names: dict[str, str]
    """By folder, also for the projects that only the memory knows."""
    chat_project: str | None
    """The project of the chat that was last active."""


@operation(scope="hub", internal=True)
def suggestions(app: App, caller: Caller) -> Suggestions:
    """The tags and projects to choose from, the most used first."""
    last_hook = None if caller.is_remote else activity.last(app.home, "hook")
    chat_project = project_of(last_hook.detail) if last_hook and last_hook.detail else None
    with app.archive.read() as db:
        tags, projects = table.tag_counts(db), table.project_counts(db)
        remembered = [] if caller.is_remote else projects_in_use(db)
    if chat_project:
        projects.setdefault(chat_project, 0)
    names = project_names([*projects, *remembered])
    return Suggestions(
        tags=[Tag(name, ideas) for name, ideas in tags.items()],
        projects=[
            ProjectSuggestion(folder, names[folder], ideas) for folder, ideas in projects.items()
        ],
        names=names,
        chat_project=chat_project,
    )


@dataclass(frozen=True, kw_only=True)
class Draft(Reply):
    text: str


@operation(uses_archive=False, internal=True)
def draft(app: App, caller: Caller, *, text: str | None = None) -> Draft:
    """The unsaved text of the capture box. Giving `text` replaces it."""
    path = app.home.state / "draft.txt"
    if text is None:
        return Draft(text=read_for_editing(path))
    write_file(path, text, durable=False)
    return Draft(text=text)
