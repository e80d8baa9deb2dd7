"""The chores around the archive. The owner runs them on timers, and a lone command as it ends."""

from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from functools import partial

from filelock import FileLock

from ideamine.app import indexing
from ideamine.app.builds import reports
from ideamine.app.context import App
from ideamine.app.ideas import capture, wording
from ideamine.app.memory import chat_traces, entry_store, memory_store, project_notes
from ideamine.app.sync import hub_client
from ideamine.app.upgrade import memory
from ideamine.base import activity
from ideamine.base.caller import USER, Caller
from ideamine.base.clock import read_time, shifted
from ideamine.base.errors import IdeamineError
from ideamine.base.files import delete_file
from ideamine.chats import open_chats
from ideamine.ideas import changes
from ideamine.ideas.editor import SYSTEM
from ideamine.ideas.table import (
    by_uids,
    correct_backdated,
    correct_postdated,
    has_backdated,
    lane_counts,
    last_change_time,
    removed_and_untouched_since,
)
from ideamine.ideas.undo import REMOVAL_KEPT
from ideamine.memory import entries, events, persona, table
from ideamine.store import backups, feed, jobs, meta, trusted_time
from ideamine.store.trusted_time import TrustedTime

# Up to this many ideas, a lone command rewrites ideas.json as it ends. More would slow it down.
_COPIED_AT_ONCE = 2_000
_COOLED, _COOLING_INTERVAL = "memories cooled", timedelta(hours=6)
_PACKETS_DUE = "packets due"
_LARGE_COPY_INTERVAL = timedelta(minutes=10)

_CHAT_FILE_KEPT = timedelta(days=60)


def catch_up(app: App) -> None:
    """Take in what arrived from outside: a foreign ideas.json first, as it claims numbers."""
    if merged := app.copy.take_in(partial(app.editing, Caller(actor="file"), "import")):
        activity.record(app.home, "import", wording.merged(merged, app.home.ideas_json.name))
    capture.save_spooled(app, USER)
    memory.finish(app)
    chat_traces.finish(app)


def redigest_chats(app: App) -> None:
    from ideamine.app.memory import redigesting  # A capture has no use for the readers.

    redigesting.before_reading(app)


def refresh_copy(app: App, *, purging: bool = False) -> bool:
    """Whether ideas.json is current."""
    for _ in range(2):  # Someone may write the file between our reading and our writing.
        catch_up(app)
        if app.copy.write(purging=purging):
            return True
    return False


def scrub(app: App) -> None:
    """After a purge, take its text out of every file but the backups. Cheap when none is due."""
    with app.archive.read() as db:
        if not meta.read(db, changes.SCRUB_DUE):
            return
    with FileLock(app.home.state / "scrub.lock"):  # Two at once would find the files locked.
        _scrub(app)


def _scrub(app: App) -> None:
    with app.archive.read() as db:
        if not (purge := meta.read(db, changes.SCRUB_DUE)):
            return
        quoting = entries.about_purged_ideas(db)
    if quoting:
        entry_store.store(
            app, *(replace(e, text="", detail="", state="retracted") for e in quoting)
        )
    refresh_copy(app, purging=True)
    app.finder.index_all()
    app.index.scrub()
    if app.home.recall_index.exists():
        project_notes.reindex(app)
        with indexing.memory_index_lock(app):
            indexing.refresh_memory(app)
        app.recall_index.scrub()
    app.flush()
    with app.archive.write() as db:
        jobs.forget_results(db)
        events.blank_tool_calls(db)
    app.archive.scrub()
    with app.archive.write() as db:
        if meta.read(db, changes.SCRUB_DUE) == purge:
            meta.write(db, changes.SCRUB_DUE, None)


def daily_chores(app: App) -> None:
    """Cheap when nothing is due."""
    with app.archive.read() as db:
        is_empty = feed.end(db) == feed.START
    if not is_empty:
        app.archive.back_up_daily(app.clock())
    delete_what_is_old(app)
    _cool_memories(app)
    chat_traces.retry_files(app)
    _renew_packets(app)
    scrub(app)


def _renew_packets(app: App) -> None:
    """Bring the plans of an earlier release up to date, as soon as the vault is there."""
    with app.archive.read() as db:
        if not meta.read(db, _PACKETS_DUE):
            return
    from ideamine.app.council import packets

    with suppress(IdeamineError, OSError):
        packets.renew(app)
        with app.archive.write() as db:
            meta.write(db, _PACKETS_DUE, None)


def _cool_memories(app: App) -> None:
    """By the bare clock: cooling deletes nothing, and is taken back once the clock is right."""
    now = app.clock()
    with app.archive.read() as db:
        last = meta.read(db, _COOLED) or ""
        has_any = table.MEMORIES.has_any(db)
    if has_any and not shifted(now, -_COOLING_INTERVAL) < last <= now:
        memory_store.cool(app)
        with app.archive.write() as db:
            meta.write(db, _COOLED, now)
            persona.take_inferred(db, persona.inferred_from(table.remembered(db, limit=1_000), now))


def finish_replies(app: App) -> None:
    while app.after_reply:
        app.after_reply.popleft()()


def follow_work(app: App) -> None:
    """What commits and builds mean for the ideas. Cheap when nothing has happened."""
    reports.follow_commits(app)
    reports.settle(app)


def before_exit(app: App) -> None:
    """What the owner's timers would have done, for a command that ran without an owner."""
    reports.settle(app)
    if app.copy.is_behind():
        with app.archive.read() as db:
            is_small = sum(lane_counts(db).values()) <= _COPIED_AT_ONCE
        now = app.clock()
        is_recent = shifted(now, -_LARGE_COPY_INTERVAL) <= app.copy.state().written <= now
        if is_small or not is_recent:
            refresh_copy(app)
    daily_chores(app)


def delete_what_is_old(app: App) -> None:
    """Cheap unless the trusted time moves, which is once an hour at most."""
    now = app.clock()
    with app.archive.read() as db:
        stored = trusted_time.read(db)
        last_change = changes.position(db)
        before = stored or TrustedTime(last_change_time(db) or now, [], last_change)
        is_backdated = has_backdated(db, before.change, before.time)
    after = trusted_time.after_reading(before, now, last_change)
    if after == stored and not is_backdated:
        return
    with app.archive.write() as db:
        correct_backdated(db, before.change, before.time)
        if after.time == now:
            correct_postdated(db, now)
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
        expired = removed_and_untouched_since(db, shifted(time, -REMOVAL_KEPT))
    if expired:
        with app.editing(Caller(actor=SYSTEM), "expire") as editor:
            for idea in by_uids(editor.db, expired):
                if idea.removed:
                    editor.purge(idea)


def _forget_old_chats(app: App, time: str) -> None:
    with app.archive.write() as db:
        events.forget_old_chats(db, time)
        open_chats.give_up_old(db, time)
    cutoff = shifted(time, -_CHAT_FILE_KEPT)
    for file in app.home.chats.glob("*"):
        with suppress(FileNotFoundError):
            if (read_time(file.stat().st_mtime) or time) < cutoff:
                delete_file(file)
