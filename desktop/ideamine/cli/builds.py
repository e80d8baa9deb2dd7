"""Commands that have a model triage, read or build ideas, and show what that has cost."""

import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Literal, get_args

import click

from ideamine.base.errors import IdeamineError
from ideamine.base.text import printable
from ideamine.cli.shared import (
    Api,
    FreeText,
    connect,
    json_option,
    make_caller,
    opened_option,
    show,
    shows_reply,
    text_or_stdin,
)
from ideamine.client.calls import Reply
from ideamine.client.operations import Operations

commands = click.Group()
_Model = Literal["haiku", "sonnet", "opus", "fable"]


@commands.command()
@click.option("--model", help="In place of the triage_model setting.")
@click.option("--limit", default=20, show_default=True, help="At most this many ideas.")
@click.option("--dry-run", is_flag=True, help="Show what would be sent, and send nothing.")
@shows_reply
def sort(api: Api, model: str | None, limit: int, dry_run: bool) -> Reply:
    """Have a model triage the inbox."""
    return api.sort(model=model, limit=limit, dry_run=dry_run)


@commands.command()
@click.argument("switch", default="on", type=click.Choice(["on", "off", "status"]))
@shows_reply
def watch(api: Api, switch: str) -> Reply:
    """Turn the watcher on or off, and show its last passes.

    It triages each new idea in the background, within the daily cap.
    """
    if switch == "status":
        return api.watch()
    return api.watch(on=switch == "on")


@commands.command(cls=FreeText)
@click.argument("question", nargs=-1, required=True)
@shows_reply
def ask(api: Api, question: list[str]) -> Reply:
    """Have a model answer a question about your ideas."""
    return api.ask(question=text_or_stdin(question))


@commands.command()
@click.argument("days", default=30)
@shows_reply
def usage(api: Api, days: int) -> Reply:
    """Show what ideamine's model calls have cost in the last DAYS."""
    return api.usage(days=days)


@commands.command()
@click.argument("number")
@click.argument("alias", type=click.Choice(get_args(_Model), case_sensitive=False))
@shows_reply
def model(api: Api, number: str, alias: _Model) -> Reply:
    """Choose the model that builds an idea."""
    return api.update(id=number, model=alias)


@commands.command()
@click.argument("number", required=False)
@click.option("--print", "only_print", is_flag=True, help="Show the plan, and change nothing.")
@opened_option
@click.option("--session", hidden=True, help="The chat for which the idea has been claimed.")
@json_option
def go(
    number: str | None, only_print: bool, opened: bool, session: str | None, as_json: bool
) -> None:
    """Open Claude Code to build an idea, on its model and in its project.

    New ideas are triaged first. With no NUMBER, the first in the queue is built.
    """
    if only_print:
        with connect() as api:
            show(api.plan_build(id=number), as_json)
    elif opened or (sys.stdin.isatty() and not as_json):
        _build_in_this_terminal(number, session or str(uuid.uuid4()), is_our_window=opened)
    else:
        with connect() as api:
            show(api.go(id=number), as_json)  # It opens a terminal, which runs `go --opened`.


def _build_in_this_terminal(number: str | None, session: str, *, is_our_window: bool) -> None:
    from ideamine.cli import terminal  # Its imports would slow every other command.

    with terminal.pausing_on_failure(is_our_window), _ending_chat(session):
        # The client is closed again before Claude Code runs, which may be for hours.
        with connect() as api:
            home = api.client.home
            terminal.require_claude(home)
            if not is_our_window:  # The operation that opened the window has triaged already.
                _triage_if_possible(api, number)
            plan = api.begin_build(id=number, session=session)
            show(plan, as_json=False)

        # These may be null only in the replies of other operations that share this type.
        assert plan["idea"] is not None
        assert plan["model"] is not None
        assert plan["folder"] is not None
        prompt = f"Build idea {plan['idea']['id']}."
        arguments = ["--session-id", session, "--model", plan["model"], prompt]
        terminal.run_claude(
            home, plan["folder"], arguments, plan["instructions"] or "", plan["pictures"]
        )


@contextmanager
def _ending_chat(session: str) -> Iterator[None]:
    """Reports a chat's end after the block. That releases its claim, also if it never began."""
    try:
        yield
    finally:
        with connect() as api:
            chat = Operations(api.client.call, lambda: replace(make_caller(), session=session))
            chat.chat_ended()


def _triage_if_possible(api: Api, number: str | None) -> None:
    """Triages the new ideas. A model that cannot be called does not stop the build."""
    try:
        show(api.triage_for_build(id=number), as_json=False)
    except IdeamineError as error:
        if error.code != "model":
            raise
        print(f"New ideas were not triaged: {printable(str(error))}", file=sys.stderr)
