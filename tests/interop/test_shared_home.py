"""Two machines edit one idea before their shared ideas.json has synced."""

import os
import random
import shutil
from contextlib import closing

import pytest

from tests.support.machine import Machine


@pytest.fixture
def pair(tmp_path):
    with (
        closing(Machine(tmp_path / "one", state=tmp_path / "state of one")) as one,
        closing(Machine(tmp_path / "two", state=tmp_path / "state of two")) as two,
    ):
        one.add("the text")
        settle(one, two)
        yield one, two


def settle(one, two):
    """The sync client carries the file back and forth until neither machine rewrites it."""
    for _ in range(3):
        for source, target in ((one, two), (two, one)):
            source.copy()
            target.home.create()
            shutil.copy(source.home.ideas_json, target.home.ideas_json)
    assert one.ideas() == two.ideas()
    assert one.copy()["rev"] == two.copy()["rev"]


def edit_in_turn(pair, edits):
    for machine, values in edits:
        machine.time = max(each.time for each in pair)
        machine.wait(minutes=1)
        machine.call("update", id=1, **values)


@pytest.mark.parametrize("order", [1, -1])
def test_edits_to_different_fields_are_both_kept(pair, order):
    one, two = pair
    edit_in_turn(pair, [(one, {"text": "new words", "note": "why"}), (two, {"status": "done"})])
    settle(*pair[::order])
    idea = one.idea(1)
    assert (idea["text"], idea["status"], len(idea["notes"])) == ("new words", "done", 1)


def test_of_two_moves_the_later_wins_whole(pair):
    one, two = pair
    edit_in_turn(pair, [(one, {"status": "done"}), (two, {"status": "start"})])
    settle(one, two)
    assert (one.idea(1)["status"], one.idea(1).get("closed")) == ("doing", None)


@pytest.mark.parametrize("seed", range(4))
def test_each_field_ends_with_its_last_edit(pair, seed):
    chance, expected = random.Random(seed), {}
    for turn in range(5):
        edits = []
        for step in range(chance.randint(1, 4)):
            word = f"w{turn}{step}"
            folder = os.path.abspath(f"/{word}")
            values = chance.choice([{"title": word}, {"tags": [word]}, {"project": folder}])
            edits.append((chance.choice(pair), values))
            expected |= values
        edit_in_turn(pair, edits)
        settle(*chance.sample(pair, 2))
        assert {field: pair[0].idea(1)[field] for field in expected} == expected
