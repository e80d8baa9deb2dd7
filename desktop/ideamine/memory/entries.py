"""Entries: rules, decisions, gotchas and all else that is remembered as one statement."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from sqlite3 import Connection
from typing import Literal, NamedTuple

from ideamine.base.validation import Time
from ideamine.store import feed
from ideamine.store.rows import Rows

FEED_KIND = "entry"

Kind = Literal[
    "rule",
    "goal", "experience", "blocker", "assumption", "rejected",
    "decision", "learning", "problem", "progress", "outcome", "gotcha",
    "feedback", "preference", "blind_spot", "skill",
]  # fmt: skip
CHAT_KINDS = ("goal", "experience", "blocker", "assumption", "rejected")
"""The kinds that make up one chat's focus."""
CLAUDE_KINDS = ("feedback", "preference", "blind_spot", "skill")
"""The kinds that are about Claude itself, and so apply in all projects."""
State = Literal["active", "proposed", "weighed", "superseded", "retracted"]
"""A rule of Claude's, or a doubtful one, is proposed. A chat's entry is weighed at a checkpoint."""

_IS_LIVE = "state IN ('active', 'weighed')"


@dataclass(frozen=True, kw_only=True)
class Entry:
    """One statement. It applies in its `session`, else in its `project`, else everywhere."""

    id: str
    kind: Kind
    text: str
    detail: str = ""
    """The reason, or the workaround. It is shown, and not matched."""
    project: str | None = None
    session: str | None = None
    source: Literal["user", "claude", "note", "import"]
    state: State = "active"
    replaced_by: str | None = None
    about: str | None = None
    """The candidate or idea that a decision or an outcome is on."""
    links: list[str] = field(default_factory=list)
    """The ids of related entries."""
    overrides: list[str] = field(default_factory=list)
    """The ids of entries for all projects that do not apply in this one's project."""
    chats: list[str] = field(default_factory=list)
    """The sessions in which it was said. Outside a chat, the day stands in for the session."""
    times: int = 1
    """How often it was said or confirmed."""
    created: Time
    updated: Time

    @property
    def is_live(self) -> bool:
        """Whether it is in force: not just proposed, and neither replaced nor retracted."""
        return self.state in ("active", "weighed")

    @property
    def line(self) -> str:
        """The text, and the detail after a dash."""
        return " — ".join(part for part in (self.text, self.detail) if part)


ROWS = Rows("entries", Entry)


def store(db: Connection, *entries: Entry) -> None:
    """Inserts or updates entries, and announces them in the feed."""
    ROWS.put(db, *entries)
    for entry in entries:
        feed.append(db, FEED_KIND, entry.id)


def by_ids(db: Connection, ids: Iterable[str]) -> dict[str, Entry]:
    """Returns the entries by their ids. Unknown ids are left out."""
    entries = ROWS.each(db, "id IN (SELECT value FROM json_each(?))", json.dumps(list(ids)))
    return {entry.id: entry for entry in entries}


def starting_with(db: Connection, prefix: str) -> list[Entry]:
    """Returns the entries whose id starts with `prefix`, which needs four characters or more."""
    return ROWS.where(db, "substr(id, 1, max(length(?1), 4)) = ?1", prefix)


def chat_focus(db: Connection, session: str) -> list[Entry]:
    """Returns a chat's focus: its own live entries, the oldest first."""
    return ROWS.where(db, f"session = ? AND {_IS_LIVE} ORDER BY created", session)


def of_project(db: Connection, project: str) -> list[Entry]:
    """Returns a project's entries in every state, without rules, the oldest first."""
    condition = "session IS NULL AND project = ? AND kind != 'rule' ORDER BY created"
    return ROWS.where(db, condition, project)


def active_in(db: Connection, project: str | None, kinds: Sequence[str]) -> list[Entry]:
    """Returns the live entries of these kinds that apply in a project, with those for all.

    The most often said come first, and then the latest.
    """
    condition = f"""
        kind IN (SELECT value FROM json_each(?)) AND {_IS_LIVE} AND session IS NULL
        AND coalesce(project = ?, project IS NULL) ORDER BY times DESC, updated DESC
    """
    return without_overridden(ROWS.where(db, condition, json.dumps(kinds), project))


