"""IdeaClyst's runs: reading its folder, and giving our runs in the shape of its `run.json`."""

import hashlib
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict
from pydantic.alias_generators import to_camel

from ideamine.base.clock import read_time
from ideamine.base.text import decode_text, parse_json, printable
from ideamine.council import packet
from ideamine.council.runs import Brief, Goal, Plan, Run, Task
from ideamine.council.writing import blocks, section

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
_FILES = {"FINAL_PLAN": packet.PLAN, "PRD": "PRD", "RESEARCH_FINDINGS": "Research"}


class TheirBrief(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True, defer_build=True)

    title: str
    idea: str
    goal: Annotated[Goal, BeforeValidator(lambda given: str(given).strip().lower())] = "plan"
    target_customer: str | None = None
    constraints: str | None = None
    preferred_stack: str | None = None
    competitor_urls: str | list[str] | None = None
    include_research: bool = False

    @property
    def brief(self) -> Brief:
        links = self.competitor_urls or ""
        return Brief(
            title=printable(self.title).strip(),
            idea=self.idea,
            goal=self.goal,
            customer=self.target_customer or "",
            constraints=self.constraints or "",
            stack=self.preferred_stack or "",
            competitors=links.replace(",", " ").split() if isinstance(links, str) else links,
            research=self.include_research,
        )


class _TheirRun(TheirBrief):
    id: str
    status: str = "completed"
    error: str | None = None
    created_at: str = ""
    outputs: dict[str, str | None] | None = None


class Decision(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, defer_build=True)

    id: str
    type: str
    title: str
    rationale: str | None = None
    evidence: str | None = None
    created_at: str = ""


def run_files(place: Path) -> list[Path]:
    """`place` is its data folder, the folder above, or one further in."""
    patterns = ("run.json", "*/run.json", "runs/*/run.json", ".ideaclyst/runs/*/run.json")
    return [place] if place.is_file() else sorted(f for each in patterns for f in place.glob(each))


def decision_files(place: Path) -> list[Path]:
    return [f for top in ("", ".ideaclyst/") for f in place.glob(f"{top}decisions/decisions.json")]


def read_decisions(file: Path) -> list[Any]:
    """Each still has to be validated, so that a bad one fails alone. Raises ValueError."""
    content = parse_json(file.read_bytes())
    if not (isinstance(content, dict) and isinstance(content.get("decisions"), list)):
        raise ValueError("it has no list of decisions")
    return list(content["decisions"])


def read_run(file: Path, now: str) -> Run:
    """Raises ValueError or InvalidInput. A file beside it wins, as it may have been edited."""
    theirs = _TheirRun.model_validate(parse_json(file.read_bytes()))
    outputs = {key: text for key, text in (theirs.outputs or {}).items() if text}
    parts = (section(heading, outputs.get(key)) for heading, key in _SECTIONS.items())
    documents = {packet.PLAN: blocks(*parts) or "It ended before there was a plan."}
    documents |= {name: outputs[key] for name, key in _DOCUMENTS.items() if key in outputs}
    steps = (
        section(name.replace("_", " ").capitalize(), outputs.get(k)) for name, k in _STEPS.items()
    )
    documents.setdefault("Transcript", blocks(*steps))
    for each in sorted(file.parent.glob("*.md")):
        name = _FILES.get(each.stem) or each.stem.replace("_", " ").capitalize()
        documents[name] = decode_text(each.read_bytes())
    tasks = [Task(item, "") for item in packet.backlog_of(outputs.get("mvpBacklog", ""))]
    created = read_time(theirs.created_at) or now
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
    brief, parts = run.brief, packet.sections(run.plan) if run.plan else {}
    outputs = {
        key: run.steps[name].statement.text for name, key in _STEPS.items() if name in run.steps
    }
    outputs |= {key: text for name, key in _SECTIONS.items() if (text := parts.get(name))}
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
