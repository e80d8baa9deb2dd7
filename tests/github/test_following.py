"""Ideas and issues follow each other's closing."""

from contextlib import closing

import pytest

from ideamine.app.github import schedule
from ideamine.base.errors import Unreachable
from ideamine.ideas import issue_links, table
from tests.support.github import Refusal
from tests.support.network import Network
from tests.support.sandbox import wait_until


@pytest.fixture
def posted(machine):
    machine.add("Cache the prices")
    machine.call("issue", id=1)


@pytest.fixture
def imported(machine, shop):
    for title in ("Pay by card", "Receipts", "Refunds", "Fax"):
        shop.add(title)
    machine.call("import_github")


def run_timer(machine, pause=lambda seconds: None):
    schedule.follow_while_due(machine.app, pause)


def lanes(machine):
    return [idea["lane"] for _, idea in sorted(machine.ideas().items())]


def test_an_issue_follows_every_move_and_undo(machine, shop, posted):
    for status, promise, state in [
        ("done", "closed as completed", "COMPLETED"),
        ("drop", "closed as not planned", "NOT_PLANNED"),
        ("reopen", "reopened", "OPEN"),
    ]:
        message = machine.call("update", id=1, status=status)["message"]
        assert message.endswith(f"On GitHub, example/shop#1 will be {promise}.")
        run_timer(machine)
        assert shop.states() == [state]
    for state in ("NOT_PLANNED", "COMPLETED", "OPEN"):
        message = machine.call("undo")["message"]
        assert "On GitHub" in message
        assert "alone" not in message
        run_timer(machine)
        assert shop.states() == [state]
    assert (lanes(machine), machine.idea(1)["notes"]) == (["inbox"], [])


def test_an_idea_follows_its_issue_and_undo_passes_over_that(machine, shop, github, imported):
    machine.call("update", id=1, status="do")
    machine.call("update", id=4, note="Mine")
    for number, reason in enumerate(("COMPLETED", "NOT_PLANNED", "DUPLICATE"), 1):
        shop.close(number, reason)
    machine.call("github_now")
    assert lanes(machine) == ["done", "dropped", "dropped", "inbox"]
    shop.reopen(1, by="reporter")
    machine.call("github_now")
    machine.call("undo")
    assert (lanes(machine)[0], machine.idea(4)["notes"]) == ("do", [])
    assert [note["text"] for note in machine.idea(1)["notes"]] == [
        "example/shop#1 was closed as completed by maintainer.",
        "example/shop#1 was reopened by reporter.",
    ]
    assert machine.call("github_now")["events"] == []
    assert "Change" not in github.requests


def test_tidying_closes_nobody_s_issue(machine, shop, github, imported):
    machine.add("My own")
    machine.call("issue", id=5)
    assert "shop#1 will stay open" in machine.call("update", id=1, status="drop")["on_github"]
    machine.call("update", id=4, status="skip")
    machine.call("rm", ids=[2])
    machine.call("merge", id=3, into=4)
    assert "shop#5 will stay open" in machine.call("merge", id=5, into=4)["message"]
    shop.close(1)
    machine.call("github_now")
    assert (github.requests.count("Change"), machine.idea(1)["lane"]) == (1, "dropped")


def test_only_the_user_s_own_closing_of_an_imported_issue_is_reversed(machine, shop, imported):
    shop.close(2)
    machine.call("update", ids=[1, 2], status="done")
    machine.call("github_now")
    assert shop.states()[:2] == ["COMPLETED", "COMPLETED"]
    message = machine.call("undo")["message"]
    assert "shop#1 will be reopened. On GitHub, example/shop#2 will stay closed." in message
    machine.call("github_now")
    assert (shop.states()[:2], lanes(machine)[:2]) == (["OPEN", "COMPLETED"], ["inbox", "inbox"])


def test_a_move_that_is_undone_at_once_never_reaches_github(machine, github, posted):
    github.requests.clear()
    machine.call("update", id=1, status="done")
    run_timer(machine, lambda seconds: seconds and not machine.call("undo"))
    assert github.requests == []


