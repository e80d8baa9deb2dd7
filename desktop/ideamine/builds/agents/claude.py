"""Runs a turn through Claude Code."""

import json
import os
import sys
import uuid
from functools import cached_property
from pathlib import Path

from ideamine.base import files, processes
from ideamine.base.disk import flush_folders
from ideamine.base.settings import Settings
from ideamine.builds.agents import claude_output, claude_settings
from ideamine.builds.agents.record import Record
from ideamine.builds.agents.running import ProgramAgent, own_folder
from ideamine.builds.agents.turn import REPORT_SCHEMA, Turn, TurnResult
from ideamine.builds.sandbox import commands
from ideamine.builds.sandbox.confinement import Confinement
from ideamine.models.claude_cli import ClaudeCli
from ideamine.models.runner import ModelFailure

OLDEST = processes.Version(2, 1, 341)
"""The oldest Claude Code that builds were tried with.

Older ones pass over the settings that they do not know, and do not say if their sandbox is off.
"""

_FILE_TOOLS = "Read,Write,Edit,Glob,Grep"
_WITH_SHELL = """
Your shell runs in a sandbox. It can write only in the working directory and in $TMPDIR, read only
those and the toolchain, and reach {hosts}. Git can read but not write, and your work is committed
for you. The empty dotfiles that `git status` lists are the sandbox's own. The file tools reach
only the working directory, so read the toolchain's files with the shell.
"""
_WITHOUT_SHELL = """
This machine has no sandbox, so you have no shell: only file tools, inside the working directory.
You cannot run the tests, so read with care, and say in your report that nothing was run.
"""


class ClaudeAgent(ProgramAgent):
    """The agent that starts `claude`."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._cli = ClaudeCli(settings)

    def require(self) -> None:
        """Raises ModelFailure if Claude Code is missing or too old."""
        _ = self._program

    def sandbox_problem(self) -> str | None:
        """Returns why the model gets no shell, with the remedy, or None if it gets one."""
        return self._sandbox_problem

    def read(self, turn: Turn) -> TurnResult:
        """Returns what the turn's folder shows so far, and starts nothing."""
        return claude_output.result(turn)

    def progress(self, folder: Path) -> list[str]:
        """Returns the latest things that the model has said and done, a line for each."""
        return claude_output.progress(Record(folder))

    def chat_command(
        self, confinement: Confinement, session: str, model: str
    ) -> tuple[list[str], dict[str, str]]:
        """Returns the command that resumes a session in a terminal, as confined as the build."""
        command, variables = self._confined(
            confinement, model, own_folder(confinement), _temporary_folder()
        )
        return [*command, "--resume", session], variables

    @cached_property
    def _program(self) -> str:
        return self._cli.program(OLDEST)

    @cached_property
    def _users_variables(self) -> dict[str, str]:
        return self._cli.environment(self._program)

    @cached_property
    def _sandbox_problem(self) -> str | None:
        if problem := commands.problem():
            return problem
        if sys.platform == "linux" and not processes.find_program("socat"):
            return "Claude Code's sandbox needs socat, which is not installed. Install it."
        return None

    def _prepare(self, turn: Turn) -> tuple[list[str], dict[str, str]]:
        self.require()
        has_shell = not self._sandbox_problem
        temporary = _temporary_folder()
        Record(turn.folder).note(temporary=str(temporary), has_shell=has_shell)
        command, variables = self._confined(turn.confinement, turn.model, turn.folder, temporary)

        limits = _WITHOUT_SHELL
        if has_shell:
            limits = _WITH_SHELL.format(hosts=", ".join(turn.confinement.hosts) or "no network")
        instructions = turn.folder / "instructions.md"
        files.write_file(instructions, f"{turn.instructions}\n{limits}", durable=False)
        command += ["--append-system-prompt-file", str(instructions)]
        # Only the Read tool shows the model an image. A chat would ask whether to trust the folder.
        pictures = turn.confinement.pictures
        if pictures and any(pictures.iterdir()):
            command += ["--add-dir", str(pictures)]
        command += ["-p", "--output-format", "stream-json", "--verbose"]
        command += ["--permission-prompts", "none"]
        # It counts this run alone, also in a resumed session. It refuses a budget of nothing.
        command += ["--max-budget-usd", f"{max(turn.budget, 0.0001):.4f}"]
        if turn.session:
            command += ["--resume", turn.session]
        else:
            command += ["--session-id", str(uuid.uuid4())]
        # Last, so that a Windows shim that stumbles over its quotes loses no other option.
        command += ["--json-schema", json.dumps(REPORT_SCHEMA, separators=(",", ":"))]
        return command, variables

    def _confined(
        self, confinement: Confinement, model: str, folder: Path, temporary: Path
    ) -> tuple[list[str], dict[str, str]]:
        """Returns what a turn and a chat have in common. It writes their files in `folder`."""
        has_shell = not self._sandbox_problem
        settings, variables = claude_settings.write(
            confinement,
            self._users_variables,
            folder=folder,
            temporary=temporary,
            has_shell=has_shell,
            uses_login_settings="user" in self._settings.get("setting_sources"),
        )
        if has_shell:
            _hide_the_checkout(confinement)
        command = [self._program, "--model", model, "--settings", str(settings)]
        # No settings but ours, and the file tools stay in the working directories.
        command += ["--restricted", "--setting-sources", "", "--permission-mode", "acceptEdits"]
        command += ["--tools", f"Bash,{_FILE_TOOLS}" if has_shell else _FILE_TOOLS]
        command += ["--strict-mcp-config", "--disable-slash-commands"]
        return command, variables

    def _must_stop(self, turn: Turn) -> bool:
        return claude_output.lacks_its_sandbox(Record(turn.folder))

    def tidy(self, turn: Turn) -> None:
        """Removes what the turn's program has left behind."""
        super().tidy(turn)
        record = Record(turn.folder)
        if temporary := record.notes().get("temporary"):
            files.delete_if_possible(Path(temporary))
            record.note(temporary=None)


def _temporary_folder() -> Path:
    """Makes Claude Code a temporary folder of its own.

    Its usual one holds the output of the user's other chats, and is open to the shell. It falls
    back on that if ours has a path too long for a socket.
    """
    parent = None if sys.platform == "win32" else Path("/tmp")
    return files.new_scratch_folder(parent).resolve()


def _hide_the_checkout(confinement: Confinement) -> None:
    """Keeps Claude Code from finding the user's checkout, by naming the git folder through a link.

    Where it finds one, its sandbox makes `.claude` there and a dozen placeholders in `.git`, among
    them a `config.lock` that would block the user's git after a kill. To git nothing changes.
    """
    git_file = confinement.worktree / ".git"
    named = os.fsdecode(git_file.read_bytes()).removeprefix("gitdir:").strip()
    record = (confinement.worktree / named).resolve()
    if record.parent != confinement.git_dir.resolve() / "worktrees":
        raise ModelFailure(f"{git_file} does not lead to the repository. Discard this build.")
    link = record / "self"
    if not link.is_symlink():
        link.symlink_to(".")
        flush_folders([record])
    # The draft is outside the worktree, where a kill would leave it among the files to commit.
    draft = own_folder(confinement) / "git-file"
    files.write_file(draft, os.fsencode(f"gitdir: {link}\n"))
    files.move_file(draft, git_file)
