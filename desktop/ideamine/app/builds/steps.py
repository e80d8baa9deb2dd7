"""Takes a build through its steps: triage, the model, the commit and the check.

Each step ends by storing the next, so a worker goes on wherever another was killed.
"""

import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from ideamine.app.builds import outcomes, reports, start, turns
from ideamine.app.builds.workspace import Stopped, Workspace
from ideamine.app.ideas import triage, wording
from ideamine.base.caller import Caller
from ideamine.base.errors import Conflict, IdeamineError, StorageFailure, describe_os_error
from ideamine.base.files import delete_file
from ideamine.base.secrets import masked
from ideamine.builds import routing
from ideamine.builds.files import read_end
from ideamine.builds.jobs import Attempt, Conversation, Step
from ideamine.builds.sandbox import commands
from ideamine.ideas import waiting
from ideamine.ideas.editor import SYSTEM
from ideamine.ideas.model import Idea
from ideamine.models.runner import ModelFailure

_log = logging.getLogger(__name__)
# About 2,000 tokens of a failed check go back to the model.
_MAX_FEEDBACK_BYTES = 8_000
_CHECK_FAILED = "The check has failed."
_MARKERS_LEFT = "Conflict markers are left."


def advance(work: Workspace) -> None:
    """Works on a build until it waits, or needs the user. Every failure ends up on the build."""
    try:
        work.raise_if_stopped()
        if not work.files.folder.is_dir():  # The archive is from a backup.
            raise Conflict("Its files are not on this machine. Build the idea again.")
        work.update(state="running", reason="", until=None)
        while work.job.state == "running":
            work.raise_if_stopped()
            _STEPS[work.job.step](work)
    except Stopped as stop:
        stop_now(work, str(stop))
    except StorageFailure:
        raise  # Nothing can be stored, so the build stays as it is for the next worker.
    except IdeamineError as error:
        _fail(work, str(error))
    except OSError as error:
        _fail(work, describe_os_error(error))
    except Exception as error:
        # Left as running, a build would meet the same bug in one worker after another.
        _log.exception("The build %s failed", work.job.id)
        _fail(work, f"It ended with {type(error).__name__}; see {work.app.home.log}.")


def stop_now(work: Workspace, reason: str) -> None:
    """Ends what a build is doing. That discards it, unless it was only being checked again."""
    job = work.job
    if job.is_recheck:
        work.end_processes()
        with suppress(IdeamineError):  # A check whose process was killed has not done this.
            if job.is_prepared:
                work.worktree.remember_litter()
        check = job.last_check
        if job.conflict and job.conflict.base:
            outcomes.fail(work, _MARKERS_LEFT)
        elif check and check.commit == job.tip and not check.has_passed:
            outcomes.fail(work, _CHECK_FAILED)
        else:
            outcomes.make_ready(work)
        delete_file(work.files.cancel_marker, durable=True)
        return
    with suppress(IdeamineError):  # Its repository may be gone.
        turns.book_unfinished(work)
    outcomes.discard(work, reason)


def check_feedback(work: Workspace) -> dict[str, Any]:
    """Returns the last check as feedback for the model, if it has failed."""
    check = work.job.last_check
    if not check or check.has_passed:
        return {}
    output = masked(read_end(work.files.check_log, _MAX_FEEDBACK_BYTES))
    return {"failed_check": {"command": check.command, "output": output}}


def _triage(work: Workspace) -> None:
    """Chooses the model, once nothing that the idea waits on is open."""
    app = work.app
    idea = work.idea
    with app.archive.read() as db:
        blockers = waiting.blockers(db, idea)
    if blockers:
        numbers = wording.numbers([blocker.number for blocker in blockers])
        outcomes.wait(work, f"It starts once {numbers} is merged.", None)
        return
    if not start.has_model(idea):
        caller = Caller(actor=SYSTEM, folder=work.job.project)
        try:
            result = triage.run_for_build(app, caller, idea, lambda: bool(work.stop_reason()))
        except ModelFailure as failure:
            work.raise_if_stopped()
            if turns.wait_out(work, failure, is_transient=failure.outcome == "rate_limited"):
                return
            raise
        work.update(
            cost=work.job.cost + result.cost,
            is_cost_estimated=work.job.is_cost_estimated or result.estimated,
        )
        idea = work.idea
        _follow_project(work, idea)
    work.update(step="model", model=reports.choose_model(app, idea))


