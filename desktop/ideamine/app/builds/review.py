"""What the user does with a build, short of merging: retry, check, discard, cancel or share it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Annotated, Any

from pydantic import Field

from ideamine.app.builds import outcomes, reports, scheduler, steps, summaries, turns
from ideamine.app.builds.summaries import BuildsReply
from ideamine.app.builds.workspace import Workspace, holding
from ideamine.app.context import App
from ideamine.app.ideas import claims
from ideamine.app.jobs import JobReply, as_job
from ideamine.app.operation import Id, Reply, operation
from ideamine.base.caller import Caller
from ideamine.base.errors import Conflict, InvalidInput
from ideamine.base.files import delete_file, read_for_editing
from ideamine.base.processes import own_command
from ideamine.base.secrets import masked, masked_data
from ideamine.builds import jobs
from ideamine.builds.files import BuildFiles
from ideamine.builds.jobs import Attempt, Conversation, MergeConflict, State
from ideamine.builds.repository.pull_requests import open_pull_request
from ideamine.builds.sandbox import commands
from ideamine.ideas import issue_links
from ideamine.ideas.editor import Editor
from ideamine.ideas.model import Idea
from ideamine.integrations import terminals
from ideamine.store.jobs import Progress

# How long a worker may take to notice a cancel, and to remove the worktree.
_CANCEL_SECONDS = 60
_Text = Annotated[str, Field(max_length=100_000)]


@dataclass(frozen=True)
class LineComment:
    """A remark on one line of a build's diff. `code` is that line, as line numbers can shift."""

    path: str
    line: int
    text: _Text
    code: str = ""


@dataclass(frozen=True, kw_only=True)
class ReviewReply(JobReply):
    """The build after the request. It is empty while the job runs."""

    builds: list[summaries.BuildSummary] = field(default_factory=list)


@operation(runs="in_command")
def retry_build(
    app: App, caller: Caller, *, id: Id, note: _Text = "", comments: Sequence[LineComment] = ()
) -> BuildsReply:
    """Send a build back to its model, with a note, comments on lines, or the answer that it needs.

    A build in conflict goes on from the new base, a waiting one at once, and a discarded one from
    its branch.
    """
    with holding(app, summaries.find(app, id)) as work:
        if work.job.request != caller.change_id:  # It may arrive twice.
            _retry(work, caller, note.strip(), comments)
    scheduler.start_worker_if_due(app)
    return summaries.reply(app, [work.job])


@operation(runs="in_command")
def check_build(
    app: App, caller: Caller, *, id: Id, tip: str | None = None, wait: bool = True
) -> ReviewReply:
    """Run the project's check on a build. With no sandbox, its diff has to have been shown.

    `tip` is the commit that was shown: if the build has gone on since, nothing is run.
    """

    def check(progress: Progress) -> ReviewReply:
        with holding(app, summaries.find(app, id)) as work:
            require_state(work, "checked", "ready", "failed")
            if not work.setup.check_command:
                raise Conflict("The project has no check. Set one with `ideamine builds setup`.")
            commit_pending(work, tip)
            if not work.job.has_commits:
                raise Conflict("That build has changed nothing, so there is nothing to check.")
            _trust_if_seen(work)
            if work.job.state == "failed":
                claims.take(app, caller, work.job.idea, "build", work.job.id)
            recheck(work)
        return review_reply(work)

    return as_job(app, "check", check, wait=wait, started=ReviewReply())


@operation(runs="in_command")
def discard_build(app: App, caller: Caller, *, id: Id) -> BuildsReply:
    """Stop a build if it runs, remove its worktree and queue its idea again.

    Its branch is kept for 30 days, and until then a retry brings the build back.
    """
    return _stop(app, id, keeps_finished=False)


@operation(runs="in_command")
def cancel_build(app: App, caller: Caller, *, id: Id) -> BuildsReply:
    """End all processes of an unfinished build, and discard it. A finished one stays as it is."""
    return _stop(app, id, keeps_finished=True)


@operation(runs="in_command")
def build_pull_request(app: App, caller: Caller, *, id: Id, wait: bool = True) -> ReviewReply:
    """Push a build's branch, and open a pull request with your own `gh`."""

    def publish(progress: Progress) -> ReviewReply:
        with holding(app, summaries.find(app, id)) as work:
            require_state(work, "pushed", "ready")
            work.commit()
            job = work.job
            idea = work.idea
            body = f"{job.report.summary}\n\nCloses IDEA-{idea.number}".strip()
            title = masked(idea.title)
            with app.archive.read() as db:
                issue = issue_links.closed_by_building(db, idea)
            url = open_pull_request(work.repository, job.branch, job.target, title, body, issue)
            work.update(pull_request=url)
        return review_reply(work, url)

    return as_job(app, "pull request", publish, wait=wait, started=ReviewReply())


