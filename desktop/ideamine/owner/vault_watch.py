"""Follows the vault's files, for as long as the settings name that vault."""

import math
import os
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ideamine.app import indexing
from ideamine.app.context import App
from ideamine.notes.folder import is_note, is_skipped

# A network drive may report nothing, so all is compared now and then.
_SCAN_SECONDS = 60
_SCAN_SECONDS_UNWATCHED = 1.5
# The watcher wakes at each step, which at the faster pace would be half of what the idle app costs.
_ALERT_STEP_MS, _QUIET_STEP_MS, _ALERT_SECONDS = 20, 200, 300


def follow(app: App, stopping: threading.Event) -> None:
    """Returns when the vault is switched, replaced or away. The caller then starts over."""
    folder = app.notes.folder()
    if not (identity := folder.identity()):
        indexing.refresh_notes(app)
        return
    from watchfiles._rust_notify import WatchfilesRustInternalError

    root, scanned = folder.root.resolve(), -math.inf
    # The system may have no watches left, or meet a name that it cannot read.
    with suppress(OSError, WatchfilesRustInternalError):
        for changes in _changed_files(root, stopping):
            if app.notes.folder() != folder or folder.identity() != identity:
                return
            paths = _visible(root, changes)
            notes = [path for path in paths if is_note(path)]
            # What is no file may be a folder full of notes that came or went.
            is_unclear = not all((root / path).is_file() for path in paths)
            if is_unclear or time.monotonic() - scanned > _SCAN_SECONDS:
                scanned = time.monotonic()
                indexing.refresh_notes(app)
            elif notes:
                indexing.refresh_notes(app, notes)
        return
    while app.notes.folder() == folder and not stopping.wait(_SCAN_SECONDS_UNWATCHED):
        indexing.refresh_notes(app)


def _changed_files(root: Path, stopping: threading.Event) -> Iterator[set[str]]:
    """An empty set for each quiet second. `watchfiles.watch` cannot change its pace."""
    from watchfiles._rust_notify import RustNotify

    edited = -math.inf
    with RustNotify([str(root)], False, False, 0, True, True) as watcher:
        while True:
            is_quiet = time.monotonic() - edited > _ALERT_SECONDS
            step = _QUIET_STEP_MS if is_quiet else _ALERT_STEP_MS
            changes = watcher.watch(500, step, 1_000, stopping)
            if changes == "timeout":
                yield set()
            elif isinstance(changes, str):
                return
            else:
                edited = time.monotonic()
                yield {path for _, path in changes}


def _visible(root: Path, files: set[str]) -> set[str]:
    relative = (Path(os.path.relpath(file, root)) for file in files)
    return {path.as_posix() for path in relative if not any(map(is_skipped, path.parts))}
