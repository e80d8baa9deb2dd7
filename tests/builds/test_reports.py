import pytest

from tests.support.git import commit, git, start_repository
from tests.support.judge import judging, use_api
from tests.support.sandbox import wait_until


@pytest.fixture
def build(sandbox, machine, model):
    """Has a new idea judged and built in a chat, and gives the model that was recommended."""
    use_api(sandbox, model)

    def build(status, **verdict):
        number = machine.add("another task")["id"]
        model.respond = judging(**verdict)
        machine.call("sort")
        recommended = machine.idea(number)["triage"]["model"]
        for step in ("doing", status):
            machine.call("update", id=number, status=step, caller={"source": "mcp", "session": "s"})
        return recommended

    return build


def test_failures_raise_the_model_for_that_size_in_that_project(sandbox, machine, build):
    assert [build(end) for end in ("reopen", "done", "reopen", "done")] == ["haiku"] * 3 + [
        "sonnet"
    ]
    assert (
        "Raised from haiku, which failed 2 of its last 3" in machine.call("cat", ids=[1])["message"]
    )
    assert machine.call("plan_build", id=1)["model"] == "sonnet"
    machine.call("update", id=1, model="haiku")
    assert machine.call("plan_build", id=1)["model"] == "haiku"
    assert build("dropped", size="l") == "haiku"
    machine.folder = str(sandbox.user)
    assert build("dropped") == "haiku"


def test_steady_success_lowers_it_until_that_fails_or_it_is_switched_off(machine, build):
    assert [build("done", model="opus") for _ in range(6)] == ["opus"] * 5 + ["sonnet"]
    machine.call("config", key="learn_routing", value="off")
    assert build("done", model="opus") == "opus"
    machine.call("config", key="learn_routing", value="on")
    machine.call("update", id=6, status="reopen")
    assert build("done", model="opus") == "opus"
    records = {each["model"]: each for each in machine.call("builds")["models"]}
    assert [(r["succeeded"], r["first_passes"]) for r in records.values()] == [(0, 1), (7, 7)]


def test_a_card_that_is_dragged_back_is_no_failure_of_the_model(machine, build):
    build("doing")
    machine.call("update", id=1, status="do", caller={"source": "web"})
    assert "abandoned on haiku" in machine.call("backstory", id=1)["message"]


def test_a_build_that_is_silent_for_half_a_day_is_queued_again(machine, build):
    build("doing")
    machine.wait(hours=11)
    assert machine.idea(1)["lane"] == "doing"
    machine.wait(hours=2)
    assert machine.idea(1)["lane"] == "do"


@pytest.mark.parametrize("app_runs", [True, False])
def test_a_commit_closes_its_ideas_once(sandbox, app_runs):
    start_repository(sandbox)
    sandbox.run("add", "- one\n- two\n- three\n- four\n- five")
    if app_runs:
        sandbox.serve()

    def await_closed(*numbers):
        wait_until(
            lambda: {n for n, i in sandbox.ideas().items() if i["lane"] == "done"} == {*numbers}
        )

    commit(sandbox, "Closes IDEA-3", "--author", "Another <other@example.com>")
    commit(sandbox, "Closes IDEA-3", "--date", "2 days ago")
    commit(sandbox, "Prepare IDEA-4; does not close IDEA-3")
    commit(sandbox, 'Revert "Fixes IDEA-3"'), commit(sandbox, "Partially fixes IDEA-4")
    closing = commit(sandbox, "Add both\n\ncloses idea-1 and IDEA-2, IDEA-99")
    await_closed(1, 2)
    assert sandbox.ideas()[1]["notes"][0]["text"] == f"Closed by commit {closing} Add both"
    assert not list((sandbox.project / ".git" / "hooks").glob("*commit"))

    sandbox.run("reopen", "1")
    git(sandbox, "commit", "--amend", "--allow-empty", "-m", "Closes IDEA-1, IDEA-2")
    commit(sandbox, "Fixes IDEA-5")
    await_closed(2, 5)
