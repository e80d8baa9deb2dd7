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
    """Returns the open ideas that an idea waits on.

    The work of one that was set aside as a duplicate is still to be done, in its original. So that
    is waited on instead, unless it waits on this idea.
    """
    if not idea.waits_on:  # Most ideas wait on none, and need no query.
        return []
    found = {}
    for awaited in table.by_uids(db, idea.waits_on):
        blocker = _stand_in(db, awaited)
        if blocker.lane in OPEN_LANES and (blocker is awaited or not leads_to(db, blocker, idea)):
            found[blocker.uid] = blocker
    return list(found.values())


def _stand_in(db: Connection, idea: Idea) -> Idea:
    """Returns the idea that has this one's work now, which as a rule is itself."""
    seen = {idea.uid}
    while _is_set_aside(idea) and idea.dup_of and idea.dup_of not in seen:
        seen.add(idea.dup_of)
        idea = table.by_uid(db, idea.dup_of) or idea
    return idea


def _is_set_aside(idea: Idea) -> bool:
    return idea.lane in ("skip", "dropped")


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
        awaited = {uid for other in ideas for uid in other.waits_on}
        originals = {other.dup_of for other in ideas if other.dup_of and _is_set_aside(other)}
        frontier = (awaited | originals) - seen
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
