"""Reads a column's cells as numbers, in the formats of many locales. Pure functions.

The patterns see cells that `sheets.normalize_cell` has put in lower case and stripped of accents.
"""

import re
from collections.abc import Sequence
from decimal import Decimal

import regex

from ideamine.base.errors import InvalidInput
from ideamine.base.text import clip
from ideamine.council.sheets import Row, normalize_cell

# These include what a spreadsheet writes for TRUE and FALSE in each of the languages.
_YES = """yes y true ✓ ✔ ✅ ja wahr waar oui vrai sí verdadero sim verdadeiro vero tak prawda
    да так истина 是 はい 예"""
_NO = """no n false ✗ ✘ ❌ nein falsch nee nej onwaar non faux falso não nie fałsz
    нет ні ложь 否 いいえ 아니요"""
YES_NO_WORDS = {
    **dict.fromkeys(normalize_cell(_YES).split(), Decimal(1)),
    **dict.fromkeys(normalize_cell(_NO).split(), Decimal(0)),
}

# A blank, n/a, or a rule such as the |---| under the headings of a Markdown table.
_UNANSWERED = re.compile(r"[-–—:= ]*|#?n/a|na")
# So that $5 and 5 USD in one column count as the same unit.
_CURRENCY_CODES = {
    "$": "usd",
    "us$": "usd",
    "€": "eur",
    "£": "gbp",
    "₽": "rub",
    "руб": "rub",
    "₹": "inr",
}
# A currency or a percent sign, with the spaces around it and an abbreviation's dot: "8 руб."
_UNIT = regex.compile(
    r" ?((?:us|r|[acs]u?|ca|nz|hk)?\$|\p{Sc}|%|usd|eur|gbp|chf|jpy|cny|inr|rub|brl|[ac][ua]d"
    r"|[snd][eok]k|pln|zł|kr|kc|руб|грн|円|元"
    # Some currencies are one letter, and a short file's £ is easily decoded as one.
    r"|^(?![a-z])\p{L}(?= ?\d))(?:\.(?!\d))? ?"
)
# The space in 1 200, or the Swiss apostrophe in 1'200.
_THOUSANDS_GAP = re.compile(r"(?<=\d)[ '’](?=\d{3}(?!\d))")
# Accountants write -200 as (200).
_ACCOUNTING_NEGATIVE = re.compile(r"\(([\d.,]+)\)")
# 1200.5, 1,200.5, the Indian 1,20,000, .5 or 1e3.
_WITH_DECIMAL_POINT = re.compile(
    r"[-+]?(\d+|[1-9]\d{0,2}(,\d{3})+|[1-9]\d?(,\d\d)+,\d{3}|(?=\.))(\.\d+)?(e[-+]?\d\d?)?"
)
# 1200,5 or 1.200,5.
_WITH_DECIMAL_COMMA = re.compile(r"[-+]?(\d+|[1-9]\d{0,2}(\.\d{3})+)(,\d+)?(e[-+]?\d\d?)?")
# In characters, with the unit. A longer cell is taken for text.
_MAX_NUMBER_LENGTH = 30


class UnreadableRow(InvalidInput):
    """A cell that cannot be counted. `cause` starts with its punctuation."""

    def __init__(self, row: Row, cause: str) -> None:
        problem = f"Line {row.line} has {clip(row.answer, 30)!r}{cause} If it is no result,"
        super().__init__(
            f"{problem} `--leave-out {row.line}` skips it.", on_page=f"{problem} delete that line."
        )


def is_unanswered(row: Row) -> bool:
    """Returns whether the row's measured cell is blank, a dash or n/a."""
    return bool(_UNANSWERED.fullmatch(row.answer))


