"""Merges a duplicate into the idea that is kept, so that nothing that was decided on it is lost."""

from dataclasses import replace
from sqlite3 import Connection

from ideamine.ideas import changes, edits, parsing, references, table, waiting
from ideamine.ideas.editor import Editor
from ideamine.ideas.model import IMPORT_SOURCE, Fields, Idea, Triage

_RATINGS = ("impact", "size", "model")


def merge(editor: Editor, duplicate: Idea, kept: Idea) -> None:
    """Gives `kept` what the duplicate has and it lacks, and drops the duplicate."""
    now = editor.time_after(kept)
    edit = edits.PendingEdit(kept)
    edit.add(edits.absorb(kept, duplicate, now))
    edit.add(_title(editor.db, duplicate, kept))
    edit.add(_triage(duplicate, kept))
    edit.add(_waits(editor.db, duplicate, edit.idea, now))
    # `changes.merged_into` relies on the order of these two edits.
    kept = editor.edit(kept, edit.values)
    dropped = edits.move(duplicate, "dropped", editor.time_after(duplicate))
    editor.edit(duplicate, dropped | {"dup_of": kept.uid})
    _redirect_waits(replace(editor, verb=changes.REDIRECT_VERB), duplicate, kept)


def _title(db: Connection, duplicate: Idea, kept: Idea) -> Fields:
    """Returns the better title: the user's, else triage's, else the kept idea's first line."""
    if changes.has_own_title(db, kept):
        return {}
    # An imported idea is known by its title in the tool that it came from.
    has_none = parsing.is_default_title(kept.title, kept.text) and kept.source != IMPORT_SOURCE
    is_written = not parsing.is_default_title(duplicate.title, duplicate.text)
    if (has_none and is_written) or changes.has_own_title(db, duplicate):
        return {"title": duplicate.title}
    return {}


def _triage(duplicate: Idea, kept: Idea) -> Fields:
    """Returns the kept idea's triage, filled up from the duplicate's.

    An idea in the inbox takes the duplicate's place in the queue, but is never skipped for it.
    """
    theirs = duplicate.triage
    if not theirs:
        return {}
    ours = kept.triage or Triage(extra={"by_hand": []})
    taken = [name for name in _RATINGS if _is_rated(theirs, name) and not _is_rated(ours, name)]
    values = {name: getattr(theirs, name) for name in taken}
    if theirs.brief and not ours.brief:
        values["brief"] = theirs.brief
    is_queued = kept.lane == "inbox" and duplicate.lane in ("do", "maybe", "doing")
    if is_queued:
        values["verdict"] = "maybe" if duplicate.lane == "maybe" else "do"
        taken.append("verdict")
    if not values:
        return {}

    if not ours.at:
        values |= {"at": theirs.at, "by": theirs.by}
    # The reason for a skip is, as a rule, that it is a duplicate.
    if not ours.why and theirs.verdict == values.get("verdict", ours.verdict) != "skip":
        values["why"] = theirs.why
    by_hand = {*ours.set_by_hand, *(name for name in taken if name in theirs.set_by_hand)}
    extra = {**theirs.extra, **ours.extra, "by_hand": sorted(by_hand)}
    extra.pop(references.KEY, None)
    named = references.uids_in(theirs.to_json()) | references.uids_in(ours.to_json())
    triage = references.bound(replace(ours, **values, extra=extra).to_json(), named)
    return {"triage": triage, "status": "triaged" if is_queued else kept.status}


def _is_rated(triage: Triage, name: str) -> bool:
    """Returns whether somebody has chosen a rating. Queueing by hand only fills in defaults."""
    is_default = getattr(triage, name) == getattr(Triage(), name)
    return bool(triage.at or triage.brief) or name in triage.set_by_hand or not is_default


def _waits(db: Connection, duplicate: Idea, kept: Idea, now: str) -> Fields:
    """Returns the duplicate's snooze and the ideas that it waits on, where `kept` has none."""
    edit = edits.PendingEdit(kept)
    if duplicate.uid in kept.waits_on:
        edit.add(_waiting_on(kept, [uid for uid in kept.waits_on if uid != duplicate.uid]))
    if not waiting.blockers(db, edit.idea):
        awaited = [
            other.uid
            for other in table.by_uids(db, duplicate.waits_on)
            if not waiting.leads_to(db, other, kept)
        ]
        if awaited:
            edit.add(_waiting_on(edit.idea, [*edit.idea.waits_on, *awaited]))
    if waiting.is_snoozed(duplicate, now) and not waiting.is_snoozed(kept, now):
        edit.add(edits.with_extra(edit.idea, snoozed_until=duplicate.snoozed_until))
    return edit.values


def _redirect_waits(editor: Editor, duplicate: Idea, kept: Idea) -> None:
    """Has the ideas that wait on the duplicate wait on `kept`.

    Their wait ends instead if the duplicate was done, or if `kept` waits on them.
    """
    for idea in table.waiting_on(editor.db, duplicate.uid):
        if duplicate.lane == "done" or waiting.leads_to(editor.db, kept, idea):
            uids = [uid for uid in idea.waits_on if uid != duplicate.uid]
        else:
            uids = [kept.uid if uid == duplicate.uid else uid for uid in idea.waits_on]
        editor.edit(idea, _waiting_on(idea, uids))


def _waiting_on(idea: Idea, uids: list[str]) -> Fields:
    return edits.with_extra(idea, waits_on=list(dict.fromkeys(uids)))
