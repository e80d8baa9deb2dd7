"""Chooses an idea, a model and a folder, and hands the idea to Claude Code."""

import os
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from ideamine.app.builds import reports
from ideamine.app.context import App
from ideamine.app.ideas import backstory, claims, lists, triage, wording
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

# Before a build, at most this many new ideas are triaged.
_MAX_TRIAGED = 10 * triage.BATCH_SIZE


@dataclass(frozen=True)
class BuildPlan:
    """Which idea is built, by which model and in which folder."""

    idea: Idea
    model: str
    folder: str | None
    backstory: Backstory

    @property
    def folder_exists(self) -> bool:
        return bool(self.folder and os.path.isdir(self.folder))

    def require_folder(self) -> str:
        """Returns the folder. Raises Conflict if there is none, or if it is not on this machine."""
        if self.folder and self.folder_exists:
            return self.folder
        number = self.idea.number
        if self.folder:
            reason = f"{self.folder} is not on this machine"
        else:
            reason = "it has no project"
        problem = f"#{number} cannot be built: {reason}. Choose one on its ticket"
        raise Conflict(
            f"{problem}, or with `ideamine edit {number} --project FOLDER`.", on_page=f"{problem}."
        )

    def instructions(self, app: App) -> str:
        """Returns the prompt that has Claude build the idea."""
        task = describe_task(self.idea, self.backstory, app.pictures.for_a_model)
        return read_text(resources.PROMPTS / "build.md") + as_data(task)


def describe_task(
    idea: Idea, story: Backstory, locate: Callable[[str], Path | None]
) -> dict[str, object]:
    """Returns what the model that builds an idea is told of it. `locate` finds a picture by id."""
    task: dict[str, object] = {
        "number": idea.number,
        "title": idea.title,
        "text": idea.text,
        "brief": idea.triage.brief if idea.triage else "",
        "notes": [note.text for note in idea.notes],
        "context": story.context,
        "memory": story.memory,
    }
    if idea.attachments:
        task["pictures"] = [
            {"name": picture.name, "file": str(locate(picture.id) or "") or None}
            for picture in idea.attachments
        ]
    return task


@dataclass(frozen=True, kw_only=True)
class BuildReply(JobReply):
    idea: ListedIdea | None = None
    model: str | None = None
    folder: str | None = None
    instructions: str | None = None
    """The prompt for the chat that builds it."""
    pictures: Sequence[str] = ()
    """The files that the prompt names, which that chat has to read."""


@operation(tag="models")
def plan_build(
    app: App, caller: Caller, *, id: Id | None = None, here: bool = False, strict: bool = False
) -> BuildReply:
    """Show the idea to build, its model and its folder. With `strict`, the folder has to exist."""
    plan = _make_plan(app, caller, id, here=here)
    if strict:
        plan.require_folder()
    if not plan.folder:
        place = "none"
    elif plan.folder_exists:
        place = f"{plan.folder} (exists)"
    else:
        place = f"{plan.folder} (missing)"
    described = wording.in_full(plan.idea) + wording.pictures(plan.idea, app.pictures.for_a_model)
    advice = f"recommended model: {plan.model}\nproject dir: {place}"
    return BuildReply(
        idea=plan.idea,
        model=plan.model,
        folder=plan.folder,
        instructions=plan.instructions(app),
        pictures=_picture_files(app, plan.idea),
        message=f"{described}{plan.backstory.text}\n\n{advice}",
    )


@operation(internal=True, tag="models")
def begin_build(app: App, caller: Caller, *, id: Id | None = None, session: str) -> BuildReply:
    """Claim an idea that is about to be built in a new chat, and follow that chat."""
    plan = _claim_plan(app, caller, id, session)
    build_chat = replace(caller, folder=plan.folder, session=session)
    reports.begin_report(app, plan.idea, plan.model, build_chat, has_own_chat=True)
    return BuildReply(
        idea=plan.idea,
        model=plan.model,
        folder=plan.folder,
        instructions=plan.instructions(app),
        pictures=_picture_files(app, plan.idea),
        message=wording.updated([plan.idea], moved=True, noted=False),
    )


@operation(internal=True, tag="models", runs="in_caller")
def triage_for_build(app: App, caller: Caller, *, id: Id | None = None) -> JobReply:
    """Triage what a build needs: the idea that is named if it is new, or else the inbox."""

    def work(progress: Progress) -> JobReply:
        return JobReply(message=_triage_first(app, caller, id, progress))

    return as_job(app, "sort", work, wait=True, started=JobReply())


