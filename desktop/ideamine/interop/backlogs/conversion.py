"""Pure functions that turn an item into an idea's fields, the first time and at later imports."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any
from zlib import crc32

from ideamine.base.limits import IDEA_CHARACTERS
from ideamine.base.text import clip, storable
from ideamine.ideas import changes, claims, edits, imported, issue_links, parsing
from ideamine.ideas.model import (
    IMPORT_SOURCE,
    IMPORTED,
    NOTE_FIELD,
    SOURCE_LINK,
    Fields,
    Idea,
    Triage,
    Verdict,
)
from ideamine.interop.backlogs.items import CLOSED, Comment, Item, State

# Jira, Linear and GitHub allow a title of this length. A longer one is whole in the text.
_TITLE_CHARACTERS = 256
# From this impact on, an open item with a priority is in Do, and below it in Maybe.
_IMPACT_FOR_DO = 3
_QUEUED = ("do", "maybe")
_CIRCUMSTANCES = ("created", "updated", "file", "series")


@dataclass(frozen=True, kw_only=True)
class Incoming:
    """An item, with what it has become in this archive."""

    item: Item
    uid: str
    created: str
    origin: Mapping[str, str | None]
    """What it is known by, if its key is unique only in the project. See `imported.Links`."""
    waits_on: Sequence[str]
    unresolved: Sequence[str]
    """The uids that its blockers will have, if a later import brings them."""


@dataclass
class Followed:
    """How an idea follows the changes to its item since the last import."""

    values: Fields = field(default_factory=dict)
    has_kept_edits: bool = False
    """Something changed both there and here, and stays as it is here."""


def state_of(item: Item) -> State:
    """Returns the lane for an item. One with a priority has been judged, and joins the queue."""
    if item.state == "inbox" and item.impact:
        return "do" if item.impact >= _IMPACT_FOR_DO else "maybe"
    return item.state


def whole_text(item: Item) -> str:
    """Returns an item's title and body as one text, of any length."""
    text = item.text
    if text is None:
        text = f"{item.title.strip()}\n\n{item.body.rstrip()}"
    return storable(parsing.normalize(text)).strip()


def title_of(item: Item) -> str:
    title = clip(storable(parsing.normalize(item.title)), _TITLE_CHARACTERS)
    return title or parsing.title_of(whole_text(item))


def tags_of(item: Item) -> list[str]:
    return parsing.tag_names(storable(label) for label in item.labels)


def checksum(text: str) -> str:
    return f"{crc32(text.encode()):08x}"


def new_fields(incoming: Incoming) -> Fields:
    """Returns the fields of the idea for an item that is new here."""
    item = incoming.item
    state = state_of(item)
    text = whole_text(item)
    values: Fields = {
        "title": title_of(item),
        "text": text[:IDEA_CHARACTERS],
        "tags": tags_of(item),
        "status": "triaged" if state in _QUEUED else state,
        "source": IMPORT_SOURCE,
        "created": incoming.created,
        "started": item.started,
    }
    last_known = item.updated or incoming.created
    if state == "doing":
        values["started"] = item.started or last_known
    if state in CLOSED:
        values["closed"] = item.closed or last_known

    rating: Fields = {name: value for name, value in _rating(item).items() if value}
    if rating or state in _QUEUED:
        # The verdict is not marked as the user's: the night shift builds only what they queued.
        verdict: Verdict = "maybe" if state == "maybe" else "do"
        triage = Triage(verdict, **rating, extra={"by_hand": sorted(rating)})
        values["triage"] = triage.to_json()

    extra = {
        **item.extra,
        "due": item.due,
        "waits_on": list(incoming.waits_on),
        SOURCE_LINK: item.link and item.link.to_json(),
        IMPORTED: _record(incoming, values),
    }
    values["extra"] = {key: value for key, value in extra.items() if value}
    return values | _notes(incoming, text[IDEA_CHARACTERS:])


