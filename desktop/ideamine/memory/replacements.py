"""Statements that a later one has put out of force, and which of them the user has yet to see."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from sqlite3 import Connection

from ideamine.memory import entries
from ideamine.memory.entries import Entry
from ideamine.store import meta

_UNSEEN = "unseen replacements"


@dataclass(frozen=True)
class Replacement:
    id: str
    """Of the statement that was replaced."""
    text: str
    by: str
    project: str | None
    """Where it no longer holds."""
    at: str


def of_rules(db: Connection) -> list[Replacement]:
    return _listed(db, "kind = 'rule'")


def in_place(db: Connection, project: str, sessions: Iterable[str]) -> list[Replacement]:
    """Of all but rules: the project's, those for all, and those of these chats."""
    here = "kind != 'rule' AND session IS NULL AND coalesce(project = ?, 1)"
    of_chats = (each for session in sessions for each in _listed(db, "session = ?", session))
    return [*of_chats, *_listed(db, here, project)]


def undone(db: Connection, entry: Entry) -> list[Entry]:
    """The entries that change when this one holds again. What replaced it holds too."""
    excepting = entries.ROWS.where(db, "instr(overrides, ?)", f'"{entry.id}"')
    return [
        replace(entry, state="active", replaced_by=None),
        *(replace(e, overrides=[i for i in e.overrides if i != entry.id]) for e in excepting),
    ]


def note_unseen(db: Connection, ids: Iterable[str]) -> None:
    meta.write(db, _UNSEEN, [*(meta.read(db, _UNSEEN) or ()), *ids])


def has_unseen(db: Connection) -> bool:
    return bool(meta.read(db, _UNSEEN))


def take_unseen(db: Connection) -> list[Replacement]:
    ids = set(meta.read(db, _UNSEEN) or ())
    meta.write(db, _UNSEEN, None)
    return [each for each in _listed(db, "1") if each.id in ids]


def _listed(db: Connection, condition: str, *values: object) -> list[Replacement]:
    """The latest first. A project's exception to what holds for all counts as one."""
    # A verdict on an idea is replaced by the user's next one, and its page has them all.
    is_replaced = "state = 'superseded' AND about IS NULL"
    superseded = entries.ROWS.where(db, f"{is_replaced} AND {condition}", *values)
    excepting = entries.ROWS.where(db, f"overrides != '[]' AND {condition}", *values)
    others = entries.by_ids(
        db,
        [*(e.replaced_by or "" for e in superseded), *(i for e in excepting for i in e.overrides)],
    )
    found = [
        Replacement(old.id, old.line, new.line if new else "", old.project, old.updated)
        for old in superseded
        for new in [others.get(old.replaced_by or "")]
        if old.text
    ]
    found += [
        Replacement(old.id, old.line, new.line, new.project, new.created)
        for new in excepting
        for old in map(others.get, dict.fromkeys(new.overrides))
        if old and old.is_live and new.is_live
    ]
    return sorted(found, key=lambda each: each.at, reverse=True)
