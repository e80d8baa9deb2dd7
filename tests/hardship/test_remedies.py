"""The remedies that messages name work as commands, and work goes on after a wrong clock."""

from ideamine.app import upkeep


def test_a_value_that_is_not_valid_is_fixed_by_the_config_command(sandbox):
    sandbox.home.mkdir()
    (sandbox.home / "config.json").write_text('{"memory_exclude": ["/work"], "vault": 1}')
    assert "line 1" in sandbox.run("config").stdout
    sandbox.run("config", "memory_exclude", "/work")
    sandbox.run("config", "vault", "")
    assert "Saved #1" in sandbox.run("add", "one").stdout


def test_a_new_archive_is_started_by_the_command_that_the_refusal_names(sandbox):
    sandbox.run("add", "one")
    (sandbox.home / "archive.db").unlink()
    assert "`ideamine restore --new`" in sandbox.run("ls", check=False).stderr
    sandbox.run("restore", "--new")
    assert sandbox.ideas()[1]["text"] == "one"
    sandbox.run("restore", "--new", "--exactly")
    assert sandbox.ideas() == {}


def test_notes_are_recalled_in_a_read_only_home(sandbox, by_permissions):
    sandbox.run("notes", "add", "Torch the sugar")
    assert "Torch the sugar" in by_permissions("recall", "sugar").stdout


def test_a_slash_command_that_fails_gives_its_text_back(sandbox):
    sandbox.run("install")
    assert "shipped in the spring" in sandbox.prompt("/ideas-done 99 shipped in the spring")


def test_a_reminder_announced_under_a_clock_that_was_ahead_is_announced_on_time(machine):
    machine.call("remind", text="call the bank in 2 days")
    for days, announced in ((35, 1), (-35, 0), (3, 1), (1, 0)):
        machine.wait(days=days)
        assert len(machine.call("announce_reminders")["reminders"]) == announced


def test_a_running_build_outlasts_a_jump_of_the_clock(machine):
    machine.add("one")
    machine.call("update", id=1, status="start", caller={"source": "mcp", "session": "chat"})
    upkeep.daily_chores(machine.app)
    machine.wait(days=35)
    assert machine.idea(1)["lane"] == "doing"
    upkeep.daily_chores(machine.app)
    machine.wait(days=1)
    assert machine.idea(1)["lane"] != "doing"
