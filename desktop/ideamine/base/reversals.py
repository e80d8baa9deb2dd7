"""Remembers how to undo the latest changes to settings, devices and the link to a hub."""

import threading
from collections.abc import Callable

from ideamine.base.caller import new_id
from ideamine.base.errors import Conflict

# A page offers the undo of one change for each of its rows.
_MAX_KEPT = 100


class Reversals:
    """The undos that a running app offers.

    They stay in its memory, since many hold a password or a token, which no page may get.
    """

    def __init__(self) -> None:
        self._steps: dict[str, Callable[[], object]] = {}
        self._lock = threading.Lock()

    def offer(self, step: Callable[[], object]) -> str:
        """Keeps the step that undoes a change, and returns the id by which to ask for it."""
        id = new_id()
        with self._lock:
            self._steps = dict([*self._steps.items(), (id, step)][-_MAX_KEPT:])
        return id

    def run(self, id: str) -> None:
        """Takes a step, once. One that fails can be tried again."""
        with self._lock:
            if id not in self._steps:
                raise Conflict("That was undone already, or ideamine has been restarted since.")
            self._steps[id]()
            del self._steps[id]
