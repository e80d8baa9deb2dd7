"""Parses and updates the Markdown note that shows a project's entries. Pure functions.

Each list item under one of our headings is an entry. The user's text is theirs: an item gets an id
at the end of its first paragraph (its anchor), and is otherwise changed only with its entry.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile

from ideamine.base.inert_markdown import block_parser, inert, unescape_markup, without_escapes
from ideamine.base.secrets import masked
from ideamine.memory.entries import Entry, Kind
from ideamine.store.rows import Rows

HEADINGS: dict[Kind, str] = {
    "goal": "Goals",
    "decision": "Decisions",
    "rejected": "Rejected",
    "gotcha": "Gotchas",
    "learning": "Learnings",
    "problem": "Problems",
    "progress": "Progress",
    "outcome": "Outcomes",
    "preference": "Preferences",
}
"""The kinds of entry that a note shows, in the order of its sections."""
MAX_ENTRY_LENGTH = 2_000
"""How many characters of a statement, or of its detail, memory keeps."""

# A heading may be in the singular or the plural.
_KINDS_BY_NAME = {
    name: kind for kind, heading in HEADINGS.items() for name in (kind, heading.lower())
}
_INTRODUCTION = "ideamine keeps this note. Edit, add or delete a list item, and memory follows."
# " ^3fa2c91b", anywhere in an item, since the user may have typed more after it.
_OUR_ANCHOR = re.compile(r"\s\^([0-9a-f]{6,})\b")
# A block id that the user has given for Obsidian serves as well. `^18` is a version.
_USERS_ANCHOR = re.compile(r"\s\^((?=[0-9-]*[A-Za-z])[A-Za-z0-9-]{4,})$")
# A slightly indented line that goes on with an item's paragraph, and opens no code block.
_WRAPPED_LINE = re.compile(r"(?: {1,5}|\t)(?!\s|```|~~~)")
_LIST_MARKER = re.compile(r"^\s*(?:[-*+]|\d+[.)])\s*")
# ~~One struck-out span~~.
_STRUCK = re.compile(r"~~((?:(?!~~).)+)~~", re.DOTALL)
# The dash between a statement and its detail.
_DETAIL_SEPARATOR = re.compile(r"\s+—\s+")
# The line with which git opens a merge conflict.
_CONFLICT_MARKER = re.compile(r"^<{7} ", re.MULTILINE)
# A line as Markdown ends it. `str.splitlines` also ends one at a form feed and the like.
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")


@dataclass(frozen=True)
class Item:
    """A list item under one of our headings."""

    kind: Kind
    anchor: str | None
    """Its id, as the note has it."""
    text: str
    detail: str
    """This and `text` are as memory keeps them: on one line, masked, and cut to size."""
    is_struck: bool
    has_extra_content: bool
    """Whether it has more than memory keeps, such as a code block or a password."""
    raw: str
    """Its first paragraph as it is written, without the list marker and the anchor."""
    paragraph_span: range
    """Where `raw` and the anchor are in the note, in characters."""
    span: range
    """Where the whole item is, with its marker and all that is indented below it."""

    @property
    def content(self) -> str:
        """Its kind and words in a normal form, for comparing."""
        return _normalize(self.kind, self.text, self.detail)


@dataclass(frozen=True)
class LastSeen:
    """A project's note as we last saw it, which tells the user's edits from what we wrote."""

    project: str
    path: str
    signature: str
    """That of the file, to notice a change without reading it."""
    lines: dict[str, str]
    """The `content` of each item, by its entry's id."""


LAST_SEEN = Rows("project_notes", LastSeen)


@dataclass(frozen=True)
class _Heading:
    kind: Kind
    end: int
    """The offset at which the section's first item would go."""


def new_note(project_name: str) -> str:
    """Returns the text of a note that has no items yet."""
    return f"# {inert(project_name)}\n\n{_INTRODUCTION}\n"


def has_merge_conflict(text: str) -> bool:
    return bool(_CONFLICT_MARKER.search(text))


def split_detail(line: str) -> tuple[str, str]:
    """Splits a line into its statement, and the reason or remedy after its dash."""
    text, *detail = _DETAIL_SEPARATOR.split(" ".join(line.split()), maxsplit=1)
    return text, "".join(detail)


def items(text: str) -> list[Item]:
    """Parses a note's items, in their order."""
    return [part for part in _outline(text) if isinstance(part, Item)]


def anchors_in(text: str) -> set[str]:
    """Returns every anchor in a note, also one under a heading that is not ours."""
    return set(re.findall(r"\s\^([\w-]+)", text))


