"""A turn's files, from which any process can tell how far the turn has come."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from ideamine.base import files
from ideamine.models.runner import json_lines


@dataclass(frozen=True)
class Record:
    """The files in a turn's folder."""

    folder: Path

    @property
    def prompt(self) -> Path:
        return self.folder / "prompt.md"

    @property
    def output(self) -> Path:
        """The program's events, one a line."""
        return self.folder / "output.jsonl"

    @property
    def errors(self) -> Path:
        return self.folder / "errors.log"

    def events(self, *, last_bytes: int | None = None) -> list[dict[str, Any]]:
        """Returns the events so far. A line that is cut off is left out."""
        with suppress(FileNotFoundError), self.output.open("rb") as file:
            if last_bytes:
                file.seek(max(0, self.output.stat().st_size - last_bytes))
            return json_lines(file.read().decode(errors="replace"))
        return []

    def error_text(self) -> str:
        with suppress(FileNotFoundError):
            return files.read_text(self.errors, errors="replace").strip()
        return ""

    def notes(self) -> dict[str, Any]:
        """Returns what was noted about the turn, which its output does not tell."""
        return files.read_json_object(self.folder / "notes.json")

    def note(self, **facts: object) -> None:
        files.write_json(self.folder / "notes.json", self.notes() | facts)

    def may_have_lost_work(self) -> bool:
        """Returns whether the machine has gone down before the turn's work was flushed."""
        with suppress(FileNotFoundError):
            is_old = self.output.stat().st_mtime < psutil.boot_time()
            return is_old and "exit_code" not in self.notes()
        return False

    def has_exited_by_itself(self) -> bool:
        """Returns whether the program is known to have ended, and not by a signal."""
        # A shell or a launcher reports a signal as 128 and its number.
        return self.notes().get("exit_code") in range(128)
