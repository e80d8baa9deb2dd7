"""Enough of the files that a memory is about to tell later that they have changed."""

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

_PATH = re.compile(r"[\w.@-]{1,100}(?:[/\\][\w.@-]{1,100}){0,12}\.[A-Za-z]\w{0,7}\b")
_MOST_FILES, _LINES_KEPT, _MOST_BYTES, _NAMED = 8, 48, 300_000, 2


@dataclass(frozen=True)
class Fingerprint:
    key: str
    at: str
    folder: str
    files: dict[str, list[int]]
    """By relative path, the checksums of a sample of its lines."""

    @property
    def mark(self) -> str:
        """A project that is away as a whole, as on another drive, is no sign of anything."""
        if not os.path.isdir(self.folder):
            return ""
        signs = []
        for name, sample in self.files.items():
            if (lines := _lines(Path(self.folder, name))) is None:
                signs.append(f"{name} is gone")
            elif len(lines.intersection(sample)) < len(sample) / 2:
                signs.append(f"{name} has changed much")
        return f"[May be stale: {', '.join(signs[:_NAMED])}]" if signs else ""


ROWS = Rows("sketches", Fingerprint)


def of_files(
    folder: str, text: str, edited: Iterable[str], *, is_fresh: bool
) -> dict[str, list[int]]:
    """Of those in `folder` that were edited, or that `text` names and that exist.

    Unless the memory `is_fresh`, today's content says nothing of what it saw.
    """
    named = (name for name in _PATH.findall(text[:5_000]) if os.path.isfile(Path(folder, name)))
    files: dict[str, list[int]] = {}
    for name in dict.fromkeys([*named, *edited]):
        path = Path(os.path.normpath(Path(folder, name)))
        if path.is_relative_to(folder) and len(files) < _MOST_FILES:
            lines = _lines(path) if is_fresh else frozenset()
            if lines is not None:  # Otherwise the chat itself has deleted it.
                files[path.relative_to(folder).as_posix()] = sorted(lines)[:_LINES_KEPT]
    return files


def _lines(path: Path) -> frozenset[int] | None:
    with suppress(OSError, ValueError):
        if path.is_file():
            return _checksums(path, path.stat().st_mtime_ns)
    return None


@lru_cache(maxsize=32)
def _checksums(path: Path, modified: int) -> frozenset[int]:
    with path.open("rb") as file:
        lines = (b"".join(line.split()) for line in file.read(_MOST_BYTES).splitlines())
    return frozenset(crc32(line) for line in lines if len(line) > 3)


def by_keys(db: Connection, keys: list[str]) -> list[Fingerprint]:
    return ROWS.where(db, "key IN (SELECT value FROM json_each(?))", json.dumps(keys))


def remove_erased(db: Connection) -> None:
    """Deletes the fingerprints of erased memories and entries."""
    ROWS.delete(db, "key IN (SELECT id FROM erased_memories)")
