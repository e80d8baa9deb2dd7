"""Tells equal lines of a TODO file apart from one import to the next.

Their keys differ only by their position, which changes when one is moved or deleted. So each gets
the key of the idea that it is most like.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import count, takewhile
from typing import Any

from ideamine.interop.backlogs import conversion
from ideamine.interop.backlogs.items import Item

Record = Mapping[str, Any]
"""What an idea remembers of its item."""

# Comparing takes the square of this. More equal lines than that are matched by position.
_MAX_TWINS = 100


def match(items: Sequence[Item], record_for: Callable[[str], Record | None]) -> list[Item]:
    """Returns the items with their keys exchanged. `record_for` gives None for an unused key."""
    matched = list(items)
    groups: dict[str, list[int]] = {}
    for position, item in enumerate(items):
        if item.twin_prefix:
            groups.setdefault(item.twin_prefix, []).append(position)

    for prefix, positions in groups.items():
        if len(positions) == 1 and record_for(f"{prefix}2") is None:
            continue
        keys = (f"{prefix}{number}" for number in count(1))
        used = list(takewhile(lambda key: record_for(key) is not None, keys))
        if max(len(used), len(positions)) > _MAX_TWINS:
            continue
        records = {key: record_for(key) or {} for key in used}
        pairs = [(position, key) for position in positions for key in used]
        pairs.sort(key=lambda pair: conversion.differences(items[pair[0]], records[pair[1]]))
        chosen: dict[int, str] = {}
        for position, key in pairs:
            if position not in chosen and key not in chosen.values():
                chosen[position] = key
        unused = (f"{prefix}{number}" for number in count(len(used) + 1))
        for position in positions:
            matched[position] = replace(items[position], key=chosen.get(position) or next(unused))
    return matched
