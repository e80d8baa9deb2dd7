"""Pure functions on the queue: the order of its ideas, and how long each spent in each phase."""

from collections.abc import Collection, Iterable, Sequence
from datetime import date, timedelta
from typing import Literal, NamedTuple

from ideamine.base.clock import parse_time, shift_time
from ideamine.ideas import due
from ideamine.ideas.model import LANES, OPEN_LANES, Idea, Lane, Placement, Size

PhaseName = Literal["inbox", "queued", "doing"]

ARRANGED_LANES: tuple[Lane, ...] = (*OPEN_LANES, "skip")
"""The lanes in which due dates and the user's own order count."""
# The groups within a lane, in their order.
DUE, PLACED, OTHER = range(3)

# The relative effort of each size. Impact divided by effort is an idea's value.
_EFFORT: dict[Size, int] = {"xs": 1, "s": 2, "m": 3, "l": 5, "xl": 8}
# Nobody picks work from these lanes, so they are not ordered by value.
_NEWEST_FIRST = {"inbox", "done", "dropped", "removed"}
# How long an idea is assumed to have taken if nobody marked its start.
_ESTIMATED_HOURS: dict[Size, float] = {"xs": 0.25, "s": 1, "m": 4, "l": 24, "xl": 72}
# Any other status ends the last phase and starts none.
_PHASE_OF_STATUS: dict[str, PhaseName] = {"inbox": "inbox", "triaged": "queued", "doing": "doing"}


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


class Phase(NamedTuple):
    """A stretch of time that an idea spent in the inbox, in the queue or being built."""

    phase: PhaseName
    start: str
    end: str | None
    """None while it lasts."""
    estimated: bool


class _Transition(NamedTuple):
    at: str
    status: str
    estimated: bool = False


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
    if lane in _NEWEST_FIRST:
        # Not by number alone, as each machine on a hub has a block of its own.
        return SortKey(OTHER, -parse_time(facts.created).timestamp(), -number)
    if facts.impact and facts.size:
        return SortKey(OTHER, -facts.impact / _EFFORT[facts.size], number)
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


def phases_of(idea: Idea, moves: Sequence[tuple[str, str, str]]) -> list[Phase]:
    """Returns an idea's phases in order.

    `moves` holds its changes of status as (time, old, new). The time before the first move is
    reconstructed from the idea's own dates.
    """
    transitions = _transitions(idea, moves)
    phases = []
    start = idea.created
    for transition, following in zip(transitions, [*transitions[1:], None], strict=True):
        # Estimates and the clocks of other machines can run backwards, and phases must not.
        start = max(start, transition.at)
        end = max(start, following.at) if following else None
        name = _PHASE_OF_STATUS.get(transition.status)
        # A wait that took no time is left out. Work is always shown.
        if name and (end != start or name == "doing"):
            phases.append(Phase(name, start, end, transition.estimated))
    return phases


def _key_in_lane(idea: Idea, today: date) -> SortKey:
    impact, size = (idea.triage.impact, idea.triage.size) if idea.triage else (None, None)
    facts = SortFacts(idea.created, impact, size, idea.due, idea.placement)
    return sort_key(idea.lane, idea.number, facts, today)


def _transitions(idea: Idea, moves: Sequence[tuple[str, str, str]]) -> list[_Transition]:
    """Returns each status that the idea has had, with the time at which it began."""
    if moves:
        first_move_at, first_status, _ = moves[0]
        transitions = _transitions_from_dates(idea, first_status, until=first_move_at)
    else:
        transitions = _transitions_from_dates(idea, idea.status, until=idea.updated)
    transitions += [_Transition(at, status) for at, _, status in moves]

    if idea.status == "done" and all(step.status != "doing" for step in transitions):
        # Nobody marked the start, so it is estimated from the idea's size.
        hours = _ESTIMATED_HOURS[idea.triage.size if idea.triage else "s"]
        started = shift_time(transitions[-1].at, -timedelta(hours=hours))
        transitions.insert(-1, _Transition(started, "doing", estimated=True))
    if idea.lane == "skip":
        # Its status is "triaged", but it is not waiting in the queue.
        transitions[-1] = transitions[-1]._replace(status="skip")
    return transitions


def _transitions_from_dates(idea: Idea, status: str, until: str) -> list[_Transition]:
    """Reconstructs from an imported idea's dates how it had reached `status` by `until`."""
    transitions = [_Transition(idea.created, "inbox")]
    if status == "inbox":
        return transitions

    def add(new_status: str, at: str | None, fallback: str) -> None:
        if at and at <= until:
            transitions.append(_Transition(at, new_status))
        else:
            transitions.append(_Transition(fallback, new_status, estimated=True))

    if idea.triage:
        add("triaged", idea.triage.at, fallback=idea.created)
    if status == "doing" or (status != "triaged" and idea.started):
        add("doing", idea.started, fallback=until)
    if status in ("done", "dropped"):
        add(status, idea.closed, fallback=until)
    return transitions
