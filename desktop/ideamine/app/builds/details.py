"""All that there is to review of one build: its report, progress, check and diff."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from textwrap import indent

from ideamine.app.builds import summaries
from ideamine.app.builds.summaries import BuildSummary
from ideamine.app.context import App
from ideamine.app.operation import Id, Reply, operation
from ideamine.base.caller import Caller
from ideamine.base.errors import IdeamineError, NotFound
from ideamine.base.files import write_file
from ideamine.base.secrets import masked
from ideamine.base.text import without_colours
from ideamine.builds import setups
from ideamine.builds.agents import agent_named
from ideamine.builds.files import BuildFiles, read_end
from ideamine.builds.jobs import BuildJob, BuildReport, Step
from ideamine.builds.repository import diffs
from ideamine.builds.repository.diffs import ChangedFile, FileDiff
from ideamine.builds.repository.repository import Repository
from ideamine.builds.sandbox import commands

_MAX_LOG_BYTES = 60_000
_MAX_PROGRESS_LINES = 200
# A terminal gets only the last lines of the progress and of a log.
_MAX_LINES_PRINTED = 40


@dataclass(frozen=True, kw_only=True)
class BuildDetails(Reply):
    build: BuildSummary
    step: Step
    """What it is doing, or was doing when it stopped."""
    target: str
    """The branch that it is merged into."""
    tip: str | None
    """The commit that `files` describes."""
    worktree: str | None
    budget: float
    report: BuildReport
    progress: list[str]
    """The last things that the model has said and done."""
    files: list[ChangedFile]
    patch: str
    """The whole diff, if it was asked for."""
    conflicts: list[str]
    """The files that kept it from being merged. A retry has the model resolve them."""
    install_output: str
    check_command: str
    check_output: str
    no_sandbox: str | None
    """Why the check would run with no sandbox, if it would."""
    has_chat: bool
    can_be_restored: bool
    """Whether it was discarded when it was ready, and can go back to review as it was."""


@dataclass(frozen=True, kw_only=True)
class FileDiffReply(Reply):
    diff: FileDiff


@operation()
def show_build(app: App, caller: Caller, *, id: Id, with_patch: bool = False) -> BuildDetails:
    """Show an idea's last build. `with_patch` adds the whole diff."""
    job = summaries.find(app, id)
    files = BuildFiles.of(app.home, job)
    with app.archive.read() as db:
        setup = setups.for_project(db, job.project)
    changed = []
    patch = ""
    if job.base and job.tip and job.has_commits:
        # The rest is worth showing also if the repository or the commits are gone.
        with suppress(IdeamineError):
            repository = Repository(Path(job.project))
            changed = diffs.changed_files(repository, job.base, job.tip)
            if with_patch:
                patch = diffs.patch(repository, job.base, job.tip)
                _mark_seen(app, job)
    details = BuildDetails(
        build=summaries.summarize(app, [job])[0],
        step=job.step,
        target=job.target,
        tip=job.tip,
        worktree=str(files.worktree) if job.is_prepared else None,
        budget=job.budget,
        report=job.report,
        progress=_progress(app, job),
        files=changed,
        patch=patch,
        conflicts=job.conflict.paths if job.conflict else [],
        install_output=_read_log(files.install_log),
        check_command=setup.check_command,
        check_output=_read_log(files.check_log),
        no_sandbox=commands.problem() if setup.check_command else None,
        has_chat=bool(job.conversation.session and job.is_prepared),
        can_be_restored=job.can_be_restored,
    )
    return replace(details, message=_format(details))


@operation(internal=True)
def build_diff(app: App, caller: Caller, *, id: Id, path: str) -> FileDiffReply:
    """Show how an idea's last build changes one file, with highlighting."""
    job = summaries.find(app, id)
    if not (job.base and job.tip):
        raise NotFound("That build has changed nothing yet.")
    diff = diffs.file_diff(Repository(Path(job.project)), job.base, job.tip, path)
    _mark_seen(app, job)
    return FileDiffReply(diff=diff)


def _mark_seen(app: App, job: BuildJob) -> None:
    """Records that the user was shown the diff, without which no check runs unconfined."""
    files = BuildFiles.of(app.home, job)
    if job.tip and files.folder.is_dir():
        with suppress(OSError):  # A home that cannot be written can still be read.
            write_file(files.seen_record, job.tip, durable=False)


def _progress(app: App, job: BuildJob) -> list[str]:
    agent = agent_named(job.runner, app.settings)
    files = BuildFiles.of(app.home, job)
    lines: list[str] = []
    for number in range(job.conversation.turns, 0, -1):
        if len(lines) <= _MAX_PROGRESS_LINES:
            lines = agent.progress(files.turn(number)) + lines
    if len(lines) > _MAX_PROGRESS_LINES:
        return ["… Earlier steps are in the build's chat.", *lines[-_MAX_PROGRESS_LINES:]]
    return lines


def _read_log(log: Path) -> str:
    text = masked(without_colours(read_end(log, _MAX_LOG_BYTES)))
    if text.startswith("…\n"):
        return f"… The whole output is in {log}{text[1:]}"
    return text


def _format(details: BuildDetails) -> str:
    """Returns the details as text, with the diff before the last line, which says what to do."""
    build = details.build
    report = details.report
    facts = [f"branch   {build.branch}, for {details.target}"]
    if details.worktree:
        facts.append(f"worktree {details.worktree} ({summaries.format_size(build.disk_bytes)})")
    if build.pull_request:
        facts.append(f"pull request {build.pull_request}")
    is_install_relevant = not details.worktree and build.state in ("running", "failed")
    sections = {
        "": facts,
        "question": report.question.splitlines(),
        "report": [*report.summary.splitlines(), *report.notices],
        "progress": details.progress[-_MAX_LINES_PRINTED:] if build.state == "running" else [],
        "refused by the sandbox": report.refused,
        "install": _last_lines(details.install_output) if is_install_relevant else [],
        f"check: {details.check_command}": _last_lines(details.check_output),
        "conflicts": details.conflicts,
        "files": [f"{file.path}  +{file.added} -{file.removed}" for file in details.files],
    }
    blocks = [summaries.format_list([build])]
    for heading, lines in sections.items():
        if lines:
            body = indent("\n".join(lines), "  ")
            blocks.append(f"{heading}\n{body}".lstrip("\n"))
    blocks += [details.patch.rstrip("\n"), _next_steps(details)]
    return "\n\n".join(filter(None, blocks))


def _last_lines(log: str) -> list[str]:
    return log.splitlines()[-_MAX_LINES_PRINTED:]


def _next_steps(details: BuildDetails) -> str:
    build = details.build
    match build.state:
        case "question":
            return f"Answer with `ideamine builds retry {build.idea} ANSWER`."
        case "ready" if details.conflicts:
            actions = ["retry N", "discard N"]
        case "ready" if build.check == "unchecked" and details.check_command:
            actions = ["check N", "merge N", "retry N NOTE", "discard N"]
        case "ready":
            actions = ["merge N", "pr N", "retry N NOTE", "discard N"]
        case "failed":
            actions = ["retry N [NOTE]", "discard N"]
        case "discarded":
            actions = ["retry N [NOTE]"]
        case "merged":
            return ""
        case _:
            actions = ["cancel N"]
    choices = " | ".join(action.replace(" N", f" {build.idea}", 1) for action in actions)
    return f"Next: ideamine builds {choices}"
