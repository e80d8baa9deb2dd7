"""Archives that exchange their changes end up equal."""

import random
from contextlib import closing, suppress

import pytest

from ideamine.base.caller import Caller
from ideamine.base.errors import Conflict, NotFound
from ideamine.ideas import changes, exchange
from tests.support.cards import cards_of
from tests.support.machine import Machine
from tests.support.sandbox import SAMPLE_IDEAS


@pytest.fixture
def other(tmp_path):
    with closing(Machine(tmp_path / "other")) as other:
        yield other


def history(machine):
    with machine.app.archive.read() as db:
        return changes.after(db, 0)


def receive(machine, incoming):
    with machine.app.editing(Caller(actor="system"), "receive") as editor:
        return editor.settle_numbers(idea.number for _, idea in exchange.receive(editor, incoming))


def converge(*machines):
    for _ in range(10):
        logs = [history(machine) for machine in machines]
        if len({frozenset(change.id for change in log) for log in logs}) == 1:
            break
        for machine in machines:
            for log in logs:
                receive(machine, log)
    first, *rest = [(machine.ideas(), machine.ideas("removed")) for machine in machines]
    assert all(each == first for each in rest)
    return first[0]


def test_edits_to_different_fields_both_survive(machine, other):
    machine.add("dark mode")
    converge(machine, other)
    machine.call("update", id=1, status="done", note="from the laptop")
    other.call("update", id=1, title="Dark theme", note="from the desktop")

    idea = converge(machine, other)[1]

    assert (idea["status"], idea["title"]) == ("done", "Dark theme")
    assert {note["text"] for note in idea["notes"]} == {"from the laptop", "from the desktop"}


def test_the_loser_of_one_field_stays_in_the_history(machine, other):
    machine.add("dark mode")
    converge(machine, other)
    machine.call("update", id=1, title="Earlier")
    other.wait(hours=1)
    other.call("update", id=1, title="Later")

    assert converge(machine, other)[1]["title"] == "Later"
    assert "Earlier" in str(other.call("ticket", id=1)["history"])


def test_an_edit_beats_what_it_saw_however_wrong_the_clock(machine, other):
    machine.wait(days=400)
    machine.add("dark mode")
    machine.call("update", id=1, title="From the future")
    converge(machine, other)
    other.call("update", id=1, title="Corrected")

    assert converge(machine, other)[1]["title"] == "Corrected"


def test_the_older_idea_keeps_a_shared_number_and_edits_follow_the_other(machine, other):
    machine.add("older")
    other.wait(hours=1)
    other.add("newer")
    (moved,) = receive(machine, history(other))
    other.call("update", id=1, note="made before hearing of the clash")

    ideas = converge(machine, other)

    assert (moved.old, moved.new) == (1, 2)
    assert (ideas[1]["text"], ideas[2]["text"], len(ideas[2]["notes"])) == ("older", "newer", 1)


def test_two_imports_of_one_file_give_no_duplicates(machine, other):
    for each in (machine, other):
        each.call("import_ideas", path=str(SAMPLE_IDEAS))
    alone = machine.ideas()
    assert converge(machine, other) == alone


def test_a_purge_wins_and_its_text_is_not_stored_again(machine, other):
    machine.add("the secret plan")
    converge(machine, other)
    machine.call("rm", ids=[1], purge=True)
    other.call("update", id=1, note="more of the secret")

    assert converge(machine, other) == {}
    assert "secret" not in str(history(machine) + history(other))


def test_changes_without_their_creation_are_refused_whole(machine, other):
    machine.add("first")
    machine.call("update", id=1, status="done")
    with pytest.raises(Conflict):
        receive(other, history(machine)[1:])
    assert history(other) == []


@pytest.mark.parametrize("seed", range(6))
def test_any_mix_of_work_and_partial_exchanges_converges(tmp_path, seed):
    chance = random.Random(seed)
    machines = [Machine(tmp_path / name) for name in "abc"]
    for machine in machines:
        machine.wait(minutes=chance.randint(-90, 90))
    added, purged = set(), set()
    for step in range(90):
        machine = chance.choice(machines)
        uids = [idea["uid"] for idea in machine.ideas().values()]
        move = chance.choice(["add", "add", "edit", "edit", "rm", "undo", "send", "send"])
        if move == "send":
            log = history(chance.choice(machines))
            receive(machine, log[: chance.randint(0, len(log))])
        elif move == "add" or not uids:
            added.add(machine.add(f"idea {step}")["uid"])
        elif move == "edit":
            edit = chance.choice([{"status": "done"}, {"note": "n"}, {"title": f"t{step}"}])
            machine.call("update", id=chance.choice(uids), **edit)
        elif move == "rm":
            uid, purge = chance.choice(uids), chance.random() < 0.3
            machine.call("rm", ids=[uid], purge=purge)
            purged |= {uid} if purge else set()
        else:
            with suppress(NotFound):
                machine.call("undo")

    converge(*machines)

    cards = cards_of(machines[0])
    assert {card["uid"] for card in cards} == added - purged
    assert len({card["id"] for card in cards}) == len(cards)
    for machine in machines:
        machine.close()
