"""How other processes find the owner, the one process that serves an archive."""

import json
import sys
from dataclasses import dataclass, fields
from typing import Literal

from ideamine.base.errors import Conflict
from ideamine.base.home import Home

OwnerKind = Literal["tray", "serve", "background"]
"""`background` is a server that a slash command started. It makes way for the tray."""

PROOF_HEADER = "X-Ideamine-Proof"


class AlreadyRunning(Conflict):
    """Another process owns the archive."""


@dataclass(frozen=True)
class OwnerAddress:
    """The content of `owner.json`."""

    port: int
    token: str
    proof: str
    """The owner repeats this in its replies, which a stranger on its port could not."""
    pid: int
    kind: OwnerKind

    @property
    def url(self) -> str:
        """The base URL of the owner's server."""
        return f"http://127.0.0.1:{self.port}"


def owner_is_alive(home: Home) -> bool:
    """Returns whether the owner's lock is held. A pid proves nothing, since pids are reused."""
    # As the hook script asks. Loading `filelock` would take a fifth of a command's time.
    try:
        lock = home.owner_lock.open("rb")
    except OSError:
        return False  # Where we cannot open the lock, no owner of ours could.
    with lock:
        try:
            if sys.platform == "win32":
                import msvcrt

                msvcrt.locking(lock.fileno(), msvcrt.LK_NBLCK, 1)
                msvcrt.locking(lock.fileno(), msvcrt.LK_UNLCK, 1)
            else:
                import fcntl

                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except OSError as error:
            return isinstance(error, BlockingIOError | PermissionError)
    return False


def find_owner(home: Home) -> OwnerAddress | None:
    """Returns the address of the running owner, or None if there is none."""
    try:
        stored = json.loads(home.owner_json.read_bytes())
        address = OwnerAddress(**{field.name: stored[field.name] for field in fields(OwnerAddress)})
    except (OSError, ValueError, LookupError, TypeError):
        return None
    if not owner_is_alive(home):  # A crash leaves the file behind.
        return None
    return address
