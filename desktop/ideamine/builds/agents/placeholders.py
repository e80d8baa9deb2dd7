"""Removes what the programs' sandboxes leave in a worktree.

To keep a command from making `.bashrc` or `.claude/settings.json`, a sandbox mounts something
over that name, for which it needs an empty file or folder. A kill leaves those behind.
"""

import stat
from contextlib import suppress
from pathlib import Path

from ideamine.base import files

_FOLDERS = (".agents", ".aws", ".claude", ".codex")
# Where Claude Code drafts a file before it moves it into place.
_DRAFTS = ".cc-writes"


def remove(worktree: Path) -> None:
    """Removes the placeholders, and follows no link."""
    candidates = list(worktree.glob(".*"))
    claude = worktree / ".claude"
    if claude.is_dir() and not claude.is_symlink():
        with suppress(OSError):
            candidates += claude.iterdir()
            files.delete_folder(claude / _DRAFTS)  # It refuses a link.
    for path in candidates:
        with suppress(OSError):
            if _is_placeholder(path):
                files.delete_file(path)
    for name in _FOLDERS:
        with suppress(OSError):  # It is missing, or holds something.
            (worktree / name).rmdir()


def _is_placeholder(path: Path) -> bool:
    """Tells by the mode, since the names change between versions. Git makes no file read-only."""
    status = path.lstat()
    return stat.S_ISREG(status.st_mode) and not status.st_size and not status.st_mode & stat.S_IWUSR
