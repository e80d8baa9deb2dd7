"""The user's repository: its branches, and how a build's commit joins them."""

import itertools
import os
import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

from ideamine.base.disk import flush_tree
from ideamine.base.errors import Conflict
from ideamine.base.git import default_branch
from ideamine.builds.repository import refs
from ideamine.builds.repository.folders import remove_tree
from ideamine.builds.repository.git import (
    Git,
    complaint,
    explaining_os_errors,
    locate,
    split_records,
)
from ideamine.builds.repository.instructions import read_instructions
from ideamine.builds.repository.landing import fast_forward_checkout, move_branch
from ideamine.builds.repository.locks import release_dead_lock
from ideamine.builds.repository.paths import as_text

# Letters of the title in a branch's name. Even at four bytes each, it fits a file name.
_MAX_SLUG = 40


class BaseMoved(Conflict):
    """The branch has other commits than when the build was combined with it."""


@dataclass(frozen=True)
class Combined:
    """A build together with its base. With conflicts, only a tree with their markers exists."""

    commit: str | None
    tree: str
    conflicts: list[str]


class Repository:
    """Only `land` changes the user's files, index or branches."""

    def __init__(self, project: Path) -> None:
        """Raises Conflict unless `project` is the top folder of a checkout."""
        self.project = Path(os.path.realpath(project))
        self._own_git_dir, self.git_dir = locate(self.project)
        self.project_git = Git.at(self._own_git_dir, self.project)
        """Git in the user's checkout."""
        # With no files and no index, it finds no `.gitattributes`, which could hide a diff.
        git = replace(self.project_git, work_tree=self.git_dir, index=self.git_dir / "no-index")
        self.git = git.with_settings({"core.attributesFile": os.devnull, "attr.tree": ""})
        """Git for commits and refs alone."""

    def default_branch(self) -> str:
        """Returns the local branch that builds start from and are merged into."""
        branches = self._branches()
        name = default_branch(str(self.project))
        if name in branches:
            return name
        current = self.git.current_branch()
        if current in branches:
            return current
        if not branches:
            raise Conflict(f"{self.project} has no branch with a commit. Make a first commit.")
        raise Conflict(f"{self.project} has no default branch. Check out the one to build on.")

    def tip(self, branch: str) -> str | None:
        """Returns the commit of a local branch, or None if there is no such branch."""
        return self.git.tip(branch)

    def is_ancestor(self, a: str, b: str) -> bool:
        """Returns whether commit `a` is `b`, or is in its history."""
        return self.git.run("merge-base", "--is-ancestor", a, b, accept=(0, 1)).returncode == 0

    def differs(self, a: str, b: str) -> bool:
        """Returns whether two commits hold other files."""
        return len(set(self.git.line("rev-parse", f"{a}^{{tree}}", f"{b}^{{tree}}").split())) > 1

    def is_merged(self, commit: str, branch: str) -> bool:
        """Returns whether a commit is in a local branch or in that branch's upstream."""
        if self.git.run("cat-file", "-e", commit, accept=(0, 1)).returncode:
            return False  # Git has collected it as garbage.
        ref = f"refs/heads/{branch}"
        names = {ref, *self.git.line("for-each-ref", "--format=%(upstream)", ref).split()}
        holders = self.git.line("for-each-ref", "--format=%(refname)", "--contains", commit, *names)
        return not names.isdisjoint(holders.split("\n"))

    def free_branch_name(self, number: int, title: str, taken: Collection[str]) -> str:
        """Returns a name such as `ideamine/12-cache-the-price-list` that no branch has."""
        # A remote's too, or a push would meet it. Some file systems do not tell cases apart.
        lines = self.git.line("for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes")
        known = re.findall(r"^refs/(?:heads|remotes/[^/\n]+)/(.+)$", lines, re.MULTILINE)
        used = {name.casefold() for name in (*known, *taken)}
        # A branch cannot also be a folder of branches.
        prefix = "ideamine-" if "ideamine" in used else "ideamine/"
        stem = f"{prefix}{number}-{_slug(title)}".rstrip("-")
        names = itertools.chain([stem], (f"{stem}-{n}" for n in itertools.count(2)))
        return next(
            name
            for name in names
            if not any(f"{other}/".startswith(f"{name.casefold()}/") for other in used)
        )

    @explaining_os_errors()
    def delete_branch(self, branch: str, expected_tip: str) -> bool:
        """Deletes a branch that is still at that tip and not in use. Returns whether it did."""
        if self.tip(branch) != expected_tip or self._checkouts(branch) or self._is_rebased(branch):
            return False
        self.unlock_branch(branch)
        refs.delete_branch(self.git, self.git_dir, branch, expected_tip)
        return True

    def remove_locks_from_before_boot(self, branch: str) -> None:
        """Removes the locks that a power cut has left while a branch was being changed."""
        refs.remove_locks_from_before_boot(self.git, self.git_dir, branch)

    def unlock_branch(self, branch: str) -> None:
        """Removes the lock that a killed git has left on a build's branch."""
        if branch.startswith(("ideamine/", "ideamine-")):
            remove_tree(self.git_dir / "refs" / "heads" / f"{branch}.lock")

    @explaining_os_errors()
    def instructions(self, commit: str) -> dict[str, str]:
        """Returns the project's instructions by path: the commit's, and the user's own."""
        return read_instructions(self.project_git, commit, self.project)

    def combine(self, base: str, tip: str, message: str) -> Combined:
        """Merges a build's tip into its base, and touches no ref."""
        if self.is_ancestor(base, tip):
            return Combined(tip, self.git.line("rev-parse", f"{tip}^{{tree}}"), [])
        # The user's own attributes count, such as `merge=union` for a changelog.
        attributes = str(self.project / ".gitattributes")
        git = self.git.with_settings({"core.attributesFile": attributes})
        options = ("--write-tree", "-z", "--name-only", "--no-messages")
        result = git.run("merge-tree", *options, base, tip, accept=(0, 1))
        if not result.stdout:  # It also ends with 1 if it does not know a commit.
            raise Conflict(f"git cannot merge the build: {complaint(result)}\nBuild it again.")
        tree, *conflicts = split_records(result.stdout)
        commit = None if result.returncode else self.git.commit_tree(tree, [base, tip], message)
        flush_tree(self.git_dir)  # The build is about to name the new objects.
        return Combined(commit, tree, [] if commit else [as_text(p) for p in conflicts if p])

    @explaining_os_errors()
    def land(self, commit: str, branch: str, expected_tip: str) -> None:
        """Fast-forwards a branch, along with its checkout. Raises BaseMoved or Conflict.

        The user's uncommitted work stays. If it is in the way, nothing changes.
        """
        tip = self.tip(branch)
        checkouts = [self._git_in(folder, branch) for folder in self._checkouts(branch)]
        if tip != expected_tip:
            for git in checkouts:
                release_dead_lock(git.git_dir)
        if tip and self.is_ancestor(commit, tip):
            return
        if tip != expected_tip:
            raise BaseMoved(f"{branch} has changed since the build was checked. Merge it again.")
        if not self.is_ancestor(expected_tip, commit):
            raise BaseMoved(f"The build lacks the latest commits of {branch}. Merge it again.")
        if self._is_rebased(branch):
            raise Conflict(f"A rebase of {branch} is under way. Finish or abort it, then merge.")
        if len(checkouts) > 1:
            folders = " and ".join(str(git.work_tree) for git in checkouts)
            raise Conflict(f"{branch} is checked out in {folders}. Keep it in one, then merge.")
        try:
            if checkouts:
                fast_forward_checkout(checkouts[0], self.git_dir, branch, expected_tip, commit)
            else:
                move_branch(self.git, self.git_dir, branch, expected_tip, commit)
        except Conflict as error:
            if self.tip(branch) != expected_tip:
                raise BaseMoved(f"{branch} has just changed. Merge the build again.") from error
            raise

    def _branches(self) -> set[str]:
        names = self.git.line("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads")
        return set(names.split("\n")) - {""}

    def _checkouts(self, branch: str) -> list[Path]:
        """Returns the folders in which a branch is checked out."""
        found = []
        listing = self.git.line("worktree", "list", "--porcelain", "-z")
        for number, entry in enumerate(listing.split("\0\0")):
            first, *details = entry.split("\0")
            if f"branch refs/heads/{branch}" not in details:
                continue
            # For a submodule or a separate git dir, git gives that as the main checkout's path.
            if number == 0 and self._own_git_dir == self.git_dir:
                found.append(self.project)
            else:
                found.append(Path(os.path.realpath(first.removeprefix("worktree "))))
        return found

    def _git_in(self, folder: Path, branch: str) -> Git:
        if folder == self.project:
            return Git.at(self._own_git_dir, folder)
        if not (folder / ".git").exists():
            raise Conflict(
                f"{branch} is checked out in {folder}, which is missing. "
                "Bring it back, or run `git worktree prune`."
            )
        return Git.at(locate(folder)[0], folder)

    def _is_rebased(self, branch: str) -> bool:
        """Returns whether any checkout is rebasing the branch, for which git detaches its HEAD."""
        patterns = ("rebase-*/head-name", "worktrees/*/rebase-*/head-name")
        files = (file for pattern in patterns for file in self.git_dir.glob(pattern))
        return any(
            file.read_bytes().strip() == os.fsencode(f"refs/heads/{branch}") for file in files
        )


def _slug(title: str) -> str:
    """Returns the first words of a title in lower case, without accents, joined by dashes."""
    letters = unicodedata.normalize("NFKD", title).lower()
    # Only the accents of the Latin, Greek and Cyrillic alphabets, and apostrophes.
    plain = unicodedata.normalize("NFC", re.sub("[\u0300-\u036f'’]", "", letters))
    slug = "-".join(re.findall(r"[^\W_]+", plain))
    if len(slug) > _MAX_SLUG:
        return slug[: _MAX_SLUG + 1].rpartition("-")[0] or slug[:_MAX_SLUG]
    return slug
