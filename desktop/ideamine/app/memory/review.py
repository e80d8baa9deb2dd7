"""The weekly review: ideas and memories that are stale, cooling or unfinished."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

from ideamine.app.context import App
from ideamine.app.memory import items, memory_store
from ideamine.app.memory.items import Item
from ideamine.app.operation import Reply, operation
from ideamine.base.caller import Caller
from ideamine.base.clock import age, shift_time
from ideamine.base.text import clip
from ideamine.ideas import waiting
from ideamine.ideas.model import Idea
from ideamine.ideas.table import in_lanes
from ideamine.memory import decay, table
from ideamine.memory.review import REVIEWS, Reviewed, reviewed_since

Reason = Literal["stale", "fading", "unfinished"]

# An idea is stale after this long untouched, and what the user has kept stays away for as long.
_MONTH = timedelta(days=30)
# Begun work is unfinished after this long, and a memory is fading for this long before it is cold.
_WEEK = timedelta(days=7)
# Twenty in all, which at fifteen seconds each is five minutes.
_MAX_PER_REASON: dict[Reason, int] = {"unfinished": 5, "stale": 10, "fading": 5}


@dataclass(frozen=True)
class ReviewItem:
    item: Item
    reason: Reason
    why: str


@dataclass(frozen=True, kw_only=True)
class Review(Reply):
    due: list[ReviewItem]


@operation(tag="loop")
def review(app: App, caller: Caller) -> Review:
    """Up to twenty things to decide on. What you have kept stays away for a month."""
    with app.archive.read() as db:
        kept = reviewed_since(db, shift_time(app.clock(), -_MONTH))
    candidates = [*_due_ideas(app), *_due_memories(app)]
    candidates = [candidate for candidate in candidates if candidate.item.key not in kept]
    due = []
    for reason, limit in _MAX_PER_REASON.items():
        due += [candidate for candidate in candidates if candidate.reason == reason][:limit]
    if not due:
        return Review(due=[], message="Nothing needs a review.")
    lines = [
        f"{each.reason:<11}{each.item.name} {clip(each.item.title, 60)} ({each.why})"
        for each in due
    ]
    lines.append("The dashboard's weekly review goes through them by keyboard.")
    return Review(due=due, message="\n".join(lines))


@operation(tag="loop")
def keep_reviewed(app: App, caller: Caller, *, key: str, kept: bool = True) -> Reply:
    """Leave an idea or a memory out of the next reviews. A memory counts as used."""
    now = app.clock()
    with app.archive.write() as db:
        REVIEWS.remove(db, key=key)
        if kept:
            REVIEWS.put(db, Reviewed(key, now))
            if memory := table.by_id(db, key):
                table.store(db, decay.used(memory, now))
    return Reply()


def _due_ideas(app: App) -> Iterator[ReviewItem]:
    """Yields the open ideas that have rested too long and wait for nothing, the oldest first."""
    now = app.clock()
    a_week_ago = shift_time(now, -_WEEK)
    a_month_ago = shift_time(now, -_MONTH)

    def is_neglected(idea: Idea) -> bool:
        if idea.lane == "doing":
            return idea.updated < a_week_ago
        return idea.updated < a_month_ago

    with app.archive.read() as db:
        neglected = filter(is_neglected, in_lanes(db, ("doing", "do", "maybe", "inbox")))
        ready = sorted(waiting.ready(db, neglected, now), key=lambda idea: idea.updated)
    for idea in ready:
        reason: Reason = "unfinished" if idea.lane == "doing" else "stale"
        yield ReviewItem(items.from_idea(idea), reason, f"last touched {age(idea.updated, now)}")


def _due_memories(app: App) -> Iterator[ReviewItem]:
    """Yields the memories that were left with a next step, or are about to turn cold."""
    now = app.clock()
    current_decay = memory_store.current_decay(app)
    with app.archive.read() as db:
        memories = table.hot_or_warm(db)
    for memory in memories:
        if memory.next_steps and memory.last_used < shift_time(now, -_WEEK):
            why = f"left with a next step {age(memory.updated, now)}"
            yield ReviewItem(items.from_memory(memory), "unfinished", why)
            continue
        cold_from = current_decay.cold_from(memory)
        if cold_from and cold_from < shift_time(now, _WEEK):
            yield ReviewItem(items.from_memory(memory), "fading", "it turns cold within a week")
