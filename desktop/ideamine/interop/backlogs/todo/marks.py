"""Reads the marks in a task's first line: its box, and the fields of Obsidian and of todo.txt."""

from dataclasses import dataclass, field

import regex

from ideamine.base.clock import parse_day, parse_foreign_time
from ideamine.interop.backlogs.items import State

MAX_LINE_CHARACTERS = 2_000
"""How much of a line is searched for marks, since some patterns take the square of its length."""

# Not the start of a link. Obsidian's themes put any one character in a box.
_BOX = regex.compile(r"\[(\s*|\s?[xX]\s?|[^\d\]]\ufe0f?)\](?![(\[:])\s*|([☐⬜☑☒✅✔✓])\ufe0f?\s*")
_STATE_OF_BOX: dict[str, State] = {
    **dict.fromkeys("xX✓✔✅☑☒", "done"),
    "-": "dropped",
    "/": "doing",
    "~": "doing",
}
_DONE_WORD = regex.compile(
    r"^(?:\[(?i:done)\]|\((?i:done)\)|DONE\b):?\s+"
    r"|\s+(?:[\[(](?i:done)[\])]|[-–—] DONE|[✅✔✓]\ufe0f?)$"
)
_STRUCK = regex.compile(r"~~(.+?)~~(.*)")
# After a struck-out task, this is a remark on it. Anything else replaces the struck words.
_REMARK = regex.compile(r"(?i)\s*(?:$|[^\w\s]|(?:done|fixed|due:)\b)")
_DAY = r"\d{4}-\d\d-\d\d"
_DATE_NAMES = {"📅": "due", "📆": "due", "🗓": "due", "➕": "created", "✅": "completion"}
_DATE_NAMES |= {"❌": "cancelled", "@": "due"}
# As the Tasks plugin, Dataview and the Kanban plugin write a date.
_DATE = regex.compile(
    rf"\s*(?|([📅📆🗓➕✅❌])\ufe0f?\s*({_DAY})"
    rf"|[\[(](due|created|completion|cancelled)::\s*({_DAY})[\])]|(@)\{{({_DAY})\}})"
)
_IMPACTS = {"🔺": 5, "⏫": 4, "🔼": 3, "🔽": 2, "⏬": 1}
_IMPACTS |= {"highest": 5, "high": 4, "medium": 3, "low": 2, "lowest": 1}
_PRIORITY = regex.compile(
    r"\s*(?|(?<=\S\s+)([🔺⏫🔼🔽⏬])\ufe0f?|[\[(]priority::\s*(highest|high|medium|low|lowest)[\])])"
)
_ID = regex.compile(r"\s*(?|🆔\ufe0f?\s*([\w-]+)|[\[(]id::\s*([\w-]+)[\])])")
_IDS = r"[\w-]+(?:,\s?[\w-]+)*"
# Its sign is also used as a plain warning, so only more marks may follow.
_DEPENDS_ON = regex.compile(
    rf"\s*(?|⛔\ufe0f?\s*({_IDS})(?=\s*$|\s+[^\w\s])|[\[(]dependsOn::\s*({_IDS})[\])])"
)
# What a line of todo.txt can start with: "x", the day it was done, a priority, the day it was made.
_TODO_TXT = regex.compile(
    rf"(?:(?<done>x) (?:(?<completion>{_DAY}) )?)?(?:\((?<priority>[A-Z])\) )?"
    rf"(?:(?<created>{_DAY}) )?"
)
_TODO_TXT_TAG = regex.compile(r"(?<!\S)[+@](\p{L}[\w/-]*)")
_TODO_TXT_IMPACTS = {"A": 5, "B": 4, "C": 3, "D": 2}


@dataclass
class Marked:
    """A task's first line without the marks that were understood, and what they say."""

    line: str
    has_box: bool = False
    state: State | None = None
    impact: int | None = None
    due: str | None = None
    created: str | None = None
    closed: str | None = None
    id: str | None = None
    depends_on: list[str] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)


def read_markdown(line: str) -> Marked:
    """Reads the first line of a list item."""
    marked = Marked(line.strip())
    if box := _BOX.match(marked.line):
        marked.line = marked.line[box.end() :]
        marked.has_box = True
        marked.state = _STATE_OF_BOX.get((box[2] or box[1]).strip(" \ufe0f"))
    if len(marked.line) > MAX_LINE_CHARACTERS:
        return marked
    _read_obsidian_fields(marked)

    marked.line, is_done = _DONE_WORD.subn("", marked.line)
    if is_done:
        marked.state = marked.state or "done"
    struck = _STRUCK.fullmatch(marked.line)
    if struck and _REMARK.match(struck[2]):
        marked.line = struck[1] + struck[2]
        # Where there is a box to tick, striking out is the way to say that it will not be done.
        marked.state = marked.state or ("dropped" if marked.has_box else "done")
    return marked


def read_todo_txt(line: str) -> Marked:
    """Reads a line of todo.txt. Its +projects and @contexts are tags."""
    start = _TODO_TXT.match(line.strip())
    assert start
    rest = line.strip()[start.end() :]
    impact = None
    if start["priority"]:
        impact = _TODO_TXT_IMPACTS.get(start["priority"], 1)
    return Marked(
        rest,
        state="done" if start["done"] else None,
        impact=impact,
        created=parse_foreign_time(start["created"]),
        closed=parse_foreign_time(start["completion"]),
        tags=_TODO_TXT_TAG.findall(rest),
    )


def _read_obsidian_fields(marked: Marked) -> None:
    for match in _DATE.finditer(marked.line):
        name, day = _DATE_NAMES.get(match[1], match[1]), match[2]
        if not parse_day(day):
            continue  # It stays in the text.
        marked.line = marked.line.replace(match[0], "")
        if name == "due":
            marked.due = day
        elif name == "created":
            marked.created = parse_foreign_time(day)
        else:
            marked.closed = parse_foreign_time(day)
            if not marked.has_box:
                marked.state = "done" if name == "completion" else "dropped"
    if priority := _take(marked, _PRIORITY):
        marked.impact = _IMPACTS[priority]
    marked.id = _take(marked, _ID)
    if ids := _take(marked, _DEPENDS_ON):
        marked.depends_on = [name.strip() for name in ids.split(",")]


def _take(marked: Marked, pattern: regex.Pattern[str]) -> str | None:
    """Takes a field out of the line, and returns its value."""
    match = pattern.search(marked.line)
    if not match:
        return None
    marked.line = marked.line[: match.start()] + marked.line[match.end() :]
    return match[1]
