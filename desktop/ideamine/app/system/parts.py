"""Which parts of ideamine the user has begun to use. The sidebar folds the others away."""

from dataclasses import dataclass
from typing import Any, Literal

from ideamine.app.context import App
from ideamine.app.operation import Reply, operation
from ideamine.base.caller import Caller
from ideamine.builds import jobs, setups
from ideamine.chats import prompt_log
from ideamine.council import discoveries, monitors, roadmaps, runs, validation
from ideamine.memory import collections, entries, persona, reminders
from ideamine.memory.table import MEMORIES
from ideamine.notes import catalog
from ideamine.store.rows import Rows

Part = Literal["builds", "notes", "memory", "council"]

# A row in any of these tables shows that the part is in use.
_TABLES: dict[Part, list[Rows[Any]]] = {
    "builds": [jobs.ROWS, setups.ROWS],
    "memory": [
        MEMORIES,
        entries.ROWS,
        persona.ROWS,
        reminders.ROWS,
        collections.COLLECTED,
        prompt_log.ROWS,
    ],
    "council": [
        runs.ROWS,
        discoveries.DISCOVERIES,
        discoveries.CANDIDATES,
        monitors.ROWS,
        roadmaps.ROWS,
        validation.EXPERIMENTS,
        validation.INTERVIEWS,
    ],
}


@dataclass(frozen=True, kw_only=True)
class PartsInUse(Reply):
    """The parts that hold something, or that have been switched on."""

    parts: list[Part]


@operation(internal=True)
def parts_in_use(app: App, caller: Caller) -> PartsInUse:
    """Tell which parts the user has begun to use."""
    with app.archive.read() as db:
        parts = {part for part, tables in _TABLES.items() if any(t.has_any(db) for t in tables)}
    if app.settings.is_on("memory"):
        parts.add("memory")
    with app.recall_index.read() as db:
        if app.settings.get("vault") or catalog.note_count(db):
            parts.add("notes")
    return PartsInUse(parts=sorted(parts))
