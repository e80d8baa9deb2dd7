"""Merging a build into a checkout in which the user is at work."""

import os
import sys
from contextlib import nullcontext

import psutil
import pytest

from ideamine.base.errors import Conflict
from ideamine.builds.repository.repository import BaseMoved, Repository
from tests.support.checkouts import BRANCH, build, commit, files_in, git, snapshot, start, write
from tests.support.sandbox import tool

FILES = {name: f"{name}\n" for name in ("edit", "gone", "mine", "folder/a", "file")}
FILES[".gitignore"] = "*.local\n"
BUILT = {"edit": "built\n", "gone": None, "file": None, "file/b": "b\n", "new/c": "c\n"}
LONG = "".join(f"{number}\n" for number in range(500))


def test_the_users_uncommitted_work_stays(sandbox):
    project = sandbox.project
    base = start(project, FILES)
    tip = build(sandbox, BUILT)
    write(project, {"edit": "stashed"})
    git(project, "stash")
    write(project, {"mine": "staged", "added": "staged"})
    git(project, "add", ".")
    write(project, {"mine": "unstaged", "new/untracked": "u", "new/x.local": "i", "folder/a": None})
    os.utime(project / "edit", (1, 1))

    def work():
        commands = ("diff", "diff --cached", "stash list", "status -s -uall --ignored")
        return [git(project, *command.split()) for command in commands]

    before = work()
    for _ in range(2):
        Repository(project).land(tip, "main", base)
        assert (git(project, "rev-parse", "HEAD"), work()) == (tip, before)
    assert (project / "file" / "b").read_text() == "b\n"
    assert not list(project.glob(".git/*.lock")) + list(project.glob(".git/ideamine*"))


def test_work_that_is_in_the_way_is_named_and_nothing_changes(sandbox):
    project = sandbox.project
    names = ("staged", "deleted", "assumed", "becomes-a-file/a")
    base = start(project, FILES | dict.fromkeys(names, "1"))
    built = {"staged": "2", "deleted": "2", "assumed": "2", ".gitignore": "", "x.local": "2"}
    tip = build(sandbox, BUILT | built | {"untracked": "2", "becomes-a-file/a": None})
    folder = sandbox.home / "builds" / "12-0a1b2c3d" / "worktree"
    (folder / "becomes-a-file").rmdir()
    tip = commit(folder, {"becomes-a-file": "2"})
    git(project, "update-index", "--assume-unchanged", "assumed")
    write(project, {"staged": "mine", "assumed": "mine"})
    git(project, "add", "staged")
    mine = ("edit", "gone", "untracked", "x.local", "new", "becomes-a-file/y.local")
    write(project, dict.fromkeys(mine, "mine") | {"deleted": None})

    before = snapshot(project)
    with pytest.raises(Conflict) as refusal:
        Repository(project).land(tip, "main", base)
    assert f"your work on {', '.join(sorted([*mine, 'staged', 'deleted']))} in" in str(
        refusal.value
    )
    assert snapshot(project) == before

    git(project, "clean", "-fdxq")
    git(project, "checkout", "HEAD", "--", "staged", "deleted", "edit", "gone")
    before = snapshot(project)
    with pytest.raises(Conflict, match="assumed"):
        Repository(project).land(tip, "main", base)
    assert snapshot(project) == before


def test_a_busy_or_moved_branch_is_left_alone(sandbox):
    project = sandbox.project
    base = start(project, FILES)
    git(project, "switch", "-qc", "other")
    commit(project, {"other": "1"})
    git(project, "switch", "-q", "main")
    tip = build(sandbox, BUILT)

    def refuses(error, reason, expected=base):
        before = snapshot(project)
        with pytest.raises(error, match=reason):
            Repository(project).land(tip, "main", expected)
        assert snapshot(project) == before

    for lock in ("index.lock", "refs/heads/main.lock"):
        write(project / ".git", {lock: ""})
        refuses(Conflict, lock)
        write(project / ".git", {lock: None})
    git(project, "merge", "--no-ff", "--no-commit", "other")
    refuses(Conflict, "merge is under way")
    git(project, "merge", "--abort")
    git(project, "rebase", "--root", "--exec", "false", check=False)
    refuses(Conflict, "rebase of main is under way")
    git(project, "rebase", "--abort")
    moved = commit(project, {"mine": "2"})
    refuses(BaseMoved, "main has changed")
    refuses(BaseMoved, "lacks the latest commits", moved)


