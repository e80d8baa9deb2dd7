"""When the owner does each chore."""

import time
from contextlib import suppress

from ideamine.app import indexing, upkeep
from ideamine.app.context import App
from ideamine.app.council import radar
from ideamine.app.ideas import watcher
from ideamine.app.memory import chat_import, entry_store, project_notes, redigesting, summaries
from ideamine.app.notes.mirror import is_due, run
from ideamine.app.publishing import publisher
from ideamine.app.sync import hub_client
from ideamine.base.errors import Conflict, Unreachable
from ideamine.base.files import signature
from ideamine.base.processes import give_back_free_memory
from ideamine.integrations import claude_plugin
from ideamine.owner import vault_watch
from ideamine.owner.timers import Timers
from ideamine.store import feed
from ideamine.sync import link

# A larger transcript is left to a process of its own, as reading it would slow the hook.
_CHAT_BYTES = 1_000_000
_EMBEDDING_RETRY_SECONDS = 15


def schedule(app: App, timers: Timers) -> None:
    lull_for_copy, lull_for_watcher = _Lull(app, 60), _Lull(app, 10)
    lull_for_publishing = _Lull(app, 60)
    last_seen: list[str] = []

    def follow_outside_world() -> None:
        nonlocal last_seen
        upkeep.catch_up(app)
        while app.finder.index_a_batch() and not timers.stopping.is_set():
            pass
        # Another process may have indexed something, or chosen another model.
        watched = (*app.home.state.glob("index*.db*"), app.settings.path)
        if (seen := list(map(signature, watched))) != last_seen:
            last_seen = seen
            app.needs_embedding.set()

    def copy() -> None:
        if app.copy.is_behind() and lull_for_copy.has_come():
            upkeep.refresh_copy(app)

    def watch() -> None:
        # Ideas that come in a burst share one call.
        if watcher.has_work(app) and lull_for_watcher.has_come():
            with suppress(Unreachable):
                watcher.run_pass(app)

    def publish() -> None:
        if publisher.is_due(app) and lull_for_publishing.has_come():
            publisher.publish_now(app)

    def embed() -> None:
        indexing.embed_in_background(app, timers.stopping.is_set)
        app.needs_embedding.wait(_EMBEDDING_RETRY_SECONDS)
        app.needs_embedding.clear()

    def remember() -> None:
        project_notes.follow_edits(app)
        indexing.refresh_memory(app, timers.stopping.is_set)
        is_large = app.settings.is_on("memory") and chat_import.take_in_open_chats(
            app, most_bytes=_CHAT_BYTES
        )
        until = time.monotonic() + 10  # Then the chats that have ended get their turn.
        is_large |= redigesting.catch_up(
            app,
            lambda: timers.stopping.is_set() or time.monotonic() > until,
            most_bytes=_CHAT_BYTES,
        )
        if is_large:
            indexing.start_in_background(app, "import", "ended")
            timers.stopping.wait(20)

    def mirror() -> None:
        if is_due(app):
            with suppress(Conflict, Unreachable):  # `ideamine mirror` and the status tell of it.
                run(app, timers.stopping.is_set)

    def sync() -> None:
        """At once after a change here. A hub cannot call us, so otherwise we ask it."""
        app.was_edited.wait(_rest_before_sync(app))
        app.was_edited.clear()
        if hub_client.hub_url(app) and not timers.stopping.is_set():
            with suppress(Unreachable):  # Replies and the status tell of it.
                hub_client.run(app, seconds=30)

    timers.run_now(lambda: claude_plugin.refresh(app.home))
    timers.every(2, follow_outside_world)
    timers.every(0.5, lambda: upkeep.finish_replies(app))
    timers.every(3, lambda: upkeep.follow_work(app))
    timers.every(1, copy)
    timers.every(1, watch)
    # Loading the model would hold up the tray's icon and first window.
    warm_up = 3 if app.host and app.host.desktop else 0
    timers.every(0.01, embed, after=warm_up)
    timers.every(1, lambda: vault_watch.follow(app, timers.stopping))
    timers.every(1, app.flush)
    timers.every(2, remember)
    timers.every(60, lambda: entry_store.checkpoint_idle_chats(app), after=5)
    timers.every(5, lambda: summaries.improve_one(app, timers.stopping.is_set))
    timers.every(5, lambda: upkeep.scrub(app), after=5)  # Another machine may have purged.
    timers.every(1, publish)
    timers.every(0.05, sync)
    timers.every(300, mirror, after=30)
    timers.every(60, lambda: radar.check_due(app, timers.stopping.is_set), after=5)
    timers.every(30, give_back_free_memory, after=15)
    timers.every(600, lambda: upkeep.daily_chores(app))


def _rest_before_sync(app: App) -> float:
    if not hub_client.hub_url(app):
        return 2
    with app.archive.read() as db:
        known = link.read(db)
    # The Node plugin's hub sends its whole archive each time.
    return 10 if known.is_node_hub else 2 if known.problem else 0.8


def before_quitting(app: App) -> None:
    upkeep.finish_replies(app)
    if app.copy.is_behind():
        upkeep.refresh_copy(app)


class _Lull:
    """Tells when the archive has not changed between two looks, or has had no rest for too long."""

    def __init__(self, app: App, longest_seconds: float) -> None:
        self._app = app
        self._longest_seconds = longest_seconds
        self._feed_end = ""
        self._waiting_since: float | None = None

    def has_come(self) -> bool:
        with self._app.archive.read() as db:
            earlier, self._feed_end = self._feed_end, feed.end(db)
        now = time.monotonic()
        self._waiting_since = self._waiting_since or now
        if earlier != self._feed_end and now - self._waiting_since < self._longest_seconds:
            return False
        self._waiting_since = None
        return True
