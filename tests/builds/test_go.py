import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from ideamine.app.builds import reports
from ideamine.base.errors import Conflict, NotFound
from tests.support.judge import use_api, use_environment


@pytest.fixture(autouse=True)
def judge(sandbox, model):
    use_api(sandbox, model)


def test_the_home_folder_is_no_place_to_build_in(sandbox, machine):
    at_home = {"folder": str(sandbox.user)}
    machine.call("add", text="dark mode", caller=at_home)
    with pytest.raises(Conflict, match="it has no project"):
        machine.call("go", id=1, caller=at_home)


def test_a_terminal_that_does_not_open_starts_nothing(sandbox, machine):
    use_environment(sandbox, TERMINAL="false")
    machine.add("dark mode")
    with pytest.raises(Conflict, match="opened no terminal"):
        machine.call("go")
    assert (machine.idea(1)["lane"], "claimed_by" in machine.idea(1)) == ("do", False)
    machine.call("update", id=1, status="doing")
    with pytest.raises(Conflict, match="opened no terminal"):
        machine.call("go", id=1)
    assert (machine.idea(1)["lane"], "claimed_by" in machine.idea(1)) == ("doing", False)


@pytest.mark.skipif(sys.platform != "linux", reason="TERMINAL counts on Linux only")
@pytest.mark.parametrize(
    ("words", "taken", "refusal"), [(["1"], [1], "#1 is taken"), ([], [1, 2], "Nothing is queued")]
)
def test_commands_at_the_same_time_never_take_one_idea_twice(sandbox, words, taken, refusal):
    use_environment(sandbox, TERMINAL="true")
    sandbox.run("add", "- one\n- two"), sandbox.run("sort")
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(lambda _: sandbox.run("go", *words, check=False), range(3)))
    opened = sorted(each.stdout.partition(" for ")[2][:2] for each in results if each.stdout)
    assert opened == [f"#{number}" for number in taken]
    assert sum(refusal in each.stderr for each in results) == 3 - len(taken)


def test_an_idea_that_is_taken_after_its_choice_is_passed_over(machine, monkeypatch):
    machine.call("add", text="- one\n- two"), machine.call("sort")
    choose_model = reports.choose_model

    def let_another_in_first(app, idea):
        monkeypatch.setattr(reports, "choose_model", choose_model)
        machine.call("begin_build", session="other")
        return choose_model(app, idea)

    monkeypatch.setattr(reports, "choose_model", let_another_in_first)
    assert machine.call("begin_build", session="ours")["idea"]["id"] == 2


def test_a_build_triages_more_than_one_batch(machine):
    machine.call("add", text="\n".join(f"- idea {number}" for number in range(25)))
    machine.call("triage_for_build")
    assert machine.ideas("inbox") == {}


def test_go_says_that_it_has_triaged_and_that_the_queue_is_postponed(sandbox, machine):
    use_environment(sandbox, TERMINAL="true")
    machine.call("add", text="- one\n- two")
    assert "\nTriaged #1, #2 (" in machine.call("go")["message"]
    machine.call("update", id=2, snooze="3 days")
    for operation in ("go", "build"):
        with pytest.raises(NotFound, match="is snoozed or waits on another idea: #2"):
            machine.call(operation)
