"""The `help` command."""

import click

from ideamine.cli.topics import TOPICS, Topic, commands_of, suggestion, write_commands

commands = click.Group()


def _complete_topic(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    return [name for name in (*TOPICS, "all") if name.startswith(typed)]


@commands.command("help")
@click.argument("words", nargs=-1, metavar="[TOPIC|COMMAND]", shell_complete=_complete_topic)
@click.pass_context
def show_help(context: click.Context, words: tuple[str, ...]) -> None:
    """List the commands of a topic, or explain one command."""
    asked = " ".join(words).lower()
    if asked == "all":
        click.echo(_list_topics(context, list(TOPICS.values())))
    elif asked in TOPICS:
        click.echo(_list_topics(context, [TOPICS[asked]]))
    else:
        click.echo(_context_of(context, words).get_help())


def _list_topics(context: click.Context, topics: list[Topic]) -> str:
    formatter = context.make_formatter()
    for topic in topics:
        write_commands(formatter, topic.heading, commands_of(topic).values())
    formatter.write_paragraph()
    formatter.write_text("`ideamine COMMAND --help` explains a command and its options.")
    return formatter.getvalue().rstrip()


def _context_of(context: click.Context, words: tuple[str, ...]) -> click.Context:
    """Returns the context of the command that the words name, such as `runs show`."""
    found = context.find_root()
    for word in words:
        group = found.command
        command = group.get_command(found, word) if isinstance(group, click.Group) else None
        if command is None:
            names = group.list_commands(found) if isinstance(group, click.Group) else []
            if not found.parent:
                names += TOPICS
            problem = f"{' '.join(words)!r} is no command.{suggestion(word.lower(), names)}"
            context.find_root().fail(f"{problem} The topics are {', '.join([*TOPICS, 'all'])}.")
        found = click.Context(command, found, word)
    return found
