"""Reads a project, ours or Threlmark's, and has a model suggest what it lacks."""

import os
from collections import Counter
from dataclasses import asdict, replace
from pathlib import Path

from ideamine.app import model_calls
from ideamine.app.context import App
from ideamine.app.council import web_research
from ideamine.app.ideas.triage_input import about_folder
from ideamine.app.memory import memory_store
from ideamine.base.caller import Caller, new_id
from ideamine.base.errors import InvalidInput, NotFound
from ideamine.base.projects import project_name
from ideamine.base.text import clip
from ideamine.council import citing, roadmaps
from ideamine.council.roadmaps import AREAS, FEATURES, Item, Project, Proposals, Roadmap, Suggestion
from ideamine.ideas import table
from ideamine.ideas.model import OPEN_LANES
from ideamine.interop import threlmark
from ideamine.search.words import fold
from ideamine.store.jobs import Progress

_MOST_SHOWN = 100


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
    if not topic and memory_store.is_excluded(app, project.place):
        raise InvalidInput(
            "This project is excluded, so its name is not searched for. Give --topic."
        )
    topic = topic or web_research.topic_of(project.name.replace("-", " "))
    research = web_research.require_sources(web_research.research(app, topic, progress))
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
    call = model_calls.ask(
        app, "roadmap", shown, Proposals, progress.is_cancelled, purpose="founder"
    )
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