def parse_values(rows: Sequence[Row], *, require_one_unit: bool) -> list[Decimal]:
    """Returns each row's number, with 1 for yes and 0 for no.

    One number format has to fit the whole column. Raises InvalidInput, which names a line.
    """
    # Each spelling is parsed once, and an error in it is reported at its first row.
    first_by_answer: dict[str, Row] = {}
    for row in rows:
        if row.answer not in YES_NO_WORDS:
            first_by_answer.setdefault(row.answer, row)
    distinct_rows = list(first_by_answer.values())

    values = YES_NO_WORDS | _parse_numbers(distinct_rows)
    if require_one_unit:
        _require_one_unit(distinct_rows)
    return [values[row.answer] for row in rows]


def readings_of(answer: str) -> tuple[Decimal | None, Decimal | None]:
    """Returns a cell's number if it has a decimal point, and if it has a decimal comma."""
    number = _bare_number(answer)
    with_point = with_comma = None
    if _WITH_DECIMAL_POINT.fullmatch(number):
        with_point = Decimal(number.replace(",", ""))
    if _WITH_DECIMAL_COMMA.fullmatch(number):
        with_comma = Decimal(number.replace(".", "").replace(",", "."))
    return with_point, with_comma


def unit_of(answer: str) -> str | None:
    """Returns a cell's currency or percent sign, if it has one."""
    match = _UNIT.search(answer)
    if not match:
        return None
    return _CURRENCY_CODES.get(match[1], match[1])


def _parse_numbers(rows: Sequence[Row]) -> dict[str, Decimal]:
    """Returns the number for each answer, in the one decimal format that fits them all."""
    with_point: dict[str, Decimal] = {}
    with_comma: dict[str, Decimal] = {}
    for row in rows:
        point_value, comma_value = readings_of(row.answer)
        if point_value is not None:
            with_point[row.answer] = point_value
        if comma_value is not None:
            with_comma[row.answer] = comma_value
        if row.answer not in with_point and row.answer not in with_comma:
            raise UnreadableRow(row, ": no number, yes or no.")

    point_fits = len(with_point) == len(rows)
    comma_fits = len(with_comma) == len(rows)
    if point_fits and comma_fits:
        # 1,200 fits both formats, and no other row says which is meant.
        for row in rows:
            if with_point[row.answer] != with_comma[row.answer]:
                raise UnreadableRow(
                    row,
                    ", which may be thousands or decimals. "
                    "Drop the thousands separators, or give it one more decimal.",
                )
    if point_fits:
        return with_point
    if comma_fits:
        return with_comma
    point = next(row.line for row in rows if row.answer not in with_comma)
    comma = next(row.line for row in rows if row.answer not in with_point)
    raise InvalidInput(
        f"Line {point} has a decimal point and line {comma} a decimal comma. Use one of them."
    )


def _bare_number(answer: str) -> str:
    """Returns a cell without its unit and the gaps between thousands, or "" if it is no number."""
    if len(answer) > _MAX_NUMBER_LENGTH:
        return ""
    unit = _UNIT.search(answer)
    if unit:
        before = answer[: unit.start()]
        after = answer[unit.end() :]
        if before[-1:].isdigit() and after[:1].isdigit():
            return ""  # Without its unit, 5€50 would read as 550.
        answer = before + after
    number = _THOUSANDS_GAP.sub("", answer).replace("−", "-")
    negative = _ACCOUNTING_NEGATIVE.fullmatch(number)
    if negative:
        return f"-{negative[1]}"
    return number


def _require_one_unit(rows: Sequence[Row]) -> None:
    """Raises InvalidInput if the rows mix currencies, or percentages and other numbers."""
    first_lines: dict[str, int] = {}
    for row in rows:
        first_lines.setdefault(unit_of(row.answer) or "none", row.line)
    # A bare number fits any currency, but beside 50% it may be a share of 1 or of 100.
    if len(first_lines.keys() - {"none"}) > 1 or first_lines.keys() == {"none", "%"}:
        units = ", ".join(f"{unit} on line {line}" for unit, line in first_lines.items())
        raise InvalidInput(f"The rows have different units ({units}). Convert them to one.")
