"""Decides which notes the user, a model or a chat's cue may be given.

Three things restrict a note: `private` in its front matter, an excluded folder, and, for cues, a
folder that the user has not shared.
"""

import os
import unicodedata
from collections.abc import Iterable
from enum import Enum
from functools import cached_property
from pathlib import Path
from sqlite3 import Connection

from filelock import FileLock

from ideamine.base.caller import Caller
from ideamine.base.disk import make_folder
from ideamine.base.errors import Conflict, InvalidInput
from ideamine.base.files import read_json_object, write_json
from ideamine.notes import catalog
from ideamine.notes.folder import GENERATED_FOLDER, Folder
from ideamine.search.index import Index


class Audience(Enum):
    """Who would read a note."""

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
    """The notes that one audience may be given. It caches, so make a new one for each request."""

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
        self._folder = folder
        self._index = index
        self._excluded = [_comparable(path) for path in relative_to_vault(folder, excluded)]
        self._shared = ["."] if folder.is_ours else [GENERATED_FOLDER, *shared]
        self._allowed: dict[str, bool] = {}

    def allows(self, path: str, index: Connection | None = None) -> bool:
        """Returns whether the audience may have this note, as its file is now.

        A caller that has the `index` open passes it, which saves a transaction for each note.
        """
        if self.audience is Audience.USER:
            return True
        if not self._allows_location(path):
            return False
        if path not in self._allowed:
            indexed = self._indexed_privacy(path, index)
            signature = self._folder.signature(path, known=indexed.signature if indexed else None)
            self._allowed[path] = not self._is_private(path, indexed, signature)
        return self._allowed[path]

    def withheld(self) -> frozenset[str]:
        """Returns every indexed note that the audience may not have."""
        if self.audience is Audience.USER:
            return frozenset()
        with self._index.read() as db:
            indexed = catalog.privacy(db)
        signatures = self._folder.notes().signatures
        return frozenset(
            path
            for path, privacy in indexed.items()
            if not self._allows_location(path)
            or self._is_private(path, privacy, signatures.get(path))
        )

    def is_excluded(self, path: str) -> bool:
        """Returns whether a path lies in a folder that no model may read."""
        return any(is_within(_comparable(path), folder) for folder in self._excluded)

    def is_shared(self, path: str) -> bool:
        """Returns whether a path lies in a folder that chats may be cued from."""
        return any(is_within(path, folder) for folder in self._shared)

    def _allows_location(self, path: str) -> bool:
        """Returns whether a note or folder lies where the audience may look."""
        if self.audience is Audience.USER:
            return True
        if self.is_excluded(path):
            return False
        return self.audience is Audience.MODEL or self.is_shared(path)

    def _indexed_privacy(self, path: str, index: Connection | None) -> catalog.Privacy | None:
        if index:
            return catalog.privacy(index, [path]).get(path)
        with self._index.read() as db:
            return catalog.privacy(db, [path]).get(path)

    def _is_private(
        self, path: str, indexed: catalog.Privacy | None, signature: str | None
    ) -> bool:
        """Returns whether the index or the file marks a note as private.

        The file is read only if it has changed since it was indexed.
        """
        if indexed and (indexed.is_private or indexed.signature == signature):
            return indexed.is_private
        if signature is None:
            # An indexed note that is gone may have been moved into an excluded folder.
            return indexed is not None and not self._is_vault_away
        from ideamine.notes import front_matter  # Keeps yaml off the start of a hook.

        try:
            return front_matter.is_marked_private(self._folder.read(path))
        except InvalidInput:  # A note that cannot be read may be marked as private.
            return True

    @cached_property
    def _is_vault_away(self) -> bool:
        with self._index.read() as db:
            return catalog.state(db).is_away


class Shares:
    """The file that lists the shared folders.

    Each vault has its own list, so that switching to another vault shares nothing of it.
    """

    def __init__(self, file: Path) -> None:
        self._file = file

    def folders(self, vault: Folder) -> list[str]:
        """Returns the shared folders. `.` is the whole vault. A damaged file shares nothing."""
        try:
            stored = read_json_object(self._file).get(self._key(vault))
        except (Conflict, OSError):
            return []
        if not isinstance(stored, list):
            return []
        return [folder for folder in stored if isinstance(folder, str)]

    def change(self, vault: Folder, *, add: Iterable[str], remove: Iterable[str]) -> None:
        """Removes folders, each with the shares below it, and then adds others."""
        make_folder(self._file.parent, 0o700)
        with FileLock(self._file.with_name(".shares.lock")):
            stored = read_json_object(self._file)
            remaining = folders_without(self.folders(vault), remove)
            stored[self._key(vault)] = sorted({*remaining, *add})
            write_json(self._file, stored)

    @staticmethod
    def _key(vault: Folder) -> str:
        # Resolved, so that pointing a link at another vault does not take the shares along.
        return os.path.realpath(vault.root)


def is_within(path: str, folder: str) -> bool:
    """Returns whether a path in the vault is that folder, or lies below it."""
    return folder in (".", path) or path.startswith(f"{folder}/")


def folders_without(folders: Iterable[str], removed: Iterable[str]) -> list[str]:
    """Returns the folders that lie in none of the removed ones."""
    removed = list(removed)
    return [folder for folder in folders if not any(is_within(folder, gone) for gone in removed)]


def relative_to_vault(folder: Folder, places: Iterable[str]) -> list[str]:
    """Turns absolute paths into paths in the vault, and drops those that lie elsewhere.

    The vault itself, and any folder above it, becomes `.`.
    """
    paths = []
    for place in places:
        # As it is written and as it resolves, since a link on either path may lead elsewhere.
        for resolve in (os.path.abspath, os.path.realpath):
            root = Path(resolve(folder.root)).parts
            parts = Path(resolve(os.path.expanduser(place))).parts
            # zip stops at the shorter path, so a folder above the vault matches too.
            if all(_comparable(a) == _comparable(b) for a, b in zip(root, parts, strict=False)):
                paths.append("/".join(parts[len(root) :]) or ".")
    return list(dict.fromkeys(paths))


def _comparable(path: str) -> str:
    # Windows and macOS accept a folder's name in any case, and macOS stores é as two characters.
    return unicodedata.normalize("NFC", path).casefold()
