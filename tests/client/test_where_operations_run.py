"""A setting in the environment of one process shows which process has run an operation."""

import pytest


def hotkey_in(settings):
    return next(entry["value"] for entry in settings if entry["key"] == "hotkey")


def test_a_command_runs_some_operations_itself_though_an_owner_answers(sandbox):
    server = sandbox.serve(env={"IDEAMINE_HOTKEY": "ctrl+alt+o"})
    assert hotkey_in(server.call("config")["settings"]) == "ctrl+alt+o"
    here = sandbox.json("config", env={"IDEAMINE_HOTKEY": "ctrl+alt+c"})
    assert hotkey_in(here["settings"]) == "ctrl+alt+c"


@pytest.mark.parametrize(("switch", "starts_owner"), [("on", True), ("off", False)])
def test_an_owner_is_started_only_for_the_arguments_that_need_one(sandbox, switch, starts_owner):
    sandbox.run("watch", switch)
    assert bool(sandbox.owner()) is starts_owner
