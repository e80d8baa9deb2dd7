"""Who may be given which note, and which folders of a user's vault are shared with chats."""

import os
import unicodedata
from collections.abc import Iterable
from contextlib import nullcontext
from enum import Enum
from functools import cached_property
from pathlib import Path
from sqlite3 import Connection

from filelock import FileLock

from ideamine.base.caller import Caller
from ideamine.base.errors import Conflict, InvalidInput
from ideamine.base.files import read_json_object, write_json
from ideamine.notes import catalog
from ideamine.notes.folder import GENERATED, Folder
from ideamine.search.index import Index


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
            stored[_key(vault)] = sorted({*folders_without(self.of(vault), remove), *add})
            write_json(self._file, stored)


def folders_without(shared: Iterable[str], removed: Iterable[str]) -> list[str]:
    """Returns the shares that lie in none of the removed folders."""
    removed = list(removed)
    return [each for each in shared if not any(is_within(each, gone) for gone in removed)]


def is_within(path: str, folder: str) -> bool:
    """Returns whether a path in the vault is that folder, or lies below it."""
    return folder in (".", path) or path.startswith(f"{folder}/")


def _key(vault: Folder) -> str:
    # Resolved, so that pointing a link at another vault does not take the shares along.
    return os.path.realpath(vault.root)


class Audience(Enum):
    USER = "user"
    """Gets every note."""
    MODEL = "model"
    """A tool call, or a model call that the user started. Gets no private or excluded note."""
    CUE = "cue"
    """A chat that has not asked. Gets what a model gets, but only from shared folders."""


def audience_of(caller: Caller) -> Audience:
    """Returns who reads the reply to this caller's request."""
    if caller.source in ("mcp", "hook"):
        return Audience.MODEL
    return Audience.USER


class Access:
    """The notes that one audience may be given. Make a new one for each request."""

    def __init__(
        self,
        audience: Audience,
        folder: Folder,
        index: Index,
        *,
        excluded: Iterable[str],
        shared: Iterable[str],
    ) -> None:
        self.audience = audience
        self._folder, self._index = folder, index
        self._excluded = [_comparable(each) for each in inside_the_vault(folder, excluded)]
        self._shared = ["."] if folder.is_ours else [GENERATED, *shared]
        self._decided: dict[str, bool] = {}

    def allows(self, path: str, index: Connection | None = None) -> bool:
        """Returns whether the audience may have this note, as its file is now.

        A caller that has the `index` open passes it, which saves a transaction for each note.
        """
        if self.audience is Audience.USER:
            return True
        if not self.allows_place(path):
            return False
        if path not in self._decided:
            with nullcontext(index) if index else self._index.read() as db:
                indexed = catalog.privacy(db, [path]).get(path)
            signature = self._folder.signature(path, known=indexed.signature if indexed else None)
            self._decided[path] = not self._is_private(path, indexed, signature)
        return self._decided[path]

    def allows_place(self, path: str) -> bool:
        """Returns whether a note or folder lies where the audience may look."""
        if self.audience is Audience.USER:
            return True
        if self.is_excluded(path):
            return False
        return self.audience is Audience.MODEL or self.is_shared(path)

    def withheld(self) -> frozenset[str]:
        """Returns every indexed note that the audience may not have."""
        if self.audience is Audience.USER:
            return frozenset()
        with self._index.read() as db:
            indexed = catalog.privacy(db)
        signatures = self._folder.notes().signatures
        return frozenset(
            path
            for path, known in indexed.items()
            if not self.allows_place(path) or self._is_private(path, known, signatures.get(path))
        )

    def is_excluded(self, path: str) -> bool:
        return any(is_within(_comparable(path), each) for each in self._excluded)

    def is_shared(self, path: str) -> bool:
        return any(is_within(path, each) for each in self._shared)

    def _is_private(
        self, path: str, indexed: catalog.Privacy | None, signature: str | None
    ) -> bool:
        """Asks both the index and the file, since the index may be behind."""
        if indexed and (indexed.is_private or indexed.signature == signature):
            return indexed.is_private
        if signature is None:
            # An indexed note that is gone may have been moved into an excluded folder.
            return indexed is not None and not self._is_away
        from ideamine.notes import front_matter

        try:
            return front_matter.says_private(self._folder.read(path))
        except InvalidInput:
            return True

    @cached_property
    def _is_away(self) -> bool:
        with self._index.read() as db:
            return catalog.state(db).is_away


def inside_the_vault(folder: Folder, places: Iterable[str]) -> list[str]:
    """Turns absolute paths into paths in the vault, and drops those that lie elsewhere.

    The vault itself, and any folder above it, becomes `.`.
    """
    found = []
    for place in places:
        # As it is written and as it resolves, since a link on either path may lead elsewhere.
        for resolve in (os.path.abspath, os.path.realpath):
            root = Path(resolve(folder.root)).parts
            parts = Path(resolve(os.path.expanduser(place))).parts
            if all(_comparable(a) == _comparable(b) for a, b in zip(root, parts, strict=False)):
                found.append("/".join(parts[len(root) :]) or ".")
    return list(dict.fromkeys(found))


def _comparable(path: str) -> str:
    """Windows and macOS accept a folder's name in any case, and macOS stores é in two parts."""
    return unicodedata.normalize("NFC", path).casefold()
