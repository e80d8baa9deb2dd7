"""Reads the dates of a table, as trackers, spreadsheets and people write them."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, timezone
from functools import lru_cache
from typing import Literal

from ideamine.base.clock import parse_foreign_time, parse_time, timestamp
from ideamine.base.errors import InvalidInput
from ideamine.base.text import clip
from ideamine.ideas import due
from ideamine.interop.backlogs.items import ColumnChoice, UnclearColumns
from ideamine.search.words import fold

Order = Literal["day-first", "month-first"]

ORDERS: tuple[Order, ...] = ("day-first", "month-first")
CHOICE = "dates"
"""The key under which the user's choice of columns may also give an `Order`."""

# Jira and spreadsheets write months in the user's language. These are the starts of the English,
# French, German, Spanish, Portuguese, Italian, Dutch and Russian names, without accents.
_MONTH_STARTS = (
    "jan ene gen янв",
    "feb fev фев",
    "mar mrz mrt maa мар",
    "apr avr abr апр",
    "may mai mag mei маи мая",
    "jun juin giu июн",
    "jul juil lug июл",
    "aug aou ago авг",
    "sep set сен",
    "oct okt out ott окт",
    "nov ноя",
    "dec dez dic дек",
)
_MONTHS = {start: month for month, row in enumerate(_MONTH_STARTS, 1) for start in row.split()}
# The words that may stand in a date besides its month: weekdays, and the "of" of "1st of May".
_FILLER = re.compile(r"(?:mon|tue|wed|thu|fri|sat|sun)\w*|st|nd|rd|th|of|de|at|t|[г年月日년월일]")
# "4:49 PM", "08:53:33.120 GMT+0200 (CEST)", "5pm"
_TIME = re.compile(
    r"(?<!\d)(?P<hour>\d\d?)"
    r"(?::(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?|(?=\s?[ap]\.?m\b))"
    r" ?(?:(?P<half>[ap])\.? ?m\b\.?)?"
    r" ?(?P<utc>z|gmt|utc)?(?:(?P<sign>[+-])(?P<hours>\d\d):?(?P<minutes>\d\d)?)?(?: ?\(.*\))?"
)
_NUMERIC = re.compile(r"\s*\d\d?[./ -]+\d\d?(?!\d)")
# A spreadsheet counts days from here, and shows that count once a cell has lost its format.
_SERIAL_EPOCH = datetime(1899, 12, 30)
_SERIAL = re.compile(r"[3-6]\d{4}(?:[.,]\d+)?")
_UNIX_TIME = re.compile(r"1\d{9}(?:\d{3})?")
# Longer than JavaScript's date with the name of its zone.
_MAX_LENGTH = 100
# Outside these, a date is a typing error or a placeholder.
_YEARS = range(1971, 9000)


@dataclass(frozen=True)
class Moment:
    """A date that a cell may stand for."""

    when: datetime
    """Local, unless the cell names a zone."""

    def time(self) -> str:
        return timestamp(self.when)

    def day(self) -> str:
        """Returns its day in the user's zone. Tools write a plain day as its midnight."""
        if self.when.tzinfo and self.when.time() != time():
            return self.when.astimezone().date().isoformat()
        return self.when.date().isoformat()

    def fits(self, shown: str) -> bool:
        """Returns whether it is "2027-03-01" or "2027-03-01 09:30", perhaps without the time."""
        minute = self.when.isoformat(" ", "minutes")[:16]
        return bool(shown) and (minute.startswith(shown) or minute == f"{shown[:10]} 00:00")


class UnclearDates(UnclearColumns):
    """Nothing in a table tells whether its dates have the day or the month first."""

    def __init__(self, name: str, line: int, column: str, cell: str) -> None:
        InvalidInput.__init__(
            self,
            f"{name}: line {line} has {clip(cell, 30)} under {column}, and no date tells whether "
            f"the day or the month comes first. Choose with --column {CHOICE}=day-first or "
            f"--column {CHOICE}=month-first.",
        )
        asked = {CHOICE: ORDERS}
        self.choice = ColumnChoice(
            header=[column], samples=[[cell]], fields=[], unclear=asked, options=asked
        )
        self.known = {}


def chosen_order(typed: str | None) -> Order | None:
    """Reads the user's choice. Raises InvalidInput."""
    for order in ORDERS:
        if typed and order.startswith(typed.strip().lower().replace(" ", "-")):
            return order
    if typed:
        raise InvalidInput(f"{CHOICE} can be {' or '.join(ORDERS)}, and not {typed!r}.")
    return None


def may_have_either_order(cell: str) -> bool:
    return bool(_NUMERIC.match(cell))


