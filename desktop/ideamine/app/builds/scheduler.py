"""Decides which builds are due, and starts worker processes for them.

A *worker* is `ideamine builds work`. It holds one of `build_parallel` slots, each a file lock, and
ends when nothing is due. One too many ends at once, so anybody may start one at any time.
"""

from __future__ import annotations

import os
from datetime import timedelta
from sqlite3 import Connection

from filelock import BaseFileLock, FileLock

from ideamine.app.context import App
from ideamine.base.clock import shift_time
from ideamine.base.processes import own_command, start_detached
from ideamine.builds import files, jobs
from ideamine.ideas import claims, table, waiting

# For this long after its idea was closed, a ready build keeps its worktree.
_TIME_TO_UNDO = timedelta(minutes=10)


def start_worker_if_due(app: App) -> bool:
    """Starts a worker if a build is due and a slot is free. It is cheap when none is."""
    if not (due_builds(app) and has_free_slot(app)):
        return False
    environment = {**os.environ, "IDEAMINE_HOME": str(app.home.folder)}
    start_detached(own_command("builds", "work", windowed=True), environment)
    return True


def due_builds(app: App) -> list[jobs.BuildJob]:
    """Returns the builds that need a worker and have none, those that have begun first."""
    if not app.home.builds.exists():
        return []
    with app.archive.read() as db:
        candidates = jobs.in_states(db, jobs.OPEN)
        due = [job for job in candidates if is_due(db, job, app.clock())]
    unattended = [
        job for job in due if not files.is_held(files.BuildFiles.of(app.home, job).lock())
    ]
    return sorted(unattended, key=lambda job: job.state == "queued")


def is_due(db: Connection, job: jobs.BuildJob, now: str) -> bool:
    """Returns whether a worker has something to do for a build, if only to discard it."""
    if job.state in ("queued", "running"):
        return True
    if job.state in jobs.CLOSED:
        return False
    idea = table.by_uid(db, job.idea)
    if job.state == "failed":
        return bool(idea and idea.lane in jobs.CLOSED_LANES)
    if job.state == "ready":
        if not (idea and job.is_set_aside(idea)):
            return False
        return shift_time(idea.updated, _TIME_TO_UNDO) <= now
    if not (idea and claims.is_held_by(idea, job.id)):
        return True
    if job.state == "question":
        return False
    if job.until:
        return job.until <= now
    return not waiting.blockers(db, idea)


def slots(app: App) -> list[BaseFileLock]:
    """Returns the lock of each slot."""
    numbers = range(1, int(app.settings.get("build_parallel")) + 1)
    return [FileLock(app.home.builds / f"slot-{number}.lock") for number in numbers]


def has_free_slot(app: App) -> bool:
    return not all(map(files.is_held, slots(app)))
