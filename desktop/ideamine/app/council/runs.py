"""The operations that list, show, cancel and delete council runs, and accept their backlogs."""

from dataclasses import dataclass, replace
from typing import Any

from ideamine.app.arguments import Limit
from ideamine.app.context import App
from ideamine.app.council import packets
from ideamine.app.council.documents import Document, document_tree
from ideamine.app.council.packets import PLANNED_AS
from ideamine.app.operation import Changed, Id, Reply, operation
from ideamine.base.caller import Caller, new_id
from ideamine.base.clock import local_time
from ideamine.base.errors import Conflict, InvalidInput, NotFound
from ideamine.base.text import clip, count
from ideamine.council import packet, runs, writing
from ideamine.council.runs import STEPS, Mode, Run, Status, Task
from ideamine.ideas import edits, table
from ideamine.ideas.model import Idea
from ideamine.interop import ideaclyst
from ideamine.notes.access import audience_of

# Each listed run is loaded whole, with its sources and its plan.
_MAX_LISTED_RUNS = 200


@dataclass(frozen=True)
class RunSummary:
    id: str
    title: str
    status: Status
    mode: Mode
    created: str


@dataclass(frozen=True, kw_only=True)
class Runs(Reply):
    runs: list[RunSummary]
    total: int
    """How many there are, also beyond the `limit`."""


@operation()
def list_runs(
    app: App, caller: Caller, *, idea: Id | None = None, limit: Limit = _MAX_LISTED_RUNS
) -> Runs:
    """List the runs, the latest first. With `idea`, those on it, and the one that it came from."""
    uid = None
    with app.archive.read() as db:
        if idea is not None:
            uid = table.resolve_references(db, [idea], removed=True)[0].uid
        total = runs.count_of(db, uid)
    latest = packets.load_runs(app, lambda db: runs.latest(db, uid, limit or total))
    message = "\n".join(map(_format_run, latest))
    if len(latest) < total:
        message += (
            f"\nThese are the latest {len(latest):,} of {total:,}. `ideamine runs --all` lists all."
        )
    return Runs(
        total=total,
        runs=[_summarize(run) for run in latest],
        message=message or "No runs. `ideamine council NUMBER` plans an idea.",
    )


@dataclass(frozen=True)
class StepState:
    title: str
    model: str | None
    """The model that took the step, once it is done."""
    is_under_way: bool


@dataclass(frozen=True)
class BacklogItem:
    title: str
    idea: int | None
    """The number of the idea that was made of it."""


@dataclass(frozen=True, kw_only=True)
class RunDetails(Document):
    run: dict[str, Any]
    """The run in the shape of IdeaClyst's `run.json`."""
    summary: RunSummary
    error: str | None
    job: str
    folder: str
    idea: int | None
    """The number of the idea that the run plans."""
    steps: list[StepState]
    documents: list[str]
    backlog: list[BacklogItem]


@operation()
def show_run(
    app: App, caller: Caller, *, run: str, document: str = packet.PLAN, formatted: bool = False
) -> RunDetails:
    """Show how far a run has come, and one of its documents."""
    stored = packets.require_run(app, run)
    documents = packets.documents_with_edits(app, stored)
    name = next((name for name in documents if name.lower() == document.lower()), None)
    if name is None:
        raise NotFound(f"That run has no {clip(document, 40)!r}. It has {', '.join(documents)}.")
    if not app.notes.access(audience_of(caller)).allows(packet.document_path(stored, name)):
        raise Conflict(f"{name} is private or excluded, so no model is given it.")

    with app.archive.read() as db:
        ideas = table.by_uids(db, [stored.idea or "", *stored.filed.values()])
    number_by_uid = {idea.uid: idea.number for idea in ideas if not idea.removed}
    backlog = [
        BacklogItem(task.title, number_by_uid.get(stored.filed.get(item, "")))
        for item, task in _numbered_backlog(stored).items()
    ]
    return RunDetails(
        run=ideaclyst.as_record(stored, documents),
        summary=_summarize(stored),
        error=stored.error,
        job=stored.job,
        folder=packets.absolute_folder(app, stored),
        idea=number_by_uid.get(stored.idea or ""),
        steps=_step_states(stored),
        documents=list(documents),
        backlog=backlog,
        tree=document_tree(documents[name], formatted),
        message=documents[name],
    )


