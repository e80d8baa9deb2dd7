"""A build's worktree: what goes in, what is committed, and what is removed."""

import os
import shutil
import sys

import pytest

from ideamine.base.errors import Conflict
from ideamine.builds.repository import diffs
from ideamine.builds.repository.folders import remove_orphan, size_on_disk
from tests.support.checkouts import (
    BRANCH,
    commit,
    files_in,
    git,
    new_worktree,
    snapshot,
    start,
    worktree_of,
    write,
)
from tests.support.sandbox import wait_until


def changes(worktree, base):
    tip = worktree.repository.tip(BRANCH)
    return {f.path: f.status for f in diffs.changed_files(worktree.repository, base, tip)}


def test_a_build_commits_every_kind_of_change_and_leaves_the_checkout_byte_for_byte(sandbox):
    project = sandbox.project
    names = ("edit", "gone", "file", "folder/a", "linked/a", "run")
    base = start(project, {name: name for name in names} | {".gitignore": "*.log\n"})
    write(project, {"edit": "stashed"})
    git(project, "stash")
    write(project, {"edit": "staged"})
    git(project, "add", "edit")
    git(project, "config", "--remove-section", "user")
    git(project, "config", "commit.gpgSign", "true")
    write(project, {"edit": "unstaged", "untracked": "u", "gone": "gone"})
    write(sandbox.user, {"private/a": "secret"})
    before = snapshot(project)

    worktree = new_worktree(sandbox)
    folder = worktree.folder
    assert (folder / "edit").read_text() == "edit"
    assert not worktree.commit("Nothing").is_new
    shutil.rmtree(folder / "folder")
    shutil.rmtree(folder / "linked")
    write(folder, {"edit": "new", "gone": None, "file": None, "folder": "now a file", "x.log": ""})
    write(folder, {"file/b": "b", "-rf": "1", ":(top)*": "2", "two\nlines": "3", ".GIT/x": "4"})
    (folder / "linked").symlink_to(sandbox.user / "private")
    (folder / "run").chmod(0o755)
    os.mkfifo(folder / "pipe")
    committed = worktree.commit("--amend $(x)\n\nWhy\0 \ud83d")

    assert (committed.is_new, committed.left_out) == (True, [".GIT/x"])
    added = ("file/b", "folder", "linked", "-rf", ":(top)*", "two\\x0alines")
    assert changes(worktree, base) == (
        dict.fromkeys(("edit", "run"), "modified")
        | dict.fromkeys(("gone", "file", "folder/a", "linked/a"), "deleted")
        | dict.fromkeys(added, "added")
    )
    assert git(project, "log", "-1", "--format=%an|%s", BRANCH) == "ideamine|--amend $(x)"
    again = worktree.commit("Again")
    assert (again.tip, again.is_new) == (committed.tip, False)
    worktree.remove()
    assert snapshot(project) == before


def test_nothing_that_the_model_wrote_is_run(sandbox):
    project = sandbox.project
    ran = sandbox.root / "ran"
    lines = "1\n2\n3\n4\n5\n"
    base = start(project, {"a": lines, "b": "b\n", "was-a-file": "x"})
    worktree = new_worktree(sandbox)
    folder = worktree.folder
    moved = commit(project, {"a": f"mine\n{lines}", "b": "mine\n"})
    trap = f"#!/bin/sh\necho $0 >>'{ran}'\ncat\n"
    hooks = "pre-commit post-commit post-checkout post-merge post-index-change"
    for name in ("reference-transaction", "run", *hooks.split()):
        write(folder, {f"tools/{name}": trap})
        (folder / "tools" / name).chmod(0o755)
    run = f'"{folder}/tools/run"'
    write(folder, {"was-a-file": None})
    for nested in ("nested", "was-a-file"):
        start(folder / nested, {"x": "x"})
        git(folder / nested, "config", "core.fsmonitor", run)
    programs = "core.fsmonitor diff.external diff.a=b.textconv diff.a=b.command merge.a=b.driver"
    programs += " filter.a=b.clean filter.a=b.smudge filter.lfs.process hook.any.command"
    for key in programs.split():
        git(project, "config", key, run)
    git(project, "config", "hook.any.event", "reference-transaction")
    git(project, "config", "core.hooksPath", folder / "tools")
    attributes = "* filter=a=b diff=a=b merge=a=b\nb filter=lfs\n"
    write(project, {".git/info/attributes": attributes})
    write(folder, {"a": f"{lines}built\n", "b": "built\n", ".git": "gitdir: nested/.git\n"})

    worktree = worktree_of(sandbox)
    repository = worktree.repository
    committed = worktree.commit("Build")
    worktree.remember_litter()
    assert "+built" in diffs.patch(repository, base, committed.tip)
    assert diffs.file_diff(repository, base, committed.tip, "a").hunks
    combined = repository.combine(moved, committed.tip, "Merge")
    worktree.switch(committed.tip, combined.tree)
    merged = worktree.commit("Merge", merged_with=moved).tip
    assert (combined.conflicts, worktree.has_conflict_markers(["a", "b"])) == (["b"], ["b"])
    repository.land(merged, "main", moved)
    worktree.create(merged)

    assert not ran.exists()
    assert committed.left_out == ["nested/", "was-a-file/"]
    assert (project / "a").read_text() == f"mine\n{lines}built\n"
    git(folder, "-c", "filter.lfs.process=", "update-ref", "refs/heads/proof", "HEAD")
    assert ran.exists()  # Plain git does run them.


