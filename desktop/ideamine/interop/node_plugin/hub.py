"""Syncing with the Node plugin's hub, which has no history, only records, and gives the numbers.

We keep each record as the hub last had it. What differs from that there is theirs to bring in, and
what differs here is ours to send. So a reply that is lost costs nothing: the next look shows it.
"""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from sqlite3 import Connection
from typing import Any

from ideamine.base.secrets import masked
from ideamine.ideas import table
from ideamine.ideas.editor import Editor
from ideamine.ideas.model import NOTE_FIELD, Fields, Idea
from ideamine.interop.node_plugin.merging import fields_of
from ideamine.interop.node_plugin.records import IdeasFile, Record, derived_uid
from ideamine.sync import link, node_links

_MOST_REQUESTS = 100
_MOST_BYTES = 500_000
_PATCHED = ("text", "title", "tags", "project", "status")
_RATING = ("verdict", "impact", "size", "model", "why", "brief")
_SHARED = (*_PATCHED, "triage", "started", "closed")


@dataclass(frozen=True)
class Batch:
    requests: list[dict[str, Any]]
    edited: dict[str, int]
    """By uid, the last change that the requests, if any are needed, account for."""


def absorb(editor: Editor, file: IdeasFile) -> None:
    """Bring in the hub's archive."""
    db, known = editor.db, link.read(editor.db)
    hub, rev = str(file.other_keys.get("uid")), f"{file.rev:015}"
    if (hub, rev) == (known.cursor, known.head):
        return
    if hub != known.cursor or rev < known.head or _has_gone_back(db, file):
        link.start_over(db, known.url, is_node_hub=True)
    links = _links(db)
    uids = {(record.id, record.created): uid for uid, record in links.items()}
    strangers = node_links.unlinked_by_text(db)
    for record in file.records:
        uid = uids.pop((record.id, record.created), None)
        if uid is None or links[uid] != record:
            _take(editor, record, uid or _own_uid(db, record, strangers), links.get(uid or ""))
    for uid in uids.values():
        node_links.remove(db, uid)
        is_from_after_a_backup = (links[uid].id or 0) >= file.next_id
        if (idea := table.by_uid(db, uid)) and not (idea.removed or is_from_after_a_backup):
            editor.edit(idea, {"removed": editor.time_after(idea)})
    table.reserve_numbers_below(db, file.next_id)
    _make_way(editor)
    # What came from the hub need not go back.
    node_links.mark_action_sent(db, editor.action)
    link.update(db, cursor=hub, head=rev)


def _has_gone_back(db: Connection, file: IdeasFile) -> bool:
    """A restored hub may have passed its old revision since. But it never reuses a number."""
    before = {record.id: record for record in _links(db).values()}
    return any(
        known.created != record.created or (record.updated or "") < (known.updated or "")
        for record in file.records
        if (known := before.get(record.id))
    )


def next_batch(db: Connection) -> Batch:
    links, holder = _links(db), link.read(db).holder
    requests: list[dict[str, Any]] = []
    edited = {}
    for uid, seq in node_links.ideas_to_send(db):
        needed = list(_requests(table.by_uid(db, uid), links.get(uid)))
        together = [*requests, *needed]
        if requests and (len(together) > _MOST_REQUESTS or len(json.dumps(together)) > _MOST_BYTES):
            break
        requests += [
            r | {"oid": derived_uid(holder, uid, seq, json.dumps(r), at)}
            for at, r in enumerate(needed)
        ]
        if uid in links or not needed:  # A new idea has the rest to send, once it has its number.
            edited[uid] = seq
    return Batch(requests, edited)


def mark_sent(db: Connection, batch: Batch) -> None:
    node_links.mark_sent(db, batch.edited)


