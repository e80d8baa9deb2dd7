"""A note's text without what a reader never sees: comments, styles and the data of drawings."""

import re
from bisect import bisect_right
from functools import cached_property
from itertools import accumulate

from ideamine.notes import markdown

_FENCE = r"^[ \t>]*(?:(?:[-*+]|\d{1,9}[.)])[ \t]+)?(?P<fence>`{3,}(?=[^`\n]*$)|~{3,})(?P<info>.*)"
_STYLED_ELEMENTS = (
    "a|audio|circle|defs|details|div|ellipse|figure|font|g|h[1-6]|iframe|img|line|mark|p|path|"
    "picture|polygon|polyline|rect|source|span|stop|svg|table|td|text|th|tr|video"
)
# Whichever starts first wins, so that a comment may hold code and code may hold a comment's marks.
_NEXT = re.compile(
    rf"{_FENCE}"
    r"|(?P<escaped>\\[\\`%<])"
    r"|(?P<backticks>`+)"
    r"|(?P<opening>%%|<!--|<(?:style|script)(?=[\s>]))"
    rf"|(?P<markup><(?:{_STYLED_ELEMENTS})\s(?:hidden\b|[^<>=]{{1,200}}=)[^<>]*>)"
    rf"|(?P<closing_tag></(?:{_STYLED_ELEMENTS})>)"
    r"|(?P<block_id>[ ]\^[A-Za-z0-9-]{4,}$)",
    re.MULTILINE,
)
_CLOSINGS = {"%%": "%%", "<!--": "-->", "<style": "</style>", "<script": "</script>"}
_FENCE_LINE = re.compile(r"\n[ \t>]*(?:```|~~~)")
_HIDDEN_ELEMENT = re.compile(r"<(\w+)\s(?:.*\s)?(?:hidden[\s>=]|style=.*display:\s*none)")
_ALTERNATIVE_TEXT = re.compile(r'\salt="([^"]*)"')
# Plugins draw these blocks, and never show their text.
_DRAWN_FENCES = ("compressed-json", "handdrawn-ink", "handwritten-ink")
_TLDRAW_FENCE = "START_OF_TLDRAW_DATA"
_LONGEST_INLINE = 2_000

_EXCALIDRAW_BANNER = re.compile(r"^==⚠ +Switch to EXCALIDRAW VIEW.*", re.MULTILINE)
_EXCALIDRAW_DATA = re.compile(
    r"^(?:%%\n+)?#{1,2} (?:Excalidraw Data|Text Elements|Drawing(?=\n+```))$", re.MULTILINE
)
_EXCALIDRAW_SCENE = re.compile(r"^#{1,2} Drawing\n+```(?s:.*?)(?:```$|\Z)(?:\s*%%$)?", re.MULTILINE)
_EXCALIDRAW_MARKS = re.compile(
    r"^(?:%%|#{1,2} (?:Excalidraw Data|Text Elements|Element Links|Embedded [Ff]iles))$"
    r"|^(?:[0-9a-f]{40}|\w{8}): (?=\[\[|https?:|\$\$)",
    re.MULTILINE,
)


def visible(body: str) -> str:
    """Returns the Markdown below a note's front matter, without its hidden parts."""
    if drawing := _EXCALIDRAW_DATA.search(body):
        body = _without_the_scene(body, drawing.start())
    return _Scanner(body).visible()


def _without_the_scene(body: str, start: int) -> str:
    """Keeps an Excalidraw drawing's labels and links, which the plugin may put in a comment."""
    scene = _EXCALIDRAW_SCENE.search(body, start)
    if not scene or not re.search(r'```compressed-json|"type": ?"excalidraw"', scene[0]):
        return body
    before = _EXCALIDRAW_BANNER.sub("", body[:start])
    labels = _EXCALIDRAW_MARKS.sub("", body[start : scene.start()])
    return before + labels + body[scene.end() :]


