"""Discovers candidates in a domain's sources, and chooses among them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Annotated, Any

from pydantic import Field

from ideamine.app.arguments import Document, Topic, Words, tree_of
from ideamine.app.context import App
from ideamine.app.council import subjects
from ideamine.app.council.research import require_sources, research_topic
from ideamine.app.ideas import relevant_memory
from ideamine.app.jobs import JobReply, as_job
from ideamine.app.models import calls
from ideamine.app.operation import Changed, Reply, operation
from ideamine.base.caller import Caller, new_id
from ideamine.base.clock import local_day, local_time
from ideamine.base.errors import Conflict, NotFound
from ideamine.base.text import clip, count
from ideamine.council import citing, reports, validation, writing
from ideamine.council.citing import sources_of
from ideamine.council.discoveries import (
    CANDIDATES,
    DISCOVERIES,
    MOST_CANDIDATES,
    Aim,
    Candidate,
    Capacity,
    Discovery,
    Founder,
    Market,
    Part,
    Proposals,
    Quest,
    latest_discovery,
    load_candidates,
    load_discoveries,
    parts_of,
    pick_of,
    ranked,
)
from ideamine.ideas import edits, table
from ideamine.store.jobs import Progress


def _find_candidates(app: App, quest: Quest, progress: Progress) -> Discovery:
    """It is stored whole, or not at all."""
    if not app.models.can_answer("founder"):
        raise Conflict("Discovery needs a model with a login or a key. See Settings → Models.")
    research = require_sources(research_topic(app, quest.domain, progress))
    shown = {"quest": asdict(quest), "sources": research.for_a_model()}
    progress.report("Reading the market")
    read = calls.ask(
        app, "discovery/market", shown, Market, progress.is_cancelled, purpose="founder"
    )
    market = citing.checked(read.value, research)
    progress.report("Proposing candidates")
    decisions = relevant_memory.within(app, relevant_memory.latest_decisions(app, None, 12), 3_000)
    shown |= {"market": asdict(market), "decisions": decisions}
    proposed = calls.ask(
        app, "discovery/candidates", shown, Proposals, progress.is_cancelled, purpose="founder"
    )
    proposals = [each for each in citing.checked(proposed.value, research).candidates if each.title]
    if not (proposals or market.read or market.opportunities):
        raise NotFound("The sources bear out nothing that the model said, so nothing changed.")
    found = Discovery(
        new_id()[:8], app.clock(), quest, research, market.read, market.opportunities, read.model
    )
    candidates = [
        Candidate(new_id()[:8], found.id, each, parts_of(each, quest.goal)) for each in proposals
    ]
    with app.archive.write() as db:
        DISCOVERIES.put(db, found)
        CANDIDATES.put(db, *ranked(candidates)[:MOST_CANDIDATES])
    return found


def candidate_called(app: App, candidate_id: str) -> tuple[Candidate, Discovery]:
    with app.archive.read() as db:
        found = CANDIDATES.get(db, id=candidate_id.strip())
        if found and (discovery := DISCOVERIES.get(db, id=found.discovery)):
            return found, discovery
    raise NotFound(f"No candidate {clip(candidate_id, 40)!r}. `ideamine candidates` lists them.")


def cluster_names(app: App, candidates: Sequence[Candidate]) -> dict[str, str]:
    """By id, for those that are not alone. Raises NoMeaning."""
    from ideamine.search.clustering import cluster
    from ideamine.search.labels import distinctive_words

    texts = {each.id: f"{each.proposal.title}\n{each.proposal.idea}" for each in candidates}
    if len(texts) < 2:
        return {}
    loaded = app.embedder.load()
    prefixed = [loaded.model.document_prefix + text for text in texts.values()]
    vectors = app.embedder.embed(loaded, prefixed, seconds=30)
    # Stricter than for ideas, as the candidates of one domain are all somewhat alike.
    thresholds, members = loaded.model.thresholds, defaultdict(list)
    labels = cluster(vectors, (thresholds.strong + thresholds.duplicate) / 2)
    for key, label in zip(texts, labels.tolist(), strict=True):
        members[label].append(key)
    groups = [keys for keys in members.values() if len(keys) > 1]
    alone = [texts[keys[0]] for keys in members.values() if len(keys) == 1]
    words = distinctive_words([[texts[key] for key in keys] for keys in groups], alone)
    return {
        key: " · ".join([*w][:3]) for keys, w in zip(groups, words, strict=True) for key in keys
    }


@dataclass(frozen=True, kw_only=True)
class Discovered(JobReply):
    discovery: str = ""


@operation(runs="in_caller")
def discover(
    app: App,
    caller: Caller,
    *,
    domain: Topic,
    goal: Aim = "commercial",
    capacity: Capacity = "solo-pro",
    constraints: Words = "",
    skills: Words | None = None,
    reach: Words | None = None,
    avoids: Words | None = None,
    hours: Annotated[int, Field(ge=0, le=168)] | None = None,
    wait: bool = True,
) -> Discovered:
    """Research a domain and propose candidates. What you leave out of your profile is as before."""
    with app.archive.read() as db:
        last = latest_discovery(db)
    given: dict[str, Any] = {"skills": skills, "reach": reach, "avoids": avoids, "hours": hours}
    known = last.quest.founder if last else Founder()
    founder = replace(known, **{key: value for key, value in given.items() if value is not None})
    quest = Quest(clip(domain, 200), goal, capacity, constraints, founder)

    def work(progress: Progress) -> Discovered:
        found = _find_candidates(app, quest, progress)
        listed = candidates(app, caller, discovery=found.id)
        said = f"Discovery {found.id}: {count(len(listed.candidates), 'candidate')}"
        lines = [said, listed.message if listed.candidates else "", found.research.report]
        return Discovered(discovery=found.id, message="\n\n".join(filter(None, lines)))

    return as_job(app, "discovery", work, wait=wait, started=Discovered())


@dataclass(frozen=True)
class RankedCandidate:
    id: str
    created: str
    quest: Quest


@dataclass(frozen=True, kw_only=True)
class Discoveries(Document):
    discoveries: list[RankedCandidate]


@operation()
def discoveries(
    app: App, caller: Caller, *, id: str | None = None, formatted: bool = False
) -> Discoveries:
    """All, the latest first, or one's market read, opportunity map and sources."""
    with app.archive.read() as db:
        found = load_discoveries(db, id)
    listed = [RankedCandidate(each.id, each.created, each.quest) for each in found]
    if id is None:
        lines = (f"{each.id}  {local_time(each.created)}  {each.quest.domain}" for each in found)
        return Discoveries(discoveries=listed, message="\n".join(lines) or "No discoveries yet.")
    if not found:
        raise NotFound(f"No discovery {clip(id, 40)!r}. `ideamine discoveries` lists them.")
    text = reports.of_discovery(found[0])
    return Discoveries(discoveries=listed, tree=tree_of(text, formatted), message=text)


