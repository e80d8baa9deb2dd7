"""The parsers for Markdown that is shown. The index reads notes with the plainer `markdown.PARSER`.

markdown-it's plugins have no highlights, and its alerts have neither titles nor folds nor more
than five types. So those rules are here.
"""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.gfm_autolink import gfm_autolink_plugin

from ideamine.notes import markdown

# `[!tip]- Title`, which opens a quote. Themes read options after a bar: `[!tip|wide]`.
_CALLOUT = re.compile(r"\[!([^\]|\n]+)(?:\|[^\]\n]*)?\]([+-]?)[ \t]*(.*)\n?")
# `[x] ` at the start of a list item. Obsidian takes any character for a state.
_TASK = re.compile(r"\[([^\]\n])\](?:[ \t]+|$)")
# The ` ^a1b2c3` by which Obsidian links to a block. It may also stand alone below the block.
_BLOCK_ID = re.compile(r"(?:^|(?<=\s)|(?<=\]\]))\^([A-Za-z0-9-]+)\Z")
# `==words==`. Code and links inside it may have equals signs of their own.
_HIGHLIGHT = re.compile(
    r"==(?![\s=])((?:`[^`]{1,500}`|\]\([^()\s]{1,500}\)|\\.|[^\\]){1,2000}?)(?<!\s)==", re.DOTALL
)
# The HTML that people type where Markdown has no syntax. Any other stays text.
_LINE_BREAK = re.compile(r"<br ?/?>", re.IGNORECASE)
_INLINE_ELEMENT = re.compile(r"<(u|sub|sup|kbd|mark)>(.{1,2000}?)</\1>", re.IGNORECASE | re.DOTALL)


def _mark_blocks(state: StateCore) -> None:
    """Moves the marks of callouts and tasks from the first paragraph to the quote or the item."""
    tokens: list[Token] = []
    for token in state.tokens:
        if token.type == "inline" and len(tokens) >= 2:
            container, parent = tokens[-2:]
            is_paragraph = parent.type == "paragraph_open"
            callout = container.type == "blockquote_open" and _CALLOUT.match(token.content)
            task = container.type == "list_item_open" and _TASK.match(token.content)
            if is_paragraph and callout:
                kind = callout[1].strip().lower()
                container.meta = {"callout": kind, "fold": callout[2]}
                title = callout[3] or kind.capitalize()
                tokens.insert(-1, Token("inline", "", 0, content=title, children=[]))
                token.content = token.content[callout.end() :]
            elif is_paragraph and task:
                container.meta = {"task": task[1]}
                token.content = token.content[task.end() :]
        tokens.append(token)
    state.tokens = tokens


def _take_block_ids(state: StateCore) -> None:
    for token in state.tokens:
        if token.type == "inline" and (match := _BLOCK_ID.search(token.content)):
            token.meta["block"] = match[1]
            token.content = token.content[: match.start()].rstrip()


def _highlight_rule(state: StateInline, silent: bool) -> bool:
    match = _HIGHLIGHT.match(state.src, state.pos, state.posMax)
    if not match:
        return False
    # "if a==b or c==d" has two comparisons.
    neighbours = state.src[: match.start()][-1:] + state.src[match.end() : match.end() + 1]
    if " " in match[1] and re.fullmatch(r"\w\w", neighbours, re.ASCII):
        return False
    _push_element(state, silent, "mark", match, content=1)
    return True


def _html_rule(state: StateInline, silent: bool) -> bool:
    if match := _LINE_BREAK.match(state.src, state.pos, state.posMax):
        if not silent:
            state.push("hardbreak", "br", 0)
        state.pos = match.end()
        return True
    if match := _INLINE_ELEMENT.match(state.src, state.pos, state.posMax):
        _push_element(state, silent, match[1].lower(), match, content=2)
        return True
    return False


def _push_element(
    state: StateInline, silent: bool, tag: str, match: re.Match[str], *, content: int
) -> None:
    """Adds an element around the match's group `content`, which is parsed as Markdown."""
    if not silent:
        end = state.posMax
        state.pos, state.posMax = match.span(content)
        state.push(f"{tag}_open", tag, 1)
        state.md.inline.tokenize(state)
        state.push(f"{tag}_close", tag, -1)
        state.posMax = end
    state.pos = match.end()


def tasks_and_callouts(parser: MarkdownIt) -> None:
    """A plugin for the two kinds of block that GitHub has too."""
    parser.core.ruler.after("block", "mark_blocks", _mark_blocks)


def _new_parser(*, is_for_notes: bool) -> MarkdownIt:
    parser = markdown.new_parser().use(gfm_autolink_plugin).use(tasks_and_callouts)
    parser.use(footnote_plugin, inline=is_for_notes)
    if is_for_notes:
        # With neither spaces nor digits beside its signs, "$5 or $10" is no formula.
        parser.use(
            dollarmath_plugin,
            allow_labels=False,
            allow_space=False,
            allow_digits=False,
            allow_blank_lines=False,
            double_inline=True,
        )
        parser.core.ruler.after("mark_blocks", "block_ids", _take_block_ids)
        parser.inline.ruler.before("emphasis", "highlight", _highlight_rule)
        parser.inline.ruler.before("autolink", "simple_html", _html_rule)
    return parser


NOTE_PARSER = _new_parser(is_for_notes=True)
TEXT_PARSER = _new_parser(is_for_notes=False)
"""For reports, where `^[a-z]`, `a==b` and `$PATH` are code and not Obsidian's syntax."""
PROPERTY_PARSER = (
    markdown.new_parser()
    .use(gfm_autolink_plugin)
    .disable(["emphasis", "strikethrough", "escape", "entity", "backticks", "image", "tag"])
)
"""As in Obsidian, a property has links and no other markup."""
