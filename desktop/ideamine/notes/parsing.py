"""Parses a note into what the index stores: its names, date, tags, links and sections."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from itertools import pairwise
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from markdown_it.token import Token

from ideamine.base.dates import find_period
from ideamine.base.text import clip
from ideamine.notes import front_matter, markdown
from ideamine.notes.front_matter import FrontMatter
from ideamine.notes.link_kinds import LINK_MARK, LinkKind, link_kind
from ideamine.notes.visible_text import visible
from ideamine.search.long_texts import Section

# 2024-03-15, 2024_03_15 or 20240315, also at the start of a longer timestamp.
_YEAR_FIRST = re.compile(r"(?<!\d)((?:19|20)\d\d)([-_./]?)(\d\d)\2(\d\d)")
# 15.03.2024 or 3/15/2024.
_YEAR_LAST = re.compile(r"(?<!\d)(\d\d?)([-_./])(\d\d?)\2((?:19|20)\d\d)(?!\d)")
_YEAR = re.compile(r"\d{4}")

# These become fields of the note, so they are not indexed as text too.
_FIELD_KEYS = {"title", "date", "created", "tags", "tag", "aliases", "alias"}
# Keys with these prefixes set up a plugin or a theme, and say nothing about the note.
_PLUGIN_KEYS = ("excalidraw-", "kanban-plugin", "tldraw-file", "cssclass")
# Pasted images and drawings, which would be thousands of passages of noise.
_BASE64 = re.compile(r"[A-Za-z0-9+/=]{200,}")

_MAX_TITLE_CHARACTERS = 200
# How much of a heading or a first line is parsed.
_MAX_LINE_CHARACTERS = 1_000
# How much of a link's line is stored with it, and how much text before it is kept for its kind.
_CONTEXT_CHARACTERS = 200
# How much of a paragraph's end is kept as the lead-in of a list.
_LEAD_IN_CHARACTERS = 160
# A longer paragraph may be pasted data, whose brackets would take minutes to try as links.
_MAX_PARAGRAPH_CHARACTERS = 50_000
# The search for links in the rest starts this much earlier, to find one that the cut has split.
_OVERLAP_CHARACTERS = 1_000
# `code`, [[name]] or [label](address). Code is matched so that a link inside it is not.
_CODE_OR_SIMPLE_LINK = re.compile(
    r"`[^`\n]{1,500}`|\[\[[^\[\]\n]{1,500}\]\]|\[[^\[\]\n]{0,500}\]\([^()\n]{1,500}\)"
)

_Environment = dict[str, Any]
"""Where markdown-it collects a note's link definitions, such as `[label]: address`."""


@dataclass(frozen=True)
class Link:
    """A link from a note to a local file."""

    target: str
    """As it is written, without a heading."""
    relation: LinkKind
    context: str
    """The line that holds it."""


@dataclass(frozen=True)
class Note:
    """A parsed note."""

    title: str
    day: date | None
    """The day that its front matter or its path names."""
    aliases: list[str]
    tags: list[str]
    links: list[Link]
    sections: list[Section]
    is_private: bool


class _Heading(NamedTuple):
    first_line: int
    body_line: int
    """The line after the heading."""
    level: int
    text: str


def parse(path: str, text: str) -> Note:
    """Parses a note. Comments and other text that a reader does not see are left out."""
    properties, body = front_matter.split(text)
    body = visible(body)
    environment: _Environment = {}
    tokens = markdown.BLOCK_PARSER.parse(body, environment)
    title = _title(path, properties, tokens)

    sections = _sections(tokens, _lines_without_definitions(body, environment), title)
    other_properties = _other_properties(properties)
    if other_properties:
        sections.append(Section("", other_properties))

    tags, links = _tags_and_links(tokens, environment)
    for value in properties.values("tags", "tag"):
        tags += re.split(r"[,\s]+", value)

    return Note(
        title=clip(title, _MAX_TITLE_CHARACTERS),
        day=_first_date([*properties.values("date"), path, *properties.values("created")]),
        aliases=_aliases(properties),
        tags=sorted({tag.lower().strip("#/") for tag in tags} - {""}),
        links=[*_property_links(properties), *links],
        # An empty note needs a section too, or it could not be found by its title.
        sections=sections or [Section("", "")],
        is_private=front_matter.is_marked_private(text),
    )


