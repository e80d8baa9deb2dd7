"""Merges a file like ideas.json into the archive, by turning the differences into changes."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import timedelta
from sqlite3 import Connection

from ideamine.base.clock import shift_time
from ideamine.base.secrets import masked_data
from ideamine.ideas import changes, edits, parsing, table
from ideamine.ideas.changes import Change
from ideamine.ideas.editor import Editor, Renumbering
from ideamine.ideas.model import NOTE_FIELD, Fields, Idea, Triage
from ideamine.interop.node_plugin.records import IdeasFile, Record, derived_uid

Editing = Callable[[], AbstractContextManager[Editor]]
"""Opens a write transaction, and gives an editor for it."""

# Between two transactions, a capture can get the write lock.
_RECORDS_PER_TRANSACTION = 200

# Any other field that a record lacks counts as cleared.
_NEVER_FROM_A_RECORD = {"number", "created", "removed", "restored"}

_COPIED_FIELDS = ("text", "status", "project", "source", "session", "host", "started", "closed")

VERSION = "updated"
"""The key, among an idea's times, of the `updated` of the version that they describe."""

# These go by the time of the status, or a mix of two moves could give an open idea an end.
_DECIDED_BY = {"started": "status", "closed": "status"}


@dataclass
class MergeResult:
    """What a merge did, counted in ideas."""

    added: int = 0
    changed: int = 0
    unchanged: int = 0
    removed: int = 0
    stay_removed: int = 0
    """Records of ideas that were removed here."""
    newer_here: list[int] = field(default_factory=list)
    """The numbers of ideas in which a later change of ours was kept over the file's."""
    renumbered: list[Renumbering] = field(default_factory=list)


def merge(file: IdeasFile, editing: Editing, *, requested: bool) -> MergeResult:
    """Merges a file's records and removals into the archive.

    It commits in batches, so that captures go on. Merging again after a crash does the rest.

    A file that the user `requested` says what they want. One that we merely found may come from a
    writer who has not seen our latest changes.
    """
    merger = _Merger(file, requested)
    with editing() as editor:
        table.reserve_numbers_below(editor.db, file.next_id)
        merger.apply_removals(editor)
    for start in range(0, len(file.records), _RECORDS_PER_TRANSACTION):
        if start:
            time.sleep(0.01)  # Writers in other processes only get the lock if they find it free.
        batch = file.records[start : start + _RECORDS_PER_TRANSACTION]
        with editing() as editor:
            numbers = [merger.merge_record(editor, record) for record in batch]
            merger.result.renumbered += editor.settle_numbers(filter(None, numbers))
    return merger.result


