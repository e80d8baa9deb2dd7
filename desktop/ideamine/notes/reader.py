"""A note as a tree that a page builds its elements from. No markup is ever sent."""

from collections.abc import Callable
from pathlib import PurePosixPath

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
_WEB = ("http://", "https://", "mailto:")
_TASKS = {"[ ] ": "☐ ", "[x] ": "☑ ", "[X] ": "☑ "}

Resolve = Callable[[str], str | None]


def tree(body: str, resolve: Resolve) -> list[Node | str]:
    return _children(SyntaxTreeNode(markdown.WHOLE.parse(body)), resolve)


def _children(parent: SyntaxTreeNode, resolve: Resolve) -> list[Node | str]:
    return [node for child in parent.children for node in _nodes(child, resolve)]


def _nodes(node: SyntaxTreeNode, resolve: Resolve) -> list[Node | str]:
    match node.type:
        case "text":
            box = None if node.previous_sibling else _TASKS.get(node.content[:4])
            return [box + node.content[4:] if box else node.content]
        case "softbreak" | "hardbreak":
            return [Node("br")]
        case "fence" | "code_block":
            return [Node("pre", [node.content])]
        case "code_inline":
            return [Node("code", [node.content])]
        case "tag":
            return [Node("tag", [f"#{node.content}"])]
        case "wikilink":
            target, place, embeds = (node.meta[key] for key in ("target", "place", "embeds"))
            return [_local(target, place, [node.content], resolve, embeds=embeds)]
        case "link" | "image":
            href = str(node.attrs.get("href") or node.attrs.get("src") or "")
            shown = _children(node, resolve) or [href]
            if local := markdown.local_target(href):
                return [_local(*local, shown, resolve, embeds=node.type == "image")]
            # An image from the web is only linked to, so that reading a note loads nothing.
            return [Node("web", shown, href)] if href.lower().startswith(_WEB) else shown
    if node.type == "inline" or node.hidden:
        return _children(node, resolve)
    start = node.attrs.get("start")
    return [Node(node.tag, _children(node, resolve), place=str(start) if start else None)]


def _local(
    target: str, place: str, shown: list[Node | str], resolve: Resolve, *, embeds: bool
) -> Node:
    if embeds and PurePosixPath(target).suffix.lower() in IMAGE_TYPES:
        return Node("image", shown, target)
    path = resolve(target)
    return Node("note", shown, path, place or None) if path else Node("missing", shown, target)
