"""Pure functions that turn a user's edit, such as a move or a new text, into fields to set."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, Literal, cast, get_args

from ideamine.base.caller import new_id
from ideamine.base.errors import InvalidInput
from ideamine.ideas import parsing, references
from ideamine.ideas.model import (
    ATTACHMENTS,
    LIVE_LANES,
    NOTE_FIELD,
    Fields,
    Idea,
    Picture,
    Triage,
    each_once,
)
from ideamine.search.words import terms

Destination = Literal[
    "inbox", "triaged", "do", "maybe", "skip", "doing", "done", "dropped", "reopen"
]
"""A lane, a status, or `reopen` for wherever the idea waited before."""

# A text that keeps more than this share of its words has been corrected or extended, not replaced.
_SHARE_OF_THE_SAME_IDEA = 0.5

_DESTINATION_ALIASES = {
    "start": "doing",
    "started": "doing",
    "finish": "done",
    "finished": "done",
    "drop": "dropped",
    "open": "reopen",
}


class PendingEdit:
    """Gathers several steps into one change. `idea` is the idea after the steps so far."""

    def __init__(self, idea: Idea) -> None:
        self.idea = idea
        self.values: Fields = {}
        self.has_steps = False  # True also after a step that changed nothing.

    def add(self, values: Fields) -> None:
        """Adds a step that sets these fields."""
        self.idea = self.idea.with_fields(values)
        self.values |= values
        self.has_steps = True


def as_arguments(idea: Idea) -> dict[str, Any]:
    """Returns what a user can set on an idea, by the argument names of the `update` operation."""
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
        "due": idea.extra.get("due"),
    }


def parse_destination(name: str) -> Destination:
    """Returns the destination that a user typed. Raises InvalidInput for an unknown word."""
    word = name.strip().lower()
    word = _DESTINATION_ALIASES.get(word, word)
    if word not in get_args(Destination):
        raise InvalidInput(f"{name!r} is not one of {', '.join(LIVE_LANES)}.")
    return cast(Destination, word)


def move(idea: Idea, to: Destination, now: str) -> Fields:
    """Returns the fields that move an idea to a lane, or none if it is there already."""
    if to in ("reopen", "triaged"):
        verdict = idea.triage.verdict if idea.triage else None
        if to == "reopen" and verdict == "skip":
            to = "do"  # Whoever reopens a skipped idea disagrees with the verdict.
        else:
            to = verdict or "inbox"
    if to == idea.lane:
        return {}
    if to in ("do", "maybe", "skip"):
        # These lanes are verdicts, and share one status.
        return rate(idea, verdict=to) | {"status": "triaged", "closed": None}
    if to == "doing":
        return {"status": to, "started": now, "closed": None}
    if to == "inbox":
        return {"status": to, "closed": None}
    return {"status": to, "closed": now}


def rate(idea: Idea, **rating: Any) -> Fields:
    """Returns the fields that set parts of the triage by hand. An inbox idea joins the queue."""
    # Without the empty `by_hand`, the default verdict and model would count as the user's choice.
    before = idea.triage or Triage(extra={"by_hand": []})
    by_hand = sorted({*before.set_by_hand, *rating})
    triage = replace(before, **rating, extra={**before.extra, "by_hand": by_hand})
    status = "triaged" if idea.status == "inbox" else idea.status
    return {"triage": triage.to_json(), "status": status}


def rewrite(idea: Idea, text: str) -> Fields:
    """Returns the fields that give an idea a new text, with the title and tags that follow."""
    text = parsing.tidy(text)
    if text == idea.text:
        return {}
    fields = {"text": text, **title_and_tags_for(idea, text)}
    if not parsing.is_default_title(idea.title, idea.text) and _is_same_idea(idea.text, text):
        del fields["title"]  # Triage or an import has written it, and it still fits.
    return fields


def _is_same_idea(old_text: str, new_text: str) -> bool:
    """Returns whether an edit has kept the first line, or else most of the words."""
    if parsing.title_of(old_text) == parsing.title_of(new_text):
        return True
    old_words = set(terms(old_text))
    kept_words = old_words.intersection(terms(new_text))
    return len(kept_words) > len(old_words) * _SHARE_OF_THE_SAME_IDEA


def title_and_tags_for(idea: Idea, text: str) -> Fields:
    """Returns the title and the tags for a new text. Tags that were set by hand stay."""
    old_tags = set(parsing.tags_in(idea.text))
    new_tags = parsing.tags_in(text)
    added = [tag for tag in new_tags if tag not in old_tags]
    tags = retag(idea, add=added, remove=old_tags - set(new_tags))
    return {"title": parsing.title_of(text), **tags}


def retag(idea: Idea, *, add: Iterable[str], remove: Iterable[str]) -> Fields:
    """Returns the `tags` field with tags added and removed. A tag in both lists is removed."""
    unwanted = parsing.tag_names(remove)
    return {"tags": [tag for tag in parsing.tag_names([*idea.tags, *add]) if tag not in unwanted]}


def annotate(text: str, now: str, *, naming: Sequence[Idea] = ()) -> Fields:
    """Returns the field of a new note. `naming` has the ideas whose numbers it gives, in order."""
    note = {"at": now, "text": parsing.tidy(text, "A note")}
    if naming:
        note |= references.listed(naming)
    return {NOTE_FIELD + new_id(): note}


def restore(now: str) -> Fields:
    """Returns the fields that bring back a removed idea."""
    return {"removed": None, "restored": now}


def absorb(idea: Idea, other: Idea, now: str) -> Fields:
    """Returns the fields that merge `other` into `idea`. Its text becomes one more note."""
    notes = [note.to_json() for note in other.notes]
    if other.text != idea.text:
        text = f"Merged from #{other.number}: {other.text}"
        notes.append({"at": now, "text": text, **references.listed([other])})
    deadlines = [day.isoformat() for day in (idea.due, other.due) if day]
    illustrated = idea.with_fields(with_pictures(idea, other.attachments))
    return {
        **retag(idea, add=other.tags, remove=()),
        **with_extra(illustrated, due=min(deadlines, default=idea.extra.get("due"))),
        "project": idea.project or other.project,
        # `other` is about to become a duplicate of `idea`, and they must not point at each other.
        "dup_of": None if idea.dup_of == other.uid else idea.dup_of,
        **{NOTE_FIELD + new_id(): note for note in notes},
    }


def with_pictures(idea: Idea, pictures: Iterable[Picture]) -> Fields:
    """Returns the `extra` field with those of the pictures added that the idea lacks."""
    present = {picture.id for picture in idea.attachments}
    added = [picture.to_json() for picture in each_once(pictures) if picture.id not in present]
    if not added:
        return {}
    return with_extra(idea, **{ATTACHMENTS: [*picture_records(idea), *added]})


def picture_records(idea: Idea) -> list[Any]:
    """Returns the list of pictures as it is stored, with whatever another program has put in."""
    records = idea.extra.get(ATTACHMENTS)
    return records if isinstance(records, list) else []


def deny_duplicate(idea: Idea, now: str) -> Fields:
    """Returns the fields that say that an idea repeats no other. One skipped for that is queued."""
    is_skipped_by_triage = (
        idea.lane == "skip" and idea.triage and "verdict" not in idea.triage.set_by_hand
    )
    if idea.dup_of and is_skipped_by_triage:
        return {"dup_of": None} | move(idea, "maybe", now)
    return {"dup_of": None}


def with_extra(idea: Idea, **keys: object) -> Fields:
    """Returns the `extra` field with these keys set. An empty value deletes its key."""
    extra = dict(idea.extra)
    for key, value in keys.items():
        if value:
            extra[key] = value
        else:
            extra.pop(key, None)
    return {"extra": extra or None}