@operation()
def cancel_run(app: App, caller: Caller, *, run: str) -> Reply:
    """End a run. The steps that are done are kept."""
    stored = packets.require_run(app, run)
    if stored.status != "running":
        raise Conflict(f"That run is {stored.status} already.")
    app.jobs.cancel(stored.job)
    return Reply(message="Cancelled. The finished steps are kept.")


@operation()
def delete_run(app: App, caller: Caller, *, run: str) -> Reply:
    """Delete a run and its packet, except for documents that you have edited."""
    stored = packets.require_run(app, run)
    if stored.status == "running":
        raise Conflict("That run is still running. Cancel it first.")
    edited = packets.delete(app, stored)
    lines = [f"Deleted the run “{clip(stored.brief.title, 60)}”."]
    lines += [f"Kept {path}, which you have edited." for path in edited]
    return Reply(message="\n".join(lines))


@operation()
def accept_backlog(app: App, caller: Caller, *, run: str, items: list[int] = []) -> Changed:  # noqa: B006
    """Make ideas of these items of a run's backlog, or of all. None is saved twice."""
    stored = packets.require_run(app, run)
    tasks = _numbered_backlog(stored)
    if stored.status == "running":
        raise Conflict("That run has not finished its plan yet.")
    if not tasks or any(item not in tasks for item in items):
        raise InvalidInput(f"That run has a backlog of {count(len(tasks), 'item')}.")

    with app.editing(caller, "add") as editor:
        # Read again inside the transaction, or two requests could both file an item.
        stored = runs.ROWS.get(editor.db, id=stored.id) or stored
        parent = table.by_uid(editor.db, stored.idea or "")
        if parent:
            origin = f"From the plan for #{parent.number}: {stored.folder}"
        else:
            origin = f"From the plan: {stored.folder}"
        naming = [parent] if parent else []

        filed = dict(stored.filed)
        for item in sorted(set(items or tasks)):
            existing = table.by_uid(editor.db, filed.get(item, ""))
            if existing and not existing.removed:
                continue
            values = _idea_values(tasks[item], parent)
            values |= edits.annotate(origin, editor.now, naming=naming)
            filed[item] = editor.create(new_id(), values).uid
        runs.ROWS.put(editor.db, replace(stored, filed=filed))

        # Taken before the parent is edited, so that these are only the new ideas.
        created = editor.changed_ideas()
        if parent and created:
            numbers = ", ".join(f"#{idea.number}" for idea in created)
            editor.edit(parent, edits.annotate(PLANNED_AS + numbers, editor.now, naming=created))

    lines = [f"💡 Saved #{idea.number} · {idea.title}" for idea in created]
    message = "\n".join(lines) or "They are all ideas already."
    if not created and len(items) == 1:
        message = "It is an idea already."
    return Changed(action=caller.change_id, ideas=created, message=message)


def _summarize(run: Run) -> RunSummary:
    return RunSummary(run.id, run.brief.title, run.status, run.mode, run.created)


def _format_run(run: Run) -> str:
    title = clip(run.brief.title, 60)
    return f"{run.id}  {local_time(run.created)}  {run.status:<11} {run.mode:<9} {title}"


def _numbered_backlog(run: Run) -> dict[int, Task]:
    """Returns the backlog's items by the number that the plan shows, from 1."""
    if not run.plan:
        return {}
    return dict(enumerate(run.plan.backlog, 1))


def _step_states(run: Run) -> list[StepState]:
    """Returns the state of each step. A worksheet and an imported run have no steps."""
    if run.mode not in ("council", "one-model"):
        return []
    # No step is under way until the research, if the brief asks for one, is done.
    is_deliberating = run.status == "running" and bool(run.research) == run.brief.research
    states = []
    for step in STEPS.values():
        result = run.steps.get(step.name)
        if result:
            states.append(StepState(step.title, result.model, is_under_way=False))
        else:
            states.append(StepState(step.title, None, is_deliberating and step in run.ready_steps))
    return states


def _idea_values(task: Task, parent: Idea | None) -> dict[str, Any]:
    """Returns the fields of a backlog item's idea, which inherits its parent's project and tags."""
    values: dict[str, Any] = {
        "title": clip(task.title, 90),
        "text": f"{task.title}\n{writing.as_text(task.detail)}".strip(),
        "project": None,
        "tags": [],
        "source": "council",
    }
    if parent:
        values["project"] = parent.project
        values["tags"] = list(parent.tags)
    return values
