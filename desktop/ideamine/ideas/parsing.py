"""Parses typed or pasted text: splits a list into ideas, and finds their titles and tags."""

import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import regex

from ideamine.base import limits
from ideamine.base.errors import InvalidInput
from ideamine.ideas.code_words import CodeWords

# The start of a list item, such as "- ", "2) ", "• " or "- [x] ".
_BULLET = regex.compile(
    r"""
    (?<indent>\s*+)
    (?:
        # Word writes its deeper levels with these marks and, as plain text, with no indent.
        (?<minor> [o§]\t | [◦○\uf0a7] | [a-z][.)]\t | [ivx]{2,4}\.\t )
      | (?: [-*+–—·] | \d{1,4}[.)] | \(\d{1,4}\) | [a-z]\) | [A-Z][.)](?=\t) ) (?=\s|$)
      # U+F0B7 and its like are bullets in Word's Symbol and Wingdings fonts.
      | [•●▪▫■□‣⁃・☐⬜🔲☑☒✅✓✔\uf0b7\uf0d8\uf0fc\uf076\uf0a8] \ufe0f?
      | (?= \[[ xX]?\]\s )
    )
    \s* (?: \[ [ ]?[xX✓✔]?[ ]? \] (?:\s+|$) | [☐⬜🔲☑☒✅✓✔] \ufe0f? \s+ )?
    """,
    regex.VERBOSE,
)
_TICK = regex.compile(r"\[ ?[xX] ?\]|[☑☒✅✓✔\uf0fc]")
# Many scripts need combining marks inside a word, and Persian the zero-width non-joiner.
_TAG_CHARACTER = r"[\p{L}\p{M}\p{N}_\u200c-]"
# A tag starts with a letter, so that #12 is none. Slashes join parts of up to 32 characters.
_TAG_NAME = rf"\p{{L}}{_TAG_CHARACTER}{{0,31}}+(?:/{_TAG_CHARACTER}{{1,32}}+){{0,4}}+"
# The "++" of #c++ and the second "#" of #f# are part of the name.
_TAG_NAME += r"(?:\+\+|#(?!\w))?+"
# A tag at the start, or after a space or CJK punctuation. Not the "#top" of "page#top".
_TAG = regex.compile(rf"(?<![^\s，。、])[#＃]({_TAG_NAME})(?!{_TAG_CHARACTER})")
# Beside one of these words, a mark is part of the sentence: "post to #general", "@shop is slow".
_NEEDS_AN_OBJECT = regex.compile(
    r"(?i)(?:^|\s)(?:the|to|into|for|from|of|with|about|at|and|or"
    r"|(?<!\b(?:log|logged|sign|opt|check|zoom|built|turn|add) )(?:in|on))\s*$"
)
_NEEDS_A_SUBJECT = regex.compile(r"\s*+(?:is|are|was|has|needs|and|or)(?!\S)")
# No match of `_NEEDS_AN_OBJECT` looks further back.
_CONTEXT_WIDTH = 20
# Every line break but a plain newline. Word writes a soft break as a vertical tab.
_LINE_BREAK = regex.compile(r"\r\n|[\r\v\u2028\u2029]")
# In characters, the ellipsis included.
_TITLE_WIDTH = 72
# A long title is cut between words, unless that leaves no more than this share of the width.
_MIN_TITLE_SHARE = 0.6


@dataclass(frozen=True)
class _Line:
    text: str
    indent: int
    bullet: regex.Match[str] | None


@dataclass(frozen=True)
class Item:
    """A top-level item of a list, with the lines below it and without its bullet."""

    text: str
    is_ticked: bool = False


def tidy(text: str, what: str = "An idea") -> str:
    """Returns text as it is stored, trimmed and with plain newlines.

    Raises InvalidInput when it is empty or too long. The message calls the text `what`.
    """
    tidied = normalize(text).strip()
    if not tidied:
        raise InvalidInput(f"{what} needs some text.")
    if len(tidied) > limits.IDEA_CHARACTERS:
        raise InvalidInput(
            f"{what} can have {limits.IDEA_CHARACTERS:,} characters, and this one has "
            f"{len(tidied):,}. Shorten or split it."
        )
    return tidied


def list_items(text: str) -> list[Item]:
    """Returns an item for each bullet if the text is nothing but a list of several, else none."""
    lines = _parse_lines(text)
    # A selection often starts at the first bullet and so loses that line's indent. The second
    # try allows for that, where the first found a single bullet with the others below it.
    items = _list_items(lines, slack=1) or _list_items(lines, slack=3)
    if len(items) > limits.IDEAS_PER_PASTE:
        raise InvalidInput(
            f"One paste can hold {limits.IDEAS_PER_PASTE:,} ideas, and this one has "
            f"{len(items):,}. Paste it in parts, or give its file to `ideamine import ideas`."
        )
    return [Item(tidy(item.text), item.is_ticked) for item in items]


def is_one_ticked_item(text: str) -> bool:
    """Returns whether a text is a single ticked item, with nothing open below or beside it."""
    first, *others = _parse_lines(text)
    return _is_ticked(first) and all(
        line.indent and (_is_ticked(line) or not _has_box(line)) for line in others
    )


