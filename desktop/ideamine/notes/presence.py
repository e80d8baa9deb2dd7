"""Distinguishes a vault from the empty folder that is left where its drive was mounted.

Nothing in the vault marks it, since choosing one writes nothing there. So a file in our home
records what it was like when it was last seen.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from ideamine.base.errors import Conflict
from ideamine.base.files import read_json_object, write_json


@dataclass(frozen=True)
class _Snapshot:
    """What the vault was like at one time."""

    root: str
    identity: str
    """The folder's device and inode."""
    mount_point: str
    """Empty if it is not known."""
    has_notes: bool


def is_present(root: Path, identity: str, has_notes: Callable[[], bool], file: Path) -> bool:
    """Returns whether the folder at `root` is the vault in `file`, and if so updates `file`."""
    last = _read(root, file)
    # The usual case, which needs no walk through the folder.
    if last and last.identity == identity and last.has_notes and last.mount_point:
        return True
    now = _Snapshot(str(root), identity, _mount_point(root), has_notes())
    # A drive may get another identity each time that it is mounted, so that alone proves nothing.
    if last and last.identity != identity:
        is_unmounted = last.mount_point and not os.path.ismount(last.mount_point)
        has_lost_all_notes = last.has_notes and not now.has_notes
        if is_unmounted or has_lost_all_notes:
            return False
    if now != last:
        _write(file, now)
    return True


def record_had_notes(root: Path, identity: str, file: Path) -> None:
    """Records that the vault once had this identity and notes, unless `file` knows of notes."""
    last = _read(root, file)
    if not (last and last.has_notes):
        _write(file, _Snapshot(str(root), identity, mount_point="", has_notes=True))


def expect_notes(root: Path, file: Path) -> None:
    """Makes a vault that was never seen here count as away for as long as it has no notes."""
    if not _read(root, file):
        # No folder has an empty identity, so `is_present` goes on to look for notes.
        record_had_notes(root, "", file)


def _write(file: Path, snapshot: _Snapshot) -> None:
    with suppress(OSError):  # The notes can be read from a home that cannot be written.
        write_json(file, asdict(snapshot), durable=False)


def _read(root: Path, file: Path) -> _Snapshot | None:
    """Returns the last snapshot, or None if it is missing, damaged or of another vault."""
    with suppress(Conflict, OSError, TypeError):
        last = _Snapshot(**read_json_object(file))
        if last.root == str(root):
            return last
    return None


def _mount_point(folder: Path) -> str:
    """Returns where the drive that holds a folder is mounted."""
    real = folder.resolve()
    for candidate in (real, *real.parents):
        if os.path.ismount(candidate):
            return str(candidate)
    return real.anchor
