"""Runs an operation as a job, which reports its progress and can be cancelled."""

import logging
import queue
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeVar

from ideamine.app.context import App
from ideamine.app.operation import Reply
from ideamine.base.errors import IdeamineError
from ideamine.store.jobs import Progress

_log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class JobReply(Reply):
    """The reply of an operation that runs as a job, with the job's id."""

    job: str = ""


_Reply = TypeVar("_Reply", bound=JobReply)


def as_job(
    app: App,
    kind: str,
    work: Callable[[Progress], _Reply],
    *,
    wait: bool,
    started: _Reply,
    first: Callable[[Progress], None] = lambda progress: None,
) -> _Reply:
    """Runs `first` and then `work` as a job, and returns the reply of `work`.

    Without `wait`, the job runs in a thread of the owner, and this returns `started` as soon as
    `first` has run. Pages use that, since a request that is held open pins a server thread.
    """
    # Its first item is the job's id, or the error that kept the job from starting.
    outcomes: queue.SimpleQueue[str | Exception] = queue.SimpleQueue()

    def run() -> _Reply:
        with app.jobs.running(kind, is_detached=not wait) as progress:
            try:
                first(progress)
            except Exception:
                app.jobs.dismiss(progress.id)  # The caller is still there to be told.
                raise
            outcomes.put(progress.id)
            reply = work(progress)
            progress.report(reply.message)
        return replace(reply, job=progress.id)

    def run_in_background() -> None:
        try:
            run()
        except Exception as error:
            outcomes.put(error)
            # Any other error is a bug, whose traceback is worth keeping.
            if not isinstance(error, IdeamineError | OSError):
                _log.exception("The %s job failed", kind)

    if wait:
        return run()
    app.running_host()  # Raises without an owner, since the thread would end with the command.
    threading.Thread(target=run_in_background, name=f"{kind} job", daemon=True).start()
    outcome = outcomes.get()
    if isinstance(outcome, Exception):
        raise outcome
    return replace(started, job=outcome)
