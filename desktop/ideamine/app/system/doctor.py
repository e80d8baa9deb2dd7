"""The checks behind `ideamine doctor`."""

import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Literal

from ideamine.app.context import App
from ideamine.app.council.lanes import checked_lanes, describe_obstacles
from ideamine.app.github import repositories as github
from ideamine.app.ideas import capture
from ideamine.base import loopback, processes
from ideamine.base.errors import (
    DamagedFile,
    EmbedderUnavailable,
    IdeamineError,
    MissingArchive,
    StorageFailure,
    describe_os_error,
)
from ideamine.base.files import can_write
from ideamine.base.ownership import OwnerAddress, find_owner
from ideamine.base.setting_table import SETTINGS
from ideamine.base.settings import named
from ideamine.base.text import count
from ideamine.integrations import claude_plugin, mcp_clients
from ideamine.integrations.claude_config import ClaudeConfig
from ideamine.interop.node_plugin import installation
from ideamine.store import backups, restoring

Level = Literal["ok", "note", "problem"]
_Results = Iterator[tuple[Level, str]]

# How long the checks wait for the embedder and for the running app.
_EMBED_SECONDS = 5
_OWNER_SECONDS = 3


@dataclass(frozen=True)
class Finding:
    """One result of checking a part of the app. A problem's text names its remedy."""

    part: str
    level: Level
    text: str


def run_all(app: App) -> list[Finding]:
    """Runs every check. One that raises an error is reported as a problem, and the rest go on."""
    # All other checks need the settings.
    problem = app.settings.problem()
    if problem:
        waiting = [Finding("home", level, text) for level, text in _check_spool(app)]
        return [Finding("settings", "problem", problem), *waiting]
    findings = []
    for part, check in _CHECKS.items():
        try:
            results = list(check(app))
        except IdeamineError as error:
            results = [("problem", str(error))]
        except OSError as error:
            results = [("problem", f"{describe_os_error(error)} Check its permissions.")]
        findings += [Finding(part, level, text) for level, text in results]
    return findings


def setting_problems(app: App) -> list[str]:
    """Returns what is wrong with the values of the settings, each message once."""
    problems = []
    for key in SETTINGS:
        problem = app.settings.value(key).problem
        if problem and problem not in problems:
            problems.append(problem)
    return problems


def _check_home(app: App) -> _Results:
    app.home.create()
    # The two are often the same folder.
    for folder in dict.fromkeys((app.home.folder, app.home.state)):
        if can_write(folder):
            yield "ok", str(folder)
        else:
            yield "problem", f"{folder} cannot be written. Check its permissions and the disk."
    for problem in setting_problems(app):
        yield "problem", problem
    yield from _check_spool(app)


def _check_spool(app: App) -> _Results:
    spooled = capture.spooled_files(app)
    if spooled:
        yield "note", f"{count(len(spooled), 'capture')} will be added once the archive opens."
    refused = list(app.home.refused.glob("*"))
    if refused:
        yield "note", f"{count(len(refused), 'capture')} past a limit in {app.home.refused}."


def _check_archive(app: App) -> _Results:
    try:
        app.archive.check()
    except MissingArchive as error:
        yield "problem", _describe_missing_archive(app, error)
        return
    except DamagedFile:
        yield "problem", _describe_damaged_archive(app)
        return
    yield "ok", f"{app.home.archive} is sound."
    app.archive.check_is_writable()

    # The count of writes only grows, so a backup of this same archive cannot have a higher one.
    with app.archive.read() as db:
        writes = backups.read_counters(db).writes
    if any(backups.read_file_counters(file).writes > writes for file in backups.daily(app.home)):
        yield (
            "note",
            "A backup holds more than the archive, so the archive was replaced at some time. If "
            f"you miss rules or memories, `ideamine restore` goes back to "
            f"{restoring.last_good_backup(app.home)}.",
        )
    problem = app.copy.state().problem
    if problem:
        yield "problem", f"{problem} Or delete it, and it is written anew from the archive."


def _describe_missing_archive(app: App, error: MissingArchive) -> str:
    backup = restoring.last_good_backup(app.home)
    if backup:
        return f"{error} The last good backup is {backup}."
    return f"{error} There is no good backup here."


def _describe_damaged_archive(app: App) -> str:
    backup = restoring.last_good_backup(app.home)
    if backup:
        remedy = f"`ideamine restore` goes back to {backup}"
    else:
        remedy = "There is no good backup. `ideamine restore --new` sets it aside"
    return (
        f"{app.home.archive} is damaged. {remedy}, and takes in the ideas from ideas.json and "
        "those typed meanwhile."
    )


