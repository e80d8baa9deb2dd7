"""Finds the gaps in a project's roadmap, and has a model suggest what fills them."""

import os
from collections import Counter
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Annotated, Literal

from filelock import FileLock
from pydantic import Field

from ideamine.app import privacy
from ideamine.app.context import App
from ideamine.app.council.research import require_sources, research_topic, topic_of
from ideamine.app.ideas.triage_input import about_folder
from ideamine.app.jobs import JobReply, as_job
from ideamine.app.models import calls
from ideamine.app.operation import Reply, operation
from ideamine.base.caller import Caller, new_id
from ideamine.base.errors import Conflict, IdeamineError, InvalidInput, NotFound
from ideamine.base.projects import project_name, project_names
from ideamine.base.text import clip
from ideamine.council import citing, roadmaps, writing
from ideamine.council.roadmaps import (
    AREAS,
    FEATURES,
    ROWS,
    Gap,
    Item,
    Kind,
    Project,
    Proposals,
    Roadmap,
    Suggestion,
)
from ideamine.ideas import edits, parsing, table
from ideamine.ideas.model import OPEN_LANES
from ideamine.interop import threlmark
from ideamine.search.words import fold
from ideamine.store.jobs import Progress

_MOST_SHOWN = 100

Place = Annotated[str, Field(max_length=1_000, pattern=r"^[^\x00]+$")]


def threlmark_root(app: App) -> str:
    named = (os.environ.get(name) for name in ("IDEACLYST_ROADMAP_DIR", "THRELMARK_DATA_DIR"))
    return app.settings.get("threlmark") or next(filter(None, named), "~/.threlmark")


def project_at(app: App, caller: Caller, place: str) -> Project:
    """From a folder, an address, or the name of a project here or in Threlmark."""
    if threlmark.is_address(place):
        return threlmark.read(place.rstrip("/"))
    folder = Path(os.path.abspath(Path(caller.folder or "", os.path.expanduser(place))))
    if threlmark.is_project(folder):
        return threlmark.read(str(folder))
    if inside := threlmark.projects_at(str(folder)):
        if len(inside) > 1:
            raise InvalidInput(f"Give one of its projects: {', '.join(inside)}.")
        return threlmark.read(*inside)
    try:
        ours = app.project_named(str(folder) if folder.is_dir() else place, caller)
    except InvalidInput:
        for theirs, name in threlmark.projects_at(threlmark_root(app)).items():
            if fold(place) in (fold(name), fold(project_name(theirs))):
                return threlmark.read(theirs)
        raise
    folders = app.folders_of(ours)
    with app.archive.read() as db:
        ideas = list(table.in_lanes(db, (*OPEN_LANES, "done"), folders))
    if not ours or not (ideas or os.path.isdir(ours)):
        raise NotFound(f"{clip(place, 200)!r} is not there. Give a project's folder.")
    items = [
        Item(each.title, each.lane, roadmaps.areas_of(" ".join([each.title, *each.tags])))
        for each in ideas
    ]
    return Project(ours, project_name(ours), about_folder(ours), [FEATURES, *AREAS], items, False)


