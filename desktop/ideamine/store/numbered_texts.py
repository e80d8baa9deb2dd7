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
_BACKGROUND = f"{_BUILT}|Similar idea "
_FROM_A_NOTE = "From the plan for |Merged from "
_BY_A_MODEL = f"{_BUILT}|{_FROM_A_NOTE}|[Ii]deas? "
# In a passport's row, the text is JSON and so opens with a quotation mark.
_ENTRY = rf'\A"?(?:{_BUILT})'
# By table and column, a pattern for what stands before the numbers. A brief is mostly the user's.
_PHRASES = {
    "entries": {"text": _ENTRY},
    "forgotten_entries": {"text": _ENTRY},
    "runs": {
        "brief": _FROM_A_NOTE,
        "background": _BACKGROUND,
        "steps": _BY_A_MODEL,
        "plan": _BY_A_MODEL,
    },
    "whole_backgrounds": {"lines": _BACKGROUND},
    "roadmaps": {"suggestions": '"idea '},
    "build_jobs": {"reason": "It starts once "},
    "happenings": {"text": f"{_BUILT}|Showed you "},
    "jobs": {"message": "^ *|Triaged |Left |[Ii]dea "},
}
# Here a row is ours only if it is `about` an idea. Anybody may remember "Built #2 on Jenkins".
_ENTRY_TABLES = ("entries", "forgotten_entries")
_NUMBERS = r"#\d{1,15}(?:(?:, | … | and )#\d{1,15})*(?!\w)"


def renumber_all(db: Connection, moves: Moves) -> None:
    """Rewrites the texts in every table."""
    db.create_function("renumber", 2, partial(_renumber, moves))
    for table, phrases in _PHRASES.items():
        for column, phrase in phrases.items():
            query = f"UPDATE {table} SET {column} = renumber(?, {column})"
            query += f" WHERE instr({column}, '#')"
            if table in _ENTRY_TABLES:
                query += " AND about NOT NULL"
            db.execute(query, (phrase,))


def renumber_row(table: str, moves: Moves, row: dict[str, Any]) -> dict[str, Any]:
    """Returns another machine's row, as JSON values, with the numbers that its ideas have here."""
    if not (moves and table in _PHRASES):
        return row
    if table in _ENTRY_TABLES and not row.get("about"):
        return row
    renumbered = dict(row)
    for column in row.keys() & _PHRASES[table]:
        text = json.dumps(row[column], ensure_ascii=False)
        renumbered[column] = json.loads(_renumber(moves, _PHRASES[table][column], text))
    return renumbered


def renumber_entry_line(moves: Moves, line: str) -> str:
    """Returns a note's line that quotes an entry about an idea, with the new numbers."""
    return _renumber(moves, _ENTRY, line)


def _renumber(moves: Moves, phrase: str, text: str) -> str:
    def moved(number: re.Match[str]) -> str:
        return str(moves.get(int(number[0]), number[0]))

    pattern = f"(?m)(?:{phrase}){_NUMBERS}"
    return re.sub(pattern, lambda match: re.sub(r"\d+", moved, match[0]), text)
