"""The memories in the archive."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from sqlite3 import Connection

from ideamine.memory.model import DIGEST_VERSION, Episode, Link, Memory, Turn
from ideamine.store import feed
from ideamine.store.rows import Rows, counts_by_day

FEED_KIND = "memory"
MEMORIES, TURNS = Rows("memories", Memory), Rows("turns", Turn)
EPISODES, LINKS = Rows("episodes", Episode), Rows("memory_links", Link)

_SHORTEST_ID = 4


def by_id(db: Connection, memory_id: str) -> Memory | None:
    return MEMORIES.first(db, "id = ?", memory_id)


def by_ids(db: Connection, ids: Iterable[str]) -> dict[str, Memory]:
    found = MEMORIES.each(db, "id IN (SELECT value FROM json_each(?))", json.dumps(list(ids)))
    return {memory.id: memory for memory in found}


def starting_with(db: Connection, typed: str) -> list[Memory]:
    is_long_enough = len(typed) >= _SHORTEST_ID
    return MEMORIES.where(db, "substr(id, 1, length(?1)) = ?1", typed) if is_long_enough else []


def remembered(db: Connection, project: str | None = None, limit: int = -1) -> list[Memory]:
    """The latest first."""
    where = "forgotten IS NULL" + (" AND project = ?2" if project else "")
    values = (limit, project) if project else (limit,)
    return MEMORIES.where(db, f"{where} ORDER BY updated DESC LIMIT ?1", *values)


def to_resume(
    db: Connection, project: str, branch: str | None, but_chat: str | None, *, are_chats: bool
) -> list[Memory]:
    """Two: those of the branch first, however cold, and then the latest."""
    is_of_the_branch = "coalesce(branch = ?2, 0)"
    where = f"""
        project = ?1 AND forgotten IS NULL AND session IS NOT ?3 AND (kind = 'chat') = ?4
        AND (tier != 'cold' OR {is_of_the_branch} AND branch NOT IN ('main', 'master', 'develop'))
        ORDER BY {is_of_the_branch} DESC, updated DESC LIMIT 2
    """
    return MEMORIES.where(db, where, project, branch, but_chat, are_chats)


def outdated(db: Connection, project: str | None, limit: int) -> list[Memory]:
    where = "kind = 'chat' AND digest_version < ?1 AND (?2 IS NULL OR project = ?2)"
    return MEMORIES.where(
        db, f"{where} ORDER BY updated DESC LIMIT ?3", DIGEST_VERSION, project, limit
    )


def mark_digested(db: Connection, memory_id: str) -> None:
    db.execute("UPDATE memories SET digest_version = ? WHERE id = ?", (DIGEST_VERSION, memory_id))


def with_work(db: Connection, name: str, limit: int) -> list[tuple[Memory, str]]:
    """The latest chats that made this commit or edited this file, each with words that say so."""
    if re.fullmatch(r"[0-9a-f]{7,40}", name):
        column, label, fits = "commits", "Committed", "substr(value, 1, 7) = substr(?1, 1, 7)"
    elif re.search(r"\w[./]\w", name):
        column, label = "files", "Edited"
        fits = "'/' || value = substr('/' || ?1, -length(value) - 1) AND instr(value, '/')"
        fits += " OR '/' || ?1 = substr('/' || value, -length(?1) - 1)"
    else:
        return []
    query = f"""
        SELECT memories.id, value FROM memories, json_each({column})
        WHERE forgotten IS NULL AND ({fits}) GROUP BY 1 ORDER BY updated DESC LIMIT ?2
    """
    found = dict(db.execute(query, (name.replace("\\", "/").removeprefix("./"), limit)).fetchall())
    memories = by_ids(db, found)
    return [(memories[each], f"{label} {value}.") for each, value in found.items()]


def store(db: Connection, *memories: Memory) -> None:
    MEMORIES.put(db, *memories)
    for memory in memories:
        feed.append(db, FEED_KIND, memory.id)


def erase(db: Connection, memory_id: str) -> None:
    db.execute("DELETE FROM memories WHERE id = ?", (memory_id,))
    db.execute("INSERT OR IGNORE INTO erased_memories VALUES (?)", (memory_id,))
    feed.append(db, FEED_KIND, memory_id)


def is_erased(db: Connection, memory_id: str) -> bool:
    return bool(db.execute("SELECT 1 FROM erased_memories WHERE id = ?", (memory_id,)).fetchone())


def link(db: Connection, pairs: Iterable[tuple[str, str]]) -> None:
    """A pair that lacks either memory is passed over."""
    sound = [(a, b) for a, b in pairs if len(by_ids(db, [a, b])) == 2]
    LINKS.add(db, [each for a, b in sound for each in (Link(a, b), Link(b, a))])


def remove_link(db: Connection, a: str, b: str) -> None:
    db.executemany("DELETE FROM memory_links WHERE memory = ? AND other = ?", [(a, b), (b, a)])


def linked(db: Connection, memory_id: str) -> list[Memory]:
    others = "id IN (SELECT other FROM memory_links WHERE memory = ?)"
    return MEMORIES.where(db, f"{others} AND forgotten IS NULL ORDER BY updated DESC", memory_id)


def turn_count(db: Connection, memory_id: str) -> int:
    return int(
        db.execute("SELECT count(*) FROM turns WHERE memory = ?", (memory_id,)).fetchone()[0]
    )


def turns(db: Connection, memory_id: str, start: int = 0) -> Iterable[Turn]:
    return TURNS.each(db, "memory = ? AND position >= ? ORDER BY position", memory_id, start)


def replace_episodes(db: Connection, memory_id: str, episodes: Sequence[Episode]) -> None:
    db.execute("DELETE FROM episodes WHERE memory = ?", (memory_id,))
    EPISODES.add(db, episodes)


def tier_counts(db: Connection) -> dict[str, int]:
    query = "SELECT iif(forgotten IS NULL, tier, 'forgotten'), count(*) FROM memories GROUP BY 1"
    return dict.fromkeys(("hot", "warm", "cold", "forgotten"), 0) | dict(
        db.execute(query).fetchall()
    )


def counts_by_origin(db: Connection) -> list[tuple[str, str | None, int]]:
    query = """
        SELECT source, project, count(*) FROM memories WHERE forgotten IS NULL
        GROUP BY 1, 2 ORDER BY 1, 3 DESC, 2
    """
    return list(map(tuple, db.execute(query)))


def in_brief(db: Connection) -> list[tuple[str, str, str, str]]:
    """The id, title, project and tier of each that is not forgotten."""
    query = "SELECT id, title, coalesce(project, ''), tier FROM memories WHERE forgotten IS NULL"
    return list(map(tuple, db.execute(query)))


def projects(db: Connection) -> list[str]:
    query = "SELECT DISTINCT project FROM memories WHERE project NOT NULL"
    return [folder for (folder,) in db.execute(query)]


def change_tiers(db: Connection, memories: Iterable[Memory]) -> None:
    """Not of one that has been used since it was read."""
    query = "UPDATE memories SET tier = ? WHERE id = ? AND last_used = ?"
    db.executemany(query, [(each.tier, each.id, each.last_used) for each in memories])


@dataclass(frozen=True)
class Filter:
    """Criteria for a list of memories. None allows any value, except for forgotten memories."""

    tier: str | None
    """A tier, or `forgotten`."""
    source: str | None
    project: str | None
    """A folder, or the empty string for memories without a project."""


# Takes a Filter's tier, source and project as its first three parameters.
_MATCHES_FILTER = """
    iif(forgotten IS NULL, coalesce(?1, tier) = tier, ?1 = 'forgotten')
    AND coalesce(?2, source) IS source
    AND (?3 IS NULL OR ?3 = coalesce(project, ''))
