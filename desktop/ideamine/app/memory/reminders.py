"""The operations that set, list and announce reminders."""

from dataclasses import dataclass, replace
from sqlite3 import Connection
from typing import Annotated

from pydantic import Field

from ideamine.app.context import App
from ideamine.app.operation import Reply, operation
from ideamine.base.caller import Caller
from ideamine.base.errors import Conflict, InvalidInput, NotFound
from ideamine.base.files import delete_file, write_file
from ideamine.base.projects import can_be_built_in
from ideamine.base.secrets import masked
from ideamine.base.text import clip
from ideamine.memory.model import id_for
from ideamine.memory.reminders import ROWS, Reminder, parse_reminder, still_open, to_announce
from ideamine.store import revisions


@dataclass(frozen=True, kw_only=True)
class Reminders(Reply):
    reminders: list[Reminder]


@operation()
def remind(
    app: App,
    caller: Caller,
    *,
    text: Annotated[str, Field(max_length=2_000)],
    when: str | None = None,
    replaces: str | None = None,
) -> Reminders:
    """Set a reminder. Its time stands at the start or the end of `text`, or in `when`.

    With `replaces`, the open reminder of that id changes, and keeps its time if there is no `when`.
    """
    if not text.strip():
        raise InvalidInput("Say what to remind you of.", field="text")
    former = None
    if replaces:
        with app.archive.read() as db:
            former = _require(db, replaces)
        if former.done:
            raise Conflict("That reminder is done by now. Set a new one.")
    if former and not (when or "").strip():
        reminder = replace(former, text=masked(text).strip())
    else:
        new_id = id_for(caller.change_id)[:6]
        reminder = parse_reminder(masked(text), when, id=new_id, now=app.clock())
        reminder = replace(reminder, session=caller.session)
        if former:
            reminder = replace(reminder, id=former.id, project=former.project)
        elif caller.project and can_be_built_in(caller.project):  # Not, say, the home folder.
            reminder = replace(reminder, project=caller.project)
    with app.archive.write() as db:
        _store(app, caller, db, reminder)
    refresh_marker(app)
    return Reminders(reminders=[reminder], message=f"⏰ {_format_row(reminder)}")


@operation()
def reminders(
    app: App, caller: Caller, *, done: str | None = None, reopen: str | None = None
) -> Reminders:
    """The open reminders, after marking one as `done` or reopening one."""
    now = app.clock()
    lines = []
    if done:
        lines.append(f"Done: {_set_done(app, caller, done, now).text}")
    elif reopen:
        lines.append(f"Reopened: {_set_done(app, caller, reopen, None).text}")
    waiting = refresh_marker(app)
    lines += [_format_row(reminder, is_due=reminder.is_due(now)) for reminder in waiting]
    if not waiting:
        lines.append("No open reminders.")
    return Reminders(reminders=waiting, message="\n".join(lines))


@operation(internal=True)
def announce_reminders(app: App, caller: Caller) -> Reminders:
    """The reminders that have come due, for the tray to show. Each is returned once."""
    now = app.clock()
    with app.archive.read() as db:
        due = to_announce(db, now)
    if due:
        with app.archive.write() as db:
            ROWS.put(db, *(replace(reminder, notified=now) for reminder in due))
    return Reminders(reminders=due)


def refresh_marker(app: App) -> list[Reminder]:
    """Has the marker file exist exactly while a reminder is open. Returns the open ones.

    With memory off, the hook goes by that file, and so need not open the archive.
    """
    with app.archive.read() as db:
        waiting = still_open(db)
    if app.home.is_read_only():
        return waiting
    if not waiting:
        delete_file(app.home.reminders_marker)
    elif not app.home.reminders_marker.exists():
        write_file(app.home.reminders_marker, "")
    return waiting


def _set_done(app: App, caller: Caller, reminder_id: str, time: str | None) -> Reminder:
    """Marks a reminder as done at this time, or with None, as open."""
    with app.archive.write() as db:
        reminder = _require(db, reminder_id)
        _store(app, caller, db, replace(reminder, done=time))
    return reminder


def _require(db: Connection, reminder_id: str) -> Reminder:
    if reminder := ROWS.get(db, id=reminder_id):
        return reminder
    raise NotFound(f"No reminder {clip(reminder_id, 40)!r}. `ideamine remind` shows their ids.")


def _store(app: App, caller: Caller, db: Connection, reminder: Reminder) -> None:
    """Stores a reminder, so that the caller can undo that."""
    changes = revisions.for_storing(db, ROWS, [reminder])
    ROWS.put(db, reminder)

    def revert() -> None:
        with app.archive.write() as later:
            revisions.revert(later, changes)
        refresh_marker(app)

    app.reversals.offer(caller.change_id, revert)


def _format_row(reminder: Reminder, *, is_due: bool = False) -> str:
    when = reminder.when
    if is_due:
        when = f"due since {when}"
    return f"{reminder.id}  {reminder.text} · {when}"
