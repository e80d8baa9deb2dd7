"""Windows refuses to delete, move or replace a file that is open. Other systems allow it."""

from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from ideamine.app.ideas.capture import Capture, spool, spooled_files
from ideamine.base import files
from ideamine.owner import Owner


@pytest.fixture
def start_reading(monkeypatch):
    """Keeps a file open until ideamine waits for it, so that no test depends on timing."""
    with ExitStack() as readers:
        monkeypatch.setattr(files, "time", SimpleNamespace(sleep=lambda _: readers.close()))
        yield lambda path: readers.enter_context(path.open("rb"))


def test_the_app_ends_cleanly_while_a_hook_reads_its_address(machine, start_reading, monkeypatch):
    # Neither the timers' threads nor the interpreter's setting may outlast this test.
    monkeypatch.setattr("ideamine.owner.chores.schedule", lambda *_: None)
    monkeypatch.setattr("sys.setswitchinterval", lambda _: None)
    with Owner(machine.home, "serve"):
        start_reading(machine.home.owner_json)
    assert not machine.home.owner_json.exists()


def test_a_spooled_capture_is_saved_while_another_process_reads_it(machine, start_reading):
    capture = Capture(change_id="one", text="dark mode", at=machine.time, source="hook")
    spool(machine.app, capture)
    start_reading(*spooled_files(machine.app))
    assert [idea["text"] for idea in machine.ideas().values()] == ["dark mode"]
    assert spooled_files(machine.app) == []


def test_a_broken_capture_is_set_aside_while_another_process_reads_it(machine, start_reading):
    files.write_file(broken := machine.home.spool / "cut.json", '{"text": "dark mo')
    start_reading(broken)
    assert machine.ideas() == {}
    assert (machine.home.refused / "cut.json").read_text() == '{"text": "dark mo'


def test_the_plugin_is_removed_while_claude_code_reads_it(sandbox, machine, start_reading):
    machine.call("install")
    plugin = sandbox.claude_folder / "skills" / "ideamine"
    start_reading(plugin / "hooks" / "hooks.json")
    machine.call("uninstall")
    assert not plugin.exists()
