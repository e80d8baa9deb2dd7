"""Everything that is deleted for its age. It goes by the trusted time, never by the bare clock."""

from contextlib import suppress
from datetime import timedelta

from ideamine.app.context import App
from ideamine.app.sync import hub_client
from ideamine.base.caller import Caller
from ideamine.base.clock import read_time, shifted
from ideamine.base.files import delete_file
from ideamine.chats import open_chats
from ideamine.ideas import changes, removals, table
from ideamine.ideas.editor import SYSTEM
from ideamine.ideas.undo import REMOVAL_KEPT
from ideamine.memory import happenings
from ideamine.store import backups, trusted_time
from ideamine.store.trusted_time import TrustedTime

_CHAT_FILE_KEPT = timedelta(days=60)


def delete_what_is_old(app: App) -> None:
    """Cheap unless the trusted time moves, which is once an hour at most."""
    now = app.clock()
    with app.archive.read() as db:
        stored = trusted_time.read(db)
        last_change = changes.position(db)
        before = stored or TrustedTime(removals.last_change_time(db) or now, [], last_change)
        is_backdated = removals.has_backdated(db, before.change, before.time)
    after = trusted_time.after_reading(before, now, last_change)
    if after == stored and not is_backdated:
        return
    with app.archive.write() as db:
        removals.correct_backdated(db, before.change, before.time)
        if after.time == now:
            removals.correct_postdated(db, now)
        trusted_time.write(db, after)
    if after.time > before.time:
        _purge_removed_ideas(app, after.time)
        _forget_old_chats(app, after.time)
        backups.rotate_daily(app.home, app.clock())


def _purge_removed_ideas(app: App, time: str) -> None:
    with app.archive.read() as db:
        # Of the machines on a hub, only the hub lets removals expire.
        if hub_client.has_own_hub(app, db):
            return
        expired = removals.untouched_since(db, shifted(time, -REMOVAL_KEPT))
    if expired:
        with app.editing(Caller(actor=SYSTEM), "expire") as editor:
            for idea in table.by_uids(editor.db, expired):
                if idea.removed:
                    editor.purge(idea)


def _forget_old_chats(app: App, time: str) -> None:
    with app.archive.write() as db:
        happenings.forget_old_chats(db, time)
        open_chats.give_up_old(db, time)
    cutoff = shifted(time, -_CHAT_FILE_KEPT)
    for file in app.home.chats.glob("*"):
        with suppress(FileNotFoundError):
            if (read_time(file.stat().st_mtime) or time) < cutoff:
                delete_file(file)
