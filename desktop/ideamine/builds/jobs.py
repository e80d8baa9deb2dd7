"""The `build_jobs` table: each unattended build, with all that it needs to go on after a kill."""

import json
from collections.abc import Collection
from dataclasses import dataclass, field
from sqlite3 import Connection
from typing import Any, Literal

from ideamine.builds.table import Tokens
from ideamine.ideas import table
from ideamine.ideas.model import Idea
from ideamine.store import feed
from ideamine.store.rows import Rows

State = Literal[
    "queued", "running", "waiting", "question", "ready", "failed", "merged", "discarded"
]
Step = Literal["triage", "model", "commit", "check"]

UNDER_WAY: tuple[State, ...] = ("queued", "running", "waiting")
"""These go on without the user."""
IN_REVIEW: tuple[State, ...] = ("question", "ready", "failed")
CLOSED: tuple[State, ...] = ("merged", "discarded")
OPEN = (*UNDER_WAY, *IN_REVIEW)

FEED_KIND = "build"
# Nobody would come to review the build of an idea in these lanes.
CLOSED_LANES = ("done", "dropped", "removed")


@dataclass(frozen=True, kw_only=True)
class Conversation:
    """Where a build stands with its model. A turn is one run of Claude Code or Codex."""

    turns: int = 0
    call: int | None = None
    """The ledger's row for the last turn, until that turn's result is stored."""
    session: str | None = None
    session_tokens: Tokens = field(default_factory=Tokens)
    session_cost: float = 0
    feedback: dict[str, Any] = field(default_factory=dict)
    """What the next turn is told, by the keys that `prompts/unattended.md` explains."""
    idea_checksum: int = 0
    """Of the idea's words as the model was last told them."""
    idea_model: str | None = None
    """The model that the idea named when the session began."""
    repairs: int = 0
    """How many failed checks have gone back to a model since the user last asked for work."""
    setbacks: int = 0
    """How many turns in a row have crashed, or have found the model out of reach."""


@dataclass(frozen=True, kw_only=True)
class Attempt:
    """One model's go at a build, which becomes a row of the `builds` table for routing."""

    number: int = 1
    started: str = ""
    tokens: Tokens = field(default_factory=Tokens)
    was_ready: bool = False
    """Whether the build was ready when it was last discarded."""


@dataclass(frozen=True, kw_only=True)
class BuildReport:
    """What the model has said of its work, and what we noticed meanwhile."""

    summary: str = ""
    question: str = ""
    learned: str = ""
    refused: list[str] = field(default_factory=list)
    """What the sandbox did not let the model or the check do."""
    notices: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class CheckResult:
    """The outcome of running a check command on a commit."""

    command: str
    commit: str
    has_passed: bool


@dataclass(frozen=True)
class MergeConflict:
    """The files in which a build and its default branch disagree."""

    paths: list[str]
    base: str | None = None
    """The new base, once a retry has handed the conflict to the model."""
    tree: str | None = None
    """The merged files with their conflict markers, until the model's work on them is committed."""


@dataclass(frozen=True, kw_only=True)
class BuildJob:
    """One unattended build of an idea. Only the process that holds its lock changes it."""

    id: str
    idea: str
    """The idea's uid."""
    request: str
    """The change id of the request that has queued it."""
    project: str
    folder: str
    """The name of its folder within `Home.builds`."""
    is_night: bool = False
    queued: str
    updated: str

    state: State = "queued"
    step: Step = "triage"
    """What it does next, or was doing when it stopped."""
    reason: str = ""
    """Why it waits, has failed or was discarded."""
    until: str | None = None
    """When it stops waiting. One that waits on another idea has no such time."""

    runner: str
    model: str | None = None
    budget: float
    cost: float = 0
    is_cost_estimated: bool = False

    branch: str
    target: str
    """The default branch, which it starts from and is merged into."""
    base: str | None = None
    tip: str | None = None
    is_prepared: bool = False
    """Whether the worktree is complete. The files of one that is not are never committed."""
    is_recheck: bool = False
    """Whether the user has started the check that runs, so that its failure calls no model."""
    is_trusted: bool = False
    """Whether the user has read the model's work, and has let the check run with no sandbox."""
    pull_request: str | None = None
    disk_bytes: int = 0

    conversation: Conversation = field(default_factory=Conversation)
    attempt: Attempt = field(default_factory=Attempt)
    report: BuildReport = field(default_factory=BuildReport)
    last_check: CheckResult | None = None
    conflict: MergeConflict | None = None

    @property
    def budget_left(self) -> float:
        return self.budget - self.cost

    @property
    def has_commits(self) -> bool:
        return self.tip not in (None, self.base)

    @property
    def can_be_restored(self) -> bool:
        return self.state == "discarded" and self.attempt.was_ready and self.has_commits

    def is_set_aside(self, idea: Idea | None) -> bool:
        """Returns whether it is ready, but its idea is closed.

        It then counts as discarded. A worker makes that final only later, so that an undo of the
        idea's move brings the build back as it was.
        """
        return self.state == "ready" and idea is not None and idea.lane in CLOSED_LANES


ROWS = Rows("build_jobs", BuildJob)


def store(db: Connection, job: BuildJob) -> None:
    """Stores a build, and announces it on the feed."""
    ROWS.put(db, job)
    feed.append(db, FEED_KIND, job.id)


def in_states(db: Connection, states: Collection[State]) -> list[BuildJob]:
    """Returns the builds that are in one of these states, the first to be queued first."""
    condition = "state IN (SELECT value FROM json_each(?)) ORDER BY rowid"
    return ROWS.where(db, condition, json.dumps(list(states)))


def to_review(db: Connection) -> list[BuildJob]:
    """Returns the builds that await the user, the first to be queued first."""
    in_review = in_states(db, IN_REVIEW)
    return [job for job in in_review if not job.is_set_aside(table.by_uid(db, job.idea))]


def latest_for(db: Connection, idea: str) -> BuildJob | None:
    """Returns the last build of the idea with this uid. No earlier one is open."""
    return ROWS.first(db, "idea = ? ORDER BY rowid DESC", idea)


def queued_since(db: Connection, time: str) -> list[BuildJob]:
    return ROWS.where(db, "queued >= ?", time)


def folders(db: Connection) -> set[str]:
    """Returns the folder name of every build."""
    return {folder for (folder,) in db.execute("SELECT folder FROM build_jobs")}


def follow_repository(db: Connection, former: str, folder: str) -> None:
    """Moves the builds and the set-up of a repository that was moved on disk."""
    for name in ("builds", "build_jobs", "build_setups"):
        db.execute(f"UPDATE OR IGNORE {name} SET project = ? WHERE project = ?", (folder, former))