def has_same_words(item: Item, entry: Entry) -> bool:
    """Whether the item has the entry's kind and words."""
    if item.content == _normalize(entry.kind, entry.text, entry.detail):
        return True
    if entry.source == "note":
        return False
    # An item is read masked. A chat's entry may not be masked yet while an upgrade is under way,
    # and that is no edit of the user's.
    return item.content == _normalize(entry.kind, masked(entry.text), masked(entry.detail))


def update_note(text: str, listed: Sequence[tuple[Item, str]], entries: Sequence[Entry]) -> str:
    """Returns the note with an item for each of `entries`, and any other deleted or struck out.

    `listed` has the note's items, each with the id of its entry.
    """
    missing = {entry.id: entry for entry in entries}
    changes: dict[range, str] = {}
    seen_anchors = set()
    for item, entry_id in listed:
        # An item keeps its anchor, unless it has none or is a copy of an item above.
        anchor = entry_id
        if item.anchor is not None and item.anchor not in seen_anchors:
            anchor = item.anchor
        seen_anchors.add(item.anchor)
        entry = missing.get(entry_id)
        if entry and _is_current(item, entry):
            if item.is_struck:  # The entry was restored, so the tildes go.
                changes[item.paragraph_span] = f"{item.raw[2:-2]} ^{anchor}"
            elif anchor != item.anchor:
                changes[item.paragraph_span] = f"{item.raw} ^{anchor}"
            del missing[entry_id]
        elif entry and not item.has_extra_content:
            changes[item.paragraph_span] = f"{_format_entry(entry)} ^{anchor}"
            del missing[entry_id]
        elif entry and has_same_words(item, entry):  # But with a terminal escape or a remote image.
            changes[item.paragraph_span] = f"{inert(item.raw)} ^{anchor}"
            del missing[entry_id]
        elif not (item.has_extra_content or item.is_struck):
            changes[item.span] = ""
        # Deleting any other item would lose what memory does not have, so it is struck out.
        elif entry:  # It has changed, and takes the anchor along to a new item.
            changes[item.paragraph_span] = _strike_out(item)
        elif not item.is_struck:
            changes[item.paragraph_span] = f"{_strike_out(item)} ^{anchor}"
    return _add_items(_apply_changes(text, changes), list(missing.values()))


# Writing


def _is_current(item: Item, entry: Entry) -> bool:
    """Whether the item has the entry's words, and is inert if they came from a chat."""
    if not has_same_words(item, entry):
        return False
    is_from_a_chat = entry.source in ("claude", "import")
    return not is_from_a_chat or inert(item.raw) == item.raw.replace("\r\n", "\n")


def _strike_out(item: Item) -> str:
    if item.is_struck:
        return item.raw
    return f"~~{item.raw.replace('~~', '~ ~')}~~"


def _format_entry(entry: Entry) -> str:
    line = " ".join(without_escapes(entry.line).split())
    if line.startswith(("```", "~~")):  # It would open a code block, or read as struck out.
        line = f"\\{line}"
    return inert(line)


def _add_items(text: str, entries: Sequence[Entry]) -> str:
    """Adds an item for each entry at the end of its section, and the sections that are missing."""
    if not entries:
        return text
    newline = "\r\n" if "\r\n" in text else "\n"
    if not text.endswith(("\n", "\r")):
        text += newline
    section_ends: dict[Kind, int] = {}
    for part in _outline(text):
        if isinstance(part, Item):
            section_ends[part.kind] = part.span.stop
        else:
            section_ends.setdefault(part.kind, part.end)
    changes = {}
    new_sections = ""
    for kind, heading in HEADINGS.items():
        of_this_kind = (entry for entry in entries if entry.kind == kind)
        lines = "".join(f"- {_format_entry(entry)} ^{entry.id}{newline}" for entry in of_this_kind)
        if not lines:
            continue
        if kind not in section_ends:
            new_sections += f"{newline}## {heading}{newline}{newline}{lines}"
            continue
        end = section_ends[kind]
        next_character = text[end : end + 1]
        if next_character not in "\r\n":  # Text right below a list would join its last item.
            lines += newline
        changes[range(end, end + 1)] = lines + next_character
    return _apply_changes(text, changes) + new_sections


def _apply_changes(text: str, changes: Mapping[range, str]) -> str:
    """Replaces spans of the text, which must not overlap."""
    parts = []
    position = 0
    for span in sorted(changes, key=lambda span: span.start):
        parts += [text[position : span.start], changes[span]]
        position = span.stop
    return "".join([*parts, text[position:]])


# Parsing


def _normalize(kind: str, text: str, detail: str) -> str:
    """Returns a form that is equal for an item and the entry that it shows."""
    line = unescape_markup(without_escapes(f"{kind}: {text} — {detail} "))
    return _DETAIL_SEPARATOR.sub(" — ", " ".join(line.split())).removesuffix(" —")


