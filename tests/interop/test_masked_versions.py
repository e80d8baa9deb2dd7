"""A text that differs from ours only by a masked secret is the same text."""

import json

SECRET, MASKED = "set DB_PASSWORD=swordfish", "set DB_PASSWORD=[REDACTED:secret]"


def test_an_older_ideas_json_does_not_bring_a_secret_back(machine):
    machine.call("add", text=SECRET, caller={"source": "mcp"})
    machine.call("update", id=1, note=SECRET, caller={"source": "mcp"})
    machine.home.ideas_json.write_text(json.dumps(machine.copy()).replace(MASKED, SECRET))
    assert "swordfish" not in json.dumps(machine.idea(1))
    assert "swordfish" not in json.dumps(machine.copy())


def test_claude_does_not_save_again_what_the_hook_has_just_saved(machine):
    machine.call("add", text=SECRET, caller={"source": "hook"})
    machine.call("add", text=SECRET, once=True, caller={"source": "mcp"})
    assert [idea["text"] for idea in machine.ideas().values()] == [SECRET]
