"""What a note's text says: its names, date, tags, links and sections."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any

from ideamine.base.dates import period_in
from ideamine.base.text import clip
from ideamine.notes import front_matter, markdown
from ideamine.notes.edges import LinkKind, link_kind
from ideamine.notes.visible_text import visible
from ideamine.search.long_texts import Section

if TYPE_CHECKING:
    from markdown_it.token import Token

_DATE = re.compile(r"(?<!\d)((?:19|20)\d\d)([-_./]?)(\d\d)\2(\d\d)")
_YEAR_LAST = re.compile(r"(?<!\d)(\d\d?)([-_./])(\d\d?)\2((?:19|20)\d\d)(?!\d)")
_OWN_KEYS = {"title", "date", "created", "tags", "tag", "aliases", "alias"}
# Pasted images and drawings, which would be thousands of passages of noise.
_ENCODED = re.compile(r"[A-Za-z0-9+/=]{200,}")
# These set up a plugin or a theme, and say nothing about the note.
_SETUP_KEYS = ("excalidraw-", "kanban-plugin", "tldraw-file", "cssclass")
_TITLE_CHARACTERS = 200
# A longer paragraph may be pasted data, whose brackets would take minutes to try as links.
_PARAGRAPH_CHARACTERS = 50_000
_CODE_OR_PLAIN_LINK = re.compile(
    r"`[^`\n]{1,500}`|\[\[[^\[\]\n]{1,500}\]\]|\[[^\[\]\n]{0,500}\]\([^()\n]{1,500}\)"
)


@dataclass(frozen=True)
class Link:
    target: str
    """As it is written, without a heading."""
    meaning: LinkKind
    context: str


@dataclass(frozen=True)
class Note:
    title: str
    day: date | None
    aliases: list[str]
    tags: list[str]
    links: list[Link]
    sections: list[Section]
    is_private: bool


def parse(path: str, text: str) -> Note:
    properties, body = front_matter.split(text)
    body = visible(body)
    environment: dict[str, Any] = {}
    tokens = markdown.BLOCKS.parse(body, environment)
    lines = body.split("\n")
    # `[//]: # (text)` is a definition too, and people write many as comments.
    definitions = environment.get("references", {}).values()
    for definition in (*definitions, *environment.get("duplicate_refs", ())):
        start, end = definition["map"]
        lines[start:end] = [""] * (end - start)
    opens_with_title = tokens and tokens[0].tag == "h1"
    heading = [plain(tokens[1].content)] if opens_with_title else []
    title = next(filter(None, [*properties.values("title"), *heading]), PurePosixPath(path).stem)
    sections = _sections(tokens, lines, title)
    if others := _other_properties(properties):
        sections.append(Section("", others))
    tags, links = _in_the_text(tokens, environment)
    tags += (t for value in properties.values("tags", "tag") for t in re.split(r"[,\s]+", value))
    return Note(
        title=clip(title, _TITLE_CHARACTERS),
        day=_first_date([*properties.values("date"), path, *properties.values("created")]),
        aliases=list(_aliases(properties)),
        tags=sorted({tag.lower().strip("#/") for tag in tags} - {""}),
        links=[*_in_the_properties(properties), *links],
        sections=sections or [Section("", "")],
        is_private=front_matter.says_private(text),
    )


def plain(source: str) -> str:
    """A line without its marks."""
    children = _parts(source[:1000])
    return "".join(("#" if each.type == "tag" else "") + each.content for each in children).strip()


def _sections(tokens: list[Token], lines: list[str], title: str) -> list[Section]:
    """Each is headed by all the headings above it, as "Hosts" may be of Staging or Production."""
    headings = [
        (token.map[0], token.map[1], int(token.tag[1]), plain(tokens[at + 1].content))
        for at, token in enumerate(tokens)
        if token.type == "heading_open" and token.level == 0 and token.map
    ]
    following = [*headings, (len(lines), 0, 0, "")]
    sections, above = [], dict[int, str]()
    for (_, start, level, heading), (end, _, next_level, _) in zip(
        [(0, 0, 0, ""), *headings], following, strict=True
    ):
        above = {depth: each for depth, each in above.items() if depth < level} | {level: heading}
        path = " › ".join(each for each in above.values() if each not in ("", title))
        text = _ENCODED.sub("…", "\n".join(lines[start:end])).strip("\n").rstrip()
        if text or (path and next_level <= level):
            sections.append(Section(path, text))
    return sections


def _in_the_text(tokens: list[Token], environment: dict[str, Any]) -> tuple[list[str], list[Link]]:
    tags, links = list[str](), list[Link]()
    heading = lead = ""
    columns, cells = list[str](), 0
    for at, token in enumerate(tokens):
        if token.type == "table_open":
            columns, cells = [], 0
        if token.type != "inline":
            continue
        within, above = tokens[at - 1].type, lead if token.level > 1 and lead else heading
        if within == "th_open":
            columns.append(token.content)
        elif within == "td_open":
            above, cells = columns[cells % len(columns)], cells + 1
        if "[" in token.content or "#" in token.content:
            parts = _paragraph_parts(token.content, environment)
            tags += (part.content for part in parts if part.type == "tag")
            links += _links(parts, above)
        if within == "heading_open":
            heading, lead = token.content, ""
        elif token.level == 1:  # "Depends on:" leads into the list below it.
            lead = token.content[-160:-1] if token.content.endswith(":") else ""
    return tags, links


def _paragraph_parts(paragraph: str, environment: dict[str, Any]) -> list[Token]:
    """Parses a paragraph. Of a very long one's rest, only code and plain links are parsed."""
    if len(paragraph) <= _PARAGRAPH_CHARACTERS:
        return _parts(paragraph, environment)
    parts = _parts(paragraph[:_PARAGRAPH_CHARACTERS], environment)
    # A little earlier, for a link that the cut has split.
    for piece in _CODE_OR_PLAIN_LINK.findall(paragraph, _PARAGRAPH_CHARACTERS - 1_000):
        parts += _parts(f"{piece}\n.")[:-1]  # With a line break, or all would be one line.
    return parts


