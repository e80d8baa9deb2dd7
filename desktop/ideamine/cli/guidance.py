"""Commands for rules, project memory, the persona and reminders."""

import click

from ideamine.cli.shared import FreeText, json_option, run, typed_text

commands = click.Group()
_KINDS = """decision preference outcome rule learning problem progress gotcha rejected goal
    experience blocker assumption feedback blind_spot skill"""


@commands.command(cls=FreeText)
@click.argument("words", nargs=-1, required=True)
@click.option(
    "--kind",
    type=click.Choice(_KINDS.split()),
    default="decision",
    show_default=True,
    help="What sort of statement it is.",
)
@click.option("--why", default="", help="The reason, or the way around.")
@click.option("--everywhere", is_flag=True, help="For all projects, and not only this one.")
@click.option("--replaces", metavar="ID", help="An entry that no longer holds.")
@json_option
def remember(words: list[str], as_json: bool, **options: object) -> None:
    """Keep a decision, a rule or another statement for later chats."""
    run("remember", {"text": typed_text(words), **options}, as_json)


@commands.command()
@click.option(
    "--retract", "--drop", metavar="ID", help="Drop a rule, or with `proposed` every proposal."
)
@click.option(
    "--accept", "--restore", metavar="ID", help="Let a proposed, dropped or replaced one hold."
)
@click.option("--everywhere", metavar="ID", help="Let one hold in all projects.")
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
    if retract == "proposed":
        run("decide_rules", {"drop": [retract]}, as_json)
        return
    edits = [
        (retract, "retracted", True),
        (accept, "retracted", False),
        (everywhere, "everywhere", True),
    ]
    if not _edit_entries(edits, as_json) or graduate is not None:
        run("rules", {"graduate": graduate}, as_json, here=graduate is not None)


def _edit_entries(edits: list[tuple[str | None, str, bool]], as_json: bool) -> bool:
    """Sets each field on the entry that is named with it. False if none is named."""
    named = [{"id": id, field: value} for id, field, value in edits if id]
    for arguments in named:
        run("edit_entry", arguments, as_json)
    return bool(named)


@commands.command()
@click.option(
    "--checkpoint", is_flag=True, help="Keep the open chats' lessons for the project now."
)
@click.option("--retract", metavar="ID", help="Drop an entry.")
@click.option("--restore", metavar="ID", help="Let a dropped or replaced entry hold again.")
@click.option("--reinforce", metavar="ID", help="Count an entry as confirmed once more.")
@json_option
def focus(
    checkpoint: bool, retract: str | None, restore: str | None, reinforce: str | None, as_json: bool
) -> None:
    """Show what this project's chats have logged, and its memory."""
    edits = [
        (retract, "retracted", True),
        (restore, "retracted", False),
        (reinforce, "reinforce", True),
    ]
    if not _edit_entries(edits, as_json) or checkpoint:
        run("focus", {"checkpoint": checkpoint}, as_json)


@commands.command()
@json_option
def init(as_json: bool) -> None:
    """Keep this project's memory in its repository, to track in git and share."""
    run("init", {}, as_json)


@commands.command()
@json_option
def projects(as_json: bool) -> None:
    """List the projects that have a memory, with their notes."""
    run("projects", {}, as_json)


@commands.command(cls=FreeText)
@click.argument("words", nargs=-1)
@click.option("--done", metavar="ID", help="Mark one as done.")
@json_option
def remind(words: list[str], done: str | None, as_json: bool) -> None:
    """Set a reminder, or list them.

    It starts or ends with a time: "tomorrow", "in 3 days", "next session", a date, or "when we
    work on auth".
    """
    if len(words) == 2 and words[0] == "done":
        done, words = words[1], []
    if list(words) in ([], ["list"]):
        run("reminders", {"done": done}, as_json)
    else:
        run("remind", {"text": " ".join(words)}, as_json)


@commands.group(invoke_without_command=True)
@click.option("--mute", metavar="ID", help="Keep a fact, and tell it to no chat.")
@click.option("--unmute", metavar="ID", help="Tell it to chats again.")
@click.option("--forget", metavar="ID", help="Erase a fact. It is not inferred again.")
@json_option
@click.pass_context
def persona(context: click.Context, /, as_json: bool, **options: object) -> None:
    """Show or change the facts about how you work."""
    if context.invoked_subcommand is None:
        run("persona", options, as_json)


@persona.command(cls=FreeText)
@click.argument("words", nargs=-1, required=True)
@click.option(
    "--category",
    default="style",
    help="Or identity, stack, constraints, communication, workflow, goals.",
)
@click.option("--here", is_flag=True, help="For this project only.")
@json_option
def add(words: list[str], as_json: bool, **options: object) -> None:
    """Declare a fact."""
    run("persona", {"add": typed_text(words), **options}, as_json)


@persona.command()
@click.option("--with-model", is_flag=True, help="Ask a model too, in one call.")
@json_option
def infer(as_json: bool, **options: object) -> None:
    """Look for facts in your chats."""
    run("infer_persona", options, as_json)


@persona.command()
@click.argument("tools", nargs=-1, metavar="[claude|codex|copilot|cursor|windsurf]...")
@click.option("--remove", is_flag=True, help="Take the block out; with no tool, of every file.")
@json_option
def write(as_json: bool, **options: object) -> None:
    """Keep the facts in a marked block of these tools' instructions."""
    run("write_persona", options, as_json, here=True)
