"""The chores around the archive. The owner runs them on timers, and a lone command as it ends."""

from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from functools import partial

from filelock import FileLock

from ideamine.app import expiry, wording
from ideamine.app.context import App
from ideamine.app.ideas import captures
from ideamine.app.loop import build_reports, closing_commits
from ideamine.app.memory import chat_traces, entry_store, memory_store, project_notes, upgrade
from ideamine.base import activity
from ideamine.base.caller import USER, Caller
from ideamine.base.clock import shifted
from ideamine.base.errors import IdeamineError
from ideamine.ideas import changes, table
from ideamine.memory import entries, happenings, persona
from ideamine.memory import table as memories
from ideamine.store import feed, jobs, meta

# Up to this many ideas, a lone command rewrites ideas.json as it ends. More would slow it down.
_COPIED_AT_ONCE = 2_000
_COOLED, _COOLING_INTERVAL = "memories cooled", timedelta(hours=6)
_PACKETS_DUE = "packets due"
_LARGE_COPY_INTERVAL = timedelta(minutes=10)


def catch_up(app: App) -> None:
    """Take in what arrived from outside: a foreign ideas.json first, as it claims numbers."""
    if merged := app.copy.take_in(partial(app.editing, Caller(actor="file"), "import")):
        activity.record(app.home, "import", wording.merged(merged, app.home.ideas_json.name))
    captures.save_spooled(app, USER)
    upgrade.finish(app)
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
        quoting = entries.ROWS.where(db, "text != '' AND about IN (SELECT uid FROM tombstones)")
    if quoting:
        entry_store.store(
            app, *(replace(e, text="", detail="", state="retracted") for e in quoting)
        )
    refresh_copy(app, purging=True)
    app.finder.index_all()
    app.index.scrub()
    if app.home.recall_index.exists():
        project_notes.reindex(app)
        with memory_store.index_lock(app):
            memory_store.catch_up(app)
        app.recall_index.scrub()
    app.flush()
    with app.archive.write() as db:
        jobs.forget_results(db)
        happenings.blank_tool_calls(db)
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
    expiry.delete_what_is_old(app)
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
        has_any = memories.MEMORIES.has_any(db)
    if has_any and not shifted(now, -_COOLING_INTERVAL) < last <= now:
        memory_store.cool(app)
        with app.archive.write() as db:
            meta.write(db, _COOLED, now)
            persona.take_inferred(
                db, persona.inferred_from(memories.remembered(db, limit=1_000), now)
            )


def finish_replies(app: App) -> None:
    while app.after_reply:
        app.after_reply.popleft()()


def follow_work(app: App) -> None:
    """What commits and builds mean for the ideas. Cheap when nothing has happened."""
    closing_commits.follow(app)
    build_reports.settle(app)


def before_exit(app: App) -> None:
    """What the owner's timers would have done, for a command that ran without an owner."""
    build_reports.settle(app)
    if app.copy.is_behind():
        with app.archive.read() as db:
            is_small = sum(table.lane_counts(db).values()) <= _COPIED_AT_ONCE
        now = app.clock()
        is_recent = shifted(now, -_LARGE_COPY_INTERVAL) <= app.copy.state().written <= now
        if is_small or not is_recent:
            refresh_copy(app)
    daily_chores(app)
