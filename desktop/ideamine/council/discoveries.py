"""A discovery: what was asked, what a model read in the sources, and the candidates in it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from sqlite3 import Connection
from typing import Literal

from ideamine.base.text import count
from ideamine.council.citing import A_TARGET, VERBATIM, Finding, Quote, sources_of
from ideamine.council.research.sources import Research
from ideamine.council.writing import citations
from ideamine.store.rows import Rows

Aim = Literal["commercial", "portfolio", "learning", "personal"]
Capacity = Literal["solo-pro", "solo-learning", "team", "ai-assisted"]
MOST_CANDIDATES = 8
_IN_ROTATION = 7


@dataclass(frozen=True)
class Founder:
    skills: str = ""
    reach: str = ""
    """The markets and people that they know."""
    avoids: str = ""
    hours: int = 0
    """In a week; 0 if they did not say."""


@dataclass(frozen=True)
class Quest:
    domain: str
    goal: Aim
    capacity: Capacity
    constraints: str
    founder: Founder


@dataclass(frozen=True)
class Opportunity:
    problem: str
    who: str
    evidence: list[Quote]
    served_by: list[Finding]


@dataclass(frozen=True)
class Market:
    read: list[Finding]
    opportunities: list[Opportunity]


@dataclass(frozen=True)
class Rating:
    points: Literal[1, 2, 3, 4, 5]
    why: str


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
    plan: str = field(metadata=A_TARGET)
    against: str


@dataclass(frozen=True)
class Proposals:
    candidates: list[Proposal]


@dataclass(frozen=True)
class Discovery:
    id: str
    created: str
    quest: Quest
    research: Research
    market: list[Finding]
    opportunities: list[Opportunity]
    model: str


@dataclass(frozen=True)
class Part:
    name: str
    points: int
    """From 1 to 5."""
    weight: int
    """The weights of a score add up to 100."""
    is_counted: bool
    """From the sources. Otherwise it is a model's judgement."""
    why: str


@dataclass(frozen=True)
class Candidate:
    id: str
    discovery: str
    proposal: Proposal
    parts: list[Part]
    is_kept: bool = False
    idea: str | None = None

    @property
    def score(self) -> int:
        return round(sum(part.points * part.weight for part in self.parts) / 5)


DISCOVERIES = Rows("discoveries", Discovery)
CANDIDATES = Rows("candidates", Candidate)

# Demand, room, ease, money, fit.
_WEIGHTS: dict[Aim, tuple[int, ...]] = {
    "commercial": (30, 15, 15, 25, 15),
    "portfolio": (25, 20, 25, 0, 30),
    "learning": (15, 5, 35, 0, 45),
    "personal": (20, 10, 35, 0, 35),
}


def parts_of(proposal: Proposal, goal: Aim) -> list[Part]:
    voices, rivals = sources_of(proposal.evidence), proposal.competitors
    named = ", ".join(f"{each.name} {citations(sources_of(each.evidence))}" for each in rivals)
    parts = [
        (
            "Demand",
            min(5, len(voices)),
            True,
            f"{count(len(voices), 'source')} {citations(voices)}",
        ),
        # That a few searches found none does not show that there are none.
        ("Room", max(1, 4 - len(rivals)), True, named or "No competitor in the sources"),
        ("Ease", proposal.ease.points, False, proposal.ease.why),
        ("Money", proposal.money.points, False, proposal.money.why),
        ("Fit", proposal.fit.points, False, proposal.fit.why),
    ]
    return [
        Part(name, points, weight, is_counted, why)
        for (name, points, is_counted, why), weight in zip(parts, _WEIGHTS[goal], strict=True)
        if weight
    ]


def ranked(candidates: Sequence[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda each: (-each.score, each.id))


def pick_of(day: date, undecided: Sequence[Candidate]) -> Candidate | None:
    """The best few take turns."""
    best = ranked(undecided)[:_IN_ROTATION]
    return best[day.toordinal() % len(best)] if best else None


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
