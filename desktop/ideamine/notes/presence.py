"""Tells a vault from the bare folder that is left where its drive was mounted.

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
class _Sighting:
    root: str
    identity: str
    mount_point: str
    """Empty if it is not known."""
    has_notes: bool


def is_present(root: Path, identity: str, has_notes: Callable[[], bool], record: Path) -> bool:
    """Whether the folder at `root` is the vault that `record` knows, which it then updates."""
    last = _last_sighting(root, record)
    if last and last.identity == identity and last.has_notes and last.mount_point:
        return True
    now = _Sighting(str(root), identity, _mount_point(root), has_notes())
    # A drive may get another identity each time that it is mounted, so that alone proves nothing.
    if last and last.identity != identity:
        is_unmounted = last.mount_point and not os.path.ismount(last.mount_point)
        if is_unmounted or (last.has_notes and not now.has_notes):
            return False
    if now != last:
        _write(record, now)
    return True


def note_earlier_sighting(root: Path, identity: str, record: Path) -> None:
    """Records that the vault once had this identity and notes, unless `record` knows of notes."""
    last = _last_sighting(root, record)
    if not (last and last.has_notes):
        _write(record, _Sighting(str(root), identity, mount_point="", has_notes=True))


def expect_notes(root: Path, record: Path) -> None:
    """Has a vault that was never seen here count as away for as long as it has no notes."""
    if not _last_sighting(root, record):
        note_earlier_sighting(root, "", record)


def _write(record: Path, sighting: _Sighting) -> None:
    with suppress(OSError):  # The notes can be read from a home that cannot be written.
        write_json(record, asdict(sighting), durable=False)


def _last_sighting(root: Path, record: Path) -> _Sighting | None:
    with suppress(Conflict, OSError, TypeError):
        last = _Sighting(**read_json_object(record))
        if last.root == str(root):
            return last
    return None


def _mount_point(folder: Path) -> str:
    real = folder.resolve()
    return str(next(filter(os.path.ismount, (real, *real.parents)), real.anchor))
