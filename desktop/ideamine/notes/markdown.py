"""CommonMark with what Obsidian and Foam add: wikilinks, embeds and tags."""

from urllib.parse import unquote, urlsplit

import regex
from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline

_WIKILINK = regex.compile(r"(!?)\[\[([^\[\]\n]{1,500})\]\]")
_TAG = regex.compile(r"(?<!\S)#([\w/\p{Emoji_Presentation}-]{1,100})")


def _wikilink(state: StateInline, silent: bool) -> bool:
    if not (found := _WIKILINK.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        address, _, shown = found[2].replace("\\|", "|").partition("|")
        target, _, place = address.partition("#")
        token = state.push("wikilink", "", 0)
        token.content = (shown or address.strip("#").replace("#", " › ")).strip()
        token.meta = {"target": target.strip(), "place": place.strip(), "embeds": bool(found[1])}
    state.pos = found.end()
    return True


def _tag(state: StateInline, silent: bool) -> bool:
    found = state.src[state.pos] == "#" and _TAG.match(state.src, state.pos, state.posMax)
    if not found or found[1].isdigit():
        return False
    if not silent:
        state.push("tag", "", 0).content = found[1]
    state.pos = found.end()
    return True


def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    parser.inline.ruler.before("link", "wikilink", _wikilink)
    parser.inline.ruler.before("link", "tag", _tag)
    return parser


WHOLE = _parser()
BLOCKS = _parser().disable("inline")
"""Several times faster. It leaves each paragraph's content as it is written."""


def local_target(href: str) -> tuple[str, str] | None:
    """The file and the heading of a Markdown link, unless it leads to the web."""
    try:
        address = urlsplit(href)
    except ValueError:
        return None
    is_local = not (address.scheme or address.netloc)
    return (unquote(address.path), unquote(address.fragment)) if is_local else None
