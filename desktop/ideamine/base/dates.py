"""Parses dates in English: past periods such as `last May`, and moments such as `friday at 3pm`.

Both kinds are built from the same pieces of pattern, and read from the named groups of a match.
"""

import calendar
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from ideamine.base.errors import InvalidInput

Days = tuple[date, date]
"""The first and the last day of a range."""
_Parts = dict[str, str]
"""The named groups that took part in a match, in lower case."""

# Not from `calendar`, whose names follow the locale.
_MONTHS = (
    "january february march april may june july august september october november december"
).split()
_SHORT_MONTHS = [month[:3] for month in _MONTHS]
WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()
_NUMBER_WORDS = "one two three four five six seven eight nine ten eleven twelve".split()
# The first of each season's three months, in the northern hemisphere.
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
_DAYS_IN = {"day": 1, "week": 7, "month": 30, "year": 365}
_MINUTES_IN = {"min": 1, "minute": 1, "hour": 60, "day": 1440, "week": 10_080}
# "In May" names no year, so it stands for the May of each of this many years.
_YEARS_BACK = 30
# For a day that is named without a time.
_DEFAULT_TIME = time(9)
_DEFAULT_HOURS = {"morning": 9, "afternoon": 14, "evening": 19, "tonight": 19}

# "3", "3rd", "21st"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?\b"
# "September", "Sep", "Sept."
_MONTH = rf"(?P<month>{'|'.join(f'{m[:3]}(?:{m[3:]})?' for m in _MONTHS)}|sept)\b\.?"
# "1999", "2026"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
# "summer"
_SEASON = rf"(?P<season>{'|'.join(_SEASONS)})"
# "friday"
_WEEKDAY = rf"(?P<weekday>{'|'.join(WEEKDAYS)})"
# "10", "a", "three"
_COUNT = rf"(?P<count>\d{{1,3}}|an?|{'|'.join(_NUMBER_WORDS)})"
# "day", "weeks"
_UNIT = r"(?P<unit>day|week|month|year)s?"
# "noon", "15:30", "3 pm"
_CLOCK = r"(?:(?P<noon>noon)|(?P<hour>\d\d?)(?::(?P<minute>\d\d))? ?(?P<half>[ap]m)?)"

# A word that shows a lone month or year to be a date: "in May", "mid-2024".
_DATE_CUE = r"(?:in|during|from|early|late|mid|around|since|after|before|until|between)[ -]"
# The word just before a date, which belongs to the period: the "since " of "since April".
_PREPOSITION = re.compile(r"\b(since|after|before|until|between|from|in|during) $", re.IGNORECASE)
# What joins the two ends of a range: the " to " of "January to March".
_RANGE_JOINER = re.compile(r" ?(?:and|to|until|through|–) ?", re.IGNORECASE)
# Every period has one of these: "2024", "ago", "friday", "Mar". Most queries have none, and this
# shows so far sooner than trying all the forms.
_PERIOD_HINT = re.compile(
    rf"\b(?:\d{{4}}|last|this|past|ago|\w+day|{'|'.join(_SHORT_MONTHS)})", re.IGNORECASE
)

# An optional time after a day: " at 3", ", at noon", " 3pm", "T15:30".
_AT = rf"(?:(?:,? at |[ T](?=\d\d?(?::|\s?[ap]m))){_CLOCK})?"
_FUTURE_DAYS = (
    # "in 20 minutes", "in a week"
    rf"in {_COUNT} (?P<unit>minute|min|hour|day|week|month|year)s?",
    r"next (?P<unit>week|month|year)",
    r"(?:the )?(?P<near>day after tomorrow)",
    # "tonight", "tomorrow morning"
    r"(?P<near>today|tonight|tomorrow)(?: (?P<part>morning|afternoon|evening))?",
    # "friday", "next friday"
    rf"(?:on |next |this )?{_WEEKDAY}",
    # "on 2026-06-03"
    rf"(?:on )?{_YEAR}-(?P<month>\d\d)-(?P<day>\d\d)",
    # "June 3rd, 2026"
    rf"(?:on )?{_MONTH} {_DAY}(?:,? {_YEAR})?",
    # "on the 3rd of June"
    rf"(?:on )?(?:the )?{_DAY} (?:of )?{_MONTH}(?:,? {_YEAR})?",
)
FUTURE_FORMS = (
    *(rf"at {_CLOCK},? {day}" for day in _FUTURE_DAYS),  # "at 3pm tomorrow"
    *(day + _AT for day in _FUTURE_DAYS),  # "tomorrow at 3pm"
    rf"at {_CLOCK}",  # "at 3pm"
)
"""Patterns for a moment to come. `future_moment` takes the named groups of a match."""


