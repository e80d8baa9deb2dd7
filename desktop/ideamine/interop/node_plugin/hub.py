"""Syncs with the Node plugin's hub, which keeps records but no history, and assigns the numbers.

We keep each record as the hub last had it. What differs from that on the hub is theirs to bring in,
and what differs here is ours to send. So a lost reply costs nothing: the next fetch shows it.
"""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from sqlite3 import Connection
from typing import Any

from ideamine.base.secrets import masked
from ideamine.ideas import claims, references, table
from ideamine.ideas.editor import Editor
from ideamine.ideas.model import NOTE_FIELD, Fields, Idea
from ideamine.interop.node_plugin.merging import fields_of
from ideamine.interop.node_plugin.records import IdeasFile, Record, derived_uid
from ideamine.store import meta
from ideamine.sync import link, node_links

# The limits of one batch. The requests for one idea are never split, so they may exceed them.
_MAX_REQUESTS = 100
_MAX_BYTES = 500_000
# The fields that the hub's `update` request can change.
_PATCH_FIELDS = ("text", "title", "tags", "project", "status")
_RATING_KEYS = ("verdict", "impact", "size", "model", "why", "brief")
# The fields in which a change on the hub is brought in. Notes are handled apart.
_SYNCED_FIELDS = (*_PATCH_FIELDS, "triage", "started", "closed")
# The meta key of the uids in the last batch, from its sending until the hub's answer.
_UNANSWERED = "unanswered by the hub"


@dataclass(frozen=True)
class Batch:
    """The requests to send to the hub in one call."""

    requests: list[dict[str, Any]]
    edited: dict[str, int]
    """By uid, the last change that the requests, if any are needed, account for."""


def apply_hub_changes(editor: Editor, file: IdeasFile) -> None:
    """Applies what has changed in the hub's archive since we last saw it."""
    db = editor.db
    # For this kind of hub, the link's cursor is the hub's id, and its head is the revision.
    last_seen = link.read(db)
    hub_id = str(file.other_keys.get("uid"))
    rev = f"{file.rev:015}"  # Padded, so that revisions compare as text.
    if (hub_id, rev) == (last_seen.cursor, last_seen.head):
        return
    if hub_id != last_seen.cursor or rev < last_seen.head or _was_restored(db, file):
        link.start_over(db, last_seen.url, is_node_hub=True)

    # The hub's records need not have uids, so they are known by number and time of creation.
    links = _linked_records(db)
    uids = {(record.id, record.created): uid for uid, record in links.items()}
    unlinked = node_links.unlinked_by_text(db)
    for record in file.records:
        uid = uids.pop((record.id, record.created), None)
        if uid is None:
            _apply_record(editor, record, _match_local_idea(db, record, unlinked), base=None)
        elif links[uid] != record:
            _apply_record(editor, record, uid, base=links[uid])

    # The records that are left over are gone from the hub.
    for uid in uids.values():
        node_links.remove(db, uid)
        # A number that the hub has yet to give was lost in a restore, and not removed by anyone.
        was_lost = (links[uid].id or 0) >= file.next_id
        idea = table.by_uid(db, uid)
        if idea and not (idea.removed or was_lost):
            editor.edit(idea, {"removed": editor.time_after(idea)})

    table.reserve_numbers_below(db, file.next_id)
    _free_taken_numbers(editor)
    # What came from the hub need not go back.
    node_links.mark_action_sent(db, editor.action)
    link.update(db, cursor=hub_id, head=rev)


def next_batch(db: Connection) -> Batch:
    """Returns the requests for as many of the ideas that changed here as fit in one call."""
    links = _linked_records(db)
    holder = link.read(db).holder
    requests: list[dict[str, Any]] = []
    edited = {}
    for uid, seq in node_links.ideas_to_send(db):
        needed = _requests_for(table.by_uid(db, uid), links.get(uid))
        together = [*requests, *needed]
        if requests and (len(together) > _MAX_REQUESTS or len(json.dumps(together)) > _MAX_BYTES):
            break
        for position, request in enumerate(needed):
            # A request that is sent again has the same id, so the hub applies it once.
            request_id = derived_uid(holder, uid, seq, json.dumps(request), position)
            requests.append(request | {"oid": request_id})
        if uid in links or not needed:  # A new idea has the rest to send, once it has its number.
            edited[uid] = seq
    return Batch(requests, edited)