def _outline(text: str) -> Iterator[_Heading | Item]:
    """Yields our headings, and the outermost list items under them or their subheadings."""
    # The parser counts in lines, and edits are made by character.
    line_starts = [*(line.start() for line in _LINE.finditer(text)), len(text)]
    tokens = block_parser().parse(text)
    kind: Kind | None = None
    section_tag = ""  # Such as "h2". A smaller one is a higher heading.
    for at, token in enumerate(tokens):
        if not token.map:
            continue
        first, last = token.map
        if token.type == "heading_open" and token.level == 0 and "#" in token.markup:
            heading_kind = _kind_of_heading(tokens[at + 1].content, is_title=token.tag == "h1")
            if heading_kind or token.tag <= section_tag:
                kind = heading_kind
                section_tag = token.tag
            if heading_kind:
                if last + 1 < len(line_starts) and text[line_starts[last]] in "\r\n":
                    last += 1  # Items go after the blank line below the heading.
                yield _Heading(heading_kind, line_starts[last])
        elif kind and token.type == "list_item_open" and token.level == 1:
            opening = tokens[at + 1]
            # An item that opens with code has no place for an anchor.
            if not opening.map or opening.type in ("fence", "code_block"):
                continue
            paragraph_lines = 1
            if opening.type == "paragraph_open":
                paragraph_lines = opening.map[1] - first
            lines = _LINE.findall(text, line_starts[first], line_starts[last])
            if item := _parse_item(kind, line_starts[first], lines, paragraph_lines):
                yield item


def _kind_of_heading(heading: str, *, is_title: bool) -> Kind | None:
    name = heading.lower().rstrip(": ")
    # The title is the project's name, so it has to match as a whole.
    if name in _KINDS_BY_NAME or is_title:
        return _KINDS_BY_NAME.get(name)
    return _KINDS_BY_NAME.get(name.rpartition(" ")[2])  # As in "Design decisions".


def _parse_item(kind: Kind, start: int, lines: list[str], paragraph_lines: int) -> Item | None:
    """Parses the lines of a list item that begins at the offset `start`."""
    paragraph, rest = _split_item(lines, paragraph_lines)
    with_anchor = _LIST_MARKER.sub("", paragraph, count=1).rstrip()
    raw, anchor = _split_anchor(with_anchor)
    struck = _STRUCK.fullmatch(raw)
    if not raw or (struck and not anchor):  # Struck out with no anchor, it stands for no entry.
        return None
    if struck:
        typed = struck[1]
    else:
        typed = re.sub(r"^\\(?=[`~])", "", raw)  # The backslash that `_format_entry` adds.
    typed = unescape_markup(without_escapes(typed))
    statement, detail = split_detail(masked(typed))
    # What is indented below joins the detail, without its code fences.
    below = masked(without_escapes(_OUR_ANCHOR.sub("", rest)))
    below = re.sub(r"(?:```|~~~)\w*", " ", below)
    detail = " ".join([*detail.split(), *below.split()])
    is_cut = max(len(statement), len(detail)) > MAX_ENTRY_LENGTH
    paragraph_end = start + len(paragraph.rstrip())
    return Item(
        kind=kind,
        anchor=anchor,
        text=statement[:MAX_ENTRY_LENGTH].rstrip(),
        detail=detail[:MAX_ENTRY_LENGTH].rstrip(),
        is_struck=bool(struck),
        has_extra_content=bool(rest) or is_cut or masked(typed) != typed,
        raw=raw,
        paragraph_span=range(paragraph_end - len(with_anchor), paragraph_end),
        span=range(start, start + len(paragraph + rest)),
    )


def _split_item(lines: list[str], paragraph_lines: int) -> tuple[str, str]:
    """Returns an item's first paragraph, and what is indented below it."""
    wrapped = list(takewhile(_WRAPPED_LINE.match, lines[1:paragraph_lines]))
    # To Markdown, a line right below an item belongs to it even if it is not indented. Not to us.
    below = list(takewhile(lambda line: line[0].isspace(), lines[1 + len(wrapped) :]))
    while below and below[-1].isspace():
        below.pop()
    return "".join([lines[0], *wrapped]), "".join(below)


def _split_anchor(paragraph: str) -> tuple[str, str | None]:
    """Returns the paragraph without its anchor, and the anchor."""
    match = _OUR_ANCHOR.search(paragraph) or _USERS_ANCHOR.search(paragraph)
    if not match:
        return paragraph, None
    return (paragraph[: match.start()] + paragraph[match.end() :]).rstrip(), match[1]
