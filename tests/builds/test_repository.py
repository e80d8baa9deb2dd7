"""Branches, instructions and merges, in a real repository."""

import os
import shutil

import pytest

from ideamine.base.errors import Conflict
from ideamine.builds.repository.repository import Repository
from tests.support.checkouts import BRANCH, build, commit, git, snapshot, start, worktree_of, write


def test_a_folder_that_cannot_be_built_in_says_why(sandbox, monkeypatch):
    start(sandbox.user, {"notes": "a repository above the project"})
    with pytest.raises(Conflict, match=r"not a git repository.*git init"):
        Repository(sandbox.project)
    (sandbox.project / ".git").mkdir()
    with pytest.raises(Conflict, match="git cannot open"):
        Repository(sandbox.project)
    git(sandbox.project, "init", "-q")
    with pytest.raises(Conflict, match="Make a first commit"):
        Repository(sandbox.project).default_branch()

    write(sandbox.root, {"old/git": "#!/bin/sh\necho git version 2.34.1\n"})
    (sandbox.root / "old" / "git").chmod(0o755)
    monkeypatch.setenv("PATH", str(sandbox.root / "old"))
    with pytest.raises(Conflict, match=r"needs git 2\.38.* is 2\.34\.1"):
        Repository(sandbox.project)


def test_the_default_branch_is_origins_then_a_usual_one_then_the_current(sandbox):
    project = sandbox.project
    first = start(project, {"a": "a"})
    git(project, "switch", "-qc", "release")
    repository = Repository(project)
    assert repository.default_branch() == "main"
    git(project, "branch", "-qm", "main", "old/main")
    assert repository.default_branch() == "release"
    git(project, "update-ref", "refs/remotes/origin/old/main", first)
    git(project, "symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/old/main")
    assert repository.default_branch() == "old/main"
    assert (repository.tip("old/main"), repository.tip("old")) == (first, None)


def test_a_commit_is_merged_once_the_branch_or_its_upstream_has_it(sandbox):
    project = sandbox.project
    base = start(project, {"a": "a"})
    tip = build(sandbox, {"b": "b"})
    repository = Repository(project)
    assert (repository.differs(base, tip), repository.differs(base, commit(project, {}))) == (
        True,
        False,
    )
    assert repository.is_merged(base, "main")
    git(project, "remote", "add", "origin", "../elsewhere")
    git(project, "config", "branch.main.remote", "origin")
    git(project, "config", "branch.main.merge", "refs/heads/main")
    assert not repository.is_merged(tip, "main")
    git(project, "update-ref", "refs/remotes/origin/main", tip)
    assert repository.is_merged(tip, "main")
    assert not repository.is_merged(tip, "gone")
    assert not repository.is_merged("1" * 40, "main")


def test_any_title_gives_a_valid_branch_name_that_is_free(sandbox):
    project = sandbox.project
    start(project, {"a": "a"})
    repository = Repository(project)
    names = {
        "Cache the price list": "ideamine/12-cache-the-price-list",
        "Don't crash on Zoë's café..lock @{1}": "ideamine/12-dont-crash-on-zoes-cafe-lock-1",
        "缓存价格表": "ideamine/12-缓存价格表",
        "🎉 ~^:?*[\\ \ud83d": "ideamine/12",
        "Show how long each step of the nightly import takes": (
            "ideamine/12-show-how-long-each-step-of-the-nightly"
        ),
        "𠀀" * 300: "ideamine/12-" + "𠀀" * 40,
    }
    for title, name in names.items():
        assert repository.free_branch_name(12, title, ()) == name
        git(project, "branch", name)
    git(project, "branch", f"{BRANCH}-2/try")
    git(project, "update-ref", f"refs/remotes/origin/{BRANCH}-3", "HEAD")
    assert repository.free_branch_name(12, "Cache the price list", [f"{BRANCH}-4"]) == f"{BRANCH}-5"

    git(project, "branch", "-D", *names.values(), f"{BRANCH}-2/try")
    git(project, "branch", "ideamine")
    assert repository.free_branch_name(7, "Undo", ()) == "ideamine-7-undo"


def test_a_branch_is_deleted_only_at_its_tip_and_while_nobody_uses_it(sandbox):
    base = start(sandbox.project, {"a": "a"})
    tip = build(sandbox, {"b": "b"})
    worktree = worktree_of(sandbox)
    repository = worktree.repository
    assert not repository.delete_branch(BRANCH, tip)
    worktree.remove()
    assert not repository.delete_branch(BRANCH, base)
    git(sandbox.project, "switch", "-q", BRANCH)
    assert not repository.delete_branch(BRANCH, tip)
    git(sandbox.project, "rebase", "--exec", "false", "main", check=False)
    assert not repository.delete_branch(BRANCH, tip)
    git(sandbox.project, "rebase", "--abort")
    git(sandbox.project, "switch", "-q", "main")
    assert repository.delete_branch(BRANCH, tip)
    assert repository.tip(BRANCH) is None
    assert not repository.delete_branch(BRANCH, tip)


