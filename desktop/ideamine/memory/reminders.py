"""Reminders: their table, and parsing one from an English sentence."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import product
from sqlite3 import Connection
from typing import Literal

from ideamine.base.clock import local_day, local_time, parse_time, timestamp
from ideamine.base.date_shorthand import spell_out
from ideamine.base.dates import FUTURE_FORMS, WEEKDAYS, future_moment
from ideamine.base.errors import InvalidInput
from ideamine.base.validation import Time
from ideamine.search.words import stems, terms
from ideamine.store.rows import Rows

# "next session", or a date or time such as "tomorrow at noon".
_TIME_FORMS = (r"(?P<session>(?:in the |at the )?next (?:session|chat|time))", *FUTURE_FORMS)
_WHEN = r"(?:when(?:ever)?|next time)"
# "when we work on auth", "next time billing comes up".
_CONTEXT_FORMS = (
    rf"{_WHEN} (?:we|i)(?:'re| are|'m| am)? (?:next )?"
    r"(?:work(?:ing)? on|discuss|touch|mention|talk about|get to|edit|change) (?P<about>.+?)",
    rf"{_WHEN} (?P<about>.+?) comes? up",
)
# Next to the time that was read, one of these shows that only a part of it was understood:
# "every Monday", "tomorrow evening".
_MORE_OF_A_TIME = (
    rf"every|each|midnight|morning|afternoon|evening|night|(?:on )?(?:{'|'.join(WEEKDAYS)})"
    r"|(?:at |around )\d[\d:.]* ?(?:[ap]m)?|(?:in )?\w+ (?:days?|weeks?|months?|years?)"
)
_BEFORE_A_TIME = re.compile(rf"\b(?:{_MORE_OF_A_TIME}|after|before|until|from|last)$", re.I)
_AFTER_A_TIME = re.compile(rf"(?:at |in the )?(?:{_MORE_OF_A_TIME})\b", re.IGNORECASE)
_EXAMPLES = '"tomorrow", "in 3 days", "next session", "Dec 20 at 15:00" or "when we work on auth"'
# Bounds the backtracking of the patterns.
_MAX_PARSED_CHARACTERS = 2_000
# From this length on, a subject also matches longer words: "auth" is in "authentication".
_MIN_PREFIX_LENGTH = 4


@dataclass(frozen=True, kw_only=True)
class Reminder:
    """Something to bring up at a time, as the next chat starts, or when a subject comes up."""

    id: str
    text: str
    kind: Literal["time", "session", "context"]
    due: Time | None = None
    about: list[str] = field(default_factory=list)
    """The subjects of a `context` reminder. Any one of them triggers it."""
    project: str | None = None
    session: str | None = None
    """The chat in which it was set."""
    created: Time
    notified: Time | None = None
    """When the tray announced it."""
    done: Time | None = None

    @property
    def when(self) -> str:
        """Its trigger in words."""
        if self.kind == "context":
            return f"when {' or '.join(self.about)} comes up"
        if self.due:
            return local_time(self.due)
        return "next session"

    def is_due(self, now: str) -> bool:
        """Whether it has a time, and that has come."""
        return self.due is not None and self.due <= now


ROWS = Rows("reminders", Reminder)


def still_open(db: Connection) -> list[Reminder]:
    """Returns the reminders that are not done, the soonest first and those with no time last."""
    return ROWS.where(db, "done IS NULL ORDER BY due IS NULL, due, created")


def to_announce(db: Connection, now: str) -> list[Reminder]:
    """Returns the open reminders that are due and have not been announced yet."""
    # An announcement that is dated ahead came too early, under a clock that was wrong.
    return ROWS.where(db, "done IS NULL AND due <= ?1 AND coalesce(notified > ?1, 1)", now)


def is_mentioned(reminder: Reminder, prompt: str) -> bool:
    """Whether a prompt has all the words of one of the reminder's subjects."""
    prompt_words = terms(prompt)
    prompt_stems = set(stems(prompt_words))

    def is_in_prompt(word: str) -> bool:
        if stems([word])[0] in prompt_stems:
            return True
        is_long_enough = len(word) >= _MIN_PREFIX_LENGTH
        return is_long_enough and any(other.startswith(word) for other in prompt_words)

    return any(words and all(map(is_in_prompt, words)) for words in map(terms, reminder.about))


