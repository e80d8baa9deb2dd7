"""The SQL for ideas as they are now. Only `editor` and `exchange` write, along with a change."""

import json
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from sqlite3 import Connection, Row

from ideamine.base.errors import InvalidInput, NotFound
from ideamine.base.limits import IDEAS_PER_PASTE
from ideamine.ideas import queue
from ideamine.ideas.model import LANES, PLAIN_FIELDS, Idea, Lane, Note, Triage
from ideamine.store import meta
from ideamine.store.rows import counts_by_day

Reference = int | str
"""How a caller names an idea: 12, "12", "#12" or its uid."""

LEASED_NUMBERS = "leased_numbers"

_AS_THEY_ARE = ("uid", "revision", "updated", *PLAIN_FIELDS)
_IN_LIST = "IN (SELECT value FROM json_each(?))"
# Word for word as in the index `ideas_unjudged`, or SQLite could not use that.
_UNJUDGED = """(lane = 'inbox' OR (
    lane IN ('do', 'maybe') AND json_extract(triage, '$.at') IS NULL
    AND coalesce(json_extract(triage, '$.brief'), '') = ''
))"""
_LONGEST_NUMBER = 15

_OF_REMOVED_IDEAS = "idea IN (SELECT uid FROM ideas WHERE lane = 'removed')"
_COLUMNS = (*_AS_THEY_ARE, "lane", "tags", "triage", "extra")
_SELECT = f"""
    SELECT {", ".join(_COLUMNS)},
        (SELECT number FROM ideas AS original WHERE original.uid = ideas.dup_of) AS dup_of_number,
        (SELECT json_group_array(json_array(at, uid, text, json(extra)))
         FROM notes WHERE idea = ideas.uid) AS notes
    FROM ideas
"""
_UPSERT = f"""
    INSERT INTO ideas ({", ".join(_COLUMNS)}) VALUES ({", ".join("?" for _ in _COLUMNS)})
    ON CONFLICT (uid) DO UPDATE SET {", ".join(f"{c} = excluded.{c}" for c in _COLUMNS[1:])}
"""


def by_uid(db: Connection, uid: str) -> Idea | None:
    return next(_where(db, "uid = ?", uid), None)


def by_uids(db: Connection, uids: Sequence[str]) -> list[Idea]:
    """In the order given. Purged ideas are left out."""
    found = {idea.uid: idea for idea in _where(db, f"uid {_IN_LIST}", json.dumps(uids))}
    return [found[uid] for uid in dict.fromkeys(uids) if uid in found]


def by_number(db: Connection, number: int) -> list[Idea]:
    """Oldest first. There are several only while a clash is being settled."""
    return list(_where(db, "number = ? ORDER BY created, uid", number))


def named(db: Connection, references: Iterable[Reference], *, removed: bool = False) -> list[Idea]:
    """All the ideas that a caller names, or NotFound. `removed` admits removed ones."""
    ideas: dict[str, Idea] = {}
    missing = []
    for reference in references:
        label = str(reference).strip().removeprefix("#")
        if label.isdecimal() and len(label) <= _LONGEST_NUMBER:
            idea = next(iter(by_number(db, int(label))), None)
        elif not (idea := by_uid(db, label)) and len(label) < 32:
            raise InvalidInput(f"{reference!r} is not the number of an idea. Write 12 or #12.")
        if idea and (removed or not idea.removed):
            ideas[idea.uid] = idea
        else:
            missing.append(f"#{label}")
    if missing:
        raise NotFound(f"No idea {', '.join(missing)}.")
    return list(ideas.values())


def in_lanes(
    db: Connection, lanes: Collection[Lane], projects: Collection[str] | None = None
) -> Iterator[Idea]:
    """By number, one row at a time."""
    condition, arguments = _within(lanes, projects)
    return _where(db, f"{condition} ORDER BY number", *arguments)


def queued(
    db: Connection,
    lanes: Collection[Lane],
    projects: Collection[str] | None = None,
    tags: Iterable[str] = (),
) -> dict[str, Lane]:
    """The lane of each uid, in queue order. It reads no text, and so stays fast and small."""
    condition, arguments = _within(lanes, projects)
    for tag in tags:
        condition += " AND ? IN (SELECT value FROM json_each(tags))"
        arguments.append(tag)
    query = f"""
        SELECT uid, lane, number, created,
            json_extract(triage, '$.impact'), json_extract(triage, '$.size')
        FROM ideas WHERE {condition}
    """
    places = (
        (LANES.index(lane), queue.place(lane, number, created, impact, size), uid, lane)
        for uid, lane, number, created, impact, size in db.execute(query, arguments)
    )
    return {uid: lane for _, _, uid, lane in sorted(places)}


