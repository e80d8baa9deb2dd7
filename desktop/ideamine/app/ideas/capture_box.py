"""What a capture box needs while the user types: similar ideas, completions, and its draft."""

import os
from contextlib import suppress
from dataclasses import asdict, dataclass, field

from pydantic import TypeAdapter

from ideamine.app import indexing
from ideamine.app.context import App
from ideamine.app.ideas.pictures import Upload
from ideamine.app.operation import ListedIdea, Reply, operation
from ideamine.base import activity
from ideamine.base.caller import Caller
from ideamine.base.files import read_for_editing, write_file, write_json
from ideamine.base.projects import project_names, project_of
from ideamine.ideas import parsing, repositories, table
from ideamine.memory.relocation import projects_in_use


@dataclass(frozen=True, kw_only=True)
class SimilarIdeasReply(Reply):
    ideas: list[ListedIdea]


@operation(scope="hub")
def similar(app: App, caller: Caller, *, text: str) -> SimilarIdeasReply:
    """Find up to three ideas that resemble a text that is still being typed."""
    indexing.refresh_ideas(app)
    return SimilarIdeasReply(ideas=app.finder.similar_to_draft(text, limit=3))


@dataclass(frozen=True)
class ProjectSuggestion:
    """A project, and how many ideas it has."""

    folder: str
    name: str
    ideas: int


@dataclass(frozen=True)
class Tag:
    """A tag, and how many ideas have it."""

    name: str
    ideas: int


@dataclass(frozen=True, kw_only=True)
class Suggestions(Reply):
    tags: list[Tag]
    projects: list[ProjectSuggestion]
    names: dict[str, str]
    """Each project's name by its folder, also for the projects that only the memory knows."""
    chat_project: str | None
    """The project of the chat that was last active."""


@operation(scope="hub", internal=True)
def suggestions(app: App, caller: Caller, *, to_type: bool = False) -> Suggestions:
    """List the tags and projects to choose from, the most used first.

    `to_type` adds the projects without ideas, and leaves out any tag that a text cannot name.
    """
    # Another device learns nothing of this machine's chats or memory.
    chat_project = None if caller.is_remote else _last_chat_project(app)
    with app.archive.read() as db:
        tag_counts = table.tag_counts(db)
        project_counts = table.project_counts(db)
        memory_projects = [] if caller.is_remote else projects_in_use(db)
        known_repositories = repositories.folders(db) if to_type and not caller.is_remote else []
    if chat_project:
        project_counts.setdefault(chat_project, 0)  # It is offered even before its first idea.
    if to_type:
        without_ideas = {*memory_projects, *known_repositories} - set(project_counts)
        project_counts |= dict.fromkeys(filter(os.path.isdir, sorted(without_ideas)), 0)
        # Such as "fff", which release 1.0.0 made of a colour.
        tag_counts = {tag: ideas for tag, ideas in tag_counts.items() if parsing.tags_in(f"#{tag}")}
    names = project_names([*project_counts, *memory_projects])
    return Suggestions(
        tags=[Tag(name, ideas) for name, ideas in tag_counts.items()],
        projects=[
            ProjectSuggestion(folder, names[folder], ideas)
            for folder, ideas in project_counts.items()
        ],
        names=names,
        chat_project=chat_project,
    )


def _last_chat_project(app: App) -> str | None:
    last_hook = activity.last(app.home, "hook")
    if last_hook and last_hook.detail:
        return project_of(last_hook.detail)  # A hook's detail is the folder of its chat.
    return None


@dataclass(frozen=True)
class DraftDetails:
    """What a draft has besides its text."""

    project: str | None = None
    """The folder of the project that was picked. Empty is no project, and None no choice yet."""
    pictures: list[Upload] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Draft(Reply):
    text: str
    details: DraftDetails


@operation(uses_archive=False, internal=True)
def draft(
    app: App, caller: Caller, *, text: str | None = None, details: DraftDetails | None = None
) -> Draft:
    """Read the unsaved idea of the capture box, or replace it with `text` and `details`."""
    text_file = app.home.state / "draft.txt"
    details_file = app.home.state / "draft.json"
    if text is None:
        details = DraftDetails()
        with suppress(ValueError):  # There is none, or a crash has cut it short.
            details = TypeAdapter(DraftDetails).validate_json(read_for_editing(details_file))
        return Draft(text=read_for_editing(text_file), details=details)
    details = details or DraftDetails()
    write_file(text_file, text)
    # These are only a few clicks, so the box does not wait for the disk twice.
    write_json(details_file, asdict(details), durable=False)
    return Draft(text=text, details=details)
