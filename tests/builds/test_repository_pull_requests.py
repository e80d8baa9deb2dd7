"""The real `gh`, against a mock of GitHub's API on a socket, and a bare repository as remote."""

import shutil

import pytest

from ideamine.base.errors import Conflict, Unreachable
from ideamine.base.github_addresses import IssueAddress
from ideamine.builds.repository.pull_requests import open_pull_request
from ideamine.builds.repository.repository import Repository
from tests.support.checkouts import BRANCH, build, commit, git, snapshot, start, write
from tests.support.github import URL


@pytest.fixture
def remote(sandbox):
    bare = sandbox.user / "remote.git"
    start(sandbox.project, {"a": "a"})
    git(sandbox.user, "init", "-q", "--bare", bare)
    git(sandbox.project, "remote", "add", "work", "https://github.com/example/shop.git")
    git(sandbox.project, "config", "remote.work.pushurl", bare)
    return bare


def open_request(sandbox, title="Cache it", body=""):
    return open_pull_request(Repository(sandbox.project), BRANCH, "main", title, body)


def test_one_branch_is_pushed_and_one_request_is_opened(sandbox, github, remote, monkeypatch):
    project = sandbox.project
    monkeypatch.setenv("GH_TOKEN", "valid")
    git(project, "remote", "add", "upstream", "https://github.com/example/other.git")
    git(project, "config", "branch.main.remote", "work")
    git(project, "tag", "-am", "Private", "v1")
    git(project, "config", "push.followTags", "true")
    git(project, "config", "remote.work.mirror", "true")
    write(project, {".git/hooks/pre-push": "#!/bin/sh\ntouch ran\n", "a": "uncommitted"})
    (project / ".git" / "hooks" / "pre-push").chmod(0o755)
    tip = build(sandbox, {"b": "b"})
    before = snapshot(project)

    title, body = "--web $(touch ran) `x`", "-F /etc/passwd\n\n“Grüße”"
    assert open_request(sandbox, title, body) == URL
    assert git(remote, "show-ref") == f"{tip} refs/heads/{BRANCH}"
    (request,) = github.created
    fields = [request[name] for name in ("title", "body", "headRefName", "baseRefName")]
    assert (fields, github.asked_about) == ([title, body, BRANCH, "main"], {("example", "shop")})
    assert all(
        f"remotes/work/{BRANCH}" in name for name, _ in snapshot(project).items() ^ before.items()
    )

    later = build(sandbox, {"c": "c"})
    assert (open_request(sandbox), len(github.created)) == (URL, 1)
    assert git(remote, "rev-parse", BRANCH) == later

    git(project, "config", "--unset", "remote.work.mirror")
    theirs = commit(project, {})
    git(project, "push", "-f", "--no-verify", "work", f"main:{BRANCH}")
    with pytest.raises(Conflict, match="has commits that the build lacks"):
        open_request(sandbox)
    assert git(remote, "rev-parse", BRANCH) == theirs


@pytest.mark.parametrize(
    ("issue", "ending"),
    [
        ("github.com/Example/shop", "\nCloses #12"),
        ("github.com/example/plans", "\nCloses example/plans#12"),
        ("git.example.com/example/shop", ""),
    ],
)
def test_a_request_closes_the_idea_s_issue(sandbox, github, remote, monkeypatch, issue, ending):
    monkeypatch.setenv("GH_TOKEN", "valid")
    build(sandbox, {"b": "b"})
    closes = IssueAddress.from_url(f"https://{issue}/issues/12")
    open_pull_request(Repository(sandbox.project), BRANCH, "main", "Cache it", "Done.", closes)
    assert github.created[0]["body"] == f"Done.{ending}"


def test_nothing_is_pushed_without_gh_its_login_and_a_remote(sandbox, github, remote, monkeypatch):
    build(sandbox, {"b": "b"})
    with pytest.raises(Conflict, match="gh auth login"):
        open_request(sandbox)
    monkeypatch.setenv("GH_TOKEN", "expired")
    with pytest.raises(Unreachable, match="401"):
        open_request(sandbox)
    git(sandbox.project, "remote", "set-url", "work", "backups/shop.git")
    with pytest.raises(Conflict, match="not on GitHub"):
        open_request(sandbox)
    git(sandbox.project, "remote", "remove", "work")
    with pytest.raises(Conflict, match="has no remote"):
        open_request(sandbox)
    git(sandbox.project, "remote", "add", "origin", "https://github.com/example/shop.git")
    (sandbox.root / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(sandbox.root))
    monkeypatch.setattr("ideamine.base.processes._SYSTEM_BIN_FOLDERS", ())
    with pytest.raises(Conflict, match="Install it"):
        open_request(sandbox)
    assert git(remote, "for-each-ref") == ""
