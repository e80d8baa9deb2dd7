"""The `Idea` type, and its conversion to and from the flat fields that a change records."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from datetime import date
from math import isfinite
from typing import Any, Literal, get_args

from ideamine.base.clock import parse_day, parse_foreign_time
from ideamine.base.text import clip

Status = Literal["inbox", "triaged", "doing", "done", "dropped"]
Verdict = Literal["do", "maybe", "skip"]
Size = Literal["xs", "s", "m", "l", "xl"]
Model = Literal["haiku", "sonnet", "opus", "fable"]
Lane = Literal["doing", "do", "maybe", "inbox", "skip", "done", "dropped", "removed"]

LANES: tuple[Lane, ...] = get_args(Lane)
LIVE_LANES: tuple[Lane, ...] = tuple(lane for lane in LANES if lane != "removed")
OPEN_LANES: tuple[Lane, ...] = ("doing", "do", "maybe", "inbox")

Fields = dict[str, Any]
"""JSON values by field name, where None means unset. Each note is a field of its own."""

# A note's field is named by this prefix and the note's uid, so that two notes never conflict.
NOTE_FIELD = "note:"
# The fields that need no conversion: each is an attribute and a column of the same name.
PLAIN_FIELDS = (
    "number",
    "title",
    "text",
    "status",
    "project",
    "source",
    "session",
    "host",
    "created",
    "started",
    "closed",
    "removed",
    "restored",
    "dup_of",
)
# Keys of `extra`. The Node plugin carries its keys along without knowing them, whereas it would
# drop a new field from its own copy of an idea.
PLACED = "placed"
ATTACHMENTS = "attachments"
SOURCE_LINK = "source_link"
IMPORTED = "imported"
IMPORT_SOURCE = "import"
"""The `source` of an idea that came from another tool's backlog."""
_PICTURE_ID = re.compile(r"[0-9a-f]{64}")
_MAX_PICTURE_NAME_LENGTH = 120
# The parts of a triage that a user can set by hand.
_RATING_KEYS = ("verdict", "impact", "size", "model")
_TRIAGE_KEYS = (*_RATING_KEYS, "why", "brief", "at", "by")


@dataclass(frozen=True, slots=True)
class Triage:
    """How an idea is rated, by a model or by the user, and the brief for its build."""

    verdict: Verdict = "do"
    impact: int = 3
    size: Size = "m"
    model: str = "sonnet"
    why: str = ""
    brief: str = ""
    at: str | None = None
    """Unset when the user placed the idea and no model has judged it."""
    by: str | None = None
    extra: Mapping[str, Any] = field(default_factory=dict)

    @property
    def set_by_hand(self) -> list[str]:
        """The names of the parts that the user has set, which no model may change."""
        if "by_hand" not in self.extra:
            # The Node plugin writes no `by_hand`. Its triage lacks a time if the user chose the
            # verdict or the model.
            return [] if self.at else ["verdict", "model"]
        marked = self.extra["by_hand"]
        if not isinstance(marked, list):
            return []
        return [key for key in _RATING_KEYS if key in marked]

    @classmethod
    def from_json(cls, value: Mapping[str, Any]) -> "Triage":
        """Reads a stored triage. Null keys get their defaults, and unknown keys go to `extra`."""
        standard = {key: value[key] for key in _TRIAGE_KEYS if value.get(key) is not None}
        extra = {key: item for key, item in value.items() if key not in _TRIAGE_KEYS}
        return cls(**standard, extra=extra)

    def to_json(self) -> dict[str, Any]:
        """Returns the triage as it is stored, without its unset keys."""
        standard = {}
        for key in _TRIAGE_KEYS:
            value = getattr(self, key)
            if value is not None:
                standard[key] = value
        return {**standard, **self.extra}


