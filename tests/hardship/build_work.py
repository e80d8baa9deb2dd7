"""A build and a merge, as kinds of work that `kills.py` interrupts."""

import shutil
from contextlib import closing

from tests.hardship.rounds import Command
from tests.support.builder import report, shell
from tests.support.mock_model import MockModel
from tests.support.sandbox import wait_until
from tests.support.workshop import CHECK, Workshop

_ROUNDS = 25
# The model changes a file of several blocks, adds two and deletes one.
_WORK = "seq 2 5001 > prices.txt; echo hello > greeting.txt; mkdir -p a/b; seq 3000 > a/b/new.txt"
_CHANGED = ["a/b/new.txt", "greeting.txt", "old.txt", "prices.txt"]


def _numbers(first, last):
    return "".join(f"{n}\n" for n in range(first, last + 1))


_BUILT = {
    "a/b/new.txt": _numbers(1, 3000),
    "greeting.txt": "hello\n",
    "prices.txt": _numbers(2, 5001),
}


def _workshop(sandbox, stack):
    """The user has work that is staged and work that is not. The check needs the install."""
    files = {"prices.txt": _numbers(1, 5000), "old.txt": "Old.\n", ".gitignore": "installed\n"}
    for name, content in files.items():
        (sandbox.project / name).write_text(content)
    shop = Workshop(sandbox, stack.enter_context(closing(MockModel())), check=None)
    check = f"grep -qx 2000 installed && {CHECK}"
    sandbox.run("builds", "setup", "--install", "seq 2000 > installed", "--check", check)
    shop.script.on("", shell(f"{_WORK}; rm -f old.txt"), report())
    (sandbox.project / "staged.txt").write_text("Staged.\n")
    shop.git("add", "staged.txt")
    (sandbox.project / "README.md").write_text("Unstaged.\n")
    return shop


def _check_repository(shop):
    """Git finds nothing wrong, and the user's own work is as it was."""
    shop.git("fsck", "--no-dangling")
    assert shop.git("show", ":staged.txt") == "Staged."
    assert (shop.sandbox.project / "README.md").read_text() == "Unstaged.\n"


def _check_built(shop, base, revision, folder):
    assert shop.git("diff", "--name-only", "--no-renames", base, revision).split() == _CHANGED
    for name, content in _BUILT.items():
        assert shop.git("show", f"{revision}:{name}") == content.strip()
        assert (folder / name).read_text() == content
    assert not (folder / "old.txt").exists()


def build(sandbox, stack):
    """It goes on by itself and ends as if nothing had happened. One that was ready stays so."""
    shop = _workshop(sandbox, stack)
    before = shop.checkout()
    for _ in range(_ROUNDS):
        number = shop.add("Greet")
        said = yield Command("build", number, "--wait")
        _check_repository(shop)
        if "The check has passed" in said:
            assert shop.states()[number] == "ready"
        build = shop.build(number)
        assert (build["state"], build["check"]) == ("ready", "passed"), build
        (worktree,) = sandbox.home.glob(f"builds/{number}-*/worktree")
        _check_built(shop, "main", build["branch"], worktree)
        # A review would commit any difference as the user's own edit.
        assert shop.git("status", "--porcelain", cwd=worktree) == ""
        assert (worktree / "installed").read_text() == _numbers(1, 2000)
        assert shop.checkout() == before


def merge(sandbox, stack):
    """Merging again finishes it. Every other time, the user has committed since the build."""
    shop = _workshop(sandbox, stack)
    assert shop.build(shop.add("Greet"))["state"] == "ready"
    wait_until(lambda: not sandbox.processes(), "the worker to end")
    ready = shutil.copytree(sandbox.user, sandbox.root / "ready", symlinks=True)
    for turn in range(4 * _ROUNDS):
        wait_until(lambda: not sandbox.processes(), "the last round's helpers to end")
        shutil.rmtree(sandbox.user)
        shutil.copytree(ready, sandbox.user, symlinks=True)
        if turn % 2:
            (sandbox.project / "later.txt").write_text("Later.\n")
            shop.git("add", "later.txt")
            shop.git("commit", "-m", "Later", "later.txt")
        base = shop.git("rev-parse", "main")
        said = yield Command("builds", "merge", 1, sort=turn % 2)
        _check_repository(shop)
        if "Merged" not in said:
            sandbox.run("builds", "merge", 1)
        assert shop.lane() == "done"
        _check_repository(shop)
        _check_built(shop, base, "main", sandbox.project)
        status = shop.git("status", "--porcelain", "--untracked-files=all")
        assert status.split() == ["M", "README.md", "A", "staged.txt"]
        shop.git("commit", "-am", "The user goes on")  # No lock is in the way.


KINDS = (build, merge)
