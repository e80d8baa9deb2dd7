"""What every reader of a backlog returns, whatever the tool that wrote it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from ideamine.ideas.model import Size, SourceLink

State = Literal["inbox", "do", "maybe", "doing", "done", "dropped"]
"""The lane that an item's state stands for. `inbox` is open with nothing more known."""


@dataclass(frozen=True)
class Comment:
    """A remark on an item, which becomes a note. `at` is a stored time."""

    text: str
    at: str | None = None
    author: str | None = None


@dataclass(frozen=True, kw_only=True)
class Item:
    """One task or issue. Times are in the stored format, and `due` is a day."""

    key: str
    """The same for this item in every later export, and for no other item of its backlog."""
    title: str
    body: str = ""
    state: State = "inbox"
    labels: Sequence[str] = ()
    impact: int | None = None
    """Its priority, from 1 for the lowest to 5 for the most urgent."""
    size: Size | None = None
    created: str | None = None
    updated: str | None = None
    started: str | None = None
    closed: str | None = None
    due: str | None = None
    comments: Sequence[Comment] = ()
    blocked_by: Sequence[str] = ()
    """The keys of the items that it waits on."""
    link: SourceLink | None = None
    extra: Mapping[str, Any] = field(default_factory=dict)
    """More keys for the idea's `extra`."""


@dataclass(frozen=True, kw_only=True)
class Backlog:
    """The items of one file or folder."""

    kind: str
    """What it was read as, for people: "a Markdown list", "a Jira export"."""
    namespace: str | None
    """Where the keys are unique, such as "github". None means only in the receiving project."""
    items: Sequence[Item]
    left_out: Sequence[str] = ()
    """What was not read, counted, in phrases such as "3 paragraphs of prose"."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """For a table, the name of the column that each field was read from."""
