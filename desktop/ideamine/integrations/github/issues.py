"""Reads, creates, closes and reopens the issues of one repository, by GitHub's GraphQL API."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from ideamine.base.clock import parse_foreign_time
from ideamine.base.errors import Conflict, NotFound
from ideamine.base.github_addresses import IssueAddress, RepositoryAddress
from ideamine.integrations.github import gh

State = Literal["open", "done", "dropped"]
Record = dict[str, Any]
"""An issue as the API gives it."""

PAGE = 100
"""The most that GitHub lists in one answer."""

# A page of long discussions can be too much for GitHub, and is then halved down to this.
_SMALLEST_PAGE = 12
# With one of these, an account may close anyone's issue and set labels.
_TRIAGE_PERMISSIONS = ("TRIAGE", "WRITE", "MAINTAIN", "ADMIN")
_CLOSE_REASONS = {"done": "COMPLETED", "dropped": "NOT_PLANNED"}

_STATUS = """
fragment Status on Issue {
  id url state stateReason viewerDidAuthor viewerCanUpdate
  timelineItems(last: 1, itemTypes: [CLOSED_EVENT, REOPENED_EVENT]) {
    nodes {
      ... on ClosedEvent { createdAt actor { login } }
      ... on ReopenedEvent { createdAt actor { login } }
    }
  }
}"""
_COMMENTS = """
fragment Comments on IssueCommentConnection {
  nodes { body createdAt isMinimized author { login } }
  pageInfo { hasNextPage endCursor }
}"""
_REPOSITORY = """
query Repository($owner: String!, $name: String!, $after: String) {
  viewer { login }
  repository(owner: $owner, name: $name) {
    id url isPrivate isArchived hasIssuesEnabled viewerPermission
    labels(first: 100, after: $after) { nodes { id name } pageInfo { hasNextPage endCursor } }
  }
}"""
# An older enterprise server does not have this field.
_DEPENDENCIES = "blockedBy(first: 50) { nodes { url } }"
_LIST = f"""
query List(
  $owner: String!, $name: String!, $states: [IssueState!], $labels: [String!],
  $size: Int!, $after: String
) {{
  repository(owner: $owner, name: $name) {{
    issues(
      first: $size, after: $after, states: $states, labels: $labels,
      orderBy: {{field: CREATED_AT, direction: ASC}}
    ) {{
      totalCount
      pageInfo {{ hasNextPage endCursor }}
      nodes {{
        ...Status number title body createdAt updatedAt closedAt milestone {{ dueOn }}
        labels(first: 100) {{ nodes {{ name }} }}
        comments(first: 100) {{ ...Comments }}
        {_DEPENDENCIES}
      }}
    }}
  }}
}}{_STATUS}{_COMMENTS}"""
_MORE_COMMENTS = f"""
query MoreComments($id: ID!, $after: String) {{
  node(id: $id) {{ ... on Issue {{ comments(first: 100, after: $after) {{ ...Comments }} }} }}
}}{_COMMENTS}"""
_OWN = f"""
query Own($owner: String!, $name: String!, $login: String!, $after: String) {{
  repository(owner: $owner, name: $name) {{
    issues(
      first: 100, after: $after, filterBy: {{createdBy: $login}},
      orderBy: {{field: CREATED_AT, direction: DESC}}
    ) {{
      pageInfo {{ hasNextPage endCursor }}
      nodes {{ ...Status body createdAt }}
    }}
  }}
}}{_STATUS}"""
_ONE = f"""
query One($owner: String!, $name: String!, $number: Int!) {{
  repository(owner: $owner, name: $name) {{ issue(number: $number) {{ ...Status body }} }}
}}{_STATUS}"""
_STATUSES = f"""
query Statuses($owner: String!, $name: String!, $ids: [ID!]!, $withRecent: Boolean!) {{
  viewer {{ login }}
  repository(owner: $owner, name: $name) {{
    url hasIssuesEnabled
    issues(first: 100, orderBy: {{field: UPDATED_AT, direction: DESC}}) @include(if: $withRecent) {{
      nodes {{ ...Status }}
    }}
  }}
  nodes(ids: $ids) {{ ...Status }}
}}{_STATUS}"""
_MUTATION = """
mutation Change($input: {type}!) {{ {name}(input: $input) {{ issue {{ ...Status }} }} }}"""


class NotAllowed(Conflict):
    """The account may not change this issue, so trying again would not help."""


@dataclass(frozen=True, kw_only=True)
class Repository:
    """A repository under its present name, as the account that gh is logged in to sees it."""

    address: RepositoryAddress
    id: str
    login: str
    is_private: bool
    is_archived: bool
    may_triage: bool
    labels: Mapping[str, str]
    """The id of each label, by its name."""


@dataclass(frozen=True, kw_only=True)
class Status:
    """Whether an issue is open, and who last closed or reopened it."""

    id: str
    address: IssueAddress
    state: State
    reason: str
    """Why it is closed, in words: "completed", "not planned" or "duplicate"."""
    moved_at: str
    """Empty if it was never closed."""
    moved_by: str | None
    is_moved_by_user: bool
    is_by_user: bool
    may_edit: bool

    @classmethod
    def from_record(cls, record: Record, login: str) -> "Status":
        address = IssueAddress.from_url(record["url"])
        if not address:
            raise Conflict(f"{record['url']} is not an issue.")
        last_move: Record = next(filter(None, record["timelineItems"]["nodes"]), {})
        actor = (last_move.get("actor") or {}).get("login")
        return cls(
            id=record["id"],
            address=address,
            state=state_of(record["state"], record["stateReason"]),
            reason=(record["stateReason"] or "completed").lower().replace("_", " "),
            moved_at=parse_foreign_time(last_move.get("createdAt")) or "",
            moved_by=actor,
            is_moved_by_user=actor == login,
            is_by_user=record["viewerDidAuthor"],
            may_edit=record["viewerCanUpdate"],
        )


@dataclass(frozen=True)
class Statuses:
    """What one request has found out."""

    login: str
    by_id: Mapping[str, Status | None]
    """None stands for an issue that was deleted, or moved to another repository."""


def state_of(state: str, reason: str | None) -> State:
    """Converts an issue's state and its reason, in the spelling of either API."""
    if state.lower() != "closed":
        return "open"
    if (reason or "").lower() in ("not_planned", "duplicate"):
        return "dropped"
    return "done"


