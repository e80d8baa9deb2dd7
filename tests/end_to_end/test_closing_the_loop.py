"""A story for each way in which ideas, memory and builds inform each other in a real chat."""

import json
import threading
from datetime import timedelta

import pytest

from ideamine.base.clock import now, shift_time
from ideamine.builds.table import PRICES, Tokens
from tests.support.chats import OURS, chat_that_takes
from tests.support.git import commit, git, start_repository
from tests.support.judge import judging
from tests.support.mock_model import DEFAULT_REPLY, TOKENS_IN, TOKENS_OUT, text, tool_call
from tests.support.sandbox import IDEAMINE, wait_until
from tests.support.transcripts import KEY

pytestmark = pytest.mark.slow

ALLOWING = ("--permission-mode", "default", "--allowedTools", "Write,Bash")


@pytest.fixture(autouse=True)
def _connected(sandbox):
    sandbox.run("install", "--allow-tools")
    start_repository(sandbox)


def shown(sandbox, words):
    return wait_until(lambda: words in (ticket := sandbox.run("cat", "1").stdout) and ticket, words)


@pytest.mark.parametrize("app_runs", [True, False])
def test_a_vague_idea_keeps_its_context_and_triage_reads_it(sandbox, claude, model, app_runs):
    if app_runs:
        sandbox.serve()
    git(sandbox, "switch", "-c", "tooltips")
    model.respond = chat_that_takes(
        "tooltip jumps",
        tool_call("Write", file_path=str(sandbox.project / "tooltip.css"), content="a {}"),
        text("Fixed. The dropdown flickers for the same reason."),
    )
    chat = claude.ask(f"The tooltip jumps on hover. Key: {KEY}", *ALLOWING)["session_id"]
    requests = len(model.requests)
    claude.ask("/idea fix that flicker too", "--resume", chat)
    assert len(model.requests) == requests

    ticket = shown(sandbox, "The dropdown flickers")
    assert f"tooltips at {git(sandbox, 'rev-parse', '--short=8', 'HEAD')}" in ticket
    assert all(part in ticket for part in ("tooltip.css", "The tooltip jumps on hover"))
    assert KEY not in ticket
    sandbox.run("sort")
    assert "The dropdown flickers" in model.requests[-1].said


def test_a_capture_is_told_what_was_built_and_decided(sandbox, claude, model):
    sandbox.run("add", "Export orders to CSV")
    sandbox.run("done", "1", "It is under Reports")
    sandbox.run(
        "remember", "We will not adopt GraphQL — one client is too few", "--kind", "decision"
    )
    assert "already built as #1" in (reply := claude.ask("/idea CSV export of orders")["result"])
    assert "It is under Reports" in reply
    assert "one client is too few" in claude.ask("/idea adopt GraphQL for the API")["result"]
    assert model.requests == []


def test_a_build_is_briefed_from_memory_and_reports_back(sandbox, claude, model):
    sandbox.run("memory", "on"), sandbox.run("quit")
    sandbox.run("remember", "Dark mode colours come from theme.css only", "--kind", "decision")
    sandbox.run("add", "dark mode colours")
    committing = "git commit -q --allow-empty -m 'Add the dark palette'"
    settings = sandbox.claude_folder / "settings.json"
    allowed = json.loads(settings.read_text())
    allowed["permissions"]["allow"].append("Bash(git commit:*)")
    settings.write_text(json.dumps(allowed))
    model.respond = chat_that_takes(
        "This session builds",
        lambda _: commit(sandbox, "Unrelated, by hand") and tool_call("Bash", command=committing),
        tool_call(f"{OURS}idea_update", id=1, status="done", note="Charts need their own palette"),
    )
    terminal = claude.open_terminal([IDEAMINE, "go"])
    terminal.wait_for(DEFAULT_REPLY)
    triage, *building = (r for r in model.requests if "dark mode colours" in r.said)
    assert all("theme.css only" in request.said for request in (triage, building[-1]))
    shown(sandbox, "done on haiku · 1 min")
    terminal.submit("/exit")
    ticket = shown(sandbox, f"{3 * (TOKENS_IN + TOKENS_OUT):,} tokens")
    assert ("Add the dark palette" in ticket, "Unrelated" in ticket) == (True, False)
    assert "Built #1" in sandbox.run("recall", "charts palette").stdout
    assert "1 of 1 at the first pass" in sandbox.run("builds").stdout


