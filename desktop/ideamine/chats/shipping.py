"""The commits and the pull request that a chat's commands have made."""

import re
from dataclasses import dataclass

from ideamine.chats.chat import Ran

_COMMITS = re.compile(
    r"\bgit\b(?:(?! git )[^\n;&|]){0,300}? (?:commit|cherry-pick|revert)\b(.*)", re.DOTALL
)
_COMMITTED = re.compile(
    r"^\[(?:\S+|detached HEAD)(?: \(root-commit\))? ([0-9a-f]{7,40})\] (.*)\n?( .*)?", re.M
)
# Only tried, or written into a script.
_WRITES = r"<<|\becho\b|\bgrep\b"
_NO_COMMIT = re.compile(rf"--dry-run|(?:{_WRITES})(?:(?!{_WRITES})[^&;]){{0,5000}}\bgit\b")
_LINES = re.compile(r"\b(\d{1,9}) (?:insertion|deletion)")
_MESSAGE = re.compile(
    r"""(?:<<-?\s*['"]?\w[^\n]{0,300}\n\s*+(.+)"""
    r"""|(?:-\w*m|--message)[ =]?(["'])(?!\$\()(.+?)(?:\2|$))""",
    re.M,
)
_WHOLE_MESSAGE = re.compile(
    r"""<<-?\s*(['"]?)(\w++)\1[^\n]{0,300}\n(.*?)(?:^[^\S\n]*\2$|\Z)"""
    r"""|-\w*m ?(["'])(?!\$\()(.+?)\4""",
    re.DOTALL | re.MULTILINE,
)
_TRAILER = re.compile(r"^(?:[A-Z]\w+(?:-\w+)+: |\W{0,99}Generated with ).*", re.MULTILINE)
_OPENS_A_REQUEST = re.compile(r"\b(?:gh pr|glab mr) create\b")
_REQUEST = re.compile(r"https://\S{1,300}/(?:pull|merge_requests)/\d+")
_TITLE = re.compile(r"""(?:--title|-t)[ =](["'])(.+?)\1""")
_MOST_COMMITS, _LONGEST_MESSAGE = 100, 5_000


@dataclass(frozen=True)
class Made:
    hash: str
    """Empty if git was told to be quiet."""
    subject: str
    size: int = 0
    """In lines."""


class Shipping:
    def __init__(self) -> None:
        self.commits: list[Made] = []
        self.pull_request: str | None = None
        self.request_title = ""

    def see(self, run: Ran) -> list[str]:
        """Gives the message of a commit that it made, if that says more than its subject."""
        messages = []
        if committing := _COMMITS.search(run.command):
            # Also of a command that failed later, as at its push.
            made = [
                Made(hash, subject, sum(map(int, _LINES.findall(figures))))
                for hash, subject, figures in _COMMITTED.findall(run.output)
            ]
            message = _MESSAGE.search(committing[1])
            is_no_commit = _NO_COMMIT.search(run.command[: committing.start(1) + 100])
            if message and not (
                made or run.has_failed or is_no_commit or "nothing to commit" in run.output
            ):
                made = [Made("", message[1] or message[3])]
            is_amending = "--amend" in committing[1].partition("\n")[0]
            if made and is_amending:
                del self.commits[-1:]
            self.commits = [*self.commits, *made][-_MOST_COMMITS:]
            if made and (whole := _WHOLE_MESSAGE.search(committing[1][:_LONGEST_MESSAGE])):
                text = _TRAILER.sub("", whole[3] or whole[5]).strip()
                messages += [text] if "\n" in text else []
        if _OPENS_A_REQUEST.search(run.command) and (address := _REQUEST.search(run.output)):
            self.pull_request = address[0]
            title = _TITLE.search(run.command)
            self.request_title = self.request_title or (title[2] if title else "")
        return messages
