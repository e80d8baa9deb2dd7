"""The first page: what to do next, and what has been going on."""

from dataclasses import dataclass

from ideamine.app import indexing
from ideamine.app.context import App
from ideamine.app.memory import collections
from ideamine.app.memory.collections import Item
from ideamine.app.operation import Reply, operation
from ideamine.base.caller import Caller
from ideamine.base.clock import local_day, start_of_day
from ideamine.ideas.table import counts_by_day_created
from ideamine.memory import entries, reminders, table
from ideamine.memory.model import Memory
from ideamine.memory.reminders import Reminder
from ideamine.notes import catalog, usage
from ideamine.notes.vault import counts_by_day_edited

_DAYS = 14
_LISTED = 6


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
    """Ideas caught, chats had and notes last edited, the oldest day first."""
    to_resume: list[Item]
    chats: list[Memory]
    recalled: list[RecalledNote]
    reminders: list[Reminder]
    """Those that are due."""


@operation(internal=True)
def home(app: App, caller: Caller) -> Overview:
    """The numbers, two weeks of activity, and what waits for you."""
    now = app.clock()
    since = start_of_day(now, _DAYS - 1)

    def work() -> Overview:
        app.notes.usage.flush()
        with app.recall_index.read() as index, app.archive.read() as db:
            uses = usage.most_used(db, app.notes.key(), 3 * _LISTED)
            present, tiers = catalog.entries(index, uses), table.tier_counts(db)
            caught = counts_by_day_created(db, since)
            had = table.counts_by_day_updated(db, since)
            edited = counts_by_day_edited(index, since)
            saved = table.unfinished(db, limit=2)
            days = (str(local_day(start_of_day(now, back))) for back in reversed(range(_DAYS)))
            return Overview(
                numbers={
                    "notes": catalog.size(index),
                    "memories": sum(tiers.values()) - tiers["forgotten"],
                    "rules": entries.count_active_rules(db),
                },
                days=[Day(day, caught[day], had[day], edited[day]) for day in days],
                to_resume=list(map(collections.of_memory, saved)),
                chats=table.remembered(db, limit=_LISTED),
                recalled=[
                    RecalledNote(path, present[path].title, times)
                    for path, times in uses.items()
                    if path in present
                ][:_LISTED],
                reminders=[
                    each for each in reminders.still_open(db) if each.due and each.due <= now
                ],
            )

    return indexing.when_current(app, work, needs_vectors=False)