@operation(internal=True)
def open_build_chat(app: App, caller: Caller, *, id: Id) -> Reply:
    """Open a build's chat in a new terminal."""
    with holding(app, summaries.find(app, id)) as work:
        _require_chat(work)
        number = str(work.idea.number)
    command = own_command("--home", str(app.home.folder), "builds", "chat", number, "--opened")
    terminals.open_with(command, work.job.project, f"ideamine builds chat {number}")
    return Reply(message=f"Opened the chat of #{number} in a terminal.")


def chat_command(work: Workspace) -> tuple[list[str], dict[str, str]]:
    """Returns the command and the environment that resume a build's chat in its worktree."""
    session = _require_chat(work)
    work.commit()  # This also repairs the worktree's link to the repository.
    work.prepare()  # The user may have deleted the worktree.
    work.update(is_trusted=False)
    assert work.job.model
    return work.agent.chat_command(work.confinement, session, work.job.model)


def recheck(work: Workspace) -> None:
    """Runs the check on a finished build, in this process. The build ends as ready or failed."""
    work.update(state="running", step="check", is_recheck=True)
    try:
        steps.advance(work)
    except KeyboardInterrupt:
        if work.job.is_recheck:  # Left as running, it would go on in a worker.
            steps.stop_now(work, "Cancelled.")
        raise


def commit_pending(work: Workspace, reviewed: str | None) -> None:
    """Commits what the user has done in the worktree. Raises Conflict if `reviewed` is outdated."""
    work.commit()
    if reviewed and reviewed != work.job.tip:
        raise Conflict("The build has changed since it was shown. Read it again.")


def require_state(work: Workspace, verb: str, *states: State) -> None:
    """Raises Conflict unless the build is in one of these states."""
    state = work.job.state
    if state not in states:
        number = work.idea.number
        described = {"question": "has a question", "failed": "has failed"}.get(state, f"is {state}")
        raise Conflict(
            f"The build of #{number} {described}, so it cannot be {verb}. "
            f"See `ideamine builds show {number}`."
        )


def review_reply(work: Workspace, message: str = "") -> ReviewReply:
    reply = summaries.reply(work.app, [work.job], message)
    return ReviewReply(builds=reply.builds, message=reply.message)


def _retry(work: Workspace, caller: Caller, note: str, comments: Sequence[LineComment]) -> None:
    """Claims the idea again, and queues its build with the user's words as feedback."""
    require_state(work, "retried", "waiting", "discarded", *jobs.IN_REVIEW)
    app = work.app
    job = work.job
    idea = work.idea
    feedback = dict(job.conversation.feedback)
    is_reworded = job.conversation.idea_checksum not in (0, turns.checksum(idea))
    if comments:
        feedback["comments"] = [vars(comment) for comment in comments]
    if job.state == "question":
        if not (note or comments):
            raise InvalidInput(f"Give your answer. The question is: {job.report.question}")
        feedback |= {"question": job.report.question, "answer": note}
    elif note:
        feedback["note"] = note
    elif job.state == "ready" and not (comments or job.conflict or is_reworded):
        raise InvalidInput("Say what should change, in a note or in comments on lines.")

    changes: dict[str, Any] = {}
    if job.state not in ("waiting", "question"):
        work.files.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        work.commit()
        changes = _begin_again(work, feedback)
    conversation = replace(work.job.conversation, setbacks=0, idea_checksum=turns.checksum(idea))
    if changes:
        conversation = replace(conversation, repairs=0)
    has_new_model = _has_new_model(job, idea)
    if has_new_model:
        # A new session, since another model would pay to read the whole of the old one.
        conversation = Conversation(turns=conversation.turns)
        changes["model"] = reports.choose_model(app, idea)
        changes["attempt"] = Attempt(number=job.attempt.number + 1)
        feedback.pop("interrupted", None)
    # A new session is told the task anyway.
    if (feedback.pop("task", None) or is_reworded or not feedback) and conversation.session:
        feedback["task"] = turns.describe_task(work)
    conversation = replace(conversation, feedback=masked_data(feedback))

    def store(editor: Editor, claimed: Idea) -> None:
        if has_new_model and job.state not in ("failed", "discarded"):
            outcomes.record_attempt(editor.db, work, "abandoned")
        work.update_in(
            editor.db,
            **{"report": replace(job.report, question="")} | changes,
            request=caller.change_id,
            state="queued",
            step="model" if job.step != "triage" else "triage",
            reason="",
            until=None,
            conversation=conversation,
        )

    delete_file(work.files.cancel_marker)
    claims.take(app, caller, job.idea, "build", job.id, then=store)


