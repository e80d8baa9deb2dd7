"""Tells whether one of Claude Code's tool calls searches or lists the vault. Pure functions."""

import os
import re
import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

_LISTERS = {"ls", "tree", "find", "dir"}
_SEARCHERS = {"grep", "egrep", "fgrep", "rg", "ag", "ack", "ugrep", "fd"}


def looks_through(vault: Path, tool: str, given: Mapping[str, Any], cwd: str) -> bool:
    """One note may be searched, and so may a project that merely holds the vault."""
    root = Path(os.path.realpath(vault))
    if tool == "Bash":
        places = list(_searched_by(str(given.get("command", "")), cwd))
    elif tool not in ("Grep", "Glob", "LS"):
        return False
    else:
        place = _joined(cwd, str(given.get("path") or "."))
        places = [_joined(place, str(given.get("pattern", ""))) if tool == "Glob" else place]
    folders = (Path(os.path.realpath(re.split(r"[*?{\0]", each)[0])) for each in places)
    return any(folder.is_relative_to(root) and not folder.is_file() for folder in folders)


def _searched_by(command: str, cwd: str) -> Iterator[str]:
    # After a pipe, grep reads that and no folder.
    for pipeline in re.split(r"&&|\|\||[;\n]", command):
        try:
            program, *arguments = shlex.split(re.split(r"\s\|\s", pipeline)[0])
        except ValueError:
            continue
        words = [word for word in arguments if not word.startswith("-")]
        if program == "cd" and words:
            cwd = _joined(cwd, words[0])
        elif program in _LISTERS | _SEARCHERS:
            paths = words[:1] if program == "find" else words[program in _SEARCHERS :]
            yield from (_joined(cwd, path) for path in paths or ["."])


def _joined(folder: str, path: str) -> str:
    return os.path.join(folder, os.path.expanduser(re.sub(r"^\$\{?HOME\}?", "~", path)))
