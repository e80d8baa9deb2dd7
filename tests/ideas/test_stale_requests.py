"""A request that comes twice, or from a page that is behind, does no second thing."""

import pytest

from ideamine.base.errors import Conflict, NotFound
from tests.support.cards import cards_of


@pytest.fixture(autouse=True)
def _three_ideas(machine):
    machine.add("- first\n- second\n- third")


def lanes(machine):
    return [card["lane"] for card in sorted(cards_of(machine), key=lambda c: c["id"])]


def test_a_restore_only_restores_and_is_one_action(machine):
    machine.call("update", id=1, note="stays")
    machine.call("rm", ids=[1]), machine.call("rm", ids=[2])
    assert machine.call("restore_ideas", ids=[1, 2, 3])["message"] == "↩ Restored #1, #2"
    with pytest.raises(Conflict, match="#1 is not removed"):
        machine.call("restore_ideas", ids=[1])
    assert [note["text"] for note in machine.idea(1)["notes"]] == ["stays"]
    machine.call("undo")
    assert lanes(machine) == ["removed", "removed", "inbox"]
    machine.call("undo", id=1)
    assert lanes(machine) == ["inbox", "removed", "inbox"]


@pytest.mark.parametrize(
    ("operation", "arguments"),
    [
        ("update", {"ids": [1, 2], "status": "doing", "lanes": ["inbox", "inbox"]}),
        ("rm", {"ids": [1, 2], "lanes": ["inbox", "inbox"]}),
        ("rm", {"ids": [2], "lanes": ["removed"], "purge": True}),
        ("merge", {"id": 2, "into": 1, "lanes": ["inbox", "inbox"]}),
    ],
)
def test_an_idea_that_has_left_its_lane_stops_the_whole_request(machine, operation, arguments):
    machine.call("update", id=2, status="done")
    with pytest.raises(Conflict, match="Nothing was changed, since #2 is in Done by now"):
        machine.call(operation, **arguments)
    assert lanes(machine) == ["inbox", "done", "inbox"]


def test_a_retry_is_answered_although_it_has_moved_the_idea_itself(machine):
    request = {"id": 1, "status": "doing", "lanes": ["inbox"], "caller": {"change_id": "a" * 32}}
    assert machine.call("update", **request) == machine.call("update", **request)


@pytest.mark.parametrize("purge", [False, True])
def test_an_idea_that_is_gone_is_named_by_its_number(machine, purge):
    uid = machine.idea(2)["uid"]
    machine.call("rm", ids=[2], purge=purge)
    with pytest.raises(NotFound, match=r"^No idea #2\.$"):
        machine.call("update", id=uid, add_tags=["late"])
