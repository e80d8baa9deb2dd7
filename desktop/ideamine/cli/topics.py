"""Where the commands are declared, and how the help presents them."""

from collections.abc import Iterable, Mapping
from importlib import import_module
from itertools import chain
from typing import NamedTuple

import click


class Topic(NamedTuple):
    """A group of commands, as `ideamine help NAME` lists it."""

    heading: str
    summary: str
    modules: tuple[str, ...]
    """The modules of this package that declare its commands."""


TOPICS = {
    "ideas": Topic("Ideas", "Edit, order, snooze, merge and review ideas.", ("ideas",)),
    "builds": Topic(
        "Triage and builds", "Have models rate and build ideas.", ("builds", "unattended")
    ),
    "notes": Topic("Notes", "Search and write a vault of Markdown notes.", ("notes",)),
    "memory": Topic(
        "Memory",
        "Keep chats, rules and reminders for later chats.",
        ("memory", "memory_entries", "memory_collections"),
    ),
    "council": Topic(
        "The council",
        "Research, plan and validate bigger ideas.",
        ("council", "council_discovery", "council_validation"),
    ),
    "files": Topic(
        "Files, sync and publishing",
        "Import, export, back up, sync and publish.",
        ("interop", "github", "sync"),
    ),
    "app": Topic("The app", "Install, set up and check ideamine.", ("system", "installer", "help")),
}

_SYNONYMS = {"triage": "sort", "list": "ls", "show": "cat", "delete": "rm"}
"""What pages and other programs call some commands. They are only suggested, never run."""

_EVERYDAY = "add ls cat edit done undo search sort build builds go web".split()
# Click's own limit would cut most commands' first sentence short in a list of commands.
_MAX_SUMMARY_CHARACTERS = 120


def find_command(name: str) -> click.Command | None:
    """Imports modules only until it has found the command, so the everyday ones start sooner."""
    for module in chain.from_iterable(topic.modules for topic in TOPICS.values()):
        commands = _load_commands(module)
        if name in commands:
            return commands[name]
    return None


def suggestion(typed: str, names: Iterable[str]) -> str:
    """Returns a sentence to add to an error, if one of these names may have been meant."""
    from difflib import get_close_matches  # Only a typo needs it, and it would slow `add`.

    matches = get_close_matches(_SYNONYMS.get(typed, typed), list(names), 1)
    return f" Did you mean {matches[0]!r}?" if matches else ""


def commands_of(topic: Topic) -> dict[str, click.Command]:
    """Imports a topic's commands, and returns them by name, in the order of the help."""
    commands: dict[str, click.Command] = {}
    for module in topic.modules:
        commands.update(_load_commands(module))
    return commands


def commands_by_topic() -> dict[str, dict[str, click.Command]]:
    """Imports every command, and returns them by their topic's heading and their name."""
    return {topic.heading: commands_of(topic) for topic in TOPICS.values()}


def _load_commands(module: str) -> Mapping[str, click.Command]:
    group: click.Group = import_module(f"ideamine.cli.{module}").commands
    return group.commands


def write_overview(formatter: click.HelpFormatter) -> None:
    """Lists the commands of a normal day, and the topics that have the rest."""
    everyday = [command for name in _EVERYDAY if (command := find_command(name))]
    write_commands(formatter, "Everyday commands", everyday)
    with formatter.section("For more commands, run `ideamine help TOPIC`"):
        rows = [(name, topic.summary) for name, topic in TOPICS.items()]
        formatter.write_dl([*rows, ("all", "Every command.")])
    formatter.write_paragraph()
    formatter.write_text(
        "To get started, run `ideamine install`. For a problem, `ideamine doctor`."
    )


def write_commands(
    formatter: click.HelpFormatter, heading: str, commands: Iterable[click.Command]
) -> None:
    """Lists commands with the first sentence of their help."""
    rows = [
        (command.name or "", command.get_short_help_str(_MAX_SUMMARY_CHARACTERS))
        for command in commands
        if not command.hidden
    ]
    with formatter.section(heading):
        formatter.write_dl(rows)
