import json
import stat
import sys
from pathlib import Path

import pytest
from filelock import FileLock

from ideamine.base import home
from ideamine.base.home import sync_service
from ideamine.base.ownership import owner_is_alive
from ideamine.claude_code import hook_script


@pytest.mark.parametrize(
    ("folder", "service"),
    [
        ("Dropbox/ideas", "Dropbox"),
        ("Dropbox (Personal)/ideas", "Dropbox"),
        ("OneDrive - Some Firm/ideas", "OneDrive"),
        ("Library/CloudStorage/GoogleDrive-x/ideas", "CloudStorage"),
        ("shared/ideas", "Syncthing"),
        pytest.param("link/ideas", "Dropbox", marks=pytest.mark.posix),
        ("code/dropbox-client/ideas", None),
        (".ideamine", None),
    ],
)
def test_synced_folders_are_recognised(sandbox, folder, service):
    for made in ("Dropbox", ".dropbox", "shared/.stfolder"):
        (sandbox.user / made).mkdir(parents=True)
    (sandbox.user / "link").symlink_to(sandbox.user / "Dropbox")
    assert sync_service(sandbox.user / folder) == service


@pytest.mark.posix
def test_a_synced_home_holds_no_database_lock_or_secret(sandbox):
    home = sandbox.user / "Dropbox" / "ideamine"
    sandbox.env["IDEAMINE_HOME"] = str(home)
    sandbox.run("install")
    server = sandbox.serve()
    assert "Saved #1" in sandbox.prompt("/idea one")
    assert "shared by Dropbox" in server.call("status")["notices"][0]
    assert list(home.glob("*.db*")) + list(home.glob("owner*")) == []
    sandbox.run("quit")

    assert [path.name for path in home.iterdir()] == ["ideas.json"]
    another_machine = {"HOME": str(sandbox.root / "another")}
    assert sandbox.json("ls", env=another_machine)["ideas"][0]["text"] == "one"


def test_setting_a_state_folder_takes_the_history_along(sandbox):
    sandbox.run("add", "one")
    sandbox.run("rm", "1")
    sandbox.run("config", "state_dir", sandbox.root / "state")

    assert "Undid the removal of #1" in sandbox.run("undo").stdout
    assert (sandbox.root / "state" / "archive.db").exists()
    assert list(sandbox.home.glob("*.db*")) == []

    sandbox.run("done", "1")
    sandbox.run("config", "state_dir", "")
    assert "Undid the change of #1" in sandbox.run("undo").stdout


@pytest.mark.posix
def test_the_home_and_its_secrets_are_private(sandbox, server):
    sandbox.run("add", "one")
    sandbox.run("token")
    for name in (".", "owner.json", "archive.db", "index.db", "script-token"):
        assert stat.S_IMODE((sandbox.home / name).stat().st_mode) & 0o077 == 0, name
    assert json.loads((sandbox.home / "owner.json").read_text())["port"] == server.port


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux has this table.")
@pytest.mark.parametrize(
    ("folder", "is_shared"),
    [
        ("/mnt/Zoë's share/ideas", True),
        ("/mnt/Zoë's share", True),
        ("/mnt/Zoë's share/disk/ideas", False),
        ("/mnt/Zoë's shared", False),
        ("/mnt/hidden/ideas", False),
    ],
)
def test_a_network_drive_is_told_by_the_innermost_mount(tmp_path, monkeypatch, folder, is_shared):
    mounts = [
        "/dev/sda1 / ext4",
        r"//nas/my\040files /mnt/Zoë's\040share cifs",
        r"/dev/sdb1 /mnt/Zoë's\040share/disk ext4",
        "nas:/old /mnt/hidden nfs4",
        " /mnt/hidden tmpfs",
    ]
    (table := tmp_path / "mounts").write_text("".join(f"{each} rw 0 0\n" for each in mounts))
    monkeypatch.setattr(home, "_MOUNT_TABLE", table)
    assert sync_service(Path(folder)) == ("a network drive" if is_shared else None)


def test_commands_and_the_hook_agree_on_whether_the_owner_holds_its_lock(tmp_path):
    ours = home.Home(tmp_path, tmp_path)
    assert not owner_is_alive(ours)
    with FileLock(ours.owner_lock):
        assert (owner_is_alive(ours), hook_script._is_locked(ours.owner_lock)) == (True, True)
    ours.owner_lock.touch()  # As after a crash.
    assert (owner_is_alive(ours), hook_script._is_locked(ours.owner_lock)) == (False, False)
