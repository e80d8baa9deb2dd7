"""Fast-forwards a branch that the user has checked out, around their uncommitted work.

`git merge` would overwrite ignored files, and once killed, it leaves a lock that cannot be told
from the user's. So the index is locked here, under our name, and git works on a copy of it.
The files change first, then the index, then the branch.
"""

import os
import re
import shutil
import stat
from collections.abc import Collection
from contextlib import suppress
from functools import partial
from pathlib import Path, PurePosixPath

from ideamine.base.disk import flush_file, flush_folders
from ideamine.base.errors import Conflict, IdeamineError
from ideamine.base.files import delete_file, long_path, move_file, retry_if_in_use, write_file
from ideamine.builds.repository.git import Git, join_records
from ideamine.builds.repository.locks import locked_index, remove_if_abandoned
from ideamine.builds.repository.paths import (
    file_status,
    is_real_folder,
    listed,
    obstacle,
    parents,
    walk,
)
from ideamine.builds.repository.refs import update_branch

# What git keeps in a checkout's git dir while each of these is unfinished.
_UNDER_WAY = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "sequencer": "cherry-pick or revert",
}
_SUBMODULE_MODE = "160000"
# The least that a disk writes at once.
_SECTOR_BYTES = 512


def operation_under_way(git_dir: Path) -> str | None:
    """Returns the name of the merge, rebase or the like that a checkout is in the middle of."""
    return next((name for file, name in _UNDER_WAY.items() if (git_dir / file).exists()), None)


def move_branch(git: Git, common_dir: Path, branch: str, old: str, new: str) -> None:
    """Moves a branch, if it is still at `old`."""
    lock = common_dir / "refs" / "heads" / f"{branch}.lock"
    with suppress(FileNotFoundError, NotADirectoryError):  # With reftable, `heads` is a file.
        # A lock holds the commit that the branch is about to get, so this one is from our last try.
        if lock.read_bytes().strip() == new.encode():
            delete_file(lock)
    update_branch(git, common_dir, branch, new, old, reason="merge a build")


def fast_forward_checkout(git: Git, common_dir: Path, branch: str, old: str, new: str) -> None:
    """Takes a checkout and its branch from `old` to `new`, or raises and changes nothing."""
    if operation := operation_under_way(git.git_dir):
        raise Conflict(
            f"A {operation} is under way in {git.work_tree}. Finish or abort it, then merge."
        )
    changes = _changes(git, "diff-tree", "-r", old, new)
    git = git.with_filters(_unchanged_filters(git, changes))
    index = git.git_dir / "index"
    with locked_index(git) as (draft, was_interrupted):
        if git.current_branch() != branch:
            raise Conflict(f"{git.work_tree} has just left {branch}. Merge the build again.")
        if was_interrupted:
            remove_if_abandoned(common_dir / "refs" / "heads" / f"{branch}.lock")
        original = index.read_bytes() if index.exists() else None
        if original is not None:
            shutil.copy2(index, draft)  # With its time, by which git tells what may have changed.
        drafting = git.with_index(draft)
        pending = _prepare(drafting, changes, old, new, was_interrupted)
        drafting.run("read-tree", "-m", "-u", "--dry-run", old, new)
        try:
            drafting.run("read-tree", "-m", "-u", old, new)
            _flush(git.work_tree, changes)
            move_file(draft, index)
            move_branch(git, common_dir, branch, old, new)
        except (IdeamineError, OSError):
            if original is not None:
                write_file(index, original)
            _restore(git, {path: changes[path] for path in pending})
            raise


def _changes(git: Git, command: str, *arguments: str) -> dict[str, str]:
    """Returns git's letter for each path that differs, or S for a submodule that stays one."""
    options = ("--raw", "-z", "--no-renames", "--ignore-submodules=none")
    records = git.records(command, *options, *arguments, "--")
    changes = {}
    for details, path in zip(records[::2], records[1::2], strict=True):
        old_mode, new_mode, _, _, letter = details.removeprefix(":").split()
        changes[path] = "S" if old_mode == new_mode == _SUBMODULE_MODE else letter
    return changes


def _unchanged_filters(git: Git, changed: Collection[str]) -> list[str]:
    """Returns the filters whose commands name no file that is about to change."""
    return [
        name
        for name, commands in git.filters().items()
        if not any(_names_file(" ".join(commands).replace("\\", "/"), path) for path in changed)
    ]


def _names_file(command: str, path: str) -> bool:
    """Returns whether a shell command names a file of the checkout, as a script or as a module."""
    file = PurePosixPath(path)
    spellings = [file.name]
    if file.parent.name:
        spellings.append(f"{file.parent.name}/{file.stem}")  # As for `node tools/strip`.
    if file.suffix == ".py":
        # `python -m strip` looks in the checkout first, and a package's other files may run too.
        spellings.append(f"-m {file.parts[0].removesuffix('.py')}")
    return any(
        re.search(rf"(?<![\w.-]){re.escape(spelling)}(?![\w-])", command)
        for spelling in spellings
        if spelling in command
    )


