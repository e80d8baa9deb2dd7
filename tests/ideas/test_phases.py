import random
from contextlib import suppress

import pytest

from ideamine.base.errors import IdeamineError
from tests.support.cards import cards_of
from tests.support.judge import verdict


def phases(machine, number):
    found = machine.call("timeline")["phases"][machine.idea(number)["uid"]]
    return [
        (name, start[5:13], end and end[5:13], estimated) for name, start, end, estimated in found
    ]


def test_every_move_is_dated_by_the_history(machine):
    machine.add("dark mode")
    for status in ("do", "doing", "reopen", "doing", "done"):
        machine.wait(days=1)
        machine.call("update", id=1, status=status)
    assert phases(machine, 1) == [
        (name, f"10-0{day}T09", f"10-0{day + 1}T09", False)
        for day, name in enumerate(["inbox", "queued", "doing", "queued", "doing"], 1)
    ]


def test_work_that_nobody_marked_as_started_is_estimated_from_its_size(machine):
    machine.add("dark mode")
    machine.call("update", id=1, size="m")
    machine.wait(days=1)
    machine.call("update", id=1, status="done")
    assert phases(machine, 1)[-1] == ("doing", "10-02T05", "10-02T09", True)


@pytest.mark.parametrize(
    ("number", "expected"),
    [
        (14, [("inbox", True, False)]),
        (10, [("inbox", False, False)]),
        (12, [("queued", True, True)]),
        (3, [("inbox", False, False), ("queued", False, False), ("doing", True, False)]),
    ],
    ids=["new", "skipped", "queued by hand", "being built"],
)
def test_an_imported_idea_is_dated_by_its_own_times(sandbox, machine, number, expected):
    sandbox.add_samples()
    assert [
        (name, end is None, guess) for name, _, end, guess in phases(machine, number)
    ] == expected


def test_a_skip_ends_the_wait_and_a_reopening_starts_another(machine):
    machine.add("dark mode")
    for status in ("do", "maybe", "skip", "reopen"):
        machine.wait(days=1)
        machine.call("update", id=1, status=status)
    assert phases(machine, 1) == [
        ("inbox", "10-01T09", "10-02T09", False),
        ("queued", "10-02T09", "10-04T09", False),
        ("queued", "10-05T09", None, False),
    ]


def act_at_random(machine, chance, numbers):
    number = chance.choice(numbers)
    lanes = ["inbox", "do", "maybe", "skip", "doing", "done", "dropped", "reopen"]
    judged = verdict(number, verdict=chance.choice(["do", "skip"]), size=chance.choice("sml"))
    operation, arguments = chance.choice(
        [
            *[("update", {"id": number, "status": lane}) for lane in lanes],
            ("update", {"id": number, "size": chance.choice(["xs", "xl"])}),
            ("save_verdicts", {"verdicts": [judged]}),
            ("merge", {"id": number, "into": chance.choice(numbers)}),
        ]
    )
    action = f"action {chance.random()}"
    with suppress(IdeamineError):  # Such as a merge of an idea into itself.
        machine.call(operation, caller={"change_id": action}, **arguments)
    return action


def seen_at(timeline, time):
    """What Flow and Timeline know of all that lies before a time."""

    def until_then(end):
        return min(end or time, time)

    spans = {
        (uid, name, start, until_then(end), is_estimate)
        for uid, found in timeline["phases"].items()
        for name, start, end, is_estimate in found
        # An estimate of work belongs to the finish that it leads up to.
        if start < time and not (name == "doing" and is_estimate and until_then(end) == time)
    }
    return spans | {
        (uid, "done", start, until_then(end))
        for uid, found in timeline["finishes"].items()
        for start, end in found
        if start < time
    }


@pytest.mark.parametrize("seed", range(3))
def test_no_action_changes_the_past_and_an_undo_leaves_no_trace(sandbox, machine, seed):
    chance = random.Random(seed)
    sandbox.add_samples()
    numbers = [3, 7, 10, 12, 14, machine.add("dark mode")["id"]]
    phase_of = {"inbox": ["inbox"], "do": ["queued"], "maybe": ["queued"], "doing": ["doing"]}
    for _ in range(60):
        machine.wait(hours=chance.choice([1, 30]))
        before, then = machine.call("timeline"), machine.time
        action = act_at_random(machine, chance, numbers)
        after = machine.call("timeline")
        assert seen_at(after, then) == seen_at(before, then)

        for card in cards_of(machine):
            lasting = [name for name, _, end, _ in after["phases"][card["uid"]] if not end]
            assert lasting == phase_of.get(card["lane"], [])
            finishes = after["finishes"].get(card["uid"], [])
            assert any(not end for _, end in finishes) == (card["lane"] == "done")

        if after != before and chance.random() < 0.3:
            machine.wait(days=2)
            machine.call("undo", action=action)
            assert machine.call("timeline") == before
