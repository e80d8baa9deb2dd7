"""Finds the commits and the pull request that a chat's shell commands made."""

import re
from dataclasses import dataclass

from ideamine.chats.chat import CommandRun

# `git -C app commit -m …`. The group is everything after the subcommand.
_COMMIT_COMMAND = re.compile(
    r"\bgit\b(?:(?! git )[^\n;&|]){0,300}? (?:commit|cherry-pick|revert)\b(.*)", re.DOTALL
)
# "[main 1a2b3c4] Fix the rates" and the " 2 files changed, …" line below it. The groups are the
# hash, the subject and that line.
_COMMIT_OUTPUT = re.compile(
    r"^\[(?:\S+|detached HEAD)(?: \(root-commit\))? ([0-9a-f]{7,40})\] (.*)\n?( .*)?", re.M
)
# After a heredoc, `echo` or `grep`, "git commit" is only text.
_QUOTING_COMMAND = r"<<|\becho\b|\bgrep\b"
# `echo "git commit" > ship.sh`.
_QUOTED_GIT = re.compile(rf"(?:{_QUOTING_COMMAND})(?:(?!{_QUOTING_COMMAND})[^&;]){{0,5000}}\bgit\b")
# The numbers in "12 insertions(+), 3 deletions(-)".
_CHANGED_LINES = re.compile(r"\b(\d{1,9}) (?:insertion|deletion)")
# The first line of a message: of a heredoc (group 1), or of `-m "Fix the rates"` (group 3).
_SUBJECT = re.compile(
    r"""(?:<<-?\s*['"]?\w[^\n]{0,300}\n\s*+(.+)"""
    r"""|(?:-\w*m|--message)[ =]?(["'])(?!\$\()(.+?)(?:(?<!\\)\2|$))""",
    re.M,
)
# All of a message: of `<<'EOF' … EOF` (group 3), or of `-m "…"` (group 5).
_WHOLE_MESSAGE = re.compile(
    r"""<<-?\s*(['"]?)(\w++)\1[^\n]{0,300}\n(.*?)(?:^[^\S\n]*\2$|\Z)"""
    r"""|-\w*m ?(["'])(?!\$\()(.+?)\4""",
    re.DOTALL | re.MULTILINE,
)
# "Co-Authored-By: …", or "Generated with Claude Code".
_TRAILER = re.compile(r"^(?:[A-Z]\w+(?:-\w+)+: |\W{0,99}Generated with ).*", re.MULTILINE)
# `gh pr create`, or GitLab's `glab mr create`.
_PULL_REQUEST_COMMAND = re.compile(r"\b(?:gh pr|glab mr) create\b")
# "https://github.com/acme/shop/pull/12".
_PULL_REQUEST_URL = re.compile(r"https://\S{1,300}/(?:pull|merge_requests)/\d+")
# `--title "Fix the rates"`. Group 2 is the title.
_TITLE_OPTION = re.compile(r"""(?:--title|-t)[ =](["'])(.+?)\1""")
# Only a chat's latest commits are kept.
_MAX_COMMITS = 100
# How far into a command its commit message is looked for.
_MAX_MESSAGE_CHARACTERS = 5_000


@dataclass(frozen=True)
class Commit:
    hash: str
    """Empty if git was told to be quiet."""
    subject: str
    size: int = 0
    """The number of lines inserted and deleted."""


class Shipping:
    """Collects a chat's commits and its pull request, command by command."""

    def __init__(self) -> None:
        self.commits: list[Commit] = []
        self.pull_request: str | None = None
        self.pull_request_title = ""

    def add_command(self, run: CommandRun) -> str | None:
        """Records what a command shipped. Returns its commit message, if that has a body."""
        self._record_pull_request(run)
        command = _COMMIT_COMMAND.search(run.command)
        if not command:
            return None
        commits = _commits_made(run, command)
        if not commits:
            return None
        arguments = command[1]
        if "--amend" in arguments.partition("\n")[0]:
            del self.commits[-1:]
        self.commits = [*self.commits, *commits][-_MAX_COMMITS:]
        return _message_with_body(arguments)

    def _record_pull_request(self, run: CommandRun) -> None:
        """Keeps the URL of the last pull request, and the title of the first that has one."""
        if not _PULL_REQUEST_COMMAND.search(run.command):
            return
        url = _PULL_REQUEST_URL.search(run.output)
        if not url:
            return
        self.pull_request = url[0]
        title = _TITLE_OPTION.search(run.command)
        if title and not self.pull_request_title:
            self.pull_request_title = title[2]


def commits_made_by(run: CommandRun) -> list[Commit]:
    """Returns the commits that one shell command made."""
    command = _COMMIT_COMMAND.search(run.command)
    return _commits_made(run, command) if command else []


def _commits_made(run: CommandRun, command: re.Match[str]) -> list[Commit]:
    """Returns the commits that git reported, or else the one that a quiet command implies."""
    # What git reported counts even if the command failed later, as at its push.
    reported = []
    for commit_hash, subject, statistics in _COMMIT_OUTPUT.findall(run.output):
        size = sum(map(int, _CHANGED_LINES.findall(statistics)))
        reported.append(Commit(commit_hash, subject, size))
    if reported:
        return reported
    if run.has_failed or "nothing to commit" in run.output:
        return []
    # The search stops soon after the subcommand, since a long message may mention anything.
    if "--dry-run" in run.command[: command.start(1) + 100]:
        return []
    if _QUOTED_GIT.search(run.command[: command.start(1)]):
        return []
    message = _SUBJECT.search(command[1])
    if not message:
        return []
    return [Commit("", message[1] or message[3])]


def _message_with_body(arguments: str) -> str | None:
    """Returns a commit message without its trailers, unless only the subject is left."""
    message = _WHOLE_MESSAGE.search(arguments[:_MAX_MESSAGE_CHARACTERS])
    if not message:
        return None
    text = _TRAILER.sub("", message[3] or message[5]).strip()
    return text if "\n" in text else None
