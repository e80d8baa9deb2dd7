"""`ideas.json`, the readable copy of the archive in the home folder. Others may write it too."""

import hashlib
import os
import re
import shutil
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from datetime import timedelta
from pathlib import Path
from sqlite3 import Connection
from typing import Any

from filelock import FileLock, Timeout
from pydantic_core import to_json

from ideamine.base.clock import Clock, for_file_name, from_file_name, shifted
from ideamine.base.errors import Conflict, InvalidInput
from ideamine.base.files import delete_file, move_file, open_private, signature, write_file
from ideamine.base.home import Home
from ideamine.ideas import table
from ideamine.ideas.model import LIVE_LANES
from ideamine.interop.node_plugin import merging, records
from ideamine.interop.node_plugin.merging import Editing, Merged, merge
from ideamine.interop.node_plugin.records import IdeasFile
from ideamine.store import backups, feed, meta
from ideamine.store.archive import Archive

_STALE_SECONDS = 5
_PATIENCE_SECONDS = 8

_STATE = "ideas_json"
_FOREIGN_VERSIONS_KEPT = 10


@contextmanager
def node_lock(home: Path) -> Iterator[None]:
    lock = home / ".lock"
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not _take(lock):
        if time.monotonic() > deadline:
            raise Conflict(f"{lock} stays locked. Delete it if the Node plugin is not running.")
        time.sleep(0.03)
    try:
        yield
    finally:
        with suppress(FileNotFoundError):
            lock.rmdir()


def _take(lock: Path) -> bool:
    try:
        lock.mkdir()
    except FileExistsError:
        with suppress(FileNotFoundError):
            if abs(time.time() - lock.stat().st_mtime) > _STALE_SECONDS:
                lock.rmdir()
        return False
    return True


@dataclass(frozen=True)
class CopyState:
    signature: str = ""
    """Of the file as we last read or wrote it."""
    cursor: str = feed.START
    """How far into the feed the file reaches."""
    written: str = ""
    problem: str | None = None
    rev: int = 0
    other_keys: Mapping[str, Any] = field(default_factory=dict)


class Copy:
    def __init__(self, home: Home, archive: Archive, clock: Clock) -> None:
        self._home = home
        self._path = home.ideas_json
        self._bak = home.ideas_json_bak
        self._archive = archive
        self._clock = clock
        self._lock = FileLock(home.state / "copy.lock", timeout=30)

    def state(self) -> CopyState:
        with self._archive.read() as db:
            return CopyState(**meta.read(db, _STATE) or {})

    def is_behind(self) -> bool:
        state = self.state()
        with self._archive.read() as db:
            return not state.problem and state.cursor != feed.end(db)

    def take_in(self, editing: Editing) -> Merged | None:
        """Merge a version that we did not write, after backing it up."""
        if signature(self._path) == self.state().signature:
            return None
        # Whoever holds the lock for longer has reserved the file's numbers by now.
        with suppress(Timeout), self._lock.acquire(timeout=1.5):
            state, seen = self.state(), signature(self._path)
            if seen == state.signature:
                return None
            state = replace(state, signature=seen, cursor=feed.START, problem=None)
            data = self._path.read_bytes() if seen else b""
            try:
                file = records.parse(data, str(self._path))
            except InvalidInput as error:
                self._remember(replace(state, problem=str(error)))
                return None
            if data:
                self._back_up(data)
            merged = merge(file, editing, requested=False)
            other_keys = file.other_keys if data else state.other_keys
            self._remember(replace(state, rev=max(state.rev, file.rev), other_keys=other_keys))
            return merged
        return None

    def snapshot(self) -> records.IdeasFile:
        """What the file would hold if it could be written."""
        with self._archive.read() as db:
            content = {
                "ideas": [records.to_record(idea) for idea in table.in_lanes(db, LIVE_LANES)],
                "removed": _removals(db),
            }
        return records.from_json(content, str(self._home.archive))

    def keep_keys(self, other_keys: Mapping[str, Any]) -> None:
        """Carry along the top-level keys of an imported file."""
        with self._lock:
            state = self.state()
            self._remember(replace(state, other_keys={**other_keys, **state.other_keys}))

    def write(self, *, purging: bool = False) -> bool:
        """Whether the file is now current. It is not if it is damaged or has to be read first.

        `purging` also replaces the `.bak`, which would otherwise keep the purged text.
        """
        with self._lock:
            state = self.state()
            if purging and state.problem and self._bak.exists():
                # It may be the last good version, so it is not deleted.
                self._back_up(self._bak.read_bytes())
                delete_file(self._bak)
            if state.problem or signature(self._path) != state.signature:
                return False
            state = replace(state, other_keys={"uid": str(uuid.uuid4()), **state.other_keys})
            # One name for each archive: the lock keeps other writers of this one away.
            draft = self._path.resolve().with_name(f"ideas.json.{self._archive.device[:8]}.tmp")
            try:
                with self._archive.read() as db:
                    state = replace(state, cursor=feed.end(db), written=self._clock())
                    is_the_same = self._write_draft(db, draft, state)
                # Rewriting an equal file would make two machines that share it take turns forever.
                if purging or not is_the_same:
                    state = replace(state, rev=state.rev + 1, signature=signature(draft))
                    if not self._swap_in(draft, purging=purging):
                        return False
            finally:
                delete_file(draft)
            self._remember(state)
            return True

    def _write_draft(self, db: Connection, draft: Path, state: CopyState) -> bool:
        """Whether the file in place has the same ideas already."""
        digest = hashlib.sha256()
        with open(draft, "wb", opener=open_private) as file:
            for piece in _ideas_part(db, state.other_keys):
                file.write(piece)
                digest.update(piece)
            length = file.tell()
            removed = _removals(db)
            closing: dict[str, object] = {"removed": removed} if removed else {}
            may_be_shared = self._home.state != self._home.folder
            if may_be_shared:
                closing["field_times"] = merging.field_times(db)
            file.write(to_json({**closing, "rev": state.rev + 1}, indent=2)[1:] + b"\n")
            file.flush()
            os.fsync(file.fileno())
        if not state.signature:
            return False
        with self._path.open("rb") as current:
            return hashlib.sha256(current.read(length)).digest() == digest.digest()

    def _swap_in(self, draft: Path, *, purging: bool) -> bool:
        expected = self.state().signature
        with node_lock(self._home.folder):
            if signature(self._path) != expected:
                return False
            if purging or expected:
                shutil.copy(draft if purging else self._path, self._bak)
            move_file(draft, self._path.resolve())
        return True

    def _back_up(self, data: bytes) -> None:
        versions = sorted(self._home.backups.glob("ideas-*.json"))
        time = self._clock()
        # The names are the order, so they have to grow also when the clock has gone back.
        if versions and (last := from_file_name(versions[-1].stem.removeprefix("ideas-"))):
            time = max(time, shifted(last, timedelta(milliseconds=1)))
        versions.append(self._home.backups / f"ideas-{for_file_name(time)}.json")
        write_file(versions[-1], data)
        # The first version is the one from before ideamine, and stays.
        backups.keep_newest(versions[1:], _FOREIGN_VERSIONS_KEPT)

    def _remember(self, state: CopyState) -> None:
        with self._archive.write() as db:
            meta.write(db, _STATE, asdict(state))


