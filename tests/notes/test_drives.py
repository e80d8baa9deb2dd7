"""A vault on a drive that is unplugged, or full."""

import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from tests.support.sandbox import IDEAMINE, tool, wait_until
from tests.support.vaults import paths_in


class Drive:
    """Moving the folder away leaves what an unmounted drive leaves: another, empty folder."""

    def __init__(self, vault):
        self.vault, self.away = vault, vault.with_name("unplugged")

    def unplug(self):
        self.vault.rename(self.away), self.vault.mkdir()

    def plug_in(self):
        shutil.rmtree(self.vault), self.away.rename(self.vault)


def statements(sandbox):
    return {entry["text"] for entry in sandbox.json("focus")["entries"]}


def project_note(vault):
    return "".join(file.read_text() for file in vault.glob("ideamine/Projects/*.md"))


@pytest.mark.parametrize("has_its_index", [True, False])
def test_nothing_is_written_to_a_bare_mount_point(sandbox, machine, vault, write, has_its_index):
    write({"Pool.md": "Five connections were too few."})
    sandbox.run("remember", "Keep dates in UTC"), sandbox.run("index")
    machine.close()
    (drive := Drive(vault)).unplug()
    if not has_its_index:
        machine.home.recall_index.unlink()

    assert "is not there" in sandbox.run("remember", "Ship on Tuesdays").stdout
    for command in (["notes", "add", "Lost"], ["journal", "Lost"]):
        assert "is not there" in sandbox.run(*command, check=False).stderr
    assert statements(sandbox) == {"Keep dates in UTC", "Ship on Tuesdays"}
    recalled = paths_in(sandbox.json("recall", "connections"))
    assert ("Pool.md" in recalled, list(vault.iterdir())) == (has_its_index, [])

    drive.plug_in()
    assert statements(sandbox) == {"Keep dates in UTC", "Ship on Tuesdays"}
    assert "Ship on Tuesdays" in project_note(vault)


def test_the_app_writes_what_a_note_has_missed_once_the_drive_is_back(sandbox, vault, write):
    write({"Pool.md": "Five connections were too few."})
    sandbox.run("index")
    server = sandbox.serve()
    (drive := Drive(vault)).unplug()
    sandbox.run("remember", "Ship on Tuesdays")
    wait_until(lambda: server.call("vault")["is_away"], "the app to miss the drive")
    assert list(vault.iterdir()) == []
    drive.plug_in()
    wait_until(lambda: "Ship on Tuesdays" in project_note(vault), "the note")


@pytest.mark.parametrize("first", [["recall", "connections"], ["vault"], ["focus"], ["ls"]])
def test_a_drive_that_is_away_at_an_upgrade_is_missed(sandbox, machine, vault, write, first):
    write({"Pool.md": "Five connections were too few."})
    sandbox.run("remember", "Keep dates in UTC"), sandbox.run("index")
    machine.close()
    # Release 1.0.0 knew the vault only by its index, which is of another version.
    (machine.home.state / "vault.json").unlink()
    with closing(sqlite3.connect(machine.home.recall_index)) as db:
        db.execute("PRAGMA user_version = 1")
    (drive := Drive(vault)).unplug()

    sandbox.run(*first)
    assert "is not there" in sandbox.run("remember", "Ship on Tuesdays").stdout
    assert "is not there" in sandbox.run("notes", "add", "Lost", check=False).stderr
    assert list(vault.iterdir()) == []
    drive.plug_in()
    assert statements(sandbox) == {"Keep dates in UTC", "Ship on Tuesdays"}
    assert "Pool.md" in paths_in(sandbox.json("recall", "connections"))


def test_a_drive_that_is_away_at_a_restore_on_a_new_machine_is_missed(sandbox, vault):
    sandbox.run("remember", "Keep dates in UTC")
    backup, other = sandbox.json("backup")["path"], sandbox.other_account("other")
    other.project = sandbox.project
    (drive := Drive(vault)).unplug()
    other.run("restore", backup)
    assert "is not there" in other.run("remember", "Ship on Tuesdays").stdout
    assert list(vault.iterdir()) == []
    drive.plug_in()
    assert statements(other) == {"Keep dates in UTC", "Ship on Tuesdays"}
    assert "Ship on Tuesdays" in project_note(vault)


def test_a_copy_of_the_vault_in_its_place_is_the_vault(sandbox, vault, write):
    write({"Pool.md": "Five connections were too few."}), sandbox.run("index")
    (drive := Drive(vault)).unplug()
    shutil.copytree(drive.away, vault, dirs_exist_ok=True)
    assert "Saved" in sandbox.run("notes", "add", "Kept").stdout


@pytest.fixture
def shell(sandbox):
    """Runs a script where the vault is a small drive of its own, which only it can see."""
    holder = sandbox.start(
        [tool("unshare"), "-rm", "sh", "-c", "echo ready && exec sleep 600"], stdout=subprocess.PIPE
    )
    assert holder.stdout.readline() == b"ready\n"
    entering = [tool("nsenter"), "-t", holder.pid, "-U", "-m", "--preserve-credentials"]

    def shell(script):
        opening = f'cd "$HOME"; ideamine() {{ "{IDEAMINE}" "$@"; }}'
        result = sandbox.execute([*entering, "sh", "-c", f"{opening}; {script}"])
        return result.stdout + result.stderr

    shell("mkdir drive vault; mount -t tmpfs -o size=64k drive drive; mount --bind drive vault")
    assert "0 notes" in shell("ideamine vault vault")
    return shell


@pytest.mark.slow
@pytest.mark.real_starts  # A fork would not see the drive.
def test_an_unmounted_drive_is_missed_whatever_lies_in_its_place(shell):
    assert "is not there" in shell("umount vault; echo Stray > vault/a.md; ideamine journal Lost")
    assert shell("ls vault") == "a.md\n"
    assert "Saved" in shell("mount --bind drive vault; ideamine journal Kept")
    assert "Saved" in shell("umount vault; ideamine vault vault; ideamine journal Moved")


@pytest.mark.slow
@pytest.mark.real_starts
def test_a_full_drive_is_left_with_no_empty_or_cut_off_note(shell):
    shell("ideamine journal First; cat /dev/zero > vault/filler")
    before = shell("find vault -name '*.md' -exec cat {} +")
    for command in ("notes add", "journal"):
        assert "No space left" in shell(f"seq 3000 | ideamine {command} -")
    assert shell("find vault -name '*.md' | wc -l") == "1\n"
    assert shell("find vault -name '*.md' -exec cat {} +") == before
