"""Runs the user's rclone. It alone knows their credentials."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from ideamine.base.errors import Conflict, Unreachable
from ideamine.base.processes import find_program, run_watched
from ideamine.base.settings import named
from ideamine.base.text import clip


class Rclone:
    """The rclone commands that the mirror needs. A failed one raises Unreachable."""

    def __init__(self, name: str, check: Callable[[], None] = lambda: None) -> None:
        """Finds the program. `check` is called while a command runs, and may raise to end it."""
        program = find_program(name)
        if not program:
            remedy = f"Install it from rclone.org, or give its path in {named('rclone_bin')}."
            raise Conflict(f"{name} was not found. {remedy}")
        self.program = program
        self._check = check

    def remotes(self) -> dict[str, str]:
        """Returns the type of each configured remote, by its name."""
        # A line is like "backup: drive".
        return dict(re.findall(r"^(.+?): *(\w+)", self._run("listremotes", "--long"), re.MULTILINE))

    def make_folder(self, remote: str) -> None:
        """Creates a remote folder, unless it exists."""
        self._run("mkdir", "--", remote)

    def list_names(self, remote: str, *, deep: bool = False) -> set[str]:
        """Lists a folder's files and `folders/`, or with `deep` the paths of all files below."""
        options = ["--recursive", "--files-only"] if deep else []
        return set(self._run("lsf", *options, "--", remote).splitlines())

    def read(self, remote: str) -> str:
        """Returns the text of a remote file."""
        return self._run("cat", "--", remote)

    def write(self, remote: str, text: str) -> None:
        """Creates or replaces a remote file."""
        self._run("rcat", "--", remote, stdin=text)

    def mirror(self, folder: Path, remote: str, trash: str) -> None:
        """Makes `remote` a copy of `folder`. What that replaces or deletes goes to `trash`."""
        # The second is for the drafts of our own atomic writes.
        excludes = ["--exclude", ".git/**", "--exclude", ".*.tmp"]
        self._run("sync", *excludes, "--backup-dir", trash, "--", str(folder), remote)

    def _run(self, *arguments: str, stdin: str = "") -> str:
        # Nobody is there to type the password of an encrypted configuration.
        command = [self.program, "--ask-password=false", "--retries=2", *arguments]
        result = run_watched(
            command, stdin=stdin, cwd=Path.home(), env=os.environ, check=self._check
        )
        if result.returncode:
            # The last line of its log, without the "2026/05/20 09:00:00 " before it.
            reason = re.sub(r"^[\d/: ]+", "", result.stderr.strip().rpartition("\n")[2])
            raise Unreachable(
                f"rclone failed: {clip(reason, 300)}. `rclone config` repairs a remote."
            )
        return result.stdout
