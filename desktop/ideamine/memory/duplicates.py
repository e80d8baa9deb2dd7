"""Finds memories that another one contains in full, as a fork contains the chat it came from."""

import hashlib
from collections import defaultdict
from sqlite3 import Connection

from ideamine.memory import collections, table
from ideamine.memory.model import Memory

_Hashed = tuple[list[bytes], Memory]


def find(db: Connection) -> list[tuple[Memory, Memory]]:
    """Returns each duplicate with the memory that contains it.

    A memory that the user has promoted, pinned or edited is never a duplicate.
    """
    # Only memories of one project that start alike need to be compared.
    groups: dict[tuple[str | None, bytes], list[_Hashed]] = defaultdict(list)
    for memory in table.remembered(db):
        hashes = _content_hashes(db, memory)
        groups[memory.project, hashes[0]].append((hashes, memory))
    pinned = collections.pinned_keys(db, "memory")
    pairs = []
    for group in groups.values():
        kept: list[_Hashed] = []
        for hashes, memory in sorted(group, key=_longest_then_promoted):
            containers = (other for whole, other in kept if whole[: len(hashes)] == hashes)
            container = next(containers, None)
            is_edited = memory.kind == "chat" and memory.user_fields
            if container and not (memory.promoted or is_edited or memory.id in pinned):
                pairs.append((memory, container))
            else:
                kept.append((hashes, memory))
    return pairs


def _longest_then_promoted(hashed: _Hashed) -> tuple[int, bool]:
    hashes, memory = hashed
    return -len(hashes), not memory.promoted


def _content_hashes(db: Connection, memory: Memory) -> list[bytes]:
    """Returns a hash for each turn, or for each text of a memory that has no conversation."""
    if hashes := [_hash(turn.text) for turn in table.turns(db, memory.id)]:
        return hashes
    texts = (memory.title, memory.summary, *memory.key_points, *memory.next_steps)
    return [_hash(text) for text in texts]


def _hash(text: str) -> bytes:
    """Hashes a text, ignoring its case and spacing."""
    return hashlib.blake2b(" ".join(text.lower().split()).encode(), digest_size=8).digest()
