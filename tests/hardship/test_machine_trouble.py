"""A full disk, a read-only home, a clock that jumps, and sleep."""

import json
import signal
import sqlite3
import subprocess
from contextlib import closing

import psutil
import pytest

from ideamine.app import upkeep
from tests.support.sandbox import IDEAMINE, tool, wait_until


@pytest.fixture
def on_small_disk(sandbox):
    """Runs commands where the home is a file system of its own, which only they can see."""
    sandbox.run("install"), sandbox.home.mkdir(exist_ok=True)
    script = 'mount -t tmpfs -o size=4m disk "$IDEAMINE_HOME" && echo mounted && exec sleep 600'
    holder = sandbox.start([tool("unshare"), "-rm", "sh", "-c", script], stdout=subprocess.PIPE)
    assert holder.stdout.readline() == b"mounted\n"
    entering = [tool("nsenter"), "-t", holder.pid, "-U", "-m", "--preserve-credentials"]
    return lambda *command, **options: sandbox.execute([*entering, *command], **options)


@pytest.mark.slow
@pytest.mark.real_starts  # A fork would not see the small disk.
@pytest.mark.parametrize(
    ("harm", "remedy"),
    [
        ('cat /dev/zero > "$IDEAMINE_HOME/filler"', 'rm "$IDEAMINE_HOME/filler"'),
        ('mount -o remount,bind,ro "$IDEAMINE_HOME"', 'mount -o remount,bind,rw "$IDEAMINE_HOME"'),
    ],
    ids=["full", "read-only"],
)
def test_on_a_bad_disk_nothing_is_promised_or_lost(sandbox, on_small_disk, harm, remedy):
    def prompt(text):
        result = on_small_disk(*sandbox.hook_command(), stdin=sandbox.payload(text))
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout and json.loads(result.stdout)["reason"]

    assert "Saved #1" in prompt("/idea before")
    on_small_disk(IDEAMINE, "config", "theme", "dark")
    on_small_disk("sh", "-c", harm)

    assert prompt("an ordinary prompt") == ""
    assert "Your idea was:\nmeanwhile" in prompt("/idea meanwhile")
    for command in (["add", "x"], ["done", "1"], ["config", "theme", "light"], ["backup"]):
        result = on_small_disk(IDEAMINE, *command)
        assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
        assert "unexpectedly" not in result.stderr

    assert "Your text was: my only copy" in on_small_disk(IDEAMINE, "add", "my only copy").stderr
    assert "before" in on_small_disk(IDEAMINE, "ls").stdout
    assert "before" in on_small_disk(IDEAMINE, "export").stdout
    assert on_small_disk(IDEAMINE, "backup", sandbox.root / "all.zip").returncode == 0
    assert "cannot be written" in on_small_disk(IDEAMINE, "doctor").stdout

    on_small_disk("sh", "-c", remedy)
    assert "Saved #2" in prompt("/idea after")
    assert "before" in on_small_disk(IDEAMINE, "ls", "inbox").stdout
    assert "dark" in on_small_disk(IDEAMINE, "config", "theme").stdout
    assert "is sound" in on_small_disk(IDEAMINE, "doctor").stdout


@pytest.mark.parametrize("days", [-3_650, 3_650])
def test_a_clock_that_jumps_and_comes_back_loses_nothing(machine, days):
    machine.add("- kept\n- removed")
    machine.call("rm", ids=[2])
    saved = machine.call("save", summary="The night rate")["memory"]["id"]
    upkeep.daily_chores(machine.app)
    for jump, text in ((days, "during"), (-days, "after")):
        machine.wait(days=jump)
        upkeep.daily_chores(machine.app)
        machine.call("update", id=1, text=text, note=text)
        assert machine.copy()["ideas"][0]["text"] == machine.idea(1)["text"] == text
    machine.call("undo")
    assert machine.idea(1)["text"] == "during"
    machine.call("undo", id=2)
    assert machine.idea(2)["lane"] == "inbox"
    assert machine.call("resume", topic="night rate")["memory"]["id"] == saved


def fall_asleep(sandbox, server):
    """Between two transactions. In a real sleep, no other process would be waiting for one."""

    def is_asleep_and_holds_no_lock():
        (process := psutil.Process(server.process.pid)).suspend()
        wait_until(lambda: process.status() == psutil.STATUS_STOPPED, "the app to stop")
        try:
            for file in sandbox.home.glob("*.db"):
                with closing(sqlite3.connect(file, timeout=0)) as db:
                    db.execute("BEGIN IMMEDIATE")
        except sqlite3.OperationalError:
            process.resume()
            return False
        return True

    wait_until(is_asleep_and_holds_no_lock, "a quiet moment")


def test_after_a_sleep_the_app_has_what_was_done_meanwhile_and_goes_on(sandbox, server):
    sandbox.run("install")
    server.call("add", text="before")
    fall_asleep(sandbox, server)
    assert "Saved #2" in sandbox.prompt("/idea meanwhile")
    server.process.send_signal(signal.SIGCONT)
    assert server.call("add", text="after")["ideas"][0]["id"] == 3
    copy = sandbox.home / "ideas.json"
    wait_until(lambda: copy.exists() and "after" in copy.read_text(), "the timers to go on")
    assert len(sandbox.ideas()) == 3
