"""Runs the user's rclone. It alone knows their credentials."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from ideamine.base import processes
from ideamine.base.errors import Conflict, Unreachable
from ideamine.base.processes import run_watched
from ideamine.base.text import clip


class Rclone:
    def __init__(self, name: str, check: Callable[[], None] = lambda: None) -> None:
        """`check` is called while it runs, and may raise to end it."""
        if not (program := processes.find_program(name)):
            raise Conflict(f"{name} was not found. Install it from rclone.org, or set rclone_bin.")
        self.program, self._check = program, check

    def remotes(self) -> dict[str, str]:
        """The type of each, by its name."""
        return dict(re.findall(r"^(.+?): *(\w+)", self._run("listremotes", "--long"), re.MULTILINE))

    def make_folder(self, remote: str) -> None:
        self._run("mkdir", "--", remote)

    def names_in(self, remote: str, *, deep: bool = False) -> set[str]:
        """A folder's files and `folders/`, or with `deep` the paths of all files below it."""
        options = ["--recursive", "--files-only"] if deep else []
        return set(self._run("lsf", *options, "--", remote).splitlines())

    def read(self, remote: str) -> str:
        return self._run("cat", "--", remote)

    def write(self, remote: str, text: str) -> None:
        self._run("rcat", "--", remote, stdin=text)

    def mirror(self, folder: Path, remote: str, trash: str) -> None:
        """What it would replace or delete goes to `trash`."""
        leaving_out = ["--exclude", ".git/**", "--exclude", ".*.tmp"]
        self._run("sync", *leaving_out, "--backup-dir", trash, "--", str(folder), remote)

    def _run(self, *arguments: str, stdin: str = "") -> str:
        command = [self.program, "--ask-password=false", "--retries=2", *arguments]
        result = run_watched(
            command, stdin=stdin, cwd=Path.home(), env=os.environ, check=self._check
        )
        if result.returncode:
            last = re.sub(r"^[\d/: ]+", "", result.stderr.strip().rpartition("\n")[2])
            raise Unreachable(f"rclone failed: {clip(last, 300)}. `rclone config` mends a remote.")
        return result.stdout
