"""Entries as lines of injected context, and which rules and warnings apply. Pure functions."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from ideamine.base.clock import age, days_between
from ideamine.memory.comparing import topic_words
from ideamine.memory.entries import Entry
from ideamine.memory.search import EntryHit

FACT_PREFIX = "fact "
"""Goes before the id in the key of a line about a fact of the persona."""

WARNING_KINDS = ("rejected", "gotcha", "blind_spot")

# Lower than for other cues: a warning that is not needed costs less than one that is missed.
_MIN_WARNING_CONFIDENCE = 1.0
_MAX_WARNINGS = 3
# A rule that was stated in this many chats is no order for one moment.
_CHATS_TO_GRADUATE = 2
# One shared word is enough to bring a rule of up to this many words forward.
_SHORT_RULE_WORDS = 4
# Most prompts have one of these words, so they bring no rule forward.
_COMMON_WORDS = topic_words(
    "add change code file fix get keep new put run set show thing try work write before after first"
)
_LABELS = {
    "rejected": "Already tried and rejected",
    "gotcha": "Gotcha",
    "blind_spot": "Your blind spot",
    "feedback": "Feedback that you were given",
    "rule": "Standing rule",
}
# For the kinds whose own name is no noun that can be counted.
_KIND_NAMES = {
    "rejected": "rejection",
    "blind_spot": "blind spot",
    "feedback": "remark",
    "progress": "step",
}


@dataclass(frozen=True)
class Line:
    """One line that may be injected into a chat."""

    key: str
    """A key is injected into a chat only once."""
    text: str
    kind: str
    name: str
    """With the kind, what the user is shown of the line: a path, a title or its first words."""
    is_whole: bool = False
    """It is injected in full or not at all, since half a rule may say something else."""


def entry_line(entry: Entry, now: str, key_prefix: str = "") -> Line:
    """Returns an entry as a line, with its age and its id unless it is a rule."""
    label = _LABELS.get(entry.kind, entry.kind.capitalize())
    if entry.kind == "rule":
        return Line(entry.id, f"{label}: {entry.line}", "rule", entry.text, is_whole=True)
    when = "this chat" if entry.session else age(entry.updated, now)
    text = f"{label} ({when}; id {entry.id}): {entry.line}"
    return Line(key_prefix + entry.id, text, _KIND_NAMES.get(entry.kind, entry.kind), entry.text)


def warnings(matches: Iterable[EntryHit], now: str) -> list[Line]:
    """Returns a line for each of the best matches that is a rejection, gotcha or blind spot."""
    relevant = [
        match.entry
        for match in matches
        if match.entry.kind in WARNING_KINDS and match.confidence >= _MIN_WARNING_CONFIDENCE
    ]
    # A rejection is in the chat's focus, and after a checkpoint in the project too.
    by_text = {entry.text: entry for entry in reversed(relevant)}
    unique = list(reversed(by_text.values()))[:_MAX_WARNINGS]
    # With a key of its own, a warning is injected even if the chat has had the entry before.
    return [entry_line(entry, now, key_prefix="warning ") for entry in unique]


def strongest_first(rules: Iterable[Entry], now: str) -> list[Entry]:
    """Sorts rules by how often and how recently the user has stated them."""

    def strength(rule: Entry) -> float:
        days = max(days_between(rule.updated, now), 0)
        # Stating it in another chat counts in full, and repeating it in the same one a little.
        return math.log(len(rule.chats) + 0.3 * rule.times) - 0.25 * math.log1p(days)

    return sorted(rules, key=lambda rule: (strength(rule), rule.updated), reverse=True)


def is_relevant(rule: Entry, prompt_words: frozenset[str]) -> bool:
    """Returns whether a prompt shares enough words with a rule to bring it forward."""
    words = topic_words(rule.text) - _COMMON_WORDS
    shared = len(words & prompt_words)
    if len(words) <= _SHORT_RULE_WORDS:
        return shared >= 1
    return shared >= 2


def can_graduate(rule: Entry) -> bool:
    """Returns whether a rule has been stated often enough to be written into CLAUDE.md."""
    return rule.is_live and len(rule.chats) >= _CHATS_TO_GRADUATE