def _removals(db: Connection) -> list[dict[str, object]]:
    return [dict(zip(("uid", "at", "purged"), row, strict=True)) for row in table.removals(db)]


def _ideas_part(db: Connection, other_keys: Mapping[str, Any]) -> Iterator[bytes]:
    """The file up to its closing keys. Row by row, so that other threads run in between."""
    opening = {"version": 1, "next_id": table.next_number(db), **dict(sorted(other_keys.items()))}
    yield to_json(opening, indent=2).removesuffix(b"\n}") + b',\n  "ideas": ['
    for position, idea in enumerate(table.in_lanes(db, LIVE_LANES)):
        record = b"\n" + to_json(records.to_record(idea), indent=2)
        yield (b"," if position else b"") + record.replace(b"\n", b"\n    ")
    yield b"\n  ],"


def previous_version(home: Home) -> IdeasFile | None:
    """ideas.json.bak, if ideas.json itself gives no ideas."""
    if _read(home.ideas_json):
        return None
    return _read(home.ideas_json_bak)


def next_number_in(path: Path) -> int:
    """Above every number in an ideas.json, also if it cannot be parsed. 0 if it shows none."""
    try:
        data = path.read_bytes()
    except OSError:
        return 0
    numbers = [int(n) for n in re.findall(rb'"next_id":\s*(\d{1,14})\b', data)]
    # The indentation tells an idea's number from an id in a key that we only carry along.
    numbers += [int(n) + 1 for n in re.findall(rb'(?m)^ {6}"id": (\d{1,14})\b', data)]
    return max(numbers, default=0)


def unused_numbers(db: Connection, start: int) -> list[range]:
    """The numbers from `start` on that were given out, and that no idea has."""
    gaps = []
    for number in (*table.used_numbers(db, start), table.next_number(db)):
        if number > start:
            gaps.append(range(start, number))
        start = number + 1
    return gaps


def _read(path: Path) -> IdeasFile | None:
    try:
        file = records.parse(path.read_bytes(), str(path))
    except (OSError, InvalidInput):
        return None
    return file if file.records or file.removals else None
