"""Today's installer upgrades the real 1.0.0 while it runs: `dev.py test-upgrade`.

Its name keeps it out of `test-packages`, since it has to build a second installer.
"""

import json
import shutil
from contextlib import closing

import pytest

from build_installer import build
from ideamine import __version__
from tests.releases.recorded import FIRST_RELEASE
from tests.support import released_installer
from tests.support.desktop import Desktop
from tests.support.sandbox import Sandbox, wait_until
from tests.support.windows import Windows

# What is read before and after: an operation, its list, and the fields of each item.
CONTENTS = [
    ("ls", "ideas", "uid id title text lane tags notes triage project created waits_on"),
    ("list_notes", "notes", "path"),
    ("list_memories", "memories", "id session kind"),
    ("list_runs", "runs", "id title status"),
    ("rules", "rules", "id text"),
    ("persona", "facts", "id text"),
    ("reminders", "reminders", "id text"),
    ("collections", "collections", "name pinned"),
    ("designs", "designs", "note image palette"),
    ("decisions", "decisions", "id text detail about"),
    ("tokens", "devices", "name created"),
]


@pytest.fixture(scope="module")
def windows(tmp_path_factory):
    released_installer.installer(), build()
    with (
        closing(Sandbox(tmp_path_factory.mktemp("windows"))) as sandbox,
        Desktop(sandbox) as desktop,
        closing(Windows(sandbox, desktop)) as windows,
    ):
        yield windows


def contents(server):
    found = set()
    for operation, name, fields in CONTENTS:
        items = server.call(operation, **{"filter": "all"} if operation == "ls" else {})[name]
        assert items, operation
        found |= {json.dumps([name, *map(item.get, fields.split())]) for item in items}
    return found


def test_it_replaces_the_running_release_and_keeps_its_home_whole(windows):
    shutil.copytree(FIRST_RELEASE / "home", windows.home)
    assert windows.install("/AUTOSTART", "/CONNECT", installer=released_installer.installer()) == 0
    windows.start(windows.tray, "--hidden")
    old, chat = windows.server(), windows.start_mcp_server()
    assert "Saved" in windows.prompt("/idea before the upgrade: 抹茶")
    assert old.post("build").status_code == 404
    before, pid = contents(old), windows.owner()["pid"]
    token, settings = windows.ideamine("token"), (windows.home / "config.json").read_text()

    answered = windows.upgrade_while_typing()

    assert chat.wait(10) is not None
    wait_until(lambda: (windows.owner() or {}).get("pid", pid) != pid, "the tray's return", 120)
    new = windows.server()
    assert (new.call("status")["running"], new.call("builds")["builds"]) == ("tray", [])
    assert windows.ideamine("--version").strip() == __version__
    windows.ideamine("index")  # The new version builds its indexes anew.
    assert before - contents(new) == set()
    assert answered <= {idea["text"] for idea in new.call("ls", filter="all")["ideas"]}
    assert new.call("recall", query="pool connections")["notes"][0]["title"] == "Pool"
    assert windows.ideamine("token") == token
    assert json.loads((windows.home / "config.json").read_text()) == json.loads(settings)
    assert list(windows.home.glob("backups/before-*.db"))

    assert (windows.plugin / "skills/ideas-build/SKILL.md").exists()
    assert "Saved" in windows.prompt("/idea after the upgrade")
    assert "ideamine" in windows.registry(r"Software\Microsoft\Windows\CurrentVersion\Run")
    assert sorted(path.name for path in windows.folder.iterdir()) == ["app", "uninstall.exe"]
