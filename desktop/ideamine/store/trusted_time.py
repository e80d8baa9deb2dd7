"""The time that deleting by age goes by. It follows the clock, but not across a jump.

A long absence and a wrong clock look alike. So a time far from the last one counts only once
ideamine has been used on several more days, by which a wrong clock has been set right.
"""

from dataclasses import asdict, dataclass, field
from sqlite3 import Connection

from ideamine.base.clock import days_between
from ideamine.store import meta

_KEY = "trusted time"
_LONGEST_STEP_DAYS = 3
_DAYS_TO_CONFIRM = 5
# Somebody who starts work a little earlier than the day before has still come on another day.
_ANOTHER_DAY = 0.75
_RESOLUTION_DAYS = 1 / 24


@dataclass(frozen=True)
class TrustedTime:
    time: str
    doubted: list[str] = field(default_factory=list)
    """What the clock has shown since it jumped, once for each day of use."""
    change: int = 0
    """The last change that was stored by `time`. Later ones cannot be older than that."""


def read(db: Connection) -> TrustedTime | None:
    stored = meta.read(db, _KEY)
    return TrustedTime(**stored) if stored else None


def write(db: Connection, trusted: TrustedTime) -> None:
    meta.write(db, _KEY, asdict(trusted))


def has_just_jumped(db: Connection, now: str) -> bool:
    """Whether this is the first day of use after a jump. For what can be taken back."""
    trusted = read(db)
    return trusted is not None and len(after_reading(trusted, now, 0).doubted) == 1


def after_reading(trusted: TrustedTime, now: str, last_change: int) -> TrustedTime:
    """What to trust once the clock has shown `now`."""
    step = days_between(trusted.time, now)
    if abs(step) <= _LONGEST_STEP_DAYS:
        if step < _RESOLUTION_DAYS:
            return TrustedTime(trusted.time, [], trusted.change)
        return TrustedTime(now, [], last_change)
    doubted = [each for each in trusted.doubted if each <= now]
    if not doubted or days_between(doubted[-1], now) >= _ANOTHER_DAY:
        doubted.append(now)
    if len(doubted) < _DAYS_TO_CONFIRM:
        return TrustedTime(trusted.time, doubted, trusted.change)
    # The first jump is confirmed. A later one among these days has to wait for its own.
    time = doubted.pop(0)
    while doubted and days_between(time, doubted[0]) <= _LONGEST_STEP_DAYS:
        time = doubted.pop(0)
    return TrustedTime(time, doubted, last_change)
