"""The dashboard's home page: what to do next, and what has been going on."""

from dataclasses import dataclass
from sqlite3 import Connection

from ideamine.app import indexing
from ideamine.app.arguments import Limit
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
_RECENT_CHATS = 6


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
    to_resume_total: int
    chats: list[Memory]
    recalled: list[RecalledNote]
    recalled_total: int
    reminders: list[Reminder]
    """The reminders that are due."""


@operation(internal=True)
def home(app: App, caller: Caller, *, to_resume: Limit = 2, recalled: Limit = 6) -> Overview:
    """The numbers, two weeks of activity, and what waits for you. The arguments limit two lists."""
    now = app.clock()
    return indexing.when_current(
        app, lambda: _overview(app, now, to_resume, recalled), needs_vectors=False
    )


def _overview(app: App, now: str, max_to_resume: int, max_recalled: int) -> Overview:
    app.notes.usage.flush()
    with app.recall_index.read() as index, app.archive.read() as db:
        tiers = table.tier_counts(db)
        unfinished, unfinished_total = table.unfinished(db, max_to_resume or -1)
        recalled = _most_recalled(app, db, index)
        return Overview(
            numbers={
                "notes": catalog.note_count(index),
                "memories": sum(tiers.values()) - tiers["forgotten"],
                "rules": entries.count_active_rules(db),
            },
            days=_activity_by_day(db, index, now),
            to_resume=list(map(items.from_memory, unfinished)),
            to_resume_total=unfinished_total,
            chats=table.remembered(db, limit=_RECENT_CHATS),
            recalled=recalled[: max_recalled or None],
            recalled_total=len(recalled),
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
    uses = usage.most_used(db, app.notes.key())
    notes = catalog.entries(index, uses)
    return [RecalledNote(path, notes[path].title, uses[path]) for path in uses if path in notes]
