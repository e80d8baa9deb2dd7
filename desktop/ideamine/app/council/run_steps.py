"""Takes a run through its research and its steps, from wherever it stands."""

import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import asdict, dataclass, replace

from ideamine.app import model_calls
from ideamine.app.context import App
from ideamine.app.council import packets, web_research
from ideamine.base.errors import IdeamineError
from ideamine.council import citing
from ideamine.council.research.sources import SOURCE_CHARACTERS, Research
from ideamine.council.runs import STEPS, Brief, Done, Mode, Plan, Run, Seat, Statement, Step
from ideamine.models.runner import ModelFailure
from ideamine.store.jobs import Progress

Seating = Mapping[Seat, Seat]
"""By seat, the one whose runner and model take it. Empty if there is no model."""

_SEATS: tuple[Seat, Seat] = ("founder", "cto")
# What the estimate assumes. The instructions include the archive's background.
_STATEMENT_TOKENS, _PLAN_TOKENS, _INSTRUCTION_TOKENS = 1_200, 5_000, 1_500
# Anthropic's fee for a search, and the small call that makes it.
_WEB_SEARCH_DOLLARS = 0.02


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
    lanes = web_research.lanes_in_use(app) if brief.research else []
    sources = sum(lane.results * len(lane.queries) for lane in lanes)
    sources += len(brief.competitors) * brief.research
    shared = _INSTRUCTION_TOKENS + (len(str(brief).encode()) + sources * SOURCE_CHARACTERS) // 4
    steps = list(STEPS.values()) if seats else []
    sent = sum(shared + _STATEMENT_TOKENS * len(step.sees) for step in steps)
    received = sum(
        _PLAN_TOKENS if step.name == "synthesis" else _STATEMENT_TOKENS for step in steps
    )
    searches = web_research.model_searches(app) if brief.research and seats else 0
    cost = app.models.assumed_cost(sent, received) + searches * _WEB_SEARCH_DOLLARS
    return Estimate(len(steps) + searches, sent, received, cost)


def deliberate(app: App, run: Run, seats: Seating, progress: Progress) -> Run:
    """However it ends, what has been done is kept."""
    try:
        if run.brief.research and not (run.steps or (run.research and run.research.sources)):
            found = web_research.research(app, run.brief.topic, progress, run.brief.competitors)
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
    call = model_calls.ask(app, f"council/{step.name}", shown, shape, is_cancelled, purpose=seat)
    answer = citing.checked(call.value, research, " ".join(map(str, asdict(run.brief).values())))
    plan = answer if isinstance(answer, Plan) else None
    statement = answer if isinstance(answer, Statement) else Statement(answer.summary, [])
    if not statement.text:
        raise ModelFailure("The model's answer was empty.", "bad_output")
    model = f"{call.model} ({app.models.choice(seat)[0]})"
    asked = len(run.objections) if plan else None
    return Done(statement, model, call.usage.cost or 0, asked), plan
