"""Commands that connect, configure and diagnose. They read this shell's environment."""

import sys
from collections.abc import Iterator
from typing import Any

import click

from ideamine.base.errors import IdeamineError, InvalidInput
from ideamine.base.home import Home
from ideamine.base.text import count
from ideamine.cli.shared import caller, json_option, run, show, typed_text
from ideamine.client import Client
from ideamine.integrations import skills

commands = click.Group()


@commands.command()
@click.option("--switch", is_flag=True, help="Turn the Node plugin off without asking.")
@click.option(
    "--allow-tools", is_flag=True, help=f"Allow the tools. {skills.ALLOWED_TOOLS_DESCRIPTION}"
)
@click.option(
    "--client",
    "clients",
    multiple=True,
    help="Also register with claude-desktop, cursor, windsurf, vscode, codex or all.",
)
@click.option("--dry-run", is_flag=True, help="Only say what would change.")
@json_option
def install(as_json: bool, **choices: Any) -> None:
    """Connect Claude Code, so that /idea saves with no tokens.

    In a terminal and with no option, it asks about each of these.
    """
    with Client(Home.locate()) as client:
        can_ask = sys.stdin.isatty() and not (as_json or any(choices.values()))
        if can_ask:
            choices = _ask_about(client.call_here("connection", {}, caller()))
        reply = client.call_here("install", choices, caller())
        if not can_ask:
            reply["message"] += "".join(f"\n{offer}" for offer in _offers(reply, choices))
        show(reply, as_json)


def _ask_about(connection: dict[str, Any]) -> dict[str, Any]:
    switch = "The Node plugin is on. Turn it off, keeping its ideas and settings?"
    if connection["node_plugin"] and not click.confirm(switch, default=True):
        return {}
    allow = f"Allow the tools? {skills.ALLOWED_TOOLS_DESCRIPTION}"
    return {
        "switch": connection["node_plugin"],
        "allow_tools": not connection["tools_allowed"] and click.confirm(allow, default=True),
        "clients": [
            other["key"]
            for other in connection["clients"]
            if not other["registered"] and click.confirm(f"Register with {other['name']} too?")
        ],
    }


def _offers(connection: dict[str, Any], choices: dict[str, Any]) -> Iterator[str]:
    if not (connection["tools_allowed"] or choices["allow_tools"]):
        yield f"--allow-tools spares you questions. {skills.ALLOWED_TOOLS_DESCRIPTION}"
    for other in () if choices["clients"] else connection["clients"]:
        if not other["registered"]:
            yield f"{other['name']} was found: --client {other['key']} registers there too."


@commands.command()
@json_option
def uninstall(as_json: bool) -> None:
    """Disconnect every client, end the app and stop starting at login. Your ideas stay."""
    with Client(Home.locate()) as client:
        reply = client.call_here("uninstall", {"everywhere": True}, caller())
        client.call_here("autostart", {"on": False}, caller())
        client.quit_owner()
        reply["message"] += (
            f"\nIt no longer starts at login. Your ideas stay in {client.home.folder}"
        )
        show(reply, as_json)


@commands.command()
@click.argument("switch", required=False, type=click.Choice(["on", "off"]))
@click.option("--serve", is_flag=True, help="Start the plain server, on Linux through systemd.")
@json_option
def autostart(switch: str | None, serve: bool, as_json: bool) -> None:
    """Show or switch whether ideamine starts at login."""
    run("autostart", {"on": switch and switch == "on", "serve": serve}, as_json, here=True)


@commands.command()
@click.argument("key", required=False)
@click.argument("value", required=False)
@json_option
def config(key: str | None, value: str | None, as_json: bool) -> None:
    """Show every setting with its origin, or show or change one.

    An empty VALUE restores the default.
    """
    run("config", {"key": key, "value": value}, as_json, here=True)


@commands.command()
@json_option
def status(as_json: bool) -> None:
    """Show what runs, where the files are and what happened last."""
    run("status", {}, as_json)


@commands.command()
@json_option
def doctor(as_json: bool) -> None:
    """Name what is broken, and the remedy."""
    if problems := run("doctor", {}, as_json, here=True)["problems"]:
        raise IdeamineError(f"{count(problems, 'problem')} found; each ✗ above has its remedy.")


@commands.command(hidden=True)
def slash() -> None:
    """Answer a slash command from stdin. The plugin's skills run this if the hook missed one."""
    from ideamine.claude_code.hook_script import slash_command
    from ideamine.claude_code.slash import request_for

    command = slash_command(typed_text(["-"]))
    if not (request := command and request_for(*command, missed=True)):
        raise InvalidInput("Give a command like `/ideas-ls` on stdin.")
    with Client(Home.locate()) as client:
        show(client.call(*request, caller("hook")), as_json=False)
