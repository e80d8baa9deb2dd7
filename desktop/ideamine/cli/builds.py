"""Commands that hand an idea to Claude Code, and tell how that went."""

import sys
import uuid
from dataclasses import replace

import click

from ideamine.base.errors import IdeamineError
from ideamine.base.home import Home
from ideamine.base.text import printable
from ideamine.cli.claude_session import opened_option, pausing_on_failure, run_claude
from ideamine.cli.shared import caller, json_option, run, show
from ideamine.client import Client

commands = click.Group()


@commands.command()
@click.argument("number")
@click.argument("alias", type=click.Choice(["haiku", "sonnet", "opus", "fable"], False))
@json_option
def model(number: str, alias: str, as_json: bool) -> None:
    """Choose the model that builds an idea."""
    run("update", {"id": number, "model": alias}, as_json)


@commands.command()
@click.argument("number", required=False)
@click.option("--print", "only_print", is_flag=True, help="Show the plan, and change nothing.")
@opened_option
@json_option
def go(number: str | None, only_print: bool, opened: bool, as_json: bool) -> None:
    """Open Claude Code to build an idea, on its model and in its project.

    New ideas are triaged first. With no NUMBER, the first in the queue is built.
    """
    if only_print:
        run("plan_build", {"id": number}, as_json)
    elif not (opened or (sys.stdin.isatty() and not as_json)):
        run("go", {"id": number}, as_json)
    else:
        with pausing_on_failure(opened):
            _build_in_this_terminal(number, triage=not opened)


def _build_in_this_terminal(number: str | None, *, triage: bool) -> None:
    from ideamine.models.claude_cli import ClaudeCli

    with Client(Home.locate()) as client:
        ClaudeCli(client.home.settings).program()
        if triage:
            try:
                show(client.call("triage_for_build", {"id": number}, caller()), as_json=False)
            except IdeamineError as failure:
                if failure.code != "model":
                    raise
                print(f"New ideas were not triaged: {printable(str(failure))}", file=sys.stderr)
        session = str(uuid.uuid4())
        plan = client.call("begin_build", {"id": number, "session": session}, caller())
        show(plan, as_json=False)
    arguments = [
        "--session-id",
        session,
        "--model",
        plan["model"],
        f"Build idea {plan['idea']['id']}.",
    ]
    try:
        run_claude(client.home, plan["folder"], arguments, plan["instructions"])
    finally:
        with Client(client.home) as client:
            client.call("chat_ended", {}, replace(caller(), session=session))


@commands.command()
@json_option
def builds(as_json: bool) -> None:
    """Show how builds went on each model, and what they cost."""
    run("builds", {}, as_json)
