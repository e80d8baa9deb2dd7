"""What a shell offers when Tab is pressed. Click completes commands, options and choices."""

import re

import click

_FOLDER_NAMES = {"folder", "project"}
_FILE_NAMES = {"file", "path", "picture"}


def complete_paths(command: click.Command) -> None:
    """Has the shell offer files for each parameter that the help calls a file, folder or path.

    They are declared as text, since the operation resolves them and words the errors. Click would
    then offer nothing, which is less than the shell does by itself.
    """
    for parameter in command.params:
        if parameter.type is not click.STRING:
            continue
        names = set(re.findall(r"[a-z]+", (parameter.metavar or parameter.name or "").lower()))
        if names & _FILE_NAMES:
            parameter.type = click.Path()
        elif names & _FOLDER_NAMES:
            parameter.type = click.Path(file_okay=False)
    if isinstance(command, click.Group):
        for subcommand in command.commands.values():
            complete_paths(subcommand)
