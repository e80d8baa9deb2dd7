"""The user's own order, and due dates."""

import random
from contextlib import closing

import pytest

from ideamine.base.errors import InvalidInput
from tests.ideas.test_exchange import converge
from tests.support.archives import write_ideas_json
from tests.support.judge import answer, use_api, verdict
from tests.support.machine import Machine


def order(machine, lane="do"):
    return list(machine.ideas(lane))


def next_number(machine, **arguments):
    return machine.call("next", **arguments)["idea"]["id"]


@pytest.fixture
def five(machine):
    machine.add("\n".join(f"- idea {number}" for number in range(1, 6)))
    machine.call("update", ids=[1, 2, 3, 4, 5], status="do")
    return machine


@pytest.fixture
def other(tmp_path):
    with closing(Machine(tmp_path / "other")) as other:
        yield other


def test_the_command_puts_an_idea_where_it_is_wanted(sandbox, five):
    assert "Now first in do." in sandbox.run("edit", "4", "--top").stdout
    assert "Now before #3 in do." in sandbox.run("edit", "5", "--before", "3").stdout
    sandbox.run("edit", "1", "--after", "3")
    assert order(five) == [4, 2, 5, 3, 1]
    assert (next_number(five), five.call("plan_build")["idea"]["id"]) == (4, 4)
    sandbox.run("edit", "4", "--no-top")
    assert order(five) == [2, 5, 3, 1, 4]


@pytest.mark.parametrize("seed", range(3))
def test_every_move_gives_the_order_that_was_asked_for_and_can_be_undone(five, seed):
    chance = random.Random(seed)
    for _ in range(40):
        before = order(five)
        moved, neighbour = chance.sample(before, 2)
        how = chance.choice(["top", "before", "after", "due"])
        if how == "due":
            five.call("update", id=moved, due=chance.choice(["today", "monday", "3 weeks", "off"]))
            continue
        expected = [number for number in before if number != moved]
        position = 0 if how == "top" else expected.index(neighbour) + (how == "after")
        expected.insert(position, moved)
        action = five.call("update", id=moved, **{how: how == "top" or neighbour})["action"]
        assert order(five) == expected
        if chance.random() < 0.2 and expected != before:
            five.call("undo", action=action)
            assert order(five) == before


def test_there_is_always_room_between_two_ideas(five):
    five.call("update", ids=[1, 2, 3], top=True)
    for moved, neighbour in [(3, 2), (2, 3)] * 20:
        five.call("update", id=moved, before=neighbour)
        assert order(five) == [1, moved, neighbour, 4, 5]


def test_several_ideas_keep_the_order_in_which_they_are_named(five):
    five.call("update", ids=[5, 3], top=True)
    five.call("update", ids=[4, 5], after=1)
    assert order(five) == [3, 1, 4, 5, 2]


def test_a_move_names_one_idea_and_leaves_the_age_of_the_others(five):
    five.wait(days=40)
    five.call("update", id=1, after=4)
    assert five.idea(3)["updated"] < "2026-10-02"
    assert five.call("undo")["message"] == "↩ Undid the change of #1 · idea 1"
    assert not any("placed" in idea for idea in five.ideas().values())
    assert five.idea(3)["updated"] < "2026-10-02"


def test_an_idea_follows_its_neighbour_into_a_lane_but_not_into_work(five):
    five.add("new")
    five.call("update", id=6, before=2)
    assert order(five) == [1, 6, 2, 3, 4, 5]
    five.call("update", id=1, status="doing")
    with pytest.raises(InvalidInput, match="same lane"):
        five.call("update", id=2, before=1)
    five.call("update", id=1, status="done")
    with pytest.raises(InvalidInput, match="only open ideas"):
        five.call("update", id=1, top=True)
    with pytest.raises(InvalidInput, match="two different"):
        five.call("update", id=2, before=2)


def test_triage_leaves_the_order_alone(sandbox, machine, model):
    use_api(sandbox, model)
    machine.add("- small\n- great\n- dated due:2027-06-01")
    machine.call("update", id=1, top=True)
    verdicts = [verdict(1, impact=1, size="xl"), verdict(2, impact=5), verdict(3, verdict="skip")]
    model.respond = lambda request: answer(request, verdicts)
    machine.call("sort")
    assert (order(machine), order(machine, "maybe")) == ([1, 2], [3])
    verdicts[:] = [verdict(1, verdict="skip")]
    machine.call("sort", ids=[1])
    assert order(machine) == [1, 2]


def test_what_is_due_or_placed_is_triaged_before_older_ideas(sandbox, machine, model):
    use_api(sandbox, model)
    machine.add("- old\n- far due:2027-06-01\n- placed\n- near due:friday\n- new")
    machine.call("update", id=3, top=True)
    machine.call("sort", limit=3)
    assert order(machine) == [3, 4, 1]


def test_the_top_beats_the_current_project_and_a_place_further_down_does_not(five, tmp_path):
    five.call("update", ids=[1, 2, 5], project=str(tmp_path))
    five.call("update", id=5, before=2)
    assert (order(five), next_number(five)) == ([1, 5, 2, 3, 4], 3)
    five.call("update", id=2, top=True)
    assert (next_number(five), next_number(five, here=True)) == (2, 3)


def test_the_orders_of_two_machines_merge(five, other):
    converge(five, other)
    five.call("update", id=5, before=4)
    five.call("update", id=2, due="2027-06-01")
    other.call("update", id=3, top=True)
    other.call("update", id=1, after=2)
    converge(five, other)
    assert order(five) == order(other) == [3, 2, 1, 5, 4]
    assert other.idea(2)["due"] == "2027-06-01"


