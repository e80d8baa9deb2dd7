"""A chat counts for its repository, wherever in or around it the chat ran."""

from pathlib import Path

import pytest

from tests.support.git import git, start_repository

REQUEST = "Round the night tariffs to cents"


@pytest.mark.parametrize("place", [".worktrees/2", ".claude/worktrees/rates", "../rates"])
def test_a_deleted_worktree_counts_for_its_repository(sandbox, record, imported, place):
    start_repository(sandbox)
    git(sandbox, "worktree", "add", "-b", "fix/rates", place)
    worktree = (sandbox.project / place).resolve()
    record(folder=worktree, branch="fix/rates").user(REQUEST).edit("src/a.py").claude("Done.")
    git(sandbox, "worktree", "remove", place)
    assert [imported()[name] for name in ("project", "files")] == [
        str(sandbox.project),
        ["src/a.py"],
    ]


def test_a_worktree_that_was_seen_stays_with_its_repository(sandbox, record, imported):
    start_repository(sandbox)
    git(sandbox, "worktree", "add", "--detach", worktree := sandbox.root / "far" / "away")
    chat = record(folder=worktree).user(REQUEST).edit("a.py").claude("Done.")
    imported()
    git(sandbox, "worktree", "remove", worktree)
    chat.exchange("thanks", "You're welcome!")
    assert (imported()["project"], imported()["files"]) == (str(sandbox.project), ["a.py"])


def test_worktrees_of_another_machine_go_by_their_path(record, imported):
    record(folder=Path("/Users/me/cli/.worktrees/me/2")).user(REQUEST).edit("a.go").claude("Done.")
    record("two", Path("/Users/me/.worktrees/cli")).user(REQUEST).edit("a.go").claude("Done.")
    assert (imported()["project"], imported()["files"]) == ("/Users/me/cli", ["a.go"])
    assert imported("two")["project"] == "/Users/me/.worktrees/cli"


def test_a_submodule_shares_its_parents_memory(sandbox, machine, record, imported):
    start_repository(sandbox)
    git(sandbox, "clone", ".", library := sandbox.root / "library")
    git(sandbox, "-c", "protocol.file.allow=always", "submodule", "add", library, "vendor/lib")
    record(folder=(inner := sandbox.project / "vendor/lib")).user(REQUEST).edit("a.c").claude("Ok.")
    assert (imported()["project"], imported()["files"]) == (
        str(sandbox.project),
        ["vendor/lib/a.c"],
    )
    machine.call("memory", on=True)
    machine.call("remember", kind="rule", text="Never push to main")
    told = machine.call("chat_started", caller={"session": "new", "folder": str(inner)})["message"]
    assert "Never push to main" in told
    assert REQUEST in told
    assert machine.add("Bump it", caller={"folder": str(inner)})["project"] == str(inner)


def test_a_chat_that_starts_above_its_one_repository_counts_for_it(
    sandbox, machine, record, imported
):
    code = sandbox.user / "code"
    for name in ("api", "web"):
        git(sandbox, "init", code / name)
    machine.call("memory", on=True)
    machine.call(
        "chat_prompted", prompt="Never push to main", caller={"session": "one", "folder": str(code)}
    )
    record(folder=code, branch="").user(REQUEST).edit("api/a.py").claude("Done.")
    record("two", code, branch="").user(REQUEST).edit("api/a.py").edit("web/a.js").claude("Done.")
    assert (imported()["project"], imported()["files"]) == (str(code / "api"), ["a.py"])
    assert machine.call("rules")["rules"][0]["project"] == str(code / "api")
    assert imported("two")["project"] == str(code)

    machine.call("memory", exclude=str(code / "web"))
    record("three", code, branch="").user(REQUEST).edit("web/a.js").claude("Done.")
    assert machine.call("import", source="claude-code")["counts"]["excluded"] == 1


def test_two_projects_with_one_name_are_told_apart(machine, record, imported):
    for session, folder in (("one", "/srv/acme/api"), ("two", "/srv/home/api")):
        record(session, Path(folder)).exchange(REQUEST, "They are whole cents now.")
    imported()
    listed = machine.call("list_memories")["message"]
    assert "in acme/api" in listed
    assert "in home/api" in listed


def test_work_above_a_repository_counts_with_a_plan_file_or_with_no_edit(sandbox, record, imported):
    git(sandbox, "init", api := sandbox.user / "code" / "api")
    chat = record(folder=sandbox.user, branch="").user(REQUEST).edit(".claude/plans/a.md")
    chat.edit("code/api/a.py").claude("Done.")
    record("two", api.parent, branch="").user(REQUEST).run("cd api && make").claude(
        "They are fine."
    )
    assert (imported()["project"], imported()["files"]) == (str(api), ["a.py"])
    assert imported("two")["project"] == str(api)


def test_a_deleted_project_is_no_worktree_for_sharing_a_branchs_name(sandbox, record, imported):
    start_repository(sandbox)
    git(sandbox, "branch", "feat/x")
    record(folder=sandbox.user / "old", branch="feat/x").user(REQUEST).edit("a.py").claude("Done.")
    assert imported()["project"] == str(sandbox.user / "old")
