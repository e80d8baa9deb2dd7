"""Reminders, and reading when one is for."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from sqlite3 import Connection
from typing import Literal

from ideamine.base.clock import local_time, parse_time, timestamp
from ideamine.base.dates import FUTURE_FORMS, WEEKDAYS, future_moment
from ideamine.base.errors import InvalidInput
from ideamine.memory.model import Time
from ideamine.search.words import stems, terms
from ideamine.store.rows import Rows

_TIMES = (r"(?P<session>(?:in the |at the )?next (?:session|chat|time))", *FUTURE_FORMS)
# Beside the time that was read, one of these means that there was more to it.
_MORE_OF_A_TIME = (
    rf"every|each|midnight|morning|afternoon|evening|night|(?:on )?(?:{'|'.join(WEEKDAYS)})"
    r"|(?:at |around )\d[\d:.]* ?(?:[ap]m)?|(?:in )?\w+ (?:days?|weeks?|months?)"
)
_BEFORE_A_TIME = re.compile(rf"\b(?:{_MORE_OF_A_TIME}|after|before|until|from|last)$", re.I)
_AFTER_A_TIME = re.compile(rf"(?:at |in the )?(?:{_MORE_OF_A_TIME})\b", re.IGNORECASE)
_WHEN = r"(?:when(?:ever)?|next time)"
_CONTEXTS = (
    rf"{_WHEN} (?:we|i)(?:'re| are|'m| am)? (?:next )?"
    r"(?:work(?:ing)? on|discuss|touch|mention|talk about|get to|edit|change) (?P<about>.+?)",
    rf"{_WHEN} (?P<about>.+?) comes? up",
)
_EXAMPLES = '"tomorrow", "in 3 days", "next session", "Dec 20 at 15:00" or "when we work on auth"'


@dataclass(frozen=True, kw_only=True)
class Reminder:
    id: str
    text: str
    kind: Literal["time", "session", "context"]
    due: Time | None = None
    about: list[str] = field(default_factory=list)
    project: str | None = None
    session: str | None = None
    """The chat in which it was set."""
    created: Time
    notified: Time | None = None
    done: Time | None = None

    @property
    def when(self) -> str:
        if self.kind == "context":
            return f"when {' or '.join(self.about)} comes up"
        return local_time(self.due) if self.due else "next session"


ROWS = Rows("reminders", Reminder)


def still_open(db: Connection) -> list[Reminder]:
    return ROWS.where(db, "done IS NULL ORDER BY due IS NULL, due, created")


def to_announce(db: Connection, now: str) -> list[Reminder]:
    """Returns the open reminders that are due and have not been announced yet."""
    # An announcement that is dated ahead came too early, under a clock that was wrong.
    return ROWS.where(db, "done IS NULL AND due <= ?1 AND coalesce(notified > ?1, 1)", now)


def read(typed: str, when: str | None, *, id: str, now: str) -> Reminder:
    """The time stands at the start or the end of `typed`, unless it is given as `when`."""
    words = re.sub(r"^(?:remind )?me\b[ ,]*", "", " ".join(typed.split()), flags=re.IGNORECASE)
    given = " ".join((when or "").split())
    for form in (*_CONTEXTS, *_TIMES):
        parting = r"(?:[,:] ?| to | - )" if form in _CONTEXTS else r"[,:]? (?:- )?"
        shapes = (
            [rf"{form}\.?"]
            if given
            else [rf"(?:{form}){parting}(?P<text>.+)", rf"(?P<text>.+?),? (?:{form})[.!]?"]
        )
        for shape in shapes:
            if found := re.fullmatch(shape, given or words[:2_000], re.IGNORECASE):
                parts = {name: part for name, part in found.groupdict().items() if part}
                beside = (
                    "text" in parts
                    and form in _TIMES
                    and (_AFTER_A_TIME.match if found.start("text") else _BEFORE_A_TIME.search)(
                        parts["text"]
                    )
                )
                if beside:
                    raise InvalidInput(
                        f"Not set, since I cannot read {beside[0]!r} there. Write {_EXAMPLES}."
                    )
                text = re.sub(
                    r"^(?:remind me )?to ", "", parts.pop("text", words), flags=re.IGNORECASE
                )
                return _reminder(
                    id, text, {name: part.lower() for name, part in parts.items()}, now
                )
    raise InvalidInput(
        f"Not set, since I cannot read a time in {given or words!r}. Write {_EXAMPLES}."
    )


def is_mentioned(reminder: Reminder, prompt: str) -> bool:
    """By all the words of one of its subjects. `auth` is also in `authentication`."""
    said = terms(prompt)
    known = set(stems(said))

    def is_said(word: str) -> bool:
        return stems([word])[0] in known or (
            len(word) >= 4 and any(each.startswith(word) for each in said)
        )

    return any((words := terms(subject)) and all(map(is_said, words)) for subject in reminder.about)


def _reminder(id: str, text: str, parts: dict[str, str], now: str) -> Reminder:
    if not text:
        raise InvalidInput("Say what to remind you of.")
    if about := parts.get("about"):
        subjects = [each for each in re.split(r" ?, ?| and | or ", about) if each]
        return Reminder(id=id, text=text, kind="context", about=subjects, created=now)
    if "session" in parts:
        return Reminder(id=id, text=text, kind="session", created=now)
    with suppress(ValueError, OverflowError):
        due = timestamp(future_moment(parts, parse_time(now).astimezone().replace(tzinfo=None)))
        if due >= now:
            return Reminder(id=id, text=text, kind="time", due=due, created=now)
        raise InvalidInput(f"Not set, since {local_time(due)} has passed.")
    raise InvalidInput("Not set, since there is no such day or hour.")