def plain_text(line: str) -> str:
    """Returns a line of Markdown without its markup. A tag keeps its hash sign."""
    pieces = []
    for token in _parse_inline(line[:_MAX_LINE_CHARACTERS]):
        if token.type == "tag":
            pieces.append("#")
        pieces.append(token.content)
    return "".join(pieces).strip()


def _title(path: str, properties: FrontMatter, tokens: list[Token]) -> str:
    """Returns the property `title`, or else the heading that opens the note, or its file name."""
    titles = properties.values("title")
    if titles:
        return titles[0]
    if tokens and tokens[0].tag == "h1":
        heading = plain_text(tokens[1].content)
        if heading:
            return heading
    return PurePosixPath(path).stem


def _lines_without_definitions(body: str, environment: _Environment) -> list[str]:
    """Returns the body's lines, with those of link definitions made empty."""
    lines = body.split("\n")
    # `[//]: # (text)` is a definition too. People write many as comments, hence the duplicates.
    definitions = environment.get("references", {}).values()
    for definition in (*definitions, *environment.get("duplicate_refs", ())):
        start, end = definition["map"]
        lines[start:end] = [""] * (end - start)
    return lines


def _sections(tokens: list[Token], lines: list[str], title: str) -> list[Section]:
    """Splits a note at its headings.

    A section is named by all the headings above it, as "Hosts" may be of Staging or of Production.
    """
    # Stand-ins for the start and the end of the note, so that all text lies between two headings.
    headings = [_Heading(0, 0, 0, ""), *_headings(tokens), _Heading(len(lines), 0, 0, "")]
    sections = []
    outline: dict[int, str] = {}
    for heading, next_heading in pairwise(headings):
        outline = {level: name for level, name in outline.items() if level < heading.level}
        outline[heading.level] = heading.text
        breadcrumb = " › ".join(name for name in outline.values() if name not in ("", title))
        text = "\n".join(lines[heading.body_line : next_heading.first_line])
        text = _BASE64.sub("…", text).strip("\n").rstrip()
        # A heading with no text needs a section only if no subsection repeats its words.
        has_subsection = next_heading.level > heading.level
        if text or (breadcrumb and not has_subsection):
            sections.append(Section(breadcrumb, text))
    return sections


def _headings(tokens: list[Token]) -> Iterator[_Heading]:
    """Yields the headings that are not inside a quote or a list."""
    for token, content in pairwise(tokens):
        if token.type == "heading_open" and token.level == 0 and token.map:
            level = int(token.tag.removeprefix("h"))
            yield _Heading(token.map[0], token.map[1], level, plain_text(content.content))


def _tags_and_links(tokens: list[Token], environment: _Environment) -> tuple[list[str], list[Link]]:
    """Returns the tags and the links in a note's body."""
    tags: list[str] = []
    links: list[Link] = []
    for text, label in _labelled_paragraphs(tokens):
        if "[" in text or "#" in text:  # Inline parsing is slow, and finds nothing without these.
            inline = _parse_paragraph(text, environment)
            tags += [token.content for token in inline if token.type == "tag"]
            links += _links(inline, label)
    return tags, links


def _labelled_paragraphs(tokens: list[Token]) -> Iterator[tuple[str, str]]:
    """Yields the text of each paragraph, heading and cell, with the label that it stands under.

    The label is a cell's column, a list's lead-in such as "Depends on:", or else the last heading.
    """
    heading = ""
    lead_in = ""
    columns: list[str] = []
    cells_seen = 0
    for position, token in enumerate(tokens):
        if token.type == "table_open":
            columns = []
            cells_seen = 0
        if token.type != "inline":
            continue
        parent = tokens[position - 1].type

        if parent == "td_open":
            label = columns[cells_seen % len(columns)]
            cells_seen += 1
        elif token.level > 1 and lead_in:  # It is inside a list, a quote or a table's head.
            label = lead_in
        else:
            label = heading
        yield token.content, label

        if parent == "th_open":
            columns.append(token.content)
        if parent == "heading_open":
            heading = token.content
            lead_in = ""
        elif token.level == 1:  # A paragraph at the top level ends the last lead-in.
            lead_in = ""
            if token.content.endswith(":"):
                lead_in = token.content[-_LEAD_IN_CHARACTERS:-1]


