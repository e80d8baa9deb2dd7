"""Takes back a change to memory.

Memory keeps no history as ideas do, since a forgotten chat must leave none. So the way back is held
in the process that made the change, for as long as a page may offer it.
"""

import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from sqlite3 import Connection
from typing import Any, Generic, TypeVar

from ideamine.base.errors import Conflict
from ideamine.store.rows import Rows

# More than one sitting of the weekly review decides.
_MAX_ACTIONS = 100

_Record = TypeVar("_Record")


@dataclass(frozen=True)
class Revision(Generic[_Record]):
    """A row that has an `id`, before and after a change. It is new if `before` is None."""

    id: str
    before: _Record | None
    after: _Record


class UndoLog:
    """The function that takes back each of the latest actions, by its change id."""

    def __init__(self) -> None:
        self._reverts: dict[str, Callable[[], object]] = {}
        self._lock = threading.Lock()

    def offer(self, action: str, revert: Callable[[], object]) -> None:
        """Keeps the way back. A repeated request changes nothing, so the first one's stays."""
        with self._lock:
            self._reverts.setdefault(action, revert)
            if len(self._reverts) > _MAX_ACTIONS:
                del self._reverts[next(iter(self._reverts))]

    def undo(self, action: str) -> None:
        """Takes an action back, once. Raises Conflict if it cannot."""
        with self._lock:
            take_back = self._reverts.get(action)
            if take_back is None:
                raise Conflict("That can no longer be undone.")
            self._reverts[action] = lambda: None
        try:
            take_back()
        except Exception:
            self._reverts[action] = take_back
            raise


def revisions_for(db: Connection, rows: Rows[Any], records: Iterable[Any]) -> list[Revision[Any]]:
    """Returns the revisions that storing these records is about to make."""
    return [Revision(record.id, rows.get(db, id=record.id), record) for record in records]


def net_revisions(
    db: Connection, rows: Rows[Any], revisions: Iterable[Revision[_Record]]
) -> list[Revision[_Record]]:
    """Returns one revision for each row, from its first state to its last.

    Raises Conflict if a row has changed again since, as an undo would overwrite that.
    """
    by_id: dict[str, Revision[_Record]] = {}
    for revision in revisions:
        first = by_id.get(revision.id, revision)
        by_id[revision.id] = Revision(revision.id, first.before, revision.after)
    if any(rows.get(db, id=revision.id) != revision.after for revision in by_id.values()):
        raise Conflict("Not undone, since it has changed again meanwhile.")
    return list(by_id.values())


def revert(db: Connection, rows: Rows[Any], revisions: Iterable[Revision[Any]]) -> None:
    """Puts rows back as they were, and deletes those that were new."""
    for revision in net_revisions(db, rows, revisions):
        if revision.before is None:
            rows.remove(db, id=revision.id)
        else:
            rows.put(db, revision.before)
