"""The history of ideas: the `changes` table, and the replay that turns a history into an idea.

Archives exchange changes, never ideas. Each one replays an idea's changes in the same order, so
all arrive at the same idea. Two changes are *concurrent* if neither author had seen the other's.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from sqlite3 import Connection, Row
from typing import Any, Literal

from ideamine.base.caller import USER
from ideamine.ideas import claims, parsing, table
from ideamine.ideas.model import ATTACHMENTS, NOTE_FIELD, PLACED, Fields, Idea, pictures_in
from ideamine.store import feed, meta

FEED_KIND = "idea"
"""The kind of the feed entries that name a changed idea."""
PROJECT_CHOSEN = "project_chosen"
"""A field of a creation whose project the user named. It is in the history only, not the idea."""
PIN_VERB = "pin"
"""The verb of a change that only keeps an idea in its place while another is moved past it."""
RENUMBER_VERB = "renumber"
"""The verb of a change that gives an idea another number, or corrects a reference to one."""
REDIRECT_VERB = "redirect"
"""The verb of a change by which an idea that waited on a duplicate waits on the kept one."""
SCRUB_DUE = "scrub_due"
"""A meta key that is set until purged text is out of every file, so a crash cannot skip that."""
PURGED_PICTURES = "purged_pictures"
"""A meta key with the ids of the purged ideas' pictures, until their files are deleted."""

# The keys of `extra` whose values are lists that two machines can both add to.
_MERGED_LISTS = ("waits_on", ATTACHMENTS)
# The attributes of a change that are stored as they are.
_COLUMNS = ("id", "action", "verb", "kind", "idea", "device", "actor", "at", "base")


@dataclass(frozen=True, slots=True, kw_only=True)
class Change:
    """One creation, edit or purge of one idea."""

    id: str
    action: str
    """Shared by all the changes of one request: they apply once and are undone together."""
    verb: str
    """What the request was, such as "add", "update" or "triage"."""
    kind: Literal["create", "edit", "purge"]
    idea: str
    device: str
    actor: str
    at: str
    base: int
    """The revision of the idea that its author saw."""
    fields: Mapping[str, tuple[Any, Any]]
    """The old and the new value of each field. Empty once the idea is purged."""


# Replaying a history


def replay(history: Iterable[Change]) -> Idea:
    """Returns the idea that its changes add up to, in whatever order they arrived."""
    ordered = _in_replay_order(history)
    values: Fields = {}
    for change in ordered:
        if change.kind == "create" and change.fields:
            # If two archives imported the same record, the later version counts. All notes stay.
            values = {name: value for name, value in values.items() if name.startswith(NOTE_FIELD)}
        for name, (old, new) in change.fields.items():
            if change.kind == "edit":
                values[name] = value_after(name, old, new, values.get(name), change.verb)
            else:
                values[name] = new
        # A move that was made before a claim was seen ends it too.
        values |= claims.drop_if_lapsed(values)
    updated = max(change.at for change in ordered)
    return Idea.from_fields(ordered[0].idea, values, revision=ordered[-1].base + 1, updated=updated)


def lost_to_conflicts(history: Iterable[Change]) -> dict[str, str]:
    """Returns the title and the text, by field name, that a concurrent edit has overwritten.

    A value is no longer reported once its field has been edited again.
    """
    values: dict[str, str] = {}
    lost: dict[str, str] = {}
    for change in _in_replay_order(history):
        for name in ("title", "text"):
            if name not in change.fields:
                continue
            old, new = change.fields[name]
            is_concurrent = change.kind == "edit" and values.get(name, old) != old
            if is_concurrent and change.verb == "triage":
                continue  # A model never overrides the user, so this changed nothing.
            lost.pop(name, None)
            if is_concurrent and values[name] != new:
                lost[name] = values[name]
            values[name] = new
    if "text" in lost and lost.get("title") == parsing.title_of(lost["text"]):
        del lost["title"]  # It only followed from that text.
    return lost


def _in_replay_order(history: Iterable[Change]) -> list[Change]:
    # By revision first, so that a change follows all that its author had seen, whatever the
    # clocks say. Time only decides between concurrent changes.
    return sorted(history, key=lambda change: (change.base, change.at, change.id))


def value_after(name: str, old: Any, new: Any, current: Any, verb: str) -> Any:
    """Returns a field's value after an edit from `old` to `new` has found `current` there.

    In a conflict the edit wins, except that tags, extra keys and triages are merged.
    """
    if current == old:
        return new
    if verb == RENUMBER_VERB and name != "number":
        return current  # It only corrected a text that has been replaced since.
    if name == "tags":
        return merge_lists(old or [], new or [], current or [])
    if name == "extra":
        if verb == PIN_VERB and (current or {}).get(PLACED) != (old or {}).get(PLACED):
            return current  # It was moved on purpose meanwhile.
        return merge_extra(old or {}, new or {}, current or {}) or None
    if name == "triage" and new and current:
        return _merge_triage(old or {}, new, current, is_by_model=verb == "triage")
    if verb == "triage" and name not in ("triage", "dup_of"):
        return current  # A model does not override an edit that it had not seen.
    return new


