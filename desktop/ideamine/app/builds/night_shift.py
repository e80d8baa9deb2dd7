"""Queues the Do lane of chosen projects between two hours, within a budget."""

from datetime import datetime, timedelta
from pathlib import Path
from statistics import fmean

from ideamine.app.builds import scheduler, start
from ideamine.app.context import App
from ideamine.base.caller import Caller
from ideamine.base.clock import local_day, parse_time, timestamp
from ideamine.base.errors import Conflict, Unreachable
from ideamine.base.ownership import owner_is_alive
from ideamine.base.text import count
from ideamine.builds import jobs, setups
from ideamine.builds.jobs import BuildJob
from ideamine.ideas import queue, table, waiting
from ideamine.ideas.editor import SYSTEM
from ideamine.ideas.model import Idea


def queue_next(app: App) -> None:
    """Queues the next idea, if the night shift is at work and has room for one."""
    if obstacle(app):
        return
    with app.archive.read() as db:
        under_way = jobs.in_states(db, jobs.UNDER_WAY)
    # While one build waits for the model, the next would only wait too.
    is_model_away = any(job.until for job in under_way)
    active = [job for job in under_way if job.state != "waiting"]
    if is_model_away or len(active) >= int(app.settings.get("build_parallel")):
        return
    full_budget = float(app.settings.get("build_budget"))
    budget = min(_budget_left(app, reserving=True), full_budget)
    # A small remainder would cut a build off, and grows once those that run have ended.
    is_reserved = any(job.is_night for job in active) and budget < full_budget / 2
    if budget <= 0 or is_reserved:
        return
    for idea in _candidates(app):
        assert idea.project
        try:
            repository = start.open_repository(idea, Path(app.project_at(idea.project)))
            start.enqueue(app, Caller(actor=SYSTEM), idea, repository, night_budget=budget)
        except Conflict:  # Another machine has the idea, or its repository is gone.
            continue
        except Unreachable:  # Without the hub, it is not known who has what.
            return
        scheduler.start_worker_if_due(app)
        return


def describe(app: App) -> str:
    """Returns a sentence on what the night shift is doing."""
    reason = obstacle(app)
    if reason:
        return reason
    if not _candidates(app):
        return "The night shift has nothing left to start."
    return f"The night shift is at work, with ${_budget_left(app):.2f} left."


def obstacle(app: App) -> str | None:
    """Returns why the night shift starts no build now, or None if it may."""
    if not app.settings.is_on("night_shift"):
        return "The night shift is off."
    with app.archive.read() as db:
        has_projects = setups.ROWS.get(db, has_night_shift=True)
        to_review = jobs.to_review(db)
    if not has_projects:
        return (
            "The night shift has no project. Turn it on in a project's set-up "
            "(`ideamine builds setup --night`)."
        )
    if not owner_is_alive(app.home):
        return "The night shift needs the app. Start it with `ideamine`."
    if not _shift_start(app):
        return f"The night shift starts at {app.settings.get('night_hours').partition('-')[0]}."
    if len(to_review) >= int(app.settings.get("night_max_review")):
        return f"The night shift has stopped, with {count(len(to_review), 'build')} to review."
    # What is left would not pay for a usual build, which would be cut off half done.
    costs = [job.cost for job in _tonight(app) if job.is_night and job.cost]
    left = _budget_left(app)
    if left <= 0 or (costs and left < fmean(costs)):
        return f"The night shift has stopped at its budget, with ${sum(costs):.2f} spent."
    return None


def shift_start(hours: str, now: datetime) -> datetime | None:
    """Returns when the shift began that the local time `now` lies in, or None outside `hours`."""
    times = [datetime.strptime(part, "%H:%M").time() for part in hours.split("-")]
    begin, end = (datetime.combine(now, time) for time in times)
    length = (end - begin) % timedelta(days=1) or timedelta(days=1)
    if begin > now:
        begin -= timedelta(days=1)
    return begin if now < begin + length else None


def _shift_start(app: App) -> str | None:
    now = parse_time(app.clock()).astimezone().replace(tzinfo=None)
    begin = shift_start(app.settings.get("night_hours"), now)
    return timestamp(begin.astimezone()) if begin else None


def _tonight(app: App) -> list[BuildJob]:
    """Returns the builds that anybody has queued since this shift began."""
    with app.archive.read() as db:
        return jobs.queued_since(db, _shift_start(app) or app.clock())


def _budget_left(app: App, *, reserving: bool = False) -> float:
    """Returns the rest of tonight's budget. `reserving` counts what builds may yet spend."""
    left = float(app.settings.get("night_budget"))
    for job in _tonight(app):
        if job.is_night:
            left -= job.cost
            if reserving and job.state in jobs.UNDER_WAY:
                left -= max(0, job.budget_left)
    return left


def _candidates(app: App) -> list[Idea]:
    """Returns the ideas that the night shift may start, the best first."""
    with app.archive.read() as db:
        chosen = setups.ROWS.find(db, has_night_shift=True)
    folders = {folder for setup in chosen for folder in app.project_folders(setup.project)}
    # Once a night, or a build that was discarded would start again at once.
    taken = {job.idea for job in _tonight(app)}
    today = local_day(app.clock())
    with app.archive.read() as db:
        taken |= {job.idea for job in jobs.in_states(db, jobs.OPEN)}
        ready = waiting.ready(db, table.in_lanes(db, ["do"], folders), app.clock())
        # Anyone may have written an imported idea, and nobody here has asked for its build.
        wanted = (idea for idea in ready if not idea.was_queued_by_an_import)
        return queue.in_queue_order((idea for idea in wanted if idea.uid not in taken), today)
