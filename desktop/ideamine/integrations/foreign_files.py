"""Changes another program's settings file so that the change can be taken back exactly."""

import hashlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ideamine.base.clock import for_file_name, now
from ideamine.base.files import delete_file, read_json_object, write_file, write_json


def back_up(path: Path, backups: Path) -> None:
    """An empty backup stands for a file that did not exist."""
    content = path.read_bytes() if path.exists() else b""
    write_file(backups / f"{_label(path)}-{for_file_name(now())}{path.suffix}", content)


def change_json(path: Path, content: dict[str, Any], backups: Path) -> None:
    if content != read_json_object(path):
        back_up(path, backups)
        write_json(path, content)


def change_json_back(path: Path, content: dict[str, Any], backups: Path) -> None:
    """If nothing else has changed meanwhile, the file is again what it was, byte for byte."""
    if content == read_json_object(path):
        return
    for backup in _backups_of(path, backups):
        if _pruned(read_json_object(backup)) == _pruned(content):
            if original := backup.read_bytes():
                write_file(path, original)
            else:
                delete_file(path)
            return
    write_json(path, content)


def earlier_versions(path: Path, backups: Path) -> Iterator[dict[str, Any]]:
    """The newest first."""
    return map(read_json_object, _backups_of(path, backups))


def _backups_of(path: Path, backups: Path) -> list[Path]:
    return sorted(backups.glob(f"{_label(path)}-*"), reverse=True)


def _label(path: Path) -> str:
    place = hashlib.sha256(os.fsencode(path)).hexdigest()[:6]
    return f"{path.parent.name.lstrip('.').lower()}-{path.stem}-{place}".replace("[", "")


def _pruned(value: Any) -> Any:
    """Without the empty lists and objects that only held our entries."""
    if not isinstance(value, dict):
        return value
    return {key: kept for key, item in value.items() if (kept := _pruned(item)) not in ({}, [])}
