"""Copies the vault one way to an rclone remote.

Several vaults and machines may share a remote. So each vault claims a folder there, and marks it
with a file `NAME.owner` beside it.
"""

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
from ideamine.base.clock import days_between, local_time, time_for_file_name
from ideamine.base.errors import Conflict, IdeamineError, InvalidInput, NotFound
from ideamine.base.files import read_json_object, write_json
from ideamine.integrations.rclone import Rclone
from ideamine.notes.folder import file_name, is_note
from ideamine.store import meta
from ideamine.store.jobs import Progress

# The folder on the remote that a vault is copied to, unless another vault has it.
_DEFAULT_FOLDER = "vault"
_FOLDER_TAKEN = f"The folder `{_DEFAULT_FOLDER}` there holds another vault, and is left alone."
# The key of the last outcome in the archive's meta table.
_OUTCOME_KEY = "mirror"
# Other names that a user may type for one of rclone's types of remote.
_TYPE_ALIASES = {"google-drive": "drive", "gdrive": "drive", "google": "drive"}


@dataclass(frozen=True)
class Outcome:
    """The last copy that worked, and the problem of any that has failed since."""

    remote: str = ""
    at: str | None = None
    version: str = ""
    """The version of the vault's index at that time."""
    problem: str | None = None
    notes: int = 0
    """How many notes it held, without the project notes that we write anew into any vault."""
    folder: str = _DEFAULT_FOLDER
    """The folder on the remote that this vault is copied to."""


@dataclass(frozen=True, kw_only=True)
class Mirror(Reply):
    remote: str
    folder: str
    """The folder on the remote that holds this vault."""
    at: str | None
    problem: str | None


@operation()
def mirror(app: App, caller: Caller, *, off: bool = False) -> Mirror:
    """The mirror's status. `off` stops it, and leaves the copy where it is."""
    if off:
        app.settings.set("mirror", "")
    remote = app.settings.get("mirror")
    last = last_outcome(app)
    message = _format_status(remote, last)
    return Mirror(
        remote=remote, folder=last.folder, at=last.at, problem=last.problem, message=message
    )


@operation(runs="in_command")
def set_up_mirror(app: App, caller: Caller, *, remote: str = "", wait: bool = True) -> JobReply:
    """Mirror to an rclone NAME:FOLDER, a local folder, or the remote of a type such as dropbox."""
    # rclone takes options inside a remote, as in `:sftp,pass=x:` or `name,token=x:`. They would be
    # stored in the settings.
    name, colon, _ = remote.partition(":")
    if colon and (not name or "," in name):
        raise InvalidInput(
            "That may hold credentials. Keep them in `rclone config`, and give its name."
        )

    def work(progress: Progress) -> JobReply:
        rclone = Rclone(app.settings.get("rclone_bin"))
        target = _resolve_remote(rclone, os.path.expanduser(remote.strip()))
        _switch_to(app, rclone, target)
        folder = last_outcome(app).folder
        message = f"The app keeps {target}/{folder} current. `ideamine mirror now` does it at once."
        if folder != _DEFAULT_FOLDER:
            message += f"\n{_FOLDER_TAKEN}"
        return JobReply(message=message)

    return as_job(app, "mirror", work, wait=wait, started=JobReply())


@operation(runs="in_command")
def mirror_now(app: App, caller: Caller, *, wait: bool = True) -> JobReply:
    """Copy the vault. What that replaces or deletes goes to a dated trash folder."""

    def work(progress: Progress) -> JobReply:
        run(app, progress.is_cancelled)
        return JobReply(message=mirror(app, caller).message)

    return as_job(app, "mirror", work, wait=wait, started=JobReply())


def last_outcome(app: App) -> Outcome:
    """Returns the stored outcome, or an empty one if that was for another remote."""
    with app.archive.read() as db:
        outcome = Outcome(**meta.read(db, _OUTCOME_KEY) or {})
    if outcome.remote != app.settings.get("mirror"):
        return Outcome()
    return outcome


