"""Keeps the page in one of our windows alive, and tells when that has failed."""

import logging
import threading
import time
from collections.abc import Callable

_log = logging.getLogger(__name__)
# How long a page may take to log in. At login, a web view competes with every other program.
_START_SECONDS = 30
# One that fails more often than this would do so for good, and flicker meanwhile.
_MAX_RESTARTS = 3
_RESTARTS_WITHIN_SECONDS = 60


class Page:
    """A page works once it has logged in.

    A web view's own events prove nothing: they also come for its error page, or never come.
    """

    load: Callable[[str], object]
    """Opens a link, whatever state the web view is in. It is set along with the window."""
    end_renderer: Callable[[], object]
    """Ends the process that holds the page. `load` starts another. It is set along with that."""

    def __init__(
        self, new_link: Callable[[Callable[[], None]], str], on_change: Callable[[], None]
    ) -> None:
        """`new_link` takes what to call on the login. `on_change` follows `has_failed`."""
        self._new_link = new_link
        self._on_change = on_change
        self._lock = threading.RLock()
        self._is_settled = threading.Event()
        self._deadline: threading.Timer | None = None
        self._started_at = 0.0
        self._restarts: list[float] = []
        self._is_unloaded = False
        self.has_failed = False

    def start(self) -> str:
        """Returns the link to load. The page has failed for as long as its login is overdue."""
        deadline = threading.Timer(_START_SECONDS, lambda: self._settle(deadline, has_failed=True))
        deadline.daemon = True
        with self._lock:
            self._deadline = deadline
            self._started_at = time.monotonic()
            if not self.has_failed:
                self._is_settled.clear()
        deadline.start()
        return self._new_link(lambda: self._settle(deadline, has_failed=False))

    def unload(self) -> None:
        """Gives the page's memory back. Like `reload`, it runs on the window's thread."""
        self._is_unloaded = True
        self.end_renderer()

    def reload(self) -> None:
        """Opens a new link after `unload`."""
        self._is_unloaded = False
        self.load(self.start())

    def restart(self, cause: str, load: Callable[[str], object] | None = None) -> None:
        """Opens a new link after a crash, unless the page keeps crashing."""
        if self._is_unloaded:
            return
        _log.warning("The web view failed: %s", cause)
        now = time.monotonic()
        self._restarts = [at for at in self._restarts if now - at < _RESTARTS_WITHIN_SECONDS]
        if len(self._restarts) < _MAX_RESTARTS:
            self._restarts.append(now)
            try:
                (load or self.load)(self.start())
                return
            except Exception:  # Each toolkit fails in a way of its own.
                _log.warning("The web view could not be restarted.", exc_info=True)
        with self._lock:
            self._deadline = None
            self._settle(None, has_failed=True)

    def try_again(self) -> None:
        """Restarts a page that failed a while ago. Sleep or an update may have been the cause."""
        if self.has_failed and time.monotonic() - self._started_at >= _RESTARTS_WITHIN_SECONDS:
            self.restart("it still shows no page")

    def works(self) -> bool:
        """Waits while the page starts, since keys that are typed before that are lost."""
        self._is_settled.wait()
        return not self.has_failed

    def _settle(self, attempt: threading.Timer | None, *, has_failed: bool) -> None:
        if attempt:
            attempt.cancel()
        with self._lock:
            if attempt is not self._deadline:  # It has crashed since.
                return
            has_changed = has_failed != self.has_failed
            self.has_failed = has_failed
            self._is_settled.set()
        if has_changed:
            self._on_change()
