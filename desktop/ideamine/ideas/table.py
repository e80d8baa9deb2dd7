"""The SQL for the current state of ideas: the `ideas`, `notes` and `tombstones` tables.

They follow from the history in `changes`. Write through an `Editor`, which keeps the two in step.
"""

import json
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date
from sqlite3 import Connection, Row

from ideamine.base.clock import parse_day
from ideamine.base.errors import InvalidInput, NotFound
from ideamine.base.limits import IDEAS_PER_PASTE
from ideamine.ideas import queue
from ideamine.ideas.model import (
    IMPORT_SOURCE,
    LANES,
    PLAIN_FIELDS,
    Idea,
    Lane,
    Note,
    Placement,
    Size,
    Triage,
)
from ideamine.store import meta
from ideamine.store.rows import counts_by_day

Reference = int | str
"""How a caller names an idea: 12, "12", "#12" or its uid."""

LEASED_NUMBERS = "leased_numbers"
"""The meta key of the numbers that a hub has set aside for this machine's new ideas."""

SORT_COLUMNS = """
    created, json_extract(triage, '$.impact'), json_extract(triage, '$.size'),
    json_extract(extra, '$.due'),
    iif(json_type(extra, '$.placed') = 'object', json_extract(extra, '$.placed'), NULL)
"""
"""What to select for `sort_facts`."""

# Keeps a number well within SQLite's integers.
_MAX_DIGITS = 15
# Anything shorter that is no number is a typing error rather than an unknown uid.
_UID_LENGTH = 32

# These hold the `Idea` attribute of the same name as it is. They come first in `_SELECT`.
_PLAIN_COLUMNS = ("uid", "revision", "updated", *PLAIN_FIELDS)
# Takes a JSON array as one parameter, so that SQLite's limit on parameters does not apply.
_IN_LIST = "IN (SELECT value FROM json_each(?))"
# Word for word as in the index `ideas_unjudged`, or SQLite could not use that.
UNJUDGED = """(lane = 'inbox' OR (
    lane IN ('do', 'maybe') AND json_extract(triage, '$.at') IS NULL
    AND coalesce(json_extract(triage, '$.brief'), '') = ''
))"""
_OF_REMOVED_IDEAS = "idea IN (SELECT uid FROM ideas WHERE lane = 'removed')"
_COLUMNS = (*_PLAIN_COLUMNS, "lane", "tags", "triage", "extra")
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


# Looking ideas up


def by_uid(db: Connection, uid: str) -> Idea | None:
    """Returns an idea, also a removed one, or None if it is unknown or purged."""
    return next(_select(db, "uid = ?", uid), None)


def by_uids(db: Connection, uids: Sequence[str]) -> list[Idea]:
    """Returns the ideas in the order given, each once. Purged ideas are left out."""
    ideas = {idea.uid: idea for idea in _select(db, f"uid {_IN_LIST}", json.dumps(uids))}
    return [ideas[uid] for uid in dict.fromkeys(uids) if uid in ideas]


def by_number(db: Connection, number: int) -> list[Idea]:
    """Returns the ideas with a number, oldest first. There are several only during a clash."""
    return list(_select(db, "number = ? ORDER BY created, uid", number))


def by_numbers(db: Connection, numbers: Sequence[int]) -> dict[int, Idea]:
    """Returns the ideas that have one of these numbers, by number."""
    return {idea.number: idea for idea in _select(db, f"number {_IN_LIST}", json.dumps(numbers))}


def resolve_references(
    db: Connection, references: Iterable[Reference], *, removed: bool = False
) -> list[Idea]:
    """Returns the ideas that a caller refers to, each once. `removed` admits removed ones.

    Raises NotFound if any is missing, and InvalidInput for what is neither a number nor a uid.
    """
    ideas: dict[str, Idea] = {}
    missing = []
    for reference in references:
        label = str(reference).strip().removeprefix("#")
        if label.isdecimal() and len(label) <= _MAX_DIGITS:
            idea = next(iter(by_number(db, int(label))), None)
        else:
            idea = by_uid(db, label)
            if not idea and len(label) < _UID_LENGTH:
                raise InvalidInput(f"{reference!r} is not the number of an idea. Write 12 or #12.")
        if idea and (removed or not idea.removed):
            ideas[idea.uid] = idea
        elif label.isdecimal():
            missing.append(f"#{label}")
        else:  # No page shows a uid.
            numbers = [idea.number] if idea else purged_numbers(db, [label])
            missing.append(f"#{numbers[0] if numbers else label}")
    if missing:
        raise NotFound(f"No idea {', '.join(missing)}.")
    return list(ideas.values())


