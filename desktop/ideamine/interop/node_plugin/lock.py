"""The lock that the Node plugin holds while it writes ideas.json: a folder named `.lock`."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ideamine.base.errors import Conflict

# An older lock is taken to be left over from a crash.
_STALE_SECONDS = 5
# Longer than that, so that a lock which is left over is broken before the wait ends.
_TIMEOUT_SECONDS = 8
_RETRY_SECONDS = 0.03


@contextmanager
def node_lock(home: Path) -> Iterator[None]:
    """Holds the Node plugin's lock on a home folder. Raises Conflict if it stays taken."""
    lock = home / ".lock"
    deadline = time.monotonic() + _TIMEOUT_SECONDS
    while not _try_to_acquire(lock):
        if time.monotonic() > deadline:
            raise Conflict(f"{lock} stays locked. Delete it if the Node plugin is not running.")
        time.sleep(_RETRY_SECONDS)
    try:
        yield
    finally:
        with suppress(FileNotFoundError):
            lock.rmdir()


def _try_to_acquire(lock: Path) -> bool:
    """Returns whether it got the lock. A stale one is removed for the next attempt."""
    try:
        lock.mkdir()
    except FileExistsError:
        with suppress(FileNotFoundError):
            # A lock from the future is stale too: the clock may have been set back.
            if abs(time.time() - lock.stat().st_mtime) > _STALE_SECONDS:
                lock.rmdir()
        return False
    return True
