"""The interface of an agent: the turn that it is given, and what comes of it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol, get_args

from ideamine.base.secrets import masked
from ideamine.builds.children import Supervisor
from ideamine.builds.sandbox.confinement import Confinement
from ideamine.builds.table import Tokens
from ideamine.models.runner import ModelFailure, strict_schema

Outcome = Literal["done", "question", "gave_up"]
Ending = Literal["finished", "budget", "interrupted", "failed"]

# The parts of a report besides its outcome. No quotes, which an npm shim on Windows would mangle.
_REPORT_TEXTS = {
    "summary": "What was changed and how it was tested, or why you gave up.",
    "question": "The decision that you need from the user, if the outcome is question. Else empty.",
    "learned": "A lasting fact about this project that would help the next build. Else empty.",
}
REPORT_SCHEMA = strict_schema(
    {
        "type": "object",
        "properties": {
            "outcome": {"type": "string", "enum": get_args(Outcome)},
            **{name: {"type": "string", "description": d} for name, d in _REPORT_TEXTS.items()},
        },
    }
)


@dataclass(frozen=True)
class Spent:
    """What the earlier turns of a session have cost and used."""

    cost: float = 0
    tokens: Tokens = field(default_factory=Tokens)


@dataclass(frozen=True, kw_only=True)
class Turn:
    """One prompt, and all that the model does until it stops."""

    folder: Path
    """For this turn's own files. It exists, and the model cannot read it."""
    confinement: Confinement
    model: str
    """A Claude alias. Codex keeps its own model, and takes this for how hard to think."""
    instructions: str
    """Appended to the system prompt. They are the same on every turn of a session."""
    prompt: str
    session: str | None
    """The session to resume, or None for a new one."""
    spent: Spent
    """Needed only where a program gives nothing but the session's totals."""
    budget: float
    """The dollars that this turn may spend. The request that passes them is still paid for."""


@dataclass(frozen=True)
class Report:
    """The model's closing report."""

    outcome: Outcome
    summary: str = ""
    question: str = ""
    learned: str = ""

    @classmethod
    def parse(cls, value: object) -> "Report | None":
        """Returns the report with its secrets masked, or None if the value is not one."""
        if not isinstance(value, dict) or value.get("outcome") not in get_args(Outcome):
            return None
        texts = {name: value.get(name) or "" for name in _REPORT_TEXTS}
        if not all(isinstance(text, str) for text in texts.values()):
            return None
        return cls(value["outcome"], **{name: masked(text) for name, text in texts.items()})


@dataclass(frozen=True, kw_only=True)
class TurnResult:
    """How a turn has ended, and what it alone has cost."""

    session: str | None
    """Set only if it can be resumed."""
    ending: Ending
    """A turn is interrupted if its program died with no result, or its session is gone."""
    failure: ModelFailure | None = None
    is_transient: bool = False
    """Whether waiting may cure the failure: a limit, an overload or a lost connection."""
    report: Report | None = None
    """None if it is missing or malformed, which is no failure."""
    text: str = ""
    """The model's last message."""
    tokens: Tokens = field(default_factory=Tokens)
    cost: float | None = None
    estimated: bool = False
    """Whether the cost is our own reckoning from the tokens."""
    refused: list[str] = field(default_factory=list)
    """A short line for each refusal that the output shows. A hidden file only looks missing."""


class Agent(Protocol):
    """A program that lets a model work in a worktree."""

    def require(self) -> None:
        """Raises ModelFailure if the program is missing, too old, or cannot be confined."""

    def sandbox_problem(self) -> str | None:
        """Returns why the model gets no shell, with the remedy, or None if it gets one."""

    def run(self, turn: Turn, supervisor: Supervisor) -> TurnResult:
        """Runs a turn to its end. If it has been started before, it is never started again."""

    def read(self, turn: Turn) -> TurnResult:
        """Returns what the turn's folder shows so far, and starts nothing."""

    def tidy(self, turn: Turn) -> None:
        """Removes the sandbox's placeholders after a kill or a chat. `run` does so by itself."""

    def progress(self, folder: Path) -> list[str]:
        """Returns the latest things that the model has said and done, a line for each."""

    def chat_command(
        self, confinement: Confinement, session: str, model: str
    ) -> tuple[list[str], dict[str, str]]:
        """Returns the command that resumes a session in a terminal, as confined as the build.

        It is to be run in the worktree, with the returned variables and no others.
        """
