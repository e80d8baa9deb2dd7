"""Strips from a note what a reader never sees: comments, styles and the data of drawings."""

import re
from bisect import bisect_right
from functools import cached_property
from itertools import accumulate

from ideamine.notes import markdown

# The line that opens a code block, also in a quote or a list item: "> - ```python".
_FENCE = r"^[ \t>]*(?:(?:[-*+]|\d{1,9}[.)])[ \t]+)?(?P<fence>`{3,}(?=[^`\n]*$)|~{3,})(?P<info>.*)"
# Only these HTML and SVG tags are stripped, so that prose such as `List<String>` stays.
_STYLED_ELEMENTS = (
    "a|audio|circle|defs|details|div|ellipse|figure|font|g|h[1-6]|iframe|img|line|mark|p|path|"
    "picture|polygon|polyline|rect|source|span|stop|svg|table|td|text|th|tr|video"
)
# Whichever starts first wins, so that a comment may hold code and code may hold a comment's marks.
_NEXT_MARK = re.compile(
    rf"{_FENCE}"
    r"|(?P<escaped>\\[\\`%<])"
    r"|(?P<backticks>`+)"
    # `%%` opens a comment in Obsidian.
    r"|(?P<opening>%%|<!--|<(?:style|script)(?=[\s>]))"
    # An opening tag that has attributes.
    rf"|(?P<markup><(?:{_STYLED_ELEMENTS})\s(?:hidden\b|[^<>=]{{1,200}}=)[^<>]*>)"
    rf"|(?P<closing_tag></(?:{_STYLED_ELEMENTS})>)"
    # The ` ^a1b2c3` by which Obsidian links to a paragraph.
    r"|(?P<block_id>[ ]\^[A-Za-z0-9-]{4,}$)",
    re.MULTILINE,
)
_CLOSINGS = {"%%": "%%", "<!--": "-->", "<style": "</style>", "<script": "</script>"}
# A line that opens or closes a code block.
_FENCE_LINE = re.compile(r"\n[ \t>]*(?:```|~~~)")
# An indented line at the start of the text or after an empty line.
_POSSIBLE_INDENTED_CODE = re.compile(r"(?:\A\n?|\n\n)(?: {4}|\t)")
# `<div hidden>` or `<span style="display: none">`.
_HIDDEN_ELEMENT = re.compile(r"<(\w+)\s(?:.*\s)?(?:hidden[\s>=]|style=.*display:\s*none)")
_ALT_TEXT = re.compile(r'\salt="([^"]*)"')
# Plugins draw the code blocks of these languages, and never show their text.
_DRAWING_LANGUAGES = ("compressed-json", "handdrawn-ink", "handwritten-ink")
_TLDRAW_MARKER = "START_OF_TLDRAW_DATA"
# How far inline code may reach, and how much of an HTML tag is searched for its attributes.
_MAX_INLINE_CHARACTERS = 2_000

# An Excalidraw note has a banner, the user's text, the drawing's labels, and last its scene.
_EXCALIDRAW_BANNER = re.compile(r"^==⚠ +Switch to EXCALIDRAW VIEW.*", re.MULTILINE)
# The first heading of the plugin's own part, with the `%%` that may hide that part.
_EXCALIDRAW_DATA = re.compile(
    r"^(?:%%\n+)?#{1,2} (?:Excalidraw Data|Text Elements|Drawing(?=\n+```))$", re.MULTILINE
)
# The heading "Drawing" with its code block.
_EXCALIDRAW_SCENE = re.compile(r"^#{1,2} Drawing\n+```(?s:.*?)(?:```$|\Z)(?:\s*%%$)?", re.MULTILINE)
# Proves that the block is a scene, and not the user's code under a heading of the same name.
_EXCALIDRAW_FORMAT = re.compile(r'```compressed-json|"type": ?"excalidraw"')
# Among the labels: the plugin's headings, and the id before each link, file or formula.
_EXCALIDRAW_MARKS = re.compile(
    r"^(?:%%|#{1,2} (?:Excalidraw Data|Text Elements|Element Links|Embedded [Ff]iles))$"
    r"|^(?:[0-9a-f]{40}|\w{8}): (?=\[\[|https?:|\$\$)",
    re.MULTILINE,
)


def visible(body: str) -> str:
    """Returns the Markdown below a note's front matter, without its hidden parts."""
    return _Scanner(_without_excalidraw_scene(body)).visible()


def without_comments(body: str) -> str:
    """Works like `visible`, but keeps HTML and the ids of blocks, which the reader deals with."""
    return _CommentScanner(_without_excalidraw_scene(body)).visible()


def _without_excalidraw_scene(body: str) -> str:
    """Strips a drawing's data. Its labels and links stay, even if they are in a comment."""
    data = _EXCALIDRAW_DATA.search(body)
    if not data:
        return body
    scene = _EXCALIDRAW_SCENE.search(body, data.start())
    if not scene or not _EXCALIDRAW_FORMAT.search(scene[0]):
        return body
    before = _EXCALIDRAW_BANNER.sub("", body[: data.start()])
    labels = _EXCALIDRAW_MARKS.sub("", body[data.start() : scene.start()])
    return before + labels + body[scene.end() :]


