"""What a merge carries over, and who waits on whom after it."""

import pytest

from tests.support.claude import Terminal
from tests.support.judge import verdict
from tests.support.sandbox import IDEAMINE


@pytest.fixture(autouse=True)
def _five_ideas(machine):
    machine.add("- kept\n- duplicate\n- third\n- fourth\n- fifth")


def waits(machine):
    ideas = machine.ideas().values()
    numbers = {idea["uid"]: idea["id"] for idea in ideas}
    waiting = [idea for idea in ideas if idea.get("waits_on") and idea["lane"] != "dropped"]
    return {idea["id"]: [numbers[uid] for uid in idea["waits_on"]] for idea in waiting}


def without_times(machine):
    return {number: idea | {"updated": None} for number, idea in machine.ideas().items()}


@pytest.mark.parametrize("undo", [{}, {"id": 1}, {"id": 2}])
def test_the_kept_idea_takes_the_duplicates_place_until_an_undo(machine, undo):
    machine.call("save_verdicts", verdicts=[verdict(2, impact=5)])
    machine.call("update", id=2, title="Mine", waits_on=[4], snooze="1 week")
    machine.call("update", id=3, status="do", waits_on=[2])
    before = without_times(machine)

    message = machine.call("merge", id=2, into=1)["message"]
    assert "Carried over: title, rating, brief, snooze, waits.\n  #1 is now in Do." in message
    assert "Now waiting on #1: #3." in message
    kept = machine.idea(1)
    assert kept["triage"] == before[2]["triage"] | {"by_hand": []}
    assert (kept["title"], kept["snoozed_until"]) == ("Mine", before[2]["snoozed_until"])
    assert waits(machine) == {1: [4], 3: [1]}
    assert machine.call("next")["idea"] is None

    assert "merge of 2 ideas" in machine.call("undo", **undo)["message"]
    assert without_times(machine) == before


def test_what_the_kept_idea_has_stays(machine):
    machine.call("save_verdicts", verdicts=[verdict(2, impact=5, size="xl")])
    machine.call("update", id=2, title="Theirs", waits_on=[3])
    machine.call("update", id=1, title="Ours", size="m", status="maybe", waits_on=[4])
    machine.call("merge", id=2, into=1)
    kept = machine.idea(1)
    assert (kept["title"], kept["lane"], waits(machine)) == ("Ours", "maybe", {1: [4]})
    assert [kept["triage"][key] for key in ("size", "impact", "brief")] == ["m", 5, "Brief for 2."]


def test_a_skip_for_being_a_duplicate_is_not_carried_over(machine):
    machine.call("save_verdicts", verdicts=[verdict(2, verdict="skip", dup_of=1, why="Repeats")])
    machine.call("merge", id=2, into=1)
    kept = machine.idea(1)
    assert (kept["lane"], kept["triage"]["why"], kept["triage"]["impact"]) == ("inbox", "", 4)
    assert machine.call("update", id=1, impact=2)["ideas"][0]["lane"] == "do"


def test_a_title_that_was_carried_over_outlives_triage(machine):
    machine.call("update", id=2, title="Mine")
    machine.call("merge", id=2, into=1)
    machine.call("save_verdicts", verdicts=[verdict(1)])
    assert machine.idea(1)["title"] == "Mine"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({1: [2]}, {}),
        ({2: [1]}, {}),
        ({1: [2], 2: [3]}, {1: [3]}),
        ({3: [1, 2], 4: [2, 5]}, {3: [1], 4: [1, 5]}),
        ({1: [3], 3: [2]}, {1: [3]}),
        ({2: [3, 5], 3: [4], 4: [1]}, {1: [5], 3: [4], 4: [1]}),
    ],
)
def test_no_idea_comes_to_wait_on_itself(machine, before, after):
    for number, awaited in before.items():
        machine.call("update", id=number, waits_on=awaited)
    machine.call("merge", id=2, into=1)
    assert waits(machine) == after


def test_a_done_duplicate_is_named_and_holds_nobody_up_again(machine):
    machine.call("update", id=3, waits_on=[2]), machine.call("update", id=2, status="done")
    assert "#2 was done, and now counts as" in machine.call("merge", id=2, into=1)["message"]
    assert waits(machine) == {}


@pytest.mark.posix
def test_a_terminal_asks_before_a_done_idea_is_merged_and_a_script_does_not(sandbox, machine):
    machine.call("update", id=2, status="done")
    terminal = Terminal(sandbox, ["sh", "-c", f"'{IDEAMINE}' merge 2 1; echo Ended; sleep 60"])
    terminal.wait_for("#2 is done, and would count as dropped. Merge it? [y/N]")
    terminal.enter()
    terminal.wait_for("Ended")
    assert machine.idea(2)["lane"] == "done"
    assert "Merged #2 into #1" in sandbox.run("merge", "2", "1").stdout
