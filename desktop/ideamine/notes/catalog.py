"""The index of a vault, and bringing it up to date with the files. It never writes to them.

A file's signature, `SIZE:MTIME:CTIME`, shows whether it has changed since it was indexed.
"""

import json
import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path, PurePosixPath
from sqlite3 import Connection
from typing import NamedTuple

from ideamine.base.errors import Conflict
from ideamine.base.limits import NOTE_BYTES
from ideamine.notes import catalog_rows, likeness, names, obsidian, renames
from ideamine.notes.catalog_rows import ParsedFile
from ideamine.notes.folder import Folder, Unreadable
from ideamine.search.index import IN_LIST, content_hash
from ideamine.search.long_search import LongSearcher
from ideamine.search.long_texts import LongText
from ideamine.store import meta
from ideamine.store.rows import counts_by_day

# These bound one transaction, for which an edit in another process has to wait.
_MAX_BYTES_STORED_AT_ONCE = 100_000
_MAX_NOTES_REMOVED_AT_ONCE = 100
_STATE_KEY = "vault"
_EDIT_COUNT_KEY = "vault edits"


@dataclass(frozen=True)
class Backlog:
    """What has to be done to make the index match the files."""

    changed: dict[str, str]
    """The signatures of the notes to read, by path."""
    gone: list[str]
    former_paths: dict[str, str] = field(default_factory=dict, compare=False)
    """The old path of each note that was renamed, by its new one."""
    seen: float = field(default_factory=time.time, compare=False)

    def __bool__(self) -> bool:
        return bool(self.changed or self.gone)

    @property
    def cost(self) -> int:
        """The work of reading the changed notes, in bytes."""
        return sum(map(_reading_cost, self.changed.values()))

    def newest(self, budget: int) -> "Backlog":
        """Returns as many of the last edited notes as fit into a budget of bytes."""
        selected = {}
        for path, signature in sorted(self.changed.items(), key=lambda pair: -_mtime(pair[1])):
            if _reading_cost(signature) <= budget:
                selected[path] = signature
                budget -= _reading_cost(signature)
        return replace(self, changed=selected, gone=[])


@dataclass(frozen=True)
class State:
    """What the last scan found. It is stored in the index."""

    root: str = ""
    identity: str | None = None
    is_away: bool = False
    """Whether the vault's folder is missing, as when its drive is not mounted."""
    unread: int = 0
    skipped: Sequence[Sequence[str]] = ()
    """Folders and links, each with the cause."""
    ignore_filters: Sequence[str] = ()
    """Obsidian's, as they were last read."""
    ignore_prefix: str = ""
    ignored: int = 0
    """How many notes they leave out."""

    @property
    def filters(self) -> obsidian.IgnoreFilters:
        return obsidian.IgnoreFilters(list(self.ignore_filters), self.ignore_prefix)


class Privacy(NamedTuple):
    """Whether a note was private when it had this signature."""

    signature: str
    is_private: bool


@dataclass(frozen=True)
class IndexedNote:
    path: str
    title: str
    day: str
    modified: str


