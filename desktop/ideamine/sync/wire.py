"""The messages between a machine and its hub.

Both sides validate all that they receive, since one bad change would reach every machine and stay
in its history.
"""

from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StrictInt

from ideamine.base.clock import normalized_time
from ideamine.base.limits import MAX_IDEA_NUMBER
from ideamine.ideas.changes import Change
from ideamine.ideas.model import NOTE_FIELD, Size, Status, Verdict

Name = Annotated[str, Field(min_length=1, max_length=64)]
Number = Annotated[StrictInt, Field(ge=1, le=MAX_IDEA_NUMBER)]
# By a repository's folder, what identifies it on any machine: its first commit and its origin.
Marks = dict[str, list[str]]

# A new idea must have each of these, and no later change may unset one.
_REQUIRED_FIELDS = ("number", "title", "text", "status", "created")


def _check_time_format(time: str) -> str:
    """Returns the time if it is in the stored form. Only that form sorts correctly as text."""
    if normalized_time(time) != time:
        raise ValueError("should be a time like 2026-09-01T09:00:00.000Z")
    return time


_StoredTime = Annotated[str, AfterValidator(_check_time_format)]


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


class _IdeaFields(_Strict):
    """The fields that a change may set. An unknown one is a later version's, and is passed on."""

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


def _check_change(change: Change) -> Change:
    """Returns the change if it is valid, and raises ValueError if not."""
    # A change holds each field as a pair: its value before, and its value after.
    old_values = {name: pair[0] for name, pair in change.fields.items()}
    _check_values(old_values)
    new_values = {name: pair[1] for name, pair in change.fields.items()}
    _check_values(new_values)

    # The first change of a purged idea has no fields left.
    is_new_idea = change.kind == "create" and bool(change.fields)
    for name in _REQUIRED_FIELDS:
        if (is_new_idea or name in new_values) and new_values.get(name) is None:
            raise ValueError(f"should give each of {', '.join(_REQUIRED_FIELDS)} a value")
    _check_time_format(change.at)
    if not (0 <= change.base < 2**31 and 0 < len(change.idea) <= 64):
        raise ValueError("should have a sound base and idea")
    return change


def _check_values(values: dict[str, Any]) -> None:
    _IdeaFields.model_validate(values)
    # Each note is a field of its own, so the model above cannot name it.
    for name, value in values.items():
        if name.startswith(NOTE_FIELD) and value is not None:
            _Note.model_validate(value)


_ValidChange = Annotated[Change, AfterValidator(_check_change)]


class Offer(BaseModel):
    """What a machine sends to its hub: its new changes, and how far it has read."""

    model_config = ConfigDict(defer_build=True)

    holder: Name
    """Names the machine's leases and claims."""
    cursor: str = ""
    """How far it has read the hub's history."""
    head: str = ""
    """The end of the hub's history after the machine's last changes went in."""
    changes: list[_ValidChange] = []
    next_number: Number = 1
    wants_numbers: bool = False
    repositories: Marks | None = None
    """Sent only when it has one that the hub's last list lacked."""
    repositories_digest: str = ""


class Answer(BaseModel):
    """What the hub sends back: the changes that the machine has not seen, and leased numbers."""

    model_config = ConfigDict(defer_build=True)

    start_over: bool = False
    """This is another hub, or an older copy of it. It stored nothing, and needs everything."""
    cursor: str = ""
    head: str = ""
    changes: list[_ValidChange] = []
    next_number: Number = 1
    numbers: list[Number] = []
    repositories: Marks | None = None
    repositories_digest: str = ""