def test_an_offline_closing_is_reported_and_caught_up(machine, github, shop, posted):
    github.faults = {"*": "offline"}
    github.requests.clear()
    machine.call("update", id=1, status="done")
    for _ in range(60):
        run_timer(machine)
        machine.wait(minutes=1)
    assert 4 <= len(github.requests) <= 6
    (problem,) = machine.call("status")["problems"]
    assert "example/shop are out of step with their ideas. gh cannot reach" in problem
    findings = machine.call("doctor")["findings"]
    (finding,) = [each for each in findings if each["part"] == "GitHub"]
    assert (finding["level"], "1 issue to close" in finding["text"]) == ("problem", True)

    github.faults = {}
    machine.wait(minutes=32)
    run_timer(machine)
    assert (shop.states(), machine.call("status")["problems"]) == (["COMPLETED"], [])


def test_an_answer_that_cannot_be_read_is_not_asked_for_again_at_once(
    machine, github, shop, posted
):
    del shop.issues[1]["stateReason"]
    machine.wait(minutes=2)
    with pytest.raises(KeyError):
        run_timer(machine)
    assert schedule.due_repositories(machine.app) == []
    assert "could not be read" in machine.call("status")["problems"][0]


def test_github_wins_when_both_have_moved(machine, shop, imported):
    machine.call("update", ids=[1, 2], status="done")
    shop.close(1, "NOT_PLANNED")
    shop.close(2)
    shop.reopen(2)
    machine.call("github_now")
    assert (lanes(machine)[:2], shop.states()[:2]) == (
        ["dropped", "inbox"],
        ["NOT_PLANNED", "OPEN"],
    )


def test_a_closing_whose_answer_was_lost_happens_once(machine, github, shop, imported):
    machine.call("update", id=1, status="done")
    github.faults = {"Change": "unanswered"}
    with pytest.raises(Unreachable):
        machine.call("github_now")
    github.faults = {}
    machine.call("github_now")
    assert (github.requests.count("Change"), machine.idea(1)["notes"]) == (1, [])
    machine.call("undo")
    machine.call("github_now")
    assert shop.states()[0] == "OPEN"


def test_a_missing_right_is_said_once_and_a_weak_token_until_mended(
    machine, github, shop, imported
):
    machine.call("update", id=1, status="done")
    github.faults = {"Change": Refusal("FORBIDDEN", "closeIssue", "Not accessible by this token")}
    with pytest.raises(Unreachable, match="shop#1: GitHub refused: Not accessible by this token"):
        machine.call("github_now")
    github.faults, shop.permission = {}, "READ"
    machine.call("github_now")
    assert machine.idea(1)["notes"][0]["text"] == "me may not change example/shop#1. It stays open."
    assert (machine.call("github_now")["events"], lanes(machine)[0]) == ([], "done")
    shop.add("In a stranger's repository")
    machine.call("import_github")
    assert "will stay open" in machine.call("update", id=5, status="done")["on_github"]


@pytest.mark.slow
def test_the_timer_asks_once_however_many_are_linked(machine, github, shop):
    run_timer(machine)
    assert github.requests == []
    for number in range(250):
        shop.add(f"Task {number}")
    machine.call("import_github")

    def look():
        github.requests.clear()
        machine.wait(minutes=2)
        run_timer(machine)
        run_timer(machine)
        return github.requests

    shop.close(240)
    assert (look(), lanes(machine).count("done")) == (["Statuses"], 1)
    # More than the recently changed ones are found in turns.
    for number in range(1, 201):
        shop.close(number)
    assert [len(look()) for _ in range(3)] == [1, 1, 1]
    assert lanes(machine).count("done") == 201

    machine.call("update", ids=list(range(201, 226)), status="done")
    assert [look().count("Change") for _ in range(3)] == [20, 5, 0]


def test_following_can_be_stopped_and_taken_up_again(sandbox, github, shop, imported):
    sandbox.run("github", "unfollow", "1")
    sandbox.run("import", "github")
    assert "GitHub" not in sandbox.run("done", "1").stdout
    sandbox.run("github", "unfollow", "example/shop")
    wait_until(lambda: not sandbox.processes(), "a look in the background to end")
    shop.close(2)
    github.requests.clear()
    assert "Not followed here" in sandbox.run("github", "now").stdout
    assert github.requests == []

    sandbox.run("github", "follow")
    sandbox.run("github", "now")  # It may find that a look in the background was quicker.
    assert sandbox.ideas()[2]["lane"] == "done"
    sandbox.run("reopen", "1")
    assert "from now on" in sandbox.run("issue", "1").stdout
    assert shop.states() == ["OPEN", "COMPLETED", "OPEN", "OPEN"]


