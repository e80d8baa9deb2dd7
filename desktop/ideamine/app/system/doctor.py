"""The checks behind `ideamine doctor`."""

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Literal

from ideamine.app.context import App
from ideamine.app.ideas import capture
from ideamine.base import loopback, processes
from ideamine.base.errors import (
    DamagedFile,
    EmbedderUnavailable,
    IdeamineError,
    MissingArchive,
    describe_os_error,
)
from ideamine.base.files import can_write
from ideamine.base.ownership import find_owner
from ideamine.base.setting_table import SETTINGS
from ideamine.base.text import count
from ideamine.integrations import claude_plugin
from ideamine.integrations.claude_config import ClaudeConfig
from ideamine.interop.node_plugin import installation
from ideamine.store import backups, restoring

Level = Literal["ok", "note", "problem"]
_Results = Iterator[tuple[Level, str]]


@dataclass(frozen=True)
class Finding:
    part: str
    level: Level
    text: str


def run_all(app: App) -> list[Finding]:
    if problem := app.settings.problem():
        waiting = [Finding("home", level, text) for level, text in _waiting_captures(app)]
        return [Finding("settings", "problem", problem), *waiting]  # Every check depends on them.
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
    return list(dict.fromkeys(filter(None, (app.settings.value(key).problem for key in SETTINGS))))


def _home(app: App) -> _Results:
    app.home.create()
    for folder in dict.fromkeys((app.home.folder, app.home.state)):
        if can_write(folder):
            yield "ok", str(folder)
        else:
            yield (
                "problem",
                f"{folder} cannot be written. Check its permissions and the disk.",
            )
    yield from (("problem", problem) for problem in setting_problems(app))
    yield from _waiting_captures(app)


def _waiting_captures(app: App) -> _Results:
    if spooled := capture.spooled(app):
        yield "note", f"{count(len(spooled), 'capture')} will be added once the archive opens."
    if refused := list(app.home.refused.glob("*")):
        yield "note", f"{count(len(refused), 'capture')} past a limit in {app.home.refused}."


def _archive(app: App) -> _Results:
    try:
        app.archive.check()
    except MissingArchive as failure:
        good = restoring.last_good(app.home)
        found = f"The last good backup is {good}." if good else "There is no good backup here."
        yield "problem", f"{failure} {found}"
        return
    except DamagedFile:
        path, good = app.home.archive, restoring.last_good(app.home)
        remedy = (
            f"`ideamine restore` goes back to {good}, and"
            if good
            else "There is no good backup. `ideamine restore --new` sets it aside, and"
        )
        since = "takes in the ideas from ideas.json and those typed meanwhile."
        yield "problem", f"{path} is damaged. {remedy} {since}"
        return
    yield "ok", f"{app.home.archive} is sound."
    app.archive.check_is_writable()
    with app.archive.read() as db:
        writes = backups.read_counters(db).writes
    if any(backups.counters_of(file).writes > writes for file in backups.daily(app.home)):
        yield (
            "note",
            "A backup holds more than the archive, so the archive was replaced at some time. If "
            f"you miss rules or memories, `ideamine restore` goes back to "
            f"{restoring.last_good(app.home)}.",
        )
    if problem := app.copy.state().problem:
        yield "problem", f"{problem} Or delete it, and it is written anew from the archive."


def _search(app: App) -> _Results:
    try:
        loaded = app.embedder.load()
        app.embedder.embed(loaded, ["a test"], seconds=5)
    except EmbedderUnavailable as reason:
        yield "note", f"By words only. {reason}"
    else:
        yield "ok", f"By words and meaning, with {loaded.model.name}."


def _running_app(app: App) -> _Results:
    if not (owner := find_owner(app.home)):
        yield "note", "Not running. Captures work all the same; `ideamine` starts the tray."
    elif reply := loopback.request(owner.port, "/api/status", b"{}", token=owner.token, timeout=3):
        yield "ok", f"The {'tray app' if owner.kind == 'tray' else 'server'} is at {owner.url}."
        yield from (("note", notice) for notice in reply.body.get("notices", ()))
    else:
        yield "problem", f"It runs but does not answer. End process {owner.pid} and start it again."
    needed = ["pystray", "PIL", "webview", *(["gi"] if sys.platform == "linux" else [])]
    if missing := [module for module in needed if not find_spec(module)]:
        yield "note", f'The tray lacks {", ".join(missing)}: `pip install ".[tray]"` in the source.'


def _plugin(app: App) -> _Results:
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
    if installation.listings(config):
        yield "problem", "The Node plugin keeps ours from loading. Run `ideamine install --switch`."
    yield from (("problem", obstacle) for obstacle in installation.hooks_out_of_reach(config))
    settings = config.settings_path
    if config.settings().get("disableAllHooks"):
        yield "problem", f"/idea would reach the model. Take disableAllHooks out of {settings}."
    if config.plugins().get(claude_plugin.ID) is False:
        yield "problem", f"It is turned off. Run `claude plugin enable {claude_plugin.ID}`."


def _claude_code(app: App) -> _Results:
    if not (program := processes.find_program(app.settings.get("claude_bin"))):
        yield "note", "No `claude` program was found. If you have one, set claude_bin to its path."
    elif not (version := processes.program_version(program)):
        yield "problem", f"{program} does not run. Reinstall it, or correct claude_bin."
    elif version < processes.OLDEST_CLAUDE:
        oldest = processes.OLDEST_CLAUDE
        yield "problem", f"{version} is too old; {oldest} or later is needed. Run `claude update`."
    else:
        yield "ok", f"{version} at {program}"


def _command(app: App) -> _Results:
    if npm_command := installation.command_on_path():
        yield (
            "problem",
            f"`ideamine` on PATH is the npm package ({npm_command}), not this app. "
            "Run `npm uninstall -g ideamine`.",
        )


_CHECKS: dict[str, Callable[[App], _Results]] = {
    "home": _home,
    "archive": _archive,
    "search": _search,
    "app": _running_app,
    "plugin": _plugin,
    "Claude Code": _claude_code,
    "command": _command,
}