@pytest.mark.parametrize("is_checked_out", [False, True])
def test_a_user_on_another_branch_keeps_their_files(sandbox, is_checked_out):
    project = sandbox.project
    second = sandbox.user / "second"
    base = start(project, FILES)
    git(project, "switch", "-qc", "other")
    if is_checked_out:
        git(project, "worktree", "add", second, "main")
    tip = build(sandbox, BUILT)
    before = snapshot(project)
    Repository(project).land(tip, "main", base)

    changed = {name for name, _ in snapshot(project).items() ^ before.items()}
    assert changed == {".git/refs/heads/main", ".git/logs/refs/heads/main"}
    assert git(project, "rev-parse", "main") == tip
    if is_checked_out:
        assert ((second / "edit").read_text(), git(second, "status", "-s")) == ("built\n", "")


def test_the_users_filters_apply_unless_the_merge_changes_their_script(sandbox):
    project = sandbox.project
    attributes = "*.up filter=upper\n*.own filter=own\n*.bad filter=broken\n"
    base = start(project, {".gitattributes": attributes, "a": "a", "tools/own.sh": "cat"})
    git(project, "config", "filter.upper.smudge", "tr a-z A-Z")
    git(project, "config", "filter.upper.clean", "tr A-Z a-z")
    git(project, "config", "filter.own.smudge", "sh ./tools/own.sh")
    tip = build(sandbox, {"tr.up": "a", "tools/own.sh": "touch ran; cat", "z.own": "z"})
    Repository(project).land(tip, "main", base)
    assert [(project / name).read_text() for name in ("tr.up", "z.own")] == ["A", "z"]
    assert not (project / "ran").exists()

    failing = build(sandbox, {"a": "built", "b/new": "b", "z.bad": "z"})
    git(project, "config", "filter.broken.smudge", "false")
    git(project, "config", "filter.broken.required", "true")
    before = snapshot(project)
    with pytest.raises(Conflict, match="filter broken failed"):
        Repository(project).land(failing, "main", tip)
    assert snapshot(project) == before


WHOLE_BUILD = f"""
import sys
from pathlib import Path
from ideamine.builds.repository.folders import remove_orphan
from ideamine.builds.repository.repository import Repository
from ideamine.builds.repository.worktree import Worktree

repository, base = Repository(Path.cwd()), sys.argv[2]
worktree = Worktree(repository, Path(sys.argv[1]), {BRANCH!r})
if repository.tip({BRANCH!r}) in (None, base):
    if not worktree.exists():
        worktree.create(base)
    (worktree.folder / "edit").write_text("built")
    (worktree.folder / "new").write_text("built")
    (worktree.folder / "gone").unlink(missing_ok=True)
    worktree.commit("Build")
if repository.tip("main") == base:
    repository.land(repository.tip({BRANCH!r}), "main", base)
remove_orphan(worktree.folder.parent)
"""
# Git, but it kills its caller just before or just after the nth command that writes.
KILLING_GIT = """#!/bin/sh
count() {{
    case $1 in read-tree|update-*|worktree|*-tree) echo >>"$CALLS" ;; *) return ;; esac
    [ "$(wc -l <"$CALLS")" != "$KILL_AT" ] || {{ kill -9 $PPID; exit; }}
}}
count "$1"; {git} "$@"; code=$?; count "$1"; exit $code
"""


