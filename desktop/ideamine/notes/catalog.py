"""The index of a vault, and bringing it up to date with the files. It never writes to them."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path, PurePosixPath
from sqlite3 import Connection
from typing import TYPE_CHECKING, NamedTuple

from ideamine.base.clock import timestamp
from ideamine.base.errors import Conflict
from ideamine.base.limits import NOTE_BYTES
from ideamine.notes import names, obsidian
from ideamine.notes.folder import Folder, Unreadable
from ideamine.search.index import IN_LIST, digest_of
from ideamine.search.long_search import LongSearcher
from ideamine.search.long_texts import LongText
from ideamine.store import meta

if TYPE_CHECKING:
    from ideamine.notes.parsing import Note

# One transaction, for which an edit in another process waits.
_BATCH_BYTES, _BATCH_NOTES = 100_000, 100
_STATE = "vault"


@dataclass(frozen=True)
class Backlog:
    changed: dict[str, str]
    """The signatures of the notes to read, by path."""
    gone: list[str]

    def __bool__(self) -> bool:
        return bool(self.changed or self.gone)

    @property
    def size(self) -> int:
        return sum(map(_work_for, self.changed.values()))

    def newest(self, size: int) -> "Backlog":
        """As many of the notes that were edited last as fit."""
        fitting = {}
        for path, signature in sorted(self.changed.items(), key=lambda each: -_time_in(each[1])):
            if _work_for(signature) <= size:
                fitting[path] = signature
                size -= _work_for(signature)
        return Backlog(fitting, [])


@dataclass(frozen=True)
class State:
    root: str = ""
    identity: str | None = None
    is_away: bool = False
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
    signature: str
    is_private: bool


@dataclass(frozen=True)
class Entry:
    path: str
    title: str
    day: str
    modified: str


@dataclass(frozen=True)
class _Read:
    path: str
    signature: str
    modified: datetime
    problem: str | None = None
    checksum: bytes | None = None
    note: "Note | None" = None
    document: LongText | None = None


class Catalog:
    def __init__(self, searcher: LongSearcher, on_move: Callable[[str, str], None]) -> None:
        self.searcher, self.index = searcher, searcher.collection.index
        self._collection = searcher.collection
        self._on_move = on_move
        self.index.declare(Path(__file__).with_name("catalog.sql"))

    def scan(self, folder: Folder) -> Backlog:
        """Compares every file with the index."""
        identity, listing = folder.identity(), folder.notes()
        with self.index.read() as db:
            before = state(db)
            known = dict(db.execute("SELECT path, signature FROM note_files").fetchall())
        if before.root != str(folder.root):
            before, known = self._start_over(folder, len(listing.signatures)), {}
        is_replaced = bool(known) and not listing.signatures and identity != before.identity
        if not folder.is_ours and (identity is None or is_replaced):
            self._note(folder, is_away=True)
            return Backlog({}, [])
        filters, problem = current_filters(folder, before)
        if problem:
            listing.problems[".obsidian/app.json"] = problem
        ignored = set(filter(filters.hides, listing.signatures))
        # Now, and not with the notes that are gone, which wait until all others are read.
        self._remove(sorted(ignored & known.keys()))
        unlisted = tuple(path.removeprefix("./") for path in listing.problems if path[-1] == "/")
        backlog = Backlog(
            {
                path: now
                for path, now in listing.signatures.items()
                if known.get(path) != now and path not in ignored
            },
            [
                path
                for path in known.keys() - listing.signatures.keys()
                if not (identity and path.startswith(unlisted))
            ],
        )
        skipped = sorted(map(list, listing.problems.items())) if identity else []
        self._note(
            folder,
            identity=identity,
            is_away=False,
            unread=len(backlog.changed),
            skipped=skipped,
            ignore_filters=filters.filters,
            ignore_prefix=filters.prefix,
            ignored=len(ignored),
        )
        return backlog

    def look_at(self, folder: Folder, paths: Iterable[str]) -> Backlog | None:
        """Compares only these. None if that cannot tell what has happened."""
        signatures = {path: folder.signature(path) for path in paths}
        with self.index.read() as db:
            if (now := state(db)).root != str(folder.root) or now.is_away:
                return None
        if any(map(now.filters.hides, signatures)):
            return None
        changed = {path: each for path, each in signatures.items() if each}
        return Backlog(changed, []) if len(changed) == len(signatures) else None

    def work_off(
        self, folder: Folder, backlog: Backlog, on_progress: Callable[[float], None] | None = None
    ) -> None:
        """In small steps, each of which lasts. `on_progress` may raise to end it."""
        gone, batch, size = set(backlog.gone), list[_Read](), 0
        for done, (path, signature) in enumerate(backlog.changed.items(), 1):
            batch.append(self._read(folder, path, signature, gone))
            size += _work_for(signature)
            if size >= _BATCH_BYTES or done == len(backlog.changed):
                self._store(folder, batch)
                batch, size = [], 0
                if on_progress:
                    on_progress(done / len(backlog.changed))
        # Last, so that a note that has moved could take its vectors along.
        for start in range(0, len(backlog.gone), _BATCH_NOTES):
            paths = backlog.gone[start : start + _BATCH_NOTES]
            with self.index.write() as db:
                missing = [path for path in paths if not folder.signature(path)]
                self._collection.remove(db, missing)
                _resolve_links(db, _forget(db, missing), [])

    def _remove(self, paths: list[str]) -> None:
        if paths:
            with self.index.write() as db:
                self._collection.remove(db, paths)
                _resolve_links(db, _forget(db, paths), [])

    def _read(self, folder: Folder, path: str, signature: str, gone: set[str]) -> _Read:
        from ideamine.notes.parsing import parse

        modified = datetime.fromtimestamp(_time_in(signature))
        try:
            note = parse(path, text := folder.read(path))
        except Unreadable as problem:
            return _Read(path, signature, modified, str(problem))
        checksum, former = digest_of(text), None
        if gone:
            with self.index.read() as db:
                same = db.execute("SELECT path FROM note_files WHERE checksum = ?", (checksum,))
                former = next((each for (each,) in same.fetchall() if each in gone), None)
        if former:
            gone.remove(former)
            self._on_move(former, path)
        labels = [str(PurePosixPath(path).with_suffix("")), *note.aliases, *note.tags]
        day = note.day or modified.date()
        document = LongText(path, note.title, day, note.sections, labels, former)
        document.prepare()
        return _Read(path, signature, modified, None, checksum, note, document)

    def _store(self, folder: Folder, batch: list[_Read]) -> None:
        with self.index.write() as db:
            if (before := state(db)).root != str(folder.root):
                return
            unread = max(0, before.unread - len(batch))
            meta.write(db, _STATE, vars(before) | {"unread": unread})
            # Another process may have stored a later edit while this one was reading.
            batch = [read for read in batch if folder.signature(read.path) == read.signature]
            batch = [read for read in batch if not before.filters.hides(read.path)]
            paths = [read.path for read in batch]
            former_names = _forget(db, paths)
            for read in batch:
                _insert(db, read)
                if read.document:
                    self._collection.store(db, read.document)
                else:
                    self._collection.remove(db, [read.path])
            _resolve_links(db, former_names ^ _names_of(db, paths), paths)
            meta.write(db, "vault edits", (meta.read(db, "vault edits") or 0) + 1)

    def _start_over(self, folder: Folder, unread: int) -> State:
        with self.index.write() as db:
            if state(db).root != str(folder.root):
                db.execute("DELETE FROM note_files")
                db.execute(f"DELETE FROM {self._collection.name}_documents")
                meta.write(db, _STATE, vars(State(str(folder.root), unread=unread)))
            return state(db)

    def _note(self, folder: Folder, **values: object) -> None:
        with self.index.read() as db:
            is_known = values.items() <= vars(state(db)).items()
        if not is_known:
            with self.index.write() as db:
                if (before := state(db)).root == str(folder.root):
                    meta.write(db, _STATE, vars(before) | values)

    def version(self, db: Connection) -> str:
        return f"{self._collection.version(db)} {meta.read(db, 'vault edits')}"


def state(db: Connection) -> State:
    return State(**meta.read(db, _STATE) or {})


def identity_with_notes(db: Connection, folder: Folder) -> str | None:
    """Returns the identity of the folder in which an index of any version has seen notes."""
    stored = meta.read(db, _STATE) or {}
    has_notes = db.execute("SELECT 1 FROM note_files").fetchone()
    return stored.get("identity") if has_notes and stored.get("root") == str(folder.root) else None


def current_filters(folder: Folder, known: State) -> tuple[obsidian.IgnoreFilters, str | None]:
    """Returns Obsidian's filters. If they cannot be read: the last known ones, and the cause."""
    try:
        return obsidian.ignore_filters(folder.root), None
    except Conflict:
        return known.filters, "is not valid JSON, so its excluded files are those last read"
    except OSError as error:
        return known.filters, f"cannot be read ({error.strerror})"