def in_lanes(
    db: Connection, lanes: Collection[Lane], projects: Collection[str] | None = None
) -> Iterator[Idea]:
    """Yields the ideas of these lanes in order of number, only from `projects` if that is given."""
    condition, arguments = _lane_condition(lanes, projects)
    return _select(db, f"{condition} ORDER BY number", *arguments)


def sort_keys(db: Connection, lane: Lane, today: date) -> dict[str, queue.SortKey]:
    """Returns the position of each idea of a lane, by uid."""
    query = f"SELECT uid, number, {SORT_COLUMNS} FROM ideas WHERE lane = ?"
    return {
        uid: queue.sort_key(lane, number, sort_facts(*facts), today)
        for uid, number, *facts in db.execute(query, (lane,))
    }


def sort_facts(
    created: str, impact: int | None, size: Size | None, due: object, placed: str | None
) -> queue.SortFacts:
    """Converts the values of `SORT_COLUMNS`."""
    # Most ideas have neither of these, and this runs for every row.
    day = parse_day(due) if due else None
    placement = Placement.from_json(json.loads(placed)) if placed else None
    return queue.SortFacts(created, impact, size, day, placement)


def with_a_due_date(db: Connection) -> list[Idea]:
    """Returns the ideas that have a due date and are not closed, in order of number."""
    condition, arguments = _lane_condition(queue.ARRANGED_LANES, None)
    condition += " AND extra NOT NULL AND json_extract(extra, '$.due') NOT NULL"
    return [idea for idea in _select(db, f"{condition} ORDER BY number", *arguments) if idea.due]


def waiting_on(db: Connection, uid: str) -> list[Idea]:
    """Returns the ideas that wait on this one, closed and removed ones included."""
    mentioning = _select(db, "instr(extra, ?) ORDER BY number", uid)
    return [idea for idea in mentioning if uid in idea.waits_on]


def oldest_unjudged(db: Connection, limit: int, *, with_imported: bool = True) -> list[Idea]:
    """Returns the ideas that await triage, the lowest numbers first.

    Imported ones come last, or a large backlog would keep every later capture waiting.
    """
    query = f"""{_SELECT} INDEXED BY ideas_unjudged WHERE {UNJUDGED}
        AND (source IS '{IMPORT_SOURCE}') = ? ORDER BY number LIMIT ?"""
    rows = db.execute(query, (False, limit)).fetchall()
    if with_imported:
        rows += db.execute(query, (True, limit - len(rows)))
    return list(map(_idea_from_row, rows))


def count_unjudged(db: Connection) -> int:
    """Returns how many ideas await triage."""
    query = f"SELECT count(*) FROM ideas INDEXED BY ideas_unjudged WHERE {UNJUDGED}"
    return int(db.execute(query).fetchone()[0])


def unjudged_with_a_place_or_date(db: Connection) -> list[Idea]:
    """Returns the ideas that await triage, and that the user has placed or given a due date."""
    query = f"""{_SELECT} INDEXED BY ideas_unjudged WHERE {UNJUDGED}
        AND coalesce(json_extract(extra, '$.placed'), json_extract(extra, '$.due')) NOT NULL"""
    return list(map(_idea_from_row, db.execute(query)))


def newest(db: Connection, limit: int) -> list[Idea]:
    """Returns the ideas that were stored last, newest first. Removed ones are left out."""
    return list(_select(db, "removed IS NULL ORDER BY rowid DESC LIMIT ?", limit))


def newest_since(db: Connection, time: str) -> list[Idea]:
    """Returns the ideas created since `time`, among as many of the newest as one paste can hold."""
    recent = "rowid > (SELECT max(rowid) FROM ideas) - ? AND created >= ? AND removed IS NULL"
    return list(_select(db, recent, IDEAS_PER_PASTE, time))


def with_a_note_starting(db: Connection, start: str) -> list[Idea]:
    """Returns the ideas that have a note whose text begins with `start`."""
    return list(_select(db, "uid IN (SELECT idea FROM notes WHERE instr(text, ?) = 1)", start))


# Counts


def lane_counts(db: Connection) -> dict[Lane, int]:
    """Returns the number of ideas in each lane."""
    # Triggers keep this table current, so that a capture need not count all ideas.
    counts = dict(db.execute("SELECT lane, ideas FROM lane_counts").fetchall())
    return {lane: counts[lane] for lane in LANES}


def project_counts(db: Connection) -> dict[str, int]:
    """Returns the number of ideas in each project, the largest first. Removed ones do not count."""
    query = """
        SELECT project, count(*) FROM ideas WHERE project NOT NULL AND lane != 'removed'
        GROUP BY project ORDER BY count(*) DESC, project
    """
    return dict(db.execute(query).fetchall())


