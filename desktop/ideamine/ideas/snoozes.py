"""Reads for how long, or until when, the user wants to snooze an idea."""

import re
from contextlib import suppress

from ideamine.base.clock import local_time, parse_time, timestamp
from ideamine.base.date_shorthand import spell_out
from ideamine.base.dates import FUTURE_FORMS, future_moment
from ideamine.base.errors import InvalidInput

_NO_SNOOZE = ("", "off", "none", "no")


def parse(typed: str, now: str) -> str | None:
    """Returns when a snooze such as "for 1 year" or "until friday" ends, or None for "off".

    Raises InvalidInput for any other text, and for a time that has passed.
    """
    words = re.sub(r"^(?:for|until|till|til) ", "", " ".join(typed.lower().split()))
    if words in _NO_SNOOZE:
        return None
    local_now = parse_time(now).astimezone().replace(tzinfo=None)
    phrase = spell_out(words.rstrip("."), local_now.date())
    # The last is for a lone month, which starts on its first.
    for candidate in (words, phrase, f"in {phrase}", f"1st {phrase}"):
        for form in FUTURE_FORMS:
            match = re.fullmatch(form, candidate, re.IGNORECASE)
            if not match:
                continue
            parts = {name: part for name, part in match.groupdict().items() if part}
            with suppress(ValueError, OverflowError):  # As for February 30.
                return _require_future(timestamp(future_moment(parts, local_now)), now)
    raise InvalidInput(
        f"{typed!r} is no time to come. Write 2 weeks, 1 year, friday, 2027-03-01 or off.",
        field="snooze",
    )


def _require_future(end: str, now: str) -> str:
    if end < now:
        raise InvalidInput(f"{local_time(end)} has passed. Give a time to come.", field="snooze")
    return end