@dataclass(frozen=True)
class CandidateList:
    id: str
    discovery: str
    title: str
    idea: str
    score: int
    parts: list[Part]
    is_kept: bool
    decision: str | None
    cluster: str | None


@dataclass(frozen=True, kw_only=True)
class Candidates(Reply):
    candidates: list[CandidateList]


@operation()
def candidates(
    app: App,
    caller: Caller,
    *,
    discovery: str | None = None,
    kept: bool = False,
    today: bool = False,
    clustered: bool = False,
) -> Candidates:
    """The best first: all, a discovery's, those `kept` in the library, or `today`'s pick."""
    with app.archive.read() as db:
        found = ranked(load_candidates(db, discovery, only_kept=kept))
    decided = subjects.verdicts(app)
    if today:
        undecided = [each for each in found if subjects.key_of(each) not in decided]
        found = list(filter(None, [pick_of(local_day(app.clock()), undecided)]))
    names = cluster_names(app, found) if clustered else {}
    listed = [
        CandidateList(
            each.id,
            each.discovery,
            each.proposal.title,
            writing.as_text(each.proposal.idea),
            each.score,
            each.parts,
            each.is_kept,
            decided.get(subjects.key_of(each)),
            names.get(each.id),
        )
        for each in sorted(found, key=lambda c: (c.id not in names, names.get(c.id, "")))
    ]
    nothing = "No candidates. `ideamine discover DOMAIN` looks for some."
    return Candidates(candidates=listed, message="\n".join(map(_row, listed)) or nothing)