@operation(tag="models", runs="in_caller")
def go(app: App, caller: Caller, *, id: Id | None = None, wait: bool = True) -> BuildReply:
    """Triage what is new, then open Claude Code in a new terminal to build an idea."""
    work = partial(_open_build, app, caller, id)
    return as_job(app, "go", work, wait=wait, started=BuildReply())


def _picture_files(app: App, idea: Idea) -> list[str]:
    files = (app.pictures.for_a_model(picture.id) for picture in idea.attachments)
    return [str(file) for file in files if file]


def _open_build(app: App, caller: Caller, reference: Id | None, progress: Progress) -> BuildReply:
    """Does the work of `go`."""
    # This raises if Claude Code is missing, before a triage is paid for.
    ClaudeCli(app.settings).program()

    # A failed triage does not stop the build of an idea that is queued already.
    triage_failure = None
    triaged = ""
    try:
        triaged = _triage_first(app, caller, reference, progress)
    except ModelFailure as failure:
        if failure.outcome == "cancelled":
            raise
        triage_failure = failure
    # The triage has used the caller's change id, and is not to be taken back with the claim.
    caller = replace(caller, change_id=new_id())
    session = str(uuid.uuid4())
    try:
        plan = _claim_plan(app, caller, reference, session)
    except NotFound as not_found:
        # If the triage failed, that is the likely reason why nothing is queued.
        raise triage_failure or not_found from None

    # The new terminal runs `ideamine go` again, which starts the chat that has the claim.
    idea = plan.idea
    folder = plan.require_folder()
    again = ("go", str(idea.number), "--opened", "--session", session)
    try:
        terminals.open_with(
            own_command("--home", str(app.home.folder), *again), folder, "ideamine go"
        )
    except Exception:
        claims.take_back(app, caller, idea.uid, session)
        raise

    title = clip(idea.title, 60)
    message = f"Opened Claude Code ({plan.model}) in {folder} for #{idea.number} {title}"
    if triaged:
        message += f"\n{triaged}"
    if triage_failure:
        message += f"\nNew ideas were not triaged: {triage_failure}"
    return BuildReply(idea=idea, model=plan.model, folder=folder, message=message)


def _claim_plan(app: App, caller: Caller, reference: Id | None, session: str) -> BuildPlan:
    """Plans a build, and claims its idea for the chat `session`.

    With no idea named, one that another has just taken is passed over for the next in the queue.
    """
    refused: set[str] = set()
    while True:
        plan = _make_plan(app, caller, reference)
        plan.require_folder()
        uid = plan.idea.uid
        try:
            idea = claims.take(app, caller, uid, "chat", session, only_queued=reference is None)
        except Conflict:
            # It comes up again if the hub's change has not arrived, and would do so for ever.
            if reference is not None or uid in refused:
                raise
            refused.add(uid)
        else:
            return replace(plan, idea=idea)


def _make_plan(
    app: App, caller: Caller, reference: int | str | None, *, here: bool = False
) -> BuildPlan:
    """Plans the build of the idea that is named, or else of the next in the queue."""
    current = app.project_folders(caller.folder)
    with app.archive.read() as db:
        if reference is None:
            idea = waiting.next_to_build(db, app.clock(), current, only_there=here)
        else:
            (idea,) = table.resolve_references(db, [reference])
    if idea is None:
        raise NotFound(lists.why_none_is_next(app, caller, here=here))
    model = reports.choose_model(app, idea)
    story = backstory.load_backstory(app, idea)
    # From a worktree of the idea's repository, the work belongs in that worktree.
    is_here = idea.project is None or idea.project in current
    if is_here and caller.folder and projects.can_be_built_in(caller.folder):
        return BuildPlan(idea, model, caller.folder, story)
    if idea.project and projects.can_be_built_in(idea.project):
        return BuildPlan(idea, model, idea.project, story)
    return BuildPlan(idea, model, None, story)


def _triage_first(app: App, caller: Caller, reference: Id | None, progress: Progress) -> str:
    """Triages the idea that is named, or else the inbox. Returns a message if it judged any."""
    now = app.clock()
    with app.archive.read() as db:
        if reference is not None:
            ideas = table.resolve_references(db, [reference])
        else:
            # Or each build would pay for another part of an imported backlog.
            ideas = waiting.next_to_judge(db, now, _MAX_TRIAGED, with_imported=False)
            if not ideas and not waiting.next_to_build(db, now, (), only_there=False):
                ideas = waiting.next_to_judge(db, now, triage.BATCH_SIZE)
    if not ideas:
        return ""
    result = triage.run(app, caller, progress, limit=len(ideas), only=[idea.uid for idea in ideas])
    if not result.ideas:
        return ""
    judged = wording.numbers([idea.number for idea in result.ideas])
    return " ".join([f"Triaged {judged} ({calls.format_spending(result)}).", *result.problems])
