import pytest

from ideamine.app import upkeep
from ideamine.base.errors import InvalidInput, NotFound
from tests.support.archives import write_ideas_json


def test_a_capture_records_where_and_when(machine):
    reply = machine.call("add", text=" Dark mode #UI ", tags=["#Later"], caller={"session": "s1"})
    (idea,) = reply["ideas"]
    assert reply["message"] == "💡 Saved #1 · Dark mode  (1 in inbox)"
    assert (idea["text"], idea["tags"], idea["lane"]) == ("Dark mode #UI", ["ui", "later"], "inbox")
    assert (idea["project"], idea["source"], idea["session"]) == (machine.folder, "cli", "s1")
    assert idea["created"].startswith("2026-10-01T09:00")


@pytest.mark.parametrize(
    ("earlier", "text", "is_named"),
    [
        ("Export the calendars as ICS", "export calendar as ics #export", True),
        ("Crème brûlée timer", "creme brulee timer for the oven", True),
        ("添加深色模式开关", "添加深色模式", True),
        ("newsletter", "Newsletter", True),
        ("export the calendar", "export the shopping list", False),
        ("fix it", "do it", False),
    ],
)
def test_a_near_duplicate_is_named_and_saved_anyway(machine, earlier, text, is_named):
    machine.add(earlier)
    reply = machine.call("add", text=text)
    assert ("similar to #1 (inbox)" in reply["message"]) is is_named
    assert len(machine.ideas()) == 2


def test_only_the_two_newest_duplicates_that_are_not_dropped_are_named(machine):
    machine.call("add", text="- dark mode\n" * 5)
    machine.call("update", id=5, status="drop")
    machine.call("rm", ids=[4])
    assert [each["id"] for each in machine.call("add", text="dark mode")["similar"]] == [3, 2]


def test_an_old_duplicate_is_found_behind_many_ideas_that_share_its_words(machine):
    machine.add("login page flickers")
    machine.call(
        "add", text="\n".join(f"- login form{n} field{n} page flow{n}" for n in range(150))
    )
    machine.call("add", text="\n".join(f"- flickers page{n} thing{n} login" for n in range(150)))
    assert [each["id"] for each in machine.call("add", text="login page flickers")["similar"]] == [
        1
    ]


def test_a_draft_finds_ideas_before_it_is_typed_out(machine):
    machine.call("add", text="- export the planting calendar as an ICS file\n- dark mode")
    assert [idea["id"] for idea in machine.call("similar", text="planting calen")["ideas"]] == [1]
    assert machine.call("similar", text="to")["ideas"] == []


def test_a_repeated_request_applies_once_also_after_a_purge(machine):
    caller = {"change_id": "same-request"}
    first, second = (machine.call("add", text="- a\n- b", caller=caller) for _ in range(2))
    assert first == second
    machine.call("rm", ids=[1, 2], purge=True)
    with pytest.raises(NotFound, match="purged"):
        machine.call("add", text="- a\n- b", caller=caller)
    assert machine.ideas() == {}


@pytest.mark.parametrize(
    ("fits", "too_much", "limit"),
    [
        ("x" * 100_000, "x" * 100_001, "100,000 characters"),
        ("- x\n" * 1_000, "- x\n" * 1_001, "1,000 ideas"),
    ],
    ids=["characters", "ideas"],
)
def test_past_a_limit_nothing_is_saved_and_the_text_is_kept(machine, fits, too_much, limit):
    with pytest.raises(InvalidInput, match=limit) as refusal:
        machine.add(too_much)
    (kept,) = machine.home.refused.iterdir()
    assert (kept.read_text(), str(kept) in str(refusal.value)) == (too_much, True)
    assert machine.ideas() == {}
    assert machine.add(fits)["id"] == 1


def test_a_large_archive_is_not_copied_again_by_each_standalone_command(machine):
    write_ideas_json(machine.home.ideas_json, 2_100)
    machine.copy()
    machine.add("wombat")
    upkeep.before_exit(machine.app)
    assert "wombat" not in machine.home.ideas_json.read_text()
    machine.wait(minutes=11)
    upkeep.before_exit(machine.app)
    assert "wombat" in machine.home.ideas_json.read_text()