def test_a_move_on_purpose_beats_one_in_passing_on_another_machine(five, other):
    converge(five, other)
    for note in ("one", "two"):  # Its changes to #2 then come last in the history.
        five.call("update", id=2, note=note)
    five.call("update", id=1, after=3)
    other.call("update", id=2, top=True)
    other.call("update", id=2, after=5)
    converge(five, other)
    assert order(five)[-1] == 2


def test_what_is_due_within_a_week_comes_first(sandbox, five):
    five.call("update", id=2, top=True)
    assert "Due on Thursday, 2026-10-15." in five.call("update", id=3, due="2 weeks")["message"]
    five.call("update", id=4, due="monday")
    five.call("update", id=5, due="2026-09-28")
    assert order(five) == [5, 4, 2, 1, 3]
    listing = five.call("ls")["message"]
    assert all(f"({words})" in listing for words in ("3 days overdue", "due Monday"))
    five.wait(days=7)
    assert order(five) == [5, 4, 3, 2, 1]
    sandbox.run("edit", "5", "--due", "off")
    assert (five.idea(5)["due"], five.idea(5)["attachments"]) == (None, [])
    assert "due" not in five.copy()["ideas"][4]


def test_a_due_idea_is_next_from_maybe_and_from_another_project(five, tmp_path):
    five.call("update", id=5, status="maybe", project=str(tmp_path), due="tomorrow")
    assert next_number(five) == 5
    five.call("update", id=5, waits_on=[4])
    assert next_number(five) == 1


def test_the_user_overrules_a_due_date_until_it_changes(five):
    five.call("update", id=3, due="tomorrow")
    five.call("update", id=5, top=True)
    assert order(five) == [5, 3, 1, 2, 4]
    five.call("update", id=3, due="today")
    assert order(five) == [3, 5, 1, 2, 4]


def test_a_word_that_is_no_day_changes_nothing(five):
    with pytest.raises(InvalidInput, match="'3/4' is no due date"):
        five.call("update", id=1, due="3/4", title="new")
    assert five.idea(1)["title"] == "idea 1"


def test_undo_takes_back_a_due_date_beside_a_later_snooze(five):
    action = five.call("update", id=1, due="friday")["action"]
    five.call("update", id=1, snooze="2 weeks")
    five.call("undo", action=action)
    assert (five.idea(1)["due"], "snoozed_until" in five.idea(1)) == (None, True)


def test_a_merge_keeps_the_earlier_due_date(five):
    five.call("update", id=1, due="2027-01-01")
    five.call("update", id=2, due="2026-12-01")
    five.call("merge", id=2, into=1)
    assert five.idea(1)["due"] == "2026-12-01"


def test_a_due_idea_that_is_put_on_top_of_maybe_is_still_built_first(five):
    five.call("update", ids=[4, 5], status="maybe")
    five.call("update", id=5, due="tomorrow")
    assert next_number(five) == 5
    five.call("update", id=5, top=True)
    assert next_number(five) == 5
    five.call("update", id=5, after=4)
    assert next_number(five) == 1


def test_words_that_were_meant_for_an_option_never_replace_the_text(sandbox, five):
    assert "one idea at a time" in sandbox.run("edit", "1", "2", "--top", check=False).stderr
    sandbox.run("edit", "1", "--due", "2", "weeks", "--top")
    sandbox.run("edit", "2", "--due", "2099-03-01", "at", "3")
    sandbox.run("edit", "3", "--due", "2099-03-01", "new", "words")
    ideas = [five.idea(number) for number in (1, 2, 3)]
    assert [idea["text"] for idea in ideas] == ["idea 1", "idea 2", "new words"]
    assert all(idea["due"] for idea in ideas)


@pytest.mark.parametrize("filters", [{}, {"tag": "even"}, {"query": "odd"}])
def test_a_limited_list_is_the_start_of_each_lane(machine, filters):
    for paste in range(4):  # The ideas of one paste have the same time.
        machine.add("\n".join(f"- idea {paste} {n} #{('even', 'odd')[n % 2]}" for n in range(5)))
    machine.call("update", ids=[3, 4, 8, 9, 13], status="done")
    machine.call("update", ids=[1, 2], due="today")
    machine.call("update", ids=[5], due="2030-01-01")
    everything = machine.call("ls", filter="all", **filters)["ideas"]
    assert everything[0]["id"] in (1, 2)

    for limit in range(1, 9):
        reply = machine.call("ls", filter="all", limit=limit, **filters)
        lanes = (
            [idea for idea in everything if idea["lane"] == lane] for lane in ("inbox", "done")
        )
        assert reply["ideas"] == [idea for lane in lanes for idea in lane[:limit]]
        assert reply["total"] == len(everything)


@pytest.mark.parametrize("lane", ["do", "maybe", "skip"])
def test_a_limited_list_has_the_most_valuable_ideas(machine, lane):
    write_ideas_json(machine.home.ideas_json, 300)
    last = machine.call("ls", filter=lane)["ideas"][-1]["id"]
    machine.call("update", id=last, due="today")
    everything = machine.call("ls", filter=lane)["ideas"]
    assert (everything[0]["id"], len(everything) > 12) == (last, True)
    for limit in range(1, len(everything)):
        assert machine.call("ls", filter=lane, limit=limit)["ideas"] == everything[:limit]