def look_up(address: RepositoryAddress) -> Repository:
    """Returns a repository. Raises NotFound, or Conflict if it has no issues."""
    labels: dict[str, str] = {}
    for data in _pages(address, _REPOSITORY, "labels"):
        labels |= {label["name"]: label["id"] for label in data["repository"]["labels"]["nodes"]}
    found = data["repository"]
    _require_issues(address, found)
    return Repository(
        address=RepositoryAddress.parse(found["url"]),
        id=found["id"],
        login=data["viewer"]["login"],
        is_private=found["isPrivate"],
        is_archived=found["isArchived"],
        may_triage=found["viewerPermission"] in _TRIAGE_PERMISSIONS,
        labels=labels,
    )


def list_all(
    address: RepositoryAddress,
    *,
    with_closed: bool,
    labels: Sequence[str],
    on_progress: Callable[[int, int], None],
) -> list[Record]:
    """Returns every issue that has all these labels, with every comment, the oldest first."""
    wanted = {
        "owner": address.owner,
        "name": address.name,
        "states": None if with_closed else ["OPEN"],
        "labels": list(labels) or None,
    }
    query = _LIST
    size = PAGE
    after = None
    records: list[Record] = []
    while True:
        try:
            answer = gh.graphql(address.host, query, **wanted, size=size, after=after)
        except gh.Overloaded:
            if size <= _SMALLEST_PAGE:
                raise
            size //= 2
            continue
        if _DEPENDENCIES in query and any("blockedBy" in each.message for each in answer.refusals):
            query = query.replace(_DEPENDENCIES, "")
            continue
        page = _repository_data(address, answer)["repository"]["issues"]
        if not page or None in page["nodes"]:
            raise answer.failure()
        records += page["nodes"]
        on_progress(len(records), page["totalCount"])
        if not page["pageInfo"]["hasNextPage"]:
            break
        after = page["pageInfo"]["endCursor"]
    # The API takes several labels to mean any of them, and gh to mean all.
    records = [record for record in records if _label_names(record) >= set(labels)]
    for record in records:
        _add_remaining_comments(address, record)
    return records


def find_own(repository: Repository, marker: str, since: str) -> Status | None:
    """Returns the user's issue with `marker` in its body, among those created since a time.

    GitHub's search would take one request, but it finds a new issue only after a while.
    """
    for data in _pages(repository.address, _OWN, "issues", login=repository.login):
        records = data["repository"]["issues"]["nodes"]
        for record in records:
            if marker in record["body"]:
                return Status.from_record(record, repository.login)
        if records and (parse_foreign_time(records[-1]["createdAt"]) or "") < since:
            break
    return None


def one(repository: Repository, number: int) -> Record | None:
    """Returns one issue, or None if it was deleted or transferred."""
    address = repository.address
    answer = gh.graphql(address.host, _ONE, owner=address.owner, name=address.name, number=number)
    record: Record | None = _repository_data(address, answer)["repository"]["issue"]
    if any(refusal.kind != "NOT_FOUND" for refusal in answer.refusals):
        raise answer.failure()
    return record


