"""Ties together the vault that the settings name, its index, its usage and its graph."""

import os
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from sqlite3 import Connection

from ideamine.base.errors import StorageFailure
from ideamine.base.home import Home
from ideamine.notes import catalog, edges, presence, usage
from ideamine.notes.access import Access, Audience, Shares, is_within, relative_to_vault
from ideamine.notes.catalog import Catalog
from ideamine.notes.folder import Folder, is_note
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

    def _follow_moves(self, moves: Mapping[str, str]) -> None:
        """Gives each renamed note what was kept under its old path."""
        self._extend_exclusions(moves)
        with suppress(StorageFailure):  # Indexing the note matters more than keeping its counts.
            self.usage.follow_moves(self.key(), moves)
            with self._archive.write() as db:
                for old, new in moves.items():
                    self._on_move(db, old, new)

    def _extend_exclusions(self, moves: Mapping[str, str]) -> None:
        """Excludes the new places of excluded notes and folders.

        The old ones stay excluded, as a move is a guess, and a checkout may fill them again.
        """
        folder = self.folder()
        excluded = self.excluded()
        added = [
            str(folder.root.resolve() / new)
            for place in relative_to_vault(folder, excluded)
            for new in _new_places(folder, place, moves)
            if "|" not in new  # The setting has | between its folders.
        ]
        if added:
            self._home.settings.set("memory_exclude", "|".join(dict.fromkeys(excluded + added)))

    def _preserve_presence(self, old_index: Connection) -> None:
        """Records that an outdated index saw notes in the vault, whose drive may be away now."""
        folder = self.folder()
        identity = catalog.identity_with_notes(old_index, folder)
        if identity:
            presence.record_had_notes(folder.root, identity, folder.last_seen)


def _new_places(folder: Folder, place: str, moves: Mapping[str, str]) -> Iterator[str]:
    """Yields where a note has gone, or a folder that is left without notes."""
    if place in moves:
        yield moves[place]
        return
    moved = {old: new for old, new in moves.items() if is_within(old, place)}
    if not moved or any(is_note(file.name) for file in (folder.root / place).rglob("*")):
        return
    is_gone = not (folder.root / place).exists()
    for old, new in moved.items():
        rest = old.removeprefix(place)
        yield new.removesuffix(rest) if is_gone else new
