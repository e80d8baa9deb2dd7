"""Reads IdeaClyst's runs and decisions, and writes our runs in the shape of its `run.json`."""

import hashlib
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict
from pydantic.alias_generators import to_camel

from ideamine.base.clock import parse_foreign_time
from ideamine.base.text import decode_text, parse_json, printable
from ideamine.council import packet
from ideamine.council.runs import Brief, Goal, Plan, Run, Task
from ideamine.council.writing import blocks, section

# Our name for each step, section of a plan and document, and its key in IdeaClyst's `outputs`.
_STEPS = {
    "strategy": "productStrategy",
    "architecture": "technicalArchitecture",
    "founder_critique": "claudeCritique",
    "cto_critique": "codexCritique",
}
_SECTIONS = {
    "Summary": "summary",
    "MVP Backlog": "mvpBacklog",
    "Risks": "risks",
    "Validation Tests": "validationTests",
    "Next Prompts": "nextPrompts",
}
_DOCUMENTS = {
    packet.PLAN: "finalPlan",
    "PRD": "prd",
    "Founder brief": "founderBrief",
    "Research": "researchFindings",
    "Transcript": "transcript",
    "Changes": "evolutionDiff",
}
# Our name for a Markdown file beside `run.json`, by the file's stem.
_FILES = {"FINAL_PLAN": packet.PLAN, "PRD": "PRD", "RESEARCH_FINDINGS": "Research"}


class IdeaClystBrief(BaseModel):
    """A brief under IdeaClyst's field names."""

    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True, defer_build=True)

    title: str
    idea: str
    goal: Annotated[Goal, BeforeValidator(lambda goal: str(goal).strip().lower())] = "plan"
    target_customer: str | None = None
    constraints: str | None = None
    preferred_stack: str | None = None
    competitor_urls: str | list[str] | None = None
    include_research: bool = False

    @property
    def brief(self) -> Brief:
        """The same as our brief."""
        links = self.competitor_urls or ""
        if isinstance(links, str):
            links = links.replace(",", " ").split()
        return Brief(
            title=printable(self.title).strip(),
            idea=self.idea,
            goal=self.goal,
            customer=self.target_customer or "",
            constraints=self.constraints or "",
            stack=self.preferred_stack or "",
            competitors=links,
            research=self.include_research,
        )


class _RunRecord(IdeaClystBrief):
    id: str
    status: str = "completed"
    error: str | None = None
    created_at: str = ""
    outputs: dict[str, str | None] | None = None


class Decision(BaseModel):
    """An entry of IdeaClyst's decision log."""

    model_config = ConfigDict(alias_generator=to_camel, defer_build=True)

    id: str
    type: str
    title: str
    rationale: str | None = None
    evidence: str | None = None
    created_at: str = ""


def run_files(place: Path) -> list[Path]:
    """Returns the `run.json` files in the data folder, the folder above it, or one further in."""
    if place.is_file():
        return [place]
    patterns = ("run.json", "*/run.json", "runs/*/run.json", ".ideaclyst/runs/*/run.json")
    return sorted(file for pattern in patterns for file in place.glob(pattern))


def decision_files(place: Path) -> list[Path]:
    """Returns the decision logs in the data folder, or in the folder above it."""
    patterns = ("decisions/decisions.json", ".ideaclyst/decisions/decisions.json")
    return [file for pattern in patterns for file in place.glob(pattern)]


def read_decisions(file: Path) -> list[Any]:
    """Returns a log's records unvalidated, so that a bad one fails alone. Raises ValueError."""
    content = parse_json(file.read_bytes())
    if not (isinstance(content, dict) and isinstance(content.get("decisions"), list)):
        raise ValueError("it has no list of decisions")
    return list(content["decisions"])


def read_run(file: Path, now: str) -> Run:
    """Converts a `run.json` and the files beside it to a run. Raises ValueError or InvalidInput."""
    theirs = _RunRecord.model_validate(parse_json(file.read_bytes()))
    outputs = {key: text for key, text in (theirs.outputs or {}).items() if text}
    documents = _read_documents(file.parent, outputs)
    tasks = [Task(item, "") for item in packet.parse_backlog(outputs.get("mvpBacklog", ""))]
    created = parse_foreign_time(theirs.created_at) or now
    return Run(
        id=hashlib.sha256(theirs.id.encode()).hexdigest()[:8],
        brief=theirs.brief,
        mode="imported",
        status="completed" if theirs.status == "completed" else "failed",
        error=theirs.error,
        created=created,
        updated=created,
        plan=Plan.outline(outputs.get("summary", ""), tasks),
        imported={name: text for name, text in documents.items() if text.strip()},
    )


def as_record(run: Run, documents: dict[str, str]) -> dict[str, Any]:
    """Returns one of our runs, with its documents, in the shape of IdeaClyst's `run.json`."""
    brief = run.brief
    sections = packet.plan_sections(run.plan) if run.plan else {}
    outputs = {
        key: run.steps[name].statement.text for name, key in _STEPS.items() if name in run.steps
    }
    for name, key in _SECTIONS.items():
        if text := sections.get(name):
            outputs[key] = text
    outputs |= {key: documents[name] for name, key in _DOCUMENTS.items() if name in documents}
    is_under_way = run.status == "running" and run.mode != "offline"
    return {
        "id": run.id,
        "title": brief.title,
        "idea": brief.idea,
        "goal": brief.goal,
        "targetCustomer": brief.customer,
        "constraints": brief.constraints,
        "preferredStack": brief.stack,
        "competitorUrls": "\n".join(brief.competitors),
        "includeResearch": brief.research,
        "status": run.status,
        "mode": run.mode,
        "currentStep": next((step.name for step in run.ready_steps if is_under_way), None),
        "error": run.error,
        "createdAt": run.created,
        "updatedAt": run.updated,
        "metrics": {"agentCalls": len(run.steps), "cost": run.cost},
        "outputs": outputs,
    }


def _read_documents(folder: Path, outputs: dict[str, str]) -> dict[str, str]:
    """Returns a run's documents by name."""
    # A plan and a transcript are put together from their parts, unless the run has them whole.
    sections = (section(heading, outputs.get(key)) for heading, key in _SECTIONS.items())
    documents = {packet.PLAN: blocks(*sections) or "It ended before there was a plan."}
    documents |= {name: outputs[key] for name, key in _DOCUMENTS.items() if key in outputs}
    steps = (section(_as_heading(name), outputs.get(key)) for name, key in _STEPS.items())
    documents.setdefault("Transcript", blocks(*steps))
    # A Markdown file wins, as the user may have edited it.
    for file in sorted(folder.glob("*.md")):
        name = _FILES.get(file.stem) or _as_heading(file.stem)
        documents[name] = decode_text(file.read_bytes())
    return documents


def _as_heading(name: str) -> str:
    return name.replace("_", " ").capitalize()