def mark_sending(db: Connection, batch: Batch) -> None:
    """Records that the hub may have a batch, even if its answer never comes."""
    meta.write(db, _UNANSWERED, list(batch.edited))


def mark_sent(db: Connection, batch: Batch) -> None:
    """Records that the hub has received a batch."""
    node_links.mark_sent(db, batch.edited)
    meta.write(db, _UNANSWERED, [])


def _requests_for(idea: Idea | None, base: Record | None) -> list[dict[str, Any]]:
    """Returns the requests that turn `base`, the hub's record, into our idea."""
    if idea is None or idea.removed:
        return [{"op": "remove", "ids": [base.id]}] if base else []
    if base is None:
        origin = {name: getattr(idea, name) for name in ("source", "project", "session", "host")}
        return [{"op": "add", "texts": [idea.text], "tags": list(idea.tags), **origin}]
    return [*_edit_requests(idea, base), *_note_requests(idea, base)]


def _edit_requests(idea: Idea, base: Record) -> Iterator[dict[str, Any]]:
    ours = idea.to_fields()
    theirs = fields_of(base, idea, idea.updated)
    has_new_rating = False
    if idea.triage and _rating(ours) != _rating(theirs):
        has_new_rating = True
        verdict = {"id": base.id, "title": idea.title, **_rating(ours)}
        yield {"op": "triage", "verdicts": [verdict], "by": idea.triage.by, "projects": []}

    changed = [name for name in _PATCH_FIELDS if ours.get(name) != theirs.get(name)]
    patch = {name: ours.get(name) or "" for name in changed}
    if "tags" in patch:
        patch["tags"] = list(idea.tags)
    # These are sent even if they are unchanged, or the hub would derive them anew.
    if "text" in patch or has_new_rating:
        patch["title"] = idea.title
    if has_new_rating and base.status == "inbox":
        patch["status"] = idea.status
    if patch:
        yield {"op": "update", "id": base.id, "patch": patch}


def _rating(fields: Fields) -> dict[str, Any]:
    triage = fields.get("triage") or {}
    return {key: triage.get(key) for key in _RATING_KEYS}


def _note_requests(idea: Idea, base: Record) -> Iterator[dict[str, Any]]:
    their_texts = [_in_our_words(note.text, idea) for note in base.notes]
    missing = Counter(note.text for note in idea.notes) - Counter(their_texts)
    # That hub cannot change a note, and would get our masked one as a second.
    missing -= Counter(masked(text) for text in their_texts if masked(text) != text)
    for text in missing.elements():
        yield {"op": "update", "id": base.id, "patch": {"note": text}}


def _in_our_words(text: str, idea: Idea) -> str:
    """Returns the text of the hub's note as we have it, since that hub keeps outdated numbers."""
    if any(note.text == text for note in idea.notes):
        return text
    wording = references.without_numbers(text)
    for note in idea.notes:
        if references.KEY in note.extra and references.without_numbers(note.text) == wording:
            return note.text
    return text


def _was_restored(db: Connection, file: IdeasFile) -> bool:
    """Returns whether the hub's records show that it was restored from a backup.

    Its revision may have passed the old one since. But otherwise a hub never reuses a number, and
    a record never gets older.
    """
    last_seen = {record.id: record for record in _linked_records(db).values()}
    for record in file.records:
        before = last_seen.get(record.id)
        if not before:
            continue
        if before.created != record.created or (record.updated or "") < (before.updated or ""):
            return True
    return False


