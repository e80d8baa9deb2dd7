"""Finds the measured column in pasted lines or a spreadsheet's CSV. Pure functions."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice

import regex

from ideamine.base.errors import InvalidInput
from ideamine.base.text import clip
from ideamine.search.words import fold

_DELIMITERS = "\t;,|"
_MOST_TITLE_ROWS = 30
_NAMES_ITS_DELIMITER = re.compile(r'"?sep=([^\w"\r\n])"?[\t;, ]*[\r\n]', re.IGNORECASE)
# A delimiter, but for a comma that stands between digits.
_OF_A_TABLE = re.compile(r"[\t;|]|[^\d\s],|,[^\d\s]")
_INVISIBLE = regex.compile(r"[\p{Cf}\p{Co}\x1a]")

# With what a spreadsheet writes for TRUE and FALSE in each of these languages.
_YES = """yes y true ✓ ✔ ✅ ja wahr waar oui vrai sí verdadero sim verdadeiro vero tak prawda
    да так истина 是 はい 예"""
_NO = """no n false ✗ ✘ ❌ nein falsch nee nej onwaar non faux falso não nie fałsz
    нет ні ложь 否 いいえ 아니요"""

_UNANSWERED = re.compile(r"[-–—:= ]*|#?n/a|na")
_CODES = {"$": "usd", "us$": "usd", "€": "eur", "£": "gbp", "₽": "rub", "руб": "rub", "₹": "inr"}
_UNIT = regex.compile(
    r" ?((?:us|r|[acs]u?|ca|nz|hk)?\$|\p{Sc}|%|usd|eur|gbp|chf|jpy|cny|inr|rub|brl|[ac][ua]d"
    r"|[snd][eok]k|pln|zł|kr|kc|руб|грн|円|元"
    # Some currencies are one letter, and a short file's £ is easily decoded as one.
    r"|^(?![a-z])\p{L}(?= ?\d))(?:\.(?!\d))? ?"
)
_BETWEEN_THOUSANDS = re.compile(r"(?<=\d)[ '’](?=\d{3}(?!\d))")
_IN_ACCOUNTS = re.compile(r"\(([\d.,]+)\)")
# With a comma or a point between the thousands, and the other before the decimals.
_POINT = re.compile(
    r"[-+]?(\d+|[1-9]\d{0,2}(,\d{3})+|[1-9]\d?(,\d\d)+,\d{3}|(?=\.))(\.\d+)?(e[-+]?\d\d?)?"
)
_COMMA = re.compile(r"[-+]?(\d+|[1-9]\d{0,2}(\.\d{3})+)(,\d+)?(e[-+]?\d\d?)?")
_LONGEST_NUMBER = 30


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


YES_NO_WORDS = dict.fromkeys(tidy(_YES).split(), Decimal(1)) | dict.fromkeys(
    tidy(_NO).split(), Decimal(0)
)


def is_unanswered(row: Row) -> bool:
    return bool(_UNANSWERED.fullmatch(row.answer))


def read_values(rows: Sequence[Row], *, has_one_unit: bool) -> list[Decimal]:
    """Give each row's number. One way of writing numbers has to fit the whole column."""
    # Each spelling is read once, and is reported at its first row.
    firsts: dict[str, Row] = {}
    for row in rows:
        if row.answer not in YES_NO_WORDS:
            firsts.setdefault(row.answer, row)
    numbers = _numbers(list(firsts.values()))
    if has_one_unit:
        _require_one_unit(list(firsts.values()))
    known = YES_NO_WORDS | numbers
    return [known[row.answer] for row in rows]


def unreadable(row: Row, cause: str) -> InvalidInput:
    return InvalidInput(
        f"Line {row.line} has {clip(row.answer, 30)!r}{cause} "
        f"If it is no result, `--leave-out {row.line}` skips it."
    )


def _require_one_unit(rows: Sequence[Row]) -> None:
    """A bare number fits any currency, but beside 50% it may mean a share of 1 or of 100."""
    lines: dict[str, int] = {}
    for row in rows:
        found = _UNIT.search(row.answer)
        lines.setdefault(_CODES.get(found[1], found[1]) if found else "none", row.line)
    if len(lines.keys() - {"none"}) > 1 or lines.keys() == {"none", "%"}:
        named = ", ".join(f"{unit} on line {line}" for unit, line in lines.items())
        raise InvalidInput(f"The rows have different units ({named}). Convert them to one.")


def _numbers(rows: Sequence[Row]) -> dict[str, Decimal]:
    with_point, with_comma = {}, {}
    for row in rows:
        digits = _digits(row.answer)
        if _POINT.fullmatch(digits):
            with_point[row.answer] = Decimal(digits.replace(",", ""))
        if _COMMA.fullmatch(digits):
            with_comma[row.answer] = Decimal(digits.replace(".", "").replace(",", "."))
        if row.answer not in with_point and row.answer not in with_comma:
            raise unreadable(row, ": no number, yes or no.")
    readings = [each for each in (with_point, with_comma) if len(each) == len(rows)]
    if not readings:
        point = next(row.line for row in rows if row.answer not in with_comma)
        comma = next(row.line for row in rows if row.answer not in with_point)
        raise InvalidInput(
            f"Line {point} has a decimal point and line {comma} a decimal comma. Use one of them."
        )
    for row in rows:
        if readings[0][row.answer] != readings[-1][row.answer]:
            raise unreadable(
                row,
                ", which may be thousands or decimals. "
                "Drop the thousands separators, or give it one more decimal.",
            )
    return readings[0]


def _digits(answer: str) -> str:
    """Strip the unit and the spaces between thousands. A unit amid digits is no unit."""
    if len(answer) > _LONGEST_NUMBER:
        return ""
    unit = _UNIT.search(answer)
    if unit:
        before, after = answer[: unit.start()], answer[unit.end() :]
        if before[-1:].isdigit() and after[:1].isdigit():
            return ""
        answer = before + after
    digits = _BETWEEN_THOUSANDS.sub("", answer).replace("−", "-")
    if negative := _IN_ACCOUNTS.fullmatch(digits):
        return f"-{negative[1]}"
    return digits
