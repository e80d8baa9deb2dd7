"""The history of every idea. An idea is what its changes add up to, in one fixed order."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from sqlite3 import Connection, Row
from typing import Any, Literal

from ideamine.base.caller import USER
from ideamine.ideas import parsing, table
from ideamine.ideas.model import NOTE_FIELD, Fields, Idea
from ideamine.store import feed, meta

FEED_KIND = "idea"
PROJECT_CHOSEN = "project_chosen"
"""Marks a creation. It is in the history only, and no field of the idea."""
SCRUB_DUE = "scrub_due"
"""Names the last purge until its text is out of every file, so that a crash cannot skip that."""

_COLUMNS = ("id", "action", "verb", "kind", "idea", "device", "actor", "at", "base")


def reconciled(name: str, old: Any, new: Any, current: Any, verb: str) -> Any:
    """The later change, from `old` to `new`, finds `current`. It wins, but for these cases."""
    if name == "tags":
        dropped = set(old or ()) - set(new or ())
        added = [tag for tag in new or () if tag not in (old or ())]
        return list(dict.fromkeys(tag for tag in [*(current or ()), *added] if tag not in dropped))
    if name == "extra":
        old, new = old or {}, new or {}
        changed = {key: new.get(key) for key in {**old, **new} if new.get(key) != old.get(key)}
        both = (current or {}) | changed
        return {k: v for k, v in both.items() if k not in changed or k in new} or None
    if name == "triage" and new and current:
        return _both_ratings(old or {}, new, current, is_by_model=verb == "triage")
    # What a user did stays, also where a model elsewhere had not heard of it.
    return current if verb == "triage" and name not in ("triage", "dup_of") else new


def _both_ratings(
    old: dict[str, Any], new: dict[str, Any], current: dict[str, Any], *, is_by_model: bool
) -> dict[str, Any]:
    ours, theirs = _by_hand(current), _by_hand(new)
    if is_by_model:
        taken = {key: value for key, value in new.items() if key not in ours}
    else:
        # A first rating by hand is filled up with defaults, which nobody chose.
        changed = [key for key in new if new[key] != old.get(key)] if old or not theirs else theirs
        taken = {key: new[key] for key in changed if key in new}
    by_hand = sorted({*ours, *theirs})
    return current | taken | ({"by_hand": by_hand} if by_hand else {})


def _by_hand(rating: dict[str, Any]) -> list[str]:
    marked = rating.get("by_hand")
    return [key for key in marked if isinstance(key, str)] if isinstance(marked, list) else []


@dataclass(frozen=True, slots=True, kw_only=True)
class Change:
    id: str
    action: str
    """Shared by all the changes of one request: they apply once and are undone together."""
    verb: str
    kind: Literal["create", "edit", "purge"]
    idea: str
    device: str
    actor: str
    at: str
    base: int
    """The revision of the idea that its author saw."""
    fields: Mapping[str, tuple[Any, Any]]
    """The old and the new value of each field. Empty once the idea is purged."""


def replay(history: Iterable[Change]) -> Idea:
    """The same changes give the same idea, in whatever order they arrived.

    A change follows every change that its author had seen, whatever the clocks say. Time only
    decides between changes that were made unaware of each other.
    """
    ordered = sorted(history, key=lambda change: (change.base, change.at, change.id))
    values: Fields = {}
    for change in ordered:
        if change.kind == "create" and change.fields:
            # Two archives took in the same record. The later version counts; all notes stay.
            values = {name: value for name, value in values.items() if name.startswith(NOTE_FIELD)}
        for name, (old, new) in change.fields.items():
            current = values.get(name)
            is_unaware = change.kind == "edit" and current != old
            values[name] = reconciled(name, old, new, current, change.verb) if is_unaware else new
    updated = max(change.at for change in ordered)
    return Idea.from_fields(ordered[0].idea, values, revision=ordered[-1].base + 1, updated=updated)


def append(db: Connection, change: Change, now: str, *, is_sent: bool = False) -> None:
    columns = (*_COLUMNS, "fields", "stored", "is_sent")
    fields = json.dumps(change.fields, ensure_ascii=False)
    db.execute(
        f"INSERT INTO changes ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})",
        (*(getattr(change, name) for name in _COLUMNS), fields, now, is_sent),
    )
    feed.append(db, FEED_KIND, change.idea)
    if change.kind == "purge":
        db.execute("UPDATE changes SET fields = '{}' WHERE idea = ?", (change.idea,))
        table.replace_with_tombstone(db, change.idea, change.at)
        meta.write(db, SCRUB_DUE, change.id)


def rewrite_fields(db: Connection, change: Change) -> None:
    fields = json.dumps(change.fields, ensure_ascii=False)
    db.execute("UPDATE changes SET fields = ? WHERE id = ?", (fields, change.id))


def is_applied(db: Connection, change_id: str) -> bool:
    return bool(db.execute("SELECT 1 FROM changes WHERE id = ?", (change_id,)).fetchone())


def of_idea(db: Connection, uid: str) -> list[Change]:
    return _where(db, "idea = ? ORDER BY seq", uid)


def _edited_by_hand(db: Connection, uid: str) -> list[Mapping[str, tuple[Any, Any]]]:
    """The fields of each edit that the user made to an idea."""
    return [c.fields for c in of_idea(db, uid) if c.actor == USER and c.verb == "update"]


def has_own_title(db: Connection, idea: Idea) -> bool:
    """Whether the user wrote the title. Then neither a new text nor a model replaces it."""
    written = [fields["title"][1] for fields in _edited_by_hand(db, idea.uid) if "title" in fields]
    return idea.title in written and idea.title != parsing.title_of(idea.text)


def has_own_project(db: Connection, idea: Idea) -> bool:
    """Whether the user named the project, rather than being in its folder at the time."""
    was_chosen = any(PROJECT_CHOSEN in change.fields for change in of_idea(db, idea.uid))
    return was_chosen or any("project" in fields for fields in _edited_by_hand(db, idea.uid))


def of_action(db: Connection, action: str) -> list[Change]:
    return _where(db, "action = ? ORDER BY seq", action)


def moves(db: Connection) -> dict[str, list[tuple[str, str, str]]]:
    """By uid, each change of status in order: when, from what, and to what."""
    query = """
        SELECT idea, at, json_extract(fields, '$.status[0]'), json_extract(fields, '$.status[1]')
        FROM changes WHERE kind = 'edit' AND json_extract(fields, '$.status') NOT NULL
        ORDER BY base, at, id
    """
    found: dict[str, list[tuple[str, str, str]]] = {}
    for uid, at, old, new in db.execute(query):
        found.setdefault(uid, []).append((at, old, new))
    return found


def merged_into(db: Connection, uids: Sequence[str]) -> list[int]:
    """The numbers of the ideas that a merge has given a copy of these."""
    query = """
        SELECT DISTINCT number FROM changes AS given JOIN changes AS taken USING (action)
        JOIN ideas ON uid = taken.idea
        WHERE given.idea IN (SELECT value FROM json_each(?)) AND given.verb = 'merge'
        AND taken.seq < given.seq
    """
    return [number for (number,) in db.execute(query, (json.dumps(uids),))]


def position(db: Connection) -> int:
    return int(db.execute("SELECT coalesce(max(seq), 0) FROM changes").fetchone()[0])


def after(db: Connection, seq: int) -> list[Change]:
    return _where(db, "seq > ? ORDER BY seq", seq)


def last_undoable(
    db: Connection, device: str, actor: str, *, idea: str | None, action: str | None
) -> list[Change]:
    """What is left of the actor's latest action, or of `action`; with `idea`, only its part."""
    condition = "NOT undone AND verb != 'undo' AND device = ? AND actor = ?"
    arguments = [device, actor]
    for column, wanted in (("idea", idea), ("action", action)):
        if wanted:
            condition += f" AND {column} = ?"
            arguments.append(wanted)
    latest = f"SELECT action FROM changes WHERE {condition} ORDER BY seq DESC LIMIT 1"
    return _where(db, f"{condition} AND action = ({latest}) ORDER BY seq", *arguments * 2)