def without_overridden(entries: Sequence[Entry]) -> list[Entry]:
    """Leaves out the entries to which another of them is an exception."""
    overridden = {entry_id for entry in entries for entry_id in entry.overrides}
    return [entry for entry in entries if entry.id not in overridden]


def rules_in_state(db: Connection, state: State) -> list[Entry]:
    """Returns the rules of all projects that are in this state, the latest first."""
    return ROWS.where(db, "kind = 'rule' AND state = ? ORDER BY updated DESC", state)


def active_or_proposed_rules(db: Connection) -> list[Entry]:
    return ROWS.where(db, "kind = 'rule' AND state IN ('active', 'proposed')")


def count_active_rules(db: Connection) -> int:
    return ROWS.count(db, "kind = 'rule' AND state = 'active'")


def chats_with_focus(db: Connection, project: str) -> list[str]:
    """Returns the sorted sessions of a project that have entries waiting for a checkpoint."""
    waiting = ROWS.each(db, "session IS NOT NULL AND project = ? AND state = 'active'", project)
    return sorted({entry.session for entry in waiting if entry.session})


def idle_chats(db: Connection, since: str) -> list[str]:
    """Returns the sessions that wait for a checkpoint and have logged nothing since then."""
    query = """
        SELECT session FROM entries WHERE session IS NOT NULL GROUP BY session
        HAVING max(state = 'active') AND max(updated) < ?
    """
    return [session for (session,) in db.execute(query, (since,))]


def project_sizes(db: Connection) -> dict[str, int]:
    """Counts the active entries, except rules, of each project that has entries or a note."""
    # In ascending order, so that a project's real count overwrites the 0 that its note adds.
    query = """
        SELECT project, sum(state = 'active' AND session IS NULL) FROM entries
        WHERE project IS NOT NULL AND kind != 'rule' GROUP BY 1
        UNION SELECT project, 0 FROM project_notes ORDER BY 2
    """
    return dict(db.execute(query).fetchall())


def latest_decisions(db: Connection, project: str | None, limit: int) -> list[Entry]:
    """Returns the active decisions of a project, of all projects, and on any idea or candidate."""
    condition = """kind = 'decision' AND state = 'active' AND session IS NULL
        AND (about NOT NULL OR project IS NULL OR project = ?) ORDER BY updated DESC LIMIT ?"""
    return ROWS.where(db, condition, project, limit)


def decisions_about(db: Connection, subject: str | None) -> list[Entry]:
    """Returns the decisions on one subject or on all, replaced ones too, the latest first."""
    condition = """kind = 'decision' AND about = coalesce(?, about) AND state != 'retracted'
        ORDER BY created DESC"""
    return ROWS.where(db, condition, subject)


class LastDecision(NamedTuple):
    """A decision that no other has replaced, with the state of the idea that it is about."""

    id: str
    text: str
    is_active: bool
    created: str
    lane: str
    closed: str | None


def last_decisions(db: Connection) -> list[LastDecision]:
    """Returns the last decision on each idea that has one."""
    query = """
        SELECT id, entries.text, state = 'active', entries.created, lane, closed
        FROM entries INDEXED BY entries_by_subject CROSS JOIN ideas ON uid = about
        WHERE about NOT NULL AND kind = 'decision' AND replaced_by IS NULL
        AND state IN ('active', 'superseded')
    """
    return [LastDecision(*row) for row in db.execute(query)]


def about_ideas(db: Connection) -> list[Entry]:
    """Returns the entries that are about an idea or a candidate, and have a number in them."""
    return ROWS.where(db, "about NOT NULL AND instr(text, '#')")


def about_purged_ideas(db: Connection) -> list[Entry]:
    """Returns the entries that still have text although the idea they are about is purged."""
    return ROWS.where(db, "text != '' AND about IN (SELECT uid FROM tombstones)")


def not_from_notes(db: Connection) -> list[Entry]:
    """Returns all entries except those that the user typed into a project's note."""
    return ROWS.where(db, "source != 'note'")