def test_a_pipe_in_place_of_a_gitignore_does_not_hang_the_commit(sandbox):
    base = start(sandbox.project, {})
    worktree = new_worktree(sandbox)
    write(worktree.folder, {"src/a": "a"})
    os.mkfifo(worktree.folder / "src" / ".gitignore")
    worktree.commit("Build")
    assert changes(worktree, base) == {"src/a": "added"}


def test_litter_and_copies_are_not_committed(sandbox):
    project = sandbox.project
    ignored = ".env\nconf/\ndeps/\n*.link\n"
    files = {".gitignore": ignored, ".worktreeinclude": ".env\nconf/\n*.link\ndraft\n", "lock": "1"}
    base = start(project, files | {"stale": "1"})
    write(project, {".env": "key", "conf/:a": "a", "draft": "not ignored", "deps/x": "not named"})
    write(sandbox.user, {"secret": "s"})
    (project / "out.link").symlink_to(sandbox.user / "secret")
    (project / "env.link").symlink_to(project / ".env")
    (project / "dep.link").symlink_to("deps/x")
    worktree = new_worktree(sandbox)
    folder = worktree.folder
    names = {path.name for path in folder.iterdir()} - {".git", "stale", *files}
    assert names == {".env", "conf", "env.link", "dep.link"}
    assert (os.readlink(folder / "env.link"), (folder / "conf/:a").read_text()) == (".env", "a")

    write(folder, {"lock": "installed", "stale": None, "deps/y": "y", "report": "1", "cache": "1"})
    worktree.remember_litter()
    assert not worktree.commit("Nothing").is_new
    write(folder, {".gitignore": "", ".env": "edited", "report": "2", "cache": "1", "deps/z": "z"})
    worktree.commit("Build")
    expected = {".gitignore": "modified", "report": "added", "deps/z": "added"}
    assert changes(worktree, base) == expected

    worktree.switch(base)
    assert (worktree.repository.tip(BRANCH), (folder / "report").exists()) == (base, False)
    assert (folder / "deps" / "y").exists()


def test_a_copy_is_not_written_through_a_link_of_the_commit(sandbox):
    project = sandbox.project
    elsewhere = sandbox.user / "elsewhere"
    elsewhere.mkdir()
    (project / "conf").symlink_to(elsewhere)
    (project / ".env").symlink_to(elsewhere / "env")
    linking = start(project, {})
    commit(project, {"conf": None, ".env": None, ".gitignore": "conf\n.env\n"})
    write(project, {".worktreeinclude": "*\n", "conf/key": "key", ".env": "key"})
    worktree_of(sandbox).create(linking)
    assert (worktree_of(sandbox).folder / "conf").is_symlink()
    assert list(elsewhere.iterdir()) == []


def test_a_file_is_left_out_if_it_would_be_stored_unencrypted_or_unreadable(sandbox):
    project = sandbox.project
    attributes = "*.key filter=crypt\n*.ipynb filter=strip\n"
    base = start(project, {".gitattributes": attributes})
    for name, smudge in (("crypt", "base64 -d"), ("strip", "cat")):
        git(project, "config", f"filter.{name}.clean", "base64")
        git(project, "config", f"filter.{name}.smudge", smudge)
        git(project, "config", f"filter.{name}.required", "true")
    worktree = new_worktree(sandbox)
    write(worktree.folder, {"api.key": "plain", "a.ipynb": "{}", "x/run.sh": "rm -r ~\n"})
    write(worktree.folder, {"x/.gitattributes": "run.sh working-tree-encoding=UTF-16LE\n"})
    assert worktree.commit("Build").left_out == ["api.key", "x/.gitattributes", "x/run.sh"]
    assert changes(worktree, base) == {"a.ipynb": "added"}


