"""Resolves which rows of a table block which. A cell may name them by id or by title."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ideamine.interop.backlogs.items import Item
from ideamine.interop.backlogs.tables import columns
from ideamine.interop.backlogs.tables.cells import Cells, with_facts
from ideamine.interop.backlogs.tables.sheets import Row
from ideamine.interop.backlogs.tables.tools import Tool
from ideamine.interop.backlogs.tables.words import plain_id, split_list

_DIRECTIONS = ("blocked_by", "blocks")


def with_blockers(cells: Cells, tool: Tool, rows: Sequence[Row], items: list[Item]) -> list[Item]:
    """Returns the item of each row with its blockers."""
    if cells.layout.positions.keys().isdisjoint(_DIRECTIONS):
        return items
    keys = _keys_by_name(cells, rows, items)
    blockers: dict[str, list[str]] = defaultdict(list)
    blocked_elsewhere: dict[str, list[str]] = defaultdict(list)
    facts: dict[str, list[str]] = defaultdict(list)
    for row, item in zip(rows, items, strict=True):
        for direction in _DIRECTIONS:
            for name in _names_in(cells.all_of(row, direction), keys):
                other = keys.get(plain_id(name))
                if other and direction == "blocks":
                    blockers[other].append(item.key)
                elif other:
                    blockers[item.key].append(other)
                elif tool.name and direction == "blocked_by":
                    blockers[item.key].append(tool.key_of(name))  # Another export may bring it.
                elif tool.name:
                    blocked_elsewhere[item.key].append(tool.key_of(name))
                    facts[item.key].append(f"Blocks: {name}")
                else:
                    facts[item.key].append(cells.report(direction, name))

    resolved = list(items)
    for position, item in enumerate(items):
        if item.key in blockers or item.key in facts:
            body = with_facts(item.body, facts[item.key])
            resolved[position] = replace(
                item, blocked_by=blockers[item.key], blocks=blocked_elsewhere[item.key], body=body
            )
    return resolved


def _keys_by_name(cells: Cells, rows: Sequence[Row], items: Sequence[Item]) -> dict[str, str]:
    keys = {plain_id(item.title): item.key for item in items}
    names = cells.layout.sheet.names
    # Jira has a key and a number for each issue, and names it by either.
    ids = [at for at, name in enumerate(names) if columns.field_of(name) == "id"]
    for position in (*ids, *cells.layout.positions.get("id", ())):
        for row, item in zip(rows, items, strict=True):
            if row.cells[position]:
                keys[plain_id(row.cells[position])] = item.key
    return keys


def _names_in(cells: Sequence[str], known: Mapping[str, str]) -> list[str]:
    """Splits cells into names of rows. A title may have a comma, and a space may part two ids."""
    names: list[str] = []
    for cell in cells:
        for part in [cell] if plain_id(cell) in known else split_list(cell):
            pieces = re.split(r"[\s/&+]+", part)
            if plain_id(part) not in known and all(plain_id(piece) in known for piece in pieces):
                names += pieces
            else:
                names.append(part)
    return names
