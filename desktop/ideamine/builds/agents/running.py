"""Starts a turn's program at most once, or waits for one that an earlier process has started."""

import os
import time
from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import psutil

from ideamine.base import files
from ideamine.base.disk import flush_tree
from ideamine.builds.agents import placeholders
from ideamine.builds.agents.record import Record
from ideamine.builds.agents.turn import Turn, TurnResult
from ideamine.builds.children import POLL_SECONDS, Supervisor
from ideamine.builds.files import BuildFiles
from ideamine.builds.sandbox.confinement import Confinement

# With these, a program would run a file of the worktree, which is its current folder, or would
# use a repository that the user's shell happened to name.
_UNSAFE_PREFIXES = ("BASH_ENV", "GIT_", "NODE_OPTIONS")
_SAFE_VARIABLES = {
    # The programs run git outside their sandboxes, where a repository that the model has made in
    # a submodule's folder could name a command to run. This leaves them no repository at all.
    "GIT_DIR": os.devnull,
    # Otherwise Windows looks for `node` in the worktree first.
    "NoDefaultCurrentDirectoryInExePath": "1",
}


class _Stopped(Exception):
    """Ends a program that must not go on."""


class ProgramAgent(ABC):
    """What running a turn takes, whichever the program."""

    def run(self, turn: Turn, supervisor: Supervisor) -> TurnResult:
        """Runs a turn to its end. If it has been started before, it is never started again."""
        record = Record(turn.folder)

        def check() -> None:
            supervisor.check()
            if self._must_stop(turn):
                record.note(stopped=True)
                raise _Stopped

        watchful = replace(supervisor, check=check)
        try:
            with suppress(_Stopped):
                if record.notes():
                    _wait_for_program(turn, watchful)
                # A program that has printed no event has asked the model nothing.
                if not record.events() and "exit_code" not in record.notes():
                    self._start(turn, watchful)
        finally:
            self.tidy(turn)
        result = self.read(turn)
        if "exit_code" not in record.notes():
            flush_tree(turn.folder.parent)
        # Its last event may have reached the disk, and its edits not.
        if result.ending == "finished" and record.may_have_lost_work():
            return replace(result, ending="interrupted", report=None)
        return result

    @abstractmethod
    def read(self, turn: Turn) -> TurnResult:
        """Returns what the turn's folder shows so far, and starts nothing."""

    @abstractmethod
    def _prepare(self, turn: Turn) -> tuple[list[str], dict[str, str]]:
        """Returns the command and its variables. An argument names a file in the turn's folder."""

    @abstractmethod
    def _must_stop(self, turn: Turn) -> bool:
        """Returns whether the running program has to be ended."""

    def tidy(self, turn: Turn) -> None:
        """Removes what the turn's program has left behind."""
        placeholders.remove(turn.confinement.worktree)

    def _start(self, turn: Turn, supervisor: Supervisor) -> None:
        record = Record(turn.folder)
        record.note(worktree=str(turn.confinement.worktree))
        self.tidy(turn)  # After an earlier start, or a chat, that was killed.
        command, variables = self._prepare(turn)
        prompt = turn.prompt
        if prompt.lstrip().startswith("/"):  # It would be taken for a command.
            prompt = f"The user writes: {prompt}"
        files.write_file(record.prompt, prompt, durable=False)
        exit_code = supervisor.run(
            command,
            cwd=turn.confinement.worktree,
            env=variables,
            stdin=record.prompt,
            output=record.output,
            errors=record.errors,
        )
        flush_tree(turn.folder.parent)  # The worktree, the session and the output.
        record.note(exit_code=exit_code)


def own_folder(confinement: Confinement) -> Path:
    """Returns the folder for what an agent keeps between turns, which the model cannot read."""
    return BuildFiles(confinement.worktree.parent).agent


def safe_in_a_worktree(variables: dict[str, str]) -> dict[str, str]:
    """Returns the variables for a program that runs unconfined among the model's files."""
    kept = {
        name: value for name, value in variables.items() if not name.startswith(_UNSAFE_PREFIXES)
    }
    path = os.pathsep.join(filter(os.path.isabs, os.get_exec_path(variables)))
    return kept | _SAFE_VARIABLES | {"PATH": path}


def _wait_for_program(turn: Turn, supervisor: Supervisor) -> None:
    """Waits for the turn's program if it is alive, but not for what it has left running."""
    try:
        alive = supervisor.find_all()
        while alive := [process for process in alive if _names(process, turn.folder)]:
            supervisor.check()
            time.sleep(POLL_SECONDS)
    finally:
        supervisor.end_all()


def _names(process: psutil.Process, folder: Path) -> bool:
    """Returns whether a process is running, with a file of the folder among its arguments."""
    with suppress(psutil.Error):
        return process.is_running() and any(f"{folder}{os.sep}" in w for w in process.cmdline())
    return False
