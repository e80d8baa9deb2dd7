"""Reminders by time or by context."""

from dataclasses import dataclass, replace
from typing import Annotated

from pydantic import Field

from ideamine.app.context import App
from ideamine.app.operation import Reply, operation
from ideamine.base.caller import Caller
from ideamine.base.errors import NotFound
from ideamine.base.files import delete_file
from ideamine.base.projects import can_be_built_in
from ideamine.base.secrets import masked
from ideamine.base.text import clip
from ideamine.memory.model import id_for
from ideamine.memory.reminders import ROWS, Reminder, read, still_open, to_announce


def refresh_marker(app: App) -> list[Reminder]:
    """Gives the open reminders."""
    with app.archive.read() as db:
        waiting = still_open(db)
    if app.home.is_read_only():
        return waiting
    if waiting:
        app.home.reminders_marker.touch()
    else:
        delete_file(app.home.reminders_marker)
    return waiting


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
    """Set a reminder. Its time stands at the start or the end of `text`, or in `when`."""
    with app.archive.read() as db:
        former = ROWS.get(db, id=replaces)
    if former and not when:
        with app.archive.write() as db:
            ROWS.put(db, reworded := replace(former, text=masked(text).strip() or former.text))
        return Reminders(reminders=[reworded], message=f"⏰ {_row(reworded, '')}")
    reminder = read(masked(text), when, id=id_for(caller.change_id)[:6], now=app.clock())
    project = caller.project
    reminder = replace(
        reminder,
        project=project if project and can_be_built_in(project) else None,
        session=caller.session,
    )
    with app.archive.write() as db:
        if former:
            reminder = replace(reminder, id=former.id, project=former.project)
        ROWS.put(db, reminder)
    refresh_marker(app)
    return Reminders(reminders=[reminder], message=f"⏰ {_row(reminder, '')}")


@operation()
def reminders(
    app: App, caller: Caller, *, done: str | None = None, reopen: str | None = None
) -> Reminders:
    """The open reminders, after marking one as `done` or reopening one."""
    now, lines = app.clock(), []
    if typed := done or reopen:
        with app.archive.write() as db:
            if not (found := ROWS.get(db, id=typed)):
                raise NotFound(
                    f"No reminder {clip(typed, 40)!r}. `ideamine remind` shows their ids."
                )
            ROWS.put(db, replace(found, done=now if done else None))
        lines.append(f"{'Done' if done else 'Reopened'}: {found.text}")
    waiting = refresh_marker(app)
    lines += [_row(each, now) for each in waiting] or ["No open reminders."]
    return Reminders(reminders=waiting, message="\n".join(lines))


@operation(internal=True)
def announce_reminders(app: App, caller: Caller) -> Reminders:
    """For the tray: those that have come due, each once."""
    now = app.clock()
    with app.archive.read() as db:
        due = to_announce(db, now)
    if due:
        with app.archive.write() as db:
            ROWS.put(db, *(replace(each, notified=now) for each in due))
    return Reminders(reminders=due)


def _row(reminder: Reminder, now: str) -> str:
    is_due = reminder.due and reminder.due <= now
    return f"{reminder.id}  {reminder.text} · {'due since ' if is_due else ''}{reminder.when}"
