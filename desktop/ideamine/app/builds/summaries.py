"""A build in brief: as a record for programs and pages, and as a line of text."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from sqlite3 import Connection
from typing import Literal

from ideamine.app.context import App
from ideamine.app.operation import Id, Reply
from ideamine.base.caller import Caller
from ideamine.base.errors import NotFound
from ideamine.base.text import clip
from ideamine.builds import jobs, setups
from ideamine.builds.jobs import BuildJob, State
from ideamine.ideas import table
from ideamine.ideas.model import Idea

Check = Literal["passed", "failed", "unchecked"]

_ACTIVITIES = {
    "triage": "Choosing the model",
    "model": "Building",
    "commit": "Committing",
    "check": "Running the check",
}
_MAX_TITLE_CHARACTERS = 60


@dataclass(frozen=True, kw_only=True)
class BuildSummary:
    """An unattended build."""

    idea: int
    """The idea's number, by which every other operation names the build."""
    state: State
    branch: str
    model: str | None
    """Null until triage has chosen it. For Codex it stands for a reasoning effort."""
    cost: float
    """In US dollars at API prices."""
    is_cost_estimated: bool
    title: str
    project: str
    runner: str
    check: Check
    """Whether the check has passed on the branch as it is now."""
    has_check: bool
    """Whether its project has a check."""
    has_conflict: bool
    """Whether the last attempt to merge it has met a conflict."""
    status: str
    """One line on what it is doing, or on why it has stopped."""
    queued: str
    updated: str
    pull_request: str | None
    disk_bytes: int


@dataclass(frozen=True, kw_only=True)
class BuildsReply(Reply):
    builds: list[BuildSummary]


def find(app: App, reference: Id) -> BuildJob:
    """Returns the last build of an idea. Raises NotFound."""
    with app.archive.read() as db:
        (idea,) = table.resolve_references(db, [reference], removed=True)
        job = jobs.latest_for(db, idea.uid)
    if not job:
        problem = f"#{idea.number} has no build."
        raise NotFound(f"{problem} `ideamine build {idea.number}` starts one.", on_page=problem)
    return job


def summarize(app: App, builds: Iterable[BuildJob]) -> list[BuildSummary]:
    """Returns the summary of each build whose idea has not been purged."""
    with app.archive.read() as db:
        with_ideas = ((job, table.by_uid(db, job.idea)) for job in builds)
        return [_summarize(db, job, idea) for job, idea in with_ideas if idea]


def reply(app: App, builds: Iterable[BuildJob], message: str = "") -> BuildsReply:
    """Returns builds as a reply, whose message lists them unless another is given."""
    summaries = summarize(app, builds)
    return BuildsReply(builds=summaries, message=message or format_list(summaries))


def started(app: App, caller: Caller, builds: Sequence[BuildJob]) -> BuildsReply:
    """Returns the reply to a request to build, with what a newcomer has to know next."""
    summaries = summarize(app, builds)
    lines = [format_list(summaries)]
    if not all(summary.has_check for summary in summaries):
        lines.append("No check will run. `ideamine builds setup --check COMMAND` sets one.")
    if caller.source != "web":
        lines.append("Follow and review them with `ideamine builds`, or on the Builds page.")
    return BuildsReply(builds=summaries, message="\n".join(lines))


def format_list(summaries: Sequence[BuildSummary]) -> str:
    """Formats builds with two lines each."""
    lines = []
    for summary in summaries:
        title = clip(summary.title, _MAX_TITLE_CHARACTERS)
        lines.append(f"#{summary.idea:<4} {summary.state:<9} {title}")
        facts = [clip(summary.status, 160), format_model(summary), format_cost(summary)]
        lines.append(" " * 6 + " · ".join(filter(None, facts)))
    return "\n".join(lines)


def format_model(summary: BuildSummary) -> str:
    if summary.runner == "codex" and summary.model:
        return f"Codex, for {summary.model}"
    return summary.model or ""


def format_cost(summary: BuildSummary) -> str:
    """Formats the cost as "$0.12", "~$0.12" for an estimate, or "" for none."""
    if not summary.cost:
        return ""
    if summary.cost < 0.005:  # It would show as nothing.
        return "under $0.01"
    return f"{'~' if summary.is_cost_estimated else ''}${summary.cost:.2f}"


def format_size(size: int) -> str:
    """Formats bytes as "12 MB"."""
    if size >= 1e9:
        return f"{size / 1e9:.1f} GB"
    return f"{max(1, round(size / 1e6))} MB"


def _summarize(db: Connection, job: BuildJob, idea: Idea) -> BuildSummary:
    check: Check = "unchecked"
    if job.last_check and job.last_check.commit == job.tip:
        check = "passed" if job.last_check.has_passed else "failed"
    has_check = bool(setups.for_project(db, job.project).check_command)
    if job.is_set_aside(idea):
        job = replace(job, state="discarded", reason=f"The idea is {idea.lane}.")
    return BuildSummary(
        idea=idea.number,
        state=job.state,
        branch=job.branch,
        model=job.model,
        cost=job.cost,
        is_cost_estimated=job.is_cost_estimated,
        title=idea.title,
        project=job.project,
        runner=job.runner,
        check=check,
        has_check=has_check,
        has_conflict=job.conflict is not None,
        status=_status(job, check, has_check=has_check),
        queued=job.queued,
        updated=job.updated,
        pull_request=job.pull_request,
        disk_bytes=job.disk_bytes,
    )


def _status(job: BuildJob, check: Check, *, has_check: bool) -> str:
    match job.state:
        case "queued":
            return f"Queued for {job.branch}"
        case "running" if job.step != "triage" and not job.is_prepared:
            return "Preparing the worktree"
        case "running":
            return _ACTIVITIES[job.step]
        case "question":
            return job.report.question
        case "ready" if job.conflict:
            return f"In conflict with {job.target}"
        case "ready" if check == "passed":
            return "The check has passed"
        case "ready" if has_check:
            return "Unchecked: read the diff, then start the check"
        case "ready":
            return "Unchecked: the project has no check"
        case "merged":
            return f"Merged into {job.target}"
    return job.reason