class Catalog:
    """Indexes a vault's notes. Several processes may do so at once.

    `on_moves` gets the new path of each renamed note, before that path can be found in the index.
    """

    def __init__(
        self, searcher: LongSearcher, on_moves: Callable[[Mapping[str, str]], None]
    ) -> None:
        self.index = searcher.collection.index
        self._collection = searcher.collection
        self._on_moves = on_moves
        self.index.declare(Path(__file__).with_name("catalog.sql"))

    def scan(self, folder: Folder) -> Backlog:
        """Compares every file with the index, and returns what differs."""
        identity = folder.identity()
        listing = folder.notes()
        with self.index.read() as db:
            previous = state(db)
            indexed = dict(db.execute("SELECT path, signature FROM note_files").fetchall())
        if previous.root != str(folder.root):
            previous = self._start_over(folder, len(listing.signatures))
            indexed = {}

        # An unmounted drive leaves no folder, or another and empty one. Its notes stay indexed.
        is_replaced = bool(indexed) and not listing.signatures and identity != previous.identity
        may_be_away = not folder.is_ours or folder.root.is_symlink()
        if may_be_away and (identity is None or is_replaced):
            self._update_state(folder, is_away=True)
            return Backlog({}, [])

        filters, problem = current_filters(folder, previous)
        if problem:
            listing.problems[".obsidian/app.json"] = problem
        ignored = set(filter(filters.hides, listing.signatures))
        # Now, and not with the notes that are gone, which wait until all others are read.
        if newly_ignored := sorted(ignored & indexed.keys()):
            with self.index.write() as db:
                self._remove(db, newly_ignored)

        changed = {
            path: signature
            for path, signature in listing.signatures.items()
            if indexed.get(path) != signature and path not in ignored
        }
        gone = list(indexed.keys() - listing.signatures.keys())
        skipped = []
        if identity:
            # The notes in a folder that could not be listed may well still be there.
            unlisted = tuple(
                path.removeprefix("./") for path in listing.problems if path[-1] == "/"
            )
            gone = [path for path in gone if not path.startswith(unlisted)]
            skipped = sorted([path, cause] for path, cause in listing.problems.items())
        self._update_state(
            folder,
            identity=identity,
            is_away=False,
            unread=len(changed),
            skipped=skipped,
            ignore_filters=filters.filters,
            ignore_prefix=filters.prefix,
            ignored=len(ignored),
        )
        return self._backlog(folder, changed, gone)

    def scan_paths(self, folder: Folder, paths: Iterable[str]) -> Backlog | None:
        """Returns a backlog of just these notes, or None if it takes a full scan to tell."""
        signatures = {path: folder.signature(path) for path in paths}
        with self.index.read() as db:
            current = state(db)
        if current.root != str(folder.root) or current.is_away:
            return None
        if any(map(current.filters.hides, signatures)):
            return None
        existing = {path: signature for path, signature in signatures.items() if signature}
        if len(existing) < len(signatures):  # A missing note may have moved.
            return None
        return self._backlog(folder, existing, [])

    def index_backlog(
        self, folder: Folder, backlog: Backlog, on_progress: Callable[[float], None] | None = None
    ) -> None:
        """Indexes a backlog in small transactions. `on_progress` may raise to stop after one."""
        batch: list[ParsedFile] = []
        batch_cost = 0
        for done, (path, signature) in enumerate(backlog.changed.items(), 1):
            batch.append(self._read(folder, path, signature, backlog.former_paths.get(path)))
            batch_cost += _reading_cost(signature)
            if batch_cost >= _MAX_BYTES_STORED_AT_ONCE or done == len(backlog.changed):
                self._store(folder, batch, backlog.seen)
                batch = []
                batch_cost = 0
                if on_progress:
                    on_progress(done / len(backlog.changed))
        # Last, so that a note that has moved could take its vectors along.
        for start in range(0, len(backlog.gone), _MAX_NOTES_REMOVED_AT_ONCE):
            paths = backlog.gone[start : start + _MAX_NOTES_REMOVED_AT_ONCE]
            with self.index.write() as db:
                # A note may have come back since the scan.
                paths = [path for path in paths if not folder.signature(path)]
                renames.record_departures(db, set(paths).difference(backlog.former_paths.values()))
                self._remove(db, paths)

    def version(self, db: Connection) -> str:
        """Returns a token that changes with any edit, also of only a note's links or tags."""
        return f"{self._collection.version(db)} {meta.read(db, _EDIT_COUNT_KEY)}"

    def _backlog(self, folder: Folder, changed: dict[str, str], gone: list[str]) -> Backlog:
        """Returns the backlog of these changes, and reports the renames among them."""
        if not (changed or gone):
            return Backlog({}, [])
        with self.index.read() as db:
            moves = renames.find(db, folder, changed, gone)
        if moves:
            self._on_moves(moves)
        return Backlog(changed, gone, {new: old for old, new in moves.items()})

    def _read(
        self, folder: Folder, path: str, signature: str, former_path: str | None
    ) -> ParsedFile:
        from ideamine.notes.parsing import parse  # Slow to load, and few commands parse a note.

        modified = datetime.fromtimestamp(_mtime(signature))
        try:
            text = folder.read(path)
            note = parse(path, text)
        except Unreadable as problem:
            return ParsedFile(path, signature, modified, str(problem))
        checksum = content_hash(text)
        sketch = likeness.pack(likeness.sketch_of(text))
        labels = [str(PurePosixPath(path).with_suffix("")), *note.aliases, *note.tags]
        day = note.day or modified.date()
        document = LongText(path, note.title, day, note.sections, labels, former_path)
        document.prepare()
        return ParsedFile(path, signature, modified, None, checksum, sketch, note, document)

    def _store(self, folder: Folder, batch: list[ParsedFile], seen: float) -> None:
        with self.index.write() as db:
            current = state(db)
            if current.root != str(folder.root):  # The user has switched to another vault.
                return
            unread = max(0, current.unread - len(batch))
            meta.write(db, _STATE_KEY, vars(current) | {"unread": unread})
            # Another process may have stored a later edit while this one was reading.
            batch = [file for file in batch if folder.signature(file.path) == file.signature]
            batch = [file for file in batch if not current.filters.hides(file.path)]
            paths = [file.path for file in batch]
            query = f"SELECT path, arrived FROM note_files WHERE path {IN_LIST}"
            arrivals = dict(db.execute(query, (json.dumps(paths),)).fetchall())
            former_names = catalog_rows.delete_files(db, paths)
            for file in batch:
                catalog_rows.insert_file(db, file, arrivals.get(file.path, seen))
                if file.document:
                    self._collection.store(db, file.document)
                else:
                    self._collection.remove(db, [file.path])
            catalog_rows.resolve_links(db, former_names ^ catalog_rows.load_names(db, paths), paths)
            meta.write(db, _EDIT_COUNT_KEY, (meta.read(db, _EDIT_COUNT_KEY) or 0) + 1)

    def _remove(self, db: Connection, paths: list[str]) -> None:
        self._collection.remove(db, paths)
        catalog_rows.resolve_links(db, catalog_rows.delete_files(db, paths), [])

    def _start_over(self, folder: Folder, unread: int) -> State:
        """Empties the index for another vault, unless another process just has."""
        with self.index.write() as db:
            if state(db).root != str(folder.root):
                db.execute("DELETE FROM note_files")
                db.execute("DELETE FROM note_departures")
                db.execute(f"DELETE FROM {self._collection.name}_documents")
                meta.write(db, _STATE_KEY, vars(State(str(folder.root), unread=unread)))
            return state(db)

    def _update_state(self, folder: Folder, **values: object) -> None:
        # Most scans change nothing, and then take no write lock.
        with self.index.read() as db:
            if values.items() <= vars(state(db)).items():
                return
        with self.index.write() as db:
            current = state(db)
            if current.root == str(folder.root):
                meta.write(db, _STATE_KEY, vars(current) | values)


