"""The archive's chores. The owner runs them on timers, and a standalone command as it ends.

Each one is called often, so it first checks cheaply whether there is anything to do.
"""

from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from functools import partial

from filelock import FileLock

from ideamine.app import indexing, privacy
from ideamine.app.builds import closing_commits, reports
from ideamine.app.context import App
from ideamine.app.council import standing
from ideamine.app.ideas import capture, picture_upkeep, wording
from ideamine.app.memory import chat_traces, entry_store, memory_store, project_notes
from ideamine.app.sync import hub_client
from ideamine.app.upgrade import ideas as upgraded_ideas
from ideamine.app.upgrade import memory
from ideamine.base import activity
from ideamine.base.caller import USER, Caller
from ideamine.base.clock import parse_foreign_time, shift_time
from ideamine.base.errors import IdeamineError
from ideamine.base.files import delete_file
from ideamine.chats import open_chats
from ideamine.ideas import changes, table, undo
from ideamine.ideas import editor as editors
from ideamine.memory import entries, events, persona
from ideamine.memory import table as memory_table
from ideamine.notes import access
from ideamine.store import backups, feed, jobs, meta, numbered_texts, trusted_time
from ideamine.store.trusted_time import TrustedTime

# Up to this many ideas, a standalone command rewrites ideas.json as it ends.
_MAX_IDEAS_COPIED_AT_ONCE = 2_000
# A larger archive would slow every command down, so it is copied at most this often.
_LARGE_COPY_INTERVAL = timedelta(minutes=10)

_COOLING_INTERVAL = timedelta(hours=6)
# How many memories the persona's facts are inferred from.
_MAX_MEMORIES_FOR_PERSONA = 1_000
# How long a chat's file in the home is kept after it was last written.
_CHAT_FILE_RETENTION = timedelta(days=60)

_COOLED_KEY = "memories cooled"
_PACKETS_DUE_KEY = "packets due"


def catch_up(app: App) -> None:
    """Imports what has arrived from outside, and finishes work that was left pending."""
    if _is_anything_due(app):
        upgraded_ideas.replay_if_due(app)
        upgraded_ideas.correct_references_if_due(app)
    # Another program's ideas.json comes before the spool, since its ideas already have numbers.
    merged = app.copy.import_changes(partial(app.editing, Caller(actor="file"), "import"))
    if merged:
        activity.record(app.home, "import", wording.merged(merged, app.home.ideas_json.name))
    if any(app.home.spool.glob("*.json")):  # Otherwise every command would load `capture`.
        capture.save_spooled(app, USER)
    if _is_anything_due(app):  # Asked again, since a new idea may have moved another's number.
        memory.finish(app)
        chat_traces.finish_pending(app)
        _rewrite_renumbered_files(app)
    standing.follow_lanes(app)


def follow_commits_and_builds(app: App) -> None:
    """Updates the ideas from new commits and from builds that have ended."""
    moved = closing_commits.follow_commits(app)
    reports.settle(app)
    if moved and app.home.builds.exists():
        from ideamine.app.builds import merging  # It would slow down every capture.

        merging.notice_merges(app, moved)


def redigest_chats(app: App) -> None:
    """Renews outdated digests for a limited time, before an operation that reads chats."""
    # It loads the transcript readers, which would slow down every capture.
    from ideamine.app.memory import redigesting

    redigesting.before_reading(app)


def run_deferred_work(app: App) -> None:
    """Runs the work that operations have put off until after their reply."""
    while app.after_reply:
        task = app.after_reply.popleft()
        task()


def before_exit(app: App) -> None:
    """Does what the owner's timers would have done, for a command that ran without an owner."""
    reports.settle(app)
    _rewrite_renumbered_files(app)
    if app.copy.is_behind():
        with app.archive.read() as db:
            is_small = sum(table.lane_counts(db).values()) <= _MAX_IDEAS_COPIED_AT_ONCE
        now = app.clock()
        is_recent = shift_time(now, -_LARGE_COPY_INTERVAL) <= app.copy.state().written <= now
        if is_small or not is_recent:
            refresh_copy(app)
    daily_chores(app)


def daily_chores(app: App) -> None:
    """Makes the daily backup, deletes what has expired, and does the other periodic work."""
    with app.archive.read() as db:
        is_empty = feed.end(db) == feed.START
    if not is_empty:
        app.archive.back_up_daily(app.clock())
    _delete_expired(app)
    _cool_memories(app)
    if _is_anything_due(app):
        chat_traces.retry_files(app)
        _renew_packets(app)
    scrub(app)


def refresh_copy(app: App, *, purging: bool = False) -> bool:
    """Writes ideas.json, after importing any edits to it. Returns whether it is now current."""
    for _ in range(2):  # Someone may write the file between our reading and our writing.
        catch_up(app)
        if app.copy.write(purging=purging):
            return True
    return False


def scrub(app: App) -> None:
    """After a purge, removes the purged text and pictures from every file but the backups."""
    with app.archive.read() as db:
        if not meta.read(db, changes.SCRUB_DUE):
            return
    with FileLock(app.home.state / "scrub.lock"):  # Two at once would find the files locked.
        _scrub_files(app)


def _is_anything_due(app: App) -> bool:
    """One read that spares each kind of pending work its own, and the loading of its module."""
    with app.archive.read() as db:
        return meta.is_anything_due(db)