def _parse_paragraph(paragraph: str, environment: _Environment) -> list[Token]:
    """Parses a paragraph. Of a very long one's rest, only code and simple links are parsed."""
    if len(paragraph) <= _MAX_PARAGRAPH_CHARACTERS:
        return _parse_inline(paragraph, environment)
    tokens = _parse_inline(paragraph[:_MAX_PARAGRAPH_CHARACTERS], environment)
    start = _MAX_PARAGRAPH_CHARACTERS - _OVERLAP_CHARACTERS
    for piece in _CODE_OR_SIMPLE_LINK.findall(paragraph, start):
        # Each piece ends its own line. The dot keeps the parser from dropping that line break.
        tokens += _parse_inline(f"{piece}\n.")[:-1]
    return tokens


def _parse_inline(text: str, environment: _Environment | None = None) -> list[Token]:
    return markdown.PARSER.parseInline(text, environment)[0].children or []


def _links(tokens: list[Token], label: str) -> Iterator[Link]:
    """Yields a paragraph's local links, each with the kind that the text before it suggests."""
    before = ""
    is_in_link = False
    for line in _split_lines(tokens):
        context = clip("".join(token.content for token in line), _CONTEXT_CHARACTERS)
        for token in line:
            target = token.meta.get("target")  # Only a wikilink has this.
            href = token.attrs.get("href") or token.attrs.get("src")
            if href:
                target, _ = markdown.local_target(str(href)) or ("", "")
            if target:
                yield Link(target, link_kind(before, label), context)

            if token.type == "link_open":
                is_in_link = True
            elif token.type == "link_close":
                is_in_link = False

            # A link's own words must not be read as a phrase that introduces the next link.
            before = before[-_CONTEXT_CHARACTERS:]
            if target or href:
                before += LINK_MARK
            elif not is_in_link:
                before += token.content
        before += "\n"


def _split_lines(tokens: list[Token]) -> list[list[Token]]:
    lines: list[list[Token]] = [[]]
    for token in tokens:
        if token.type in ("softbreak", "hardbreak"):
            lines.append([])
        else:
            lines[-1].append(token)
    return lines


def _property_links(properties: FrontMatter) -> Iterator[Link]:
    """Yields the links in the front matter. The key gives the kind, as in `parent: "[[A]]"`."""
    for key, value in properties.raw.items():
        if "[" not in value:
            continue
        for link in _links(_parse_inline(value), ""):
            yield Link(link.target, link_kind(f"{key}:"), f"{key}: {link.target}")


def _other_properties(properties: FrontMatter) -> str:
    """Returns the properties that are searched as text, such as `owner: Ada`."""
    lines = []
    for key, value in properties.raw.items():
        if key not in _FIELD_KEYS and not key.startswith(_PLUGIN_KEYS):
            without_comments = re.sub(r"\n#.*", "", value)
            lines.append(f"{key}:{without_comments.rstrip()}")
    return _BASE64.sub("…", "\n".join(lines))


def _aliases(properties: FrontMatter) -> list[str]:
    aliases = []
    for key in ("aliases", "alias"):
        for value in properties.values(key):
            if properties.is_list(key):  # An item of a list may have a comma in it.
                aliases.append(value)
            else:
                aliases += [alias.strip() for alias in value.split(",")]
    return aliases


def _first_date(texts: Iterable[str]) -> date | None:
    """Returns the day that the first of these texts with a date names."""
    for text in texts:
        day = _year_first_date(text) or _year_last_date(text) or _date_in_words(text)
        if day:
            return day
    return None


def _year_first_date(text: str) -> date | None:
    # From the end, so that in a path the file's name wins over its folders.
    for year, _, month, day in reversed(_YEAR_FIRST.findall(text)):
        with suppress(ValueError):
            return date(int(year), int(month), int(day))
    return None


def _year_last_date(text: str) -> date | None:
    for first, _, second, year in _YEAR_LAST.findall(text):
        month, day = sorted((int(first), int(second)))
        # 01/02/2024 is skipped, since it may be in January or in February.
        if day > 12 or day == month:
            with suppress(ValueError):
                return date(int(year), month, day)
    return None


def _date_in_words(text: str) -> date | None:
    """Returns the day in a text such as "March 15, 2024". It has to name one day and its year."""
    if not _YEAR.search(text):
        return None
    period = find_period(text, date.today())
    if not (period and _YEAR.search(period.words)):
        return None
    first_day, last_day = period.ranges[0]
    if first_day != last_day:
        return None
    return first_day
