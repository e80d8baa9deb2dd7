"""Keeps the numbers in notes and triages current, and tells which idea a number once meant.

A text is corrected by an ordinary change, so the correction reaches every copy of the idea. Two
machines that both make it arrive at the same text.
"""

import json
import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from sqlite3 import Connection

from ideamine.base.caller import new_id
from ideamine.ideas import changes, references, table
from ideamine.ideas.editor import SYSTEM, Editor, just_after
from ideamine.ideas.model import NOTE_FIELD, Fields, Idea, Note
from ideamine.ideas.references import Record

# Word for word as in the index `changes_by_former_number`, or SQLite could not use that.
_FORMER_NUMBER = "json_extract(fields, '$.number[0]')"
_RENUMBERS = f"kind = 'edit' AND {_FORMER_NUMBER} NOT NULL"
# How the notes begin in which release 1.0.0 named ideas, without `refs`.
_NOTE_OF_1_0 = re.compile(r"Planned as #[\d#, …]+|(?:From the plan for|Merged from) #\d+")


def follow(editor: Editor, since: int) -> dict[int, int]:
    """Corrects the references that the changes after position `since` have made outdated.

    Returns the new number, by the old one, of each idea that this machine has known by that.
    """
    db = editor.db
    # A text can also arrive with a number that has changed already.
    # Without an index, SQLite reads only the rows after `since`.
    query = """
        SELECT DISTINCT idea FROM changes NOT INDEXED
        WHERE seq > ? AND instr(fields, '#') AND (instr(fields, ?) OR instr(fields, '"triage"'))
    """
    uids = [uid for (uid,) in db.execute(query, (since, f'"{NOTE_FIELD}'))]
    query = f"""
        SELECT idea, {_FORMER_NUMBER} FROM changes NOT INDEXED
        WHERE seq > ? AND {_RENUMBERS} ORDER BY seq
    """
    renumbered = db.execute(query, (since,)).fetchall()
    if renumbered:
        uids += _ideas_naming(db, {old for _, old in renumbered})
    if uids:
        _correct(editor, uids)

    moves: dict[int, int] = {}
    # Reversed, so that an idea that moved twice has the number from before both.
    for uid, old in dict(reversed(renumbered)).items():
        idea = table.by_uid(db, uid)
        if idea and idea.number != old and _was_known_as(db, uid, old, since):
            moves[old] = idea.number
    return moves


def follow_all(editor: Editor) -> None:
    """Corrects the references to every idea that has ever been renumbered."""
    query = f"SELECT {_FORMER_NUMBER} FROM changes WHERE {_RENUMBERS}"
    _correct(editor, _ideas_naming(editor.db, {old for (old,) in editor.db.execute(query)}))


def numbered_at(db: Connection, number: int, time: str) -> list[Idea]:
    """Returns the ideas that had a number at a time, the one that this machine had first on top.

    There are several if machines had given out the same number. Times count to the second.
    """
    query = f"""
        SELECT uid FROM ideas
        WHERE substr(created, 1, 19) <= :time AND (number = :number OR uid IN (
            SELECT idea FROM changes
            WHERE {_RENUMBERS} AND {_FORMER_NUMBER} = :number AND stored >= :time
        )) ORDER BY +rowid
    """
    rows = db.execute(query, {"number": number, "time": time[:19]})
    return table.by_uids(db, [uid for (uid,) in rows])


def numbers_since(db: Connection, idea: Idea, time: str) -> set[int]:
    """Returns the numbers that an idea has had on this machine since a time."""
    query = f"SELECT {_FORMER_NUMBER} FROM changes WHERE idea = ? AND {_RENUMBERS} AND stored >= ?"
    return {idea.number, *(old for (old,) in db.execute(query, (idea.uid, time)))}


def _ideas_naming(db: Connection, numbers: Collection[int]) -> list[str]:
    """Returns the uids of the ideas whose notes or triage have one of these numbers."""
    query = """
        SELECT idea, text FROM notes WHERE instr(text, '#')
        UNION ALL SELECT uid, coalesce(json_extract(triage, '$.why'), '') || ' '
            || coalesce(json_extract(triage, '$.brief'), '')
        FROM ideas WHERE instr(triage, '#')
    """
    return [
        uid
        for uid, text in db.execute(query)
        if any(number in numbers for number in references.numbers_in(text))
    ]


def _correct(editor: Editor, uids: list[str]) -> None:
    """Gives each reference in these ideas its current number. Undo passes over the changes."""
    db = editor.db
    system_editor = replace(editor, action=new_id(), verb=changes.RENUMBER_VERB, actor=SYSTEM)
    for idea in table.by_uids(db, uids):
        records = {NOTE_FIELD + note.uid: _note_record(db, idea, note) for note in idea.notes}
        if idea.triage:
            records["triage"] = _triage_record(db, idea, idea.triage.to_json())
        values: Fields = {}
        for name, record in records.items():
            numbers = _numbers_of(db, references.uids_in(record).values())
            corrected = references.with_numbers(record, numbers)
            if corrected != record:
                values[name] = corrected
        if values:
            # It is no news, so the idea does not count as changed today.
            system_editor.edit(idea, values, at=just_after(idea))


def _note_record(db: Connection, idea: Idea, note: Note) -> Record:
    """Returns a note with its references. One of 1.0.0 names the other ideas of its action."""
    record = note.to_json()
    start = _NOTE_OF_1_0.match(note.text)
    if references.KEY in record or not start:
        return record
    history = changes.for_idea(db, idea.uid)
    action = next((each.action for each in history if NOTE_FIELD + note.uid in each.fields), "")
    others = {change.idea for change in changes.for_action(db, action)} - {idea.uid}
    bound = references.bound({"text": start[0]}, _by_every_number(db, others))
    return bound | record


def _triage_record(db: Connection, idea: Idea, record: Record) -> Record:
    """Returns a triage with its references. One of another program can only name the original."""
    if references.KEY in record or not idea.dup_of:
        return record
    return references.bound(record, _by_every_number(db, [idea.dup_of]))


def _by_every_number(db: Connection, uids: Iterable[str]) -> dict[int, str]:
    """Returns these uids by the numbers that their ideas have had. An idea's first one wins."""
    query = """
        SELECT json_extract(fields, '$.number[1]') AS number, idea FROM changes
        WHERE idea IN (SELECT value FROM json_each(?)) AND number NOT NULL ORDER BY base DESC
    """
    return dict(db.execute(query, (json.dumps(list(uids)),)).fetchall())


def _numbers_of(db: Connection, uids: Collection[str]) -> dict[str, int]:
    if not uids:
        return {}
    query = "SELECT uid, number FROM ideas WHERE uid IN (SELECT value FROM json_each(?))"
    return dict(db.execute(query, (json.dumps(list(uids)),)).fetchall())


def _was_known_as(db: Connection, uid: str, number: int, since: int) -> bool:
    """Returns whether an idea was here at position `since`, and before any other of its number."""
    query = """
        SELECT 1 FROM ideas WHERE uid = :uid
        AND EXISTS (SELECT 1 FROM changes WHERE idea = :uid AND seq <= :since)
        AND NOT EXISTS (
            SELECT 1 FROM ideas AS other WHERE other.number = :number AND other.rowid < ideas.rowid
            AND NOT EXISTS (
                SELECT 1 FROM changes WHERE idea = other.uid AND seq > :since
                AND json_extract(fields, '$.number') NOT NULL
            )
        )
    """
    return bool(db.execute(query, {"uid": uid, "number": number, "since": since}).fetchone())