def tag_counts(db: Connection) -> dict[str, int]:
    """Returns the number of ideas with each tag, the most used first. Removed ones do not count."""
    query = """
        SELECT tag.value, count(*) FROM ideas, json_each(tags) AS tag
        WHERE tags != '[]' AND lane != 'removed' GROUP BY 1 ORDER BY 2 DESC, 1
    """
    return dict(db.execute(query).fetchall())


def counts_by_day_created(db: Connection, since: str) -> Counter[str]:
    """Counts the ideas that were captured on each local day. Removed ones do not count."""
    return counts_by_day(db, "ideas", "created", "removed IS NULL", since)


# Numbers


def numbers_by_uid(db: Connection, lanes: Collection[Lane]) -> dict[str, int]:
    """Returns the numbers of the ideas in these lanes."""
    query = f"SELECT uid, number FROM ideas WHERE lane {_IN_LIST}"
    return dict(db.execute(query, (json.dumps(list(lanes)),)).fetchall())


def titles(db: Connection) -> list[tuple[str, int, str]]:
    """Returns the uid, number and title of each idea that is not removed."""
    return list(
        map(tuple, db.execute("SELECT uid, number, title FROM ideas WHERE removed IS NULL"))
    )


def numbers_captured_in(db: Connection, session: str) -> list[int]:
    """Returns the numbers of the ideas that were captured in a chat."""
    query = "SELECT number FROM ideas WHERE session = ? ORDER BY number"
    return [number for (number,) in db.execute(query, (session,))]


def next_number(db: Connection) -> int:
    """Returns the number above all that are used or reserved."""
    return int(meta.read(db, "next_number"))


def take_number(db: Connection) -> int:
    """Returns the number for a new idea: one that a hub has leased to us, or else the next."""
    leased = meta.read(db, LEASED_NUMBERS) or []
    while leased:
        number = leased.pop(0)
        meta.write(db, LEASED_NUMBERS, leased)
        if not uids_with_number(db, number):  # An import may have used it since it was leased.
            return int(number)
    return next_number(db)


def reserve_numbers_below(db: Connection, number: int) -> None:
    """Raises `next_number` to `number`, unless it is higher already."""
    if number > next_number(db):
        meta.write(db, "next_number", number)


def shared_numbers(db: Connection) -> list[int]:
    """Returns the numbers that more than one idea has."""
    query = "SELECT number FROM ideas GROUP BY 1 HAVING count(*) > 1"
    return [number for (number,) in db.execute(query)]


def uids_with_number(db: Connection, number: int) -> list[str]:
    """Returns the uids of the ideas that have this number, or had it when they were purged."""
    query = (
        "SELECT uid FROM ideas WHERE number = :n UNION SELECT uid FROM tombstones WHERE number = :n"
    )
    return [uid for (uid,) in db.execute(query, {"n": number})]


def used_numbers(db: Connection, start: int) -> list[int]:
    """Returns the numbers from `start` on that an idea has, or had until it was purged."""
    query = """
        SELECT number FROM ideas WHERE number >= ?1
        UNION SELECT number FROM tombstones WHERE number >= ?1 ORDER BY 1
    """
    return [number for (number,) in db.execute(query, (start,))]


# Removed and purged ideas. A removal expires by `changes.stored`, which is this machine's clock.


def removals(db: Connection) -> list[tuple[str, str, bool]]:
    """Returns (uid, time of removal, is purged) for each removed or purged idea, oldest first."""
    query = """
        SELECT uid, removed, 0 FROM ideas WHERE lane = 'removed'
        UNION ALL SELECT uid, at, 1 FROM tombstones ORDER BY 2, 1
    """
    return [(uid, at, bool(purged)) for uid, at, purged in db.execute(query)]


def is_purged(db: Connection, uid: str) -> bool:
    return bool(db.execute("SELECT 1 FROM tombstones WHERE uid = ?", (uid,)).fetchone())


def purged_numbers(db: Connection, uids: Sequence[str]) -> list[int]:
    """Returns the numbers that the purged ones among these ideas had."""
    query = f"SELECT number FROM tombstones WHERE uid {_IN_LIST} ORDER BY number"
    return [row[0] for row in db.execute(query, (json.dumps(uids),))]


def removed_and_untouched_since(db: Connection, time: str) -> list[str]:
    """Returns the uids of the removed ideas whose last change was stored before `time`."""
    query = f"""
        SELECT idea FROM changes WHERE {_OF_REMOVED_IDEAS} GROUP BY idea HAVING max(stored) < ?
    """
    return [uid for (uid,) in db.execute(query, (time,))]


