"""Parses, formats and compares times.

A time is stored as UTC ISO text with milliseconds, which sorts in time order.
"""

from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta

Clock = Callable[[], str]
"""Returns the current time in the stored format. Tests pass their own."""

# Outside these years, converting between zones overflows on some systems.
_MIN_YEAR = 1970
_MAX_YEAR = 9000
# As Unix times, both are in 1973. A smaller number is a count or a duration, and not a time.
_MIN_UNIX_SECONDS = 1e8
_MIN_UNIX_MILLISECONDS = 1e11


def timestamp(moment: datetime) -> str:
    """Formats a moment for storage, as in `2026-09-01T09:00:00.000Z`. A naive one is local."""
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def parse_time(time: str) -> datetime:
    """Parses ISO text: a stored time, or a day. Raises ValueError."""
    return datetime.fromisoformat(time)


def now() -> str:
    """Returns the current time in the stored format."""
    return timestamp(datetime.now(UTC))


def shift_time(time: str, delta: timedelta) -> str:
    """Returns the time `delta` after `time`."""
    return timestamp(parse_time(time) + delta)


def local_time(time: str) -> str:
    """Formats a time for display, in the user's time zone and to the minute."""
    return parse_time(time).astimezone().strftime("%Y-%m-%d %H:%M")


def time_for_file_name(time: str) -> str:
    """Formats a time without the `:` that Windows forbids and the `.` that starts a suffix."""
    return time.replace(":", "").replace(".", "")


def time_from_file_name(name: str) -> str | None:
    """Parses a time that was formatted for a file name. Returns None for other text."""
    try:
        return timestamp(datetime.strptime(name, "%Y-%m-%dT%H%M%S%f%z"))
    except ValueError:
        return None


def start_of_day(time: str, days_back: int = 0) -> str:
    """Returns the local midnight that starts the day of `time`, or an earlier day."""
    day = local_day(time) - timedelta(days=days_back)
    return timestamp(datetime(day.year, day.month, day.day))


def days_between(earlier: str, later: str) -> float:
    """Returns the days from `earlier` to `later`, with fractions. The result may be negative."""
    return (parse_time(later) - parse_time(earlier)) / timedelta(days=1)


def parse_foreign_time(value: object) -> str | None:
    """Converts a time that another program wrote to the stored format, or returns None.

    It may be ISO text, which is local if it names no zone, or seconds or milliseconds since 1970.
    """
    with suppress(ValueError, OverflowError, OSError):
        if isinstance(value, str):
            moment = parse_time(value)
            if _MIN_YEAR < moment.year < _MAX_YEAR:
                return timestamp(moment)
        elif isinstance(value, int | float) and value > _MIN_UNIX_SECONDS:
            if value > _MIN_UNIX_MILLISECONDS:
                value /= 1000
            return timestamp(datetime.fromtimestamp(value, UTC))
    return None


def normalized_time(text: str) -> str:
    """Converts a time from ideas.json or a hub to the stored format. Raises ValueError.

    A time that names no zone is UTC there.
    """
    with suppress(ValueError):
        moment = parse_time(text.strip())
        if _MIN_YEAR <= moment.year < _MAX_YEAR:
            return timestamp(moment.replace(tzinfo=moment.tzinfo or UTC))
    raise ValueError("should be a time like 2026-09-01T09:00:00.000Z")


def local_day(time: str) -> date:
    """Returns the date of a time in the user's time zone. A plain date is returned as it is."""
    moment = parse_time(time)
    if moment.tzinfo:
        moment = moment.astimezone()
    return moment.date()


def parse_day(value: object) -> date | None:
    """Returns the local day of a date or a time that anyone may have written, or else None."""
    time = parse_foreign_time(value)
    if not time:
        return None
    # A plain date is taken as it is, since some zones skip a midnight.
    return local_day(value if isinstance(value, str) else time)


def age(time: str, now: str) -> str:
    """Says how long ago a time was, as in "yesterday" or "3 months ago"."""
    days = (local_day(now) - local_day(time)).days
    if days < 0:
        return "ahead"
    if days == 0:
        return "today"
    if days == 1:
        return "yesterday"
    # A unit is used from two of it on, so that no singular is needed.
    for unit_days, unit in ((365, "years"), (30, "months")):
        if days >= 2 * unit_days:
            return f"{days // unit_days} {unit} ago"
    return f"{days} days ago"
