"""A council run: its brief, its five steps, the plan that they end in, and its storage."""

from dataclasses import dataclass, field, fields, replace
from sqlite3 import Connection
from typing import Any, Literal

from ideamine.council.citing import VERBATIM, Finding, Quote
from ideamine.council.research.sources import Research
from ideamine.store.rows import Rows

Goal = Literal["validate", "plan", "build", "pitch", "refine"]
Seat = Literal["founder", "cto"]
Mode = Literal["council", "one-model", "offline", "imported"]
"""Who took part: two models, one in both seats, none, or the models of another tool."""
Status = Literal["running", "completed", "failed", "cancelled", "interrupted"]
"""A run is "interrupted" if it is stored as running, but its job has died."""


@dataclass(frozen=True, kw_only=True)
class Brief:
    """What the user asks the council to plan."""

    title: str
    idea: str
    goal: Goal = "plan"
    customer: str = ""
    constraints: str = ""
    stack: str = ""
    competitors: list[str] = field(default_factory=list)
    research: bool = False
    topic: str = ""
    """The only part of the brief that is sent to search engines."""


@dataclass(frozen=True)
class Step:
    """One model call of a run."""

    name: str
    """Also the name of its prompt."""
    title: str
    seat: Seat
    depends_on: tuple[str, ...]
    """The steps whose statements it is shown, and so has to wait for."""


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
# Stored plans refer to objections by number, with the critiques' first, so this order is fixed.
_CRITIQUES = ("founder_critique", "cto_critique")
_OPENINGS = ("strategy", "architecture")


# The classes from here to Plan are sent to the model as JSON schema, so they have no docstring.


# The answer to each step before the synthesis.
@dataclass(frozen=True)
class Statement:
    text: str
    objections: list[str]


# An item of the backlog.
@dataclass(frozen=True)
class Task:
    title: str = field(metadata=VERBATIM)
    detail: str


@dataclass(frozen=True)
class Risk:
    risk: str
    mitigation: str


# A proposed validation test.
@dataclass(frozen=True)
class Trial:
    test: str
    metric: str
    passes_if: str


# How the plan meets the objection with this number in `Run.objections`.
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


# The answer to the synthesis.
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
    # The rest need quotes, so they are empty in a run without sources.
    competitors: list[Competitor]
    distribution: list[Finding]
    died: list[Finding]
    scope_cut: list[Finding]
    landing_page: list[Finding]

    @classmethod
    def outline(cls, summary: str, backlog: list[Task]) -> "Plan":
        """Returns a plan that has only a summary and a backlog."""
        empty: dict[str, Any] = {f.name: "" if f.type is str else [] for f in fields(cls)}
        return replace(cls(**empty), summary=summary, backlog=backlog)


@dataclass(frozen=True)
class StepResult:
    """A finished step: what was said, by which model, and at what cost in dollars."""

    statement: Statement
    model: str
    cost: float
    objections_asked: int | None = None
    """How many objections the synthesis was shown. If it is None, it saw only the critiques'."""


@dataclass(frozen=True, kw_only=True)
class Run:
    """One session of the council, as it is stored after every step."""

    id: str
    brief: Brief
    idea: str | None = None
    """The uid of the idea that it plans, unless the brief was typed in."""
    earlier: str | None = None
    """The id of the run that this one repeats."""
    mode: Mode
    status: Status = "running"
    job: str = ""
    """The id of the job that last worked on it."""
    error: str | None = None
    created: str
    updated: str
    background: list[str] = field(default_factory=list)
    """The memories, decisions and similar ideas that every step is shown."""
    research: Research | None = None
    steps: dict[str, StepResult] = field(default_factory=dict)
    """The finished steps, by name."""
    plan: Plan | None = None
    imported: dict[str, str] = field(default_factory=dict)
    """Another tool's documents, by name."""
    folder: str = ""
    """The packet's folder, relative to the vault."""
    written: dict[str, str] = field(default_factory=dict)
    """By document, a checksum of what we last wrote. A file that differs has been edited."""
    filed: dict[int, str] = field(default_factory=dict)
    """By the number of a backlog item, the uid of its idea."""

    @property
    def ready_steps(self) -> list[Step]:
        """The unfinished steps whose dependencies have all finished."""
        waiting = (step for step in STEPS.values() if step.name not in self.steps)
        return [step for step in waiting if self.steps.keys() >= set(step.depends_on)]

    @property
    def objections(self) -> list[tuple[Seat, str]]:
        """The objections of all finished steps. The synthesis is shown them numbered from 1."""
        return [
            (STEPS[name].seat, objection)
            for name in (*_CRITIQUES, *_OPENINGS)
            if name in self.steps
            for objection in self.steps[name].statement.objections
        ]

    @property
    def settled(self) -> dict[int, str]:
        """How the plan meets each objection that it has settled, by the objection's number."""
        synthesis = self.steps.get("synthesis")
        if not (synthesis and self.plan):
            return {}
        asked = synthesis.objections_asked
        if asked is None:
            asked = sum(len(self.steps[name].statement.objections) for name in _CRITIQUES)
        # The model cannot have settled an objection that it was not shown.
        return {s.objection: s.how for s in self.plan.settled if s.how and s.objection <= asked}

    @property
    def cost(self) -> float:
        """The cost of the finished steps, in dollars."""
        return sum(result.cost for result in self.steps.values())


ROWS = Rows("runs", Run)
_OF_AN_IDEA = "?1 IS NULL OR idea = ?1 OR instr(filed, ?1)"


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
    return ROWS.where(db, f"{_OF_AN_IDEA} ORDER BY created DESC LIMIT ?2", idea, limit)


def count_of(db: Connection, idea: str | None) -> int:
    """Returns how many runs `latest` would find without a limit."""
    return int(db.execute(f"SELECT count(*) FROM runs WHERE {_OF_AN_IDEA}", (idea,)).fetchone()[0])


def with_documents(db: Connection) -> list[Run]:
    """Returns the runs that have written a packet into the vault."""
    return ROWS.where(db, "written != '{}'")


def on_ideas_from_chat(db: Connection, session: str) -> list[Run]:
    """Returns the runs in which a model discussed an idea that was captured in this chat."""
    condition = "mode != 'offline' AND idea IN (SELECT uid FROM ideas WHERE session = ?)"
    return ROWS.where(db, condition, session)
