"""A chat in the real Claude Code picks up where the last one stopped."""

import pytest

from tests.support.chats import OURS, chat_that_takes, last_result
from tests.support.desktop import Desktop
from tests.support.mock_model import text, tool_call
from tests.support.sandbox import tool, wait_until
from tests.support.transcripts import KEY, holding

pytestmark = pytest.mark.slow


def test_the_second_chat_knows_of_the_first(sandbox, claude, model):
    sandbox.execute([tool("git"), "init"])
    sandbox.run("install", "--allow-tools"), sandbox.run("memory", "on")
    server = sandbox.serve()
    check, fix = "sh check.sh", sandbox.project / "rates.txt"
    (sandbox.project / "check.sh").write_text(
        "test -f rates.txt || { echo 'TariffError: no rates'; exit 1; }"
    )
    model.respond = chat_that_takes(
        "tariff check",
        tool_call("Bash", command=check),
        tool_call("Write", file_path=str(fix), content="7"),
        tool_call("Bash", command=check),
        tool_call(
            f"{OURS}memory_save",
            title="Tariffs",
            summary="Rates load.",
            next_steps=["Add the night rate"],
        ),
        text("The check passes now."),
    )
    first = claude.open_terminal(
        options=["--permission-mode", "acceptEdits", "--allowedTools", "Bash"]
    )
    first.submit(f"Make the tariff check pass. The key is {KEY}")
    first.wait_for("The check passes now.")
    first.submit("/exit")
    wait_until(
        lambda: len(server.call("list_memories")["memories"]) == 2, "the chat to be taken in"
    )

    model.requests.clear()
    model.respond = chat_that_takes("no rates", tool_call(f"{OURS}memory_resume", topic="tariffs"))
    claude.ask("sh check.sh failed: TariffError: no rates")
    assert "Next step: Add the night rate" in model.requests[0].said
    assert "It passed later, after edits to rates.txt" in model.requests[0].said
    assert f"Folder: {sandbox.project}" in last_result(model.requests[-1])
    assert KEY not in model.everything_sent()
    assert holding(sandbox.home, "planted") == []
    changed = sandbox.execute([tool("git"), "status", "--porcelain"]).stdout.split()
    assert changed == ["??", "check.sh", "??", "rates.txt"]

    model.requests.clear()
    claude.ask("/ideas-save the night rate")
    assert "Call `memory_save` once" in model.requests[0].said
    assert "ideas-brainstorm" in model.requests[0].said


def test_resume_opens_a_chat_in_the_memorys_folder(sandbox, claude, model):
    claude.answer_first_start()
    sandbox.env["TERMINAL"] = tool("xterm")
    with Desktop(sandbox, panel=False, notifications=False):
        server, place = sandbox.serve(), str(sandbox.project)
        saved = server.call("save", summary="Rates", next_steps=["Cache rates"], workspace=place)
        server.call("open_memory", id=saved["memory"]["id"])
        request = wait_until(
            lambda: next((r for r in model.requests if "Cache rates" in r.said), None), seconds=60
        )
    assert f"working directory: {place}" in request.said
