"""A span is read alike as a snooze, a due date and a reminder's time."""

from datetime import date

import pytest

from ideamine.base.clock import local_day, parse_time, timestamp
from ideamine.base.errors import InvalidInput
from ideamine.ideas import due, snoozes
from ideamine.memory.reminders import parse_reminder

A_WEDNESDAY = date(2026, 5, 20)
NOW = timestamp(parse_time("2026-05-20T12:00:00Z").astimezone().replace(day=20, hour=8))


@pytest.mark.parametrize(
    ("spellings", "day"),
    [
        (
            "1 year|a year|One Year|1y|1yr|next year|12 months|a year from now",
            "2027-05-20",
        ),
        ("18 months|18mo|1.5 years|1,5y|eighteen months", "2027-11-20"),
        ("half a year|6 months|2 quarters", "2026-11-20"),
        ("2 months|2 mos|a couple of months", "2026-07-20"),
        ("a week|1w|+7d|next-week|1 wk|in a week's time", "2026-05-27"),
        ("a fortnight|2wks|fourteen days|2-weeks", "2026-06-03"),
        ("fri|Friday|eow|end of the week", "2026-05-22"),
        ("end of month|eom|may31|31st of May|2026-05-31", "2026-05-31"),
    ],
)
def test_a_span_is_read(spellings, day):
    for typed in spellings.split("|"):
        reminder = parse_reminder("call", typed, id="1", now=NOW)
        ends = [snoozes.parse(typed, NOW), snoozes.parse(f"for {typed}", NOW), reminder.due]
        days = {due.parse(typed, A_WEDNESDAY), *(str(local_day(end)) for end in ends)}
        assert days == {day}, typed


@pytest.mark.parametrize("typed", ["1m", "7", "-2 weeks", "year", "feb 30", "1,000 days", "soon"])
def test_what_is_unclear_is_refused(typed):
    with pytest.raises(InvalidInput, match="no time to come"):
        snoozes.parse(typed, NOW)
    assert due.day_named(typed, A_WEDNESDAY) is None


def test_a_snooze_may_name_a_month_or_an_hour_but_not_the_past():
    assert str(local_day(snoozes.parse("until March", NOW))) == "2027-03-01"
    assert (parse_time(snoozes.parse("1.5h", NOW)) - parse_time(NOW)).seconds == 90 * 60
    with pytest.raises(InvalidInput, match="has passed"):
        snoozes.parse("2020-01-01", NOW)


def test_shorthand_in_a_sentence_is_no_time():
    reminder = parse_reminder("tomorrow render the logo in 3d", None, id="1", now=NOW)
    assert reminder.text == "render the logo in 3d"
