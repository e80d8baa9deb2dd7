"""Convening the council, and what is done with its runs."""

from dataclasses import dataclass, replace
from typing import Annotated

from pydantic import Field

from ideamine.app.arguments import Words
from ideamine.app.context import App
from ideamine.app.council import packets, run_steps, web_research
from ideamine.app.council.packets import PLANNED_AS
from ideamine.app.council.run_steps import Estimate, Seating
from ideamine.app.jobs import JobReply, as_job
from ideamine.app.loop import capture_context, relevant_memory
from ideamine.app.operation import Id, operation
from ideamine.base.caller import Caller, new_id
from ideamine.base.errors import Conflict, InvalidInput
from ideamine.base.limits import IDEA_CHARACTERS
from ideamine.base.secrets import masked
from ideamine.base.text import clip, cut
from ideamine.council import packet, runs
from ideamine.council.runs import Brief, Goal, Mode, Run, Status
from ideamine.ideas import table
from ideamine.ideas.model import Idea
from ideamine.store.jobs import Progress

_SHORTEST_IDEA, _LONGEST_IDEA = 10, 20_000
_DECISIONS, _DECISION_CHARACTERS = 12, 3_000
_MODES: dict[Mode, str] = {
    "council": "",
    "one-model": " One model takes both seats.",
    "offline": " No model takes part, so it is a worksheet.",
}


@dataclass(frozen=True, kw_only=True)
class Convened(JobReply):
    run: str = ""
    status: Status | None = None
    mode: Mode
    folder: str = ""
    estimate: Estimate | None = None
    topic: str = ""


@operation()
def council(
    app: App,
    caller: Caller,
    *,
    id: Id | None = None,
    title: Words = "",
    idea: Annotated[str, Field(max_length=IDEA_CHARACTERS)] = "",
    goal: Goal = "plan",
    customer: Words = "",
    constraints: Words = "",
    stack: Words = "",
    competitors: Annotated[list[Words], Field(max_length=10)] = [],  # noqa: B006
    research: bool = False,
    topic: Words = "",
    offline: bool = False,
    estimate: bool = False,
    wait: bool = True,
) -> Convened:
    """Have two models argue over idea `id`, or a new one. With `estimate`, only tell the cost."""
    with app.archive.read() as db:
        ticket = None if id is None else table.named(db, [id])[0]
    if ticket:
        notes = [note.text for note in ticket.notes if not note.text.startswith(PLANNED_AS)]
        title, idea = title or ticket.title, "\n\n".join(filter(None, [ticket.text, *notes, idea]))
    elif not title.strip() or len(idea.strip()) < _SHORTEST_IDEA:
        raise InvalidInput(
            "Give an idea's number, or a title and an idea of 10 characters or more."
        )
    if offline and research:
        raise InvalidInput("Research needs the network. Leave out either it or offline.")
    # A packet is made to be passed on, and its folder is named after the title.
    brief = Brief(
        title=clip(masked(title), 200),
        idea=cut(masked(idea.strip()), _LONGEST_IDEA),
        goal=goal,
        customer=masked(customer.strip()),
        constraints=masked(constraints.strip()),
        stack=masked(stack.strip()),
        competitors=[url if "://" in url else f"https://{url}" for url in competitors if url],
        research=research,
        topic=(clip(topic, 200) or web_research.topic_of(title)) if research else "",
    )
    seats = {} if offline else run_steps.seating(app)
    if estimate:
        return _estimated(app, brief, seats)
    return _start(app, _new_run(app, brief, ticket, seats), seats, wait)


@operation()
def run_again(
    app: App, caller: Caller, *, run: str, estimate: bool = False, wait: bool = True
) -> Convened:
    """A new run on the same brief, with what has changed in the plan."""
    earlier, seats = packets.run_called(app, run), run_steps.seating(app)
    with app.archive.read() as db:
        ticket = table.by_uid(db, earlier.idea or "")
    brief = earlier.brief
    brief = (
        replace(brief, topic=brief.topic or web_research.topic_of(brief.title))
        if brief.research
        else brief
    )
    if estimate:
        return _estimated(app, brief, seats)
    return _start(
        app, replace(_new_run(app, brief, ticket, seats), earlier=earlier.id), seats, wait
    )


