"""Where a build keeps its files, and the lock that says that a process is working on it."""

import os
from dataclasses import dataclass
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from ideamine.base.home import Home
from ideamine.builds.jobs import BuildJob


@dataclass(frozen=True)
class BuildFiles:
    """The paths of one build. The model can reach only `worktree`, `scratch` and `pictures`."""

    folder: Path

    @classmethod
    def of(cls, home: Home, job: BuildJob) -> "BuildFiles":
        return cls(home.builds / job.folder)

    @property
    def worktree(self) -> Path:
        return self.folder / "worktree"

    @property
    def scratch(self) -> Path:
        return self.folder / "scratch"

    @property
    def pictures(self) -> Path:
        """Copies of the idea's pictures. In the worktree, they could end up in a commit."""
        return self.folder / "pictures"

    @property
    def agent(self) -> Path:
        """What Claude Code or Codex keeps between turns."""
        return self.folder / "agent"

    @property
    def install_log(self) -> Path:
        return self.folder / "install.log"

    @property
    def check_log(self) -> Path:
        return self.folder / "check.log"

    @property
    def cancel_marker(self) -> Path:
        """Asks the process that holds the lock to stop."""
        return self.folder / "cancel"

    @property
    def seen_record(self) -> Path:
        """Names the commit whose diff the user was last shown."""
        return self.folder / "seen"

    def turn(self, number: int) -> Path:
        return self.folder / f"turn-{number}"

    def lock(self) -> BaseFileLock:
        """Returns the build's lock. It is beside the folder, which its holder may remove."""
        return FileLock(self.folder.with_name(f"{self.folder.name}.lock"))


def is_held(lock: BaseFileLock) -> bool:
    """Returns whether any process holds a lock."""
    try:
        with lock.acquire(timeout=0):
            return False
    except Timeout:
        return True


def read_end(log: Path, max_bytes: int) -> str:
    """Returns the end of a log, which is where a failure shows, or "" if there is none."""
    try:
        with log.open("rb") as file:
            start = max(0, file.seek(0, os.SEEK_END) - max_bytes)
            file.seek(start)
            text = file.read(max_bytes).decode(errors="replace")
    except FileNotFoundError:
        return ""
    if start:
        # The first line is cut, and could be the rest of a secret that masking would miss.
        return "…\n" + text.partition("\n")[2]
    return text
