"""The real Claude Code and the vault."""

import pytest

from tests.support.chats import ASKING_FIRST, OURS, chat_that_takes, last_result
from tests.support.mock_model import tool_call
from tests.support.sandbox import wait_until
from tests.support.vaults import ENGINEERING, write_notes

pytestmark = pytest.mark.slow


def test_grep_in_the_vault_is_turned_toward_recall_only_on_request(sandbox, claude, model):
    vault = write_notes(sandbox.project / "notes", ENGINEERING)
    sandbox.run("vault", vault), sandbox.run("install", "--allow-tools")
    grep = tool_call("Bash", command="grep -r ECONNRESET notes")
    elsewhere = tool_call("Bash", command="grep -r ECONNRESET .")

    def results_of(*steps):
        model.requests.clear()
        model.respond = chat_that_takes("look it up", *steps)
        claude.ask("look it up", *ASKING_FIRST)
        return [last_result(request) for request in model.requests[1:]]

    assert "Errors show as" in results_of(grep)[0]
    sandbox.run("config", "vault_guard", "on")
    recall = tool_call(f"{OURS}recall", query="why do we see ECONNRESET")
    refusal, recalled, insisted, beside = results_of(grep, recall, grep, elsewhere)
    assert "`recall` tool" in refusal
    assert "Errors show as" not in refusal
    assert all("Errors show as" in each for each in (recalled, insisted, beside))
    assert "call recall" in model.everything_sent()


def test_the_user_sees_what_a_chat_is_told_and_the_model_only_what_is_shared(
    sandbox, claude, model
):
    notes = {"Work/Review.md": "Review PR 431 from Tom.", "People/Tom.md": "Tom, PR 431: zanzibar."}
    sandbox.run("vault", write_notes(sandbox.user / "notes", notes), "--share", "Work")
    sandbox.run("install"), sandbox.run("memory", "on")
    sandbox.run("remember", "Always squash commits", "--kind", "rule")
    sandbox.serve().call("recall", query="warm", browsing=True)
    terminal = claude.open_terminal()
    terminal.wait_for("ideamine told Claude: rule “Always squash commits”")
    terminal.submit("review PR 431 from tom")
    terminal.wait_for("ideamine told Claude: note Work/Review.md")
    wait_until(lambda: "Work/Review.md" in model.everything_sent(), "the model to be told")
    assert "zanzibar" not in model.everything_sent()