def _apply_record(editor: Editor, record: Record, uid: str, *, base: Record | None) -> None:
    """Creates or edits the idea `uid` from a record. `base` is the hub's previous version of it."""
    db = editor.db
    idea = table.by_uid(db, uid)
    node_links.put(db, uid, record.id, record.model_dump_json())
    if idea is None:
        if not table.is_purged(db, uid):
            values = fields_of(record, None, editor.now)
            values |= {"number": record.id, "created": record.created}
            editor.create(uid, values, at=record.updated)
        return

    theirs = fields_of(record, idea, editor.now)
    their_edits: Fields = {}
    our_edits: Fields = {}
    if base:
        before = fields_of(base, idea, editor.now)
        changed = [name for name in _SYNCED_FIELDS if theirs.get(name) != before.get(name)]
        their_edits = {name: theirs.get(name) for name in changed}
        if node_links.has_unsent_changes(db, uid):
            ours = idea.to_fields()
            our_edits = {
                name: ours.get(name) for name in changed if ours.get(name) != before.get(name)
            }
    elif record.identity == uid and (record.updated or "") > idea.updated:
        # With no common version to compare to, the later record wins whole.
        their_edits = {name: theirs.get(name) for name in _SYNCED_FIELDS}

    claim = _claim_after(editor, idea, record, base, has_unsent_move="status" in our_edits)
    idea = editor.edit(idea, their_edits | _new_notes(theirs, idea))
    # In a conflict ours reaches the hub last, and so wins there. Theirs stays in the history.
    idea = editor.edit(idea, our_edits)
    idea = editor.edit(idea, claim)
    if record.id != idea.number:
        link.record_renumbered(db, [editor.renumber(idea, record.id)])


def _claim_after(
    editor: Editor, idea: Idea, record: Record, base: Record | None, *, has_unsent_move: bool
) -> Fields:
    """Returns the field that gives an idea the claim that it should have after a record.

    That hub stores no claim. So the first machine to report a start keeps its own, and for the
    others, that start stands for a claim.
    """
    if base and record.status == "doing":
        if base.status == "doing":
            is_theirs = record.started != base.started
        else:
            may_have_arrived = idea.uid in (meta.read(editor.db, _UNANSWERED) or ())
            is_theirs = idea.status != "doing" or (has_unsent_move and not may_have_arrived)
        if is_theirs:
            return claims.assign(idea, claims.Claim("chat", "node hub", "another machine"))
    # The hub dates our start anew, which would pass for another stay in Doing.
    held = claims.claim_of(idea)
    return claims.assign(idea, held) if held else {}


def _new_notes(theirs: Fields, idea: Idea) -> Fields:
    """Returns the notes that the idea lacks, going by text, since the hub dates each anew."""
    ours = Counter(note.text for note in idea.notes)
    notes: Fields = {}
    for name, note in theirs.items():
        if name.startswith(NOTE_FIELD):
            text = _in_our_words(note["text"], idea)
            ours[text] -= 1
            if ours[text] < 0:
                notes[name] = note
    return notes


def _match_local_idea(db: Connection, record: Record, unlinked: dict[str, list[str]]) -> str:
    """Returns the uid for a record that is new on the hub.

    It may stand for an idea that is here already: a copy of it, or one that we have sent. That idea
    is then taken out of `unlinked`, which lists uids by text.
    """
    same_text = unlinked.get(record.text, [])
    is_linked = node_links.is_linked(db, record.identity)
    if record.identity in same_text:
        same_text.remove(record.identity)
    elif same_text and (is_linked or not table.by_uid(db, record.identity)):
        return same_text.pop(0)
    return record.identity


def _free_taken_numbers(editor: Editor) -> None:
    """Renumbers the ideas that the hub does not have yet, if it has used their numbers."""
    clashing = table.by_uids(editor.db, node_links.with_conflicting_number(editor.db))
    link.record_renumbered(editor.db, [editor.renumber(idea) for idea in clashing])


def _linked_records(db: Connection) -> dict[str, Record]:
    """Returns each record as the hub last had it, by the uid of our idea."""
    rows = node_links.records(db).items()
    return {uid: Record.model_validate_json(record) for uid, record in rows}
