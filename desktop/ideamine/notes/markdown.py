"""CommonMark parsers with what Obsidian and Foam add: wikilinks, embeds and tags."""

from urllib.parse import unquote, urlsplit

import regex
from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from mdit_py_plugins.footnote import footnote_plugin

# `[[note#heading|label]]`, or with a leading `!` an embed.
_WIKILINK = regex.compile(r"(!?)\[\[([^\[\]\n]{1,500})\]\]")
# `#project/alpha` at the start of a word. `re` has no class for emoji, so this uses `regex`.
_TAG = regex.compile(r"(?<!\S)#([\w/\p{Emoji_Presentation}-]{1,100})")


def local_target(href: str) -> tuple[str, str] | None:
    """Returns the file and the heading that a Markdown link names, or None for a web address."""
    try:
        address = urlsplit(href)
    except ValueError:
        return None
    if address.scheme or address.netloc:
        return None
    return unquote(address.path), unquote(address.fragment)


# The next two are inline rules of markdown-it. Each returns whether it matches at `state.pos`, and
# adds its token unless the parser is `silent`, which means that it is only looking ahead.


def _wikilink_rule(state: StateInline, silent: bool) -> bool:
    match = _WIKILINK.match(state.src, state.pos, state.posMax)
    if not match:
        return False
    if not silent:
        # In a table, the bar before the label is escaped.
        address, _, label = match[2].replace("\\|", "|").partition("|")
        target, _, heading = address.partition("#")
        token = state.push("wikilink", "", 0)
        token.content = (label or address.strip("#").replace("#", " › ")).strip()
        token.meta = {"target": target.strip(), "heading": heading.strip(), "embed": bool(match[1])}
    state.pos = match.end()
    return True


def _tag_rule(state: StateInline, silent: bool) -> bool:
    if state.src[state.pos] != "#":
        return False
    match = _TAG.match(state.src, state.pos, state.posMax)
    if not match or match[1].isdigit():  # As in Obsidian, a bare number is no tag.
        return False
    if not silent:
        token = state.push("tag", "", 0)
        token.content = match[1]
    state.pos = match.end()
    return True


def new_parser() -> MarkdownIt:
    """Returns a parser to which HTML is text."""
    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    parser.inline.ruler.before("link", "wikilink", _wikilink_rule)
    parser.inline.ruler.before("link", "tag", _tag_rule)
    return parser


PARSER = new_parser()
# Without the plugin, the footnote `[^1]: [[Source]]` would be read as the definition of a link.
BLOCK_PARSER = new_parser().use(footnote_plugin, move_to_end=False).disable("inline")
"""Leaves each paragraph's content as it is written, which is several times faster."""
