"""Turns the differences between a file and the archive into ordinary changes."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import timedelta
from sqlite3 import Connection

from ideamine.base.clock import shifted
from ideamine.base.secrets import masked_data
from ideamine.ideas import changes, edits, parsing, table
from ideamine.ideas.changes import Change
from ideamine.ideas.editor import Editor, Renumbering
from ideamine.ideas.model import NOTE_FIELD, Fields, Idea, Triage
from ideamine.interop.node_plugin.records import IdeasFile, Record, derived_uid

VERSION = "updated"
"""Among an idea's times, the `updated` of the version that they describe."""

# A mix of two moves could give an open idea an end.
_GOES_WITH = {"started": "status", "closed": "status"}

Editing = Callable[[], AbstractContextManager[Editor]]

_BATCH = 200
_AS_THEY_ARE = ("text", "status", "project", "source", "session", "host", "started", "closed")
_NEVER_FROM_A_RECORD = {"number", "created", "removed", "restored"}


def field_times(db: Connection) -> dict[str, dict[str, str]]:
    """By uid, then by field. Notes are left out, since a later version deletes none."""
    times: dict[str, dict[str, str]] = defaultdict(dict)
    for uid, updated, name, at in changes.last_edits(db):
        times[uid][VERSION] = updated
        if not name.startswith(NOTE_FIELD):
            times[uid][name] = at
    return dict(times)


def edited_later_here(
    fields: Iterable[str], history: list[Change], theirs: Mapping[str, str]
) -> set[str]:
    """Those of `fields` whose last edit in our `history` is later than the other machine's."""
    ours: dict[str, str] = {}
    for change in history:
        if change.kind == "edit":
            ours |= {name: max(change.at, ours.get(name, "")) for name in change.fields}
    later = set()
    for name in fields:
        deciding = _GOES_WITH.get(name, name)
        if not name.startswith(NOTE_FIELD) and ours.get(deciding, "") > theirs.get(deciding, ""):
            later.add(name)
    return later


@dataclass
class Merged:
    added: int = 0
    changed: int = 0
    unchanged: int = 0
    removed: int = 0
    stay_removed: int = 0
    """Records of ideas that were removed here."""
    newer_here: list[int] = field(default_factory=list)
    """The numbers of ideas in which a later change of ours was kept over the file's."""
    renumbered: list[Renumbering] = field(default_factory=list)


def merge(file: IdeasFile, editing: Editing, *, requested: bool) -> Merged:
    """Commits in batches, so that captures go on. Merging again after a crash does the rest.

    A file that the user `requested` says what they want. One that we merely found may come from a
    writer who has not seen our latest changes.
    """
    merger = _Merger(file, requested)
    with editing() as editor:
        table.reserve_numbers_below(editor.db, file.next_id)
        merger.apply_removals(editor)
    for start in range(0, len(file.records), _BATCH):
        if start:
            time.sleep(0.01)  # Writers in other processes only get the lock if they find it free.
        batch = file.records[start : start + _BATCH]
        with editing() as editor:
            numbers = [merger.take(editor, record) for record in batch]
            merger.result.renumbered += editor.settle_numbers(filter(None, numbers))
    return merger.result


