"""Turns Markdown into a tree that a page builds its elements from, so that no HTML is ever sent."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePosixPath

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from ideamine.notes import display_syntax, front_matter, markdown
from ideamine.notes.tree import Node, Tree
from ideamine.notes.visible_text import without_comments

IMAGE_TYPES = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".gif": "image/gif",
    ".webp": "image/webp",
    ".avif": "image/avif",
    ".bmp": "image/bmp",
    ".svg": "image/svg+xml",
}
# A link with any other scheme is shown as plain text.
_WEB_SCHEMES = ("http://", "https://", "mailto:")
# The end of an image's label: `100` or `100x145` in `![[a.png|100]]` and `![Ada|100x145](a.png)`.
_IMAGE_SIZE = re.compile(r"(?:^|\|)\s*(\d{1,4})(?:x\d+)?\s*$")

Resolve = Callable[[str], str | None]
"""Returns the path of the note that a link's target names, or None if there is none."""


@dataclass(frozen=True)
class Targets:
    """Finds what the links of one note lead to."""

    note: Resolve
    file: Resolve = lambda target: None
    """The same for a file that is no note."""
    embedded: Callable[[str, str], Tree] = lambda path, heading: []
    """Returns a note, or its part under a heading. With nothing, the embed is only a link."""


def to_tree(body: str, resolve: Resolve, parser: MarkdownIt = display_syntax.TEXT_PARSER) -> Tree:
    """Parses Markdown that is not a note, such as a chat's, into nodes and pieces of text."""
    tokens = parser.parse(body)
    return _convert_children(SyntaxTreeNode(tokens), Targets(resolve))


def note_tree(body: str, targets: Targets) -> Tree:
    """Parses a note's body as Obsidian's reading view does, and so without its comments."""
    tokens = display_syntax.NOTE_PARSER.parse(without_comments(body))
    return _convert_children(SyntaxTreeNode(tokens), targets)


def property_nodes(text: str, targets: Targets) -> list[Node]:
    """Returns a node for each property of a note. Its children are the values."""
    nodes = []
    for key, values in front_matter.as_written(text):
        if key.lower() in ("tags", "tag"):
            names = re.findall(r"[^,\s#]+", " ".join(values))
            children: Tree = [Node("tag", [f"#{name}"]) for name in names]
        else:
            parsed = (display_syntax.PROPERTY_PARSER.parseInline(value) for value in values)
            children = [
                Node("span", _convert_children(SyntaxTreeNode(tokens), targets))
                for tokens in parsed
            ]
        nodes.append(Node("property", children, label=key))
    return nodes


def _convert_children(parent: SyntaxTreeNode, targets: Targets) -> Tree:
    return [node for child in parent.children for node in _convert(child, targets)]


def _convert(node: SyntaxTreeNode, targets: Targets) -> Tree:
    """Returns the nodes that stand for one node of the parser's."""
    match node.type:
        case "text" | "text_special":
            return [node.content] if node.content else []
        case "softbreak" | "hardbreak":
            return [Node("br")]
        case "fence" | "code_block":
            return [Node("pre", [node.content])]
        case "code_inline":
            return [Node("code", [node.content])]
        # A formula is shown as it is written. Parsing it keeps its `_` and `*` from being markup.
        case "math_block":
            return [Node("pre", [node.content.strip()])]
        case "math_inline" | "math_inline_double":
            return [Node("code", [f"{node.markup}{node.content}{node.markup}"])]
        case "tag":
            return [Node("tag", [f"#{node.content}"])]
        case "wikilink":
            target, heading = node.meta["target"], node.meta["heading"]
            return [_local_link(target, heading, [node.content], targets, embed=node.meta["embed"])]
        case "link" | "image":
            return _convert_link(node, targets)
        case "footnote_ref" | "footnote_anchor":
            return [Node(node.type, place=str(node.meta["id"] + 1))]
    return _convert_container(node, targets)


def _convert_container(node: SyntaxTreeNode, targets: Targets) -> Tree:
    if "callout" in node.meta:
        title, *body = (_convert(child, targets) for child in node.children)
        children: Tree = [Node("span", title), *(part for block in body for part in block)]
        return [Node("callout", children, place=node.meta["fold"], label=node.meta["callout"])]
    children = _convert_children(node, targets)
    if "block" in node.meta:
        children.append(Node("block_id", place=f"^{node.meta['block']}"))
    if "task" in node.meta:
        return [Node("task", children, label=node.meta["task"])]
    # These have no element of their own. The parser hides the paragraphs of a tight list.
    if node.type == "inline" or node.hidden:
        return children
    match node.type:
        case "footnote_block":
            return [Node("footnotes", children)]
        case "footnote":
            return [Node("footnote", children, place=str(node.meta["id"] + 1))]
        case "paragraph" if not children:  # It held only a callout's title.
            return []
    alignment = str(node.attrs.get("style", "")).removeprefix("text-align:")
    first_number = str(node.attrs.get("start", ""))
    return [Node(node.tag, children, place=alignment or first_number or None)]


def _convert_link(node: SyntaxTreeNode, targets: Targets) -> Tree:
    """Converts `[label](address)` or `![label](address)`."""
    href = str(node.attrs.get("href") or node.attrs.get("src") or "")
    label = _convert_children(node, targets) or [href]
    local = markdown.local_target(href)
    if local:
        target, heading = local
        return [_local_link(target, heading, label, targets, embed=node.type == "image")]
    if href.lower().startswith(_WEB_SCHEMES):
        # An image from the web is only linked to, so that reading a note loads nothing.
        if node.type == "image":
            label, _ = _without_size(label, href)
        return [Node("web", label, href)]
    return label


def _local_link(target: str, heading: str, label: Tree, targets: Targets, *, embed: bool) -> Node:
    """Returns an embedded image or note, or a link to a note, to a file or to nothing."""
    if embed and PurePosixPath(target).suffix.lower() in IMAGE_TYPES:
        label, width = _without_size(label, target)
        if path := targets.file(target):
            return Node("image", label, path, width)
    elif path := targets.note(target):
        link = Node("note", label, path, heading or None)
        if embed and (content := targets.embedded(path, heading)):
            return Node("embed", [link, *content], path)
        return link
    elif path := targets.file(target):
        return Node("file", label, path)
    return Node("missing", label, target)


def _without_size(label: Tree, name: str) -> tuple[Tree, str | None]:
    """Splits an image's label into its words, or else the image's name, and its width."""
    *start, last = label
    size = isinstance(last, str) and _IMAGE_SIZE.search(last)
    if not size:
        return label, None
    words = size.string[: size.start()]
    return [*start, words or name], size[1]
