"""Catching an idea, and what the capture box needs while one is typed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from ideamine.app import vector_upkeep, wording
from ideamine.app.context import App
from ideamine.app.ideas import captures
from ideamine.app.loop import capture_context, capture_history
from ideamine.app.operation import ListedIdea, Reply, operation
from ideamine.base import activity
from ideamine.base.caller import Caller
from ideamine.base.clock import shifted
from ideamine.base.errors import KeptForLater, NotFound, StorageFailure
from ideamine.base.files import write_file
from ideamine.base.projects import project_names, project_of
from ideamine.base.secrets import masked
from ideamine.ideas import parsing, table
from ideamine.ideas.finding import duplicates_among
from ideamine.ideas.model import Idea, Lane
from ideamine.memory.relocation import projects_in_use

_JUST_NOW = timedelta(minutes=10)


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
    capture = captures.Capture(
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
    drafts = captures.drafts_of(app, capture)
    try:
        comparing = app.finder.start_comparing(drafts)
        if project:
            with captures.keeping_text_if_refused(app, capture):
                capture = replace(capture, folder=app.project_named(project, caller))
        earlier = _saved_just_now(app, text) if once else []
        ideas = earlier or captures.save(app, capture, drafts, caller.actor)
        with app.archive.read() as db:
            inbox = table.lane_counts(db)["inbox"]
    except StorageFailure as failure:
        if project:
            capture = replace(capture, folder=caller.folder, project_name=project)
        captures.spool(app, capture)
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
    vector_upkeep.freshen(app)
    return Alike(ideas=app.finder.like_draft(text, limit=3))


@dataclass(frozen=True)
class Project:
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
    projects: list[Project]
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
        projects=[Project(folder, names[folder], ideas) for folder, ideas in projects.items()],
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
        return Draft(text=path.read_bytes().decode() if path.exists() else "")
    write_file(path, text, durable=False)
    return Draft(text=text)
