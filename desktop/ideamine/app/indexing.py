"""Keeps the search indexes current: in the owner's background, or while a command waits."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from datetime import timedelta
from functools import partial
from typing import TypeVar

from filelock import FileLock, Timeout

from ideamine.app.context import App
from ideamine.base.clock import shift_time
from ideamine.base.errors import Conflict, EmbedderUnavailable, StorageFailure
from ideamine.base.files import signature
from ideamine.base.ownership import owner_is_alive
from ideamine.base.processes import own_command, start_detached
from ideamine.base.text import count
from ideamine.notes import catalog
from ideamine.search.catalog import chosen_model
from ideamine.search.searcher import Searcher

OnProgress = Callable[[str, float], None]
"""Is called with what is going on, and the share of it that is done."""

# The kind of the job that reads a large backlog of notes unasked.
_BACKGROUND_JOB = "background index"
# The kind of the job that embeds a large backlog unasked.
_EMBEDDING_JOB = "embedding"
_EMBEDDING_LABEL = "Indexing by meaning"
# Documents. So many take about as long to embed as a standalone command may.
_LARGE_BACKLOG = 150
# After one of those jobs was cancelled, the next search or edit would start it again at once.
_REST_AFTER_CANCEL = timedelta(minutes=15)
# A report is a write to the archive, so a job makes no more than one in this time.
_REPORT_SECONDS = 1
# How long a standalone command, one with no owner to leave it to, embeds before it answers.
_STANDALONE_EMBEDDING_SECONDS = 3
# About a fifth of a second of parsing, during which the hook answers more slowly.
_MAX_BYTES_IN_THE_OWNER = 150_000
# About three seconds, which is as long as a command should keep the user waiting.
_MAX_BYTES_IN_A_COMMAND = 2_000_000

# About a tenth of a second of indexing, which the owner's own thread can take off a capture.
_MAX_IDEAS_IN_THE_OWNER = 100
# About half a second. For fewer, starting a process would cost as much as it saves.
_MAX_IDEAS_IN_A_COMMAND = 500

_Result = TypeVar("_Result")


def when_current(app: App, work: Callable[[], _Result], *, needs_vectors: bool = True) -> _Result:
    """Brings the index of notes and memory up to date, and returns the result of `work`."""
    with suppress(StorageFailure):
        # The owner's index follows the files by itself, once it has begun.
        if not (app.host and _is_following_vault(app)):
            _catch_up(app, needs_vectors)
        return work()
    # A damaged index deletes itself when it fails, so a second try rebuilds it.
    _catch_up(app, needs_vectors)
    return work()


def as_a_job(app: App, *, in_background: bool) -> AbstractContextManager[OnProgress]:
    """Runs the block as a job. What it yields reports progress, and raises after a cancel."""
    return _reporting(app, _BACKGROUND_JOB if in_background else "index")


def index_all(app: App, on_progress: OnProgress) -> None:
    """Indexes and embeds everything. A missing model is no error: the status reports it."""

    def index_everything() -> None:
        read_all_notes(app, lambda share: on_progress("Reading notes", share))
        with memory_index_lock(app):
            refresh_memory(app)
        with suppress(EmbedderUnavailable):
            embed_all(app, app.searchers, on_progress)
        fetch_reranker(app, partial(on_progress, "Downloading the reranker"), insist=True)

    with suppress(StorageFailure):
        index_everything()
        return
    index_everything()  # A damaged index has deleted itself, and is now rebuilt.


def refresh_ideas(app: App) -> None:
    """Indexes and embeds new ideas, so that a search finds what was saved a moment ago."""
    app.finder.when_current(lambda: embed_pending(app, app.finder.searcher))


def leave_ideas_to_background(app: App, own: int = 0) -> bool:
    """Has the changed ideas indexed in the background if they are many, and returns whether so.

    `own` of them are the caller's, and do not count.
    """
    most = _MAX_IDEAS_IN_THE_OWNER if app.host else _MAX_IDEAS_IN_A_COMMAND
    try:
        if not app.finder.is_behind_by_more_than(own + most):
            return False
    except StorageFailure:  # A damaged index has deleted itself.
        return False
    if not (app.host or owner_is_alive(app.home)):
        with suppress(Timeout, OSError):
            with _ideas_lock(app).acquire(timeout=0):
                pass
            start_in_background(app, "index", "--ideas")
    return True


def index_ideas(app: App) -> None:
    """Indexes the words of every changed idea, unless another process is doing that."""
    with suppress(Timeout), _ideas_lock(app).acquire(timeout=0):
        app.finder.index_all()


def refresh_memory(app: App, is_stopped: Callable[[], bool] = lambda: False) -> None:
    """Indexes the changed entries, and the changed memories unless an import is doing that."""
    app.home.create()
    app.entries.index_all()
    with suppress(Timeout), memory_index_lock(app).acquire(timeout=0):
        while app.memories.index_a_batch() and not is_stopped():
            time.sleep(0.05 if app.host else 0)  # Lets the hook's thread have the GIL.


def refresh_notes(app: App, paths: Iterable[str] | None = None) -> None:
    """Indexes what has changed, of these notes or of all.

    Of a large backlog it reads the newest notes, and starts a process for the rest.
    """
    folder = app.notes.folder()
    backlog = None
    if paths:
        backlog = app.notes.catalog.scan_paths(folder, paths)
    if backlog is None:
        backlog = app.notes.catalog.scan(folder)
    if not backlog:
        return
    budget = _MAX_BYTES_IN_THE_OWNER if app.host else _MAX_BYTES_IN_A_COMMAND
    is_too_large = backlog.cost > budget
    if is_too_large:
        backlog = backlog.newest(budget)
    app.notes.catalog.index_backlog(folder, backlog)
    app.needs_embedding.set()
    if is_too_large:
        _start_indexing_process(app)


def read_all_notes(app: App, on_progress: Callable[[float], None]) -> None:
    """Indexes the words of every note, however long that takes."""
    app.home.create()
    with _vault_lock(app):
        # The vault may be edited or switched meanwhile, so this goes on until two scans agree.
        previous = None
        while True:
            folder = app.notes.folder()
            backlog = app.notes.catalog.scan(folder)
            if backlog == previous:
                return
            app.notes.catalog.index_backlog(folder, backlog, on_progress)
            previous = backlog


def require_vault(app: App) -> None:
    """Raises an error if the vault's folder is away. Call it before writing a note.

    The note would otherwise land in the empty folder that the vault's drive is mounted on.
    """
    # The same folder as at the last scan needs no new one.
    with suppress(StorageFailure), app.recall_index.read() as db:
        state = catalog.state(db)
        if not state.is_away and state.identity == app.notes.folder().identity():
            return
    with suppress(StorageFailure):
        refresh_notes(app)
        with app.recall_index.read() as db:
            if catalog.state(db).is_away:
                raise app.notes.folder().missing_error()


def vault_notices(app: App) -> list[str]:
    """Returns a notice for the user if a search of the notes would be stale or incomplete."""
    with app.recall_index.read() as db:
        state = catalog.state(db)
    if state.is_away:
        return [f"The vault {state.root} is not there. Its notes are recalled as they last were."]
    if state.unread:
        return [f"{count(state.unread, 'note')} not read yet; `ideamine index` waits for that."]
    return []


def embed_pending(app: App, searcher: Searcher) -> None:
    """Embeds as much of a collection's backlog as a waiting user can be asked to wait for."""
    with suppress(EmbedderUnavailable):
        if app.host:
            # The owner embeds one batch at once, and leaves a longer backlog to its timer.
            if searcher.batches_waiting() == 1:
                searcher.embed_a_batch(is_awaited=True)
            return
        deadline = time.monotonic() + _STANDALONE_EMBEDDING_SECONDS
        while searcher.embed_a_batch(is_awaited=True) and time.monotonic() < deadline:
            pass


