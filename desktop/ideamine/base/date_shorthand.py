"""Turns the ways in which people type a time to come into those that `dates` has patterns for.

It is only for a phrase that is known to be a time. In a sentence, "in 3d" may well be none.
"""

import calendar
import re
from datetime import date, timedelta

from ideamine.base.dates import WEEKDAYS

_SHORT_WORDS = {
    **{weekday[:3]: weekday for weekday in WEEKDAYS},
    "tues": "tuesday",
    "thur": "thursday",
    "thurs": "thursday",
    "tmrw": "tomorrow",
    "eod": "today",
    "eow": "friday",
    "eom": "end of month",
    "eoy": "end of year",
}
# Each unit's spellings. A lone "m" is missing, since it may be minutes or months.
_SPELLINGS = {
    "minute": "min mins minutes",
    "hour": "h hr hrs hours",
    "day": "d days",
    "week": "w wk wks weeks",
    "fortnight": "fortnights",
    "month": "mo mos mth mths months",
    "quarter": "quarters",
    "year": "y yr yrs years",
}
_UNITS = {word: unit for unit, words in _SPELLINGS.items() for word in (unit, *words.split())}
# What a unit is in a smaller one, for a fraction of it. Half a month is taken for 15 days.
_SMALLER_UNITS = {
    "hour": (60, "minute"),
    "day": (24, "hour"),
    "week": (7, "day"),
    "fortnight": (2, "week"),
    "month": (30, "day"),
    "quarter": (3, "month"),
    "year": (12, "month"),
}
_COUNTS = {
    **dict.fromkeys(("a", "an"), 1),
    **dict.fromkeys(("half a", "half an"), 0.5),
    **dict.fromkeys(("a couple", "a couple of", "couple of"), 2),
    "a few": 3,
    **{
        word: count
        for count, word in enumerate(
            """one two three four five six seven eight nine ten eleven twelve thirteen fourteen
            fifteen sixteen seventeen eighteen nineteen twenty""".split(),
            start=1,
        )
    },
    "thirty": 30,
    "sixty": 60,
    "ninety": 90,
}
# "1y", "in 18 months", "half a year", "two weeks from now". With ",500" it may be thousands.
_SPAN = re.compile(
    rf"(?:in |\+)?(?:(?P<digits>\d{{1,3}}(?:[.,]\d\d?)?) ?|(?P<words>{'|'.join(_COUNTS)}) )"
    rf"(?P<unit>{'|'.join(_UNITS)})(?: from (?:now|today)|'?s?'? time)?"
)
_END_OF = re.compile(r"(?:the )?end of (?:the |this )?(?P<unit>week|month|year)")
# Where a phrase that is typed as one word has its spaces: "next-week", "jan5", "5jan".
_MISSING_SPACE = re.compile(
    r"_|(?<=[a-z])-|-(?=[a-z])|(?<=[a-z])(?=\d)|(?<=\d)(?!st|nd|rd|th)(?=[a-z])"
)


def spell_out(typed: str, today: date) -> str:
    """Returns a phrase in lower case and in full, such as "in 18 months" for "1.5y"."""
    words = _MISSING_SPACE.sub(" ", typed.lower()).split()
    phrase = " ".join(_SHORT_WORDS.get(word, word) for word in words)
    if span := _SPAN.fullmatch(phrase):
        count = _COUNTS.get(span["words"]) or float(span["digits"].replace(",", "."))
        return _whole_span(count, _UNITS[span["unit"]])
    if end := _END_OF.fullmatch(phrase):
        return _last_day(end["unit"], today).isoformat()
    return phrase


def _whole_span(count: float, unit: str) -> str:
    """Returns a span as a whole number of a unit that `dates` knows."""
    is_known = unit not in ("fortnight", "quarter")
    if unit not in _SMALLER_UNITS or (is_known and count == int(count)):
        return f"in {round(count)} {unit}s"
    factor, smaller = _SMALLER_UNITS[unit]
    return _whole_span(round(count * factor), smaller)


def _last_day(unit: str, today: date) -> date:
    """Returns the last day of this month or year, or the next Friday, which may be today."""
    if unit == "week":
        return today + timedelta(days=(WEEKDAYS.index("friday") - today.weekday()) % 7)
    if unit == "month":
        return today.replace(day=calendar.monthrange(today.year, today.month)[1])
    return today.replace(month=12, day=31)