@dataclass(frozen=True)
class Period:
    """A time in the past that a text names."""

    ranges: list[Days]
    """Its date ranges, the latest first. With no year named, there is one for each year."""
    words: str
    """The part of the text that names it."""


class _Mention(NamedTuple):
    """One date expression, and its offsets in the text."""

    ranges: list[Days]
    start: int
    end: int


def find_period(text: str, today: date) -> Period | None:
    """Returns the first period that the text names, or None if it names none."""
    if not _PERIOD_HINT.search(text):
        return None
    first = _first_mention(text, today)
    if not first:
        return None

    preposition = ""
    start = first.start
    if match := _PREPOSITION.search(text[:start]):
        preposition = match[1].lower()
        start = match.start()

    if second := _range_end(text, first.end, today):
        return Period([_join_ranges(first.ranges, second.ranges, today)], text[start : second.end])

    # These prepositions open the latest range at one end.
    ranges = first.ranges
    if preposition == "since":
        ranges = [(ranges[0][0], today)]
    elif preposition == "after":
        # In May, "after May" can only mean the May of last year.
        last_day = next((last for _, last in ranges if last <= today), today)
        ranges = [(last_day, today)]
    elif preposition == "before":
        ranges = [(date.min, ranges[0][0] - timedelta(days=1))]
    elif preposition == "until":
        ranges = [(date.min, ranges[0][1])]
    return Period(ranges, text[start : first.end])


def future_moment(parts: dict[str, str], now: datetime) -> datetime:
    """Returns the local time that the named groups of a match of FUTURE_FORMS stand for.

    Raises InvalidInput for an hour that may be am or pm, and ValueError for an impossible date.
    """
    today = now.date()
    time_of_day = _time_of_day(parts)
    unit = parts.get("unit")
    if unit in ("month", "year"):
        months = _count(parts) * (len(_MONTHS) if unit == "year" else 1)
        year, month = _add_months(today.year, today.month, months)
        # A month after January 31 is the last day of February.
        day = date(year, month, min(today.day, _days_in_month(year, month)))
    elif unit:
        later = now + timedelta(minutes=_count(parts) * _MINUTES_IN[unit])
        if _MINUTES_IN[unit] < _MINUTES_IN["day"]:
            return later
        day = later.date()
    else:
        day = _future_day(parts, now, time_of_day)
    moment = datetime.combine(day, time_of_day or _DEFAULT_TIME)
    # A default time must not put "today" or "tonight" in the past.
    if day == today and "hour" not in parts and "noon" not in parts:
        return max(moment, now)
    return moment


def _first_mention(text: str, today: date) -> _Mention | None:
    """Returns the leftmost date expression that is a real date."""
    matches = []
    for pattern, read in _PAST_FORMS:
        if match := pattern.search(text):
            matches.append((match, read))
    # The sort is stable, so of two forms at the same offset the more exact one wins.
    matches.sort(key=lambda pair: pair[0].start("when"))
    for match, read in matches:
        parts = {name: part.lower() for name, part in match.groupdict().items() if part}
        with suppress(ValueError, OverflowError):  # The 31st of February.
            return _Mention(read(parts, today), *match.span("when"))
    return None


def _range_end(text: str, position: int, today: date) -> _Mention | None:
    """Returns the second date of a range, if a word such as "to" and a date follow `position`."""
    joiner = _RANGE_JOINER.match(text, position)
    if not joiner:
        return None
    # The "March" of "January to March" has no cue of its own, so it is lent one.
    cue = "in "
    mention = _first_mention(cue + text[joiner.end() :], today)
    if not mention or mention.start != len(cue):
        return None
    return _Mention(mention.ranges, joiner.end(), joiner.end() + mention.end - len(cue))