def statuses(address: RepositoryAddress, ids: Sequence[str], *, with_recent: bool) -> Statuses:
    """Asks in one request about a page of issues, and about those that were changed last."""
    variables = {"owner": address.owner, "name": address.name, "withRecent": with_recent}
    answer = gh.graphql(address.host, _STATUSES, **variables, ids=list(ids))
    data = _repository_data(address, answer)
    _require_issues(address, data["repository"])
    if any(refusal.kind != "NOT_FOUND" for refusal in answer.refusals):
        raise answer.failure()  # Or an issue that is only hidden would pass for a deleted one.
    login = data["viewer"]["login"]
    present_name = RepositoryAddress.parse(data["repository"]["url"])
    recent = data["repository"].get("issues", {}).get("nodes", ())
    found: dict[str, Status | None] = {
        record["id"]: Status.from_record(record, login) for record in recent
    }
    for id, record in zip(ids, data["nodes"], strict=True):
        status = Status.from_record(record, login) if record else None
        is_here = status and status.address.repository.key == present_name.key
        found[id] = status if is_here else None
    return Statuses(login, found)


def create(repository: Repository, title: str, body: str, labels: Sequence[str]) -> Status:
    """Posts a new issue."""
    label_ids = [repository.labels[name] for name in labels]
    given = {"repositoryId": repository.id, "title": title, "body": body, "labelIds": label_ids}
    answer, record = _mutate(repository.address.host, "createIssue", given)
    if not record:
        raise answer.failure()
    return Status.from_record(record, repository.login)


def move(issue: Status, to: State, login: str) -> Status:
    """Closes an open issue, or reopens a closed one. Raises NotAllowed."""
    host = issue.address.repository.host
    if to == "open":
        answer, record = _mutate(host, "reopenIssue", {"issueId": issue.id})
    else:
        given = {"issueId": issue.id, "stateReason": _CLOSE_REASONS[to]}
        answer, record = _mutate(host, "closeIssue", given)
    if record:
        return Status.from_record(record, login)
    # If the account could edit it, then it is the token that lacks a right, which can be mended.
    if not issue.may_edit and any(refusal.kind == "FORBIDDEN" for refusal in answer.refusals):
        raise NotAllowed(f"{login} may not change {issue.address}.")
    raise answer.failure()


def _mutate(host: str, name: str, given: Mapping[str, object]) -> tuple[gh.Answer, Record | None]:
    query = _MUTATION.format(name=name, type=f"{name[0].upper()}{name[1:]}Input") + _STATUS
    answer = gh.graphql(host, query, input=given)
    return answer, (answer.data.get(name) or {}).get("issue")


def _pages(
    address: RepositoryAddress, query: str, listed: str, **variables: object
) -> Iterator[Mapping[str, Any]]:
    """Yields the answer for each page of one of the repository's lists."""
    after = None
    while True:
        names = {"owner": address.owner, "name": address.name}
        answer = gh.graphql(address.host, query, **names, **variables, after=after)
        data = _repository_data(address, answer)
        if not data["repository"][listed] or answer.refusals:
            raise answer.failure()
        yield data
        page = data["repository"][listed]["pageInfo"]
        if not page["hasNextPage"]:
            return
        after = page["endCursor"]


def _repository_data(address: RepositoryAddress, answer: gh.Answer) -> Mapping[str, Any]:
    if answer.data.get("repository"):
        return answer.data
    if any(each.kind == "NOT_FOUND" and each.field == "repository" for each in answer.refusals):
        raise NotFound(
            f"GitHub shows you no repository {address}. "
            "Check its name, and with `gh auth status` which account you use."
        )
    raise answer.failure()


def _require_issues(address: RepositoryAddress, repository: Mapping[str, Any]) -> None:
    if not repository["hasIssuesEnabled"]:
        raise Conflict(
            f"{address} has its issues turned off, as a fork has at first. "
            "Turn them on in its settings, or name another repository."
        )


def _label_names(record: Record) -> set[str]:
    return {label["name"] for label in record["labels"]["nodes"]}


def _add_remaining_comments(address: RepositoryAddress, record: Record) -> None:
    page = record["comments"]
    while page["pageInfo"]["hasNextPage"]:
        after = page["pageInfo"]["endCursor"]
        answer = gh.graphql(address.host, _MORE_COMMENTS, id=record["id"], after=after)
        if not answer.data.get("node"):
            raise answer.failure()
        page = answer.data["node"]["comments"]
        record["comments"]["nodes"] += page["nodes"]