def _requests(idea: Idea | None, base: Record | None) -> Iterator[dict[str, Any]]:
    if idea is None or idea.removed:
        yield from [{"op": "remove", "ids": [base.id]}] if base else ()
    elif base is None:
        origin = {name: getattr(idea, name) for name in ("source", "project", "session", "host")}
        yield {"op": "add", "texts": [idea.text], "tags": list(idea.tags), **origin}
    else:
        ours, theirs = idea.to_fields(), fields_of(base, idea, idea.updated)
        rating = {key: (ours.get("triage") or {}).get(key) for key in _RATING}
        if is_rated := idea.triage and rating != {
            k: (theirs.get("triage") or {}).get(k) for k in _RATING
        }:
            verdict = {"id": base.id, "title": idea.title, **rating}
            yield {
                "op": "triage",
                "verdicts": [verdict],
                "by": idea.triage and idea.triage.by,
                "projects": [],
            }
        patch = {
            name: ours.get(name) or "" for name in _PATCHED if ours.get(name) != theirs.get(name)
        }
        if "tags" in patch:
            patch["tags"] = list(idea.tags)
        if "text" in patch or is_rated:  # Or the hub would derive these anew.
            patch |= {"title": idea.title}
        if is_rated and base.status == "inbox":
            patch |= {"status": idea.status}
        yield from [{"op": "update", "id": base.id, "patch": patch}] if patch else ()
        missing = Counter(note.text for note in idea.notes) - Counter(
            note.text for note in base.notes
        )
        # That hub cannot change a note, and would get our masked one as a second.
        missing -= Counter(masked(n.text) for n in base.notes if masked(n.text) != n.text)
        for text in missing.elements():
            yield {"op": "update", "id": base.id, "patch": {"note": text}}


def _take(editor: Editor, record: Record, uid: str, base: Record | None) -> None:
    db, idea = editor.db, table.by_uid(editor.db, uid)
    node_links.put(db, uid, record.id, record.model_dump_json())
    if idea is None:
        if not table.is_purged(db, uid):
            values = fields_of(record, None, editor.now) | {
                "number": record.id,
                "created": record.created,
            }
            editor.create(uid, values, at=record.updated)
        return
    theirs = fields_of(record, idea, editor.now)
    if base:
        before, ours = fields_of(base, idea, editor.now), idea.to_fields()
        news = {name: theirs.get(name) for name in _SHARED if theirs.get(name) != before.get(name)}
        is_edited = node_links.has_unsent_changes(db, uid)
        # Ours reaches the hub last, and so wins there. Theirs stays in the history.
        rivals = {n: ours.get(n) for n in news if is_edited and ours.get(n) != before.get(n)}
    else:
        is_later_there = record.identity == uid and (record.updated or "") > idea.updated
        news, rivals = {name: theirs.get(name) for name in _SHARED if is_later_there}, {}
    idea = editor.edit(editor.edit(idea, news | _new_notes(theirs, idea)), rivals)
    if record.id != idea.number:
        link.note_renumbered(db, [editor.renumber(idea, record.id)])


def _new_notes(theirs: Fields, idea: Idea) -> Fields:
    """By their text, since the hub dates each note anew."""
    ours = Counter(note.text for note in idea.notes)
    notes: Fields = {}
    for name, note in theirs.items():
        if name.startswith(NOTE_FIELD):
            ours[note["text"]] -= 1
            notes |= {name: note} if ours[note["text"]] < 0 else {}
    return notes


def _own_uid(db: Connection, record: Record, strangers: dict[str, list[str]]) -> str:
    """Of the idea here that a new record stands for: a copy of it, or one that we have sent."""
    alike = strangers.get(record.text, [])
    is_linked = node_links.is_linked(db, record.identity)
    if record.identity in alike:
        alike.remove(record.identity)
    elif alike and (is_linked or not table.by_uid(db, record.identity)):
        return alike.pop(0)
    return record.identity


def _make_way(editor: Editor) -> None:
    """An idea that the hub does not have yet gives up a number that the hub has used."""
    in_the_way = table.by_uids(editor.db, node_links.with_a_taken_number(editor.db))
    link.note_renumbered(editor.db, [editor.renumber(idea) for idea in in_the_way])


def _links(db: Connection) -> dict[str, Record]:
    rows = node_links.records(db).items()
    return {uid: Record.model_validate_json(record) for uid, record in rows}
