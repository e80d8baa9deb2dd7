"""The `status` and `doctor` operations, which report what is running and what is broken."""

from dataclasses import dataclass, field

from ideamine import __version__
from ideamine.app import indexing
from ideamine.app.context import App
from ideamine.app.github import repositories as github
from ideamine.app.ideas import capture, wording
from ideamine.app.notes import mirror
from ideamine.app.operation import Reply, operation
from ideamine.app.publishing import publisher
from ideamine.app.sync import hub_client, picture_transfer
from ideamine.app.system.doctor import Finding, run_all, setting_problems
from ideamine.base import activity
from ideamine.base.caller import Caller
from ideamine.base.clock import local_time
from ideamine.base.errors import StorageFailure
from ideamine.base.ownership import OwnerKind
from ideamine.base.text import count, without_password
from ideamine.ideas import table
from ideamine.ideas.editor import Renumbering
from ideamine.ideas.model import Lane
from ideamine.integrations import claude_plugin
from ideamine.integrations.claude_config import ClaudeConfig
from ideamine.notes import catalog
from ideamine.sync import link

# How many of the notes that could not be indexed are named. `ideamine vault` names them all.
_MAX_UNINDEXED_LISTED = 10
_MARKS = {"ok": "✓", "note": "·", "problem": "✗"}


@dataclass(frozen=True, kw_only=True)
class Status(Reply):
    """The state of the app. `problems` need the user to act, and `notices` only inform."""

    version: str
    running: OwnerKind | None
    url: str | None
    home: str
    state_dir: str
    claude_code: claude_plugin.State
    counts: dict[Lane, int] | None
    spooled: int
    """Captures that are kept on disk until the archive takes them."""
    last_hook: activity.Activity | None
    last_import: activity.Activity | None
    last_error: activity.Activity | None
    problems: list[str]
    notices: list[str]


@dataclass(frozen=True, kw_only=True)
class Diagnosis(Reply):
    """The result of each check, and how many of them are problems."""

    findings: list[Finding]
    problems: int


@dataclass
class _ArchiveState:
    """What could be read from the archive. After a failure, the rest keeps its default."""

    counts: dict[Lane, int] | None = None
    problems: list[str] = field(default_factory=list)
    hub_problem: str | None = None
    renumbered: list[Renumbering] = field(default_factory=list)
    picture_notices: list[str] = field(default_factory=list)


@operation()
def status(app: App, caller: Caller) -> Status:
    """What runs, where the files are, and what happened last."""
    settings_problem = app.settings.problem()
    if settings_problem:
        return _status_without_settings(app, settings_problem)

    problems = setting_problems(app)
    archive = _read_archive_state(app)
    problems += archive.problems
    problems += _spool_problems(app)
    if hub_client.hub_url(app) and archive.hub_problem:
        problems.append(f"{archive.hub_problem} Changes are kept here until it is back.")

    notices = _notices(app, archive.renumbered) + archive.picture_notices
    vault, vault_notices = _describe_vault(app)
    # A storage failure may have been reported for the archive already.
    notices += [notice for notice in vault_notices if notice not in problems]

    connection = claude_plugin.state(ClaudeConfig.locate(), app.home)
    lines = [wording.summary(archive.counts) if archive.counts else "ideamine"]
    lines += _format_table(app, connection, vault)
    lines += [f"✗ {problem}" for problem in problems]
    lines += [f"· {notice}" for notice in notices]
    return _make_status(app, connection, archive.counts, problems, notices, "\n".join(lines))


@operation(runs="in_command")
def doctor(app: App, caller: Caller) -> Diagnosis:
    """Check every part, and name what is broken with its remedy."""
    findings = run_all(app)
    lines = [f"{_MARKS[finding.level]} {finding.part:<12} {finding.text}" for finding in findings]
    return Diagnosis(
        findings=findings,
        problems=sum(finding.level == "problem" for finding in findings),
        message="\n".join(lines),
    )


