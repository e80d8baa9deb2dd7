"""Memories that another one holds in full, as a chat holds the one that it was forked from."""

import hashlib
from collections import defaultdict
from sqlite3 import Connection

from ideamine.memory import collections, table
from ideamine.memory.model import Memory


def find(db: Connection) -> list[tuple[Memory, Memory]]:
    """Each duplicate with the one that stays. Not what was promoted, pinned or edited."""
    by_opening: dict[object, list[tuple[list[bytes], Memory]]] = defaultdict(list)
    for memory in table.remembered(db):
        turns = (turn.text for turn in table.turns(db, memory.id))
        parts = [*map(_digest, turns)] or [
            _digest(text)
            for text in (memory.title, memory.summary, *memory.key_points, *memory.next_steps)
        ]
        by_opening[memory.project, parts[0]].append((parts, memory))
    pairs, pinned = [], collections.pinned_keys(db, "memory")
    for group in by_opening.values():
        kept: list[tuple[list[bytes], Memory]] = []
        for parts, memory in sorted(group, key=lambda each: (-len(each[0]), not each[1].promoted)):
            holder = next((other for whole, other in kept if whole[: len(parts)] == parts), None)
            is_edited = memory.kind == "chat" and memory.users_own
            if holder and not (memory.promoted or is_edited or memory.id in pinned):
                pairs.append((memory, holder))
            else:
                kept.append((parts, memory))
    return pairs


def _digest(text: str) -> bytes:
    return hashlib.blake2b(" ".join(text.lower().split()).encode(), digest_size=8).digest()
