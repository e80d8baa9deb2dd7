"""Finds the measured column in pasted lines or a spreadsheet's CSV. Pure functions."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import regex

from ideamine.base.errors import InvalidInput
from ideamine.search.words import fold

_DELIMITERS = "\t;,|"
_MOST_TITLE_ROWS = 30
_NAMES_ITS_DELIMITER = re.compile(r'"?sep=([^\w"\r\n])"?[\t;, ]*[\r\n]', re.IGNORECASE)
# A delimiter, but for a comma that stands between digits.
_OF_A_TABLE = re.compile(r"[\t;|]|[^\d\s],|,[^\d\s]")
_INVISIBLE = regex.compile(r"[\p{Cf}\p{Co}\x1a]")


@dataclass(frozen=True, slots=True)
class Row:
    line: int
    """On which it starts, from 1."""
    text: str
    """As it was written."""
    answer: str
    """Its cell in the measured column, tidied."""
    others: tuple[str, ...] = ()
    """Its other cells, tidied."""


@dataclass(frozen=True)
class Sheet:
    headings: list[Row]
    """The row that names the columns, its repeats, and any title above it."""
    rows: list[Row]


def read(text: str, column: str) -> Sheet:
    """Read the column of that name, or the only column."""
    lines = list(io.StringIO(text.lstrip("\ufeff"), newline=""))
    named = _NAMES_ITS_DELIMITER.match(lines[0]) if lines else None
    for delimiter in named[1] if named else _DELIMITERS:
        for start, _, cells in islice(_records(lines, delimiter), _MOST_TITLE_ROWS):
            # A lone heading says nothing of the delimiter, and 4,5 below it is one cell.
            if len(cells) > 1 and tidy(column) in cells:
                if cells.count(tidy(column)) > 1:
                    raise InvalidInput(f"Two columns are called {column!r}. Rename one.")
                return _table(lines, delimiter, start, cells, cells.index(tidy(column)))
    return _single_column(lines, column)


def tidy(cell: str) -> str:
    """Drop case, accents, invisible characters, and the apostrophe that marks a cell as text."""
    if cell.isascii() and cell.isalnum():  # Most cells, of which there may be a million.
        return cell.lower()
    visible = _INVISIBLE.sub("", cell.replace("_", " "))
    return " ".join(fold(visible).split()).removeprefix("'")


def _table(lines: list[str], delimiter: str, first: int, names: list[str], place: int) -> Sheet:
    sheet = Sheet([], [])
    for start, end, cells in _records(lines, delimiter):
        text = "".join(lines[start - 1 : end]).strip("\r\n")
        if start <= first or cells == names:
            sheet.headings.append(Row(start, text, ""))
            continue
        if end > start or text.count('"') % 2:
            _require_closed_quotes(text, delimiter, start)
        if any(cells[len(names) :]):
            raise InvalidInput(
                f"Line {start} has more cells than there are headings. Check its quotes."
            )
        padded = cells + [""] * (len(names) - len(cells))
        others = (*padded[:place], *padded[place + 1 : len(names)])
        sheet.rows.append(Row(start, text, padded[place], others))
    return sheet


def _require_closed_quotes(record: str, delimiter: str, line: int) -> None:
    """A stray quotation mark would take the rows below it into one cell."""
    source = io.StringIO(record, newline="")
    try:
        list(csv.reader(source, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        raise InvalidInput(f"Line {line} has a quotation mark that is not closed.") from None


def _single_column(lines: list[str], column: str) -> Sheet:
    rows = [Row(n, line.strip(), tidy(line).strip('"')) for n, line in enumerate(lines, 1)]
    filled, name = [row for row in rows if row.answer], tidy(column)
    if not filled:
        return Sheet([], [])
    heading = next((row for row in filled[:_MOST_TITLE_ROWS] if row.answer == name), None)
    if not heading and any(_OF_A_TABLE.search(row.text) for row in filled[:2]):
        raise InvalidInput(f"No column is called {column!r}. Rename one, or say which to read.")
    heading_line = heading.line if heading else 0
    headings = [row for row in filled if row.line <= heading_line or row.answer == name]
    below = [row for row in filled if row.line > heading_line]
    # An empty line between two answers is a blank cell.
    body = rows[below[0].line - 1 : below[-1].line] if below else []
    return Sheet(headings, [row for row in body if row.answer != name])


def _records(lines: list[str], delimiter: str) -> Iterator[tuple[int, int, list[str]]]:
    """Yield the first line, the last line and the cells of each record that is not empty."""
    reader, start = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 1
    try:
        for record in reader:
            cells = [tidy(cell) for cell in record]
            if any(cells):
                yield start, reader.line_num, cells
            start = reader.line_num + 1
    except csv.Error as error:
        raise InvalidInput(f"Line {start} cannot be read as CSV ({error}).") from None
