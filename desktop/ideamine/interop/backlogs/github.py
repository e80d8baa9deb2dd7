"""Reads GitHub issues: the JSON of `gh issue list` and `gh issue view`, and of either API.

The user chooses gh's fields, so any but the title may be missing.
"""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ideamine.base.clock import parse_foreign_time
from ideamine.base.errors import InvalidInput
from ideamine.base.github_addresses import IssueAddress
from ideamine.base.text import count, storable
from ideamine.ideas import issue_links
from ideamine.integrations.github.issues import state_of
from ideamine.interop.backlogs import github_conventions
from ideamine.interop.backlogs.items import Backlog, Comment, GitHubIssue, Item

Record = Mapping[str, Any]

NAMESPACE = "github"
LIST_COMMAND = (
    "gh issue list --limit 1000 --json "
    "number,title,body,state,labels,milestone,comments,createdAt,closedAt,url"
)

# A record without an issue's address is gh's only if it has no field but these.
_GH_FIELDS = {
    "assignees", "author", "authorAssociation", "blockedBy", "blocking", "body", "closed",
    "closedAt", "closedByPullRequestsReferences", "comments", "commentsCount", "createdAt", "id",
    "isLocked", "isPinned", "isPullRequest", "issueType", "labels", "milestone", "number", "parent",
    "projectCards", "projectItems", "reactionGroups", "repository", "state", "stateReason",
    "subIssues", "subIssuesSummary", "title", "updatedAt", "url",
}  # fmt: skip
# For each part of an idea, the fields of which a file needs one to say anything about it.
_READ_FROM = {
    "text": {"body"},
    "state": {"state", "closed", "closedAt"},
    "resolution": {"stateReason", "state_reason"},
    "tags": {"labels"},
    "impact": {"labels"},
    "size": {"labels"},
    "due": {"milestone"},
    "waits_on": {"blockedBy"},
    "updated": {"updatedAt", "updated_at"},
}
_PULL_REQUEST_FIELDS = {"pull_request", "headRefName", "baseRefName", "isDraft", "mergedAt"}
_PULL_REQUEST_URL = re.compile(r"https?://[^/]+/[^/]+/[^/]+/pull/\d+")
# Not an object that starts as our own ideas.json does, which may be large.
_JSON_START = re.compile(r'\s*(?:\[|\{(?!\s*"(?:version|ideas|next_id)"))')
_NOT_SPACE = re.compile(r"\S")
# A row as gh prints it into a file, or the heading that it prints on a terminal.
_TABLE = re.compile(
    r"\s*(?:\d+\t(?:OPEN|CLOSED)\t[^\t\n]*\t|Showing \d+ of \d+ (?:open )?issues? in \S+/)"
)


def read_output(text: str) -> Backlog | None:
    """Reads what gh has printed, or returns None for any other text. Raises InvalidInput."""
    if _TABLE.match(text):
        raise InvalidInput(
            "This is gh's table, which lacks the issues' texts and links. Run `ideamine import "
            f"github`, or save them with `{LIST_COMMAND} > issues.json`."
        )
    if not _JSON_START.match(text):
        return None
    records: list[Any] = []
    try:
        for value in _json_values(text):
            records += _flatten(value)
            if records and not _is_from_github(records[0]):
                return None
    except (ValueError, RecursionError):
        return None  # The caller says where the JSON is broken.
    if not all(isinstance(record, dict) for record in records):
        return None
    return read(records)


def read(records: Sequence[Record]) -> Backlog:
    """Converts issues. Raises InvalidInput if they have no titles."""
    issues = [record for record in records if not _is_pull_request(record)]
    if issues and not any("title" in record for record in issues):
        raise InvalidInput(f"These issues lack their titles. Save them with `{LIST_COMMAND}`.")
    # A comment's address shows the repository of the whole list, unless that spans several.
    addresses = [_address(record) for record in issues]
    known = {address.repository for address in addresses if address}
    if len(known) == 1 and all(map(_number, issues)):
        addresses = [IssueAddress(next(iter(known)), record["number"]) for record in issues]

    items = [_item(record, address) for record, address in zip(issues, addresses, strict=True)]
    items = _with_blocking_reversed(items)

    left_out = []
    if len(issues) < len(records):
        left_out.append(count(len(records) - len(issues), "pull request"))
    # The REST API gives only how many there are.
    unread = sum(record["comments"] for record in issues if isinstance(record.get("comments"), int))
    if unread:
        left_out.append(f"{count(unread, 'comment')} that the file only counts")
    return Backlog(
        kind="GitHub issues",
        namespace=NAMESPACE if all(addresses) else None,
        has_common_keys=not any(addresses) and all(map(_number, issues)),
        items=items,
        left_out=left_out,
    )


def _json_values(text: str) -> Iterator[object]:
    """Yields each value: `gh api --paginate` prints one for a page, and `--jq` one on a line."""
    decoder = json.JSONDecoder()
    end = 0
    while start := _NOT_SPACE.search(text, end):
        value, end = decoder.raw_decode(text, start.start())
        yield value


def _is_from_github(record: object) -> bool:
    if not (record and isinstance(record, dict)):
        return False
    is_addressed = _address(record) or _is_pull_request(record)
    return bool(is_addressed) or record.keys() <= _GH_FIELDS


