"""Runs a build's programs, and finds them again from any process.

Each carries the build's id in its environment. Unlike a stored pid, that mark is there from the
first instant, is inherited by whatever the program starts, and cannot come to mean another process.
"""

import os
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from ideamine.base import processes

# It has no IDEAMINE_ prefix, since such variables are read as settings.
MARK_VARIABLE = "IDEA_BUILD_ID"
# How soon a cancel, a timeout or new output is noticed.
POLL_SECONDS = 0.1
# How long killed processes may take to go.
_END_SECONDS = 5


@dataclass(frozen=True)
class Supervisor:
    """Runs the programs of one build."""

    build_id: str
    check: Callable[[], None] = lambda: None
    """Called several times a second while a program runs. It raises to end that program."""

    def run(
        self,
        command: Sequence[str],
        *,
        cwd: Path,
        env: Mapping[str, str],
        output: Path,
        errors: Path | None = None,
        stdin: Path | None = None,
        gives_way: bool = False,
    ) -> int:
        """Runs a program to its end, and returns its exit code. It leaves no process behind.

        Output goes to files, so that none is lost if this process is killed. Without `errors`,
        both streams go to `output`. One that `gives_way` may keep every core busy.
        """
        with (
            open(stdin or os.devnull, "rb") as input_file,
            open(output, "wb") as output_file,
            open(errors or os.devnull, "wb") as error_file,
        ):
            process = processes.start_in_own_group(
                command,
                cwd=cwd,
                env={**env, MARK_VARIABLE: self.build_id},
                stdin=input_file,
                stdout=output_file,
                stderr=error_file if errors else output_file,
            )
        try:
            if gives_way:
                processes.lower_session_priority(process.pid)
            while process.poll() is None:
                self.check()
                with suppress(subprocess.TimeoutExpired):
                    process.wait(POLL_SECONDS)
        finally:
            processes.kill_tree(process)
            self.end_all()
        return process.returncode

    def find_all(self) -> list[psutil.Process]:
        """Returns the build's live processes, whoever has started them."""
        found = []
        for pid in psutil.pids():
            with suppress(psutil.Error, OSError):
                process = psutil.Process(pid)
                if pid != os.getpid() and process.environ().get(MARK_VARIABLE) == self.build_id:
                    found.append(process)
        return found

    def end_all(self) -> None:
        """Kills the build's processes, and their descendants that have dropped the mark."""
        deadline = time.monotonic() + _END_SECONDS
        while time.monotonic() < deadline:
            marked = self.find_all()
            if not marked:
                return
            # All are listed before any is killed, which would orphan its children.
            family = list(marked)
            for process in marked:
                with suppress(psutil.Error):
                    family += process.children(recursive=True)
            for process in family:
                with suppress(psutil.Error):
                    process.kill()
            time.sleep(0.01)
