"""Which standing rules a chat is told. Pure functions."""

import math
from collections.abc import Iterable

from ideamine.base.clock import days_between
from ideamine.memory.comparing import content
from ideamine.memory.entries import Entry

_CHATS_TO_GRADUATE = 2
# Most prompts hold one of these, so they bring no rule forward.
_COMMON = content(
    "add change code file fix get keep new put run set show thing try work write before after first"
)


def strongest(rules: Iterable[Entry], now: str) -> list[Entry]:
    """Saying one in another chat counts most, and saying it again in the same a little."""

    def strength(rule: Entry) -> float:
        rest = max(days_between(rule.updated, now), 0)
        return math.log(len(rule.chats) + 0.3 * rule.times) - 0.25 * math.log1p(rest)

    return sorted(rules, key=lambda rule: (strength(rule), rule.updated), reverse=True)


def bears_on(rule: Entry, prompt_words: frozenset[str]) -> bool:
    cues = content(rule.text) - _COMMON
    return len(cues & prompt_words) >= (1 if len(cues) <= 4 else 2)


def is_ripe(rule: Entry) -> bool:
    """For CLAUDE.md."""
    return rule.is_live and len(rule.chats) >= _CHATS_TO_GRADUATE