def _has_new_model(job: jobs.BuildJob, idea: Idea) -> bool:
    """Returns whether the idea has been given another model since its build's session began."""
    named = idea.triage.model if idea.triage else None
    return bool(job.model and named) and named not in (job.model, job.conversation.idea_model)


def _begin_again(work: Workspace, feedback: dict[str, Any]) -> dict[str, Any]:
    """Returns the fields for a new round of work on a build that had ended. Adds to `feedback`."""
    job = work.job
    feedback |= steps.check_feedback(work)
    changes: dict[str, Any] = {
        "budget": job.cost + float(work.app.settings.get("build_budget")),
        "report": replace(job.report, question="", notices=[], refused=[]),
    }
    if job.state != "ready":  # That attempt has its outcome. Comments on good work continue it.
        changes["attempt"] = Attempt(number=job.attempt.number + 1)
    if not job.has_commits:
        # With no work to keep, it starts from the default branch as that is now.
        return changes | {"base": None, "tip": None, "conflict": None, "is_prepared": False}
    if job.conflict and not job.conflict.base:
        assert job.tip
        base = work.target_tip()
        combined = work.repository.combine(base, job.tip, f"Merge branch '{job.branch}'")
        if combined.commit:  # The conflict has gone meanwhile.
            changes |= {"base": base, "tip": combined.commit, "conflict": None}
        else:
            changes["conflict"] = MergeConflict(combined.conflicts, base, combined.tree)
        changes["is_prepared"] = False
        feedback["conflicts"] = combined.conflicts
    elif job.conflict:
        feedback["conflicts"] = job.conflict.paths
    return changes


def _stop(app: App, reference: Id, *, keeps_finished: bool) -> BuildsReply:
    """Does the work of `cancel_build` and `discard_build`."""
    job = summaries.find(app, reference)
    marker = BuildFiles.of(app.home, job).cancel_marker
    was_unfinished = job.state in (*jobs.UNDER_WAY, "question")
    if was_unfinished:
        with suppress(FileNotFoundError):
            marker.touch()
    seconds = _CANCEL_SECONDS if was_unfinished else 2
    with holding(app, job, seconds) as work:
        # A worker that had the build has done this already.
        if work.job.state in (*jobs.UNDER_WAY, "question"):
            steps.stop_now(work, "Cancelled.")
        delete_file(marker)
        if not (keeps_finished and was_unfinished) and work.job.state != "discarded":
            if keeps_finished:
                require_state(work, "cancelled", *jobs.UNDER_WAY)
            require_state(work, "discarded", *jobs.IN_REVIEW)
            outcomes.discard(work, "Discarded.")
    if work.job.state != "discarded":
        return summaries.reply(app, [work.job])
    idea = work.idea
    message = f"Discarded the build of #{idea.number}. The idea is in {idea.lane}."
    if work.job.has_commits:
        message += f"\nIts branch {job.branch} is kept for 30 days. A retry brings it back."
    return summaries.reply(app, [work.job], message)


def _trust_if_seen(work: Workspace) -> None:
    """Lets the check run where there is no sandbox. Raises Conflict if the diff is unread."""
    problem = commands.problem()
    if not problem:
        return
    if read_for_editing(work.files.seen_record) != work.job.tip:
        raise Conflict(
            f"The check would run the model's code with no sandbox. {problem} "
            f"Read the diff first: `ideamine builds show {work.idea.number}`."
        )
    work.update(is_trusted=True)


def _require_chat(work: Workspace) -> str:
    """Returns the session of a build whose chat can be opened. Raises Conflict."""
    require_state(work, "opened", *jobs.IN_REVIEW)
    session = work.job.conversation.session
    if not (session and work.job.is_prepared):
        raise Conflict("That build has no chat yet. Retry it first.")
    return session
