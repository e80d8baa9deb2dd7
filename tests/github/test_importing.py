"""`import github` and files from `gh issue list`, with the real gh."""

import shutil

import pytest

from ideamine.base.errors import Conflict, IdeamineError
from ideamine.base.github_addresses import RepositoryAddress
from tests.support.checkouts import write
from tests.support.git import git
from tests.support.github import Refusal

ALL_FIELDS = "number,title,body,state,labels,milestone,comments,createdAt,closedAt,url"


def import_list(sandbox, machine, fields):
    listed = sandbox.execute(["gh", "issue", "list", "--state=all", f"--json={fields}"])
    assert listed.returncode == 0, listed.stderr
    (sandbox.project / "issues.json").write_text(listed.stdout)
    return machine.call("import_ideas", path="issues.json")["result"]


def test_everything_carries_over_and_one_undo_takes_it_back(sandbox, shop):
    due = {"dueOn": "2027-03-01T00:00:00Z"}
    shop.add("Pay by card", "With 3-D Secure.", labels=["bug", "priority: high"], milestone=due)
    shop.add("Receipts", "Depends on #1", comments=["As PDF, please."])
    shop.add("Refunds", blockedBy=[2])
    shop.close(shop.add("Fax"), "NOT_PLANNED")

    preview = sandbox.run("import", "github", "--dry-run").stdout
    assert "example/shop reads as GitHub issues: 3 to add" in preview
    assert "No idea is linked" in sandbox.run("github").stdout
    reply = sandbox.run("import", "github", env={"TZ": "America/Los_Angeles"}).stdout
    assert "Marking it done closes the issue for everyone" in reply
    ideas = sandbox.json("cat", "1", "2", "3")["ideas"]
    card, receipts, refunds = ideas
    assert card["text"] == "Pay by card\n\nWith 3-D Secure."
    assert (card["triage"]["impact"], card["due"], card["tags"][0]) == (4, "2027-03-01", "bug")
    assert (card["created"], card["project"]) == ("2026-10-02T09:00:01.000Z", str(sandbox.project))
    assert card["source_link"] == {"label": "example/shop#1", "url": f"{shop.url}/issues/1"}
    assert [note["text"] for note in receipts["notes"]] == ["reporter: As PDF, please."]
    assert (receipts["waits_on"], refunds["waits_on"]) == ([card["uid"]], [receipts["uid"]])

    assert "1 added, 0 changed, 3 unchanged" in sandbox.run("import", "github", "--closed").stdout
    assert sandbox.json("cat", "4")["ideas"][0]["lane"] == "dropped"
    sandbox.run("undo")
    sandbox.run("undo")
    sandbox.run("github", "now")
    assert (len(sandbox.ideas()), shop.states()) == (0, ["OPEN", "OPEN", "OPEN", "NOT_PLANNED"])


def test_every_page_comes_also_from_an_old_and_slow_server(machine, github, shop):
    for number in range(130):
        shop.add(f"Task {number}", comments=["+1"] * 105 if number == 7 else ())
    github.has_dependencies, github.largest_page = False, 50
    assert machine.call("import_github")["result"]["added"] == 130
    assert len(machine.idea(8)["notes"]) == 105


def test_labels_must_all_be_there_and_exist(machine, shop):
    shop.add("Both", labels=["bug", "UI"])
    shop.add("One", labels=["bug"])
    machine.call("import_github", labels=["ui", "bug"])
    assert [idea["title"] for idea in machine.ideas().values()] == ["Both"]
    with pytest.raises(IdeamineError, match=r"has no label 'bgu'. It has bug, UI"):
        machine.call("import_github", labels=["bgu"])


@pytest.mark.parametrize("fields", [ALL_FIELDS, "title,url", "number,title"])
@pytest.mark.parametrize("is_file_first", [True, False])
def test_an_issue_is_one_idea_by_whichever_way_it_comes(
    sandbox, machine, github, shop, fields, is_file_first
):
    shop.add("Pay by card", "Soon.", labels=["P1"], milestone={"dueOn": "2027-03-01T08:00:00Z"})
    shop.add("Receipts", blockedBy=[1])
    if is_file_first:
        assert import_list(sandbox, machine, fields)["added"] == 2
        requests = len(github.requests)
        machine.call("github_now")
        assert len(github.requests) == requests
    machine.call("import_github")
    # A file with fewer fields takes nothing away.
    assert import_list(sandbox, machine, fields)["unchanged"] == 2

    ideas = {idea["title"]: idea for idea in machine.ideas().values()}
    card = ideas["Pay by card"]
    assert (card["text"], card["tags"], card["lane"]) == ("Pay by card\n\nSoon.", ["p1"], "do")
    assert (card["due"], ideas["Receipts"]["waits_on"]) == ("2027-03-01", [card["uid"]])
    shop.close(1)
    assert "example/shop#1 was closed" in machine.call("import_github")["message"]
    assert (len(machine.ideas()), machine.idea(card["id"])["lane"]) == (2, "done")


def test_a_stale_file_closes_no_issue(sandbox, machine, shop):
    shop.add("Pay by card")
    machine.call("import_github")
    shop.close(1)
    saved = sandbox.execute(["gh", "issue", "list", "--state=all", "--json=title,state,url"])
    shop.reopen(1)
    machine.call("github_now")
    (sandbox.project / "old.json").write_text(saved.stdout)
    machine.call("import_ideas", path="old.json")
    machine.call("github_now")
    assert (machine.idea(1)["lane"], shop.states()) == ("inbox", ["OPEN"])


