"""Counts an experiment's results, and accounts for every row. Pure functions."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby

from ideamine.base.errors import InvalidInput
from ideamine.base.text import clip, count, printable
from ideamine.council import cell_values, sheets, summary_rows
from ideamine.council.sheets import Row
from ideamine.council.summary_rows import Summary

# A tally is stored and sent with every reply, so it quotes only this many rows of a group.
_MAX_QUOTED_ROWS = 50
# More of these, since the page lets the user overrule only a row that it shows.
_MAX_QUOTED_SUMMARIES = 500
_MAX_QUOTE_CHARACTERS = 100
_MAX_RANGES_CHARACTERS = 5_000

# The reasons for leaving out a row that is no summary.
_HEADING = "heading"
_AS_ASKED = "as you asked"
_NO_ANSWER = "no answer"


@dataclass(frozen=True)
class QuotedRow:
    line: int
    text: str


@dataclass(frozen=True)
class RowGroup:
    """Rows that were used, left out or asked about for the same reason."""

    reason: str
    """Empty for the rows that were used."""
    is_a_summary: bool
    """True also if the rows only may be summaries. The user can overrule either."""
    count: int
    lines: str
    """The line numbers, such as "2-4, 6"."""
    rows: list[QuotedRow]
    """The first few rows."""


@dataclass(frozen=True)
class Tally:
    """What became of each row of one file."""

    used: RowGroup
    left_out: list[RowGroup]
    unclear: list[RowGroup]
    """Each may be a result or a summary. Nothing is saved until the user has said which."""

    def describe(self) -> list[str]:
        """Returns lines of text: a heading for each group, with its rows indented below."""
        groups = [("Used", self.used)]
        groups += [("Left out", group) for group in self.left_out]
        groups += [("Unclear", group) for group in self.unclear]
        lines = []
        for treatment, group in groups:
            heading = f"{treatment}: {count(group.count, 'row')}"
            if group.reason:
                heading += f" ({group.reason})"
            lines.append(heading)
            lines += [f"  line {row.line}: {row.text}" for row in group.rows]
            unquoted = group.count - len(group.rows)
            if unquoted > 0:
                lines.append(f"  and {unquoted:,} more; in all, lines {clip(group.lines, 200)}")
        return lines

    def question(self) -> str:
        """Returns the message that asks about the unclear rows, and says how to answer."""
        examples = [
            f"Line {row.line} ({row.text}) {group.reason}."
            for group in self.unclear
            for row in group.rows[:3]
        ]
        lines = ",".join(group.lines.replace(" ", "") for group in self.unclear)
        return (
            f"{' '.join(examples)} Is that a result or a summary? Nothing was saved. "
            f"Repeat with `--keep {lines}` to count it, or with `--leave-out {lines}`."
        )


def read(
    text: str, column: str, *, is_a_share: bool, keep: Collection[int], leave_out: Collection[int]
) -> tuple[list[float], Tally]:
    """Returns the results in a column, and what became of each row. Raises InvalidInput.

    `keep` and `leave_out` are line numbers with which the user overrules the search for summaries.
    """
    sheet = sheets.parse(text, column)
    _check_line_numbers(sheet.rows, keep, leave_out)

    # Set aside the rows that need no arithmetic. Both dicts are by reason.
    left_out: dict[str, list[Row]] = defaultdict(list)
    unclear: dict[str, list[Row]] = defaultdict(list)
    if sheet.headings:
        left_out[_HEADING] = sheet.headings
    remaining = []
    for row in sheet.rows:
        if row.line in leave_out:
            left_out[_AS_ASKED].append(row)
        elif cell_values.is_unanswered(row):
            left_out[_NO_ANSWER].append(row)
        else:
            remaining.append(row)
    if not remaining:
        raise InvalidInput("There are no results in that. Give one row for each.")

    values = cell_values.parse_values(remaining, require_one_unit=not is_a_share)
    summaries = {}
    if leave_out:
        # Read as when we asked, or the row above a total would be the next in doubt.
        summaries = _summaries_among_all(sheet.rows, is_a_share)
    if not summaries:
        summaries = summary_rows.find(remaining, values, is_a_share=is_a_share)

    # Sort the rest into results, summaries and questions.
    used = []
    results = []
    for row, value in zip(remaining, values, strict=True):
        summary = summaries.get(row.line)
        if summary and row.line not in keep:
            if summary.is_certain:
                left_out[summary.reason].append(row)
            else:
                unclear[summary.reason].append(row)
        elif is_a_share and (value not in (0, 1) or "%" in row.answer):
            raise cell_values.UnreadableRow(row, ". A share needs yes or no.")
        else:
            used.append(row)
            results.append(float(value))
    if not (results or unclear):
        raise InvalidInput("There are only summaries in that. Give one row for each result.")

    # If the blanks stand for no, leaving them out would make any share 100%.
    has_blanks = any(not row.answer for row in left_out.get(_NO_ANSWER, ()))
    if is_a_share and has_blanks and 0 not in results:
        raise InvalidInput("Some rows are blank and none says no. Write no or n/a in them.")
    return results, Tally(_row_group("", used), _row_groups(left_out), _row_groups(unclear))


def _check_line_numbers(
    rows: Sequence[Row], keep: Collection[int], leave_out: Collection[int]
) -> None:
    """Raises InvalidInput if the user's line numbers contradict each other or name no row."""
    in_both = set(keep) & set(leave_out)
    if in_both:
        raise InvalidInput(f"Line {min(in_both)} cannot be both kept and left out.")
    unknown = {*keep, *leave_out} - {row.line for row in rows}
    if unknown:
        raise InvalidInput(f"No row of results starts on line {min(unknown)}.")


def _summaries_among_all(rows: Sequence[Row], is_a_share: bool) -> dict[int, Summary]:
    """Finds the summaries as if the user had left out no row."""
    answered = [row for row in rows if not cell_values.is_unanswered(row)]
    # A row may have been left out just because it cannot be read.
    with suppress(InvalidInput):
        values = cell_values.parse_values(answered, require_one_unit=False)
        return summary_rows.find(answered, values, is_a_share=is_a_share)
    return {}


def _row_groups(rows_by_reason: dict[str, list[Row]]) -> list[RowGroup]:
    return [_row_group(reason, rows) for reason, rows in rows_by_reason.items()]


def _row_group(reason: str, rows: Sequence[Row]) -> RowGroup:
    is_a_summary = reason not in ("", _HEADING, _AS_ASKED, _NO_ANSWER)
    limit = _MAX_QUOTED_SUMMARIES if is_a_summary else _MAX_QUOTED_ROWS
    quoted = [
        QuotedRow(row.line, printable(clip(row.text.replace("\t", " | "), _MAX_QUOTE_CHARACTERS)))
        for row in rows[:limit]
    ]
    lines = clip(_format_ranges(rows), _MAX_RANGES_CHARACTERS)
    return RowGroup(reason, is_a_summary, len(rows), lines, quoted)


def _format_ranges(rows: Sequence[Row]) -> str:
    """Returns the rows' line numbers with each run shortened, as in "2-4, 6"."""
    ranges = []
    # Consecutive lines all have the same difference between line number and index.
    for _, run in groupby(enumerate(rows), lambda pair: pair[1].line - pair[0]):
        lines = [row.line for _, row in run]
        if len(lines) > 1:
            ranges.append(f"{lines[0]}-{lines[-1]}")
        else:
            ranges.append(str(lines[0]))
    return ", ".join(ranges)
