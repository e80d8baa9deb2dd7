"""Changes a branch so that a power cut neither takes that back nor leaves git locked."""

from contextlib import suppress
from pathlib import Path

import psutil

from ideamine.base.disk import flush_folders
from ideamine.base.files import delete_file
from ideamine.builds.repository.git import Git
from ideamine.builds.repository.paths import parents


def update_branch(git: Git, common_dir: Path, branch: str, *values: str, reason: str) -> None:
    """Runs `git update-ref` with the new commit, and perhaps the one that is expected."""
    ref = f"refs/heads/{branch}"
    remove_locks_from_before_boot(git, common_dir, branch)
    git.run("update-ref", "-m", f"ideamine: {reason}", ref, *values)
    _flush(git, common_dir, ref)


def delete_branch(git: Git, common_dir: Path, branch: str, expected_tip: str) -> None:
    """Deletes a branch, if it is at that tip."""
    ref = f"refs/heads/{branch}"
    remove_locks_from_before_boot(git, common_dir, branch)
    git.run("update-ref", "--no-deref", "-d", ref, expected_tip)
    _flush(git, common_dir, ref)


def remove_locks_from_before_boot(git: Git, common_dir: Path, branch: str) -> None:
    """Removes the locks that a change of this branch takes, if no running git can hold them."""
    shared = (f"refs/heads/{branch}.lock", "packed-refs.lock", "reftable/tables.list.lock")
    for lock in (git.git_dir / "HEAD.lock", *(common_dir / name for name in shared)):
        with suppress(FileNotFoundError, NotADirectoryError):  # With reftable, `heads` is a file.
            if lock.lstat().st_mtime < psutil.boot_time():
                delete_file(lock, durable=True)


def _flush(git: Git, common_dir: Path, ref: str) -> None:
    """Git flushes a ref's file, but neither its name nor the end of its locks."""
    folders = (*reversed(parents(ref)), "reftable", "")
    flush_folders([*(common_dir / folder for folder in folders), git.git_dir])
