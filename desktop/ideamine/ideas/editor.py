"""Makes this archive's own changes."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import timedelta
from sqlite3 import Connection
from typing import Literal

from ideamine.base.caller import new_id
from ideamine.base.clock import shifted
from ideamine.ideas import changes, table
from ideamine.ideas.model import Fields, Idea

SYSTEM = "system"
"""The actor of changes that nobody asked for, which undo passes over."""


@dataclass(frozen=True)
class Renumbering:
    uid: str
    old: int
    new: int


@dataclass(frozen=True, kw_only=True)
class Editor:
    """One action inside one write transaction."""

    db: Connection
    action: str
    verb: str
    device: str
    actor: str
    now: str

    def made(self) -> list[changes.Change]:
        """The action's changes so far. At the start, any means that the request is a repeat."""
        return changes.of_action(self.db, self.action)

    def touched(self) -> list[Idea]:
        return table.by_uids(self.db, [change.idea for change in self.made()])

    def create(self, uid: str, values: Fields, *, at: str | None = None) -> Idea:
        at = at or self.now
        given = {name: value for name, value in values.items() if value is not None}
        given = {"status": "inbox", "created": at} | given
        given["number"] = given.get("number") or table.take_number(self.db)
        idea = Idea.from_fields(uid, given, revision=1, updated=at)
        self._record("create", uid, 0, at, {name: (None, new) for name, new in given.items()})
        table.save(self.db, idea)
        return idea

    def edit(self, idea: Idea, values: Fields, *, at: str | None = None) -> Idea:
        """Record the values that differ. `at` dates an edit that was made elsewhere."""
        current = idea.to_fields()
        differences = {
            name: (current.get(name), new)
            for name, new in values.items()
            if new != current.get(name)
        }
        if not differences and at is None:
            return idea
        at = at or self.time_after(idea)
        edited = Idea.from_fields(
            idea.uid, current | values, revision=idea.revision + 1, updated=max(at, idea.updated)
        )
        self._record("edit", idea.uid, idea.revision, at, differences)
        table.save(self.db, edited)
        return edited

    def purge(self, idea: Idea) -> None:
        self._record("purge", idea.uid, idea.revision, self.time_after(idea), {})

    def purge_by_uid(self, uid: str) -> None:
        """Purges an idea, also one that has yet to come here."""
        if idea := table.by_uid(self.db, uid):
            self.purge(idea)
        elif not table.is_purged(self.db, uid):
            self._record("purge", uid, 0, self.now, {})

    def overwrite(self, uid: str, name: str, value: object) -> None:
        """Edits one field, and leaves none of its earlier values in the history."""
        if idea := table.by_uid(self.db, uid):
            self.edit(idea, {name: value})
            overwrite_history(self.db, uid, name, value)

    def time_after(self, idea: Idea) -> str:
        """Now, unless the clock is behind: `updated` must grow, as ideas.json is merged by it."""
        return max(self.now, shifted(idea.updated, timedelta(milliseconds=1)))

    def settle_numbers(self, numbers: Iterable[int]) -> list[Renumbering]:
        """Where ideas share one of these numbers, the oldest keeps it."""
        clashing = (table.by_number(self.db, number)[1:] for number in sorted(set(numbers)))
        return [self.renumber(idea) for newer in clashing for idea in newer]

    def renumber(self, idea: Idea, number: int | None = None) -> Renumbering:
        new = number or table.take_number(self.db)
        # Keeping `updated` lets an edit from where the idea came from still count as later.
        replace(self, verb="renumber", actor=SYSTEM).edit(idea, {"number": new}, at=idea.updated)
        return Renumbering(idea.uid, idea.number, new)

    def _record(
        self, kind: Literal["create", "edit", "purge"], uid: str, base: int, at: str, fields: Fields
    ) -> None:
        change = changes.Change(
            id=new_id(),
            action=self.action,
            verb=self.verb,
            kind=kind,
            idea=uid,
            device=self.device,
            actor=self.actor,
            at=at,
            base=base,
            fields=fields,
        )
        changes.append(self.db, change, self.now)


@dataclass(frozen=True)
class Purged:
    uid: str


def purges_asked_for(db: Connection) -> list[Purged]:
    """The ideas that a user has purged. One that merely expired may be in use elsewhere."""
    query = "SELECT DISTINCT idea FROM changes WHERE kind = 'purge' AND verb = 'purge' ORDER BY 1"
    return [Purged(uid) for (uid,) in db.execute(query)]


def overwrite_history(db: Connection, uid: str, name: str, value: object) -> None:
    """Puts `value` in place of every value that a field of this idea has had."""
    for change in changes.of_idea(db, uid):
        if name in change.fields:
            both = [None if each is None else value for each in change.fields[name]]
            fields = json.dumps({**change.fields, name: both}, ensure_ascii=False)
            db.execute("UPDATE changes SET fields = ? WHERE id = ?", (fields, change.id))
