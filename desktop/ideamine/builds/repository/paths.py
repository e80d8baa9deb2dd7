"""The paths of a work tree, which may hold any bytes and may lead through links."""

import os
import re
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from ideamine.base.files import delete_file, long_path

# More would bury the remedy that a message ends with.
_MAX_NAMED = 10
# How `as_text` writes a byte.
_ESCAPE = re.compile(rb"\\x([0-9a-f]{2})")


def is_link(status: os.stat_result) -> bool:
    """Returns whether an `lstat` is that of a symlink, or of a junction on Windows."""
    junction = getattr(stat, "IO_REPARSE_TAG_MOUNT_POINT", None)
    return stat.S_ISLNK(status.st_mode) or getattr(status, "st_reparse_tag", 0) == junction


def is_real_folder(path: Path) -> bool:
    """Returns whether the path is a folder, and no link to one."""
    try:
        status = long_path(path).lstat()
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
        status = long_path(root / path).lstat()
    except FileNotFoundError:
        return None
    if stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode):
        return status
    return None


def walk(folder: Path) -> Iterator[tuple[Path, os.stat_result]]:
    """Yields each file and link in a folder with its `lstat`, except for what cannot be read."""
    waiting = [folder]
    while waiting:
        path = waiting.pop()
        with suppress(OSError):  # A running build deletes files meanwhile.
            status = path.lstat()
            if stat.S_ISDIR(status.st_mode) and not is_link(status):
                waiting.extend(path.iterdir())
            else:
                yield path, status


def remove_blocking_pipes(work_tree: Path) -> None:
    """Removes each named pipe in the place of a `.gitignore` or the like, which git waits on."""
    for path, status in walk(work_tree):
        names = path.relative_to(work_tree).parts
        is_gits = any(name.lower().startswith((".git", ".lfsconfig")) for name in names)
        if is_gits and stat.S_ISFIFO(status.st_mode):
            # A writer that comes and goes gives the waiting reader an empty file.
            with suppress(OSError), path.open("r+b", buffering=0):
                delete_file(path)


def as_text(path: str) -> str:
    """Returns a path that can be stored and shown, and that no other path can pass for.

    Each byte of what is not UTF-8, is not printable or is a backslash becomes `\\xNN`.
    """
    text = os.fsencode(path).decode(errors="surrogateescape")
    return "".join(_escaped(character) for character in text)


def from_text(text: str) -> str:
    """Returns the path that `as_text` was given."""
    return os.fsdecode(_ESCAPE.sub(lambda match: bytes([int(match[1], 16)]), text.encode()))


def _escaped(character: str) -> str:
    if character.isprintable() and character != "\\":
        return character
    return "".join(f"\\x{byte:02x}" for byte in character.encode(errors="surrogateescape"))


def listed(paths: Iterable[str]) -> str:
    """Names the first few paths, for a message."""
    names = sorted(as_text(path) for path in paths)
    if len(names) <= _MAX_NAMED:
        return ", ".join(names)
    return f"{', '.join(names[:_MAX_NAMED])} and {len(names) - _MAX_NAMED:,} more"