def _row(each: CandidateList) -> str:
    parts = " ".join(f"{part.name.lower()} {part.points}" for part in each.parts)
    marks = "".join(f" [{mark}]" for mark in (each.cluster, each.decision) if mark)
    return (
        f"{each.id}  {each.score:>3}  {clip(each.title, 60)}{'★' * each.is_kept} ({parts}){marks}"
    )


@operation()
def candidate_report(
    app: App,
    caller: Caller,
    *,
    ids: Annotated[list[str], Field(min_length=1, max_length=4)],
    formatted: bool = False,
) -> Document:
    """One candidate's report, or up to four side by side."""
    found = [candidate_called(app, each) for each in ids]
    text = (
        f"# {writing.plain(found[0][0].proposal.title)}\n\n{reports.of_candidate(*found[0])}"
        if len(found) == 1
        else reports.comparison([c for c, _ in found], {d.id: d for _, d in found})
    )
    return Document(tree=tree_of(text, formatted), message=text)


@operation()
def keep_candidate(app: App, caller: Caller, *, id: str, kept: bool = True) -> Reply:
    """Put a candidate in the library, or take it out."""
    candidate, _ = candidate_called(app, id)
    with app.archive.write() as db:
        for current in CANDIDATES.find(db, id=candidate.id):
            CANDIDATES.put(db, replace(current, is_kept=kept))
    return Reply(message="It is in the library." if kept else "It is out of the library.")


@operation()
def promote_candidate(app: App, caller: Caller, *, id: str) -> Changed:
    """Make an idea of a candidate, once. Its experiments and interviews go along."""
    candidate, discovery = candidate_called(app, id)
    proposal, research = candidate.proposal, discovery.research
    cited = filter(None, map(research.source, sources_of(proposal.evidence)))
    note = "\n".join([f"Candidate {candidate.id}, from:", *(each.url for each in cited)])
    with app.editing(caller, "add") as editor:
        candidate = CANDIDATES.get(editor.db, id=candidate.id) or candidate
        idea = table.by_uid(editor.db, candidate.idea or "")
        if is_new := not idea or bool(idea.removed):
            text = f"{proposal.title}\n{writing.as_text(proposal.idea)}"
            values = {"title": clip(proposal.title, 90), "text": text, "source": "discovery"}
            idea = editor.create(new_id(), values | edits.annotate(note, editor.now))
            validation.hand_over(editor.db, subjects.key_of(candidate), idea.uid)
            CANDIDATES.put(editor.db, replace(candidate, idea=idea.uid, is_kept=True))
    assert idea
    if is_new:
        subjects.decide(app, caller, subjects.subject(app, idea.uid), "promoted", "")
    return Changed(action=caller.change_id, ideas=[idea], message=f"💡 It is idea #{idea.number}.")


@operation()
def delete_discovery(app: App, caller: Caller, *, id: str) -> Reply:
    """Delete a discovery with its candidates, unless you have kept or tested one."""
    discoveries(app, caller, id=id)
    with app.archive.write() as db:
        tested = validation.subjects(db)
        own: list[Candidate] = CANDIDATES.find(db, discovery=id)
        if used := next((each for each in own if each.is_kept or each.id in tested), None):
            raise Conflict(f"Its candidate {used.id} is in the library or being validated.")
        DISCOVERIES.remove(db, id=id)
    return Reply(message="Deleted.")
