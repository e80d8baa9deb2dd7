"""A build's own worktree and branch. One process at a time works on them."""

import os
import re
import stat
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ideamine.base.disk import flush_file, flush_folders, flush_tree
from ideamine.base.errors import Conflict
from ideamine.base.files import long_path, move_file, write_file
from ideamine.builds.repository import copies, refs, staging
from ideamine.builds.repository.folders import (
    LITTER,
    NOTE,
    read_note,
    record_name,
    remove_tree,
    remove_worktree,
    write_note,
)
from ideamine.builds.repository.git import Git, explaining_os_errors
from ideamine.builds.repository.landing import operation_under_way
from ideamine.builds.repository.locks import is_git_running, release_landing_locks, wait_for_our_git
from ideamine.builds.repository.paths import file_status, from_text, is_real_folder
from ideamine.builds.repository.repository import Repository

# The first or last line of a conflict. The middle one also underlines headings.
_CONFLICT_MARKER = re.compile(rb"^(?:<{7,}|>{7,}) ", re.MULTILINE)


@dataclass(frozen=True)
class Committed:
    """The branch after a commit."""

    tip: str
    is_new: bool
    """Whether this very call made a commit. A repeated call makes none."""
    left_out: list[str]
    """What has changed but cannot be committed, such as a nested repository."""


