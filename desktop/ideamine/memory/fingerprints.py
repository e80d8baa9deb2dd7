"""Samples the files that a memory or an entry is about, to notice later that they have changed."""

import json
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from sqlite3 import Connection
from zlib import crc32

from ideamine.store.rows import Rows

# A file name with an extension, perhaps with folders: "rates.py", "src/api/client.ts".
_PATH = re.compile(r"[\w.@-]{1,100}(?:[/\\][\w.@-]{1,100}){0,12}\.[A-Za-z]\w{0,7}\b")
# These bound the work of checking a fingerprint, which is done whenever its memory is recalled.
_MAX_FILES = 8
_MAX_BYTES_READ = 300_000
_SAMPLED_LINES = 48
# How much of a text is searched for file names.
_MAX_SCANNED_CHARACTERS = 5_000
# Shorter lines, such as "}" or "});", are in every version of a file.
_MIN_LINE_BYTES = 4
_MAX_FILES_IN_A_WARNING = 2


@dataclass(frozen=True)
class Fingerprint:
    key: str
    """The id of a memory or an entry."""
    at: str
    folder: str
    files: dict[str, list[int]]
    """By relative path, the checksums of a sample of the file's lines."""

    def stale_warning(self) -> str:
        """Returns a warning if a file is gone or has lost over half of its sampled lines."""
        # A project that is away as a whole, as on another drive, is no sign of anything.
        if not os.path.isdir(self.folder):
            return ""
        changes = []
        for name, sample in self.files.items():
            checksums = _line_checksums(Path(self.folder, name))
            if checksums is None:
                changes.append(f"{name} is gone")
            elif len(checksums.intersection(sample)) < len(sample) / 2:
                changes.append(f"{name} has changed much")
        if not changes:
            return ""
        return f"[May be stale: {', '.join(changes[:_MAX_FILES_IN_A_WARNING])}]"


ROWS = Rows("sketches", Fingerprint)


def by_keys(db: Connection, keys: list[str]) -> list[Fingerprint]:
    return ROWS.where(db, "key IN (SELECT value FROM json_each(?))", json.dumps(keys))


def remove_erased(db: Connection) -> None:
    """Deletes the fingerprints of erased memories and entries."""
    ROWS.delete(db, "key IN (SELECT id FROM erased_memories)")


def sample_files(
    folder: str, text: str, edited: Iterable[str], *, is_fresh: bool
) -> dict[str, list[int]]:
    """Samples the files in `folder` that were edited, or that `text` names and that exist.

    Unless the memory `is_fresh`, today's content says nothing of what it saw. The samples are then
    empty, so that only a file's removal is noticed.
    """
    names = _PATH.findall(text[:_MAX_SCANNED_CHARACTERS])
    existing = [name for name in names if os.path.isfile(Path(folder, name))]
    files: dict[str, list[int]] = {}
    for name in dict.fromkeys([*existing, *edited]):
        path = Path(os.path.normpath(Path(folder, name)))
        if not path.is_relative_to(folder) or len(files) >= _MAX_FILES:
            continue
        checksums = _line_checksums(path) if is_fresh else frozenset()
        if checksums is not None:  # Otherwise the chat itself has deleted it.
            # The lowest checksums are a sample from all over the file.
            files[path.relative_to(folder).as_posix()] = sorted(checksums)[:_SAMPLED_LINES]
    return files


def _line_checksums(path: Path) -> frozenset[int] | None:
    """Returns the checksums of a file's lines, or None if it cannot be read."""
    with suppress(OSError, ValueError):
        if path.is_file():
            return _cached_checksums(path, path.stat().st_mtime_ns)
    return None


@lru_cache(maxsize=32)
def _cached_checksums(path: Path, modified: int) -> frozenset[int]:
    """Reads the checksums. The time that it was `modified` is only a part of the cache's key."""
    with path.open("rb") as file:
        # Without white space, so that indenting anew is no change.
        lines = (b"".join(line.split()) for line in file.read(_MAX_BYTES_READ).splitlines())
    return frozenset(crc32(line) for line in lines if len(line) >= _MIN_LINE_BYTES)
