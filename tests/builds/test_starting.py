"""Which idea `build` takes, what it refuses, and each project's set-up. No model is reached."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from filelock import FileLock

from ideamine.base.errors import NotFound
from tests.support.git import git, start_repository
from tests.support.judge import use_api


@pytest.fixture(autouse=True)
def _busy_slot(sandbox):
    """Builds stay queued, since the only slot is taken."""
    start_repository(sandbox)
    sandbox.run("ls")
    with FileLock(sandbox.home / "builds" / "slot-1.lock"):
        yield


def test_with_no_number_the_best_idea_in_a_repository_is_taken_once(sandbox, machine):
    (plain := sandbox.user / "plain").mkdir()
    for impact, project in [(2, sandbox.project), (4, sandbox.project), (5, plain)]:
        number = machine.add(f"impact {impact}")["id"]
        machine.call("update", id=number, impact=impact, model="opus", project=str(project))
    for _ in range(2):
        (build,) = machine.call("build", caller={"change_id": "sent twice"})["builds"]
    expected = {"idea": 2, "state": "queued", "branch": "ideamine/2-impact-4", "model": "opus"}
    assert build | expected | {"cost": 0} == build
    assert sandbox.json("build")["builds"][0]["idea"] == 1
    with pytest.raises(NotFound, match="No idea in a git repository"):
        machine.call("build")


def test_the_best_idea_can_be_chosen_among_some(machine):
    machine.add("- best\n- shown\n- new")
    machine.call("update", ids=[1, 2], impact=2, model="opus")
    machine.call("update", id=1, impact=5)
    assert machine.call("next", among=[2, 3])["idea"]["id"] == 2
    with pytest.raises(NotFound, match="None of the ideas that are shown"):
        machine.call("build", among=[3])
    assert machine.call("build", among=[2, 3])["builds"][0]["idea"] == 2


def test_the_users_order_and_due_dates_decide_what_is_built(sandbox, machine):
    machine.add("- best\n- placed\n- due due:today")
    machine.call("update", ids=[1, 2, 3], impact=1, model="opus")
    machine.call("update", id=1, impact=5)
    machine.call("update", id=2, before=1)
    assert [machine.call("build")["builds"][0]["idea"] for _ in range(3)] == [3, 2, 1]


def test_with_nothing_queued_the_command_triages_the_inbox_for_the_best(sandbox, model):
    use_api(sandbox, model)
    sandbox.run("add", "new idea")
    (build,) = sandbox.json("build")["builds"]
    assert (build["idea"], build["model"]) == (1, "haiku")


def test_many_requests_at_once_make_one_build(sandbox):
    sandbox.run("add", "new idea")
    with ThreadPoolExecutor() as pool:
        replies = list(pool.map(lambda _: sandbox.json("build", "1"), range(4)))
    assert len({reply["builds"][0]["queued"] for reply in replies}) == 1
    assert len(list(sandbox.home.glob("builds/1-*/"))) == 1


def test_a_mistake_in_the_list_starts_nothing_and_names_the_remedy(sandbox, machine):
    (plain := sandbox.user / "plain").mkdir()
    git(sandbox, "init", empty := sandbox.user / "empty")
    machine.add("fine")
    for number, project in enumerate([plain, empty, "/no/such/folder"], start=2):
        machine.add(f"idea {number}", project=str(project))
    machine.add("closed")
    machine.call("update", id=5, status="done")
    causes = ["no git repository", "first commit", "not on this machine", "reopen 5", "No idea #6"]
    for number, cause in enumerate(causes, start=2):
        assert cause in sandbox.run("build", "1", str(number), check=False).stderr
    assert sandbox.json("builds")["builds"] == []
    assert "`ideamine build 1`" in sandbox.run("builds", "merge", "1", check=False).stderr


def test_a_queued_build_cannot_be_merged_and_is_cancelled_without_a_trace_in_git(sandbox):
    sandbox.run("add", "new idea")
    sandbox.run("build", "1")
    assert "is queued" in sandbox.run("builds", "merge", "1", check=False).stderr
    sandbox.run("builds", "cancel", "1")
    assert (sandbox.ideas()[1]["lane"], git(sandbox, "branch")) == ("inbox", "* main")


def test_a_build_that_a_restored_archive_lacks_does_not_keep_its_claim(sandbox):
    sandbox.run("add", "new idea")
    sandbox.run("backup")
    sandbox.run("build", "1")
    sandbox.run("restore")
    assert (sandbox.ideas()[1]["lane"], sandbox.json("builds")["builds"]) == ("doing", [])
    assert sandbox.json("build", "1")["builds"][0]["state"] == "queued"


def test_a_set_up_changes_only_what_is_given_and_stays_on_this_machine(sandbox):
    (sandbox.project / "package.json").write_text('{"scripts": {"test": "vitest"}}')
    setup = sandbox.json("builds", "setup")["setup"]
    assert (setup["check"], setup["suggested_check"]) == ("", "npm test")

    sandbox.run("builds", "setup", "--check", "my-own-check", "--host", "https://Example.com/a")
    (below := sandbox.project / "src").mkdir()
    setup = sandbox.json("builds", "setup", "--install", "make", cwd=below)["setup"]
    assert [setup[key] for key in ("install", "check", "hosts")] == [
        "make",
        "my-own-check",
        ["example.com"],
    ]
    assert sandbox.json("builds", "setup", "--host", "")["setup"]["hosts"] == []
    for option, cause in [("--host=*", "no host"), ("--read=~", "private"), ("--read=x", "exist")]:
        assert cause in sandbox.run("builds", "setup", option, check=False).stderr

    sandbox.run("add", "an idea")
    sandbox.run("passport", passport := sandbox.root / "passport.json")
    assert "an idea" in passport.read_text()
    assert "my-own-check" not in passport.read_text()
    assert git(sandbox, "status", "--short") == "?? package.json"
