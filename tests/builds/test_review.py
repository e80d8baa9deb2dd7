"""What becomes of a finished build: merge, retry, discard and clean-up."""

import json
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from filelock import FileLock

from ideamine.app import upkeep
from ideamine.base.clock import now
from tests.support.builder import report, shell, write
from tests.support.git import commit
from tests.support.sandbox import wait_until
from tests.support.workshop import CHECK, Workshop

pytestmark = pytest.mark.slow


@pytest.fixture
def shop(sandbox, model):
    """It has one build that is ready."""
    shop = Workshop(sandbox, model, check=f"{CHECK}; ! ls forbidden.txt")
    shop.add("Add a greeting")
    shop.script.on("Add a greeting", write("greeting.txt", "hello\n"), report())
    shop.branch = shop.build()["branch"]
    return shop


def commit_file(sandbox, name, content):
    (sandbox.project / name).write_text(content)
    commit(sandbox, f"Add {name}")


def test_a_merge_checks_again_on_a_base_that_has_moved(sandbox, shop):
    commit_file(sandbox, "forbidden.txt", "x")
    before = shop.checkout()
    assert "Nothing was merged" in sandbox.run("builds", "merge", "1", check=False).stderr
    assert (shop.checkout(), shop.states(), len(shop.calls())) == (before, {1: "failed"}, 1)

    shop.script.on("forbidden.txt", shell("rm forbidden.txt"), report())
    assert shop.retry(1)["state"] == "ready"
    commit_file(sandbox, "other.txt", "x")
    sandbox.run("builds", "merge", "1")
    assert shop.git("ls-files").split() == ["README.md", "greeting.txt", "other.txt"]
    assert shop.git("branch", "--list", "ideamine/*") == ""


def test_a_conflict_changes_nothing_and_a_retry_resolves_it_on_the_new_base(sandbox, shop):
    commit_file(sandbox, "greeting.txt", "hi\n")
    before, tip = shop.checkout(), shop.git("rev-parse", shop.branch)
    error = sandbox.run("builds", "merge", "1", check=False).stderr
    assert "greeting.txt" in error
    assert "builds retry 1" in error
    assert (shop.checkout(), shop.git("rev-parse", shop.branch)) == (before, tip)
    assert shop.states() == {1: "ready"}

    # The markers pass this check, so only the app can notice that they are left.
    shop.script.on("conflicts", report())
    assert shop.retry(1)["status"] == "Conflict markers are left."
    assert sandbox.json("builds", "check", "1")["builds"][0]["state"] == "failed"

    shop.script.on("conflicts", shell("printf 'hi\\nhello\\n' > greeting.txt"), report())
    assert shop.retry(1)["state"] == "ready"
    sandbox.run("builds", "merge", "1")
    assert (sandbox.project / "greeting.txt").read_text() == "hi\nhello\n"


def test_ctrl_c_ends_a_check_and_leaves_a_failed_build_failed(sandbox, shop):
    sandbox.run("builds", "setup", "--check", "false")
    sandbox.run("builds", "check", "1")
    sandbox.run("builds", "setup", "--check", "touch begun; sleep 600")
    command = [*sandbox.command(), "builds", "check", "1"]
    with subprocess.Popen(command, env=sandbox.env, cwd=sandbox.project) as process:
        wait_until(lambda: list(sandbox.home.glob("builds/*/worktree/begun")), "the check to begin")
        process.send_signal(signal.SIGINT)
    assert (shop.states(), shop.programs()) == ({1: "failed"}, [])


def test_a_merge_that_was_killed_in_its_check_can_be_repeated_at_once(sandbox, shop):
    sandbox.run("builds", "setup", "--check", "touch litter; sleep 600")
    command = [*sandbox.command(), "builds", "merge", "1"]
    with subprocess.Popen(command, env=sandbox.env, cwd=sandbox.project) as process:
        wait_until(lambda: list(sandbox.home.glob("builds/*/worktree/litter")), "the check")
        # With no free slot, no worker takes the check over.
        with FileLock(sandbox.home / "builds" / "slot-1.lock"):
            process.kill()
            sandbox.run("builds", "setup", "--check", "true")
            sandbox.run("builds", "merge", "1")
    assert shop.git("ls-files").split() == ["README.md", "greeting.txt"]


def test_two_merges_at_once_both_land_and_close_even_a_dropped_idea(sandbox, shop):
    sandbox.run("builds", "setup", "--check", "")
    shop.add("Add a farewell")
    shop.script.on("Add a farewell", write("farewell.txt", "bye\n"), report())
    shop.build(2)
    sandbox.run("rm", "2")
    assert "is removed" in sandbox.run("builds", "merge", "2", check=False).stderr
    sandbox.run("undo", "2")
    sandbox.run("drop", "2")
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda number: sandbox.run("builds", "merge", number), "12"))
    assert shop.git("ls-files").split() == ["README.md", "farewell.txt", "greeting.txt"]
    assert (shop.lane(1), shop.lane(2)) == ("done", "done")


