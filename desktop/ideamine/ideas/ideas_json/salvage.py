"""What can still be had of the ideas when the archive is gone and ideas.json is broken."""

import re
from pathlib import Path
from sqlite3 import Connection

from ideamine.base.errors import InvalidInput
from ideamine.base.home import Home
from ideamine.ideas import table
from ideamine.ideas.ideas_json import records
from ideamine.ideas.ideas_json.records import IdeasFile


def previous_version(home: Home) -> IdeasFile | None:
    """ideas.json.bak, if ideas.json itself gives no ideas."""
    if _read(home.ideas_json):
        return None
    return _read(home.ideas_json_bak)


def next_number_in(path: Path) -> int:
    """Above every number in an ideas.json, also if it cannot be parsed. 0 if it shows none."""
    try:
        data = path.read_bytes()
    except OSError:
        return 0
    numbers = [int(n) for n in re.findall(rb'"next_id":\s*(\d{1,14})\b', data)]
    # The indentation tells an idea's number from an id in a key that we only carry along.
    numbers += [int(n) + 1 for n in re.findall(rb'(?m)^ {6}"id": (\d{1,14})\b', data)]
    return max(numbers, default=0)


def unused_numbers(db: Connection, start: int) -> list[range]:
    """The numbers from `start` on that were given out, and that no idea has."""
    query = """
        SELECT number FROM ideas WHERE number >= ?1
        UNION SELECT number FROM tombstones WHERE number >= ?1 ORDER BY 1
    """
    used = [number for (number,) in db.execute(query, (start,))]
    gaps = []
    for number in (*used, table.next_number(db)):
        if number > start:
            gaps.append(range(start, number))
        start = number + 1
    return gaps


def _read(path: Path) -> IdeasFile | None:
    try:
        file = records.parse(path.read_bytes(), str(path))
    except (OSError, InvalidInput):
        return None
    return file if file.records or file.removals else None
