"""Changes and describes which folders of a vault are shared with chats, or excluded."""

import os
from collections.abc import Sequence
from pathlib import Path

from ideamine.app.context import App
from ideamine.base.errors import InvalidInput
from ideamine.base.text import decode_argument
from ideamine.notes import names
from ideamine.notes.access import folders_without, is_within, relative_to_vault
from ideamine.notes.folder import GENERATED_FOLDER, Folder, is_skipped

_HOW_TO_EXCLUDE = "`ideamine memory exclude FOLDER` keeps a folder from every model."
# How many of the vault's folders the error for an unknown one names.
_MAX_SUGGESTED_FOLDERS = 8


def change(app: App, vault: Folder, *, share: Sequence[str], unshare: Sequence[str]) -> None:
    """Shares folders and takes shares back. If one of them is refused, nothing changes."""
    if vault.is_ours and unshare:
        raise InvalidInput(f"Our own vault is always shared. {_HOW_TO_EXCLUDE}")
    shared = app.notes.shares.folders(vault)
    # A share can be taken back after its folder has gone.
    removed = [typed if typed in shared else _require_folder(vault, typed) for typed in unshare]
    added = [_require_folder(vault, typed) for typed in share]

    # Refuse to unshare a folder that would stay shared all the same.
    remaining = folders_without(shared, removed)
    for folder in removed:
        if is_within(folder, GENERATED_FOLDER):
            raise InvalidInput(f"{GENERATED_FOLDER}/ is always shared. {_HOW_TO_EXCLUDE}")
        for other in remaining:
            if is_within(folder, other):
                raise InvalidInput(
                    f"{folder} is shared as part of {other!r}. Unshare that. Or: {_HOW_TO_EXCLUDE}"
                )
    if not vault.is_ours:
        app.notes.shares.change(vault, add=added, remove=removed)


def find_path(vault: Folder, typed: str) -> str | None:
    """Returns the path in the vault as it is spelled on disk, or None if there is none."""
    typed = os.path.expanduser(typed.strip()).replace("\\", "/")
    if not typed or "\0" in typed:
        return None
    root = vault.root.resolve()
    target = Path(os.path.realpath(root / typed))
    if not target.is_relative_to(root):
        return None
    # Each part is looked up in its folder, as the user may have typed it in another case.
    current = root
    for part in target.relative_to(root).parts:
        if not current.is_dir():
            return None
        matches = [
            name for name in os.listdir(current) if names.normalize(name) == names.normalize(part)
        ]
        if not matches or is_skipped(part):
            return None
        current /= part if part in matches else min(matches)
    return current.relative_to(root).as_posix()


def top_folders(vault: Folder) -> list[str]:
    """Returns the folders at the top of the vault that can be shared."""
    try:
        with os.scandir(vault.root) as listing:
            folders = [entry.name for entry in listing if entry.is_dir(follow_symlinks=False)]
    except OSError:  # The status names a vault that is away or cannot be listed.
        return []
    # A name that is not UTF-8 could not be sent in a reply.
    shareable = [
        name
        for name in folders
        if name != GENERATED_FOLDER and not is_skipped(name) and decode_argument(name) == name
    ]
    return sorted(shareable, key=str.casefold)


def excluded_folders(app: App) -> list[str]:
    """Returns the excluded folders of the vault. `.` is all of it."""
    vault = app.notes.folder()
    places = relative_to_vault(vault, app.notes.excluded())
    if not vault.identity():
        return places
    # A renamed folder stays excluded under its former name too, which is only noise.
    return [place for place in places if (vault.root / place).exists()]


def status_lines(app: App) -> list[str]:
    """Returns the lines that say which parts of the vault chats and models get."""
    vault = app.notes.folder()
    excluded = excluded_folders(app)
    if "." in excluded:
        return ["The whole vault is excluded, and reaches no model."]
    lines = []
    if not vault.is_ours:
        shared = app.notes.shares.folders(vault)
        if "." in shared:
            lines.append("Any note may be injected into a chat. `--unshare .` takes that back.")
        elif shared:
            folders = _format_folders(vault, [*shared, GENERATED_FOLDER])
            lines.append(f"Notes are injected into chats from: {folders}")
        else:
            lines.append(
                f"Notes are injected into chats only from {GENERATED_FOLDER}/. "
                "`ideamine vault --share FOLDER` adds a folder, or with `.` all."
            )
    if excluded:
        lines.append(f"Excluded, and given to no model: {_format_folders(vault, excluded)}")
    return lines


def _format_folders(vault: Folder, folders: Sequence[str]) -> str:
    """Lists folders, and marks those that are gone, as a share does not follow a rename."""
    labels = []
    for folder in folders:
        # Our folder is made when it is needed, and nothing is known of a vault that is away.
        if (
            folder != GENERATED_FOLDER
            and vault.identity()
            and not os.path.exists(vault.root / folder)
        ):
            labels.append(f"{folder} (no longer there)")
        else:
            labels.append(folder)
    return ", ".join(labels)


def _require_folder(vault: Folder, typed: str) -> str:
    """Returns a folder as it is spelled on disk. Raises InvalidInput if the vault has none."""
    if typed == ".":
        return "."
    path = find_path(vault, typed)
    if path is not None and (path == "." or (vault.root / path).is_dir()):
        return path
    problem = f"The vault {vault.root} has no folder {typed!r}."
    suggestions = top_folders(vault)[:_MAX_SUGGESTED_FOLDERS]
    if suggestions:
        problem += f" It has {', '.join(suggestions)}."
    raise InvalidInput(problem)
