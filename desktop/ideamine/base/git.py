"""Asks git where a repository stands. Without git, or outside a repository, it knows nothing."""

from dataclasses import dataclass, field
from pathlib import Path

from ideamine.base.clock import read_time
from ideamine.base.processes import output_of


@dataclass(frozen=True)
class Position:
    branch: str | None = None
    head: str | None = None
    changed: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Commit:
    id: str
    authored: str
    """This outlasts an amend and a rebase, and the id does not."""
    message: str

    @property
    def line(self) -> str:
        return f"{self.id[:8]} {self.message.splitlines()[0] if self.message else ''}"


def position(folder: str) -> Position:
    records = _git(folder, "status", "--porcelain=v2", "--branch", "--no-renames", "-z")
    facts = dict(each.split(" ", 2)[1:] for each in records if each.startswith("# "))
    branch, head = (facts.get(key, "(none)") for key in ("branch.head", "branch.oid"))
    return Position(
        None if branch.startswith("(") else branch,
        None if head.startswith("(") else head,
        [each.split(" ", 8)[-1] for each in records if each.startswith("1 ")]
        + [each.removeprefix("? ") for each in records if each.startswith("? ")],
    )


def own_commits(folder: str, *which: str) -> list[Commit]:
    """The oldest first. A colleague's are left out, since their ideas have other numbers."""
    email = "".join(_git(folder, "config", "-z", "user.email"))
    shape = ("-z", "--reverse", "--no-show-signature", "--format=%H%n%aI%n%ae%n%B")
    records = (
        each.split("\n", 3) for each in _git(folder, "log", "-n", "200", *shape, *which, "--")
    )
    return [
        Commit(sha, read_time(authored) or "", message.strip())
        for sha, authored, author, message in records
        if not email or author.lower() == email.lower()
    ]


def last_moved(repository: str) -> int:
    """When one of its worktrees last changed its commit, without starting git."""
    top = Path(repository, ".git")
    logs = (top / "logs" / "HEAD", *top.glob("worktrees/*/logs/HEAD"))
    return max((log.stat().st_mtime_ns for log in logs if log.is_file()), default=0)


def _git(folder: str, *arguments: str) -> list[str]:
    if not any((each / ".git").exists() for each in (Path(folder), *Path(folder).parents)):
        return []
    # No lock, which would fail the user's own command. No monitor, which a repository can name.
    quietly = ("--no-optional-locks", "-c", "core.fsmonitor=false")
    output = output_of(["git", *quietly, "-C", folder, *arguments], timeout=5) or ""
    return list(filter(None, output.split("\0")))
