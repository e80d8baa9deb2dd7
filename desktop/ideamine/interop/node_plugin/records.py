"""The format of ideas.json: writing an idea as a record, and parsing and validating a file."""

import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, NotRequired

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    field_validator,
)
from typing_extensions import TypedDict  # pydantic refuses the standard one before Python 3.12.

from ideamine.base.clock import normalized_time
from ideamine.base.errors import InvalidInput
from ideamine.base.exports import CHECKSUM_KEY
from ideamine.base.text import clip, parse_json
from ideamine.ideas.model import LANES, Idea, Lane, Size, Status, Verdict

# Every derived uid depends on this, so it must never change.
_UID_NAMESPACE = uuid.UUID("8a1c6f0e-3b57-4d0a-9c7e-52f4d1b6a903")
# Any other top-level key belongs to another program, and is carried along.
_OWN_KEYS = {"version", "next_id", "ideas", "removed", "field_times", "rev", "ok", CHECKSUM_KEY}
# These are left out of a record when they are empty, not written as null.
_OPTIONAL_KEYS = ("session", "host", "started", "closed", "restored")
LISTED_DEFAULTS: dict[str, Any] = {"due": None, "attachments": []}
"""The keys that an idea has in every reply, but in a file only if they are set."""


class TriageRecord(TypedDict):
    """A rating in an idea's record."""

    verdict: Verdict
    impact: int
    size: Size
    model: str
    why: str
    brief: str
    at: NotRequired[str]
    by: NotRequired[str]


class NoteRecord(TypedDict):
    """A note in an idea's record."""

    at: str
    text: str


class AttachmentRecord(TypedDict):
    """A picture in an idea's record."""

    id: str
    name: str
    type: str
    bytes: int
    width: int
    height: int


class PlacementRecord(TypedDict):
    """Where the user has put an idea in its lane."""

    rank: float
    despite_due: NotRequired[str]


class SourceLinkRecord(TypedDict):
    """The same item in another tool."""

    label: str
    url: NotRequired[str]


class IdeaRecord(TypedDict):
    """An idea as in ideas.json, with its lane. Keys that other programs have added are kept."""

    id: int
    uid: str
    title: str
    text: str
    status: Status
    lane: Lane
    tags: list[str]
    project: str | None
    source: str | None
    created: str
    updated: str
    triage: TriageRecord | None
    notes: list[NoteRecord]
    session: NotRequired[str]
    host: NotRequired[str]
    started: NotRequired[str]
    closed: NotRequired[str]
    restored: NotRequired[str]
    dup_of: NotRequired[int]
    snoozed_until: NotRequired[str]
    waits_on: NotRequired[list[str]]
    due: str | None
    attachments: list[AttachmentRecord]
    placed: NotRequired[PlacementRecord]
    source_link: NotRequired[SourceLinkRecord]
    github: NotRequired[dict[str, Any]]


def derived_uid(*parts: object) -> str:
    """Returns a uid that is the same on every machine that starts from the same parts."""
    return str(uuid.uuid5(_UID_NAMESPACE, "\n".join(map(str, parts))))


def to_record(idea: Idea) -> dict[str, Any]:
    """Returns an idea as a record of ideas.json."""
    record = {
        "id": idea.number,
        "title": idea.title,
        "text": idea.text,
        "status": idea.status,
        "tags": list(idea.tags),
        "project": idea.project,
        "source": idea.source,
        "created": idea.created,
        "updated": idea.updated,
        "triage": idea.triage and idea.triage.to_json(),
        "notes": [note.to_json() for note in idea.notes],
    }
    for key in _OPTIONAL_KEYS:
        if value := getattr(idea, key):
            record[key] = value
    if idea.dup_of_number:
        record["dup_of"] = idea.dup_of_number
    return {**record, **idea.extra, "uid": idea.uid}


def to_listed_record(idea: Idea) -> dict[str, Any]:
    """Returns an idea as replies have it."""
    record = to_record(idea)
    unset = {key: value for key, value in LISTED_DEFAULTS.items() if key not in record}
    pictures = [picture.to_json() for picture in idea.attachments]
    return {**record, **unset, "attachments": pictures, "lane": idea.lane}