def is_due(app: App) -> bool:
    """Returns whether the vault should be copied now."""
    if not app.settings.get("mirror"):
        return False
    last = last_outcome(app)
    if not last.at or last.version != _version(app):
        return True
    # Daily too, for the files that the index does not know, such as images.
    return abs(days_between(last.at, app.clock())) > 1


def run(app: App, is_cancelled: Callable[[], bool]) -> None:
    """Copies the vault to the remote, and stores the outcome, also of a failure."""
    remote = app.settings.get("mirror")
    if not remote:
        raise Conflict("There is no mirror. `ideamine mirror setup` chooses one.")
    last = last_outcome(app)
    version = _version(app)  # Read first, so that an edit during the copy makes another one due.

    def raise_if_cancelled() -> None:
        if is_cancelled():
            raise Conflict("Cancelled.")

    try:
        with FileLock(app.home.state / "mirror.lock", timeout=0):
            _require_no_overlap(app, remote)
            paths = _notes_to_copy(app)
            rclone = Rclone(app.settings.get("rclone_bin"), raise_if_cancelled)
            folder = _claim_folder(app, rclone, remote, last)
            notes = sum(not path.startswith(projects.NOTES_FOLDER) for path in paths)
            if folder == last.folder:  # Another folder does not hold the last copy.
                _require_not_shrunk(app, last.notes, notes)
            trash = f"{remote}/trash/{time_for_file_name(app.clock())}"
            rclone.mirror(app.notes.folder().root, f"{remote}/{folder}", trash)
    except Timeout:
        raise Conflict("The vault is being mirrored already.") from None
    except IdeamineError as error:
        _store_outcome(app, replace(last, remote=remote, problem=str(error)))
        raise
    _store_outcome(app, Outcome(remote, app.clock(), version, notes=notes, folder=folder))


def _format_status(remote: str, last: Outcome) -> str:
    if not remote:
        return "The vault is not mirrored."
    when = f"last on {local_time(last.at)}" if last.at else "not yet copied"
    lines = [f"The vault is mirrored to {remote}/{last.folder}, {when}."]
    if last.problem:
        lines.append(last.problem)
    if last.folder != _DEFAULT_FOLDER:
        lines.append(_FOLDER_TAKEN)
    return "\n".join(lines)


def _resolve_remote(rclone: Rclone, typed: str) -> str:
    """Turns what the user has typed into a local path, or into rclone's NAME:FOLDER."""
    if os.path.isabs(typed):
        return os.path.normpath(typed)
    name, _, folder = typed.partition(":")
    remotes = rclone.remotes()
    if name in remotes:
        matches = [name]
    else:
        # It may be a type, such as dropbox. An empty one matches every remote.
        wanted = _TYPE_ALIASES.get(name.lower(), name.lower())
        matches = [remote for remote, kind in remotes.items() if wanted in ("", kind)]
    if not matches:
        problem = f"rclone has no remote {name}".strip() + "."
        if remotes:
            problem += f" It has {', '.join(remotes)}."
        raise NotFound(f"{problem} `rclone config` adds one.")
    if len(matches) > 1:
        raise InvalidInput(f"Name one of rclone's remotes: {', '.join(matches)}.")
    return f"{matches[0]}:{folder.rstrip('/') or 'ideamine'}"


def _switch_to(app: App, rclone: Rclone, remote: str) -> None:
    """Makes a remote the mirror. The next copy takes the vault as it is, however much smaller."""
    _require_no_overlap(app, remote)
    last = last_outcome(app) if remote == app.settings.get("mirror") else Outcome()
    folder = _claim_folder(app, rclone, remote, last)
    app.settings.set("mirror", remote)
    _store_outcome(app, Outcome(remote, folder=folder))


