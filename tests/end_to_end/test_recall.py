"""The real Claude Code and the vault."""

import pytest

from tests.support.chats import ASKING_FIRST, OURS, chat_that_takes, last_result
from tests.support.mock_model import tool_call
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
