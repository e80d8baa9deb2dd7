"""What every reader of a backlog returns, whatever the tool that wrote it."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from ideamine.base.errors import InvalidInput
from ideamine.base.text import clip
from ideamine.ideas.model import Size, SourceLink

State = Literal["inbox", "do", "maybe", "doing", "done", "dropped"]
"""The lane that an item's state stands for. `inbox` is open with nothing more known."""
CLOSED = ("done", "dropped")


@dataclass(frozen=True)
class Comment:
    """A remark on an item, which becomes a note. `at` is a stored time."""

    text: str
    at: str | None = None
    author: str | None = None


@dataclass(frozen=True)
class GitHubIssue:
    """What an issue can be known by, apart from its address. Each is empty if it is not given."""

    id: str
    number: int
    made_from: str
    """The uid of the idea that was posted as this issue."""


@dataclass(frozen=True, kw_only=True)
class Item:
    """One task or issue. Times are in the stored format, and `due` is a day."""

    key: str
    """The same for this item in every later export, and for no other item of its backlog."""
    twin_prefix: str | None = None
    """For a source without ids: equal items have this and their position, from 1, as their keys."""
    is_deleted: bool = False
    """The source keeps only a trace of it. It can drop an idea, but does not make one."""
    title: str
    body: str = ""
    text: str | None = None
    """The idea's whole text, for a source that has no title apart. Then `body` is not used."""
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
    due_phrase: str | None = None
    """The words that `due` was read from. While they stay, "friday" does not move on."""
    comments: Sequence[Comment] = ()
    blocked_by: Sequence[str] = ()
    """The keys of the items that it waits on."""
    blocks: Sequence[str] = ()
    """The keys of items that wait on it, and that this export does not have."""
    link: SourceLink | None = None
    extra: Mapping[str, Any] = field(default_factory=dict)
    """More keys for the idea's `extra`."""
    not_given: Collection[str] = ()
    """What this export was saved without, and so cannot have changed since an earlier import.

    These are among title, text, state, tags, impact, size, due, waits_on and updated, and the
    resolution, which tells dropped from done.
    """
    issue: GitHubIssue | None = None


def keys_named_by(items: Iterable[Item]) -> set[str]:
    """Returns the keys of these items, and of those that they wait on or block."""
    return {key for item in items for key in (item.key, *item.blocked_by, *item.blocks)}


@dataclass(frozen=True, kw_only=True)
class ColumnChoice:
    """What someone needs to see in order to say which column of a table holds which field."""

    header: Sequence[str]
    """The names of the columns, each as `columns` may give it."""
    samples: Sequence[Sequence[str]]
    """The first few rows, with a cell for each name in `header`."""
    fields: Sequence[str]
    """The fields that a column can be chosen for, `title` first."""
    unclear: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The fields that need a choice, each with its likely columns, or with none if any may be."""
    options: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """What `columns` can say besides, such as the order of dates, each with its possible values."""


class UnclearColumns(InvalidInput):
    """A table cannot be read until someone chooses columns. `known` has those that are clear."""

    def __init__(self, name: str, choice: ColumnChoice, known: Mapping[str, str]) -> None:
        questions = []
        options = []
        for unclear, likely in choice.unclear.items():
            columns = [clip(column, 40) for column in likely or choice.header]
            questions.append(f"the {unclear} ({', '.join(columns)})")
            options.append(f'--column "{unclear}={(likely or choice.header)[0]}"')
        super().__init__(
            f"It is unclear which column of {name} holds {' and '.join(questions)}. "
            f"Choose, as in {' '.join(options)}."
        )
        self.choice = choice
        self.known = known


@dataclass(frozen=True, kw_only=True)
class Backlog:
    """The items of one file or folder."""

    kind: str
    """What it was read as, for people: "a Markdown list", "a Jira export"."""
    namespace: str | None
    """Where the keys are unique, such as "github". None means only in the receiving project."""
    has_common_keys: bool = False
    """Another backlog in the project may have the same keys, such as "#1" or a line's words."""
    items: Sequence[Item]
    left_out: Sequence[str] = ()
    """What was not read, counted, in phrases such as "3 paragraphs of prose"."""
    remarks: Sequence[str] = ()
    """Sentences on what was read, but not understood."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """For a table, the name of the column that each field was read from."""
    choice: ColumnChoice | None = None
    """For a table, what else could be chosen."""
