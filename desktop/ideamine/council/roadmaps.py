"""A project's roadmap: its items, the categories that lack any, and suggestions for those."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from ideamine.council import writing
from ideamine.council.citing import TARGET, VERBATIM, Quote, cited_sources
from ideamine.council.research.sources import Research
from ideamine.store.rows import Rows

Kind = Literal["feature", "spinoff", "service"]
Points = Literal[1, 2, 3, 4, 5]

AREA_PATTERNS = {
    "UX": r"ux|ui|design|layout|theme|dark mode|keyboard|shortcut|onboarding|accessib\w+|mobile",
    "Performance": r"perf\w*|fast\w*|slow\w*|speed|cach\w+|latency|memory|optimi[sz]\w+",
    "Reliability": r"bug|fix|crash\w*|test\w*|flaky|error|retry|backup|recover\w*",
    "Security": r"secur\w+|auth\w*|login|password|token|encrypt\w*|permission|privacy",
    "Documentation": r"doc|documentation|readme|guide|tutorial|changelog|example",
    "Distribution": r"launch|marketing|pricing|landing|install\w*|release|seo|moneti[sz]\w+",
    "Operations": r"deploy\w*|ci|monitor\w*|log|logging|metric|alert|infra\w*|docker",
    "Integrations": r"api|webhook|import|export|integrat\w+|plugin|sync",
}
"""Our own ideas have no category, so these words in a title or a tag assign them to areas."""
FEATURES = "Features"
"""The category of an idea that matches no area."""


@dataclass(frozen=True)
class Item:
    """An idea of ours or an item of Threlmark's that is on the roadmap already."""

    title: str
    status: str
    categories: list[str]


@dataclass(frozen=True)
class Project:
    """A project with its roadmap, read from our ideas or from Threlmark."""

    place: str
    """Its folder or URL."""
    name: str
    description: str
    categories: Sequence[str]
    items: list[Item]
    is_threlmarks: bool
    skipped: list[str] = field(default_factory=list)
    """The files that could not be read, each with the cause."""


@dataclass(frozen=True)
class Gap:
    """A category with one item or none."""

    category: str
    items: list[str]


# Proposal and Proposals are sent to the model as JSON schema, so they have no docstring.
@dataclass(frozen=True)
class Proposal:
    kind: Kind
    title: str = field(metadata=VERBATIM)
    category: str
    description: str
    acceptance: list[str] = field(metadata=TARGET)
    rationale: str
    impact: Points
    fit: Points
    effort: Points
    evidence: list[Quote]


@dataclass(frozen=True)
class Proposals:
    suggestions: list[Proposal]


@dataclass(frozen=True)
class Suggestion:
    """A model's proposal that has passed the check against the sources."""

    id: str
    proposal: Proposal
    accepted: str | None = None
    """Where it went once the user accepted it, such as "idea #12"."""
    idea: str | None = None
    """The uid of that idea. Release 1.0.0 stored none."""

    @property
    def evidence(self) -> int:
        """Points up to 5, one for each quoted source. The model has no say in these."""
        return min(5, len(cited_sources(self.proposal.evidence)))

    @property
    def priority(self) -> int:
        """The priority by Threlmark's formula, so that it ranks there as it does here."""
        proposal = self.proposal
        score = 3 * proposal.impact + 2 * self.evidence + 2 * proposal.fit - 1.5 * proposal.effort
        # Halves go up, whereas `round` would take them to the even number.
        return max(0, math.floor(score + 0.5))

    def as_markdown(self, research: Research) -> str:
        """Returns the suggestion with its scores, and its quotes linked to their sources."""
        proposal = self.proposal
        title = writing.escape(proposal.title)
        scores = f"impact {proposal.impact}, fit {proposal.fit} and effort {proposal.effort}"
        parts = [
            f"**{title}** ({proposal.kind}, {proposal.category}; {self.id})",
            f"Priority {self.priority}: {scores} by a model; "
            f"evidence {self.evidence} by its sources.",
            f"{proposal.description} {proposal.rationale}",
            writing.quote_list(proposal.evidence),
        ]
        if self.accepted:
            parts.append(f"Accepted: {self.accepted}")
        return writing.link_citations(writing.blocks(*parts), research)


@dataclass(frozen=True)
class Roadmap:
    """The latest suggestions for one project, with the research that they cite."""

    place: str
    created: str
    research: Research
    suggestions: list[Suggestion]


ROWS = Rows("roadmaps", Roadmap)


def categorize(text: str) -> list[str]:
    """Returns the areas whose words the text has, also in the plural, or else FEATURES."""
    areas = [
        area for area, words in AREA_PATTERNS.items() if re.search(rf"(?i)\b({words})s?\b", text)
    ]
    return areas or [FEATURES]


def find_gaps(project: Project) -> list[Gap]:
    """Returns the categories with one item or none, the empty ones first."""
    gaps = []
    for category in project.categories:
        titles = [item.title for item in project.items if category in item.categories]
        if len(titles) <= 1:
            gaps.append(Gap(category, titles))
    return sorted(gaps, key=lambda gap: len(gap.items))
