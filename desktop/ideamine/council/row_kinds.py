"""Classifies rows by their labels and layout, as hints for `summary_rows`. Pure functions.

A row's kind alone never leaves it out. It confirms the row's arithmetic, or raises a question.
"""

import re
from collections import Counter
from collections.abc import Sequence
from enum import Enum, auto

from ideamine.council.cell_values import YES_NO_WORDS
from ideamine.council.sheets import Row, normalize_cell


class RowKind(Enum):
    """What a row looks like, whatever its value."""

    RECORD = auto()
    """Surely data: it has an address, a date or an id as the others do, or it says yes or no."""
    ORDINARY = auto()
    """Nothing speaks for or against a summary."""
    SET_APART = auto()
    """It lacks a cell that the others fill, or writes one in another way than they do."""
    STATISTIC_LABEL = auto()
    """Its label is a word like "Average", which is also an answer in many surveys."""
    TOTAL_LABEL = auto()
    """Its label has a word like "Total" or "Sum"."""


def _whole_word_pattern(words: str) -> re.Pattern[str]:
    """Compiles patterns, given with spaces between them, into one that matches any as a word."""
    alternatives = "|".join(normalize_cell(words).split())
    return re.compile(rf"(?<!\w)(?:{alternatives})(?!\w)")


# Neither list needs every language: a summary with another label is still found by its value.
_TOTAL_WORD = _whole_word_pattern(
    """(?:sub|sous-|grand)?tota(?:ls?|le|al|ux) sum suma summa somme soma (?:zwischen|gesamt)?summe
    (?:ins)?gesamt razem итого? всего сумма 合计 总计 小计 合計 総計 小計 합계
    totalt toplam összesen celkem spolu ukupno skupaj kokku jumlah σύνολο всього разом общо
    (?:ال)?مجموع"""
)
_STATISTIC_WORD = _whole_word_pattern(
    # "Media" is an average in Spanish and Italian, but "Social media" is a source of visitors.
    """average avg mean median count minimum maximum durchschnitt mittelwert anzahl moyenne promedio
    ^media gemiddelde среднее 平均值? 평균"""
)
_DIGITS = re.compile(r"\d+")
_LETTER = re.compile(r"[^\W\d]")
# A row number has fewer digits than this. The bound also keeps `int` from refusing a huge cell.
_ROW_NUMBER_DIGITS = 20


def row_label(row: Row) -> str:
    """Returns the first of the row's other cells that has a letter, or ""."""
    return next((cell for cell in row.others if _LETTER.search(cell)), "")


def classify(rows: Sequence[Row]) -> list[RowKind]:
    """Returns the kind of each row, judged against the other rows. There must be one at least."""
    # A bare column of ones and zeros is a list of yes and no.
    if not rows[0].others and all(row.answer in ("0", "1") for row in rows):
        return [RowKind.RECORD] * len(rows)

    # What the rows have in common, so that one that differs can be set apart.
    row_formats = [tuple(map(_cell_format, row.others)) for row in rows]
    usual = [_usual_format(column) for column in zip(*row_formats, strict=True)]
    is_mostly_yes_no = 2 * sum(row.answer in YES_NO_WORDS for row in rows) >= len(rows)
    only_decimal_row = _only_row_with_decimals(rows)

    kinds = []
    for index, (row, formats) in enumerate(zip(rows, row_formats, strict=True)):
        label = row_label(row)
        has_address = "@" in formats and usual[formats.index("@")] == "@"
        if row.answer in YES_NO_WORDS or has_address:
            kinds.append(RowKind.RECORD)
        elif label and _TOTAL_WORD.search(label):
            kinds.append(RowKind.TOTAL_LABEL)
        # Beside a second cell of text, such as a name, "Average" is that person's rating.
        elif label and _STATISTIC_WORD.search(label) and formats.count("words") < 2:
            kinds.append(RowKind.STATISTIC_LABEL)
        elif is_mostly_yes_no or row is only_decimal_row or _has_odd_cells(label, formats, usual):
            kinds.append(RowKind.SET_APART)
        elif formats and formats[0] == usual[0] and _has_key(rows, index):
            kinds.append(RowKind.RECORD)
        else:
            kinds.append(RowKind.ORDINARY)
    return kinds


def _cell_format(cell: str) -> str:
    """Reduces a cell to its format: "" for none, "@", "words", or a pattern such as "0-0-0"."""
    if "@" in cell:
        return "@"
    if _DIGITS.search(cell):
        return _DIGITS.sub("0", cell)
    if _LETTER.search(cell):
        return "words"
    return ""


def _usual_format(formats: Sequence[str]) -> str:
    """Returns the format of more than half of a column's cells, or "" if there is none."""
    commonest, cell_count = Counter(formats).most_common(1)[0]
    if 2 * cell_count > len(formats):
        return commonest
    return ""


def _only_row_with_decimals(rows: Sequence[Row]) -> Row | None:
    """Returns the one row with a point or a comma among whole numbers, as an average often is."""
    with_decimals = [row for row in rows if "." in row.answer or "," in row.answer]
    if len(with_decimals) == 1:
        return with_decimals[0]
    return None


def _has_odd_cells(label: str, formats: Sequence[str], usual: Sequence[str]) -> bool:
    """Returns whether the label ends in a colon, or a cell is unusually empty or in words."""
    if label.endswith(":"):
        return True
    for cell_format, usual_format in zip(formats, usual, strict=True):
        if usual_format and cell_format != usual_format and cell_format in ("", "words"):
            return True
    return False


def _has_key(rows: Sequence[Row], index: int) -> bool:
    """Returns whether a date or an id in its first cell is all that names this row."""
    row = rows[index]
    key = row.others[0]
    if row_label(row) not in ("", key) or not _DIGITS.search(key):
        return False
    # An id such as a17, or a date such as 2026-05-01.
    if _LETTER.search(key) or len(_DIGITS.findall(key)) > 2:
        return True
    # A mere number may be the total of its own column, unless the rows are numbered in order.
    numbers = [neighbour.others[0] for neighbour in rows[max(0, index - 1) : index + 2]]
    if not all(number.isdecimal() and len(number) < _ROW_NUMBER_DIGITS for number in numbers):
        return False
    return int(numbers[-1]) - int(numbers[0]) == len(numbers) - 1
