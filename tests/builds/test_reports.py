import pytest

from tests.support.judge import judging, use_api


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


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE builds SET size = 'huge'",
        "UPDATE ideas SET triage = json_set(triage, '$.size', 'huge')",
    ],
)
def test_an_unknown_size_is_compared_with_no_build(machine, build, damage):
    assert [build("reopen") for _ in range(3)] == ["haiku"] * 3
    assert machine.call("plan_build", id=1)["model"] == "sonnet"
    with machine.app.archive.write() as db:
        db.execute(damage)
    assert machine.call("plan_build", id=1)["model"] == "haiku"
    assert len(machine.call("ls")["ideas"]) == 3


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


@pytest.mark.posix
def test_a_transcript_that_cannot_be_looked_at_counts_as_gone(sandbox, machine, build):
    build("doing")
    (folder := sandbox.claude_folder / "projects" / "p").mkdir(parents=True)
    (folder / "s.jsonl").symlink_to(folder / "deleted")
    machine.wait(hours=13)
    assert machine.idea(1)["lane"] == "do"
