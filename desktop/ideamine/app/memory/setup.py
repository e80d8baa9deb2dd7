"""The memory's switch, its excluded projects and its log."""

import os
from dataclasses import dataclass
from pathlib import Path
from textwrap import indent

from ideamine.app import privacy
from ideamine.app.arguments import Limit, caller_path
from ideamine.app.context import App
from ideamine.app.notes import sharing
from ideamine.app.operation import Reply, operation
from ideamine.base import projects
from ideamine.base.caller import Caller
from ideamine.base.clock import local_time
from ideamine.base.errors import InvalidInput
from ideamine.memory import table
from ideamine.memory.events import Event
from ideamine.notes.access import inside_the_vault
from ideamine.store.jobs import Job


def _exclude(app: App, caller: Caller, typed: str) -> list[str]:
    """Excludes a folder, and returns the lines that say what that covers."""
    vault, folder = app.notes.folder(), _folder_meant(app, caller, typed)
    is_there = os.path.exists(folder)
    # A full path may be that of a project on another machine, whose chats are imported.
    if not is_there and not os.path.isabs(os.path.expanduser(typed)):
        raise InvalidInput(f"Neither this folder nor the vault has {typed!r}. Give its full path.")
    if "|" in folder:
        raise InvalidInput("A folder with | in its name cannot be excluded. Rename it first.")
    others = [each for each in privacy.excluded_folders(app) if each != folder]
    app.settings.set("memory_exclude", "|".join([*others, folder]))
    covered = inside_the_vault(vault, [folder])
    if "." in covered:
        return ["That covers the whole vault. No model is given its notes; you still find them."]
    if not is_there:
        return [f"{folder} is not on this machine. Check its spelling."]
    if covered:
        return ["No model is given the notes in it; you still find them."]
    lines = ["What is remembered of it already stays. `ideamine memory list --here` shows that."]
    if (namesake := sharing.path_called(vault, typed)) not in (None, "."):
        lines.append(f"The vault's {vault.root / str(namesake)} is not excluded. Give that path.")
    return lines


def _include(app: App, caller: Caller, typed: str) -> list[str]:
    """Takes an exclusion back, and returns a line if a folder above it is still excluded."""
    folder, excluded = _folder_meant(app, caller, typed), privacy.excluded_folders(app)
    spellings = {folder, os.path.realpath(caller_path(typed, caller))}
    if not os.path.exists(folder):  # It may be a folder of the vault that has gone since.
        spellings.add(str(app.notes.folder().root.resolve() / typed))
    remaining = [each for each in excluded if os.path.expanduser(each) not in spellings]
    app.settings.set("memory_exclude", "|".join(remaining))
    if privacy.is_excluded(app, folder):
        return [f"{folder} lies in an excluded folder, and so stays excluded."]
    return []


def _folder_meant(app: App, caller: Caller, typed: str) -> str:
    """Returns a folder of the vault as itself, and any other as its project.

    A relative path starts in the caller's folder, or if it is not there, in the vault.
    """
    vault, given = app.notes.folder(), os.path.abspath(caller_path(typed, caller))
    in_the_vault = sharing.path_called(vault, given)
    if in_the_vault is None and not os.path.exists(given):
        in_the_vault = sharing.path_called(vault, typed)
    # `.` is the default and stands for this project, also where the vault is its repository.
    if in_the_vault and typed != ".":
        return str(vault.root.resolve() / in_the_vault)
    project, real = projects.project_of(given), os.path.realpath(given)
    # A worktree's project lies elsewhere, and would not cover a vault inside the worktree.
    if inside_the_vault(vault, [real]) and not Path(real).is_relative_to(project):
        return real
    return project


@dataclass(frozen=True, kw_only=True)
class State(Reply):
    on: bool
    excluded: list[str]
    counts: dict[str, int]
    sources: list[str]
    """The tools whose history is on this machine."""
    last_import: Job | None


@operation()
def memory(
    app: App,
    caller: Caller,
    *,
    on: bool | None = None,
    exclude: str | None = None,
    include: str | None = None,
) -> State:
    """How memory stands. `on` switches it; `exclude` and `include` take a folder."""
    from ideamine.interop.transcripts.sources import SOURCES

    if on is not None:
        app.settings.set("memory", "on" if on else "off")
    remarks = []
    if exclude:
        remarks = _exclude(app, caller, exclude)
    elif include:
        remarks = _include(app, caller, include)
    with app.archive.read() as db:
        counts = table.tier_counts(db)
    is_on, excluded = app.settings.is_on("memory"), privacy.excluded_folders(app)
    sources = [name for name, s in SOURCES.items() if s.usual_place and s.usual_place().exists()]
    held = ", ".join(f"{number:,} {tier}" for tier, number in counts.items())
    lines = [f"Memory is {'on' if is_on else 'off'} · {held if any(counts.values()) else 'empty'}"]
    if on:
        lines.append("Each chat is kept on this machine as it ends, and later ones are told of it.")
    lines += [f"Excluded: {each}" for each in excluded]
    lines += remarks
    if not exclude and sources and not any(counts.values()):
        lines.append(f"Take your history in with `ideamine import {'`, `… '.join(sources)}`.")
    return State(
        on=is_on,
        excluded=excluded,
        counts=counts,
        sources=sources,
        last_import=next(iter(app.jobs.latest(1, "import")), None),
        message="\n".join(lines),
    )


@dataclass(frozen=True, kw_only=True)
class Log(Reply):
    happenings: list[Event]
    """The latest first."""
    cursor: int


@operation()
def memory_log(app: App, caller: Caller, *, limit: Limit = 20, after: Limit = 0) -> Log:
    """What each chat was told and has asked for. `after` takes an earlier reply's cursor."""
    latest, cursor = app.events.latest(limit or -1, after)
    blocks = [
        " · ".join(
            filter(
                None,
                [
                    local_time(h.at),
                    h.kind,
                    h.project and projects.project_name(h.project),
                    h.session,
                ],
            )
        )
        + f"\n{indent(h.text, '  ')}"
        for h in reversed(latest)
    ]
    return Log(
        happenings=latest, cursor=cursor, message="\n".join(blocks) or "Nothing has happened yet."
    )
