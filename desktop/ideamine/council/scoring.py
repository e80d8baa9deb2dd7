"""Scores and ranks the candidates of discoveries. Pure functions."""

from collections.abc import Sequence
from datetime import date

from ideamine.base.text import count
from ideamine.council.citing import cited_sources
from ideamine.council.discoveries import Aim, Candidate, Proposal, ScorePart
from ideamine.council.writing import citations

# In percent. Money counts only for a commercial project.
_WEIGHTS: dict[Aim, dict[str, int]] = {
    "commercial": {"Demand": 30, "Room": 15, "Ease": 15, "Money": 25, "Fit": 15},
    "portfolio": {"Demand": 25, "Room": 20, "Ease": 25, "Fit": 30},
    "learning": {"Demand": 15, "Room": 5, "Ease": 35, "Fit": 45},
    "personal": {"Demand": 20, "Room": 10, "Ease": 35, "Fit": 35},
}
# The daily pick rotates through this many of the best candidates: one for each day of a week.
_DAILY_ROTATION = 7


def score_parts(proposal: Proposal, goal: Aim) -> list[ScorePart]:
    """Returns the parts of a proposal's score that count toward this goal."""
    weights = _WEIGHTS[goal]

    # Demand and room are counted from the sources.
    sources = cited_sources(proposal.evidence)
    demand = min(5, len(sources))
    demand_reason = f"{count(len(sources), 'source')} {citations(sources)}"
    # Never a 5: that a few searches found no competitor does not show that there is none.
    room = max(1, 4 - len(proposal.competitors))
    competitors = ", ".join(
        f"{competitor.name} {citations(cited_sources(competitor.evidence))}"
        for competitor in proposal.competitors
    )
    room_reason = competitors or "No competitor in the sources"
    parts = [
        ScorePart("Demand", demand, weights["Demand"], is_counted=True, why=demand_reason),
        ScorePart("Room", room, weights["Room"], is_counted=True, why=room_reason),
    ]

    # The rest are the model's ratings.
    for name, rating in (("Ease", proposal.ease), ("Money", proposal.money), ("Fit", proposal.fit)):
        if name in weights:
            part = ScorePart(name, rating.points, weights[name], is_counted=False, why=rating.why)
            parts.append(part)
    return parts


def ranked(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Returns the candidates with the best first. The id breaks ties, so the order is stable."""
    return sorted(candidates, key=lambda candidate: (-candidate.score, candidate.id))


def daily_pick(day: date, undecided: Sequence[Candidate]) -> Candidate | None:
    """Returns the candidate of the day, or None if there are none. The best few take turns."""
    best = ranked(undecided)[:_DAILY_ROTATION]
    if not best:
        return None
    return best[day.toordinal() % len(best)]
