"""Estimates what a council run will cost, before any model is called."""

from dataclasses import dataclass

from ideamine.app.context import App
from ideamine.app.council.deliberation import Seating
from ideamine.app.council.research import enabled_lanes, max_model_searches
from ideamine.council.research.sources import MAX_SOURCE_CHARACTERS
from ideamine.council.runs import STEPS, Brief

# The assumed sizes of a step's answer, of the synthesis's answer, and of a step's instructions
# together with the archive's background.
_STATEMENT_TOKENS = 1_200
_PLAN_TOKENS = 5_000
_INSTRUCTION_TOKENS = 1_500
_BYTES_PER_TOKEN = 4
# Anthropic's fee for a search, and the small call that makes it.
_WEB_SEARCH_DOLLARS = 0.02


@dataclass(frozen=True)
class Estimate:
    calls: int
    input_tokens: int
    output_tokens: int
    cost: float
    """In dollars, at API prices."""


def estimate_run(app: App, brief: Brief, seats: Seating) -> Estimate:
    """Returns a run's calls, tokens and cost, as if every lane found all that it may."""
    source_count = 0
    if brief.research:
        source_count = sum(lane.results * len(lane.queries) for lane in enabled_lanes(app))
        source_count += len(brief.competitors)
    # Every step is sent the brief and all the sources.
    common_bytes = len(str(brief).encode()) + source_count * MAX_SOURCE_CHARACTERS
    common_tokens = _INSTRUCTION_TOKENS + common_bytes // _BYTES_PER_TOKEN

    steps = searches = input_tokens = output_tokens = 0
    if seats:
        steps = len(STEPS)
        for step in STEPS.values():
            input_tokens += common_tokens + _STATEMENT_TOKENS * len(step.depends_on)
            if step.name == "synthesis":
                output_tokens += _PLAN_TOKENS
            else:
                output_tokens += _STATEMENT_TOKENS
        if brief.research:
            searches = max_model_searches(app)
    cost = app.models.assumed_cost(input_tokens, output_tokens) + searches * _WEB_SEARCH_DOLLARS
    return Estimate(steps + searches, input_tokens, output_tokens, cost)