def merge_lists(old: list[Any], new: list[Any], current: list[Any]) -> list[Any]:
    """Applies to `current` the additions and removals that lead from `old` to `new`."""
    kept = [item for item in current if item in new or item not in old]
    return kept + [item for item in new if item not in old and item not in kept]


def merge_extra(
    old: dict[str, Any], new: dict[str, Any], current: dict[str, Any]
) -> dict[str, Any]:
    """Applies to `current` the keys that were set or deleted between `old` and `new`."""
    merged = dict(current)
    for key in old | new:
        if new.get(key) == old.get(key):
            continue
        if is_merged_list(key, old, new, current):
            merged[key] = merge_lists(old.get(key, []), new.get(key, []), current.get(key, []))
            if not merged[key]:
                del merged[key]
        elif key in new:
            merged[key] = new[key]
        else:
            merged.pop(key, None)
    return merged


def is_merged_list(key: str, *extras: dict[str, Any]) -> bool:
    """Returns whether changes to a key of `extra` are merged item by item."""
    return key in _MERGED_LISTS and all(isinstance(extra.get(key, []), list) for extra in extras)


def _merge_triage(
    old: dict[str, Any], new: dict[str, Any], current: dict[str, Any], *, is_by_model: bool
) -> dict[str, Any]:
    """Applies a change of the triage to `current`. A model leaves alone what the user set."""
    current_by_hand = _keys_set_by_hand(current)
    new_by_hand = _keys_set_by_hand(new)
    if is_by_model:
        keys = [key for key in new if key not in current_by_hand]
    elif new_by_hand and not old:
        # A first rating by hand is filled up with defaults, which nobody chose.
        keys = [key for key in new_by_hand if key in new]
    else:
        keys = [key for key in new if new[key] != old.get(key)]
    merged = current | {key: new[key] for key in keys}
    if current_by_hand or new_by_hand:
        merged["by_hand"] = sorted({*current_by_hand, *new_by_hand})
    return merged


def _keys_set_by_hand(triage: dict[str, Any]) -> list[str]:
    marked = triage.get("by_hand")
    if not isinstance(marked, list):
        return []
    return [key for key in marked if isinstance(key, str)]


# Writing the table


def append(db: Connection, change: Change, now: str, *, is_sent: bool = False) -> None:
    """Stores a change and announces it on the feed. `is_sent` says that the hub has it already.

    A purge also erases the idea and the fields of all its changes. For any other kind, the caller
    saves the idea.
    """
    columns = (*_COLUMNS, "fields", "stored", "is_sent")
    fields = json.dumps(change.fields, ensure_ascii=False)
    db.execute(
        f"INSERT INTO changes ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})",
        (*(getattr(change, name) for name in _COLUMNS), fields, now, is_sent),
    )
    feed.append(db, FEED_KIND, change.idea)
    if change.kind == "purge":
        _record_purged_pictures(db, change.idea)
        db.execute("UPDATE changes SET fields = '{}' WHERE idea = ?", (change.idea,))
        table.replace_with_tombstone(db, change.idea, change.at)
        meta.write(db, SCRUB_DUE, change.id)


def _record_purged_pictures(db: Connection, uid: str) -> None:
    """Notes every picture that an idea has ever had, before its history is erased."""
    ids = {
        picture.id
        for change in _select(db, "idea = ? AND instr(fields, ?)", uid, f'"{ATTACHMENTS}"')
        for extra in change.fields.get("extra", ())
        for picture in pictures_in((extra or {}).get(ATTACHMENTS))
    }
    if ids:
        meta.write(db, PURGED_PICTURES, sorted(ids.union(meta.read(db, PURGED_PICTURES) or ())))


def rewrite_fields(db: Connection, change: Change) -> None:
    """Replaces the fields of a stored change with those of `change`."""
    fields = json.dumps(change.fields, ensure_ascii=False)
    db.execute("UPDATE changes SET fields = ? WHERE id = ?", (fields, change.id))


def overwrite_field(db: Connection, uid: str, name: str, value: object) -> None:
    """Puts `value` in place of every value that a field has had in an idea's history."""
    for change in for_idea(db, uid):
        if name in change.fields:
            # None stays, since it says that the field was unset.
            old, new = (None if stored is None else value for stored in change.fields[name])
            rewrite_fields(db, replace(change, fields={**change.fields, name: (old, new)}))


def mark_undone(db: Connection, undone: Iterable[Change]) -> None:
    """Marks changes as undone, so that the next undo goes further back."""
    ids = [(change.id,) for change in undone]
    db.executemany("UPDATE changes SET undone = 1 WHERE id = ?", ids)


