"""Gives each vault a folder of its own on a remote, since a copy removes all else that is there.

Beside a folder lies FOLDER.owner, which names the machine and the vault that it belongs to.
"""

import hashlib
import os
import socket
from collections.abc import Iterator
from itertools import count

from ideamine.app.context import App
from ideamine.base.caller import new_id
from ideamine.base.files import read_json_object, write_json
from ideamine.integrations.rclone import Rclone
from ideamine.notes.folder import file_name, is_note

USUAL = "vault"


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
