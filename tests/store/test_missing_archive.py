"""A used home never gets a new archive unasked, and a restore tells what it cannot bring back."""

import json
import os
import shutil
import socket
import sqlite3
from contextlib import closing

import pytest

from ideamine.app import upkeep
from ideamine.base.errors import KeptForLater, MissingArchive, NotFound
from ideamine.store import backups
from tests.support.machine import Machine
from tests.support.sandbox import REPOSITORY, wait_until


def delete(path):
    for file in path.parent.glob(f"{path.name}*"):
        file.unlink()


def empty(path):
    path.write_bytes(b"")


def leave_no_tables(path):
    delete(path)
    with closing(sqlite3.connect(path)) as db:
        db.execute("VACUUM")


@pytest.fixture
def used(machine):
    """A backup has #1 and a rule. ideas.json.bak also has #2, and ideas.json #3."""
    machine.add("one")
    machine.call("remember", text="Always run the linter", kind="rule")
    upkeep.daily_chores(machine.app)
    for text in ("two", "three"):
        machine.add(text)
        machine.copy()
    machine.close()
    return machine


def texts(machine):
    return {number: idea["text"] for number, idea in machine.ideas().items()}


@pytest.mark.parametrize("harm", [delete, empty, leave_no_tables])
def test_it_is_refused_until_the_remedy_brings_everything_back(sandbox, used, harm):
    harm(used.home.archive)
    (backup,) = backups.daily(used.home)

    assert "`ideamine restore`" in sandbox.run("ls", check=False).stderr
    assert "Your idea is kept" in sandbox.run("add", "four", check=False).stderr
    assert "has been used" in sandbox.run("status").stdout
    doctor = sandbox.run("doctor", check=False)
    assert (doctor.returncode, "is sound" in doctor.stdout) == (1, False)
    assert f"The last good backup is {backup}" in doctor.stdout
    assert used.home.archive.exists() is (harm is not delete)

    said = sandbox.run("restore").stdout
    assert "Rules, memories, runs and prompts from after" in said
    assert "Not brought back" not in said
    assert texts(used) == {1: "one", 2: "two", 3: "three", 4: "four"}
    assert "linter" in sandbox.run("rules").stdout
    assert used.call("doctor")["problems"] == 0


@pytest.mark.posix  # Windows lets nobody delete an open file.
def test_it_is_noticed_under_the_running_app(sandbox):
    sandbox.run("add", "one")
    server = sandbox.serve()
    server.call("ls")
    delete(sandbox.home / "archive.db")
    assert server.post("add", text="two").json()["code"] == "kept"
    sandbox.run("restore")
    wait_until(lambda: len(server.call("ls")["ideas"]) == 2, "the kept idea")
    assert server.call("add", text="three")["ideas"][0]["id"] == 3


# On Windows a lock file goes with its lock.
@pytest.mark.parametrize(
    "trace", ["next-number", pytest.param("copy.lock", marks=pytest.mark.posix), "backups"]
)
def test_any_trace_marks_a_home_as_used(used, trace):
    """Release 1.0.0 left the last two."""
    for path in used.home.folder.iterdir():
        if path.name != trace:
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    with pytest.raises(MissingArchive):
        used.ideas()


def test_a_copy_of_ideas_json_starts_a_new_home(sandbox, used):
    other = sandbox.other_account("other")
    other.home.mkdir()
    for file in used.home.folder.glob("ideas.json*"):
        shutil.copy(file, other.home)
    assert len(other.ideas()) == 3


def test_with_no_backup_a_new_archive_is_started_on_purpose(used):
    delete(used.home.archive)
    shutil.rmtree(used.home.backups)
    with pytest.raises(KeptForLater):
        used.add("four")
    with pytest.raises(NotFound, match="restore --new"):
        used.call("restore")
    assert "Started a new archive with 4 ideas" in used.call("restore", new=True)["message"]
    assert texts(used) == {1: "one", 2: "two", 3: "three", 4: "four"}


def test_a_state_folder_that_is_away_or_no_longer_set_is_missed(sandbox):
    state = sandbox.root / "drive" / "state"
    sandbox.run("config", "state_dir", state)
    sandbox.run("add", "one")
    state.rename(away := sandbox.root / "away")
    assert "Connect its drive" in sandbox.run("ls", check=False).stderr
    shutil.rmtree(state)
    away.rename(state)

    (sandbox.home / "config.json").unlink()
    assert f"ideamine config state_dir {state}" in sandbox.run("ls", check=False).stderr
    sandbox.run("config", "state_dir", state)
    assert "Undid" in sandbox.run("undo").stdout


