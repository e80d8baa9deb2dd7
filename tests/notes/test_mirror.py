import shutil
import threading

import pytest

from ideamine.owner import chores
from tests.support.sandbox import tool
from tests.support.vaults import write_notes


@pytest.fixture
def remote(sandbox):
    (folder := sandbox.root / "cloud").mkdir()
    sandbox.execute([tool("rclone"), "config", "create", "my cloud", "alias", "remote", folder])
    sandbox.run("mirror", "setup")
    return folder / "ideamine"


def texts(folder):
    return {path.name: path.read_text() for path in folder.rglob("*") if path.is_file()}


def test_it_copies_one_way_and_keeps_what_it_replaces(sandbox, vault, write, remote):
    write({"a.md": "one", "x/Zoë.md": "two", ".git/config": "no"})
    sandbox.run("mirror", "now")
    (remote / "vault" / "theirs.md").write_text("three")
    write({"a.md": "changed"}), (vault / "x" / "Zoë.md").unlink()
    sandbox.run("mirror", "now")
    assert texts(remote / "vault") == {"a.md": "changed"}
    (dated,) = (remote / "trash").iterdir()
    assert (dated.name[:2], texts(dated)) == (
        "20",
        {"a.md": "one", "Zoë.md": "two", "theirs.md": "three"},
    )
    assert not (vault / "theirs.md").exists()
    sandbox.run("mirror", "off")
    assert "no mirror" in sandbox.run("mirror", "now", check=False).stderr


def test_a_corrected_program_is_tried_without_the_wait(machine, write, remote):
    write({"a.md": "one"})
    owner = chores._Chores(machine.app, threading.Event())
    machine.call("config", key="rclone_bin", value="no-such-program")
    owner.mirror_vault()
    assert "was not found" in machine.call("mirror")["problem"]
    machine.call("config", key="rclone_bin", value="")
    owner.mirror_vault()
    assert texts(remote / "vault") == {"a.md": "one"}


def test_an_empty_or_missing_vault_leaves_the_remote_alone(sandbox, vault, write, remote):
    write({"a.md": "one"}), sandbox.run("mirror", "now")
    for harm in ((vault / "a.md").unlink, lambda: shutil.rmtree(vault)):
        harm()
        assert "empty or not there" in sandbox.run("mirror", "now", check=False).stderr
        assert texts(remote / "vault") == {"a.md": "one"}
    assert "not mirrored" in sandbox.run("status").stdout


@pytest.mark.parametrize(
    ("notes", "command"), [(1, ["remember", "Keep dates in UTC"]), (3, ["notes", "add", "New"])]
)
def test_a_lost_vault_that_we_wrote_to_again_leaves_the_remote_alone(
    sandbox, remote, notes, command
):
    vault = write_notes(sandbox.home / "vault", {f"{n}.md": "kept" for n in range(notes)})
    sandbox.run("mirror", "now")
    shutil.rmtree(vault), sandbox.run(*command)
    assert texts(vault)
    for _ in range(2):
        assert "left as it is" in sandbox.run("mirror", "now", check=False).stderr
    assert list(texts(remote / "vault").values()) == ["kept"] * notes
    sandbox.run("mirror", "setup"), sandbox.run("mirror", "now")
    assert texts(remote / "vault") == texts(vault)


@pytest.mark.parametrize(("typed", "folder"), [("./copy", "shop/copy"), ("~/copy", "copy")])
def test_a_folder_is_found_from_where_the_command_runs(sandbox, write, typed, folder):
    write({"a.md": "one"})
    sandbox.run("mirror", "setup", typed), sandbox.run("mirror", "now")
    assert texts(sandbox.user / folder / "vault") == {"a.md": "one"}


def test_a_folder_in_the_vault_is_no_mirror(sandbox, vault):
    assert "overlap" in sandbox.run("mirror", "setup", str(vault / "in"), check=False).stderr
    assert (sandbox.json("mirror")["remote"], (vault / "in").exists()) == ("", False)


@pytest.mark.parametrize(
    ("given", "cause"),
    [("dropbox", "no remote dropbox"), (":s3,secret_access_key=x:b", "credentials")],
)
def test_a_remote_that_rclone_does_not_have_is_refused(sandbox, given, cause):
    assert cause in sandbox.run("mirror", "setup", given, check=False).stderr
    assert sandbox.json("mirror")["remote"] == ""


def second_machine(sandbox, notes):
    other = sandbox.other_account("second")
    write_notes(other.home / "vault", notes)
    return other


def test_a_second_machine_gets_a_folder_of_its_own(sandbox, write, remote):
    write({"a.md": "one", "b.md": "two"}), sandbox.run("mirror", "now")
    other = second_machine(sandbox, {"a.md": "mine", "b.md": "too"})
    assert "another vault" in other.run("mirror", "setup", str(remote)).stdout
    for account in (other, sandbox, other):
        account.run("mirror", "now")
    assert texts(remote / "vault") == {"a.md": "one", "b.md": "two"}
    assert texts(remote / other.json("mirror")["folder"]) == {"a.md": "mine", "b.md": "too"}
    assert not (remote / "trash").exists()


def test_a_machine_that_was_restored_from_a_backup_is_a_second_one(sandbox, write, remote):
    sandbox.run("mirror", "setup", str(remote))
    write({"a.md": "one", "b.md": "two"}), sandbox.run("mirror", "now")
    other = second_machine(sandbox, {"a.md": "one", "b.md": "older"})
    other.run("restore", sandbox.json("backup")["path"]), other.run("vault", "--default")
    other.run("mirror", "now")
    assert texts(remote / "vault") == {"a.md": "one", "b.md": "two"}


def test_files_that_no_machine_has_claimed_are_left_alone(sandbox, write):
    cloud = write_notes(sandbox.root / "cloud", {"vault/a.md": "theirs"})
    write({"a.md": "mine"})
    sandbox.run("config", "mirror", str(cloud)), sandbox.run("mirror", "now")
    assert texts(cloud / "vault") == {"a.md": "theirs"}
    assert texts(cloud / sandbox.json("mirror")["folder"]) == {"a.md": "mine"}


def test_a_vault_keeps_its_folder_when_it_moves_and_another_gets_its_own(sandbox, write, remote):
    vault = write({"a.md": "one"})
    sandbox.run("mirror", "now")
    (remote / "vault.owner").unlink()  # As in a mirror that 1.0.0 made.
    write({"a.md": "two"}), sandbox.run("mirror", "now")
    assert texts(remote / "vault") == {"a.md": "two"}
    moved = write_notes(vault.rename(sandbox.user / "Moved"), {"a.md": "three"})
    sandbox.run("vault", str(moved)), sandbox.run("mirror", "now")
    sandbox.run("vault", str(write_notes(sandbox.user / "Other", {"b.md": "four"})))
    sandbox.run("mirror", "now")
    assert texts(remote / "vault") == {"a.md": "three"}
    assert texts(remote / sandbox.json("mirror")["folder"]) == {"b.md": "four"}