def privacy(db: Connection, paths: Iterable[str] | None = None) -> dict[str, Privacy]:
    """Returns what the index knows of these notes, or of all."""
    query = "SELECT path, signature, is_private FROM note_files"
    if paths is None:
        rows = db.execute(query)
    else:
        rows = db.execute(f"{query} WHERE path {IN_LIST}", (json.dumps(list(paths)),))
    return {path: Privacy(signature, bool(is_private)) for path, signature, is_private in rows}


def entries(db: Connection, paths: Iterable[str]) -> dict[str, Entry]:
    return {each.path: each for each in _where(db, f"path {IN_LIST}", json.dumps(list(paths)))}


def latest(db: Connection, folder: str, how_many: int) -> list[Entry]:
    condition = "substr(path, 1, length(?1)) = ?1 ORDER BY modified DESC LIMIT ?2"
    return _where(db, condition, folder, how_many)


def labelled(db: Connection, words: Sequence[str]) -> list[Entry]:
    """Those that have one of these as a tag, or lie in a folder of that name."""
    in_a_folder = (
        "SELECT 1 FROM json_each(?1) WHERE '/' || note_files.path LIKE '%/' || value || '/%'"
    )
    tagged = "SELECT path FROM note_tags WHERE lower(tag) IN (SELECT value FROM json_each(?1))"
    condition = f"(path IN ({tagged}) OR EXISTS ({in_a_folder})) ORDER BY modified DESC"
    return _where(db, condition, json.dumps(words))


