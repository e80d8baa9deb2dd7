"""Changes another program's settings file, with a backup from which it can be restored exactly."""

import hashlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ideamine.base.clock import now, time_for_file_name
from ideamine.base.files import delete_file, read_json_object, write_file, write_json


def back_up(path: Path, backups: Path) -> None:
    """Copies the file into `backups`. An empty backup stands for a file that did not exist."""
    content = path.read_bytes() if path.exists() else b""
    write_file(
        backups / f"{_backup_prefix(path)}-{time_for_file_name(now())}{path.suffix}", content
    )


def change_json(path: Path, content: dict[str, Any], backups: Path) -> None:
    """Backs the file up and writes `content` to it, unless it has that content already."""
    if content != read_json_object(path):
        back_up(path, backups)
        write_json(path, content)


def revert_json(path: Path, content: dict[str, Any], backups: Path) -> None:
    """Writes `content`, which is the file's content with our change undone.

    If a backup has the same content, it is restored byte for byte, with the user's formatting.
    """
    if content == read_json_object(path):
        return
    for backup in _backups_of(path, backups):
        if _without_empty(read_json_object(backup)) == _without_empty(content):
            if original := backup.read_bytes():
                write_file(path, original)
            else:
                delete_file(path)
            return
    write_json(path, content)


def earlier_versions(path: Path, backups: Path) -> Iterator[dict[str, Any]]:
    """Yields the content of each backup of the file, the newest first."""
    return map(read_json_object, _backups_of(path, backups))


def _backups_of(path: Path, backups: Path) -> list[Path]:
    return sorted(backups.glob(f"{_backup_prefix(path)}-*"), reverse=True)


def _backup_prefix(path: Path) -> str:
    """Returns a name such as `claude-settings-3f2a9c`, which is unique to the path."""
    path_hash = hashlib.sha256(os.fsencode(path)).hexdigest()[:6]
    prefix = f"{path.parent.name.lstrip('.').lower()}-{path.stem}-{path_hash}"
    return prefix.replace("[", "")  # It goes into a glob pattern.


def _without_empty(value: Any) -> Any:
    """Drops empty lists and objects, such as those that only held our entries."""
    if not isinstance(value, dict):
        return value
    pruned = {key: _without_empty(item) for key, item in value.items()}
    return {key: item for key, item in pruned.items() if item not in ({}, [])}
