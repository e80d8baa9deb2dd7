import json

from tests.support.judge import use_api
from tests.support.mock_model import text
from tests.support.transcripts import SAMPLES


def test_facts_are_inferred_with_evidence_written_out_muted_and_forgotten(sandbox, machine):
    ids = [machine.call("save", summary=f"Port part {n} to FastAPI")["memory"]["id"] for n in "abc"]
    machine.call("save", summary="Try Rust once")
    machine.call("infer_persona")
    declared, inferred = sorted(
        machine.call("persona", add="Short answers")["facts"], key=lambda f: f["source"]
    )
    assert (inferred["text"], sorted(inferred["evidence"])) == ("Works with FastAPI", sorted(ids))

    sandbox.run("persona", "write", "claude", "copilot", "cursor", "windsurf")
    files = [
        sandbox.claude_folder / "CLAUDE.md",
        sandbox.project / ".github/copilot-instructions.md",
        sandbox.project / ".cursor/rules/ideamine.mdc",
        sandbox.user / ".codeium/windsurf/memories/global_rules.md",
    ]
    assert all("Stack: Works with FastAPI (inferred)." in file.read_text() for file in files)
    machine.call("persona", forget=inferred["id"]), machine.call("infer_persona")
    assert not any("FastAPI" in file.read_text() for file in files)
    machine.call("persona", mute=declared["id"]), machine.call("memory", on=True)
    assert not any(file.exists() for file in files)
    assert "Short" not in machine.call("chat_started", caller={"session": "a"})["message"]


def test_a_models_fact_counts_only_with_real_evidence(sandbox, model):
    use_api(sandbox, model), sandbox.run("config", "memory_runner", "anthropic")
    sandbox.run("import", "mindmap", SAMPLES / "mindmap" / "passport.json")
    ids = [memory["id"] for memory in sandbox.json("memory", "list")["memories"]]
    guesses = [
        {"category": "goals", "text": name, "evidence": evidence}
        for name, evidence in (("Gardens", ids[:2]), ("Invented", [ids[0], "nothing"]))
    ]
    model.respond = lambda request: text(json.dumps({"facts": guesses}))
    shown = sandbox.run("persona", "infer", "--with-model").stdout
    assert ("Gardens" in shown, "Invented" in shown) == (True, False)
    assert "Avoids services that need an account" in shown


def test_editing_a_muted_fact_leaves_it_muted(machine):
    (fact,) = machine.call("persona", add="Works nights", category="workflow")["facts"]
    machine.call("persona", mute=fact["id"])
    (fact,) = machine.call("persona", add="Works late", replaces=fact["id"])["facts"]
    assert (fact["text"], fact["category"], fact["state"]) == ("Works late", "workflow", "muted")
