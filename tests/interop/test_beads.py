"""beads' export, through `import_ideas`."""

import json

import pytest

from ideamine.base.errors import InvalidInput

AT = "2026-01-05T10:00:00.123456789+01:00"


def issue(name, **fields):
    usual = {"title": name, "status": "open", "priority": 2, "issue_type": "task", "created_at": AT}
    return {"id": f"shop-{name}", **usual, **fields}


def depends(name, kind):
    return {"depends_on_id": f"shop-{name}", "type": kind, "created_at": AT}


@pytest.fixture
def bring(machine, sandbox):
    def bring(*records, path=".beads"):
        (folder := sandbox.project / ".beads").mkdir(exist_ok=True)
        lines = [each if isinstance(each, str) else json.dumps(each) for each in records]
        (folder / "issues.jsonl").write_text("\n".join(lines) + "\n", encoding="utf-8")
        return machine.call("import_ideas", path=path)

    return bring


@pytest.mark.parametrize("path", [".", ".beads", ".beads/issues.jsonl"])
def test_an_issue_with_everything(machine, bring, path):
    full = issue(
        "a",
        description="Why #not-a-tag",
        design="How",
        acceptance_criteria="- [ ] works",
        notes="So far",
        priority=0,
        issue_type="bug",
        labels=["api"],
        assignee="tester",
        estimated_minutes=90,
        due_at="2027-03-01T12:00:00Z",
        defer_until="2027-02-01T12:00:00Z",
        external_ref="https://example.com/9",
        comments=[{"id": 1, "author": "tester", "text": "Seen.", "created_at": AT}],
        dependencies=[depends("b", "blocks"), depends("c", "parent-child")],
    )
    bring(full, issue("b", labels=None), issue("c", issue_type="epic"), path=path)
    idea = machine.idea(1)
    assert idea["text"] == (
        "a\n\nWhy #not-a-tag\n\n## Design\n\nHow\n\n## Acceptance criteria\n\n- [ ] works\n\n"
        "## Notes\n\nSo far\n\nParent: shop-c\nAssignee: tester"
    )
    assert (idea["tags"], idea["created"]) == (["api", "bug"], "2026-01-05T09:00:00.123Z")
    assert (idea["triage"]["impact"], idea["triage"]["size"]) == (5, "s")
    assert (idea["due"], idea["snoozed_until"][:10]) == ("2027-03-01", "2027-02-01")
    assert idea["notes"] == [{"at": idea["created"], "text": "tester: Seen."}]
    assert idea["waits_on"] == [machine.idea(2)["uid"]]
    assert idea["source_link"] == {"label": "beads shop-a", "url": "https://example.com/9"}


@pytest.mark.parametrize(
    ("fields", "lane", "tags"),
    [
        ({}, "do", []),
        ({"priority": 4}, "maybe", []),
        ({"status": "in_progress"}, "doing", []),
        ({"priority": None}, "inbox", []),
        ({"status": "Hooked"}, "doing", []),
        ({"status": "blocked"}, "do", ["blocked"]),
        ({"status": "deferred"}, "maybe", ["deferred"]),
        ({"status": "in_review"}, "doing", ["in_review"]),
        ({"status": "closed", "close_reason": "Shipped in 2.0"}, "done", []),
        ({"status": "closed", "close_reason": "Won't fix: too rare"}, "dropped", []),
    ],
)
def test_statuses(machine, bring, fields, lane, tags):
    bring(issue("a", **fields))
    assert (machine.idea(1)["lane"], machine.idea(1)["tags"]) == (lane, tags)


def test_a_priority_of_zero_that_was_left_out(machine, bring):
    bring(issue("a", priority=None), issue("b"))
    assert machine.idea(1)["triage"]["impact"] == 5


def test_what_is_no_work_is_left_out_and_counted(machine, bring):
    reply = bring(
        {"_type": "memory", "key": "k", "value": "v"},
        issue("a", _type="issue", dependencies=[depends("gone", "blocks")]),
        issue("gone", status="tombstone"),
        issue("mail", issue_type="message"),
        issue("wisp", ephemeral=True),
        issue("form", is_template=True),
    )
    assert [idea["title"] for idea in machine.ideas().values()] == ["a"]
    assert reply["left_out"] == [
        "1 memory record",
        "2 agent records",
        "1 template",
        "1 item deleted at the source",
    ]


def test_an_issue_that_was_deleted_since_is_dropped(machine, bring):
    bring(issue("a", description="Words", issue_type="bug"))
    bring(issue("a", title="(deleted)", status="tombstone", deleted_at=AT))
    idea = machine.idea(1)
    assert (idea["lane"], idea["text"], idea["tags"]) == ("dropped", "a\n\nWords", ["bug"])


def test_the_output_of_bd_list(sandbox):
    listed = [issue("a"), issue("b", dependencies=[{"id": "shop-a", "dependency_type": "blocks"}])]
    sandbox.run("import", "ideas", "-", stdin=json.dumps(listed, indent=2))
    ideas = sandbox.ideas()
    assert ideas[2]["waits_on"] == [ideas[1]["uid"]]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("<<<<<<< HEAD", "merge conflict at line 2"),
        ('{"id": "shop-b", "tit', "Line 2 of .* is not valid JSON"),
        ('{"id": "shop-b"}', "line 2: title is missing"),
        (issue("b", priority="soon"), "line 2: priority is 'soon'"),
    ],
)
def test_a_broken_file_changes_nothing(machine, bring, line, cause):
    with pytest.raises(InvalidInput, match=cause):
        bring(issue("a"), line)
    assert machine.ideas() == {}