def count_lines(text: str) -> tuple[int, int, int]:
    """Counts a text's list items, those of them with a checkbox, and its lines of prose."""
    lines = _parse_lines(text)
    items = [line for line in lines if line.bullet]
    prose = [line for line in lines if not (line.bullet or line.indent)]
    return len(items), sum(map(_has_box, items)), len(prose)


def title_of(text: str) -> str:
    """Returns the default title: the first line, shortened and without its bullet.

    Tags at its start and its end are left out. One that the sentence needs stays.
    """
    line = text.strip().partition("\n")[0]
    bullet = _BULLET.match(line)
    content = line[bullet.end() :] if bullet else line
    tags = {match[0] for match in _tags(content)}
    words = content.split()
    kept = [index for index, word in enumerate(words) if word.rstrip(",:") not in tags]
    if kept:
        first, last = kept[0], kept[-1]
        if first and needs_the_word_before(words[first]):
            first -= 1
        if needs_the_word_after(" ".join(words[: last + 1])):
            last += 1
        words = words[first : last + 1]
    else:
        words = line.split()  # A line that has nothing but tags keeps them, to have a title.
    title = " ".join(words)
    if len(title) <= _TITLE_WIDTH:
        return title
    cut = title[: _TITLE_WIDTH - 1]
    space = cut.rfind(" ")
    if space > _TITLE_WIDTH * _MIN_TITLE_SHARE:
        cut = cut[:space]
    return cut.rstrip(",.;:- ") + "…"


def needs_the_word_after(words: str) -> bool:
    """Returns whether words would break off without the next one, as "post it to" does."""
    return bool(_NEEDS_AN_OBJECT.search(words[-_CONTEXT_WIDTH:]))


def needs_the_word_before(words: str) -> bool:
    """Returns whether words would lack their subject, as "is slow" does."""
    return bool(_NEEDS_A_SUBJECT.match(words))


def without_tags(text: str) -> str:
    """Returns the text with its #tags deleted."""
    pieces = []
    position = 0
    for match in _tags(text):
        pieces.append(text[position : match.start()])
        position = match.end()
    return "".join([*pieces, text[position:]])


def tags_in(text: str) -> list[str]:
    """Returns the #tags that are written in a text, as they are stored."""
    return tag_names(match[1] for match in _tags(text))


def is_default_title(title: str, text: str) -> bool:
    """Returns whether a title is only taken from the text. Release 1.0.0 left out every tag."""
    return title in (title_of(text), title_of(without_tags(text)))


def tag_names(names: Iterable[str]) -> list[str]:
    """Returns tags as they are stored: lowercase, without `#`, each once, in the order given.

    A comma separates tags, and a space inside a tag becomes a hyphen.
    """
    tags = []
    for name in names:
        for part in name.split(","):
            tag = "-".join(" ".join(part.split()).lstrip("#＃ ").split())
            if tag:
                # An accented letter can be one code point or two, and both are the same tag.
                tags.append(unicodedata.normalize("NFC", tag.lower()))
    return list(dict.fromkeys(tags))


def normalize(text: str) -> str:
    """Unifies line breaks, and drops NULs and a leading byte order mark or zero-width space."""
    return _LINE_BREAK.sub("\n", text).replace("\0", "").lstrip("\ufeff\u200b")


def indent_of(line: str) -> int:
    """Returns by how many columns a line is indented."""
    expanded = line.expandtabs(4)
    return len(expanded) - len(expanded.lstrip())


def _tags(text: str) -> Iterator[regex.Match[str]]:
    code = None
    for match in _TAG.finditer(text):
        code = code or CodeWords(text)
        if not code.is_no_tag(*match.span()):
            yield match


def _is_ticked(line: _Line) -> bool:
    return bool(line.bullet and _TICK.search(line.bullet[0]))


def _has_box(line: _Line) -> bool:
    return _is_ticked(line) or bool(line.bullet and regex.search(r"[\]☐⬜🔲]", line.bullet[0]))


def _parse_lines(text: str) -> list[_Line]:
    return [_parse_line(line) for line in normalize(text).split("\n") if line.strip()]


def _parse_line(line: str) -> _Line:
    return _Line(line, indent_of(line), _BULLET.match(line))


def _list_items(lines: list[_Line], slack: int) -> list[Item]:
    """Returns each top-level item, or nothing unless the lines are a list of several.

    A bullet is top-level if it is indented at most `slack` columns more than the first.
    """
    if not lines:
        return []
    first_bullet = lines[0].bullet
    if not first_bullet:
        return []
    items: list[list[str]] = []
    ticks = []
    for line in lines:
        if line.bullet and line.bullet["minor"] and not first_bullet["minor"]:
            items[-1].append(line.text.strip())  # A sub-item from Word, which has no indent.
        elif line.bullet and line.indent <= lines[0].indent + slack:
            items.append([line.text[line.bullet.end() :].strip()])
            ticks.append(_is_ticked(line))
        elif line.indent:
            items[-1].append(line.text.strip())  # A sub-item, or a wrapped line.
        else:
            return []  # Prose beside the bullets makes the whole text one idea.
    if len(items) < 2:
        return []
    texts = ["\n".join(item).strip() for item in items]
    return [Item(text, is_ticked) for text, is_ticked in zip(texts, ticks, strict=True) if text]
