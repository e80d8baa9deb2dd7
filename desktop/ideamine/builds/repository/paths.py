"""The paths of a work tree, which may hold any bytes and may lead through links."""

import os
import stat
from collections.abc import Iterable
from pathlib import Path

from ideamine.base.text import printable

_MAX_NAMED = 10


def is_link(status: os.stat_result) -> bool:
    """Returns whether an `lstat` is that of a symlink, or of a junction on Windows."""
    junction = getattr(stat, "IO_REPARSE_TAG_MOUNT_POINT", None)
    return stat.S_ISLNK(status.st_mode) or getattr(status, "st_reparse_tag", 0) == junction


def is_real_folder(path: Path) -> bool:
    """Returns whether the path is a folder, and no link to one."""
    try:
        status = path.lstat()
    except OSError:
        return False
    return stat.S_ISDIR(status.st_mode) and not is_link(status)


def parents(path: str) -> list[str]:
    """Returns the folders above a path as git writes it, the outermost first."""
    parts = path.split("/")
    return ["/".join(parts[:end]) for end in range(1, len(parts))]


def obstacle(root: Path, path: str) -> str | None:
    """Returns the file or link that stands where the path needs a folder, if there is one."""
    for parent in parents(path):
        if not is_real_folder(root / parent):
            return parent if os.path.lexists(root / parent) else None
    return None


def file_status(root: Path, path: str) -> os.stat_result | None:
    """Returns the `lstat` of a file or symlink, or None if it is neither, or is behind a link."""
    if obstacle(root, path):
        return None
    try:
        status = (root / path).lstat()
    except FileNotFoundError:
        return None
    if stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode):
        return status
    return None


def as_text(path: str) -> str:
    """Returns a path that can be stored and sent. A byte that is not UTF-8 becomes `\\xNN`."""
    return os.fsencode(path).decode(errors="backslashreplace")


def listed(paths: Iterable[str]) -> str:
    """Names the first few paths, for a message."""
    names = sorted(printable(as_text(path)) for path in paths)
    if len(names) <= _MAX_NAMED:
        return ", ".join(names)
    return f"{', '.join(names[:_MAX_NAMED])} and {len(names) - _MAX_NAMED:,} more"