def state(db: Connection) -> State:
    """Returns what the last scan found."""
    return State(**meta.read(db, _STATE_KEY) or {})


def identity_with_notes(db: Connection, folder: Folder) -> str | None:
    """Returns the identity of the folder in which an index of any version has seen notes."""
    stored = meta.read(db, _STATE_KEY) or {}
    has_notes = db.execute("SELECT 1 FROM note_files").fetchone()
    if has_notes and stored.get("root") == str(folder.root):
        return stored.get("identity")
    return None


def current_filters(folder: Folder, last: State) -> tuple[obsidian.IgnoreFilters, str | None]:
    """Returns Obsidian's filters. If they cannot be read: the last known ones, and the cause."""
    try:
        return obsidian.ignore_filters(folder.root), None
    except Conflict:
        return last.filters, "is not valid JSON, so its excluded files are those last read"
    except OSError as error:
        return last.filters, f"cannot be read ({error.strerror})"


def privacy(db: Connection, paths: Iterable[str] | None = None) -> dict[str, Privacy]:
    """Returns what the index knows of the privacy of these notes, or of all."""
    query = "SELECT path, signature, is_private FROM note_files"
    if paths is None:
        rows = db.execute(query)
    else:
        rows = db.execute(f"{query} WHERE path {IN_LIST}", (json.dumps(list(paths)),))
    return {path: Privacy(signature, bool(is_private)) for path, signature, is_private in rows}


def entries(db: Connection, paths: Iterable[str]) -> dict[str, IndexedNote]:
    """Returns those of these notes that are indexed and readable, by path."""
    return {entry.path: entry for entry in _select(db, f"path {IN_LIST}", json.dumps(list(paths)))}


