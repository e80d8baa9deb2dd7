"""Turns the tasks of a TODO file into items."""

import unicodedata
from collections import Counter
from dataclasses import replace
from datetime import date
from hashlib import sha256
from typing import NamedTuple

import regex

from ideamine.base.text import count, without_colours
from ideamine.ideas import drafts, parsing
from ideamine.ideas.model import SourceLink
from ideamine.interop.backlogs.items import Backlog, Item, State
from ideamine.interop.backlogs.todo import headings, marks, outline
from ideamine.interop.backlogs.todo.headings import Section
from ideamine.interop.backlogs.todo.marks import Marked
from ideamine.notes import front_matter

# A shorter line was ended on purpose, and not by the margin.
_WRAPPED_FROM = 55
# A line that was ended on purpose: after a sentence, or by one of Markdown's hard breaks.
_ENDED = regex.compile(r"(?:[.:!?\\]|  )$")
_LINK_TO_A_HEADING = regex.compile(r"\[[^\]]+\]\(#[^)]*\)")
_CONTENTS = regex.compile(r"(?i)\W*table of contents\W*")
_LINK = regex.compile(r"\[([^\]]+)\]\([^)\s]+\)")
_STRONG = regex.compile(r"(?<![\w*/])\*\*(?=\w|`)(.+?)(?<=\S)\*\*(?![*/])")
_DUE_PHRASE = regex.compile(r"(?i)\bdue:.*")
_TAGS_AT_THE_END = regex.compile(r"(?<=\S)(?:\s+[#＃]\p{L}\S*)+\s*$")
# In a file with a task on each line: "# Title", "TODO:", an underlined line, or a rule.
_PLAIN_HEADING = regex.compile(
    r"(?im)^(?:#+ .*|to-?do:?|(?:.{1,40}\n(?==))?(?:={3,}|[-_*~]{3,})) *$"
)
# Enough that no two different lines of any file share a key.
_KEY_DIGITS = 16
_REST_OF_PHRASE = {"paragraph": " of prose", "line": " of a table of contents"}


class _Task(NamedTuple):
    marked: Marked
    below: str
    first_line: str
    """Without its marks, and without the lines that it may have been wrapped onto."""


def read_markdown(text: str, name: str, today: date) -> Backlog:
    """Reads a Markdown document. It has no items if there is no list in it."""
    properties, body = front_matter.split(parsing.normalize(without_colours(text)))
    document = outline.read(body)
    title = headings.document_title(document.headings)
    common_tags = [tag for value in properties.values("tags") for tag in value.split()]

    tasks = []
    sections: dict[tuple[outline.Heading, ...], Section] = {}
    others = document.others
    for entry in document.entries:
        is_contents = entry.headings and _CONTENTS.fullmatch(entry.headings[-1].text)
        if is_contents or _LINK_TO_A_HEADING.fullmatch(entry.first_line.strip()):
            others["line"] += 1
            continue
        if entry.headings not in sections:
            sections[entry.headings] = headings.section_under(entry.headings, title)
        first_line, below = _unwrapped(entry)
        marked = marks.read_markdown(first_line)
        marked.tags = [*sections[entry.headings].tags, *common_tags]
        marked.state = marked.state or _state_in(sections[entry.headings], marked)
        is_wrapped = first_line != entry.first_line.strip()
        alone = marks.read_markdown(entry.first_line) if is_wrapped else marked
        tasks.append(_Task(marked, below, alone.line))

    left_out = [
        count(number, noun) + _REST_OF_PHRASE.get(noun, "") for noun, number in others.items()
    ]
    items = _items(tasks, name, today)
    return Backlog(
        kind="a Markdown list", namespace=None, has_common_keys=True, items=items, left_out=left_out
    )


def read_todo_txt(text: str, name: str, today: date) -> Backlog:
    """Reads a file with a task on each line."""
    plain, heading_count = _PLAIN_HEADING.subn("", parsing.normalize(text))
    lines = filter(str.strip, plain.split("\n"))
    tasks = [_Task(marked, "", marked.line) for marked in map(marks.read_todo_txt, lines)]
    items = _items(tasks, name, today)
    left_out = [count(heading_count, "heading")] if heading_count else []
    return Backlog(
        kind="a todo.txt list", namespace=None, has_common_keys=True, items=items, left_out=left_out
    )


def _state_in(section: Section, marked: Marked) -> State:
    if section.is_ticked and not marked.has_box:
        return "done"
    return section.state


def _unwrapped(entry: outline.Entry) -> tuple[str, str]:
    """Returns an item's first line with the lines that it was wrapped onto, and the rest."""
    joined = [entry.first_line]
    below = entry.below.split("\n")
    while below and len(joined[-1]) >= _WRAPPED_FROM and not _ENDED.search(joined[-1]):
        following = below[0].strip()
        if not following or following.startswith(("```", "~~~", ">", "|")):
            break
        # A capital more often starts a remark than it goes on with a name.
        if outline.starts_an_item(following) or following.split()[0].istitle():
            break
        joined.append(below.pop(0))
    return " ".join(line.strip() for line in joined), "\n".join(below)


def _items(tasks: list[_Task], name: str, today: date) -> list[Item]:
    items = []
    seen: Counter[str] = Counter()
    for marked, below, first_line in tasks:
        text = f"{marked.line}\n{below}".strip()
        draft = drafts.parse_one(text, today)
        phrase = _DUE_PHRASE.search(text) if draft.due else None
        is_wrapped = first_line != marked.line
        likeness = _likeness(drafts.parse_one(first_line, today).text if is_wrapped else draft.text)
        seen[likeness] += 1
        items.append(
            Item(
                key=f"{likeness}-{seen[likeness]}",
                twin_prefix=f"{likeness}-",
                title=parsing.title_of(_without_markup(draft.text.partition("\n")[0])),
                text=draft.text,
                state=marked.state or "inbox",
                labels=[*marked.tags, *draft.tags],
                impact=marked.impact,
                created=marked.created,
                closed=marked.closed,
                due=marked.due or draft.due,
                due_phrase=phrase[0] if phrase else None,
                link=SourceLink(name),
            )
        )

    keys = {task.marked.id: item.key for task, item in zip(tasks, items, strict=True)}
    for position, (marked, _, _) in enumerate(tasks):
        if marked.depends_on:
            blocked_by = [keys.get(other, f"task {other}") for other in marked.depends_on]
            items[position] = replace(items[position], blocked_by=blocked_by)
    return items


def _likeness(text: str) -> str:
    """Returns what stays the same when a task is ticked, tagged, dated, moved or given details."""
    line = _TAGS_AT_THE_END.sub("", _without_markup(text.partition("\n")[0]))
    words = " ".join(line.casefold().split()).rstrip(".:")
    return sha256(unicodedata.normalize("NFC", words).encode()).hexdigest()[:_KEY_DIGITS]


def _without_markup(line: str) -> str:
    return _STRONG.sub(r"\1", _LINK.sub(r"\1", line[: marks.MAX_LINE_CHARACTERS]))
