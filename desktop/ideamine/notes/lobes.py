"""Lays out the Brain page: each folder gets a lobe, and each note a position in its lobe.

A position is a number from 0 to 1 along a curve that fills the cortex, so a range is one patch.
"""

import zlib
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence

Lobes = Mapping[str, Sequence[float]]
"""The start and the end of each folder's range."""

# A folder that holds a larger share of the notes is split into its subfolders.
_MAX_SHARE = 0.35
# The deepest level of folders that can have lobes of their own.
_MAX_DEPTH = 4
# The end of the curve is kept free for folders that are made after the layout.
_SPARE_RANGE = 0.04
# How much of that range one such folder gets.
_NEW_FOLDER_RANGE = 0.01


def lay_out(paths: Collection[str]) -> Lobes:
    """Gives each folder a range in proportion to the number of its notes."""
    # Start with the top folders, and go one level deeper wherever a folder is too large.
    depths = dict.fromkeys(paths, 1)
    for _ in range(_MAX_DEPTH - 1):
        sizes = _folder_sizes(depths)
        for path, depth in depths.items():
            if sizes[_folder(path, depth)] > _MAX_SHARE * len(paths):
                depths[path] += 1

    lobes = {}
    start = 0.0
    for folder, size in sorted(_folder_sizes(depths).items()):
        end = start + (1 - _SPARE_RANGE) * size / len(paths)
        lobes[folder] = [start, end]
        start = end
    return lobes


def locate(paths: Iterable[str], lobes: Lobes) -> list[tuple[str, float]]:
    """Returns each note's lobe and its position. Neither depends on any other note."""
    ranges: dict[str, tuple[str, float, float]] = {}
    locations = []
    for path in paths:
        folder = path.rpartition("/")[0]
        if folder not in ranges:
            ranges[folder] = _range_for(path, lobes)
        lobe, start, end = ranges[folder]
        locations.append((lobe, round(start + _hash_fraction(path) * (end - start), 7)))
    return locations


def _range_for(path: str, lobes: Lobes) -> tuple[str, float, float]:
    """Returns the deepest folder above a note that has a lobe, with its start and its end."""
    for depth in range(_MAX_DEPTH, 0, -1):
        folder = _folder(path, depth)
        if folder in lobes:
            start, end = lobes[folder]
            return folder, start, end
    # The folder is newer than the layout.
    folder = _folder(path, 1)
    start = 1 - _SPARE_RANGE + _hash_fraction(folder) * (_SPARE_RANGE - _NEW_FOLDER_RANGE)
    return folder, start, start + _NEW_FOLDER_RANGE


def _folder_sizes(depths: Mapping[str, int]) -> Counter[str]:
    return Counter(_folder(path, depth) for path, depth in depths.items())


def _folder(path: str, depth: int) -> str:
    """Returns a note's folder, cut off after `depth` levels."""
    return "/".join(path.split("/")[:-1][:depth])


def _hash_fraction(text: str) -> float:
    """Returns a number from 0 to 1 that, unlike `hash`, is the same in every process."""
    return zlib.crc32(text.encode()) / 2**32
