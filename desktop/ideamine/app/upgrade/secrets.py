"""Masks the secrets that release 1.0.0 stored, in the archive and in the files made from it.

It works in small batches and keeps its place in the archive, so it can be interrupted at any time.
"""

import time
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from sqlite3 import Connection

from filelock import FileLock, Timeout

from ideamine.app.context import App
from ideamine.app.memory import entry_store
from ideamine.base.caller import Caller, new_id
from ideamine.base.errors import IdeamineError
from ideamine.ideas import changes
from ideamine.ideas.editor import SYSTEM
from ideamine.ideas.exchange import MASK_VERB, has_secrets, mask
from ideamine.store import masking, meta

_DUE_KEY = "masking due"
_IDEAS = masking.Table("ideas", "uid")
_TABLES = (_IDEAS, *masking.TABLES)
# How long one call may work. An owner's timers continue a moment later, so it can stop early.
_SECONDS_WITH_AN_OWNER = 0.3
_SECONDS_WITHOUT_AN_OWNER = 10


@dataclass(frozen=True)
class _Progress:
    """How far the masking has come. It is stored for as long as any of it is due."""

    table: int = 0
    """The index in `_TABLES`. The files come after the last table."""
    key: str | int | None = None
    """The last key of that table that is done."""
    has_found_any: bool = False
    only_imported_ideas: bool = False


def mark_as_due_after_import(db: Connection) -> None:
    """Schedules masking for an imported passport. Ideas edited in this archive are skipped."""
    is_under_way = meta.read(db, _DUE_KEY) is not None
    # It starts over, and an earlier batch may have found something.
    progress = _Progress(has_found_any=is_under_way, only_imported_ideas=not is_under_way)
    meta.write(db, _DUE_KEY, asdict(progress))


def continue_masking(app: App) -> None:
    """Continues the masking for a limited time. It is cheap when none is due."""
    if not _read_progress(app):
        return
    seconds = _SECONDS_WITH_AN_OWNER if app.host else _SECONDS_WITHOUT_AN_OWNER
    deadline = time.monotonic() + seconds
    # If the lock is taken, another process is doing the work.
    with suppress(Timeout), FileLock(app.home.state / "masking.lock").acquire(timeout=0):
        while True:
            progress = _read_progress(app)
            if not progress or time.monotonic() >= deadline:
                return
            if progress.table >= len(_TABLES):
                # A vault that is unavailable keeps this due, and must not hold up the caller.
                with suppress(IdeamineError, OSError):
                    _mask_files(app, progress)
                return
            _mask_next_batch(app, progress)


def _read_progress(app: App) -> _Progress | None:
    with app.archive.read() as db:
        stored = meta.read(db, _DUE_KEY)
    if stored is None:
        return None
    return _Progress(**stored)


def _mask_next_batch(app: App, progress: _Progress) -> None:
    """Masks the next batch of rows, and stores the progress in the same transaction."""
    table = _TABLES[progress.table]
    uids = []
    corrections = []
    # Secrets are searched for in a read, so that the write lock is held only for the changes.
    with app.archive.read() as db:
        keys = masking.keys_after(db, table, progress.key)
        if table is _IDEAS:
            uids = [str(uid) for uid in keys if _needs_masking(db, str(uid), progress)]
        elif keys:
            corrections = masking.corrections(db, table, keys)
    if keys:
        has_found_any = progress.has_found_any or bool(uids or corrections)
        progress = replace(progress, key=keys[-1], has_found_any=has_found_any)
    else:
        progress = replace(progress, table=progress.table + 1, key=None)
    with app.editing(Caller(actor=SYSTEM), MASK_VERB) as editor:
        for uid in uids:
            mask(editor, uid)
        for correction in corrections:
            masking.correct(editor.db, table, correction)
        if progress.table == len(_TABLES) and progress.has_found_any:
            _request_scrub(editor.db)
        meta.write(editor.db, _DUE_KEY, asdict(progress))


def _needs_masking(db: Connection, uid: str, progress: _Progress) -> bool:
    """Returns whether the idea is within this pass, and has a secret in its history."""
    history = changes.for_idea(db, uid)
    is_imported = all(change.verb in ("import", "renumber") for change in history)
    if progress.only_imported_ideas and not is_imported:
        return False
    return has_secrets(history)


def _request_scrub(db: Connection) -> None:
    """Has ideas.json, its .bak and the indexes rewritten, as after a purge."""
    meta.write(db, changes.SCRUB_DUE, new_id())


def _mask_files(app: App, progress: _Progress) -> None:
    """Masks the files, and ends the upgrade."""
    # It loads the council's modules, which would slow down every capture.
    from ideamine.app.upgrade import secret_files

    secret_files.mask_log(app)
    if progress.has_found_any:
        secret_files.mask_generated_files(app)
    has_found_any = secret_files.mask_notes_by_claude(app) or progress.has_found_any
    app.archive.scrub()  # Its free pages may hold a secret from a row that is gone.
    with app.archive.write() as db:
        if has_found_any:
            _request_scrub(db)
        if has_found_any and not progress.only_imported_ideas:
            entry_store.queue_news(
                db,
                "ideamine has masked secrets that it had stored. The older backups in "
                f"{app.home.backups} still hold them.",
            )
        meta.write(db, _DUE_KEY, None)
