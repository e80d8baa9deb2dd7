"""Gives keys to the rows of a spreadsheet, and finds them again in a later version of it.

A spreadsheet's ids are unique only in its file, which may be renamed. They may be mere row numbers,
and many sheets have none. So a key has three parts, each a checksum: the row's table, its title,
and its *mark*, which is its id or else its text. A row is one from an earlier import if two agree.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from hashlib import sha256
from pathlib import PureWindowsPath
from typing import NamedTuple

from ideamine.interop.backlogs.items import Item

_PREFIX = "row"
# Starts a mark that is an id.
_ID = "#"
# If this many rows have known ids and none has its old title, the file only has an old name.
_MIN_ROWS_TO_TELL_TABLES_APART = 3
# The same for a file of that name in another folder.
_MIN_ROWS_IN_A_NEW_FILE = 2


class Traits(NamedTuple):
    """What tells a row from the others."""

    title: str
    text: str
    id: str = ""


class _Key(NamedTuple):
    table: str
    title: str
    mark: str
    repeat: str
    """Counts the rows that are alike."""

    def __str__(self) -> str:
        return ":".join((_PREFIX, *self))

    @property
    def has_id(self) -> bool:
        return self.mark.startswith(_ID)


def for_rows(name: str, rows: Iterable[Traits]) -> list[str]:
    """Returns a key for each row of the file called `name`."""
    # A browser saves a second download as "backlog (1).csv". Windows paths take either slash.
    table = _checksum(re.sub(r" ?\(\d+\)$", "", PureWindowsPath(name).stem))
    repeats: Counter[tuple[str, str]] = Counter()
    keys = []
    for row in rows:
        title = _checksum(row.title)
        mark = _ID + _checksum(row.id) if row.id else _checksum(row.text)
        repeats[title, mark] += 1
        keys.append(str(_Key(table, title, mark, str(repeats[title, mark]))))
    return keys


def continuing(items: list[Item], earlier_keys: Iterable[str], is_new_file: bool) -> list[Item]:
    """Returns the items, with its earlier key for each row that was imported before."""
    keys = [key for item in items if (key := _parse(item.key))]
    earlier = [key for text in sorted(earlier_keys) if (key := _parse(text))]
    if not (keys and earlier):
        return items

    table = _same_table(keys, earlier, is_new_file)
    ours = [key for key in earlier if key.table == table]
    matches: dict[_Key, _Key] = {}
    _match(keys, ours, matches, lambda key: key[1:])
    _match(keys, earlier, matches, lambda key: key[1:])
    _match(keys, ours, matches, lambda key: key.title)
    _match(keys, [key for key in ours if key.has_id], matches, lambda key: key.mark)

    renamed = {
        str(key): str(matches.get(key) or key._replace(table=table or key.table)) for key in keys
    }
    return [
        replace(
            item,
            key=renamed.get(item.key, item.key),
            blocked_by=[renamed.get(key, key) for key in item.blocked_by],
        )
        for item in items
    ]


def _match(
    keys: Sequence[_Key],
    earlier: Sequence[_Key],
    matches: dict[_Key, _Key],
    trait: Callable[[_Key], object],
) -> None:
    """Adds to `matches` the pairs of keys that have none yet, and agree in a trait."""
    taken = set(matches.values())
    free = defaultdict(list)
    for key in reversed(earlier):
        if key not in taken:
            free[trait(key)].append(key)
    for key in keys:
        if key not in matches and free[trait(key)]:
            matches[key] = free[trait(key)].pop()


def _same_table(keys: Sequence[_Key], earlier: Sequence[_Key], is_new_file: bool) -> str | None:
    """Returns the earlier table of which these rows are a later version, if there is one."""
    titles = {key.title for key in keys}
    marks = {key.mark for key in keys}
    rows = {key[1:] for key in keys}
    alike: Counter[str] = Counter()
    unlike: Counter[str] = Counter()
    same_ids: Counter[str] = Counter()
    for key in earlier:
        if key[1:] in rows or (key.has_id and key.title in titles):
            alike[key.table] += 1
        elif key.has_id and key.mark in marks:
            unlike[key.table] += 1
            same_ids[key.table] += 1
        elif key.title in titles:
            unlike[key.table] += 1
    for table, number in alike.most_common():
        if number > unlike[table]:
            return table
    by_name = keys[0].table
    enough = _MIN_ROWS_IN_A_NEW_FILE if is_new_file else _MIN_ROWS_TO_TELL_TABLES_APART
    if alike[by_name] or same_ids[by_name] < enough:
        return by_name
    return None


def _parse(text: str) -> _Key | None:
    prefix, *parts = text.split(":")
    return _Key(*parts) if prefix == _PREFIX and len(parts) == len(_Key._fields) else None


def _checksum(text: str) -> str:
    return sha256(" ".join(text.casefold().split()).encode()).hexdigest()[:12]