@pytest.mark.parametrize(
    ("operation", "arguments"), [("issue", {"id": 5}), ("issue", {"id": 2}), ("import_github", {})]
)
def test_following_again_by_the_way_closes_nothing(machine, shop, imported, operation, arguments):
    machine.call("unfollow_github", repository="example/shop")
    machine.add("My own")
    machine.call("update", id=1, status="done")
    assert "which changes nothing there: #1." in machine.call(operation, **arguments)["message"]
    machine.call("update", id=3, status="done")
    machine.call("github_now")
    assert shop.states()[:3] == ["OPEN", "OPEN", "COMPLETED"]


def test_a_pull_request_closes_only_an_issue_that_is_followed(machine, shop):
    def closed_by_building():
        with machine.app.archive.read() as db:
            (idea,) = table.resolve_references(db, [1])
            return str(issue_links.closed_by_building(db, idea) or "")

    shop.add("Pay by card")
    for operation, arguments, expected in [
        ("import_github", {"follow": False}, ""),
        ("import_github", {}, "example/shop#1"),
        ("unfollow_github", {"repository": "example/shop"}, ""),
        ("follow_github", {}, "example/shop#1"),
        ("unfollow_github", {"ids": [1]}, ""),
    ]:
        machine.call(operation, **arguments)
        assert closed_by_building() == expected, (operation, arguments)


def test_an_import_that_will_close_an_issue_says_so(sandbox, machine, shop):
    promise = "On GitHub, example/shop#{} will be closed as completed."
    todo, export = sandbox.project / "TODO.md", sandbox.project / "ideas.csv"
    todo.write_text("- [ ] Receipts\n- [ ] Refunds")
    machine.call("import_ideas", path=str(todo))
    for number in (1, 2):
        machine.call("issue", id=number)
    todo.write_text("- [x] Receipts\n- [ ] Refunds")
    assert promise.format(1) in machine.call("import_ideas", path=str(todo))["message"]

    machine.call("export", path=str(export))
    export.write_bytes(export.read_bytes().replace(b',"inbox",', b',"done",'))
    for dry_run in (True, False):
        reply = machine.call("import_ideas", path=str(export), dry_run=dry_run)
        assert promise.format(2) in reply["message"]


def test_links_that_come_in_a_file_contact_nobody(sandbox, machine, github, posted):
    machine.copy()
    other = sandbox.other_account("other")
    github.point(other)
    other.env["GH_TOKEN"] = "valid"
    github.requests.clear()
    other.run("import", "ideas", str(machine.home.ideas_json))
    assert "by any machine that follows" in other.run("done", "1").stdout
    other.run("github", "now")
    assert github.requests == []


def test_two_machines_on_a_hub_do_each_thing_once(sandbox, github, shop, monkeypatch):
    with closing(Network(sandbox.root, monkeypatch)) as network:
        laptop, desktop = (network.joined(name, sandbox.project) for name in ("laptop", "desktop"))
        shop.add("Pay by card")
        shop.add("Receipts")
        laptop.call("import_github")
        desktop.call("import_github")
        ideas = network.converge(laptop, desktop).values()
        card, receipts = (idea["uid"] for idea in sorted(ideas, key=lambda idea: idea["title"]))

        # The desktop hears of the closing, and not that it was taken back.
        laptop.call("update", id=card, status="done")
        network.sync(laptop, desktop)
        network.fault = lambda: "lost"
        laptop.call("github_now")
        laptop.call("undo")
        shop.close(2)
        for machine in (laptop, desktop):
            machine.call("github_now")

        network.fault = lambda: None
        for machine in (desktop, laptop, desktop):
            machine.call("github_now")
        network.converge(laptop, desktop)
        card, receipts = laptop.idea(card), laptop.idea(receipts)
        assert (card["lane"], receipts["lane"], len(receipts["notes"])) == ("inbox", "done", 1)
        assert (shop.states(), github.requests.count("Change")) == (["OPEN", "COMPLETED"], 2)


@pytest.mark.slow
@pytest.mark.parametrize("is_app_running", [True, False])
def test_it_happens_by_itself(sandbox, shop, is_app_running):
    shop.add("Pay by card")
    shop.add("Receipts")
    sandbox.run("import", "github")
    if is_app_running:
        sandbox.serve()
    shop.close(2)
    sandbox.run("done", "1")
    wait_until(lambda: shop.states()[0] == "COMPLETED")
    assert sandbox.json("cat", "2")["ideas"][0]["lane"] == "done"