class _Scanner:
    """Goes through a text once, from left to right.

    Each `_read` method takes a match of `_NEXT_MARK`. It returns what a reader sees of the piece
    that starts there, and where that piece ends.
    """

    def __init__(self, text: str) -> None:
        self._text = text
        self._missing_closings: set[str] = set()

    def visible(self) -> str:
        """Returns the text without its hidden parts."""
        pieces = []
        position = 0
        while match := _NEXT_MARK.search(self._text, position):
            shown, end = self._read(match)
            pieces += [self._text[position : match.start()], shown]
            position = end
        pieces.append(self._text[position:])
        return "".join(pieces)

    def _read(self, match: re.Match[str]) -> tuple[str, int]:
        if match["fence"]:
            return self._read_code_block(match)
        if match["backticks"]:
            return self._read_inline_code(match)
        if match["escaped"] or self._is_in_indented_code(match.start()):
            return match[0], match.end()
        if match["opening"]:
            return self._read_comment(match)
        return self._read_markup(match)

    def _read_code_block(self, match: re.Match[str]) -> tuple[str, int]:
        """Keeps a fenced block, unless it holds a drawing."""
        # The closing fence may be longer than the opening one.
        closing_fence = re.compile(rf"^[ \t>]*{match['fence']}+[ \t]*$", re.MULTILINE)
        closing = closing_fence.search(self._text, match.end())
        end = closing.end() if closing else len(self._text)
        language = match["info"].strip()
        if language in _DRAWING_LANGUAGES or _TLDRAW_MARKER in language:
            return "", end
        return self._text[match.start() : end], end

    def _read_inline_code(self, match: re.Match[str]) -> tuple[str, int]:
        """Keeps the code up to an equal run of backticks in the same paragraph."""
        end = match.end()
        paragraph = self._text[end : end + _MAX_INLINE_CHARACTERS].partition("\n\n")[0]
        closing = re.search(rf"(?<!`){match[0]}(?!`)", paragraph)
        if closing:
            end += closing.end()
        return self._text[match.start() : end], end

    def _read_comment(self, match: re.Match[str]) -> tuple[str, int]:
        """Drops a comment, a style or a script."""
        closing = _CLOSINGS[match[0]]
        end = self._find_closing(closing, match.end())
        starts_a_line = self._starts_a_line(match.start())
        if end is None:
            if starts_a_line:  # It hides the rest of the note.
                return "", len(self._text)
            return match[0], match.end()
        # A stray %% in a sentence must not pair up with one in the code further down.
        if not starts_a_line and self._enters_a_code_block(match.end(), end):
            return match[0], match.end()
        end += len(closing)
        # An empty line in its place would end the table or the paragraph that it stands in.
        fills_its_lines = self._text[match.start() - 1 : match.start()] == "\n"
        if fills_its_lines and self._text.startswith("\n", end):
            end += 1
        return "", end

    def _read_markup(self, match: re.Match[str]) -> tuple[str, int]:
        """Drops a block's id, an HTML tag or a hidden element. An image leaves its alt text."""
        tag = match[0][:_MAX_INLINE_CHARACTERS]
        hidden = _HIDDEN_ELEMENT.match(tag)
        if hidden:
            closing = f"</{hidden[1]}>"
            end = self._find_closing(closing, match.end())
            if end is not None:
                return "", end + len(closing)
        alt_text = _ALT_TEXT.search(tag)
        if alt_text:
            return alt_text[1], match.end()
        return "", match.end()

    def _find_closing(self, closing: str, start: int) -> int | None:
        # A miss is remembered, or a note full of openings would be searched to its end for each.
        if closing in self._missing_closings:
            return None
        position = self._text.find(closing, start)
        if position < 0:
            self._missing_closings.add(closing)
            return None
        return position

    def _starts_a_line(self, position: int) -> bool:
        """Returns whether no more than three spaces precede a position on its line."""
        before = "\n" + self._text[max(position - 4, 0) : position]
        return before.rstrip(" ").endswith("\n") and not before.endswith("    ")

    def _enters_a_code_block(self, start: int, end: int) -> bool:
        """Returns whether a fence opens after `start`, and is still open at `end`."""
        return len(_FENCE_LINE.findall(self._text, start, end)) % 2 == 1

    def _is_in_indented_code(self, position: int) -> bool:
        blocks = self._indented_code
        index = bisect_right(blocks, position, key=lambda block: block.start)
        return index > 0 and position in blocks[index - 1]

    @cached_property
    def _indented_code(self) -> list[range]:
        """The positions of the indented code blocks, in order."""
        # Only the parser can tell such code from a list's indented lines. Most notes can skip it.
        if not _POSSIBLE_INDENTED_CODE.search(self._text):
            return []
        line_starts = [0, *accumulate(len(line) + 1 for line in self._text.split("\n"))]
        return [
            range(line_starts[token.map[0]], line_starts[token.map[1]])
            for token in markdown.BLOCK_PARSER.parse(self._text)
            if token.type == "code_block" and token.map
        ]


class _CommentScanner(_Scanner):
    """Strips only comments and the data of drawings."""

    def _read_comment(self, match: re.Match[str]) -> tuple[str, int]:
        if match[0] not in ("%%", "<!--"):
            return match[0], match.end()
        return super()._read_comment(match)

    def _read_markup(self, match: re.Match[str]) -> tuple[str, int]:
        return match[0], match.end()
