"""Counts what an import of ideas does, and words its reply and its preview."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ideamine.app.context import App
from ideamine.app.ideas import wording
from ideamine.app.operation import Reply
from ideamine.base.caller import Caller
from ideamine.base.limits import IDEA_CHARACTERS
from ideamine.base.projects import project_name
from ideamine.base.text import clip, count
from ideamine.ideas.model import IMPORTED, LANES, Idea, Lane
from ideamine.interop.backlogs import conversion
from ideamine.interop.backlogs.items import Backlog, ColumnChoice, Item, UnclearColumns
from ideamine.interop.node_plugin.merging import MergeResult

# Enough to see that a file was understood.
PREVIEW_ROWS = 10


@dataclass(frozen=True, kw_only=True)
class ImportedRow:
    """A new idea, as a preview shows it."""

    title: str
    lane: Lane
    tags: Sequence[str]
    impact: int | None
    due: str | None
    notes: int


@dataclass(frozen=True, kw_only=True)
class IdeaImport(Reply):
    action: str
    """Pass this to `undo` to take back the import."""
    result: MergeResult
    dry_run: bool = False
    kind: str = ""
    """What the file was read as."""
    project: str | None = None
    takes_project: bool = True
    """False for an export of our own, whose ideas have their projects already."""
    lanes: Mapping[Lane, int] = field(default_factory=dict)
    """How many of the new ideas are in each lane."""
    rows: Sequence[ImportedRow] = ()
    """The first of the new ideas."""
    left_out: Sequence[str] = ()
    remarks: Sequence[str] = ()
    """Sentences on the ideas that were here already, on limits, and on what happens next."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """For a table, the column of each field."""
    choice: ColumnChoice | None = None


@dataclass
class Tally:
    """What an import has found so far."""

    result: MergeResult = field(default_factory=MergeResult)
    lanes: Counter[Lane] = field(default_factory=Counter)
    rows: list[ImportedRow] = field(default_factory=list)
    numbers: list[int] = field(default_factory=list)
    """Of the new ideas."""
    followed: list[int] = field(default_factory=list)
    closed: int = 0
    """How many of `followed` have been closed at the source."""
    too_long: list[str] = field(default_factory=list)
    empty: int = 0
    repeated: int = 0
    deleted: int = 0
    unknown_blockers: int = 0
    circular_blockers: int = 0
    on_github: str = ""
    """What will happen to the issues of the ideas that it has moved."""

    def count_new(self, item: Item) -> None:
        lane = conversion.state_of(item)
        self.result.added += 1
        self.lanes[lane] += 1
        if len(item.text or item.title + item.body) > IDEA_CHARACTERS:
            self.too_long.append(conversion.title_of(item))
        if len(self.rows) < PREVIEW_ROWS:
            row = ImportedRow(
                title=conversion.title_of(item),
                lane=lane,
                tags=conversion.tags_of(item),
                impact=item.impact,
                due=item.due,
                notes=len(item.comments),
            )
            self.rows.append(row)

    def count_followed(self, idea: Idea, followed: conversion.Followed) -> None:
        after = idea.with_fields(followed.values) if followed.values else idea
        if followed.has_kept_edits:
            self.result.newer_here.append(idea.number)
        if after is not idea and _shown(after) != _shown(idea):
            self.result.changed += 1
            self.followed.append(idea.number)
            self.closed += bool(after.closed and not idea.closed)
        else:
            self.result.unchanged += 1


def backlog_reply(
    app: App,
    caller: Caller,
    backlog: Backlog,
    tally: Tally,
    *,
    name: str,
    project: str | None,
    dry_run: bool,
) -> IdeaImport:
    """Returns the reply to the import of a backlog, or to its dry run."""
    result = tally.result
    lanes = {lane: tally.lanes[lane] for lane in LANES if tally.lanes[lane]}
    left_out = [*backlog.left_out, *_left_out(tally)]
    remarks = [*backlog.remarks, *_remarks(app, tally)]

    counts = f"{result.added:,} added, {result.changed:,} changed, {result.unchanged:,} unchanged"
    lines = [f"Read {name} as {backlog.kind}: {counts}."]
    if dry_run:
        counts = f"{result.added:,} to add, {result.changed:,} to change"
        lines = [f"{name} reads as {backlog.kind}: {counts}, {result.unchanged:,} unchanged."]
    if result.added:
        place = f"In {project_name(project)}" if project else "In no project"
        by_lane = " · ".join(f"{number:,} {lane}" for lane, number in lanes.items())
        lines.append(f"{place}: {by_lane}{'' if dry_run else _span(tally.numbers)}.")
    if dry_run:
        lines += preview_lines(tally.rows, result.added)
    if backlog.columns and dry_run:
        lines.append(f"Columns: {_pairs(backlog.columns)}.")
    if left_out:
        lines.append(f"Left out: {', '.join(left_out)}.")
    lines += remarks
    if dry_run:
        lines.append("Nothing was changed.")
    elif result.added or result.changed:
        lines.append(f"`{wording.command(caller, 'undo')}` takes this back.")
    return IdeaImport(
        action=caller.change_id,
        result=result,
        dry_run=dry_run,
        kind=backlog.kind,
        project=project,
        lanes=lanes,
        rows=tally.rows,
        left_out=left_out,
        remarks=remarks,
        columns=backlog.columns,
        choice=backlog.choice,
        message="\n".join(lines),
    )


def unclear_reply(caller: Caller, unclear: UnclearColumns, project: str | None) -> IdeaImport:
    """Returns the dry run of a table whose columns have to be chosen, with a sample of each."""
    choice = unclear.choice
    lines = [str(unclear)]
    for position, column in enumerate(choice.header):
        cells = [clip(row[position], 24) for row in choice.samples if position < len(row)]
        lines.append(f"  {clip(column, 24):<26}{' | '.join(filter(None, cells))}".rstrip())
    if choice.fields:
        lines.append(f"A column can be chosen for {', '.join(choice.fields)}.")
    if choice.options:
        options = [f"{name}={' or '.join(values)}" for name, values in choice.options.items()]
        lines.append(f"You can also choose {', and '.join(options)}.")
    return IdeaImport(
        action=caller.change_id,
        result=MergeResult(),
        dry_run=True,
        kind="a table",
        project=project,
        columns=unclear.known,
        choice=choice,
        message="\n".join(lines),
    )


def preview_lines(rows: Sequence[ImportedRow], total: int) -> list[str]:
    """Formats the first of `total` new ideas."""
    lines = []
    for row in rows:
        parts = [clip(row.title, 64), clip(" ".join(f"#{tag}" for tag in row.tags), 40)]
        if row.impact:
            parts.append(f"▲{row.impact}")
        if row.due:
            parts.append(f"due {row.due}")
        if row.notes:
            parts.append(count(row.notes, "note"))
        lines.append(f"  {row.lane:<9}{'  '.join(filter(None, parts))}")
    if total > len(rows):
        lines.append(f"  … and {total - len(rows):,} more")
    return lines


def _left_out(tally: Tally) -> list[str]:
    phrases = [
        (tally.empty, "item", "without any text"),
        (tally.repeated, "repeat", "of an item"),
        (tally.deleted, "item", "deleted at the source"),
        (tally.result.stay_removed, "idea", "that you removed here"),
        (tally.unknown_blockers, "blocker", "that no import has brought yet"),
        (tally.circular_blockers, "blocker", "that would make ideas wait on each other"),
    ]
    return [f"{count(number, noun)} {rest}" for number, noun, rest in phrases if number]


def _remarks(app: App, tally: Tally) -> list[str]:
    remarks = []
    if tally.followed:
        closed = f" ({tally.closed:,} closed)" if tally.closed else ""
        remarks.append(f"Changed at the source{closed}: {wording.numbers(tally.followed)}.")
    if tally.result.newer_here:
        edited = wording.numbers(tally.result.newer_here)
        remarks.append(f"Changed both there and here, where your change stays: {edited}.")
    if tally.on_github:
        remarks.append(tally.on_github)
    if tally.too_long:
        remarks.append(
            f"The text of {count(len(tally.too_long), 'idea')} goes on in a note after "
            f"{IDEA_CHARACTERS:,} characters: {clip(', '.join(tally.too_long), 100)}."
        )
    is_any_waiting = any(tally.lanes[lane] for lane in ("inbox", "do", "maybe"))
    if is_any_waiting and app.settings.is_on("watch"):
        remarks.append(
            "The watcher leaves imported ideas alone. Triage them in the inbox, or with "
            "`ideamine sort`."
        )
    if tally.lanes["do"] and app.settings.is_on("night_shift"):
        remarks.append("The night shift builds one only after it is triaged or you move it to Do.")
    return remarks


def _shown(idea: Idea) -> dict[str, object]:
    """Returns an idea's fields without what only the next import reads."""
    extra = {key: value for key, value in idea.extra.items() if key != IMPORTED}
    return idea.to_fields() | {"extra": extra}


def _span(numbers: Sequence[int]) -> str:
    if len(numbers) == 1:
        return f" (#{numbers[0]})"
    return f" (#{min(numbers)} to #{max(numbers)})"


def _pairs(columns: Mapping[str, str]) -> str:
    return ", ".join(f"{name}={column}" for name, column in columns.items())
