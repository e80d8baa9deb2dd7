"""The steps of the Windows installer that its own language is unfit for."""

import sys
from contextlib import suppress
from pathlib import Path

import click

from ideamine.base.errors import IdeamineError
from ideamine.base.files import delete_file, read_text
from ideamine.base.home import Home
from ideamine.base.ownership import find_owner
from ideamine.cli.shared import caller, show
from ideamine.client import Client

commands = click.Group()

_TRAY_WAS_RUNNING = 10
_FOR_AN_UPGRADE = "upgrade"


@commands.group(hidden=True)
def installer() -> None:
    pass


@installer.command()
@click.argument("folder", type=click.Path(path_type=Path))
def stop(folder: Path) -> int:
    """End every program in FOLDER, and keep the hook from starting the app again."""
    from ideamine.integrations.installation import end_programs_in, programs_in

    with Client(Home.locate()) as client:
        if client.home.state.is_dir() and not client.home.quit_marker.exists():
            client.home.quit_marker.write_text(_FOR_AN_UPGRADE)
        owner, running = find_owner(client.home), programs_in(folder)
        is_ours = bool(owner and owner.pid in running)
        had_tray = (
            is_ours and owner and owner.kind == "tray"
        ) or "ideamine-tray" in running.values()
        if is_ours:
            with suppress(IdeamineError):
                client.quit_owner()
    end_programs_in(folder)
    return _TRAY_WAS_RUNNING if had_tray else 0


@installer.command()
@click.option("--autostart", is_flag=True)
@click.option("--connect", is_flag=True)
def finish(autostart: bool, connect: bool) -> None:
    """Put us on PATH, bring the plugin up to date, and do what was ticked."""
    from ideamine.integrations import claude_plugin, installation
    from ideamine.integrations.claude_config import ClaudeConfig

    installation.change_path(Path(sys.executable).parent, is_wanted=True)
    with Client(Home.locate()) as client:
        with suppress(FileNotFoundError):
            if read_text(client.home.quit_marker) == _FOR_AN_UPGRADE:
                delete_file(client.home.quit_marker)
        if installed := claude_plugin.receipt(config := ClaudeConfig.locate()):
            claude_plugin.write(config, Home.locate(Path(installed.home)))
        if autostart:
            show(client.call_here("autostart", {"on": True}, caller()), as_json=False)
        if connect and not installed:
            try:
                show(client.call_here("install", {}, caller()), as_json=False)
            except IdeamineError as obstacle:  # The app's first page offers it again.
                print(f"Claude Code is not connected yet. {obstacle}")


@installer.command()
def remove() -> None:
    """Take back all that `finish` and the app have put outside their folders."""
    from ideamine.integrations import installation

    with Client(Home.locate()) as client:
        # First, as a settings file that is not valid stops it, and then all has to stay.
        show(client.call_here("uninstall", {"everywhere": True}, caller()), as_json=False)
        client.call_here("autostart", {"on": False}, caller())
    installation.change_path(Path(sys.executable).parent, is_wanted=False)
