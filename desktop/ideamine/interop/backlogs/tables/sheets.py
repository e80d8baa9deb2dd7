"""Splits CSV as spreadsheets save it into a header and rows of cells."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from ideamine.base.errors import InvalidInput
from ideamine.search.words import fold

# Of two that fit equally well, the earlier is taken.
_DELIMITERS = "\t;,|"
# Stands in for the delimiter of a file that has one column.
_NO_DELIMITER = "\x1f"
# Excel's optional first line, which names the delimiter: sep=;
_DELIMITER_HINT = re.compile(r'"?sep=([^\w"\n])"?[\t;, ]*$', re.IGNORECASE)
# How far down the header may be. A sheet often has a title and notes above it.
_MAX_ROWS_ABOVE_HEADER = 30
# Without known names, a delimiter must give this share of the first rows the same number of cells.
_MIN_SHARE_OF_EVEN_ROWS = 0.8
# With this many known names, a row is the header whatever else it holds.
_NAMES_OF_A_SURE_HEADER = 4
_NUMBER_OR_DATE = re.compile(r"#?\d[\d\s./:,-]*")
# A row such as "-----", or the fence around a table that was copied from a chat.
_RULE = re.compile(r"[-=_:]{3,}|```\w*|")
_MAX_LINES_NAMED = 5
# Jira's header alone can have some thousands.
_CHARACTERS_OF_A_HEADER = 50_000
_LIST_OR_HEADING = re.compile(r"\s*(?:[-*+]|#+|\d+[.)]) ")

# The default would refuse a cell of 131,072 characters. This is the most that Windows allows.
csv.field_size_limit(2**31 - 1)


class Row(NamedTuple):
    line: int
    """The line on which it starts, from 1."""
    cells: list[str]
    """Without the whitespace around them."""


@dataclass(frozen=True)
class Sheet:
    """A table in which every row has a cell for each name."""

    names: Sequence[str]
    """A column that has none is called "column 3"."""
    rows: Sequence[Row]
    has_header: bool
    left_out: Sequence[str] = ()
    overlong: Sequence[int] = ()
    """The lines of the rows that have more cells than the header."""

    def column(self, position: int) -> list[str]:
        return [row.cells[position] for row in self.rows]


@lru_cache(maxsize=1024)
def plain_name(name: str) -> str:
    """Returns a name without case, accents and punctuation: "due date" for "Due_Date:"."""
    return " ".join(re.findall(r"[^\W_]+", fold(name))) or name.strip()


def name_of_position(position: int) -> str:
    return f"column {position + 1}"


def describe_lines(lines: Sequence[int]) -> str:
    named = ", ".join(map(str, lines[:_MAX_LINES_NAMED]))
    if len(lines) > _MAX_LINES_NAMED:
        named += ", …"
    return f"line {named}" if len(lines) == 1 else f"lines {named}"


def parse(text: str, name: str, weigh: Callable[[str], int]) -> Sheet:
    """Reads a table. Raises InvalidInput, naming the line.

    `weigh` says how much a cell looks like the name of a column: 2 for the title's, 1 for another
    that is known, and else 0.
    """
    # DOS ends a file with \x1a, and files that were joined have a byte order mark in between.
    text = re.sub(r"\r+\n|\r", "\n", text.replace("\0", "").rstrip("\x1a\r\n"))
    lines = [line + "\n" for line in text.lstrip("\ufeff").split("\n")]
    lines = [lines[0] if line == f"\ufeff{lines[0]}" else line for line in lines]
    delimiters = _DELIMITERS
    if hint := _DELIMITER_HINT.match(lines[0].rstrip("\n")):
        delimiters = hint[1]
        lines[0] = "\n"

    delimiter, header = _find_layout(lines, delimiters, weigh)
    rows = list(_read_rows(lines, delimiter, name))
    if delimiter == _NO_DELIMITER and (inner := _unwrapped(rows, lines, weigh)):
        return parse(inner, name, weigh)
    if not header:
        return _with_names([], rows, [], has_header=False)

    above = [row.line for row in rows if row.line < header.line]
    below = [row for row in rows if row.line > header.line and row.cells != header.cells]
    left_out = [f"what is above the header ({describe_lines(above)})"] if above else []
    return _with_names(header.cells, below, left_out, has_header=True)


def starts_with_header(text: str, weigh: Callable[[str], int]) -> bool:
    """Returns whether a text's first line names columns, or the delimiter."""
    lines = text.lstrip("\ufeff\r\n")[:_CHARACTERS_OF_A_HEADER].splitlines(keepends=True)
    if not lines or _LIST_OR_HEADING.match(lines[0]):
        return False
    _, header = _find_layout(lines, _DELIMITERS, weigh)
    is_first = header is not None and header.line == 1 and len(header.cells) > 1
    return is_first or bool(_DELIMITER_HINT.match(lines[0].rstrip()))


def with_first_row_as_header(sheet: Sheet) -> Sheet:
    first, *others = sheet.rows
    return _with_names(first.cells, others, list(sheet.left_out), has_header=True)


def could_be_header(row: Row) -> bool:
    return not any(_NUMBER_OR_DATE.fullmatch(cell) for cell in row.cells)


