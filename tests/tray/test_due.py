"""Due dates in the tray."""

from functools import partial

import pytest

from ideamine.app import dispatch
from ideamine.base.caller import Caller
from ideamine.client.operations import Operations
from ideamine.tray.due import DueIdeas
from ideamine.tray.following import NextIdea
from tests.support.sandbox import wait_until
from tests.tray.looking import Indicator, await_text


def test_a_day_is_announced_once_when_it_comes_also_across_starts(machine):
    machine.add("renew the cert due:tomorrow")
    machine.call("update", id=machine.add("shipped due:tomorrow")["id"], status="done")
    due = DueIdeas(machine.app)
    assert due.catch_up() is None
    assert due.deadlines.first == ((1, "renew the cert", "due tomorrow"),)
    machine.wait(days=1)
    assert due.catch_up() == "Due today: #1 renew the cert"
    machine.wait(days=1)
    assert due.catch_up() is None
    assert due.deadlines.overdue == 1
    assert DueIdeas(machine.app).catch_up() is None

    machine.call("update", id=1, due="tomorrow")
    machine.add("- a\n- b\n- c\n- d\ndue:today")
    machine.wait(days=3)  # With the app closed.
    assert DueIdeas(machine.app).catch_up().splitlines() == [
        "2 days overdue: #1 renew the cert",
        "3 days overdue: #3 a",
        "3 days overdue: #4 b",
        "And 2 more ideas, which Home lists.",
    ]


def test_the_next_idea_changes_at_midnight(machine):
    machine.add("- first\n- later due:8d")
    machine.call("update", ids=[1, 2], status="do")
    head = NextIdea(machine.app, Operations(partial(dispatch.call, machine.app), Caller))
    head.catch_up()
    assert head.idea.number == 1
    machine.wait(days=1)
    head.catch_up()
    assert head.idea.number == 2


@pytest.mark.slow
def test_the_icon_lists_what_is_due_and_opens_it(desktop, tray):
    tray.call("config", key="notify_captures", value="off")
    tray.call("add", text="- renew the cert due:today\n- a due:1d\n- b due:2d\n- c due:3d")
    assert desktop.await_notification("cert") == ["Due today: #1 renew the cert"]
    indicator = Indicator(desktop, tray)
    indicator.await_item("1 more idea due")
    wait_until(lambda: indicator.title() == "ideamine: 1 due today, 4 ideas in the inbox")
    indicator.choose("Due tomorrow: #2 a")
    await_text(desktop, "2 of 4 in Inbox")
