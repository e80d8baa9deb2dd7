"""Reads dates in English: past periods such as `last May`, and moments such as `friday at 3pm`."""

import calendar
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from ideamine.base.errors import InvalidInput

# Not from `calendar`, whose names follow the locale.
_MONTHS = "january february march april may june july august september october november december"
WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
_COUNTS = "one two three four five six seven eight nine ten eleven twelve".split()
_DAYS_IN = {"day": 1, "week": 7, "month": 30, "year": 365}
_YEARS_BACK = 30
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_UNIT = r"(?P<unit>day|week|month|year)s?"
_WHEN = r"(?:in|during|from|early|late|mid|around|since|after|before|until|between)[ -]"
_LEAD = re.compile(r"\b(since|after|before|until|between|from|in|during) $", re.IGNORECASE)
_JOINT = re.compile(r" ?(?:and|to|until|through|–) ?", re.IGNORECASE)

Days = tuple[date, date]
_Parts = dict[str, str]

_MORNING = time(9)
_MINUTES_IN = {"min": 1, "minute": 1, "hour": 60, "day": 1440, "week": 10_080}
_CLOCK = r"(?:(?P<noon>noon)|(?P<hour>\d\d?)(?::(?P<minute>\d\d))? ?(?P<half>[ap]m)?)"

_MONTH = rf"(?P<month>{'|'.join(f'{m[:3]}(?:{m[3:]})?' for m in _MONTHS.split())}|sept)\b\.?"
_COUNT = rf"(?P<count>\d{{1,3}}|an?|{'|'.join(_COUNTS)})"


@dataclass(frozen=True)
class Period:
    stretches: list[Days]
    """The first and last day of each. With no year named, there is one for each year."""
    words: str


def period_in(text: str, today: date) -> Period | None:
    if not (first := _MAY_NAME_ONE.search(text) and _first_in(text, today)):
        return None
    stretches, start, end = first
    lead = _LEAD.search(text[:start])
    way, start = (lead[1].lower(), lead.start()) if lead else ("", start)
    joint, in_ = _JOINT.match(text, end), "in "
    last = joint and _first_in(in_ + text[joint.end() :], today)
    if joint and last and last[1] == len(in_):
        ends = [days[1] for days in last[0]]
        begun = next((days[0] for days in stretches if days[0] <= max(today, ends[0])), ends[0])
        until = min((day for day in ends if day >= begun), default=today)
        return Period([(begun, until)], text[start : joint.end() + last[2] - len(in_)])
    if way in ("since", "after"):
        stretches = [(stretches[0][0] if way == "since" else stretches[0][1], today)]
    elif way in ("before", "until"):
        stretches = [
            (date.min, stretches[0][0] - timedelta(1) if way == "before" else stretches[0][1])
        ]
    return Period(stretches, text[start:end])


def _first_in(text: str, today: date) -> tuple[list[Days], int, int] | None:
    """With where it starts and ends."""
    matches = ((found, read) for pattern, read in _FORMS if (found := pattern.search(text)))
    for found, read in sorted(matches, key=lambda each: each[0].start("when")):
        parts = {name: part.lower() for name, part in found.groupdict().items() if part}
        with suppress(ValueError, OverflowError):  # The 31st of February.
            return read(parts, today), *found.span("when")
    return None


def _by_calendar(parts: _Parts, today: date) -> list[Days]:
    """The latest first."""
    month, months = 1, 12
    if named := parts.get("month"):
        month, months = _month_number(named), 1
    elif season := parts.get("season"):
        month, months = _SEASONS[season], 3

    def of_year(year: int) -> Days:
        if "day" in parts:
            return (day := date(year, month, int(parts["day"]))), day
        return _months_from(year, month, months)

    if "year" in parts:
        return [of_year(int(parts["year"]))]
    every = [of_year(today.year - back) for back in range(_YEARS_BACK)]
    begun = [days for days in every if days[0] <= today]
    if parts.get("which") == "last":
        return [next(days for days in begun if days[1] < today)]
    return begun[:1] if "which" in parts else begun


def _this_or_last(parts: _Parts, today: date) -> list[Days]:
    back = int(parts["which"] == "last")
    if parts["unit"] == "week":
        monday = today - timedelta(today.weekday() + 7 * back)
        return [(monday, monday + timedelta(6))]
    if parts["unit"] == "month":
        return [_months_from(today.year, today.month - back, 1)]
    return [_months_from(today.year - back, 1, 12)]