def home_of_the_first_release(sandbox, host):
    """Gives the state folder that its settings name, which is not there, and the archive."""
    released = REPOSITORY / "tests" / "releases" / "1.0.0" / "home"
    content = json.loads((released / "ideas.json").read_bytes())
    for idea in content["ideas"]:
        idea["host"] = host
    state = sandbox.root / "drive" / "state"
    sandbox.home.mkdir(exist_ok=True)
    (sandbox.home / "ideas.json").write_text(json.dumps(content))
    (sandbox.home / "config.json").write_text(json.dumps({"state_dir": str(state)}))
    return state, released / "archive.db"


def test_a_state_folder_that_is_away_at_the_upgrade_is_missed(sandbox):
    state, archive = home_of_the_first_release(sandbox, socket.gethostname())
    assert "Connect its drive" in sandbox.run("ls", check=False).stderr
    assert "Your idea is kept" in sandbox.run("add", "meanwhile", check=False).stderr
    assert not (state / "archive.db").exists()
    shutil.copy(archive, state)
    assert "meanwhile" in sandbox.run("ls").stdout


def test_a_drive_that_is_gone_for_good_at_the_upgrade_leaves_the_ideas(sandbox):
    home_of_the_first_release(sandbox, socket.gethostname())
    sandbox.run("restore", "--new")
    assert sandbox.ideas()


def test_a_second_machine_starts_on_a_home_that_the_first_release_wrote(sandbox):
    home_of_the_first_release(sandbox, "another-machine")
    assert sandbox.ideas()


def test_a_second_machine_starts_on_a_shared_home_with_a_state_folder(sandbox):
    sandbox.run("config", "state_dir", "~/state")
    sandbox.run("add", "one")
    other = sandbox.other_account("other")
    other.env["IDEAMINE_HOME"] = str(sandbox.home)
    assert other.ideas()[1]["text"] == "one"


def test_the_backup_with_the_most_work_wins_over_a_later_one_of_an_empty_archive(used, tmp_path):
    """As release 1.0.0 left a home whose archive it had silently replaced."""
    (good,) = backups.daily(used.home)
    with closing(Machine(tmp_path / "new")) as new:
        new.add("one")
    for target in (used.home.archive, later := good.with_name("archive-2099-01-01.db")):
        shutil.copy(new.home.archive, target)
    os.utime(later, (4e9, 4e9))
    used.home.ideas_json.unlink()
    assert f"goes back to {good}" in used.call("doctor")["message"]
    assert used.call("restore")["path"] == str(good)


def test_after_going_back_the_next_backup_is_the_last_good_one(used):
    (first,) = backups.daily(used.home)
    used.call("backup")
    used.call("restore", path=str(first), exactly=True)
    latest = used.call("backup")["path"]
    assert used.call("restore")["path"] == latest


class TestWithABrokenCopy:
    def test_later_ideas_come_from_the_archive_that_is_replaced(self, used):
        used.home.ideas_json.write_text("{")
        used.add("four")
        assert "not valid JSON" in used.call("restore")["message"]
        assert texts(used) == {1: "one", 2: "two", 3: "three", 4: "four"}

    @pytest.mark.parametrize("content", ["junk", ""])
    def test_what_is_lost_is_named_and_its_number_is_not_used_again(self, used, content):
        delete(used.home.archive)
        used.home.ideas_json.write_text(content)
        assert "Not brought back: #3." in used.call("restore")["message"]
        used.add("four")
        assert texts(used) == {1: "one", 2: "two", 4: "four"}

    def test_its_ideas_come_back_under_their_numbers_once_it_is_fixed(self, used):
        delete(used.home.archive)
        used.home.next_number.unlink()  # Release 1.0.0 kept none.
        whole = used.home.ideas_json.read_text()
        used.home.ideas_json.write_text(whole[:-20])
        used.call("restore")
        used.add("four")
        used.home.ideas_json.write_text(whole)
        assert texts(used) == {1: "one", 2: "two", 3: "three", 4: "four"}

    def test_where_nothing_tells_the_last_number_a_safe_gap_is_left(self, used):
        delete(used.home.archive)
        used.home.next_number.unlink()
        used.home.ideas_json.write_text("junk")
        assert "from #3 on are not brought back" in used.call("restore")["message"]
        assert used.add("four")["id"] == 1_003


def test_going_back_exactly_uses_no_number_again(used):
    used.call("restore", exactly=True)
    assert used.add("four")["id"] == 4
