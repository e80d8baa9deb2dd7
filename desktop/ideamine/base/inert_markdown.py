"""Sanitizes Markdown from a chat or a model, so that it is safe to print and to preview.

A remote image is fetched as soon as its file is previewed, and its address can carry anything that
the model had read. So can HTML. Both become text; code is left as it is, since it loads nothing.
"""

import re
from functools import cache
from typing import TYPE_CHECKING

from ideamine.base.text import printable

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

# Colours and cursor movements (CSI), and titles, links and the clipboard (OSC).
_TERMINAL_ESCAPE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)")
# "img/plan.png". It has no scheme, and does not start with the // of another host.
_LOCAL_PATH = r"(?!//)[\w./%-]+"
# "![plan](img/plan.png)", or Obsidian's "![[plan.png]]".
_LOCAL_IMAGE = rf"!\[[\w .,-]*\]\({_LOCAL_PATH}\)|!\[\[[\w ./#|^-]+\]\](?![(\[])"
# "<https://example.com>" looks like a tag, but loads nothing until it is clicked.
_AUTOLINK = r"<https?://[^\s<>]*>"
# These are matched first, so that an opening inside one is skipped. `\\.` is an escaped character.
_HARMLESS = rf"\\.|{_LOCAL_IMAGE}|{_AUTOLINK}"
# Text on one line between two equal runs of backticks.
_CODE_SPAN = r"(?<!`)(?P<ticks>`{1,3})(?!`)[^\n]{1,500}?(?<!`)(?P=ticks)(?!`)"
# The start of an image or of an HTML tag. "a < b" is neither.
_OPENING = r"(?P<opening>!\[|<(?=[A-Za-z/!?]))"
_ANYWHERE = re.compile(f"{_HARMLESS}|{_OPENING}")
_OUTSIDE_CODE_SPANS = re.compile(f"{_HARMLESS}|{_CODE_SPAN}|{_OPENING}")
_ESCAPED = {"![": "!\\[", "<": "&lt;"}


def without_escapes(text: str) -> str:
    """Removes terminal escape sequences, and replaces other control characters."""
    return printable(_TERMINAL_ESCAPE.sub("", text.replace("\r\n", "\n")))


def inert(markdown: str) -> str:
    """Returns the same text with nothing that a terminal obeys or a viewer loads.

    A code block that was left open is closed, or it would turn the code of whatever is written
    after it into prose.
    """
    text = without_escapes(markdown)
    # Most texts have nothing to escape or to close, and are spared the parser.
    if not (re.search(_OPENING, text) or "```" in text or "~~~" in text):
        return text
    code_lines, closing_fence = _code_blocks(text)

    with_code_spans = _escape_prose(text, _OUTSIDE_CODE_SPANS, code_lines) + closing_fence
    fully_escaped = _escape_prose(text, _ANYWHERE, code_lines) + closing_fence
    # What looks like a code span is none if a table's cell or an earlier backtick cuts through it.
    if with_code_spans != fully_escaped and _loads_something(with_code_spans):
        return fully_escaped
    return with_code_spans


def unescape_markup(line: str) -> str:
    """Undoes the escaping of images and tags."""
    for opening, escaped in _ESCAPED.items():
        line = line.replace(escaped, opening)
    return line


@cache
def block_parser() -> "MarkdownIt":
    """Returns a parser that finds paragraphs, lists and code blocks, but no inline markup."""
    from markdown_it import MarkdownIt  # Slow to load, and most commands parse no Markdown.

    return MarkdownIt("commonmark", {"html": False}).enable("table").disable("inline")


def _escape_prose(text: str, pattern: re.Pattern[str], code_lines: set[int]) -> str:
    """Escapes the openings that `pattern` finds, except in code blocks."""
    lines = text.split("\n")
    for number, line in enumerate(lines):
        if number not in code_lines:
            lines[number] = pattern.sub(_escape, line)
    return "\n".join(lines)


def _escape(match: re.Match[str]) -> str:
    return _ESCAPED.get(match["opening"], match[0])


def _code_blocks(text: str) -> tuple[set[int], str]:
    """Returns the numbers of the lines in code blocks, and the line that closes an open one."""
    # The added paragraph ends up in the last fence only if that was left open.
    tokens = block_parser().parse(f"{text}\n\nWhat follows")
    lines: set[int] = set()
    for token in tokens:
        if token.type in ("fence", "code_block") and token.map:
            lines.update(range(*token.map))
    if tokens[-1].type == "fence":
        return lines, f"\n{tokens[-1].markup}"
    return lines, ""


def _loads_something(text: str) -> bool:
    """Returns whether a viewer would find HTML or a remote image in the text."""
    from markdown_it import MarkdownIt  # Slow to load, and most commands parse no Markdown.

    for block in MarkdownIt("commonmark").enable("table").parse(text):
        for token in (block, *(block.children or ())):
            if token.type.startswith("html"):
                return True
            if token.type == "image" and not re.fullmatch(_LOCAL_PATH, str(token.attrs["src"])):
                return True
    return False
