from datetime import date

import pytest

from ideamine.base.dates import find_period

A_WEDNESDAY = date(2026, 5, 20)


@pytest.mark.parametrize(
    ("text", "days"),
    [
        ("last May", "2025-05-01 2025-05-31"),
        ("last march", "2026-03-01 2026-03-31"),
        ("in Sept", "2025-09-01 2025-09-30"),
        ("on the 3rd of June, 2024", "2024-06-03 2024-06-03"),
        ("Feb 29, 2024", "2024-02-29 2024-02-29"),
        ("Feb 29", "2024-02-29 2024-02-29"),
        ("after May", "2025-05-31 2026-05-20"),
        ("after March", "2026-03-31 2026-05-20"),
        ("see 2024-02", "2024-02-01 2024-02-29"),
        ("last winter", "2025-12-01 2026-02-28"),
        ("during 2023", "2023-01-01 2023-12-31"),
        ("since April", "2026-04-01 2026-05-20"),
        ("last week", "2026-05-11 2026-05-17"),
        ("the last 3 days", "2026-05-17 2026-05-20"),
        ("two weeks ago", "2026-05-03 2026-05-09"),
        ("last Wednesday", "2026-05-13 2026-05-13"),
        ("Yesterday's bug", "2026-05-19 2026-05-19"),
        ("before May 2026", "0001-01-01 2026-04-30"),
        ("between May 11 and May 19", "2026-05-11 2026-05-19"),
        ("from January to March", "2026-01-01 2026-03-31"),
        ("the day before yesterday", "2026-05-18 2026-05-18"),
        ("10 May", "2026-05-10 2026-05-10"),
        ("a limit of 2000 requests, and 3 may fail", None),
        ("the 31st of February", "2026-02-01 2026-02-28"),
        ("it may fail on port 2020", None),
        ("this may break the last release in marketing", None),
    ],
)
def test_a_period_is_read(text, days):
    period = find_period(text, A_WEDNESDAY)
    assert (period and " ".join(map(str, period.ranges[0]))) == days
