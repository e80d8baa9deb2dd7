"""Recognizes a note under a new path by its text, also if it was edited on the way.

A file's inode cannot tell: editors save by replacing the file, and a new file is often given the
inode of one that was just deleted.
"""

import heapq
import math
import re
import zlib
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from itertools import pairwise
from posixpath import basename

from ideamine.search.words import terms

Sketch = frozenset[int]
"""The smallest hashes of a note's pairs of words. All notes are sampled alike in this way."""

# A note of up to this many words is compared whole, and a longer one by a sample.
_SKETCH_SIZE = 256
# The share of the shorter version that the other must have. Git's default for renames is the same.
_MIN_SHARE = 0.5
# A note that was cut down to less than this has only been quoted.
_MIN_SHARE_LEFT = 0.2
# Two unrelated notes may well have fewer pairs of words in common.
MIN_SHARED_PAIRS = 4
# Properties and headings come from templates, and the title changes with the name.
_PROPERTIES_OR_HEADING = re.compile(r"\A\s*---\n(?s:.*?)\n---|^#{1,6} .*", re.MULTILINE)
# More than enough to know a note by, and a bound on the time that it takes.
_MAX_CHARACTERS = 50_000


def sketch_of(text: str) -> Sketch:
    """Returns the sketch of a note's text."""
    words = terms(_PROPERTIES_OR_HEADING.sub("", text[:_MAX_CHARACTERS]))
    hashes = {zlib.crc32(f"{first} {second}".encode()) for first, second in pairwise(words)}
    return frozenset(heapq.nsmallest(_SKETCH_SIZE, hashes))


def pack(sketch: Sketch) -> bytes:
    """Returns a sketch as the index stores it."""
    return array("I", sketch).tobytes()


def unpack(stored: bytes) -> Sketch:
    return frozenset(array("I", stored))


def similarity(old: Sketch, new: Sketch, common: Sketch = frozenset()) -> float:
    """Returns how much of one version is in the other, or 0 if they are not of one note.

    The pairs in `common` are in other notes too, as a template's are, and so prove nothing.
    """
    # Above the last hash of a sample, it is not known what that note has.
    bound = min((max(side) for side in (old, new) if len(side) == _SKETCH_SIZE), default=math.inf)
    old, new = (frozenset(pair for pair in side - common if pair <= bound) for side in (old, new))
    shared = len(old & new)
    if not shared:
        return 0
    is_only_added_to = shared == len(old)
    needed = max(MIN_SHARED_PAIRS, _MIN_SHARE * min(len(old), len(new)), _MIN_SHARE_LEFT * len(old))
    if shared < needed and not is_only_added_to:
        return 0
    return shared / len(old | new)


def identical(gone: Mapping[str, bytes], come: Mapping[str, bytes]) -> dict[str, str]:
    """Pairs notes by their checksums. Returns the new path of each old one."""
    by_checksum = defaultdict(list)
    for path, checksum in come.items():
        by_checksum[checksum].append(path)
    moves = {}
    # Those that have kept their names go first, as copies may have moved together.
    for must_keep_name in (True, False):
        for old, checksum in gone.items():
            for new in by_checksum[checksum]:
                if old not in moves and (basename(new) == basename(old) or not must_keep_name):
                    moves[old] = new
                    by_checksum[checksum].remove(new)
                    break
    return moves


def edited(
    gone: Mapping[str, Sketch], come: Mapping[str, Sketch], others: Callable[[], Iterable[Sketch]]
) -> dict[str, str]:
    """Pairs notes by their sketches, the most alike first. Returns the new path of each old one.

    `others` gives the sketches of the notes that have stayed.
    """
    holders = defaultdict(set)
    for path, sketch in come.items():
        for pair in sketch:
            holders[pair].add(path)
    shared = frozenset(pair for sketch in gone.values() for pair in sketch if pair in holders)
    if not shared:
        return {}
    common = frozenset(pair for sketch in others() for pair in sketch & shared)
    ranked = []
    for old, sketch in gone.items():
        for new in {path for pair in sketch - common for path in holders.get(pair, ())}:
            if score := similarity(sketch, come[new], common):
                ranked.append((score, old, new))
    moves: dict[str, str] = {}
    taken = set()
    for _, old, new in sorted(ranked, reverse=True):
        if old not in moves and new not in taken:
            moves[old] = new
            taken.add(new)
    return moves