def _join_ranges(starts: list[Days], ends: list[Days], today: date) -> Days:
    """Returns the range from the latest possible start to the first end after it."""
    last_days = [last for _, last in ends]
    latest_start = max(today, last_days[0])
    start = next((first for first, _ in starts if first <= latest_start), last_days[0])
    end = min((last for last in last_days if last >= start), default=today)
    return start, end


def _calendar_ranges(parts: _Parts, today: date) -> list[Days]:
    """Reads a day, a month, a season or a year of the calendar. The latest range comes first."""
    if "month" in parts:
        first_month = _month_number(parts["month"])
        months = 1
    elif "season" in parts:
        first_month = _SEASONS[parts["season"]]
        months = 3
    else:
        first_month = 1
        months = 12

    def range_in(year: int) -> Days:
        if "day" in parts:
            day = date(year, first_month, int(parts["day"]))
            return day, day
        return _month_range(year, first_month, months)

    if "year" in parts:
        return [range_in(int(parts["year"]))]
    yearly = []
    for back in range(_YEARS_BACK):
        with suppress(ValueError):  # Most years have no February 29.
            yearly.append(range_in(today.year - back))
    if not yearly:
        raise ValueError("no such day")
    begun = [(first, last) for first, last in yearly if first <= today]
    if parts.get("which") == "last":  # In May, "last May" is a year ago.
        return [next((first, last) for first, last in begun if last < today)]
    if "which" in parts:
        return begun[:1]
    return begun


def _this_or_last(parts: _Parts, today: date) -> list[Days]:
    """Reads the current or the previous week, month or year of the calendar."""
    back = int(parts["which"] == "last")
    if parts["unit"] == "week":
        monday = today - timedelta(days=today.weekday(), weeks=back)
        return [(monday, monday + timedelta(days=6))]
    if parts["unit"] == "month":
        return [_month_range(today.year, today.month - back, 1)]
    return [_month_range(today.year - back, 1, 12)]


