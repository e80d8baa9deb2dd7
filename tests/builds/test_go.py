import pytest

from ideamine.base.errors import Conflict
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
    assert machine.idea(1)["lane"] == "do"


def test_a_build_triages_more_than_one_batch(machine):
    machine.call("add", text="\n".join(f"- idea {number}" for number in range(25)))
    machine.call("triage_for_build")
    assert machine.ideas("inbox") == {}