def embed_in_background(app: App, is_stopped: Callable[[], bool], *, threads: int = 1) -> None:
    """Downloads the model and embeds every backlog. A large one becomes a job, to show progress.

    A missing model is no error here: each search reports it, and so does the status.
    """
    with suppress(Conflict):
        app.embedder.fetch(_until(is_stopped))
    is_resting = _is_resting(app, _EMBEDDING_JOB)
    report: OnProgress | None = None
    with suppress(Conflict), ExitStack() as job:
        while not is_stopped() and _embed_a_round(app, threads, only_small=is_resting):
            # Only after a round, or a model that does not work would leave a job at each try.
            if not (report or is_resting) and _has_large_backlog(app.searchers):
                report = job.enter_context(_reporting(app, _EMBEDDING_JOB, is_stopped))
            if report:
                report(_EMBEDDING_LABEL, _share_embedded(app))
            time.sleep(0.01)  # Lets a command that waits for the lock have it.


def fetch_reranker_in_background(app: App, is_stopped: Callable[[], bool]) -> None:
    """Works like `fetch_reranker`, and ends quietly when it is stopped."""
    with suppress(Conflict):
        fetch_reranker(app, _until(is_stopped))


def fetch_reranker(app: App, on_progress: Callable[[float], None], *, insist: bool = False) -> None:
    """Downloads the reranker if it is missing, once there are notes or chats for it to rank."""
    if lacks_reranker(app):
        app.reranker.fetch(on_progress, insist=insist)


