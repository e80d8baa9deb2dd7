"""A clock that is wrong for a while deletes nothing, and holds nothing up once it is right."""

import json
from datetime import timedelta

import pytest

from ideamine.app import upkeep
from ideamine.base.clock import shift_time
from ideamine.models import ledger
from ideamine.models.runner import Usage
from ideamine.store import backups
from ideamine.sync import hub


def use_after(machine, *gaps):
    """A command after each of these numbers of days."""
    for days in gaps:
        machine.wait(days=days)
        upkeep.daily_chores(machine.app)


def is_removed_but_kept(machine):
    return list(machine.ideas("removed")) == [1]


@pytest.fixture(autouse=True)
def idea(machine):
    machine.add("one")
    upkeep.daily_chores(machine.app)


@pytest.mark.parametrize(
    "gaps",
    [
        [35],
        [31],
        [3_650],
        [35, *[0.001] * 10],
        [35, 1, 1, 1],
        [35, 35, 35],
        [35, -35] * 6,
        [20, 20],
    ],
    ids=str,
)
def test_a_clock_that_is_ahead_purges_nothing(machine, gaps):
    machine.call("rm", ids=[1])
    use_after(machine, *gaps, -sum(gaps))
    assert is_removed_but_kept(machine)


@pytest.mark.parametrize("days", [-3_650, -35, 35, 3_650])
def test_an_idea_removed_under_a_wrong_clock_gets_its_thirty_days(machine, days):
    machine.wait(days=days)
    machine.call("rm", ids=[1])
    use_after(machine, 0, -days, *[2] * 14)
    assert is_removed_but_kept(machine)
    use_after(machine, 2, 2, 2)
    assert not is_removed_but_kept(machine)


@pytest.mark.parametrize("gaps", [[60, 1, 1, 1, 1], [7] * 9], ids=["an absence", "weekly use"])
def test_time_that_has_really_passed_counts_after_a_few_more_days_of_use(machine, gaps):
    machine.call("rm", ids=[1])
    use_after(machine, *gaps[:-1])
    assert is_removed_but_kept(machine)
    use_after(machine, gaps[-1])
    assert not is_removed_but_kept(machine)


def test_an_idea_removed_after_an_absence_is_not_aged_by_it(machine):
    use_after(machine, 60)
    machine.call("rm", ids=[1])
    use_after(machine, *[1] * 10)
    assert is_removed_but_kept(machine)


def test_backups_dated_ahead_neither_push_out_nor_outrank_the_real_ones(machine):
    use_after(machine, *[1] * 7)
    real = backups.daily(machine.home)
    use_after(machine, 400, 1, 1, 1)
    assert set(real) < set(backups.daily(machine.home))
    machine.wait(days=-403)
    for day in range(7):
        machine.add(f"day {day}")
        use_after(machine, 1)
    kept = backups.daily(machine.home)
    assert [file.stem for file in kept] == [f"archive-2026-10-{day:02}" for day in range(9, 16)]
    assert machine.call("restore")["path"] == str(kept[-1])


@pytest.mark.parametrize("days", [-400, 400])
def test_of_foreign_versions_of_ideas_json_the_first_and_the_latest_stay(machine, days):
    for version in range(24):
        machine.wait(days={1: days, 12: -days}.get(version, 0))
        machine.home.ideas_json.write_text(json.dumps({"ideas": [], "n": "x" * version}))
        machine.ideas()
    kept = [json.loads(file.read_text())["n"] for file in machine.home.backups.glob("ideas-*")]
    assert sorted(map(len, kept)) == [0, *range(14, 24)]


def test_chats_that_wait_to_be_taken_in_and_what_they_were_told_stay(machine):
    machine.call("memory", on=True)
    machine.call("remember", text="Always run the linter", kind="rule")
    machine.call("save", summary="The night rate")
    chat = {"session": "waiting"}
    assert "linter" in machine.call("chat_started", transcript="/a.jsonl", caller=chat)["message"]
    machine.app.flush()
    use_after(machine, 400)
    machine.call("chat_ended", transcript="/b.jsonl")
    use_after(machine, -400)
    assert machine.call("chat_started", caller=chat)["message"] == ""
    with machine.app.archive.read() as db:
        assert db.execute("SELECT count(*) FROM open_chats").fetchone()[0] == 2


def test_costs_and_claims_dated_ahead_do_not_stop_the_watcher(machine):
    uids = [machine.idea(1)["uid"]]
    machine.wait(days=35)
    with machine.app.archive.write() as db:
        call = ledger.begin(db, machine.time, "watch", "claude", "haiku", background=True)
        ledger.finish(db, call, "ok", Usage(cost=5), estimated=False, resets=None)
        hub.claim(db, "laptop", uids, machine.time)
    assert "daily cap" in machine.app.models.background_pause_reason("watch")
    machine.wait(days=-35)
    assert machine.app.models.background_pause_reason("watch") is None
    with machine.app.archive.write() as db:
        assert hub.claim(db, "desktop", uids, machine.time) == uids


def test_a_usage_limit_dated_ahead_does_not_pause_the_watcher(machine):
    machine.wait(days=35)
    with machine.app.archive.write() as db:
        call = ledger.begin(db, machine.time, "watch", "claude", "haiku", background=True)
        resets = shift_time(machine.time, timedelta(hours=1))
        ledger.finish(db, call, "usage_limit", Usage(cost=0), estimated=False, resets=resets)
    assert "usage limit" in machine.app.models.background_pause_reason("watch")
    machine.wait(days=-35)
    assert machine.app.models.background_pause_reason("watch") is None