def _claim_folder(app: App, rclone: Rclone, remote: str, last: Outcome) -> str:
    """Returns the name of this vault's folder on the remote. If it has none, it claims one."""
    machine = _machine_id(app)
    vault = hashlib.sha256(os.fsencode(app.notes.folder().root)).hexdigest()[:12]
    rclone.make_folder(remote)
    listing = rclone.list_names(remote)  # A folder's name ends with a slash.
    for name in _folder_candidates(last.folder):
        owner_file = f"{remote}/{name}.owner"
        owner = []
        if f"{name}.owner" in listing:
            owner = rclone.read(owner_file).split()
        if owner == [machine, vault]:
            return name
        # A file has this name, or another machine has the folder.
        if name in listing or (owner and owner[0] != machine):
            continue

        # Take the folder if it is empty, or if this machine has filled it from the same notes.
        files = set()
        if f"{name}/" in listing:
            files = rclone.list_names(f"{remote}/{name}", deep=True)
        was_filled_here = owner or (last.at and name == last.folder)
        if not files or (was_filled_here and _is_copy_of_vault(app, files)):
            rclone.write(owner_file, f"{machine} {vault}\n")
            return name
    raise AssertionError("The names do not end.")


def _folder_candidates(previous: str) -> Iterator[str]:
    """Yields the previous name, then `vault`, `vault-HOST`, `vault-HOST-2` and so on."""
    with_host = f"{_DEFAULT_FOLDER}-{file_name(socket.gethostname().partition('.')[0])}"
    yield from dict.fromkeys([previous, _DEFAULT_FOLDER, with_host])
    for number in count(2):
        yield f"{with_host}-{number}"


def _is_copy_of_vault(app: App, files: set[str]) -> bool:
    """Returns whether the vault, which may have moved since, has most notes among these files."""
    notes = set(filter(is_note, files))
    in_common = notes & app.notes.folder().notes().signatures.keys()
    return len(in_common) * 2 > len(notes)


def _machine_id(app: App) -> str:
    """Returns this machine's id on remotes, and creates it on first use."""
    # Not the archive's device id, which a restored backup brings to a second machine.
    file = app.home.state / "mirror.json"
    machine = read_json_object(file).get("machine")
    if not machine:
        app.home.create()
        machine = new_id()
        write_json(file, {"machine": machine})
    return str(machine)


def _require_no_overlap(app: App, remote: str) -> None:
    """Raises Conflict if the remote is a local folder inside the vault, or around it."""
    if not Path(remote).is_absolute():
        return
    vault = app.notes.folder().root.resolve()
    target = Path(remote).resolve()
    if target.is_relative_to(vault) or vault.is_relative_to(target):
        raise Conflict(f"{remote} and the vault overlap. Choose a folder apart from it.")


def _notes_to_copy(app: App) -> list[str]:
    """Returns the paths of all notes. Raises Conflict if a copy would empty the mirror."""
    vault = app.notes.folder()
    paths = list(vault.notes().signatures) if vault.identity() else []
    if not paths:
        raise Conflict(
            f"The vault {vault.root} is empty or not there, so the mirror is left as it is."
        )
    return paths


def _require_not_shrunk(app: App, mirrored: int, notes: int) -> None:
    """Raises Conflict if the vault has lost more than half of its notes since the last copy."""
    # A lost vault does not stay empty: the next note that is saved starts a new one there.
    if notes < mirrored / 2:
        raise Conflict(
            f"The vault {app.notes.folder().root} has shrunk from {mirrored} to {notes} notes, so "
            "the mirror is left as it is. If that is meant, set it up again, in Settings → Notes "
            "or with `ideamine mirror setup`."
        )


def _version(app: App) -> str:
    with app.recall_index.read() as db:
        return app.notes.catalog.version(db)


def _store_outcome(app: App, outcome: Outcome) -> None:
    with app.archive.write() as db:
        meta.write(db, _OUTCOME_KEY, vars(outcome))
