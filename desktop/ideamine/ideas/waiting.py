"""Decides which ideas are ready to be worked on: not snoozed, and not waiting on another."""

from collections.abc import Collection, Iterable, Iterator
from sqlite3 import Connection

from ideamine.base.clock import local_day
from ideamine.base.errors import InvalidInput
from ideamine.ideas import due, queue, table
from ideamine.ideas.model import IMPORT_SOURCE, OPEN_LANES, Idea

# The lanes of the ideas that are open but not yet started.
UNSTARTED_LANES = ("do", "maybe", "inbox")


def has_any_from_before(db: Connection, time: str, project: str | None) -> bool:
    """Returns whether an idea from before `time` is not yet started, in `project` or in none."""
    query = """SELECT 1 FROM ideas INDEXED BY ideas_by_project
        WHERE project IS ? AND lane IN (?, ?, ?) AND created < ?"""
    return any(
        db.execute(query, (folder, *UNSTARTED_LANES, time)).fetchone() for folder in {project, None}
    )


def is_snoozed(idea: Idea, now: str) -> bool:
    return (idea.snoozed_until or "") > now


def blockers(db: Connection, idea: Idea) -> list[Idea]:
    """Returns the open ideas that an idea waits on."""
    if not idea.waits_on:  # Most ideas wait on none, and need no query.
        return []
    return [other for other in table.by_uids(db, idea.waits_on) if other.lane in OPEN_LANES]


def ready(db: Connection, ideas: Iterable[Idea], now: str) -> Iterator[Idea]:
    """Yields the ideas that are neither snoozed nor waiting on an open idea."""
    return (idea for idea in ideas if not (is_snoozed(idea, now) or blockers(db, idea)))


def check_no_cycle(db: Connection, idea: Idea, awaited: Iterable[Idea]) -> None:
    """Raises InvalidInput if waiting on `awaited` would make the idea wait on itself."""
    for first in awaited:
        if leads_to(db, first, idea):
            raise InvalidInput(f"#{idea.number} would wait on itself, through #{first.number}.")


def leads_to(db: Connection, start: Idea, goal: Idea) -> bool:
    """Returns whether `start` is `goal`, or waits on it through any number of ideas."""
    seen: set[str] = set()
    frontier = {start.uid}
    while frontier:
        seen |= frontier
        ideas = table.by_uids(db, list(frontier))
        frontier = {uid for other in ideas for uid in other.waits_on} - seen
    return goal.uid in seen


def due_soon(db: Connection, now: str) -> list[Idea]:
    """Returns the ideas that are not closed and whose due date is near or past, soonest first."""
    today = local_day(now)
    near = (idea for idea in table.with_a_due_date(db) if due.is_near(idea.due, today))
    return sorted(near, key=lambda idea: idea.due or today)


def next_to_judge(
    db: Connection, now: str, limit: int, *, with_imported: bool = True
) -> list[Idea]:
    """Returns the ideas to triage: those that are due or placed, and then the oldest.

    Otherwise the first of a long inbox would be among the last to reach the queue.
    """
    today = local_day(now)
    marked = table.unjudged_with_a_place_or_date(db)
    if not with_imported:
        marked = [idea for idea in marked if idea.placement or idea.source != IMPORT_SOURCE]
    wanted = (idea for idea in marked if idea.placement or due.is_near(idea.due, today))
    oldest = table.oldest_unjudged(db, limit, with_imported=with_imported)
    ideas = [*queue.in_queue_order(wanted, today), *oldest]
    return list({idea.uid: idea for idea in ideas}.values())[:limit]


def next_to_build(
    db: Connection, now: str, folders: Collection[str], *, only_there: bool
) -> Idea | None:
    """Returns the best queued idea that is ready, or None.

    Within a lane, those in `folders` come first. With `only_there`, no others are considered.
    """
    queued = table.in_lanes(db, ("do", "maybe"), folders if only_there else None)
    return queue.pick_next(ready(db, queued, now), folders, local_day(now))
