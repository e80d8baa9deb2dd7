"""The tree from which a page builds a note.

It is apart from `reader`, so that a reply can have this type without loading the Markdown parser.
"""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Node:
    kind: str
    """An HTML tag, or one of note, missing, web, image and tag."""
    children: "list[Node | str]" = field(default_factory=list)
    to: str | None = None
    """The target of a link or an image."""
    place: str | None = None
    """A heading of that note, or the number that a list starts with."""
