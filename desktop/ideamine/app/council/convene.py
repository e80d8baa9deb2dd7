"""Convenes the council on an idea, and takes the run through its research and its steps."""

import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import Annotated

from pydantic import Field

from ideamine.app.arguments import Words
from ideamine.app.context import App
from ideamine.app.council import packets
from ideamine.app.council.packets import PLANNED_AS
from ideamine.app.council.research import lanes_in_use, model_searches, research_topic, topic_of
from ideamine.app.ideas import capture_context, relevant_memory
from ideamine.app.jobs import JobReply, as_job
from ideamine.app.models import calls
from ideamine.app.operation import Id, operation
from ideamine.base.caller import Caller, new_id
from ideamine.base.errors import Conflict, IdeamineError, InvalidInput
from ideamine.base.limits import IDEA_CHARACTERS
from ideamine.base.secrets import masked
from ideamine.base.text import clip, cut
from ideamine.council import citing, packet, runs
from ideamine.council.research.sources import SOURCE_CHARACTERS, Research
from ideamine.council.runs import (
    STEPS,
    Brief,
    Done,
    Goal,
    Mode,
    Plan,
    Run,
    Seat,
    Statement,
    Status,
    Step,
)
from ideamine.ideas import table
from ideamine.ideas.model import Idea
from ideamine.models.runner import ModelFailure
from ideamine.store.jobs import Progress

Seating = Mapping[Seat, Seat]
"""By seat, the one whose runner and model take it. Empty if there is no model."""

_SEATS: tuple[Seat, Seat] = ("founder", "cto")
# What the estimate assumes. The instructions include the archive's background.
_STATEMENT_TOKENS, _PLAN_TOKENS, _INSTRUCTION_TOKENS = 1_200, 5_000, 1_500
# Anthropic's fee for a search, and the small call that makes it.
_WEB_SEARCH_DOLLARS = 0.02

_SHORTEST_IDEA, _LONGEST_IDEA = 10, 20_000
_DECISIONS, _DECISION_CHARACTERS = 12, 3_000
_MODES: dict[Mode, str] = {
    "council": "",
    "one-model": " One model takes both seats.",
    "offline": " No model takes part, so it is a worksheet.",
}


@dataclass(frozen=True)
class Estimate:
    calls: int
    input_tokens: int
    output_tokens: int
    cost: float


def seating(app: App) -> Seating:
    """A seat with no login or key is taken by the other's model."""
    with ThreadPoolExecutor() as pool:
        able = [
            s for s, can in zip(_SEATS, pool.map(app.models.can_answer, _SEATS), strict=True) if can
        ]
    return {seat: seat if seat in able else able[0] for seat in _SEATS if able}


def mode_of(app: App, seats: Seating) -> Mode:
    models = {app.models.choice(seat) for seat in seats.values()}
    return "offline" if not models else "one-model" if len(models) == 1 else "council"


def estimate(app: App, brief: Brief, seats: Seating) -> Estimate:
    """At the assumed price, as if every lane were full."""
    lanes = lanes_in_use(app) if brief.research else []
    sources = sum(lane.results * len(lane.queries) for lane in lanes)
    sources += len(brief.competitors) * brief.research
    shared = _INSTRUCTION_TOKENS + (len(str(brief).encode()) + sources * SOURCE_CHARACTERS) // 4
    steps = list(STEPS.values()) if seats else []
    sent = sum(shared + _STATEMENT_TOKENS * len(step.sees) for step in steps)
    received = sum(
        _PLAN_TOKENS if step.name == "synthesis" else _STATEMENT_TOKENS for step in steps
    )
    searches = model_searches(app) if brief.research and seats else 0
    cost = app.models.assumed_cost(sent, received) + searches * _WEB_SEARCH_DOLLARS
    return Estimate(len(steps) + searches, sent, received, cost)


def deliberate(app: App, run: Run, seats: Seating, progress: Progress) -> Run:
    """However it ends, what has been done is kept."""
    try:
        if run.brief.research and not (run.steps or (run.research and run.research.sources)):
            found = research_topic(app, run.brief.topic, progress, run.brief.competitors)
            run = packets.keep(app, replace(run, research=found))
        if seats:
            _take_steps(app, run, seats, progress)
            run = packets.run_called(app, run.id)
        return packets.keep(app, replace(run, status="completed"))
    except BaseException as error:
        is_cancel = progress.is_cancelled() or not isinstance(error, Exception)
        said = str(error) if isinstance(error, IdeamineError | OSError) else type(error).__name__
        with suppress(IdeamineError, OSError):
            run = packets.run_called(app, run.id)
            ended = replace(run, status="failed", error=said)
            packets.keep(app, replace(run, status="cancelled") if is_cancel else ended)
        raise


