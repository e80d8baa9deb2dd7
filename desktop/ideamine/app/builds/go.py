"""Chooses an idea, a model and a folder, and hands the idea to Claude Code."""

import os
from dataclasses import dataclass, replace

from ideamine.app.builds import reports
from ideamine.app.builds.reports import model_for
from ideamine.app.context import App
from ideamine.app.ideas import backstory, edits, triage, wording
from ideamine.app.ideas.backstory import Backstory
from ideamine.app.jobs import JobReply, as_job
from ideamine.app.models import calls
from ideamine.app.models.calls import as_data
from ideamine.app.operation import Id, ListedIdea, operation
from ideamine.base import projects, resources
from ideamine.base.caller import Caller, new_id
from ideamine.base.errors import Conflict, NotFound
from ideamine.base.files import read_text
from ideamine.base.processes import own_command
from ideamine.base.text import clip
from ideamine.ideas import table, waiting
from ideamine.ideas.model import Idea
from ideamine.integrations import terminals
from ideamine.models.claude_cli import ClaudeCli
from ideamine.models.runner import ModelFailure
from ideamine.store.jobs import Progress

_MOST_TRIAGED = 10 * triage.BATCH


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
        return read_text(resources.PROMPTS / "build.md") + as_data(task)


def make_plan(app: App, caller: Caller, reference: int | str | None, *, here: bool = False) -> Plan:
    """For the idea that is named, else for the first in the queue."""
    current = app.folders_of(caller.folder)
    with app.archive.read() as db:
        if reference is None:
            idea = waiting.next_to_build(db, app.clock(), current, only_there=here)
        else:
            (idea,) = table.named(db, [reference])
    if idea is None:
        raise NotFound("Nothing is queued. Save an idea, or triage the inbox with `ideamine sort`.")
    model, story = model_for(app, idea), backstory.backstory_of(app, idea)
    # From a worktree of the idea's repository, the work belongs in that worktree.
    is_here = idea.project is None or idea.project in current
    if is_here and caller.folder and projects.can_be_built_in(caller.folder):
        return Plan(idea, model, caller.folder, story)
    is_project = idea.project and projects.can_be_built_in(idea.project)
    return Plan(idea, model, idea.project if is_project else None, story)


@dataclass(frozen=True, kw_only=True)
class Build(JobReply):
    idea: ListedIdea | None = None
    model: str | None = None
    folder: str | None = None
    instructions: str | None = None
    """For a session that builds it."""


@operation(tag="models")
def plan_build(
    app: App, caller: Caller, *, id: Id | None = None, here: bool = False, strict: bool = False
) -> Build:
    """The idea to build, its model and its folder. With `strict`, the folder has to exist."""
    plan = make_plan(app, caller, id, here=here)
    if strict:
        plan.require_folder()
    place = (
        f"{plan.folder} ({'exists' if plan.folder_exists else 'missing'})"
        if plan.folder
        else "none"
    )
    advice = f"recommended model: {plan.model}\nproject dir: {place}"
    return Build(
        idea=plan.idea,
        model=plan.model,
        folder=plan.folder,
        instructions=plan.instructions(),
        message=f"{wording.in_full(plan.idea)}{plan.backstory.text}\n\n{advice}",
    )


@operation(internal=True, tag="models")
def begin_build(app: App, caller: Caller, *, id: Id | None = None, session: str) -> Build:
    """Start an idea that is about to be built in a new chat, and follow that chat."""
    plan = make_plan(app, caller, id)
    in_the_chat = replace(caller, folder=plan.require_folder(), session=session)
    started = edits.update(app, caller, id=plan.idea.uid, status="doing")
    reports.begin(app, plan.idea, plan.model, in_the_chat, has_own_chat=True)
    return Build(
        idea=started.ideas[0],
        model=plan.model,
        folder=plan.folder,
        instructions=plan.instructions(),
        message=started.message,
    )


@operation(internal=True, tag="models", runs="in_caller")
def triage_for_build(app: App, caller: Caller, *, id: Id | None = None) -> JobReply:
    """Triage what a build needs: the idea that is named if it is new, or else the inbox."""
    return as_job(
        app,
        "sort",
        lambda progress: JobReply(message=_triage_first(app, caller, id, progress)),
        wait=True,
        started=JobReply(),
    )


@operation(tag="models", runs="in_caller")
def go(app: App, caller: Caller, *, id: Id | None = None, wait: bool = True) -> Build:
    """Triage what is new, then open Claude Code in a new terminal to build an idea."""

    def work(progress: Progress) -> Build:
        ClaudeCli(app.settings).program()
        failure = None
        try:
            _triage_first(app, caller, id, progress)
        except ModelFailure as error:
            if error.outcome == "cancelled":
                raise
            failure = error
        try:
            plan = make_plan(app, caller, id)
        except NotFound as nothing:
            raise failure or nothing from None
        idea, folder = plan.idea, plan.require_folder()
        home = str(app.home.folder)
        terminals.open_with(own_command("--home", home, "go", str(idea.number), "--opened"), folder)
        started = edits.update(
            app, replace(caller, change_id=new_id()), id=idea.uid, status="doing"
        )
        which = f"#{idea.number} {clip(idea.title, 60)}"
        message = f"Opened Claude Code ({plan.model}) in {folder} for {which}"
        message += f"\nNew ideas were not triaged: {failure}" if failure else ""
        return Build(idea=started.ideas[0], model=plan.model, folder=folder, message=message)

    return as_job(app, "go", work, wait=wait, started=Build())


def _triage_first(app: App, caller: Caller, reference: Id | None, progress: Progress) -> str:
    with app.archive.read() as db:
        only = [] if reference is None else [table.named(db, [reference])[0].uid]
    result = triage.run(app, caller, progress, limit=_MOST_TRIAGED, only=only)
    judged = wording.numbers([idea.number for idea in result.ideas])
    return f"Triaged {judged} ({calls.spent(result)})." if judged else ""
