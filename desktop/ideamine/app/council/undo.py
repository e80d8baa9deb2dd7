"""Writes the council's records so that a page can undo that."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from sqlite3 import Connection, IntegrityError
from typing import Any

from ideamine.app.context import App
from ideamine.app.memory import entry_store
from ideamine.app.operation import Reply
from ideamine.base.caller import Caller, new_id
from ideamine.base.errors import Conflict, NotFound
from ideamine.ideas.editor import Editor
from ideamine.ideas.undo import undo_action
from ideamine.memory import entries
from ideamine.store.revisions import CHANGED_SINCE, Revision, inverses
from ideamine.store.rows import Rows


@dataclass(frozen=True, kw_only=True)
class Undoable(Reply):
    """The reply of an operation whose change a page can take back."""

    action: str = ""
    """Identifies the change. It is empty if nothing has changed."""


@dataclass(frozen=True)
class Edit:
    """Writes rows in one transaction, and notes what they were. Ideas go through its `editor`."""

    editor: Editor
    changes: list[Revision] = field(default_factory=list)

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
            self.changes.append(Revision(rows, before, record))
            if rows is entries.ROWS:
                entries.store(self.db, record)
            else:
                rows.put(self.db, record)

    def remove(self, rows: Rows[Any], record_id: str) -> None:
        if before := rows.get(self.db, id=record_id):
            self.changes.append(Revision(rows, before, None))
            rows.remove(self.db, id=record_id)


@contextmanager
def editing(app: App, caller: Caller, verb: str = "update") -> Iterator[Edit]:
    """Opens a write transaction whose changes `reverse` can take back."""
    with app.editing(caller, verb) as editor:
        edit = Edit(editor)
        yield edit
    if edit.changes:
        app.reversals.offer(caller.change_id, lambda: _take_back(app, caller, edit.changes))
    _announce_entries(app, edit)


def _take_back(app: App, caller: Caller, changes: list[Revision]) -> None:
    """Undoes the caller's changes to rows, and with them those to ideas."""
    with app.editing(replace(caller, change_id=new_id()), "undo") as editor:
        edit = Edit(editor)
        try:
            for step in inverses(edit.db, changes):
                if step.after:
                    edit.put(step.rows, step.after)
                elif step.rows is entries.ROWS:
                    # The project's note and the index follow an entry's state, and miss a deletion.
                    edit.put(step.rows, replace(step.before, state="retracted"))
                else:
                    edit.remove(step.rows, step.id)
        except IntegrityError:
            raise Conflict(CHANGED_SINCE) from None
        with suppress(NotFound):  # It has changed no idea.
            undo_action(editor, action=caller.change_id)
    _announce_entries(app, edit)


def _announce_entries(app: App, edit: Edit) -> None:
    """Updates what is derived from the decisions that an edit has changed."""
    changed = [change.after for change in edit.changes if change.rows is entries.ROWS]
    if changed:
        entry_store.refresh_derived(app, {entry.project for entry in changed}, has_rules=False)
