"""A reply that is a Markdown document."""

from dataclasses import dataclass, field

from ideamine.app.operation import Reply
from ideamine.notes.tree import Node


@dataclass(frozen=True, kw_only=True)
class Document(Reply):
    """A reply whose message is a Markdown document."""

    tree: list[Node | str] = field(default_factory=list)
    """The parsed document for a page to render, if it was asked for as `formatted`."""


def document_tree(markdown: str, formatted: bool) -> list[Node | str]:
    """Returns the `tree` of a Document, which is empty unless it is to be `formatted`."""
    if not formatted:
        return []
    from ideamine.notes import reader  # Loads the Markdown parser, which is slow to import.

    return reader.to_tree(markdown, lambda target: None)
