"""The order of ideas, and how long each waited and was worked on. Pure functions."""

from collections.abc import Collection, Iterable, Sequence
from datetime import timedelta
from typing import Literal, NamedTuple

from ideamine.base.clock import parse_time, shifted
from ideamine.ideas.model import LANES, Idea, Lane, Size

_COST: dict[Size, int] = {"xs": 1, "s": 2, "m": 3, "l": 5, "xl": 8}
_NEWEST_FIRST = {"inbox", "done", "dropped", "removed"}

Name = Literal["inbox", "queued", "doing"]
_HOURS: dict[Size, float] = {"xs": 0.25, "s": 1, "m": 4, "l": 24, "xl": 72}


def place(
    lane: Lane, number: int, created: str, impact: int | None, size: Size | None
) -> tuple[float, int]:
    """The most value for the effort comes first, except in the lanes that nobody works from."""
    if lane in _NEWEST_FIRST:
        # Not by number alone, as each machine on a hub has a block of its own.
        return -parse_time(created).timestamp(), -number
    return -impact / _COST[size] if impact and size else 0, number


def place_in_lane(idea: Idea) -> tuple[float, int]:
    impact, size = (idea.triage.impact, idea.triage.size) if idea.triage else (None, None)
    return place(idea.lane, idea.number, idea.created, impact, size)


def in_queue_order(ideas: Iterable[Idea]) -> list[Idea]:
    return sorted(ideas, key=_place)


def _place(idea: Idea) -> tuple[int, tuple[float, int]]:
    return LANES.index(idea.lane), place_in_lane(idea)


def pick_next(ideas: Iterable[Idea], here: Collection[str]) -> Idea | None:
    """`do` before `maybe`, then the current project, then the most value for the effort."""
    return min(
        (idea for idea in ideas if idea.lane in ("do", "maybe")),
        key=lambda idea: (idea.lane != "do", idea.project not in here, place_in_lane(idea)),
        default=None,
    )


_PHASE_OF_STATUS: dict[str, Name] = {"inbox": "inbox", "triaged": "queued", "doing": "doing"}


class Phase(NamedTuple):
    phase: Name
    start: str
    end: str | None
    """None while it lasts."""
    estimated: bool


class _Turn(NamedTuple):
    at: str
    status: str
    estimated: bool = False


def phases_of(idea: Idea, moves: Sequence[tuple[str, str, str]]) -> list[Phase]:
    """From its moves here, each (when, from, to), and before those from its own dates."""
    first_status, until = (moves[0][1], moves[0][0]) if moves else (idea.status, idea.updated)
    turns = _before_history(idea, first_status, until)
    turns += [_Turn(at, status) for at, _, status in moves]
    if idea.status == "done" and all(turn.status != "doing" for turn in turns):
        # Nobody marked the start, so its size has to tell how long it took.
        hours = _HOURS[idea.triage.size if idea.triage else "s"]
        turns.insert(-1, _Turn(shifted(turns[-1].at, -timedelta(hours=hours)), "doing", True))
    if idea.lane == "skip":
        turns[-1] = turns[-1]._replace(status="skip")
    phases, start = [], idea.created
    for turn, following in zip(turns, [*turns[1:], None], strict=True):
        start = max(start, turn.at)
        end = max(start, following.at) if following else None
        if turn.status in _PHASE_OF_STATUS and (end != start or turn.status == "doing"):
            phases.append(Phase(_PHASE_OF_STATUS[turn.status], start, end, turn.estimated))
    return phases


def _before_history(idea: Idea, status: str, until: str) -> list[_Turn]:
    """The way to `status`, for an idea that came from a file."""
    turns = [_Turn(idea.created, "inbox")]
    if status == "inbox":
        return turns

    def dated(at: str | None, to: str, guess: str) -> _Turn:
        return _Turn(at, to) if at and at <= until else _Turn(guess, to, estimated=True)

    if idea.triage:
        turns.append(dated(idea.triage.at, "triaged", idea.created))
    if status == "doing" or (status != "triaged" and idea.started):
        turns.append(dated(idea.started, "doing", until))
    if status in ("done", "dropped"):
        turns.append(dated(idea.closed, status, until))
    return turns
