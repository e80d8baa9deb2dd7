"""Copies the vault one way to an rclone remote."""

import hashlib
import os
import socket
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from ideamine.app import projects
from ideamine.app.context import App
from ideamine.app.jobs import JobReply, as_job
from ideamine.app.operation import Reply, operation
from ideamine.base.caller import Caller, new_id
from ideamine.base.clock import days_between, for_file_name, local_time
from ideamine.base.errors import Conflict, IdeamineError, InvalidInput, NotFound
from ideamine.base.files import read_json_object, write_json
from ideamine.integrations.rclone import Rclone
from ideamine.notes.folder import file_name, is_note
from ideamine.store import meta
from ideamine.store.jobs import Progress

USUAL = "vault"

_LAST = "mirror"

_TYPES = {"google-drive": "drive", "gdrive": "drive", "google": "drive"}


def claim(app: App, rclone: Rclone, remote: str, former: str, has_copied: bool) -> str:
    """The name of this vault's folder on the remote.

    `former` is the one that this machine chose last, and `has_copied` whether it has filled it.
    """
    machine = _machine_id(app)
    vault = hashlib.sha256(os.fsencode(app.notes.folder().root)).hexdigest()[:12]
    rclone.make_folder(remote)
    there = rclone.names_in(remote)
    for name in _candidates(former):
        folder, owner_file = f"{remote}/{name}", f"{remote}/{name}.owner"
        owner = rclone.read(owner_file).split() if f"{name}.owner" in there else []
        if owner == [machine, vault]:
            return name
        if name in there or (owner and owner[0] != machine):
            continue
        files = rclone.names_in(folder, deep=True) if f"{name}/" in there else set()
        was_filled_here = bool(owner) or (has_copied and name == former)
        if not files or (was_filled_here and _has_most_of(app, files)):
            rclone.write(owner_file, f"{machine} {vault}\n")
            return name
    raise AssertionError("The names do not end.")


def _candidates(former: str) -> Iterator[str]:
    own = f"{USUAL}-{file_name(socket.gethostname().partition('.')[0])}"
    yield from dict.fromkeys([former, USUAL, own])
    yield from (f"{own}-{number}" for number in count(2))


def _has_most_of(app: App, files: set[str]) -> bool:
    """Whether the folder is a copy of this vault, which may have moved since."""
    notes = set(filter(is_note, files))
    return len(notes & app.notes.folder().notes().signatures.keys()) * 2 > len(notes)


def _machine_id(app: App) -> str:
    """Not the archive's device id, which a restored backup brings to a second machine."""
    file = app.home.state / "mirror.json"
    if not (known := read_json_object(file).get("machine")):
        app.home.create()
        write_json(file, {"machine": (known := new_id())})
    return str(known)


@dataclass(frozen=True)
class Last:
    remote: str = ""
    at: str | None = None
    """Of the last copy that worked."""
    version: str = ""
    problem: str | None = None
    notes: int = 0
    """How many that copy held, besides those that we write anew into any vault."""
    folder: str = USUAL
    """Of the remote's, the one that this vault is copied to."""


def last_outcome(app: App) -> Last:
    with app.archive.read() as db:
        found = Last(**meta.read(db, _LAST) or {})
    return found if found.remote == app.settings.get("mirror") else Last()


def is_due(app: App) -> bool:
    """After a note has changed, and daily for the files that the index does not know."""
    if not app.settings.get("mirror"):
        return False
    before = last_outcome(app)
    return (
        not before.at
        or before.version != _version(app)
        or abs(days_between(before.at, app.clock())) > 1
    )


def run(app: App, is_cancelled: Callable[[], bool]) -> None:
    if not (remote := app.settings.get("mirror")):
        raise Conflict("There is no mirror. `ideamine mirror setup` chooses one.")
    before, version = last_outcome(app), _version(app)

    def check() -> None:
        if is_cancelled():
            raise Conflict("Cancelled.")

    try:
        with FileLock(app.home.state / "mirror.lock", timeout=0):
            require_apart(app, remote)
            paths = _notes_to_copy(app)
            rclone = Rclone(app.settings.get("rclone_bin"), check)
            folder = claim(app, rclone, remote, before.folder, bool(before.at))
            notes = sum(not path.startswith(projects.NOTES_FOLDER) for path in paths)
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
    before = last_outcome(app) if remote == app.settings.get("mirror") else Last()
    folder = claim(app, rclone, remote, before.folder, bool(before.at))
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


@dataclass(frozen=True, kw_only=True)
class Mirror(Reply):
    remote: str
    folder: str
    """Of the remote's, the one that holds this vault."""
    at: str | None
    problem: str | None


@operation()
def mirror(app: App, caller: Caller, *, off: bool = False) -> Mirror:
    """How the mirror stands. `off` stops it, and leaves the copy where it is."""
    if off:
        app.settings.set("mirror", "")
    remote, last = app.settings.get("mirror"), last_outcome(app)
    when = f"last on {local_time(last.at)}" if last.at else "not yet copied"
    lines = [f"The vault is mirrored to {remote}/{last.folder}, {when}.", last.problem]
    lines += _why_there(last.folder)
    message = "\n".join(filter(None, lines)) if remote else "The vault is not mirrored."
    return Mirror(
        remote=remote, folder=last.folder, at=last.at, problem=last.problem, message=message
    )


@operation(runs="in_command")
def set_up_mirror(app: App, caller: Caller, *, remote: str = "", wait: bool = True) -> JobReply:
    """Mirror to NAME:FOLDER of rclone's, a folder, or the remote of a type such as dropbox."""
    if remote.startswith(":") or "," in (remote.partition(":")[0] if ":" in remote else ""):
        raise InvalidInput(
            "That may hold credentials. Keep them in `rclone config`, and give its name."
        )

    def work(progress: Progress) -> JobReply:
        rclone = Rclone(app.settings.get("rclone_bin"))
        place = _place(rclone, os.path.expanduser(remote.strip()))
        choose(app, rclone, place)
        folder = last_outcome(app).folder
        lines = [
            f"The app keeps {place}/{folder} current. `ideamine mirror now` does it at once.",
            *_why_there(folder),
        ]
        return JobReply(message="\n".join(lines))

    return as_job(app, "mirror", work, wait=wait, started=JobReply())


@operation(runs="in_command")
def mirror_now(app: App, caller: Caller, *, wait: bool = True) -> JobReply:
    """Copy the vault. What that replaces or deletes goes to a dated trash folder."""

    def work(progress: Progress) -> JobReply:
        run(app, progress.is_cancelled)
        return JobReply(message=mirror(app, caller).message)

    return as_job(app, "mirror", work, wait=wait, started=JobReply())


def _why_there(folder: str) -> list[str]:
    if folder == USUAL:
        return []
    return [f"The folder `{USUAL}` there holds another vault, and is left alone."]


def _place(rclone: Rclone, given: str) -> str:
    if os.path.isabs(given):
        return os.path.normpath(given)
    name, _, folder = given.partition(":")
    remotes, kind = rclone.remotes(), _TYPES.get(name.lower(), name.lower())
    fitting = (
        [name] if name in remotes else [n for n, each in remotes.items() if kind in ("", each)]
    )
    if not fitting:
        known = f" It has {', '.join(remotes)}." if remotes else ""
        raise NotFound(
            f"rclone has no remote {name}".strip() + f".{known} `rclone config` adds one."
        )
    if len(fitting) > 1:
        raise InvalidInput(f"Name one of rclone's remotes: {', '.join(fitting)}.")
    return f"{fitting[0]}:{folder.rstrip('/') or 'ideamine'}"
