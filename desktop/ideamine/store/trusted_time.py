"""The time by which old data is deleted. It follows the clock, but not across a jump.

A long absence and a wrong clock look alike. So a time far from the last one counts only once
ideamine has been used on several more days, by which a wrong clock has been set right.
"""

from dataclasses import asdict, dataclass, field
from sqlite3 import Connection

from ideamine.base.clock import days_between
from ideamine.store import meta

_KEY = "trusted time"
# A larger change of the clock, in either direction, is a jump.
_MAX_STEP_DAYS = 3
# A jump is trusted once ideamine has been used on this many days after it.
_DAYS_TO_CONFIRM = 5
# Somebody who starts work a little earlier than the day before has still come on another day.
_MIN_DAYS_APART = 0.75
# The trusted time advances in steps of at least an hour, so that it is seldom written.
_RESOLUTION_DAYS = 1 / 24


@dataclass(frozen=True)
class TrustedTime:
    """The latest time that is trusted, and the clock readings that are not yet."""

    time: str
    doubted: list[str] = field(default_factory=list)
    """What the clock has shown since it jumped, once for each day of use."""
    change: int = 0
    """The last change that was stored by `time`. Later ones cannot be older than that."""


def read(db: Connection) -> TrustedTime | None:
    """Returns the stored trusted time, or None if there is none yet."""
    stored = meta.read(db, _KEY)
    return TrustedTime(**stored) if stored else None


def write(db: Connection, trusted: TrustedTime) -> None:
    """Stores the trusted time."""
    meta.write(db, _KEY, asdict(trusted))


def has_just_jumped(db: Connection, now: str) -> bool:
    """Returns whether this is the first day of use after a jump of the clock.

    It is a weaker test than the trusted time, for actions that can be undone.
    """
    trusted = read(db)
    return trusted is not None and len(advance_trusted_time(trusted, now, 0).doubted) == 1


def advance_trusted_time(trusted: TrustedTime, now: str, last_change: int) -> TrustedTime:
    """Returns the new trusted time, given that the clock now shows `now`."""
    step = days_between(trusted.time, now)
    if abs(step) <= _MAX_STEP_DAYS:
        if step < _RESOLUTION_DAYS:
            return TrustedTime(trusted.time, [], trusted.change)
        return TrustedTime(now, [], last_change)
    # The clock has jumped. Readings from its future were wrong, and confirm nothing.
    doubted = [reading for reading in trusted.doubted if reading <= now]
    if not doubted or days_between(doubted[-1], now) >= _MIN_DAYS_APART:
        doubted.append(now)
    if len(doubted) < _DAYS_TO_CONFIRM:
        return TrustedTime(trusted.time, doubted, trusted.change)
    # The first jump is confirmed. A later one among these days has to wait for its own.
    time = doubted.pop(0)
    while doubted and days_between(time, doubted[0]) <= _MAX_STEP_DAYS:
        time = doubted.pop(0)
    return TrustedTime(time, doubted, last_change)
