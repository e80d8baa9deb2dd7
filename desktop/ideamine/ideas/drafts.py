"""Turns a captured text into drafts of ideas, with the due date and the project that it names.

`due:friday` and `@shop` are instructions rather than words of the idea, so they leave its text once
they are understood. One that is not understood stays, and the draft says so.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import islice

import regex

from ideamine.ideas import due, parsing
from ideamine.ideas.code_words import CodeWords
from ideamine.ideas.model import Picture

_DUE = regex.compile(r"(?i)(?<![^\s(])due:[ \t]?(?=\S)")
_QUOTED = regex.compile(r"""["'“‘]([^"'”’\n]+)["'”’]""")
# As in "due:on the 3rd of June".
_MAX_WORDS_IN_A_DATE = 5
_WORDS_OF_A_DATE = regex.compile(rf"(\S+)(?:[ \t](\S+)){{0,{_MAX_WORDS_IN_A_DATE - 1}}}")
# A pasted log can have thousands of marks, and the user is waiting. No typed text has more.
_MAX_MARKS_TRIED = 50
_MENTION = regex.compile(r"(?<![^\s(，。、])[@＠](\w(?:[\w./-]*\w)?)(?![\w@])")
_MARK = r"(?:[#＃@＠]\w\S*|(?i:due):\S+)"
_ONLY_MARKS = regex.compile(rf"(?:[\s,;]*+{_MARK})*+[\s,;.!)]*+")
# As after `/idea @shop `, where the list starts on the same line.
_MARKS_BEFORE_A_BULLET = regex.compile(rf"\A\s*+((?:{_MARK}[ \t]++)++)(?=[-*•][ \t]|1[.)][ \t])")
_UNREAD_DUE = regex.compile(r"(?i)(?<!\S)due:\S+")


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
        own = (match for match in _mentions(self.text) if match[1] == name)
        for match in islice(own, _MAX_MARKS_TRIED):
            start, end = match.span()
            before, after = _rest_of_line(self.text, start, end)
            if _ONLY_MARKS.fullmatch(before):
                is_a_word = after[:1] not in " \t,:" or parsing.needs_the_word_before(after)
            else:
                is_a_word = not _ONLY_MARKS.fullmatch(after) or parsing.needs_the_word_after(before)
            if not is_a_word:
                return replace(self, text=_cut(self.text, start, end))
        return self


def parse(text: str, today: date, *, split: bool = True, tags: Sequence[str] = ()) -> list[Draft]:
    """Returns a draft for each bullet of a list, or else one for the whole text.

    A line of nothing but marks before or after the list is for all of its bullets. Raises
    InvalidInput if the text is empty or too long, or has too many bullets.
    """
    shared = Draft("", [])
    listed, marks = _set_marks_aside(text, today) if split else ("", "")
    items = parsing.list_items(listed)
    if items:
        shared = parse_one(marks, today)
    else:
        is_ticked = bool(listed.strip()) and parsing.is_one_ticked_item(listed)
        items = [parsing.Item(parsing.tidy(text), is_ticked)]

    drafts = []
    for item in items:
        own = parse_one(item.text, today)
        drafts.append(
            replace(
                own,
                tags=parsing.tag_names([*own.tags, *shared.tags, *tags]),
                is_done=item.is_ticked,
                due=own.due or shared.due,
                unread_due=own.unread_due or shared.unread_due,
                mentions=own.mentions + shared.mentions,
            )
        )
    return drafts


def parse_one(text: str, today: date) -> Draft:
    """Returns the draft of one idea's text."""
    mentions = tuple(dict.fromkeys(match[1] for match in _mentions(text)))
    draft = Draft(text, parsing.tags_in(text), mentions=mentions)
    code = CodeWords(text)
    unquoted = (match for match in _DUE.finditer(text) if not code.is_quoted(match.start()))
    for match in islice(unquoted, _MAX_MARKS_TRIED):
        # With a space after it, "due:" may well be prose: "the amount due: 30 days is wrong".
        is_one_word = match[0].endswith(":")
        phrases = list(_phrases_at(text, match.end()))
        for phrase, end in phrases:
            day = due.day_named(phrase, today)
            if day and (is_one_word or _is_at_an_edge(text, match.start(), end)):
                return replace(draft, text=_cut(text, match.start(), end), due=day, unread_due=None)
        if is_one_word and not draft.unread_due:
            draft = replace(draft, unread_due=phrases[-1][0])
    return draft


def parse_edit(text: str, old_text: str, today: date) -> Draft:
    """Returns the draft of an idea's new text, without the marks that the old one had already."""
    new, old = parse_one(text, today), parse_one(old_text, today)
    old_mentions = set(old.mentions)
    if new.due == old.due:
        new = replace(new, text=text, due=None)
    return replace(
        new,
        unread_due=None if new.unread_due == old.unread_due else new.unread_due,
        mentions=tuple(name for name in new.mentions if name not in old_mentions),
    )


def has_only_marks(text: str, today: date) -> bool:
    """Returns whether a text is nothing but #tags, @projects and a `due:`, understood or not."""
    draft = parse_one(f"{text} .", today)  # The dot is what remains of a text of marks.
    rest = _MENTION.sub("", parsing.without_tags(_UNREAD_DUE.sub("", draft.text)))
    return bool(text.strip(" \t\n,;:.")) and not rest.strip(" \t\n,;:.")


def _set_marks_aside(text: str, today: date) -> tuple[str, str]:
    """Returns a text without its first and last lines of nothing but marks, and those lines."""
    apart = _MARKS_BEFORE_A_BULLET.sub("\\1\n", parsing.normalize(text))
    lines = [line for line in apart.split("\n") if line.strip()]
    first, end = 0, len(lines)
    while first < end and has_only_marks(lines[first], today):
        first += 1
    while first < end and has_only_marks(lines[end - 1], today):
        if parsing.indent_of(lines[end - 1]) > parsing.indent_of(lines[first]) + 1:
            break  # It belongs to the bullet above it.
        end -= 1
    return "\n".join(lines[first:end]), "\n".join([*lines[:first], *lines[end:]])


def _rest_of_line(text: str, start: int, end: int) -> tuple[str, str]:
    """Returns what stands before and after a word on its line."""
    return text[:start].rpartition("\n")[2], text[end:].partition("\n")[0]


def _is_at_an_edge(text: str, start: int, end: int) -> bool:
    """Returns whether words stand in brackets, or with only marks before or after them."""
    before, after = _rest_of_line(text, start, end)
    if before.endswith("(") and after.startswith(")"):
        return True
    return bool(_ONLY_MARKS.fullmatch(before) or _ONLY_MARKS.fullmatch(after))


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
        # A due date has no time, so "at 3" and all that follows it stay in the text.
        if end == words.end(1) or not due.has_time_of_day(phrase):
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
