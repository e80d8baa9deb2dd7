"""Markdown from a chat or a model, made safe to print and to open in any viewer.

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
_LOCAL_PATH = r"(?!//)[\w./%-]+"
_LOCAL_IMAGE = rf"!\[[\w .,-]*\]\({_LOCAL_PATH}\)|!\[\[[\w ./#|^-]+\]\](?![(\[])"
_AUTOLINK = r"<https?://[^\s<>]*>"
_HARMLESS = rf"\\.|{_LOCAL_IMAGE}|{_AUTOLINK}"
_CODE_SPAN = r"(?<!`)(?P<ticks>`{1,3})(?!`)[^\n]{1,500}?(?<!`)(?P=ticks)(?!`)"
_OPENING = r"(?P<opening>!\[|<(?=[A-Za-z/!?]))"
_ANYWHERE = re.compile(f"{_HARMLESS}|{_OPENING}")
_OUTSIDE_CODE_SPANS = re.compile(f"{_HARMLESS}|{_CODE_SPAN}|{_OPENING}")
_ESCAPED = {"![": "!\\[", "<": "&lt;"}


def without_escapes(text: str) -> str:
    """Text that a terminal shows and does not obey."""
    return printable(_TERMINAL_ESCAPE.sub("", text.replace("\r\n", "\n")))


def inert(markdown: str) -> str:
    """The same text, with nothing that a terminal obeys or a viewer loads.

    A code block that was left open is closed, or it would turn the code of whatever is written
    after it into prose.
    """
    text = without_escapes(markdown)
    if not (re.search(_OPENING, text) or "```" in text or "~~~" in text):
        return text
    code_lines, closing_fence = _code_blocks(text)

    def escaped(pattern: re.Pattern[str]) -> str:
        lines = [
            line if number in code_lines else pattern.sub(_escape, line)
            for number, line in enumerate(text.split("\n"))
        ]
        return "\n".join(lines) + closing_fence

    gently, wholly = escaped(_OUTSIDE_CODE_SPANS), escaped(_ANYWHERE)
    # What looks like a code span is none if a table's cell or an earlier backtick cuts through it.
    if gently != wholly and _loads_something(gently):
        return wholly
    return gently


def as_written(line: str) -> str:
    """Takes back what `inert` did to an image or a tag."""
    for opening, escaped in _ESCAPED.items():
        line = line.replace(escaped, opening)
    return line


@cache
def block_parser() -> "MarkdownIt":
    """Finds paragraphs, lists and code blocks, and leaves their content as it is written."""
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"html": False}).enable("table").disable("inline")


def _escape(found: re.Match[str]) -> str:
    return _ESCAPED.get(found["opening"], found[0])


def _code_blocks(text: str) -> tuple[set[int], str]:
    """The numbers of the lines in code blocks, and the line that closes one that is open."""
    tokens = block_parser().parse(f"{text}\n\nWhat follows")
    lines: set[int] = set()
    for token in tokens:
        if token.type in ("fence", "code_block") and token.map:
            lines.update(range(*token.map))
    is_open = tokens[-1].type == "fence"
    return lines, f"\n{tokens[-1].markup}" if is_open else ""


def _loads_something(text: str) -> bool:
    from markdown_it import MarkdownIt

    for block in MarkdownIt("commonmark").enable("table").parse(text):
        for token in (block, *(block.children or ())):
            if token.type.startswith("html"):
                return True
            if token.type == "image" and not re.fullmatch(_LOCAL_PATH, str(token.attrs["src"])):
                return True
    return False
