"""Where a research looks, with which queries, and what it has found there."""

from dataclasses import dataclass, field
from sqlite3 import Connection
from typing import Literal

from ideamine.base.text import count
from ideamine.store.rows import Rows

Service = Literal["web", "hackernews", "reddit", "github"]
TOPIC = "{topic}"

SOURCE_CHARACTERS = 1_500


@dataclass(frozen=True)
class SourceLane:
    id: str
    name: str
    service: Service
    queries: list[str]
    results: int = 3
    """For each query."""
    is_on: bool = True

    def queries_for(self, topic: str) -> list[str]:
        return [query.replace(TOPIC, topic) for query in self.queries]


LANES = Rows("source_lanes", SourceLane)
DEFAULT_LANES = (
    SourceLane("hackernews", "Hacker News", "hackernews", [TOPIC], 6),
    SourceLane("reddit", "Reddit", "reddit", [TOPIC], 4),
    SourceLane("github", "GitHub", "github", [TOPIC], 4),
    # Its API has no search.
    SourceLane("producthunt", "Product Hunt", "web", [f"site:producthunt.com {TOPIC}"]),
    SourceLane("web", "General web", "web", [f"{TOPIC} problems complaints"]),
    SourceLane("pricing", "Pricing and reviews", "web", [f"{TOPIC} pricing reviews"]),
    SourceLane("shutdowns", "Products that died", "hackernews", [f"{TOPIC} shutting down"]),
)


def all_lanes(db: Connection) -> list[SourceLane]:
    return list({lane.id: lane for lane in (*DEFAULT_LANES, *LANES.where(db))}.values())


def reset_lanes(db: Connection) -> None:
    """Deletes every lane that the user has changed or added, which leaves the defaults."""
    LANES.delete(db, "1")


@dataclass(frozen=True, kw_only=True)
class Source:
    url: str
    title: str
    text: str
    """As it was fetched. Every quote is checked against this and the title."""
    day: str = ""
    lane: str = ""


@dataclass(frozen=True)
class LaneOutcome:
    name: str
    sources: int
    problem: str | None = None

    @property
    def line(self) -> str:
        found = count(self.sources, "source") if self.sources else "nothing found"
        if self.problem:
            found = f"{found}, but partly failed" if self.sources else "failed"
        return ". ".join(filter(None, [f"{self.name}: {found}", self.problem]))


@dataclass(frozen=True)
class Research:
    topic: str
    at: str
    sources: list[Source] = field(default_factory=list)
    """They are cited by their place in this list, from 1."""
    lanes: list[LaneOutcome] = field(default_factory=list)

    def source(self, number: int) -> Source | None:
        return self.sources[number - 1] if 1 <= number <= len(self.sources) else None

    def for_a_model(self) -> list[dict[str, object]]:
        return [{"source": n, **vars(source)} for n, source in enumerate(self.sources, 1)]

    @property
    def report(self) -> str:
        return "\n".join(lane.line for lane in self.lanes)
