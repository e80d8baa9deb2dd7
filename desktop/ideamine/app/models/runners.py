"""Which models can be reached, and what they have cost."""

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

_BAR = 30


@dataclass(frozen=True)
class RunnerAccess:
    name: str
    found: bool
    detail: str


@dataclass(frozen=True, kw_only=True)
class Runners(Reply):
    runners: list[RunnerAccess]


@operation(uses_archive=False)
def runners(app: App, caller: Caller) -> Runners:
    """Whether each runner has a login or a key. It asks the programs, and calls no model."""
    with ThreadPoolExecutor() as pool:
        found = pool.map(lambda name: app.models.runner(name).access(), RUNNERS)
    listed = [
        RunnerAccess(n, each.found, each.detail) for n, each in zip(RUNNERS, found, strict=True)
    ]
    lines = [f"{'✓' if each.found else '·'} {each.name:<10} {each.detail}" for each in listed]
    return Runners(runners=listed, message="\n".join(lines))


@dataclass(frozen=True, kw_only=True)
class Offered(Reply):
    purposes: list[Purpose]
    build: bool


@operation(uses_archive=False, internal=True)
def offered(app: App, caller: Caller) -> Offered:
    """What a page should have buttons for. Quick: a program counts if it is installed."""
    is_there = app.models.is_there

    purposes = [each for each in get_args(Purpose) if is_there(app.models.choice(each)[0])]
    return Offered(purposes=purposes, build=is_there("claude"))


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
    name: str
    calls: int
    input_tokens: int
    output_tokens: int
    cost: float
    background_cost: float
    estimated: bool


@dataclass(frozen=True, kw_only=True)
class Spent(Reply):
    total: Total
    days: list[Total]
    """Every day of the period, oldest first."""
    purposes: list[Total]
    models: list[Total]
    calls: list[ledger.ModelCall]
    """The latest 100, newest first."""
    background_today: float
    daily_cap: float


@operation()
def usage(app: App, caller: Caller, *, days: Annotated[int, Field(ge=1, le=3660)] = 30) -> Spent:
    """The ledger of our own model calls. Builds run in your chats, and are not in it."""
    now = app.clock()
    with app.archive.read() as db:
        calls = ledger.since(db, start_of_day(now, days - 1))
    by_day = {each.name: each for each in _totals(calls, lambda call: local_time(call.at)[:10])}
    dates = [local_time(start_of_day(now, back))[:10] for back in reversed(range(days))]
    total = _total(f"Last {count(days, 'day')}", calls)
    purposes = _totals(calls, lambda call: call.purpose)
    models = _totals(calls, lambda call: f"{call.model} ({call.runner})")
    today, cap = app.models.background_cost_today(), float(app.settings.get("daily_cap"))

    dearest = max((day.cost for day in by_day.values()), default=0) or 1
    chart = [
        f"  {d.name}  ${d.cost:.4f}  {'█' * round(_BAR * d.cost / dearest)}"
        for d in by_day.values()
    ]
    blocks = [
        [_line(total), f"Background work today: ${today:.2f} of ${cap:.2f}"],
        chart,
        [f"  {_line(each)}" for each in purposes],
        [f"  {_line(each)}" for each in models],
    ]
    return Spent(
        total=total,
        days=[by_day.get(date) or _total(date, []) for date in dates],
        purposes=purposes,
        models=models,
        calls=calls[:-101:-1],
        background_today=today,
        daily_cap=cap,
        message="\n\n".join("\n".join(block) for block in blocks if block),
    )


def _totals(
    calls: list[ledger.ModelCall], name_of: Callable[[ledger.ModelCall], str]
) -> list[Total]:
    groups = defaultdict(list)
    for call in calls:
        groups[name_of(call)].append(call)
    return [_total(name, members) for name, members in sorted(groups.items())]


def _total(name: str, calls: list[ledger.ModelCall]) -> Total:
    return Total(
        name,
        len(calls),
        sum(call.input_tokens for call in calls),
        sum(call.output_tokens for call in calls),
        sum(call.cost for call in calls),
        sum(call.cost for call in calls if call.background),
        any(call.estimated for call in calls),
    )


def _line(total: Total) -> str:
    return f"{total.name}: {count(total.calls, 'call')}, {calls.spent(total)}"
