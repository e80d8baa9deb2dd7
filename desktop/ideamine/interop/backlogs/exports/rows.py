"""An idea as a CSV or a Markdown export shows it: cells for people, and details for the import.

The cells round times to the minute and name other ideas by number. The *details* are the rest of
the idea's record, with the exact values. They do not repeat its words, so that what a user deletes
from an export is gone.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ideamine.base.clock import local_time, parse_day, parse_time
from ideamine.base.text import printable
from ideamine.ideas import parsing
from ideamine.ideas.model import SOURCE_LINK, Idea, SourceLink
from ideamine.interop.node_plugin import records

Record = dict[str, Any]
"""An idea as in ideas.json."""

COLUMNS = (
    "Number",
    "Title",
    "Lane",
    "Tags",
    "Project",
    "Due",
    "Impact",
    "Size",
    "Text",
    "Notes",
    "Why",
    "Brief",
    "Model",
    "Waits on",
    "Duplicate of",
    "Source",
    "Created",
    "Started",
    "Closed",
    "Updated",
)
TIME_COLUMNS = ("Created", "Started", "Closed", "Updated")
AWAITED = "waits_on_numbers"
"""A key of the details: the number that each uid in `waits_on` had, or null if it had none."""

_MINUTE = r"\d{4}-\d\d-\d\d \d\d:\d\d"
# In the Notes cell, each note starts a line with its time in brackets.
_NOTE_START = re.compile(rf"(?m)^\[({_MINUTE})\] ?")
# A line of a note that looks like such a start gets a backslash, also if it has some already.
_LIKE_NOTE_START = re.compile(rf"(?<=\n)(?=\\*\[{_MINUTE}\])")
_ESCAPED_NOTE_START = re.compile(rf"(?<=\n)\\(?=\\*\[{_MINUTE}\])")


@dataclass(frozen=True)
class Row:
    """One idea of an export."""

    cells: Mapping[str, str]
    """By column. The row says nothing about a column that it lacks."""
    details: Record = field(default_factory=dict)
    """Empty if a user has added the row or deleted them, or release 1.0.0 wrote it."""
    line: int = 0
    """Where it starts in the file that it was read from."""


def row_of(idea: Idea, numbers: Mapping[str, int]) -> Row:
    """Returns an idea's row. `numbers` has those of the ideas that it waits on, by uid."""
    record = record_of(idea, numbers)
    return Row(cells_of(record), _details_of(record))


def record_of(idea: Idea, numbers: Mapping[str, int]) -> Record:
    """Returns an idea's record with what its cells need besides."""
    record = records.to_record(idea)
    if idea.waits_on:
        record[AWAITED] = [numbers.get(uid) for uid in idea.waits_on]
    return record


def cells_of(record: Record) -> dict[str, str]:
    """Returns how a record is shown. Whatever it lacks is an empty cell."""
    triage = record.get("triage") or {}
    link = SourceLink.from_json(record.get(SOURCE_LINK))
    awaited = [f"#{number}" for number in record.get(AWAITED, ()) if number]
    values = {
        "Number": record.get("id"),
        "Title": (record.get("title") or "").replace("\n", " "),
        "Lane": lane_of(record),
        "Tags": ", ".join(record.get("tags") or ()),
        "Project": record.get("project"),
        "Due": parse_day(record.get("due")),
        "Text": record.get("text"),
        "Notes": join_notes([(minute_of(note["at"]), note["text"]) for note in notes_of(record)]),
        "Waits on": ", ".join(awaited),
        "Duplicate of": record.get("dup_of") and f"#{record['dup_of']}",
        "Source": link and (link.url or link.label),
    }
    for column in ("Impact", "Size", "Model", "Why", "Brief"):
        values[column] = triage.get(column.lower())
    for column in TIME_COLUMNS:
        values[column] = minute_of(record.get(column.lower()))
    return {column: printable(str(values[column] or "")).strip() for column in COLUMNS}


def lane_of(record: Record) -> str:
    status: str = record.get("status", "inbox")
    if status != "triaged":
        return status
    return str((record.get("triage") or {}).get("verdict", "inbox"))


def notes_of(record: Record) -> list[Record]:
    """Returns a record's notes, except those of which only the details are known."""
    return [note for note in record.get("notes") or () if "text" in note]


def minute_of(time: str | None) -> str:
    """Formats a stored time in the user's zone, and one from the details in the export's zone."""
    if not time:
        return ""
    if time.endswith("Z"):
        return local_time(time)
    return parse_time(time).strftime("%Y-%m-%d %H:%M")


def join_notes(notes: list[tuple[str, str]]) -> str:
    """Returns the Notes cell for pairs of a minute and a text."""
    escaped = [(minute, _LIKE_NOTE_START.sub(r"\\", text)) for minute, text in notes]
    return "\n\n".join(f"[{minute}] {text}" for minute, text in escaped)


def split_notes(cell: str) -> list[tuple[str, str]]:
    """Undoes `join_notes`. What was typed above the first note is a note without a minute."""
    typed, *pieces = _NOTE_START.split(cell)
    notes = [("", typed)] if typed.strip() else []
    notes += zip(pieces[::2], pieces[1::2], strict=True)
    return [(minute, _ESCAPED_NOTE_START.sub("", text).strip()) for minute, text in notes]


def _details_of(record: Record) -> Record:
    details = _without_words(record, "title", "text", "project")
    if "\n" in record["title"]:
        details["title"] = record["title"]
    if parsing.tag_names(map(printable, record["tags"])) == record["tags"]:
        del details["tags"]
    if record["triage"]:
        details["triage"] = _without_words(record["triage"], "why", "brief")
    details["notes"] = [
        _without_words(note, "text") | {"at": _with_offset(note["at"])} for note in record["notes"]
    ]
    for key in map(str.lower, TIME_COLUMNS):
        if record.get(key):
            details[key] = _with_offset(record[key])
    for key in ("source", "triage", "notes"):
        if not details[key]:
            del details[key]
    return details


def _without_words(values: Record, *keys: str) -> Record:
    """Drops the texts under `keys`, except any that its cell cannot give back exactly."""
    kept = dict(values)
    for key in keys:
        text = values.get(key) or ""
        if text == printable(text).strip():
            kept.pop(key, None)
    return kept


def _with_offset(time: str) -> str:
    """Writes a time in the user's zone, so that an import anywhere knows what its cell showed."""
    return parse_time(time).astimezone().isoformat(timespec="milliseconds")
