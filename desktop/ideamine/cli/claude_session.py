"""Runs Claude Code in this terminal."""

import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import click

from ideamine.base.errors import IdeamineError
from ideamine.base.home import Home
from ideamine.base.text import printable

opened_option = click.option("--opened", is_flag=True, hidden=True, help="We opened this terminal.")


def run_claude(home: Home, folder: str, arguments: Sequence[str], instructions: str = "") -> None:
    from ideamine.models.claude_cli import ClaudeCli

    program = (claude := ClaudeCli(home.settings)).program()
    with tempfile.TemporaryDirectory(prefix="ideamine-") as scratch:
        # Not in the prompt, where `@~/file` would attach that file and a Windows shim is a shell.
        (file := Path(scratch, "instructions.md")).write_text(instructions, encoding="utf-8")
        given = ["--append-system-prompt-file", str(file)] if instructions else []
        subprocess.call([program, *given, *arguments], cwd=folder, env=claude.environment(program))


@contextmanager
def pausing_on_failure(is_our_window: bool) -> Iterator[None]:
    """Or the window would close over the message."""
    try:
        yield
    except IdeamineError as error:
        if not is_our_window:
            raise
        click.pause(f"ideamine: {printable(str(error))}\nPress a key to close this window.")
