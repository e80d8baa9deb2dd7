"""A run as Markdown documents. Pure functions."""

import difflib
import hashlib
import re

from ideamine.council import writing
from ideamine.council.citing import has_sourced_figures
from ideamine.council.research.sources import Research
from ideamine.council.runs import STEPS, Plan, Run
from ideamine.council.writing import Block, blocks, bullets, line, plain, section, table
from ideamine.notes.folder import file_name

PLAN = "Plan"
_SEATS = {"founder": "The founder", "cto": "The CTO"}
_NO_BASIS = "The sources say nothing on this."
_QUESTIONS = {
    "Summary": "Who has this problem, and what do they do about it today?",
    "MVP Backlog": "What is the least that one such person could use?",
    "Risks": "Which assumption, if it is wrong, ends this? What would you do then?",
    "Validation Tests": "What could you measure within a week, and which result would stop you?",
}


def documents(run: Run, earlier: Run | None = None) -> dict[str, str]:
    """By name, as far as the run has come."""
    if run.imported:
        return {name: blocks(caveats(run), text) for name, text in run.imported.items()}
    parts: dict[str, Block] = {PLAN: blocks(caveats(run), _plan(run))}
    if plan := run.plan:
        parts |= {"PRD": plan.prd, "Founder brief": plan.founder_brief}
        parts |= _researched(plan, run.research) if run.research and run.research.sources else {}
    parts["Research"] = writing.research_report(run.research) if run.research else None
    parts["Transcript"] = _transcript(run) if run.steps else None
    parts["Changes"] = _changes(earlier, run) if earlier and run.status == "completed" else None
    return {name: writing.linked(text, run.research) for name, text in parts.items() if text}


def caveats(run: Run) -> str:
    """What a reader has to know before believing the rest."""
    said = []
    if run.mode == "offline":
        said.append("**Offline worksheet.** No model took part. It is made from your own words.")
    elif run.mode == "imported":
        said.append("**Imported from IdeaClyst.** Its sources are unchecked, and may be mock data.")
    elif run.status != "completed":
        stand = f"{len(run.steps)} of {len(STEPS)} steps are done"
        said.append(f"**Partial.** {stand}. {plain(run.error or '')}".strip())
    if run.mode == "one-model":
        said.append("**One model** took both seats, so no second one opposed it.")
    if run.research and (failed := [lane.name for lane in run.research.lanes if lane.problem]):
        said.append(f"**Research failed,** wholly or partly, in: {plain(', '.join(failed))}.")
    if run.mode in ("council", "one-model"):
        has_sources = run.research and run.research.sources
        basis = "What has no source beside it" if has_sources else "With no sources, all of this"
        said.append(f"{basis} is the models' opinion, figures included.")
    return "\n>\n".join(f"> {each}" for each in said)


def backlog_of(markdown: str) -> list[str]:
    """The outermost items of a list."""
    items = re.findall(r"^(?:[-*+]|\d+[.)]) +(?:\[.\] )?(.+)", markdown, re.MULTILINE)
    return [item.replace("**", "").strip() for item in items]


def sections(plan: Plan) -> dict[str, Block]:
    tasks = (f"{n}. **{plain(t.title)}** {line(t.detail)}" for n, t in enumerate(plan.backlog, 1))
    return {
        "Summary": plan.summary,
        "MVP Backlog": "\n".join(tasks),
        "Risks": table(("Risk", "Mitigation"), ((r.risk, r.mitigation) for r in plan.risks)),
        "Validation Tests": table(
            ("Test", "Metric", "Passes if"), ((t.test, t.metric, t.passes_if) for t in plan.tests)
        ),
        "Next Prompts": blocks(*map(writing.fenced, plan.prompts)),
    }


def _plan(run: Run) -> str:
    known = section("From the archive", bullets(map(plain, run.background)))
    if run.mode == "offline":
        asks = [section(heading, f"*To answer:* {ask}") for heading, ask in _QUESTIONS.items()]
        prompt = f"Find the weakest assumption in this idea, and how to test it:\n{run.brief.idea}"
        return blocks(_brief(run), known, *asks, section("Next Prompts", writing.fenced(prompt)))
    if not run.plan:
        return blocks(_brief(run), _dissent(run))
    parts = (section(heading, text, empty="None.") for heading, text in sections(run.plan).items())
    return blocks(*parts, _dissent(run), known)


def _brief(run: Run) -> Block:
    brief = run.brief
    facts = {"Goal": brief.goal, "Customer": brief.customer, "Constraints": brief.constraints}
    facts |= {"Stack": brief.stack, "Competitors": " ".join(brief.competitors)}
    given = bullets(f"{name}: {plain(value)}" for name, value in facts.items() if value)
    return section("Brief", "\n".join(map(plain, brief.idea.splitlines())), given)


def _dissent(run: Run) -> Block:
    """An objection stands, in its own words, unless the synthesis says how it is met."""
    settled = run.settled
    said = {
        number: f"**{_SEATS[seat]}:** {line(text)}"
        for number, (seat, text) in enumerate(run.objections, 1)
        if text
    }
    met = bullets(
        f"{text} *Met by:* {line(settled[n])}" for n, text in said.items() if n in settled
    )
    standing = bullets(text for number, text in said.items() if number not in settled)
    none = "None, by the founder's own account." if said else "Neither seat objected."
    if not (said or run.plan):
        return None  # The steps that are still to come may object.
    return section("Dissent", standing or none, section("Objections that were met", met, level=3))


def _researched(plan: Plan, research: Research) -> dict[str, Block]:
    rows = (
        (
            each.name,
            each.offer,
            each.price
            if each.price and has_sourced_figures(each.price, each.evidence, research)
            else "Not in the sources",
            each.gap,
            " ".join(f"“{plain(q.quote)}” [S{q.source}]" for q in each.evidence),
        )
        for each in plan.competitors
    )
    parts = {
        "Competitors": table(("Product", "Offer", "Price", "Gap", "Evidence"), rows),
        "Distribution": writing.findings(plan.distribution),
        "Products that died": writing.findings(
            each for each in plan.died if has_sourced_figures(each.text, each.evidence, research)
        ),
        "Scope cut": writing.findings(plan.scope_cut),
        "Landing page": writing.findings(plan.landing_page),
    }
    return {name: text or _NO_BASIS for name, text in parts.items()}


def _transcript(run: Run) -> str:
    taken = (
        section(
            step.title,
            f"*{done.model}*",
            done.statement.text,
            section("Objections", bullets(map(line, done.statement.objections)), level=3),
        )
        for step in STEPS.values()
        if (done := run.steps.get(step.name))
    )
    return blocks(_brief(run), *taken)


def _changes(earlier: Run, run: Run) -> str:
    before, after = (
        (each.imported.get(PLAN) or _plan(each)).splitlines() for each in (earlier, run)
    )
    changed = list(difflib.unified_diff(before, after, n=1, lineterm=""))[2:]
    shown = "\n".join("…" if each.startswith("@@") else each for each in changed[1:])
    heading = f"The plan, against that of run {earlier.id} on {earlier.created[:10]}:"
    return blocks(heading, writing.fenced(shown, "diff") if shown else "Nothing has changed.")


def path_of(run: Run, name: str) -> str:
    return f"{run.folder}/{file_name(name)}.md"


def checksum_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
