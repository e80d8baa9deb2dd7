"""The parts of a build that need neither git nor a sandbox, and so also run on Windows Python."""

import sys

from ideamine.base.files import long_path
from ideamine.builds.children import Supervisor
from ideamine.builds.files import read_end
from ideamine.builds.repository import folders
from ideamine.builds.sandbox import commands
from ideamine.builds.sandbox.confinement import Confinement
from tests.support.sandbox import IS_WINDOWS


def confinement_in(folder):
    places = {name: folder / name for name in ("worktree", "scratch", "checkout", "git_dir")}
    for place in places.values():
        place.mkdir()
    return Confinement(**places, readable=(), hosts=(), path=(), hidden=(), links=())


def test_an_unconfined_check_keeps_its_quotes_and_can_print_any_letter(tmp_path):
    confinement = confinement_in(tmp_path)
    script = "import sys; print(sys.argv[1], '✓')"
    (confinement.worktree / "my check.py").write_text(script, encoding="utf-8")
    command = f'"{sys.executable}" "my check.py" "Zoë & co" && exit 3'
    log = tmp_path / "check.log"

    result = commands.run_check(
        command, confinement, Supervisor("portable"), log=log, confined=False
    )

    assert (result.exit_code, read_end(log, 1000).strip()) == (3, "Zoë & co ✓")


def test_a_deep_read_only_tree_is_measured_and_removed(tmp_path):
    worktree = tmp_path / "worktree"
    file = long_path(worktree.joinpath(*["node_modules"] * 25, "index.js"))
    file.parent.mkdir(parents=True)
    file.write_bytes(b"x" * 10_000)
    file.chmod(0o444)

    assert folders.size_on_disk(worktree) >= 10_000
    folders.remove_tree(worktree)
    assert not worktree.exists()


def test_a_check_of_several_lines_is_refused_where_only_the_first_would_run(sandbox):
    (sandbox.project / ".git").mkdir()
    result = sandbox.run("builds", "setup", "--check", "echo one\necho two", check=False)
    assert ("in one line" in result.stderr) == IS_WINDOWS
    assert result.returncode == int(IS_WINDOWS)
