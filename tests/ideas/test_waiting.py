import pytest

from ideamine.base.errors import InvalidInput
from tests.support.judge import verdict


@pytest.fixture
def queued(machine):
    machine.add("- paint the invoice logo\n- second\n- third")
    machine.call("update", ids=[1, 2, 3], status="do")
    return lambda: machine.call("next")["idea"]["id"]


def test_a_snoozed_idea_is_passed_over_until_its_time(machine, queued):
    assert "until 2026-10-15" in machine.call("update", id=1, snooze="for 2 weeks")["message"]
    assert (queued(), machine.call("plan_build")["idea"]["id"]) == (2, 2)
    assert "(waiting)" in machine.call("ls")["message"]
    assert machine.copy()["ideas"][0]["snoozed_until"].startswith("2026-10-15")
    machine.wait(days=15)
    assert queued() == 1
    with pytest.raises(InvalidInput, match="no time to come"):
        machine.call("update", id=1, snooze="whenever")


def test_next_says_when_all_that_is_queued_is_postponed(machine, queued):
    machine.call("update", ids=[1, 2, 3], snooze="2 weeks")
    assert "is snoozed or waits on another idea: #1, #2, #3." in machine.call("next")["message"]


def test_ideas_wait_on_one_another_but_not_in_a_circle(machine, queued):
    machine.call("update", id=1, waits_on=[2]), machine.call("update", id=2, waits_on=[3])
    assert queued() == 3
    assert "waits on #2" in machine.call("cat", ids=[1])["message"]
    with pytest.raises(InvalidInput, match="on itself"):
        machine.call("update", id=3, waits_on=[1])
    machine.call("update", id=2, status="dropped")
    assert queued() == 1


def test_a_wait_on_a_duplicate_lasts_until_its_original_is_closed(machine):
    machine.add("- original\n- duplicate\n- follower\n- the original's original")
    machine.call("update", id=3, status="do", waits_on=[2])
    machine.call("save_verdicts", verdicts=[verdict(2, verdict="skip", dup_of=1)])
    assert "waits on #1" in machine.call("cat", ids=[3])["message"]
    machine.call("update", id=2, status="dropped")
    machine.call("merge", id=1, into=4)
    assert machine.call("next")["idea"] is None
    with pytest.raises(InvalidInput, match="on itself"):
        machine.call("update", id=4, waits_on=[3])
    machine.call("update", id=4, status="done")
    assert machine.call("next")["idea"]["id"] == 3


@pytest.mark.parametrize("waits", [{1: [2]}, {1: [3], 3: [2]}])
def test_a_duplicate_does_not_close_a_circle_of_waits(machine, waits):
    machine.add("- original\n- duplicate\n- follower")
    for number, awaited in waits.items():
        machine.call("update", id=number, status="do", waits_on=awaited)
    machine.call("save_verdicts", verdicts=[verdict(2, verdict="skip", dup_of=1)])
    assert machine.call("next")["idea"]["id"] == max(waits)


def test_only_an_idea_that_has_waited_comes_up_and_then_it_rests(machine, queued):
    def shown(chat, **caller):
        asked = {"prompt": "paint the invoice logo red", "caller": {"session": chat, **caller}}
        return "#1" in machine.call("chat_prompted", **asked)["for_the_user"]

    machine.call("find", query="indexed")
    assert not shown("a")
    machine.wait(days=8)
    assert [shown("a", folder="/elsewhere"), shown("a"), shown("a"), shown("b")] == [0, 1, 0, 0]
    machine.wait(days=8)
    machine.call("update", id=1, snooze="tomorrow")
    assert not shown("c")
    machine.wait(days=2)
    assert shown("c")


def test_the_review_is_short_and_what_is_kept_stays_away(machine, queued):
    machine.add("\n".join(f"- old idea {n}" for n in range(30)))
    machine.call("update", id=2, status="doing")
    machine.wait(days=20)
    machine.call("save", summary="Rates", next_steps=["Add the night rate"])
    machine.call("save", summary="A finished matter")
    machine.wait(days=25)
    due = machine.call("review")["due"]
    assert [each["reason"] for each in due] == ["unfinished"] * 2 + ["stale"] * 10 + ["fading"]
    for each in due:
        machine.call("keep_reviewed", key=each["item"]["key"])
    assert not [each for each in machine.call("review")["due"] if each in due]