def last_change_time(db: Connection) -> str | None:
    """Returns when the latest change was stored, or None if there is none."""
    row = db.execute("SELECT stored FROM changes ORDER BY seq DESC LIMIT 1").fetchone()
    return str(row[0]) if row else None


def has_backdated(db: Connection, change: int, time: str) -> bool:
    """Returns whether a change whose `seq` is above `change` is stored as older than `time`."""
    query = "SELECT 1 FROM changes WHERE seq > ? AND stored < ?"
    return bool(db.execute(query, (change, time)).fetchone())


def correct_backdated(db: Connection, change: int, time: str) -> None:
    """Dates the changes that `has_backdated` finds to `time`.

    Otherwise an idea removed under a clock that was behind would expire once the clock is right.
    """
    db.execute("UPDATE changes SET stored = ?2 WHERE seq > ?1 AND stored < ?2", (change, time))


def correct_postdated(db: Connection, now: str) -> None:
    """Dates to `now` the changes of removed ideas that are stored as later than that.

    Otherwise an idea removed under a clock that was ahead would be kept until that date.
    """
    query = f"UPDATE changes SET stored = ?1 WHERE stored > ?1 AND {_OF_REMOVED_IDEAS}"
    db.execute(query, (now,))


# Writing


def save(db: Connection, idea: Idea, *, with_notes: bool = True) -> None:
    """Inserts or updates an idea with its notes.

    Another machine's project folder is stored as the folder of the local clone, if there is one.
    """
    query = "SELECT here FROM foreign_repositories WHERE folder = ? AND here NOT NULL"
    for (here,) in db.execute(query, (idea.project,)).fetchall():
        idea = replace(idea, project=here)
    row = [getattr(idea, name) for name in _PLAIN_COLUMNS]
    triage = idea.triage.to_json() if idea.triage else None
    row += [idea.lane, json.dumps(idea.tags), _to_json(triage), _to_json(idea.extra)]
    db.execute(_UPSERT, row)
    if with_notes:
        db.execute("DELETE FROM notes WHERE idea = ?", (idea.uid,))
        db.executemany(
            "INSERT INTO notes (idea, uid, at, text, extra) VALUES (?, ?, ?, ?, ?)",
            [(idea.uid, note.uid, note.at, note.text, _to_json(note.extra)) for note in idea.notes],
        )
    reserve_numbers_below(db, idea.number + 1)


def mark_removed(db: Connection, uid: str, at: str) -> None:
    """Stores an idea's next revision, in which it is removed and all else is the same."""
    query = """
        UPDATE ideas SET lane = 'removed', removed = ?1, updated = ?1, revision = revision + 1
        WHERE uid = ?2
    """
    db.execute(query, (at, uid))


def replace_with_tombstone(db: Connection, uid: str, at: str) -> None:
    """Deletes an idea, and keeps its uid and number so that neither is used again."""
    db.execute(
        "INSERT OR IGNORE INTO tombstones VALUES (?, (SELECT number FROM ideas WHERE uid = ?), ?)",
        (uid, uid, at),
    )
    db.execute("DELETE FROM ideas WHERE uid = ?", (uid,))


# Helpers


def _select(db: Connection, condition: str, *arguments: object) -> Iterator[Idea]:
    return map(_idea_from_row, db.execute(f"{_SELECT} WHERE {condition}", arguments))


def _lane_condition(
    lanes: Collection[Lane], projects: Collection[str] | None
) -> tuple[str, list[str]]:
    """Returns the SQL condition for these lanes and projects, and its arguments."""
    condition = f"lane {_IN_LIST}"
    arguments = [json.dumps(list(lanes))]
    if len(lanes) > 2:
        # The unary plus stops SQLite from fetching by lane and then sorting every row's text.
        condition = f"+{condition}"
    if projects is not None:
        condition += f" AND project {_IN_LIST}"
        arguments.append(json.dumps(list(projects)))
    return condition, arguments


def _idea_from_row(row: Row) -> Idea:
    notes = []
    if row["notes"] != "[]":  # Most ideas have none, and this runs for every row.
        notes = sorted(json.loads(row["notes"]))
    return Idea(
        **dict(zip(_PLAIN_COLUMNS, row, strict=False)),
        tags=tuple(json.loads(row["tags"])),
        triage=Triage.from_json(json.loads(row["triage"])) if row["triage"] else None,
        extra=json.loads(row["extra"]) if row["extra"] else {},
        notes=tuple(Note(uid, at, text, extra or {}) for at, uid, text, extra in notes),
        dup_of_number=row["dup_of_number"],
    )


def _to_json(value: object) -> str | None:
    return json.dumps(value, ensure_ascii=False) if value else None
