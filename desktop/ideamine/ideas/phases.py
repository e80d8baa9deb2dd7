"""Reads from the history when each idea waited, was worked on, and was done.

Each change is read with what the idea was at that time, and never with what it is now. So a later
action leaves the past as it was, except that an undo takes its move out of the record.
"""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import groupby, pairwise
from sqlite3 import Connection
from typing import Literal, NamedTuple

from ideamine.base.clock import shift_time
from ideamine.ideas import changes
from ideamine.ideas.model import Fields, Triage

PhaseName = Literal["inbox", "queued", "doing"]

# How long an idea of each size is assumed to have taken if nobody marked its start.
_ESTIMATED_HOURS = {"xs": 0.25, "s": 1, "m": 4, "l": 24, "xl": 72}
# Any other lane ends the last phase and starts none.
_PHASE_OF_LANE: dict[str, PhaseName] = {
    "inbox": "inbox",
    "do": "queued",
    "maybe": "queued",
    "doing": "doing",
}
# The fields from which a lane follows, and the dates with which an import may have come.
_FIELDS = ("status", "triage", "started", "closed")
# In the order of `changes.replay`. Texts are left in the database, since there may be 100,000.
_SELECT = f"""
    SELECT uid, created, kind, verb, at,
        json_extract(fields, {", ".join(f"'$.{name}'" for name in _FIELDS)})
    FROM ideas JOIN changes ON changes.idea = uid
    WHERE lane != 'removed' ORDER BY uid, base, at, changes.id
"""


class Phase(NamedTuple):
    """A stretch of time that an idea spent in the inbox, in the queue or being built."""

    phase: PhaseName
    start: str
    end: str | None
    """None while it lasts."""
    estimated: bool


class Finish(NamedTuple):
    """A stretch of time for which an idea was done."""

    start: str
    end: str | None
    """When it was reopened, or None."""


@dataclass
class Course:
    """What has happened to an idea, in order."""

    phases: list[Phase] = field(default_factory=list)
    """They follow each other, but an estimate of unmarked work lies over the end of its wait."""
    finishes: list[Finish] = field(default_factory=list)


class _Change(NamedTuple):
    kind: str
    verb: str
    at: str
    fields: dict[str, list[object]]


class _Arrival(NamedTuple):
    """An idea's arrival in a lane, and the size that it had then."""

    at: str
    lane: str
    size: str
    estimated: bool = False


def read_courses(db: Connection) -> dict[str, Course]:
    """Returns the course of each idea that is not removed, by its uid."""
    courses = {}
    for (uid, created), rows in groupby(db.execute(_SELECT), key=lambda row: (row[0], row[1])):
        history = (_read_change(*row[2:]) for row in rows)
        courses[uid] = _course(_arrivals(created, history))
    return courses


def _read_change(kind: str, verb: str, at: str, pairs: str) -> _Change:
    fields = {name: pair for name, pair in zip(_FIELDS, json.loads(pairs), strict=True) if pair}
    return _Change(kind, verb, at, fields)


def _arrivals(created: str, history: Iterable[_Change]) -> list[_Arrival]:
    """Returns each lane that an idea has been in, without the moves that were undone."""
    values: Fields = {}
    arrivals = [_Arrival(created, "inbox", _size(values))]
    moves = 0  # How many of the arrivals an undo can take back.
    for change in history:
        if change.kind == "create" and change.fields:
            values = {name: new for name, (_, new) in change.fields.items()}
            arrivals = list(_arrivals_before(change.at, created, values))
            moves = 0
            continue
        for name, (old, new) in change.fields.items():
            values[name] = changes.value_after(name, old, new, values.get(name), change.verb)
        lane = _lane(values)
        if lane == arrivals[-1].lane:
            continue
        # By the verb, since only the archive in which it was undone marks a change as that.
        if change.verb == "undo" and moves and lane == arrivals[-2].lane:
            arrivals.pop()
            moves -= 1
        else:
            arrivals.append(_Arrival(change.at, lane, _size(values)))
            moves += 1
    return arrivals


def _arrivals_before(until: str, created: str, values: Fields) -> Iterator[_Arrival]:
    """Reconstructs from the dates that an idea came with how it had got to its lane by `until`."""

    def arrival(lane: str, at: str | None, fallback: str) -> _Arrival:
        if at and at <= until:
            return _Arrival(at, lane, _size(values))
        return _Arrival(fallback, lane, _size(values), estimated=True)

    yield _Arrival(created, "inbox", _size(values))
    status = values.get("status")
    if status == "inbox":
        return
    if values.get("triage"):
        triage = Triage.from_json(values["triage"])
        yield arrival(triage.verdict, triage.at, fallback=created)
    if status == "doing" or (status != "triaged" and values.get("started")):
        yield arrival("doing", values.get("started"), fallback=until)
    if status in ("done", "dropped"):
        yield arrival(status, values.get("closed"), fallback=until)


def _lane(values: Fields) -> str:
    """Returns the lane that `Idea.lane` gives for these fields."""
    status: str = values.get("status") or "inbox"
    if status != "triaged":
        return status
    if not values.get("triage"):
        return "inbox"
    return values["triage"].get("verdict") or Triage().verdict


def _size(values: Fields) -> str:
    if not values.get("triage"):
        return "s"
    return values["triage"].get("size") or Triage().size


def _course(arrivals: list[_Arrival]) -> Course:
    course = Course()
    has_been_started = False
    for arrival, end in _stays(arrivals):
        start = arrival.at
        name = _PHASE_OF_LANE.get(arrival.lane)
        # A wait that took no time is left out. Work is always shown.
        if name and (end != start or name == "doing"):
            course.phases.append(Phase(name, start, end, arrival.estimated))
        has_been_started |= name == "doing"
        if arrival.lane == "done":
            course.finishes.append(Finish(start, end))
            if not has_been_started:
                course.phases.append(_estimated_work(arrival, course.phases))
    return course


def _stays(arrivals: list[_Arrival]) -> Iterator[tuple[_Arrival, str | None]]:
    """Yields each arrival with the end of its stay. A move within the queue is no new stay."""
    stays = arrivals[:1]
    for previous, arrival in pairwise(arrivals):
        if not _PHASE_OF_LANE.get(previous.lane) == _PHASE_OF_LANE.get(arrival.lane) == "queued":
            # Estimates and the clocks of other machines can run backwards, and phases must not.
            stays.append(arrival._replace(at=max(arrival.at, stays[-1].at)))
    ends = [stay.at for stay in stays[1:]]
    return zip(stays, [*ends, None], strict=True)


def _estimated_work(finish: _Arrival, earlier: list[Phase]) -> Phase:
    """Estimates by an idea's size when its work began. That stays within the wait before it."""
    start = finish.at
    if earlier and earlier[-1].end == finish.at:
        hours = _ESTIMATED_HOURS.get(finish.size, _ESTIMATED_HOURS["s"])
        start = max(earlier[-1].start, shift_time(finish.at, -timedelta(hours=hours)))
    return Phase("doing", start, finish.at, estimated=True)
