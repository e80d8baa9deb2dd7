"""Tells a lock that a killed ideamine has left from one that is in use, or is the user's."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from ideamine.base.disk import flush_folders
from ideamine.base.errors import Conflict
from ideamine.base.files import create_file, delete_file, delete_if_possible, signature
from ideamine.builds.repository.git import MARK_VARIABLE, Git

# The whole content of a lock of ours: the process that holds it, and when that started.
_OUR_LOCK = re.compile(rb"ideamine (\d+) (\d+)\n")
# A process's start is reckoned from the boot time, which shifts a little as the clock is set.
_START_TOLERANCE_SECONDS = 2
_DRAFT_PREFIX = "ideamine-index-"
_POLL_SECONDS = 0.05
# Ten times as long as git itself waits for the lock on a ref.
_REF_LOCK_SECONDS = 1


def release_dead_lock(git_dir: Path) -> bool:
    """Removes the index lock of a landing that was killed. Returns whether there was one."""
    lock = git_dir / "index.lock"
    try:
        holder = _OUR_LOCK.fullmatch(lock.read_bytes())
    except FileNotFoundError:
        return False
    if not holder or _is_running(int(holder[1]), int(holder[2])):
        return False
    wait_for_our_git(git_dir)
    _delete_drafts(git_dir)
    remove_if_abandoned(git_dir / "HEAD.lock")
    delete_file(lock, durable=True)
    return True


def remove_if_abandoned(lock: Path) -> None:
    """Removes the lock on a ref that a landing was moving when its git was killed too."""
    if os.path.lexists(lock) and (before := signature(lock)):
        time.sleep(_REF_LOCK_SECONDS)
        if signature(lock) == before:
            delete_file(lock)


def release_landing_locks(common_dir: Path) -> None:
    """Removes such locks from every checkout. A landing killed at its very end is not repeated."""
    for lock in (common_dir / "index.lock", *common_dir.glob("worktrees/*/index.lock")):
        release_dead_lock(lock.parent)


def _is_running(pid: int, started: int) -> bool:
    try:
        process = psutil.Process(pid)
        is_same = abs(process.create_time() - started) <= _START_TOLERANCE_SECONDS
        return is_same and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


@contextmanager
def locked_index(git: Git) -> Iterator[tuple[Path, bool]]:
    """Keeps git from the index. Yields a path for its copy, and whether a landing was killed."""
    was_interrupted = release_dead_lock(git.git_dir)
    lock = git.git_dir / "index.lock"
    draft = git.git_dir / f"{_DRAFT_PREFIX}{os.getpid()}"
    holder = f"ideamine {os.getpid()} {round(psutil.Process().create_time())}\n".encode()
    try:
        create_file(lock, holder, draft=draft)  # In one step: an empty lock could be the user's.
    except FileExistsError:
        raise Conflict(
            f"Another git command is at work in {git.work_tree}. Merge again once it has ended. "
            f"If none is running, delete {lock}."
        ) from None
    try:
        yield draft, was_interrupted
    finally:
        _delete_drafts(git.git_dir)
        delete_if_possible(lock)
        flush_folders([git.git_dir])


def _delete_drafts(git_dir: Path) -> None:
    for draft in git_dir.glob(f"{_DRAFT_PREFIX}*"):
        delete_if_possible(draft)


def wait_for_our_git(git_dir: Path) -> None:
    """Waits until a git that a killed ideamine has started has finished its step."""
    while any(
        MARK_VARIABLE in variables and variables.get("GIT_DIR") == str(git_dir)
        for _, variables in _running_gits()
    ):
        time.sleep(_POLL_SECONDS)


def is_git_running(folder: Path) -> bool:
    """Returns whether any git is running in a folder."""
    return any(place.is_relative_to(folder) for place, _ in _running_gits())


def _running_gits() -> list[tuple[Path, dict[str, str]]]:
    """Returns the folder and the environment of each git process."""
    found = []
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            if process.name() in ("git", "git.exe"):
                found.append((Path(process.cwd()), process.environ()))
    return found
