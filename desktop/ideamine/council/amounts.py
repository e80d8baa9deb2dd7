"""Reads one number as a person types it into a form, such as "10%", "7,5" or "$20"."""

import re
from dataclasses import dataclass
from decimal import Decimal

from ideamine.base.errors import InvalidInput
from ideamine.base.text import clip
from ideamine.council import cell_values
from ideamine.council.sheets import normalize_cell

_HOURS_IN_A_WEEK = 168
# Any more would lose digits in a float.
_MAX_THRESHOLD = 10**15
_MAX_ROWS = 10**9

_PERCENT_IN_WORDS = re.compile(r"per ?cent$|pct$")
_IN_THOUSANDS = re.compile(r"(?<=\d) ?k\b")
_PER_WEEK = re.compile(r" ?(?:(?:a|per|each|/) ?(?:week|wk|w)|weekly)$")
_HOUR_UNIT = r" ?(?:h|hrs?|hours?)\.?"
# 7:30, 7h30 or 7 h 30 min.
_HOURS_AND_MINUTES = re.compile(
    rf"(\d{{1,3}})(?::|{_HOUR_UNIT} ?)([0-5]\d) ?(?:m|mins?|minutes|h)?"
)


@dataclass(frozen=True)
class _Amount:
    value: Decimal
    unit: str | None
    """A percent sign or a currency."""


def threshold(given: float | str, *, is_a_share: bool) -> float:
    """Returns an experiment's threshold. That of a share is a percentage."""
    field = "threshold"
    if not isinstance(given, str):
        value = given
    else:
        text = _PERCENT_IN_WORDS.sub("%", normalize_cell(given))
        amount = _parse(text, field, "10%" if is_a_share else "20, 7.5 or $20")
        if is_a_share and amount.unit not in (None, "%"):
            raise InvalidInput(
                "For money, measure the sum or the average of the rows.", field=field
            )
        if is_a_share and not amount.unit and 0 < amount.value < 1:
            readings = f"{_plain(100 * amount.value)}% or {_plain(amount.value)}%"
            raise InvalidInput(f"{text} may mean {readings}. Write one of those.", field=field)
        value = float(amount.value)
    if is_a_share and not 0 <= value <= 100:
        raise InvalidInput("The threshold of a share is a percentage, from 0 to 100.", field=field)
    if not abs(value) <= _MAX_THRESHOLD:
        raise InvalidInput("The threshold can have 15 digits.", field=field)
    return value


def row_count(given: int | str) -> int:
    """Returns how many rows an experiment needs. A blank means one."""
    field = "min_rows"
    amount = _Amount(Decimal(given), None) if isinstance(given, int) else None
    if not amount:
        text = normalize_cell(str(given)).removesuffix("rows").strip()
        amount = _parse(text or "1", field, "30", is_whole=True)
    if amount.unit or not 1 <= amount.value <= _MAX_ROWS or amount.value % 1:
        raise InvalidInput("Give a whole number of rows, 1 or more.", field=field)
    return int(amount.value)


def weekly_hours(given: float | str) -> int | float:
    """Returns the hours that somebody has in a week. A blank means 0, which is unsaid."""
    field = "hours"
    if isinstance(given, str):
        text = _PER_WEEK.sub("", normalize_cell(given))
        if time := _HOURS_AND_MINUTES.fullmatch(text):
            given = int(time[1]) + int(time[2]) / 60
        else:
            amount = _parse(re.sub(f"{_HOUR_UNIT}$", "", text) or "0", field, "10 or 7.5")
            if amount.unit:
                raise InvalidInput("Give a number of hours, such as 10 or 7.5.", field=field)
            given = float(amount.value)
    if not 0 <= given <= _HOURS_IN_A_WEEK:
        raise InvalidInput(f"Give from 0 to {_HOURS_IN_A_WEEK} hours a week.", field=field)
    return int(given) if given == int(given) else round(given, 2)


def _parse(text: str, field: str, examples: str, *, is_whole: bool = False) -> _Amount:
    """Reads a number with a decimal point or comma. Raises InvalidInput if it could be either."""
    if not text:
        raise InvalidInput(f"Give a number, such as {examples}.", field=field)
    digits, thousands = _IN_THOUSANDS.subn("", text, count=1)
    unit = cell_values.unit_of(digits)
    with_point, with_comma = cell_values.readings_of(digits)
    if with_point is None or with_comma is None or with_point == with_comma:
        value = with_comma if with_point is None else with_point
        if value is None:
            problem = f"“{clip(text, 30)}” is not one number. Write it like {examples}."
            raise InvalidInput(problem, field=field)
    else:
        # It has one separator before three digits. Nobody types decimals that end in a zero.
        decimal, whole = sorted([with_point, with_comma], key=abs)
        is_money = unit not in (None, "%")
        looks_whole = is_money or whole % 10 == 0
        if is_whole or (looks_whole and whole == with_point):
            value = whole
        elif not looks_whole and decimal == with_point:
            value = decimal
        else:
            readings = f"{_plain(whole)} or {_plain(decimal)}"
            raise InvalidInput(f"{text} may mean {readings}. Write one of those.", field=field)
    return _Amount(value * 1000**thousands, unit)


def _plain(value: Decimal) -> str:
    return f"{value.normalize():f}"
