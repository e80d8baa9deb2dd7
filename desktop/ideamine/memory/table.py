"""The SQL for memories, with their turns, episodes and links. A limit of -1 means no limit."""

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
MEMORIES = Rows("memories", Memory)
TURNS = Rows("turns", Turn)
EPISODES = Rows("episodes", Episode)
LINKS = Rows("memory_links", Link)

# Users type topics and ids in the same place, and a shorter text would match ids by chance.
_MIN_ID_PREFIX = 4

# Takes a Filter's tier, source and project as its first three parameters.
_MATCHES_FILTER = """
    iif(forgotten IS NULL, coalesce(?1, tier) = tier, ?1 = 'forgotten')
    AND coalesce(?2, source) IS source
    AND (?3 IS NULL OR ?3 = coalesce(project, ''))
"""


@dataclass(frozen=True)
class Filter:
    """Criteria for a list of memories. None allows any value, except for forgotten memories."""

    tier: str | None
    """A tier, or `forgotten`."""
    source: str | None
    project: str | None
    """A folder, or the empty string for memories without a project."""


# Reading memories


def by_id(db: Connection, memory_id: str) -> Memory | None:
    return MEMORIES.first(db, "id = ?", memory_id)


def by_ids(db: Connection, ids: Iterable[str]) -> dict[str, Memory]:
    """Returns the memories by their ids. Unknown ids are left out."""
    memories = MEMORIES.each(db, "id IN (SELECT value FROM json_each(?))", json.dumps(list(ids)))
    return {memory.id: memory for memory in memories}


def starting_with(db: Connection, prefix: str) -> list[Memory]:
    """Returns the memories whose id starts with `prefix`, and none if that is too short."""
    if len(prefix) < _MIN_ID_PREFIX:
        return []
    return MEMORIES.where(db, "substr(id, 1, length(?1)) = ?1", prefix)


def remembered(db: Connection, project: str | None = None, limit: int = -1) -> list[Memory]:
    """Returns the memories that are not forgotten, of one project or all, the latest first."""
    order = "ORDER BY updated DESC LIMIT ?"
    if project:
        return MEMORIES.where(db, f"forgotten IS NULL AND project = ? {order}", project, limit)
    return MEMORIES.where(db, f"forgotten IS NULL {order}", limit)


def ids_matching(db: Connection, criteria: Filter) -> list[str]:
    """Returns the ids of the memories that meet the criteria, the latest first."""
    query = f"SELECT id FROM memories WHERE {_MATCHES_FILTER} ORDER BY updated DESC"
    rows = db.execute(query, (criteria.tier, criteria.source, criteria.project))
    return [memory_id for (memory_id,) in rows]


def to_resume(
    db: Connection, project: str, branch: str | None, except_session: str | None, *, are_chats: bool
) -> list[Memory]:
    """Returns up to two chats, or two saved contexts, to inject as a chat starts.

    Those of the branch come first, and then the latest. A cold one counts only on its own feature
    branch.
    """
    is_of_the_branch = "coalesce(branch = ?2, 0)"
    condition = f"""
        project = ?1 AND forgotten IS NULL AND session IS NOT ?3 AND (kind = 'chat') = ?4
        AND (tier != 'cold' OR {is_of_the_branch} AND branch NOT IN ('main', 'master', 'develop'))
        ORDER BY {is_of_the_branch} DESC, updated DESC LIMIT 2
    """
    return MEMORIES.where(db, condition, project, branch, except_session, are_chats)


def hot_or_warm(db: Connection) -> list[Memory]:
    """Returns the memories that are neither cold nor forgotten, the most used first."""
    return MEMORIES.where(db, "forgotten IS NULL AND tier != 'cold' ORDER BY uses DESC")


def unfinished(db: Connection, limit: int) -> tuple[list[Memory], int]:
    """Returns the latest hot and warm memories that have next steps, and how many there are."""
    condition = "forgotten IS NULL AND tier != 'cold' AND next_steps != '[]'"
    latest = MEMORIES.where(db, f"{condition} ORDER BY updated DESC LIMIT ?", limit)
    return latest, MEMORIES.count(db, condition)


def stalest(db: Connection, limit: int) -> list[Memory]:
    """Returns the cold memories, the least used first and the promoted ones last."""
    order = "ORDER BY promoted IS NOT NULL, uses, last_used"
    return MEMORIES.where(db, f"tier = 'cold' AND forgotten IS NULL {order} LIMIT ?", limit)


