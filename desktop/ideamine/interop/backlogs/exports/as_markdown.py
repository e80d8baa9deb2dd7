"""Writes rows as a Markdown document, with the user's text escaped, and reads them back.

Each lane has a heading, and each idea a section: its title, its text, a list of facts, and its
details in a comment. Release 1.0.0 wrote the same, without the details and with fewer facts.
"""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby

from ideamine.base.exports import MARKDOWN_FOOTER, with_checksum
from ideamine.ideas.model import LANES
from ideamine.interop.backlogs.exports import rows
from ideamine.interop.backlogs.exports.reading import Export, parse_details
from ideamine.interop.backlogs.exports.rows import Row
from ideamine.interop.backlogs.tables.sheets import describe_lines

# The column of each fact, by its label. The rating and the notes have forms of their own.
_FACTS = {
    "Added": "Created",
    "Project": "Project",
    "Tags": "Tags",
    "Due": "Due",
    "Started": "Started",
    "Closed": "Closed",
    "Waits on": "Waits on",
    "Duplicate of": "Duplicate of",
    "Source": "Source",
    "Why": "Why",
    "Brief": "Brief",
}
_RATING_COLUMNS = ("Verdict", "Impact", "Size", "Model")

# What Markdown would read as markup anywhere in a line: its special characters, the `&` of an
# entity such as `&amp;`, and an `_` at the edge of a word. One inside snake_case is harmless.
_INLINE_MARKUP = re.compile(r"[\\`*\[\]<~|$]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])")
# Matches up to where a backslash keeps a line from starting a list, a quote or a heading:
# the `1` of "1. text", and the empty string before "- text", "> text" or "# text".
_BLOCK_MARKUP = re.compile(r"^(?:\d+(?=[.)](?:\s|$))|(?=[-+=>]|#+(?:\s|$)))")
# Markdown drops plain leading spaces, or reads them as the start of a code block.
_INDENT = "\u00a0"
# A backslash that `_escape` may have written, or a reference to a whitespace character.
_ESCAPED = re.compile(r"\\([\\`*\[\]<~|$&_.)+=>#-])|&#(\d{1,5});")

_LANE_HEADING = re.compile(rf"## ({'|'.join(LANES)})", re.IGNORECASE)
_IDEA_HEADING = re.compile(r"### (?:#(\d+)(?: |$))?(.*)")
_FACT = re.compile(rf"[-*] ({'|'.join(_FACTS)}|Triage|Note(?:, ([\d :-]{{16}}))?):(?: |$)(.*)")
_RATING = re.compile(r"(\w+), impact (\w+), size (\w+), ?(.*)")
_DETAILS = re.compile(r"<!-- ideamine (.*) -->")
_START_OF_DETAILS = re.compile(r'[\r\n]<!-- ideamine \{"id":')
# The first lines of an idea's section and of its facts, as every release has written them.
_SIGNATURE = (
    re.compile(r"[\r\n]### #\d+ "),
    re.compile(r"[\r\n][-*] Added: \d{4}-\d\d-\d\d \d\d:"),
)


def document(rows_in_queue_order: Iterable[Row]) -> Iterator[str]:
    """Yields the document in pieces."""
    return with_checksum(_up_to_the_footer(rows_in_queue_order))


def is_ours(text: str) -> bool:
    # A cell of a table may quote an export, but then its quotes are doubled.
    if _START_OF_DETAILS.search(text):
        return True
    if text.startswith("#") and all(pattern.search(text) for pattern in _SIGNATURE):
        return True
    empty_export = f"# Ideas {MARKDOWN_FOOTER.before}".split()
    return text.split(maxsplit=len(empty_export))[:-1] == empty_export


def read(text: str, name: str) -> Export:
    """Reads a document that `is_ours`."""
    sections: list[_Section] = []
    section = None
    lane = "inbox"
    strays = []
    for number, raw in enumerate(re.split(r"\r\n|\r|\n", text.lstrip("\ufeff")), 1):
        line = raw.rstrip(" \t")
        if heading := _LANE_HEADING.fullmatch(line):
            lane = heading[1].lower()
            section = None
        elif heading := _IDEA_HEADING.fullmatch(line):
            section = _Section(number, lane, heading[1] or "", heading[2])
            sections.append(section)
        elif line == "# Ideas" or line.startswith(MARKDOWN_FOOTER.before.strip()):
            continue
        elif not (section and section.take(line)) and line:
            strays.append(number)
    left_out = []
    if strays:
        left_out.append(f"text that is no part of an idea ({describe_lines(strays)})")
    return Export(name, [each.to_row(name) for each in sections], left_out=left_out)


