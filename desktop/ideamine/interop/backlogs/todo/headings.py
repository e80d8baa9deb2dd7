"""What the headings above an item say about it: its tags, or its state."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import regex

from ideamine.interop.backlogs.items import State
from ideamine.interop.backlogs.state_words import state_named
from ideamine.interop.backlogs.todo.outline import Heading

# As long as a tag that can be typed.
_TAG_CHARACTERS = 32
_TITLE_WORDS = regex.compile(r"(?i)\b(?:to[ -]?dos?|backlog|tasks|roadmap|ideas|checklist)\b")
_SAYS_NOTHING = regex.compile(r"(?:open |pending )?(?:to ?dos?|tasks)(?: list)?|open|pending")
# The todo.md format marks its column of finished tasks with the first two.
_TICK = regex.compile(r"✓|\[[xX]\]|[✔✅☑]|(?i:[-–—(:\[] ?\**(?:done|completed?)\b)")
# What may follow a state in a heading: "Done this week", "Shipped in v1.2", "Archive 2025".
_WHEN = regex.compile(r" (?:(?:this|last|in|on|since|so far|today|yesterday|recently)\b|[vq]?\d)")
_NUMBERING = regex.compile(r"^\W*\d{1,2}(?:\.\d+)*[.)] ")
_ASIDE = regex.compile(r"\([^)]*\)|\[[xX ]\]|\{#[^}]*\}|<[^>]*>")
_WORD = regex.compile(r"[\p{L}\p{N}][\p{L}\p{M}\p{N}]*(?:[._/+#-]+[\p{L}\p{N}]+)*[+#]*")
_SUBTITLE = regex.compile(r":| [-–—] ")


@dataclass
class Section:
    """What holds for the items under some headings."""

    tags: list[str] = field(default_factory=list)
    state: State = "inbox"
    is_ticked: bool = False
    """A heading with other words is marked as done, which an empty box below it overrules."""


def document_title(headings: Sequence[Heading]) -> Heading | None:
    """Returns the heading that names the whole file, if the first one does."""
    if not headings:
        return None
    first, *others = headings
    if _TITLE_WORDS.search(first.text) and all(other.level >= first.level for other in others):
        # Among its equals, "Backend tasks" is a section like them.
        has_equals = any(other.level == first.level for other in others)
        return None if has_equals or state_named(_words(first.text)) else first
    is_above_all = first.level == 1 and others and all(other.level > 1 for other in others)
    return first if is_above_all else None


def section_under(headings: Sequence[Heading], title: Heading | None) -> Section:
    """Reads the headings above an item, from the outermost on."""
    section = Section()
    for heading in headings:
        if heading is title:
            continue
        words = _words(heading.text)
        state = state_named(words)
        if state and state != "do":
            section.state = state
            section.is_ticked = False
        elif _SAYS_NOTHING.fullmatch(words):
            section.state = "inbox"
        else:
            section.is_ticked |= bool(_TICK.search(heading.text)) or _says_when_done(words)
        # "Someday" is a state, but the word is the user's own way to find these again.
        if state in (None, "do", "maybe") and words and not _SAYS_NOTHING.fullmatch(words):
            section.tags.append(_tag_for(heading.text))
    return section


def _says_when_done(words: str) -> bool:
    when = _WHEN.search(words)
    return bool(when and state_named(words[: when.start()]) == "done")


def _words(text: str) -> str:
    """Returns a heading in lower case, without its number, asides, marks and emoji."""
    plain = _ASIDE.sub(" ", _NUMBERING.sub("", text).replace("'", "").replace("’", ""))
    return " ".join(_WORD.findall(plain.lower()))


def _tag_for(text: str) -> str:
    words = _words(text)
    if len(words) > _TAG_CHARACTERS or _TICK.search(text):
        words = _words(_SUBTITLE.split(text)[0]) or words
    if len(words) > _TAG_CHARACTERS:
        words = words[: _TAG_CHARACTERS + 1].rsplit(" ", 1)[0][:_TAG_CHARACTERS]
    return words.replace(" ", "-")