def _normalize_word(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


Time = Annotated[str, AfterValidator(normalized_time)]
# Well within the integers that JavaScript holds exactly.
_Number = Annotated[int, Field(ge=1, lt=10**15)]
_AnyCase = BeforeValidator(_normalize_word)


class _KeepsUnknownKeys(BaseModel):
    model_config = ConfigDict(extra="allow", defer_build=True)


class _Triage(_KeepsUnknownKeys):
    verdict: Annotated[Verdict, _AnyCase]
    impact: Annotated[int, Field(ge=1, le=5)] | None = None
    size: Annotated[Size | None, _AnyCase] = None
    model: str | None = None
    why: str | None = None
    brief: str | None = None
    at: Time | None = None
    by: str | None = None


class _Note(_KeepsUnknownKeys):
    at: Time | None = None
    text: str


class Record(_KeepsUnknownKeys):
    """An idea as read from a file. Only `text` is required, so that one can be added by hand."""

    id: _Number | None = None
    uid: Annotated[str, Field(min_length=1, max_length=64)] | None = None
    title: str | None = None
    text: str
    status: Annotated[Status, _AnyCase] = "inbox"
    tags: list[str] = Field(default_factory=list)
    project: str | None = None
    source: str | None = None
    session: str | None = None
    host: str | None = None
    created: Time | None = None
    updated: Time | None = None
    started: Time | None = None
    closed: Time | None = None
    restored: Time | None = None
    dup_of: _Number | None = None
    triage: _Triage | None = None
    notes: list[_Note] = Field(default_factory=list)

    @field_validator("tags", "notes", mode="before")
    @classmethod
    def _null_is_empty(cls, value: object) -> object:
        return [] if value is None else value

    @property
    def identity(self) -> str:
        """The record's uid, or else one that is derived from its content."""
        return self.uid or derived_uid(self.id, self.created or self.text)

    @property
    def unknown_keys(self) -> dict[str, Any]:
        """The keys that other programs have added."""
        extra = dict(self.model_extra or {})
        # `ls --json` adds the lane, which follows from the rest.
        if extra.get("lane") in LANES:
            del extra["lane"]
        for key, value in LISTED_DEFAULTS.items():
            if key in extra and extra[key] == value:
                del extra[key]
        return extra


class Removal(BaseModel):
    """The record that an idea was removed or purged."""

    model_config = ConfigDict(defer_build=True)

    uid: str
    at: Time
    purged: bool = False


class _File(BaseModel):
    model_config = ConfigDict(defer_build=True)

    version: Annotated[int, Field(le=1)] = 1
    next_id: Annotated[int, Field(lt=10**15)] | None = None
    rev: int | None = None
    ideas: list[Record]
    removed: list[Removal] = Field(default_factory=list)
    field_times: dict[str, dict[str, str]] = Field(default_factory=dict)


@dataclass(frozen=True)
class IdeasFile:
    """The validated content of a file like ideas.json."""

    records: list[Record] = field(default_factory=list)
    next_id: int = 1
    rev: int = 0
    removals: Mapping[str, Removal] = field(default_factory=dict)
    """By uid. Being absent from `records` removes nothing."""
    field_times: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    other_keys: Mapping[str, Any] = field(default_factory=dict)


def parse(data: bytes, name: str) -> IdeasFile:
    """Parses a file's bytes. Raises InvalidInput, naming the place, unless all of it is valid."""
    if not data.strip():
        return IdeasFile()
    try:
        content = parse_json(data)
    except UnicodeDecodeError:
        raise InvalidInput(f"{name} is not UTF-8 text. Save it as UTF-8.") from None
    except ValueError as error:
        raise InvalidInput(f"{name} is not valid JSON ({error}). Fix it there.") from None
    return from_json(content, name)


def from_json(content: Any, name: str) -> IdeasFile:
    """Validates parsed JSON as `parse` does. `name` is what messages call the file."""
    if not (isinstance(content, dict) and isinstance(content.get("ideas"), list)):
        raise InvalidInput(f'{name} has no "ideas" list. Give a file like ideas.json.')
    try:
        file = _File.model_validate(content)
    except ValidationError as error:
        raise InvalidInput(f"{name}: {_first_problem(error, content)}. Fix it there.") from None
    records: dict[str, Record] = {}
    for record in file.ideas:
        if record.identity in records and not (record.uid or record.id):
            record.uid = derived_uid(record.identity, len(records))  # The same words, typed again.
        earlier = records.setdefault(record.identity, record)
        if earlier != record:
            raise InvalidInput(
                f"{name} has two versions of one idea (#{earlier.id} and #{record.id}). "
                'Delete one, or take "uid", "id" and "created" out of the one that is new.'
            )
    return IdeasFile(
        records=list(records.values()),
        next_id=max([file.next_id or 1, *((record.id or 0) + 1 for record in file.ideas)]),
        rev=file.rev or 0,
        removals={removal.uid: removal for removal in file.removed},
        field_times=file.field_times,
        other_keys={key: value for key, value in content.items() if key not in _OWN_KEYS},
    )


def _first_problem(error: ValidationError, content: dict[str, Any]) -> str:
    """Describes the first validation error, by the idea's number if it has one."""
    problem = error.errors()[0]
    path = problem["loc"]
    where = ""
    if path == ("version",):
        return f"its version is {content['version']!r}, and this ideamine reads version 1"
    if path[0] == "ideas":
        entry = content["ideas"][path[1]]
        number = entry.get("id") if isinstance(entry, dict) else None
        where = f" of idea #{number}" if number else f" of entry {int(path[1]) + 1}"
        path = path[2:] or ("the content",)
    key = ".".join(map(str, path))
    if problem["type"] == "missing":
        return f"{key}{where} is missing"
    wanted = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
    return f"{key}{where} is {clip(repr(problem['input']), 40)} but {wanted}"
