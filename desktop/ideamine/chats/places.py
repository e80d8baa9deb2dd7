"""The project that a chat belongs to, also when its folder is gone or was never on this machine."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ideamine.base import projects
from ideamine.base.processes import output_of
from ideamine.chats.chat import Chat
from ideamine.chats.digest import Digest

_MOST_FILES, _MOST_NEIGHBOURS = 200, 200


@dataclass(frozen=True)
class Place:
    project: str
    files: list[str]
    """Those that were edited in it, relative to it."""


def place_of(digest: Digest, folder: str) -> Place:
    """`folder` is where it started."""
    chat, commits = digest.chat, [each for each, _ in digest.commits if each]
    paths = _absolute(list(digest.edited), folder)
    entered = _absolute([*digest.folders_entered, chat.last_folder or folder], folder)
    worked_at = [each for each in paths if not _is_claudes_own(each)] or [f"{e}/." for e in entered]
    start = _worked_in(chat, folder, worked_at, has_commits=bool(commits)) or folder
    project = projects.repository_of(start)
    if project == start and not os.path.exists(start):
        project = _beside(Path(start), chat.branch, commits) or project
    files = (_relative(path, start, project) for path in paths if not _is_claudes_own(path))
    return Place(project, list(dict.fromkeys(filter(None, files))))


def _worked_in(chat: Chat, folder: str, paths: Sequence[str], *, has_commits: bool) -> str | None:
    """The one repository below a plain folder in which it did all of its work."""
    inside = [each for each in paths if _below(each, folder) not in (None, ".")]
    if os.path.isdir(folder):
        found = {projects.repository_of(os.path.dirname(each)) for each in inside}
        is_plain = not projects.is_a_repository(projects.repository_of(folder))
        return (
            found.pop()
            if is_plain and len(found) == 1 and projects.is_a_repository(*found)
            else None
        )
    if chat.started_in_a_repository is False and (chat.branch or has_commits):
        heads = {(_below(each, folder) or "").partition("/")[::2] for each in inside}
        if all(rest for _, rest in heads) and len(names := {name for name, _ in heads}) == 1:
            return folder + ("\\" if "\\" in folder else "/") + names.pop()
    return None


def _beside(gone: Path, branch: str | None, commits: Sequence[str]) -> str | None:
    """The repository of a deleted worktree that lay beside it, if one still has a trace of it."""
    found = [str(each) for each in _neighbours(gone) if _knows(each, gone, branch, commits)]
    return found[0] if len(found) == 1 else None


def _neighbours(gone: Path) -> Iterator[Path]:
    for parent in gone.parents[:2] if gone.is_absolute() else ():
        with suppress(OSError, ValueError):
            names = sorted(os.listdir(parent))[:_MOST_NEIGHBOURS]
            yield from (parent.resolve() / n for n in names if os.path.isdir(parent / n / ".git"))


def _knows(repository: Path, gone: Path, branch: str | None, commits: Sequence[str]) -> bool:
    git = repository / ".git"
    with suppress(OSError):
        links = (os.fsdecode(link.read_bytes()).strip() for link in git.glob("worktrees/*/gitdir"))
        if any(Path(link).parent == gone for link in links):
            return True
    is_named_after_it = any(part.startswith(repository.name) for part in gone.parts[-2:])
    # Any repository has a `main`, and two may have a `fix/rates`.
    if not (branch and re.fullmatch(r"\w[\w.]*[/-][\w./-]+", branch)):
        branch = None
    is_named_after_it = is_named_after_it or bool(branch and gone.name in branch.replace("/", "-"))
    if branch and is_named_after_it and os.path.isfile(git / "refs" / "heads" / branch):
        return True
    names = [*([branch] if branch else []), *commits[-1:]] if is_named_after_it else []
    verify = ["git", f"--git-dir={git}", "rev-parse", "--verify", "--quiet"]
    return any(output_of([*verify, f"{name}^{{commit}}"], timeout=2) for name in names)


def _relative(path: str, start: str, project: str) -> str | None:
    """A file of a worktree has the name that it has in the repository."""
    if os.path.isdir(parent := os.path.dirname(path)) and (
        checkout := projects.checkout_of(parent)
    ):
        is_ours = projects.repository_of(checkout) == project
        return _below(os.path.realpath(path), checkout) if is_ours else None
    worktree = projects.IN_A_WORKTREE.match(path)
    if start != project and (worktree or not _below(start, project)) and _below(path, start):
        return _below(path, start)
    return _below(path, worktree[0] if worktree and worktree[1] == project else project)


def _below(path: str, folder: str) -> str | None:
    """With forward slashes. Both may come from another operating system."""
    path, folder = (each.replace("\\", "/") for each in (path, folder))
    rest = path.removeprefix(folder.rstrip("/") + "/")
    return rest if rest != path and not rest.startswith("../") else None


def _absolute(paths: list[str], folder: str) -> list[str]:
    is_absolute = re.compile(r"[/\\~]|\w:").match
    return [each if is_absolute(each) else f"{folder}/{each}" for each in paths[-_MOST_FILES:]]


def _is_claudes_own(path: str) -> bool:
    return bool(re.search(r"[/\\]\.claude[/\\](?:plans|projects|todos)[/\\]", path))
