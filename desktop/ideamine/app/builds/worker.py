"""The worker process, which takes one due build after another."""

import time
from contextlib import suppress
from datetime import timedelta

from filelock import FileLock, Timeout

from ideamine.app.builds import scheduler, steps
from ideamine.app.builds.workspace import Busy, Stopped, holding
from ideamine.app.context import App
from ideamine.base.clock import shift_time
from ideamine.base.ownership import owner_is_alive
from ideamine.builds import jobs

# Whoever only asks whether a lock is held takes it for an instant.
_LOCK_SECONDS = 0.2
# With no app to wake a waiting build, a worker stays for a wait of up to this long.
_MAX_WAIT = timedelta(hours=12)
_WAIT_POLL_SECONDS = 1
_PAUSE_AFTER_ERROR_SECONDS = 10


def work(app: App) -> None:
    """Works on the due builds until there are none, or until other workers have every slot."""
    # Asked again once the slot is free, since a build that was queued just before got no worker.
    while scheduler.due_builds(app) or _await_next_build(app):
        if not _work_in_a_slot(app):
            return


def _work_in_a_slot(app: App) -> bool:
    """Works on one build, and returns whether a slot was free."""
    for slot in scheduler.slots(app):
        with suppress(Timeout), slot.acquire(timeout=_LOCK_SECONDS):
            try:
                _work_on_next_build(app)
            except Exception:
                # With the slot held, or one worker after another would meet the same full disk.
                time.sleep(_PAUSE_AFTER_ERROR_SECONDS)
                raise
            return True
    return False


def _work_on_next_build(app: App) -> None:
    for job in scheduler.due_builds(app):
        with suppress(Busy, Stopped), holding(app, job, _LOCK_SECONDS) as held:
            with app.archive.read() as db:
                is_due = scheduler.is_due(db, held.job, app.clock())
            if is_due:  # Another process may have had it in between.
                scheduler.start_worker_if_due(app)  # For the next one, if there is another slot.
                steps.advance(held)
                return


def _await_next_build(app: App) -> bool:
    """Waits until a build is due, and returns whether one is. Only one worker stays for that."""
    with suppress(Timeout), FileLock(app.home.builds / "waiting.lock", timeout=0):
        while _is_a_build_due_soon(app) and not owner_is_alive(app.home):
            if scheduler.due_builds(app):
                return True
            # Short naps against the clock, since a long one would not count a computer's sleep.
            time.sleep(_WAIT_POLL_SECONDS)
    return False


def _is_a_build_due_soon(app: App) -> bool:
    latest = shift_time(app.clock(), _MAX_WAIT)
    with app.archive.read() as db:
        return any(job.until and job.until < latest for job in jobs.in_states(db, ["waiting"]))
