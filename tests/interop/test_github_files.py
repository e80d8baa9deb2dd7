"""The files that gh and GitHub's REST API write."""

import json
from datetime import date

import pytest

from ideamine.base.errors import InvalidInput
from ideamine.interop.backlogs import formats, github_conventions

ISSUES = "https://github.com/Example/Shop/issues"
KEY = "github.com/example/shop#"


def read(content, encoding="utf-8"):
    text = content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)
    return formats.read_file(text.encode(encoding), "issues.json", {}, date(2026, 10, 1))


def test_a_new_gh_s_fields_as_powershell_saves_them():
    comments = [
        {"author": {"login": "reporter"}, "body": "Größer!", "createdAt": "2026-01-03T10:00:00Z"},
        {"author": None, "body": "From a deleted account"},
        {"author": {"login": "spammer"}, "body": "Buy now", "isMinimized": True},
    ]
    first = {
        "title": "Schriftgröße",
        "url": f"{ISSUES}/1",
        "state": "CLOSED",
        "stateReason": "NOT_PLANNED",
        "closedAt": "2026-01-04T10:00:00Z",
        "comments": comments,
        "issueType": {"name": "Bug"},
        "labels": [{"name": "size/XL"}],
        "blocking": {"nodes": [{"number": 2, "url": f"{ISSUES}/2"}], "totalCount": 1},
    }
    elsewhere = {"number": 9, "url": "https://github.com/example/api/issues/9"}
    second = {"title": "B", "url": f"{ISSUES}/2", "blockedBy": {"nodes": [elsewhere]}}
    one, two = read([first, second], "utf-16").items
    assert (one.key, one.title, one.state) == (f"{KEY}1", "Schriftgröße", "dropped")
    assert (one.labels, one.size, one.closed) == (
        ["size/XL", "Bug"],
        "xl",
        "2026-01-04T10:00:00.000Z",
    )
    assert [(each.author, each.text) for each in one.comments] == [
        ("reporter", "Größer!"),
        (None, "From a deleted account"),
    ]
    assert two.blocked_by == ["github.com/example/api#9", f"{KEY}1"]


def test_the_rest_api_s_pages_without_their_pull_requests():
    issue = {
        "url": "https://api.github.com/repos/Example/Shop/issues/4",
        "html_url": f"{ISSUES}/4",
        "number": 4,
        "title": "Receipts",
        "body": None,
        "state": "closed",
        "state_reason": "completed",
        "comments": 3,
        "created_at": "2026-01-02T10:00:00Z",
        "milestone": {"due_on": "2026-03-01T08:00:00Z"},
    }
    request = {"number": 5, "title": "Fix", "pull_request": {"url": "…"}}
    pages = [[request], [issue]]
    search = {"total_count": 2, "incomplete_results": False, "items": [request, issue]}
    lines = f"{json.dumps(request)}\r\n{json.dumps(issue)}\r\n"
    for content in ("".join(map(json.dumps, pages)), pages, search, lines):
        backlog = read(content)
        (item,) = backlog.items
        assert (item.key, item.state, item.due, item.body) == (f"{KEY}4", "done", "2026-03-01", "")
        assert backlog.left_out == ["1 pull request", "3 comments that the file only counts"]


def test_any_fields_will_do_with_the_title():
    viewed = read({"number": 7, "title": "One issue", "body": "Blocked by #6", "closed": True})
    (item,) = viewed.items
    assert (viewed.namespace, item.key, item.state, item.blocked_by) == (None, "#7", "done", ["#6"])
    assert read([{"title": "Open", "closedAt": None, "labels": ["P0"]}]).items[0].state == "inbox"
    assert read("[]\n").items == []
    with pytest.raises(InvalidInput, match=r"lack their titles.*gh issue list"):
        read([{"number": 7, "state": "OPEN"}])
    with pytest.raises(InvalidInput, match="not valid JSON"):
        read('[{"number": 7, "title": "Cut o')


@pytest.mark.parametrize(
    ("impact", "labels"),
    [
        (5, ["P0", "priority/critical-urgent", "P-critical", "urgent", "🔥 Priority: Highest"]),
        (4, ["p1", "priority: high", "High Priority", "priority/important-soon", "prio:1"]),
        (3, ["P2-medium", "priority::medium", "priority/important-longterm"]),
        (2, ["P3", "low-priority", ":arrow_down: priority: low", "priority/backlog"]),
        (1, ["P4", "Priority: Lowest"]),
        (None, ["p2p", "high memory", "needs-priority", "critical path", "s3", "p5.js", "top"]),
    ],
)
def test_priority_labels(impact, labels):
    assert {label: github_conventions.impact_of([label]) for label in labels} == dict.fromkeys(
        labels, impact
    )


@pytest.mark.parametrize(
    ("body", "blockers"),
    [
        ("Blocked by #12, #13 and #14. See #15.", ["#12", "#13", "#14"]),
        ("**Depends on:** #3 (the schema, see #9), #4", ["#3", "#4"]),
        (
            "## Blocked by\r\n\r\n- [ ] #3 the schema, see #9\r\n- #4\r\n\r\n## See\r\n- #5",
            ["#3", "#4"],
        ),
        (f"This depends on [#3]({ISSUES}/3).", ["#3"]),
        (f"Part of #1. Blocked on {ISSUES}/3#issuecomment-1", [f"{KEY}3"]),
        ("Requires: #125 (the failure model)\nBlocks: nothing", ["#125"]),
        ("Depends on example/api#9", ["github.com/example/api#9"]),
        ("No longer blocked by #12, and it doesn't depend on #13.", []),
        ("- #5 depends on #6", []),
        ("~~Blocked by #12~~ <!-- Depends on #1 --> `depends on #2`\n```\nblocked by #3\n```", []),
        ("It depends on the colour #123456", []),
        ("## Blocked by\nNone\n\n- #4", []),
    ],
)
def test_blockers_in_a_body(body, blockers):
    assert github_conventions.blockers_in(body, None) == blockers