def parse_reminder(typed: str, when: str | None, *, id: str, now: str) -> Reminder:
    """Parses a reminder. Its time is `when`, or else stands at the start or the end of `typed`.

    Raises InvalidInput if the time is missing, has passed or is only partly understood.
    """
    sentence = re.sub(r"^(?:remind )?me\b[ ,]*", "", " ".join(typed.split()), flags=re.IGNORECASE)
    when = " ".join((when or "").split())
    # By itself, "3 days" or "5pm" can only be a time.
    spellings = [when, f"in {when}", f"at {when}"] if when else [sentence]
    for spelling, (form, pattern) in product(spellings, _patterns(has_text=not when)):
        match = re.fullmatch(pattern, spelling[:_MAX_PARSED_CHARACTERS], re.IGNORECASE)
        if not match:
            continue
        if not when and form in _TIME_FORMS:
            _require_whole_time(match)
        parts = {name: part for name, part in match.groupdict().items() if part}
        text = re.sub(r"^(?:remind me )?to ", "", parts.pop("text", sentence), flags=re.IGNORECASE)
        return _build(id, text, {name: part.lower() for name, part in parts.items()}, now)
    in_full = spell_out(when, local_day(now))
    if any(re.fullmatch(form, in_full) for form in FUTURE_FORMS):
        return parse_reminder(typed, in_full, id=id, now=now)
    raise InvalidInput(
        f"Not set, since I cannot read a time in {when or sentence!r}. Write {_EXAMPLES}.",
        field="when",
    )


def _patterns(*, has_text: bool) -> Iterator[tuple[str, str]]:
    """Yields each form of trigger with a pattern for it: alone, or before or after the text."""
    for form in (*_CONTEXT_FORMS, *_TIME_FORMS):
        if not has_text:
            yield form, rf"{form}\.?"
            continue
        if form in _CONTEXT_FORMS:  # A subject is free text, so a space cannot end it.
            separator = r"(?:[,:] ?| to | - )"
        else:
            separator = r"[,:]? (?:- )?"
        yield form, rf"(?:{form}){separator}(?P<text>.+)"
        yield form, rf"(?P<text>.+?),? (?:{form})[.!]?"


def _require_whole_time(match: re.Match[str]) -> None:
    """Raises InvalidInput if the text goes on with the time, on the side where that stands."""
    if match.start("text") > 0:
        leftover = _AFTER_A_TIME.match(match["text"])
    else:
        leftover = _BEFORE_A_TIME.search(match["text"])
    if leftover:
        raise InvalidInput(
            f"Not set, since I cannot read {leftover[0]!r} there. Write {_EXAMPLES}.", field="when"
        )


def _build(id: str, text: str, parts: dict[str, str], now: str) -> Reminder:
    """Builds a reminder from the named groups of its trigger."""
    if not text:
        raise InvalidInput("Say what to remind you of.", field="text")
    if about := parts.get("about"):
        subjects = [subject for subject in re.split(r" ?, ?| and | or ", about) if subject]
        return Reminder(id=id, text=text, kind="context", about=subjects, created=now)
    if "session" in parts:
        return Reminder(id=id, text=text, kind="session", created=now)
    with suppress(ValueError, OverflowError):  # As for February 30, or an hour of 25.
        local_now = parse_time(now).astimezone().replace(tzinfo=None)
        due = timestamp(future_moment(parts, local_now))
        if due >= now:
            return Reminder(id=id, text=text, kind="time", due=due, created=now)
        raise InvalidInput(f"Not set, since {local_time(due)} has passed.", field="when")
    raise InvalidInput("Not set, since there is no such day or hour.", field="when")