def test_gh_s_table_gets_a_command_that_works(sandbox, machine, shop):
    shop.add("Pay by card", labels=["bug"])
    (sandbox.project / "issues.txt").write_text(sandbox.execute(["gh", "issue", "list"]).stdout)
    with pytest.raises(IdeamineError, match=f"--json {ALL_FIELDS} >"):
        machine.call("import_ideas", path="issues.txt")


def test_a_renamed_repository_brings_no_second_ideas(machine, github, shop):
    shop.add("Pay by card")
    machine.call("import_github")
    github.rename(shop, "example/store")
    assert machine.call("import_github")["result"]["added"] == 0
    machine.call("update", id=1, status="done")
    machine.call("github_now")
    assert shop.states() == ["COMPLETED"]


def test_a_plain_copy_follows_nothing(machine, shop):
    shop.add("Pay by card")
    machine.call("import_github", follow=False)
    assert machine.call("update", id=1, status="done")["on_github"] == ""
    machine.call("github_now")
    # Nor does a link that is made later close the issue after the fact.
    machine.call("import_github")
    machine.call("github_now")
    assert (machine.idea(1)["lane"], shop.states()) == ("done", ["OPEN"])


@pytest.mark.parametrize(
    ("typed", "path"),
    [
        ("example/shop.js", "github.com/example/shop.js"),
        ("https://www.github.com/example/shop/issues?q=is%3Aopen", "github.com/example/shop"),
        ("github.com/example/shop/", "github.com/example/shop"),
        ("git@github.com:example/shop.git", "github.com/example/shop"),
        ("https://token@git.example.com/team/app.git", "git.example.com/team/app"),
        ("git.example.com/team/app", "git.example.com/team/app"),
        ("shop", None),
        ("--web/x", None),
        ("https://github.com/example", None),
        ("github.com/example", None),
    ],
)
def test_a_repository_is_named_in_any_usual_way(typed, path):
    if path:
        assert RepositoryAddress.parse(typed).path == path
    else:
        with pytest.raises(IdeamineError, match="Write OWNER/REPO"):
            RepositoryAddress.parse(typed)


def test_the_repository_is_never_a_guess(sandbox, machine, github, monkeypatch):
    github.add_repository("them/shop").add("Theirs")
    github.add_repository("team/app", "git.example.com").add("At work")
    git(sandbox, "remote", "add", "upstream", "https://github.com/them/shop")
    with pytest.raises(Conflict, match=r"example/shop and them/shop. Name one"):
        machine.call("import_github")
    git(sandbox, "config", "remote.upstream.gh-resolved", "base")
    assert machine.call("import_github")["rows"][0]["title"] == "Theirs"

    git(sandbox, "remote", "remove", "upstream")
    git(sandbox, "remote", "set-url", "origin", "https://git.example.com/team/app.git")
    monkeypatch.setenv("GH_ENTERPRISE_TOKEN", "valid")
    with pytest.raises(Conflict, match="has no remote on GitHub"):
        machine.call("import_github")
    assert github.hosts == {"github.com"}
    hosts = "git.example.com:\n  user: me\n  oauth_token: valid\n"
    write(sandbox.user, {".config/gh/hosts.yml": hosts})
    assert machine.call("import_github")["rows"][0]["title"] == "At work"


def test_a_named_repository_goes_to_its_clone(sandbox, machine, shop):
    shop.add("Pay by card")
    machine.add("Known project")
    elsewhere = {"folder": str(sandbox.user)}
    reply = machine.call("import_github", repository="Example/Shop", caller=elsewhere)
    assert reply["project"] == str(sandbox.project)


def test_each_failure_names_its_remedy(sandbox, machine, github, shop, monkeypatch):
    def failure(**arguments):
        with pytest.raises(IdeamineError) as raised:
            machine.call("import_github", **arguments)
        return str(raised.value)

    assert "no repository example/shpo" in failure(repository="example/shpo")
    for fault, remedy in [
        ("offline", "cannot reach github.com. Check your connection"),
        ((403, "You have exceeded a secondary rate limit."), "rate limit, which ends"),
        (Refusal("RATE_LIMITED", "", "API rate limit exceeded"), "rate limit, which ends"),
        (Refusal("FORBIDDEN", "repository", "Protected by SAML."), "refused: Protected by SAML"),
        ((503, "Unavailable"), "Try again later"),
    ]:
        github.faults = {"List": fault}
        assert remedy in failure()
    shop.has_issues = False
    assert "issues turned off" in failure()
    monkeypatch.setenv("GH_TOKEN", "expired")
    assert "does not accept gh's login (HTTP 401). Run `gh auth login`" in failure()
    monkeypatch.delenv("GH_TOKEN")
    assert "not logged in. Run `gh auth login`" in failure()
    (sandbox.root / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(sandbox.root))
    monkeypatch.setattr("ideamine.base.processes._SYSTEM_BIN_FOLDERS", ())
    assert "Install it from https://cli.github.com" in failure()
    assert machine.ideas() == {}
