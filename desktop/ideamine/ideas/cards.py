"""Cards: ideas without their texts and notes, small enough for a page to hold all of them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from itertools import repeat
from operator import itemgetter
from sqlite3 import Connection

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


@dataclass(frozen=True)
class CardColumns:
    """What the board shows of ideas. Each list has one item for each idea, in the same order.

    That is half the bytes of a record for each, and takes a third of the time to write.
    """

    uid: list[str]
    id: list[int]
    """Its number."""
    title: list[str]
    lane: list[Lane]
    place: list[tuple[int, float, int]]
    """Sorting a lane by this gives today's queue order. The first part is 0 for an idea that
    comes first since it is due, 1 for one that the user has placed, and 2 for any other."""
    tags: list[tuple[str, ...]]
    project: list[str | None]
    created: list[str]
    updated: list[str]
    notes: list[int]
    """How many it has."""
    impact: list[int | None]
    size: list[Size | None]
    model: list[str | None]
    snoozed_until: list[str | None]
    waits_on: list[tuple[str, ...]]
    due: list[str | None]
    dup_of: list[str | None]
    """The uid of the idea that this one repeats."""
    pictures: list[tuple[str, ...]]
    """The ids of its pictures."""
    awaits_triage: list[bool]


def read_cards(db: Connection, today: date, uids: Sequence[str] | None = None) -> CardColumns:
    """Returns the cards of these ideas, or of all ideas. Removed ones are included."""
    if uids is None:
        cursor = db.execute(_SELECT)
    else:
        query = f"{_SELECT} WHERE uid IN (SELECT value FROM json_each(?))"
        cursor = db.execute(query, (json.dumps(uids),))
    cursor.row_factory = None  # Plain tuples are faster.
    rows = cursor.fetchall()
    columns = [list(map(itemgetter(at), rows)) for at in range(len(cursor.description))]
    uid, number, title, lane, tags, project, updated, dup_of = columns[:8]
    notes, model, snoozed_until, waits_on, attachments, awaits_triage = columns[8:14]
    facts = list(map(table.sort_facts, *columns[14:]))
    return CardColumns(
        uid=uid,
        id=number,
        title=title,
        lane=lane,
        place=list(map(queue.sort_key, lane, number, facts, repeat(today))),
        tags=list(map(_parse_strings, tags)),
        project=project,
        created=[each.created for each in facts],
        updated=updated,
        notes=notes,
        impact=[each.impact for each in facts],
        size=[each.size for each in facts],
        model=model,
        snoozed_until=[parse_foreign_time(time) if time else None for time in snoozed_until],
        waits_on=[_awaited(each) if each else () for each in waits_on],
        due=[each.due.isoformat() if each.due else None for each in facts],
        dup_of=dup_of,
        pictures=[_picture_ids(each) if each else () for each in attachments],
        awaits_triage=list(map(bool, awaits_triage)),
    )


def _awaited(waits_on: object) -> tuple[str, ...]:
    # json_extract gives a list as JSON text. Anything but a list of strings is ignored.
    return _parse_strings(waits_on) if str(waits_on).startswith('["') else ()


def _picture_ids(attachments: str) -> tuple[str, ...]:
    return tuple(picture.id for picture in pictures_in(json.loads(attachments)))


# Cached because many ideas have the same tags.
@lru_cache(maxsize=1024)
def _parse_strings(json_list: str) -> tuple[str, ...]:
    try:
        return tuple(map(str, json.loads(json_list)))
    except ValueError:  # An edited ideas.json can hold anything.
        return ()