def _check_search(app: App) -> _Results:
    try:
        loaded = app.embedder.load()
        app.embedder.embed(loaded, ["a test"], seconds=_EMBED_SECONDS)
    except EmbedderUnavailable as reason:
        yield "note", f"By words only. {reason}"
    else:
        yield "ok", f"By words and meaning, with {loaded.model.name}."
        # It is not missed until there is something to rank, and is fetched then.
        is_here = app.reranker.is_wanted() and not app.reranker.is_missing()
        if is_here and not app.reranker.start(1):
            yield "note", f"Answers are not reranked. {app.reranker.summary()}"


def _check_running_app(app: App) -> _Results:
    owner = find_owner(app.home)
    if owner:
        yield from _check_owner(owner)
    else:
        yield "note", "Not running. Captures work all the same; `ideamine` starts the tray."
    needed = ["pystray", "PIL", "webview"]
    if sys.platform == "linux":
        needed.append("gi")
    missing = [module for module in needed if not find_spec(module)]
    if missing:
        yield "note", f'The tray lacks {", ".join(missing)}: `pip install ".[tray]"` in the source.'


def _check_owner(owner: OwnerAddress) -> _Results:
    reply = loopback.request(
        owner.port, "/api/status", b"{}", token=owner.token, timeout=_OWNER_SECONDS
    )
    if not reply:
        yield "problem", f"It runs but does not answer. End process {owner.pid} and start it again."
        return
    name = "tray app" if owner.kind == "tray" else "server"
    yield "ok", f"The {name} is at {owner.url}."
    for notice in reply.body.get("notices", ()):
        yield "note", notice


def _check_plugin(app: App) -> _Results:
    config = ClaudeConfig.locate()
    match claude_plugin.state(config, app.home):
        case "connected":
            yield "ok", str(config.plugin_folder)
        case "not_connected":
            yield "note", "Claude Code is not connected. Run `ideamine install`."
        case "outdated":
            yield "problem", "It is from another install, or was changed. Run `ideamine install`."
        case "another_home":
            yield "problem", "It saves to another IDEAMINE_HOME. Run `ideamine install`."
    if installation.enabled_plugin_entries(config):
        yield "problem", "The Node plugin keeps ours from loading. Run `ideamine install --switch`."
    for obstacle in installation.duplicate_hook_warnings(config):
        yield "problem", obstacle
    settings = config.settings_path
    if config.settings().get("disableAllHooks"):
        yield "problem", f"/idea would reach the model. Take disableAllHooks out of {settings}."
    if config.plugins().get(claude_plugin.ID) is False:  # Not being listed is no problem.
        yield "problem", f"It is turned off. Run `claude plugin enable {claude_plugin.ID}`."


def _check_claude_code(app: App) -> _Results:
    program = processes.find_program(app.settings.get("claude_bin"))
    if not program:
        yield "note", f"No `claude` program was found. Give its path in {named('claude_bin')}."
        return
    version = processes.program_version(program)
    if not version:
        yield "problem", f"{program} does not run. Reinstall it, or correct {named('claude_bin')}."
    elif version < processes.MIN_CLAUDE_VERSION:
        oldest = processes.MIN_CLAUDE_VERSION
        yield "problem", f"{version} is too old; {oldest} or later is needed. Run `claude update`."
    else:
        yield "ok", f"{version} at {program}"


def _check_clients(app: App) -> _Results:
    for client in mcp_clients.supported_clients():
        if client.is_registered:
            yield "ok", f"{client.name} has the server."
        elif registrations := client.registrations:
            lacking = next(file for file in client.files if not file.is_registered)
            cause = f"{client.name} reads {lacking.path}, but the server is in"
            remedy = f"Run `ideamine install --client {client.key}`."
            yield "problem", f"{cause} {registrations[0].path}. {remedy}"


def _check_github(app: App) -> _Results:
    with suppress(StorageFailure):  # The check of the archive reports it.
        for repository in github.linked_repositories(app):
            level: Level = "ok" if repository.is_followed else "note"
            yield "problem" if repository.problem else level, github.describe(repository)


def _check_research(app: App) -> _Results:
    with suppress(StorageFailure):  # The check of the archive reports it.
        lanes = checked_lanes(app)
        names = [lane.name for lane in lanes if lane.is_on]
        if names:
            yield "ok", f"On: {', '.join(names)}."
        else:
            yield "note", "No source lane is on. `ideamine sources` lists them."
        for obstacle in describe_obstacles(lanes):
            yield "note", obstacle


def _check_command(app: App) -> _Results:
    npm_command = installation.command_on_path()
    if npm_command:
        yield (
            "problem",
            f"`ideamine` on PATH is the npm package ({npm_command}), not this app. "
            "Run `npm uninstall -g ideamine`.",
        )


# By the name of the part, in the order of the report.
_CHECKS: dict[str, Callable[[App], _Results]] = {
    "home": _check_home,
    "archive": _check_archive,
    "search": _check_search,
    "app": _check_running_app,
    "plugin": _check_plugin,
    "Claude Code": _check_claude_code,
    "clients": _check_clients,
    "GitHub": _check_github,
    "research": _check_research,
    "command": _check_command,
}
