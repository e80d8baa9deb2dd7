"""Follows the vault's files, for as long as the settings name that vault."""

import math
import os
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from ideamine.app import indexing
from ideamine.app.context import App
from ideamine.notes.folder import is_note, is_skipped

# A network drive may report nothing, so the whole vault is scanned now and then.
_SCAN_SECONDS = 60
# The pause between scans of a vault that cannot be watched.
_SCAN_SECONDS_UNWATCHED = 1.5
# The watcher wakes at each step, which at the faster pace would be half of what the idle app
# costs. So it keeps that pace only for a while after an edit.
_FAST_STEP_MS = 20
_SLOW_STEP_MS = 200
_FAST_FOR_SECONDS = 300
# Changes that keep coming are gathered into one batch for this long at most.
_DEBOUNCE_MS = 500
_TIMEOUT_MS = 1_000


def follow(app: App, stopping: threading.Event) -> None:
    """Keeps the notes' index up to date until the vault is switched, replaced or away.

    The caller then starts over.
    """
    folder = app.notes.folder()
    identity = folder.identity()
    if not identity:
        indexing.refresh_notes(app)
        return
    from watchfiles._rust_notify import WatchfilesRustInternalError  # Slow to load at the start.

    root = folder.root.resolve()
    last_scan = -math.inf
    try:
        for files in _changed_files(root, stopping):
            if app.notes.folder() != folder or folder.identity() != identity:
                return
            paths = _visible_paths(root, files)
            notes = [path for path in paths if is_note(path)]
            # What is no file may be a folder full of notes that came or went.
            needs_scan = not all((root / path).is_file() for path in paths)
            if needs_scan or time.monotonic() - last_scan > _SCAN_SECONDS:
                last_scan = time.monotonic()
                indexing.refresh_notes(app)
            elif notes:
                indexing.refresh_notes(app, notes)
    except (OSError, WatchfilesRustInternalError):
        # The system may have no watches left, or meet a name that it cannot read. Poll instead.
        while app.notes.folder() == folder and not stopping.wait(_SCAN_SECONDS_UNWATCHED):
            indexing.refresh_notes(app)


def _changed_files(root: Path, stopping: threading.Event) -> Iterator[set[str]]:
    """Yields each batch of changed files, and an empty set for each quiet second."""
    # Not `watchfiles.watch`, which cannot change its pace. Slow to load at the start.
    from watchfiles._rust_notify import RustNotify

    last_edit = -math.inf
    with RustNotify(
        [str(root)],
        debug=False,
        force_polling=False,
        poll_delay_ms=0,
        recursive=True,
        ignore_permission_denied=True,
    ) as watcher:
        while True:
            is_quiet = time.monotonic() - last_edit > _FAST_FOR_SECONDS
            step = _SLOW_STEP_MS if is_quiet else _FAST_STEP_MS
            changes = watcher.watch(_DEBOUNCE_MS, step, _TIMEOUT_MS, stopping)
            if changes == "timeout":
                yield set()
            elif isinstance(changes, str):  # "stop" or "signal".
                return
            else:
                last_edit = time.monotonic()
                yield {path for _, path in changes}


def _visible_paths(root: Path, files: set[str]) -> set[str]:
    """Returns the files as paths in the vault, without those that the vault skips."""
    paths = (Path(os.path.relpath(file, root)) for file in files)
    return {path.as_posix() for path in paths if not any(map(is_skipped, path.parts))}