def _read_archive_state(app: App) -> _ArchiveState:
    """Reads what the status needs from the archive. A storage failure becomes a problem."""
    state = _ArchiveState()
    try:
        with app.archive.read() as db:
            state.counts = table.lane_counts(db)
        for problem in (app.copy.state().problem, publisher.problem(app)):
            if problem:
                state.problems.append(problem)
        state.problems += github.problems(app)
        mirror_problem = mirror.last_outcome(app).problem
        if mirror_problem:
            state.problems.append(f"The vault is not mirrored. {mirror_problem}")
        with app.archive.read() as db:
            state.hub_problem = link.read(db).problem
            state.renumbered = link.renumbered(db)
        state.picture_notices = picture_transfer.notices(app)
        app.archive.check_is_writable()
    except StorageFailure as error:
        state.problems.append(str(error))
    return state


def _notices(app: App, renumbered: list[Renumbering]) -> list[str]:
    notices = []
    if app.host and app.host.desktop:
        notices += app.host.desktop.notices()
    if renumbered:
        notices.append(f"The hub gave new numbers: {hub_client.format_renumberings(renumbered)}.")
    if app.home.shared_by:
        notices.append(
            f"Your home is shared by {app.home.shared_by}, so the databases stay on this machine "
            "and ideas travel by ideas.json. A hub (`ideamine sync`) is quicker."
        )
    return notices


def _format_table(app: App, connection: claude_plugin.State, vault: str) -> list[str]:
    """Returns the labelled lines of the status message."""
    running = "not running"
    if app.host:
        address = app.host.address
        running = f"{address.kind} at {address.url} (pid {address.pid})"
    rows = {
        "app": running,
        "home": app.home.folder,
        "databases": app.home.state,
        "Claude Code": connection.replace("_", " "),
        "hub": without_password(hub_client.hub_url(app)) or "none",
        "search": app.embedder.problem() or f"by words and meaning ({app.embedder.chosen().name})",
        "reranker": app.reranker.summary(),
        "vault": vault,
        "last hook": _format_activity(activity.last(app.home, "hook")),
        "last import": _format_activity(activity.last(app.home, "import")),
        "last error": _format_activity(activity.last(app.home, "error")),
    }
    return [f"  {label:<13}{value}" for label, value in rows.items()]


def _status_without_settings(app: App, problem: str) -> Status:
    """Returns the little that can be reported while the settings cannot be read."""
    problems = [problem, *_spool_problems(app)]
    is_installed = claude_plugin.receipt(ClaudeConfig.locate())
    message = "\n".join(f"✗ {line}" for line in problems)
    connection: claude_plugin.State = "connected" if is_installed else "not_connected"
    return _make_status(app, connection, None, problems, [], message)


def _make_status(
    app: App,
    connection: claude_plugin.State,
    counts: dict[Lane, int] | None,
    problems: list[str],
    notices: list[str],
    message: str,
) -> Status:
    running = None
    url = None
    if app.host:
        running = app.host.address.kind
        url = app.host.address.url
    return Status(
        version=__version__,
        running=running,
        url=url,
        home=str(app.home.folder),
        state_dir=str(app.home.state),
        claude_code=connection,
        counts=counts,
        spooled=len(capture.spooled_files(app)),
        last_hook=activity.last(app.home, "hook"),
        last_import=activity.last(app.home, "import"),
        last_error=activity.last(app.home, "error"),
        problems=problems,
        notices=notices,
        message=message,
    )


def _spool_problems(app: App) -> list[str]:
    spooled = len(capture.spooled_files(app))
    if spooled:
        return [f"{count(spooled, 'capture')} kept in {app.home.spool}, to be added later."]
    return []


def _describe_vault(app: App) -> tuple[str, list[str]]:
    """Returns a line about the vault, and notices about what is not indexed."""

    def describe() -> tuple[str, list[str]]:
        with app.recall_index.read() as db:
            notes = count(catalog.note_count(db), "note")
            problems = catalog.problems(db)
        listed = [f"Not indexed: {problem}" for problem in problems[:_MAX_UNINDEXED_LISTED]]
        unlisted = len(problems) - len(listed)
        if unlisted:
            listed.append(f"`ideamine vault` names {unlisted:,} more.")
        notices = [*indexing.vault_notices(app), *indexing.embedding_notices(app), *listed]
        return f"{app.notes.folder().root} ({notes})", notices

    try:
        return indexing.when_current(app, describe, needs_vectors=False)
    except StorageFailure as error:
        return str(app.notes.folder().root), [str(error)]


def _format_activity(event: activity.Activity | None) -> str:
    if not event:
        return "never"
    one_line = " ".join(event.detail.split())
    return f"{local_time(event.at)}  {one_line}"
