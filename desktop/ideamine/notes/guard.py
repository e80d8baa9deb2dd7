"""Detects the tool calls with which Claude Code would search or list the vault."""

import os
import re
import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

_LISTERS = {"ls", "tree", "find", "dir"}
_SEARCHERS = {"grep", "egrep", "fgrep", "rg", "ag", "ack", "ugrep", "fd"}
# Where the fixed part of a path ends: at a wildcard, or at a NUL, which `realpath` refuses.
_END_OF_FIXED_PATH = re.compile(r"[*?{\0]")
# What separates the pipelines of a shell command: &&, ||, a semicolon or a new line.
_SEPARATOR = re.compile(r"&&|\|\||[;\n]")
# `$HOME` or `${HOME}` at the start of a path.
_HOME_VARIABLE = re.compile(r"^\$\{?HOME\}?")


def searches_vault(vault: Path, tool: str, arguments: Mapping[str, Any], cwd: str) -> bool:
    """Returns whether a tool call searches or lists the vault, or a folder of it.

    Searching one note does not count, and neither does searching a project that holds the vault.
    """
    root = Path(os.path.realpath(vault))
    for path in _searched_paths(tool, arguments, cwd):
        folder = Path(os.path.realpath(_END_OF_FIXED_PATH.split(path)[0]))
        if folder.is_relative_to(root) and not folder.is_file():
            return True
    return False


def _searched_paths(tool: str, arguments: Mapping[str, Any], cwd: str) -> list[str]:
    """Returns the paths and glob patterns that a tool call searches or lists."""
    if tool == "Bash":
        return list(_paths_in_command(str(arguments.get("command", "")), cwd))
    if tool not in ("Grep", "Glob", "LS"):
        return []
    path = _join(cwd, str(arguments.get("path") or "."))
    if tool == "Glob":
        return [_join(path, str(arguments.get("pattern", "")))]
    return [path]


def _paths_in_command(command: str, cwd: str) -> Iterator[str]:
    """Yields the paths that a shell command searches or lists. It follows each `cd`."""
    for pipeline in _SEPARATOR.split(command):
        # After a pipe, grep reads its input and no folder.
        first_command = re.split(r"\s\|\s", pipeline)[0]
        try:
            program, *arguments = shlex.split(first_command)
        except ValueError:  # It is empty, or has an open quote.
            continue
        operands = [word for word in arguments if not word.startswith("-")]
        if program == "cd" and operands:
            cwd = _join(cwd, operands[0])
            continue
        if program == "find":
            paths = operands[:1]  # The rest are the values of tests such as -name.
        elif program in _SEARCHERS:
            paths = operands[1:]  # The first is the pattern.
        elif program in _LISTERS:
            paths = operands
        else:
            continue
        for path in paths or ["."]:
            yield _join(cwd, path)


def _join(folder: str, path: str) -> str:
    """Joins a path to a folder, and expands the home folder as a shell would."""
    return os.path.join(folder, os.path.expanduser(_HOME_VARIABLE.sub("~", path)))
