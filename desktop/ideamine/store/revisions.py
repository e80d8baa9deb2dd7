"""Records what a write has replaced in rows that have an `id`, and works out the way back."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from sqlite3 import Connection
from typing import Any

from ideamine.base.errors import Conflict
from ideamine.store.rows import Rows

CHANGED_SINCE = "That has been changed again since, so it was left as it is."


@dataclass(frozen=True)
class Revision:
    """A row before and after one write."""

    rows: Rows[Any]
    before: Any
    """None if the row is new."""
    after: Any
    """None if the row was deleted."""

    @property
    def id(self) -> str:
        return str((self.before or self.after).id)


def for_storing(db: Connection, rows: Rows[Any], records: Iterable[Any]) -> list[Revision]:
    """Returns the revisions that storing these records is about to make."""
    return [Revision(rows, rows.get(db, id=record.id), record) for record in records]


def inverses(db: Connection, revisions: Sequence[Revision]) -> list[Revision]:
    """Returns the writes that take these back, in their order, and makes none of them.

    Raises Conflict if one would overwrite a later change.
    """
    planned: dict[tuple[str, str], Any] = {}
    steps = []
    for revision in reversed(revisions):
        key = (revision.rows.table, revision.id)
        current = planned[key] if key in planned else revision.rows.get(db, id=revision.id)
        planned[key] = _reverted(revision, current)
        steps.append(Revision(revision.rows, current, planned[key]))
    return steps


def revert(db: Connection, revisions: Sequence[Revision]) -> None:
    """Puts rows back as they were, and deletes those that were new."""
    for step in inverses(db, revisions):
        if step.after:
            step.rows.put(db, step.after)
        else:
            step.rows.remove(db, id=step.id)


def _reverted(revision: Revision, current: Any) -> Any:
    """Returns the row without one revision. Fields that this did not set stay as they are now."""
    before, after = revision.before, revision.after
    if current == after:
        return before
    if not (before and after and current):
        raise Conflict(CHANGED_SINCE)
    names = [f.name for f in fields(before) if getattr(before, f.name) != getattr(after, f.name)]
    if any(getattr(current, name) != getattr(after, name) for name in names):
        raise Conflict(CHANGED_SINCE)
    return replace(current, **{name: getattr(before, name) for name in names})