def follow(idea: Idea, incoming: Incoming, now: str) -> Followed:
    """Applies what has changed at the source, wherever the idea is still as it was imported."""
    before = imported.record_of(idea)
    item = incoming.item
    if "impact" in item.not_given:  # The lane follows from it.
        item = replace(item, impact=before.get("impact"))
    if "resolution" in item.not_given and (before.get("state"), item.state) == ("dropped", "done"):
        item = replace(item, state="dropped")
    fresh = new_fields(replace(incoming, item=item))
    after = _completed(fresh["extra"][IMPORTED], before, item)
    if item.due_phrase and before.get("due") and after["due_phrase"] == before.get("due_phrase"):
        after["due"] = before["due"]
    result = Followed()
    edit = edits.PendingEdit(idea)

    # By their text as well, since a note has another uid once it has travelled in ideas.json.
    present = {note.uid for note in idea.notes} | {note.text for note in idea.notes}
    for name, note in fresh.items():
        if name.startswith(NOTE_FIELD) and not {name[len(NOTE_FIELD) :], note["text"]} & present:
            edit.add({name: note})

    if item.issue and item.link and not idea.source_link:  # An earlier file had no addresses.
        edit.add(edits.with_extra(edit.idea, **{SOURCE_LINK: item.link.to_json()}))

    is_older = item.updated and item.updated < str(before.get("updated", ""))
    if is_older or _was_posted(idea, item) or _content(before) == _content(after):
        return Followed(edit.values)
    if not before:
        # The item was made from this idea, so they differ only by what was done here.
        edit.add(edits.with_extra(idea, **{IMPORTED: after}))
        return Followed(edit.values)

    ours = _comparable(idea)
    for name in ours:
        if after.get(name) in (before.get(name), ours[name]):
            continue
        if ours[name] != before.get(name):
            result.has_kept_edits = True
        elif name in ("title", "text"):
            edit.add({name: fresh[name]})
            first_line, newline, body = idea.text.partition("\n")
            if "text" in item.not_given and first_line == idea.title:
                text = fresh["title"] + newline + body
                edit.add({"text": text})
                if ours["text"] == before.get("text"):
                    after["text"] = ours["text"] = checksum(text)
        elif name == "due":
            edit.add(edits.with_extra(edit.idea, due=item.due))
        else:
            edit.add(_rated(edit.idea, name, after.get(name)))

    # An issue's closing is left to the link, which would carry a stale file's state to GitHub.
    is_left_to_link = _is_linked(idea, item) and bool(
        {after["state"], before.get("state"), idea.lane} & set(CLOSED)
    )
    if after["state"] != before.get("state") and not is_left_to_link:
        if _may_move(idea, before.get("state")):
            edit.add(_moved(edit.idea, item, now))
        elif _stage(idea.lane) != _stage(after["state"]):
            result.has_kept_edits = True

    tags = _merged(before, after, "tags", idea.tags)
    if item.twin_prefix and after["state"] != before.get("state"):
        # A line that was moved under "Done" is still about what its former heading said.
        tags = list(dict.fromkeys([*idea.tags, *tags]))
    edit.add({"tags": tags})
    waits_on = _merged(before, after, "waits_on", idea.waits_on)
    edit.add(edits.with_extra(edit.idea, waits_on=waits_on, **{IMPORTED: after}))
    result.values = edit.values
    return result


def differences(item: Item, record: Mapping[str, Any]) -> int:
    """Rates how unlike an item is to what an idea remembers. Its state counts least."""
    has_other_text = checksum(whole_text(item)[:IDEA_CHARACTERS]) != record.get("text")
    has_other_tags = tags_of(item) != imported.strings(record.get("tags"))
    return 4 * has_other_text + 2 * has_other_tags + (state_of(item) != record.get("state"))


def resolve_blockers(idea: Idea, arrived: Sequence[str]) -> Fields:
    """Returns the fields by which an idea waits on blockers that came after it."""
    record = dict(imported.record_of(idea))
    missing = imported.strings(record.pop("unresolved", None))
    if unresolved := [uid for uid in missing if uid not in arrived]:
        record["unresolved"] = unresolved
    record["waits_on"] = list(dict.fromkeys([*imported.strings(record.get("waits_on")), *arrived]))
    waits_on = list(dict.fromkeys([*idea.waits_on, *arrived]))
    return edits.with_extra(idea, waits_on=waits_on, **{IMPORTED: record})


def _record(incoming: Incoming, values: Fields) -> dict[str, Any]:
    """Returns what the next import needs to know of this version of the item."""
    item = incoming.item
    record = {
        **incoming.origin,
        "updated": item.updated,
        "state": state_of(item),
        "title": checksum(values["title"]),
        "text": checksum(values["text"]),
        "tags": values["tags"],
        "due": item.due,
        "due_phrase": item.due_phrase and checksum(item.due_phrase),
        **_rating(item),
        "waits_on": list(incoming.waits_on),
        "unresolved": list(incoming.unresolved),
    }
    return {name: value for name, value in record.items() if value}


