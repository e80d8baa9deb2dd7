"""When texts get their vectors: in the owner's background, or while a command waits."""

import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from filelock import FileLock, Timeout

from ideamine.app.context import App
from ideamine.base.errors import NoMeaning
from ideamine.search.searcher import Searcher

OnProgress = Callable[[str, float], None]
"""Is told what is going on, and the share of it that is done."""

_LONE_COMMAND_SECONDS = 3


def keep_current(app: App, is_stopped: Callable[[], bool]) -> None:
    """For the owner's timer. Whatever is in the way shows in each search, and in the status."""

    def check(share: float) -> None:
        if is_stopped():
            raise NoMeaning("Stopped.")

    app.meaning.fetch(check)
    with suppress(NoMeaning, Timeout):
        while not is_stopped():
            with _lock(app).acquire(timeout=0):
                # In turns, so that a new idea does not wait for a whole vault.
                if not sum(searcher.embed_a_batch() for searcher in app.searchers):
                    break
            time.sleep(0.01)  # Lets a command that waits for the lock have it.
    for searcher in app.searchers:
        with suppress(NoMeaning):
            searcher.warm_up()


def freshen(app: App) -> None:
    """Before a search of the ideas, so that it finds what was saved a moment ago."""
    app.finder.when_current(lambda: catch_up(app, app.finder.searcher))


def catch_up(app: App, searcher: Searcher) -> None:
    with suppress(NoMeaning):
        # The owner embeds one batch at once, and leaves a longer backlog to its timer.
        if app.host and searcher.batches_waiting() != 1:
            return
        deadline = time.monotonic() + (0 if app.host else _LONE_COMMAND_SECONDS)
        while searcher.embed_a_batch(is_awaited=True) and time.monotonic() < deadline:
            pass


def complete(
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

    app.meaning.fetch(lambda share: on_progress("Downloading the model", share), insist=True)
    app.home.create()
    with _lock(app).acquire(poll_interval=0.005):
        app.finder.when_current(work)


def _lock(app: App) -> FileLock:
    """Two processes would each take the same chunks."""
    return FileLock(app.home.work_folder() / "embedding.lock")
