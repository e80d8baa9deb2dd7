"""Reads a repository's status and log. Without git or a repository, the results are empty."""

from dataclasses import dataclass, field
from pathlib import Path

from ideamine.base.clock import parse_foreign_time
from ideamine.base.processes import command_output

# Bounds one read of the log.
_MAX_COMMITS = 200
_TIMEOUT_SECONDS = 5
# In a repository that does not name its default branch, the first of these that exists is that.
_USUAL_DEFAULT_BRANCHES = ("main", "master", "trunk", "develop")


@dataclass(frozen=True)
class GitStatus:
    """The checked-out branch and commit, and the paths that are modified or untracked."""

    branch: str | None = None
    head: str | None = None
    changed: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Commit:
    id: str
    authored: str
    """The author date, which survives an amend and a rebase. The id does not."""
    message: str

    @property
    def line(self) -> str:
        """The short id and the subject, as in `git log --oneline`."""
        subject = self.message.splitlines()[0] if self.message else ""
        return f"{self.id[:8]} {subject}"


def read_status(folder: str) -> GitStatus:
    """Returns the status of the repository that contains `folder`."""
    headers = {}
    modified = []
    untracked = []
    for record in _git(folder, "status", "--porcelain=v2", "--branch", "--no-renames", "-z"):
        if record.startswith("# "):
            _, key, value = record.split(" ", 2)
            # Git writes "(detached)" for no branch, and "(initial)" for no commit.
            if not value.startswith("("):
                headers[key] = value
        elif record.startswith("1 "):
            modified.append(record.split(" ", 8)[-1])  # The path follows eight fields.
        elif record.startswith("u "):
            modified.append(record.split(" ", 10)[-1])  # A file with a conflict has ten.
        elif record.startswith("? "):
            untracked.append(record.removeprefix("? "))
    return GitStatus(headers.get("branch.head"), headers.get("branch.oid"), modified + untracked)


def default_branch(folder: str) -> str | None:
    """Returns the local branch that work is merged into, or None if the repository has none."""
    branches = _branches(folder)
    for name in _default_branch_names(folder, branches):
        if f"refs/heads/{name}" in branches:
            return name
    return None


def own_commits(folder: str, *revisions: str) -> list[Commit]:
    """Returns the user's commits among those that `git log` selects, the oldest first.

    A colleague's are left out, since their ideas have other numbers.
    """
    email = "".join(_git(folder, "config", "-z", "user.email"))
    options = ("-z", "--reverse", "--no-show-signature", "--format=%H%n%aI%n%ae%n%B")
    commits = []
    for record in _git(folder, "log", "-n", str(_MAX_COMMITS), *options, *revisions, "--"):
        sha, authored, author, message = record.split("\n", 3)
        if not email or author.lower() == email.lower():
            commits.append(Commit(sha, parse_foreign_time(authored) or "", message.strip()))
    return commits


def head_change_time(repository: str) -> int:
    """Returns when HEAD last moved in any worktree, in nanoseconds, without starting git."""
    git_dir = Path(repository, ".git")
    reflogs = (git_dir / "logs" / "HEAD", *git_dir.glob("worktrees/*/logs/HEAD"))
    return max((log.stat().st_mtime_ns for log in reflogs if log.is_file()), default=0)


def _branches(folder: str) -> dict[str, str]:
    """Returns the full names of the local and remote branches, each with the one it stands for."""
    columns = "--format=%(refname) %(symref)"  # No name has a space or a line break.
    listing = "".join(_git(folder, "for-each-ref", columns, "refs/heads", "refs/remotes"))
    pairs = (line.partition(" ") for line in listing.split("\n") if line)
    return {name: target for name, _, target in pairs}


def _default_branch_names(folder: str, branches: dict[str, str]) -> list[str]:
    """Returns the names that the default branch may have, the likeliest first."""
    of_origin = branches.get("refs/remotes/origin/HEAD", "").removeprefix("refs/remotes/origin/")
    configured = "".join(_git(folder, "config", "-z", "init.defaultBranch"))
    return [name for name in (of_origin, configured, *_USUAL_DEFAULT_BRANCHES) if name]


def _git(folder: str, *arguments: str) -> list[str]:
    """Runs git and returns its NUL-separated records, or none if it fails."""
    path = Path(folder)
    if not any((ancestor / ".git").exists() for ancestor in (path, *path.parents)):
        return []
    # A lock could fail the user's own command, and a repository can name any program as monitor.
    options = ("--no-optional-locks", "-c", "core.fsmonitor=false")
    output = (
        command_output(["git", *options, "-C", folder, *arguments], timeout=_TIMEOUT_SECONDS) or ""
    )
    return [record for record in output.split("\0") if record]
