"""Queues ideas to be built unattended."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ideamine.app.builds import cleanup, outcomes, reports, scheduler, summaries
from ideamine.app.builds.summaries import BuildsReply
from ideamine.app.builds.workspace import Stopped, holding
from ideamine.app.context import App
from ideamine.app.ideas import claims, lists, wording
from ideamine.app.operation import Id, operation
from ideamine.base import projects
from ideamine.base.caller import Caller, new_id
from ideamine.base.clock import local_day
from ideamine.base.disk import make_folder
from ideamine.base.errors import Conflict, NotFound
from ideamine.base.secrets import masked
from ideamine.builds import jobs
from ideamine.builds.files import BuildFiles
from ideamine.builds.jobs import BuildJob
from ideamine.builds.repository.repository import Repository
from ideamine.ideas import queue, table, waiting
from ideamine.ideas.editor import Editor
from ideamine.ideas.model import OPEN_LANES, Idea


# In the command, so that the worker has that shell's login and toolchain.
@operation(runs="in_command")
def build(
    app: App, caller: Caller, *, ids: Sequence[Id] = (), among: Sequence[Id] | None = None
) -> BuildsReply:
    """Queue ideas to be built unattended, each on a branch of its own. With none, the best idea.

    An idea whose build is under way or awaits review keeps that build. With `among`, the best idea
    is one of those.
    """
    cleanup.release_lost_claims(app)
    with app.archive.read() as db:
        ideas = table.resolve_references(db, ids)
        repeated = jobs.ROWS.find(db, request=caller.change_id)
    if repeated and not ids:  # The request has arrived twice, and must not take a second idea.
        return summaries.started(app, caller, repeated)
    ideas = ideas or [_best_idea(app, caller, among)]
    # All are looked at before any is queued, so that a mistake in the list starts nothing.
    places = {idea.uid: _find_repository(app, caller, idea) for idea in ideas}
    try:
        queued = [enqueue(app, caller, idea, places[idea.uid]) for idea in ideas]
    finally:
        scheduler.start_worker_if_due(app)
    return summaries.started(app, caller, queued)


def enqueue(
    app: App, caller: Caller, idea: Idea, repository: Repository, night_budget: float | None = None
) -> BuildJob:
    """Claims an idea and stores its build, or returns the build that it has already.

    `night_budget` marks a build of the night shift, and is what that may spend.
    """
    existing = _live_build(app, idea)
    if existing:
        return existing
    _discard_failed_build(app, idea)
    job_id = new_id()[:8]
    branch, target = choose_branches(app, repository, idea)
    now = app.clock()
    job = BuildJob(
        id=job_id,
        idea=idea.uid,
        request=caller.change_id,
        project=str(repository.project),
        folder=f"{idea.number}-{job_id}",
        is_night=night_budget is not None,
        queued=now,
        updated=now,
        runner=app.settings.get("build_runner"),
        model=reports.choose_model(app, idea) if has_model(idea) else None,
        budget=night_budget or float(app.settings.get("build_budget")),
        branch=branch,
        target=target,
    )

    def store(editor: Editor, claimed: Idea) -> None:
        make_folder(BuildFiles.of(app.home, job).folder, 0o700)
        jobs.store(editor.db, job)
        if not claimed.project:
            editor.edit(claimed, {"project": job.project})

    try:
        claims.take(
            app,
            caller,
            idea.uid,
            "build",
            job.id,
            needs_hub=job.is_night,
            only_queued=job.is_night,
            then=store,
        )
    except Conflict:
        # The same request in another process may have been quicker.
        existing = _live_build(app, idea)
        if not existing:
            raise
        return existing
    return job


def has_model(idea: Idea) -> bool:
    """Returns whether triage or the user has chosen the idea's model."""
    triage = idea.triage
    return bool(triage and (triage.at or triage.brief or "model" in triage.set_by_hand))


