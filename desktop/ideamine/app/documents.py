"""A reply that is a Markdown document."""

from dataclasses import dataclass, field
from typing import Any

from ideamine.app.operation import Reply


@dataclass(frozen=True, kw_only=True)
class Document(Reply):
    """The message is the Markdown."""

    tree: list[Any] = field(default_factory=list)
    """The same for a page, if it was asked for as `formatted`."""


def tree_of(markdown: str, formatted: bool) -> list[Any]:
    if not formatted:
        return []
    from ideamine.notes import reader

    return reader.tree(markdown, lambda target: None)
