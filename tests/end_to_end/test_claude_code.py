"""The real Claude Code, with only the model faked."""

import json
import re

import pytest

from tests.support.mock_model import DEFAULT_REPLY, strings_in, tool_call

pytestmark = [pytest.mark.slow, pytest.mark.real_starts]


@pytest.fixture(autouse=True)
def _connected(sandbox):
    sandbox.run("install")


@pytest.mark.parametrize("app_runs", [True, False])
def test_an_idea_costs_no_request_and_reaches_no_later_one(sandbox, claude, model, app_runs):
    if app_runs:
        sandbox.serve()
    saved = claude.ask("/idea teach the zebra 抹茶 🍨 #animals")

    assert "💡 Saved #1 · teach the zebra 抹茶 🍨" in saved["result"]
    assert (saved["num_turns"], saved["total_cost_usd"], model.requests) == (0, 0, [])
    idea = sandbox.ideas()[1]
    assert (idea["project"], idea["session"]) == (str(sandbox.project), saved["session_id"])

    assert claude.ask("what next?", "--resume", saved["session_id"])["result"] == DEFAULT_REPLY
    assert "what next?" in model.everything_sent()
    assert "zebra" not in model.everything_sent()
    assert not re.search("ideas-(ls|go)", model.everything_sent()), "skills cost no tokens either"


def test_every_command_is_answered_in_the_terminal(sandbox, server, claude, model):
    terminal = claude.open_terminal()
    for line, reply in [
        ("/idea teach the zebra to sing", "Saved #1 · teach the zebra to sing"),
        ("/ideamine:idea feed the okapi", "Saved #2 · feed the okapi"),
        ("/ideas-ls inbox", "[showing: inbox]"),
        ("/ideas-cat 1", "lane     inbox"),
        ("/ideas-done 1 it sings", "→ done (note added)"),
        ("/ideas-reopen 1", "to sing → inbox"),
        ("/ideas-find okapi", '1 idea for "okapi"'),
        ("/ideas-rm 2", "Removed #2"),
        ("/ideas-undo 2", "Undid the removal of #2"),
        ("/ideas-web", "The link works once"),
        ("/ideas", "2 open (2 inbox)\n"),
    ]:
        terminal.submit(line)
        terminal.wait_for(reply)

    bullets = "\n".join(f"- walk giraffe number {n}" for n in range(12))
    terminal.type("/idea ")
    terminal.paste(bullets)
    terminal.wait_for("Pasted text #1")
    terminal.enter()
    terminal.wait_for("Saved 12 ideas: #3")
    assert model.requests == []

    terminal.submit("what next?")
    terminal.wait_for(DEFAULT_REPLY)
    assert not re.search("zebra|okapi|giraffe", model.everything_sent())

    # A long paste that holds the command itself reaches the hook wrapped in a tag.
    terminal.await_empty_input()
    terminal.paste(f"/idea {bullets}")
    terminal.wait_for("Pasted text #2")
    terminal.enter()
    terminal.wait_for("Saved 12 ideas: #15")
    assert sandbox.ideas()[26]["text"] == "walk giraffe number 11"
    terminal.type("nothing is left over")
    terminal.wait_for("❯\xa0nothing is left over")


def test_the_skill_saves_what_the_hook_missed_once(sandbox, claude, model):
    def follow_the_skill(request):
        said = "\n".join(strings_in(request["messages"]))
        if "tool_result" not in said and (script := re.search(r"```\n(.*?)\n```", said, re.DOTALL)):
            return tool_call("Bash", command=script[1])
        return None

    model.respond = follow_the_skill
    text = "quote 'this' and \"that\" $(touch oops) `touch oops`"
    for _ in range(2):
        result = claude.ask(f"/idea {text}", "--settings", json.dumps({"disableAllHooks": True}))
        assert result["permission_denials"] == []

    assert [idea["text"] for idea in sandbox.ideas().values()] == [text]
    assert list(sandbox.project.iterdir()) == []


def test_claude_code_accepts_the_plugin_and_doctor_sees_it_turned_off(sandbox, claude):
    claude.run("plugin", "validate", sandbox.claude_folder / "skills" / "ideamine")
    assert "2.1.358" in sandbox.run("doctor").stdout

    claude.run("plugin", "disable", "ideamine@skills-dir")
    assert "claude plugin enable" in sandbox.run("doctor", check=False).stdout


def test_switching_from_an_installed_node_plugin_leaves_one_hook(sandbox, claude):
    sandbox.run("uninstall")
    market, calls = sandbox.root / "market", sandbox.root / "node-hook-calls"
    hook = {"type": "command", "command": f"echo called >> {calls}"}
    for name, content in {
        ".claude-plugin/marketplace.json": {
            "name": "ideamine",
            "owner": {"name": "tests"},
            "plugins": [{"name": "ideamine", "source": "./plugin"}],
        },
        "plugin/.claude-plugin/plugin.json": {"name": "ideamine", "version": "0.7.0"},
        "plugin/hooks/hooks.json": {"hooks": {"UserPromptSubmit": [{"hooks": [hook]}]}},
    }.items():
        (market / name).parent.mkdir(parents=True, exist_ok=True)
        (market / name).write_text(json.dumps(content))
    claude.run("plugin", "marketplace", "add", market)
    claude.run("plugin", "install", "ideamine@ideamine")
    claude.ask("hello")
    assert calls.read_text() == "called\n"

    sandbox.run("install", "--switch")
    assert "Saved #1" in claude.ask("/idea only once")["result"]
    assert calls.read_text() == "called\n"

    sandbox.run("uninstall")
    claude.ask("hello again")
    assert calls.read_text() == "called\n" * 2
