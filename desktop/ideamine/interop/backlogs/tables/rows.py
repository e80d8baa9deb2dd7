"""Reads a table that has one row for each item: a spreadsheet, or Jira's, Linear's or Trello's."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

from ideamine.base.clock import timestamp
from ideamine.base.text import count
from ideamine.ideas.model import Size, SourceLink
from ideamine.interop.backlogs.items import CLOSED, Backlog, Comment, Item, State
from ideamine.interop.backlogs.tables import blocking, keys, tools, words
from ideamine.interop.backlogs.tables.cells import Cells, examples, with_facts
from ideamine.interop.backlogs.tables.formulas import without_foreign_guard
from ideamine.interop.backlogs.tables.sheets import Row, describe_lines, plain_name
from ideamine.interop.backlogs.tables.tools import Tool

_TOTAL = re.compile(r"(?i)(?:grand |sub ?)?totals?:?")
# Trello writes a label as "Design (green_dark)", and one without a name as its colour alone.
_TRELLO_COLOUR = re.compile(
    r" ?\(((?:green|yellow|orange|red|purple|blue|sky|lime|pink|black)(?:_\w+)?|null|)\)$"
)
# A Trello id starts with the second at which it was made.
_TRELLO_ID = re.compile(r"([4-9a-f][0-9a-f]{7})[0-9a-f]{16}")
# Jira writes a comment as "date;author;text", and an attachment as "date;author;name;address".
_JIRA_ENTRY = re.compile(r"(?s)([^;\n]{6,40});([^;\n]{0,128});(.*)")
# Jira Cloud names an author only by such an id.
_ACCOUNT_ID = re.compile(r"(?:\w+:)*[0-9a-f-]{24,}")
_UNIT_IN_A_NAME = re.compile(r"\b(?:point|pts|hour|hrs|h\b|day|week|min)")
# In these, unlike under "Priority", a higher number is more.
_SCORES = ("impact", "importance")

# The fields that each part of an item is read from.
_FIELDS_OF_PARTS = {
    "state": ("state", "done", "category", "canceled", "archived"),
    "tags": ("labels",),
    "impact": ("priority",),
    "size": ("size",),
    "due": ("due",),
    "waits_on": ("blocked_by", "blocks"),
    "updated": ("updated",),
}


@dataclass
class _Draft:
    """What has been read of a row, besides the fields of its item."""

    row: Row
    facts: list[str] = field(default_factory=list)
    """Lines for the text, with what no field holds."""
    labels: list[str] = field(default_factory=list)


def read(cells: Cells, tool: Tool, name: str) -> Backlog:
    return _Reader(cells, tool, name).backlog()


class _Reader:
    def __init__(self, cells: Cells, tool: Tool, name: str) -> None:
        self._cells = cells
        self._tool = tool
        self._name = name
        self._layout = cells.layout
        self._sheet = cells.layout.sheet
        self._site = self._find_site()
        self._has_priority_scale = self._find_priority_scale()
        self._not_given = self._find_not_given()

        used = {at for positions in self._layout.positions.values() for at in positions}
        self._kept: list[int] = []
        self._ignored: list[str] = []
        for position, column in enumerate(self._sheet.names):
            if position in used or not any(self._sheet.column(position)):
                continue
            if tool.kept.search(plain_name(column)):
                self._kept.append(position)
            elif column not in self._ignored:
                self._ignored.append(column)

    def backlog(self) -> Backlog:
        rows, left_out = self._rows_with_items()
        items = [self._item(row, key) for row, key in zip(rows, self._keys(rows), strict=True)]
        if self._ignored:
            left_out.append(f"{count(len(self._ignored), 'column')} ({examples(self._ignored)})")
        items = blocking.with_blockers(self._cells, self._tool, rows, items)
        return Backlog(
            kind=f"a {self._tool.name} export" if self._tool.name else "a table",
            namespace=self._tool.namespace if "id" in self._layout.positions else None,
            items=items,
            left_out=[*self._sheet.left_out, *left_out],
            remarks=self._cells.remarks(),
            columns=self._layout.chosen(),
            choice=self._layout.choice({}),
        )

    def _find_not_given(self) -> list[str]:
        """Returns what the table has no column for, since an export may have only some of them."""
        present = self._layout.positions.keys()
        lacking = [part for part, fields in _FIELDS_OF_PARTS.items() if present.isdisjoint(fields)]
        # A spreadsheet's text may be made of its title and other columns alone.
        if self._tool.name and "text" not in present:
            lacking.append("text")
        # The rows that block an issue may be missing from a tool's export.
        if self._tool.name and "blocks" in present and "blocked_by" not in present:
            lacking.append("waits_on")
        if self._tool is tools.JIRA and "resolution" not in present:
            lacking.append("resolution")
        return lacking

    def _rows_with_items(self) -> tuple[list[Row], list[str]]:
        rows = []
        untitled = []
        totals = []
        for row in self._sheet.rows:
            if not (self._title_cell(row) or self._cells.get(row, "text")):
                # A sheet's unused rows often have an unticked box.
                if any(cell and words.yes_or_no(cell) is not False for cell in row.cells):
                    untitled.append(row.line)
            elif row is self._sheet.rows[-1] and _TOTAL.fullmatch(self._title_cell(row)):
                totals.append(row.line)
            else:
                rows.append(row)
        left_out = []
        for lines, kind in ((untitled, "without a title"), (totals, "of totals")):
            if lines:
                left_out.append(f"{count(len(lines), 'row')} {kind} ({describe_lines(lines)})")
        return rows, left_out

    def _title_cell(self, row: Row) -> str:
        return without_foreign_guard(row.cells[self._layout.positions["title"][0]])

    def _keys(self, rows: Sequence[Row]) -> list[str]:
        """Returns each row's key: its tool's id, or else one by which `keys` finds it again."""
        ids = [self._cells.get(row, "id") for row in rows]
        traits = []
        for row, id in zip(rows, ids, strict=True):
            text = " ".join([self._cells.get(row, "text"), *self._cells.all_of(row, "labels")])
            traits.append(keys.Traits(self._title_cell(row) or text, text, words.plain_id(id)))
        return [
            self._tool.key_of(id) if id and self._tool.name else key
            for id, key in zip(ids, keys.for_rows(self._name, traits), strict=True)
        ]

    def _item(self, row: Row, key: str) -> Item:
        draft = _Draft(row, labels=self._labels(row))
        state, closed = self._state(draft)
        impact = self._impact(draft)
        size = self._size(draft)
        created = self._time(draft, "created") or self._created_by_id(row)
        updated = self._time(draft, "updated")
        # For an item that is still waiting, a start date is a plan.
        started = None
        if state in ("doing", *CLOSED):
            started = self._time(draft, "started")
        elif planned := self._cells.get(row, "started"):
            draft.facts.append(f"{self._layout.name_of('started')}: {planned}")
        due = self._due(draft)
        link = self._link(draft)
        self._keep_other_columns(draft)

        text = self._cells.get(row, "text")
        title, _, more = (self._title_cell(row) or text).partition("\n")
        if self._title_cell(row) and text != title:
            more = f"{more}\n\n{text}"
        return Item(
            key=key,
            title=title,
            body=with_facts(more.strip(), draft.facts),
            state=state,
            labels=draft.labels,
            impact=impact,
            size=size,
            created=created,
            updated=updated,
            started=started,
            closed=closed,
            due=due,
            due_phrase=self._cells.due_phrase(self._cells.get(row, "due")),
            comments=[self._comment(row, cell) for cell in self._cells.all_of(row, "comments")],
            link=link,
            not_given=self._not_given,
        )

    def _labels(self, row: Row) -> list[str]:
        labels = []
        for cell in self._cells.all_of(row, "labels"):
            # A script's list, such as ['ui', 'bug'].
            is_quoted_list = cell.startswith("[") and cell.endswith("]")
            listed = re.sub(r"""[\[\]'"]""", "", cell) if is_quoted_list else cell
            labels += words.split_list(listed)
        if self._tool is tools.TRELLO:
            labels = [_TRELLO_COLOUR.sub("", label) or label.strip("()") for label in labels]
        return [label for label in labels if label]

    def _state(self, draft: _Draft) -> tuple[State, str | None]:
        """Returns the state, and when it was closed. Several columns may have a say."""
        row = draft.row
        status = self._cells.get(row, "state")
        named = self._tool.states.get(status.lower()) or words.state_of(status)
        category = words.state_of(self._cells.get(row, "category"))
        resolution = self._cells.get(row, "resolution")
        is_done, done_at = self._mark(draft, "done")
        is_canceled, canceled_at = self._mark(draft, "canceled")
        is_archived, archived_at = self._mark(draft, "archived")

        state = named or "inbox"
        # A team names its statuses as it likes, and Jira's category says what each of them is.
        if category and _stage(category) != _stage(state):
            state = category
        if is_canceled or (state == "done" and words.state_of(resolution) == "dropped"):
            state = "dropped"
        elif is_done and state not in CLOSED and not (self._tool is tools.JIRA and named):
            state = "dropped" if words.state_of(resolution) == "dropped" else "done"
        elif is_archived and state not in CLOSED:
            state = "dropped"
        elif not named and not category and self._tool is tools.LINEAR:
            state = "doing" if self._cells.get(row, "started") else state

        if status and self._tool is tools.TRELLO and not words.is_state_name(status):
            draft.labels.append(status.replace(",", ""))
        elif status and not (named or category or state != "inbox"):
            draft.facts.append(self._cells.report("state", status))
        elif status and (not named or plain_name(status) in ("blocked", "waiting")):
            draft.facts.append(f"{self._layout.name_of('state')}: {status}")
        if resolution and words.state_of(resolution) not in ("done", "inbox"):
            draft.facts.append(f"{self._layout.name_of('resolution')}: {resolution}")
        return state, (canceled_at or done_at or archived_at) if state in CLOSED else None

    def _mark(self, draft: _Draft, field: str) -> tuple[bool, str | None]:
        """Reads a column such as Completed, which may have a yes or no, a state or a date."""
        cell = self._cells.get(draft.row, field)
        if not cell:
            return False, None
        answer = words.yes_or_no(cell)
        if answer is not None:
            return answer, None
        if moment := self._cells.moment(draft.row, field, cell):
            return True, moment.time()
        state = words.state_of(cell)
        if state not in ("done", "inbox") and plain_name(cell) != field:
            draft.facts.append(self._cells.report(field, cell))
        return state == "done" or plain_name(cell) == field, None

    def _impact(self, draft: _Draft) -> int | None:
        cell = self._cells.get(draft.row, "priority")
        if not cell:
            return None
        number = words.whole_number(cell)
        try:
            if number is None or not self._has_priority_scale:
                return words.impact_of(cell)
        except KeyError:
            draft.facts.append(self._cells.report("priority", cell))
            return None
        if plain_name(self._layout.name_of("priority")).startswith(_SCORES):
            return number or None
        if self._tool is tools.LINEAR:
            return 6 - number if number else None  # 1 is Urgent there, and 0 is no priority.
        return words.impact_of(f"p{number}")

    def _find_priority_scale(self) -> bool:
        """Returns whether the priorities that are numbers fit P0 to P5, unlike ranks."""
        numbers = [words.whole_number(self._cells.get(row, "priority")) for row in self._sheet.rows]
        return all(number <= 5 for number in numbers if number)

    def _size(self, draft: _Draft) -> Size | None:
        cell = self._cells.get(draft.row, "size")
        if not cell:
            return None
        column = self._layout.name_of("size")
        unit = _UNIT_IN_A_NAME.search(plain_name(column))
        size = words.size_of(cell, unit[0] if unit else "points" * self._tool.has_points)
        # A size is coarser than an estimate in hours.
        if not size or not (self._tool.has_points or cell.isalpha()):
            draft.facts.append(f"{column}: {cell}")
        return size

    def _time(self, draft: _Draft, field: str) -> str | None:
        cell = self._cells.get(draft.row, field)
        if not cell:
            return None
        moment = self._cells.moment(draft.row, field, cell)
        if not moment:
            draft.facts.append(self._cells.report(field, cell))
        return moment.time() if moment else None

    def _due(self, draft: _Draft) -> str | None:
        cell = self._cells.get(draft.row, "due")
        if not cell:
            return None
        moment = self._cells.moment(draft.row, "due", cell)
        if not moment:
            draft.facts.append(self._cells.report("due", cell))
            return None
        if self._tool is tools.TRELLO:  # Its dates all have a time, which may be midnight in UTC.
            return moment.when.astimezone().date().isoformat()
        return moment.day()

    def _created_by_id(self, row: Row) -> str | None:
        match = self._tool is tools.TRELLO and _TRELLO_ID.fullmatch(self._cells.get(row, "id"))
        return timestamp(datetime.fromtimestamp(int(match[1], 16), UTC)) if match else None

    def _comment(self, row: Row, cell: str) -> Comment:
        entry = _JIRA_ENTRY.fullmatch(cell)
        moment = entry and self._cells.moment(row, "comments", entry[1])
        if not (entry and moment):
            return Comment(cell)
        author = None if _ACCOUNT_ID.fullmatch(entry[2]) else entry[2]
        return Comment(entry[3], moment.time(), author or None)

    def _link(self, draft: _Draft) -> SourceLink:
        id = self._cells.get(draft.row, "id")
        url = self._cells.get(draft.row, "link")
        if url and not re.fullmatch(r"https?://\S+", url):
            draft.facts.append(f"{self._layout.name_of('link')}: {url}")
            url = ""
        if not url and id and self._site:
            url = self._tool.page.format(site=self._site, id=id)
        source = self._tool.name or re.split(r"[/\\]", self._name)[-1]
        # Trello's ids are not for people.
        label = source if self._tool is tools.TRELLO else f"{source} {id}".strip()
        return SourceLink(label, url or None)

    def _find_site(self) -> str | None:
        """Returns the address of the tool's site. No column has it, but a link in a cell may."""
        if not self._tool.site:
            return None
        projects = {self._cells.get(row, "id").partition("-")[0] for row in self._sheet.rows}
        # Anyone can paste another site's attachment into a description.
        written_by_people = [
            *self._layout.positions.get("text", ()),
            *self._layout.positions.get("comments", ()),
        ]
        sites: Counter[str] = Counter()
        for row in self._sheet.rows:
            for position, cell in enumerate(row.cells):
                if "https://" not in cell:
                    continue
                for match in self._tool.site.finditer(cell):
                    project = match.groupdict().get("project")
                    if project in projects or not (project or position in written_by_people):
                        sites[match[1]] += 1
        return sites.most_common(1)[0][0] if sites else None

    def _keep_other_columns(self, draft: _Draft) -> None:
        values = defaultdict(list)
        for position in self._kept:
            cell = draft.row.cells[position]
            if words.is_blank(cell):
                continue
            if self._tool is tools.JIRA and "://" in cell and (entry := _JIRA_ENTRY.match(cell)):
                cell = entry[3].replace(";", " ")
            values[self._sheet.names[position]].append(without_foreign_guard(cell))
        draft.facts += [f"{column}: {', '.join(cells)}" for column, cells in values.items()]


def _stage(state: State) -> str:
    if state in CLOSED:
        return "closed"
    return "doing" if state == "doing" else "waiting"
