"""Copies the vault one way to an rclone remote."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from filelock import FileLock, Timeout

from ideamine.app.context import App
from ideamine.app.memory import project_notes
from ideamine.app.notes import mirror_folders
from ideamine.base.clock import days_between, for_file_name
from ideamine.base.errors import Conflict, IdeamineError
from ideamine.integrations.rclone import Rclone
from ideamine.store import meta

_LAST = "mirror"


@dataclass(frozen=True)
class Last:
    remote: str = ""
    at: str | None = None
    """Of the last copy that worked."""
    version: str = ""
    problem: str | None = None
    notes: int = 0
    """How many that copy held, besides those that we write anew into any vault."""
    folder: str = mirror_folders.USUAL
    """Of the remote's, the one that this vault is copied to."""


def last(app: App) -> Last:
    with app.archive.read() as db:
        found = Last(**meta.read(db, _LAST) or {})
    return found if found.remote == app.settings.get("mirror") else Last()


def is_due(app: App) -> bool:
    """After a note has changed, and daily for the files that the index does not know."""
    if not app.settings.get("mirror"):
        return False
    before = last(app)
    return (
        not before.at
        or before.version != _version(app)
        or abs(days_between(before.at, app.clock())) > 1
    )


def run(app: App, is_cancelled: Callable[[], bool]) -> None:
    if not (remote := app.settings.get("mirror")):
        raise Conflict("There is no mirror. `ideamine mirror setup` chooses one.")
    before, version = last(app), _version(app)

    def check() -> None:
        if is_cancelled():
            raise Conflict("Cancelled.")

    try:
        with FileLock(app.home.state / "mirror.lock", timeout=0):
            require_apart(app, remote)
            paths = _notes_to_copy(app)
            rclone = Rclone(app.settings.get("rclone_bin"), check)
            folder = mirror_folders.claim(app, rclone, remote, before.folder, bool(before.at))
            notes = sum(not path.startswith(project_notes.IN_THE_VAULT) for path in paths)
            if folder == before.folder:
                _require_not_shrunk(app, before.notes, notes)
            trash = f"{remote}/trash/{for_file_name(app.clock())}"
            rclone.mirror(app.notes.folder().root, f"{remote}/{folder}", trash)
    except Timeout:
        raise Conflict("The vault is being mirrored already.") from None
    except IdeamineError as error:
        _keep(app, replace(before, remote=remote, problem=str(error)))
        raise
    _keep(app, Last(remote, app.clock(), version, notes=notes, folder=folder))


def choose(app: App, rclone: Rclone, remote: str) -> None:
    """The next copy takes the vault as it is, however much smaller."""
    require_apart(app, remote)
    before = last(app) if remote == app.settings.get("mirror") else Last()
    folder = mirror_folders.claim(app, rclone, remote, before.folder, bool(before.at))
    app.settings.set("mirror", remote)
    _keep(app, Last(remote, folder=folder))


def require_apart(app: App, remote: str) -> None:
    if (local := Path(remote)).is_absolute():
        here, there = app.notes.folder().root.resolve(), local.resolve()
        if there.is_relative_to(here) or here.is_relative_to(there):
            raise Conflict(f"{remote} and the vault overlap. Choose a folder apart from it.")


def _notes_to_copy(app: App) -> list[str]:
    vault = app.notes.folder()
    if not (vault.identity() and (paths := vault.notes().signatures)):
        raise Conflict(
            f"The vault {vault.root} is empty or not there, so the mirror is left as it is."
        )
    return list(paths)


def _require_not_shrunk(app: App, mirrored: int, notes: int) -> None:
    """A lost vault does not stay empty: the next note that is saved starts a new one there."""
    if notes < mirrored / 2:
        raise Conflict(
            f"The vault {app.notes.folder().root} has shrunk from {mirrored} to {notes} notes, so "
            "the mirror is left as it is. If that is meant, run `ideamine mirror setup` again."
        )


def _version(app: App) -> str:
    with app.recall_index.read() as db:
        return app.notes.catalog.version(db)


def _keep(app: App, outcome: Last) -> None:
    with app.archive.write() as db:
        meta.write(db, _LAST, vars(outcome))
