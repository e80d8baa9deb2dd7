"""Commands for rules, project memory, the persona and reminders."""

from typing import Any, Literal, get_args

import click

from ideamine.cli.shared import (
    Api,
    FreeText,
    connect,
    json_option,
    show,
    shows_reply,
    text_or_stdin,
)
from ideamine.client.calls import Reply

commands = click.Group()

# Repeated here because importing `memory.entries` would slow the start. mypy compares the two.
_Kind = Literal[
    "decision",
    "preference",
    "outcome",
    "rule",
    "learning",
    "problem",
    "progress",
    "gotcha",
    "rejected",
    "goal",
    "experience",
    "blocker",
    "assumption",
    "feedback",
    "blind_spot",
    "skill",
]


@commands.command(cls=FreeText)
@click.argument("words", nargs=-1, required=True)
@click.option(
    "--kind",
    type=click.Choice(get_args(_Kind)),
    default="decision",
    show_default=True,
    help="What sort of statement it is.",
)
@click.option("--why", default="", help="The reason, or the way around.")
@click.option("--everywhere", is_flag=True, help="For all projects, and not only this one.")
@click.option("--replaces", metavar="ID", help="An entry that no longer applies.")
@shows_reply
def remember(
    api: Api, words: list[str], kind: _Kind, why: str, everywhere: bool, replaces: str | None
) -> Reply:
    """Keep a decision, a rule or another statement for later chats."""
    text = text_or_stdin(words)
    return api.remember(text=text, kind=kind, why=why, everywhere=everywhere, replaces=replaces)


@commands.command()
@click.option(
    "--retract", "--drop", metavar="ID", help="Drop a rule, or with `proposed` every proposal."
)
@click.option(
    "--accept", "--restore", metavar="ID", help="Make a proposed, dropped or replaced one active."
)
@click.option("--everywhere", metavar="ID", help="Apply one to all projects.")
@click.option("--graduate/--no-graduate", default=None, help="Keep repeated rules in CLAUDE.md.")
@json_option
def rules(
    retract: str | None,
    accept: str | None,
    everywhere: str | None,
    graduate: bool | None,
    as_json: bool,
) -> None:
    """Show your standing rules, the proposed ones and those that were replaced."""
    with connect() as api:
        if retract == "proposed":
            show(api.decide_rules(drop=[retract]), as_json)
            return
        if retract:
            show(api.edit_entry(id=retract, retracted=True), as_json)
        if accept:
            show(api.edit_entry(id=accept, retracted=False), as_json)
        if everywhere:
            show(api.edit_entry(id=everywhere, everywhere=True), as_json)
        if graduate is not None or not (retract or accept or everywhere):
            show(api.rules(graduate=graduate), as_json)


@commands.command()
@click.option(
    "--checkpoint", is_flag=True, help="Keep the open chats' lessons for the project now."
)
@click.option("--retract", metavar="ID", help="Drop an entry.")
@click.option("--restore", metavar="ID", help="Make a dropped or replaced entry active again.")
@click.option("--reinforce", metavar="ID", help="Count an entry as confirmed once more.")
@json_option
def focus(
    checkpoint: bool, retract: str | None, restore: str | None, reinforce: str | None, as_json: bool
) -> None:
    """Show what this project's chats have logged, and its memory."""
    with connect() as api:
        if retract:
            show(api.edit_entry(id=retract, retracted=True), as_json)
        if restore:
            show(api.edit_entry(id=restore, retracted=False), as_json)
        if reinforce:
            show(api.edit_entry(id=reinforce, reinforce=True), as_json)
        if checkpoint or not (retract or restore or reinforce):
            show(api.focus(checkpoint=checkpoint), as_json)


@commands.command()
@shows_reply
def init(api: Api) -> Reply:
    """Keep this project's memory in its repository, to track in git and share."""
    return api.init()


@commands.command()
@shows_reply
def projects(api: Api) -> Reply:
    """List the projects that have a memory, with their notes."""
    return api.projects()


@commands.command(cls=FreeText)
@click.argument("words", nargs=-1)
@click.option("--done", metavar="ID", help="Mark one as done.")
@shows_reply
def remind(api: Api, words: list[str], done: str | None) -> Reply:
    """Set a reminder, or list them.

    It starts or ends with a time: "tomorrow", "in 3 days", "next session", a date, or "when we
    work on auth".
    """
    match words:
        case [] | ["list"]:
            return api.reminders(done=done)
        case ["done", reminder_id]:
            return api.reminders(done=reminder_id)
        case _:
            return api.remind(text=" ".join(words))


@commands.group(invoke_without_command=True)
@click.option("--mute", metavar="ID", help="Keep a fact, but give it to no chat.")
@click.option("--unmute", metavar="ID", help="Give it to chats again.")
@click.option("--forget", metavar="ID", help="Erase a fact. It is not inferred again.")
@shows_reply
def persona(api: Api, mute: str | None, unmute: str | None, forget: str | None) -> Reply:
    """Show or change the facts about how you work."""
    return api.persona(mute=mute, unmute=unmute, forget=forget)


@persona.command(cls=FreeText)
@click.argument("words", nargs=-1, required=True)
@click.option(
    "--category",
    default="style",
    help="Or identity, stack, constraints, communication, workflow, goals.",
)
@click.option("--here", is_flag=True, help="For this project only.")
@shows_reply
def add(
    api: Api,
    words: list[str],
    category: Any,  # Any word gets here, and the operation refuses a wrong one.
    here: bool,
) -> Reply:
    """Declare a fact."""
    return api.persona(add=text_or_stdin(words), category=category, here=here)


@persona.command()
@click.option("--with-model", is_flag=True, help="Ask a model too, in one call.")
@shows_reply
def infer(api: Api, with_model: bool) -> Reply:
    """Look for facts in your chats."""
    return api.infer_persona(with_model=with_model)


@persona.command()
@click.argument("tools", nargs=-1, metavar="[claude|codex|copilot|cursor|windsurf]...")
@click.option("--remove", is_flag=True, help="Take the block out; with no tool, of every file.")
@shows_reply
def write(api: Api, tools: list[str], remove: bool) -> Reply:
    """Keep the facts in a marked block of these tools' instructions."""
    return api.write_persona(tools=tools, remove=remove)
