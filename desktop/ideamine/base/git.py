"""Reads a repository's status, branches and log. With no git or repository, results are empty."""

import os
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ideamine.base.clock import parse_foreign_time
from ideamine.base.processes import command_output

# Bounds one read of the log.
_MAX_COMMITS = 200
_TIMEOUT_SECONDS = 5
# If a git hook has started us, these name its repository, whichever folder we ask about.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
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
    def subject(self) -> str:
        return self.message.splitlines()[0] if self.message else ""

    @property
    def line(self) -> str:
        """The short id and the subject, as in `git log --oneline`."""
        return f"{self.id[:8]} {self.subject}"


@dataclass(frozen=True)
class _Branch:
    tip: str
    stands_for: str
    """For one such as origin/HEAD, the full name of the branch that it names."""
    upstream: str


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


def default_branch_tips(folder: str) -> list[str]:
    """Returns the last commit of the default branch, here and as last fetched from its remote.

    A clone that has no local copy of that branch still has the remote's.
    """
    branches = _branches(folder)
    for name in _default_branch_names(folder, branches):
        copies = [f"refs/heads/{name}", f"refs/remotes/origin/{name}"]
        local = branches.get(copies[0])
        if local and local.upstream.endswith(f"/{name}"):  # The remote may have another name.
            copies.append(local.upstream)
        tips = {branches[copy].tip for copy in copies if copy in branches}
        if tips:
            return sorted(tips)
    return []


def local_branches(folder: str, *, containing: Collection[str] = ()) -> dict[str, str]:
    """Returns each local branch's last commit by its full name.

    With `containing`, only the branches that have one of those commits.
    """
    filters = [f"--contains={commit}" for commit in containing]
    branches = _branches(folder, *filters)
    return {name: each.tip for name, each in branches.items() if name.startswith("refs/heads/")}


def remote_urls(folder: str) -> dict[str, str]:
    """Returns the URL that each remote is fetched from, by its name."""
    rows = "".join(_git(folder, "remote", "--verbose"))
    return dict(re.findall(r"(?m)^(\S+)\t(.+) \(fetch\)", rows))


def remote_settings(folder: str) -> dict[str, str]:
    """Returns the settings `remote.NAME.KEY`."""
    records = _git(folder, "config", "-z", "--get-regexp", r"^remote\.")
    return {key: value for key, _, value in (record.partition("\n") for record in records)}


def own_commits(folder: str, *revisions: str) -> list[Commit]:
    """Returns the user's commits among those that `git log` selects, the oldest first.

    A colleague's are left out, since their ideas have other numbers. A `--grep` is plain text in
    any case, and a revision that the repository lacks selects nothing.
    """
    email = "".join(_git(folder, "config", "-z", "user.email"))
    options = ["-z", "--reverse", "--no-show-signature", "--format=%H%n%aI%n%B", "--ignore-missing"]
    options += ["--fixed-strings", "--regexp-ignore-case", "-n", str(_MAX_COMMITS)]
    if email:
        options += ["--no-use-mailmap", f"--author=<{email}>"]
    commits = []
    for record in _git(folder, "log", *options, *revisions, "--"):
        sha, authored, message = record.split("\n", 2)
        commits.append(Commit(sha, parse_foreign_time(authored) or "", message.strip()))
    return commits


def changed_files(folder: str, *commits: str) -> list[str]:
    """Returns the paths that a commit changes, or that differ between two, from the top folder."""
    return _git(
        folder, "diff-tree", "-r", "-z", "--root", "--no-commit-id", "--name-only", *commits
    )


def was_squashed(folder: str, tip: str, *, into: Sequence[str], since: Sequence[str]) -> bool:
    """Returns whether one commit makes just the changes of the branch that ends at `tip`.

    It is looked for in the history of the commits `into`, leaving out that of the commits `since`.
    """
    base = "".join(_git(folder, "merge-base", tip, *into)).strip()
    paths = changed_files(folder, base, tip) if base else []
    if not paths:
        return False
    options = ["-z", "--format=%H", "--no-show-signature", "--no-merges", "--ignore-missing"]
    # A commit that names an idea says itself what it is about, whatever it changes.
    options += ["--invert-grep", "--grep=IDEA-"]
    revisions = ("-n", str(_MAX_COMMITS), *into, "--not", base, *since)
    for commit in _git(folder, "log", *options, *revisions, "--", f":(top,literal){paths[0]}"):
        if changed_files(folder, commit) != paths:
            continue
        changes = _changed_lines(folder, base, tip)
        if changes and changes == _changed_lines(folder, commit):
            return True
    return False


def branches_stamp(repository: str) -> int:
    """Returns a number that changes when a branch or a HEAD moves, without starting git.

    It is 0 if the repository is gone.
    """
    git_dir = Path(repository, ".git")
    paths = [git_dir / "logs" / "HEAD", *git_dir.glob("worktrees/*/logs/HEAD")]
    paths += [git_dir / "packed-refs", git_dir / "reftable"]
    # git moves a branch by renaming a file, which changes the time of its folder.
    for kind in ("heads", "remotes"):
        paths += [Path(folder) for folder, _, _ in os.walk(git_dir / "refs" / kind)]
    stamp = 0
    for path in paths:
        with suppress(OSError):
            stamp += path.stat().st_mtime_ns
    return stamp


def _changed_lines(folder: str, *commits: str) -> list[str]:
    """Returns the lines that a commit adds and deletes, or that differ between two.

    Line numbers are left out, since other commits shift them.
    """
    options = ("-r", "--unified=0", "--binary", "--no-commit-id")
    patch = "".join(_git(folder, "diff-tree", *options, *commits))
    return [line for line in patch.split("\n") if line and not line.startswith(("@@", "index "))]


def _branches(folder: str, *filters: str) -> dict[str, _Branch]:
    """Returns the local and the remote branches by their full names."""
    # No name has a space or a line break.
    columns = "--format=%(refname) %(objectname) %(symref) %(upstream)"
    listing = _git(folder, "for-each-ref", columns, *filters, "refs/heads", "refs/remotes")
    rows = (line.split(" ") for line in "".join(listing).split("\n") if line)
    return {name: _Branch(*rest) for name, *rest in rows}


def _default_branch_names(folder: str, branches: dict[str, _Branch]) -> list[str]:
    """Returns the names that the default branch may have, the likeliest first."""
    names = []
    if head := branches.get("refs/remotes/origin/HEAD"):
        names.append(head.stands_for.removeprefix("refs/remotes/origin/"))
    names += _git(folder, "config", "-z", "init.defaultBranch")
    return [*names, *_USUAL_DEFAULT_BRANCHES]


def _git(folder: str, *arguments: str) -> list[str]:
    """Runs git and returns its NUL-separated records, or none if it fails."""
    path = Path(folder)
    if not any((ancestor / ".git").exists() for ancestor in (path, *path.parents)):
        return []
    # A lock could fail the user's own command, and a repository can name any program as monitor.
    options = ("--no-optional-locks", "-c", "core.fsmonitor=false")
    env = {name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES}
    command = ["git", *options, "-C", folder, *arguments]
    output = command_output(command, timeout=_TIMEOUT_SECONDS, env=env) or ""
    return [record for record in output.split("\0") if record]