class _Scanner:
    """Goes through a text once, from left to right."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._never_closed: set[str] = set()

    def visible(self) -> str:
        kept, position = [], 0
        while found := _NEXT.search(self._text, position):
            shown, end = self._read(found)
            kept += [self._text[position : found.start()], shown]
            position = end
        return "".join([*kept, self._text[position:]])

    def _read(self, found: re.Match[str]) -> tuple[str, int]:
        """Returns what a reader sees of the piece that starts here, and where it ends."""
        start = found.start()
        if found["fence"]:
            end, info = self._end_of_fence(found), found["info"].strip()
            if info in _DRAWN_FENCES or _TLDRAW_FENCE in info:
                return "", end
            return self._text[start:end], end
        if found["backticks"]:
            end = self._end_of_inline_code(found)
            return self._text[start:end], end
        if found["escaped"] or self._is_in_indented_code(start):
            return found[0], found.end()
        if found["opening"]:
            return self._read_comment(found)
        return self._read_markup(found)

    def _end_of_fence(self, found: re.Match[str]) -> int:
        closing = re.compile(rf"^[ \t>]*{found['fence']}+[ \t]*$", re.MULTILINE)
        end = closing.search(self._text, found.end())
        return end.end() if end else len(self._text)

    def _end_of_inline_code(self, found: re.Match[str]) -> int:
        paragraph = self._text[found.end() : found.end() + _LONGEST_INLINE].partition("\n\n")[0]
        closing = re.search(rf"(?<!`){found[0]}(?!`)", paragraph)
        return found.end() + (closing.end() if closing else 0)

    def _read_comment(self, found: re.Match[str]) -> tuple[str, int]:
        """One that opens a line and is never closed hides the rest of the note."""
        closing = _CLOSINGS[found[0]]
        end = self._find(closing, found.end())
        if self._opens_a_line(found.start()):
            return "", len(self._text) if end is None else end + len(closing)
        # A stray %% in a sentence must not pair up with one in the code further down.
        if end is None or self._is_inside_a_later_fence(found.end(), end):
            return found[0], found.end()
        return "", end + len(closing)

    def _read_markup(self, found: re.Match[str]) -> tuple[str, int]:
        """Drops a block's id, or an HTML tag with its attributes."""
        tag = found[0][:_LONGEST_INLINE]
        if hidden := _HIDDEN_ELEMENT.match(tag):
            closing = f"</{hidden[1]}>"
            if (end := self._find(closing, found.end())) is not None:
                return "", end + len(closing)
        alternative = _ALTERNATIVE_TEXT.search(tag)
        return alternative[1] if alternative else "", found.end()

    def _find(self, closing: str, start: int) -> int | None:
        # Remembered, or a note full of openings would be searched to its end for each.
        if closing not in self._never_closed:
            if (end := self._text.find(closing, start)) >= 0:
                return end
            self._never_closed.add(closing)
        return None

    def _opens_a_line(self, position: int) -> bool:
        before = "\n" + self._text[max(position - 4, 0) : position]
        return before.rstrip(" ").endswith("\n") and not before.endswith("    ")

    def _is_inside_a_later_fence(self, start: int, end: int) -> bool:
        return len(_FENCE_LINE.findall(self._text, start, end)) % 2 == 1

    def _is_in_indented_code(self, position: int) -> bool:
        blocks = self._indented_code
        index = bisect_right(blocks, position, key=lambda block: block.start)
        return index > 0 and position in blocks[index - 1]

    @cached_property
    def _indented_code(self) -> list[range]:
        """Only a parser can tell such code from the indented lines of a list."""
        if not re.search(r"(?:\A\n?|\n\n)(?: {4}|\t)", self._text):
            return []
        starts = [0, *accumulate(len(line) + 1 for line in self._text.split("\n"))]
        return [
            range(starts[token.map[0]], starts[token.map[1]])
            for token in markdown.BLOCKS.parse(self._text)
            if token.type == "code_block" and token.map
        ]
