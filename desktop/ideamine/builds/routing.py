"""Moves a recommended model up or down by how earlier builds went."""

from collections.abc import Sequence
from dataclasses import dataclass
from sqlite3 import Connection

from ideamine.builds import table
from ideamine.builds.table import Build
from ideamine.ideas.model import Idea, Size

JUDGED_MODEL = "judged_model"
"""The key in a triage that holds the recommended model, once routing has replaced it."""

# The cheapest first.
_MODELS = list(table.PRICES)
# Only the builds of one size class are compared with each other.
_SIZE_CLASSES: dict[Size, str] = {
    "xs": "small",
    "s": "small",
    "m": "medium",
    "l": "large",
    "xl": "large",
}
# A model is judged by this many of its latest builds.
_RECENT_BUILDS = 10
# With fewer builds than this, failures do not move an idea to a more expensive model.
_MIN_BUILDS_TO_RAISE = 3
# This many successes in a row move an idea to a cheaper model.
_SUCCESSES_TO_LOWER = 5


@dataclass(frozen=True)
class Route:
    """The model to build with and, if that is not the one that triage recommended, why."""

    model: str
    why: str = ""


def route_idea(db: Connection, idea: Idea) -> Route | None:
    """Returns the model for an idea, going by the builds of its size in its project.

    Returns None if the user has chosen the model, or if triage has given no known model or size.
    """
    triage = idea.triage
    if not triage or "model" in triage.set_by_hand:
        return None
    # Start from what triage said, or each routing would add to the last.
    recommended = triage.extra.get(JUDGED_MODEL, triage.model)
    if recommended not in _MODELS:
        return None
    size_class = _SIZE_CLASSES.get(triage.size)
    if not size_class:
        return None
    builds = table.conclusive_in(db, idea.project)
    comparable = [build for build in builds if _SIZE_CLASSES.get(build.size) == size_class]
    return _choose_route(recommended, comparable, size_class)


def next_dearer(model: str) -> str | None:
    """Returns the next more expensive model, or None for the most expensive."""
    dearer = _MODELS[_MODELS.index(model) + 1 :]
    return dearer[0] if dearer else None


def _choose_route(recommended: str, builds: Sequence[Build], size_class: str) -> Route:
    results = {model: _recent_results(builds, model) for model in _MODELS}
    own_results = results[recommended]
    rank = _MODELS.index(recommended)

    # Up to the next model that is not failing too, or else to the most expensive.
    more_expensive = _MODELS[rank + 1 :]
    if more_expensive and _is_failing(own_results, _MIN_BUILDS_TO_RAISE):
        candidates = [
            model
            for model in more_expensive
            if not _is_failing(results[model], _MIN_BUILDS_TO_RAISE)
        ]
        model = candidates[0] if candidates else more_expensive[-1]
        failed = f"{own_results.count(False)} of its last {len(own_results)} {size_class} builds"
        return Route(model, f"Raised from {recommended}, which failed {failed} in this project.")

    # Down by one model, unless that one has mostly failed, on however few builds.
    latest = own_results[-_SUCCESSES_TO_LOWER:]
    if rank > 0 and latest.count(True) == _SUCCESSES_TO_LOWER:
        cheaper = _MODELS[rank - 1]
        if not _is_failing(results[cheaper], min_builds=1):
            done = f"its last {_SUCCESSES_TO_LOWER} {size_class} builds"
            return Route(cheaper, f"Lowered from {recommended}, which finished {done} here.")
    return Route(recommended)


def _recent_results(builds: Sequence[Build], model: str) -> list[bool]:
    """Returns whether each of a model's latest builds succeeded, oldest first."""
    results = [build.outcome in table.SUCCESSES for build in builds if build.model == model]
    return results[-_RECENT_BUILDS:]


def _is_failing(results: Sequence[bool], min_builds: int) -> bool:
    """Returns whether there are enough results, and more than half of them are failures."""
    return len(results) >= min_builds and sum(results) < len(results) / 2
