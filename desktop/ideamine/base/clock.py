"""Times are stored as UTC ISO text with milliseconds, which sorts in time order."""

from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta

Clock = Callable[[], str]


def timestamp(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def now() -> str:
    return timestamp(datetime.now(UTC))


def shifted(time: str, delta: timedelta) -> str:
    return timestamp(datetime.fromisoformat(time) + delta)


def local_time(time: str) -> str:
    return datetime.fromisoformat(time).astimezone().strftime("%Y-%m-%d %H:%M")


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
    return (datetime.fromisoformat(later) - datetime.fromisoformat(earlier)) / timedelta(days=1)


def read_time(given: object) -> str | None:
    """As other programs write one: ISO text, or seconds or milliseconds since 1970."""
    with suppress(ValueError, OverflowError, OSError):
        if isinstance(given, str):
            moment = datetime.fromisoformat(given)
            return timestamp(moment) if 1970 < moment.year < 9000 else None
        if isinstance(given, int | float) and given > 1e8:
            return timestamp(datetime.fromtimestamp(given / 1000 if given > 1e11 else given, UTC))
    return None


def local_day(time: str) -> date:
    """Of a time, or of a day that is written as one."""
    moment = datetime.fromisoformat(time)
    return (moment.astimezone() if moment.tzinfo else moment).date()


def age(time: str, now: str) -> str:
    days = (local_day(now) - local_day(time)).days
    if days < 2:
        return {0: "today", 1: "yesterday"}.get(days, "ahead")
    for length, unit in ((365, "years"), (30, "months")):
        if days >= 2 * length:
            return f"{days // length} {unit} ago"
    return f"{days} days ago"


def normalized_time(text: str) -> str:
    try:
        moment = datetime.fromisoformat(text.strip())
        if 1970 <= moment.year < 9000:
            return timestamp(moment if moment.tzinfo else moment.replace(tzinfo=UTC))
    except ValueError:
        pass
    raise ValueError("should be a time like 2026-09-01T09:00:00.000Z")