def _up_to_the_footer(rows_in_queue_order: Iterable[Row]) -> Iterator[str]:
    yield "# Ideas\n"
    for lane, group in groupby(rows_in_queue_order, key=lambda row: row.cells["Lane"]):
        yield f"\n## {lane.capitalize()}\n"
        yield from map(_format_idea, group)


def _format_idea(row: Row) -> str:
    cells = row.cells
    facts = []
    for label, column in _FACTS.items():
        if label == "Why" and "triage" in row.details:
            verdict = row.details["triage"]["verdict"]
            rating = f"{verdict}, impact {cells['Impact']}, size {cells['Size']}, {cells['Model']}"
            facts.append(("Triage", rating))
        if cells[column]:
            facts.append((label, cells[column]))
    facts += [(f"Note, {minute}", text) for minute, text in rows.split_notes(cells["Notes"])]
    bullets = "".join(f"- {label}: {_escape(value, '  ')}\n" for label, value in facts)
    title = _escape(cells["Title"])
    # Nothing in the details may end their comment.
    details = json.dumps(row.details, separators=(",", ":")).replace(">", "\\u003e")
    return (
        f"\n### #{cells['Number']} {title}\n\n{_escape(cells['Text'])}\n\n{bullets}"
        f"\n<!-- ideamine {details} -->\n"
    )


def _escape(text: str, indent: str = "") -> str:
    """Returns Markdown that renders as `text`. `indent` goes before each line but the first."""
    lines = []
    for line in text.split("\n"):
        words = line.strip()
        escaped = _BLOCK_MARKUP.sub(r"\g<0>\\", _INLINE_MARKUP.sub(r"\\\g<0>", words))
        margin = line[: len(line) - len(line.lstrip())] if words else ""
        rest = line[len(margin) + len(words) :]
        lines.append(_references(margin).replace("&#32;", _INDENT) + escaped + _references(rest))
    # Two spaces at the end of a line keep the line break.
    return f"  \n{indent}".join(lines)


def _references(whitespace: str) -> str:
    """Spells out whitespace, which Markdown and editors drop from the edges of a line."""
    return "".join(f"&#{ord(character)};" for character in whitespace)


def _unescape(lines: Iterable[str]) -> str:
    """Undoes `_escape`, for lines that are without their indent and their line break."""
    restored = []
    for line in lines:
        margin = re.match(rf"(?:{_INDENT}|&#\d+;)*", line)
        assert margin
        spaced = margin[0].replace(_INDENT, " ") + line[margin.end() :]
        restored.append(_ESCAPED.sub(_unescape_one, spaced))
    return "\n".join(restored).strip()


def _unescape_one(match: re.Match[str]) -> str:
    if match[1]:
        return match[1]
    character = chr(int(match[2]))
    return character if character.isspace() else match[0]


@dataclass
class _Section:
    """Gathers the lines of one idea."""

    line: int
    lane: str
    number: str
    title: str
    text: list[str] = field(default_factory=list)
    facts: list[tuple[re.Match[str], list[str]]] = field(default_factory=list)
    details: str = ""

    def take(self, line: str) -> bool:
        """Adds a line, and returns whether it belongs to the idea."""
        if fact := _FACT.fullmatch(line):
            self.facts.append((fact, [fact[3]]))
        elif details := _DETAILS.fullmatch(line):
            self.details = details[1]
        elif self.details:
            return False
        elif not self.facts:
            self.text.append(line)
        elif not line or line.startswith("  "):
            self.facts[-1][1].append(line[2:])
        else:
            return False
        return True

    def to_row(self, name: str) -> Row:
        cells = {"Number": self.number, "Lane": self.lane}
        # With details, a fact that is missing was empty or has been deleted. Without them, it may
        # be one that release 1.0.0 did not write.
        if self.details:
            cells |= dict.fromkeys([*_FACTS.values(), "Notes"], "")
        cells |= {"Title": _unescape([self.title]), "Text": _unescape(self.text)}
        notes = []
        typed = []
        for fact, lines in self.facts:
            value = _unescape(lines)
            if fact[1] in _FACTS:
                cells[_FACTS[fact[1]]] = value
            elif fact[1] == "Triage" and (rating := _RATING.fullmatch(value)):
                cells |= zip(_RATING_COLUMNS, rating.groups(), strict=True)
            elif fact[2]:
                notes.append((fact[2], value))
            else:
                typed.append(value)
        if notes or typed:
            cells["Notes"] = "\n\n".join([*typed, rows.join_notes(notes)])
        return Row(cells, parse_details(self.details, name, self.line), self.line)
