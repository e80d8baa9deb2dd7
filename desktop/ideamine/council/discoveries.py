"""Discoveries and their candidates: the records, and how they are stored."""

from dataclasses import dataclass, field
from sqlite3 import Connection
from typing import Literal

from ideamine.council.citing import TARGET, VERBATIM, Finding, Quote
from ideamine.council.research.sources import Research
from ideamine.store.rows import Rows

Aim = Literal["commercial", "portfolio", "learning", "personal"]
Capacity = Literal["solo-pro", "solo-learning", "team", "ai-assisted"]


@dataclass(frozen=True)
class FounderProfile:
    """What the user has said about themselves. Each discovery starts from the last one's."""

    skills: str = ""
    reach: str = ""
    """The markets and people that they know."""
    avoids: str = ""
    hours: int | float = 0
    """Hours a week, or 0 if they did not say."""


@dataclass(frozen=True)
class DiscoveryRequest:
    """What the user asked a discovery to look for."""

    domain: str
    goal: Aim
    capacity: Capacity
    constraints: str
    founder: FounderProfile


# The classes from here to Proposals are sent to the model as JSON schema, so they have no
# docstring.


# A problem that the sources speak of, and the products that already address it.
@dataclass(frozen=True)
class Opportunity:
    problem: str
    who: str
    evidence: list[Quote]
    served_by: list[Finding]


# The answer to the first call, which reads the sources.
@dataclass(frozen=True)
class Market:
    read: list[Finding]
    opportunities: list[Opportunity]


@dataclass(frozen=True)
class Rating:
    points: Literal[1, 2, 3, 4, 5]
    why: str


# A product idea, as the model describes and rates it.
@dataclass(frozen=True)
class Proposal:
    title: str = field(metadata=VERBATIM)
    idea: str
    customer: str
    evidence: list[Quote]
    competitors: list[Finding]
    ease: Rating
    money: Rating
    fit: Rating
    why_now: str
    plan: str = field(metadata=TARGET)
    against: str


# The answer to the second call, which is shown the first.
@dataclass(frozen=True)
class Proposals:
    candidates: list[Proposal]


@dataclass(frozen=True)
class Discovery:
    """The research on one domain, and what a model concluded from it."""

    id: str
    created: str
    quest: DiscoveryRequest
    research: Research
    market: list[Finding]
    opportunities: list[Opportunity]
    model: str


@dataclass(frozen=True)
class ScorePart:
    """One criterion in a candidate's score, such as demand."""

    name: str
    points: int
    """From 1 to 5."""
    weight: int
    """The weights of a score add up to 100."""
    is_counted: bool
    """True if it is counted from the sources, and false if it is a model's judgement."""
    why: str


@dataclass(frozen=True)
class Candidate:
    """A proposal that the sources support, with its score."""

    id: str
    discovery: str
    proposal: Proposal
    parts: list[ScorePart]
    is_kept: bool = False
    """Whether the user has put it in the library."""
    idea: str | None = None
    """The uid of the idea that it was promoted to."""

    @property
    def score(self) -> int:
        """The weighted mean of the parts, scaled so that 5 points in each make 100."""
        return round(sum(part.points * part.weight for part in self.parts) / 5)


DISCOVERIES = Rows("discoveries", Discovery)
CANDIDATES = Rows("candidates", Candidate)


def latest_discovery(db: Connection) -> Discovery | None:
    """Returns the most recent discovery, or None."""
    return DISCOVERIES.first(db, "1 ORDER BY created DESC")


def load_discoveries(db: Connection, discovery_id: str | None) -> list[Discovery]:
    """Returns all discoveries, the latest first, or only the one with this id."""
    return DISCOVERIES.where(db, "id = coalesce(?, id) ORDER BY created DESC", discovery_id)


def load_candidates(
    db: Connection, discovery_id: str | None, *, only_kept: bool
) -> list[Candidate]:
    """Returns the candidates of one discovery or of all. `only_kept` limits them to the library."""
    condition = "discovery = coalesce(?, discovery) AND is_kept >= ?"
    return CANDIDATES.where(db, condition, discovery_id, only_kept)


def find_candidate(db: Connection, key: str) -> Candidate | None:
    """Returns the candidate with this id, or the one that became the idea with this uid."""
    return CANDIDATES.first(db, "?1 IN (id, idea)", key)
