"""Numbers as people type them into the council's forms and options."""

import pytest

from ideamine.base.errors import InvalidInput
from ideamine.council.amounts import row_count, threshold, weekly_hours


def share(text):
    return threshold(text, is_a_share=True)


def total(text):
    return threshold(text, is_a_share=False)


@pytest.mark.parametrize(
    ("read", "value", "spellings"),
    [
        (share, 10, ["10%", " 10 % ", "10", "10 percent", "１０％", "10.0", 10]),
        (share, 7.5, ["7,5", "7.5%", "7,5 %"]),
        (share, 0.1, ["0.1%", "0,1 %", 0.1]),
        (total, 0.1, ["0.1", ".1", "0,1"]),
        (total, 20, ["$20", "20 €", "USD 20", "20.00"]),
        (total, 1200, ["1,200", "$1,200", "1 200", "1.200,00 €", "1.2k", "$1.2K"]),
        (total, 1125, ["$1,125"]),
        (total, 1.125, ["1.125"]),
        (total, -5, ["-5", "−5"]),
        (row_count, 1200, ["1,200", "1.200", "1200 rows", 1200]),
        (row_count, 1, ["", "1"]),
        (weekly_hours, 7.5, ["7.5", "7,5", "7.5 h", "7.5h", "7:30", "7h30", "7.5 hrs/week", 7.5]),
        (weekly_hours, 10, ["10 hours a week", "10 Hours per week"]),
        (weekly_hours, 0, ["", " "]),
    ],
)
def test_natural_spellings(read, value, spellings):
    assert [read(spelling) for spelling in spellings] == [value] * len(spellings)


@pytest.mark.parametrize(
    ("read", "given", "cause"),
    [
        (share, "0.1", "may mean 10% or 0.1%"),
        (share, "120%", "from 0 to 100"),
        (share, "$20", "For money"),
        (share, "", "such as 10%"),
        (total, "1.200", "may mean 1200 or 1.2"),
        (total, "1,125", "may mean 1125 or 1.125"),
        (total, "5 million", "not one number"),
        (total, "nan", "not one number"),
        (total, "1e99", "15 digits"),
        (total, float("nan"), "15 digits"),
        (row_count, "2.5", "whole number"),
        (row_count, 0, "1 or more"),
        (weekly_hours, "5-10", "not one number"),
        (weekly_hours, "2 h a day", "not one number"),
        (weekly_hours, "200", "168"),
        (weekly_hours, "50%", "number of hours"),
    ],
)
def test_a_refusal_names_its_cause_and_its_field(read, given, cause):
    with pytest.raises(InvalidInput, match=cause) as refusal:
        read(given)
    assert refusal.value.field in ("threshold", "min_rows", "hours")


def test_the_commands_take_them_too(sandbox, seated):
    sandbox.run("add", "Frost alerts")
    for given, bar in (("10%", "10%"), ("0.5", "0.5%")):
        options = ["--metric", "joined", "--threshold", given]
        assert (
            f"at least {bar} " in sandbox.run("validate", "experiment", "1", "A", *options).stdout
        )
    sandbox.run("discover", "gardening", "--hours", "7,5 h")
    assert sandbox.json("discoveries")["discoveries"][0]["quest"]["founder"]["hours"] == 7.5
