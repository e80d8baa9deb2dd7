"""Renders discoveries and candidates as Markdown. Pure functions."""

from collections.abc import Mapping, Sequence

from ideamine.council import writing
from ideamine.council.citing import cited_sources
from ideamine.council.discoveries import Candidate, Discovery, Opportunity, ScorePart
from ideamine.council.writing import blocks, citations, escape, link_citations, section, table

_CAVEAT = "> What has no source beside it is a model's opinion."


def render_discovery(discovery: Discovery) -> str:
    """Returns a discovery's market read, opportunity map and sources."""
    request = discovery.quest
    market = writing.finding_list(discovery.market)
    most_cited_first = sorted(
        discovery.opportunities, key=lambda o: -len(cited_sources(o.evidence))
    )
    rows = map(_opportunity_row, most_cited_first)
    text = blocks(
        f"For a {request.goal} project, {request.capacity}. Read by {discovery.model}.",
        _CAVEAT,
        section("Market read", market, empty="Nothing was borne out."),
        section("Opportunity map", table(("Problem", "Who", "Heard in", "Served by"), rows)),
        section("Sources", writing.research_report(discovery.research)),
    )
    return link_citations(text, discovery.research)


def render_candidate(candidate: Candidate, discovery: Discovery) -> str:
    """Returns a candidate's full report, under its title."""
    proposal = candidate.proposal
    score = table(("Part", "Points", "Weight", "By", "Why"), map(_score_row, candidate.parts))
    competitors = writing.finding_list(proposal.competitors)
    text = blocks(
        _CAVEAT,
        proposal.idea,
        f"For: {writing.one_line(proposal.customer)}",
        section(f"Score: {candidate.score}", score),
        section("Evidence", writing.quote_list(proposal.evidence)),
        section("Competitors", competitors, empty="None in the sources."),
        section("Why now", proposal.why_now),
        section("Fit", proposal.fit.why),
        section("Plan", proposal.plan),
        section("The case against", proposal.against),
    )
    return f"# {escape(proposal.title)}\n\n{link_citations(text, discovery.research)}"


def render_comparison(candidates: Sequence[Candidate], discoveries: Mapping[str, Discovery]) -> str:
    """Returns a table with a column for each candidate. `discoveries` holds theirs, by id."""
    columns = [_comparison_column(c, discoveries[c.discovery]) for c in candidates]
    # Candidates that were scored for different goals do not have the same parts.
    row_names = dict.fromkeys(name for column in columns for name in column)
    rows = []
    for name in row_names:
        rows.append([name, *(column.get(name, "Not scored") for column in columns)])
    titles = [escape(candidate.proposal.title) for candidate in candidates]
    return table(["Part", *titles], rows) or ""


def _opportunity_row(opportunity: Opportunity) -> tuple[str, ...]:
    heard_in = citations(cited_sources(opportunity.evidence))
    served_by = ", ".join(
        f"{product.name} {citations(cited_sources(product.evidence))}"
        for product in opportunity.served_by
    )
    return opportunity.problem, opportunity.who, heard_in, served_by or "None found"


def _score_row(part: ScorePart) -> tuple[str, ...]:
    origin = "Counted" if part.is_counted else "Model"
    return part.name, f"{part.points}/5", f"{part.weight}%", origin, part.why


def _comparison_column(candidate: Candidate, discovery: Discovery) -> dict[str, str]:
    """Returns a candidate's cells by the name of their row."""
    proposal = candidate.proposal
    cells = {"Score": f"**{candidate.score}**", "For": proposal.customer}
    for part in candidate.parts:
        cells[part.name] = f"**{part.points}/5** {part.why}"
    cells["Why now"] = proposal.why_now
    cells["Against"] = proposal.against
    # Cell by cell, since [S1] means another source in each discovery.
    return {name: link_citations(text, discovery.research) for name, text in cells.items()}