@operation()
def resume_run(app: App, caller: Caller, *, run: str, wait: bool = True) -> Convened:
    """Go on from the step that failed. Those that are done are not paid for again."""
    stopped = packets.run_called(app, run)
    if stopped.status in ("running", "completed") or stopped.mode == "imported":
        raise Conflict(f"Run {stopped.id} is {stopped.status}. `ideamine runs again` repeats it.")
    seats = {} if stopped.mode == "offline" else run_steps.seating(app)
    if not seats and stopped.mode != "offline":
        raise Conflict("No model has a login or a key. See Settings → Models.")
    # Once one model has spoken for both, the packet has to go on saying so.
    mode: Mode | None = "one-model" if stopped.steps and stopped.mode == "one-model" else None
    return _start(app, replace(stopped, mode=mode or run_steps.mode_of(app, seats)), seats, wait)


def _new_run(app: App, brief: Brief, ticket: Idea | None, seats: Seating) -> Run:
    project, now = ticket.project if ticket else None, app.clock()
    about = f"{brief.title}\n{brief.idea}"
    known = relevant_memory.bearing_on(app, about, project, relevant_memory.FOR_A_BUILD)
    decided = relevant_memory.latest_decisions(app, project, _DECISIONS)
    known += relevant_memory.within(app, decided, _DECISION_CHARACTERS)
    hits = app.finder.search(clip(about, 300), limit=6).hits
    with app.archive.read() as db:
        alike = table.by_uids(db, [hit.key for hit in hits if not hit.is_weak])
    known += (f"Similar idea #{i.number} ({i.lane}): {i.title}" for i in alike if i != ticket)
    facts = capture_context.facts(app, ticket) if ticket else {}
    known += (f"When it was caught, {label}: {value}" for label, value in facts.items())
    return Run(
        id=new_id()[:8],
        brief=brief,
        idea=ticket.uid if ticket else None,
        mode=run_steps.mode_of(app, seats),
        created=now,
        updated=now,
        background=list(dict.fromkeys(map(masked, known))),
    )


def _estimated(app: App, brief: Brief, seats: Seating) -> Convened:
    cost, mode = run_steps.estimate(app, brief, seats), run_steps.mode_of(app, seats)
    tokens = round(cost.input_tokens + cost.output_tokens, -3)
    said = (
        f"Estimated: {cost.calls} model calls, {tokens:,} tokens, ${cost.cost:.2f} at API prices."
    )
    message = f"{said if seats else ''}{_MODES[mode]}".strip()
    if brief.research:
        message += f" Search engines are sent “{brief.topic}”."
    elif brief.competitors:
        message += " The competitors' pages are read only with research."
    return Convened(mode=mode, estimate=cost, topic=brief.topic, message=message)


def _start(app: App, run: Run, seats: Seating, wait: bool) -> Convened:
    def claim(progress: Progress) -> None:
        with app.archive.write() as db:
            if (stored := runs.ROWS.first(db, "id = ?", run.id)) and stored.job != run.job:
                raise Conflict(f"Run {run.id} has just been resumed elsewhere.")
            runs.ROWS.put(db, replace(run, job=progress.id, status="running", error=None))

    def work(progress: Progress) -> Convened:
        ended = run_steps.deliberate(app, packets.run_called(app, run.id), seats, progress)
        folder = packets.folder_of(app, ended)
        message = "\n\n".join([packets.documents(app, ended)[packet.PLAN], _closing(ended, folder)])
        return Convened(
            run=run.id, status=ended.status, mode=ended.mode, folder=folder, message=message
        )

    started = Convened(run=run.id, status="running", mode=run.mode)
    return as_job(app, "council", work, wait=wait, started=started, first=claim)


def _closing(run: Run, folder: str) -> str:
    cost = f", ${run.cost:.2f}" if run.steps else ""
    said = f"Run {run.id}{cost}. The packet is in {folder}"
    return said + (
        f"\n`ideamine runs accept {run.id}` makes ideas of its backlog." if run.plan else ""
    )
