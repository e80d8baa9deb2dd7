"""Moves a recommended model up or down by how earlier builds went."""

from collections.abc import Sequence
from dataclasses import dataclass
from sqlite3 import Connection

from ideamine.builds import table
from ideamine.builds.table import Build
from ideamine.ideas.model import Idea, Size

JUDGED_MODEL = "judged_model"
"""In a triage, the model that was recommended before routing moved it."""
TELLING = "outcome IN ('done', 'failed', 'reopened')"
"""One that was abandoned or dropped says nothing of its model."""

_MODELS = list(table.PRICES)
_KINDS: dict[Size, str] = {"xs": "small", "s": "small", "m": "medium", "l": "large", "xl": "large"}
_ENOUGH_TO_RAISE, _ENOUGH_TO_LOWER, _RECENT = 3, 5, 10


@dataclass(frozen=True)
class Route:
    model: str
    why: str = ""


def of_idea(db: Connection, idea: Idea) -> Route | None:
    """None if the user has chosen its model, or nobody has."""
    if not (triage := idea.triage) or "model" in triage.set_by_hand:
        return None
    if (judged := triage.extra.get(JUDGED_MODEL, triage.model)) not in _MODELS:
        return None
    earlier = table.ROWS.each(db, f"project IS ? AND {TELLING} ORDER BY started", idea.project)
    kind = _KINDS[triage.size]
    return _route(judged, [each for each in earlier if _KINDS[each.size] == kind], kind)


def _route(judged: str, earlier: Sequence[Build], kind: str) -> Route:
    def record(model: str) -> list[bool]:
        return [each.outcome == "done" for each in earlier if each.model == model][-_RECENT:]

    def is_failing(model: str, least: int) -> bool:
        return len(results := record(model)) >= least and sum(results) < len(results) / 2

    own, tier = record(judged), _MODELS.index(judged)
    if is_failing(judged, _ENOUGH_TO_RAISE) and (dearer := _MODELS[tier + 1 :]):
        model = next((m for m in dearer if not is_failing(m, _ENOUGH_TO_RAISE)), dearer[-1])
        failed = f"{own.count(False)} of its last {len(own)} {kind} builds"
        return Route(model, f"Raised from {judged}, which failed {failed} in this project.")
    is_steady = own[-_ENOUGH_TO_LOWER:] == [True] * _ENOUGH_TO_LOWER
    if tier and is_steady and not is_failing(_MODELS[tier - 1], 1):
        done = f"its last {_ENOUGH_TO_LOWER} {kind} builds"
        return Route(_MODELS[tier - 1], f"Lowered from {judged}, which finished {done} here.")
    return Route(judged)
