"""Finds the headings and the top-level list items of a TODO file, and counts what else is in it.

People write these files for themselves and not for a renderer. So the Markdown parser gets a tidied
copy with the same line numbers, and the text of an item is then taken from the original.
"""

import textwrap
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

import regex
from markdown_it import MarkdownIt

# Without "code", a list that is indented as a whole is still a list.
_PARSER = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["inline", "code"])
# Group `mark` is what the item's text starts after. A box or a tick stays in the text.
_BULLET = regex.compile(
    r"""
    (?<indent>[ ]*+)
    (?<mark>
        (?: [-*+–—·] | \d{1,3}[.)] | \(\d{1,3}\) ) (?: [ ]++ | $ )
      | [-*+] (?= \[.?\] )
      | - (?= \p{L} )
      | o [ ]++ (?: -[ ]++ )? (?= \p{Lu} )
      | [•●▪▫■□‣⁃◦○・\uf0b7\uf0a7] [ ]*+
      | (?= \[[ xX]?\][ ] | [☐☑☒✅⬜]\ufe0f?[ ] )
    )
    """,
    regex.VERBOSE,
)
_RULE = regex.compile(r"[ ]*([-*_])(?:[ ]*\1){2,}[ ]*")
# The sides of a banner that is drawn with stars.
_BANNER = regex.compile(r"[ ]*\*[ ]{2,}(?:\S.*[ ]{2,})?\*[ ]*")
_FENCE = regex.compile(r"[ ]*(```+(?=[^`]*$)|~~~+)")
# HTML's and Obsidian's comments. Code comes first, so that what is in it is not taken for one.
_CODE_OR_COMMENT = regex.compile(
    r"(?ms)^[ \t]*(?<fence>```|~~~)[^`\n]*$.*?(?:^[ \t]*\g<fence>|\Z)|`[^`\n]+`"
    r"|(?<comment><!--.*?-->|(?<!\S)%%(?=\s).*?%%)"
)
_FOLD = regex.compile(r"(?i)[ ]*(?:</?details[^>]*>[ ]*)?(?:<summary>(.*)</summary>[ ]*)?")
_QUOTED_TASK = regex.compile(r"^(?:>[ ]?)+(?=[ ]*[-*+] \[.\])")
# A line that stands in for a heading: "**Backend**", or a few words and a colon.
_LABEL = regex.compile(r"(\*\*|__)([^*_]{1,60})\1:?|((?:[^\s:]+ ){0,2}[^\s:]+):")
# Below every level of a real heading.
_LABEL_LEVEL = 7
# Far more than a tag can hold. It bounds the time to read one.
_HEADING_CHARACTERS = 300
_NOUNS = {
    "paragraph_open": "paragraph",
    "blockquote_open": "quote",
    "fence": "code block",
    "table_open": "table",
}


@dataclass(frozen=True)
class Heading:
    level: int
    text: str


@dataclass(frozen=True)
class Entry:
    """A top-level item without its bullet, with the headings that it is under."""

    first_line: str
    below: str
    """The lines below the first, with their nesting."""
    headings: tuple[Heading, ...]


@dataclass
class Outline:
    """What a document consists of."""

    entries: list[Entry] = field(default_factory=list)
    headings: list[Heading] = field(default_factory=list)
    others: Counter[str] = field(default_factory=Counter)
    """The blocks that belong to no item, by a noun for their kind."""


def read(text: str) -> Outline:
    """Reads a document whose lines end in plain newlines."""
    lines = [_with_plain_indent(line) for line in _without_comments(text).split("\n")]
    tidied, labels = _tidy(lines)
    tokens = _PARSER.parse("\n".join(_with_lists_at_the_margin(tidied)))

    outline = Outline()
    above: tuple[Heading, ...] = ()
    spans: list[tuple[int, int, tuple[Heading, ...]]] = []
    for position, token in enumerate(tokens):
        start, end = token.map or (0, 0)
        if token.type == "list_item_open" and token.level == 1:
            if spans and spans[-1][1] == start and _is_below(lines[start], lines[spans[-1][0]]):
                start = spans.pop()[0]
            spans.append((start, end, above))
        elif token.level:
            continue
        elif token.type == "heading_open":
            level = _LABEL_LEVEL if start in labels else int(token.tag[1])
            heading = Heading(level, tokens[position + 1].content[:_HEADING_CHARACTERS])
            above = (*(other for other in above if other.level < level), heading)
            outline.headings.append(heading)
        elif noun := _NOUNS.get(token.type):
            outline.others[noun] += 1
            # What follows prose is no longer under a label.
            above = tuple(heading for heading in above if heading.level != _LABEL_LEVEL)
    outline.entries = [_entry(lines[start:end], headings) for start, end, headings in spans]
    return outline