def choose_branches(app: App, repository: Repository, idea: Idea) -> tuple[str, str]:
    """Returns the name for an idea's new branch, and the default branch."""
    with app.archive.read() as db:
        taken = [job.branch for job in jobs.ROWS.find(db, idea=idea.uid)]
    branch = repository.free_branch_name(idea.number, masked(idea.title), taken)
    return branch, repository.default_branch()


def open_repository(idea: Idea, project: Path) -> Repository:
    """Returns the repository in which an idea is built. Raises Conflict if there is none."""
    if not project.is_dir():
        reason = f"{project} is not on this machine"
    elif not projects.is_a_repository(str(project)):
        reason = f"{project} is no git repository"
    else:
        return Repository(project)
    raise _needs_a_project(idea, f"#{idea.number} cannot be built on a branch: {reason}.")


def _needs_a_project(idea: Idea, problem: str) -> Conflict:
    advice = f"{problem} Choose a project on its ticket"
    command = f"`ideamine edit {idea.number} --project FOLDER`"
    return Conflict(f"{advice}, or with {command}.", on_page=f"{advice}.")


def _find_repository(app: App, caller: Caller, idea: Idea) -> Repository:
    """Returns the idea's repository, or for an idea with no project the caller's."""
    if idea.lane not in (*OPEN_LANES, "skip"):
        reopen = wording.command(caller, "reopen")
        problem = f"#{idea.number} is {idea.lane}."
        raise Conflict(
            f"{problem} Run `{reopen} {idea.number}` first.", on_page=f"{problem} Reopen it first."
        )
    project = _project_of(app, caller, idea)
    if not project:
        raise _needs_a_project(idea, f"#{idea.number} has no project.")
    repository = open_repository(idea, Path(project))
    repository.default_branch()  # Raises if there is no commit to start from.
    return repository


def _project_of(app: App, caller: Caller, idea: Idea) -> str | None:
    folder = idea.project or caller.folder
    if not (folder and projects.can_be_built_in(folder)):
        return None
    return app.project_at(folder)


def _best_idea(app: App, caller: Caller, among: Sequence[Id] | None) -> Idea:
    """Returns the first idea of the queue that is in a repository and has no open build."""
    here = app.project_folders(caller.folder)
    with app.archive.read() as db:
        has_build = {job.idea for job in jobs.in_states(db, jobs.OPEN)}
        in_queue = lists.queued_ideas(db, among)
        queued = list(waiting.ready(db, in_queue, app.clock()))
    # Looked up once for each project, since a queue can be long.
    can_build = {}
    for idea in queued:
        if idea.project not in can_build:
            project = _project_of(app, caller, idea)
            can_build[idea.project] = bool(project and projects.is_a_repository(project))
    candidates = (idea for idea in queued if can_build[idea.project] and idea.uid not in has_build)
    best = queue.pick_next(candidates, here, local_day(app.clock()))
    if not queued:
        raise NotFound(lists.why_none_is_next(app, caller, among=among))
    if not best:
        numbers = wording.numbers([idea.number for idea in queued])
        advice = (
            f"No idea in a git repository is queued, only {numbers}. "
            "Choose a project on an idea's ticket"
        )
        raise NotFound(
            f"{advice}, or with `ideamine edit N --project FOLDER`.", on_page=f"{advice}."
        )
    return best


def _live_build(app: App, idea: Idea) -> BuildJob | None:
    with app.archive.read() as db:
        job = jobs.latest_for(db, idea.uid)
    if job and job.state in jobs.OPEN and job.state != "failed":
        return job
    return None


def _discard_failed_build(app: App, idea: Idea) -> None:
    """Makes room for a new build. The failed one's branch is kept like any discarded one."""
    with app.archive.read() as db:
        job = jobs.latest_for(db, idea.uid)
    if job and job.state == "failed":
        with suppress(Stopped), holding(app, job) as work:
            if work.job.state == "failed":
                outcomes.discard(work, "The idea was built again.")
