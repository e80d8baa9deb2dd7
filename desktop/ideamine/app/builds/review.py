"""What the user does with a build besides a merge or a retry: check, discard or share it."""

from contextlib import suppress
from dataclasses import dataclass, field

from ideamine.app.builds import outcomes, steps, summaries
from ideamine.app.builds.summaries import BuildsReply
from ideamine.app.builds.workspace import Workspace, holding
from ideamine.app.context import App
from ideamine.app.ideas import claims
from ideamine.app.jobs import JobReply, as_job
from ideamine.app.operation import Id, Reply, operation
from ideamine.base.caller import Caller
from ideamine.base.disk import make_folder
from ideamine.base.errors import Conflict
from ideamine.base.files import delete_file, read_for_editing
from ideamine.base.processes import own_command
from ideamine.base.secrets import masked
from ideamine.builds import jobs
from ideamine.builds.files import BuildFiles
from ideamine.builds.jobs import State
from ideamine.builds.repository.pull_requests import open_pull_request
from ideamine.builds.sandbox import commands
from ideamine.ideas import issue_links
from ideamine.integrations import terminals
from ideamine.store.jobs import Progress

# How long a worker may take to notice a cancel, and to remove the worktree.
_CANCEL_SECONDS = 60


@dataclass(frozen=True, kw_only=True)
class ShownBuild:
    """A build as the user has seen it. A request that brings this acts on nothing else."""

    queued: str
    """It tells two builds of one idea apart."""
    state: State | None = None
    tip: str | None = None


@dataclass(frozen=True, kw_only=True)
class ReviewReply(JobReply):
    """The build after the request. It is empty while the job runs."""

    builds: list[summaries.BuildSummary] = field(default_factory=list)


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
                raise Conflict(
                    "The project has no check. Set one with `ideamine builds setup`.",
                    on_page="The project has no check. Give it one in its set-up.",
                )
            commit_pending(work, tip)
            if not work.job.has_commits:
                raise Conflict("That build has changed nothing, so there is nothing to check.")
            _trust_if_seen(work)
            if work.job.state == "failed":
                claims.take(app, caller, work.job.idea, "build", work.job.id)
            work.is_cancelled = progress.is_cancelled
            recheck(work)
            if progress.is_cancelled():
                raise Conflict("The check was cancelled.")
        return review_reply(work)

    return as_job(app, "check", check, wait=wait, started=ReviewReply())


@operation(runs="in_command")
def discard_build(
    app: App, caller: Caller, *, id: Id, shown: ShownBuild | None = None
) -> BuildsReply:
    """Stop a build if it runs, remove its worktree and queue its idea again.

    Its branch is kept for 30 days, and until then a retry brings the build back.
    """
    return _stop(app, id, shown, keeps_finished=False)


@operation(internal=True)
def restore_build(app: App, caller: Caller, *, id: Id, shown: ShownBuild) -> BuildsReply:
    """Put a build that was ready when it was discarded up for review again. No model is called."""
    with holding(app, summaries.find(app, id)) as work:
        job = work.job
        require_unchanged(app, job, shown)
        number = work.idea.number
        if work.idea.lane in jobs.CLOSED_LANES:
            raise Conflict(f"#{number} is {work.idea.lane}. Bring the idea back first.")
        if not (job.can_be_restored and work.repository.tip(job.branch)):
            raise Conflict(f"The build of #{number} cannot be brought back as it was. Retry it.")
        make_folder(work.files.folder, 0o700)
        claims.take(app, caller, job.idea, "build", job.id)
        work.update(is_recheck=True)  # What it has learned is in the memory already.
        outcomes.make_ready(work)
    return summaries.reply(app, [work.job], f"The build of #{number} awaits your review again.")


@operation(runs="in_command")
def cancel_build(
    app: App, caller: Caller, *, id: Id, shown: ShownBuild | None = None
) -> BuildsReply:
    """End all processes of an unfinished build, and discard it. A finished one stays as it is."""
    return _stop(app, id, shown, keeps_finished=True)


@operation(runs="in_command")
def build_pull_request(
    app: App, caller: Caller, *, id: Id, tip: str | None = None, wait: bool = True
) -> ReviewReply:
    """Push a build's branch, and open a pull request with your own `gh`.

    `tip` is the commit that was reviewed: if the build has gone on since, nothing is pushed.
    """

    def publish(progress: Progress) -> ReviewReply:
        with holding(app, summaries.find(app, id)) as work:
            require_state(work, "pushed", "ready")
            commit_pending(work, tip)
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
        problem = f"The build of #{number} {described}, so it cannot be {verb}."
        raise Conflict(f"{problem} See `ideamine builds show {number}`.", on_page=problem)


def require_unchanged(app: App, job: jobs.BuildJob, shown: ShownBuild | None) -> None:
    if not shown:
        return
    (summary,) = summaries.summarize(app, [job])
    is_same = shown.state in (None, summary.state) and shown.tip in (None, job.tip)
    if shown.queued != job.queued or not is_same:
        raise Conflict("The build has changed since it was shown. Read it again.")


def review_reply(work: Workspace, message: str = "") -> ReviewReply:
    reply = summaries.reply(work.app, [work.job], message)
    return ReviewReply(builds=reply.builds, message=reply.message)


def _stop(
    app: App, reference: Id, shown: ShownBuild | None, *, keeps_finished: bool
) -> BuildsReply:
    """Does the work of `cancel_build` and `discard_build`."""
    job = summaries.find(app, reference)
    require_unchanged(app, job, shown)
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
        delete_file(marker, durable=True)
        if not (keeps_finished and was_unfinished) and work.job.state != "discarded":
            if keeps_finished:
                require_state(work, "cancelled", *jobs.UNDER_WAY)
            require_state(work, "discarded", *jobs.IN_REVIEW)
            outcomes.discard(work, "Discarded.")
    if work.job.state != "discarded":
        return summaries.reply(app, [work.job])
    idea = work.idea
    message = f"Discarded the build of #{idea.number}. The idea is in {idea.lane.title()}."
    if work.job.has_commits:
        message += f"\nIts branch {job.branch} is kept for 30 days. A retry brings it back."
    return summaries.reply(app, [work.job], message)


def _trust_if_seen(work: Workspace) -> None:
    """Lets the check run where there is no sandbox. Raises Conflict if the diff is unread."""
    problem = commands.problem()
    if not problem:
        return
    if read_for_editing(work.files.seen_record) != work.job.tip:
        warning = f"The check would run the model's code with no sandbox. {problem}"
        raise Conflict(
            f"{warning} Read the diff first: `ideamine builds show {work.idea.number}`.",
            on_page=f"{warning} Read the diff first.",
        )
    work.update(is_trusted=True)


def _require_chat(work: Workspace) -> str:
    """Returns the session of a build whose chat can be opened. Raises Conflict."""
    require_state(work, "opened", *jobs.IN_REVIEW)
    session = work.job.conversation.session
    if not (session and work.job.is_prepared):
        raise Conflict("That build has no chat yet. Retry it first.")
    return session
