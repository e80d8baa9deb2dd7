"""Undo for the pages' changes to the council's records.

What a request has replaced is kept only in the running app's memory, like the page's own list of
steps. So nothing that was deleted stays in a file.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, fields, replace
from sqlite3 import Connection, IntegrityError
from typing import Any

from ideamine.app.context import App
from ideamine.app.memory import entry_store
from ideamine.app.operation import Reply, operation
from ideamine.base.caller import Caller
from ideamine.base.errors import Conflict, NotFound
from ideamine.ideas.editor import Editor
from ideamine.ideas.undo import undo_action
from ideamine.memory import entries
from ideamine.store.rows import Rows

# The oldest is dropped. Each may hold a discovery with all its sources.
_MAX_KEPT_ACTIONS = 100
_CHANGED_SINCE = "That has been changed again since, so it was left as it is."


@dataclass(frozen=True, kw_only=True)
class Undoable(Reply):
    """The reply of an operation whose change a page can take back."""

    action: str = ""
    """Identifies the change. It is empty if nothing has changed."""


@dataclass(frozen=True)
class _RowChange:
    rows: Rows[Any]
    before: Any
    """None if the row is new."""
    after: Any
    """None if the row was deleted."""


@dataclass(frozen=True)
class Edit:
    """Writes rows in one transaction, and notes what they were. Ideas go through its `editor`."""

    editor: Editor
    changes: list[_RowChange] = field(default_factory=list)

    @property
    def db(self) -> Connection:
        return self.editor.db

    @property
    def action(self) -> str:
        """The value for `Undoable.action`."""
        return self.editor.action if self.changes else ""

    def put(self, rows: Rows[Any], *records: Any) -> None:
        for record in records:
            before = rows.get(self.db, id=record.id)
            if record == before:
                continue
            self.changes.append(_RowChange(rows, before, record))
            if rows is entries.ROWS:
                entries.store(self.db, record)
            else:
                rows.put(self.db, record)

    def remove(self, rows: Rows[Any], record_id: str) -> None:
        if before := rows.get(self.db, id=record_id):
            self.changes.append(_RowChange(rows, before, None))
            rows.remove(self.db, id=record_id)


@contextmanager
def editing(app: App, caller: Caller, verb: str = "update") -> Iterator[Edit]:
    """Opens a write transaction whose changes `undo_council` can take back."""
    with app.editing(caller, verb) as editor:
        edit = Edit(editor)
        yield edit
    if edit.changes:
        app.replaced_rows[caller.change_id] = edit.changes
        for action in list(app.replaced_rows)[:-_MAX_KEPT_ACTIONS]:
            app.replaced_rows.pop(action, None)
    _announce_entries(app, edit)


@operation(internal=True)
def undo_council(app: App, caller: Caller, *, action: str) -> Reply:
    """Take back a change to a candidate, a monitor, a source lane, evidence or a decision."""
    with app.editing(caller, "undo") as editor:
        if action not in app.replaced_rows:
            raise NotFound("That can no longer be undone.")
        edit = Edit(editor)
        try:
            for change in reversed(app.replaced_rows[action]):
                _take_back(edit, change)
        except IntegrityError:
            raise Conflict(_CHANGED_SINCE) from None
        with suppress(NotFound):  # It has changed no idea.
            undo_action(editor, action=action)
    app.replaced_rows.pop(action, None)
    _announce_entries(app, edit)
    return Reply(message="Undone.")


def _take_back(edit: Edit, change: _RowChange) -> None:
    """Reverts one row. Of an edited row, only the fields that the edit has set are reverted."""
    rows, before, after = change.rows, change.before, change.after
    current = rows.get(edit.db, id=(before or after).id)
    if not (before and after):
        if current != after:
            raise Conflict(_CHANGED_SINCE)
        if before:
            edit.put(rows, before)
        elif rows is entries.ROWS:
            # The project's note and the index follow an entry's state, and miss a deletion.
            edit.put(rows, replace(after, state="retracted"))
        else:
            edit.remove(rows, after.id)
        return
    names = [f.name for f in fields(before) if getattr(before, f.name) != getattr(after, f.name)]
    if not current or any(getattr(current, name) != getattr(after, name) for name in names):
        raise Conflict(_CHANGED_SINCE)
    edit.put(rows, replace(current, **{name: getattr(before, name) for name in names}))


def _announce_entries(app: App, edit: Edit) -> None:
    """Updates what is derived from the decisions that an edit has changed."""
    changed = [change.after for change in edit.changes if change.rows is entries.ROWS]
    if changed:
        entry_store.refresh_derived(app, {entry.project for entry in changed}, has_rules=False)
