"""Sharing and excluding the folders of a vault, as the user names them."""

import os
from collections.abc import Sequence
from pathlib import Path

from ideamine.app.context import App
from ideamine.base.errors import InvalidInput
from ideamine.base.text import from_system
from ideamine.notes import access, names
from ideamine.notes.access import inside_the_vault
from ideamine.notes.folder import GENERATED, Folder, is_skipped

_HOW_TO_EXCLUDE = "`ideamine memory exclude FOLDER` keeps a folder from every model."


def change(app: App, vault: Folder, *, share: Sequence[str], unshare: Sequence[str]) -> None:
    """Shares folders and takes shares back. If one of them is refused, nothing changes."""
    if vault.is_ours and unshare:
        raise InvalidInput(f"Our own vault is always shared. {_HOW_TO_EXCLUDE}")
    shared = app.notes.shares.of(vault)
    # A share can be taken back after its folder has gone.
    removed = [each if each in shared else _folder_called(vault, each) for each in unshare]
    added = [_folder_called(vault, each) for each in share]
    remaining = access.folders_without(shared, removed)
    for folder in removed:
        if access.is_within(folder, GENERATED):
            raise InvalidInput(f"{GENERATED}/ is always shared. {_HOW_TO_EXCLUDE}")
        if above := next((each for each in remaining if access.is_within(folder, each)), None):
            raise InvalidInput(
                f"{folder} is shared as part of {above!r}. Unshare that. Or: {_HOW_TO_EXCLUDE}"
            )
    if not vault.is_ours:
        app.notes.shares.change(vault, add=added, remove=removed)


def path_called(vault: Folder, typed: str) -> str | None:
    """Returns the path in the vault as it is spelled on disk, or None if there is none."""
    typed = os.path.expanduser(typed.strip()).replace("\\", "/")
    if not typed or "\0" in typed:
        return None
    root = vault.root.resolve()
    place = Path(os.path.realpath(root / typed))
    if not place.is_relative_to(root):
        return None
    found = root
    for part in place.relative_to(root).parts:
        there = os.listdir(found) if found.is_dir() else []
        fitting = [name for name in there if names.folded(name) == names.folded(part)]
        if not fitting or is_skipped(part):
            return None
        found /= part if part in fitting else min(fitting)
    return found.relative_to(root).as_posix()


def top_folders(vault: Folder) -> list[str]:
    """Returns the folders at the top of the vault that can be shared."""
    try:
        with os.scandir(vault.root) as listing:
            found = [entry.name for entry in listing if entry.is_dir(follow_symlinks=False)]
    except OSError:  # The status names a vault that is away or cannot be listed.
        return []
    usable = (name for name in found if name != GENERATED and not is_skipped(name))
    return sorted((name for name in usable if from_system(name) == name), key=str.casefold)


def excluded_folders(app: App) -> list[str]:
    """Returns the excluded folders of the vault. `.` is all of it."""
    return inside_the_vault(app.notes.folder(), app.notes.excluded())


def described(app: App) -> list[str]:
    """Returns the lines that tell what chats and models get of the vault."""
    vault, excluded = app.notes.folder(), excluded_folders(app)
    if "." in excluded:
        return ["The whole vault is excluded, and reaches no model."]
    lines = []
    if not vault.is_ours:
        shared = app.notes.shares.of(vault)
        if "." in shared:
            lines.append("Chats are cued from the whole vault. `--unshare .` takes that back.")
        elif shared:
            lines.append(f"Chats are cued from: {_listed(vault, [*shared, GENERATED])}")
        else:
            lines.append(
                f"Chats are cued only from {GENERATED}/. "
                "`ideamine vault --share FOLDER` adds a folder, or with `.` all."
            )
    if excluded:
        lines.append(f"Excluded, and given to no model: {_listed(vault, excluded)}")
    return lines


def _listed(vault: Folder, folders: Sequence[str]) -> str:
    """Marks those that have gone, as a share does not follow a folder that is renamed."""
    shown = []
    for folder in folders:
        is_gone = (
            folder != GENERATED and vault.identity() and not os.path.exists(vault.root / folder)
        )
        shown.append(f"{folder} (no longer there)" if is_gone else folder)
    return ", ".join(shown)


def _folder_called(vault: Folder, typed: str) -> str:
    path = "." if typed == "." else path_called(vault, typed)
    if path is None or not (path == "." or (vault.root / path).is_dir()):
        there = f" It has {', '.join(top[:8])}." if (top := top_folders(vault)) else ""
        raise InvalidInput(f"The vault {vault.root} has no folder {typed!r}.{there}")
    return path
