"""The folders of a user's own vault that chats may be cued from."""

import os
from collections.abc import Iterable
from pathlib import Path

from filelock import FileLock

from ideamine.base.errors import Conflict
from ideamine.base.files import read_json_object, write_json
from ideamine.vault.folder import Folder


class Shares:
    """Kept by vault, so that a switch shares nothing of the next one."""

    def __init__(self, file: Path) -> None:
        self._file = file

    def of(self, vault: Folder) -> list[str]:
        """Returns the shared folders. `.` is the whole vault. A damaged file shares nothing."""
        try:
            stored = read_json_object(self._file).get(_key(vault))
        except (Conflict, OSError):
            return []
        if not isinstance(stored, list):
            return []
        return [each for each in stored if isinstance(each, str)]

    def change(self, vault: Folder, *, add: Iterable[str], remove: Iterable[str]) -> None:
        """Removes folders, each with the shares below it, and then adds others."""
        self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(self._file.with_name(".shares.lock")):
            stored = read_json_object(self._file)
            stored[_key(vault)] = sorted({*without(self.of(vault), remove), *add})
            write_json(self._file, stored)


def without(shared: Iterable[str], removed: Iterable[str]) -> list[str]:
    """Returns the shares that lie in none of the removed folders."""
    removed = list(removed)
    return [each for each in shared if not any(is_within(each, gone) for gone in removed)]


def is_within(path: str, folder: str) -> bool:
    """Returns whether a path in the vault is that folder, or lies below it."""
    return folder in (".", path) or path.startswith(f"{folder}/")


def _key(vault: Folder) -> str:
    # Resolved, so that pointing a link at another vault does not take the shares along.
    return os.path.realpath(vault.root)
