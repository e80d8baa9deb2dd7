"""Which folders a chat is cued from, and what the user sees of it."""

import json

import pytest

from ideamine.base.errors import InvalidInput
from tests.support.hooks import cued
from tests.support.vaults import write_notes

PROMPT = "review PR 431 from tom"
NOTE = "Tom asked me to review PR 431."


def cue(machine, session):
    caller = {"source": "hook", "session": session}
    return machine.call("chat_prompted", prompt=PROMPT, caller=caller)["message"]


def test_the_hook_cues_only_from_shared_folders_and_names_the_note(sandbox):
    vault = write_notes(sandbox.user / "Notes", {"People/Tom.md": NOTE, "Work/Other.md": "Rye."})
    sandbox.run("install"), sandbox.run("memory", "on")
    assert "only from ideamine/" in sandbox.run("vault", vault).stdout
    sandbox.serve().call("recall", query="warm", browsing=True)
    assert cued(sandbox, PROMPT) == ""
    sandbox.run("vault", vault, "--share", "Work")
    assert cued(sandbox, PROMPT) == ""

    assert sandbox.json("vault", "--share", "people/")["shared"] == ["People", "Work"]
    answer = sandbox.hook(sandbox.payload(PROMPT))
    assert NOTE in answer["hookSpecificOutput"]["additionalContext"]
    assert answer["systemMessage"] == "ideamine told Claude: note People/Tom.md"
    assert sandbox.json("vault", "--unshare", "People")["shared"] == ["Work"]
    assert cued(sandbox, PROMPT, "another") == ""


@pytest.mark.parametrize(
    ("shared", "path", "is_cued"),
    [
        ([], "ideamine/Tom.md", True),
        ([], "Work/ideamine/Tom.md", False),
        (["."], "Tom.md", True),
        (["Work"], "Work/Deep/Tom.md", True),
        (["Work"], "Workouts/Tom.md", False),
        (["Work"], "Work.md", False),
        (["Work\\Deep"], "Work/Tom.md", False),
    ],
)
def test_a_share_covers_its_folder_and_no_other(machine, write, shared, path, is_cued):
    write({path: NOTE, "Work/Deep/Other.md": "Rye."})
    machine.call("memory", on=True), machine.call("vault", share=shared)
    assert (NOTE in cue(machine, "chat")) == is_cued


def test_notes_that_are_not_shared_do_not_crowd_out_one_that_is(machine, write):
    write({f"People/PR 431 from Tom {n}.md": PROMPT for n in range(30)} | {"Work/a.md": NOTE})
    machine.call("memory", on=True), machine.call("vault", share=["Work"])
    told = cue(machine, "chat")
    assert (NOTE in told, "People" in told) == (True, False)


def test_shares_stay_with_their_vault(sandbox, machine, vault, write):
    write({"Personal/Tom.md": NOTE})
    other = write_notes(sandbox.user / "Other", {"Tom.md": NOTE})
    machine.call("memory", on=True), machine.call("vault", share=["."])
    for path in (other, vault / "Personal"):
        machine.call("config", key="vault", value=str(path))
        assert cue(machine, str(path)) == ""
    assert machine.call("vault", path=str(vault))["shared"] == ["."]
    assert NOTE in cue(machine, "back")


@pytest.mark.parametrize("folder", ["Wrok", "..", "../Other", "Work/a.md", ".obsidian", "", "/"])
def test_a_share_that_is_refused_changes_nothing(sandbox, machine, vault, folder):
    other = write_notes(sandbox.user / "Next", {"Work/a.md": "x", ".obsidian/app.json": "{}"})
    with pytest.raises(InvalidInput, match=r"has no folder .* It has Work"):
        machine.call("vault", path=str(other), share=["Work", folder])
    assert machine.call("vault")["path"] == str(vault)
    assert machine.call("vault", path=str(other))["shared"] == []


def test_a_folder_cannot_seem_unshared_while_its_parent_is_shared(machine, write):
    write({"Work/Deep/a.md": "x"})
    machine.call("vault", share=[".", "Work"])
    with pytest.raises(InvalidInput, match="shared as part of"):
        machine.call("vault", unshare=["Work/Deep"])
    assert machine.call("vault", unshare=["."])["shared"] == []


def test_a_damaged_list_of_shares_shares_nothing(sandbox, machine, write):
    write({"Tom.md": NOTE})
    machine.call("memory", on=True), machine.call("vault", share=["."])
    (sandbox.home / "shares.json").write_text("{,")
    assert cue(machine, "chat") == ""


def test_every_event_that_tells_a_chat_something_names_it_in_one_line(sandbox):
    sandbox.run("install"), sandbox.run("memory", "on")
    sandbox.run("config", "warn_before_tools", "on")
    sandbox.run("remember", "Always squash commits", "--kind", "rule")
    sandbox.run("remember", "Dropping the invoices table breaks reports", "--kind", "gotcha")
    sandbox.serve().call("recall", query="warm", browsing=True)
    rule, gotcha = "rule “Always squash commits”", "gotcha “Dropping the invoices table breaks"
    risky = "Dropping the invoices table"
    events = [
        ({"hook_event_name": "SessionStart"}, rule),
        ({"hook_event_name": "SessionStart", "source": "compact"}, rule),
        ({"hook_event_name": "UserPromptSubmit", "prompt": risky}, gotcha),
        (
            {
                "hook_event_name": "PreToolUse",
                "tool_name": "Bash",
                "tool_input": {"command": risky},
            },
            gotcha,
        ),
    ]
    for number, (event, named) in enumerate(events):
        chat = {"session_id": f"chat {number}", "cwd": str(sandbox.project)}
        answer = sandbox.hook(json.dumps(chat | event))
        assert answer["hookSpecificOutput"]["additionalContext"]
        (line,) = answer["systemMessage"].splitlines()
        assert line.startswith(f"ideamine told Claude: {named}")