def _follow_project(work: Workspace, idea: Idea) -> None:
    """Moves a build that has no worktree yet to the project that triage has paired it with."""
    project = idea.project and work.app.project_at(idea.project)
    # The night shift builds only in the projects that the user has chosen.
    if project and project != work.job.project and not work.job.is_night:
        work.repository = start.open_repository(idea, Path(project))
        branch, target = start.choose_branches(work.app, work.repository, idea)
        work.update(project=project, branch=branch, target=target)


def _commit(work: Workspace) -> None:
    """Commits the model's work. Whether there is any is for git to say, and not the model."""
    work.commit(work.job.report.summary)
    job = work.job
    assert job.base
    assert job.tip
    if job.report.question:
        outcomes.ask(work)
    elif work.repository.differs(job.base, job.tip):
        work.update(step="check")
    else:
        outcomes.fail(work, "The model changed nothing.", is_models_fault=True)


def _check(work: Workspace) -> None:
    """Runs the check if it may run, and hands a failure back to a model."""
    job = work.job
    if job.conflict and job.conflict.base:
        work.prepare()
        unresolved = work.worktree.has_conflict_markers(job.conflict.paths)
        if unresolved and job.is_recheck:
            outcomes.fail(work, _MARKERS_LEFT)
            return
        if unresolved:
            _repair(work, {"conflicts": unresolved}, _MARKERS_LEFT)
            return
        work.update(conflict=None)
    has_sandbox = not commands.problem()
    may_run = work.setup.check_command and (has_sandbox or job.is_trusted)
    if not may_run or work.run_check(confined=has_sandbox):
        outcomes.make_ready(work)
    elif job.is_recheck:
        outcomes.fail(work, f"{_CHECK_FAILED} A retry hands its output to the model.")
    else:
        _repair(work, check_feedback(work), _CHECK_FAILED)


def _repair(work: Workspace, feedback: dict[str, Any], reason: str) -> None:
    """Hands a failure to the same model, the next one to a dearer model, and then gives up."""
    job = work.job
    conversation = job.conversation
    assert job.model
    dearer = routing.next_dearer(job.model)
    if job.budget_left <= 0:
        reason += f" Its budget of ${job.budget:.2f} is spent."
        outcomes.fail(work, reason, is_models_fault=True)
    elif conversation.repairs == 0:
        work.update(step="model", conversation=replace(conversation, feedback=feedback, repairs=1))
    elif conversation.repairs == 1 and dearer:
        # A new session, since the dearer model would pay to read the whole of the old one.
        fresh = Conversation(turns=conversation.turns, feedback=feedback, repairs=2)
        notice = f"{job.model} failed the check twice, so {dearer} took over."
        with work.app.archive.write() as db:
            outcomes.record_attempt(db, work, "failed")
            work.update_in(
                db,
                step="model",
                model=dearer,
                conversation=fresh,
                attempt=Attempt(number=job.attempt.number + 1),
                report=work.report_with(notice=notice),
            )
    else:
        outcomes.fail(work, reason, is_models_fault=True)


def _fail(work: Workspace, reason: str) -> None:
    """Ends a build that could not go on, and keeps what the model has written so far."""
    work.end_processes()
    with suppress(Exception):  # It may be the very thing that has failed.
        turns.book_unfinished(work)
        if work.job.step == "model":
            work.commit()
    outcomes.fail(work, reason)


_STEPS: dict[Step, Callable[[Workspace], None]] = {
    "triage": _triage,
    "model": turns.run_turn,
    "commit": _commit,
    "check": _check,
}
