"""When the owner does each chore."""

import math
import threading
import time
from contextlib import suppress

from ideamine.app import indexing, upkeep
from ideamine.app.builds import night_shift, scheduler
from ideamine.app.context import App
from ideamine.app.council import radar
from ideamine.app.github import schedule as github_schedule
from ideamine.app.ideas import watcher
from ideamine.app.memory import chat_import, entry_store, project_notes, redigesting, summaries
from ideamine.app.notes import mirror
from ideamine.app.publishing import publisher
from ideamine.app.sync import hub_client, picture_transfer
from ideamine.base.errors import Conflict, Unreachable
from ideamine.base.files import signature
from ideamine.base.processes import release_free_memory
from ideamine.integrations import claude_plugin
from ideamine.owner import vault_watch
from ideamine.owner.timers import Timers
from ideamine.publishing.state import TARGETS, Target
from ideamine.store import feed
from ideamine.sync import link

# A larger transcript is left to a process of its own, as reading it would slow the hook.
_MAX_CHAT_BYTES = 1_000_000
# After this long on digesting old chats again, the chats that have ended get their turn.
_REDIGEST_SECONDS = 10
# The pause after starting a process for large transcripts, before looking for more.
_IMPORT_PAUSE_SECONDS = 20
# Embedding is tried this often even if nothing asks for it.
_EMBEDDING_RETRY_SECONDS = 15
# How often the hub is asked for a picture that another machine is about to send, and otherwise.
_PICTURE_WAIT_SECONDS = 2
_PICTURE_POLL_SECONDS = 30
# After this long, a transfer of pictures stores how far it is and looks for new ones.
_PICTURE_RUN_SECONDS = 120
# Each copy of the vault lists the whole remote, so changes are collected for this long.
_MIRROR_SECONDS = 300
# Loading the embedding model at once would hold up the tray's icon and first window.
_TRAY_WARM_UP_SECONDS = 3


def schedule(app: App, timers: Timers) -> None:
    """Starts a timer for each chore. The numbers are seconds."""
    chores = _Chores(app, timers.stopping)
    should_stop = timers.stopping.is_set
    has_tray = app.host and app.host.desktop

    timers.run_now(lambda: claude_plugin.refresh(app.home))
    timers.every(2, chores.follow_outside_changes)
    timers.every(0.5, lambda: upkeep.run_deferred_work(app))
    timers.every(3, lambda: upkeep.follow_commits_and_builds(app))
    timers.every(2, lambda: scheduler.start_worker_if_due(app))
    timers.every(3, lambda: night_shift.queue_next(app))
    timers.every(1, chores.write_ideas_json)
    timers.every(1, chores.run_watcher)
    # `embed`, `vault_watch.follow` and `sync` block until there is work, so they need little pause.
    timers.every(0.01, chores.embed, after=_TRAY_WARM_UP_SECONDS if has_tray else 0)
    timers.every(10, lambda: indexing.fetch_reranker_in_background(app, should_stop), after=5)
    timers.every(1, lambda: vault_watch.follow(app, timers.stopping))
    timers.every(1, app.flush)
    timers.every(2, chores.update_memory)
    timers.every(60, lambda: entry_store.checkpoint_idle_chats(app), after=5)
    timers.every(5, lambda: summaries.summarize_next_chat(app, should_stop))
    timers.every(5, lambda: upkeep.scrub(app), after=5)  # Another machine may have purged.
    timers.every(1, lambda: chores.publish("publish_dir"))
    timers.every(1, lambda: chores.publish("publish_url"))
    timers.every(0.05, chores.sync)
    timers.every(2, lambda: github_schedule.follow_while_due(app, timers.stopping.wait))
    timers.every(1, chores.transfer_pictures)
    timers.every(2, chores.mirror_vault, after=30)
    timers.every(60, lambda: radar.check_due(app, should_stop), after=5)
    timers.every(10, chores.release_memory, after=10)
    timers.every(600, lambda: upkeep.daily_chores(app))


def before_quitting(app: App) -> None:
    """Finishes the work that the timers have left, once they have stopped."""
    upkeep.run_deferred_work(app)
    if app.copy.is_behind():
        upkeep.refresh_copy(app)


