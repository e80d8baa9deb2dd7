"""Keeps the decisions on ideas in step with their lanes.

An idea also moves on the board, by an undo or on another machine. A decision that its lane then
contradicts is overtaken: it is superseded with nothing in its place, so that no page, council or
capture goes by it. It stands again if the idea moves back.
"""

from dataclasses import replace
from sqlite3 import Connection

from ideamine.app.context import App
from ideamine.app.memory import entry_store
from ideamine.memory import entries
from ideamine.memory.entries import Entry, LastDecision


def verdict_of(text: str) -> str:
    """Returns a decision's verdict, which is stored only in its text: "Parked: Frost alerts"."""
    return text.partition(":")[0].lower()


def follow_lanes(app: App) -> None:
    """Updates the decisions that have been overtaken, or that stand again."""
    with app.archive.read() as db:
        if not _outdated(db):
            return
    with app.archive.write() as db:
        changed = _outdated(db)
        entries.store(db, *changed)
    entry_store.refresh_derived(app, {entry.project for entry in changed}, has_rules=False)


def _outdated(db: Connection) -> list[Entry]:
    """Returns the decisions whose state is wrong, each with the right one."""
    wrong = [last.id for last in entries.last_decisions(db) if _stands(last) != last.is_active]
    if not wrong:
        return []
    return [
        replace(entry, state="superseded" if entry.is_live else "active")
        for entry in entries.by_ids(db, wrong).values()
    ]


def _stands(decision: LastDecision) -> bool:
    verdict = verdict_of(decision.text)
    if verdict not in ("promoted", "validated", "parked", "killed"):
        return decision.is_active  # The user has reworded it.
    if decision.lane == "removed":
        return verdict != "promoted"  # It may still be about a candidate.
    if verdict in ("promoted", "validated"):
        return decision.lane not in ("skip", "dropped")
    if decision.lane == "done":
        return (decision.closed or "") <= decision.created  # Or else it was built after all.
    return decision.lane == ("skip" if verdict == "parked" else "dropped")
