"""Cards: ideas without their texts and notes, small enough for a page to hold all of them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from sqlite3 import Connection, Row

from ideamine.base.clock import parse_foreign_time
from ideamine.ideas import queue, table
from ideamine.ideas.model import Lane, Size, pictures_in

# SQLite cuts AND and OR short only in a condition, so `iif` spares most rows two JSON look-ups.
_SELECT = f"""
    SELECT uid, number, title, lane, tags, project, updated, dup_of,
        (SELECT count(*) FROM notes WHERE idea = ideas.uid), json_extract(triage, '$.model'),
        json_extract(extra, '$.snoozed_until'), json_extract(extra, '$.waits_on'),
        iif(json_type(extra, '$.attachments') = 'array', json_extract(extra, '$.attachments'), ''),
        iif({table.UNJUDGED}, 1, 0), {table.SORT_COLUMNS}
    FROM ideas
"""


@dataclass(slots=True)
class Card:
    """What the board shows of an idea. `id` is its number, and `notes` counts its notes."""

    uid: str
    id: int
    title: str
    lane: Lane
    place: tuple[int, float, int]
    """Sorting a lane by this gives today's queue order. The first part is 0 for an idea that
    comes first since it is due, 1 for one that the user has placed, and 2 for any other."""
    tags: tuple[str, ...]
    project: str | None
    created: str
    updated: str
    notes: int
    impact: int | None
    size: Size | None
    model: str | None
    snoozed_until: str | None
    waits_on: tuple[str, ...]
    due: str | None
    dup_of: str | None
    """The uid of the idea that this one repeats."""
    pictures: tuple[str, ...]
    """The ids of its pictures."""
    awaits_triage: bool


def read_cards(db: Connection, today: date, uids: Sequence[str] | None = None) -> list[Card]:
    """Returns the cards of these ideas, or of all ideas. Removed ones are included."""
    if uids is None:
        rows = db.execute(_SELECT)
    else:
        query = f"{_SELECT} WHERE uid IN (SELECT value FROM json_each(?))"
        rows = db.execute(query, (json.dumps(uids),))
    return [_card_from_row(row, today) for row in rows]


def _card_from_row(row: Row, today: date) -> Card:
    uid, number, title, lane, tags, project, updated, dup_of = row[:8]
    notes, model, snoozed_until, waits_on, attachments, awaits_triage = row[8:14]
    facts = table.sort_facts(*row[14:])
    if snoozed_until:
        snoozed_until = parse_foreign_time(snoozed_until)
    # json_extract gives a list as JSON text. Anything but a list of strings is ignored.
    awaited: tuple[str, ...] = ()
    if str(waits_on).startswith('["'):
        awaited = _parse_strings(waits_on)
    pictures: tuple[str, ...] = ()
    if attachments:
        pictures = tuple(picture.id for picture in pictures_in(json.loads(attachments)))
    return Card(
        uid,
        number,
        title,
        lane,
        queue.sort_key(lane, number, facts, today),
        _parse_strings(tags),
        project,
        facts.created,
        updated,
        notes,
        facts.impact,
        facts.size,
        model,
        snoozed_until,
        awaited,
        facts.due.isoformat() if facts.due else None,
        dup_of,
        pictures,
        bool(awaits_triage),
    )


# Cached because many ideas have the same tags.
@lru_cache(maxsize=1024)
def _parse_strings(json_list: str) -> tuple[str, ...]:
    try:
        return tuple(map(str, json.loads(json_list)))
    except ValueError:  # An edited ideas.json can hold anything.
        return ()
