"""Entries: rules, decisions, gotchas and all else that is remembered as one statement."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from sqlite3 import Connection
from typing import Literal

from ideamine.memory.model import Time
from ideamine.store import feed
from ideamine.store.rows import Rows

FEED_KIND = "entry"

Kind = Literal[
    "rule",
    "goal", "experience", "blocker", "assumption", "rejected",
    "decision", "learning", "problem", "progress", "outcome", "gotcha",
    "feedback", "preference", "blind_spot", "skill",
]  # fmt: skip
OF_A_CHAT = ("goal", "experience", "blocker", "assumption", "rejected")
OF_CLAUDE = ("feedback", "preference", "blind_spot", "skill")
State = Literal["active", "proposed", "weighed", "superseded", "retracted"]
"""A rule of Claude's, or a doubtful one, is proposed. A chat's entry is weighed at a checkpoint."""


@dataclass(frozen=True, kw_only=True)
class Entry:
    id: str
    kind: Kind
    text: str
    detail: str = ""
    """The reason, or the way around. It is shown, and not matched."""
    project: str | None = None
    session: str | None = None
    source: Literal["user", "claude", "note", "import"]
    state: State = "active"
    replaced_by: str | None = None
    about: str | None = None
    """The candidate or idea that a decision or an outcome is on."""
    links: list[str] = field(default_factory=list)
    overrides: list[str] = field(default_factory=list)
    """Entries for all projects that do not hold in this one's."""
    chats: list[str] = field(default_factory=list)
    """Those in which it was said."""
    times: int = 1
    created: Time
    updated: Time

    @property
    def is_live(self) -> bool:
        return self.state in ("active", "weighed")

    @property
    def line(self) -> str:
        return " — ".join(filter(None, [self.text, self.detail]))


ROWS = Rows("entries", Entry)
_LIVE = "state IN ('active', 'weighed')"


def by_ids(db: Connection, ids: Iterable[str]) -> dict[str, Entry]:
    found = ROWS.each(db, "id IN (SELECT value FROM json_each(?))", json.dumps(list(ids)))
    return {entry.id: entry for entry in found}


def of_chat(db: Connection, session: str) -> list[Entry]:
    return ROWS.where(db, f"session = ? AND {_LIVE} ORDER BY created", session)


def of_project(db: Connection, project: str) -> list[Entry]:
    """Also those that no longer hold, and no rules."""
    return ROWS.where(
        db, "session IS NULL AND project = ? AND kind != 'rule' ORDER BY created", project
    )


def rules_in_state(db: Connection, state: State) -> list[Entry]:
    """The latest first."""
    return ROWS.where(db, "kind = 'rule' AND state = ? ORDER BY updated DESC", state)


def holding_in(db: Connection, project: str | None, kinds: Sequence[str]) -> list[Entry]:
    """The project's and those for all, the most often said first, then the latest."""
    where = f"kind IN (SELECT value FROM json_each(?)) AND {_LIVE} AND session IS NULL"
    order = "ORDER BY times DESC, updated DESC"
    place = "coalesce(project = ?, project IS NULL)"
    found = ROWS.where(db, f"{where} AND {place} {order}", json.dumps(kinds), project)
    return without_overridden(found)


def without_overridden(holding: Sequence[Entry]) -> list[Entry]:
    overridden = {each for entry in holding for each in entry.overrides}
    return [entry for entry in holding if entry.id not in overridden]


def store(db: Connection, *entries: Entry) -> None:
    ROWS.put(db, *entries)
    for entry in entries:
        feed.append(db, FEED_KIND, entry.id)


def idle_chats(db: Connection, since: str) -> list[str]:
    """Those that have logged nothing since then, and have entries that are still to be weighed."""
    query = """
        SELECT session FROM entries WHERE session IS NOT NULL GROUP BY session
        HAVING max(state = 'active') AND max(updated) < ?
    """
    return [session for (session,) in db.execute(query, (since,))]


def project_sizes(db: Connection) -> dict[str, int]:
    """For each project with entries or a note, how many hold there. The smallest is first."""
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


def about_purged_ideas(db: Connection) -> list[Entry]:
    """Returns the entries that still have text although the idea they are about is purged."""
    return ROWS.where(db, "text != '' AND about IN (SELECT uid FROM tombstones)")


def not_from_notes(db: Connection) -> list[Entry]:
    """Returns all entries except those that the user typed into a project's note."""
    return ROWS.where(db, "source != 'note'")


def starting_with(db: Connection, prefix: str) -> list[Entry]:
    """Returns the entries whose id starts with `prefix`, which needs four characters or more."""
    return ROWS.where(db, "substr(id, 1, max(length(?1), 4)) = ?1", prefix)


def active_or_proposed_rules(db: Connection) -> list[Entry]:
    return ROWS.where(db, "kind = 'rule' AND state IN ('active', 'proposed')")


def count_active_rules(db: Connection) -> int:
    return ROWS.count(db, "kind = 'rule' AND state = 'active'")


def chats_with_focus(db: Connection, project: str) -> list[str]:
    """Returns the sorted sessions of a project that have entries waiting for a checkpoint."""
    waiting = ROWS.each(db, "session IS NOT NULL AND project = ? AND state = 'active'", project)
    return sorted({entry.session for entry in waiting if entry.session})
