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

_DUE = "masking due"
_IDEAS = masking.Table("ideas", "uid")
_TABLES = (_IDEAS, *masking.TABLES)
# An owner's timers go on with it a moment later.
_SECONDS_WITH_AN_OWNER, _SECONDS_ALONE = 0.3, 10


@dataclass(frozen=True)
class _Progress:
    table: int = 0
    """Its place in `_TABLES`. The files come after the last."""
    key: str | int | None = None
    has_found_any: bool = False
    only_imported_ideas: bool = False


def mark_as_due_after_import(db: Connection) -> None:
    """For a passport. Ideas that were worked on in this archive are passed over."""
    is_under_way = meta.read(db, _DUE) is not None
    # It starts over, and an earlier batch may have found something.
    progress = _Progress(has_found_any=is_under_way, only_imported_ideas=not is_under_way)
    meta.write(db, _DUE, asdict(progress))


def mask_what_is_due(app: App) -> None:
    """Goes on for a short while. Cheap when nothing is due."""
    if not _progress(app):
        return
    until = time.monotonic() + (_SECONDS_WITH_AN_OWNER if app.host else _SECONDS_ALONE)
    with suppress(Timeout), FileLock(app.home.state / "masking.lock").acquire(timeout=0):
        while (progress := _progress(app)) and time.monotonic() < until:
            if progress.table < len(_TABLES):
                _mask_a_batch(app, progress)
                continue
            # A vault that is away keeps this due, and must not hold up the caller.
            with suppress(IdeamineError, OSError):
                _mask_files(app, progress)
            return


def _progress(app: App) -> _Progress | None:
    with app.archive.read() as db:
        stored = meta.read(db, _DUE)
    return None if stored is None else _Progress(**stored)


def _mask_a_batch(app: App, progress: _Progress) -> None:
    """Reads first, so that the write lock is held only for what has to change."""
    table = _TABLES[progress.table]
    uids, corrections = [], []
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
            _have_scrubbed(editor.db)
        meta.write(editor.db, _DUE, asdict(progress))


def _needs_masking(db: Connection, uid: str, progress: _Progress) -> bool:
    history = changes.of_idea(db, uid)
    is_imported = all(change.verb in ("import", "renumber") for change in history)
    if progress.only_imported_ideas and not is_imported:
        return False
    return has_secrets(history)


def _have_scrubbed(db: Connection) -> None:
    """As after a purge: ideas.json, its .bak and the indexes are then written anew."""
    meta.write(db, changes.SCRUB_DUE, new_id())


def _mask_files(app: App, progress: _Progress) -> None:
    from ideamine.app.upgrade import secret_files  # A capture has no use for the council.

    secret_files.mask_log(app)
    if progress.has_found_any:
        secret_files.follow_the_archive(app)
    has_found_any = secret_files.mask_notes_by_claude(app) or progress.has_found_any
    app.archive.scrub()  # Its free pages may hold a secret from a row that is gone.
    with app.archive.write() as db:
        if has_found_any:
            _have_scrubbed(db)
        if has_found_any and not progress.only_imported_ideas:
            entry_store.note_news(
                db,
                "ideamine has masked secrets that it had stored. The older backups in "
                f"{app.home.backups} still hold them.",
            )
        meta.write(db, _DUE, None)
