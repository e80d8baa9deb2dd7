"""Finds the notes and the files that a note's links and embeds lead to, for the reader."""

import posixpath
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property, partial
from sqlite3 import Connection

from ideamine.notes import front_matter, names, reader, tree
from ideamine.notes.folder import Folder, Unreadable, is_note
from ideamine.notes.tree import Tree

MAX_FORMATTED_CHARACTERS = 300_000
"""A longer note is shown as plain text. The notes that one note embeds may have as many."""


class LinkTargets:
    """Serves one request. `allows` says which notes its caller may have."""

    def __init__(self, db: Connection, folder: Folder, allows: Callable[[str], bool]) -> None:
        self._db = db
        self._folder = folder
        self._allows = allows
        self._characters_left = MAX_FORMATTED_CHARACTERS

    def of(self, source: str) -> reader.Targets:
        """Returns the targets as they are seen from this note."""
        return reader.Targets(
            partial(self._note, source), partial(self._file, source), self._embedded
        )

    def _note(self, source: str, target: str) -> str | None:
        if not target:  # `[[#Heading]]` links to the note itself.
            return source
        return names.resolve(self._db, target, source, among=self._allows)

    def _file(self, source: str, target: str) -> str | None:
        if not posixpath.splitext(target)[1] or is_note(target):
            return None
        return names.best_match(target, source, self._files_by_name[names.base_name(target)])

    @cached_property
    def _files_by_name(self) -> dict[str, list[tuple[str, int]]]:
        files = defaultdict(list)
        for path, _ in self._folder.files({}):
            if not is_note(path):
                files[names.base_name(path)].append((path, names.FILE_NAME))
        return files

    def _embedded(self, path: str, heading: str) -> Tree:
        try:
            _, body = front_matter.split(self._folder.read(path))
        except Unreadable:
            return []
        if len(body) > self._characters_left:
            return []
        self._characters_left -= len(body)
        # Its own embeds are only links, so notes that embed each other come to an end.
        targets = reader.Targets(partial(self._note, path), partial(self._file, path))
        whole = reader.note_tree(body, targets)
        return tree.part(whole, heading) if heading else whole
