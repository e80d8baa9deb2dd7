"""A stand-in for GitHub's API on a socket, at which the sandbox's `gh` is pointed.

It tells a request by its operation's name, and answers with more fields than were asked for.
"""

import json
import re
import socketserver
import tempfile
import threading
from contextlib import contextmanager
from datetime import timedelta
from http.server import BaseHTTPRequestHandler
from pathlib import Path

from ideamine.base.clock import shift_time
from tests.support.checkouts import write
from tests.support.judge import use_environment
from tests.support.sandbox import tool

URL = "https://github.com/example/shop/pull/7"
USER = "me"


class Refusal(Exception):
    """An answer with GraphQL errors. `data` is whatever could be answered."""

    def __init__(self, kind, field, message, data=None):
        errors = [{"type": kind, "path": [field], "message": message}]
        self.body = {"data": {field: None} | (data or {}), "errors": errors}


class Repository:
    def __init__(self, server, name, host):
        self._server = server
        self.id, self.name, self.host = f"R_{name}", name, host
        self.issues = {}
        self.labels = ["bug", "UI", "good first issue"]
        self.permission, self.is_private, self.has_issues = "WRITE", False, True
        self._last_number = 0

    def add(self, title, body="", *, author="reporter", labels=(), comments=(), **fields):
        """Opens an issue, and returns its number. `fields` are as the API names them."""
        self._last_number = number = self._last_number + 1
        now = self._server.tick()
        self.labels += [label for label in labels if label not in self.labels]
        said = [{"body": text, "author": {"login": "reporter"}} for text in comments]
        self.issues[number] = {
            "id": f"I_{self.id}_{number}",
            "number": number,
            "title": title,
            "body": body,
            "state": "OPEN",
            "stateReason": None,
            "author": {"login": author},
            "createdAt": now,
            "updatedAt": now,
            "closedAt": None,
            "milestone": None,
            "labels": list(labels),
            "comments": [each | {"createdAt": self._server.tick()} for each in said],
            "blockedBy": [],
            "moves": [],
            **fields,
        }
        return number

    def close(self, number, reason="COMPLETED", by="maintainer"):
        self._move(number, "CLOSED", reason, by)

    def reopen(self, number, by="maintainer"):
        self._move(number, "OPEN", "REOPENED", by)

    def states(self):
        """Each issue's state, or its reason if it is closed."""
        issues = self.issues.values()
        return [each["stateReason"] if each["closedAt"] else "OPEN" for each in issues]

    @property
    def url(self):
        return f"https://{self.host}/{self.name}"

    def record(self, issue):
        is_own = issue["author"]["login"] == USER
        url = f"{self.url}/issues/"
        blockers = [{"number": each, "url": f"{url}{each}"} for each in issue["blockedBy"]]
        return issue | {
            "__typename": "Issue",
            "url": f"{url}{issue['number']}",
            "closed": issue["state"] == "CLOSED",
            "viewerDidAuthor": is_own,
            "viewerCanUpdate": is_own or self.permission == "WRITE",
            "labels": page([{"name": name} for name in issue["labels"]]),
            "comments": page([{"isMinimized": False} | each for each in issue["comments"]]),
            "blockedBy": page(blockers),
            "timelineItems": {"nodes": issue["moves"][-1:]},
        }

    def _move(self, number, state, reason, by):
        issue = self.issues[number]
        if issue["state"] == state:
            return
        now = self._server.tick()
        closed = now if state == "CLOSED" else None
        issue |= {"state": state, "stateReason": reason, "updatedAt": now, "closedAt": closed}
        kind = "ClosedEvent" if closed else "ReopenedEvent"
        issue["moves"].append({"__typename": kind, "createdAt": now, "actor": {"login": by}})


def page(nodes, after=None, size=100):
    start = int(after or 0)
    info = {"hasNextPage": start + size < len(nodes), "endCursor": str(start + size)}
    return {"nodes": nodes[start : start + size], "pageInfo": info, "totalCount": len(nodes)}