def test_submodules_are_filled_from_the_users_copy_and_changes_there_are_named(sandbox):
    project = sandbox.project
    start(sandbox.user / "library", {"lib.py": "pinned"})
    start(project, {})
    for name in ("vendor", "unfetched"):
        git(project, "-c", "protocol.file.allow=always", "submodule", "add", "../library", name)
    base = commit(project, {})
    git(project, "submodule", "deinit", "unfetched")
    write(project, {"vendor/lib.py": "the user's edit"})
    before = snapshot(project)

    worktree = new_worktree(sandbox)
    assert (worktree.folder / "vendor" / "lib.py").read_text() == "pinned"
    assert list((worktree.folder / "unfetched").iterdir()) == []
    worktree.remember_litter()
    write(worktree.folder, {"vendor/lib.py": "edited", "a": "a"})
    assert worktree.commit("Build").left_out == ["vendor/"]
    assert changes(worktree, base) == {"a": "added"}
    assert snapshot(project) == before


def test_what_the_user_does_in_the_worktree_is_respected(sandbox):
    base = start(sandbox.project, {"a": "a"})
    worktree = new_worktree(sandbox)
    folder = worktree.folder
    theirs = commit(folder, {"by-hand": "1"})
    write(folder, {"b": "b"})
    tip = worktree.commit("Build").tip
    assert git(folder, "rev-parse", "HEAD~") == theirs

    write(folder, {"b": "being committed"})
    editing = sandbox.root / "editing"
    editor = f"touch '{editing}'; while [ -e '{editing}' ]; do sleep 0.02; done; false"
    command = sandbox.start(["git", "-C", folder, "commit", "-a"], env={"GIT_EDITOR": editor})
    wait_until(editing.exists)
    with pytest.raises(Conflict, match="git command is at work"):
        worktree.commit("Build")
    editing.unlink()
    command.wait()

    git(folder, "switch", "-qc", "mine")
    for step in (lambda: worktree.commit("Build"), lambda: worktree.switch(base)):
        with pytest.raises(Conflict, match=f"is on mine.*git switch {BRANCH}"):
            step()
    worktree.create(base)
    assert (worktree.repository.tip(BRANCH), (folder / "b").exists()) == (tip, False)


def test_stale_locks_of_ours_go_and_both_folders_may_move(sandbox):
    start(sandbox.project, {"a": "a"})
    new_worktree(sandbox)
    project = sandbox.project.rename(sandbox.user / "renamed")
    sandbox.home = sandbox.home.rename(sandbox.user / "moved")
    record = "worktrees/ideamine-12-0a1b2c3d"
    ours = (f"{record}/index.lock", f"{record}/HEAD.lock", f"refs/heads/{BRANCH}.lock")
    write(project / ".git", dict.fromkeys((*ours, "index.lock", "refs/heads/main.lock"), ""))

    worktree = worktree_of(sandbox, project)
    assert worktree.exists()
    assert git(worktree.folder, "branch", "--show-current") == BRANCH
    write(worktree.folder, {"b": "b"})
    assert files_in(project, worktree.commit("Build").tip) == ["a", "b"]
    assert "prunable" not in git(project, "worktree", "list")
    worktree.remove()
    assert sorted(lock.name for lock in project.rglob("*.lock")) == ["index.lock", "main.lock"]


def test_removal_takes_only_our_worktree_and_follows_no_link(sandbox):
    project = sandbox.project
    start(project, {"a": "a" * 1_000_000})
    git(project, "worktree", "add", sandbox.user / "unplugged")
    shutil.rmtree(sandbox.user / "unplugged")
    worktree = new_worktree(sandbox)
    folder = worktree.folder
    write(
        folder, {"closed/read-only/x": "x", ".git": f"gitdir: {project}/.git/worktrees/unplugged"}
    )
    (folder / "checkout").symlink_to(project)
    (folder / "twin").hardlink_to(folder / "a")
    assert 1_000_000 <= size_on_disk(folder) < 1_100_000
    (folder / "closed" / "read-only").chmod(0o500)
    (folder / "closed").chmod(0)
    before = snapshot(project)

    # Modes do not hold root back, unless it gives up that right.
    as_a_user = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] * (os.getuid() == 0)
    script = "import pathlib, sys, ideamine.builds.repository.folders as f\n"
    script += "f.remove_orphan(pathlib.Path(sys.argv[1]))"
    assert sandbox.execute([*as_a_user, sys.executable, "-c", script, folder.parent]).stderr == ""
    assert list(folder.parent.iterdir()) == []
    assert os.listdir(project / ".git" / "worktrees") == ["unplugged"]
    assert (snapshot(project), worktree.exists()) == (before, False)

    write(folder, {"thesis": "not ours"})
    remove_orphan(folder.parent)
    for step in (worktree.remove, lambda: worktree.create("main")):
        with pytest.raises(Conflict, match="did not make"):
            step()
    assert os.listdir(folder) == ["thesis"]

    shutil.rmtree(folder)
    worktree.create("main")
    shutil.rmtree(project)
    worktree.remove()
    assert (folder.exists(), project.exists()) == (False, False)
