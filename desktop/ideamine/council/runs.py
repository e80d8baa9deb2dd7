"""A council's run: its brief, its five steps and the plan that they end in."""

from dataclasses import dataclass, field, fields, replace
from sqlite3 import Connection
from typing import Any, Literal

from ideamine.council.citing import VERBATIM, Finding, Quote
from ideamine.council.research.sources import Research
from ideamine.store.rows import Rows

Goal = Literal["validate", "plan", "build", "pitch", "refine"]
Seat = Literal["founder", "cto"]
Mode = Literal["council", "one-model", "offline", "imported"]
Status = Literal["running", "completed", "failed", "cancelled", "interrupted"]


@dataclass(frozen=True, kw_only=True)
class Brief:
    title: str
    idea: str
    goal: Goal = "plan"
    customer: str = ""
    constraints: str = ""
    stack: str = ""
    competitors: list[str] = field(default_factory=list)
    research: bool = False
    topic: str = ""
    """All of the brief that a search engine is sent."""


@dataclass(frozen=True)
class Step:
    name: str
    title: str
    seat: Seat
    sees: tuple[str, ...]


STEPS = {
    step.name: step
    for step in (
        Step("strategy", "The founder's strategy", "founder", ()),
        Step("architecture", "The CTO's architecture", "cto", ("strategy",)),
        Step("founder_critique", "The founder on the architecture", "founder", ("architecture",)),
        Step("cto_critique", "The CTO on the strategy", "cto", ("strategy",)),
        Step(
            "synthesis",
            "The synthesis",
            "founder",
            ("strategy", "architecture", "founder_critique", "cto_critique"),
        ),
    )
}
# Stored plans name objections by their place, with the critiques' first.
_CRITIQUES, _OPENINGS = ("founder_critique", "cto_critique"), ("strategy", "architecture")


@dataclass(frozen=True)
class Statement:
    text: str
    objections: list[str]


@dataclass(frozen=True)
class Done:
    """A step that has been taken."""

    statement: Statement
    model: str
    cost: float
    objections_asked: int | None = None
    """How many the synthesis was asked to settle. If it is not stored, those of the critiques."""


@dataclass(frozen=True)
class Task:
    title: str = field(metadata=VERBATIM)
    detail: str


@dataclass(frozen=True)
class Risk:
    risk: str
    mitigation: str


@dataclass(frozen=True)
class Trial:
    test: str
    metric: str
    passes_if: str


@dataclass(frozen=True)
class Settlement:
    objection: int
    how: str


@dataclass(frozen=True)
class Competitor:
    name: str
    offer: str
    price: str
    gap: str
    evidence: list[Quote]


@dataclass(frozen=True)
class Plan:
    summary: str
    backlog: list[Task]
    risks: list[Risk]
    tests: list[Trial]
    prompts: list[str] = field(metadata=VERBATIM)
    settled: list[Settlement]
    prd: str
    founder_brief: str
    competitors: list[Competitor]
    distribution: list[Finding]
    died: list[Finding]
    scope_cut: list[Finding]
    landing_page: list[Finding]

    @classmethod
    def outline(cls, summary: str, backlog: list[Task]) -> "Plan":
        empty: dict[str, Any] = {each.name: "" if each.type is str else [] for each in fields(cls)}
        return replace(cls(**empty), summary=summary, backlog=backlog)


@dataclass(frozen=True, kw_only=True)
class Run:
    id: str
    brief: Brief
    idea: str | None = None
    earlier: str | None = None
    """The run that this one repeats."""
    mode: Mode
    status: Status = "running"
    job: str = ""
    error: str | None = None
    created: str
    updated: str
    background: list[str] = field(default_factory=list)
    """What the archive says, as every step was shown it."""
    research: Research | None = None
    steps: dict[str, Done] = field(default_factory=dict)
    plan: Plan | None = None
    imported: dict[str, str] = field(default_factory=dict)
    """Another tool's documents, by name."""
    folder: str = ""
    """In the vault."""
    written: dict[str, str] = field(default_factory=dict)
    """By document, a checksum of what we last wrote. A file that differs is the user's."""
    filed: dict[int, str] = field(default_factory=dict)
    """By the number of a backlog item, the uid of its idea."""

    @property
    def ready_steps(self) -> list[Step]:
        waiting = (step for step in STEPS.values() if step.name not in self.steps)
        return [step for step in waiting if self.steps.keys() >= set(step.sees)]

    @property
    def objections(self) -> list[tuple[Seat, str]]:
        """Those of every step so far. The synthesis knows them by their place, from 1."""
        return [
            (STEPS[name].seat, objection)
            for name in (*_CRITIQUES, *_OPENINGS)
            if name in self.steps
            for objection in self.steps[name].statement.objections
        ]

    @property
    def settled(self) -> dict[int, str]:
        """By the place of an objection that the synthesis was asked about, how it is met."""
        synthesis = self.steps.get("synthesis")
        if not (synthesis and self.plan):
            return {}
        asked = synthesis.objections_asked
        if asked is None:
            asked = sum(len(self.steps[name].statement.objections) for name in _CRITIQUES)
        return {s.objection: s.how for s in self.plan.settled if s.how and s.objection <= asked}

    @property
    def cost(self) -> float:
        return sum(done.cost for done in self.steps.values())


ROWS = Rows("runs", Run)


@dataclass(frozen=True)
class Background:
    """A run's full background, kept while some of its lines are from a forgotten chat."""

    run: str
    lines: list[str]


BACKGROUNDS = Rows("whole_backgrounds", Background)


def not_running(db: Connection) -> list[Run]:
    """Returns the runs that have ended."""
    return ROWS.where(db, "status != 'running'")


def latest(db: Connection, idea: str | None, limit: int) -> list[Run]:
    """Returns the latest runs. With an idea's uid, those on that idea or that have filed it."""
    condition = "?1 IS NULL OR idea = ?1 OR instr(filed, ?1) ORDER BY created DESC LIMIT ?2"
    return ROWS.where(db, condition, idea, limit)


def with_documents(db: Connection) -> list[Run]:
    """Returns the runs that have written a packet into the vault."""
    return ROWS.where(db, "written != '{}'")


def on_ideas_from_chat(db: Connection, session: str) -> list[Run]:
    """Returns the runs in which a model discussed an idea that was captured in this chat."""
    condition = "mode != 'offline' AND idea IN (SELECT uid FROM ideas WHERE session = ?)"
    return ROWS.where(db, condition, session)
