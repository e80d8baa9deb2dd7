"""Converts a record of ideas.json into the fields in which the archive edits an idea."""

from ideamine.ideas import parsing
from ideamine.ideas.model import NOTE_FIELD, Fields, Idea, Triage
from ideamine.interop.node_plugin.records import Record, derived_uid

_COPIED_FIELDS = ("text", "status", "project", "source", "session", "host", "started", "closed")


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