def suggest(app: App, project: Project, topic: str, per_kind: int, progress: Progress) -> Roadmap:
    """It replaces the project's last suggestions, unless it fails or has none."""
    if not topic and privacy.is_excluded(app, project.place):
        raise InvalidInput(
            "This project is excluded, so its name is not searched for. Give --topic."
        )
    topic = topic or topic_of(project.name.replace("-", " "))
    research = require_sources(research_topic(app, topic, progress))
    progress.report("Weighing the sources")
    open_first = sorted(project.items, key=lambda item: item.status == "done")[:_MOST_SHOWN]
    shown = {
        "project": {"name": project.name, "description": project.description},
        "items": [[clip(item.title, 100), item.status] for item in open_first],
        "categories": project.categories,
        "gaps": [asdict(gap) for gap in roadmaps.gaps_in(project)],
        "per_kind": per_kind,
        "sources": research.for_a_model(),
    }
    call = calls.ask(app, "roadmap", shown, Proposals, progress.is_cancelled, purpose="founder")
    fallback = threlmark.DEFAULT_CATEGORY if project.is_threlmarks else FEATURES
    known, taken, kept = {fold(item.title) for item in project.items}, Counter[str](), []
    found = [
        Suggestion(
            new_id()[:8], p if p.category in project.categories else replace(p, category=fallback)
        )
        for p in citing.checked(call.value, research).suggestions
        if p.title and fold(p.title) not in known
    ]
    for each in sorted(found, key=lambda suggestion: -suggestion.priority):
        taken[each.proposal.kind] += 1
        if taken[each.proposal.kind] <= per_kind:
            kept.append(each)
    if not kept:
        raise NotFound("The sources bear out none of the model's suggestions, so nothing changed.")
    with app.archive.write() as db:
        roadmaps.ROWS.put(db, roadmap := Roadmap(project.place, app.clock(), research, kept))
    return roadmap


@dataclass(frozen=True)
class Cited:
    title: str
    url: str
    quote: str


@dataclass(frozen=True)
class RoadmapSuggestion:
    id: str
    kind: Kind
    title: str
    category: str
    description: str
    rationale: str
    priority: int
    scores: dict[str, int]
    sources: list[Cited]
    accepted: str | None


@dataclass(frozen=True, kw_only=True)
class Analysis(JobReply):
    name: str = ""
    is_threlmarks: bool = False
    gaps: list[Gap] = field(default_factory=list)
    suggestions: list[RoadmapSuggestion] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    lanes: list[str] = field(default_factory=list)
    """How each source lane fared."""


@operation(runs="in_caller")
def roadmap(
    app: App,
    caller: Caller,
    *,
    project: Place,
    offline: bool = False,
    topic: Annotated[str, Field(max_length=200)] = "",
    per_kind: Annotated[int, Field(ge=1, le=6)] = 3,
    wait: bool = True,
) -> Analysis:
    """Find the gaps, research, and suggest. Offline there are no sources, so no suggestions."""
    found = project_at(app, caller, project)
    if offline:
        return _analysis(found, None, "Offline there are no sources, and so no suggestions.")
    if not app.models.can_answer("founder"):
        return _analysis(found, None, "No model has a login or a key, so there are no suggestions.")

    def work(progress: Progress) -> Analysis:
        return _analysis(found, suggest(app, found, topic, per_kind, progress))

    return as_job(app, "roadmap", work, wait=wait, started=Analysis())


@operation(runs="in_command")
def last_roadmap(app: App, caller: Caller, *, project: Place) -> Analysis:
    """The gaps as they are now, with the suggestions from last time."""
    found = project_at(app, caller, project)
    with app.archive.read() as db:
        return _analysis(found, ROWS.get(db, place=found.place), "No suggestions yet.")


@dataclass(frozen=True, kw_only=True)
class Places(Reply):
    projects: dict[str, str]
    """The name of each, by its folder or address."""


@operation(internal=True)
def roadmap_projects(app: App, caller: Caller) -> Places:
    """Ours, and Threlmark's. The message tells if that cannot be reached."""
    with app.archive.read() as db:
        names = project_names([*table.project_counts(db), *(r.place for r in ROWS.each(db))])
    try:
        theirs = threlmark.projects_at(threlmark_root(app))
    except IdeamineError as failure:
        return Places(projects=names, message=str(failure))
    return Places(projects=names | {place: f"{name} (Threlmark)" for place, name in theirs.items()})