def _take_steps(app: App, run: Run, seats: Seating, progress: Progress) -> None:
    """Each starts as soon as those that it sees are done. After a failure none starts."""
    is_over, under_way = threading.Event(), dict[Future[tuple[Done, Plan | None]], Step]()
    failure: ModelFailure | None = None

    def is_cancelled() -> bool:
        return is_over.is_set() or progress.is_cancelled()

    with ThreadPoolExecutor() as pool:
        try:
            while under_way or (run.ready_steps and not failure):
                for step in () if failure else run.ready_steps:
                    if step not in under_way.values():
                        seat = seats[step.seat]
                        under_way[pool.submit(_take, app, run, step, seat, is_cancelled)] = step
                now = " and ".join(
                    step.title[0].lower() + step.title[1:] for step in under_way.values()
                )
                progress.report(f"Step {len(run.steps) + 1} of {len(STEPS)}: {now}")
                for future in _first_done(under_way):
                    step = under_way.pop(future)
                    try:
                        done, plan = future.result()
                    except ModelFailure as error:
                        said = f"{step.title} failed. {error}"
                        failure = failure or ModelFailure(said, error.outcome)
                    else:
                        steps = run.steps | {step.name: done}
                        run = packets.keep(app, replace(run, steps=steps, plan=plan))
        finally:
            is_over.set()
    if failure:
        remedy = f"`ideamine runs resume {run.id}` goes on from there."
        cause = "Cancelled." if failure.outcome == "cancelled" else failure
        raise ModelFailure(f"{cause} {remedy}", failure.outcome)


def _first_done(
    futures: Mapping[Future[tuple[Done, Plan | None]], Step],
) -> Iterator[Future[tuple[Done, Plan | None]]]:
    """In short waits, or Windows would not deliver Ctrl+C."""
    while not (done := wait(futures, 0.2, FIRST_COMPLETED).done):
        pass
    yield from done


def _take(
    app: App, run: Run, step: Step, seat: Seat, is_cancelled: Callable[[], bool]
) -> tuple[Done, Plan | None]:
    research = run.research or Research("", run.created)
    shown: dict[str, object] = {
        "brief": {key: value for key, value in asdict(run.brief).items() if value},
        "background": run.background,
        "sources": research.for_a_model(),
        **{name: asdict(run.steps[name].statement) for name in step.sees},
    }
    shape: type[Plan | Statement] = Statement
    if step.name == "synthesis":
        shape = Plan
        shown["objections"] = {n: text for n, (_, text) in enumerate(run.objections, 1)}
    call = calls.ask(app, f"council/{step.name}", shown, shape, is_cancelled, purpose=seat)
    answer = citing.checked(call.value, research, " ".join(map(str, asdict(run.brief).values())))
    plan = answer if isinstance(answer, Plan) else None
    statement = answer if isinstance(answer, Statement) else Statement(answer.summary, [])
    if not statement.text:
        raise ModelFailure("The model's answer was empty.", "bad_output")
    model = f"{call.model} ({app.models.choice(seat)[0]})"
    asked = len(run.objections) if plan else None
    return Done(statement, model, call.usage.cost or 0, asked), plan


@dataclass(frozen=True, kw_only=True)
class Convened(JobReply):
    run: str = ""
    status: Status | None = None
    mode: Mode
    folder: str = ""
    estimate: Estimate | None = None
    topic: str = ""


@operation(runs="in_caller")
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
        topic=(clip(topic, 200) or topic_of(title)) if research else "",
    )
    seats = {} if offline else seating(app)
    if estimate:
        return _estimated(app, brief, seats)
    return _start(app, _new_run(app, brief, ticket, seats), seats, wait)


@operation(runs="in_caller")
def run_again(
    app: App, caller: Caller, *, run: str, estimate: bool = False, wait: bool = True
) -> Convened:
    """A new run on the same brief, with what has changed in the plan."""
    earlier, seats = packets.run_called(app, run), seating(app)
    with app.archive.read() as db:
        ticket = table.by_uid(db, earlier.idea or "")
    brief = earlier.brief
    brief = replace(brief, topic=brief.topic or topic_of(brief.title)) if brief.research else brief
    if estimate:
        return _estimated(app, brief, seats)
    return _start(
        app, replace(_new_run(app, brief, ticket, seats), earlier=earlier.id), seats, wait
    )


@operation(runs="in_caller")
def resume_run(app: App, caller: Caller, *, run: str, wait: bool = True) -> Convened:
    """Go on from the step that failed. Those that are done are not paid for again."""
    stopped = packets.run_called(app, run)
    if stopped.status in ("running", "completed") or stopped.mode == "imported":
        raise Conflict(f"Run {stopped.id} is {stopped.status}. `ideamine runs again` repeats it.")
    seats = {} if stopped.mode == "offline" else seating(app)
    if not seats and stopped.mode != "offline":
        raise Conflict("No model has a login or a key. See Settings → Models.")
    # Once one model has spoken for both, the packet has to go on saying so.
    mode: Mode | None = "one-model" if stopped.steps and stopped.mode == "one-model" else None
    return _start(app, replace(stopped, mode=mode or mode_of(app, seats)), seats, wait)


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
        mode=mode_of(app, seats),
        created=now,
        updated=now,
        background=list(dict.fromkeys(map(masked, known))),
    )


def _estimated(app: App, brief: Brief, seats: Seating) -> Convened:
    cost, mode = estimate(app, brief, seats), mode_of(app, seats)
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
            if (stored := runs.ROWS.get(db, id=run.id)) and stored.job != run.job:
                raise Conflict(f"Run {run.id} has just been resumed elsewhere.")
            runs.ROWS.put(db, replace(run, job=progress.id, status="running", error=None))

    def work(progress: Progress) -> Convened:
        ended = deliberate(app, packets.run_called(app, run.id), seats, progress)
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
