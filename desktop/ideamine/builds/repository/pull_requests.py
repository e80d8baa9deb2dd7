"""Opens a pull request for a build, with the user's own git remote and `gh`."""

import json
import re

from ideamine.base.errors import Conflict, Unreachable
from ideamine.base.github_addresses import IssueAddress, RepositoryAddress
from ideamine.base.text import clip, cut, storable
from ideamine.builds.repository.git import Git, complaint
from ideamine.builds.repository.repository import Repository
from ideamine.integrations.github import gh, remotes


def open_pull_request(
    repository: Repository,
    branch: str,
    base_branch: str,
    title: str,
    body: str,
    closes: IssueAddress | None = None,
) -> str:
    """Pushes a branch, and returns the URL of its open pull request, which it makes if need be."""
    git = repository.project_git
    remote = _remote(git, base_branch)
    if not repository.tip(branch):
        raise Conflict(f"The branch {branch} is gone. Retry the build.")
    target = remotes.address_of(git.line("remote", "get-url", "--", remote))
    if not target:
        raise Conflict(
            f"The remote {remote} is not on GitHub. Merge the build, or push it yourself."
        )

    def run_pr(*arguments: str, stdin: str = "") -> str:
        # Named outright, since gh would choose among several remotes by itself.
        command = ["pr", *arguments, f"--repo={target.path}"]
        env = git.environment()
        return gh.run(command, target.host, stdin=stdin, folder=repository.project, env=env)

    # This also proves the login and the repository, before anything is pushed.
    branches = (f"--head={branch}", f"--base={base_branch}")
    listing = json.loads(run_pr("list", *branches, "--state=open", "--json=url,isCrossRepository"))
    _push(git, remote, branch)
    for request in listing:
        if not request["isCrossRepository"]:  # A fork may have a branch of the same name.
            return str(request["url"])
    subject = clip(storable(title).replace("\0", ""), gh.MAX_TITLE) or branch
    ending = _closing_line(closes, target)
    text = cut(storable(body), gh.MAX_BODY - len(ending)) + ending
    output = run_pr("create", *branches, f"--title={subject}", "--body-file=-", stdin=text)
    return output.rpartition("\n")[2]


def _closing_line(issue: IssueAddress | None, target: RepositoryAddress) -> str:
    """Returns the line by which GitHub closes an issue when the pull request is merged."""
    if not issue or issue.repository.host != target.host:
        return ""
    if issue.repository.key == target.key:
        return f"\nCloses #{issue.number}"
    return f"\nCloses {issue}"


def _remote(git: Git, branch: str) -> str:
    """Returns the remote that a branch follows, else `origin`, else the only one."""
    matches = (re.fullmatch(r"remote\.(.+)\.url", key) for key in git.config)
    names = [match[1] for match in matches if match]
    for name in (git.config.get(f"branch.{branch}.remote", ""), "origin"):
        if name in names:
            return name
    if len(names) == 1:
        return names[0]
    if names:
        raise Conflict(
            f"{branch} follows no remote. Choose one with `git branch -u REMOTE/{branch}`."
        )
    raise Conflict(f"{git.work_tree} has no remote. Add one with `git remote add origin URL`.")


def _push(git: Git, remote: str, branch: str) -> None:
    """Pushes that branch and nothing else, whatever the settings would add."""
    ref = f"refs/heads/{branch}"
    git = git.with_settings({f"remote.{remote}.mirror": "false"})
    # It is a hook that would upload these.
    if any(git.git_dir.glob("lfs/objects/*")) and "filter.lfs.clean" in git.config:
        git.run("lfs", "push", remote, ref)
    options = ("--no-verify", "--no-follow-tags", "--no-signed", "--recurse-submodules=no")
    result = git.run("push", *options, "--", remote, f"{ref}:{ref}", accept=(0, 1, 128))
    if b"[rejected]" in result.stderr:
        raise Conflict(
            f"{branch} on {remote} has commits that the build lacks. "
            "Pull them into the build's worktree, or delete that branch on the remote."
        )
    if result.returncode:
        raise Unreachable(
            f"git cannot push to {remote}: {complaint(result)}\n"
            "Check that `git push` works there without asking for a password."
        )
