"""Assigns models to the council's seats, and takes a run through its research and its steps."""

import threading
from collections.abc import Callable, Collection, Iterable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import asdict, replace

from ideamine.app.context import App
from ideamine.app.council import packets
from ideamine.app.council.research import research_topic
from ideamine.app.models import calls
from ideamine.base.errors import IdeamineError, words_for_a_page
from ideamine.council import citing
from ideamine.council.research.sources import Research
from ideamine.council.runs import STEPS, Mode, Plan, Run, Seat, Statement, Step, StepResult
from ideamine.models.runner import ModelFailure
from ideamine.store.jobs import Progress

Seating = Mapping[Seat, Seat]
"""Maps each seat to the seat whose runner and model fill it. It is empty if there is no model."""

_StepFuture = Future[tuple[StepResult, Plan | None]]

_SEATS: tuple[Seat, Seat] = ("founder", "cto")
# Waits are kept this short, or Windows would not deliver Ctrl+C.
_POLL_SECONDS = 0.2


def assign_seats(app: App) -> Seating:
    """Returns who fills each seat. One with no login or key is filled by the other's model."""
    # In parallel, so that a slow check of one login does not delay the other.
    with ThreadPoolExecutor() as pool:
        can_answer = list(pool.map(app.models.can_answer, _SEATS))
    available = [seat for seat, can in zip(_SEATS, can_answer, strict=True) if can]
    if not available:
        return {}
    return {seat: seat if seat in available else available[0] for seat in _SEATS}


def seating_mode(app: App, seats: Seating) -> Mode:
    """Returns the mode of a run with these seats, by how many different models fill them."""
    models = {app.models.choice(seat) for seat in seats.values()}
    if not models:
        return "offline"
    if len(models) == 1:
        return "one-model"
    return "council"


def deliberate(app: App, run: Run, seats: Seating, progress: Progress) -> Run:
    """Completes a run and returns it. If that fails, the work that was done is kept."""
    try:
        # A resumed run keeps its research once a step has cited it, or if it found sources.
        has_sources = run.research and run.research.sources
        if run.brief.research and not run.steps and not has_sources:
            research = research_topic(app, run.brief.topic, progress, run.brief.competitors)
            run = packets.save_run(app, replace(run, research=research))
        if seats:
            _run_steps(app, run, seats, progress)
            run = packets.require_run(app, run.id)
        return packets.save_run(app, replace(run, status="completed"))
    except BaseException as error:
        _record_failure(app, run.id, error, progress)
        raise


def _record_failure(app: App, run_id: str, error: BaseException, progress: Progress) -> None:
    """Marks the run as cancelled or failed, if it can. It must not hide the original error."""
    # Ctrl+C is no Exception.
    is_cancelled = progress.is_cancelled() or not isinstance(error, Exception)
    # Only these errors have a message that is meant for the user.
    if isinstance(error, IdeamineError | OSError):
        message = words_for_a_page(error)
    else:
        message = type(error).__name__
    with suppress(IdeamineError, OSError):
        run = packets.require_run(app, run_id)
        if is_cancelled:
            packets.save_run(app, replace(run, status="cancelled"))
        else:
            packets.save_run(app, replace(run, status="failed", error=message))


def _run_steps(app: App, run: Run, seats: Seating, progress: Progress) -> None:
    """Starts each step as soon as its dependencies are done, and saves the run after each.

    After a failure no step starts, but those under way finish and are saved, as they are paid for.
    """
    stopped = threading.Event()
    running: dict[_StepFuture, Step] = {}
    failure: ModelFailure | None = None

    def is_cancelled() -> bool:
        return stopped.is_set() or progress.is_cancelled()

    with ThreadPoolExecutor() as pool:
        try:
            while running or (run.ready_steps and not failure):
                for step in run.ready_steps:
                    if not failure and step not in running.values():
                        seat = seats[step.seat]
                        running[pool.submit(_run_step, app, run, step, seat, is_cancelled)] = step
                progress.report(_progress_message(run, running.values()))

                for future in _wait_for_any(running):
                    step = running.pop(future)
                    try:
                        result, plan = future.result()
                    except ModelFailure as error:
                        if not failure:
                            failure = ModelFailure(f"{step.title} failed. {error}", error.outcome)
                    else:
                        steps = run.steps | {step.name: result}
                        run = packets.save_run(app, replace(run, steps=steps, plan=plan))
        finally:
            # On any other error, leaving the pool would wait for the calls that are under way.
            stopped.set()

    if failure:
        cause = "Cancelled." if failure.outcome == "cancelled" else str(failure)
        remedy = f"`ideamine runs resume {run.id}` goes on from there."
        stop = ModelFailure(f"{cause} {remedy}", failure.outcome)
        stop.on_page = f"{cause} Resume the run to go on from there."
        raise stop


def _progress_message(run: Run, running: Iterable[Step]) -> str:
    titles = " and ".join(step.title[0].lower() + step.title[1:] for step in running)
    return f"Step {len(run.steps) + 1} of {len(STEPS)}: {titles}"


def _wait_for_any(futures: Collection[_StepFuture]) -> set[_StepFuture]:
    """Waits until at least one of the futures is done, and returns those that are."""
    while True:
        done = wait(futures, _POLL_SECONDS, FIRST_COMPLETED).done
        if done:
            return done


def _run_step(
    app: App, run: Run, step: Step, seat: Seat, is_cancelled: Callable[[], bool]
) -> tuple[StepResult, Plan | None]:
    """Asks the seat's model, and checks its answer. Only the synthesis also returns a plan."""
    research = run.research or Research("", run.created)
    data: dict[str, object] = {
        "brief": {key: value for key, value in asdict(run.brief).items() if value},
        "background": run.background,
        "sources": research.numbered_sources(),
    }
    for name in step.depends_on:
        data[name] = asdict(run.steps[name].statement)
    shape: type[Plan | Statement] = Statement
    if step.name == "synthesis":
        shape = Plan
        data["objections"] = {number: text for number, (_, text) in enumerate(run.objections, 1)}

    call = calls.ask(app, f"council/{step.name}", data, shape, is_cancelled, purpose=seat)
    brief_text = " ".join(map(str, asdict(run.brief).values()))
    answer = citing.check_against_sources(call.value, research, brief_text)

    plan = None
    objections_asked = None
    if isinstance(answer, Plan):
        plan = answer
        objections_asked = len(run.objections)
        statement = Statement(answer.summary, [])
    else:
        statement = answer
    if not statement.text:
        raise ModelFailure("The model's answer was empty.", "bad_output")
    runner = app.models.choice(seat)[0]
    model = f"{call.model} ({runner})"
    return StepResult(statement, model, call.usage.cost or 0, objections_asked), plan
