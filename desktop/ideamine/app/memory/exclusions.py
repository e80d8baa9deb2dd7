"""Excluding a project or a folder of the vault, as the user names it, and taking that back."""

import os
from pathlib import Path

from ideamine.app.arguments import caller_path
from ideamine.app.context import App
from ideamine.app.memory import memory_store
from ideamine.app.notes import sharing
from ideamine.base import projects
from ideamine.base.caller import Caller
from ideamine.base.errors import InvalidInput
from ideamine.notes.access import inside_the_vault


def exclude(app: App, caller: Caller, typed: str) -> list[str]:
    """Excludes a folder, and returns the lines that say what that covers."""
    vault, folder = app.notes.folder(), _folder_meant(app, caller, typed)
    is_there = os.path.exists(folder)
    # A full path may be that of a project on another machine, whose chats are imported.
    if not is_there and not os.path.isabs(os.path.expanduser(typed)):
        raise InvalidInput(f"Neither this folder nor the vault has {typed!r}. Give its full path.")
    if "|" in folder:
        raise InvalidInput("A folder with | in its name cannot be excluded. Rename it first.")
    others = [each for each in memory_store.excluded(app) if each != folder]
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


def include(app: App, caller: Caller, typed: str) -> list[str]:
    """Takes an exclusion back, and returns a line if a folder above it is still excluded."""
    folder, excluded = _folder_meant(app, caller, typed), memory_store.excluded(app)
    spellings = {folder, os.path.realpath(caller_path(typed, caller))}
    if not os.path.exists(folder):  # It may be a folder of the vault that has gone since.
        spellings.add(str(app.notes.folder().root.resolve() / typed))
    remaining = [each for each in excluded if os.path.expanduser(each) not in spellings]
    app.settings.set("memory_exclude", "|".join(remaining))
    if memory_store.is_excluded(app, folder):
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
