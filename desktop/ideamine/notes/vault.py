"""The vault that the settings name, with its index, its usage and its graph."""

import os
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from sqlite3 import Connection

from ideamine.base.errors import StorageFailure
from ideamine.base.home import Home
from ideamine.notes import catalog, edges, presence, usage
from ideamine.notes.access import Access, Audience, Shares, inside_the_vault, is_within
from ideamine.notes.catalog import Backlog, Catalog
from ideamine.notes.folder import Folder
from ideamine.notes.graph import Graph
from ideamine.search.long_search import LongSearcher
from ideamine.store.archive import Archive
from ideamine.store.rows import counts_by_day


class Vault:
    def __init__(
        self,
        home: Home,
        archive: Archive,
        searcher: LongSearcher,
        on_move: Callable[[Connection, str, str], None],
    ) -> None:
        self._home, self._archive, self._on_move = home, archive, on_move
        self.searcher, self.index = searcher, searcher.collection.index
        self.usage = usage.Usage(archive)
        self.catalog = Catalog(searcher, self._follow_move)
        self.catalog.index.on_outdated = self._keep_sighting
        self.shares = Shares(home.folder / "shares.json")
        self._building = threading.Lock()
        self._built: tuple[object, Graph] | None = None

    def folder(self) -> Folder:
        return self.folder_at(self._home.settings.get("vault"))

    def folder_at(self, path: str) -> Folder:
        """Returns the vault at this path, or for an empty one, ours."""
        ours = self._home.folder / "vault"
        root = Path(os.path.expanduser(path or ours))
        return Folder(root, is_ours=root == ours, last_seen=self._home.state / "vault.json")

    def _keep_sighting(self, old_index: Connection) -> None:
        """Keeps what an outdated index saw of the vault, whose drive may be away just now."""
        folder = self.folder()
        if identity := catalog.identity_with_notes(old_index, folder):
            presence.note_earlier_sighting(folder.root, identity, folder.last_seen)

    def key(self) -> str:
        return usage.vault_key(self.folder())

    def excluded(self) -> list[str]:
        """Returns the folders that `memory exclude` has named, in the vault or not."""
        return [each for each in self._home.settings.get("memory_exclude").split("|") if each]

    def access(self, audience: Audience, also_excluded: Iterable[str] = ()) -> Access:
        """Returns what the audience may be given, by the settings as they are now."""
        folder = self.folder()
        excluded, shared = [*self.excluded(), *also_excluded], self.shares.of(folder)
        return Access(audience, folder, self.index, excluded=excluded, shared=shared)

    def scan(self, folder: Folder) -> Backlog:
        """Compares the vault with its index, and lets an exclusion follow a renamed folder."""
        backlog = self.catalog.scan(folder)
        if not (backlog.gone and backlog.changed and (excluded := self.excluded())):
            return backlog
        with self.index.read() as db:
            gone = {
                path: each.signature for path, each in catalog.privacy(db, backlog.gone).items()
            }
        followed = []
        for place in excluded:
            old = next(iter(inside_the_vault(folder, [place])), ".")
            is_gone = not (folder.root / old).exists()
            new = _renamed_to(old, gone, backlog.changed) if is_gone else None
            followed.append(str(folder.root.resolve() / new) if new else place)
        if followed != excluded:
            self._home.settings.set("memory_exclude", "|".join(followed))
        return backlog

    def graph_version(self, db: Connection) -> str:
        """Changes with any note and any vector."""
        return f"{self.catalog.version(db)} {self.searcher.last_vector(db)}"

    def graph(self) -> Graph:
        """Built anew when anything that it is made of has changed."""
        self.usage.flush()
        with self._archive.read() as db:
            together = usage.together(db, self.key())
        with self._building, self.index.read() as db:
            made_of = (self.graph_version(db), together)
            if not self._built or self._built[0] != made_of:
                tags = defaultdict(list)
                for path, tag in db.execute("SELECT path, tag FROM note_tags"):
                    tags[path].append(tag)
                every = [
                    *edges.links(db),
                    *edges.by_meaning(self.searcher.similar.pairs(db)),
                    *edges.by_tag(db),
                    *edges.by_time(db),
                    *edges.by_recall(together),
                ]
                self._built = made_of, Graph(catalog.titles(db), dict(tags), every)
            return self._built[1]

    def _follow_move(self, old: str, new: str) -> None:
        with suppress(StorageFailure):  # The note matters more than its standing.
            self.usage.follow_move(self.key(), old, new)
            with self._archive.write() as db:
                self._on_move(db, old, new)


def _renamed_to(old: str, gone: Mapping[str, str], found: Mapping[str, str]) -> str | None:
    """Returns the new path of a folder or a note, given the signatures of notes by their paths."""
    by_file = defaultdict(list)
    for path, signature in found.items():
        by_file[_size_and_time(signature)].append(path)
    for path, signature in gone.items():
        if not is_within(path, old):
            continue
        rest = path.removeprefix(old)
        for moved in by_file[_size_and_time(signature)]:
            if moved.endswith(rest) and "|" not in moved:  # The setting has | between its folders.
                return moved.removesuffix(rest)
    return None


def _size_and_time(signature: str) -> tuple[str, ...]:
    """Returns the parts of a signature that a rename keeps."""
    return tuple(signature.split(":")[:2])


def counts_by_day_edited(index: Connection, since: str) -> Counter[str]:
    """Counts the readable notes by the local day on which each was last edited."""
    return counts_by_day(index, "note_files", "modified", "problem IS NULL", since)
