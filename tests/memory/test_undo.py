"""Repeated and stale requests, and the way back from each change that a page can make."""

import json

import pytest

from ideamine.base.caller import new_id
from ideamine.base.errors import Conflict, InvalidInput, NotFound
from tests.support.judge import use_api
from tests.support.mock_model import text
from tests.support.transcripts import write_transcript

CLAUDE = {"source": "mcp", "session": "one"}


def undoable(machine, operation, **arguments):
    """Makes a change, and returns the function that undoes it."""
    action = new_id()
    machine.call(operation, caller={"change_id": action}, **arguments)
    return lambda: machine.call("reverse", undo=action)


def everything(machine):
    lists = ("rules", "focus", "persona", "reminders", "collections", "proposal", "list_memories")
    return [machine.call(name) | {"message": ""} for name in lists]


def test_every_change_is_undone_exactly_and_only_once(machine):
    def rule(text, **more):
        return machine.call("remember", kind="rule", text=text, **more)["entry"]["id"]

    replaced = rule("Always rebase branches")
    rule("Never rebase branches")
    active = rule("Always squash commits")
    opposite = rule("Never squash commits", caller=CLAUDE)
    decision = machine.call("remember", text="Keep dates in UTC")["entry"]["id"]
    for name in ("Blog", "Shop", "Wiki"):
        saved = machine.call("save", title=f"{name} in Python", summary="We decided on it")
    memory = saved["memory"]["id"]
    fact = machine.call("persona", add="Likes tables")["facts"][0]["id"]
    reminder = machine.call("remind", text="tomorrow call Bob")["reminders"][0]["id"]
    idea = machine.add("Sow the rye")
    machine.call("edit_collection", name="Spring", add=[memory, idea["uid"]])
    machine.call("organize")

    for operation, arguments in [
        ("remember", {"kind": "rule", "text": "Never squash commits"}),
        ("remember", {"text": "Keep prices in cents"}),
        ("edit_entry", {"id": active, "everywhere": True}),
        ("edit_entry", {"id": active, "retracted": True}),
        ("edit_entry", {"id": opposite, "retracted": False}),
        ("edit_entry", {"id": replaced, "retracted": False}),
        ("edit_entry", {"id": decision, "text": "Keep dates in local time"}),
        ("decide_rules", {"drop": [opposite]}),
        ("persona", {"add": "Likes lists", "replaces": fact}),
        ("persona", {"mute": fact}),
        ("persona", {"forget": fact}),
        ("infer_persona", {}),
        ("remind", {"text": "in 3 days water the rye"}),
        ("remind", {"text": "call Ann", "when": "next session", "replaces": reminder}),
        ("reminders", {"done": reminder}),
        ("edit_memory", {"id": memory, "title": "Other"}),
        ("edit_memory", {"id": memory, "promoted": True}),
        ("edit_collection", {"name": "Autumn"}),
        ("edit_collection", {"name": "Spring", "rename": "Summer"}),
        ("edit_collection", {"name": "Spring", "remove": [memory], "pinned": False}),
        ("delete_collection", {"name": "Spring"}),
        ("proposal", {"accept": ["Decisions"], "only": [memory]}),
        ("proposal", {"dismiss": ["Decisions"]}),
    ]:
        before = everything(machine)
        undo = undoable(machine, operation, **arguments)
        assert everything(machine) != before, (operation, arguments)
        undo(), undo()
        assert everything(machine) == before, (operation, arguments)


def test_an_undo_overwrites_no_later_change(machine):
    rule = machine.call("remember", kind="rule", text="Always squash commits")["entry"]["id"]
    undo = undoable(machine, "edit_entry", id=rule, text="Always amend commits")
    machine.call("edit_entry", id=rule, text="Always sign commits")
    with pytest.raises(Conflict, match="changed again"):
        undo()
    undo = undoable(machine, "edit_collection", name="Spring")
    machine.call("edit_collection", name="Spring", add=[machine.add("Sow the rye")["uid"]])
    with pytest.raises(Conflict, match="changed again"):
        undo()


@pytest.mark.parametrize("purge", [False, True])
def test_an_undo_brings_back_nothing_of_a_forgotten_memory(machine, purge):
    saved = [machine.call("save", summary=f"{name} in Python") for name in ("Blog", "Shop", "Wiki")]
    ids = [each["memory"]["id"] for each in saved]
    machine.call("infer_persona")
    (fact,) = machine.call("persona")["facts"]
    undo_forgetting_the_fact = undoable(machine, "persona", forget=fact["id"])
    undo_the_edit = undoable(machine, "edit_memory", id=ids[0], summary="Other words")
    for memory in ids:
        machine.call("forget", what=memory, purge=purge)
    undo_forgetting_the_fact()
    with pytest.raises(Conflict, match="changed again"):
        undo_the_edit()
    assert machine.call("persona")["facts"] == []
    assert machine.call("list_memories")["memories"] == []


