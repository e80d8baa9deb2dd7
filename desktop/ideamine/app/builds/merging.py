"""Merges a build into the default branch, and notices one that has got there by another way."""

from collections.abc import Collection
from contextlib import suppress

from filelock import FileLock

from ideamine.app.builds import closing_commits, outcomes, review, scheduler, steps, summaries
from ideamine.app.builds.review import ReviewReply
from ideamine.app.builds.workspace import Workspace, holding
from ideamine.app.context import App
from ideamine.app.ideas import issue_remarks
from ideamine.app.jobs import as_job
from ideamine.app.operation import Id, operation
from ideamine.base import git
from ideamine.base.caller import Caller
from ideamine.base.errors import Conflict, IdeamineError
from ideamine.builds import jobs
from ideamine.builds.jobs import CheckResult, MergeConflict
from ideamine.builds.repository.repository import BaseMoved
from ideamine.builds.sandbox import commands
from ideamine.ideas import claims
from ideamine.store.jobs import Progress


@operation(runs="in_command")
def merge_build(
    app: App, caller: Caller, *, id: Id, tip: str | None = None, wait: bool = True
) -> ReviewReply:
    """Merge a build into the default branch, close its idea and remove its worktree.

    Uncommitted work is kept. If the default branch has moved, the check runs again first. A
    conflict or a failed check leaves the default branch and the checkout as they were. `tip` is
    the commit that was reviewed: if the build has gone on since, nothing is merged.
    """

    def merge(progress: Progress) -> ReviewReply:
        with holding(app, summaries.find(app, id)) as work:
            work.is_cancelled = progress.is_cancelled
            if work.job.is_recheck:  # An earlier merge was killed in its check.
                steps.stop_now(work, "Cancelled.")
            if work.job.state != "merged":
                _require_idea(work)
                review.require_state(work, "merged", "ready")
                review.commit_pending(work, tip)
                _merge(work, progress)
            elif work.job.disk_bytes:  # An earlier merge was killed as it cleaned up.
                outcomes.clean_up(work)
        scheduler.start_worker_if_due(app)  # Another build may have waited on this one.
        job = work.job
        message = f"Merged {job.branch} into {job.target}, and closed #{work.idea.number}."
        if on_github := issue_remarks.after_move(app, [work.idea]):
            message += f" {on_github}"
        return review.review_reply(work, message)

    return as_job(app, "merge", merge, wait=wait, started=ReviewReply())


def notice_merges(app: App, projects: Collection[str]) -> None:
    """Closes the builds in these projects that were merged with git or through a pull request."""
    with app.archive.read() as db:
        in_review = jobs.in_states(db, ("ready", "failed"))
    for job in in_review:
        if not (job.project in projects and job.tip and job.has_commits):
            continue
        with suppress(IdeamineError), holding(app, job, seconds=0) as work:
            if work.job != job:
                continue
            # A squash or a rebase leaves none of the branch's commits, but keeps their message.
            is_closed = closing_commits.was_closed_by_commit(work.idea)
            if work.repository.is_merged(job.tip, job.target) or (is_closed and _has_landed(work)):
                work.commit()  # So that removing the worktree loses nothing.
                outcomes.mark_merged(work)
            elif is_closed:
                outcomes.discard(work, "A commit with other changes has closed the idea.")


def _has_landed(work: Workspace) -> bool:
    """Returns whether the commit that has closed a build's idea is that build's work."""
    job = work.job
    assert job.tip
    if job.pull_request:  # Its review may have changed it.
        return True
    for tip in git.default_branch_tips(job.project) or [work.target_tip()]:
        combined = work.repository.combine(tip, job.tip, "Compare")
        if combined.commit and not work.repository.differs(tip, combined.commit):
            return True
    return False


def _require_idea(work: Workspace) -> None:
    """Raises Conflict if the idea is removed, since a merge could not close it."""
    idea = work.idea
    if idea.removed:
        raise claims.removed_error(idea)


def _merge(work: Workspace, progress: Progress) -> None:
    # Again if the user commits while the check runs.
    while True:
        base = work.target_tip()
        assert work.job.tip
        if work.repository.is_ancestor(work.job.tip, base):
            break
        merged = _combine(work, base)
        if _needs_check(work, merged):
            progress.report("Running the check again")
            _check(work, base, merged)
        # One at a time, or two merges would take each other for the user's own git.
        with suppress(BaseMoved), FileLock(work.app.home.builds / "merge.lock"):
            work.repository.land(merged, work.job.target, base)
            break
    outcomes.mark_merged(work)


def _combine(work: Workspace, base: str) -> str:
    """Returns a commit with both the build and `base`. Raises Conflict if they disagree."""
    job = work.job
    assert job.tip
    combined = work.repository.combine(base, job.tip, f"Merge branch '{job.branch}'")
    if combined.commit:
        if job.conflict:
            work.update(conflict=None)
        return combined.commit
    work.update(conflict=MergeConflict(combined.conflicts))
    problem = (
        f"{job.target} has moved, and conflicts with the build in {', '.join(combined.conflicts)}. "
        "Nothing was changed."
    )
    retry = f"`ideamine builds retry {work.idea.number}`"
    raise Conflict(
        f"{problem} {retry} has the model resolve that on the new base.", on_page=problem
    )


def _needs_check(work: Workspace, commit: str) -> bool:
    """Returns whether a commit has yet to pass the check, and the check may run."""
    command = work.setup.check_command
    if not command or work.job.last_check == CheckResult(command, commit, has_passed=True):
        return False
    return work.job.is_trusted or not commands.problem()


def _check(work: Workspace, base: str, merged: str) -> None:
    """Moves the build to the merged commit and checks that. Raises Conflict unless it passes."""
    if merged != work.job.tip:
        # A new worktree, since the new base may need another install.
        work.update(base=base, tip=merged, is_prepared=False)
    review.recheck(work)
    if _needs_check(work, merged):
        number = work.idea.number
        problem = f"Nothing was merged. {work.job.reason or 'The check was cancelled.'}"
        raise Conflict(f"{problem} See `ideamine builds show {number}`.", on_page=problem)
