"""The operations that show and change how each project is built unattended."""

import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from ideamine.app.context import App
from ideamine.app.operation import Reply, operation
from ideamine.base import projects
from ideamine.base.caller import Caller
from ideamine.base.errors import Conflict, InvalidInput
from ideamine.builds import setups
from ideamine.builds.check_paths import find_paths
from ideamine.builds.sandbox import commands
from ideamine.builds.setups import Setup
from ideamine.builds.suggestions import suggest_commands
from ideamine.ideas import table

_Command = Annotated[str, Field(max_length=10_000, pattern=r"^[^\x00]*$")]


@dataclass(frozen=True, kw_only=True)
class ProjectSetup:
    """A project's commands and grants. The suggestions are never run unless they are set."""

    project: str
    install: str
    check: str
    hosts: list[str]
    readable: list[str]
    night: bool
    suggested_install: str
    suggested_check: str


@dataclass(frozen=True, kw_only=True)
class SetupReply(Reply):
    setup: ProjectSetup


@dataclass(frozen=True, kw_only=True)
class SetupList(Reply):
    setups: list[ProjectSetup]
    no_sandbox: str | None
    """Why this machine has no sandbox, if it has none."""


@operation(runs="in_command")
def build_setup(
    app: App,
    caller: Caller,
    *,
    project: str | None = None,
    install: _Command | None = None,
    check: _Command | None = None,
    hosts: Sequence[str] | None = None,
    readable: Sequence[str] | None = None,
    night: bool | None = None,
) -> SetupReply:
    """Show or change a project's set-up on this machine. What is not given stays as it is.

    `hosts` and `readable` are what its builds may reach and read. `night` chooses it for the
    night shift.
    """
    folder = _find_project(app, caller, project)
    changes: dict[str, Any] = {}
    if install is not None:
        changes["install_command"] = _parse_command(install)
    if check is not None:
        changes["check_command"] = _parse_command(check)
    if hosts is not None:
        changes["hosts"] = sorted({setups.parse_host(host) for host in hosts if host.strip()})
    if readable is not None:
        changes["readable"] = sorted(
            {_parse_folder(app, caller, path) for path in readable if path}
        )
    if night is not None:
        changes["has_night_shift"] = night
    if changes and caller.source == "cli":
        changes["search_path"] = os.environ.get("PATH", "")
    with app.archive.write() as db:
        setup = replace(setups.for_project(db, folder), **changes)
        if changes:
            setups.store(db, setup)
    described = _describe(setup)
    return SetupReply(setup=described, message=_format(app, described))


@operation(internal=True)
def build_setups(app: App, caller: Caller) -> SetupList:
    """List the set-up of each repository on this machine that has ideas or a set-up."""
    with app.archive.read() as db:
        stored = {setup.project: setup for setup in setups.ROWS.each(db)}
        folders = {projects.project_of(folder) for folder in table.project_counts(db) if folder}
    found = sorted(filter(projects.is_a_repository, folders | stored.keys()))
    listed = [_describe(stored.get(folder) or Setup(project=folder)) for folder in found]
    return SetupList(setups=listed, no_sandbox=commands.problem())


def _find_project(app: App, caller: Caller, name: str | None) -> str:
    folder = app.project_named(name, caller) if name else caller.folder
    if not folder:
        raise InvalidInput("Name the project.")
    project = app.project_at(folder)
    if not projects.is_a_repository(project):
        raise Conflict(
            f"{project} is no git repository. Choose a project that is.", field="project"
        )
    return project


def _parse_command(text: str) -> str:
    command = text.strip()
    # cmd would run only the first line, and a check could then pass without its tests.
    if sys.platform == "win32" and "\n" in command:
        raise InvalidInput("Give the command in one line. Join its steps with &&.")
    return command


def _parse_folder(app: App, caller: Caller, text: str) -> str:
    """Returns a folder that builds may read. It must not hold the archive and the app's token."""
    # Explorer's "Copy as path" adds quotes.
    folder = Path(caller.folder or "", os.path.expanduser(text.strip().strip('"')))
    if not (folder.is_absolute() and folder.exists()):
        raise InvalidInput(f"{folder} does not exist. Give a folder's full path.")
    folder = folder.resolve()
    private = (Path.home(), app.home.folder, app.home.state)
    if any(path.resolve().is_relative_to(folder) for path in private):
        raise InvalidInput(f"{folder} holds your private files. Give the folder of one tool.")
    return str(folder)


def _describe(setup: Setup) -> ProjectSetup:
    suggestion = suggest_commands(Path(setup.project))
    return ProjectSetup(
        project=setup.project,
        install=setup.install_command,
        check=setup.check_command,
        hosts=setup.hosts,
        readable=setup.readable,
        night=setup.has_night_shift,
        suggested_install=suggestion.install,
        suggested_check=suggestion.check,
    )


def _format(app: App, setup: ProjectSetup) -> str:
    night = "no"
    if setup.night:
        night = "yes"
        if not app.settings.is_on("night_shift"):
            night += ", once you run `ideamine config night_shift on`"
    scripts = find_paths(setup.check).scripts
    rows = {
        "install": setup.install or _format_missing(setup.suggested_install),
        "check": setup.check or _format_missing(setup.suggested_check),
        "network": ", ".join(setup.hosts) or "none",
        "reads": ", ".join(["its worktree", "the toolchain", *scripts, *setup.readable]),
        "night": night,
    }
    lines = [setup.project, *(f"  {name:<9}{value}" for name, value in rows.items())]
    problem = commands.problem()
    if problem:
        lines.append(f"The check waits until you start it. {problem}")
    return "\n".join(lines)


def _format_missing(suggestion: str) -> str:
    return f"none (its files suggest: {suggestion})" if suggestion else "none"
