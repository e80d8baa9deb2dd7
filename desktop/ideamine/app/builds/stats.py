"""Adds up the builds that have ended: success and cost by model, and what routing has saved."""

from dataclasses import dataclass

from ideamine.app.context import App
from ideamine.app.operation import Reply, operation
from ideamine.base.caller import Caller
from ideamine.builds import table
from ideamine.builds.table import CONCLUSIVE_OUTCOMES, PRICES, Build

_MOST_EXPENSIVE_MODEL = max(PRICES, key=PRICES.__getitem__)


@dataclass(frozen=True)
class ModelBuildStats:
    """The totals of one model's builds."""

    model: str
    builds: int
    first_passes: int
    """How many were first attempts at an idea, and ended as done, failed or reopened."""
    succeeded: int
    """How many of the first attempts ended as done."""
    tokens: int
    cost: float


@dataclass(frozen=True, kw_only=True)
class BuildStatsReply(Reply):
    models: list[ModelBuildStats]
    dearest: str
    """The most expensive model."""
    saving: float
    """How many dollars less the builds cost than they would have on that model."""


@operation(tag="loop")
def builds(app: App, caller: Caller) -> BuildStatsReply:
    """Show first-pass success and cost by model. Costs and the saving are estimates."""
    with app.archive.read() as db:
        ended = table.ended(db)
    first_attempts: dict[str, Build] = {}
    for build in ended:
        if build.outcome in CONCLUSIVE_OUTCOMES:
            first_attempts.setdefault(build.idea, build)
    used_models = {build.model for build in ended}
    models = [
        _model_stats(model, ended, list(first_attempts.values()))
        for model in PRICES
        if model in used_models
    ]
    saving = sum(map(_baseline_cost, ended)) - sum(stats.cost for stats in models)
    return BuildStatsReply(
        models=models,
        dearest=_MOST_EXPENSIVE_MODEL,
        saving=saving,
        message=_format_stats(models, saving),
    )


def _model_stats(model: str, ended: list[Build], first_attempts: list[Build]) -> ModelBuildStats:
    usage = [build.tokens for build in ended if build.model == model]
    successes = [build.outcome == "done" for build in first_attempts if build.model == model]
    return ModelBuildStats(
        model=model,
        builds=len(usage),
        first_passes=len(successes),
        succeeded=sum(successes),
        tokens=sum(tokens.total for tokens in usage),
        cost=sum(tokens.cost_on(model) for tokens in usage),
    )


def _baseline_cost(build: Build) -> float:
    """Returns what a build would have cost if every idea went to the most expensive model."""
    if build.outcome in ("failed", "reopened"):
        return 0  # That model is assumed never to fail, so a failure lessens the saving.
    if build.outcome in ("abandoned", "dropped"):
        return build.tokens.cost_on(build.model)  # It counts as neither a saving nor a loss.
    return build.tokens.cost_on(_MOST_EXPENSIVE_MODEL)


def _format_stats(models: list[ModelBuildStats], saving: float) -> str:
    if not models:
        return "No build has ended yet. `ideamine go` starts one."
    lines = [
        f"{stats.model:<7} {stats.builds:>4} built"
        f"  {stats.succeeded} of {stats.first_passes} at the first pass"
        f"  {stats.tokens:,} tokens  ~${stats.cost:.2f}"
        for stats in models
    ]
    lines.append(
        f"Estimated saving against {_MOST_EXPENSIVE_MODEL} for everything: "
        f"${saving:.2f} at API prices."
    )
    return "\n".join(lines)