class GitHub(socketserver.ThreadingUnixStreamServer):
    """`faults` maps an operation's name, or `*`, to an HTTP status and a message, to a `Refusal`,
    to "offline", or to "unanswered" for a request that takes effect. `requests` has their names.
    """

    def __init__(self, socket):
        super().__init__(socket, Handler)
        self.created, self.asked_about = [], set()
        self.requests, self.hosts, self.faults = [], set(), {}
        self.has_dependencies, self.largest_page = True, 100
        self._repositories = {}
        self._time = "2026-10-02T09:00:00.000Z"
        self.shop = self.add_repository("example/shop")

    def add_repository(self, name, host="github.com"):
        self._repositories[host, name] = Repository(self, name, host)
        return self._repositories[host, name]

    def rename(self, repository, name):
        """The old name goes on working, as on GitHub."""
        repository.name = name
        self._repositories[repository.host, name] = repository

    def tick(self):
        self._time = shift_time(self._time, timedelta(seconds=1))
        return self._time.replace(".000", "")

    def point(self, sandbox):
        """Sends every request of a sandbox's gh here."""
        write(sandbox.user, {".config/gh/config.yml": f"http_unix_socket: {self.server_address}\n"})

    def answer(self, host, name, query, given):
        if "createPullRequest" in query:
            self.created.append(given["input"])
            return {"createPullRequest": {"pullRequest": {"id": "7", "url": URL}}}
        if "pullRequests(" in query:
            self.asked_about.add((given["owner"], given["repo"]))
            nodes = [{"url": "a fork's", "isCrossRepository": True}]
            nodes += [{"url": URL, "isCrossRepository": False} for _ in self.created]
            return {"repository": {"pullRequests": {"nodes": nodes}}}
        if name == "Change":
            return self._change(re.search(r"(\w+)\(input:", query)[1], given["input"])
        if name == "MoreComments":
            _, issue = self._issue_by_id(given["id"])
            comments = [{"isMinimized": False} | each for each in issue["comments"]]
            return {"node": {"__typename": "Issue", "comments": page(comments, given["after"])}}
        if "owner" not in given:  # gh asks which fields this server has.
            return {"Issue": {"fields": [{"name": "stateReason"}]}}
        wanted = f"{given['owner']}/{given.get('name') or given['repo']}".lower()
        if (host, wanted) not in self._repositories:
            raise Refusal("NOT_FOUND", "repository", "Could not resolve to a Repository.")
        return self._read(self._repositories[host, wanted], name, query, given)

    def _read(self, repository, name, query, given):
        owner, _, short_name = repository.name.partition("/")
        labels = [{"id": f"L_{label}", "name": label} for label in repository.labels]
        found = {
            "id": repository.id,
            "name": short_name,
            "owner": {"login": owner},
            "url": repository.url,
            "isPrivate": repository.is_private,
            "isArchived": False,
            "hasIssuesEnabled": repository.has_issues,
            "viewerPermission": repository.permission,
        }
        data = {"repository": found}
        issues = list(repository.issues.values())
        if "viewer {" in query:
            data["viewer"] = {"login": USER}
        if name == "Repository":
            found["labels"] = page(labels, given["after"])
        elif name == "One":
            issue = repository.issues.get(given["number"])
            found["issue"] = issue and repository.record(issue)
        elif name == "Statuses":
            if given["withRecent"]:
                issues.sort(key=lambda issue: issue["updatedAt"], reverse=True)
                found["issues"] = page([repository.record(issue) for issue in issues[:100]])
            assert len(given["ids"]) <= 100
            pairs = map(self._issue_by_id, given["ids"])
            data["nodes"] = [issue and home.record(issue) for home, issue in pairs]
            if None in data["nodes"]:
                raise Refusal("NOT_FOUND", "nodes", "Could not resolve to a node.", data)
        elif name in ("List", "Own", "IssueList"):  # The last is that of `gh issue list`.
            if "blockedBy" in query and not self.has_dependencies:
                raise Refusal("", "query", "Field 'blockedBy' doesn't exist on type 'Issue'")
            if "CREATED_AT, direction: DESC" in query:
                issues.reverse()
            matching = [issue for issue in issues if _matches(issue, given)]
            after = given.get("after") or given.get("endCursor")
            listed = page(matching, after, given.get("size") or given.get("limit") or 100)
            listed["nodes"] = [repository.record(issue) for issue in listed["nodes"]]
            if "blockedBy" not in query:
                for node in listed["nodes"]:
                    del node["blockedBy"]
            found["issues"] = listed
        return data

    def _change(self, mutation, given):
        if mutation == "createIssue":
            homes = self._repositories.values()
            repository = next(each for each in homes if each.id == given["repositoryId"])
            labels = [id.removeprefix("L_") for id in given["labelIds"]]
            number = repository.add(given["title"], given["body"], author=USER, labels=labels)
            return {mutation: {"issue": repository.record(repository.issues[number])}}
        repository, issue = self._issue_by_id(given["issueId"])
        if repository.permission == "READ" and issue["author"]["login"] != USER:
            raise Refusal("FORBIDDEN", mutation, f"{USER} does not have the correct permissions")
        if mutation == "closeIssue":
            repository.close(issue["number"], given["stateReason"], by=USER)
        else:
            repository.reopen(issue["number"], by=USER)
        return {mutation: {"issue": repository.record(issue)}}

    def _issue_by_id(self, id):
        home_id, _, number = id.removeprefix("I_").rpartition("_")
        home = next(each for each in self._repositories.values() if each.id == home_id)
        return home, home.issues.get(int(number))


