"""Keeps the search indexes current: in the owner's background, or while a command waits."""

import os
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import TypeVar

from filelock import FileLock, Timeout

from ideamine.app.context import App
from ideamine.base.errors import EmbedderUnavailable, StorageFailure
from ideamine.base.processes import own_command, start_detached
from ideamine.base.text import count
from ideamine.notes import catalog
from ideamine.notes.catalog import Backlog
from ideamine.search.searcher import Searcher

OnProgress = Callable[[str, float], None]
"""Is told what is going on, and the share of it that is done."""

_LONE_COMMAND_SECONDS = 3

# About a fifth of a second of parsing, during which the hook answers more slowly.
_BYTES_IN_THE_OWNER = 150_000
# About three seconds, which is as long as a command should keep the user waiting.
_BYTES_IN_A_COMMAND = 2_000_000
_Value = TypeVar("_Value")


def embed_in_background(app: App, is_stopped: Callable[[], bool]) -> None:
    """For the owner's timer. Whatever is in the way shows in each search, and in the status."""

    def check(share: float) -> None:
        if is_stopped():
            raise EmbedderUnavailable("Stopped.")

    app.embedder.fetch(check)
    with suppress(EmbedderUnavailable, Timeout):
        while not is_stopped():
            with _embedding_lock(app).acquire(timeout=0):
                # In turns, so that a new idea does not wait for a whole vault.
                if not sum(searcher.embed_a_batch() for searcher in app.searchers):
                    break
            time.sleep(0.01)  # Lets a command that waits for the lock have it.
    for searcher in app.searchers:
        with suppress(EmbedderUnavailable):
            searcher.warm_up()


def refresh_ideas(app: App) -> None:
    """Before a search of the ideas, so that it finds what was saved a moment ago."""
    app.finder.when_current(lambda: embed_pending(app, app.finder.searcher))


def embed_pending(app: App, searcher: Searcher) -> None:
    with suppress(EmbedderUnavailable):
        # The owner embeds one batch at once, and leaves a longer backlog to its timer.
        if app.host and searcher.batches_waiting() != 1:
            return
        deadline = time.monotonic() + (0 if app.host else _LONE_COMMAND_SECONDS)
        while searcher.embed_a_batch(is_awaited=True) and time.monotonic() < deadline:
            pass


def embed_all(
    app: App, searchers: Sequence[Searcher], on_progress: OnProgress, *, again: bool = False
) -> None:
    """Returns when all that they hold has its vectors. Raises NoMeaning."""

    def work() -> None:
        for searcher in searchers:
            if again:
                with searcher.collection.index.write() as db:
                    searcher.vectors.discard(db)
            while searcher.embed_a_batch(threads=os.cpu_count() or 1):
                waiting, total = searcher.progress()
                on_progress(f"Embedding {searcher.collection.name}", 1 - waiting / max(total, 1))

    app.embedder.fetch(lambda share: on_progress("Downloading the model", share), insist=True)
    app.home.create()
    with _embedding_lock(app).acquire(poll_interval=0.005):
        app.finder.when_current(work)


def _embedding_lock(app: App) -> FileLock:
    """Two processes would each take the same chunks."""
    return FileLock(app.home.work_folder() / "embedding.lock")


def memory_index_lock(app: App) -> FileLock:
    """An import holds it, so that the owner leaves the indexing to that process."""
    return FileLock(app.home.work_folder() / "memory-index.lock", is_singleton=True)


def refresh_memory(app: App, is_stopped: Callable[[], bool] = lambda: False) -> None:
    app.home.create()
    while app.entries.index_a_batch():
        pass
    with suppress(Timeout), memory_index_lock(app).acquire(timeout=0):
        while app.memories.index_a_batch() and not is_stopped():
            time.sleep(0.05 if app.host else 0)  # Lets the hook have Python's lock.