def starts_an_item(line: str) -> bool:
    return bool(_BULLET.match(line))


def _without_comments(text: str) -> str:
    return _CODE_OR_COMMENT.sub(lambda match: "" if match["comment"] else match[0], text)


def _with_plain_indent(line: str) -> str:
    """Returns a line with spaces for its indent and after its bullet, and not quoted if a task."""
    start = regex.match(r"\s*+(?:\S{1,4}[\t\xa0]\s*+)?", line)
    assert start
    plain = regex.sub(r"\s", " ", start[0].expandtabs(4))
    return _QUOTED_TASK.sub("", plain + line[start.end() :])


def _tidy(lines: list[str]) -> tuple[list[str], set[int]]:
    """Returns the lines as strict Markdown, and the numbers of those that are labels."""
    tidied = []
    labels = set()
    fence = ""
    for number, line in enumerate(lines):
        opening = _FENCE.match(line)
        bullet = _BULLET.match(line)
        fold = _FOLD.fullmatch(line)
        if fence:
            if opening and opening[1].startswith(fence):
                fence = ""
            tidied.append(line)
        elif opening or _RULE.fullmatch(line):
            fence = opening[1] if opening else ""
            tidied.append(line)
        elif _BANNER.fullmatch(line):
            tidied.append("")
        elif bullet and line.strip() != "-":
            # One kind of bullet, so that an indent of two is enough below "10." too.
            tidied.append(f"{bullet['indent']}- {line[bullet.end() :]}")
        elif label := _label_at(lines, number):
            tidied.append(f"# {label}")
            labels.add(number)
        elif fold:
            tidied.append("")
        else:
            tidied.append(line)
    return tidied, labels


def _with_lists_at_the_margin(lines: list[str]) -> Iterator[str]:
    """Takes away the indent of a whole list, by which its items would run into each other."""
    margin = None
    for before, line in pairwise(["", *lines]):
        content = line.lstrip(" ")
        indent = len(line) - len(content)
        if content.startswith("- "):
            if margin is None or indent <= margin + 1:
                margin = indent
        elif content and indent <= (margin or 0) and (content[0] == "#" or not before.strip()):
            margin = None
        yield line[min(indent, margin or 0) :]


def _label_at(lines: list[str], number: int) -> str | None:
    """Returns the words of a line that stands in for a heading above a list."""
    line = lines[number].rstrip()
    if line[:1] in ("", " ", "#"):
        return None
    if fold := _FOLD.fullmatch(line):
        return regex.sub(r"<[^>]*>", "", fold[1] or "") or None
    label = _LABEL.fullmatch(line)
    before = lines[number - 1] if number else ""
    ends_a_paragraph = before[:1].isalnum() and not _BULLET.match(before)
    if not label or ends_a_paragraph:
        return None
    following = next((other for other in lines[number + 1 : number + 4] if other.strip()), "")
    is_above_a_list = _BULLET.match(following) and not _RULE.fullmatch(following)
    return (label[2] or label[3]) if is_above_a_list else None


def _is_below(line: str, parent: str) -> bool:
    """Returns whether one space and another kind of bullet make a line a sub-item."""
    ours, theirs = _BULLET.match(line), _BULLET.match(parent)
    if not (ours and theirs) or len(ours["indent"]) <= len(theirs["indent"]):
        return False
    kinds = {regex.sub(r"[\d ]", "", bullet["mark"]) for bullet in (ours, theirs)}
    return len(kinds) > 1


def _entry(lines: list[str], headings: tuple[Heading, ...]) -> Entry:
    bullet = _BULLET.match(lines[0])
    first_line = lines[0][bullet.end() :] if bullet else lines[0]
    # A line that was wrapped without an indent would keep the others from losing theirs.
    indents = [len(line) - len(line.lstrip()) for line in lines[1:] if line.strip()]
    padding = " " * min(filter(None, indents), default=0)
    below = [line if line.startswith(" ") else padding + line for line in lines[1:]]
    text = textwrap.dedent("\n".join(line.rstrip() for line in below)).rstrip()
    return Entry(first_line, text, headings)
