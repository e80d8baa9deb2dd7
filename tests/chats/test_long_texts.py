"""Texts on which a pattern that backtracks would run for hours. `bench growth` times them."""

import json

import pytest

from tests.support.transcripts import Recording

ASKED = "Why is the export of the orders so slow?"


def long(unit):
    return unit * (900_000 // len(unit))


def imported(sandbox, source, path):
    sandbox.run("import", source, path)
    (memory,) = sandbox.json("memory", "list")["memories"]
    return memory


def test_a_long_prompt_to_codex(sandbox):
    item = {"type": "message", "role": "user", "content": [{"text": f"{ASKED}\n{long('log ')}"}]}
    (path := sandbox.root / "rollout-1.jsonl").write_text(json.dumps(item) + "\n")
    assert imported(sandbox, "codex", path)["title"] == ASKED


def test_citations_of_chatgpt_that_never_close(sandbox):
    parts = [ASKED, long("【1†"), long("\ue200")]
    node = {"message": {"author": {"role": "user"}, "content": {"parts": parts}}}
    path = sandbox.root / "conversations.json"
    path.write_text(json.dumps([{"id": "1", "mapping": {"1": node}}]))
    assert imported(sandbox, "chatgpt", path)["title"] == ASKED


@pytest.mark.parametrize("unit", ["\n", "-", "a/", "<<a", "1", "<pasted_content id="])
def test_a_chat_of_claude_code(sandbox, unit):
    text = long(unit)
    chat = Recording(sandbox.claude_folder, sandbox.project)
    chat.exchange(f"{ASKED}\n{text}.", f"It reads each order twice.\n{text}.")
    chat.run(f"git commit {text}", f"[main 1234567] Read orders once\n {text}")
    chat.tool("Edit", {"file_path": text})
    assert imported(sandbox, "claude-code", chat.path)["commits"] == ["1234567 Read orders once"]


def test_the_middle_of_a_long_chat_is_found(machine, record, imported):
    chat = record()
    for number in range(700):
        table = "okapi" if number == 200 else f"orders{number}"
        chat.exchange(f"Add an index to the {table} table", f"The {table} table has its index now.")
    imported()
    assert "okapi" in machine.call("recall", query="okapi table")["episodes"][0]["text"]