def _parts(source: str, environment: dict[str, Any] | None = None) -> list[Token]:
    return markdown.WHOLE.parseInline(source, environment)[0].children or []


def _links(parts: list[Token], heading: str) -> Iterator[Link]:
    before, is_in_link = "", False
    for line in _lines(parts):
        context = clip("".join(part.content for part in line), 200)
        for part in line:
            target = part.meta.get("target")
            if href := part.attrs.get("href") or part.attrs.get("src"):
                target, _ = markdown.local_target(str(href)) or ("", "")
            if target:
                yield Link(target, link_kind(before, heading), context)
            is_in_link = part.type == "link_open" or (is_in_link and part.type != "link_close")
            before = before[-200:] + (
                "\0" if target or href else "" if is_in_link else part.content
            )
        before += "\n"


def _lines(parts: list[Token]) -> list[list[Token]]:
    lines: list[list[Token]] = [[]]
    for part in parts:
        if part.type in ("softbreak", "hardbreak"):
            lines.append([])
        else:
            lines[-1].append(part)
    return lines


def _in_the_properties(properties: front_matter.FrontMatter) -> Iterator[Link]:
    for key, written in properties.written.items():
        for link in _links(_parts(written), "") if "[" in written else ():
            yield Link(link.target, link_kind(f"{key}:"), f"{key}: {link.target}")


def _other_properties(properties: front_matter.FrontMatter) -> str:
    lines = []
    for key, value in properties.written.items():
        if key not in _OWN_KEYS and not key.startswith(_SETUP_KEYS):
            without_comments = re.sub(r"\n#.*", "", value)
            lines.append(f"{key}:{without_comments.rstrip()}")
    return _ENCODED.sub("…", "\n".join(lines))


def _aliases(properties: front_matter.FrontMatter) -> Iterator[str]:
    for key in ("aliases", "alias"):
        for value in properties.values(key):
            yield from [value] if properties.is_list(key) else map(str.strip, value.split(","))


def _first_date(places: Iterable[str]) -> date | None:
    """01/02/2024 is passed over, since it is two days."""
    for place in places:
        for year, _, month, day in reversed(_DATE.findall(place)):
            with suppress(ValueError):
                return date(int(year), int(month), int(day))
        for first, _, second, year in _YEAR_LAST.findall(place):
            month, day = sorted((int(first), int(second)))
            with suppress(ValueError):
                if day > 12 or day == month:
                    return date(int(year), month, day)
        period = re.search(r"\d{4}", place) and period_in(place, date.today())
        if period and re.search(r"\d{4}", period.words) and len(set(period.stretches[0])) == 1:
            return period.stretches[0][0]
    return None