def _find_layout(
    lines: list[str], delimiters: str, weigh: Callable[[str], int]
) -> tuple[str, Row | None]:
    """Returns the delimiter, and the header if a row has names that we know."""
    samples = {delimiter: _first_rows(lines, delimiter) for delimiter in delimiters}
    best: tuple[str, Row] | None = None
    best_weight = 0
    for delimiter, rows in samples.items():
        for row in rows:
            weight = _weight_as_header(row, rows, weigh)
            if weight > best_weight:
                best, best_weight = (delimiter, row), weight
    if best:
        return best

    for delimiter, rows in samples.items():
        if _has_even_columns(rows, lines, delimiter):
            return delimiter, None
    rows = _first_rows(lines, _NO_DELIMITER)
    # Further down, a line such as "Tasks" is one of the titles.
    return _NO_DELIMITER, next((row for row in rows[:3] if weigh(row.cells[0]) > 1), None)


def _weight_as_header(row: Row, sample: Sequence[Row], weigh: Callable[[str], int]) -> int:
    if len(row.cells) < 2:
        return 0
    weights = {plain_name(cell): weigh(cell) for cell in row.cells if cell}
    known = sum(map(bool, weights.values()))
    if known >= _NAMES_OF_A_SURE_HEADER:
        return sum(weights.values())
    # "Task" and "Done" are names, but also what the cells of a table without a header hold.
    others = [other for other in sample if other.cells != row.cells]
    for position, cell in enumerate(row.cells):
        if cell and weigh(cell):
            repeats = sum(other.cells[position : position + 1] == [cell] for other in others)
            if repeats > 1 or (repeats and known == 1):
                return 0
    filled = _count_filled(row)
    is_below_data = any(_count_filled(other) >= filled for other in others if other < row)
    if not could_be_header(row) or (is_below_data and known < max(filled, 2)):
        return 0
    if known == 1 and (max(weights.values()) < 2 or not _has_usual_width(row, sample)):
        return 0
    return sum(weights.values())


def _count_filled(row: Row) -> int:
    return sum(map(bool, row.cells))


def _has_usual_width(row: Row, sample: Sequence[Row]) -> bool:
    below = [other for other in sample if other > row]
    return 2 * sum(len(other.cells) > 1 for other in below) >= len(below)


def _has_even_columns(rows: Sequence[Row], lines: Sequence[str], delimiter: str) -> bool:
    if not rows:
        return False
    width, number = Counter(len(row.cells) for row in rows).most_common(1)[0]
    if width < 2 or number < _MIN_SHARE_OF_EVEN_ROWS * len(rows):
        return False
    # In a sentence a space follows each comma, and in a table it does not.
    tight = re.compile(rf"{re.escape(delimiter)}(?! )")
    return delimiter == "\t" or any(tight.search(lines[row.line - 1]) for row in rows)


def _unwrapped(rows: Sequence[Row], lines: list[str], weigh: Callable[[str], int]) -> str | None:
    """Returns the table inside a single column.

    Excel saves it so after opening a file whose delimiter is not the system's.
    """
    if not rows or not lines[rows[0].line - 1].startswith('"'):
        return None
    inner = [row.cells[0] + "\n" for row in rows]
    delimiter, header = _find_layout(inner, _DELIMITERS, weigh)
    return "".join(inner) if header and delimiter != _NO_DELIMITER else None


def _first_rows(lines: list[str], delimiter: str) -> list[Row]:
    """Returns the first rows, up to any that cannot be read with this delimiter."""
    rows: list[Row] = []
    with suppress(InvalidInput):
        rows.extend(islice(_read_rows(lines, delimiter, ""), _MAX_ROWS_ABOVE_HEADER))
    return rows


def _read_rows(lines: list[str], delimiter: str, name: str) -> Iterator[Row]:
    """Yields the rows that are not blank."""
    # Only a strict reader notices a quote that is not closed, and that would swallow later rows.
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    while reader.line_num < len(lines):
        line = reader.line_num + 1
        try:
            cells = next(reader)
        except csv.Error:
            if reader.line_num > line or lines[line - 1].count('"') % 2:
                raise InvalidInput(
                    f"{name}: the row on line {line} has a quotation mark that is not closed. "
                    "Close it, or save the file from a spreadsheet."
                ) from None
            cells = _split_as_typed(lines[line - 1], delimiter)
        cells = [cell.strip() for cell in cells]
        if not all(map(_RULE.fullmatch, cells)):
            yield Row(line, cells)


def _split_as_typed(line: str, delimiter: str) -> list[str]:
    """Splits a line in which a cell only starts with a quotation, as in `"Save" is grey`."""
    mark = re.escape(delimiter)
    cell = re.compile(rf' *"((?:[^"]|"")*+)" *{mark}|([^{mark}]*){mark}')
    found = cell.findall(line.rstrip("\n") + delimiter)
    return [quoted.replace('""', '"') or plain for quoted, plain in found]


def _with_names(
    header: list[str], rows: list[Row], left_out: list[str], *, has_header: bool
) -> Sheet:
    overlong = [row.line for row in rows if has_header and any(row.cells[len(header) :])]
    width = max([len(header), *(len(row.cells) for row in rows)])
    for row in rows:
        row.cells.extend([""] * (width - len(row.cells)))
    padded = [*header, *[""] * (width - len(header))]
    names = [" ".join(name.split()) or name_of_position(at) for at, name in enumerate(padded)]
    return Sheet(names, rows, has_header, left_out, overlong)
