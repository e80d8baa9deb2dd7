"""Finds the git processes in a folder, since a lock is stale only once its holder has ended."""

import time
from contextlib import suppress
from pathlib import Path

import psutil

from ideamine.builds.repository.git import MARK_VARIABLE

_POLL_SECONDS = 0.05


def wait_for_our_git(folder: Path) -> None:
    """Waits until the git that a killed ideamine has started in a folder has finished its step."""
    while any(MARK_VARIABLE in environment for environment in _git_environments(folder)):
        time.sleep(_POLL_SECONDS)


def is_users_git_running(folder: Path) -> bool:
    """Returns whether a git that we have not started is running in a folder."""
    return any(MARK_VARIABLE not in environment for environment in _git_environments(folder))


def _git_environments(folder: Path) -> list[dict[str, str]]:
    found = []
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            if process.name() in ("git", "git.exe") and Path(process.cwd()).is_relative_to(folder):
                found.append(process.environ())
    return found