def test_a_build_is_not_called_merged_when_other_work_closes_its_idea(sandbox, shop):
    (sandbox.project / "welcome.txt").write_text("hello\n")
    commit(sandbox, "Greet in my own way. Closes IDEA-1")
    assert (shop.states(), shop.lane()) == ({1: "discarded"}, "done")
    assert shop.git("branch", "--list", shop.branch)


def test_a_merge_never_overwrites_uncommitted_work(sandbox, shop):
    (sandbox.project / "greeting.txt").write_text("mine\n")
    before = shop.checkout()
    assert "your work on greeting.txt" in sandbox.run("builds", "merge", "1", check=False).stderr
    assert (shop.checkout(), shop.states(), shop.lane()) == (before, {1: "ready"}, "doing")


def test_comments_go_back_as_text_and_only_what_was_shown_is_merged(sandbox, shop):
    server = sandbox.serve()
    shown = server.call("show_build", id=1)["tip"]
    assert "Say what should change" in server.post("retry_build", id=1).text
    comment = {"path": "greeting.txt", "line": 1, "text": 'Add "$(name)" @~/x', "code": "hello"}
    shop.script.on("$(name)", shell("echo you >> greeting.txt"), report())
    server.call("retry_build", id=1, note="Nearly.", comments=[comment])
    assert shop.build()["state"] == "ready"
    assert json.loads(shop.script.prompts[-1]) == {"comments": [comment], "note": "Nearly."}
    assert "changed since it was shown" in server.post("merge_build", id=1, tip=shown).text


def test_what_the_user_adds_in_the_worktree_is_checked_and_merged(sandbox, shop):
    worktree = Path(shop.show()["worktree"])
    (worktree / "mine.txt").write_text("by hand\n")
    sandbox.run("builds", "merge", "1")
    assert (sandbox.project / "mine.txt").read_text() == "by hand\n"


@pytest.mark.parametrize("how", [["--no-ff"], ["--squash"]])
def test_a_build_that_is_merged_with_git_is_closed_too(sandbox, shop, how):
    assert shop.lane() == "doing"
    shop.git("merge", *how, "--no-commit", shop.branch)
    shop.git("commit", "--no-edit")
    assert (shop.states(), shop.lane()) == ({1: "merged"}, "done")
    assert len(shop.git("worktree", "list").splitlines()) == 1


def test_a_discarded_branch_is_kept_for_30_days_and_no_link_is_followed(sandbox, shop, machine):
    shop.git("worktree", "add", "-b", "mine", sandbox.user / "mine")
    (Path(shop.show()["worktree"]) / "link").symlink_to(sandbox.project)
    strangers = sandbox.home / "builds" / "my notes"
    strangers.mkdir()
    assert sandbox.json("builds")["disk_bytes"] > 0
    sandbox.run("builds", "discard", "1")
    assert (shop.lane(), sandbox.json("builds")["disk_bytes"]) == ("do", 0)
    assert "0 built, 1 abandoned" in sandbox.run("builds").stdout

    shop.script.on("After all", report())
    assert shop.retry(1, "After all")["state"] == "ready"
    sandbox.run("builds", "discard", "1")

    machine.time = now()
    for day in range(1, 33):
        machine.wait(days=1)
        upkeep.daily_chores(machine.app)
        if day in (29, 32):
            assert bool(shop.git("branch", "--list", shop.branch)) == (day == 29)
    assert [path.name for path in strangers.parent.glob("*/")] == ["my notes"]
    assert (sandbox.project / "README.md").exists()
    assert (sandbox.user / "mine" / "README.md").exists()


def test_a_build_follows_its_repository_when_that_moves(sandbox, shop):
    moved = sandbox.project.rename(sandbox.user / "store")
    sandbox.project = moved
    sandbox.run("ls", "here")
    sandbox.run("builds", "merge", "1")
    assert (moved / "greeting.txt").exists()
    assert "forbidden.txt" in sandbox.json("builds", "setup")["setup"]["check"]


def test_a_builds_chat_opens_in_its_worktree_and_is_not_imported_as_the_users(
    sandbox, shop, claude
):
    shop.script.on("Never use tabs", report())
    shop.retry(1, "Never use tabs")
    terminal = claude.open_terminal([*sandbox.command(), "builds", "chat", "1"])
    terminal.wait_for("Yes, I trust this folder")
    terminal.choose_next()
    terminal.wait_for("Never use tabs")
    assert "is running" in sandbox.run("builds", "discard", "1", check=False).stderr
    sandbox.run("import", "claude-code")
    assert sandbox.json("memory", "list")["memories"] == []