def _ago(parts: _Parts, today: date) -> list[Days]:
    """Reads "two weeks ago", which is vague, as half a unit on either side of that day."""
    unit_days = _DAYS_IN[parts["unit"]]
    middle = today - timedelta(days=_count(parts) * unit_days)
    leeway = timedelta(days=unit_days // 2)
    return [(middle - leeway, middle + leeway)]


def _up_to_today(parts: _Parts, today: date) -> list[Days]:
    return [(today - timedelta(days=_count(parts) * _DAYS_IN[parts["unit"]]), today)]


def _recent_day(parts: _Parts, today: date) -> list[Days]:
    if "weekday" in parts:
        # On a Monday, "last Monday" is a week ago.
        days_back = (today.weekday() - WEEKDAYS.index(parts["weekday"])) % 7 or 7
    elif "before" in parts:
        days_back = 2
    elif "yesterday" in parts:
        days_back = 1
    else:
        days_back = 0
    day = today - timedelta(days=days_back)
    return [(day, day)]


def _past_form(expression: str, *, after: str = "") -> re.Pattern[str]:
    """Compiles a date expression as the group `when`. `after` is what has to precede it."""
    return re.compile(rf"\b{after}(?P<when>{expression})\b", re.IGNORECASE | re.ASCII)


# Each form with the function that reads it, the most exact first.
_PAST_FORMS: list[tuple[re.Pattern[str], Callable[[_Parts, date], list[Days]]]] = [
    # "2024-02", "2024-02-29"
    (_past_form(rf"{_YEAR}-(?P<month>\d\d)(?:-(?P<day>\d\d))?"), _calendar_ranges),
    # "3rd of June, 2024", "10 May", but not "3 may fail"
    (_past_form(rf"{_DAY} (?:of )?(?!(?-i:may) [a-z]){_MONTH}(?:,? ?{_YEAR})?"), _calendar_ranges),
    # "Feb 29, 2024"
    (_past_form(rf"{_MONTH} {_DAY}(?:,? ?{_YEAR})?"), _calendar_ranges),
    # "May 2026"
    (_past_form(rf"{_MONTH},? (?:of )?{_YEAR}"), _calendar_ranges),
    # "last May", but not "this may break"
    (_past_form(rf"(?P<which>last|this(?! may [a-z])) {_MONTH}"), _calendar_ranges),
    # "in May", but not "it may fail"
    (_past_form(_MONTH, after=rf"(?:{_DATE_CUE}|of )"), _calendar_ranges),
    # "summer of 2024"
    (_past_form(rf"{_SEASON} (?:of )?{_YEAR}"), _calendar_ranges),
    # "last winter"
    (_past_form(rf"(?P<which>last|this) {_SEASON}"), _calendar_ranges),
    # "during 2023", but not "port 2020" or "after 2000 requests"
    (
        _past_form(rf"{_YEAR}(?! ?(?:ms|s|seconds|requests|rows|lines|items)\b)", after=_DATE_CUE),
        _calendar_ranges,
    ),
    # "two weeks ago"
    (_past_form(rf"{_COUNT} {_UNIT} ago"), _ago),
    # "last 3 days"
    (_past_form(rf"(?:last|past) {_COUNT} {_UNIT}"), _up_to_today),
    # "past week"
    (_past_form(rf"past {_UNIT}"), _up_to_today),
    # "last week"
    (_past_form(r"(?P<which>last|this) (?P<unit>week|month|year)"), _this_or_last),
    # "on Monday"
    (_past_form(rf"(?:last|on) {_WEEKDAY}"), _recent_day),
    # "day before yesterday", "last night", "today"
    (
        _past_form(
            r"(?P<before>day before )?(?P<yesterday>yesterday|last night)|today|this morning"
        ),
        _recent_day,
    ),
]


def _future_day(parts: _Parts, now: datetime, time_of_day: time | None) -> date:
    """Returns the day that a weekday, a date, a word such as "tomorrow" or a time stands for."""
    today = now.date()
    if weekday := parts.get("weekday"):
        # On a Friday, "friday" is a week ahead.
        return today + timedelta(days=(WEEKDAYS.index(weekday) - today.weekday()) % 7 or 7)
    if "month" in parts:
        year = int(parts.get("year", today.year))
        day = date(year, _month_number(parts["month"]), int(parts["day"]))
        if day < today and "year" not in parts:
            return day.replace(year=year + 1)
        return day
    if parts.get("near") == "day after tomorrow":
        return today + timedelta(days=2)
    # A time alone that has passed today means tomorrow.
    has_passed = "near" not in parts and time_of_day is not None and time_of_day < now.time()
    if has_passed or parts.get("near") == "tomorrow":
        return today + timedelta(days=1)
    return today


def _time_of_day(parts: _Parts) -> time | None:
    """Returns the time that is named, or implied by a word such as "evening"."""
    if "noon" in parts:
        return time(12)
    default_hour = _DEFAULT_HOURS.get(parts.get("part") or parts.get("near", ""))
    if "hour" not in parts:
        return time(default_hour) if default_hour else None

    hour = int(parts["hour"])
    half = parts.get("half")
    if not half and default_hour:  # "tonight at 8"
        half = "pm" if default_hour > 12 else "am"
    # "At 3" is ambiguous. "At 9" and "at 03:00" are read on the 24-hour clock.
    if not half and 1 <= hour <= 7 and not parts["hour"].startswith("0"):
        raise InvalidInput(f"Not set, since {hour} may be {hour}am or {hour}pm. Say which.")
    if half and hour <= 12:
        hour %= 12
        if half == "pm":
            hour += 12
    return time(hour, int(parts.get("minute", 0)))


def _count(parts: _Parts) -> int:
    """Returns how many units are meant. "A week" and "next week" are one."""
    count = parts.get("count", "a")
    if count.isdigit():
        return int(count)
    if count in _NUMBER_WORDS:
        return _NUMBER_WORDS.index(count) + 1
    return 1


def _month_number(month: str) -> int:
    if month.isdigit():
        return int(month)
    return _SHORT_MONTHS.index(month[:3]) + 1


def _month_range(year: int, month: int, months: int) -> Days:
    """Returns `months` whole months from `month` on. Month 0 is the December before."""
    first_year, first_month = _add_months(year, month, 0)
    last_year, last_month = _add_months(year, month, months - 1)
    last_day = _days_in_month(last_year, last_month)
    return date(first_year, first_month, 1), date(last_year, last_month, last_day)


def _add_months(year: int, month: int, months: int) -> tuple[int, int]:
    """Returns the year and the month that come `months` later."""
    years, month_index = divmod(month - 1 + months, 12)
    return year + years, month_index + 1


def _days_in_month(year: int, month: int) -> int:
    return calendar.monthrange(year, month)[1]
