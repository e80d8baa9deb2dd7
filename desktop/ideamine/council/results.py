"""Counts an experiment's results, and accounts for every row. Pure functions."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby

from ideamine.base.errors import InvalidInput
from ideamine.base.text import clip, count, printable
from ideamine.council import sheets, summary_rows
from ideamine.council.sheets import Row

_ROWS_QUOTED, _SUMMARIES_QUOTED = 50, 500
_LONGEST_QUOTE, _LONGEST_RANGES = 100, 5_000
_HEADING, _AS_ASKED, _NO_ANSWER = "heading", "as you asked", "no answer"


@dataclass(frozen=True)
class Quoted:
    line: int
    text: str


@dataclass(frozen=True)
class RowGroup:
    """Rows that were treated alike."""

    reason: str
    is_a_summary: bool
    """Or may be one, so that the user may want to overrule us."""
    count: int
    lines: str
    """Such as "2-4, 6"."""
    rows: list[Quoted]
    """The first few."""

    @classmethod
    def of(cls, reason: str, rows: Sequence[Row]) -> "RowGroup":
        is_a_summary = reason not in ("", _HEADING, _AS_ASKED, _NO_ANSWER)
        most = _SUMMARIES_QUOTED if is_a_summary else _ROWS_QUOTED
        quoted = [
            Quoted(row.line, printable(clip(row.text.replace("\t", " | "), _LONGEST_QUOTE)))
            for row in rows[:most]
        ]
        return cls(reason, is_a_summary, len(rows), clip(_ranges(rows), _LONGEST_RANGES), quoted)


@dataclass(frozen=True)
class Tally:
    """What became of each row of one file."""

    used: RowGroup
    left_out: list[RowGroup]
    unclear: list[RowGroup]
    """Each may be a result or a summary. Nothing is saved until the user has said which."""

    def describe(self) -> list[str]:
        """Give a heading for each group, with its rows indented below."""
        parts = [("Used", self.used)]
        parts += [("Left out", group) for group in self.left_out]
        parts += [("Unclear", group) for group in self.unclear]
        said = []
        for verdict, group in parts:
            reason = f" ({group.reason})" if group.reason else ""
            said.append(f"{verdict}: {count(group.count, 'row')}{reason}")
            said += [f"  line {row.line}: {row.text}" for row in group.rows]
            if group.count > len(group.rows):
                more = group.count - len(group.rows)
                said.append(f"  and {more:,} more; in all, lines {clip(group.lines, 200)}")
        return said

    def question(self) -> str:
        """Ask about the unclear rows, and say how to answer."""
        doubts = [
            f"Line {row.line} ({row.text}) {group.reason}."
            for group in self.unclear
            for row in group.rows[:3]
        ]
        lines = ",".join(group.lines.replace(" ", "") for group in self.unclear)
        return (
            f"{' '.join(doubts)} Is that a result or a summary? Nothing was saved. "
            f"Repeat with `--keep {lines}` to count it, or with `--leave-out {lines}`."
        )


def read(
    text: str, column: str, *, is_a_share: bool, keep: Collection[int], leave_out: Collection[int]
) -> tuple[list[float], Tally]:
    """Give the results, and what became of each row. `keep` and `leave_out` are line numbers."""
    sheet = sheets.read(text, column)
    left_out: dict[str, list[Row]] = defaultdict(list)
    unclear: dict[str, list[Row]] = defaultdict(list)
    if sheet.headings:
        left_out[_HEADING] = sheet.headings
    _require_rows_on(sheet.rows, keep, leave_out)
    answered = [row for row in sheet.rows if not sheets.is_unanswered(row)]
    for row in sheet.rows:
        if row.line in leave_out:
            left_out[_AS_ASKED].append(row)
        elif sheets.is_unanswered(row):
            left_out[_NO_ANSWER].append(row)
    if not (wanted := [row for row in answered if row.line not in leave_out]):
        raise InvalidInput("There are no results in that. Give one row for each.")

    values = sheets.read_values(wanted, has_one_unit=not is_a_share)
    summaries = {}
    if leave_out:
        # Read as when we asked, or the row above a total would be the next in doubt.
        with suppress(InvalidInput):
            every_value = sheets.read_values(answered, has_one_unit=False)
            summaries = summary_rows.find(answered, every_value, is_a_share=is_a_share)
    if not summaries:
        summaries = summary_rows.find(wanted, values, is_a_share=is_a_share)
    used, results = [], []
    for row, value in zip(wanted, values, strict=True):
        summary = summaries.get(row.line)
        if summary and row.line not in keep:
            (left_out if summary.is_certain else unclear)[summary.reason].append(row)
        elif is_a_share and (value not in (0, 1) or "%" in row.answer):
            raise sheets.unreadable(row, ". A share needs yes or no.")
        else:
            used.append(row)
            results.append(float(value))
    if not (results or unclear):
        raise InvalidInput("There are only summaries in that. Give one row for each result.")
    has_blanks = any(not row.answer for row in left_out.get(_NO_ANSWER, ()))
    if is_a_share and has_blanks and 0 not in results:
        raise InvalidInput("Some rows are blank and none says no. Write no or n/a in them.")
    return results, Tally(RowGroup.of("", used), _groups(left_out), _groups(unclear))


def _require_rows_on(rows: Sequence[Row], keep: Collection[int], leave: Collection[int]) -> None:
    if both := set(keep) & set(leave):
        raise InvalidInput(f"Line {min(both)} cannot be both kept and left out.")
    if unknown := {*keep, *leave} - {row.line for row in rows}:
        raise InvalidInput(f"No row of results starts on line {min(unknown)}.")


def _groups(by_reason: dict[str, list[Row]]) -> list[RowGroup]:
    return [RowGroup.of(reason, rows) for reason, rows in by_reason.items()]


def _ranges(rows: Sequence[Row]) -> str:
    ranges = []
    for _, run in groupby(enumerate(rows), lambda each: each[1].line - each[0]):
        lines = [row.line for _, row in run]
        ranges.append(f"{lines[0]}-{lines[-1]}" if len(lines) > 1 else str(lines[0]))
    return ", ".join(ranges)
