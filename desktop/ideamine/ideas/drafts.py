"""Turns a captured text into drafts of ideas, with the due date and the project that it names.

`due:friday` and `@shop` are instructions rather than words of the idea, so they leave its text once
they are understood. One that is not understood stays, and the draft says so.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date

import regex

from ideamine.ideas import due, parsing
from ideamine.ideas.code_words import CodeWords
from ideamine.ideas.model import Picture

_DUE = regex.compile(r"(?i)(?<![^\s(])due:[ \t]?(?=\S)")
_QUOTED = regex.compile(r"""["'“‘]([^"'”’\n]+)["'”’]""")
# As in "due:on the 3rd of June".
_MAX_WORDS_IN_A_DATE = 5
_WORDS_OF_A_DATE = regex.compile(rf"(\S+)(?:[ \t](\S+)){{0,{_MAX_WORDS_IN_A_DATE - 1}}}")
_MENTION = regex.compile(r"(?<![^\s，。、])[@＠](\w(?:[\w./-]*\w)?)(?![\w@])")
_MARK = r"(?:[#＃@＠]\w\S*|(?i:due):\S+)"
_ONLY_MARKS = regex.compile(rf"(?:\s*+{_MARK})*+\s*+")
# The task lists, headings and exports by which a piped file shows itself to be a backlog.
_HEADING = regex.compile(r"(?m)^#{1,6}[ \t]+(\S.*)$|^(\S.*)\n[=-]{3,}[ \t]*$")
_BACKLOG_TITLE = regex.compile(r"(?i)\W*(?:\w+ )?(?:to[ -]?dos?|backlog|tasks|roadmap|ideas)\b")
_EXPORT = regex.compile(
    r"""(?isx)
    \s* \[? \s* \{ \s* " .*? "title" \s* : .* "title" \s* :
    | (?: [^\n]*[,;\t] )? "? (?: title | summary | card\ name | content ) "? [,;\t] \S [^\n]* \n
      [^\n]* [,;\t] [^\n]* \n [^\n]* [,;\t]
    """
)


@dataclass(frozen=True)
class Draft:
    """An idea that is parsed but not yet saved."""

    text: str
    tags: list[str]
    is_done: bool = False
    due: str | None = None
    unread_due: str | None = None
    """What follows a `due:` that names no day."""
    mentions: tuple[str, ...] = ()
    """The words after an `@`, which may name its project."""
    pictures: Sequence[Picture] = ()

    @property
    def title(self) -> str:
        return parsing.title_of(self.text)

    def without_mention(self, name: str) -> "Draft":
        """Returns the draft without `@name`, unless that is part of a sentence."""
        for match in _mentions(self.text):
            start, end = match.span()
            before = self.text[self.text.rfind("\n", 0, start) + 1 : start]
            after = self.text[end:].partition("\n")[0]
            is_at_an_edge = _ONLY_MARKS.fullmatch(before) or _ONLY_MARKS.fullmatch(after)
            if match[1] == name and is_at_an_edge and not after[:1].strip():
                return replace(self, text=_cut(self.text, start, end))
        return self


def parse(text: str, today: date, *, split: bool = True, tags: Sequence[str] = ()) -> list[Draft]:
    """Returns a draft for each bullet of a list, or else one for the whole text.

    A line of nothing but marks before or after the list is for all of its bullets. Raises
    InvalidInput if the text is empty or too long, or has too many bullets.
    """
    shared = Draft("", [])
    items = []
    if split:
        listed, marks = _set_marks_aside(text, today)
        items = parsing.list_items(listed)
        if items and marks:
            shared = parse_one(marks, today)
    if not items:
        whole = parsing.tidy(text)
        items = [parsing.Item(whole, is_ticked=split and parsing.is_one_ticked_item(whole))]

    drafts = []
    for item in items:
        own = parse_one(item.text, today)
        drafts.append(
            replace(
                own,
                tags=parsing.tag_names([*own.tags, *shared.tags, *tags]),
                is_done=item.is_ticked,
                due=own.due or shared.due,
                mentions=own.mentions + shared.mentions,
            )
        )
    return drafts


def parse_one(text: str, today: date) -> Draft:
    """Returns the draft of one idea's text."""
    mentions = tuple(dict.fromkeys(match[1] for match in _mentions(text)))
    draft = Draft(text, parsing.tags_in(text), mentions=mentions)
    code = CodeWords(text)
    for match in _DUE.finditer(text):
        if code.is_quoted(match.start()):
            continue
        phrases = list(_phrases_at(text, match.end()))
        for phrase, end in phrases:
            if day := due.day_named(phrase, today):
                return replace(draft, text=_cut(text, match.start(), end), due=day)
        # After "due: " with a space, it may well be prose.
        if match[0].endswith(":") and not draft.unread_due:
            draft = replace(draft, unread_due=phrases[-1][0])
    return draft


def has_only_marks(text: str, today: date) -> bool:
    """Returns whether a text is nothing but #tags, @projects and a due date."""
    draft = parse_one(f"{text} .", today)  # The dot is what remains of a text of marks.
    rest = _MENTION.sub("", parsing.without_tags(draft.text))
    return bool(text.strip()) and rest.strip() == "."


def is_a_backlog(text: str) -> bool:
    """Returns whether a text is clearly a whole TODO file or export, and not one idea."""
    text = parsing.normalize(text)
    if _EXPORT.match(text):
        return True
    headings = [atx or setext for atx, setext in _HEADING.findall(text)]
    items, ticks, prose = parsing.count_lines(_HEADING.sub("", text))
    if not headings or items < 2:
        return False
    return bool(_BACKLOG_TITLE.match(headings[0])) or (ticks > 1 and not prose)


def may_be_a_backlog(text: str) -> bool:
    """Returns whether a text has headings and is mostly a list, as a plan or a TODO file is."""
    text = parsing.normalize(text)
    items, _, prose = parsing.count_lines(_HEADING.sub("", text))
    return is_a_backlog(text) or (bool(_HEADING.search(text)) and items > max(1, prose))


def _set_marks_aside(text: str, today: date) -> tuple[str, str]:
    """Returns a text without its first and last lines of nothing but marks, and those lines."""
    lines = parsing.normalize(text).split("\n")
    marks = []
    for edge in (0, -1):
        while lines:
            line = lines[edge]
            # An indented last line belongs to the bullet above it.
            is_apart = edge == 0 or not line[:2].isspace()
            if line.strip() and not (is_apart and has_only_marks(line, today)):
                break
            marks.append(lines.pop(edge))
    return "\n".join(lines), " ".join(marks).strip()


def _mentions(text: str) -> Iterator[regex.Match[str]]:
    code = CodeWords(text)
    return (match for match in _MENTION.finditer(text) if not code.is_code(*match.span()))


def _phrases_at(text: str, start: int) -> Iterator[tuple[str, int]]:
    """Yields what may be a date at a position, the longest first, each with where it ends."""
    if quoted := _QUOTED.match(text, start):
        yield quoted[1], quoted.end()
        return
    words = _WORDS_OF_A_DATE.match(text, start)
    assert words  # `_DUE` has seen a word here.
    for end in reversed([words.end(1), *words.ends(2)]):
        phrase = text[start:end].rstrip(".,;:!?)")
        yield phrase, start + len(phrase)


def _cut(text: str, start: int, end: int) -> str:
    """Returns the text without a word and the gap that it leaves, unless nothing else remains."""
    before, after = text[:start], text[end:]
    if before.endswith("(") and after.startswith(")"):
        before, after = before[:-1], after[1:]
    if not before.rpartition("\n")[2].strip():
        after = after.lstrip(" \t,;:")
    elif not before.endswith("("):
        before = before.rstrip(" \t")
        if not after.strip(" .") or after[0] in "\n,;":
            before = before.rstrip(",;")
    return (before + after).strip() or text
