"""A chat of any tool, as its reader gives it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

_NOT_TYPED = re.compile(
    r"<(system-reminder|task-notification|ideamine-memory|uploaded_files|ide_\w+)>.*?(</\1>|\Z)"
    r"|^Read the output file to retrieve the result: \S+|</?pasted_content id=[^>]{0,200}>",
    re.DOTALL | re.MULTILINE,
)

Way = Literal["message", "command", "setting", "refusal", "choice", "plan"]
"""A `setting` is a command for the tool itself, such as `/model`. A `refusal` is typed on turning
a tool call down, and a `choice` answers a dialog's question."""


@dataclass(frozen=True)
class Said:
    role: Literal["user", "assistant"]
    text: str
    at: str | None = None
    way: Way = "message"


@dataclass(frozen=True)
class Ran:
    """A shell command."""

    command: str
    has_failed: bool
    output: str
    at: str | None = None


@dataclass(frozen=True)
class Edited:
    path: str
    is_delegated: bool = False
    """A subagent did it, at some time or other."""


@dataclass(frozen=True)
class Listed:
    """The assistant's list of tasks has changed."""

    unfinished: tuple[str, ...]


@dataclass(frozen=True)
class Recapped:
    """The summary that replaces the conversation at a compaction."""

    text: str


@dataclass(frozen=True)
class Sign:
    what: Literal["tool called", "plan accepted", "turned down"]
    """The user turns something down with no words by refusing a call, or by rewinding."""


Event = Said | Ran | Edited | Listed | Recapped | Sign


@dataclass
class Chat:
    """The events stream from its file, and the other fields are whole once they are read."""

    source: str
    id: str
    events: Iterable[Event] = ()
    title: str | None = None
    folder: str | None = None
    """In which it started."""
    last_folder: str | None = None
    branch: str | None = None
    """The last."""
    started_in_a_repository: bool | None = None
    """None if the tool does not say."""
    pull_request: str | None = None
    started: str | None = None
    ended: str | None = None
    is_headless: bool = False
    """A script may have started it."""
    is_automated: bool = False
    unreadable: int = 0
    """How many of its records were torn or of no known shape."""


def typed(prompt: str) -> str:
    """Without what Claude Code, an editor or we have added to it."""
    return _NOT_TYPED.sub("", prompt).strip()
