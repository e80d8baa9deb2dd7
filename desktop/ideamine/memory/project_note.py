"""A project's memory as a Markdown note. Pure functions.

Each list item under one of our headings is an entry. The user's text is theirs: an item gets an id
at the end of its first paragraph, and is otherwise touched only when its entry changes.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile

from ideamine.base.inert_markdown import as_written, block_parser, inert, without_escapes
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
_INTRODUCTION = "ideamine keeps this note. Edit, add or delete a list item, and memory follows."
_OUR_ANCHOR = re.compile(r"\s\^([0-9a-f]{6,})\b")
# A block id that the user has given for Obsidian serves as well. `^18` is a version.
_THEIR_ANCHOR = re.compile(r"\s\^((?=[0-9-]*[A-Za-z])[A-Za-z0-9-]{4,})$")
_WRAPPED_LINE = re.compile(r"(?: {1,5}|\t)(?!\s|```|~~~)")
_MARKER = re.compile(r"^\s*(?:[-*+]|\d+[.)])\s*")
_STRUCK = re.compile(r"~~((?:(?!~~).)+)~~", re.DOTALL)
_DETAIL = re.compile(r"\s+—\s+")
_CONFLICT = re.compile(r"^<{7} ", re.MULTILINE)
# As Markdown ends a line. `str.splitlines` also ends one at a form feed and the like.
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_LONGEST = 2_000
_KINDS = {name: kind for kind, heading in HEADINGS.items() for name in (kind, heading.lower())}


@dataclass(frozen=True)
class Item:
    kind: Kind
    anchor: str | None
    """Its id, as the note has it."""
    text: str
    detail: str
    """This and `text` are as memory keeps them: on one line, masked, and cut to size."""
    is_struck: bool
    is_only_its_entry: bool
    """False if it holds more than memory keeps, such as a code block or a password."""
    words: str
    """Its first paragraph as it is written, without the list marker and the id."""
    paragraph: range
    """The characters of `words` and the id."""
    whole: range

    @property
    def content(self) -> str:
        return content(self.kind, self.text, self.detail)


@dataclass(frozen=True)
class _Heading:
    kind: Kind
    end: int


def content(kind: str, text: str, detail: str) -> str:
    """The same for an item and the entry that it shows."""
    said = as_written(without_escapes(f"{kind}: {text} — {detail} "))
    return _DETAIL.sub(" — ", " ".join(said.split())).removesuffix(" —")


def says_the_same(item: Item, entry: Entry) -> bool:
    """Whether the item has the entry's words.

    An item is read masked. A chat's entry may not be masked yet, while an upgrade is under way, and
    that is no edit of the user's.
    """
    if item.content == content(entry.kind, entry.text, entry.detail):
        return True
    if entry.source == "note":
        return False
    return item.content == content(entry.kind, masked(entry.text), masked(entry.detail))


def empty(name: str) -> str:
    return f"# {inert(name)}\n\n{_INTRODUCTION}\n"


def has_a_conflict(text: str) -> bool:
    return bool(_CONFLICT.search(text))


def split(line: str) -> tuple[str, str]:
    """A statement, and the reason or remedy after its dash."""
    text, *detail = _DETAIL.split(" ".join(line.split()), maxsplit=1)
    return text, "".join(detail)


def items(text: str) -> list[Item]:
    return [part for part in _outline(text) if isinstance(part, Item)]


def updated(text: str, listed: Sequence[tuple[Item, str]], entries: Sequence[Entry]) -> str:
    """The note with an item for each of `entries`, and no other that holds.

    `listed` has the note's items, each with the id of its entry.
    """
    wanted = {entry.id: entry for entry in entries}
    changes: dict[range, str] = {}
    anchors: set[str | None] = {None}
    for item, entry_id in listed:
        anchor = entry_id if item.anchor in anchors else item.anchor
        anchors.add(item.anchor)
        entry, words = wanted.get(entry_id), item.words
        if entry and _shows(item, entry):
            if item.is_struck:
                changes[item.paragraph] = f"{words[2:-2]} ^{anchor}"
            elif anchor != item.anchor:
                changes[item.paragraph] = f"{words} ^{anchor}"
            del wanted[entry_id]
        elif entry and item.is_only_its_entry:
            changes[item.paragraph] = f"{_words(entry)} ^{anchor}"
            del wanted[entry_id]
        elif entry and says_the_same(item, entry):  # But with an escape or a remote image.
            changes[item.paragraph] = f"{inert(words)} ^{anchor}"
            del wanted[entry_id]
        elif item.is_only_its_entry and not item.is_struck:
            changes[item.whole] = ""
        elif entry or not item.is_struck:
            # Deleting it would lose what memory does not have. A changed entry takes its id along.
            struck = words if item.is_struck else f"~~{words.replace('~~', '~ ~')}~~"
            changes[item.paragraph] = struck if entry else f"{struck} ^{anchor}"
    return _with_new_items(_changed(text, changes), list(wanted.values()))


def anchors_in(text: str) -> set[str]:
    """Also those outside the items, such as under a heading that is not ours."""
    return set(re.findall(r"\s\^([\w-]+)", text))


def _shows(item: Item, entry: Entry) -> bool:
    if not says_the_same(item, entry):
        return False
    is_from_a_chat = entry.source in ("claude", "import")
    return not is_from_a_chat or inert(item.words) == item.words.replace("\r\n", "\n")


def _words(entry: Entry) -> str:
    line = " ".join(without_escapes(entry.line).split())
    # It would open a code block, or read as struck out.
    return inert(f"\\{line}" if line.startswith(("```", "~~")) else line)


def _with_new_items(text: str, entries: Sequence[Entry]) -> str:
    if not entries:
        return text
    newline = "\r\n" if "\r\n" in text else "\n"
    if not text.endswith(("\n", "\r")):
        text += newline
    ends: dict[Kind, int] = {}
    for part in _outline(text):
        if isinstance(part, Item):
            ends[part.kind] = part.whole.stop
        else:
            ends.setdefault(part.kind, part.end)
    changes, sections = {}, ""
    for kind, heading in HEADINGS.items():
        new = "".join(f"- {_words(e)} ^{e.id}{newline}" for e in entries if e.kind == kind)
        if new and kind in ends:
            end = ends[kind]
            changes[range(end, end + 1)] = new + _apart(text[end : end + 1], newline)
        elif new:
            sections += f"{newline}## {heading}{newline}{newline}{new}"
    return _changed(text, changes) + sections


def _apart(next_character: str, newline: str) -> str:
    """Text right below a list would become a part of its last item."""
    return next_character if next_character in "\r\n" else newline + next_character


def _changed(text: str, changes: Mapping[range, str]) -> str:
    parts, done = [], 0
    for place in sorted(changes, key=lambda each: each.start):
        parts += [text[done : place.start], changes[place]]
        done = place.stop
    return "".join([*parts, text[done:]])


def _outline(text: str) -> Iterator[_Heading | Item]:
    """Our headings, and the outermost list items under them, also below a lesser heading."""
    starts = [*(line.start() for line in _LINE.finditer(text)), len(text)]
    tokens = block_parser().parse(text)
    kind: Kind | None = None
    level = ""
    for at, token in enumerate(tokens):
        if not token.map:
            continue
        first, last = token.map
        if token.type == "heading_open" and token.level == 0 and "#" in token.markup:
            named = _kind_named(tokens[at + 1].content, is_title=token.tag == "h1")
            if named or token.tag <= level:
                kind, level = named, token.tag
            if named:
                has_a_gap = last + 1 < len(starts) and text[starts[last]] in "\r\n"
                yield _Heading(named, starts[last + has_a_gap])
        elif kind and token.type == "list_item_open" and token.level == 1:
            opening = tokens[at + 1]
            # An item that opens with code has no place for an id.
            if opening.map and opening.type not in ("fence", "code_block"):
                wrapped = opening.map[1] - first if opening.type == "paragraph_open" else 1
                lines = _LINE.findall(text, starts[first], starts[last])
                if item := _item(kind, starts[first], lines, wrapped):
                    yield item


def _kind_named(heading: str, *, is_title: bool) -> Kind | None:
    name = heading.lower().rstrip(": ")
    if name in _KINDS or is_title:
        return _KINDS.get(name)
    return _KINDS.get(name.rpartition(" ")[2])


def _item(kind: Kind, start: int, lines: list[str], wrapped: int) -> Item | None:
    """`lines` begin at the character `start`. The first `wrapped` of them are one paragraph."""
    continued = list(takewhile(_WRAPPED_LINE.match, lines[1:wrapped]))
    # To Markdown, a line right below an item belongs to it even if it is not indented. Not to us.
    below = list(takewhile(lambda line: line[0].isspace(), lines[1 + len(continued) :]))
    while below and below[-1].isspace():
        below.pop()
    paragraph, rest = "".join([lines[0], *continued]), "".join(below)
    written = _MARKER.sub("", paragraph, count=1).rstrip()
    end = start + len(paragraph.rstrip())
    anchor = _OUR_ANCHOR.search(written) or _THEIR_ANCHOR.search(written)
    words = (written[: anchor.start()] + written[anchor.end() :]).rstrip() if anchor else written
    struck = _STRUCK.fullmatch(words)
    if not words or (struck and not anchor):
        return None
    typed = as_written(without_escapes(struck[1] if struck else re.sub(r"^\\(?=[`~])", "", words)))
    statement, detail = split(masked(typed))
    more = re.sub(r"(?:```|~~~)\w*", " ", masked(without_escapes(_OUR_ANCHOR.sub("", rest))))
    detail = " ".join([*detail.split(), *more.split()])
    is_cut = max(len(statement), len(detail)) > _LONGEST
    return Item(
        kind=kind,
        anchor=anchor[1] if anchor else None,
        text=statement[:_LONGEST].rstrip(),
        detail=detail[:_LONGEST].rstrip(),
        is_struck=bool(struck),
        is_only_its_entry=not (rest or is_cut or masked(typed) != typed),
        words=words,
        paragraph=range(end - len(written), end),
        whole=range(start, start + len(paragraph + rest)),
    )


@dataclass(frozen=True)
class LastSeen:
    """A project's note as we last saw it, which tells an edit from what we wrote."""

    project: str
    path: str
    signature: str
    lines: dict[str, str]
    """By the entry's id."""


LAST_SEEN = Rows("project_notes", LastSeen)
