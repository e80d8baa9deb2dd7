"""What each thing that a user does means for an idea's fields. Pure functions."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Literal, cast, get_args

from ideamine.base.caller import new_id
from ideamine.base.errors import InvalidInput
from ideamine.ideas import parsing
from ideamine.ideas.model import LIVE_LANES, NOTE_FIELD, Fields, Idea, Triage

Destination = Literal[
    "inbox", "triaged", "do", "maybe", "skip", "doing", "done", "dropped", "reopen"
]
"""A lane, a status, or `reopen` for wherever the idea waited before."""

_OTHER_NAMES = {
    "start": "doing",
    "started": "doing",
    "finish": "done",
    "finished": "done",
    "drop": "dropped",
    "open": "reopen",
}


class Steps:
    """Gathers several edits into one change. Each sees the idea as the last one left it."""

    def __init__(self, idea: Idea) -> None:
        self.idea = idea
        self.values: Fields = {}
        self.taken = False

    def add(self, values: Fields) -> None:
        self.idea = self.idea.with_fields(values)
        self.values |= values
        self.taken = True


def as_arguments(idea: Idea) -> dict[str, Any]:
    """What a user can set of an idea, by the names of the arguments that set it."""
    rating = idea.triage.to_json() if idea.triage else {}
    return {
        "status": idea.lane,
        "title": idea.title,
        "text": idea.text,
        "tags": list(idea.tags),
        "project": idea.project,
        **{name: rating.get(name) for name in ("model", "impact", "size")},
        "snooze": idea.extra.get("snoozed_until"),
        "waits_on": idea.waits_on,
    }


def destination_named(name: str) -> Destination:
    word = name.strip().lower()
    word = _OTHER_NAMES.get(word, word)
    if word not in get_args(Destination):
        raise InvalidInput(f"{name!r} is not one of {', '.join(LIVE_LANES)}.")
    return cast(Destination, word)


def move(idea: Idea, to: Destination, now: str) -> Fields:
    if to in ("reopen", "triaged"):
        verdict = idea.triage.verdict if idea.triage else None
        # Whoever reopens a skipped idea disagrees with the verdict.
        to = "do" if verdict == "skip" and to == "reopen" else verdict or "inbox"
    if to == idea.lane:
        return {}
    if to in ("do", "maybe", "skip"):
        return assess(idea, verdict=to) | {"status": "triaged", "closed": None}
    if to == "doing":
        return {"status": to, "started": now, "closed": None}
    return {"status": to, "closed": None if to == "inbox" else now}


def assess(idea: Idea, **judgement: Any) -> Fields:
    """Set parts of the triage by hand. An idea in the inbox joins the queue."""
    before = idea.triage or Triage(extra={"by_hand": []})
    by_hand = sorted({*before.set_by_hand, *judgement})
    triage = replace(before, **judgement, extra={**before.extra, "by_hand": by_hand})
    status = "triaged" if idea.status == "inbox" else idea.status
    return {"triage": triage.to_json(), "status": status}


def rewrite(idea: Idea, text: str) -> Fields:
    text = parsing.tidy(text)
    return {} if text == idea.text else {"text": text, **derived_from(idea, text)}


def derived_from(idea: Idea, text: str) -> Fields:
    """The title follows a new text, and so do the tags that were written in it."""
    before, after = set(parsing.tags_in(idea.text)), parsing.tags_in(text)
    tags = retag(idea, add=[t for t in after if t not in before], remove=before - set(after))
    return {"title": parsing.title_of(text), **tags}


def retag(idea: Idea, *, add: Iterable[str], remove: Iterable[str]) -> Fields:
    unwanted = parsing.tag_names(remove)
    return {"tags": [tag for tag in parsing.tag_names([*idea.tags, *add]) if tag not in unwanted]}


def annotate(text: str, now: str) -> Fields:
    return {NOTE_FIELD + new_id(): {"at": now, "text": parsing.tidy(text, "A note")}}


def restore(now: str) -> Fields:
    return {"removed": None, "restored": now}


def absorb(idea: Idea, other: Idea, now: str) -> Fields:
    """Keeps all that `other` says: its text becomes a note, beside its own notes."""
    notes = [note.to_json() for note in other.notes]
    if other.text != idea.text:
        notes.append({"at": now, "text": f"Merged from #{other.number}: {other.text}"})
    return {
        **retag(idea, add=other.tags, remove=()),
        "project": idea.project or other.project,
        "dup_of": None if idea.dup_of == other.uid else idea.dup_of,
        **{NOTE_FIELD + new_id(): note for note in notes},
    }


def with_extra(idea: Idea, **keys: object) -> Fields:
    """An empty value takes its key away."""
    merged = {**idea.extra, **keys}
    return {"extra": {k: v for k, v in merged.items() if v or k not in keys} or None}