def test_a_subagents_tokens_are_the_builds_and_an_abandoned_one_is_queued_again(
    sandbox, claude, model
):
    sandbox.run("add", "dark mode")
    task = {"description": "Build", "prompt": "Do the work", "run_in_background": False}
    model.respond = chat_that_takes(
        "Build one idea",
        tool_call(f"{OURS}idea_next", triage=True),
        tool_call(f"{OURS}idea_update", id=1, status="doing"),
        tool_call("Agent", model="sonnet", **task),
    )
    claude.ask("/ideas-go", *ALLOWING)
    assert f"{TOKENS_IN + TOKENS_OUT:,} tokens" in shown(sandbox, "abandoned on sonnet")
    assert sandbox.ideas()[1]["lane"] == "do"


def test_our_prices_are_claude_codes(claude):
    for alias in PRICES:
        theirs = claude.ask("hello", "--model", alias)["total_cost_usd"]
        assert Tokens(TOKENS_IN, TOKENS_OUT).cost_on(alias) == pytest.approx(theirs)


def test_a_waiting_idea_comes_up_once_and_the_model_never_sees_it(sandbox, claude, model):
    sandbox.add_model()
    created = shift_time(now(), -timedelta(days=40))
    waiting = ["Put the zebra logo on invoice PDFs", "Cache dependencies in the Docker build"]
    ideas = [{"id": n, "text": each, "created": created} for n, each in enumerate(waiting, 1)]
    (sandbox.home / "ideas.json").write_text(json.dumps({"ideas": ideas}))
    sandbox.serve().call("find", query="loads the model")
    terminal = claude.open_terminal()
    terminal.submit("Move the logo on the invoice PDF to the left")
    terminal.wait_for("#1 Put the zebra logo")
    terminal.wait_for(DEFAULT_REPLY)
    model.respond = lambda request: text("The second answer.")
    terminal.submit("Now speed up the Docker build")
    terminal.wait_for("The second answer.")
    assert "#2" not in terminal.screen()
    assert "zebra" not in model.everything_sent()


def test_a_loose_end_is_offered_and_a_memory_of_a_deleted_file_is_marked(sandbox, claude, model):
    sandbox.run("memory", "on"), sandbox.run("quit")
    rates = sandbox.project / "rates.py"
    model.respond = chat_that_takes(
        "shipping rates",
        tool_call("Write", file_path=str(rates), content="RATES = load()"),
        text("The shipping rates load now. I left the customs surcharge for later."),
    )
    chat = claude.ask("Make the shipping rates load from the carrier's table", *ALLOWING)[
        "session_id"
    ]
    claude.ask("Thanks, that will do for today", "--resume", chat)
    (end,) = wait_until(lambda: sandbox.json("loose-ends")["loose_ends"], "the chat to be taken in")
    assert sandbox.ideas() == {}

    rates.unlink()
    model.respond = judging()
    terminal = claude.open_terminal()
    terminal.wait_for("put this off: “I left the customs surcharge for later.”")
    terminal.submit(f"/ideas-loose accept {end['id']}")
    terminal.wait_for("Saved #1")
    terminal.submit("Where were we?")
    terminal.wait_for(DEFAULT_REPLY)
    assert "[May be stale: rates.py is gone]" in model.everything_sent()


def test_jot_saves_while_claude_is_working(sandbox, claude, model):
    may_answer = threading.Event()
    model.respond = lambda request: may_answer.wait(60) and judging()(request)
    terminal = claude.open_terminal()
    terminal.submit("Take your time")
    wait_until(lambda: model.requests, "the turn to begin")
    terminal.submit("/jot teach the zebra $& 抹茶")
    terminal.wait_for("Saved #1 · teach the zebra $& 抹茶")
    assert DEFAULT_REPLY not in terminal.screen()
    may_answer.set()
    terminal.wait_for(DEFAULT_REPLY)
    terminal.submit("And now?")
    wait_until(lambda: "And now?" in model.everything_sent(), "the next turn")
    assert "zebra" not in model.everything_sent()
    assert sandbox.ideas()[1]["project"] == str(sandbox.project)
