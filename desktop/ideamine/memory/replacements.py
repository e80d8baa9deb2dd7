"""Lists and undoes the replacement of entries, and tracks which the user has yet to see."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from sqlite3 import Connection

from ideamine.memory import entries
from ideamine.memory.entries import Entry
from ideamine.store import meta

_UNSEEN_KEY = "unseen replacements"


@dataclass(frozen=True)
class Replacement:
    """An entry that a later one has put out of force, everywhere or in one project."""

    id: str
    """The id of the entry that was replaced."""
    text: str
    by: str
    """The text of the entry that replaced it."""
    project: str | None
    """Where it no longer applies."""
    at: str


def of_rules(db: Connection) -> list[Replacement]:
    """Returns the replaced rules of all projects, the latest first."""
    return _load(db, "kind = 'rule'")


def of_focus(db: Connection, project: str, sessions: Iterable[str]) -> list[Replacement]:
    """Returns the replaced entries, except rules, of these chats, this project and all projects."""
    replaced = []
    for session in sessions:
        replaced += _load(db, "session = ?", session)
    condition = "kind != 'rule' AND session IS NULL AND coalesce(project = ?, 1)"
    return replaced + _load(db, condition, project)


def undo(db: Connection, entry: Entry) -> list[Entry]:
    """Returns the entries to store so that this one applies again, with itself as the first.

    What replaced it stays in force too.
    """
    changed = [replace(entry, state="active", replaced_by=None)]
    for exception in entries.ROWS.where(db, "instr(overrides, ?)", f'"{entry.id}"'):
        others = [entry_id for entry_id in exception.overrides if entry_id != entry.id]
        changed.append(replace(exception, overrides=others))
    return changed


def mark_unseen(db: Connection, ids: Iterable[str]) -> None:
    """Records that the user has yet to be shown that these entries were replaced."""
    meta.write(db, _UNSEEN_KEY, [*(meta.read(db, _UNSEEN_KEY) or ()), *ids])


def has_unseen(db: Connection) -> bool:
    return bool(meta.read(db, _UNSEEN_KEY))


def pop_unseen(db: Connection) -> list[Replacement]:
    """Returns the unseen replacements that still stand, and marks all as seen."""
    ids = set(meta.read(db, _UNSEEN_KEY) or ())
    meta.write(db, _UNSEEN_KEY, None)
    return [replacement for replacement in _load(db, "1") if replacement.id in ids]


def _load(db: Connection, condition: str, *values: object) -> list[Replacement]:
    """Returns the replacements among the entries that meet an SQL condition, the latest first."""
    # A verdict on an idea is replaced by the user's next one, and its page has them all.
    is_replaced = "state = 'superseded' AND about IS NULL"
    superseded = entries.ROWS.where(db, f"{is_replaced} AND {condition}", *values)
    # A project's exception to an entry for all projects counts as a replacement there.
    exceptions = entries.ROWS.where(db, f"overrides != '[]' AND {condition}", *values)
    other_ids = [old.replaced_by or "" for old in superseded]
    other_ids += [entry_id for new in exceptions for entry_id in new.overrides]
    others = entries.by_ids(db, other_ids)

    replacements = []
    for old in superseded:
        if old.text:  # A purge leaves an entry with no text.
            successor = others.get(old.replaced_by or "")
            by = successor.line if successor else ""
            replacements.append(Replacement(old.id, old.line, by, old.project, old.updated))
    for new in exceptions:
        for entry_id in dict.fromkeys(new.overrides):
            overridden = others.get(entry_id)
            if overridden and overridden.is_live and new.is_live:
                replacements.append(
                    Replacement(entry_id, overridden.line, new.line, new.project, new.created)
                )
    return sorted(replacements, key=lambda replacement: replacement.at, reverse=True)