"""


def latest_matching(db: Connection, criteria: Filter, limit: int) -> list[Memory]:
    """Returns the memories that meet the criteria, the latest first."""
    condition = f"{_MATCHES_FILTER} ORDER BY updated DESC LIMIT ?4"
    return MEMORIES.where(db, condition, criteria.tier, criteria.source, criteria.project, limit)


def matching_among(db: Connection, criteria: Filter, ids: Iterable[str]) -> list[Memory]:
    """Returns those of the given memories that meet the criteria, in the order of `ids`."""
    condition = f"{_MATCHES_FILTER} AND id = ?4"
    values = (criteria.tier, criteria.source, criteria.project)
    memories = (MEMORIES.first(db, condition, *values, memory_id) for memory_id in ids)
    return [memory for memory in memories if memory]


def hot_or_warm(db: Connection) -> list[Memory]:
    """Returns the memories that are neither cold nor forgotten, the most used first."""
    return MEMORIES.where(db, "forgotten IS NULL AND tier != 'cold' ORDER BY uses DESC")


def unfinished(db: Connection, limit: int) -> list[Memory]:
    """Returns the hot and warm memories that have next steps, the latest first."""
    condition = "forgotten IS NULL AND tier != 'cold' AND next_steps != '[]'"
    return MEMORIES.where(db, f"{condition} ORDER BY updated DESC LIMIT ?", limit)


def stalest(db: Connection, limit: int) -> list[Memory]:
    """Returns the cold memories, the least used first and the promoted ones last."""
    order = "ORDER BY promoted IS NOT NULL, uses, last_used"
    return MEMORIES.where(db, f"tier = 'cold' AND forgotten IS NULL {order} LIMIT ?", limit)


def unsummarized_chats(db: Connection, since: str) -> list[Memory]:
    """Returns the chats updated after `since` whose summary is still the extracted one."""
    condition = "kind = 'chat' AND written_by = 'import' AND forgotten IS NULL AND updated > ?"
    return MEMORIES.where(db, condition, since)


def counts_by_day_updated(db: Connection, since: str) -> Counter[str]:
    """Counts the memories that are not forgotten by the local day of their last update."""
    return counts_by_day(db, "memories", "updated", "forgotten IS NULL", since)


def truncate_turns(db: Connection, memory_id: str, length: int) -> None:
    """Deletes a conversation's turns after the first `length`."""
    TURNS.delete(db, "memory = ? AND position >= ?", memory_id, length)


def episodes_except_prompts(db: Connection, memory_id: str) -> list[Episode]:
    """Returns a chat's errors, outcomes, commits and tasks, which its turns cannot rebuild."""
    return EPISODES.where(db, "memory = ? AND kind != 'prompt'", memory_id)