def _ago(parts: _Parts, today: date) -> list[Days]:
    unit = _DAYS_IN[parts["unit"]]
    middle, leeway = today - timedelta(_number_in(parts) * unit), timedelta(unit // 2)
    return [(middle - leeway, middle + leeway)]


def _up_to_today(parts: _Parts, today: date) -> list[Days]:
    return [(today - timedelta(_number_in(parts) * _DAYS_IN[parts["unit"]]), today)]


def _one_day(parts: _Parts, today: date) -> list[Days]:
    back = ("yesterday" in parts) + ("before" in parts)
    if weekday := parts.get("weekday"):
        back = (today.weekday() - WEEKDAYS.index(weekday) - 1) % 7 + 1
    return [(today - timedelta(back),) * 2]


def _month_number(named: str) -> int:
    return int(named) if named.isdigit() else [m[:3] for m in _MONTHS.split()].index(named[:3]) + 1


def _number_in(parts: _Parts) -> int:
    count = parts.get("count", "a")
    return int(count) if count.isdigit() else _COUNTS.index(count) + 1 if count in _COUNTS else 1


def _months_from(year: int, month: int, months: int) -> Days:
    (first_year, first), (last_year, last) = (
        divmod(12 * year + month - 1 + offset, 12) for offset in (0, months - 1)
    )
    last_day = calendar.monthrange(last_year, last + 1)[1]
    return date(first_year, first + 1, 1), date(last_year, last + 1, last_day)


# The most exact first. A month or year alone needs a word before it: "may", "port 2020".
_PATTERNS: list[tuple[str, str, Callable[[_Parts, date], list[Days]]]] = [
    ("", rf"{_YEAR}-(?P<month>\d\d)(?:-(?P<day>\d\d))?", _by_calendar),
    ("", rf"{_DAY} (?:of )?(?!(?-i:may) [a-z]){_MONTH}(?:,? ?{_YEAR})?", _by_calendar),
    ("", rf"{_MONTH} {_DAY}(?:,? ?{_YEAR})?", _by_calendar),
    ("", rf"{_MONTH},? (?:of )?{_YEAR}", _by_calendar),
    ("", rf"(?P<which>last|this(?! may [a-z])) {_MONTH}", _by_calendar),
    (rf"(?:{_WHEN}|of )", _MONTH, _by_calendar),
    ("", rf"(?P<season>{'|'.join(_SEASONS)}) (?:of )?{_YEAR}", _by_calendar),
    ("", rf"(?P<which>last|this) (?P<season>{'|'.join(_SEASONS)})", _by_calendar),
    (_WHEN, rf"{_YEAR}(?! ?(?:ms|s|seconds|requests|rows|lines|items)\b)", _by_calendar),
    ("", rf"{_COUNT} {_UNIT} ago", _ago),
    ("", rf"(?:last|past) {_COUNT} {_UNIT}", _up_to_today),
    ("", rf"past {_UNIT}", _up_to_today),
    ("", r"(?P<which>last|this) (?P<unit>week|month|year)", _this_or_last),
    ("", rf"(?:last|on) (?P<weekday>{'|'.join(WEEKDAYS)})", _one_day),
    (
        "",
        r"(?P<before>day before )?(?P<yesterday>yesterday|last night)|today|this morning",
        _one_day,
    ),
]
_FORMS = [
    (re.compile(rf"\b{lead}(?P<when>{form})\b", re.IGNORECASE | re.ASCII), read)
    for lead, form, read in _PATTERNS
]
# Most queries name no time, and this tells so far sooner than all the forms.
_MAY_NAME_ONE = re.compile(
    rf"\b(?:\d{{4}}|last|this|past|ago|\w+day|{'|'.join(month[:3] for month in _MONTHS.split())})",
    re.IGNORECASE,
)
_AT = rf"(?:(?:,? at |[ T](?=\d\d?(?::|\s?[ap]m))){_CLOCK})?"
_FUTURE_DAYS = (
    rf"in {_COUNT} (?P<unit>minute|min|hour|day|week|month)s?",
    r"next (?P<unit>week|month)",
    r"(?:the )?(?P<near>day after tomorrow)",
    r"(?P<near>today|tonight|tomorrow)(?: (?P<part>morning|afternoon|evening))?",
    rf"(?:on |next |this )?(?P<weekday>{'|'.join(WEEKDAYS)})",
    rf"(?:on )?{_YEAR}-(?P<month>\d\d)-(?P<day>\d\d)",
    rf"(?:on )?{_MONTH} {_DAY}(?:,? {_YEAR})?",
    rf"(?:on )?(?:the )?{_DAY} (?:of )?{_MONTH}(?:,? {_YEAR})?",
)
FUTURE_FORMS = (
    *(rf"at {_CLOCK},? {day}" for day in _FUTURE_DAYS),
    *(day + _AT for day in _FUTURE_DAYS),
    rf"at {_CLOCK}",
)
"""Patterns for a moment to come. `future_moment` takes the named groups of a match."""


def future_moment(parts: dict[str, str], now: datetime) -> datetime:
    """In local time."""
    today, clock, unit = now.date(), _time_of_day(parts), parts.get("unit")
    if unit == "month":
        year, month = divmod(12 * today.year + today.month - 1 + _number_in(parts), 12)
        day = date(year, month + 1, min(today.day, calendar.monthrange(year, month + 1)[1]))
    elif unit:
        later = now + timedelta(minutes=_number_in(parts) * _MINUTES_IN[unit])
        if _MINUTES_IN[unit] < _MINUTES_IN["day"]:
            return later
        day = later.date()
    elif weekday := parts.get("weekday"):
        day = today + timedelta((WEEKDAYS.index(weekday) - today.weekday() - 1) % 7 + 1)
    elif "month" in parts:
        day = date(
            int(parts.get("year", today.year)), _month_number(parts["month"]), int(parts["day"])
        )
        day = day.replace(year=day.year + (day < today and "year" not in parts))
    else:
        is_over = "near" not in parts and clock is not None and clock < now.time()
        ahead = {"tomorrow": 1, "day after tomorrow": 2}.get(parts.get("near", ""), is_over)
        day = today + timedelta(ahead)
    moment = datetime.combine(day, clock or _MORNING)
    return max(moment, now) if day == today and not parts.keys() & {"hour", "noon"} else moment


def _time_of_day(parts: dict[str, str]) -> time | None:
    hours = {"morning": 9, "afternoon": 14, "evening": 19, "tonight": 19}
    usual = hours.get(parts.get("part") or parts.get("near", ""))
    if "noon" in parts:
        return time(12)
    if "hour" not in parts:
        return time(usual) if usual else None
    hour, half = int(parts["hour"]), parts.get("half") or (usual and ("pm" if usual > 12 else "am"))
    if not half and 1 <= hour <= 7 and not parts["hour"].startswith("0"):
        raise InvalidInput(f"Not set, since {hour} may be {hour}am or {hour}pm. Say which.")
    return time(
        hour % 12 + 12 * (half == "pm") if half and hour <= 12 else hour,
        int(parts.get("minute", 0)),
    )
