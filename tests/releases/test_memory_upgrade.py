"""What release 1.0.0 made of `record_memory.py` is judged and digested again."""

import shutil
from pathlib import Path

import pytest

from ideamine.integrations import marked_blocks
from tests.releases.record_memory import SHOP, write_chats

RECORDED = Path(__file__).with_name("1.0.0") / "memory"

pytestmark = pytest.mark.posix


@pytest.fixture(params=["archive", "passport"])
def upgraded(request, sandbox, machine):
    machine.folder = str(SHOP)
    machine.wait(days=1)
    if request.param == "archive":
        machine.home.create()
        shutil.copy(RECORDED / "archive.db", sandbox.home)
    else:
        machine.call("import", source="passport", path=str(RECORDED / "passport.json"))
    return machine


def chats(machine):
    return {each["session"]: each for each in machine.call("list_memories")["memories"]}


def test_caught_rules_are_judged_again_and_the_users_own_stay(request, upgraded):
    listed = upgraded.call("rules")
    places = {each["text"]: each["project"] for each in listed["rules"]}
    # A passport does not tell who widened a rule that was said again afterwards.
    is_from_a_passport = request.node.callspec.id == "passport"
    assert places.pop("Always answer in German") == (str(SHOP) if is_from_a_passport else None)
    assert places == dict.fromkeys(
        [
            "Always run tsc before committing",
            "From now on keep your answers short",
            "Never force push to main",
            "Tabs in makefiles",
            "Small diffs",
        ],
        str(SHOP),
    )
    assert {each["text"] for each in listed["proposed"]} == {
        "use port 3001, 3000 is taken",
        "Never refund a gift card.",
    }


def test_its_replacements_are_said_listed_and_undone(upgraded):
    upgraded.call("memory", on=True)
    shown = upgraded.call("chat_started", caller={"session": "new"})["for_the_user"]
    assert 'replaced "Keep order logs for 30 days"' in shown
    assert "proposes 2 rules" in shown
    (replaced,) = upgraded.call("focus")["replaced"]
    upgraded.call("edit_entry", id=replaced["id"], retracted=False)
    assert len(upgraded.call("focus")["entries"]) == 2


def test_a_rule_that_fails_leaves_claude_md(sandbox, machine):
    machine.home.create()
    shutil.copy(RECORDED / "archive.db", sandbox.home)
    machine.app.settings.set("graduate_rules", "on")
    file = sandbox.claude_folder / "CLAUDE.md"
    file.parent.mkdir(exist_ok=True)
    file.write_text("# Mine\n")
    marked_blocks.write(machine.home, file, "rules", "- use port 3001, 3000 is taken")
    sandbox.run("ls")
    assert [each in file.read_text() for each in ("# Mine", "German", "3001")] == [
        True,
        True,
        False,
    ]


@pytest.mark.parametrize("has_transcripts", [True, False])
def test_chats_are_digested_again_and_only_the_edits_stay(sandbox, upgraded, has_transcripts):
    if has_transcripts:
        write_chats(sandbox.claude_folder)
    plain, renamed, corrected = map(chats(upgraded).get, ("plain", "renamed", "corrected"))
    assert "5433" in plain["gist"]
    assert "welcome" not in plain["summary"]
    assert (plain["next_steps"], plain["project"]) == (["load the orders"], str(SHOP))
    assert (renamed["title"], renamed["summary"]) == ("My own title", plain["summary"])
    assert corrected["gist"].startswith("Staging is on 6543.")
    assert (corrected["edited"], corrected["next_steps"]) == (["summary"], plain["next_steps"])
    assert chats(upgraded)["cleared"]["key_points"] == []
    turns = upgraded.call("show_memory", id=plain["id"], from_turn=0)["message"]
    assert ("ask before you deploy" in turns) == has_transcripts
    assert plain["branch"] == ("fix/staging" if has_transcripts else None)
