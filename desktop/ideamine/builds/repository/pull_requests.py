"""Opens a pull request for a build, with the user's own git remote and `gh`."""

import json
import re

from ideamine.base.errors import Conflict, Unreachable
from ideamine.base.processes import command_output, find_program
from ideamine.base.text import clip, cut, storable
from ideamine.builds.repository.git import Git, complaint, run_program
from ideamine.builds.repository.repository import Repository

# GitHub refuses longer ones.
_MAX_TITLE = 256
_MAX_BODY = 65_536
_SSH_SECONDS = 60
# The exit code by which gh says that it has no login.
_NO_LOGIN = 4
# `https://host/owner/name`, `ssh://git@host:22/owner/name` or `git@host:owner/name`.
_HOSTED = re.compile(
    r"(?:(?P<scheme>[\w+]+)://)?(?:[^/]*@)?(?P<host>\w[\w.-]+)(?(scheme)(?::\d+)?/|:/?)"
    r"(?P<name>[\w.-]+/[\w.-]+?)(?:\.git)?/?"
)


def open_pull_request(
    repository: Repository, branch: str, base_branch: str, title: str, body: str
) -> str:
    """Pushes a branch, and returns the URL of its open pull request, which it makes if need be."""
    program = find_program("gh")
    if not program:
        raise Conflict(
            "A pull request needs GitHub's command line, gh. "
            "Install it from https://cli.github.com, and run `gh auth login`."
        )
    git = repository.project_git
    remote = _remote(git, base_branch)
    if not repository.tip(branch):
        raise Conflict(f"The branch {branch} is gone. Retry the build.")
    # Named outright, since gh would choose among several remotes by itself.
    target = f"--repo={_hosted_name(git, remote)}"

    def gh(*arguments: str, stdin: str = "") -> str:
        quiet = {"GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1", "NO_COLOR": "1"}
        env = git.environment() | quiet | {"GH_FORCE_TTY": "", "CLICOLOR_FORCE": "0"}
        command = [program, "pr", *arguments, target]
        result = run_program(command, repository.project, env, stdin.encode())
        if result.returncode == _NO_LOGIN:
            raise Conflict("gh is not logged in. Run `gh auth login`, and try again.")
        if result.returncode:
            raise Unreachable(
                f"gh failed for the remote {remote}: {complaint(result)}\n"
                "Check that the remote is on GitHub, and what `gh auth status` says."
            )
        return result.stdout.decode(errors="replace").strip()

    # This also proves the login and the repository, before anything is pushed.
    branches = (f"--head={branch}", f"--base={base_branch}")
    listing = json.loads(gh("list", *branches, "--state=open", "--json=url,isCrossRepository"))
    _push(git, remote, branch)
    for request in listing:
        if not request["isCrossRepository"]:  # A fork may have a branch of the same name.
            return str(request["url"])
    subject = clip(storable(title).replace("\0", ""), _MAX_TITLE) or branch
    text = cut(storable(body), _MAX_BODY)
    output = gh("create", *branches, f"--title={subject}", "--body-file=-", stdin=text)
    return output.rpartition("\n")[2]


def _remote(git: Git, branch: str) -> str:
    """Returns the remote that a branch follows, else `origin`, else the only one."""
    matches = (re.fullmatch(r"remote\.(.+)\.url", key) for key in git.config)
    remotes = [match[1] for match in matches if match]
    for name in (git.config.get(f"branch.{branch}.remote", ""), "origin"):
        if name in remotes:
            return name
    if len(remotes) == 1:
        return remotes[0]
    if remotes:
        raise Conflict(
            f"{branch} follows no remote. Choose one with `git branch -u REMOTE/{branch}`."
        )
    raise Conflict(f"{git.work_tree} has no remote. Add one with `git remote add origin URL`.")


def _hosted_name(git: Git, remote: str) -> str:
    """Returns `host/owner/name` for a remote, which unlike its URL holds no password."""
    match = _HOSTED.fullmatch(git.line("remote", "get-url", "--", remote))
    if not match:
        raise Conflict(
            f"The remote {remote} is not on GitHub. Merge the build, or push it yourself."
        )
    host = match["host"]
    if "ssh" in (match["scheme"] or "ssh"):
        # People with two accounts give the host an alias. This only reads ssh's settings.
        settings = command_output(["ssh", "-G", host], timeout=_SSH_SECONDS) or ""
        if real := re.search(r"^hostname (?:ssh\.)?(\S+)", settings, re.MULTILINE):
            host = real[1]
    return f"{host}/{match['name']}"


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