class _Merger:
    """Applies one file, record by record, and counts what it does in `result`."""

    def __init__(self, file: IdeasFile, requested: bool) -> None:
        self.result = MergeResult()
        self._requested = requested
        self._file = file
        # By number. Reversed, so that the first of two records with one number wins.
        self._uids = {record.id: record.identity for record in reversed(file.records)}

    def apply_removals(self, editor: Editor) -> None:
        """Removes or purges the ideas that the file lists as such, unless restored here since."""
        for idea in table.by_uids(editor.db, list(self._file.removals)):
            removal = self._file.removals[idea.uid]
            if removal.purged:
                editor.purge(idea)
            elif not idea.removed and removal.at > (idea.restored or ""):
                editor.edit(idea, {"removed": removal.at}, at=max(removal.at, idea.updated))
            else:
                continue
            self.result.removed += 1

    def merge_record(self, editor: Editor, record: Record) -> int | None:
        """Merges one record. Returns the number that it gave an idea, which may now clash."""
        idea = table.by_uid(editor.db, record.identity) or _find_by_number(editor, record)
        # An idea that we have never had.
        if idea is None and not table.is_purged(editor.db, record.identity):
            values = self._fields(editor, record, None)
            values |= {"number": record.id, "created": record.created, "restored": record.restored}
            editor.create(record.identity, values, at=record.updated or record.created)
            self.result.added += 1
            return record.id
        # Importing a file again, after an undo, brings its ideas back.
        if idea and idea.removed and self._requested and _import_was_undone(editor, idea):
            idea = editor.edit(idea, edits.restore(editor.time_after(idea)))
            self._apply_manual_edits(editor, record, idea)
            self.result.added += 1
            return None
        # Purged here, or removed here and not restored there since.
        if idea is None or (idea.removed and idea.removed >= (record.restored or "")):
            self.result.stay_removed += 1
            return None

        if record.updated and record.updated > idea.updated:
            edited = self._apply_later_version(editor, record, idea)
        else:
            edited = self._apply_manual_edits(editor, record, idea)
        if edited.to_fields() != idea.to_fields():
            self.result.changed += 1
        elif idea.number not in self.result.newer_here[-1:]:
            self.result.unchanged += 1
        return edited.number if edited.number != idea.number else None

    def _apply_later_version(self, editor: Editor, record: Record, idea: Idea) -> Idea:
        """Applies a record that is newer than ours, except the fields that we edited later."""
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
        return editor.edit(edited, {}, at=shift_time(edited.updated, timedelta(milliseconds=1)))

    def _edited_later_here(
        self, editor: Editor, record: Record, idea: Idea, values: Fields
    ) -> set[str]:
        """Returns the names among `values` that we edited after the file's writer did."""
        theirs = self._file.field_times.get(idea.uid, {})
        # Otherwise the record was last written by a program that keeps no such times.
        if theirs.get(VERSION) != record.updated:
            return set()
        return edited_later_here(values, changes.for_idea(editor.db, idea.uid), theirs)

    def _apply_manual_edits(self, editor: Editor, record: Record, idea: Idea) -> Idea:
        """Applies what was edited by hand in a record, as a three-way merge.

        A text editor leaves `updated` as it was, which tells us the version that was edited.
        """
        history = []
        if record.updated != idea.updated:
            history = changes.for_idea(editor.db, idea.uid)
        original = _version_of(record, history) if history else idea
        if not original:
            # Without the version that it started from, an edit cannot be told from old content.
            if self._differences(editor, record, idea):
                self.result.newer_here.append(idea.number)
            return idea

        base = original.to_fields()
        current = idea.to_fields()
        if self._requested:
            # What an earlier import brought was this file's own doing, and no rival edit.
            for change in history:
                if change.verb == "import" and change.at > original.updated:
                    for name, (_, value) in change.fields.items():
                        if current.get(name) == value:
                            base[name] = value

        wanted = self._manual_edits(editor, record, original)
        if "extra" in wanted and not _edit_the_same_key(original, wanted, base, current):
            merged = changes.merge_extra(
                dict(original.extra), wanted["extra"] or {}, dict(idea.extra)
            )
            wanted["extra"], base["extra"] = merged or None, current.get("extra")
        conflicts = {
            name
            for name, value in wanted.items()
            if current.get(name) not in (base.get(name), value)
        }
        if conflicts:
            self.result.newer_here.append(idea.number)
        return editor.edit(idea, {name: wanted[name] for name in wanted.keys() - conflicts})

    def _manual_edits(self, editor: Editor, record: Record, original: Idea) -> Fields:
        """Returns the fields that a record changes in the version that it started from."""
        values = self._differences(editor, record, original)
        if not record.updated:  # A record written by hand says nothing about what it leaves out.
            present = record.model_fields_set
            values = {name: value for name, value in values.items() if _record_key(name) in present}
        if not self._requested:
            values = _without_deleted_notes(values)
        if "text" in values and record.text.strip():
            following = edits.title_and_tags_for(original, record.text)
            # A title that was not taken from the old text is not taken from the new one.
            if not parsing.is_default_title(original.title, original.text):
                del following["title"]
            values = following | values
        return values

    def _differences(self, editor: Editor, record: Record, idea: Idea) -> Fields:
        """Returns the record's value, or None, for each field in which it differs from the idea."""
        current = idea.to_fields()
        values = dict.fromkeys(current.keys() - _NEVER_FROM_A_RECORD)
        values |= self._fields(editor, record, idea)
        # A record without a uid still has the number from before any renumbering.
        if record.uid and record.id and record.id != idea.number:
            same_number = table.by_number(editor.db, record.id)
            # Of two ideas with one number, the older keeps it.
            if not same_number or (same_number[0].created, same_number[0].uid) > (
                idea.created,
                idea.uid,
            ):
                values["number"] = record.id
        # A file from before a secret was masked must not bring it back.
        return {
            name: value
            for name, value in values.items()
            if value != current.get(name) and masked_data(value) != current.get(name)
        }

    def _fields(self, editor: Editor, record: Record, idea: Idea | None) -> Fields:
        """Returns a record's fields, with the number in `dup_of` resolved to a uid."""
        values = fields_of(record, idea, editor.now)
        extra = record.unknown_keys
        if record.dup_of and record.dup_of in self._uids:
            values["dup_of"] = self._uids[record.dup_of]
        elif record.dup_of and idea and record.dup_of == idea.dup_of_number:
            values["dup_of"] = idea.dup_of
        elif record.dup_of:
            extra["dup_of"] = record.dup_of  # It points at an idea that the file has lost.
        elif idea and idea.dup_of and not table.by_uid(editor.db, idea.dup_of):
            values["dup_of"] = idea.dup_of  # It is purged, so the record could not name it.
        return values | {"extra": extra or None}


