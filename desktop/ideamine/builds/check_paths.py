"""Finds the files outside the repository that a check command names, such as `~/check.sh`."""

import os
import re
import shlex
from dataclasses import dataclass, field
from pathlib import Path

# These run the script that is their first argument.
_INTERPRETER = re.compile(r"(ba|da|z)?sh|python[\d.]*|node|ruby|perl|source|\.")
# What may stand before a program's name, or between an interpreter and its script.
_PREFIX = re.compile(r"\w+=.*|-.*|env|exec|time|!|\{")


@dataclass(frozen=True)
class CheckPaths:
    """What a command names by a full path."""

    tool_folders: list[str] = field(default_factory=list)
    """The `bin` folders of the programs that it runs, which are opened like those on PATH."""
    scripts: list[str] = field(default_factory=list)
    """The other files that it runs."""
    named: list[Path] = field(default_factory=list)
    """Those, and all that it only mentions."""


def find_paths(command: str) -> CheckPaths:
    """Returns the existing paths in a shell line. One that the shell could not read has none."""
    found = CheckPaths()
    lexer = shlex.shlex(command.replace("\n", " ; "), posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        words = list(lexer)
    except ValueError:
        return found
    is_run = True
    is_argument = False
    for word in words:
        if word in (";", "&&", "||", "|", "&", "("):
            is_run, is_argument = True, False
            continue
        if is_run and _PREFIX.fullmatch(word):
            continue
        path = Path(os.path.expanduser(os.path.expandvars(word)))
        if path.is_absolute() and os.path.exists(path):
            found.named.append(path)
            if is_run and not is_argument and path.parent.name == "bin":
                found.tool_folders.append(str(path.parent))
            elif is_run and path.is_file():
                found.scripts.append(str(path))
        is_run = is_argument = is_run and bool(_INTERPRETER.fullmatch(os.path.basename(word)))
    return found
