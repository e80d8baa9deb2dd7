"""Lists the unattended builds, and adds up all that have ended: success and cost by model."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from ideamine.app.builds import night_shift, summaries
from ideamine.app.builds.summaries import BuildsReply, BuildSummary
from ideamine.app.context import App
from ideamine.app.operation import Id, operation
from ideamine.base.caller import Caller
from ideamine.builds import jobs, table
from ideamine.builds.table import CONCLUSIVE_OUTCOMES, PRICES, SUCCESSES, Build

_MOST_EXPENSIVE_MODEL = max(PRICES, key=PRICES.__getitem__)
# A terminal lists only this many of the builds that are merged or discarded.
_MAX_CLOSED_PRINTED = 3


@dataclass(frozen=True)
class ModelBuildStats:
    """The totals of one model's builds."""

    model: str
    builds: int
    """How many have ended, in whatever way."""
    built: int
    """How many of those have finished their idea."""
    failed: int
    """How many have failed, or were reopened."""
    abandoned: int
    """How many were abandoned, discarded or dropped."""
    first_passes: int
    """How many were first attempts at an idea, and were built or have failed."""
    succeeded: int
    """How many of the first attempts were built."""
    tokens: int
    cost: float


@dataclass(frozen=True, kw_only=True)
class BuildStatsReply(BuildsReply):
    """`builds` has those to review, then those under way, then the closed ones, newest first."""

    disk_bytes: int
    """What all worktrees take up."""
    night_shift: str
    """A sentence on what the night shift is doing."""
    models: list[ModelBuildStats]
    dearest: str
    """The most expensive model."""
    saving: float
    """How many dollars less the builds cost than they would have on that model."""


@operation(tag="loop")
def builds(app: App, caller: Caller) -> BuildStatsReply:
    """List the unattended builds, and show first-pass success and cost by model.

    The costs by model and the saving are estimates.
    """
    listed = list_builds(app, caller).builds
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
    disk_bytes = sum(summary.disk_bytes for summary in listed)
    night = night_shift.describe(app)
    blocks = [_format_builds(listed, disk_bytes)]
    if app.settings.is_on("night_shift"):
        blocks.append(night)
    if models or not listed:
        blocks.append(_format_stats(models, saving))
    return BuildStatsReply(
        builds=listed,
        disk_bytes=disk_bytes,
        night_shift=night,
        models=models,
        dearest=_MOST_EXPENSIVE_MODEL,
        saving=saving,
        message="\n\n".join(filter(None, blocks)),
    )


@operation(internal=True)
def list_builds(
    app: App, caller: Caller, *, ids: Sequence[Id] | None = None, with_closed: bool = True
) -> BuildsReply:
    """List the last build of each of these ideas, or of every idea, without the figures."""
    if ids is not None:
        return summaries.reply(app, [summaries.find(app, reference) for reference in ids])
    with app.archive.read() as db:
        listed = [*jobs.to_review(db), *jobs.in_states(db, jobs.UNDER_WAY)]
        closed = []
        if with_closed:
            set_aside = [job for job in jobs.in_states(db, ["ready"]) if job not in listed]
            closed = [*set_aside, *jobs.in_states(db, jobs.CLOSED)]
        latest = [job for job in closed if jobs.latest_for(db, job.idea) == job]
    listed += sorted(latest, key=lambda job: job.updated, reverse=True)
    return summaries.reply(app, listed)


def _model_stats(model: str, ended: list[Build], first_attempts: list[Build]) -> ModelBuildStats:
    usage = [build.tokens for build in ended if build.model == model]
    outcomes = Counter(build.outcome for build in ended if build.model == model)
    successes = [build.outcome in SUCCESSES for build in first_attempts if build.model == model]
    return ModelBuildStats(
        model=model,
        builds=len(usage),
        built=outcomes["done"] + outcomes["ready"],
        failed=outcomes["failed"] + outcomes["reopened"],
        abandoned=outcomes["abandoned"] + outcomes["dropped"],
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


def _format_builds(listed: list[BuildSummary], disk_bytes: int) -> str:
    is_open = [summary for summary in listed if summary.state in jobs.OPEN]
    closed = listed[len(is_open) :][:_MAX_CLOSED_PRINTED]
    lines = [summaries.format_list([*is_open, *closed])]
    if left_out := len(listed) - len(is_open) - len(closed):
        lines.append(f"… and {left_out:,} more that are closed. The Builds page lists them.")
    if disk_bytes:
        lines.append(f"Their worktrees take {summaries.format_size(disk_bytes)}.")
    if is_open:
        lines.append(f"`ideamine builds show {is_open[0].idea}` shows one.")
    return "\n".join(lines)


def _format_outcomes(stats: ModelBuildStats) -> str:
    others = {"failed": stats.failed, "abandoned": stats.abandoned}
    parts = [f"{number} {outcome}" for outcome, number in others.items() if number]
    return ", ".join([f"{stats.built:>4} built", *parts])


def _format_stats(models: list[ModelBuildStats], saving: float) -> str:
    if not models:
        return "No build has ended yet. `ideamine build` starts one."
    lines = [
        f"{stats.model:<7} {_format_outcomes(stats)}"
        f"  {stats.succeeded} of {stats.first_passes} at the first pass"
        f"  {stats.tokens:,} tokens  ~${stats.cost:.2f}"
        for stats in models
    ]
    lines.append(
        f"Estimated saving against {_MOST_EXPENSIVE_MODEL} for everything: "
        f"{'-' if saving < 0 else ''}${abs(saving):.2f} at API prices."
    )
    return "\n".join(lines)
