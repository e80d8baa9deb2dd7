"""Corrects the numbers of ideas in the texts that ideamine keeps on this machine alone.

Such a text was written with this machine's numbers, so a number after one of our phrases can only
mean the idea that had it here. `ideas/references.py` is for the texts that travel with an idea.
"""

import json
import re
from collections.abc import Mapping
from functools import partial
from sqlite3 import Connection
from typing import Any

FILES_DUE = "renumbered files due"
"""A meta key that is set until the files that are made from these texts have been rewritten."""

Moves = Mapping[int, int]
"""Each new number, by the old one."""

_BUILT = "Built |Could not build "
_PLANNED = f"{_BUILT}|[Ii]deas? |From the plan for |Merged from "
# By table, the columns that name ideas, and a pattern for what stands before the numbers.
_PLACES = {
    "entries": (("text",), _BUILT),
    "forgotten_entries": (("text",), _BUILT),
    "runs": (("brief", "background", "steps", "plan"), _PLANNED),
    "whole_backgrounds": (("lines",), _PLANNED),
    "roadmaps": (("suggestions",), '"idea '),
    "build_jobs": (("reason",), "It starts once "),
    "happenings": (("text",), f"{_BUILT}|Showed you "),
    "jobs": (("message",), "^ *|Triaged |Left |[Ii]dea "),
}
_NUMBERS = r"#\d{1,15}(?:(?:, | … | and )#\d{1,15})*(?!\w)"


def renumber_all(db: Connection, moves: Moves) -> None:
    """Rewrites the texts in every table."""
    for table, (columns, _) in _PLACES.items():
        function = f"renumber_{table}"
        db.create_function(function, 1, partial(renumber, table, moves))
        for column in columns:
            db.execute(
                f"UPDATE {table} SET {column} = {function}({column}) WHERE instr({column}, '#')"
            )


def renumber_row(table: str, moves: Moves, row: dict[str, Any]) -> dict[str, Any]:
    """Returns another machine's row, as JSON values, with the numbers that its ideas have here."""
    if not (moves and table in _PLACES):
        return row
    renumbered = dict(row)
    for column in row.keys() & _PLACES[table][0]:
        text = json.dumps(row[column], ensure_ascii=False)
        renumbered[column] = json.loads(renumber(table, moves, text))
    return renumbered


def renumber(table: str, moves: Moves, text: str) -> str:
    """Returns a text of this table, or one that quotes it, with the new numbers."""

    def moved(number: re.Match[str]) -> str:
        return str(moves.get(int(number[0]), number[0]))

    phrase = f"(?m)(?:{_PLACES[table][1]}){_NUMBERS}"
    return re.sub(phrase, lambda match: re.sub(r"\d+", moved, match[0]), text)