def lacks_reranker(app: App) -> bool:
    """Returns whether the reranker would be used if it were here."""
    if not app.reranker.is_missing() or app.embedder.problem():
        return False
    return any(searcher.progress()[1] for searcher in (app.notes.searcher, app.memories.searcher))


def embed_without_owner(app: App) -> None:
    """Does the owner's embedding until one starts or the user quits, unless a process does that."""
    last_quit = signature(app.home.quit_marker)

    def is_stopped() -> bool:
        return owner_is_alive(app.home) or signature(app.home.quit_marker) != last_quit

    with suppress(Timeout), _helper_lock(app).acquire(timeout=0):
        half_the_cores = max(1, (os.cpu_count() or 1) // 2)
        embed_in_background(app, is_stopped, threads=half_the_cores)


def leave_embedding_to_background(app: App) -> bool:
    """Has notes and chats embedded in the background if many wait, and returns whether so."""
    if not chosen_model(app.settings) or not _has_large_backlog(_long_searchers(app)):
        return False
    app.needs_embedding.set()
    if not (app.host or owner_is_alive(app.home) or _is_resting(app, _EMBEDDING_JOB)):
        with suppress(Timeout, OSError):
            with _helper_lock(app).acquire(timeout=0):
                pass
            start_in_background(app, "index", "--vectors")
    return True


def embedding_notices(app: App) -> list[str]:
    """Returns a notice of how far embedding is, while much of it remains."""
    if app.embedder.problem() or not _has_large_backlog(app.searchers):
        return []
    is_running = any(job.kind in (_EMBEDDING_JOB, "index") for job in app.jobs.running_now())
    will_run = app.host and not _is_resting(app, _EMBEDDING_JOB)
    remedy = "" if is_running or will_run else " `ideamine index` finishes it."
    share = _share_embedded(app)
    return [f"{_EMBEDDING_LABEL}: {share:.0%}. The rest is found by its words.{remedy}"]


def warm_up(app: App) -> None:
    """Loads the vectors, so that the next capture or search does not have to."""
    for searcher in app.searchers:
        with suppress(EmbedderUnavailable):
            searcher.warm_up()


def embed_all(
    app: App, searchers: Sequence[Searcher], on_progress: OnProgress, *, again: bool = False
) -> None:
    """Embeds these collections' whole backlogs on every core. Raises EmbedderUnavailable.

    With `again`, the vectors that they have are discarded first.
    """

    def embed() -> None:
        for searcher in searchers:
            if again:
                with searcher.collection.index.write() as db:
                    searcher.vectors.discard(db)
            while searcher.embed_a_batch(threads=os.cpu_count() or 1):
                waiting, total = searcher.progress()
                on_progress(f"Embedding {searcher.collection.name}", 1 - waiting / max(total, 1))

    app.embedder.fetch(lambda share: on_progress("Downloading the model", share), insist=True)
    app.home.create()
    # It polls often enough to catch the owner's short pause between two batches.
    with _embedding_lock(app).acquire(poll_interval=0.005):
        app.finder.when_current(embed)


def memory_index_lock(app: App) -> FileLock:
    """Returns the lock that an import holds, so that the owner leaves the indexing to it."""
    # One object for each process, so that its holder can call `refresh_memory`, which takes it too.
    return FileLock(app.home.work_folder() / "memory-index.lock", is_singleton=True)


def start_in_background(app: App, *arguments: str) -> None:
    """Runs one of our commands in a process of its own."""
    environment = {**os.environ, "IDEAMINE_HOME": str(app.home.folder)}
    start_detached(own_command(*arguments, windowed=True), environment)


@contextmanager
def _reporting(
    app: App, kind: str, is_stopped: Callable[[], bool] = lambda: False
) -> Iterator[OnProgress]:
    """Works like `as_a_job`. An end that `is_stopped` asks for is no cancel, and needs no rest."""
    last_report = 0.0
    with app.jobs.running(kind) as progress:

        def report(label: str, share: float) -> None:
            nonlocal last_report
            if time.monotonic() - last_report < _REPORT_SECONDS:
                return
            last_report = time.monotonic()
            if progress.is_cancelled() and not is_stopped():
                raise Conflict(
                    "Cancelled. `ideamine index` goes on from there.", on_page="Cancelled."
                )
            progress.report(f"{label}: {share:.0%}")

        yield report


def _until(is_stopped: Callable[[], bool]) -> Callable[[float], None]:
    """Returns what ends a download, at its next report of progress, once it is stopped."""

    def check(share: float) -> None:
        if is_stopped():
            raise Conflict("Stopped.")

    return check


def _embed_a_round(app: App, threads: int, *, only_small: bool) -> bool:
    """Embeds a batch of each collection, so that a new idea does not wait for a whole vault.

    Returns whether there was any. With `only_small`, a longer backlog is left.
    """
    had_work = False
    with suppress(EmbedderUnavailable, Timeout), _embedding_lock(app).acquire(timeout=0):
        for searcher in app.searchers:
            if not only_small or searcher.batches_waiting() < 2:
                had_work |= searcher.embed_a_batch(threads=threads)
    return had_work


def _long_searchers(app: App) -> list[Searcher]:
    return [app.entries.searcher, app.notes.searcher, app.memories.searcher]


def _has_large_backlog(searchers: Sequence[Searcher]) -> bool:
    return sum(searcher.progress()[0] for searcher in searchers) > _LARGE_BACKLOG


def _share_embedded(app: App) -> float:
    counts = [searcher.progress() for searcher in app.searchers]
    return 1 - sum(waiting for waiting, _ in counts) / max(sum(total for _, total in counts), 1)


def _is_resting(app: App, kind: str) -> bool:
    """Returns whether the user has cancelled the last job of this kind a short while ago."""
    for job in app.jobs.latest(1, kind):
        rest_began = job.ended or job.started
        is_recent = rest_began <= app.clock() < shift_time(rest_began, _REST_AFTER_CANCEL)
        return job.state == "cancelled" and is_recent
    return False


def _is_following_vault(app: App) -> bool:
    """Returns whether the owner can search the notes without a scan first."""
    with app.recall_index.read() as db:
        state = catalog.state(db)
        # A vault that is listed, with no note read yet, would look empty.
        is_only_listed = state.unread and not catalog.note_count(db)
    folder = app.notes.folder()
    if state.root != str(folder.root) or is_only_listed:
        return False
    # No change in `.obsidian` is watched for, so a change of its filters is noticed here.
    filters, _ = catalog.current_filters(folder, state)
    return state.is_away or filters == state.filters


def _catch_up(app: App, needs_vectors: bool) -> None:
    refresh_notes(app)
    refresh_memory(app)
    # A search downloads no model, and a few seconds would make no difference to a large backlog.
    if not needs_vectors or (not app.embedder.problem() and leave_embedding_to_background(app)):
        return
    with suppress(EmbedderUnavailable):
        for searcher in _long_searchers(app):
            if searcher.batches_waiting():  # Asked first, since embedding loads the model.
                embed_pending(app, searcher)


def _start_indexing_process(app: App) -> None:
    """Starts `ideamine index` in the background, unless a process is reading the vault already."""
    if _is_resting(app, _BACKGROUND_JOB):
        return
    with suppress(Timeout):
        with _vault_lock(app).acquire(timeout=0):
            pass
        start_in_background(app, "index", "--for-owner" if app.host else "--background")


def _embedding_lock(app: App) -> FileLock:
    """Returns the lock without which two processes would each embed the same chunks."""
    return FileLock(app.home.work_folder() / "embedding.lock")


def _helper_lock(app: App) -> FileLock:
    return FileLock(app.home.work_folder() / "embedding-helper.lock")


def _ideas_lock(app: App) -> FileLock:
    return FileLock(app.home.work_folder() / "ideas-index.lock")


def _vault_lock(app: App) -> FileLock:
    return FileLock(app.home.work_folder() / "vault.lock")
