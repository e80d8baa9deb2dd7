import pytest

from ideamine.base.git import default_branch, read_status
from tests.support.git import commit, git, start_repository


@pytest.mark.posix
def test_a_file_with_a_merge_conflict_counts_as_changed(sandbox):
    file = sandbox.project / "two words.txt"
    start_repository(sandbox)
    git(sandbox, "checkout", "-b", "other")
    file.write_text("theirs")
    commit(sandbox, "Theirs")
    git(sandbox, "checkout", "main")
    file.write_text("ours")
    commit(sandbox, "Ours")
    assert sandbox.execute(["git", "merge", "other"]).returncode == 1
    assert read_status(str(sandbox.project)).changed == ["two words.txt"]


@pytest.mark.posix
def test_the_default_branch_is_the_remotes_or_the_configured_or_a_usual_one(sandbox):
    folder = str(sandbox.project)
    assert default_branch(folder) is None
    start_repository(sandbox)
    for command, expected in [
        ("branch -m stable", None),
        ("branch develop", "develop"),
        ("branch master", "master"),
        ("config init.defaultBranch stable", "stable"),
        ("update-ref refs/remotes/origin/release/2 HEAD", "stable"),
        ("symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/release/2", "stable"),
        ("branch release/2", "release/2"),
    ]:
        git(sandbox, *command.split())
        assert default_branch(folder) == expected, command
