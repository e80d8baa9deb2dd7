"""The weekly review: ideas and memories that are stale, cooling or unfinished."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Literal

from ideamine.app.arguments import Names
from ideamine.app.context import App
from ideamine.app.memory import items, memory_store
from ideamine.app.memory.items import Item
from ideamine.app.operation import Reply, operation
from ideamine.base.caller import Caller
from ideamine.base.clock import age, shift_time
from ideamine.base.text import clip
from ideamine.ideas import changes, waiting
from ideamine.ideas.model import OPEN_LANES, Idea, Lane
from ideamine.ideas.table import by_uids, in_lanes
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
    text: str
    """An idea's text, or a memory's summary."""
    lane: Lane | None = None
    queue: Literal["do", "maybe"] | None = None
    """The lane to which an idea goes back if its work is put off."""


@dataclass(frozen=True, kw_only=True)
class Review(Reply):
    due: list[ReviewItem]
    total: int
    """How many are due, including those that are left for a later review."""


@operation(tag="loop")
def review(app: App, caller: Caller, *, among: Names | None = None, without: Names = ()) -> Review:
    """Up to twenty things to decide on. What you have kept stays away for a month.

    `among` tells which of these keys are still due. `without` leaves keys out.
    """
    with app.archive.read() as db:
        left_out = reviewed_since(db, shift_time(app.clock(), -_MONTH)).union(without)
    candidates = [*_due_ideas(app, among), *_due_memories(app, among)]
    candidates = [candidate for candidate in candidates if candidate.item.key not in left_out]
    due = []
    for reason, limit in _MAX_PER_REASON.items():
        alike = [candidate for candidate in candidates if candidate.reason == reason]
        due += alike[:limit] if among is None else alike
    if not due:
        return Review(due=[], total=0, message="Nothing needs a review.")
    lines = [
        f"{each.reason:<11}{each.item.name} {clip(each.item.title, 60)} ({each.why})"
        for each in due
    ]
    if len(candidates) > len(due):
        lines.append(f"… and {len(candidates) - len(due):,} more")
    lines.append("The dashboard's weekly review goes through them by keyboard.")
    return Review(due=due, total=len(candidates), message="\n".join(lines))


@operation(tag="loop")
def keep_reviewed(app: App, caller: Caller, *, key: str, kept: bool = True) -> Reply:
    """Leave an idea or a memory out of the next reviews. A memory counts as used."""
    now = app.clock()
    with app.archive.write() as db:
        was_kept = key in reviewed_since(db, shift_time(now, -_MONTH))
        memory = table.by_id(db, key)
        if not kept:
            REVIEWS.remove(db, key=key)
        elif not was_kept:
            REVIEWS.put(db, Reviewed(key, now))
            if memory:
                table.store(db, decay.used(memory, now))

    def revert() -> None:
        with app.archive.write() as db:
            REVIEWS.remove(db, key=key)
            current = table.by_id(db, key)
            # Or it would not be due again. A use since then still counts.
            if memory and current and current.last_used == now:
                unused = replace(current, last_used=memory.last_used, uses=memory.uses)
                table.store(db, replace(unused, tier=memory.tier))

    if kept:
        app.reversals.offer(caller.change_id, revert)
    return Reply()


def _due_ideas(app: App, among: Sequence[str] | None) -> Iterator[ReviewItem]:
    """Yields the open ideas that have rested too long and wait for nothing, the oldest first."""
    now = app.clock()
    a_week_ago = shift_time(now, -_WEEK)
    a_month_ago = shift_time(now, -_MONTH)

    def last_touched(idea: Idea) -> str:
        """A change that was undone does not count, and neither does its undo."""
        return standing_times.get(idea.uid, idea.updated)

    def is_neglected(idea: Idea) -> bool:
        if idea.lane == "doing":
            return last_touched(idea) < a_week_ago
        return idea.lane in OPEN_LANES and last_touched(idea) < a_month_ago

    with app.archive.read() as db:
        standing_times = changes.last_times_without_undone(db)
        ideas = in_lanes(db, OPEN_LANES) if among is None else by_uids(db, among)
        ready = sorted(waiting.ready(db, filter(is_neglected, ideas), now), key=last_touched)
    for idea in ready:
        is_maybe = idea.triage and idea.triage.verdict == "maybe"
        yield ReviewItem(
            items.from_idea(idea),
            reason="unfinished" if idea.lane == "doing" else "stale",
            why=f"last touched {age(last_touched(idea), now)}",
            text=idea.text,
            lane=idea.lane,
            queue="maybe" if is_maybe else "do",
        )


def _due_memories(app: App, among: Sequence[str] | None) -> Iterator[ReviewItem]:
    """Yields the memories that were left with a next step, or are about to turn cold."""
    now = app.clock()
    current_decay = memory_store.current_decay(app)
    with app.archive.read() as db:
        memories = table.hot_or_warm(db)
    for memory in memories:
        if among is not None and memory.id not in among:
            continue
        item = items.from_memory(memory)
        if memory.next_steps and memory.last_used < shift_time(now, -_WEEK):
            why = f"left with a next step {age(memory.updated, now)}"
            yield ReviewItem(item, "unfinished", why, memory.summary)
            continue
        cold_from = current_decay.cold_from(memory)
        if cold_from and cold_from < shift_time(now, _WEEK):
            yield ReviewItem(item, "fading", "it turns cold within a week", memory.summary)
