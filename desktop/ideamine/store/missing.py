"""Detects a home that has lost its archive, and records which idea numbers were given out."""

import os
import socket
import sqlite3
from contextlib import suppress
from pathlib import Path

from ideamine.base.errors import Conflict, MissingArchive
from ideamine.base.files import open_private, read_json_object
from ideamine.base.home import Home
from ideamine.store import meta


def check_home_is_new(home: Home) -> None:
    """Raises MissingArchive if this machine has had an archive for this home.

    That there is an ideas.json proves nothing: the Node plugin, another machine or the user may
    have put it there.
    """
    former = _former_state_dir(home)
    if former and former != home.state:
        remedy = f"It was last in {former}. Run `ideamine config state_dir {former}` to use that"
    elif _has_archive_traces(home):
        remedy = "Put the file back, or run `ideamine restore` for the last good backup"
    elif former or _was_used_by_release_1(home):
        remedy = "Connect its drive, or run `ideamine restore FILE` with a backup"
    else:
        return
    state = "is empty" if home.archive.exists() else "is missing"
    raise MissingArchive(
        f"{home.archive} {state}, but this home has been used. {remedy}, "
        "or `ideamine restore --new` to go on with only the ideas."
    )


def read_next_number(home: Home) -> int:
    """Returns the next idea number that is recorded beside the archive, or 0 if none is."""
    try:
        return int(home.next_number.read_bytes())
    except (OSError, ValueError):
        return 0


def record_next_number(home: Home, db: sqlite3.Connection) -> None:
    """Records the next idea number in a file, where it survives a loss of the archive."""
    number = int(meta.read(db, "next_number"))
    if number <= read_next_number(home):
        return
    # In place: the text only grows, and replacing a file would make each capture wait for the disk.
    with suppress(OSError):
        descriptor = open_private(str(home.next_number), os.O_WRONLY | os.O_CREAT)
        with open(descriptor, "w") as file:
            file.write(str(number))
            file.truncate()


def _former_state_dir(home: Home) -> Path | None:
    """Returns the `state_dir` in which the archive is still expected, if there is one."""
    if not home.ideas_json.exists():  # The home was deleted too, in order to start over.
        return None
    former = home.last_state_dir()
    # A file can lose a setting, but a variable that names another folder is deliberate.
    if home.state_origin == "environment" and former != home.state:
        return None
    return former


def _has_archive_traces(home: Home) -> bool:
    """Returns whether there are files that are made only after an archive has opened."""
    # Release 1.0.0 kept no next-number, so its lock and its backups count too.
    if home.next_number.exists() or (home.state / "copy.lock").exists():
        return True
    return any(home.backups.glob("archive-*.db"))


def _was_used_by_release_1(home: Home) -> bool:
    """Returns whether ideas.json shows that release 1.0.0 ran on this machine.

    That release recorded no `state_dir`, but its ideas.json names each idea's machine.
    """
    if home.state_origin == "default" or home.state == home.folder:
        return False
    try:
        content = read_json_object(home.ideas_json)
    except (Conflict, OSError):
        return False
    # Later releases write `field_times` wherever there is a `state_dir`.
    if "field_times" in content or not isinstance(content.get("ideas"), list):
        return False
    # The Node plugin gives an idea no uid.
    ours = [idea for idea in content["ideas"] if isinstance(idea, dict) and idea.get("uid")]
    return any(idea.get("host") == socket.gethostname() for idea in ours)
