"""A project's gaps, and suggestions for it."""

from dataclasses import dataclass, field, replace
from typing import Annotated, Literal

from filelock import FileLock
from pydantic import Field

from ideamine.app.context import App
from ideamine.app.council import roadmap_suggestions
from ideamine.app.jobs import JobReply, as_job
from ideamine.app.operation import Reply, operation
from ideamine.base.caller import Caller, new_id
from ideamine.base.errors import Conflict, IdeamineError, NotFound
from ideamine.base.projects import project_names
from ideamine.base.text import clip
from ideamine.council import roadmaps, writing
from ideamine.council.roadmaps import ROWS, Gap, Kind, Project, Roadmap, Suggestion
from ideamine.ideas import edits, parsing, table
from ideamine.interop import threlmark
from ideamine.store.jobs import Progress

Place = Annotated[str, Field(max_length=1_000, pattern=r"^[^\x00]+$")]


@dataclass(frozen=True)
class Cited:
    title: str
    url: str
    quote: str


@dataclass(frozen=True)
class Suggested:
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
    suggestions: list[Suggested] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    lanes: list[str] = field(default_factory=list)
    """How each source lane fared."""


@operation()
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
    found = roadmap_suggestions.project_at(app, caller, project)
    if offline:
        return _analysis(found, None, "Offline there are no sources, and so no suggestions.")
    if not app.models.can_answer("founder"):
        return _analysis(found, None, "No model has a login or a key, so there are no suggestions.")

    def work(progress: Progress) -> Analysis:
        return _analysis(found, roadmap_suggestions.suggest(app, found, topic, per_kind, progress))

    return as_job(app, "roadmap", work, wait=wait, started=Analysis())


@operation()
def last_roadmap(app: App, caller: Caller, *, project: Place) -> Analysis:
    """The gaps as they are now, with the suggestions from last time."""
    found = roadmap_suggestions.project_at(app, caller, project)
    with app.archive.read() as db:
        return _analysis(found, ROWS.first(db, "place = ?", found.place), "No suggestions yet.")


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
        theirs = threlmark.projects_at(roadmap_suggestions.threlmark_root(app))
    except IdeamineError as failure:
        return Places(projects=names, message=str(failure))
    return Places(projects=names | {place: f"{name} (Threlmark)" for place, name in theirs.items()})


@operation()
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
        is_theirs = roadmap_suggestions.project_at(app, caller, stored.place).is_threlmarks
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


def _suggested(each: Suggestion, stored: Roadmap) -> Suggested:
    p = each.proposal
    cited = [
        Cited(source.title, source.url, quote.quote)
        for quote in p.evidence
        if (source := stored.research.source(quote.source))
    ]
    scores = {"impact": p.impact, "evidence": each.evidence, "fit": p.fit, "effort": p.effort}
    description, rationale = map(writing.as_text, (p.description, p.rationale))
    return Suggested(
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
