"""Closing an idea with a commit, in real repositories."""

import pytest

from ideamine.app.builds.closing_commits import follow_commits, was_closed_by_commit
from ideamine.base.clock import now
from ideamine.ideas import table
from tests.support.git import commit, git, start_repository
from tests.support.sandbox import wait_until

SQUASH = "merge --squash work"


@pytest.fixture
def repository(sandbox, machine):
    """A repository with one idea, which is a year older than its commits."""
    (sandbox.project / "prices.txt").write_text("".join(f"{line}\n" for line in range(20)))
    start_repository(sandbox)
    machine.time = f"{int(now()[:4]) - 1}-01-01T09:00:00.000Z"
    machine.add("dark mode")


def run(sandbox, *commands, **options):
    for command in commands:
        git(sandbox, *command.split(), **options)


def is_closed(machine):
    machine.ideas()
    with machine.app.archive.read() as db:
        (idea,) = table.by_number(db, 1)
    assert was_closed_by_commit(idea) == (idea.lane == "done")
    return idea.lane == "done"


def work_on_a_branch(sandbox, name="work"):
    run(sandbox, f"switch -c {name}")
    with (sandbox.project / "prices.txt").open("a") as file:
        file.write("dark\n")
    commit(sandbox, "Add the palette\n\nCloses IDEA-1")
    (sandbox.project / "two words.css").write_text("a {}")
    commit(sandbox, "Use it")


def move_main_on(sandbox):
    run(sandbox, "switch main")
    file = sandbox.project / "prices.txt"
    file.write_text(f"first\n{file.read_text()}")
    commit(sandbox, "Something else in the same file")


@pytest.mark.usefixtures("repository")
class TestTheDefaultBranch:
    @pytest.mark.parametrize(
        "commands",
        [
            ["switch main", "merge --ff-only work"],
            ["update-ref refs/heads/main work", "pack-refs --all"],
            ["fetch . work:main"],
            [move_main_on, "merge --no-edit work"],
            [move_main_on, "rebase main work", "switch main", "merge work"],
            [move_main_on, SQUASH, "commit --no-edit"],
            [move_main_on, SQUASH, "commit -m Reworded"],
            [move_main_on, SQUASH, "commit -m Reworded", "branch -D work"],
        ],
    )
    def test_an_idea_closes_when_its_commit_gets_there(self, sandbox, machine, commands):
        work_on_a_branch(sandbox)
        assert not is_closed(machine)
        for command in commands:
            command(sandbox) if callable(command) else run(sandbox, command)
        assert is_closed(machine)
        machine.call("update", id=1, status="reopen")
        commit(sandbox, "Later")
        assert not is_closed(machine)

    def test_other_changes_to_the_same_files_are_no_squash(self, sandbox, machine):
        work_on_a_branch(sandbox)
        assert not is_closed(machine)
        move_main_on(sandbox), run(sandbox, SQUASH)
        (sandbox.project / "two words.css").write_text("b {}")
        commit(sandbox, "Another way")
        assert not is_closed(machine)

    @pytest.mark.parametrize("merge", [["merge origin/work"], ["merge --squash origin/work"]])
    def test_a_merge_on_the_remote_counts_once_it_is_fetched(self, sandbox, machine, merge):
        remote = sandbox.root / "remote"
        git(sandbox, "clone", ".", remote), git(sandbox, "remote", "add", "origin", remote)
        work_on_a_branch(sandbox)
        assert not is_closed(machine)
        identity = ["config user.email host@example.com", "config user.name Host"]
        run(sandbox, *identity, "fetch", *merge, "commit --allow-empty -m Merged", cwd=remote)
        run(sandbox, "switch main", "branch -D work")
        assert not is_closed(machine)
        run(sandbox, "fetch origin")
        assert is_closed(machine)

    def test_a_commit_may_be_old_by_then(self, sandbox, machine):
        long_ago = machine.time.replace("-01-01", "-02-01")
        dates = {"GIT_AUTHOR_DATE": long_ago, "GIT_COMMITTER_DATE": long_ago}
        run(sandbox, "switch -c work")
        git(sandbox, "commit", "--allow-empty", "-m", "Closes IDEA-1", env=dates)
        assert not is_closed(machine)
        run(sandbox, "switch main", "merge work")
        assert is_closed(machine)

    @pytest.mark.parametrize("branch", ["ideamine/1-dark-mode", "ideamine-1-dark-mode"])
    def test_with_none_any_branch_counts_but_a_builds(self, sandbox, machine, branch):
        run(sandbox, "branch -m stable")
        work_on_a_branch(sandbox, branch)
        assert not is_closed(machine)
        run(sandbox, "switch --detach")
        assert not is_closed(machine)
        run(sandbox, "switch -c other stable", f"merge {branch}")
        assert is_closed(machine)

    def test_moved_branches_are_reported_once_even_with_closing_off(self, sandbox, machine):
        machine.call("config", key="close_by_commit", value="off")
        follow_commits(machine.app)
        commit(sandbox, "Closes IDEA-1")
        assert [follow_commits(machine.app) for _ in range(2)] == [[str(sandbox.project)], []]
        assert not is_closed(machine)


@pytest.mark.parametrize("app_runs", [True, False])
def test_a_commit_closes_its_ideas_once(sandbox, app_runs):
    start_repository(sandbox)
    sandbox.run("add", "- one\n- two\n- three\n- four\n- five")
    if app_runs:
        sandbox.serve()

    def await_closed(*numbers):
        wait_until(
            lambda: {n for n, i in sandbox.ideas().items() if i["lane"] == "done"} == {*numbers}
        )

    commit(sandbox, "Closes IDEA-3", "--author", "Another <other@example.com>")
    commit(sandbox, "Closes IDEA-3", "--date", "2 days ago")
    commit(sandbox, "Prepare IDEA-4; does not close IDEA-3")
    commit(sandbox, 'Revert "Fixes IDEA-3"'), commit(sandbox, "Partially fixes IDEA-4")
    closing = commit(sandbox, "Add both\n\ncloses idea-1 and IDEA-2, IDEA-99")
    await_closed(1, 2)
    assert sandbox.ideas()[1]["notes"][0]["text"] == f"Closed by commit {closing} Add both"
    assert not list((sandbox.project / ".git" / "hooks").glob("*commit"))

    sandbox.run("reopen", "1")
    git(sandbox, "commit", "--amend", "--allow-empty", "-m", "Closes IDEA-1, IDEA-2")
    commit(sandbox, "Fixes IDEA-5")
    await_closed(2, 5)