def test_instructions_come_from_the_commit_once_each_and_never_from_outside(sandbox):
    project = sandbox.project
    secret = sandbox.user / "secret.md"
    agents = (
        "See @docs/style.md. Not `@docs/quoted.md`, nor me@docs/quoted.md\n"
        "@.env @../secret.md @~/secret.md @docs/out.md @logo.png\n```\n@docs/quoted.md\n```\n"
    )
    files = {
        "AGENTS.md": agents,
        "docs/style.md": "Tabs. @../AGENTS.md @more\\ rules.md",
        "docs/more rules.md": "Grüße\r\n".encode("utf-16"),
        "docs/quoted.md": "no",
        "logo.png": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\xff\xfe",
        ".claude/rules/api/errors.md": "Name the cause.",
        ".claude/rules/notes.txt": "no",
        ".gitignore": ".env\nCLAUDE.local.md\n",
    }
    write(project, files)
    secret.write_text("no")
    (project / "CLAUDE.md").symlink_to("AGENTS.md")
    (project / "docs" / "out.md").symlink_to(secret)
    (project / ".claude" / "CLAUDE.md").symlink_to("CLAUDE.md")
    base = start(project, {})
    write(project, {".env": "no", "CLAUDE.local.md": "Mine. @.env", "AGENTS.md": "Uncommitted"})

    assert Repository(project).instructions(base) == {
        "CLAUDE.md": agents,
        "docs/style.md": files["docs/style.md"],
        "docs/more rules.md": "Grüße\n",
        ".claude/rules/api/errors.md": "Name the cause.",
        "CLAUDE.local.md": "Mine. @.env",
    }
    for target in (secret, ".env"):
        (project / "CLAUDE.local.md").unlink()
        (project / "CLAUDE.local.md").symlink_to(target)
        assert "CLAUDE.local.md" not in Repository(project).instructions(base)


def test_combining_touches_nothing_and_a_conflict_can_be_resolved_in_the_worktree(sandbox):
    project = sandbox.project
    odd = os.fsdecode(b"caf\xe9")
    files = {".gitattributes": "log merge=union\n", "log": "1\n", odd: "1\n"}
    base = start(project, files)
    tip = build(sandbox, {odd: "built\n", "log": "1\nbuilt\n"})
    worktree = worktree_of(sandbox)
    repository = worktree.repository
    assert repository.combine(base, tip, "Merge").commit == tip

    moved = commit(project, {"log": "1\nmine\n"})
    before = snapshot(project)
    merged = repository.combine(moved, tip, "Merge").commit
    assert git(project, "log", "-1", "--format=%P %an %s", merged) == f"{moved} {tip} Owner Merge"
    assert git(project, "show", f"{merged}:log") == "1\nmine\nbuilt"
    assert (snapshot(project), repository.tip(BRANCH)) == (before, tip)

    clashing = commit(project, {odd: "mine\n", "new": "new"})
    combined = repository.combine(clashing, tip, "Merge")
    assert (combined.commit, combined.conflicts) == (None, ["caf\\xe9"])
    worktree.switch(tip, combined.tree)
    worktree.remember_litter()
    assert worktree.has_conflict_markers([*combined.conflicts, "log", "gone"]) == ["caf\\xe9"]
    write(worktree.folder, {odd: "Both\n=======\n"})
    assert worktree.has_conflict_markers(combined.conflicts) == []
    resolved = worktree.commit("Merge", merged_with=clashing).tip
    assert git(project, "log", "-1", "--format=%P", resolved) == f"{clashing} {tip}"
    assert git(project, "show", f"{resolved}:new") == "new"
    assert worktree.commit("Merge", merged_with=clashing).tip == resolved


@pytest.mark.parametrize("layout", ["submodule", "separate git dir", "linked worktree"])
def test_a_project_whose_git_dir_is_elsewhere_is_built_and_merged(sandbox, monkeypatch, layout):
    outer = sandbox.user / "outer"
    start(outer, {"a": "a"})
    if layout == "submodule":
        start(sandbox.project, {"a": "a"})
        git(outer, "-c", "protocol.file.allow=always", "submodule", "add", sandbox.project, "shop")
        shutil.rmtree(sandbox.project)
        project = outer / "shop"
    elif layout == "separate git dir":
        project = sandbox.project
        start(project, {"a": "a"}, f"--separate-git-dir={sandbox.user / 'shop.git'}")
    else:
        project = sandbox.user / "linked"
        start(sandbox.project, {"a": "a"})
        git(sandbox.project, "switch", "-qc", "other")
        git(sandbox.project, "worktree", "add", project, "main")
    base = git(project, "rev-parse", "HEAD")
    index = (outer / ".git" / "index").read_bytes()

    with monkeypatch.context() as hook:
        hook.setenv("GIT_DIR", str(outer / ".git"))
        hook.setenv("GIT_WORK_TREE", str(outer))
        hook.setenv("GIT_INDEX_FILE", str(outer / ".git" / "index"))
        tip = build(sandbox, {"a": "built"}, project)
        assert (project / "a").read_text() == "a"
        Repository(project).land(tip, "main", base)

    assert git(worktree_of(sandbox, project).folder, "status", "-s") == ""
    assert (git(project, "rev-parse", "HEAD"), git(project, "status", "-s")) == (tip, "")
    assert (project / "a").read_text() == "built"
    assert (outer / ".git" / "index").read_bytes() == index
