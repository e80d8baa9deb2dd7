"""`/branch` copies a chat's records into a new transcript. They are forgotten with that chat."""

import json

import pytest

from ideamine.app import upkeep
from ideamine.memory.model import id_for
from tests.support.transcripts import Recording, holding

ASKED = "Where does the quokka sleep when the enclosure is being cleaned?"
MARKS = [{"sessionId": "two", "forkedFrom": {"sessionId": "one"}}, {}]


@pytest.fixture
def parent(sandbox, machine):
    parent = Recording(sandbox.claude_folder, sandbox.project)
    parent.exchange(ASKED, "The quokka sleeps in the shed.")
    machine.call("memory", on=True)
    machine.call("import", source="claude-code")
    return parent


def branch_of(sandbox, parent, mark):
    branch = Recording(sandbox.claude_folder, sandbox.project, "two", day="2026-10-01")
    branch.records = [each | mark for each in parent.records]
    return branch.add("custom-title", customTitle=f"{ASKED} (Branch)")


@pytest.mark.parametrize("mark", MARKS)
@pytest.mark.parametrize("way", ["folder", "file", "hook"])
@pytest.mark.parametrize("is_deleted", [False, True])
def test_a_branch_does_not_bring_a_purged_chat_back(
    sandbox, machine, parent, mark, way, is_deleted
):
    branch = branch_of(sandbox, parent, mark)
    branch.exchange("Order more straw for the winter months", "Forty bales are ordered.")
    machine.call("forget", what=id_for("claude-code", "one"), purge=True)
    if is_deleted:
        parent.path.unlink()

    if way == "hook":
        machine.call("chat_ended", transcript=str(branch.path), caller={"session": "two"})
        machine.call("chat_started", caller={"session": "three"})
    else:
        path = branch.path if way == "file" else branch.path.parent
        machine.call("import", source="claude-code", path=str(path))
    machine.call("import_prompts")

    shown = machine.call("show_memory", id=id_for("claude-code", "two"), from_turn=0)
    assert "Forty bales" in json.dumps(shown)
    assert holding(sandbox.home, "quokka") == []


def test_an_idea_caught_in_a_new_branch_does_not_quote_its_parent(sandbox, machine, parent):
    branch_of(sandbox, parent, MARKS[0])
    machine.call("add", text="A second shed", caller={"session": "two", "source": "hook"})
    upkeep.run_deferred_work(machine.app)
    machine.call("forget", what=id_for("claude-code", "one"), purge=True)
    assert holding(sandbox.home, "quokka") == []


def test_a_chat_keeps_the_plan_that_it_opens_with_under_another_chats_id(sandbox, machine, parent):
    chat = Recording(sandbox.claude_folder, sandbox.project, "two")
    chat.user("Implement the following plan:\n\n# Build a second shed", sessionId="one")
    chat.claude("It stands.").exchange("Now paint it green, please", "Painted.")
    machine.call("import", source="claude-code")
    turns = machine.call("show_memory", id=id_for("claude-code", "two"), from_turn=0)["turns"]
    assert "Build a second shed" in turns[0]["text"]
