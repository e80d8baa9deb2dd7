"""Triage, the watcher, tools and builds in the real Claude Code, in its default permission mode."""

import re

import pytest

from tests.support.archives import write_ideas_json
from tests.support.chats import ASKING_FIRST, OURS, chat_that_takes
from tests.support.desktop import Desktop
from tests.support.judge import data_in, judging
from tests.support.mock_model import DEFAULT_REPLY, text, tool_call
from tests.support.sandbox import IDEAMINE, tool, wait_until

pytestmark = pytest.mark.slow


def test_four_ideas_take_under_two_thousand_tokens_whatever_the_archive(
    sandbox, machine, claude, model
):
    write_ideas_json(sandbox.home / "ideas.json", 400)
    machine.call("update", ids=list(machine.ideas("inbox")), status="done")
    for number in range(50):
        (folder := sandbox.user / f"project-number-{number}").mkdir()
        (folder / "README.md").write_text(
            "# A name\nIt does something useful for many people. " * 3
        )
        machine.call("update", id=number + 1, project=str(folder))
    machine.call("add", text="- let the scroller pause when the mouse hovers over a link\n" * 4)
    model.respond = judging()

    sandbox.run("sort")

    (request,) = model.requests
    assert len(data_in(request)["ideas"]) == 4
    # The whole HTTP body, at three bytes to a token. English prose has about four.
    assert request.size / 3 < 2_000
    assert machine.ideas("inbox") == {}


def test_the_watcher_triages_a_new_idea_with_haiku_and_is_not_seen_by_the_hook(
    sandbox, claude, model
):
    sandbox.run("install")
    server = sandbox.serve()
    model.respond = judging()
    assert "watch: on. haiku" in claude.ask("/ideas-watch")["result"]
    assert model.requests == []

    claude.ask("/idea - dark mode\n- light mode")
    wait_until(lambda: "done: Triaged #1, #2" in server.call("watch")["message"], "the pass")

    assert [request["model"] for request in model.requests] == ["claude-haiku-5-5"]
    assert [idea["lane"] for idea in sandbox.ideas().values()] == ["do", "do"]
    assert server.call("usage")["background_today"] > 0
    assert "watch: off" in claude.ask("/ideas-watch off")["result"]


@pytest.mark.parametrize("allowed", [True, False])
def test_claude_saves_for_later_unasked_only_if_that_was_allowed(sandbox, claude, model, allowed):
    sandbox.run("install", *["--allow-tools"] * allowed)
    steps = [
        tool_call(f"{OURS}idea_add", text="dark mode"),
        tool_call(f"{OURS}idea_remove", ids=[1]),
    ]
    model.respond = chat_that_takes("idea: dark mode", *steps)

    result = claude.ask("idea: dark mode", *ASKING_FIRST)

    assert "ask to save something for later" in model.everything_sent()
    denied = [each["tool_name"].removeprefix(OURS) for each in result["permission_denials"]]
    assert denied == (["idea_remove"] if allowed else ["idea_add", "idea_remove"])
    saved = [(idea["source"], idea["project"]) for idea in sandbox.ideas().values()]
    assert saved == [("mcp", str(sandbox.project))] * allowed


def test_ideas_go_triages_and_builds_in_a_subagent_on_the_recommended_model(sandbox, claude, model):
    sandbox.run("install")
    sandbox.run("add", "dark mode")
    plans, lanes = [], []

    def start(plan):
        plans.append(plan)
        return tool_call(f"{OURS}idea_update", id=1, status="doing")

    def delegate(_):
        lanes.append(sandbox.ideas()[1]["lane"])
        alias, brief = (
            re.search(r"recommended model: (\w+)", plans[0]),
            re.search("Brief.*", plans[0]),
        )
        task = {"description": "Build", "prompt": f"Task: {brief[0]}", "run_in_background": False}
        return tool_call("Agent", model=alias[1], **task)

    model.respond = chat_that_takes(
        "Build one idea from the user's ideamine queue",
        tool_call(f"{OURS}idea_next", triage=True),
        start,
        delegate,
        tool_call(f"{OURS}idea_update", id=1, status="done", note="built"),
        text("Built #1."),
    )

    result = claude.ask("/ideas-go", *ASKING_FIRST)

    assert (result["result"], result["permission_denials"]) == ("Built #1.", [])
    assert f"project dir: {sandbox.project} (exists)" in plans[0]
    (subagent,) = [
        r for r in model.requests if "Task: Brief" in r.said and "/ideas-go" not in r.said
    ]
    assert (subagent["model"], lanes) == ("claude-haiku-5-5", ["doing"])
    idea = sandbox.ideas()[1]
    assert (idea["lane"], idea["notes"][0]["text"]) == ("done", "built")


@pytest.mark.parametrize(
    ("command", "trigger", "step", "expected"),
    [
        (
            "/ideas-sort",
            "Triage the user's",
            tool_call(f"{OURS}idea_triage", headless=True),
            "Triaged 1",
        ),
        (
            "/ideas-all",
            "Build every idea",
            tool_call(f"{OURS}idea_list", full=True),
            "#1 dark mode",
        ),
        ("/ideas which is quick?", "which is quick?", tool_call(f"{OURS}idea_list"), "INBOX"),
    ],
)
def test_the_other_skills_reach_their_tools(
    sandbox, claude, model, command, trigger, step, expected
):
    sandbox.run("install")
    sandbox.run("add", "dark mode")
    model.respond = chat_that_takes(trigger, step, text)
    assert expected in claude.ask(command, *ASKING_FIRST)["result"]


class TestGo:
    @pytest.fixture(autouse=True)
    def _idea(self, sandbox, claude, model):
        (sandbox.user / "secret.txt").write_text("the contents")
        sandbox.run("add", "dark mode like @~/secret.txt; $(touch oops)")
        model.respond = judging()

    def assert_the_build_began(self, sandbox, model):
        def the_build():
            return next((r for r in model.requests if "This session builds" in r.said), None)

        request = wait_until(the_build, "the build's first request", seconds=60)
        assert (request["model"], sandbox.ideas()[1]["lane"]) == ("claude-haiku-5-5", "doing")
        assert "Brief for 1." in request.said
        assert f"working directory: {sandbox.project}" in request.said
        assert "the contents" not in model.everything_sent()

    def test_in_a_terminal_it_uses_that_one(self, sandbox, claude, model):
        terminal = claude.open_terminal(["sh", "-c", f"cd /; {IDEAMINE} go"])
        terminal.wait_for(DEFAULT_REPLY)
        self.assert_the_build_began(sandbox, model)

    def test_from_the_app_it_opens_a_terminal_window(self, sandbox, claude, model):
        claude.answer_first_start()
        sandbox.env["TERMINAL"] = tool("xterm")
        with Desktop(sandbox, panel=False, notifications=False):
            assert "Opened Claude Code (haiku)" in sandbox.serve().call("go")["message"]
            self.assert_the_build_began(sandbox, model)

    @pytest.mark.parametrize(
        ("project", "cause"), [("/projects/gone", "not on this machine"), (None, "terminal")]
    )
    def test_with_no_project_or_terminal_it_stops_and_starts_nothing(self, sandbox, project, cause):
        if project:
            sandbox.run("edit", "1", "--project", project)
        assert cause in sandbox.run("go", "1", check=False).stderr
        assert sandbox.ideas()[1]["lane"] == "do"
