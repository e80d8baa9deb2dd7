"""What builds have reported: on one ticket, and added up."""

from dataclasses import dataclass

from ideamine.app.context import App
from ideamine.app.loop.backstory import Backstory, of
from ideamine.app.operation import Id, Reply, operation
from ideamine.base.caller import Caller
from ideamine.builds.table import PRICES, ROWS, Build
from ideamine.ideas import table

_DEAREST = max(PRICES, key=PRICES.__getitem__)


@dataclass(frozen=True, kw_only=True)
class Story(Reply):
    backstory: Backstory


@operation()
def backstory(app: App, caller: Caller, *, id: Id) -> Story:
    """An idea's context, its builds, and what the memory has on it."""
    with app.archive.read() as db:
        (idea,) = table.named(db, [id], removed=True)
    return Story(backstory=(found := of(app, idea)), message=found.text.strip())


@dataclass(frozen=True)
class Record:
    model: str
    builds: int
    first_passes: int
    """First attempts at an idea that ended as done, failed or reopened."""
    succeeded: int
    """Of those."""
    tokens: int
    cost: float


@dataclass(frozen=True, kw_only=True)
class Records(Reply):
    models: list[Record]
    dearest: str
    saving: float


@operation()
def builds(app: App, caller: Caller) -> Records:
    """First-pass success and cost by model. Costs and the saving are estimates."""
    with app.archive.read() as db:
        ended = ROWS.where(db, "outcome != 'running' ORDER BY started")
    telling = [each for each in ended if each.outcome in ("done", "failed", "reopened")]
    firsts = list({each.idea: each for each in reversed(telling)}.values())
    models = [
        _record(model, ended, firsts) for model in PRICES if any(b.model == model for b in ended)
    ]
    # The comparison assumes that the dearest model never fails, so failed builds lessen the saving.
    on_the_dearest = sum(
        each.tokens.cost_on(each.model if each.outcome in ("abandoned", "dropped") else _DEAREST)
        for each in ended
        if each.outcome not in ("failed", "reopened")
    )
    saving = on_the_dearest - sum(each.cost for each in models)
    lines = [
        f"{r.model:<7} {r.builds:>4} built  {r.succeeded} of {r.first_passes} at the first pass"
        f"  {r.tokens:,} tokens  ~${r.cost:.2f}"
        for r in models
    ]
    lines.append(
        f"Estimated saving against {_DEAREST} for everything: ${saving:.2f} at API prices."
    )
    message = "\n".join(lines) if models else "No build has ended yet. `ideamine go` starts one."
    return Records(models=models, dearest=_DEAREST, saving=saving, message=message)


def _record(model: str, ended: list[Build], firsts: list[Build]) -> Record:
    own = [each.tokens for each in ended if each.model == model]
    results = [each.outcome == "done" for each in firsts if each.model == model]
    tokens, cost = sum(each.total for each in own), sum(each.cost_on(model) for each in own)
    return Record(model, len(own), len(results), sum(results), tokens, cost)