def unsummarized_chats(db: Connection, since: str) -> list[Memory]:
    """Returns the chats updated after `since` whose summary is still the extracted one."""
    condition = "kind = 'chat' AND written_by = 'import' AND forgotten IS NULL AND updated > ?"
    return MEMORIES.where(db, condition, since)


def outdated(db: Connection, project: str | None, limit: int) -> list[Memory]:
    """Returns the chats that an earlier release has digested, the latest first."""
    condition = """kind = 'chat' AND digest_version < ?1 AND (?2 IS NULL OR project = ?2)
        ORDER BY updated DESC LIMIT ?3"""
    return MEMORIES.where(db, condition, DIGEST_VERSION, project, limit)


def chats_opening_with(db: Connection, source: str, text: str) -> list[Memory]:
    """Returns a source's chats whose first turn is this text, also those that are forgotten."""
    first_turn = "SELECT text FROM turns WHERE memory = memories.id AND position = 0"
    return MEMORIES.where(db, f"source = ? AND ({first_turn}) = ?", source, text)


def by_commit_or_file(db: Connection, name: str, limit: int) -> list[tuple[Memory, str]]:
    """Returns the latest chats that made the commit or edited the file of this name.

    Each comes with a sentence that says so, such as "Edited src/rates.py."
    """
    if re.fullmatch(r"[0-9a-f]{7,40}", name):  # A commit's hash.
        column = "commits"
        label = "Committed"
        matches = "substr(value, 1, 7) = substr(?1, 1, 7)"
    elif re.search(r"\w[./]\w", name):  # A path, or a file name with its extension.
        column = "files"
        label = "Edited"
        # Either path ends with the other. A stored name with no folder, such as README.md, would
        # be the end of too many paths.
        matches = "'/' || value = substr('/' || ?1, -length(value) - 1) AND instr(value, '/')"
        matches += " OR '/' || ?1 = substr('/' || value, -length(?1) - 1)"
    else:
        return []
    query = f"""
        SELECT memories.id, value FROM memories, json_each({column})
        WHERE forgotten IS NULL AND ({matches}) GROUP BY 1 ORDER BY updated DESC LIMIT ?2
    """
    normalized = name.replace("\\", "/").removeprefix("./")
    values = dict(db.execute(query, (normalized, limit)).fetchall())
    memories = by_ids(db, values)
    return [(memories[memory_id], f"{label} {value}.") for memory_id, value in values.items()]


def is_erased(db: Connection, memory_id: str) -> bool:
    """Whether the id has a tombstone. Entries and facts erased with a chat have one too."""
    return bool(db.execute("SELECT 1 FROM erased_memories WHERE id = ?", (memory_id,)).fetchone())


# Counts and overviews


def tier_counts(db: Connection) -> dict[str, int]:
    """Counts the memories in each tier, with `forgotten` as a fourth."""
    query = "SELECT iif(forgotten IS NULL, tier, 'forgotten'), count(*) FROM memories GROUP BY 1"
    counts = dict.fromkeys(("hot", "warm", "cold", "forgotten"), 0)
    counts.update(db.execute(query).fetchall())
    return counts


def counts_by_origin(db: Connection) -> list[tuple[str, str | None, int]]:
    """Returns source, project and number of memories. A source's largest project comes first."""
    query = """
        SELECT source, project, count(*) FROM memories WHERE forgotten IS NULL
        GROUP BY 1, 2 ORDER BY 1, 3 DESC, 2
    """
    return list(map(tuple, db.execute(query)))


def counts_by_day_updated(db: Connection, since: str) -> Counter[str]:
    """Counts the memories that are not forgotten by the local day of their last update."""
    return counts_by_day(db, "memories", "updated", "forgotten IS NULL", since)


def brief_rows(db: Connection) -> list[tuple[str, str, str, str]]:
    """Returns the id, title, project and tier of each memory that is not forgotten."""
    query = "SELECT id, title, coalesce(project, ''), tier FROM memories WHERE forgotten IS NULL"
    return list(map(tuple, db.execute(query)))


def projects(db: Connection) -> list[str]:
    """Returns the folders of the projects that have memories, forgotten ones included."""
    query = "SELECT DISTINCT project FROM memories WHERE project NOT NULL"
    return [folder for (folder,) in db.execute(query)]


# Writing memories