def _version_of(record: Record, history: list[Change]) -> Idea | None:
    """Returns the idea as it was when the record was written, if we ever had that version."""
    written = record.updated or history[0].at
    if not any(change.at == written for change in history):
        return None
    return changes.replay(change for change in history if change.at <= written)


def _edit_the_same_key(original: Idea, wanted: Fields, base: Fields, current: Fields) -> bool:
    """Returns whether a record and we have given one key of `extra` different values."""
    theirs, unedited, ours = (values.get("extra") or {} for values in (wanted, base, current))
    edited = [
        key for key in {*original.extra, *theirs} if original.extra.get(key) != theirs.get(key)
    ]
    return any(ours.get(key) not in (unedited.get(key), theirs.get(key)) for key in edited)


def _record_key(field_name: str) -> str:
    """Returns the key of a record that holds a field."""
    return "notes" if field_name.startswith(NOTE_FIELD) else field_name


def _without_deleted_notes(values: Fields) -> Fields:
    return {
        name: value
        for name, value in values.items()
        if value is not None or not name.startswith(NOTE_FIELD)
    }


def _import_was_undone(editor: Editor, idea: Idea) -> bool:
    history = changes.for_idea(editor.db, idea.uid)
    return (history[0].verb, history[-1].verb) == ("import", "undo")


def _find_by_number(editor: Editor, record: Record) -> Idea | None:
    """Returns our idea for a record that lost its uid to a tool that drops unknown keys."""
    if record.uid or not record.id:
        return None
    same_number = table.by_number(editor.db, record.id)
    return next((idea for idea in same_number if idea.created == record.created), None)


def fields_of(record: Record, idea: Idea | None, now: str) -> Fields:
    """Returns a record's fields, except those that depend on the rest of the file.

    `idea` is our version of the same idea, if we have one.
    """
    values: Fields = {name: getattr(record, name) for name in _COPIED_FIELDS}
    # A record that was written by hand may leave the title and the tags to its text.
    values["title"] = record.title or parsing.title_of(record.text)
    if "tags" in record.model_fields_set:
        values["tags"] = parsing.tag_names(record.tags)
    else:
        values["tags"] = parsing.tags_in(record.text)
    if record.triage:
        values["triage"] = Triage.from_json(record.triage.model_dump()).to_json()
    values["extra"] = record.unknown_keys or None
    return values | _note_fields(record, idea, now)


def _note_fields(record: Record, idea: Idea | None, now: str) -> Fields:
    """Returns a field for each note. Notes have no id in the file, so they are paired with ours."""
    unpaired = list(idea.notes) if idea else []
    texts = {note.text for note in record.notes}
    values: Fields = {}
    for position, note in enumerate(record.notes):
        same = (ours for ours in unpaired if ours.text == note.text and note.at in (ours.at, None))
        reworded = (ours for ours in unpaired if ours.at == note.at and ours.text not in texts)
        if paired := next(same, None) or next(reworded, None):
            unpaired.remove(paired)
            uid = paired.uid
            at = note.at or paired.at
        else:
            # The position keeps the order of notes that were written in the same millisecond.
            uid = f"{position:04}-{derived_uid(note.at, note.text)}"
            at = note.at or now
        values[NOTE_FIELD + uid] = note.model_dump() | {"at": at}
    return values


def read_field_times(db: Connection) -> dict[str, dict[str, str]]:
    """Returns the time of the last edit, by uid and then by field.

    Notes are left out, since a later version deletes none.
    """
    times: dict[str, dict[str, str]] = defaultdict(dict)
    for uid, updated, name, at in changes.last_edits(db):
        times[uid][VERSION] = updated
        if not name.startswith(NOTE_FIELD):
            times[uid][name] = at
    return dict(times)


def edited_later_here(
    fields: Iterable[str], history: list[Change], theirs: Mapping[str, str]
) -> set[str]:
    """Returns the `fields` whose last edit in our `history` is later than the other machine's."""
    ours: dict[str, str] = {}
    for change in history:
        if change.kind == "edit":
            for name in change.fields:
                ours[name] = max(change.at, ours.get(name, ""))
    later = set()
    for name in fields:
        deciding = _DECIDED_BY.get(name, name)
        if not name.startswith(NOTE_FIELD) and ours.get(deciding, "") > theirs.get(deciding, ""):
            later.add(name)
    return later
