"""Measures and removes a build's folders without following a link, and knows which are ours."""

import json
import os
import re
import stat
from pathlib import Path
from typing import Any

from ideamine.base.disk import flush_folders
from ideamine.base.errors import Conflict
from ideamine.base.files import delete_file, long_path, retry_if_in_use, write_file
from ideamine.builds.repository.git import explaining_os_errors
from ideamine.builds.repository.locks import release_landing_locks, wait_for_our_git
from ideamine.builds.repository.paths import is_link, is_real_folder, walk

NOTE = "worktree.json"
"""Beside a worktree, where no model can write. It says that we made it, and for what repository."""
LITTER = "worktree-litter.json"
# The unit of `st_blocks`.
_BLOCK_BYTES = 512


def write_note(path: Path, note: dict[str, Any]) -> None:
    """Writes JSON in ASCII, which unlike `files.write_json` keeps file names that are not UTF-8."""
    write_file(path, json.dumps(note))


def read_note(path: Path) -> dict[str, Any]:
    """Reads what `write_note` wrote. A missing note is empty."""
    try:
        return dict(json.loads(path.read_bytes()))
    except FileNotFoundError:
        return {}
    except ValueError:
        raise Conflict(f"{path} is damaged. Delete {path.parent}, and retry the build.") from None


def record_name(build_folder: Path) -> str:
    """Returns the name of a build's worktree in git's `worktrees` folder."""
    return "ideamine-" + re.sub(r"[^A-Za-z0-9-]", "_", build_folder.name)


@explaining_os_errors()
def remove_tree(folder: Path) -> None:
    """Removes whatever is at the path, even if it is read-only. Of a link, only the link goes."""
    # No recursion, since a tree can be deeper than Python's stack.
    waiting = [long_path(folder)]
    emptied = []
    while waiting:
        path = waiting.pop()
        if is_real_folder(path):
            if not os.access(path, os.R_OK | os.W_OK | os.X_OK) or os.name == "nt":
                path.chmod(stat.S_IRWXU)
            waiting.extend(path.iterdir())
            emptied.append(path)
        elif os.path.lexists(path):
            # Only Windows refuses to delete a read-only file.
            if os.name == "nt" and not is_link(path.lstat()):
                path.chmod(stat.S_IWRITE)
            delete_file(path)
    for path in reversed(emptied):
        retry_if_in_use(path.rmdir)


def size_on_disk(folder: Path) -> int:
    """Returns the bytes that the files of a folder take. A file with several names counts once."""
    sizes = {}
    for path, status in walk(long_path(folder)):
        blocks = getattr(status, "st_blocks", None)  # Windows does not say.
        size = status.st_size if blocks is None else blocks * _BLOCK_BYTES
        sizes[status.st_ino or path] = size
    return sum(sizes.values())


def remove_worktree(folder: Path, git_dir: Path) -> None:
    """Removes a worktree of ours and git's record of it. Raises Conflict for any other folder."""
    note = folder.with_name(NOTE)
    if os.path.lexists(folder) and not note.is_file():
        raise Conflict(f"ideamine did not make {folder}, and leaves it alone. Move it away.")
    name = record_name(folder.parent)
    record = git_dir / "worktrees" / name
    if (record / "index.lock").exists():
        wait_for_our_git(record)  # It may still be writing files.
    # Git overlooks a record without this file, but stumbles over one that lacks another.
    remove_tree(record / "gitdir")
    flush_folders([record])
    remove_tree(record)
    remove_tree(folder)
    remove_tree(folder.with_name(name))  # Where the worktree is while it is being made.
    remove_tree(folder.with_name(LITTER))
    flush_folders([record.parent, folder.parent])
    remove_tree(note)  # Last, so that a removal that was cut short may go on.


@explaining_os_errors()
def remove_orphan(build_folder: Path) -> None:
    """Removes the worktree of a build whose row is gone, if a note says that we made one."""
    if not is_real_folder(build_folder):
        return
    note = read_note(build_folder / NOTE)
    if note:
        remove_worktree(build_folder / Path(note["folder"]).name, Path(note["git_dir"]))
        release_landing_locks(Path(note["git_dir"]))
