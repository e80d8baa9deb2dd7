"""Which idea to build, on which model, in which folder."""

import os
from dataclasses import dataclass

from ideamine.app.context import App
from ideamine.app.loop import backstory
from ideamine.app.loop.backstory import Backstory
from ideamine.app.model_calls import as_data
from ideamine.base import projects, resources
from ideamine.base.caller import Caller
from ideamine.base.errors import Conflict, NotFound
from ideamine.ideas import table, waiting
from ideamine.ideas.model import Idea
from ideamine.models.runner import CLAUDE_ALIASES


@dataclass(frozen=True)
class Plan:
    idea: Idea
    model: str
    folder: str | None
    backstory: Backstory

    @property
    def folder_exists(self) -> bool:
        return bool(self.folder and os.path.isdir(self.folder))

    def require_folder(self) -> str:
        if self.folder and self.folder_exists:
            return self.folder
        number = self.idea.number
        lack = f"{self.folder} is not on this machine" if self.folder else "it has no project"
        raise Conflict(
            f"#{number} cannot be built: {lack}. "
            f"Choose one on its ticket, or with `ideamine edit {number} --project FOLDER`."
        )

    def instructions(self) -> str:
        idea = self.idea
        task = {
            "number": idea.number,
            "title": idea.title,
            "text": idea.text,
            "brief": idea.triage.brief if idea.triage else "",
            "notes": [note.text for note in idea.notes],
            "context": self.backstory.context,
            "memory": self.backstory.memory,
        }
        return (resources.PROMPTS / "build.md").read_text(encoding="utf-8") + as_data(task)


def plan(app: App, caller: Caller, reference: int | str | None, *, here: bool = False) -> Plan:
    """For the idea that is named, else for the first in the queue."""
    current = app.folders_of(caller.folder)
    with app.archive.read() as db:
        if reference is None:
            idea = waiting.next_to_build(db, app.clock(), current, only_there=here)
        else:
            (idea,) = table.named(db, [reference])
    if idea is None:
        raise NotFound("Nothing is queued. Save an idea, or triage the inbox with `ideamine sort`.")
    model, story = model_for(app, idea), backstory.of(app, idea)
    # From a worktree of the idea's repository, the work belongs in that worktree.
    is_here = idea.project is None or idea.project in current
    if is_here and caller.folder and projects.can_be_built_in(caller.folder):
        return Plan(idea, model, caller.folder, story)
    is_project = idea.project and projects.can_be_built_in(idea.project)
    return Plan(idea, model, idea.project if is_project else None, story)


def model_for(app: App, idea: Idea) -> str:
    """By what is known today, which may be more than at its triage."""
    if route := backstory.route_of(app, idea):
        return route.model
    # It goes on a command line, and an edited ideas.json can hold anything.
    return idea.triage.model if idea.triage and idea.triage.model in CLAUDE_ALIASES else "sonnet"
