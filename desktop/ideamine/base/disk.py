"""Puts what was written on the disk, where it survives a power cut.

A file's content and its name are flushed apart: the name belongs to its folder.
"""

import errno
import os
import stat
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

# Windows and macOS write a file out by themselves well within this time.
_WRITE_BACK_SECONDS = 120
# Some network drives cannot flush a folder, and a folder above ours may not be ours to read.
_CANNOT_FLUSH_FOLDER = (errno.EINVAL, errno.ENOTSUP, errno.EBADF, errno.EACCES, errno.EPERM)


def flush_descriptor(descriptor: int) -> None:
    """Flushes what is open, also out of the drive's own cache."""
    os.fsync(descriptor)
    if sys.platform == "darwin":
        import fcntl

        with suppress(OSError):  # A network drive has no such call.
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)


def flush_file(path: Path) -> None:
    """Flushes a file's content."""
    # Windows flushes only what is open for writing.
    descriptor = os.open(path, os.O_RDWR if sys.platform == "win32" else os.O_RDONLY)
    try:
        flush_descriptor(descriptor)
    finally:
        os.close(descriptor)


def flush_folders(folders: Iterable[Path]) -> None:
    """Flushes what was created, renamed and deleted in each of the folders that exists."""
    if sys.platform == "win32":  # It cannot open a folder like this.
        return
    for folder in filter(os.path.isdir, dict.fromkeys(folders)):
        try:
            flush_file(folder)
        except OSError as error:
            if error.errno not in _CANNOT_FLUSH_FOLDER:
                raise


def make_folder(path: Path, mode: int = 0o777) -> None:
    """Creates a folder and those above it, unless it exists. `mode` is for the last one only."""
    if os.path.isdir(path):
        return
    missing = [folder for folder in (path, *path.parents) if not os.path.isdir(folder)]
    path.mkdir(mode=mode, parents=True, exist_ok=True)
    flush_folders(folder.parent for folder in missing)


def flush_tree(folder: Path) -> None:
    """Flushes all that is in a folder, whichever programs have written it."""
    if sys.platform == "linux":
        _flush_file_system(folder)
    else:
        flush_recent_files(folder)


def flush_recent_files(folder: Path) -> None:
    """Does what `flush_tree` does, one file at a time. It follows no link."""
    since = time.time() - _WRITE_BACK_SECONDS
    for parent, _, names in os.walk(folder):
        for path in (*(os.path.join(parent, name) for name in names), parent):
            with suppress(OSError):  # It is gone, or is read-only on Windows.
                status = os.lstat(path)
                is_plain = stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)
                if is_plain and max(status.st_mtime, status.st_ctime) > since:
                    descriptor = os.open(path, os.O_RDWR if os.name == "nt" else os.O_RDONLY)
                    try:
                        os.fsync(descriptor)
                    finally:
                        os.close(descriptor)
    flush_folders([folder])  # On macOS, this empties the drive's cache for all of them.


def _flush_file_system(folder: Path) -> None:
    """One call, where an install's 50,000 files would each wait for the disk."""
    import ctypes

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        # Its error may be that of any file on the disk, so it says nothing about ours.
        ctypes.CDLL(None).syncfs(descriptor)
    finally:
        os.close(descriptor)
