"""`ideas.json`, the readable copy of the archive in the home folder. Others may write it too."""

from __future__ import annotations

import hashlib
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

from ideamine.base.clock import Clock, shift_time, time_for_file_name, time_from_file_name
from ideamine.base.disk import flush_descriptor
from ideamine.base.errors import Conflict, InvalidInput
from ideamine.base.files import (
    delete_file,
    delete_if_possible,
    move_file,
    open_private,
    replacing,
    signature,
    write_file,
)
from ideamine.base.home import Home
from ideamine.ideas import table
from ideamine.ideas.model import LIVE_LANES
from ideamine.interop.node_plugin import merging, records
from ideamine.store import backups, feed, meta
from ideamine.store.archive import Archive

_STATE_KEY = "ideas_json"
# How many versions that others wrote are kept as backups, besides the very first.
_MAX_FOREIGN_BACKUPS = 10
_LOCK_SECONDS = 30
# Whoever holds the lock for longer than this has reserved the file's numbers by then.
_IMPORT_LOCK_SECONDS = 1.5

# An older lock is taken to be left over from a crash.
_STALE_SECONDS = 5
# Longer than that, so that a lock which is left over is broken before the wait ends.
_TIMEOUT_SECONDS = 8
_RETRY_SECONDS = 0.03


@dataclass(frozen=True)
class CopyState:
    """What the archive remembers about ideas.json."""

    signature: str = ""
    """The file's signature when we last read or wrote it."""
    cursor: str = feed.START
    """How far into the feed the file reaches."""
    written: str = ""
    problem: str | None = None
    """Why the file cannot be read. While this is set, it is not overwritten."""
    rev: int = 0
    other_keys: Mapping[str, Any] = field(default_factory=dict)
    """Top-level keys of other programs, which are written back as they are."""


class Copy:
    """Keeps ideas.json and the archive in step, in both directions."""

    def __init__(self, home: Home, archive: Archive, clock: Clock) -> None:
        self._home = home
        self._path = home.ideas_json
        self._bak = home.ideas_json_bak
        self._archive = archive
        self._clock = clock
        self._lock = FileLock(home.state / "copy.lock", timeout=_LOCK_SECONDS)

    def state(self) -> CopyState:
        with self._archive.read() as db:
            return CopyState(**meta.read(db, _STATE_KEY) or {})

    def is_behind(self) -> bool:
        """Returns whether the archive has changes that can and should be written to the file."""
        state = self.state()
        with self._archive.read() as db:
            return not state.problem and state.cursor != feed.end(db)

    def import_changes(self, editing: merging.Editing) -> merging.MergeResult | None:
        """Backs up and merges a version that we did not write. Returns None if it merged none."""
        if signature(self._path) == self.state().signature:
            return None
        with suppress(Timeout), self._lock.acquire(timeout=_IMPORT_LOCK_SECONDS):
            # Another process may have merged it while this one waited.
            state = self.state()
            seen = signature(self._path)
            if seen == state.signature:
                return None
            # With the cursor at the start, the file counts as behind and is written again.
            state = replace(state, signature=seen, cursor=feed.START, problem=None)
            data = self._path.read_bytes() if seen else b""
            try:
                file = records.parse(data, str(self._path))
            except InvalidInput as error:
                self._save_state(replace(state, problem=str(error)))
                return None
            if data:
                self._back_up(data)
            merged = merging.merge(file, editing, requested=False)
            other_keys = file.other_keys if data else state.other_keys
            self._save_state(replace(state, rev=max(state.rev, file.rev), other_keys=other_keys))
            return merged
        return None

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keeps every other process and thread from merging or writing the file."""
        with self._lock:
            yield

    def snapshot(self) -> records.IdeasFile:
        """Returns what the file would hold if it could be written."""
        with self._archive.read() as db:
            content = {
                "ideas": [records.to_record(idea) for idea in table.in_lanes(db, LIVE_LANES)],
                "removed": _removals(db),
            }
        return records.from_json(content, str(self._home.archive))

    def keep_keys(self, other_keys: Mapping[str, Any]) -> None:
        """Carries along the top-level keys of an imported file, unless we have them already."""
        with self._lock:
            state = self.state()
            self._save_state(replace(state, other_keys={**other_keys, **state.other_keys}))

    def write(self, *, purging: bool = False) -> bool:
        """Writes the file, and returns whether it is now current.

        It is not if it is damaged, or if someone else's version has to be merged first. `purging`
        also replaces the `.bak`, which would otherwise keep the purged text.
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
                    is_unchanged = self._write_draft(db, draft, state)
                # Rewriting an equal file would make two machines that share it take turns forever.
                if purging or not is_unchanged:
                    state = replace(state, rev=state.rev + 1, signature=signature(draft))
                    if not self._swap_in(draft, purging=purging):
                        return False
            finally:
                delete_if_possible(draft)
            self._save_state(state)
            return True

    def _write_draft(self, db: Connection, draft: Path, state: CopyState) -> bool:
        """Writes the new file to `draft`. Returns whether the one in place has the same ideas."""
        digest = hashlib.sha256()
        with open(draft, "wb", opener=open_private) as file:
            for piece in _serialize_ideas(db, state.other_keys):
                file.write(piece)
                digest.update(piece)
            length = file.tell()
            closing: dict[str, object] = {}
            if removed := _removals(db):
                closing["removed"] = removed
            may_be_shared = self._home.state != self._home.folder
            if may_be_shared:
                closing["field_times"] = merging.read_field_times(db)
            # Without its opening brace, this continues the object that is already open.
            file.write(to_json({**closing, "rev": state.rev + 1}, indent=2)[1:] + b"\n")
            file.flush()
            flush_descriptor(file.fileno())
        if not state.signature:
            return False
        with self._path.open("rb") as current:
            return hashlib.sha256(current.read(length)).digest() == digest.digest()

    def _swap_in(self, draft: Path, *, purging: bool) -> bool:
        """Moves the draft into place, unless the file has changed since we last read it."""
        expected = self.state().signature
        with node_lock(self._home.folder):
            if signature(self._path) != expected:
                return False
            if purging or expected:
                with replacing(self._bak) as copy:
                    shutil.copy(draft if purging else self._path, copy)
            move_file(draft, self._path.resolve())
        return True

    def _back_up(self, data: bytes) -> None:
        versions = sorted(self._home.backups.glob("ideas-*.json"))
        time = self._clock()
        # The names are the order, so they have to grow also when the clock has gone back.
        last = time_from_file_name(versions[-1].stem.removeprefix("ideas-")) if versions else None
        if last:
            time = max(time, shift_time(last, timedelta(milliseconds=1)))
        versions.append(self._home.backups / f"ideas-{time_for_file_name(time)}.json")
        write_file(versions[-1], data)
        # The first version is the one from before ideamine, and stays.
        backups.keep_newest(versions[1:], _MAX_FOREIGN_BACKUPS)

    def _save_state(self, state: CopyState) -> None:
        with self._archive.write() as db:
            meta.write(db, _STATE_KEY, asdict(state))