def test_a_models_summary_is_undone_and_leaves_the_search(sandbox, machine, model):
    use_api(sandbox, model)
    machine.call("config", key="memory_runner", value="anthropic")
    path = write_transcript(sandbox, "a", "Make the shipping rates load from the table", "Done.")
    machine.call("import", source="claude-code", path=str(path))
    (before,) = machine.call("list_memories")["memories"]
    answer = {"title": "Kumquat", "summary": "Kumquat", "key_points": [], "next_steps": []}
    model.respond = lambda request: text(json.dumps(answer))
    undo = undoable(machine, "summarize", id=before["id"])
    assert machine.call("list_memories", query="kumquat")["memories"][0]["title"] == "Kumquat"
    undo()
    assert machine.call("list_memories")["memories"] == [before]
    assert machine.call("list_memories", query="kumquat")["memories"] == []


def test_a_stale_request_changes_nothing(machine):
    rule = machine.call("remember", kind="rule", text="Small diffs", caller=CLAUDE)["entry"]["id"]
    machine.call("decide_rules", accept=[rule])
    machine.call("edit_collection", name="Spring")
    done = machine.call("remind", text="tomorrow call Bob")["reminders"][0]["id"]
    machine.call("reminders", done=done)
    erased = machine.call("save", summary="The old plan")["memory"]["id"]
    machine.call("forget", what=erased, purge=True)
    machine.call("save", summary=f"It goes on from {erased}")
    before = everything(machine)
    for operation, arguments, error in [
        ("decide_rules", {"drop": [rule], "expected_state": "proposed"}, Conflict),
        ("edit_entry", {"id": rule, "retracted": True, "expected_state": "proposed"}, Conflict),
        ("edit_collection", {"name": "spring", "exists": False}, Conflict),
        ("edit_collection", {"name": "Gone", "pinned": True, "exists": True}, NotFound),
        ("remind", {"text": "call Ann", "when": "tomorrow", "replaces": "abcdef"}, NotFound),
        ("remind", {"text": "call Ann", "when": "tomorrow", "replaces": done}, Conflict),
        ("remind", {"text": " ", "when": "tomorrow"}, InvalidInput),
        ("forget", {"what": erased}, NotFound),
    ]:
        with pytest.raises(error):
            machine.call(operation, **arguments)
    assert everything(machine) == before


def test_a_loose_end_is_accepted_once(sandbox, machine):
    answer = "Done. Customs fees are out of scope here."
    path = write_transcript(sandbox, "a", "Make the shipping rates load from the table", answer)
    machine.call("import", source="claude-code", path=str(path))
    (end,) = machine.call("loose_ends")["loose_ends"]
    undo = undoable(machine, "loose_ends", accept=[end["id"]])
    assert machine.call("loose_ends", accept=[end["id"]])["message"] == "💡 Saved #1"
    with pytest.raises(Conflict, match="saved as #1"):
        machine.call("loose_ends", dismiss=[end["id"]])
    assert list(machine.ideas()) == [1]
    undo()
    assert (machine.ideas(), machine.call("loose_ends")["loose_ends"]) == ({}, [end])
    machine.call("loose_ends", dismiss=[end["id"]]), machine.call("loose_ends", dismiss=[end["id"]])
    with pytest.raises(Conflict, match="no longer on offer"):
        machine.call("loose_ends", accept=[end["id"]])


def test_what_is_undone_stays_in_the_review_and_the_rest_is_counted(machine):
    uids = [machine.add(f"Idea number {number}")["uid"] for number in range(12)]
    memory = machine.call("save", summary="Rates", next_steps=["Add more"])["memory"]["id"]
    machine.wait(days=31)
    before = machine.call("review")
    assert (len(before["due"]), before["total"]) == (11, 13)
    machine.call("update", id=1, status="dropped")
    assert machine.call("review", among=uids[:2])["total"] == 1
    machine.call("undo")
    undo = undoable(machine, "keep_reviewed", key=memory)
    machine.call("keep_reviewed", key=memory)
    assert machine.call("show_memory", id=memory)["memory"]["uses"] == 1
    undo()
    assert machine.call("review")["message"] == before["message"]
