"""What a machine and its hub send each other. Either checks all that comes in, since one bad
change would reach every machine and stay in its history."""

from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StrictInt

from ideamine.base.clock import normalized_time
from ideamine.base.limits import HIGHEST_NUMBER
from ideamine.ideas.changes import Change
from ideamine.ideas.model import NOTE_FIELD, Size, Status, Verdict

Name = Annotated[str, Field(min_length=1, max_length=64)]
Number = Annotated[StrictInt, Field(ge=1, le=HIGHEST_NUMBER)]
Marks = dict[str, list[str]]

_NEVER_UNSET = ("number", "title", "text", "status", "created")


def _as_stored(time: str) -> str:
    if normalized_time(time) != time:
        raise ValueError("should be a time like 2026-09-01T09:00:00.000Z")
    return time


_StoredTime = Annotated[str, AfterValidator(_as_stored)]


class _Strict(BaseModel):
    model_config = ConfigDict(strict=True, defer_build=True)


class _Rating(_Strict):
    verdict: Verdict
    impact: Annotated[int, Field(ge=1, le=5)]
    size: Size
    model: str
    why: str = ""
    brief: str = ""
    at: _StoredTime | None = None
    by: str | None = None


class _Note(_Strict):
    at: _StoredTime
    text: str


class _Values(_Strict):
    """A field that is not named here is a later version's, and is passed along."""

    number: Number | None = None
    status: Status | None = None
    title: str | None = None
    text: str | None = None
    project: str | None = None
    source: str | None = None
    session: str | None = None
    host: str | None = None
    dup_of: str | None = None
    created: _StoredTime | None = None
    started: _StoredTime | None = None
    closed: _StoredTime | None = None
    removed: _StoredTime | None = None
    restored: _StoredTime | None = None
    tags: list[str] | None = None
    triage: _Rating | None = None
    extra: dict[str, Any] | None = None


def _sound(change: Change) -> Change:
    for side in (0, 1):
        values = {name: pair[side] for name, pair in change.fields.items()}
        _Values.model_validate(values)
        for note in (
            v for name, v in values.items() if name.startswith(NOTE_FIELD) and v is not None
        ):
            _Note.model_validate(note)
    is_whole = change.kind == "create" and change.fields
    if any(values.get(name) is None for name in _NEVER_UNSET if is_whole or name in values):
        raise ValueError(f"should give each of {', '.join(_NEVER_UNSET)} a value")
    _as_stored(change.at)
    if not (0 <= change.base < 2**31 and 0 < len(change.idea) <= 64):
        raise ValueError("should have a sound base and idea")
    return change


SoundChange = Annotated[Change, AfterValidator(_sound)]


class Offer(BaseModel):
    """From a machine."""

    model_config = ConfigDict(defer_build=True)

    holder: Name
    """Names the machine's leases and claims."""
    cursor: str = ""
    """How far it has read the hub's history."""
    head: str = ""
    """The end of the hub's history after the machine's last changes went in."""
    changes: list[SoundChange] = []
    next_number: Number = 1
    wants_numbers: bool = False
    repositories: Marks | None = None
    """Sent only when it has one that the hub's last list lacked."""
    repositories_digest: str = ""


class Answer(BaseModel):
    """From the hub."""

    model_config = ConfigDict(defer_build=True)

    start_over: bool = False
    """This is another hub, or an older copy of it. It has taken nothing, and needs everything."""
    cursor: str = ""
    head: str = ""
    changes: list[SoundChange] = []
    next_number: Number = 1
    numbers: list[Number] = []
    repositories: Marks | None = None
    repositories_digest: str = ""
