"""A plan to move notes into other folders, and carrying it out or back.

Each move is one rename, and the plan is stored before the first. So wherever a kill ends it, the
files themselves tell which moves were made.
"""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Literal

from ideamine.base.errors import Conflict
from ideamine.base.files import patiently
from ideamine.base.limits import NOTE_BYTES
from ideamine.store.rows import Rows
from ideamine.vault import move_checks
from ideamine.vault.folder import Folder, is_note


@dataclass(frozen=True, kw_only=True)
class Plan:
    id: str
    vault: str
    created: str
    planned_by: str
    """A model, or `clusters`."""
    state: Literal["planned", "applying", "applied", "undoing", "undone"] = "planned"
    moves: list[list[str]]
    """The old and the new path of each."""
    refused: list[list[str]]
    """A path, and why it stays."""
    new_folders: list[str]


PLANS = Rows("reorganizations", Plan)


def refusals(folder: Folder, moves: Mapping[str, str]) -> dict[str, str]:
    """As the files are now. The index may be behind, and has no links in HTML."""
    problems: dict[str, str] = {}
    files, links = dict(folder.files(problems)), set()
    for path, entry in files.items():
        if (is_note(path) or path.endswith(".canvas")) and entry.stat().st_size <= 4 * NOTE_BYTES:
            text = (folder.root / path).read_text(encoding="utf-8", errors="replace")
            links |= move_checks.links_in(path, text)
    if unlisted := next((path for path in problems if path.endswith("/")), None):
        raise Conflict(f"{unlisted} {problems[unlisted]}, so its links cannot be checked.")
    return move_checks.refusals(moves, files, links, lambda to: os.path.exists(folder.root / to))


def missing_folders(folder: Folder, plan: Plan) -> list[str]:
    """The deepest first."""
    parents = {str(parent) for _, new in plan.moves for parent in PurePosixPath(new).parents}
    return sorted((each for each in parents if not (folder.root / each).exists()), reverse=True)


def still_to_make(folder: Folder, plan: Plan) -> dict[str, str]:
    def is_made(old: str, new: str) -> bool:
        return not os.path.lexists(folder.root / old) and os.path.lexists(folder.root / new)

    return {old: new for old, new in plan.moves if plan.state == "planned" or not is_made(old, new)}


def move(folder: Folder, old: str, new: str) -> bool:
    """Whether it could be made without replacing a file."""
    source, target = folder.locate(old), folder.locate(new)
    if os.path.lexists(target) or not source.is_file():
        return False
    target.parent.mkdir(parents=True, exist_ok=True)
    patiently(lambda: source.rename(target))
    return True


def remove_new_folders(folder: Folder, plan: Plan) -> None:
    """Removes the folders that the plan has made, where they are empty."""
    for each in plan.new_folders:
        with suppress(OSError):
            (folder.root / each).rmdir()
