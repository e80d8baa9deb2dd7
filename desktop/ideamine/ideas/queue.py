"""Pure functions on the order of the ideas in the queue."""

from collections.abc import Collection, Iterable
from datetime import date
from typing import NamedTuple

from ideamine.base.clock import parse_time
from ideamine.ideas import due
from ideamine.ideas.model import LANES, OPEN_LANES, Idea, Lane, Placement, Size

ARRANGED_LANES: tuple[Lane, ...] = (*OPEN_LANES, "skip")
"""The lanes in which due dates and the user's own order count."""
NEWEST_FIRST = {"inbox", "done", "dropped", "removed"}
"""Nobody picks work from these lanes, so they are not ordered by value."""
# The groups within a lane, in their order.
DUE, PLACED, OTHER = range(3)

EFFORT: dict[Size, int] = {"xs": 1, "s": 2, "m": 3, "l": 5, "xl": 8}
"""The relative effort of each size. Impact divided by effort is an idea's value."""


class SortFacts(NamedTuple):
    """What an idea's position depends on, besides its lane and its number."""

    created: str
    impact: int | None
    size: Size | None
    due: date | None
    placement: Placement | None


class SortKey(NamedTuple):
    """An idea's position in its lane."""

    group: int
    value: float
    """The due date, the rank, the value or the age, depending on the group."""
    number: int


def sort_key(lane: Lane, number: int, facts: SortFacts, today: date) -> SortKey:
    """Returns the key that orders ideas within a lane.

    First comes what is due, then what the user has placed, and then the most valuable or newest.
    """
    placement = facts.placement
    if lane in ARRANGED_LANES:
        is_overruled = placement and placement.despite_due == facts.due
        if facts.due and due.is_near(facts.due, today) and not is_overruled:
            return SortKey(DUE, facts.due.toordinal(), number)
        if placement:
            return SortKey(PLACED, placement.rank, number)
    if lane in NEWEST_FIRST:
        # Not by number alone, as each machine on a hub has a block of its own.
        return SortKey(OTHER, -parse_time(facts.created).timestamp(), -number)
    if facts.impact and facts.size in EFFORT:
        return SortKey(OTHER, -facts.impact / EFFORT[facts.size], number)
    return SortKey(OTHER, 0, number)


def in_queue_order(ideas: Iterable[Idea], today: date) -> list[Idea]:
    """Sorts ideas by lane, and within each lane by `sort_key`."""
    return sorted(ideas, key=lambda idea: (LANES.index(idea.lane), _key_in_lane(idea, today)))


def pick_next(ideas: Iterable[Idea], here: Collection[str], today: date) -> Idea | None:
    """Returns the idea to build next.

    That is the one due soonest, unless the user has put another above it. Otherwise `do` comes
    before `maybe`, and within the lane what the user put on top, then the projects in `here`, then
    the lane's order.
    """
    queued = [(_key_in_lane(idea, today), idea) for idea in ideas if idea.lane in ("do", "maybe")]
    first_keys = {
        min((key for key, idea in queued if idea.lane == lane), default=None)
        for lane in ("do", "maybe")
    }

    def priority(key: SortKey, idea: Idea) -> tuple[object, ...]:
        # One that is placed despite its date is no less due while it leads its lane.
        if key.group == DUE or (key in first_keys and due.is_near(idea.due, today)):
            return 0, idea.due, idea.lane != "do", key
        is_on_top = key.group == PLACED and key.value < 0
        return 1, idea.lane != "do", not (is_on_top or idea.project in here), key

    return min(queued, key=lambda pair: priority(*pair))[1] if queued else None


def _key_in_lane(idea: Idea, today: date) -> SortKey:
    impact, size = (idea.triage.impact, idea.triage.size) if idea.triage else (None, None)
    facts = SortFacts(idea.created, impact, size, idea.due, idea.placement)
    return sort_key(idea.lane, idea.number, facts, today)
