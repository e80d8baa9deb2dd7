"""Reading the council's runs, and accepting their backlogs."""

from dataclasses import dataclass, replace
from typing import Any

from ideamine.app.arguments import Document, tree_of
from ideamine.app.context import App
from ideamine.app.council import packets
from ideamine.app.council.packets import PLANNED_AS
from ideamine.app.ideas import wording
from ideamine.app.operation import Changed, Id, Reply, operation
from ideamine.base.caller import Caller, new_id
from ideamine.base.clock import local_time
from ideamine.base.errors import Conflict, InvalidInput, NotFound
from ideamine.base.text import clip, count
from ideamine.council import packet, runs, writing
from ideamine.council.runs import STEPS, Mode, Run, Status
from ideamine.ideas import edits, table
from ideamine.interop import ideaclyst
from ideamine.notes.access import audience_of

_MOST_LISTED = 200


@dataclass(frozen=True)
class Summary:
    id: str
    title: str
    status: Status
    mode: Mode
    created: str

    @classmethod
    def of(cls, run: Run) -> "Summary":
        return cls(run.id, run.brief.title, run.status, run.mode, run.created)


@dataclass(frozen=True, kw_only=True)
class Runs(Reply):
    runs: list[Summary]


@operation()
def list_runs(app: App, caller: Caller, *, idea: Id | None = None) -> Runs:
    """The latest first. With `idea`, those on it, and the one that it came from."""
    with app.archive.read() as db:
        uid = None if idea is None else table.named(db, [idea], removed=True)[0].uid
    found = packets.load_runs(app, lambda db: runs.latest(db, uid, _MOST_LISTED))
    lines = [
        f"{r.id}  {local_time(r.created)}  {r.status:<11} {r.mode:<9} {clip(r.brief.title, 60)}"
        for r in found
    ]
    return Runs(
        runs=list(map(Summary.of, found)),
        message="\n".join(lines) or "No runs. `ideamine council NUMBER` plans an idea.",
    )


@dataclass(frozen=True)
class StepState:
    title: str
    model: str | None
    """Once it is done."""
    is_under_way: bool


@dataclass(frozen=True)
class BacklogItem:
    title: str
    idea: int | None


@dataclass(frozen=True, kw_only=True)
class RunDetails(Document):
    run: dict[str, Any]
    """In the shape of IdeaClyst's `run.json`."""
    summary: Summary
    error: str | None
    job: str
    folder: str
    idea: int | None
    steps: list[StepState]
    documents: list[str]
    backlog: list[BacklogItem]


@operation()
def show_run(
    app: App, caller: Caller, *, run: str, document: str = packet.PLAN, formatted: bool = False
) -> RunDetails:
    """How far a run has come, and one of its documents."""
    found = packets.run_called(app, run)
    documents = packets.current_documents(app, found)
    name = next((each for each in documents if each.lower() == document.lower()), None)
    if name is None:
        raise NotFound(f"That run has no {clip(document, 40)!r}. It has {', '.join(documents)}.")
    text = documents[name]
    if not app.notes.access(audience_of(caller)).allows(packet.path_of(found, name)):
        raise Conflict(f"{name} is private or excluded, so no model is given it.")
    with app.archive.read() as db:
        ideas = table.by_uids(db, [found.idea or "", *found.filed.values()])
    numbers = {idea.uid: idea.number for idea in ideas if not idea.removed}
    is_deliberating = found.status == "running" and bool(found.research) == found.brief.research
    steps = [
        StepState(
            step.title,
            done.model if (done := found.steps.get(step.name)) else None,
            is_deliberating and step in found.ready_steps,
        )
        for step in (STEPS.values() if found.mode in ("council", "one-model") else ())
    ]
    tasks = enumerate(found.plan.backlog if found.plan else (), 1)
    return RunDetails(
        run=ideaclyst.as_record(found, documents),
        summary=Summary.of(found),
        error=found.error,
        job=found.job,
        folder=packets.folder_of(app, found),
        idea=numbers.get(found.idea or ""),
        steps=steps,
        documents=list(documents),
        backlog=[BacklogItem(t.title, numbers.get(found.filed.get(n, ""))) for n, t in tasks],
        tree=tree_of(text, formatted),
        message=text,
    )


@operation()
def cancel_run(app: App, caller: Caller, *, run: str) -> Reply:
    """End a run. The steps that are done are kept."""
    if (found := packets.run_called(app, run)).status != "running":
        raise Conflict(f"Run {found.id} is {found.status} already.")
    app.jobs.cancel(found.job)
    return Reply(message="Cancelled.")


@operation()
def delete_run(app: App, caller: Caller, *, run: str) -> Reply:
    """Delete a run and its packet, but for documents that you have edited."""
    if (found := packets.run_called(app, run)).status == "running":
        raise Conflict(f"Run {found.id} is running. Cancel it first.")
    kept = (f"Kept {path}, which you have edited." for path in packets.delete(app, found))
    return Reply(message="\n".join([f"Deleted run {found.id}.", *kept]))


@operation()
def accept_backlog(app: App, caller: Caller, *, run: str, items: list[int] = []) -> Changed:  # noqa: B006
    """Make ideas of these items of a run's backlog, or of all. None is saved twice."""
    found = packets.run_called(app, run)
    tasks = dict(enumerate(found.plan.backlog if found.plan else (), 1))
    if found.status == "running" or not tasks or not tasks.keys() >= set(items):
        raise InvalidInput(f"That run has a backlog of {count(len(tasks), 'item')}.")
    with app.editing(caller, "add") as editor:
        found = runs.ROWS.get(editor.db, id=found.id) or found
        parent, filed = table.by_uid(editor.db, found.idea or ""), dict(found.filed)
        origin = f"From the plan{f' for #{parent.number}' if parent else ''}: {found.folder}"
        for number in sorted(set(items)) or tasks:
            if (earlier := table.by_uid(editor.db, filed.get(number, ""))) and not earlier.removed:
                continue
            values = {
                "title": clip(tasks[number].title, 90),
                "text": f"{tasks[number].title}\n{writing.as_text(tasks[number].detail)}".strip(),
                "project": parent and parent.project,
                "tags": list(parent.tags) if parent else [],
                "source": "council",
            }
            filed[number] = editor.create(new_id(), values | edits.annotate(origin, editor.now)).uid
        runs.ROWS.put(editor.db, replace(found, filed=filed))
        ideas = editor.touched()
        named = wording.numbers([idea.number for idea in ideas])
        if parent and ideas:
            editor.edit(parent, edits.annotate(PLANNED_AS + named, editor.now))
    saved = (f"💡 Saved #{idea.number} · {idea.title}" for idea in ideas)
    message = "\n".join(saved) or "They are all ideas already."
    return Changed(action=caller.change_id, ideas=ideas, message=message)