def _prepare(
    git: Git, changes: dict[str, str], old: str, new: str, was_interrupted: bool
) -> set[str]:
    """Readies the index, and returns the paths to write. Raises if work is in the way."""
    root = git.work_tree
    git.run("update-index", "-q", "--unmerged", "--ignore-submodules", "--refresh", accept=(0, 1))
    staged = _changes(git, "diff-index", "--cached", old)
    if unmerged := [path for path, letter in staged.items() if letter == "U"]:
        raise Conflict(f"{root} has conflicts in {listed(unmerged)}. Resolve them, then merge.")
    modified = set(git.records("ls-files", "-z", "--modified"))
    removed = {path for path, letter in changes.items() if letter == "D"}
    # Where `Readme` becomes `README`, the old file may answer to the new name.
    ignores_case = git.config.get("core.ignorecase") == "true"
    renamed = {path.casefold() for path in removed if ignores_case}
    touched = set()
    for path, letter in changes.items():
        if letter == "A":
            if file_status(root, path) and path.casefold() not in renamed:
                touched.add(path)
        elif letter != "S" and path in modified:
            touched.add(path)
    touched -= staged.keys()
    if was_interrupted:
        # Git deletes a file, then creates it, then fills it.
        for path in list(touched):
            if path not in removed and _is_half_written(git, path, new):
                delete_file(root / path)
            if not os.path.lexists(root / path):
                touched.remove(path)
    # A file that already is as the build has it is in nobody's way.
    present = {path for path in touched if file_status(root, path)}
    if touched:
        git.run("update-index", "-z", "--force-remove", "--stdin", stdin=join_records(touched))
        options = ("-z", "--add", "--replace", "--info-only", "--stdin")
        git.run("update-index", *options, stdin=join_records(present))
    pending = changes.keys() & _changes(git, "diff-index", "--cached", new).keys()
    blocked = pending & (touched | staged.keys())
    staged_files = {path for path, letter in staged.items() if letter == "A"}
    for path in pending - removed:
        above = obstacle(root, path)
        if above and above not in removed:
            blocked.add(above)
        blocked |= staged_files.intersection(parents(path))
        if changes[path] != "S" and not above and is_real_folder(root / path):
            inside = {file.relative_to(root).as_posix() for file, _ in walk(root / path)}
            blocked |= inside - removed
    if blocked:
        raise Conflict(
            f"The merge would overwrite your work on {listed(blocked)} in {root}. "
            "Commit, stash or move that, then merge again."
        )
    return pending


def _is_half_written(git: Git, path: str, commit: str) -> bool:
    """Returns whether a file holds only a part of what a commit has, and nothing of its own.

    A power cut may leave it short, or with zeros where a block is missing.
    """
    status = file_status(git.work_tree, path)
    if not status or not stat.S_ISREG(status.st_mode):
        return False
    if not status.st_size:
        return True
    # With its filters and line ends, as git would write it. It fails for a submodule.
    whole = git.run("cat-file", "--filters", f"{commit}:{path}", accept=(0, 128)).stdout
    found = long_path(git.work_tree / path).read_bytes()
    for start in range(0, len(found), _SECTOR_BYTES):
        sector = found[start : start + _SECTOR_BYTES].rstrip(b"\0")
        if not whole.startswith(sector, start):
            return False
    return len(found) <= len(whole) and found != whole


def _flush(root: Path, paths: Collection[str]) -> None:
    """Puts the files that git has written on the disk, before the index says that they are."""
    for path in paths:
        status = file_status(root, path)
        if status and stat.S_ISREG(status.st_mode):
            # On Windows, a program that is reading it may keep us out. That must not undo a merge.
            with suppress(PermissionError):
                retry_if_in_use(partial(flush_file, long_path(root / path)))
    flush_folders([root, *(root / parent for path in paths for parent in parents(path))])


def _restore(git: Git, changes: dict[str, str]) -> None:
    """Takes back what a failed landing wrote. The user had no work in any of these files."""
    for path, letter in changes.items():
        if letter == "A" and file_status(git.work_tree, path):
            delete_file(git.work_tree / path)
            for parent in reversed(parents(path)):
                with suppress(OSError):  # It holds other files.
                    (git.work_tree / parent).rmdir()
    paths = [path for path, letter in changes.items() if letter not in "AS"]
    git.run("checkout-index", "-z", "--force", "--stdin", stdin=join_records(paths))
    _flush(git.work_tree, changes)
