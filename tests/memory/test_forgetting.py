"""A chat's words are planted in all that derives from it, and then looked for everywhere."""

import json
from contextlib import closing
from pathlib import Path

import pytest

from ideamine.app import upkeep
from ideamine.base.errors import Conflict
from ideamine.memory.model import id_for
from tests.support.judge import use_api
from tests.support.machine import Machine
from tests.support.transcripts import write_transcript

# Its end is left off, as an index holds the stems of words.
MARKER = "quokk"
CHAT = id_for("claude-code", "a")
IN_THE_CHAT, CLAUDE = {"session": "a", "source": "hook"}, {"session": "a", "source": "mcp"}
ASKED = "Where does the quokka sleep when the enclosure is being cleaned?"
READINGS = {
    "list_prompts": {},
    "memory_log": {"limit": 0},
    "rules": {},
    "focus": {},
    "cat": {"ids": [1]},
    "recall": {"query": "enclosure sleep feeding straw"},
    "list_memories": {},
    "loose_ends": {},
    "collections": {"name": "Goals"},
}


def hold_the_chat(sandbox, machine):
    """Gives the id of a context that was saved from it."""
    answer = "The quokka sleeps in the shed. The quokka's feeding plan is out of scope."
    write_transcript(sandbox, "a", ASKED, answer)
    machine.call("memory", on=True)
    machine.call("log_prompt", prompt=ASKED, caller=IN_THE_CHAT)
    machine.call("chat_prompted", prompt="Always feed the quokka first", caller=IN_THE_CHAT)
    machine.call("remember", kind="goal", text="Move the quokka", caller=CLAUDE)
    machine.call("remember", text="The enclosure gets straw", why="quokka asthma", caller=CLAUDE)
    machine.call("recall", query="quokka", caller=CLAUDE)
    machine.call("add", text="Straw for the enclosure", caller=IN_THE_CHAT)
    upkeep.run_deferred_work(machine.app)
    saved = machine.call("save", summary="Halfway through the move", caller=CLAUDE)["memory"]
    machine.call("import", source="claude-code")
    machine.call("edit_collection", name="Goals", add=[CHAT])
    machine.call("chat_started", caller={"session": "b"})
    machine.call("council", id=1, offline=True)
    return saved["id"]


@pytest.fixture
def saved(sandbox, machine):
    return hold_the_chat(sandbox, machine)


@pytest.fixture
def other(sandbox):
    with closing(Machine(sandbox.root / "other", sandbox.project)) as other:
        yield other


def showing(machine, saved):
    """The names of the operations whose reply has the marker."""
    (run,) = machine.call("list_runs")["runs"]
    readings = READINGS | {
        "show_memory": {"id": saved, "from_turn": 0},
        "show_run": {"run": run["id"]},
    }
    replies = {name: json.dumps(machine.call(name, **given)) for name, given in readings.items()}
    return {name for name, reply in replies.items() if MARKER in reply}


def files_with_it(machine):
    files = (path for path in machine.home.folder.rglob("*") if path.is_file())
    found = [path for path in files if MARKER.encode() in path.read_bytes().lower()]
    return [path.name for path in found if path.parent != machine.home.backups]


def passport_of(machine, path):
    machine.call("passport", path=str(path))
    return path


def take_in(machine, passport, **options):
    return machine.call("import", source="passport", path=str(passport), **options)["message"]


def test_a_forgotten_chat_shows_nowhere_until_it_is_restored(sandbox, machine, saved):
    everywhere = {*READINGS, "show_memory", "show_run"}
    assert showing(machine, saved) == everywhere
    assert "3 statements from it (1 rule)" in machine.call("forget", what=CHAT)["message"]
    assert showing(machine, saved) == set()
    assert [name for name in files_with_it(machine) if name.endswith(".md")] == []
    assert MARKER not in passport_of(machine, sandbox.root / "all.json").read_text()

    machine.call("restore_memory", id=CHAT)
    assert showing(machine, saved) >= everywhere - {"show_run"}
    assert "quokka asthma" in next(sandbox.home.glob("vault/ideamine/Projects/*")).read_text()