def store(db: Connection, *memories: Memory) -> None:
    """Inserts or updates memories, and announces them in the feed."""
    MEMORIES.put(db, *memories)
    for memory in memories:
        feed.append(db, FEED_KIND, memory.id)


def erase(db: Connection, memory_id: str) -> None:
    """Deletes a memory, and leaves a tombstone so that no import brings it back."""
    db.execute("DELETE FROM memories WHERE id = ?", (memory_id,))
    db.execute("INSERT OR IGNORE INTO erased_memories VALUES (?)", (memory_id,))
    feed.append(db, FEED_KIND, memory_id)


def mark_digested(db: Connection, memory_id: str) -> None:
    """Marks a chat as digested by this release, without changing it."""
    db.execute("UPDATE memories SET digest_version = ? WHERE id = ?", (DIGEST_VERSION, memory_id))


def change_tiers(db: Connection, memories: Iterable[Memory]) -> None:
    """Stores the tier of each memory, unless it has been used since it was read."""
    query = "UPDATE memories SET tier = ? WHERE id = ? AND last_used = ?"
    db.executemany(query, [(memory.tier, memory.id, memory.last_used) for memory in memories])


# Links


def link(db: Connection, pairs: Iterable[tuple[str, str]]) -> None:
    """Links each pair of memories both ways. A pair with an unknown id is skipped."""
    links = []
    for one, other in pairs:
        if len(by_ids(db, [one, other])) == 2:
            links += [Link(one, other), Link(other, one)]
    LINKS.add(db, links)


def remove_link(db: Connection, one: str, other: str) -> None:
    query = "DELETE FROM memory_links WHERE memory = ? AND other = ?"
    db.executemany(query, [(one, other), (other, one)])


def linked(db: Connection, memory_id: str) -> list[Memory]:
    """Returns the memories linked to this one that are not forgotten, the latest first."""
    others = "id IN (SELECT other FROM memory_links WHERE memory = ?)"
    return MEMORIES.where(db, f"{others} AND forgotten IS NULL ORDER BY updated DESC", memory_id)


# Turns and episodes


def turn_count(db: Connection, memory_id: str) -> int:
    (count,) = db.execute("SELECT count(*) FROM turns WHERE memory = ?", (memory_id,)).fetchone()
    return int(count)


def turns(db: Connection, memory_id: str, start: int = 0) -> Iterable[Turn]:
    """Yields a conversation from position `start` on. It reads lazily, so `db` must stay open."""
    return TURNS.each(db, "memory = ? AND position >= ? ORDER BY position", memory_id, start)


def truncate_turns(db: Connection, memory_id: str, length: int) -> None:
    """Deletes a conversation's turns after the first `length`."""
    TURNS.delete(db, "memory = ? AND position >= ?", memory_id, length)


def searchable_texts(db: Connection, memory: Memory) -> list[str]:
    """Returns the texts by which a memory is found, with its title last."""
    episodes = db.execute("SELECT text FROM episodes WHERE memory = ?", (memory.id,))
    return [
        *(memory.summary, *memory.key_points, *memory.next_steps),
        *(text for (text,) in episodes),
        *(*memory.commits, *memory.files, memory.branch or "", *memory.tags, memory.title),
    ]


def episodes_except_prompts(db: Connection, memory_id: str) -> list[Episode]:
    """Returns a chat's errors, outcomes, commits and tasks, which its turns cannot rebuild."""
    return EPISODES.where(db, "memory = ? AND kind != 'prompt'", memory_id)


def outcome_of(db: Connection, error: Episode) -> Episode | None:
    """Returns the episode that tells how a failed command came to pass, if it did."""
    condition = "memory = ? AND position > ? AND kind = 'outcome' AND instr(text, ?) = 1"
    return EPISODES.first(db, condition, error.memory, error.position, error.text)


def latest_episodes(db: Connection, since: str, limit: int) -> Iterable[Episode]:
    """Yields the episodes since then of the chats that are not forgotten, the latest first."""
    is_remembered = "memory IN (SELECT id FROM memories WHERE forgotten IS NULL)"
    return EPISODES.each(db, f"at >= ? AND {is_remembered} ORDER BY at DESC LIMIT ?", since, limit)


def replace_episodes(db: Connection, memory_id: str, episodes: Sequence[Episode]) -> None:
    db.execute("DELETE FROM episodes WHERE memory = ?", (memory_id,))
    EPISODES.add(db, episodes)