def _within(lanes: Collection[Lane], projects: Collection[str] | None) -> tuple[str, list[str]]:
    # The unary plus stops SQLite from fetching by lane and then sorting every row's text.
    condition = f"{'+' if len(lanes) > 2 else ''}lane {_IN_LIST}"
    if projects is None:
        return condition, [json.dumps(list(lanes))]
    return f"{condition} AND project {_IN_LIST}", [
        json.dumps(list(lanes)),
        json.dumps(list(projects)),
    ]


def numbers_in(db: Connection, lanes: Collection[Lane]) -> dict[str, int]:
    """By uid."""
    query = f"SELECT uid, number FROM ideas WHERE lane {_IN_LIST}"
    return dict(db.execute(query, (json.dumps(list(lanes)),)).fetchall())


def with_numbers(db: Connection, numbers: Sequence[int]) -> dict[int, Idea]:
    return {idea.number: idea for idea in _where(db, f"number {_IN_LIST}", json.dumps(numbers))}


def oldest_unjudged(db: Connection, limit: int) -> list[Idea]:
    query = f"{_SELECT} INDEXED BY ideas_unjudged WHERE {_UNJUDGED} ORDER BY number LIMIT ?"
    return list(map(_idea, db.execute(query, (limit,))))


def newest(db: Connection, limit: int) -> list[Idea]:
    return list(_where(db, "removed IS NULL ORDER BY rowid DESC LIMIT ?", limit))


def newest_since(db: Connection, time: str) -> list[Idea]:
    """As many of the newest ideas as one paste can hold, less those older than `time`."""
    recent = "rowid > (SELECT max(rowid) FROM ideas) - ? AND created >= ? AND removed IS NULL"
    return list(_where(db, recent, IDEAS_PER_PASTE, time))


def lane_counts(db: Connection) -> dict[Lane, int]:
    counts = dict(db.execute("SELECT lane, ideas FROM lane_counts").fetchall())
    return {lane: counts[lane] for lane in LANES}


def project_counts(db: Connection) -> dict[str, int]:
    query = """
        SELECT project, count(*) FROM ideas WHERE project NOT NULL AND lane != 'removed'
        GROUP BY project ORDER BY count(*) DESC, project
    """
    return dict(db.execute(query).fetchall())


def tag_counts(db: Connection) -> dict[str, int]:
    query = """
        SELECT tag.value, count(*) FROM ideas, json_each(tags) AS tag
        WHERE tags != '[]' AND lane != 'removed' GROUP BY 1 ORDER BY 2 DESC, 1
    """
    return dict(db.execute(query).fetchall())


def removals(db: Connection) -> list[tuple[str, str, bool]]:
    """The uid of each removed idea, when it went, and whether it is purged."""
    query = """
        SELECT uid, removed, 0 FROM ideas WHERE lane = 'removed'
        UNION ALL SELECT uid, at, 1 FROM tombstones ORDER BY 2, 1
    """
    return [(uid, at, bool(purged)) for uid, at, purged in db.execute(query)]


def numbers_caught_in(db: Connection, session: str) -> list[int]:
    query = "SELECT number FROM ideas WHERE session = ? ORDER BY number"
    return [number for (number,) in db.execute(query, (session,))]


def with_a_note_starting(db: Connection, start: str) -> list[Idea]:
    return list(_where(db, "uid IN (SELECT idea FROM notes WHERE instr(text, ?) = 1)", start))


def is_purged(db: Connection, uid: str) -> bool:
    return bool(db.execute("SELECT 1 FROM tombstones WHERE uid = ?", (uid,)).fetchone())


def purged_numbers(db: Connection, uids: Sequence[str]) -> list[int]:
    query = f"SELECT number FROM tombstones WHERE uid {_IN_LIST} ORDER BY number"
    return [row[0] for row in db.execute(query, (json.dumps(uids),))]


def next_number(db: Connection) -> int:
    return int(meta.read(db, "next_number"))


def take_number(db: Connection) -> int:
    """From the numbers that a hub has leased to us, while they last."""
    leased = meta.read(db, LEASED_NUMBERS) or []
    while leased:
        number = leased.pop(0)
        meta.write(db, LEASED_NUMBERS, leased)
        if not holders_of(db, number):
            return int(number)
    return next_number(db)


def shared_numbers(db: Connection) -> list[int]:
    query = "SELECT number FROM ideas GROUP BY 1 HAVING count(*) > 1"
    return [number for (number,) in db.execute(query)]