@dataclass(frozen=True, slots=True)
class Note:
    """A dated remark on an idea."""

    uid: str
    at: str
    text: str
    extra: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def from_json(cls, uid: str, value: Mapping[str, Any]) -> "Note":
        """Reads a stored note. Unknown keys go to `extra`."""
        extra = {key: item for key, item in value.items() if key not in ("at", "text")}
        return cls(uid, value["at"], value["text"], extra)

    def to_json(self) -> dict[str, Any]:
        return {"at": self.at, "text": self.text, **self.extra}


@dataclass(frozen=True, slots=True)
class Placement:
    """Where the user has put an idea in its lane. `placing` explains it."""

    rank: float
    """The lowest comes first. It is negative for an idea that was put on top."""
    despite_due: date | None = None
    """The idea's due date, if that was near already. That date then does not bring it forward."""

    @classmethod
    def from_json(cls, value: object) -> "Placement | None":
        """Reads a stored placement. An edited ideas.json can hold anything in its place."""
        if not isinstance(value, dict):
            return None
        rank = value.get("rank")
        if not (isinstance(rank, float) and isfinite(rank)) and not isinstance(rank, int):
            return None
        return cls(rank, parse_day(value.get("despite_due")))

    def to_json(self) -> dict[str, Any]:
        if self.despite_due:
            return {"rank": self.rank, "despite_due": self.despite_due.isoformat()}
        return {"rank": self.rank}


@dataclass(frozen=True, slots=True)
class SourceLink:
    """The same item in another tool, from which an idea came or to which it went."""

    label: str
    """Such as "acme/shop#12", "Linear ENG-7" or "TODO.md"."""
    url: str | None = None
    """Its web page, if it has one."""

    @classmethod
    def from_json(cls, value: object) -> "SourceLink | None":
        """Reads a stored link. Anything but a web address is left out, since pages link to it."""
        if not (isinstance(value, dict) and isinstance(value.get("label"), str)):
            return None
        url = str(value.get("url"))
        return cls(value["label"], url if url.startswith(("https://", "http://")) else None)

    def to_json(self) -> dict[str, str]:
        if self.url:
            return {"label": self.label, "url": self.url}
        return {"label": self.label}


@dataclass(frozen=True, slots=True)
class Picture:
    """An image on an idea. Its file may not have reached this machine yet."""

    id: str
    """The SHA-256 of its content, in hex."""
    name: str
    type: str
    """Its media type, such as image/png."""
    bytes: int
    width: int
    height: int

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def is_picture_id(value: object) -> bool:
    """Returns whether a value has the form of a picture's id, and so is safe in a path."""
    return isinstance(value, str) and bool(_PICTURE_ID.fullmatch(value))


def picture_name(given: object) -> str:
    """Returns a picture's name as one short line of printable text, without its folder."""
    name = re.split(r"[/\\]", given)[-1] if isinstance(given, str) else ""
    printable = "".join(character if character.isprintable() else " " for character in name)
    return clip(printable, _MAX_PICTURE_NAME_LENGTH) or "picture"


def each_once(pictures: Iterable[Picture]) -> list[Picture]:
    """Returns pictures without those whose content has come before, under whatever name."""
    by_id: dict[str, Picture] = {}
    for picture in pictures:
        by_id.setdefault(picture.id, picture)
    return list(by_id.values())


def pictures_in(records: object) -> list[Picture]:
    """Reads a stored list of pictures, each once. An edited ideas.json can hold anything in it."""
    if not isinstance(records, list):
        return []
    pictures = []
    for record in records:
        if not (isinstance(record, dict) and is_picture_id(record.get("id"))):
            continue
        values = (record.get(key) for key in ("bytes", "width", "height"))
        sizes = (value if isinstance(value, int) else 0 for value in values)
        name = picture_name(record.get("name"))
        pictures.append(Picture(record["id"], name, str(record.get("type", "")), *sizes))
    return each_once(pictures)