def titles(db: Connection) -> dict[str, str]:
    """By path."""
    return dict(db.execute("SELECT path, title FROM note_files WHERE problem IS NULL").fetchall())


def folders(db: Connection, without: Iterable[str] = ()) -> set[str]:
    """Returns the folders that hold a note, not counting the notes in `without`."""
    # rtrim takes off every character but the slashes, and so stops at the last of them.
    query = "SELECT DISTINCT rtrim(path, replace(path, '/', '')) FROM note_files"
    rows = db.execute(f"{query} WHERE path NOT {IN_LIST}", (json.dumps(list(without)),))
    nested = (PurePosixPath(f"{folder}_").parents for (folder,) in rows)
    return {str(folder) for parents in nested for folder in parents} - {"."}


def size(db: Connection) -> int:
    return int(db.execute("SELECT count(*) FROM note_files WHERE problem IS NULL").fetchone()[0])


def problems(db: Connection) -> list[str]:
    unread = db.execute("SELECT path, problem FROM note_files WHERE problem IS NOT NULL")
    return [f"{path} {cause}." for path, cause in (*state(db).skipped, *unread)]


def problem_of(db: Connection, name: str) -> str | None:
    """Returns why the note of this name could not be read."""
    unread = db.execute("SELECT path, problem FROM note_files WHERE problem IS NOT NULL")
    named = (
        f"{path} {cause}."
        for path, cause in unread
        if names.last_part(path) == names.last_part(name)
    )
    return next(named, None)


def _work_for(signature: str) -> int:
    """In bytes, with a kilobyte for what any note costs."""
    size = int(signature.partition(":")[0])
    return 1_000 + (size if size <= NOTE_BYTES else 0)


def _time_in(signature: str) -> float:
    """Within what every system can show as a date."""
    return min(max(int(signature.split(":")[1]) / 1e9, 86_400), 2**32)


def _where(db: Connection, condition: str, *values: object) -> list[Entry]:
    query = "SELECT path, title, day, modified FROM note_files WHERE problem IS NULL AND"
    return [Entry(*row) for row in db.execute(f"{query} {condition}", values)]


def _insert(db: Connection, read: _Read) -> None:
    path, note = read.path, read.note
    own_day: date | None = note.day if note else None
    described = (note.title if note else "", str(own_day or read.modified.date()), bool(own_day))
    is_private = note is None or note.is_private
    file = (path, read.signature, read.problem, read.checksum)
    db.execute(
        "INSERT INTO note_files VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (*file, *described, timestamp(read.modified), is_private),
    )
    if not note:
        return
    aliases = ((alias, names.ALIAS) for alias in note.aliases)
    db.executemany(
        "INSERT OR IGNORE INTO note_names VALUES (?, ?, ?)",
        [
            (names.folded(name) if rank else names.last_part(name), path, rank)
            for name, rank in ((path, names.FILE_NAME), *aliases, (note.title, names.TITLE))
        ],
    )
    db.executemany("INSERT INTO note_tags VALUES (?, ?)", [(path, tag) for tag in note.tags])
    links = {(link.target, *link.meaning): link.context for link in reversed(note.links)}
    db.executemany(
        "INSERT INTO note_links VALUES (NULL, ?, ?, ?, NULL, ?, ?, ?)",
        [
            (path, target, names.last_part(target), kind, is_reversed, context)
            for (target, kind, is_reversed), context in links.items()
        ],
    )


def _names_of(db: Connection, paths: list[str]) -> set[tuple[str, str, int]]:
    rows = db.execute(f"SELECT * FROM note_names WHERE path {IN_LIST}", (json.dumps(paths),))
    return set(map(tuple, rows))


def _forget(db: Connection, paths: list[str]) -> set[tuple[str, str, int]]:
    """Gives the names that they had."""
    former = _names_of(db, paths)
    db.execute(f"DELETE FROM note_files WHERE path {IN_LIST}", (json.dumps(paths),))
    return former


def _resolve_links(db: Connection, changed: set[tuple[str, str, int]], sources: list[str]) -> None:
    query = f"SELECT id, written, source FROM note_links WHERE name {IN_LIST} OR source {IN_LIST}"
    links = db.execute(
        query, (json.dumps([names.last_part(each[0]) for each in changed]), json.dumps(sources))
    )
    db.executemany(
        "UPDATE note_links SET target = ? WHERE id = ?",
        [(names.resolve(db, written, source), link) for link, written, source in links.fetchall()],
    )
