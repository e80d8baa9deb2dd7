import pytest

from ideamine.base.git import read_status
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
