"""The dashboard's home page: what to do next, and what has been going on."""

from dataclasses import dataclass
from sqlite3 import Connection

from ideamine.app import indexing
from ideamine.app.context import App
from ideamine.app.memory import items
from ideamine.app.memory.items import Item
from ideamine.app.operation import Reply, operation
from ideamine.base.caller import Caller
from ideamine.base.clock import local_day, start_of_day
from ideamine.ideas.table import counts_by_day_created
from ideamine.memory import entries, reminders, table
from ideamine.memory.model import Memory
from ideamine.memory.reminders import Reminder
from ideamine.notes import catalog, usage
from ideamine.notes.catalog import counts_by_day_edited

_DAYS_CHARTED = 14
# The length of the lists of recent chats and of the most recalled notes.
_MAX_LISTED = 6
_MAX_TO_RESUME = 2


@dataclass(frozen=True)
class Day:
    day: str
    ideas: int
    chats: int
    notes: int


@dataclass(frozen=True)
class RecalledNote:
    path: str
    title: str
    times: int


@dataclass(frozen=True, kw_only=True)
class Overview(Reply):
    numbers: dict[str, int]
    days: list[Day]
    """Ideas captured, chats had and notes last edited, the oldest day first."""
    to_resume: list[Item]
    chats: list[Memory]
    recalled: list[RecalledNote]
    reminders: list[Reminder]
    """The reminders that are due."""


@operation(internal=True)
def home(app: App, caller: Caller) -> Overview:
    """The numbers, two weeks of activity, and what waits for you."""
    now = app.clock()
    return indexing.when_current(app, lambda: _overview(app, now), needs_vectors=False)


def _overview(app: App, now: str) -> Overview:
    app.notes.usage.flush()
    with app.recall_index.read() as index, app.archive.read() as db:
        tiers = table.tier_counts(db)
        return Overview(
            numbers={
                "notes": catalog.note_count(index),
                "memories": sum(tiers.values()) - tiers["forgotten"],
                "rules": entries.count_active_rules(db),
            },
            days=_activity_by_day(db, index, now),
            to_resume=list(map(items.from_memory, table.unfinished(db, _MAX_TO_RESUME))),
            chats=table.remembered(db, limit=_MAX_LISTED),
            recalled=_most_recalled(app, db, index),
            reminders=[reminder for reminder in reminders.still_open(db) if reminder.is_due(now)],
        )


def _activity_by_day(db: Connection, index: Connection, now: str) -> list[Day]:
    since = start_of_day(now, _DAYS_CHARTED - 1)
    ideas = counts_by_day_created(db, since)
    chats = table.counts_by_day_updated(db, since)
    notes = counts_by_day_edited(index, since)
    days = (str(local_day(start_of_day(now, back))) for back in reversed(range(_DAYS_CHARTED)))
    return [Day(day, ideas[day], chats[day], notes[day]) for day in days]


def _most_recalled(app: App, db: Connection, index: Connection) -> list[RecalledNote]:
    # More than are listed, since some of them may have been deleted.
    uses = usage.most_used(db, app.notes.key(), 3 * _MAX_LISTED)
    notes = catalog.entries(index, uses)
    existing = [path for path in uses if path in notes]
    return [RecalledNote(path, notes[path].title, uses[path]) for path in existing[:_MAX_LISTED]]