def _completed(after: dict[str, Any], before: Mapping[str, Any], item: Item) -> dict[str, Any]:
    """Returns an item's record, with what its export lacks as the last import had it."""
    lacking = item.not_given if item.created else [*item.not_given, "created"]
    completed = after | {name: before[name] for name in lacking if name in before}
    if "waits_on" in item.not_given:
        for name in ("waits_on", "unresolved"):
            # Its text may still name some.
            if awaited := [*imported.strings(before.get(name)), *after.get(name, ())]:
                completed[name] = list(dict.fromkeys(awaited))
    return completed


def _is_linked(idea: Idea, item: Item) -> bool:
    link = issue_links.link_of(idea)
    return bool(item.issue and link and link.mode != "off")


def _was_posted(idea: Idea, item: Item) -> bool:
    """Returns whether an item is the issue that was made from the idea: a masked copy of it."""
    if not item.issue:
        return False
    link = issue_links.link_of(idea)
    return item.issue.made_from == idea.uid or bool(link and link.mode == "posted")


def _content(record: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the part of a record whose change is worth an edit."""
    return {name: value for name, value in record.items() if name not in _CIRCUMSTANCES}


def _comparable(idea: Idea) -> dict[str, Any]:
    """Returns an idea's single values as `_record` has an item's."""
    values: dict[str, Any] = {
        "title": checksum(idea.title),
        "text": checksum(idea.text),
        "due": idea.extra.get("due"),
    }
    for name in ("impact", "size"):
        # A default or a model's estimate gives way to what somebody has chosen at the source.
        is_chosen = idea.triage and name in idea.triage.set_by_hand
        values[name] = getattr(idea.triage, name) if is_chosen else None
    return values


def _rating(item: Item) -> dict[str, Any]:
    return {"impact": item.impact, "size": item.size}


def _rated(idea: Idea, name: str, value: Any) -> Fields:
    """Returns the triage with one part set, or with no value left to a model again."""
    triage = idea.triage or Triage(extra={"by_hand": []})
    by_hand = set(triage.set_by_hand) - {name}
    if value:
        by_hand.add(name)
        triage = replace(triage, **{name: value})
    return {"triage": replace(triage, extra={**triage.extra, "by_hand": sorted(by_hand)}).to_json()}


def _stage(lane: object) -> object:
    """Groups the lanes in which an idea waits, since triage moves it between them."""
    return lane if lane in ("doing", *CLOSED) else "waiting"


def _may_move(idea: Idea, imported_state: object) -> bool:
    return _stage(idea.lane) == _stage(imported_state) and not claims.claim_of(idea)


def _moved(idea: Idea, item: Item, now: str) -> Fields:
    """Returns the fields that put an idea in the lane of its item's state."""
    state = state_of(item)
    if state in CLOSED:
        return {"status": state, "closed": item.closed or now}
    if state == "doing":
        return {"status": state, "started": item.started or now, "closed": None}
    triage = idea.triage or Triage(extra={"by_hand": []})
    if triage.at or "verdict" in triage.set_by_hand:
        # Where it waits was decided here.
        return {} if _stage(idea.lane) == "waiting" else edits.move(idea, "reopen", now)
    if state == "inbox":
        return {"status": state, "closed": None}
    triage = replace(triage, verdict="maybe" if state == "maybe" else "do")
    return {"status": "triaged", "closed": None, "triage": triage.to_json()}


def _merged(
    before: Mapping[str, Any], after: Mapping[str, Any], name: str, ours: Sequence[str]
) -> list[str]:
    """Returns our list with the additions and removals that were made at the source."""
    old, new = imported.strings(before.get(name)), imported.strings(after.get(name))
    return changes.merge_lists(old, new, list(ours))


def _notes(incoming: Incoming, overflow: str) -> Fields:
    """Returns a field for each comment, and for what did not fit into the text."""
    values: Fields = {}
    seen: Counter[str] = Counter()
    for position, comment in enumerate([Comment(overflow), *incoming.item.comments]):
        text = storable(parsing.normalize(comment.text)).strip()
        if not text:
            continue
        # A dated comment is the same one after it has been reworded at the source.
        identity = checksum(storable(f"{comment.author} {comment.at or text}"))
        seen[identity] += 1
        if comment.author:
            text = f"{storable(comment.author)}: {text}"
        for part, start in enumerate(range(0, len(text), IDEA_CHARACTERS)):
            # Notes of one time are in the order of their uids.
            order = "" if comment.at else f"{position:04}-"
            uid = f"{order}{identity}-{seen[identity]}-{part:02}"
            piece = text[start : start + IDEA_CHARACTERS]
            values[NOTE_FIELD + uid] = {"at": comment.at or incoming.created, "text": piece}
    return values
