"""A user's git checkout, and a build's worktree of it."""

import os
import subprocess

from ideamine.builds.repository.repository import Repository
from ideamine.builds.repository.worktree import Worktree

BRANCH = "ideamine/12-cache-the-price-list"


def git(folder, *arguments, check=True):
    """What git prints when the user runs it."""
    command = ["git", "-C", folder, *arguments]
    result = subprocess.run(command, capture_output=True, check=False)
    assert not check or result.returncode == 0, result.stderr
    return os.fsdecode(result.stdout).strip()


def write(folder, files):
    """Writes text or bytes to each path. None deletes the file."""
    for name, content in files.items():
        path = folder / name
        if content is None:
            path.unlink()
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)


def commit(folder, files):
    write(folder, files)
    git(folder, "add", "-A")
    git(folder, "commit", "-q", "--allow-empty", "-m", "Work")
    return git(folder, "rev-parse", "HEAD")


def start(folder, files, *options):
    """Makes a repository with one commit on main, and returns that commit."""
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", "-q", "-b", "main", "--template=", *options)
    git(folder, "config", "user.name", "Owner")
    git(folder, "config", "user.email", "owner@example.com")
    return commit(folder, files)


def worktree_of(sandbox, project=None):
    folder = sandbox.home / "builds" / "12-0a1b2c3d" / "worktree"
    return Worktree(Repository(project or sandbox.project), folder, BRANCH)


def new_worktree(sandbox, project=None):
    worktree = worktree_of(sandbox, project)
    worktree.create(worktree.repository.tip("main"))
    return worktree


def build(sandbox, files, project=None):
    """The commit of a build that has written these files."""
    worktree = new_worktree(sandbox, project)
    write(worktree.folder, files)
    return worktree.commit("Cache the price list").tip


def snapshot(folder):
    """Every byte of a checkout and its `.git`, but for the objects and what is the build's own."""
    found = {}
    for path in folder.rglob("*"):
        name = path.relative_to(folder).as_posix()
        if name.startswith((".git/objects/", ".git/worktrees/")) or "heads/ideamine/" in name:
            continue
        if path.is_symlink():
            found[name] = os.readlink(path)
        elif path.is_file():
            found[name] = (path.stat().st_mode, path.read_bytes())
    return found


def files_in(folder, revision):
    return git(folder, "ls-tree", "-rz", "--name-only", revision).split("\0")[:-1]
