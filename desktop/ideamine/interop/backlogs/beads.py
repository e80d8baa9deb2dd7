"""Reads beads' issues.jsonl, and the list that `bd list --json` prints."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Annotated, Any

from pydantic import (
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    model_validator,
)

from ideamine.base.clock import parse_day, parse_foreign_time
from ideamine.base.errors import InvalidInput
from ideamine.base.text import clip, count, parse_json
from ideamine.ideas.model import Size, SourceLink
from ideamine.interop.backlogs.items import Backlog, Comment, Item, State
from ideamine.interop.backlogs.state_words import state_named

FILE_NAMES = ("issues.jsonl", "beads.jsonl")
"""What beads calls its export. A few releases used the second."""

_STATES: dict[str, State] = {
    "open": "inbox",
    "blocked": "inbox",
    "pinned": "inbox",
    "in_progress": "doing",
    "hooked": "doing",
    "deferred": "maybe",
    "closed": "done",
    "tombstone": "dropped",
}
# The statuses that their lane says all about. Any other also becomes a tag.
_PLAIN_STATUSES = ("open", "in_progress", "hooked", "closed", "tombstone")
# A parent does not hold up its child in beads, unless it is blocked itself.
_BLOCKING = ("blocks", "conditional-blocks", "waits-for")
_RELATIONS = {"parent-child": "Parent", "relates-to": "Related"}
# The types with which agents talk to each other and keep their own state.
_MACHINE_TYPES = ("message", "event", "agent", "role", "rig", "slot")
_NOT_DONE = re.compile(
    r"(?i)\W*(?:won['’]?t[ _-]?(?:fix|do)|duplicate|cancell?ed|rejected|abandoned|obsolete"
    r"|superseded|not planned|no longer (?:needed|relevant))\b"
)
_GONE_FROM_A_TOMBSTONE = ("title", "text", "tags", "impact", "size", "due", "waits_on")
_DEFAULT_REASONS = ("", "closed", "done", "completed")
# The most minutes of work for each size but the largest.
_SIZES: dict[Size, int] = {"xs": 60, "s": 240, "m": 480, "l": 1_440}

_Word = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True)]
_Time = Annotated[str | None, BeforeValidator(parse_foreign_time)]


class _Record(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _null_is_unset(cls, values: object) -> object:
        if not isinstance(values, dict) or None not in values.values():
            return values
        return {name: value for name, value in values.items() if value is not None}


class _Dependency(_Record):
    # `bd show --json` has the whole issue in its place, with these other names.
    target: str = Field(validation_alias=AliasChoices("depends_on_id", "id"))
    type: str = Field("blocks", validation_alias=AliasChoices("type", "dependency_type"))


class _Comment(_Record):
    text: str = ""
    author: str = ""
    created_at: _Time = None


class _Issue(_Record):
    id: str
    title: str
    description: str = ""
    design: str = ""
    acceptance_criteria: str = ""
    notes: str = ""
    status: _Word = "open"
    priority: Annotated[int, Field(ge=0, le=4)] | None = None
    issue_type: _Word = "task"
    assignee: str = ""
    estimated_minutes: int = 0
    created_at: _Time = None
    updated_at: _Time = None
    started_at: _Time = None
    closed_at: _Time = None
    deleted_at: _Time = None
    due_at: _Time = None
    defer_until: _Time = None
    close_reason: str = ""
    external_ref: str = ""
    labels: list[str] = Field(default_factory=list)
    dependencies: list[_Dependency] = Field(default_factory=list)
    comments: list[_Comment] = Field(default_factory=list)
    ephemeral: bool = Field(False, validation_alias=AliasChoices("ephemeral", "wisp"))
    is_template: bool = False


def is_an_issue(value: object) -> bool:
    """Returns whether parsed JSON is a record of beads."""
    if not isinstance(value, dict):
        return False
    has_its_keys = "issue_type" in value or {"created_at", "priority"} <= value.keys()
    return "_type" in value or bool({"id", "title"} <= value.keys() and has_its_keys)


def is_an_export(text: str) -> bool:
    """Returns whether a text starts with a line of issues.jsonl."""
    try:
        first_line = re.match(r"\s*+(\{[^\r\n]*)", text)
        return bool(first_line and is_an_issue(parse_json(first_line[1].encode())))
    except ValueError:
        return False


def read_lines(text: str, name: str) -> Backlog:
    """Reads issues.jsonl. Raises InvalidInput, naming the line, unless all of it is valid."""
    return _read(_parse_lines(text, name), name)


def read_list(records: list[Any], name: str) -> Backlog:
    """Reads the parsed output of `bd list --json`."""
    return _read(((f"entry {number}", each) for number, each in enumerate(records, 1)), name)


def _parse_lines(text: str, name: str) -> Iterator[tuple[str, Any]]:
    # Not splitlines(), which also breaks at separators that JSON allows inside a string.
    for number, line in enumerate(text.replace("\r\n", "\n").replace("\r", "\n").split("\n"), 1):
        if line.startswith("<<<<<<<"):
            raise InvalidInput(f"{name} has a merge conflict at line {number}. Resolve it first.")
        if not line.strip():
            continue
        try:
            yield f"line {number}", parse_json(line.encode())
        except ValueError:
            raise InvalidInput(
                f"Line {number} of {name} is not valid JSON. Write the file anew with `bd export`."
            ) from None


def _read(records: Iterable[tuple[str, Any]], name: str) -> Backlog:
    issues = []
    left_out: Counter[str] = Counter()
    for place, record in records:
        if isinstance(record, dict) and record.get("_type", "issue") != "issue":
            left_out["memory record"] += 1
            continue
        issue = _validated(record, place, name)
        if issue.is_template:
            left_out["template"] += 1
        elif issue.ephemeral or issue.issue_type in _MACHINE_TYPES:
            left_out["agent record"] += 1
        else:
            issues.append(issue)
    priorities = {issue.priority for issue in issues}
    if None in priorities and len(priorities) > 1 and 0 not in priorities:
        # Go leaves out a 0 unless it is told not to, and that is the most urgent.
        for issue in issues:
            issue.priority = issue.priority or 0
    return Backlog(
        kind="a beads export",
        # Many projects use the default prefix, and old releases counted from 1.
        namespace=None,
        has_common_keys=True,
        items=[_item(issue) for issue in issues],
        left_out=[count(number, noun) for noun, number in left_out.items()],
    )


def _validated(record: object, place: str, name: str) -> _Issue:
    try:
        return _Issue.model_validate(record)
    except ValidationError as error:
        problem = error.errors()[0]
        key = ".".join(map(str, problem["loc"])) or "the record"
        fault = "is missing"
        if problem["type"] != "missing":
            fault = f"is {clip(repr(problem['input']), 40)}, which beads does not write"
        raise InvalidInput(f"{name}, {place}: {key} {fault}. Fix it there.") from None


def _item(issue: _Issue) -> Item:
    state = _STATES.get(issue.status) or state_named(issue.status) or "inbox"
    if state == "done" and _NOT_DONE.match(issue.close_reason):
        state = "dropped"
    labels = list(issue.labels)
    if issue.issue_type != "task":  # That is the default, which says nothing.
        labels.append(issue.issue_type)
    if issue.status not in _PLAIN_STATUSES:
        labels.append(issue.status)

    comments = [Comment(each.text, each.created_at, each.author or None) for each in issue.comments]
    if issue.close_reason.strip().lower() not in _DEFAULT_REASONS:
        comments.append(Comment(f"Closed: {issue.close_reason}", issue.closed_at))
    due = parse_day(issue.due_at)
    is_deleted = issue.status == "tombstone"
    return Item(
        key=_key(issue.id),
        is_deleted=is_deleted,
        not_given=_GONE_FROM_A_TOMBSTONE if is_deleted else (),
        title=issue.title,
        body=_body(issue),
        state=state,
        labels=labels,
        impact=None if issue.priority is None else 5 - issue.priority,
        size=_size(issue.estimated_minutes),
        created=issue.created_at,
        updated=issue.updated_at,
        started=issue.started_at,
        closed=issue.closed_at or issue.deleted_at,
        due=due.isoformat() if due else None,
        comments=comments,
        blocked_by=[_key(each.target) for each in issue.dependencies if each.type in _BLOCKING],
        link=SourceLink(f"beads {issue.id}", _web_address(issue.external_ref)),
        extra={"snoozed_until": issue.defer_until},
    )


def _key(issue_id: str) -> str:
    return f"beads {issue_id}"


def _body(issue: _Issue) -> str:
    """Returns the description, the other texts under headings, and the facts that have no field."""
    parts = [issue.description]
    sections = {
        "Design": issue.design,
        "Acceptance criteria": issue.acceptance_criteria,
        "Notes": issue.notes,
    }
    parts += [f"## {name}\n\n{text.strip()}" for name, text in sections.items() if text.strip()]

    facts: dict[str, list[str]] = {}
    for dependency in issue.dependencies:
        if dependency.type not in _BLOCKING:
            name = _RELATIONS.get(dependency.type) or dependency.type.replace("-", " ").capitalize()
            facts.setdefault(name, []).append(dependency.target)
    if issue.assignee:
        facts["Assignee"] = [issue.assignee]
    if issue.external_ref and not _web_address(issue.external_ref):
        facts["See also"] = [issue.external_ref]
    parts.append("\n".join(f"{name}: {', '.join(values)}" for name, values in facts.items()))
    return "\n\n".join(part.rstrip() for part in parts if part.strip())


def _size(minutes: int) -> Size | None:
    if minutes <= 0:
        return None
    return next((size for size, most in _SIZES.items() if minutes <= most), "xl")


def _web_address(reference: str) -> str | None:
    return reference if reference.startswith(("https://", "http://")) else None
