import os
import sqlite3
import zipfile
from contextlib import closing

import pytest

from ideamine.base.errors import InvalidInput
from ideamine.store import restoring
from tests.support.machine import Machine


def test_a_backup_brings_everything_to_another_machine(sandbox, machine):
    machine.add("dark mode")
    machine.call("remember", text="Always run the linter", kind="rule")
    machine.call("config", key="theme", value="dark")
    (note := sandbox.home / "vault" / "Crème.md").parent.mkdir(exist_ok=True)
    note.write_text("Torch the sugar.")
    file = sandbox.json("backup", ".")["path"]
    assert "exists" in sandbox.run("backup", file, check=False).stderr
    other = sandbox.other_account("other")
    other.run("restore", file)
    with closing(Machine(other.home, other.project)) as there:
        assert there.ideas() == machine.ideas()
        assert "linter" in there.call("rules")["message"]
        assert "Torch the sugar" in there.call("recall", query="sugar")["message"]
        assert "dark" in there.call("config", key="theme")["message"]


@pytest.mark.parametrize(
    ("out", "back"), [("backup", ["restore"]), ("passport", ["import", "passport"])]
)
def test_a_note_that_goes_by_its_files_time_keeps_its_date(sandbox, out, back):
    (note := sandbox.home / "vault" / "Sugar.md").parent.mkdir(parents=True)
    note.write_text("Torch the sugar.")
    os.utime(note, (1_715_774_400,) * 2)
    sandbox.run(out, "everything.file")
    sandbox.run(*back, "everything.file", env={"IDEAMINE_HOME": str(sandbox.user / "other")})
    with closing(Machine(sandbox.user / "other")) as there:
        (found,) = there.call("recall", query="sugar")["notes"]
    assert found["date"] == "2024-05-15"


def test_going_back_under_a_running_app_can_itself_be_taken_back(sandbox, server):
    sandbox.run("add", "early")
    note = sandbox.home / "vault" / server.call("add_note", text="As it was")["path"]
    # By its name, since the app's daily backup may come later, and would then be the last good one.
    backup = sandbox.json("backup")["path"]
    sandbox.run("add", "late"), note.write_text("As it is")
    assert note.name in sandbox.run("restore", backup).stdout
    assert (len(sandbox.ideas()), note.read_text()) == (2, "As it is")

    said = sandbox.run("restore", backup, "--exactly").stdout
    assert [each["text"] for each in server.call("ls")["ideas"]] == ["early"]
    assert server.call("find", query="late")["ideas"] == []
    sandbox.run("restore", said.rpartition("is now ")[2].strip())
    assert len(server.call("find", query="late")["ideas"]) == 1


def test_a_running_app_brings_nothing_back_in_the_middle_of_a_restore(machine, server, monkeypatch):
    machine.add("early")
    backup = machine.call("backup")["path"]
    machine.add("late")
    restore = restoring.restore

    def restore_and_let_the_app_look(*arguments, **options):
        result = restore(*arguments, **options)
        server.call("ls")
        return result

    monkeypatch.setattr(restoring, "restore", restore_and_let_the_app_look)
    machine.call("restore", path=backup, exactly=True)
    assert [each["text"] for each in server.call("ls")["ideas"]] == ["early"]


def test_a_member_that_went_back_gets_its_later_ideas_from_the_hub(sandbox, machine):
    hub = sandbox.other_account("hub").serve()
    machine.call("sync", url=hub.url, token=hub.call("tokens", new="laptop")["token"])
    machine.add("early"), machine.call("backup"), machine.add("late")
    machine.call("sync", now=True), sandbox.run("restore", "--exactly")
    machine.add("after"), sandbox.run("sync", "now")
    assert sorted(each["text"] for each in machine.ideas().values()) == ["after", "early", "late"]


@pytest.mark.parametrize("harm", ["empty", "text", "cut off", "another zip"])
def test_what_is_no_sound_backup_changes_nothing(machine, tmp_path, harm):
    machine.add("kept")
    machine.call("backup", path=str(file := tmp_path / "backup.zip"))
    file.write_bytes({"text": b"hello", "cut off": file.read_bytes()[:-99]}.get(harm, b""))
    if harm == "another zip":
        with zipfile.ZipFile(file, "w") as zipped:
            zipped.writestr("vault/a.md", "x")
    with pytest.raises(InvalidInput, match="Nothing was changed"):
        machine.call("restore", path=str(file), exactly=True)
    assert len(machine.ideas()) == 1


def test_a_backup_packed_again_with_a_password_is_refused_with_the_cause(machine, tmp_path):
    machine.add("kept")
    machine.call("backup", path=str(file := tmp_path / "backup.zip"))
    content = bytearray(file.read_bytes())
    content[content.index(b"PK\x01\x02") + 8] = 1  # The first file's flag for encryption.
    file.write_bytes(content)
    with pytest.raises(InvalidInput, match=r"password.*Nothing was changed"):
        machine.call("restore", path=str(file))


def test_a_newer_versions_backup_is_refused_by_its_own_name(machine, tmp_path):
    machine.add("kept")
    file = machine.app.archive.back_up_before("test", machine.time).rename(tmp_path / "newer.db")
    with closing(sqlite3.connect(file)) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(InvalidInput, match=r"newer\.db was written by a newer ideamine"):
        machine.call("restore", path=str(file), exactly=True)
    assert len(machine.ideas()) == 1


def test_a_backup_takes_the_place_of_an_archive_that_is_gone(machine, tmp_path):
    machine.add("kept"), machine.call("backup", path=str(file := tmp_path / "backup.zip"))
    machine.close(), machine.home.archive.unlink()
    restored = restoring.restore(machine.home, machine.app.archive, file, machine.time)
    assert (restored.set_aside, machine.idea(1)["text"]) == (None, "kept")


def test_what_killed_backups_left_is_cleared_away_but_not_what_may_be_under_way(machine):
    machine.add("one")
    old, recent = (machine.home.state / f"scratch-{name}" for name in ("old", "recent"))
    for folder in (old, recent, machine.home.backups):
        folder.mkdir(exist_ok=True)
    os.utime(old, (0, 0))
    drafts = [
        machine.home.backups / f"archive-{day}.db.1.tmp" for day in ("2026-09-30", "2026-10-01")
    ]
    for draft in drafts:
        draft.touch()

    machine.call("backup"), machine.app.archive.back_up_daily(machine.time)

    assert [path.exists() for path in (old, recent, *drafts)] == [False, True, False, True]