def holders_of(db: Connection, number: int) -> list[str]:
    """The uids of the ideas that have this number, or had it when they were purged."""
    query = (
        "SELECT uid FROM ideas WHERE number = :n UNION SELECT uid FROM tombstones WHERE number = :n"
    )
    return [uid for (uid,) in db.execute(query, {"n": number})]


def reserve_numbers_below(db: Connection, number: int) -> None:
    if number > next_number(db):
        meta.write(db, "next_number", number)


def save(db: Connection, idea: Idea) -> None:
    """Another machine's folder is stored as the same repository's folder here, if it has one."""
    query = "SELECT here FROM foreign_repositories WHERE folder = ? AND here NOT NULL"
    for (here,) in db.execute(query, (idea.project,)).fetchall():
        idea = replace(idea, project=here)
    row = [getattr(idea, name) for name in _AS_THEY_ARE]
    triage = idea.triage and idea.triage.to_json()
    db.execute(_UPSERT, (*row, idea.lane, json.dumps(idea.tags), _json(triage), _json(idea.extra)))
    db.execute("DELETE FROM notes WHERE idea = ?", (idea.uid,))
    db.executemany(
        "INSERT INTO notes (idea, uid, at, text, extra) VALUES (?, ?, ?, ?, ?)",
        [(idea.uid, note.uid, note.at, note.text, _json(note.extra)) for note in idea.notes],
    )
    reserve_numbers_below(db, idea.number + 1)


def replace_with_tombstone(db: Connection, uid: str, at: str) -> None:
    db.execute(
        "INSERT OR IGNORE INTO tombstones VALUES (?, (SELECT number FROM ideas WHERE uid = ?), ?)",
        (uid, uid, at),
    )
    db.execute("DELETE FROM ideas WHERE uid = ?", (uid,))


def _where(db: Connection, condition: str, *arguments: object) -> Iterator[Idea]:
    return map(_idea, db.execute(f"{_SELECT} WHERE {condition}", arguments))


def _idea(row: Row) -> Idea:
    notes = sorted(json.loads(row["notes"])) if row["notes"] != "[]" else ()
    return Idea(
        **dict(zip(_AS_THEY_ARE, row, strict=False)),
        tags=tuple(json.loads(row["tags"])),
        triage=Triage.from_json(json.loads(row["triage"])) if row["triage"] else None,
        extra=json.loads(row["extra"]) if row["extra"] else {},
        notes=tuple(Note(uid, at, text, extra or {}) for at, uid, text, extra in notes),
        dup_of_number=row["dup_of_number"],
    )


def _json(value: object) -> str | None:
    return json.dumps(value, ensure_ascii=False) if value else None


def removed_and_untouched_since(db: Connection, time: str) -> list[str]:
    """The uids of the removed ideas whose last change is older than `time`."""
    query = f"""
        SELECT idea FROM changes WHERE {_OF_REMOVED_IDEAS} GROUP BY idea HAVING max(stored) < ?
    """
    return [uid for (uid,) in db.execute(query, (time,))]


def last_change_time(db: Connection) -> str | None:
    row = db.execute("SELECT stored FROM changes ORDER BY seq DESC LIMIT 1").fetchone()
    return str(row[0]) if row else None


def has_backdated(db: Connection, change: int, time: str) -> bool:
    """Whether a change that came after `change` claims to be older than `time`."""
    query = "SELECT 1 FROM changes WHERE seq > ? AND stored < ?"
    return bool(db.execute(query, (change, time)).fetchone())


def correct_backdated(db: Connection, change: int, time: str) -> None:
    """Or an idea removed under a clock that was behind would expire once the clock is right."""
    db.execute("UPDATE changes SET stored = ?2 WHERE seq > ?1 AND stored < ?2", (change, time))


def correct_postdated(db: Connection, now: str) -> None:
    """Or an idea removed under a clock that was ahead would be kept until that date."""
    query = f"UPDATE changes SET stored = ?1 WHERE stored > ?1 AND {_OF_REMOVED_IDEAS}"
    db.execute(query, (now,))


def counts_by_day_created(db: Connection, since: str) -> Counter[str]:
    """Counts the ideas that were captured on each local day. Removed ones do not count."""
    return counts_by_day(db, "ideas", "created", "removed IS NULL", since)


def used_numbers(db: Connection, start: int) -> list[int]:
    """Returns the numbers from `start` on that an idea has, or had until it was purged."""
    query = """
        SELECT number FROM ideas WHERE number >= ?1
        UNION SELECT number FROM tombstones WHERE number >= ?1 ORDER BY 1
    """
    return [number for (number,) in db.execute(query, (start,))]
