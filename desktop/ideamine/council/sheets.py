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

# Tried in this order, until one of them yields a heading with the column's name.
_DELIMITERS = "\t;,|"
# How far down the heading row may be. An export often has a title and notes above it.
_MAX_TITLE_ROWS = 30
# Excel's optional first line, which names the delimiter: sep=;
_DELIMITER_HINT = re.compile(r'"?sep=([^\w"\r\n])"?[\t;, ]*[\r\n]', re.IGNORECASE)
# A sign that a line has several cells. A comma between digits, as in 4,5, is not one.
_ANY_DELIMITER = re.compile(r"[\t;|]|[^\d\s],|,[^\d\s]")
# Format characters such as zero-width spaces, private-use characters, and DOS's end-of-file mark.
_INVISIBLE = regex.compile(r"[\p{Cf}\p{Co}\x1a]")


@dataclass(frozen=True, slots=True)
class Row:
    """One record of a sheet. It may span several lines."""

    line: int
    """The line on which it starts, from 1."""
    text: str
    """The record as it was written."""
    answer: str
    """Its cell in the measured column, normalized."""
    others: tuple[str, ...] = ()
    """Its other cells, normalized."""


@dataclass(frozen=True)
class Sheet:
    """A file's rows, split into headings and data."""

    headings: list[Row]
    """The row that names the columns, its repeats, and any title above it."""
    rows: list[Row]


def parse(text: str, column: str) -> Sheet:
    """Reads the column of that name, or the only column. Raises InvalidInput."""
    lines = list(io.StringIO(text.lstrip("\ufeff"), newline=""))
    name = normalize_cell(column)
    for delimiter in _possible_delimiters(lines):
        for start, _, cells in islice(_records(lines, delimiter), _MAX_TITLE_ROWS):
            # A lone heading says nothing of the delimiter, and 4,5 below it is one cell.
            if len(cells) > 1 and name in cells:
                if cells.count(name) > 1:
                    raise InvalidInput(
                        f"Two columns are called {column!r}. Rename one.", field="column"
                    )
                return _parse_table(lines, delimiter, start, cells, cells.index(name))
    return _parse_single_column(lines, column)


def normalize_cell(cell: str) -> str:
    """Drops case, accents, invisible characters, and the apostrophe that marks a cell as text."""
    if cell.isascii() and cell.isalnum():  # Most cells, of which there may be a million.
        return cell.lower()
    visible = _INVISIBLE.sub("", cell.replace("_", " "))
    return " ".join(fold(visible).split()).removeprefix("'")


def _possible_delimiters(lines: list[str]) -> str:
    """Returns the delimiter that the file's first line names, or else all the usual ones."""
    if lines:
        hint = _DELIMITER_HINT.match(lines[0])
        if hint:
            return hint[1]
    return _DELIMITERS


def _records(lines: list[str], delimiter: str) -> Iterator[tuple[int, int, list[str]]]:
    """Yields the first line, the last line and the cells of each record that is not empty."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    start = 1
    try:
        for record in reader:
            cells = [normalize_cell(cell) for cell in record]
            if any(cells):
                yield start, reader.line_num, cells
            start = reader.line_num + 1
    except csv.Error as error:
        raise InvalidInput(f"Line {start} cannot be read as CSV ({error}).") from None


def _parse_table(
    lines: list[str], delimiter: str, heading_line: int, names: list[str], column_index: int
) -> Sheet:
    """Reads a sheet of several columns, whose `names` stand on `heading_line`."""
    sheet = Sheet([], [])
    for start, end, cells in _records(lines, delimiter):
        text = "".join(lines[start - 1 : end]).strip("\r\n")
        if start <= heading_line or cells == names:
            sheet.headings.append(Row(start, text, ""))
            continue
        # Only these records can hide an open quote, so the rest are spared a second parse.
        if end > start or text.count('"') % 2:
            _require_closed_quotes(text, delimiter, start)
        if any(cells[len(names) :]):
            raise InvalidInput(
                f"Line {start} has more cells than there are headings. Check its quotes."
            )
        padded = cells + [""] * (len(names) - len(cells))
        others = (*padded[:column_index], *padded[column_index + 1 : len(names)])
        sheet.rows.append(Row(start, text, padded[column_index], others))
    return sheet


def _require_closed_quotes(record: str, delimiter: str, line: int) -> None:
    """Refuses a stray quotation mark, which would pull the rows below it into one cell."""
    source = io.StringIO(record, newline="")
    try:
        list(csv.reader(source, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        raise InvalidInput(f"Line {line} has a quotation mark that is not closed.") from None


def _parse_single_column(lines: list[str], column: str) -> Sheet:
    """Reads one value from each line. A heading is optional."""
    rows = [
        Row(number, line.strip(), normalize_cell(line).strip('"'))
        for number, line in enumerate(lines, 1)
    ]
    filled = [row for row in rows if row.answer]
    if not filled:
        return Sheet([], [])

    name = normalize_cell(column)
    heading_line = next((row.line for row in filled[:_MAX_TITLE_ROWS] if row.answer == name), 0)
    if not heading_line and any(_ANY_DELIMITER.search(row.text) for row in filled[:2]):
        raise InvalidInput(
            f"No column is called {column!r}. Rename one, or say which to read.", field="column"
        )
    headings = [row for row in filled if row.line <= heading_line or row.answer == name]

    below = [row for row in filled if row.line > heading_line]
    if not below:
        return Sheet(headings, [])
    # An empty line between two answers is a blank cell.
    body = rows[below[0].line - 1 : below[-1].line]
    return Sheet(headings, [row for row in body if row.answer != name])
