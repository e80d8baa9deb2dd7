"""Due dates: reading one that the user typed, and saying how near it is.

A due date is a day of the user's calendar, such as `2027-03-01`. It has no time and no zone.
"""

import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta

from ideamine.base import date_shorthand, dates
from ideamine.base.clock import parse_day
from ideamine.base.errors import InvalidInput

LEAD_TIME = timedelta(days=7)
"""How long before its day an idea counts as due. Any weekday that a user names is within it."""

_NO_DATE = ("", "off", "none", "never")
# The time of day is cut off: " at 3", " 5pm", "T15:30".
_TIME_OF_DAY = re.compile(r"(?:,? at |[ t](?=\d\d?(?::| ?[ap]m)))\d.*$")


def parse(typed: str, today: date) -> str | None:
    """Returns the day that a phrase names, or None for "off". Raises InvalidInput for others."""
    if typed.strip().lower() in _NO_DATE:
        return None
    day = day_named(typed, today)
    if not day:
        raise InvalidInput(
            f"{typed!r} is no due date. Write today, friday, 2 weeks, March 1, 2027-03-01 or off.",
            field="due",
        )
    return day


def day_named(typed: str, today: date) -> str | None:
    """Returns the day that a phrase such as "friday", "2 weeks" or "jan5" names, if any."""
    phrase = _TIME_OF_DAY.sub("", " ".join(typed.lower().split()))
    phrase = re.sub(r"^(?:by|on) ", "", phrase)
    if numeric := re.fullmatch(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)", phrase):
        day = parse_day("{}-{:0>2}-{:0>2}".format(*numeric.groups()))
        return day.isoformat() if day else None

    phrase = date_shorthand.spell_out(phrase, today)
    # For a reminder that would be a week ahead. A deadline is better early than late.
    if phrase.removeprefix("this ") == dates.WEEKDAYS[today.weekday()]:
        return today.isoformat()
    for form in dates.FUTURE_FORMS:
        match = re.fullmatch(form, phrase) or re.fullmatch(form, f"in {phrase}")
        if match:
            parts = {name: part for name, part in match.groupdict().items() if part}
            with suppress(ValueError, OverflowError, InvalidInput):  # As for February 30.
                return (
                    dates.future_moment(parts, datetime.combine(today, time())).date().isoformat()
                )
    return None


def has_time_of_day(typed: str) -> bool:
    """Returns whether a phrase goes on with a time, which `day_named` ignores with all after it."""
    return bool(_TIME_OF_DAY.search(" ".join(typed.lower().split())))


def is_near(day: date | None, today: date) -> bool:
    """Returns whether a due date is within the lead time, or has passed."""
    return day is not None and day <= today + LEAD_TIME


def describe(day: date, today: date) -> str:
    """Says when something is due, as in "due tomorrow" or "3 days overdue"."""
    days = (day - today).days
    if days < -1:
        return f"{-days} days overdue"
    if days <= 1:
        return "due " + ("yesterday", "today", "tomorrow")[days + 1]
    if days < len(dates.WEEKDAYS):
        return f"due {dates.WEEKDAYS[day.weekday()].capitalize()}"
    return f"due {day}"
