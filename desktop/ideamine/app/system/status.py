"""How things stand, and what is broken."""

from dataclasses import dataclass

from ideamine import __version__
from ideamine.app import indexing
from ideamine.app.context import App
from ideamine.app.ideas import capture, wording
from ideamine.app.notes import mirror
from ideamine.app.operation import Reply, operation
from ideamine.app.publishing import publisher
from ideamine.app.sync import hub_client
from ideamine.app.system.doctor import Finding, run_all, setting_problems
from ideamine.base import activity
from ideamine.base.caller import Caller
from ideamine.base.clock import local_time
from ideamine.base.errors import StorageFailure
from ideamine.base.ownership import OwnerKind
from ideamine.base.text import count, without_password
from ideamine.ideas import table
from ideamine.ideas.model import Lane
from ideamine.integrations import claude_plugin
from ideamine.integrations.claude_config import ClaudeConfig
from ideamine.notes import catalog
from ideamine.sync import link

_PROBLEMS_NAMED = 10
_MARKS = {"ok": "✓", "note": "·", "problem": "✗"}


@dataclass(frozen=True, kw_only=True)
class Status(Reply):
    version: str
    running: OwnerKind | None
    url: str | None
    home: str
    state_dir: str
    claude_code: claude_plugin.State
    counts: dict[Lane, int] | None
    spooled: int
    """Captures that are kept on disk until the archive takes them."""
    last_hook: activity.Event | None
    last_import: activity.Event | None
    last_error: activity.Event | None
    problems: list[str]
    notices: list[str]


@operation()
def status(app: App, caller: Caller) -> Status:
    """What runs, where the files are, and what happened last."""
    if problem := app.settings.problem():
        return _without_settings(app, problem)
    counts, problems = None, setting_problems(app)
    hub, hub_problem, moves = without_password(hub_client.hub_url(app)), None, []
    try:
        with app.archive.read() as db:
            counts = table.lane_counts(db)
        problems += filter(None, [app.copy.state().problem, publisher.problem(app)])
        mirror_problem = mirror.last_outcome(app).problem
        if mirror_problem:
            problems.append(f"The vault is not mirrored. {mirror_problem}")
        with app.archive.read() as db:
            hub_problem, moves = link.read(db).problem, link.renumbered(db)
        app.archive.check_is_writable()
    except StorageFailure as failure:
        problems.append(str(failure))
    problems += _waiting_captures(app)
    notices = app.host.desktop.notices() if app.host and app.host.desktop else []
    if hub and hub_problem:
        problems.append(f"{hub_problem} Changes are kept here until it is back.")
    if moves:
        notices = [*notices, f"The hub gave new numbers: {hub_client.renumbered(moves)}."]
    if app.home.shared_by:
        notices = [
            *notices,
            f"Your home is shared by {app.home.shared_by}, so the databases stay on this machine "
            "and ideas travel by ideas.json. A hub (`ideamine sync`) is quicker.",
        ]
    vault, skipped = _vault(app)
    notices = [*notices, *(each for each in skipped if each not in problems)]
    address = app.host.address if app.host else None
    connection = claude_plugin.state(ClaudeConfig.locate(), app.home)
    hook, imported, error = (activity.last(app.home, kind) for kind in ("hook", "import", "error"))
    rows = {
        "app": f"{address.kind} at {address.url} (pid {address.pid})" if address else "not running",
        "home": app.home.folder,
        "databases": app.home.state,
        "Claude Code": connection.replace("_", " "),
        "hub": hub or "none",
        "search": app.embedder.problem() or f"by words and meaning ({app.embedder.chosen().name})",
        "vault": vault,
        "last hook": _event(hook),
        "last import": _event(imported),
        "last error": _event(error),
    }
    lines = [wording.summary(counts) if counts else "ideamine"]
    lines += [f"  {label:<13}{value}" for label, value in rows.items()]
    lines += [f"✗ {problem}" for problem in problems] + [f"· {notice}" for notice in notices]
    return _status(app, connection, counts, problems, notices, "\n".join(lines))


def _without_settings(app: App, problem: str) -> Status:
    """The little that can be told while the settings are broken."""
    problems = [problem, *_waiting_captures(app)]
    is_installed = claude_plugin.receipt(ClaudeConfig.locate())
    message = "\n".join(f"✗ {each}" for each in problems)
    connection: claude_plugin.State = "connected" if is_installed else "not_connected"
    return _status(app, connection, None, problems, [], message)


def _status(
    app: App,
    connection: claude_plugin.State,
    counts: dict[Lane, int] | None,
    problems: list[str],
    notices: list[str],
    message: str,
) -> Status:
    address = app.host.address if app.host else None
    return Status(
        version=__version__,
        running=address.kind if address else None,
        url=address.url if address else None,
        home=str(app.home.folder),
        state_dir=str(app.home.state),
        claude_code=connection,
        counts=counts,
        spooled=len(capture.spooled(app)),
        last_hook=activity.last(app.home, "hook"),
        last_import=activity.last(app.home, "import"),
        last_error=activity.last(app.home, "error"),
        problems=problems,
        notices=notices,
        message=message,
    )


def _waiting_captures(app: App) -> list[str]:
    if spooled := len(capture.spooled(app)):
        return [f"{count(spooled, 'capture')} kept in {app.home.spool}, to be added later."]
    return []


def _vault(app: App) -> tuple[str, list[str]]:
    """A line about it, and what of it is not indexed."""

    def work() -> tuple[str, list[str]]:
        with app.recall_index.read() as db:
            notes, problems = count(catalog.size(db), "note"), catalog.problems(db)
        named = [f"Not indexed: {each}" for each in problems[:_PROBLEMS_NAMED]]
        if hidden := len(problems) - len(named):
            named.append(f"`ideamine vault` names {hidden:,} more.")
        return f"{app.notes.folder().root} ({notes})", [*indexing.vault_notices(app), *named]

    try:
        return indexing.when_current(app, work, needs_vectors=False)
    except StorageFailure as failure:
        return str(app.notes.folder().root), [str(failure)]


def _event(event: activity.Event | None) -> str:
    return f"{local_time(event.at)}  {' '.join(event.detail.split())}" if event else "never"


@dataclass(frozen=True, kw_only=True)
class Diagnosis(Reply):
    findings: list[Finding]
    problems: int


@operation(runs="in_command")
def doctor(app: App, caller: Caller) -> Diagnosis:
    """Check every part, and name what is broken with its remedy."""
    findings = run_all(app)
    return Diagnosis(
        findings=findings,
        problems=sum(finding.level == "problem" for finding in findings),
        message="\n".join(f"{_MARKS[f.level]} {f.part:<12} {f.text}" for f in findings),
    )
