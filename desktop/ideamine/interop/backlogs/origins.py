"""Keeps apart the backlogs of one project that use the same keys, and knows a file again.

Two TODO files can have the same line, and two repositories each have an issue 1. So an idea
remembers its file, and its *series*: all the versions of one backlog, under whatever names. An item
whose key is taken by another backlog's idea gets a prefix.
"""

import os
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ideamine.ideas.imported import Links
from ideamine.interop.backlogs.conversion import checksum, title_of
from ideamine.interop.backlogs.items import CLOSED, Item, keys_named_by

_AFTER_PREFIX = "@"
_IN_THE_PROJECT = "./"
# A date without a time, which many items share.
_MIDNIGHT = "T00:00:00.000Z"


def file_name(path: Path, project: str | None) -> str:
    """Returns what an idea remembers of its file. In the project, that suits every machine."""
    if project and path.is_relative_to(project):
        return _IN_THE_PROJECT + path.relative_to(project).as_posix()
    return path.as_posix()


def is_same_file(one: str, other: str) -> bool:
    """Compares two names. Of a file that was dropped on a page, only the last part is known."""
    return one in (other, other.rpartition("/")[2]) or other == one.rpartition("/")[2]


def project_that_has(
    items: Sequence[Item], path: Path, links: Sequence[Links], preferred: str | None
) -> str | None:
    """Returns the project into which this file was imported before, or else `preferred`."""
    names = {project: file_name(path, project) for project in {link.project for link in links}}
    from_file = [link for link in links if link.file == names[link.project]]
    if not from_file:
        return preferred
    titles = set(map(_title, items))
    alike = Counter(link.project for link in from_file if link.title in titles)
    if alike[preferred]:
        return preferred
    sizes = Counter(link.project for link in from_file)
    for project, number in alike.most_common():
        # The next download of the same name may be another backlog.
        if _is_most(number, len(items), sizes[project]):
            return project
    return preferred


def kept_apart(
    items: Sequence[Item], file: str, project: str | None, earlier: Sequence[Links]
) -> tuple[list[Item], str]:
    """Returns the items with the keys of their own ideas, and their series."""
    by_key = {item.key: item for item in items}
    by_series = defaultdict(list)
    namesakes = defaultdict(list)
    for link in earlier:
        by_series[link.series].append(link)
        namesakes[_without_prefix(link.key)].append(link)

    are_lines = bool(items[0].twin_prefix)
    if are_lines:
        continued = _continued_by_lines(by_key, file, project, by_series)
    else:
        continued = _continued_by_ids(by_key, file, by_series)
    series = next(filter(None, continued), None) or checksum(file + _title(items[0]))

    prefixes = {}
    for key in keys_named_by(items):
        item = by_key.get(key)
        if item and item.twin_prefix:  # Equal lines share a prefix.
            others = namesakes[f"{item.twin_prefix}1"]
        else:
            others = namesakes[key]
        if own := _own_idea(None if are_lines else item, others, continued):
            prefixes[key] = own.key.removesuffix(_without_prefix(own.key))
        elif item and others:
            prefixes[key] = (series if are_lines else _title(item)) + _AFTER_PREFIX
    return [_prefixed(item, prefixes) for item in items], series


def _continued_by_lines(
    items: Mapping[str, Item],
    file: str,
    project: str | None,
    by_series: Mapping[str, Sequence[Links]],
) -> list[str]:
    """Returns the series whose lines a TODO file has, that of the same file first."""
    # Such as done.txt, to which the finished lines of the others are moved.
    is_an_archive = all(item.state in CLOSED for item in items.values())
    of_this_file = []
    others = []
    for series, links in by_series.items():
        files = {link.file for link in links}
        shared = sum(_without_prefix(link.key) in items for link in links)
        has_moved = is_an_archive or all(_is_gone(other, project) for other in files)
        if any(is_same_file(file, other) for other in files):
            of_this_file.append(series)
        elif _is_most(shared, len(items), len(links)) or (shared and has_moved):
            others.append(series)
    return of_this_file + others


def _continued_by_ids(
    items: Mapping[str, Item], file: str, by_series: Mapping[str, Sequence[Links]]
) -> list[str]:
    """Returns the series in which the same ids mostly have the same titles."""
    continued = []
    for series, links in by_series.items():
        votes = Counter(
            _is_evidently(item, link)
            for link in links
            if (item := items.get(_without_prefix(link.key)))
        )
        # With a single item, no other can vouch for one that was reworded.
        is_undecided = not votes or 1 in (len(items), len(links))
        is_of_this_file = any(is_same_file(file, link.file) for link in links)
        if votes[True] >= max(votes[False], 1) or (is_undecided and is_of_this_file):
            continued.append(series)
    return continued


def _own_idea(
    item: Item | None, namesakes: Sequence[Links], continued: Sequence[str]
) -> Links | None:
    """Chooses among the ideas with an item's key. Without `item`, only their series can tell."""
    if item:
        for link in namesakes:
            if _is_evidently(item, link):
                return link
        if item.created:
            namesakes = [link for link in namesakes if link.created in ("", item.created)]
    related = [link for link in namesakes if link.series in continued]
    return min(related, key=lambda link: continued.index(link.series), default=None)


def _is_evidently(item: Item, link: Links) -> bool:
    if item.created == link.created and not link.created.endswith(_MIDNIGHT):
        return True
    return _title(item) == link.title


def _is_most(shared: int, size: int, other_size: int) -> bool:
    """Returns whether two lists share more than half of the shorter one."""
    return 2 * shared > min(size, other_size)


def _is_gone(file: str, project: str | None) -> bool:
    return file.startswith(_IN_THE_PROJECT) and not os.path.exists(f"{project}/{file}")


def _title(item: Item) -> str:
    return checksum(title_of(item))


def _without_prefix(key: str) -> str:
    return key.rpartition(_AFTER_PREFIX)[2]


def _prefixed(item: Item, prefixes: Mapping[str, str]) -> Item:
    prefix = prefixes.get(item.key, "")
    return replace(
        item,
        key=prefix + item.key,
        twin_prefix=item.twin_prefix and prefix + item.twin_prefix,
        blocked_by=[prefixes.get(key, "") + key for key in item.blocked_by],
        blocks=[prefixes.get(key, "") + key for key in item.blocks],
    )
