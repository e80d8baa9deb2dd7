"""A file tells the hook whether any reminder is open, as they also work with memory off."""

from ideamine.app.context import App
from ideamine.base.files import delete_file
from ideamine.memory import reminders
from ideamine.memory.reminders import Reminder


def refresh(app: App) -> list[Reminder]:
    """Gives the open reminders."""
    with app.archive.read() as db:
        waiting = reminders.still_open(db)
    if app.home.is_read_only():
        return waiting
    if waiting:
        app.home.reminders_marker.touch()
    else:
        delete_file(app.home.reminders_marker)
    return waiting
