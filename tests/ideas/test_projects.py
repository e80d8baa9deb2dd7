import pytest

from ideamine.base.errors import InvalidInput
from tests.support.sandbox import tool


@pytest.fixture
def git(sandbox):
    def run(folder, *arguments):
        identity = ["-c", "user.name=tests", "-c", "user.email=tests@example.org"]
        result = sandbox.execute([tool("git"), *identity, *arguments], cwd=folder)
        assert result.returncode == 0, result.stderr
        return result.stdout

    return run


@pytest.fixture
def repository(sandbox, git):
    git(sandbox.project, "init")
    git(sandbox.project, "commit", "--allow-empty", "-m", "first")
    return sandbox.project


def here(machine, folder):
    reply = machine.call("ls", here=True, caller={"folder": str(folder)})
    return sorted(idea["text"] for idea in reply["ideas"])


def test_subfolders_and_worktrees_are_one_project(machine, repository, git, tmp_path):
    (repository / "src").mkdir()
    git(repository, "worktree", "add", tmp_path / "feature")
    machine.add("from a subfolder", caller={"folder": str(repository / "src")})
    machine.add("from a worktree", caller={"folder": str(tmp_path / "feature")})
    assert {idea["project"] for idea in machine.ideas().values()} == {str(repository)}
    assert len(here(machine, tmp_path / "feature")) == 2


def test_two_folders_of_one_name_are_two_projects(machine, repository, git, tmp_path):
    git(tmp_path, "clone", repository, "fork/shop")
    machine.add("original")
    machine.add("fork", caller={"folder": str(tmp_path / "fork" / "shop")})

    assert here(machine, repository) == ["original"]
    names = {project["name"] for project in machine.call("suggestions")["projects"]}
    assert names == {"Zoë's home/shop", "fork/shop"}
    with pytest.raises(InvalidInput, match="could be"):
        machine.add("which?", project="shop")
    assert machine.add("that one", project="fork/shop")["project"].endswith("fork/shop")


@pytest.mark.parametrize("has_commits", [True, False])
def test_a_moved_repository_keeps_its_ideas(sandbox, machine, git, tmp_path, has_commits):
    git(sandbox.project, "init")
    if has_commits:
        git(sandbox.project, "commit", "--allow-empty", "-m", "first")
    machine.add("before the move")
    moved = sandbox.project.rename(tmp_path / "renamed")

    assert here(machine, moved) == ["before the move"]
    assert machine.idea(1)["project"] == str(moved)


def test_a_repository_of_dotfiles_does_not_swallow_the_folders_below(sandbox, machine, git):
    git(sandbox.user, "init")
    assert machine.add("one")["project"] == str(sandbox.project)


def test_no_default_flow_leaves_anything_in_the_repository(sandbox, repository, git):
    sandbox.run("install")
    sandbox.prompt("/idea one")
    sandbox.run("export")
    assert git(repository, "status", "--porcelain", "--ignored") == ""