def _flatten(value: object) -> Iterator[Any]:
    if isinstance(value, list):
        for element in value:
            yield from _flatten(element)
    elif isinstance(value, dict) and "total_count" in value and "items" in value:  # A search.
        yield from _flatten(value["items"])
    else:
        yield value


def _is_pull_request(record: Record) -> bool:
    if record.get("isPullRequest") or any(record.get(name) for name in _PULL_REQUEST_FIELDS):
        return True
    return bool(_PULL_REQUEST_URL.match(str(record.get("html_url") or record.get("url"))))


def _address(record: Record) -> IssueAddress | None:
    comments = [node for node in _nodes(record.get("comments")) if isinstance(node, dict)]
    for url in (record.get("html_url"), record.get("url"), comments and comments[0].get("url")):
        if address := IssueAddress.from_url(url):
            return address
    return None


def _item(record: Record, address: IssueAddress | None) -> Item:
    body, made_from = issue_links.split_marker(_text(record.get("body")))
    labels = [_name(label) for label in _nodes(record.get("labels"))]
    labels = [name for name in (*labels, _name(_field(record, "issueType", "type"))) if name]
    closed = parse_foreign_time(_field(record, "closedAt", "closed_at"))
    written_state = _text(record.get("state"))
    if not written_state and record.get("closed", bool(closed)):
        written_state = "closed"
    state = state_of(written_state, _text(_field(record, "stateReason", "state_reason")))
    blocked_by = _related(record.get("blockedBy"), address)
    blocks = _related(record.get("blocking"), address)
    return Item(
        key=_key(record, address),
        title=_text(record.get("title")),
        body=body.strip(),
        state="inbox" if state == "open" else state,
        labels=labels,
        impact=github_conventions.impact_of(labels),
        size=github_conventions.size_of(labels),
        created=parse_foreign_time(_field(record, "createdAt", "created_at")),
        updated=parse_foreign_time(_field(record, "updatedAt", "updated_at")),
        closed=None if state == "open" else closed,
        due=_due(record.get("milestone")),
        comments=list(_comments(record)),
        blocked_by=blocked_by + github_conventions.blockers_in(body, address),
        blocks=blocks + github_conventions.blocked_in(body, address),
        link=issue_links.source_link(address) if address else None,
        not_given=[name for name, fields in _READ_FROM.items() if not record.keys() & fields],
        issue=GitHubIssue(
            id=_text(record.get("node_id") or record.get("id")),
            number=address.number if address else _number(record),
            made_from=made_from or "",
        ),
    )


def _number(record: Record) -> int:
    number = record.get("number")
    return number if isinstance(number, int) else 0


def _key(record: Record, address: IssueAddress | None) -> str:
    if address:
        return address.key
    if number := _number(record):
        return f"#{number}"
    return storable(str(record.get("id") or record.get("title")))


def _with_blocking_reversed(items: Sequence[Item]) -> list[Item]:
    """Makes each issue that another one blocks wait on that, if the list has both."""
    blockers = {item.key: list(item.blocked_by) for item in items}
    for item in items:
        for key in item.blocks:
            if key in blockers:
                blockers[key].append(item.key)
    return [
        replace(
            item,
            blocked_by=[key for key in dict.fromkeys(blockers[item.key]) if key != item.key],
            blocks=[key for key in item.blocks if key not in blockers],
        )
        for item in items
    ]


def _related(listed: object, own: IssueAddress | None) -> list[str]:
    """Returns the keys of the issues in `blockedBy` or `blocking`."""
    keys = []
    for node in _nodes(listed):
        if not isinstance(node, dict):
            continue
        address = _address(node)
        if own and address:
            keys.append(address.key)
        elif isinstance(node.get("number"), int):
            keys.append(github_conventions.key_beside(own, node["number"]))
    return keys


def _comments(record: Record) -> Iterator[Comment]:
    for node in _nodes(record.get("comments")):
        # A maintainer hides a comment that is spam or abuse.
        if isinstance(node, dict) and _text(node.get("body")) and not node.get("isMinimized"):
            at = parse_foreign_time(node.get("createdAt"))
            yield Comment(node["body"], at, _name(node.get("author"), "login") or None)


def _due(milestone: object) -> str | None:
    if not isinstance(milestone, dict):
        return None
    # A milestone is due on a day, which GitHub writes as an early hour of that day in UTC.
    time = parse_foreign_time(_field(milestone, "dueOn", "due_on"))
    return time and time[:10]


def _field(record: Record, in_gh: str, in_rest: str) -> object:
    return record.get(in_gh) or record.get(in_rest)


def _nodes(value: object) -> list[Any]:
    """Returns a list, which GraphQL wraps in an object."""
    if isinstance(value, dict):
        value = value.get("nodes")
    return value if isinstance(value, list) else []


def _name(value: object, key: str = "name") -> str:
    """Returns the name of a label or a user, to which `--jq` may have reduced it already."""
    return _text(value.get(key) if isinstance(value, dict) else value)


def _text(value: object) -> str:
    return value if isinstance(value, str) else ""
