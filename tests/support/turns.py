"""A real worktree in which an agent takes turns, with the scripted model behind it."""

import os
import pickle
import sys
import uuid

import pytest

from ideamine.builds.agents import agent_named
from ideamine.builds.agents.turn import Spent, Turn
from ideamine.builds.children import Supervisor
from ideamine.builds.sandbox.toolchain import confine
from tests.support.builder import Script
from tests.support.codex import use_codex
from tests.support.git import git, start_repository
from tests.support.judge import use_environment

only_claude = pytest.mark.parametrize("turns", ["claude"], indirect=True)
only_codex = pytest.mark.parametrize("turns", ["codex"], indirect=True)

_RUN_ELSEWHERE = """
import pickle, sys
from ideamine.base.home import Home
from ideamine.builds.agents import agent_named
from ideamine.builds.children import Supervisor
name, turn, supervisor = pickle.loads(bytes.fromhex(sys.argv[1]))
agent_named(name, Home.locate().settings).run(turn, Supervisor(supervisor))
"""


class Turns:
    def __init__(self, name, sandbox, model, machine):
        self.name, self._sandbox, self._machine = name, sandbox, machine
        self.script = Script(model)
        self.supervisor = Supervisor(uuid.uuid4().hex)
        if name == "codex":
            use_codex(sandbox, model)
            use_environment(sandbox, OPENAI_API_KEY="codex-not-a-real-key")
        # Spares the question whether there is a login besides the key.
        use_environment(sandbox, IDEAMINE_USE_API_KEY="on")
        (sandbox.project / "a.txt").write_text("one\n")
        start_repository(sandbox)
        self.folder = sandbox.home / "builds" / "1-x"
        self.worktree, self.scratch = self.folder / "worktree", self.folder / "scratch"
        self.scratch.mkdir(parents=True)
        git(sandbox, "worktree", "add", "-b", "idea/1", self.worktree)
        self._count = 0

    @property
    def agent(self):
        """A new one, as a new worker would have."""
        return agent_named(self.name, self._machine.app.settings)

    def confinement(self, hosts=(), folders=()):
        return confine(
            worktree=self.worktree,
            scratch=self.scratch,
            checkout=self._sandbox.project,
            git_dir=self._sandbox.project / ".git",
            granted_folders=folders,
            hosts=hosts,
            private=[self._sandbox.home],
        )

    def turn(self, *steps, **changes):
        """A turn in which the model takes the steps."""
        self._count += 1
        folder = self.folder / f"turn-{self._count}"
        folder.mkdir()
        usual = {
            "folder": folder,
            "confinement": self.confinement(),
            "model": "sonnet",
            "instructions": "Our own instructions.",
            "prompt": f"Task {self._count}.",
            "session": None,
            "spent": Spent(),
            "budget": 2,
        }
        turn = Turn(**usual | changes)
        self.script.on(turn.prompt, *steps)
        return turn

    def run(self, turn):
        return self.agent.run(turn, self.supervisor)

    def take(self, *steps, **changes):
        return self.run(self.turn(*steps, **changes))

    def start_elsewhere(self, turn):
        """Runs the turn in a process that the test can kill."""
        job = pickle.dumps((self.name, turn, self.supervisor.build_id))
        return self._sandbox.start([sys.executable, "-c", _RUN_ELSEWHERE, job.hex()])

    def files(self):
        return sorted(set(os.listdir(self.worktree)) - {".git"})


def use_program(sandbox, name, script):
    program = sandbox.root / name
    program.write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)
    use_environment(sandbox, **{f"IDEAMINE_{name.upper()}_BIN": str(program)})


def snapshot(folder):
    """Without git's record of the worktree, which is the build's own."""
    paths = (path for path in folder.rglob("*") if "worktrees" not in path.parts)
    return {path: path.is_file() and path.read_bytes() for path in paths}