def previous_version(home: Home) -> records.IdeasFile | None:
    """Returns the content of ideas.json.bak, but only if ideas.json is damaged or empty."""
    if _read_if_usable(home.ideas_json):
        return None
    return _read_if_usable(home.ideas_json_bak)


def next_number_in(path: Path) -> int:
    """Returns a number above all in an ideas.json, even a damaged one, or 0 if it shows none."""
    try:
        data = path.read_bytes()
    except OSError:
        return 0
    numbers = [int(digits) for digits in re.findall(rb'"next_id":\s*(\d{1,14})\b', data)]
    # The indentation tells an idea's number from an id in a key that we only carry along.
    numbers += [int(digits) + 1 for digits in re.findall(rb'(?m)^ {6}"id": (\d{1,14})\b', data)]
    return max(numbers, default=0)


def unused_numbers(db: Connection, start: int) -> list[range]:
    """Returns the ranges of numbers from `start` on that were given out, and that no idea has."""
    gaps = []
    for number in (*table.used_numbers(db, start), table.next_number(db)):
        if number > start:
            gaps.append(range(start, number))
        start = number + 1
    return gaps


def _removals(db: Connection) -> list[dict[str, object]]:
    return [dict(zip(("uid", "at", "purged"), row, strict=True)) for row in table.removals(db)]


def _serialize_ideas(db: Connection, other_keys: Mapping[str, Any]) -> Iterator[bytes]:
    """Yields the file up to its closing keys, idea by idea so that other threads can run."""
    opening = {"version": 1, "next_id": table.next_number(db), **dict(sorted(other_keys.items()))}
    yield to_json(opening, indent=2).removesuffix(b"\n}") + b',\n  "ideas": ['
    for position, idea in enumerate(table.in_lanes(db, LIVE_LANES)):
        record = b"\n" + to_json(records.to_record(idea), indent=2)
        if position:
            yield b","
        yield record.replace(b"\n", b"\n    ")
    yield b"\n  ],"


def _read_if_usable(path: Path) -> records.IdeasFile | None:
    """Returns a file's content, or None if it cannot be read or says nothing about any idea."""
    try:
        file = records.parse(path.read_bytes(), str(path))
    except (OSError, InvalidInput):
        return None
    return file if file.records or file.removals else None


@contextmanager
def node_lock(home: Path) -> Iterator[None]:
    """Holds the Node plugin's lock on a home folder. Raises Conflict if it stays taken."""
    lock = home / ".lock"
    deadline = time.monotonic() + _TIMEOUT_SECONDS
    while not _try_to_acquire(lock):
        if time.monotonic() > deadline:
            raise Conflict(f"{lock} stays locked. Delete it if the Node plugin is not running.")
        time.sleep(_RETRY_SECONDS)
    try:
        yield
    finally:
        delete_if_possible(lock)


def _try_to_acquire(lock: Path) -> bool:
    """Returns whether it got the lock. A stale one is removed for the next attempt."""
    try:
        lock.mkdir()
    except FileExistsError:
        with suppress(FileNotFoundError):
            # A lock from the future is stale too: the clock may have been set back.
            if abs(time.time() - lock.stat().st_mtime) > _STALE_SECONDS:
                lock.rmdir()
        return False
    return True
