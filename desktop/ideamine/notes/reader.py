"""Turns Markdown into a tree that a page builds its elements from, so that no HTML is ever sent."""

from collections.abc import Callable
from pathlib import PurePosixPath

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from ideamine.notes import markdown
from ideamine.notes.tree import Node

IMAGE_TYPES = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".gif": "image/gif",
    ".webp": "image/webp",
    ".svg": "image/svg+xml",
}
# A link with any other scheme is shown as plain text.
_WEB_SCHEMES = ("http://", "https://", "mailto:")
# The marks that open a task, all four characters long, and what is shown for each.
_CHECKBOXES = {"[ ] ": "☐ ", "[x] ": "☑ ", "[X] ": "☑ "}

Resolve = Callable[[str], str | None]
"""Returns the path of the note that a link's target names, or None if there is none."""


def to_tree(body: str, resolve: Resolve, parser: MarkdownIt = markdown.PARSER) -> list[Node | str]:
    """Parses Markdown into nodes and pieces of text."""
    return _convert_children(SyntaxTreeNode(parser.parse(body)), resolve)


def _convert_children(parent: SyntaxTreeNode, resolve: Resolve) -> list[Node | str]:
    return [node for child in parent.children for node in _convert(child, resolve)]


def _convert(node: SyntaxTreeNode, resolve: Resolve) -> list[Node | str]:
    """Returns the nodes that stand for one node of the parser's."""
    match node.type:
        case "text":
            return [_text(node)]
        case "softbreak" | "hardbreak":
            return [Node("br")]
        case "fence" | "code_block":
            return [Node("pre", [node.content])]
        case "code_inline":
            return [Node("code", [node.content])]
        case "tag":
            return [Node("tag", [f"#{node.content}"])]
        case "wikilink":
            target, heading = node.meta["target"], node.meta["heading"]
            return [_local_link(target, heading, [node.content], resolve, embed=node.meta["embed"])]
        case "link" | "image":
            return _convert_link(node, resolve)
    children = _convert_children(node, resolve)
    # These have no element of their own. The parser hides the paragraphs of a tight list.
    if node.type == "inline" or node.hidden:
        return children
    first_number = node.attrs.get("start")
    return [Node(node.tag, children, place=str(first_number) if first_number else None)]


def _text(node: SyntaxTreeNode) -> str:
    """Returns a node's text, with a checkbox for the mark that opens a task."""
    mark = node.content[:4]
    if not node.previous_sibling and mark in _CHECKBOXES:
        return _CHECKBOXES[mark] + node.content[4:]
    return node.content


def _convert_link(node: SyntaxTreeNode, resolve: Resolve) -> list[Node | str]:
    """Converts `[label](address)` or `![label](address)`."""
    href = str(node.attrs.get("href") or node.attrs.get("src") or "")
    label = _convert_children(node, resolve) or [href]
    local = markdown.local_target(href)
    if local:
        target, heading = local
        return [_local_link(target, heading, label, resolve, embed=node.type == "image")]
    if href.lower().startswith(_WEB_SCHEMES):
        # An image from the web is only linked to, so that reading a note loads nothing.
        return [Node("web", label, href)]
    return label


def _local_link(
    target: str, heading: str, label: list[Node | str], resolve: Resolve, *, embed: bool
) -> Node:
    """Returns an embedded image, a link to a note, or a link to a note that is missing."""
    if embed and PurePosixPath(target).suffix.lower() in IMAGE_TYPES:
        return Node("image", label, target)
    path = resolve(target)
    if not path:
        return Node("missing", label, target)
    return Node("note", label, path, heading or None)
