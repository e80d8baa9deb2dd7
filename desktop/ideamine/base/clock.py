"""Times are stored as UTC ISO text with milliseconds, which sorts in time order."""

from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta

Clock = Callable[[], str]

# Outside these years, converting between zones overflows on some systems.
_FIRST_YEAR, _LAST_YEAR = 1970, 9000
# Both are in 1973. A smaller number is a count or a duration, and not a time.
_LEAST_SECONDS, _LEAST_MILLISECONDS = 1e8, 1e11


def timestamp(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def parse_time(time: str) -> datetime:
    """Parses ISO text: a stored time, or a day. Raises ValueError."""
    return datetime.fromisoformat(time)


def now() -> str:
    return timestamp(datetime.now(UTC))


def shifted(time: str, delta: timedelta) -> str:
    return timestamp(parse_time(time) + delta)


def local_time(time: str) -> str:
    return parse_time(time).astimezone().strftime("%Y-%m-%d %H:%M")


def for_file_name(time: str) -> str:
    return time.replace(":", "").replace(".", "")


def from_file_name(name: str) -> str | None:
    """The inverse of `for_file_name`."""
    try:
        return timestamp(datetime.strptime(name, "%Y-%m-%dT%H%M%S%f%z"))
    except ValueError:
        return None


def start_of_day(time: str, days_back: int = 0) -> str:
    """The user's last midnight, not Greenwich's."""
    day = local_day(time) - timedelta(days=days_back)
    return timestamp(datetime(day.year, day.month, day.day))


def days_between(earlier: str, later: str) -> float:
    return (parse_time(later) - parse_time(earlier)) / timedelta(days=1)


def read_time(given: object) -> str | None:
    """Returns a time that another program wrote as we store it, or None if it is no time.

    It may be ISO text, which is local if it names no zone, or seconds or milliseconds since 1970.
    """
    with suppress(ValueError, OverflowError, OSError):
        if isinstance(given, str):
            moment = parse_time(given)
            if _FIRST_YEAR < moment.year < _LAST_YEAR:
                return timestamp(moment)
        elif isinstance(given, int | float) and given > _LEAST_SECONDS:
            if given > _LEAST_MILLISECONDS:
                given /= 1000
            return timestamp(datetime.fromtimestamp(given, UTC))
    return None


def normalized_time(text: str) -> str:
    """Validates a time in ideas.json or from a hub. One that names no zone is UTC there."""
    with suppress(ValueError):
        moment = parse_time(text.strip())
        if _FIRST_YEAR <= moment.year < _LAST_YEAR:
            return timestamp(moment.replace(tzinfo=moment.tzinfo or UTC))
    raise ValueError("should be a time like 2026-09-01T09:00:00.000Z")


def local_day(time: str) -> date:
    """Of a time, or of a day that is written as one."""
    moment = parse_time(time)
    return (moment.astimezone() if moment.tzinfo else moment).date()


def age(time: str, now: str) -> str:
    days = (local_day(now) - local_day(time)).days
    if days < 2:
        return {0: "today", 1: "yesterday"}.get(days, "ahead")
    for length, unit in ((365, "years"), (30, "months")):
        if days >= 2 * length:
            return f"{days // length} {unit} ago"
    return f"{days} days ago"