def refresh_notes(app: App, paths: Iterable[str] | None = None) -> None:
    """Reads what has changed, of these notes or of all. Much is left to a process of its own."""
    notes, folder = app.notes.catalog, app.notes.folder()
    backlog = notes.look_at(folder, paths) if paths else None
    if backlog is None:
        backlog = app.notes.scan(folder)
    if not backlog:
        return
    budget = _BYTES_IN_THE_OWNER if app.host else _BYTES_IN_A_COMMAND
    now = backlog if backlog.size <= budget else backlog.newest(budget)
    notes.work_off(folder, now)
    app.needs_embedding.set()
    if now is not backlog:
        _leave_to_a_process(app)


def when_current(app: App, work: Callable[[], _Value], *, needs_vectors: bool = True) -> _Value:
    """The owner's index follows the files by itself. A damaged one deletes itself as it fails."""
    with suppress(StorageFailure):
        if not (app.host and _has_begun(app)):
            _catch_up(app, needs_vectors)
        return work()
    _catch_up(app, needs_vectors)
    return work()


def read_all_notes(app: App, on_progress: Callable[[float], None]) -> None:
    """Returns when every note's words are in the index."""
    app.home.create()
    with _vault_lock(app):
        # Again, as the vault may have been edited or switched meanwhile.
        earlier: Backlog | None = None
        while (backlog := app.notes.scan(folder := app.notes.folder())) not in (earlier,):
            app.notes.catalog.work_off(folder, earlier := backlog, on_progress)


def complete(app: App, on_progress: OnProgress) -> None:
    """Returns when words and vectors are current. The status tells if there is no model."""
    for is_last_try in (False, True):
        try:
            read_all_notes(app, lambda share: on_progress("Reading notes", share))
            with memory_index_lock(app):
                refresh_memory(app)
            with suppress(EmbedderUnavailable):
                embed_all(app, app.searchers, on_progress)
            break
        except StorageFailure:
            if is_last_try:
                raise


def require_vault(app: App) -> None:
    """Before a write, or the note would land in the empty folder that a drive is mounted on."""
    with suppress(StorageFailure), app.recall_index.read() as db:
        if (
            not (state := catalog.state(db)).is_away
            and state.identity == app.notes.folder().identity()
        ):
            return
    with suppress(StorageFailure):
        refresh_notes(app)
        with app.recall_index.read() as db:
            if catalog.state(db).is_away:
                raise app.notes.folder().missing()


def vault_notices(app: App) -> list[str]:
    """What keeps a search of the notes from being whole."""
    with app.recall_index.read() as db:
        state = catalog.state(db)
    if state.is_away:
        return [f"The vault {state.root} is not there. Its notes are recalled as they last were."]
    unread = f"{count(state.unread, 'note')} not read yet; `ideamine index` waits for that."
    return [unread] if state.unread else []


def _has_begun(app: App) -> bool:
    """A vault that is listed, with no note read yet, would look empty.

    The watcher does not look into `.obsidian`, so a change of its filters is noticed here.
    """
    with app.recall_index.read() as db:
        state = catalog.state(db)
        is_only_listed = state.unread and not catalog.size(db)
    folder = app.notes.folder()
    if state.root != str(folder.root) or is_only_listed:
        return False
    filters, _ = catalog.current_filters(folder, state)
    return state.is_away or filters == state.filters


def _catch_up(app: App, needs_vectors: bool) -> None:
    refresh_notes(app)
    refresh_memory(app)
    with suppress(EmbedderUnavailable):
        for searcher in (
            (app.entries.searcher, app.notes.searcher, app.memories.searcher)
            if needs_vectors
            else ()
        ):
            if searcher.batches_waiting():
                embed_pending(app, searcher)


def start_in_background(app: App, *arguments: str) -> None:
    """Runs one of our commands in a process of its own."""
    environment = {**os.environ, "IDEAMINE_HOME": str(app.home.folder)}
    start_detached(own_command(*arguments, windowed=True), environment)


def _leave_to_a_process(app: App) -> None:
    with suppress(Timeout):
        with _vault_lock(app).acquire(timeout=0):
            pass
        start_in_background(app, "index", "--for-owner" if app.host else "--background")


def _vault_lock(app: App) -> FileLock:
    return FileLock(app.home.work_folder() / "vault.lock")
