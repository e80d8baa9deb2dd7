from datetime import UTC, datetime, timedelta

import pytest

from ideamine.app.builds import night_shift
from ideamine.app.builds.night_shift import shift_start
from ideamine.base.setting_types import hours
from tests.support.builder import report, shell, write
from tests.support.git import git
from tests.support.sandbox import wait_until
from tests.support.workshop import Workshop


@pytest.mark.parametrize(
    ("typed", "time", "began"),
    [
        ("22-7", "02T23:30", "02T22:00"),
        ("10pm to 6:30am", "02T06:29", "01T22:00"),
        ("22:00 – 07:00", "02T07:00", None),
        ("22:00-07:00", "02T21:59", None),
        ("1-5", "02T03:00", "02T01:00"),
        ("12am-12pm", "02T12:00", None),
        ("0-24", "02T13:00", "02T00:00"),
        ("9.30-9.30", "02T09:00", "01T09:30"),
    ],
)
def test_a_shift_lies_between_two_hours_as_people_write_them(typed, time, began):
    start = shift_start(hours(typed), datetime.fromisoformat(f"2027-01-{time}"))
    assert start == (began and datetime.fromisoformat(f"2027-01-{began}"))


@pytest.mark.parametrize("typed", ["22", "25-3", "22:60-7", "late", "1-2-3"])
def test_other_hours_are_refused(sandbox, typed):
    assert "22:00-07:00" in sandbox.run("config", "night_hours", typed, check=False).stderr


@pytest.fixture
def shop(sandbox, model):
    shop = Workshop(sandbox, model)
    shop.script.on("Greet", write("greeting.txt", "hello\n"), report())
    sandbox.run("builds", "setup", "--night")
    set_hours(sandbox, -1, 1)
    return shop


def set_hours(sandbox, *from_now):
    times = (datetime.now(UTC) + timedelta(hours=offset) for offset in from_now)
    sandbox.run("config", "night_hours", "-".join(f"{time:%H:%M}" for time in times))


def await_shift(server, words):
    wait_until(lambda: words in server.call("builds")["night_shift"], words, seconds=60)


def test_it_leaves_an_imported_idea_until_the_user_queues_it(sandbox, shop, machine):
    sandbox.run("import", "ideas", "-", stdin="- [ ] Greet everyone ⏫")
    assert sandbox.ideas()[1]["lane"] == "do"
    assert night_shift._candidates(machine.app) == []
    for lane in ("maybe", "do"):
        machine.call("update", id=1, status=lane)
    assert [idea.number for idea in night_shift._candidates(machine.app)] == [1]


@pytest.mark.slow
def test_it_works_down_the_do_lane_of_chosen_projects_until_enough_await_review(sandbox, shop):
    other = sandbox.user / "other"
    git(sandbox, "clone", sandbox.project, other)
    for name in ("later", "first", "after the first", "maybe", "snoozed", "elsewhere", "last"):
        shop.add(f"Greet {name}")
    shop.script.on("after the first", shell("cp greeting.txt copy.txt"), report())
    shop.script.on("Greet last", shell("touch last.txt"), report())
    server = sandbox.serve()
    server.call("update", id=2, impact=5)
    server.call("update", id=3, impact=5, waits_on=[2])
    server.call("update", id=4, status="maybe")
    server.call("update", id=5, impact=5, snooze="2 weeks")
    server.call("update", id=6, impact=5, project=str(other))
    sandbox.run("config", "night_max_review", "2")
    await_shift(server, "is off")
    set_hours(sandbox, 2, 3)
    sandbox.run("config", "night_shift", "on")
    await_shift(server, "starts at")
    assert shop.states() == {}

    set_hours(sandbox, -1, 1)
    await_shift(server, "2 builds to review")
    assert list(shop.states().items()) == [(2, "ready"), (1, "ready")]

    sandbox.run("builds", "merge", "2")
    shop.await_state(3, "ready")
    assert [file["path"] for file in shop.show(3)["files"]] == ["copy.txt"]
    sandbox.run("builds", "discard", "1")
    shop.await_state(7, "ready")
    assert shop.states() == {1: "discarded", 2: "merged", 3: "ready", 7: "ready"}


@pytest.mark.slow
def test_it_stops_at_its_budget(sandbox, shop):
    for name in ("by day", "one", "two"):
        shop.add(f"Greet {name}")
    usual = shop.build()["cost"]
    sandbox.run("config", "night_budget", f"{1.5 * usual:.6f}")
    sandbox.run("config", "night_shift", "on")
    await_shift(sandbox.serve(), "stopped at its budget")
    shop.await_state(2, "ready")
    assert shop.states() == {1: "ready", 2: "ready"}
    assert shop.calls()[-1]["purpose"] == "night shift"


@pytest.mark.slow
def test_a_build_of_an_idea_that_waits_on_another_starts_once_that_is_merged(
    sandbox, shop, machine
):
    shop.add("Greet first")
    shop.add("Copy the greeting")
    machine.call("update", id=2, waits_on=[1])
    shop.script.on("Copy the greeting", shell("cp greeting.txt copy.txt"), report())
    builds = sandbox.json("build", "2", "1", "--wait")["builds"]
    assert [build["state"] for build in builds] == ["waiting", "ready"]

    # As through a pull request, so that the local main is behind.
    git(sandbox, "clone", "--bare", sandbox.project, remote := sandbox.user / "remote.git")
    shop.git("remote", "add", "origin", remote)
    shop.git("push", "--set-upstream", "origin", "main")
    shop.git("push", "origin", f"{builds[1]['branch']}:main")
    shop.await_state(2, "ready")
    assert [file["path"] for file in shop.show(2)["files"]] == ["copy.txt"]
    sandbox.run("builds", "merge", "2")
    assert (sandbox.project / "copy.txt").read_text() == "hello\n"
