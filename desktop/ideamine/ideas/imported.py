"""What an idea remembers of the item in another tool that it was imported from.

The next import compares three versions of each field: the item then, the item now and the idea. So
it can tell a change at the source from an edit here. The record is a key of `extra` and no part of
the history, since ideas also travel without their history, in ideas.json.
"""

import json
from collections.abc import Iterator, Mapping
from sqlite3 import Connection
from typing import Any, NamedTuple

from ideamine.ideas import changes
from ideamine.ideas.model import IMPORTED, Idea


class Links(NamedTuple):
    """How an idea is tied to others, and to its item."""

    uid: str
    project: str | None
    waits_on: list[str]
    unresolved: list[str]
    """The uids of blockers that no import has brought yet."""
    key: str
    """Its item's key, if that is unique only in the project. This and the rest may be empty."""
    title: str
    """The checksum of its item's title."""
    created: str
    file: str
    series: str
    """The same for the ideas from all versions of one backlog."""


def record_of(idea: Idea) -> Mapping[str, Any]:
    """Returns what the idea's item was like at the last import, or nothing."""
    record = idea.extra.get(IMPORTED)
    return record if isinstance(record, dict) else {}


def read_links(db: Connection) -> Iterator[Links]:
    """Yields the links of every idea that has any. It reads no text."""
    names = ("unresolved", "key", "title", "created", "file", "series")
    paths = ", ".join(f"'$.{IMPORTED}.{name}'" for name in names)
    query = f"""
        SELECT uid, project, json_extract(extra, '$.waits_on', {paths})
        FROM ideas WHERE extra NOT NULL
    """
    for uid, project, values in db.execute(query):
        waits_on, unresolved, key, *origin = json.loads(values)
        if key or waits_on or unresolved:
            texts = [str(value or "") for value in (key, *origin)]
            yield Links(uid, project, strings(waits_on), strings(unresolved), *texts)


def known_uids(db: Connection, uids: list[str]) -> dict[str, bool]:
    """Returns, for those of the uids that this archive has seen, whether the idea is purged."""
    query = """
        SELECT uid, 0 FROM ideas WHERE uid IN (SELECT value FROM json_each(?1))
        UNION ALL SELECT uid, 1 FROM tombstones WHERE uid IN (SELECT value FROM json_each(?1))
    """
    return {uid: bool(is_purged) for uid, is_purged in db.execute(query, (json.dumps(uids),))}


def was_taken_back(db: Connection, uid: str) -> bool:
    """Returns whether a removed or purged idea went with an undo, and not at the user's word."""
    history = changes.for_idea(db, uid)
    if any(change.verb == "purge" for change in history):
        return False
    if any(change.kind == "purge" for change in history):
        # Its removal has expired, and only the verbs are left of its history.
        removals = [change for change in history if change.verb in ("remove", "undo")]
    else:
        removals = [change for change in history if "removed" in change.fields]
    return bool(removals) and removals[-1].verb == "undo"


def strings(value: object) -> list[str]:
    """Returns the strings of a stored list. An edited ideas.json can hold anything in its place."""
    if not isinstance(value, list):
        return []
    return [item for item in value if isinstance(item, str)]