class _Merger:
    def __init__(self, file: IdeasFile, requested: bool) -> None:
        self.result = Merged()
        self._requested = requested
        self._file = file
        self._uids = {record.id: record.identity for record in reversed(file.records)}

    def apply_removals(self, editor: Editor) -> None:
        for idea in table.by_uids(editor.db, list(self._file.removals)):
            removal = self._file.removals[idea.uid]
            if removal.purged:
                editor.purge(idea)
            elif not idea.removed and removal.at > (idea.restored or ""):
                editor.edit(idea, {"removed": removal.at}, at=max(removal.at, idea.updated))
            else:
                continue
            self.result.removed += 1

    def take(self, editor: Editor, record: Record) -> int | None:
        """Gives the number that the record brought, which may now clash."""
        idea = table.by_uid(editor.db, record.identity) or _without_its_uid(editor, record)
        if idea is None and not table.is_purged(editor.db, record.identity):
            values = self._fields(editor, record, None)
            values |= {"number": record.id, "created": record.created, "restored": record.restored}
            editor.create(record.identity, values, at=record.updated or record.created)
            self.result.added += 1
            return record.id
        if idea and idea.removed and self._requested and _import_was_undone(editor, idea):
            idea = editor.edit(idea, edits.restore(editor.time_after(idea)))
            self._take_edits_by_hand(editor, record, idea)
            self.result.added += 1
            return None
        if idea is None or (idea.removed and idea.removed >= (record.restored or "")):
            self.result.stay_removed += 1
            return None
        if record.updated and record.updated > idea.updated:
            edited = self._take_later_version(editor, record, idea)
        else:
            edited = self._take_edits_by_hand(editor, record, idea)
        if edited.to_fields() != idea.to_fields():
            self.result.changed += 1
        elif idea.number not in self.result.newer_here[-1:]:
            self.result.unchanged += 1
        return edited.number if edited.number != idea.number else None

    def _take_later_version(self, editor: Editor, record: Record, idea: Idea) -> Idea:
        values = _without_deleted_notes(self._differences(editor, record, idea))
        if record.restored:
            values |= edits.restore(record.restored)
        kept = self._edited_later_here(editor, record, idea, values)
        taken = {name: value for name, value in values.items() if name not in kept}
        edited = editor.edit(idea, taken, at=record.updated)
        if not kept:
            return edited
        self.result.newer_here.append(idea.number)
        # The result is a version that the other machine lacks, and it takes only a later one.
        return editor.edit(edited, {}, at=shifted(edited.updated, timedelta(milliseconds=1)))

    def _edited_later_here(
        self, editor: Editor, record: Record, idea: Idea, values: Fields
    ) -> set[str]:
        theirs = self._file.field_times.get(idea.uid, {})
        # Otherwise the record was last written by a program that keeps no such times.
        if theirs.get(VERSION) != record.updated:
            return set()
        return edited_later_here(values, changes.of_idea(editor.db, idea.uid), theirs)

    def _take_edits_by_hand(self, editor: Editor, record: Record, idea: Idea) -> Idea:
        """An editor leaves `updated` as it was, which tells us the version that was edited."""
        history = changes.of_idea(editor.db, idea.uid) if record.updated != idea.updated else []
        if not (original := _version_of(record, history) if history else idea):
            if self._differences(editor, record, idea):
                self.result.newer_here.append(idea.number)
            return idea
        before, current = original.to_fields(), idea.to_fields()
        for change in history if self._requested else ():
            # What an earlier import brought was this file's own doing, and no rival edit.
            if change.verb == "import" and change.at > original.updated:
                before |= {k: new for k, (_, new) in change.fields.items() if current.get(k) == new}
        wanted = self._differences(editor, record, original)
        if not record.updated:  # A record in short says nothing about what it leaves out.
            wanted = {k: v for k, v in wanted.items() if _key_of(k) in record.model_fields_set}
        if not self._requested:
            wanted = _without_deleted_notes(wanted)
        if "text" in wanted and record.text.strip():
            wanted = edits.derived_from(original, record.text) | wanted
        clashes = {
            name for name, new in wanted.items() if current.get(name) not in (before.get(name), new)
        }
        if clashes:
            self.result.newer_here.append(idea.number)
        return editor.edit(idea, {name: wanted[name] for name in wanted.keys() - clashes})

    def _differences(self, editor: Editor, record: Record, idea: Idea) -> Fields:
        current = idea.to_fields()
        values = dict.fromkeys(current.keys() - _NEVER_FROM_A_RECORD)
        values |= self._fields(editor, record, idea)
        # A record without a uid still has the number from before any renumbering.
        if record.uid and record.id and record.id != idea.number:
            holders = table.by_number(editor.db, record.id)
            if not holders or (holders[0].created, holders[0].uid) > (idea.created, idea.uid):
                values["number"] = record.id
        # A file from before a secret was masked must not bring it back.
        return {
            name: value
            for name, value in values.items()
            if value != current.get(name) and masked_data(value) != current.get(name)
        }

    def _fields(self, editor: Editor, record: Record, idea: Idea | None) -> Fields:
        values = fields_of(record, idea, editor.now)
        extra = record.unknown_keys
        if record.dup_of and record.dup_of in self._uids:
            values["dup_of"] = self._uids[record.dup_of]
        elif record.dup_of and idea and record.dup_of == idea.dup_of_number:
            values["dup_of"] = idea.dup_of
        elif record.dup_of:
            extra["dup_of"] = record.dup_of  # It points at an idea that the file has lost.
        return values | {"extra": extra or None}


def fields_of(record: Record, idea: Idea | None, now: str) -> Fields:
    """All but what only the whole file can tell. `idea` is ours of the same, if we have it."""
    values: Fields = {name: getattr(record, name) for name in _AS_THEY_ARE}
    values["title"] = record.title or parsing.title_of(record.text)
    values["tags"] = parsing.tag_names(record.tags)
    if "tags" not in record.model_fields_set:
        values["tags"] = parsing.tags_in(record.text)
    if record.triage:
        values["triage"] = Triage.from_json(record.triage.model_dump()).to_json()
    values["extra"] = record.unknown_keys or None
    return values | _note_fields(record, idea, now)


def _version_of(record: Record, history: list[changes.Change]) -> Idea | None:
    """The idea as it was when the record was written, if we ever had that version."""
    written = record.updated or history[0].at
    if not any(change.at == written for change in history):
        return None
    return changes.replay(change for change in history if change.at <= written)


def _key_of(field_name: str) -> str:
    return "notes" if field_name.startswith(NOTE_FIELD) else field_name


def _without_deleted_notes(values: Fields) -> Fields:
    return {k: v for k, v in values.items() if v is not None or not k.startswith(NOTE_FIELD)}


def _import_was_undone(editor: Editor, idea: Idea) -> bool:
    history = changes.of_idea(editor.db, idea.uid)
    return (history[0].verb, history[-1].verb) == ("import", "undo")


def _without_its_uid(editor: Editor, record: Record) -> Idea | None:
    """An idea of ours whose record went through a tool that drops unknown keys."""
    if record.uid or not record.id:
        return None
    namesakes = table.by_number(editor.db, record.id)
    return next((idea for idea in namesakes if idea.created == record.created), None)


def _note_fields(record: Record, idea: Idea | None, now: str) -> Fields:
    """Notes have no key in the file, so they are paired with ours by time and text."""
    unpaired = list(idea.notes) if idea else []
    texts = {note.text for note in record.notes}
    values: Fields = {}
    for position, note in enumerate(record.notes):
        same = (n for n in unpaired if n.text == note.text and note.at in (n.at, None))
        reworded = (n for n in unpaired if n.at == note.at and n.text not in texts)
        if ours := next(same, None) or next(reworded, None):
            unpaired.remove(ours)
        # The position keeps the order of notes that were written in the same millisecond.
        uid = ours.uid if ours else f"{position:04}-{derived_uid(note.at, note.text)}"
        at = note.at or (ours.at if ours else now)
        values[NOTE_FIELD + uid] = note.model_dump() | {"at": at}
    return values
