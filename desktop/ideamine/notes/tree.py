"""The tree from which a page builds a note.

It is apart from `reader`, so that a reply can have this type without loading the Markdown parser.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Node:
    kind: str
    """An HTML tag, or a kind of our own, such as note, file, web, image, embed or callout."""
    children: "list[Node | str]" = field(default_factory=list)
    """Of a callout or an embed, the first is its title."""
    to: str | None = None
    """The target of a link or an image."""
    place: str | None = None
    """A heading or a block of that note, a list's or a footnote's number, an image's width, a
    cell's alignment, or a callout's fold mark."""
    label: str | None = None
    """A callout's type, a task's mark or a property's name."""


Tree = list[Node | str]


def part(tree: Tree, place: str) -> Tree:
    """Returns the section under a heading, or the block of a `^id`. Empty if there is none."""
    if place.startswith("^"):
        return _block(tree, Node("block_id", place=place))
    wanted = _comparable(place.rpartition("#")[2])
    headings = [
        (at, node)
        for at, node in enumerate(tree)
        if isinstance(node, Node) and re.fullmatch(r"h\d", node.kind)
    ]
    for start, heading in headings:
        if _comparable("".join(_texts(heading))) == wanted:
            ends = (at for at, other in headings if at > start and other.kind <= heading.kind)
            return tree[start : next(ends, None)]
    return []


def _block(tree: Tree, block_id: Node) -> Tree:
    for at, node in enumerate(tree):
        if isinstance(node, str):
            continue
        if node.children == [block_id]:  # Alone, it names the list or the table above it.
            return tree[at - 1 : at]
        if block_id in node.children:
            return [Node("ul", [node]) if node.kind in ("li", "task") else node]
        if inner := _block(node.children, block_id):
            return inner
    return []


def _texts(node: Node) -> Iterator[str]:
    for child in node.children:
        if isinstance(child, str):
            yield child
        else:
            yield from _texts(child)


def _comparable(heading: str) -> str:
    """A link may write a heading in another case, or with hyphens for its spaces."""
    return re.sub(r"[\W_]", "", heading.lower())
