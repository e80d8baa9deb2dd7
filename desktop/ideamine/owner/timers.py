"""Runs work in the background, on a timer or from a queue, and reports its failures."""

import logging
import threading
from collections.abc import Callable
from queue import SimpleQueue

from ideamine.base import activity
from ideamine.base.errors import IdeamineError
from ideamine.base.home import Home

_log = logging.getLogger(__name__)
# Work that has failed waits at least this long, however often it normally runs.
_RETRY_SECONDS = 10.0


class Timers:
    """Repeats work. Each has its own thread, so that a slow one holds up no other."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._threads: list[threading.Thread] = []
        self._last_failure = ""
        self.stopping = threading.Event()

    def every(self, seconds: float, work: Callable[[], object], *, after: float = 0) -> None:
        """Runs `work` now or `after` a while, and again `seconds` after each run."""

        def repeat() -> None:
            delay = after
            while not self.stopping.wait(delay):
                if self.run_now(work):
                    delay = seconds
                else:
                    delay = max(seconds, _RETRY_SECONDS)

        thread = threading.Thread(target=repeat, name="timer", daemon=True)
        self._threads.append(thread)
        thread.start()

    def run_now(self, work: Callable[[], object]) -> bool:
        """Runs `work` here, and returns whether it succeeded. A failure is logged, not raised."""
        try:
            work()
        except Exception as error:
            is_expected = isinstance(error, IdeamineError | OSError)
            if is_expected:
                failure = str(error)
            else:
                failure = f"{type(error).__name__}; see {self._home.log}"
            # A failure that repeats on every run is reported once, in the log and in `status`.
            if failure != self._last_failure:
                self._last_failure = failure
                _log.error("%s", failure, exc_info=not is_expected)
                activity.record(self._home, "error", failure)
            return False
        return True

    def stop(self) -> None:
        """Ends the timers, and waits a little for work that is still running."""
        self.stopping.set()
        for thread in self._threads:
            thread.join(timeout=3)


class WorkQueue:
    """Runs work that its caller must not wait for, in order, on one thread.

    What is added before `start` waits for it.
    """

    def __init__(self, name: str, timers: Timers) -> None:
        self._timers = timers
        self._queue: SimpleQueue[Callable[[], object]] = SimpleQueue()
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)

    def add(self, work: Callable[[], object]) -> None:
        self._queue.put(work)

    def start(self) -> None:
        self._thread.start()

    def _run(self) -> None:
        while True:
            self._timers.run_now(self._queue.get())
