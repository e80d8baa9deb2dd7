"""Lists the ideas that match a filter in queue order, without reading their texts."""

import json
from collections.abc import Collection, Iterable
from datetime import date
from sqlite3 import Connection
from typing import NamedTuple

from ideamine.ideas import queue, table
from ideamine.ideas.model import LANES, Lane

_NEWEST_FIRST = "created DESC, number DESC"
_EFFORTS = " ".join(f"WHEN '{size}' THEN {effort}.0" for size, effort in queue.EFFORT.items())
_MOST_VALUABLE_FIRST = f"""
    ifnull(json_extract(triage, '$.impact') / CASE json_extract(triage, '$.size') {_EFFORTS} END, 0)
    DESC, number
"""


class Listing(NamedTuple):
    uids: list[str]
    totals: dict[Lane, int]
    """How many ideas of each lane match, before any limit."""


def queued(
    db: Connection,
    lanes: Collection[Lane],
    today: date,
    *,
    projects: Collection[str] | None = None,
    tags: Iterable[str] = (),
    among: Collection[str] | None = None,
    limit: int = 0,
) -> Listing:
    """Returns the first `limit` matching ideas of each lane, or with 0 all of them.

    An idea needs each of `tags`, or one below it, as `billing/stripe` is below `billing`.
    """
    matching = "FROM ideas WHERE lane = ?"
    values = []
    for column, wanted in (("project", projects), ("+uid", among)):  # The plus avoids an index.
        if wanted is not None:
            matching += f" AND {column} IN (SELECT value FROM json_each(?))"
            values.append(json.dumps(list(wanted)))
    for tag in tags:
        matching += " AND EXISTS (SELECT 1 FROM json_each(tags) WHERE instr(value || '/', ?) = 1)"
        values.append(tag.rstrip("/") + "/")

    listing = Listing([], {})
    for lane in sorted(set(lanes), key=LANES.index):
        arguments = [lane, *values]
        (listing.totals[lane],) = db.execute(f"SELECT count(*) {matching}", arguments).fetchone()
        query = f"SELECT uid, number, {table.SORT_COLUMNS} {matching}"
        if 0 < limit < listing.totals[lane]:
            # Only a due date or a place, which are in `extra`, changes a lane's plain order.
            order = _NEWEST_FIRST if lane in queue.NEWEST_FIRST else _MOST_VALUABLE_FIRST
            leading = f"{query} AND extra IS NULL ORDER BY {order} LIMIT {limit:d}"
            query = f"{query} AND extra NOT NULL UNION ALL SELECT * FROM ({leading})"
            arguments *= 2
        ordered = sorted(
            (*queue.sort_key(lane, number, table.sort_facts(*facts), today), uid)
            for uid, number, *facts in db.execute(query, arguments)
        )
        listing.uids.extend(uid for *_, uid in ordered[: limit or None])
    return listing