def mark_undone(db: Connection, undone: Iterable[Change]) -> None:
    db.executemany("UPDATE changes SET undone = 1 WHERE id = ?", [(c.id,) for c in undone])


def from_row(row: Row) -> Change:
    return Change(
        **{name: row[name] for name in _COLUMNS},
        fields={name: (old, new) for name, (old, new) in json.loads(row["fields"]).items()},
    )


def _where(db: Connection, condition: str, *arguments: object) -> list[Change]:
    return list(map(from_row, db.execute(f"SELECT * FROM changes WHERE {condition}", arguments)))


def overwritten(history: Iterable[Change]) -> dict[str, str]:
    """The title and the text that the last edit of each replaced unawares."""
    values: dict[str, str] = {}
    lost: dict[str, str] = {}
    for change in sorted(history, key=lambda change: (change.base, change.at, change.id)):
        for name in ("title", "text"):
            if name not in change.fields:
                continue
            old, new = change.fields[name]
            is_unaware = change.kind == "edit" and values.get(name, old) != old
            if is_unaware and change.verb == "triage":
                continue  # A model never overrides the user, so this changed nothing.
            lost.pop(name, None)
            if is_unaware and values[name] != new:
                lost[name] = values[name]
            values[name] = new
    if "text" in lost and lost.get("title") == parsing.title_of(lost["text"]):
        del lost["title"]  # It only followed from that text.
    return lost


def last_edits(db: Connection) -> Iterable[tuple[str, str, str, str]]:
    """Returns a row for each edited field: the idea's uid and `updated`, the field, and when."""
    query = """
        SELECT uid, updated, field.key, max(changes.at)
        FROM changes JOIN ideas ON uid = changes.idea, json_each(fields) AS field
        WHERE kind = 'edit' AND lane != 'removed' GROUP BY uid, field.key
    """
    return db.execute(query)