def test_a_forgotten_chat_reaches_no_model(sandbox, machine, saved, model):
    use_api(sandbox, model)
    machine.call("forget", what=CHAT)
    machine.call("sort")
    assert model.requests
    assert MARKER not in model.everything_sent()
    assert MARKER not in machine.call("plan_build", id=1)["message"]
    assert MARKER not in machine.call("chat_started", caller={"session": "c"})["message"]
    tool = {"source": "mcp", "session": "c"}
    listed = machine.call("list_memories", tier="forgotten", caller=tool)
    assert (CHAT in listed["message"], MARKER in json.dumps(listed)) == (True, False)
    assert MARKER not in json.dumps(machine.call("forget", what=CHAT, caller=tool))
    for name in ("show_memory", "edit_memory", "summarize", "resume"):
        with pytest.raises(Conflict, match="That is forgotten"):
            machine.call(name, id=CHAT, caller=tool)


@pytest.mark.parametrize("was_forgotten", [False, True])
def test_a_purged_chat_is_in_no_file_and_what_was_kept_from_it_is_named(
    machine, saved, was_forgotten
):
    machine.call("recall", query="enclosure")
    assert {"index-recall.db-wal", "Plan.md"} <= set(files_with_it(machine))
    if was_forgotten:
        machine.call("forget", what=CHAT)
    reply = machine.call("forget", what=CHAT, purge=True)["message"]
    assert files_with_it(machine) == []
    assert f"stays: idea #1, saved context {saved}." in reply
    assert showing(machine, saved) == set()


def test_a_purged_chat_that_goes_on_leaves_nothing(sandbox, machine, saved):
    machine.call("forget", what=CHAT, purge=True)
    machine.call("log_prompt", prompt="One more quokka", caller=IN_THE_CHAT)
    machine.call("chat_prompted", prompt="Never wake the quokka", caller=IN_THE_CHAT)
    machine.call("recall", query="quokka", caller=CLAUDE)
    machine.call("add", text="A second shed", caller=IN_THE_CHAT)
    with pytest.raises(Conflict, match="This chat is forgotten"):
        machine.call("remember", text="The quokka bites", caller=CLAUDE)
    upkeep.run_deferred_work(machine.app)
    machine.call("import", source="claude-code", reimport=True)
    machine.call("import_prompts")
    machine.app.flush()
    assert files_with_it(machine) == []


def test_a_statement_that_another_chat_made_too_goes_with_the_last_of_them(sandbox, machine, saved):
    write_transcript(sandbox, "b", "Which animal gets its breakfast first here?", "The small one.")
    machine.call("chat_prompted", prompt="Always feed the quokka first", caller={"session": "b"})
    machine.call("import", source="claude-code")
    machine.call("forget", what=CHAT, purge=True)
    assert len(machine.call("rules")["rules"]) == 1
    machine.call("forget", what=id_for("claude-code", "b"), purge=True)
    assert files_with_it(machine) == []


def test_a_rule_leaves_claude_md_with_its_chats(sandbox, machine, saved):
    write_transcript(sandbox, "b", "Which animal gets its breakfast first here?", "The small one.")
    machine.call("chat_prompted", prompt="Always feed the quokka first", caller={"session": "b"})
    machine.call("import", source="claude-code")
    machine.call("rules", graduate=True)
    instructions = sandbox.project / "CLAUDE.md"
    assert MARKER in instructions.read_text()
    machine.call("forget", what=CHAT)
    machine.call("forget", what=id_for("claude-code", "b"))
    assert not instructions.exists() or MARKER not in instructions.read_text()


def test_a_plan_that_the_user_edited_loses_only_the_chats_lines(sandbox, machine, saved):
    (plan,) = sandbox.home.glob("vault/ideamine/Council/*/Plan.md")
    plan.write_text(plan.read_text() + "\n- Ask the vet\n")
    machine.call("forget", what=CHAT, purge=True)
    assert files_with_it(machine) == []
    assert plan.read_text().endswith("\n- Ask the vet\n")


