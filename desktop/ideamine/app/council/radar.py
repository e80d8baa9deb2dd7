"""The radar: topics and pages that are fetched on a schedule, with no model call."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Annotated

from pydantic import Field

from ideamine.app.context import App
from ideamine.app.jobs import JobReply, as_job
from ideamine.app.operation import Reply, operation
from ideamine.base.caller import Caller, new_id
from ideamine.base.clock import shifted
from ideamine.base.errors import NotFound, Unreachable
from ideamine.base.text import clip, count
from ideamine.council.monitors import (
    ROWS,
    WINDOW_DAYS,
    Monitor,
    News,
    Reading,
    find_monitors,
    scheduled_monitors,
)
from ideamine.council.writing import bullets, plain
from ideamine.store.jobs import Progress


def check_due(app: App, is_stopped: Callable[[], bool]) -> None:
    """Three at a time, since GitHub allows ten searches a minute."""
    with app.archive.read() as db:
        due = [each for each in scheduled_monitors(db) if each.is_due(app.clock())]
    for monitor in due[:3]:
        if not is_stopped():
            check(app, monitor)


def check(app: App, monitor: Monitor) -> Monitor:
    """A failure adds no reading, since it would look like a fall."""
    try:
        checked = _page(app, monitor) if monitor.is_a_page else _topic(app, monitor)
    except (Unreachable, NotFound) as failure:
        checked = replace(monitor, tried=app.clock(), problem=str(failure))
    with app.archive.write() as db:
        if current := ROWS.get(db, id=monitor.id):
            ROWS.put(db, replace(checked, every_days=current.every_days))
    return checked


def _page(app: App, monitor: Monitor) -> Monitor:
    from ideamine.council.research.scout import Scout

    return monitor.with_page(Scout(app.home, None).page(monitor.subject).text, app.clock())


def _topic(app: App, monitor: Monitor) -> Monitor:
    from ideamine.council.research import services

    since = shifted(now := app.clock(), -timedelta(days=WINDOW_DAYS))
    asked = {"Hacker News": services.hackernews, "GitHub": services.github}
    hits = {name: ask(app.settings, monitor.subject, 5, since) for name, ask in asked.items()}
    if not (monitor.readings or any(each.total for each in hits.values())):
        raise NotFound(f"Nothing was found from the last {WINDOW_DAYS} days.")
    found = [News(source.title, source.url) for each in hits.values() for source in each.sources]
    return monitor.with_mentions({name: each.total for name, each in hits.items()}, found, now)


@dataclass(frozen=True)
class Watched:
    id: str
    subject: str
    every_days: int
    change: str
    problem: str | None
    readings: list[Reading]


@dataclass(frozen=True, kw_only=True)
class Radar(Reply):
    monitors: list[Watched]


@operation()
def monitors(app: App, caller: Caller) -> Radar:
    """Each with its readings, the oldest first."""
    with app.archive.read() as db:
        found = find_monitors(db)
    return Radar(
        monitors=[
            Watched(m.id, m.subject, m.every_days, m.change, m.problem, m.readings) for m in found
        ],
        message=bullets(map(_described, found)) or "Nothing is watched yet.",
    )


@operation()
def monitor(
    app: App,
    caller: Caller,
    *,
    subject: Annotated[str, Field(max_length=500, pattern=r"\S")],
    every_days: Annotated[int, Field(ge=0, le=365)] = 7,
) -> Radar:
    """Watch a topic or a page's address, or change how often. 0 days is only on request."""
    new = Monitor(id=new_id()[:8], subject=clip(subject, 500), every_days=every_days)
    with app.archive.write() as db:
        known = next(iter(find_monitors(db, new.subject)), new)
        ROWS.put(db, replace(known, every_days=every_days))
    return monitors(app, caller)


@operation()
def delete_monitor(app: App, caller: Caller, *, id: str) -> Reply:
    """Stop watching, and delete the readings."""
    (found,) = _called(app, id)
    with app.archive.write() as db:
        ROWS.remove(db, id=found.id)
    return Reply(message="Deleted.")


@operation(runs="in_command")
def check_monitors(
    app: App, caller: Caller, *, id: str | None = None, wait: bool = True
) -> JobReply:
    """Fetch one or all now."""
    chosen = _called(app, id)

    def work(progress: Progress) -> JobReply:
        checked = []
        for each in (each for each in chosen if not progress.is_cancelled()):
            progress.report(f"Checking {clip(each.subject, 60)}")
            checked.append(check(app, each))
        return JobReply(message=bullets(map(_described, checked)))

    return as_job(app, "monitors", work, wait=wait, started=JobReply())


def _called(app: App, name: str | None) -> list[Monitor]:
    with app.archive.read() as db:
        if found := find_monitors(db, name):
            return found
    raise NotFound("There is no such monitor. `ideamine radar add` starts one.")


def _described(each: Monitor) -> str:
    pace = f"every {count(each.every_days, 'day')}" if each.every_days else "on request"
    lines = [f"{plain(each.subject)} ({each.id}, {pace}): {each.change}"]
    if each.problem:
        lines.append(f"The last check changed nothing. {each.problem}")
    news = each.readings[-1].news if each.readings else []
    return "\n".join([*lines, *(f"- {plain(n.text)} {n.url or ''}".rstrip() for n in news)])
