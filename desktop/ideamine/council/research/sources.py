"""The records of a research: the lanes that it searches, and the sources that they find."""

from dataclasses import dataclass, field
from sqlite3 import Connection
from typing import Literal

from ideamine.base.text import count
from ideamine.store.rows import Rows

Service = Literal["web", "hackernews", "reddit", "github"]

TOPIC = "{topic}"
"""The placeholder in a lane's queries."""

# How much of a source's text is kept. Every source is sent with every model call of a run.
MAX_SOURCE_CHARACTERS = 1_500


@dataclass(frozen=True)
class SourceLane:
    """A service to search, with the queries to send it."""

    id: str
    name: str
    service: Service
    queries: list[str]
    results: int = 3
    """How many sources to take for each query."""
    is_on: bool = True

    def queries_for(self, topic: str) -> list[str]:
        """Returns the queries with the topic filled in."""
        return [query.replace(TOPIC, topic) for query in self.queries]


@dataclass(frozen=True, kw_only=True)
class Source:
    """A page, post or repository that a model may cite."""

    url: str
    title: str
    text: str
    """The text as it was fetched. Every quote is checked against this and the title."""
    day: str = ""
    """The date of a post, or of a repository's last push. A page has none."""
    lane: str = ""
    """The name of the first lane that found it."""


@dataclass(frozen=True)
class LaneOutcome:
    """How many sources a lane found, and what went wrong in it."""

    name: str
    sources: int
    problem: str | None = None

    @property
    def line(self) -> str:
        """The outcome in words, such as "GitHub: 4 sources"."""
        sources = count(self.sources, "source")
        if self.problem and self.sources:
            return f"{self.name}: {sources}, but partly failed. {self.problem}"
        if self.problem:
            return f"{self.name}: failed. {self.problem}"
        if self.sources:
            return f"{self.name}: {sources}"
        return f"{self.name}: nothing found"


@dataclass(frozen=True)
class Research:
    """What all the lanes found for one topic."""

    topic: str
    at: str
    sources: list[Source] = field(default_factory=list)
    """They are cited by their position in this list, from 1."""
    lanes: list[LaneOutcome] = field(default_factory=list)

    def source(self, number: int) -> Source | None:
        """Returns the source that is cited by this number, or None if there is no such source."""
        if 1 <= number <= len(self.sources):
            return self.sources[number - 1]
        return None

    def numbered_sources(self) -> list[dict[str, object]]:
        """Returns the sources as data for a prompt, each with the number to cite it by."""
        return [{"source": number, **vars(source)} for number, source in enumerate(self.sources, 1)]

    @property
    def lane_report(self) -> str:
        """The outcome of each lane, one on a line."""
        return "\n".join(lane.line for lane in self.lanes)


DEFAULT_LANES = (
    SourceLane("hackernews", "Hacker News", "hackernews", [TOPIC], 6),
    SourceLane("reddit", "Reddit", "reddit", [TOPIC], 4),
    SourceLane("github", "GitHub", "github", [TOPIC], 4),
    # Product Hunt's API has no search.
    SourceLane("producthunt", "Product Hunt", "web", [f"site:producthunt.com {TOPIC}"]),
    SourceLane("web", "General web", "web", [f"{TOPIC} problems complaints"]),
    SourceLane("pricing", "Pricing and reviews", "web", [f"{TOPIC} pricing reviews"]),
    SourceLane("shutdowns", "Products that died", "hackernews", [f"{TOPIC} shutting down"]),
)

# The table holds only the lanes that the user has changed or added.
LANES = Rows("source_lanes", SourceLane)


def all_lanes(db: Connection) -> list[SourceLane]:
    """Returns the default lanes with the user's changes, and then the user's own lanes."""
    lanes = {lane.id: lane for lane in DEFAULT_LANES}
    for lane in LANES.where(db):
        lanes[lane.id] = lane
    return list(lanes.values())
