"""Plans that move notes into other folders: how they are stored, and carried out on disk."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePosixPath
from sqlite3 import Connection
from typing import Literal

from ideamine.base.disk import flush_folders, make_folder
from ideamine.base.errors import Conflict
from ideamine.base.files import read_text, retry_if_in_use
from ideamine.base.limits import NOTE_BYTES
from ideamine.notes import move_checks
from ideamine.notes.folder import Folder, is_note
from ideamine.store.rows import Rows

# A note that is too large to index can still hold links that a move would break.
_MAX_CHECKED_BYTES = 4 * NOTE_BYTES
# A plan that has moved notes, also if it was interrupted while being applied or undone.
_CAN_BE_UNDONE = "state NOT IN ('planned', 'undone') AND moves != '[]'"


@dataclass(frozen=True, kw_only=True)
class Plan:
    id: str
    vault: str
    created: str
    planned_by: str
    """The name of a model, or `clusters`."""
    state: Literal["planned", "applying", "applied", "undoing", "undone"] = "planned"
    moves: list[list[str]]
    """The old and the new path of each note that moves."""
    refused: list[list[str]]
    """The path of each note that stays, and the reason."""
    new_folders: list[str]
    """The folders that applying it has created, the deepest first."""


PLANS = Rows("reorganizations", Plan)


def latest_plan(
    db: Connection, vault: str, plan_id: str = "", *, undoable: bool = False
) -> Plan | None:
    """Returns a vault's plan of this id, or with no id its latest.

    With `undoable`, only the plans that can be undone count.
    """
    condition = "vault = ?1 AND ?2 IN ('', id)"
    if undoable:
        condition += f" AND {_CAN_BE_UNDONE}"
    return PLANS.first(db, f"{condition} ORDER BY created DESC", vault, plan_id)


def other_undoable_plans(db: Connection, plan: Plan) -> list[Plan]:
    """Returns the other plans of the same vault that can be undone, the latest first."""
    condition = f"vault = ? AND id != ? AND {_CAN_BE_UNDONE} ORDER BY created DESC"
    return PLANS.where(db, condition, plan.vault, plan.id)


def refusals(folder: Folder, moves: Mapping[str, str]) -> dict[str, str]:
    """Returns the reason for each move that would overwrite a file or break a link.

    It reads the files, since the index may be behind and does not have the links in HTML.
    """
    problems: dict[str, str] = {}
    files = dict(folder.files(problems))
    links = set()
    for path, entry in files.items():
        can_have_links = is_note(path) or path.endswith(".canvas")
        if can_have_links and entry.stat().st_size <= _MAX_CHECKED_BYTES:
            links |= move_checks.links_in(path, read_text(folder.root / path, errors="replace"))
    for path, problem in problems.items():
        if path.endswith("/"):  # A folder that could not be listed.
            raise Conflict(f"{path} {problem}, so its links cannot be checked.")
    return move_checks.refusals(moves, files, links, lambda to: os.path.exists(folder.root / to))


def missing_folders(folder: Folder, plan: Plan) -> list[str]:
    """Returns the folders that a plan has to create, the deepest first."""
    parents = {str(parent) for _, new in plan.moves for parent in PurePosixPath(new).parents}
    return sorted((path for path in parents if not (folder.root / path).exists()), reverse=True)


def remaining_moves(folder: Folder, plan: Plan) -> dict[str, str]:
    """Returns a plan's moves, without those that an interrupted run has made already."""

    def is_made(old: str, new: str) -> bool:
        return not os.path.lexists(folder.root / old) and os.path.lexists(folder.root / new)

    return {old: new for old, new in plan.moves if plan.state == "planned" or not is_made(old, new)}


def move(folder: Folder, old: str, new: str) -> bool:
    """Moves a note. Returns False, and does nothing, if it is gone or the new path is taken."""
    source = folder.locate(old)
    target = folder.locate(new)
    if os.path.lexists(target) or not source.is_file():
        return False
    make_folder(target.parent)
    retry_if_in_use(lambda: source.rename(target))
    return True


def flush(folder: Folder, moved: Mapping[str, str]) -> None:
    """Puts moves on the disk: once for each folder, and not for each note."""
    flush_folders((folder.root / path).parent for path in (*moved.values(), *moved))


def remove_new_folders(folder: Folder, plan: Plan) -> None:
    """Removes the folders that the plan has made, where they are empty."""
    for path in plan.new_folders:
        with suppress(OSError):
            (folder.root / path).rmdir()