@pytest.mark.slow
def test_a_build_that_is_killed_around_any_git_command_is_finished_by_repeating_it(sandbox):
    write(sandbox.root, {"bin/git": KILLING_GIT.format(git=tool("git"))})
    (sandbox.root / "bin" / "git").chmod(0o755)
    for number in range(1, 100):
        project = sandbox.user / f"shop-{number}"
        base = start(project, FILES)
        write(project, {"mine": "unstaged"})
        command = [sys.executable, "-c", WHOLE_BUILD, sandbox.home / f"{number}/worktree", base]
        env = {"PATH": f"{sandbox.root / 'bin'}:{sandbox.env['PATH']}", "KILL_AT": str(number)}
        env["CALLS"] = str(sandbox.root / f"calls-{number}")
        if sandbox.execute(command, cwd=project, env=env).returncode == 0:
            break
        assert sandbox.execute(command, cwd=project).stderr == "", number
        assert git(project, "status", "-s") == "M mine", number
        assert {"new", "gone"} & set(files_in(project, "main")) == {"new"}
        assert git(project, "rev-parse", "main~") == base
        assert not [*project.rglob("*.lock"), *project.glob(".git/worktrees/*")]
    assert 20 < number < 99


@pytest.mark.parametrize(
    ("left", "is_ours"),
    [
        (LONG[:700], True),
        (LONG[:512] + "\0" * 512 + LONG[1024:], True),
        ("\0" * len(LONG), True),
        (LONG[:700] + "mine", False),
        (LONG + "mine", False),
    ],
    ids=["short", "with a hole", "zeros", "edited", "added to"],
)
def test_after_a_power_cut_a_half_written_file_is_told_from_the_users(sandbox, left, is_ours):
    project = sandbox.project
    base = start(project, {"a": "1"})
    tip = build(sandbox, {"a": LONG})
    write(project, {"a": left})
    with pytest.raises(Conflict, match="your work on a"):
        Repository(project).land(tip, "main", base)

    write(project, {".git/index.lock": f"ideamine {os.getpid()} 1\n"})
    with nullcontext() if is_ours else pytest.raises(Conflict, match="your work on a"):
        Repository(project).land(tip, "main", base)
    assert (project / "a").read_text() == (LONG if is_ours else left)


@pytest.mark.parametrize("name", ["HEAD.lock", "refs/heads/main.lock"])
@pytest.mark.parametrize("cause", ["power cut", "kill"])
def test_gits_lock_is_removed_only_after_a_power_cut_or_a_killed_landing(sandbox, name, cause):
    project = sandbox.project
    base = start(project, FILES)
    tip = build(sandbox, BUILT)
    (lock := project / ".git" / name).touch()
    with pytest.raises(Conflict, match=name):
        Repository(project).land(tip, "main", base)

    if cause == "kill":
        write(project, {".git/index.lock": f"ideamine {os.getpid()} 1\n"})
    else:
        os.utime(lock, (psutil.boot_time() - 60,) * 2)
    Repository(project).land(tip, "main", base)
    assert (git(project, "rev-parse", "HEAD"), git(project, "status", "-s")) == (tip, "")


def test_a_landing_that_was_killed_while_git_wrote_the_files_goes_on(sandbox):
    project = sandbox.project
    base = start(project, {"a": "1", "m": "1", "z": "1"})
    tip = build(sandbox, {"a": "2", "b": "2", "m": "2", "z": "2"})
    # Git has deleted `m` when it asks the filter for its content. The lock names git's caller.
    killer = "kill -9 $(cut -d' ' -f2 .git/index.lock) $PPID"
    git(project, "config", "filter.killer.smudge", killer)
    write(project, {".git/info/attributes": "m filter=killer\n"})
    command = [
        sys.executable,
        "-c",
        WHOLE_BUILD,
        sandbox.home / "builds/12-0a1b2c3d/worktree",
        base,
    ]
    assert sandbox.execute(command).returncode == -9
    assert ((project / "a").read_text(), (project / "m").exists()) == ("2", False)

    write(project, {".git/info/attributes": None})
    Repository(project).land(tip, "main", base)
    assert (git(project, "rev-parse", "HEAD"), git(project, "status", "-s")) == (tip, "")
    assert not list(project.glob(".git/*.lock"))