# Reading the table. `seq` is the order in which this archive stored the changes.


def is_applied(db: Connection, change_id: str) -> bool:
    """Returns whether this archive has a change already."""
    return bool(db.execute("SELECT 1 FROM changes WHERE id = ?", (change_id,)).fetchone())


def for_idea(db: Connection, uid: str) -> list[Change]:
    """Returns an idea's history, in the order in which it was stored."""
    return _select(db, "idea = ? ORDER BY seq", uid)


def for_action(db: Connection, action: str) -> list[Change]:
    """Returns the changes that one request made, in order."""
    return _select(db, "action = ? ORDER BY seq", action)


def position(db: Connection) -> int:
    """Returns the `seq` of the latest change, or 0 if there is none."""
    return int(db.execute("SELECT coalesce(max(seq), 0) FROM changes").fetchone()[0])


def after(db: Connection, seq: int) -> list[Change]:
    """Returns the changes that were stored after `seq`, in order."""
    return _select(db, "seq > ? ORDER BY seq", seq)


def last_undoable(
    db: Connection, device: str, actor: str, *, idea: str | None, action: str | None
) -> list[Change]:
    """Returns the changes of the actor's latest action, or of `action`, that are not yet undone.

    With `idea`, only the changes to that idea count.
    """
    condition = "NOT undone AND verb != 'undo' AND device = ? AND actor = ?"
    arguments = [device, actor]
    if idea:
        condition += " AND idea = ?"
        arguments.append(idea)
    if action:
        condition += " AND action = ?"
        arguments.append(action)
    latest = f"SELECT action FROM changes WHERE {condition} ORDER BY seq DESC LIMIT 1"
    # The condition is in the query twice, and so are its arguments.
    return _select(db, f"{condition} AND action = ({latest}) ORDER BY seq", *arguments, *arguments)


def last_times_without_undone(db: Connection) -> dict[str, str]:
    """Returns, for each idea with an undone change, the time of its last one that still stands."""
    query = """
        SELECT idea, max(at) FROM changes
        WHERE idea IN (SELECT idea FROM changes WHERE undone) AND NOT undone AND verb != 'undo'
        GROUP BY idea
    """
    return dict(db.execute(query).fetchall())


def has_own_title(db: Connection, idea: Idea) -> bool:
    """Returns whether the user wrote the title. Then neither a new text nor a model replaces it."""
    titles = [
        change.fields["title"][1]
        for change in for_idea(db, idea.uid)
        if "title" in change.fields and (_is_edit_by_user(change) or change.verb == "merge")
    ]
    # An edit of the text sets the title too, but only to the default one.
    return idea.title in titles and not parsing.is_default_title(idea.title, idea.text)


def has_own_project(db: Connection, idea: Idea) -> bool:
    """Returns whether the user named the project, rather than being in its folder at the time."""
    for change in for_idea(db, idea.uid):
        if PROJECT_CHOSEN in change.fields:
            return True
        if _is_edit_by_user(change) and "project" in change.fields:
            return True
    return False


def edited_concurrently(db: Connection) -> list[str]:
    """Returns the uids of the ideas whose history has concurrent changes."""
    query = "SELECT DISTINCT idea FROM changes GROUP BY idea, base HAVING count(*) > 1"
    return [uid for (uid,) in db.execute(query)]


def merged_into(db: Connection, uids: Sequence[str]) -> list[int]:
    """Returns the numbers of the ideas that these were merged into, and which have their text."""
    # A merge edits the idea that stays first, and the one that it drops second.
    query = """
        SELECT DISTINCT number FROM changes AS source JOIN changes AS target USING (action)
        JOIN ideas ON uid = target.idea
        WHERE source.idea IN (SELECT value FROM json_each(?)) AND source.verb = 'merge'
        AND target.seq < source.seq
    """
    return [number for (number,) in db.execute(query, (json.dumps(uids),))]


def last_edits(db: Connection) -> Iterable[tuple[str, str, str, str]]:
    """Returns a row for each edited field: the idea's uid and `updated`, the field, and when."""
    query = """
        SELECT uid, updated, field.key, max(changes.at)
        FROM changes JOIN ideas ON uid = changes.idea, json_each(fields) AS field
        WHERE kind = 'edit' AND lane != 'removed' GROUP BY uid, field.key
    """
    return db.execute(query)


def from_row(row: Row) -> Change:
    """Converts a row of the `changes` table."""
    return Change(
        **{name: row[name] for name in _COLUMNS},
        fields={name: (old, new) for name, (old, new) in json.loads(row["fields"]).items()},
    )


def _select(db: Connection, condition: str, *arguments: object) -> list[Change]:
    return list(map(from_row, db.execute(f"SELECT * FROM changes WHERE {condition}", arguments)))


def _is_edit_by_user(change: Change) -> bool:
    return change.actor == USER and change.verb == "update"
