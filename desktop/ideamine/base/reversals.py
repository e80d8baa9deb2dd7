"""Remembers how to undo the latest changes that have no stored history, as those of ideas have."""

import threading
from collections.abc import Callable

from ideamine.base.errors import Conflict

# More than one sitting at the pages changes, also while chats record their decisions.
_MAX_KEPT = 300


class Reversals:
    """The undos that a running app offers, each under the change id of its request.

    They stay in its memory, since they may hold a token or words that no file may keep.
    """

    def __init__(self) -> None:
        self._steps: dict[str, Callable[[], object]] = {}
        self._lock = threading.Lock()

    def offer(self, change_id: str, step: Callable[[], object]) -> str:
        """Keeps the step that undoes a change, and returns the id by which to ask for it.

        A repeated request changes nothing, so the first one's step stays.
        """
        with self._lock:
            self._steps.setdefault(change_id, step)
            if len(self._steps) > _MAX_KEPT:
                del self._steps[next(iter(self._steps))]
        return change_id

    def run(self, change_id: str) -> None:
        """Takes a step. Asking again does nothing, unless it has failed."""
        with self._lock:
            step = self._steps.get(change_id)
            if step is None:
                raise Conflict("That can no longer be undone.")
            self._steps[change_id] = lambda: None
        # Outside the lock, for which an operation may be waiting in the middle of a transaction.
        try:
            step()
        except Exception:
            with self._lock:
                self._steps[change_id] = step
            raise
