"""A decision, the idea's lane and the candidate's state agree."""

from itertools import product

import pytest

from ideamine.base.errors import Conflict, NotFound
from tests.support.judge import verdict

VERDICTS = ("validated", "promoted", "parked", "killed")
SET_ASIDE = {"parked": "skip", "killed": "dropped"}


def decide(machine, about, decision, why=""):
    return machine.call("decide", about=about, verdict=decision, why=why)


def standing(machine, about):
    """The verdicts that count, and the idea's lane."""
    report = machine.call("validation", about=about)
    active = [each["text"] for each in report["decisions"] if each["state"] == "active"]
    listed = machine.call("validations")["verdicts"].get(report["subject"]["key"])
    assert [text.partition(":")[0].lower() for text in active] == [listed] * bool(listed)
    return listed, report["subject"]["lane"]


@pytest.fixture
def candidate(machine, seated):
    machine.call("discover", domain="gardening")
    return machine.call("candidates")["candidates"][0]["id"]


@pytest.mark.parametrize("lane", ["inbox", "maybe", "done"])
def test_every_pair_of_decisions_on_an_idea(machine, lane):
    for first, second in product(VERDICTS, repeat=2):
        number = machine.add(f"{first} then {second}")["id"]
        machine.call("update", id=number, status=lane)
        before = machine.idea(number)["triage"]
        for decision in (first, second):
            decide(machine, number, decision, f"As {decision}")
            expected = lane if lane == "done" else SET_ASIDE.get(decision, lane)
            assert standing(machine, number) == (decision, expected)
        if second not in SET_ASIDE:
            assert machine.idea(number)["triage"] == before


def test_every_pair_of_decisions_on_a_candidate_and_their_undo(machine, candidate):
    machine.call("interview", about=candidate, person="A gardener")

    def state():
        listed = machine.call("candidates")["candidates"][0]
        assert (listed["decision"], listed["lane"]) == standing(machine, candidate)
        assert len(machine.call("validation", about=candidate)["interviews"]) == 1
        return listed["decision"], listed["lane"], listed["is_kept"], len(machine.ideas())

    for pair in product(VERDICTS, repeat=2):
        steps = []
        is_an_idea = False
        for decision in pair:
            steps.append((state(), decide(machine, candidate, decision)["action"]))
            is_an_idea |= decision == "promoted"
            lane = SET_ASIDE.get(decision, "inbox") if is_an_idea else None
            assert state() == (decision, lane, is_an_idea, is_an_idea)
        assert bool(steps[1][1]) == (pair[0] != pair[1])  # The same again is no second change.
        for earlier, action in reversed(steps):
            if action:
                machine.call("reverse", undo=action)
            assert state() == earlier


def test_a_move_on_the_board_overtakes_a_decision_until_it_is_undone(machine):
    machine.add("Frost alerts for gardeners")
    decide(machine, 1, "killed", "Too early")
    machine.call("update", id=1, status="reopen")
    assert standing(machine, 1) == (None, "inbox")
    assert "(the idea has moved since)" in machine.call("decisions")["message"]
    assert "Too early" not in machine.call("council", id=1, offline=True)["message"]
    machine.call("undo")
    assert standing(machine, 1) == ("killed", "dropped")
    assert "Too early" in machine.call("council", id=1, offline=True)["message"]


def test_an_idea_that_triage_has_skipped_is_queued_once_it_is_validated(machine):
    machine.add("Frost alerts")
    machine.call("save_verdicts", verdicts=[verdict(1, verdict="skip")])
    assert decide(machine, 1, "validated")["outcome"] == "#1 is back in Do."


def test_an_estimate_leaves_a_candidate_alone_and_a_run_promotes_it(machine, candidate):
    decide(machine, candidate, "killed")
    machine.call("council", candidate=candidate, estimate=True)
    assert (standing(machine, candidate), machine.ideas()) == (("killed", None), {})
    run = machine.call("council", candidate=candidate)["run"]
    assert standing(machine, candidate) == ("promoted", "inbox")
    assert machine.call("show_run", run=run)["idea"] == 1
    machine.call("rm", ids=[1])
    assert standing(machine, candidate) == (None, None)


def test_an_undo_spares_what_has_changed_since(machine):
    machine.add("Frost alerts")
    adding = machine.call("interview", about=1, person="A gardener")["action"]
    contacting = machine.call("interview", about=1, person="A gardener", status="contacted")
    machine.call("interview", about=1, person="A gardener", notes="Wants it by text")
    machine.call("reverse", undo=contacting["action"])
    with pytest.raises(Conflict, match="changed again"):
        machine.call("reverse", undo=adding)
    machine.call("reverse", undo=contacting["action"])  # A repeat does nothing.
    (interview,) = machine.call("validation", about=1)["interviews"]
    assert (interview["status"], interview["notes"]) == ("target", "Wants it by text")


def test_a_stale_page_brings_nothing_deleted_back(machine):
    machine.add("Frost alerts")
    for name, arguments in [
        ("interview", {"about": 1, "person": "A gardener", "status": "declined"}),
        ("monitor", {"subject": "0a1b2c3d", "every_days": 1}),
        ("sources", {"name": "mine", "queries": ["{topic}"]}),
    ]:
        with pytest.raises(NotFound):
            machine.call(name, **arguments, exists=True)