def _scrub_files(app: App) -> None:
    with app.archive.read() as db:
        purge_id = meta.read(db, changes.SCRUB_DUE)
        if not purge_id:  # Another process has done it while this one waited for the lock.
            return
        quoting = entries.about_purged_ideas(db)
    if quoting:
        blanked = [replace(entry, text="", detail="", state="retracted") for entry in quoting]
        entry_store.store(app, *blanked)

    # Each file that is derived from the archive is brought up to date before it is scrubbed.
    refresh_copy(app, purging=True)
    app.finder.index_all()
    app.index.scrub()
    if app.home.recall_index.exists():
        project_notes.reindex(app)
        with indexing.memory_index_lock(app):
            indexing.refresh_memory(app)
        app.recall_index.scrub()

    picture_upkeep.delete_purged(app)
    _clean_up_builds(app)

    # The results of jobs and the log of tool calls may quote the text too.
    app.flush()
    with app.archive.write() as db:
        jobs.clear_results(db)
        events.blank_tool_calls(db)
    app.archive.scrub()

    # If there has been another purge meanwhile, the scrub stays due.
    with app.archive.write() as db:
        if meta.read(db, changes.SCRUB_DUE) == purge_id:
            meta.write(db, changes.SCRUB_DUE, None)


def _delete_expired(app: App) -> None:
    """Advances the trusted time, at most once an hour, and deletes what has expired by it.

    The clock itself is not used for that, since a wrong one would delete things too early.
    """
    now = app.clock()
    with app.archive.read() as db:
        stored = trusted_time.read(db)
        last_change = changes.position(db)
        before = stored or TrustedTime(table.last_change_time(db) or now, [], last_change)
        is_backdated = table.has_backdated(db, before.change, before.time)
    after = trusted_time.advance_trusted_time(before, now, last_change)
    if after == stored and not is_backdated:
        return

    # Times from a wrong clock are corrected first, or their ideas would expire too early or late.
    with app.archive.write() as db:
        table.correct_backdated(db, before.change, before.time)
        if after.time == now:  # Only a trusted clock can show that a time is in the future.
            table.correct_postdated(db, now)
        trusted_time.write(db, after)

    if after.time > before.time:
        _purge_removed_ideas(app, after.time)
        picture_upkeep.delete_unused(app, after.time)
        _forget_old_chats(app, after.time)
        _clean_up_builds(app, after.time)
        backups.rotate_daily(app.home, app.clock())


def _purge_removed_ideas(app: App, now: str) -> None:
    """Purges the ideas that were removed too long ago to be restored."""
    with app.archive.read() as db:
        # Of the machines on a hub, only the hub lets removals expire.
        if hub_client.has_native_hub(app, db):
            return
        expired = table.removed_and_untouched_since(db, shift_time(now, -undo.REMOVAL_RETENTION))
    if not expired:
        return
    with app.editing(Caller(actor=editors.SYSTEM), "expire") as editor:
        for idea in table.by_uids(editor.db, expired):
            if idea.removed:  # It may have been restored since the read above.
                editor.purge(idea)


def _clean_up_builds(app: App, now: str | None = None) -> None:
    """Removes the files of purged ideas' builds and, if `now` is given, of expired builds."""
    if not app.home.builds.exists():
        return
    from ideamine.app.builds import cleanup  # It would slow down every capture.

    if now:
        cleanup.remove_expired(app, now)
    cleanup.remove_orphans(app)


def _forget_old_chats(app: App, now: str) -> None:
    """Deletes the working state of chats that have long been idle. Their memories stay."""
    with app.archive.write() as db:
        events.expire_injected_keys(db, now)
        open_chats.drop_old(db, now)
    cutoff = shift_time(now, -_CHAT_FILE_RETENTION)
    for file in app.home.chats.glob("*"):
        with suppress(FileNotFoundError):  # Another process may have deleted it.
            modified = parse_foreign_time(file.stat().st_mtime)
            if modified and modified < cutoff:
                delete_file(file)


def _cool_memories(app: App) -> None:
    """Moves memories to the tier that is due, and infers the persona's facts again."""
    # No trusted time is needed: cooling deletes nothing, and is undone once the clock is right.
    now = app.clock()
    with app.archive.read() as db:
        last_cooled = meta.read(db, _COOLED_KEY) or ""
        has_memories = memory_table.MEMORIES.has_any(db)
    is_recent = shift_time(now, -_COOLING_INTERVAL) < last_cooled <= now
    if not has_memories or is_recent:
        return
    memory_store.cool(app)
    with app.archive.write() as db:
        meta.write(db, _COOLED_KEY, now)
        memories = memory_table.remembered(db, limit=_MAX_MEMORIES_FOR_PERSONA)
        memories = privacy.allowed_memories(app, access.Audience.MODEL, memories)
        persona.store_inferred(db, persona.infer_facts(memories, now))


def _rewrite_renumbered_files(app: App) -> None:
    """Brings new numbers into the search index, the projects' notes and the council's packets."""
    with app.archive.read() as db:
        if not meta.read(db, numbered_texts.FILES_DUE):
            return
    with app.archive.write() as db:
        meta.write(db, numbered_texts.FILES_DUE, None)
        meta.write(db, _PACKETS_DUE_KEY, True)
        about_ideas = entries.about_ideas(db)
        entries.store(db, *about_ideas)
    with suppress(IdeamineError, OSError):  # A note whose vault is away follows when it is back.
        entry_store.refresh_derived(app, {entry.project for entry in about_ideas}, has_rules=False)
    _renew_packets(app)


def _renew_packets(app: App) -> None:
    """Rewrites the council's outdated packets, once the vault is available."""
    with app.archive.read() as db:
        if not meta.read(db, _PACKETS_DUE_KEY):
            return
    # It loads the council's modules, which would slow down every capture.
    from ideamine.app.council import packets

    with suppress(IdeamineError, OSError):  # It stays due, and is tried again.
        packets.refresh_packets(app)
        with app.archive.write() as db:
            meta.write(db, _PACKETS_DUE_KEY, None)
