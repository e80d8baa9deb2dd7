"""What counts as one project: a repository with its subfolders and worktrees, or a plain folder."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain
from pathlib import Path

from ideamine.base.files import read_text
from ideamine.base.processes import output_of

IN_A_WORKTREE = re.compile(r"(.+?)[/\\](?:\.claude[/\\]worktrees|\.worktrees?)[/\\][^/\\]+")
"""Where worktrees are put by custom. The first group is the repository."""

_A_HOME = re.compile(r"(?:\w:)?[/\\](?:(?:Users|home)[/\\][^/\\]+|root)")


def project_of(folder: str) -> str:
    """A folder that does not exist on this machine is a project as it is written."""
    if not (os.path.isabs(folder) and os.path.isdir(folder)):
        return folder
    start = Path(folder).resolve()
    return str(_main_worktree(checkout) if (checkout := _nearest_checkout(start)) else start)


def repository_of(folder: str) -> str:
    """The project for memory. A submodule, and a folder that is gone, count for what holds them.

    An idea stays with its submodule, since that is where it is built and committed.
    """
    if checkout := checkout_of(folder):
        main = _main_worktree(Path(checkout))
        return checkout_of(str(main)) or str(main) if ".git" in main.parent.parts else str(main)
    by_custom = None if os.path.isdir(folder) else IN_A_WORKTREE.match(folder)
    if by_custom and not (_A_HOME.fullmatch(by_custom[1]) or Path(by_custom[1]) == Path.home()):
        return project_of(by_custom[1])
    return project_of(folder)


def checkout_of(folder: str) -> str | None:
    """The top of the clone or worktree that it lies or lay in, and not that of a submodule."""
    if not os.path.isabs(folder) or "\0" in folder:
        return None
    checkout = _nearest_checkout(Path(os.path.realpath(folder)))
    while (
        checkout
        and (outer := _nearest_checkout(checkout.parent))
        and _has_submodule(outer, checkout)
    ):
        checkout = outer
    return str(checkout) if checkout else None


def branch_at(folder: str) -> str | None:
    if not (os.path.isdir(folder) and (checkout := _nearest_checkout(Path(folder).resolve()))):
        return None
    with suppress(OSError):
        git = checkout / ".git" if (checkout / ".git").is_dir() else _private_folder(checkout)
        head = read_text(git / "HEAD", errors="replace")
        return head.strip().partition("ref: refs/heads/")[2] or None
    return None


def is_a_repository(project: str) -> bool:
    return os.path.exists(os.path.join(project, ".git"))


def _nearest_checkout(start: Path) -> Path | None:
    holders = (each for each in chain([start], start.parents) if is_a_repository(str(each)))
    if not (found := next(holders, None)):
        return None
    # A repository of dotfiles in the home folder would swallow every plain folder below it.
    home = Path.home().resolve()
    return None if start.is_relative_to(home) and home.is_relative_to(found) else found


def _has_submodule(outer: Path, inner: Path) -> bool:
    path = re.escape(os.fsencode(inner.relative_to(outer).as_posix()))
    with suppress(OSError):
        listed = (outer / ".gitmodules").read_bytes()
        return inner != outer and bool(
            re.search(rb'(?m)^\s*path\s*=\s*"?%b/?"?\s*$' % path, listed)
        )
    return False


def can_be_built_in(folder: str) -> bool:
    """A shell starts in the home folder and an app in the root, and neither is a project."""
    return Path(folder).resolve() not in (Path.home().resolve(), Path(folder).resolve().parent)


def _main_worktree(checkout: Path) -> Path:
    """Read from git's own files, since running git would cost more than a whole capture."""
    try:
        private = _private_folder(checkout)
        common = (private / os.fsdecode((private / "commondir").read_bytes()).strip()).resolve()
    except OSError:
        return checkout  # An ordinary clone or a submodule.
    return common.parent if common.name.startswith(".") else common


def _private_folder(worktree: Path) -> Path:
    link = os.fsdecode((worktree / ".git").read_bytes())
    return worktree / link.removeprefix("gitdir:").strip()


def repository_marks(project: str) -> set[str]:
    """What a repository takes along when it moves: its first commit, its origin and its age."""
    git = Path(project, ".git")
    if not os.path.isdir(git):
        return set()
    roots = output_of(["git", f"--git-dir={git}", "rev-list", "--max-parents=0", "HEAD"], timeout=1)
    marks = {f"commit:{root}" for root in (roots or "").split()}
    origin = output_of(["git", f"--git-dir={git}", "config", "remote.origin.url"], timeout=1) or ""
    # The same for SSH and HTTPS, and with no password in it.
    if address := re.match(
        r"(?:\w+://)?(?:[^/]*@)?([\w.-]{2,})(?::\d+)?[:/]+(\S+?)(?:\.git)?/?$", origin
    ):
        marks.add(f"origin:{address[1]}/{address[2]}".lower())
    if (description := git / "description").exists():
        marks.add(f"made:{description.stat().st_mtime_ns}")
    return marks


def project_name(project: str, depth: int = 1) -> str:
    """The last `depth` parts of a path, which may come from another operating system."""
    return "/".join(re.split(r"[\\/]+", project.rstrip("\\/"))[-depth:]) or project


def project_names(projects: Iterable[str]) -> dict[str, str]:
    """The shortest name that tells each project from the others."""
    names: dict[str, str] = {}
    unnamed = set(projects)
    for depth in (1, 2, 3):
        uses = Counter(project_name(project, depth) for project in unnamed)
        names |= {p: name for p in unnamed if uses[name := project_name(p, depth)] == 1}
        unnamed -= names.keys()
    return names | {project: project for project in unnamed}
