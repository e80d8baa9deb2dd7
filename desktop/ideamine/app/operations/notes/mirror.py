"""Choosing where the vault is mirrored, and doing it now."""

import os
from dataclasses import dataclass

from ideamine.app.context import App
from ideamine.app.jobs import JobReply, as_job
from ideamine.app.notes import mirror_folders, vault_mirror
from ideamine.app.operation import Reply, operation
from ideamine.base.caller import Caller
from ideamine.base.clock import local_time
from ideamine.base.errors import InvalidInput, NotFound
from ideamine.integrations.rclone import Rclone
from ideamine.store.jobs import Progress

_TYPES = {"google-drive": "drive", "gdrive": "drive", "google": "drive"}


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
    remote, last = app.settings.get("mirror"), vault_mirror.last(app)
    when = f"last on {local_time(last.at)}" if last.at else "not yet copied"
    lines = [f"The vault is mirrored to {remote}/{last.folder}, {when}.", last.problem]
    lines += _why_there(last.folder)
    message = "\n".join(filter(None, lines)) if remote else "The vault is not mirrored."
    return Mirror(
        remote=remote, folder=last.folder, at=last.at, problem=last.problem, message=message
    )


@operation()
def set_up_mirror(app: App, caller: Caller, *, remote: str = "", wait: bool = True) -> JobReply:
    """Mirror to NAME:FOLDER of rclone's, a folder, or the remote of a type such as dropbox."""
    if remote.startswith(":") or "," in (remote.partition(":")[0] if ":" in remote else ""):
        raise InvalidInput(
            "That may hold credentials. Keep them in `rclone config`, and give its name."
        )

    def work(progress: Progress) -> JobReply:
        rclone = Rclone(app.settings.get("rclone_bin"))
        place = _place(rclone, os.path.expanduser(remote.strip()))
        vault_mirror.choose(app, rclone, place)
        folder = vault_mirror.last(app).folder
        lines = [
            f"The app keeps {place}/{folder} current. `ideamine mirror now` does it at once.",
            *_why_there(folder),
        ]
        return JobReply(message="\n".join(lines))

    return as_job(app, "mirror", work, wait=wait, started=JobReply())


@operation()
def mirror_now(app: App, caller: Caller, *, wait: bool = True) -> JobReply:
    """Copy the vault. What that replaces or deletes goes to a dated trash folder."""

    def work(progress: Progress) -> JobReply:
        vault_mirror.run(app, progress.is_cancelled)
        return JobReply(message=mirror(app, caller).message)

    return as_job(app, "mirror", work, wait=wait, started=JobReply())


def _why_there(folder: str) -> list[str]:
    if folder == mirror_folders.USUAL:
        return []
    return [f"The folder `{mirror_folders.USUAL}` there holds another vault, and is left alone."]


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
