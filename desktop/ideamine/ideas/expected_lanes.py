"""Refuses a request from a page that shows an idea in a lane that it has left."""

from collections.abc import Sequence
from sqlite3 import Connection

from ideamine.base.errors import Conflict, InvalidInput
from ideamine.ideas import table
from ideamine.ideas.model import Lane


def check(db: Connection, references: Sequence[table.Reference], lanes: Sequence[Lane]) -> None:
    """Raises Conflict unless each idea is in the lane at its position. No lanes mean no check."""
    if not lanes:
        return
    ideas = table.resolve_references(db, references, removed=True)
    if len(ideas) != len(lanes):
        raise InvalidInput("Give one lane for each idea, and each idea once.", field="lanes")
    moved = [idea for idea, lane in zip(ideas, lanes, strict=True) if idea.lane != lane]
    if not moved:
        return
    first = moved[0]
    state = "has been removed" if first.removed else f"is in {first.lane.capitalize()} by now"
    others = f", and {len(moved) - 1:,} more moved too" if len(moved) > 1 else ""
    raise Conflict(f"Nothing was changed, since #{first.number} {state}{others}.")