@dataclass(frozen=True, slots=True, kw_only=True)
class Idea:
    """The current state of an idea, which is the result of its history of changes."""

    uid: str
    """The permanent key, which every stored reference uses."""
    number: int
    """The label that people use. It changes only when two archives gave out the same one."""
    revision: int
    title: str
    text: str
    status: Status
    created: str
    updated: str
    tags: tuple[str, ...] = ()
    project: str | None = None
    source: str | None = None
    session: str | None = None
    host: str | None = None
    started: str | None = None
    closed: str | None = None
    removed: str | None = None
    restored: str | None = None
    dup_of: str | None = None
    triage: Triage | None = None
    notes: tuple[Note, ...] = ()
    extra: Mapping[str, Any] = field(default_factory=dict)
    """The other keys of its record in `ideas.json`. Most are only stored and written back."""
    dup_of_number: int | None = None
    """The number of the `dup_of` idea. It is not stored, but looked up on each read."""

    @property
    def lane(self) -> Lane:
        """The lane that it is shown in: its status or, once it is triaged, its verdict."""
        if self.removed:
            return "removed"
        if self.status != "triaged":
            return self.status
        # Status and triage can come from different machines, so the triage may be gone.
        return self.triage.verdict if self.triage else "inbox"

    @property
    def awaits_triage(self) -> bool:
        """Whether a model has yet to judge it. One that was queued by hand still lacks a brief."""
        # `table.UNJUDGED` is the same condition in SQL.
        is_judged = self.triage and (self.triage.at or self.triage.brief)
        return self.lane == "inbox" or (self.lane in ("do", "maybe") and not is_judged)

    @property
    def was_queued_by_an_import(self) -> bool:
        """Whether neither the user nor a triage has chosen its lane since it was imported."""
        if self.source != IMPORT_SOURCE or not self.triage:
            return False
        return not (self.triage.at or "verdict" in self.triage.set_by_hand)

    @property
    def snoozed_until(self) -> str | None:
        """The end of its snooze, which may be in the past."""
        return parse_foreign_time(self.extra.get("snoozed_until"))

    @property
    def waits_on(self) -> list[str]:
        """The uids of the ideas that it waits on, closed ones included."""
        uids = self.extra.get("waits_on")
        if not isinstance(uids, list):  # An edited ideas.json can hold anything.
            return []
        return [uid for uid in uids if isinstance(uid, str)]

    @property
    def due(self) -> date | None:
        return parse_day(self.extra.get("due"))

    @property
    def placement(self) -> Placement | None:
        return Placement.from_json(self.extra.get(PLACED))

    @property
    def source_link(self) -> SourceLink | None:
        return SourceLink.from_json(self.extra.get(SOURCE_LINK))

    @property
    def attachments(self) -> list[Picture]:
        return pictures_in(self.extra.get(ATTACHMENTS))

    def to_fields(self) -> Fields:
        """Returns the fields that are set."""
        values: Fields = {name: getattr(self, name) for name in PLAIN_FIELDS}
        values["tags"] = list(self.tags)
        values["triage"] = self.triage.to_json() if self.triage else None
        values["extra"] = dict(self.extra) or None
        values |= {NOTE_FIELD + note.uid: note.to_json() for note in self.notes}
        return {name: value for name, value in values.items() if value is not None}

    def with_fields(self, values: Fields) -> "Idea":
        """Returns a copy with these fields changed, at the same revision."""
        changed = self.to_fields() | values
        return Idea.from_fields(self.uid, changed, revision=self.revision, updated=self.updated)

    @classmethod
    def from_fields(cls, uid: str, values: Fields, *, revision: int, updated: str) -> "Idea":
        """Builds an idea from its fields, with its notes in order of time."""
        notes = [
            Note.from_json(name.removeprefix(NOTE_FIELD), value)
            for name, value in values.items()
            if name.startswith(NOTE_FIELD) and value is not None
        ]
        plain: Fields = {name: values.get(name) for name in PLAIN_FIELDS}
        return cls(
            uid=uid,
            revision=revision,
            updated=updated,
            tags=tuple(values.get("tags") or ()),
            triage=Triage.from_json(values["triage"]) if values.get("triage") else None,
            notes=tuple(sorted(notes, key=lambda note: (note.at, note.uid))),
            extra=values.get("extra") or {},
            **plain,
        )
