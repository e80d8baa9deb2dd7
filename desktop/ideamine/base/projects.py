"""What counts as one project: a repository with its subfolders and worktrees, or a plain folder."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from ideamine.base.files import read_text
from ideamine.base.processes import command_output

WORKTREE_PATH = re.compile(r"(.+?)[/\\](?:\.claude[/\\]worktrees|\.worktrees?)[/\\][^/\\]+")
"""The usual places of worktrees, as in `app/.claude/worktrees/fix`. Group 1 is the repository."""

# A user's home on any system: "/home/ann", "/root", "C:\Users\ann".
_USER_HOME = re.compile(r"(?:\w:)?[/\\](?:(?:Users|home)[/\\][^/\\]+|root)")
# The host and the path of "git@host:ann/app.git" and of "https://token@host/ann/app" alike.
_REMOTE_URL = re.compile(r"(?:\w+://)?(?:[^/]*@)?([\w.-]{2,})(?::\d+)?[:/]+(\S+?)(?:\.git)?/?$")


def project_of(folder: str) -> str:
    """Returns the project of an idea: the main worktree of the nearest repository, or the folder.

    A folder that does not exist on this machine is returned as it is written.
    """
    if not (os.path.isabs(folder) and os.path.isdir(folder)):
        return folder
    start = Path(folder).resolve()
    if checkout := _nearest_checkout(start):
        return str(_main_worktree(checkout))
    return str(start)


def repository_of(folder: str) -> str:
    """Returns the project of a memory. A submodule or deleted folder counts for its repository.

    An idea, by contrast, stays with its submodule, since that is where it is built and committed.
    """
    if checkout := checkout_of(folder):
        main = _main_worktree(Path(checkout))
        # The worktree of a submodule leads into the outer repository's .git/modules.
        if ".git" in main.parent.parts:
            return checkout_of(str(main)) or str(main)
        return str(main)
    # Of a worktree that was deleted, only the path is left to go by.
    if not os.path.isdir(folder):
        match = WORKTREE_PATH.match(folder)
        if match and not _is_user_home(match[1]):
            return project_of(match[1])
    return project_of(folder)


def checkout_of(folder: str) -> str | None:
    """Returns the top of the clone or worktree around a folder, which may have been deleted.

    For a folder in a submodule, that is the top of the outermost superproject.
    """
    if not os.path.isabs(folder) or "\0" in folder:
        return None
    checkout = _nearest_checkout(Path(os.path.realpath(folder)))
    if not checkout:
        return None
    while True:
        outer = _nearest_checkout(checkout.parent)
        if not outer or not _has_submodule(outer, checkout):
            return str(checkout)
        checkout = outer


def branch_at(folder: str) -> str | None:
    """Returns the branch that is checked out around a folder, without starting git."""
    if not os.path.isdir(folder):
        return None
    checkout = _nearest_checkout(Path(folder).resolve())
    if not checkout:
        return None
    try:
        git_dir = checkout / ".git"
        if not git_dir.is_dir():
            git_dir = _linked_git_dir(checkout)
        head = read_text(git_dir / "HEAD", errors="replace")
    except OSError:
        return None
    return head.strip().partition("ref: refs/heads/")[2] or None


def is_a_repository(project: str) -> bool:
    """Returns whether the folder is itself the top of a clone, a worktree or a submodule."""
    return os.path.exists(os.path.join(project, ".git"))


def can_be_built_in(folder: str) -> bool:
    """Returns False for the user's home and the root, where shells and apps merely start."""
    path = Path(folder).resolve()
    return path not in (Path.home().resolve(), path.parent)


def repository_fingerprints(project: str) -> set[str]:
    """Returns fingerprints that identify a repository after a move: root commits, origin, age."""
    git_dir = Path(project, ".git")
    if not os.path.isdir(git_dir):
        return set()
    git = ["git", f"--git-dir={git_dir}"]
    roots = command_output([*git, "rev-list", "--max-parents=0", "HEAD"], timeout=1) or ""
    fingerprints = {f"commit:{root}" for root in roots.split()}
    origin = command_output([*git, "config", "remote.origin.url"], timeout=1) or ""
    # The same for SSH and HTTPS, and with no password in it.
    if address := _REMOTE_URL.match(origin):
        fingerprints.add(f"origin:{address[1]}/{address[2]}".lower())
    # Git writes this file when it creates the repository, and not again.
    description = git_dir / "description"
    if description.exists():
        fingerprints.add(f"made:{description.stat().st_mtime_ns}")
    return fingerprints


def project_name(project: str, depth: int = 1) -> str:
    """Returns the last `depth` parts of a path, which may come from another operating system."""
    parts = re.split(r"[\\/]+", project.rstrip("\\/"))
    return "/".join(parts[-depth:]) or project


def project_names(projects: Iterable[str]) -> dict[str, str]:
    """Maps each project to its shortest unique name: up to three parts, or else its full path."""
    names: dict[str, str] = {}
    unnamed = set(projects)
    for depth in (1, 2, 3):
        candidates = {project: project_name(project, depth) for project in unnamed}
        uses = Counter(candidates.values())
        for project, name in candidates.items():
            if uses[name] == 1:
                names[project] = name
        unnamed -= names.keys()
    return names | {project: project for project in unnamed}


def _is_user_home(folder: str) -> bool:
    return bool(_USER_HOME.fullmatch(folder)) or Path(folder) == Path.home()


def _nearest_checkout(start: Path) -> Path | None:
    """Returns the first folder at or above `start` that has a `.git`."""
    for folder in chain([start], start.parents):
        if is_a_repository(str(folder)):
            # A repository of dotfiles in the home folder would swallow every plain folder below it.
            home = Path.home().resolve()
            if start.is_relative_to(home) and home.is_relative_to(folder):
                return None
            return folder
    return None


def _has_submodule(outer: Path, inner: Path) -> bool:
    """Returns whether `.gitmodules` in `outer` has the line `path = …` for `inner`."""
    path = re.escape(os.fsencode(inner.relative_to(outer).as_posix()))
    try:
        gitmodules = (outer / ".gitmodules").read_bytes()
    except OSError:
        return False
    if inner == outer:  # The root is its own parent.
        return False
    return bool(re.search(rb'(?m)^\s*path\s*=\s*"?%b/?"?\s*$' % path, gitmodules))


def _main_worktree(checkout: Path) -> Path:
    """Returns the repository that a linked worktree belongs to, or else the checkout itself.

    It reads git's own files, since running git would cost more than a whole capture.
    """
    try:
        git_dir = _linked_git_dir(checkout)
        link = os.fsdecode((git_dir / "commondir").read_bytes())
        common_dir = (git_dir / link.strip()).resolve()
    except OSError:
        return checkout  # An ordinary clone or a submodule.
    if common_dir.name.startswith("."):  # "app/.git" or "app/.bare"
        return common_dir.parent
    return common_dir  # A bare repository, such as "app.git".


def _linked_git_dir(worktree: Path) -> Path:
    """Follows the `.git` file of a worktree or submodule. Raises OSError for an ordinary clone."""
    link = os.fsdecode((worktree / ".git").read_bytes())
    return worktree / link.removeprefix("gitdir:").strip()
