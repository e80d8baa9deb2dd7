"""The weekly review: what has gone stale, is fading or was left unfinished."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from itertools import islice
from typing import Literal

from ideamine.app.context import App
from ideamine.app.memory import collections, memory_store
from ideamine.app.memory.collections import Item
from ideamine.app.operation import Reply, operation
from ideamine.base.caller import Caller
from ideamine.base.clock import age, shifted
from ideamine.base.text import clip
from ideamine.ideas import waiting
from ideamine.ideas.table import in_lanes
from ideamine.memory import decay, table
from ideamine.memory.review import REVIEWS, Reviewed, reviewed_since

Reason = Literal["stale", "fading", "unfinished"]

_STALE, _WEEK = timedelta(days=30), timedelta(days=7)
# Twenty in all, which at fifteen seconds each is five minutes.
_MOST: dict[Reason, int] = {"unfinished": 5, "stale": 10, "fading": 5}


@dataclass(frozen=True)
class Due:
    item: Item
    reason: Reason
    why: str


@dataclass(frozen=True, kw_only=True)
class Review(Reply):
    due: list[Due]


@operation(tag="loop")
def review(app: App, caller: Caller) -> Review:
    """Up to twenty things to decide on. What you have kept stays away for a month."""
    with app.archive.read() as db:
        kept = reviewed_since(db, shifted(app.clock(), -_STALE))
    every = [each for each in (*_ideas(app), *_memories(app)) if each.item.key not in kept]
    due = [
        each
        for reason, most in _MOST.items()
        for each in islice((e for e in every if e.reason == reason), most)
    ]
    lines = [
        f"{each.reason:<11}{each.item.name} {clip(each.item.title, 60)} ({each.why})"
        for each in due
    ]
    if due:
        lines.append("The dashboard's weekly review goes through them by keyboard.")
    return Review(due=due, message="\n".join(lines) or "Nothing needs a review.")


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


def _ideas(app: App) -> Iterator[Due]:
    now = app.clock()
    stale, stalled = shifted(now, -_STALE), shifted(now, -_WEEK)
    with app.archive.read() as db:
        every = in_lanes(db, ("doing", "do", "maybe", "inbox"))
        old = (i for i in every if i.updated < (stalled if i.lane == "doing" else stale))
        ready = sorted(waiting.ready(db, old, now), key=lambda idea: idea.updated)
    for idea in ready:
        reason: Reason = "unfinished" if idea.lane == "doing" else "stale"
        yield Due(collections.of_idea(idea), reason, f"last touched {age(idea.updated, now)}")


def _memories(app: App) -> Iterator[Due]:
    now, pace = app.clock(), memory_store.decay_rate(app)
    with app.archive.read() as db:
        warm = table.hot_or_warm(db)
    for memory in warm:
        if memory.next_steps and memory.last_used < shifted(now, -_WEEK):
            why = f"left with a next step {age(memory.updated, now)}"
            yield Due(collections.of_memory(memory), "unfinished", why)
        elif (cold_from := pace.cold_from(memory)) and cold_from < shifted(now, _WEEK):
            yield Due(collections.of_memory(memory), "fading", "it turns cold within a week")
