"""One attempt to build an idea, and what it cost."""

import json
from dataclasses import dataclass, field
from sqlite3 import Connection
from typing import Literal

from ideamine.base.clock import days_between
from ideamine.base.text import count
from ideamine.ideas.model import OPEN_LANES, Size
from ideamine.store.rows import Rows

Outcome = Literal["running", "done", "failed", "reopened", "abandoned", "dropped"]

PRICES = {"haiku": 0.1, "sonnet": 2.0, "opus": 4.0, "fable": 8.0}
"""Dollars for a million tokens in, the cheapest first. A test holds them to Claude Code's."""
_OUTPUT, _CACHE_READ, _CACHE_WRITE = 5, 0.1, 1.25


@dataclass(frozen=True)
class Tokens:
    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0

    @property
    def total(self) -> int:
        return sum(vars(self).values())

    def cost_on(self, model: str) -> float:
        cached = self.cache_read * _CACHE_READ + self.cache_write * _CACHE_WRITE
        return (self.input + self.output * _OUTPUT + cached) * PRICES[model] / 1e6


@dataclass(frozen=True, kw_only=True)
class Build:
    id: str
    idea: str
    project: str | None
    size: Size
    model: str
    session: str | None
    has_own_chat: bool
    """Otherwise a chat that does other things too has handed it to a subagent."""
    folder: str | None
    base: str | None
    """The commit that it started from."""
    started: str
    ended: str | None = None
    outcome: Outcome = "running"
    tokens: Tokens = field(default_factory=Tokens)
    commits: list[str] = field(default_factory=list)

    @property
    def line(self) -> str:
        parts = [f"{self.outcome} on {self.model}"]
        if self.ended:
            parts.append(f"{max(1, round(days_between(self.started, self.ended) * 1440)):,} min")
        if self.tokens.total:
            parts += [count(self.tokens.total, "token"), f"~${self.tokens.cost_on(self.model):.2f}"]
        return " · ".join(parts)


ROWS = Rows("builds", Build)


def reopened_since(db: Connection, time: str) -> list[Build]:
    """Those that ended as done after that time, and whose idea is open again."""
    is_open = "(SELECT lane FROM ideas WHERE uid = idea) IN (SELECT value FROM json_each(?))"
    return ROWS.where(
        db, f"outcome = 'done' AND ended > ? AND {is_open}", time, json.dumps(OPEN_LANES)
    )
