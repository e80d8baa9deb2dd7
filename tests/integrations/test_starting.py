"""The menu entry, starting at login, and the repository as a marketplace."""

import configparser
import plistlib
import runpy
import shlex
import sys

import pytest

import write_marketplace
from ideamine.integrations import autostart
from tests.support.sandbox import REPOSITORY, tool


def test_install_adds_a_valid_menu_entry_and_uninstall_takes_it_away(sandbox):
    sandbox.run("install"), sandbox.run("autostart", "on")
    entries = sorted(sandbox.user.rglob("ideamine.desktop"))
    assert [entry.parent.name for entry in entries] == ["autostart", "applications"]
    result = sandbox.execute([tool("desktop-file-validate"), *entries])
    assert (result.returncode, result.stdout) == (0, "")
    sandbox.run("uninstall")
    assert list(sandbox.user.rglob("ideamine.desktop")) == []


def test_the_server_starts_at_login_through_a_systemd_unit_in_place_of_the_tray(sandbox):
    sandbox.run("autostart", "on")
    assert sandbox.json("autostart", "on", "--serve")["on"]
    assert list(sandbox.user.rglob("ideamine.desktop")) == []

    unit = configparser.ConfigParser()
    unit.read(sandbox.user / ".config/systemd/user/default.target.wants/ideamine.service")
    started = sandbox.start(shlex.split(unit["Service"]["ExecStart"]), env={"IDEAMINE_HOME": ""})
    assert sandbox.await_owner(started).call("status")["home"] == str(sandbox.home)

    assert not sandbox.json("autostart", "off")["on"]
    assert list(sandbox.user.rglob("ideamine.service")) == []


def test_the_marketplaces_plugin_is_what_its_script_writes():
    folder = write_marketplace.FOLDER
    kept = {
        p.relative_to(folder).as_posix(): p.read_text() for p in folder.rglob("*") if p.is_file()
    }
    assert kept == write_marketplace.files(), "Run packaging/generate.py."


@pytest.mark.slow
def test_the_marketplace_is_valid_and_its_plugin_works_until_install_takes_over(
    sandbox, claude, model
):
    for folder in (REPOSITORY, write_marketplace.FOLDER):
        assert "Validation passed\n" in claude.run("plugin", "validate", folder)
    claude.run("plugin", "marketplace", "add", REPOSITORY)
    claude.run("plugin", "install", "ideamine@ideamine-app")
    assert "Saved #1" in claude.ask("/idea one")["result"]
    assert sandbox.json("status")["claude_code"] == "connected"

    sandbox.run("install")
    assert "Saved #2" in claude.ask("/idea two")["result"]
    assert (len(sandbox.ideas()), model.requests) == (2, [])


def test_on_macos_a_launch_agent_starts_it(sandbox, machine, monkeypatch):
    monkeypatch.setenv("HOME", str(sandbox.user))
    with monkeypatch.context() as importing:
        importing.setattr(sys, "platform", "darwin")
        on_macos = runpy.run_path(autostart.__file__)
    on_macos["enable"](machine.home, serve=True)
    (file,) = (sandbox.user / "Library/LaunchAgents").iterdir()
    agent = plistlib.loads(file.read_bytes())
    assert (agent["Label"], agent["RunAtLoad"], on_macos["is_enabled"]()) == (file.stem, True, True)
    assert agent["ProgramArguments"][-3:] == ["--home", str(sandbox.home), "serve"]
    on_macos["disable"]()
    assert not file.exists()
