"""Gives each folder a stretch of the brain's cortex, and each note a place in it. Pure functions.

A place is a number from 0 to 1 along a curve that fills the cortex, so a stretch is one patch.
"""

import zlib
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

Lobes = Mapping[str, Sequence[float]]
"""By folder, where its stretch starts and ends."""

# A folder that holds more of the notes than this is shown by its subfolders.
_LARGEST_SHARE = 0.35
_FOR_LATER_FOLDERS, _OF_A_LATER_FOLDER = 0.04, 0.01


def laid_out(paths: Collection[str]) -> Lobes:
    depths = dict.fromkeys(paths, 1)
    for _ in range(3):
        sizes = Counter(_folder(path, depth) for path, depth in depths.items())
        for path, depth in depths.items():
            depths[path] += sizes[_folder(path, depth)] > _LARGEST_SHARE * len(paths)
    sizes = Counter(_folder(path, depth) for path, depth in depths.items())
    lobes, start = {}, 0.0
    for folder, size in sorted(sizes.items()):
        lobes[folder] = [start, start := start + (1 - _FOR_LATER_FOLDERS) * size / len(paths)]
    return lobes


def place_of(path: str, lobes: Lobes) -> tuple[str, float]:
    """Its lobe, and its place. Neither depends on any other note."""
    folders = (_folder(path, depth) for depth in (4, 3, 2, 1))
    if (lobe := next((each for each in folders if each in lobes), None)) is not None:
        start, end = lobes[lobe]
    else:
        lobe = _folder(path, 1)
        start = 1 - _FOR_LATER_FOLDERS + _scatter(lobe) * (_FOR_LATER_FOLDERS - _OF_A_LATER_FOLDER)
        end = start + _OF_A_LATER_FOLDER
    return lobe, round(start + _scatter(path) * (end - start), 7)


def _folder(path: str, depth: int) -> str:
    return "/".join(path.split("/")[:-1][:depth])


def _scatter(text: str) -> float:
    return zlib.crc32(text.encode()) / 2**32