def test_a_note_that_quotes_the_chats_title_leaves_an_ideas_history(machine, saved):
    machine.call("update", id=1, note=f"Put off in “{ASKED}” ({CHAT})")  # As release 1.0.0 wrote.
    machine.copy()
    machine.call("forget", what=CHAT, purge=True)
    assert files_with_it(machine) == []
    assert CHAT in machine.idea(1)["notes"][0]["text"]


def test_an_inferred_fact_follows_its_evidence(sandbox, machine):
    for name in "abc":
        write_transcript(sandbox, name, f"Port the {name} part of our parser to Rust", "Ported.")
    machine.call("import", source="claude-code")
    machine.call("infer_persona")
    for name in "ab":
        machine.call("forget", what=id_for("claude-code", name))
    assert machine.call("persona")["facts"] == []
    machine.call("restore_memory", id=CHAT)
    assert [fact["text"] for fact in machine.call("persona")["facts"]] == ["Works with Rust"]


def test_an_older_passport_does_not_bring_a_purged_chat_back(sandbox, machine, saved):
    older = passport_of(machine, sandbox.root / "older.json")
    machine.call("forget", what=CHAT, purge=True)
    take_in(machine, older)
    assert files_with_it(machine) == []


@pytest.mark.parametrize("has_it", [False, True])
def test_a_passport_carries_a_purge_to_another_machine(sandbox, machine, saved, other, has_it):
    older = passport_of(machine, sandbox.root / "older.json")
    if has_it:
        take_in(other, older)
    machine.call("forget", what=CHAT, purge=True)
    newer = passport_of(machine, sandbox.root / "newer.json")
    if has_it:
        assert "erased memories 1" in take_in(other, newer, dry_run=True)
        assert files_with_it(other) != []
    take_in(other, newer)
    assert files_with_it(other) == []
    take_in(other, older)
    assert other.call("import", source="claude-code")["counts"] == {"forgotten": 1}
    other.call("import_prompts")
    assert files_with_it(other) == []


def test_a_passport_keeps_a_chat_forgotten_but_undoes_no_restore(sandbox, machine, saved, other):
    machine.call("forget", what=CHAT)
    passport = passport_of(machine, sandbox.root / "all.json")
    take_in(other, passport)
    other.call("import", source="claude-code")
    assert showing(other, saved) == set()
    for each in (machine, other):
        each.call("restore_memory", id=CHAT)
        take_in(each, passport)
        assert "list_memories" in showing(each, saved)


def test_a_passport_carries_the_purge_of_an_idea(sandbox, machine, other):
    machine.add("A quokka cam")
    older = passport_of(machine, sandbox.root / "older.json")
    take_in(other, older)
    machine.call("rm", ids=[1], purge=True)
    assert "purged ideas 1" in take_in(other, passport_of(machine, sandbox.root / "newer.json"))
    take_in(other, older)
    assert (other.ideas(), files_with_it(other)) == ({}, [])


def test_a_context_saved_again_after_its_purge_outlives_the_mark(sandbox, machine):
    first = machine.call("save", summary="The plan", caller=CLAUDE)["memory"]["id"]
    machine.call("forget", what=first, purge=True)
    second = machine.call("save", summary="The plan", caller=CLAUDE)["memory"]["id"]
    take_in(machine, passport_of(machine, sandbox.root / "all.json"))
    assert [each["id"] for each in machine.call("list_memories")["memories"]] == [second]


def test_a_statement_that_the_user_reworded_in_its_note_outlasts_the_chat(machine, saved):
    note = Path(machine.call("projects")["projects"][0]["note"])
    typed = note.read_text().replace("quokka asthma", "my own reason") + "  ```\n  buy\n  ```\n"
    note.write_text(typed)
    machine.call("forget", what=CHAT, purge=True)
    assert note.read_text() == typed