class _Chores:
    """The chores that take more than one call. Each method runs on its own timer's thread."""

    def __init__(self, app: App, stopping: threading.Event) -> None:
        self._app = app
        self._stopping = stopping
        self._copy_debounce = _Debounce(app, max_seconds=60)
        self._watcher_debounce = _Debounce(app, max_seconds=10)
        self._publish_debounces = {target: _Debounce(app, max_seconds=60) for target in TARGETS}
        self._file_signatures: list[str] = []
        self._pictures_tried = -math.inf
        self._mirror_tried = -math.inf
        self._mirror_settings = 0

    def follow_outside_changes(self) -> None:
        """Picks up and indexes what other processes have changed."""
        app = self._app
        upkeep.catch_up(app)
        while app.finder.index_a_batch() and not self._stopping.is_set():
            pass
        # Another process may have indexed something, or chosen another model.
        files = (*app.home.state.glob("index*.db*"), app.settings.path)
        signatures = [signature(file) for file in files]
        if signatures != self._file_signatures:
            self._file_signatures = signatures
            app.needs_embedding.set()

    def write_ideas_json(self) -> None:
        if self._app.copy.is_behind() and self._copy_debounce.has_settled():
            upkeep.refresh_copy(self._app)

    def run_watcher(self) -> None:
        # Ideas that come in a burst share one model call.
        if watcher.has_work(self._app) and self._watcher_debounce.has_settled():
            with suppress(Unreachable):
                watcher.run_pass(self._app)

    def publish(self, target: Target) -> None:
        app = self._app
        if not publisher.is_due(app, [target]):
            return
        if publisher.is_untried(app, target) or self._publish_debounces[target].has_settled():
            # The status reports a failure. Raised, it would put this timer to sleep.
            with suppress(Conflict):
                publisher.publish_now(app, [target])

    def embed(self) -> None:
        """Embeds what has no vector yet, and then waits until there may be more."""
        indexing.embed_in_background(self._app, self._stopping.is_set)
        indexing.warm_up(self._app)
        self._app.needs_embedding.wait(_EMBEDDING_RETRY_SECONDS)
        self._app.needs_embedding.clear()

    def update_memory(self) -> None:
        """Follows edits to project notes, indexes memory, and imports and digests chats."""
        app = self._app
        project_notes.follow_edits(app)
        indexing.refresh_memory(app, self._stopping.is_set)
        has_large_chats = False
        if app.settings.is_on("memory"):
            has_large_chats = chat_import.import_open_chats(app, max_bytes=_MAX_CHAT_BYTES)

        deadline = time.monotonic() + _REDIGEST_SECONDS

        def should_stop() -> bool:
            return self._stopping.is_set() or time.monotonic() > deadline

        has_large_chats |= redigesting.catch_up(app, should_stop, max_bytes=_MAX_CHAT_BYTES)
        if has_large_chats:
            indexing.start_in_background(app, "import", "ended")
            self._stopping.wait(_IMPORT_PAUSE_SECONDS)

    def release_memory(self) -> None:
        """Gives back what the last requests and chores have left behind."""
        app = self._app
        for database in (app.archive, app.index, app.recall_index):
            database.release_memory()
        app.embedder.release_memory()
        app.reranker.release_memory()
        release_free_memory()

    def mirror_vault(self) -> None:
        """Copies the vault now and then, and at once when a setting was changed after a failure."""
        app = self._app
        settings = app.settings.checksum("rclone_bin", "vault")
        is_corrected = settings != self._mirror_settings and mirror.last_outcome(app).problem
        self._mirror_settings = settings
        if not is_corrected and time.monotonic() < self._mirror_tried + _MIRROR_SECONDS:
            return
        try:
            if mirror.is_due(app):
                with suppress(Conflict, Unreachable):  # `ideamine mirror` and the status report it.
                    mirror.run(app, self._stopping.is_set)
        finally:
            self._mirror_tried = time.monotonic()

    def sync(self) -> None:
        """Syncs at once after a change here. A hub cannot call us, so otherwise it is polled."""
        app = self._app
        app.was_edited.wait(self._sync_poll_seconds())
        app.was_edited.clear()
        if hub_client.hub_url(app) and not self._stopping.is_set():
            with suppress(Unreachable):  # Replies and the status report it.
                hub_client.run(app, seconds=30)

    def transfer_pictures(self) -> None:
        """Transfers pictures after a change. Otherwise it asks the hub now and then."""
        app = self._app
        last = picture_transfer.progress(app)
        is_waiting = (last.to_send or last.to_fetch) and not last.problem
        pause = _PICTURE_WAIT_SECONDS if is_waiting else _PICTURE_POLL_SECONDS
        if time.monotonic() > self._pictures_tried + pause or picture_transfer.is_due(app):
            picture_transfer.run(app, seconds=_PICTURE_RUN_SECONDS)
            self._pictures_tried = time.monotonic()

    def _sync_poll_seconds(self) -> float:
        if not hub_client.hub_url(self._app):
            return 2  # Only to notice that a hub has been joined.
        with self._app.archive.read() as db:
            hub = link.read(db)
        if hub.is_node_hub:
            return 10  # The Node plugin's hub sends its whole archive each time.
        if hub.problem:
            return 2
        return 0.8


class _Debounce:
    """Holds a chore back while the archive keeps changing, but for `max_seconds` at most."""

    def __init__(self, app: App, max_seconds: float) -> None:
        self._app = app
        self._max_seconds = max_seconds
        self._feed_end = ""
        self._waiting_since: float | None = None

    def has_settled(self) -> bool:
        """Returns whether the archive is unchanged since the last call, or the time is up."""
        previous_end = self._feed_end
        with self._app.archive.read() as db:
            self._feed_end = feed.end(db)
        now = time.monotonic()
        if self._waiting_since is None:
            self._waiting_since = now
        if previous_end != self._feed_end and now - self._waiting_since < self._max_seconds:
            return False
        self._waiting_since = None
        return True
