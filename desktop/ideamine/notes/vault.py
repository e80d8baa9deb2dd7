"""Ties together the vault that the settings name, its index, its usage and its graph."""

import os
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from sqlite3 import Connection

from ideamine.base.errors import StorageFailure
from ideamine.base.home import Home
from ideamine.notes import catalog, edges, presence, usage
from ideamine.notes.access import Access, Audience, Shares, is_within, relative_to_vault
from ideamine.notes.catalog import Backlog, Catalog
from ideamine.notes.folder import Folder
from ideamine.notes.graph import Graph
from ideamine.search.long_search import LongSearcher
from ideamine.store.archive import Archive


class Vault:
    """The current vault. It reads the settings on each call, so it follows a switch of vaults.

    `on_move` is called, within a write to the archive, with the old and new path of a moved note.
    """

    def __init__(
        self,
        home: Home,
        archive: Archive,
        searcher: LongSearcher,
        on_move: Callable[[Connection, str, str], None],
    ) -> None:
        self._home = home
        self._archive = archive
        self._on_move = on_move
        self.searcher = searcher
        self.index = searcher.collection.index
        self.usage = usage.Usage(archive)
        self.catalog = Catalog(searcher, self._follow_moves)
        self.catalog.index.on_outdated = self._preserve_presence
        self.shares = Shares(home.folder / "shares.json")
        self._graph_lock = threading.Lock()
        self._graph: Graph | None = None
        self._graph_inputs: object = None

    def folder(self) -> Folder:
        """Returns the vault's files."""
        return self.folder_at(self._home.settings.get("vault"))

    def folder_at(self, path: str) -> Folder:
        """Returns the vault at this path, or our own for an empty path."""
        ours = self._home.folder / "vault"
        root = Path(os.path.expanduser(path or ours))
        return Folder(root, is_ours=root == ours, last_seen=self._home.state / "vault.json")

    def key(self) -> str:
        """Returns the key of this vault's rows in the archive."""
        return usage.vault_key(self.folder())

    def excluded(self) -> list[str]:
        """Returns the folders that `memory exclude` has named, in the vault or not."""
        return [path for path in self._home.settings.get("memory_exclude").split("|") if path]

    def access(self, audience: Audience, also_excluded: Iterable[str] = ()) -> Access:
        """Returns what the audience may be given, by the settings as they are now."""
        folder = self.folder()
        excluded = [*self.excluded(), *also_excluded]
        shared = self.shares.folders(folder)
        return Access(audience, folder, self.index, excluded=excluded, shared=shared)

    def scan(self, folder: Folder) -> Backlog:
        """Compares the vault with its index, and lets an exclusion follow a renamed folder."""
        backlog = self.catalog.scan(folder)
        # A rename shows as notes that are gone together with notes that are new.
        if backlog.gone and backlog.changed:
            self._follow_renamed_exclusions(folder, backlog)
        return backlog

    def graph_version(self, db: Connection) -> str:
        """Returns a text that changes with any note and any embedding."""
        return f"{self.catalog.version(db)} {self.searcher.last_vector(db)}"

    def graph(self) -> Graph:
        """Returns the graph of all notes. It is cached until one of its inputs changes."""
        self.usage.flush()
        with self._archive.read() as db:
            recalled_pairs = usage.recalled_together(db, self.key())
        with self._graph_lock, self.index.read() as db:
            inputs = (self.graph_version(db), recalled_pairs)
            if self._graph is None or self._graph_inputs != inputs:
                self._graph = self._build_graph(db, recalled_pairs)
                self._graph_inputs = inputs
            return self._graph

    def _build_graph(self, db: Connection, recalled_pairs: list[tuple[str, str, int]]) -> Graph:
        tags = defaultdict(list)
        for path, tag in db.execute("SELECT path, tag FROM note_tags"):
            tags[path].append(tag)
        all_edges = [
            *edges.links(db),
            *edges.by_similarity(self.searcher.similar.pairs(db)),
            *edges.by_tag(db),
            *edges.by_time(db),
            *edges.by_recall(recalled_pairs),
        ]
        return Graph(catalog.titles(db), dict(tags), all_edges)

    def _follow_renamed_exclusions(self, folder: Folder, backlog: Backlog) -> None:
        """Points each exclusion whose folder was renamed at the new name, so that none leaks."""
        excluded = self.excluded()
        if not excluded:
            return
        with self.index.read() as db:
            indexed = catalog.privacy(db, backlog.gone)
        gone = {path: privacy.signature for path, privacy in indexed.items()}
        updated = []
        for exclusion in excluded:
            # One outside the vault counts as the root, which exists, and so it stays as it is.
            old = next(iter(relative_to_vault(folder, [exclusion])), ".")
            new = None
            if not (folder.root / old).exists():
                new = _path_after_rename(old, gone, backlog.changed)
            if new:
                updated.append(str(folder.root.resolve() / new))
            else:
                updated.append(exclusion)
        if updated != excluded:
            self._home.settings.set("memory_exclude", "|".join(updated))

    def _follow_moves(self, moves: Mapping[str, str]) -> None:
        """Gives each renamed note what was kept under its old path."""
        self._move_exclusions(moves)
        with suppress(StorageFailure):  # Indexing the note matters more than keeping its counts.
            self.usage.follow_moves(self.key(), moves)
            with self._archive.write() as db:
                for old, new in moves.items():
                    self._on_move(db, old, new)

    def _move_exclusions(self, moves: Mapping[str, str]) -> None:
        """Lets an exclusion follow the note that it names, or the notes of a renamed folder."""
        folder = self.folder()
        excluded = self.excluded()
        updated = []
        for exclusion in excluded:
            place = next(iter(relative_to_vault(folder, [exclusion])), ".")
            is_there = (folder.root / place).exists()
            new = moves.get(place)
            if not (new or is_there):
                new = _folder_after_moves(place, moves)
            if new and "|" not in new:  # The setting has | between its folders.
                updated.append(str(folder.root.resolve() / new))
                if not is_there:
                    continue
            updated.append(exclusion)
        if updated != excluded:
            self._home.settings.set("memory_exclude", "|".join(dict.fromkeys(updated)))

    def _preserve_presence(self, old_index: Connection) -> None:
        """Records that an outdated index saw notes in the vault, whose drive may be away now."""
        folder = self.folder()
        identity = catalog.identity_with_notes(old_index, folder)
        if identity:
            presence.record_had_notes(folder.root, identity, folder.last_seen)


def _folder_after_moves(folder: str, moves: Mapping[str, str]) -> str | None:
    """Returns the folder that the notes of this one have moved to under their own names."""
    for old, new in moves.items():
        rest = old.removeprefix(folder)
        if is_within(old, folder) and new.endswith(rest):
            return new.removesuffix(rest)
    return None


def _path_after_rename(old: str, gone: Mapping[str, str], changed: Mapping[str, str]) -> str | None:
    """Returns the new path of a folder or a note, or None if it was not renamed.

    `gone` and `changed` have the signatures of notes by their paths.
    """
    changed_paths = defaultdict(list)
    for path, signature in changed.items():
        changed_paths[_size_and_time(signature)].append(path)
    for path, signature in gone.items():
        if not is_within(path, old):
            continue
        rest = path.removeprefix(old)
        for moved in changed_paths[_size_and_time(signature)]:
            if moved.endswith(rest) and "|" not in moved:  # The setting has | between its folders.
                return moved.removesuffix(rest)
    return None


def _size_and_time(signature: str) -> tuple[str, ...]:
    """Returns the parts of a signature that a rename keeps."""
    return tuple(signature.split(":")[:2])
