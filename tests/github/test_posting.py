"""An idea becomes an issue."""

import pytest
from PIL import Image

from ideamine.base.errors import Conflict, Forbidden, Unreachable
from tests.support.fake_secrets import letters


def test_only_the_masked_title_and_text_are_posted(sandbox, shop):
    key = f"ghp_{letters(36)}"
    first_line = f'--web $(touch ran) "Grüße" fails with the old deploy token {key} #ui #private'
    sandbox.run("add", "-", stdin=f"{first_line}\n@/etc/passwd {{owner}}")
    sandbox.run("note", "1", "Only for me")
    Image.new("RGB", (8, 8)).save(sandbox.project / "screen.png")
    sandbox.run("edit", "1", "--attach", "screen.png")

    preview = sandbox.run("issue", "1", "--dry-run").stdout
    assert "would be posted to example/shop, which anyone can read" in preview
    assert shop.issues == {}
    reply = sandbox.run("issue", "1").stdout
    assert f"{shop.url}/issues/1" in reply
    assert "Secrets are masked.\n  Left out: 1 note.\n  Left out: 1 picture" in reply

    (idea,) = sandbox.json("cat", "1")["ideas"]
    posted = shop.issues[1]
    assert posted["title"].startswith('--web $(touch ran) "Grüße" fails')
    assert posted["body"].endswith(f"\n@/etc/passwd {{owner}}\n\n<!-- ideamine:{idea['uid']} -->")
    assert key[:7] not in str(posted)
    assert posted["labels"] == ["UI"]
    assert idea["source_link"]["label"] == "example/shop#1"


def test_a_title_is_not_repeated_and_labels_need_the_right(machine, shop):
    machine.add("Cache the prices #good-first-issue\n\nThey change daily.")
    draft = machine.call("issue", id=1, dry_run=True)
    assert (draft["title"], draft["body"]) == ("Cache the prices", "They change daily.")
    assert draft["labels"] == ["good first issue"]
    shop.permission = "READ"
    assert machine.call("issue", id=1, dry_run=True)["labels"] == []


def test_there_is_never_a_second_issue_or_idea(machine, github, shop):
    machine.add("Cache the prices\nDB_PASSWORD=hunter2hunter2")
    github.faults = {"Change": "unanswered"}
    with pytest.raises(Unreachable, match="Asking again will make no second issue"):
        machine.call("issue", id=1)
    github.faults = {}
    for number in range(101):
        shop.add(f"Later {number}", author="me")
    for _ in range(2):
        assert "#1 is example/shop#1 already" in machine.call("issue", id=1)["message"]
    assert "Its issue stays on GitHub" in machine.call("undo")["message"]
    assert github.requests.count("Change") == 1

    # Now only the marker in the body ties the two together, and a copy of it is another issue.
    shop.add("Copied", shop.issues[1]["body"])
    assert machine.call("import_github")["result"]["added"] == 102
    assert machine.idea(1)["text"].endswith("hunter2hunter2")
    assert "ideamine:" not in machine.idea(103)["text"]
    machine.call("update", id=1, status="drop")
    machine.call("github_now")
    assert shop.states()[0] == "NOT_PLANNED"


def test_an_idea_goes_to_its_own_project_s_repository(sandbox, machine, github, shop):
    diary = sandbox.user / "diary"
    diary.mkdir()
    machine.add("Private", caller={"folder": str(diary)})
    with pytest.raises(Conflict, match=r"diary has no remote on GitHub.*issue 1 OWNER/REPO"):
        machine.call("issue", id=1)
    with pytest.raises(Forbidden):
        machine.call("issue", id=1, repository="example/shop", caller={"device": "phone"})
    machine.call("update", id=1, status="done")
    with pytest.raises(Conflict, match="reopen 1"):
        machine.call("issue", id=1, repository="example/shop")
    assert github.requests == []


def test_a_deleted_issue_is_posted_anew_only_on_request(machine, shop):
    machine.add("Cache the prices")
    machine.call("issue", id=1)
    del shop.issues[1]
    assert "deleted or transferred" in machine.call("github_now")["events"][0]
    assert machine.idea(1)["lane"] == "inbox"
    with pytest.raises(Conflict, match="To post it anew"):
        machine.call("issue", id=1)
    assert machine.call("issue", id=1, repository="example/shop")["url"].endswith("/issues/2")
    assert machine.idea(1)["notes"][-1]["text"].startswith("Came from example/shop#1")