@operation(runs="in_command")
def accept_suggestion(
    app: App, caller: Caller, *, id: str, to: Literal["inbox", "threlmark"] | None = None
) -> Reply:
    """Put a suggestion in our inbox or in Threlmark's: by default, in its project's own."""
    app.home.create()
    with FileLock(app.home.state / "roadmap.lock"):
        with app.archive.read() as db:
            every = ((r, each) for r in ROWS.each(db) for each in r.suggestions if each.id == id)
            if not (found := next(every, None)):
                raise NotFound(f"No suggestion {clip(id, 40)!r}. `ideamine roadmap` makes some.")
        stored, suggestion = found
        if suggestion.accepted:
            raise Conflict(f"It is accepted already: {suggestion.accepted}.")
        is_theirs = project_at(app, caller, stored.place).is_threlmarks
        if to == "threlmark" or (is_theirs and not to):
            threlmark.suggest(stored.place, suggestion, stored.research, app.clock())
            went = "in Threlmark's inbox"
        else:
            went = f"idea #{_as_idea(app, caller, stored, suggestion, is_theirs)}"
        marked = [replace(s, accepted=went) if s == suggestion else s for s in stored.suggestions]
        with app.archive.write() as db:
            ROWS.put(db, replace(stored, suggestions=marked))
    return Reply(message=f"✓ {clip(suggestion.proposal.title, 60)} is {went}.")


def as_markdown(app: App) -> list[str]:
    with app.archive.read() as db:
        return [
            writing.blocks(
                f"# Roadmap: {writing.plain(each.place)}",
                *(suggestion.as_markdown(each.research) for suggestion in each.suggestions),
            )
            for each in ROWS.each(db)
        ]


def _as_idea(app: App, caller: Caller, stored: Roadmap, each: Suggestion, is_theirs: bool) -> int:
    shown = _suggested(each, stored)
    done = (f"Done when: {line}" for line in each.proposal.acceptance)
    note = "\n".join([shown.rationale, *dict.fromkeys(source.url for source in shown.sources)])
    values = {
        "title": clip(shown.title, 90),
        "text": "\n".join([shown.title, shown.description, *done]),
        "tags": parsing.tag_names([shown.kind, shown.category]),
        "project": None if is_theirs else stored.place,
        "source": "roadmap",
    }
    with app.editing(caller, "add") as editor:
        return editor.create(new_id(), values | edits.annotate(note, editor.now)).number


def _suggested(each: Suggestion, stored: Roadmap) -> RoadmapSuggestion:
    p = each.proposal
    cited = [
        Cited(source.title, source.url, quote.quote)
        for quote in p.evidence
        if (source := stored.research.source(quote.source))
    ]
    scores = {"impact": p.impact, "evidence": each.evidence, "fit": p.fit, "effort": p.effort}
    description, rationale = map(writing.as_text, (p.description, p.rationale))
    return RoadmapSuggestion(
        each.id,
        p.kind,
        p.title,
        p.category,
        description,
        rationale,
        each.priority,
        scores,
        cited,
        each.accepted,
    )


def _analysis(project: Project, stored: Roadmap | None, lack: str = "") -> Analysis:
    gaps = roadmaps.gaps_in(project)
    thin = (
        f"{g.category}: " + ("only " + writing.plain(*g.items) if g.items else "nothing")
        for g in gaps
    )
    suggested = [each.as_markdown(stored.research) for each in stored.suggestions] if stored else []
    lanes = [lane.line for lane in stored.research.lanes] if stored else []
    text = writing.blocks(
        f"# {writing.plain(project.name)}",
        writing.section("Gaps", writing.bullets(thin), empty="None."),
        writing.section("Suggestions", *suggested, empty=lack),
        writing.section("Source lanes", writing.bullets(lanes)),
        writing.section("Skipped", writing.bullets(project.skipped)),
    )
    return Analysis(
        name=project.name,
        is_threlmarks=project.is_threlmarks,
        gaps=gaps,
        suggestions=[_suggested(each, stored) for each in stored.suggestions] if stored else [],
        skipped=project.skipped,
        lanes=lanes,
        message=text,
    )
