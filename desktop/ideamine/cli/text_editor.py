"""Lets the user change a text in their own editor."""

import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ideamine.base.errors import IdeamineError, InvalidInput
from ideamine.base.files import delete_file
from ideamine.base.text import decode_text


@contextmanager
def edited(text: str, remedy: str) -> Iterator[str]:
    """If the block fails, the file stays and the error names it, and then the `remedy`."""
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR")
    if not editor and not sys.stdin.isatty():
        raise InvalidInput("Nothing to change. Give the new text or an option; see --help.")
    windows = sys.platform == "win32"
    try:
        words = shlex.split(editor or ("notepad" if windows else "vi"), posix=not windows)
    except ValueError as error:
        raise InvalidInput(f"The editor {editor!r} is no command ({error}). Set EDITOR.") from None
    descriptor, name = tempfile.mkstemp(prefix="idea-", suffix=".md")
    with open(descriptor, "w", encoding="utf-8") as file:
        file.write(f"{text}\n")
    try:
        # Unlike our other children, the editor is meant to be seen.
        subprocess.run([*(word.strip('"') for word in words), name], check=True)
        yield decode_text(Path(name).read_bytes()).replace("\r\n", "\n")
    except (IdeamineError, OSError, subprocess.CalledProcessError) as error:
        raise InvalidInput(f"Not saved: {error} Your text is in {name} ({remedy}).") from None
    delete_file(Path(name))