def _matches(issue, given):
    return (
        issue["state"] in (given.get("states") or [issue["state"]])
        and issue["author"]["login"] == given.get("login", issue["author"]["login"])
        and (not given.get("labels") or set(given["labels"]) & set(issue["labels"]))
    )


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        request = json.loads(self._read_body())
        name = re.search(r"(?:query|mutation) *(\w*)", request["query"])[1]
        given = request.get("variables") or {}
        host = self.headers["Host"].removeprefix("api.")
        server.requests.append(name)
        server.hosts.add(host)
        fault = server.faults.get(name) or server.faults.get("*")
        if self.headers["Authorization"] != "token valid":
            fault = (401, "Bad credentials")
        elif given.get("size", 0) > server.largest_page:
            fault = (502, "We couldn't respond to your request in time.")

        if isinstance(fault, tuple):
            self._send(fault[0], {"message": fault[1]})
        elif isinstance(fault, Refusal):
            self._send(200, fault.body)
        elif fault != "offline":
            try:
                body = {"data": server.answer(host, name, request["query"], given)}
            except Refusal as refusal:
                body = refusal.body
            if fault != "unanswered":
                self._send(200, body)

    def _read_body(self):
        if "Content-Length" in self.headers:
            return self.rfile.read(int(self.headers["Content-Length"]))
        body = b""  # What gh reads from stdin comes in chunks.
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:size]
        self.rfile.readline()
        return body

    def _send(self, status, body):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *arguments):
        pass


@contextmanager
def serving(sandbox):
    tool("gh")
    use_environment(sandbox, GH_TELEMETRY="0", DO_NOT_TRACK="1")
    # The path of a socket is limited to about 100 bytes.
    with (
        tempfile.TemporaryDirectory(dir="/tmp") as folder,
        GitHub(str(Path(folder, "api"))) as server,
    ):
        server.point(sandbox)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


def log_in_and_clone(sandbox):
    """Gives the sandbox a login, and makes its project a clone of `example/shop`."""
    use_environment(sandbox, GH_TOKEN="valid")
    for command in ("init -q", "remote add origin https://github.com/example/shop.git"):
        assert sandbox.execute(["git", *command.split()]).returncode == 0