class Worktree:
    """Never trusts the worktree's `.git` file, which a model may have rewritten."""

    def __init__(self, repository: Repository, folder: Path, branch: str) -> None:
        self.repository = repository
        self.folder = Path(os.path.realpath(folder.parent), folder.name)
        self.branch = branch
        self._ref = f"refs/heads/{branch}"
        self._record = repository.git_dir / "worktrees" / record_name(self.folder.parent)
        self._note = self.folder.with_name(NOTE)
        self._litter = self.folder.with_name(LITTER)

    @explaining_os_errors()
    def exists(self) -> bool:
        """Returns whether the worktree is complete. If a folder has moved, it tells git where."""
        note = read_note(self._note)
        if not note.get("is_complete") or not is_real_folder(self.folder):
            return False
        # A removal begins with this file.
        if not (self._record / "gitdir").is_file():
            return False
        if (note["git_dir"], note["folder"]) != (str(self.repository.git_dir), str(self.folder)):
            self._link()
            self._leave_note(note["copies"], is_complete=True)
        return True

    @explaining_os_errors()
    def create(self, base: str) -> None:
        """Makes a fresh worktree with the files of `base`. A missing branch starts there too."""
        repository = self.repository
        remove_worktree(self.folder, repository.git_dir)
        self._leave_note([], is_complete=False)
        if not repository.tip(self.branch):
            repository.unlock_branch(self.branch)
            self._update_branch(repository.git, base, "", reason="start a build")
        # Git names its record after the folder, so the folder starts out with the record's name.
        first = self.folder.with_name(self._record.name)
        repository.git.run("worktree", "add", "--quiet", "--no-checkout", str(first), self.branch)
        # With one of these files empty, the user's own git would fail.
        for file in filter(Path.is_file, self._record.iterdir()):
            flush_file(file)
        flush_folders([self._record])
        move_file(first, self.folder)
        self._link()
        git = Git.for_build(self._record, self.folder)
        git.run("read-tree", "--reset", "-u", base)
        copies.copy_submodules(git, repository.project)
        included = copies.included_files(repository.project_git)
        copies.copy_files(repository.project, self.folder, included)
        self._leave_note(included, is_complete=True)

    @explaining_os_errors()
    def switch(self, commit: str, tree: str | None = None) -> None:
        """Moves the branch to `commit`, and the tracked files to `tree` or to that commit's."""
        git = self._open()
        before = copies.submodules(git)
        git.run("read-tree", "--reset", "-u", tree or commit)
        if copies.submodules(git) != before:
            copies.copy_submodules(git, self.repository.project)
        # Or after a power cut, files that are lost would pass for edits, and be committed.
        flush_tree(self.folder.parent)
        flush_folders([self._record, self._record.parent])
        self._update_branch(git, commit, reason="switch")

    @explaining_os_errors()
    def remember_litter(self) -> None:
        """Records what differs now, so that `commit` leaves it out unless it changes again."""
        litter = staging.survey_litter(self._open())
        flush_tree(self.folder.parent)  # What is lost would count as changed again.
        write_note(self._litter, litter)

    @explaining_os_errors()
    def commit(self, message: str, *, merged_with: str | None = None) -> Committed:
        """Commits what has changed. With `merged_with`, that is the first parent of a merge."""
        git = self._open()
        # In lower case, since a file system may let a copy be renamed to another case.
        copied = {path.casefold() for path in read_note(self._note)["copies"]}
        left_out = staging.stage(git, read_note(self._litter), copied)
        tree = git.line("write-tree")
        tip, tips_tree = git.line("rev-parse", self._ref, f"{self._ref}^{{tree}}").split()
        parents = [tip]
        if merged_with and not self.repository.is_ancestor(merged_with, tip):
            parents = [merged_with, tip]
        elif tree == tips_tree:
            return Committed(tip, False, left_out)
        commit = git.commit_tree(tree, parents, message)
        flush_tree(self.repository.git_dir)  # The names of the objects, and git-lfs's files.
        self._update_branch(git, commit, tip, reason="commit")
        return Committed(commit, True, left_out)

    @explaining_os_errors()
    def has_conflict_markers(self, paths: Iterable[str]) -> list[str]:
        """Returns those of the files that still hold the markers of a conflict."""
        marked = []
        for path in paths:
            status = file_status(self.folder, from_text(path))
            if not status or not stat.S_ISREG(status.st_mode):
                continue
            if _CONFLICT_MARKER.search(long_path(self.folder / from_text(path)).read_bytes()):
                marked.append(path)
        return marked

    @explaining_os_errors()
    def remove(self) -> None:
        """Removes the folder and git's record of it. The branch stays."""
        remove_worktree(self.folder, self.repository.git_dir)
        release_landing_locks(self.repository.git_dir)

    def _update_branch(self, git: Git, *values: str, reason: str) -> None:
        refs.update_branch(git, self.repository.git_dir, self.branch, *values, reason=reason)

    def _open(self) -> Git:
        """Returns git for the worktree, after mending what a model or a kill has left."""
        if not self.exists():
            raise Conflict(f"The build's worktree {self.folder} is gone. Retry the build.")
        self._link()
        self._unlock()
        git = Git.for_build(self._record, self.folder)
        if operation := operation_under_way(self._record):
            raise Conflict(f"A {operation} is under way in {self.folder}. Finish or abort it.")
        current = git.current_branch()
        if current != self.branch:
            raise Conflict(
                f"{self.folder} is on {current or 'no branch'}, and not on the build's. "
                f"Run `git switch {self.branch}` there."
            )
        return git

    def _unlock(self) -> None:
        """Removes the locks that a killed git has left. The user may work here too."""
        branch_lock = self.repository.git_dir / f"{self._ref}.lock"
        locks = (self._record / "index.lock", self._record / "HEAD.lock", branch_lock)
        if not any(lock.exists() for lock in locks):
            return
        wait_for_our_git(self._record)
        if is_git_running(self.folder):
            raise Conflict(f"A git command is at work in {self.folder}. Finish it, then retry.")
        for lock in locks:
            remove_tree(lock)

    def _link(self) -> None:
        """Points the worktree and git's record of it at each other."""
        dot_git = self.folder / ".git"
        to_record = os.fsencode(f"gitdir: {self._record.as_posix()}\n")
        if not _holds(dot_git, to_record):
            remove_tree(dot_git)
            # Not through a draft, which a kill would leave among the files to commit.
            dot_git.write_bytes(to_record)
            flush_file(dot_git)
            flush_folders([self.folder])
        to_folder = os.fsencode(f"{dot_git.as_posix()}\n")
        if not _holds(self._record / "gitdir", to_folder):
            write_file(self._record / "gitdir", to_folder)

    def _leave_note(self, copied: list[str], *, is_complete: bool) -> None:
        places = {"git_dir": str(self.repository.git_dir), "folder": str(self.folder)}
        write_note(self._note, {**places, "copies": copied, "is_complete": is_complete})


def _holds(file: Path, content: bytes) -> bool:
    """Returns whether the path is a plain file with just this content."""
    if file.is_symlink() or not file.is_file() or not os.access(file, os.R_OK):
        return False
    return file.stat().st_size == len(content) and file.read_bytes() == content