def orders_shown(cells: Iterable[str], today: date) -> set[Order]:
    """Returns the orders that some cell must have, as 13/01/2027 must have the day first."""
    orders: set[Order] = set()
    for cell in filter(may_have_either_order, cells):
        found = readings(cell, today)
        if len(found) == 1:
            orders |= set(found)
    return orders


def pick(found: Mapping[Order, Moment], order: Order | None) -> Moment | None:
    """Returns the reading in that order, or the only one. None means that it is ambiguous."""
    if order and order in found:
        return found[order]
    first, *others = found.values()
    return None if others and others[0].when != first.when else first


def readings(cell: str, today: date) -> Mapping[Order, Moment]:
    """Returns what a cell stands for in each order that is possible, or nothing if it is no date.

    A date without a year is the one nearest to `today`.
    """
    text = " ".join(fold(cell[:_MAX_LENGTH]).split()).removeprefix("'")
    if not text or len(cell) > _MAX_LENGTH:
        return {}
    if text[:4].isdigit():
        with suppress(ValueError, OverflowError):
            if moment := _read_standard(text):
                return dict.fromkeys(ORDERS, Moment(moment))
    try:
        found = _read_parts(text, today)
    except (ValueError, OverflowError):  # Such as for 25 o'clock.
        return {}
    if found:
        return found
    if day := due.day_named(text, today):
        return dict.fromkeys(ORDERS, Moment(parse_time(day)))
    return {}


def _read_standard(text: str) -> datetime | None:
    """Reads what programs write: ISO text, a spreadsheet's count of days, and Unix time."""
    if _SERIAL.fullmatch(text):
        seconds = float(text.replace(",", ".")) * timedelta(days=1).total_seconds()
        return _SERIAL_EPOCH + timedelta(seconds=round(seconds))
    if _UNIX_TIME.fullmatch(text):
        return parse_time(parse_foreign_time(int(text)) or "")
    moment = parse_time(text.upper())
    return moment if moment.year in _YEARS else None


def _read_parts(text: str, today: date) -> dict[Order, Moment]:
    clock = time()
    if match := _TIME.search(text):
        clock = _time_of_day(match)
        text = f"{text[: match.start()]} {text[match.end() :]}"
    days = _read_day(text, today)
    return {order: Moment(datetime.combine(day, clock)) for order, day in days.items()}


# The times in a table hardly repeat, but their days do.
@lru_cache(maxsize=4096)
def _read_day(text: str, today: date) -> Mapping[Order, date]:
    numbers = re.findall(r"\d+", text)
    names = [word for word in re.findall(r"[^\W\d_]+", text) if not _FILLER.fullmatch(word)]
    if len(names) > 1 or len(names) + len(numbers) not in (2, 3):
        return {}

    year = None
    is_year_first = len(numbers[0]) == len("2027")
    if is_year_first or len(names) + len(numbers) == 3:
        year = numbers.pop(0 if is_year_first else -1)
    # Each as its month and its day.
    candidates: dict[Order, tuple[int, int]] = {}
    if names and len(numbers) == 1:
        month = _MONTHS.get(names[0][:4]) or _MONTHS.get(names[0][:3], 0)
        candidates = dict.fromkeys(ORDERS, (month, int(numbers[0])))
    elif len(numbers) == 2:
        first, second = map(int, numbers)
        candidates = {"day-first": (second, first), "month-first": (first, second)}
        if is_year_first:
            candidates = dict.fromkeys(ORDERS, (first, second))
        elif "." in text and second <= 12:
            # No country writes the month first with dots.
            candidates = dict.fromkeys(ORDERS, (second, first))

    found = {}
    for order, (month, day) in candidates.items():
        with suppress(ValueError):
            found[order] = _date(year, month, day, today)
    return found


def _date(year: str | None, month: int, day: int, today: date) -> date:
    if year is None:
        years = (today.year - 1, today.year, today.year + 1)
        return min((date(each, month, day) for each in years), key=lambda each: abs(each - today))
    number = int(year)
    if len(year) == 2:
        number += 1900 if 1900 + number in _YEARS else 2000
    if number not in _YEARS:
        raise ValueError("no such year")
    return date(number, month, day)


def _time_of_day(match: re.Match[str]) -> time:
    hour = int(match["hour"])
    if match["half"] and hour <= 12:
        hour = hour % 12 + (12 if match["half"] == "p" else 0)
    zone = UTC if match["utc"] else None
    if match["sign"]:
        offset = timedelta(hours=int(match["hours"]), minutes=int(match["minutes"] or 0))
        zone = timezone(-offset if match["sign"] == "-" else offset)
    return time(hour, int(match["minute"] or 0), int(match["second"] or 0), tzinfo=zone)
