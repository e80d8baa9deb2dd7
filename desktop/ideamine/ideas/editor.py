"""Creates, edits and purges ideas. Each write appends a change and updates the `ideas` table."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import timedelta
from sqlite3 import Connection
from typing import Literal

from ideamine.base.caller import new_id
from ideamine.base.clock import shift_time
from ideamine.ideas import changes, claims, table
from ideamine.ideas.model import NOTE_FIELD, Fields, Idea

SYSTEM = "system"
"""The actor of changes that nobody asked for, which undo passes over."""


@dataclass(frozen=True)
class Renumbering:
    """The old and the new number of an idea whose number was taken."""

    uid: str
    old: int
    new: int


@dataclass(frozen=True)
class PurgedIdea:
    """An idea that a user has purged."""

    uid: str


@dataclass(frozen=True, kw_only=True)
class Editor:
    """Records the changes of one action, inside one write transaction.

    `App.editing` makes one. Its fields are stamped on each change: see `changes.Change`.
    """

    db: Connection
    action: str
    verb: str
    device: str
    actor: str
    now: str

    def recorded_changes(self) -> list[changes.Change]:
        """Returns the action's changes so far. If it starts with some, the request is a retry."""
        return changes.for_action(self.db, self.action)

    def changed_ideas(self) -> list[Idea]:
        """Returns the ideas that the action has changed so far, except purged ones."""
        return table.by_uids(self.db, [change.idea for change in self.recorded_changes()])

    def create(self, uid: str, values: Fields, *, at: str | None = None) -> Idea:
        """Creates an idea, in the inbox and with the next number unless `values` says otherwise."""
        at = at or self.now
        fields: Fields = {"status": "inbox", "created": at}
        fields |= {name: value for name, value in values.items() if value is not None}
        fields |= claims.drop_if_lapsed(fields)
        if not fields.get("number"):
            fields["number"] = table.take_number(self.db)
        idea = Idea.from_fields(uid, fields, revision=1, updated=at)
        self._record("create", uid, 0, at, {name: (None, new) for name, new in fields.items()})
        table.save(self.db, idea)
        return idea

    def edit(self, idea: Idea, values: Fields, *, at: str | None = None) -> Idea:
        """Records the values that differ, and returns the edited idea.

        `at` dates an edit that was made elsewhere. With it, even an empty change is recorded.
        """
        current = idea.to_fields()
        values = values | claims.drop_if_restarted(current, current | values)
        values |= claims.drop_if_lapsed(current | values)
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
        has_other_notes = any(name.startswith(NOTE_FIELD) for name in differences)
        table.save(self.db, edited, with_notes=has_other_notes)
        return edited

    def remove(self, idea: Idea) -> None:
        """Removes an idea as `edit` would, but without writing all of it again."""
        at = self.time_after(idea)
        if idea.removed or claims.KEY in idea.extra:
            self.edit(idea, {"removed": idea.removed or at})
            return
        self._record("edit", idea.uid, idea.revision, at, {"removed": (None, at)})
        table.mark_removed(self.db, idea.uid, at)

    def purge(self, idea: Idea) -> None:
        """Erases an idea and the contents of its history for good, leaving a tombstone."""
        self._record("purge", idea.uid, idea.revision, self.time_after(idea), {})

    def purge_by_uid(self, uid: str) -> None:
        """Purges an idea. If it is not in this archive yet, the tombstone keeps it out."""
        idea = table.by_uid(self.db, uid)
        if idea:
            self.purge(idea)
        elif not table.is_purged(self.db, uid):
            self._record("purge", uid, 0, self.now, {})

    def overwrite(self, uid: str, name: str, value: object) -> None:
        """Edits one field, and leaves none of its earlier values in the history."""
        idea = table.by_uid(self.db, uid)
        if idea:
            self.edit(idea, {name: value})
            changes.overwrite_field(self.db, uid, name, value)

    def time_after(self, idea: Idea) -> str:
        """Returns the time for an idea's next change: now, unless the clock is behind.

        `updated` must always grow, because ideas.json is merged by it.
        """
        return max(self.now, just_after(idea))

    def settle_numbers(self, numbers: Iterable[int]) -> list[Renumbering]:
        """Renumbers the ideas that share one of these numbers. The oldest keeps it."""
        renumberings = []
        for number in sorted(set(numbers)):
            for newer in table.by_number(self.db, number)[1:]:
                renumberings.append(self.renumber(newer))
        return renumberings

    def renumber(self, idea: Idea, number: int | None = None) -> Renumbering:
        """Gives an idea this number, or the next free one. Undo passes over the change."""
        new = number or table.take_number(self.db)
        system_editor = replace(self, verb=changes.RENUMBER_VERB, actor=SYSTEM)
        # Keeping `updated` lets an edit from where the idea came from still count as later.
        system_editor.edit(idea, {"number": new}, at=idea.updated)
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


def just_after(idea: Idea) -> str:
    """Returns the earliest time that an idea's next change can have."""
    return shift_time(idea.updated, timedelta(milliseconds=1))


def user_purges(db: Connection) -> list[PurgedIdea]:
    """Returns the ideas that a user has purged.

    Those that were purged because their removal expired are left out: they may be in use elsewhere.
    """
    query = "SELECT DISTINCT idea FROM changes WHERE kind = 'purge' AND verb = 'purge' ORDER BY 1"
    return [PurgedIdea(uid) for (uid,) in db.execute(query)]