def latest(db: Connection, folder: str, limit: int) -> list[IndexedNote]:
    """Returns the last edited notes whose paths start with `folder`. A limit of -1 is none."""
    condition = "substr(path, 1, length(?1)) = ?1 ORDER BY modified DESC LIMIT ?2"
    return _select(db, condition, folder, limit)


def labelled(db: Connection, words: Sequence[str]) -> list[IndexedNote]:
    """Returns the notes that have one of these words as a tag, or lie in a folder of that name."""
    in_a_folder = (
        "SELECT 1 FROM json_each(?1) WHERE '/' || note_files.path LIKE '%/' || value || '/%'"
    )
    tagged = "SELECT path FROM note_tags WHERE lower(tag) IN (SELECT value FROM json_each(?1))"
    condition = f"(path IN ({tagged}) OR EXISTS ({in_a_folder})) ORDER BY modified DESC"
    return _select(db, condition, json.dumps(words))


def count_in(db: Connection, folder: str, without: Iterable[str] = ()) -> int:
    """Counts the readable notes whose paths start with `folder`, except those in `without`."""
    query = f"""
        SELECT count(*) FROM note_files
        WHERE problem IS NULL AND substr(path, 1, length(?)) = ? AND path NOT {IN_LIST}
    """
    return int(db.execute(query, (folder, folder, json.dumps(list(without)))).fetchone()[0])


def notes_linking_to_file(db: Connection, name: str) -> set[str]:
    """Returns the notes that link to or embed a file of this name, in whatever folder."""
    rows = db.execute("SELECT source FROM note_links WHERE name = ?", (names.base_name(name),))
    return {source for (source,) in rows}


def titles(db: Connection) -> dict[str, str]:
    """Returns the title of every readable note, by path."""
    return dict(db.execute("SELECT path, title FROM note_files WHERE problem IS NULL").fetchall())


def folders(db: Connection, without: Iterable[str] = ()) -> set[str]:
    """Returns the folders that hold a note at any depth, not counting the notes in `without`."""
    # rtrim takes off every character but the slashes, and so stops at the last of them.
    query = "SELECT DISTINCT rtrim(path, replace(path, '/', '')) FROM note_files"
    rows = db.execute(f"{query} WHERE path NOT {IN_LIST}", (json.dumps(list(without)),))
    all_folders: set[str] = set()
    for (folder,) in rows:
        # With a file name added, the folder is among the parents.
        all_folders.update(map(str, PurePosixPath(f"{folder}_").parents))
    return all_folders - {"."}


def note_count(db: Connection) -> int:
    """Returns how many readable notes are indexed."""
    return int(db.execute("SELECT count(*) FROM note_files WHERE problem IS NULL").fetchone()[0])


def problems(db: Connection) -> list[str]:
    """Returns a sentence for each folder, link and note that could not be read."""
    return [f"{path} {cause}." for path, cause in (*state(db).skipped, *_unreadable_notes(db))]


def why_unreadable(db: Connection, name: str) -> str | None:
    """Returns why the note of this name could not be read."""
    for path, cause in _unreadable_notes(db):
        if names.base_name(path) == names.base_name(name):
            return f"{path} {cause}."
    return None


def _reading_cost(signature: str) -> int:
    """Returns the work of reading a note in bytes, with a kilobyte for what any note costs."""
    file_size = int(signature.partition(":")[0])
    if file_size > NOTE_BYTES:  # It will be refused and not parsed.
        return 1_000
    return 1_000 + file_size


def _mtime(signature: str) -> float:
    """Returns the time of a file's last edit, within what every system can show as a date."""
    return min(max(int(signature.split(":")[1]) / 1e9, 86_400), 2**32)


def _select(db: Connection, condition: str, *values: object) -> list[IndexedNote]:
    query = "SELECT path, title, day, modified FROM note_files WHERE problem IS NULL AND"
    return [IndexedNote(*row) for row in db.execute(f"{query} {condition}", values)]


def _unreadable_notes(db: Connection) -> list[tuple[str, str]]:
    return db.execute("SELECT path, problem FROM note_files WHERE problem IS NOT NULL").fetchall()


def counts_by_day_edited(index: Connection, since: str) -> Counter[str]:
    """Counts the readable notes by the local day on which each was last edited."""
    return counts_by_day(index, "note_files", "modified", "problem IS NULL", since)
