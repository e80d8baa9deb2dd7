"""Reads the CSV of a Todoist project, in which a row is a task, a comment on one, or a section."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import date

from ideamine.base.text import count
from ideamine.ideas.model import SourceLink
from ideamine.interop.backlogs.items import Backlog, Comment, Item
from ideamine.interop.backlogs.tables import columns, keys, words
from ideamine.interop.backlogs.tables.cells import Cells, with_facts
from ideamine.interop.backlogs.tables.columns import Layout
from ideamine.interop.backlogs.tables.sheets import Row, Sheet, describe_lines, plain_name

# In the file, unlike in Todoist's API, 1 is the most urgent. 4 is what a task has by default.
_IMPACTS = {1: 5, 2: 4, 3: 3, 4: None}
_LABEL = re.compile(r"(?<!\S)@(\w[\w/-]*)(?!\S)")
# A person is written as "name (14781400)".
_USER_ID = re.compile(r" ?\(\d+\)$")
_REPEATING = re.compile(r"(?i)ev(?:ery)?\b|daily|weekly|monthly|yearly")
_ATTACHMENT = re.compile(r"\[\[file (\{.*\})\]\]")
# The names of the columns that are read here, for each field of a `Layout`.
_COLUMNS = {
    "title": ("content",),
    "text": ("description",),
    "priority": ("priority",),
    "labels": ("labels",),
    "due": ("deadline",),
    # The day on which a task is planned, or that of a comment.
    "started": ("date", "due date"),
    "type": ("type",),
    "indent": ("indent",),
    "author": ("author",),
    "responsible": ("responsible",),
    "duration": ("duration",),
    "unit": ("duration unit",),
}
# These only say how to read or to show the others.
_SETTINGS = re.compile(r".* lang|timezone|is collapsed")


def read(sheet: Sheet, name: str, choices: Mapping[str, str], today: date) -> Backlog:
    names = [plain_name(column) for column in sheet.names]
    positions = {
        field: [names.index(column)]
        for field, known in _COLUMNS.items()
        for column in known
        if column in names and (field == "title" or choices.get(field) != "")
    }
    chosen = columns.chosen_positions(sheet, name, choices)
    positions |= {field: found for field, found in chosen.items() if field in _COLUMNS}
    cells = Cells(Layout(sheet, positions), name, choices, today)
    used = {found[0] for found in positions.values()}
    others = [at for at, each in enumerate(names) if not (at in used or _SETTINGS.fullmatch(each))]

    items: list[Item] = []
    traits = []
    section = ""
    # The titles of the latest task and of those above it.
    path: list[str] = []
    strays = []
    for row in sheet.rows:
        kind = plain_name(cells.get(row, "type")) or "task"
        content = row.cells[positions["title"][0]]
        if kind == "section":
            section, path = content.rstrip(":"), []
        elif kind == "note" and path:
            items[-1] = replace(items[-1], comments=[*items[-1].comments, _comment(cells, row)])
        elif kind == "task" and content:
            path = path[: (words.whole_number(cells.get(row, "indent")) or 1) - 1]
            facts = [f"{sheet.names[at]}: {row.cells[at]}" for at in others if row.cells[at]]
            item = _task(cells, row, section, path, facts)
            items.append(item)
            traits.append(keys.Traits(item.title, " ".join([section, *path, item.body])))
            path.append(item.title)
        elif kind != "meta" and content:
            strays.append(row.line)

    left_out = list(sheet.left_out)
    if strays:
        left_out.append(f"{count(len(strays), 'row')} of no task ({describe_lines(strays)})")
    keyed = zip(items, keys.for_rows(name, traits), strict=True)
    return Backlog(
        kind="a Todoist export",
        namespace=None,
        items=[replace(item, key=key) for item, key in keyed],
        left_out=left_out,
        remarks=cells.remarks(),
        columns=cells.layout.chosen(),
    )


def _task(cells: Cells, row: Row, section: str, parents: list[str], facts: list[str]) -> Item:
    # "* " marks a task that cannot be completed.
    content = row.cells[cells.layout.positions["title"][0]].removeprefix("* ")
    labels = [*_LABEL.findall(content), *words.split_list(cells.get(row, "labels"))]
    if not words.is_state_name(section):
        labels.append(section.replace(",", ""))
    if parents:
        facts.append(f"Part of: {parents[-1]}")
    if responsible := cells.get(row, "responsible"):
        facts.append(f"Responsible: {_USER_ID.sub('', responsible)}")

    priority = cells.get(row, "priority")
    level = words.whole_number(priority.lower().removeprefix("p")) or 0
    if priority and level not in _IMPACTS:
        facts.append(cells.report("priority", priority))
    due = None
    phrase = None
    # A deadline goes before the day on which the task is planned.
    for field in ("due", "started"):
        cell = cells.get(row, field)
        moment = cells.moment(row, field, cell)
        if moment and not due:
            due, phrase = moment.day(), cells.due_phrase(cell)
        elif moment:
            facts.append(f"Planned for: {cell}")
        elif _REPEATING.match(cell):
            facts.append(f"Repeats: {cell}")
        elif cell:
            facts.append(cells.report(field, cell))
    return Item(
        key="",
        title=" ".join(_LABEL.sub("", content).split()) or content,
        body=with_facts(cells.get(row, "text"), facts),
        state=(words.is_state_name(section) and words.state_of(section)) or "inbox",
        labels=[label for label in labels if label.strip()],
        impact=_IMPACTS.get(level),
        size=words.size_of(cells.get(row, "duration"), cells.get(row, "unit")),
        due=due,
        due_phrase=phrase,
        link=SourceLink("Todoist"),
    )


def _comment(cells: Cells, row: Row) -> Comment:
    text = _ATTACHMENT.sub(_describe_attachment, cells.get(row, "title"))
    moment = cells.moment(row, "started", cells.get(row, "started"))
    author = _USER_ID.sub("", cells.get(row, "author"))
    return Comment(text, moment.time() if moment else None, author or None)


def _describe_attachment(match: re.Match[str]) -> str:
    try:
        file = json.loads(match[1])
        return f"{file['file_name']} {file['file_url']}"
    except (ValueError, KeyError, RecursionError):
        return match[0]
