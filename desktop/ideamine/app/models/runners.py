"""The operations that report which models can be reached, and what they have cost."""

from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Annotated, get_args

from pydantic import Field

from ideamine.app.context import App
from ideamine.app.jobs import JobReply, as_job
from ideamine.app.models import calls
from ideamine.app.operation import Reply, operation
from ideamine.base.caller import Caller
from ideamine.base.clock import local_time, start_of_day
from ideamine.base.setting_types import RUNNERS
from ideamine.base.text import count
from ideamine.models import ledger
from ideamine.models.gateway import Purpose
from ideamine.models.runner import Request
from ideamine.store.jobs import Progress

# In characters, the bar of the most expensive day in the usage chart.
_MAX_BAR_LENGTH = 30
_MAX_CALLS_LISTED = 100


@dataclass(frozen=True)
class RunnerAccess:
    """Whether a runner has a login or a key."""

    name: str
    found: bool
    detail: str


@dataclass(frozen=True, kw_only=True)
class Runners(Reply):
    """The access of each runner."""

    runners: list[RunnerAccess]


@operation(uses_archive=False)
def runners(app: App, caller: Caller) -> Runners:
    """Whether each runner has a login or a key. It asks the programs, and calls no model."""

    def check(name: str) -> RunnerAccess:
        access = app.models.runner(name).access()
        return RunnerAccess(name, access.found, access.detail)

    # In parallel, since a check may have to start a program.
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(check, RUNNERS))
    lines = []
    for runner in results:
        mark = "✓" if runner.found else "·"
        lines.append(f"{mark} {runner.name:<10} {runner.detail}")
    return Runners(runners=results, message="\n".join(lines))


@dataclass(frozen=True, kw_only=True)
class ModelFeatures(Reply):
    """The purposes that have a runner, and whether Claude Code is there to build with."""

    purposes: list[Purpose]
    build: bool


@operation(uses_archive=False, internal=True)
def offered(app: App, caller: Caller) -> ModelFeatures:
    """What a page should have buttons for. Quick: a program counts if it is installed."""
    purposes = []
    for purpose in get_args(Purpose):
        runner = app.models.choice(purpose)[0]
        if app.models.has_runner(runner):
            purposes.append(purpose)
    return ModelFeatures(purposes=purposes, build=app.models.has_runner("claude"))


@operation()
def try_model(app: App, caller: Caller, *, purpose: Purpose, wait: bool = True) -> JobReply:
    """Make one very small call with the runner and the model of a purpose."""

    def work(progress: Progress) -> JobReply:
        request = Request(
            system="Reply with OK.", prompt="Test", is_cancelled=progress.is_cancelled
        )
        call = app.models.call(purpose, request, lambda answer: answer.text, booked_as="test")
        return JobReply(message=f"{call.model} answered through {app.models.choice(purpose)[0]}.")

    return as_job(app, "test", work, wait=wait, started=JobReply())


@dataclass(frozen=True)
class Total:
    """The sum of the calls of one day, purpose or model, or of the whole period."""

    name: str
    calls: int
    input_tokens: int
    output_tokens: int
    cost: float
    background_cost: float
    estimated: bool


@dataclass(frozen=True, kw_only=True)
class UsageReport(Reply):
    """What our own model calls have cost in a period."""

    total: Total
    days: list[Total]
    """Every day of the period, oldest first."""
    purposes: list[Total]
    models: list[Total]
    calls: list[ledger.ModelCall]
    """The latest `limit`, newest first."""
    background_today: float
    daily_cap: float


@operation()
def usage(
    app: App,
    caller: Caller,
    *,
    days: Annotated[int, Field(ge=1, le=3660)] = 30,
    limit: Annotated[int, Field(ge=1)] = _MAX_CALLS_LISTED,
) -> UsageReport:
    """The ledger of our own model calls. What `go` builds in a chat is not in it."""
    now = app.clock()
    with app.archive.read() as db:
        calls = ledger.since(db, start_of_day(now, days - 1))
    # A call that was dated by a clock that was ahead counts for today, so that the days add up.
    active_days = _totals_by(calls, lambda call: _local_date(min(call.at, now)))
    by_date = {day.name: day for day in active_days}
    dates = [_local_date(start_of_day(now, days_ago)) for days_ago in reversed(range(days))]
    total = _total(f"Last {count(days, 'day')}", calls)
    purposes = _totals_by(calls, lambda call: call.purpose)
    models = _totals_by(calls, lambda call: f"{call.model} ({call.runner})")
    today = app.models.background_cost_today()
    cap = float(app.settings.get("daily_cap"))

    blocks = [
        [_format_total(total), f"Background work today: ${today:.2f} of ${cap:.2f}"],
        _format_chart(active_days),
        [f"  {_format_total(purpose)}" for purpose in purposes],
        [f"  {_format_total(model)}" for model in models],
    ]
    latest_calls = calls[-limit:]
    return UsageReport(
        total=total,
        days=[by_date.get(date) or _total(date, []) for date in dates],
        purposes=purposes,
        models=models,
        calls=latest_calls[::-1],
        background_today=today,
        daily_cap=cap,
        message="\n\n".join("\n".join(block) for block in blocks if block),
    )


def _totals_by(
    calls: list[ledger.ModelCall], name_of: Callable[[ledger.ModelCall], str]
) -> list[Total]:
    """Groups the calls by a name, and returns the total of each group, sorted by name."""
    groups = defaultdict(list)
    for call in calls:
        groups[name_of(call)].append(call)
    return [_total(name, members) for name, members in sorted(groups.items())]


def _total(name: str, calls: list[ledger.ModelCall]) -> Total:
    return Total(
        name=name,
        calls=len(calls),
        input_tokens=sum(call.input_tokens for call in calls),
        output_tokens=sum(call.output_tokens for call in calls),
        cost=sum(call.cost for call in calls),
        background_cost=sum(call.cost for call in calls if call.background),
        estimated=any(call.estimated for call in calls),
    )


def _local_date(time: str) -> str:
    return local_time(time)[: len("2026-09-01")]


def _format_chart(days: list[Total]) -> list[str]:
    """Returns a line for each day, with a bar for its cost."""
    # If every call was free, any divisor but zero will do.
    max_cost = max((day.cost for day in days), default=0) or 1
    lines = []
    for day in days:
        bar = "█" * round(_MAX_BAR_LENGTH * day.cost / max_cost)
        lines.append(f"  {day.name}  ${day.cost:.4f}  {bar}")
    return lines


def _format_total(total: Total) -> str:
    return f"{total.name}: {count(total.calls, 'call')}, {calls.format_spending(total)}"
