"""Builds the `data.json` of the published dashboard, in the Node plugin's format.

Other people read it, so every secret is masked, even one that the user typed.
"""

import base64
from dataclasses import replace
from typing import Any

from ideamine.app.context import App
from ideamine.app.ideas import search
from ideamine.base.clock import local_day
from ideamine.base.projects import project_name
from ideamine.base.secrets import masked
from ideamine.ideas import queue, table
from ideamine.ideas.model import LIVE_LANES, OPEN_LANES, Idea
from ideamine.ideas.phases import Phase, read_courses
from ideamine.search.catalog import EmbeddingModel, chosen_model

# Only the newest ideas get related ones, since each is compared with all others.
_MAX_IDEAS_WITH_RELATED = 10_000
_MAX_RELATED = 3


def snapshot(app: App) -> dict[str, Any]:
    """Returns the content of `data.json`: the live ideas in queue order, and their groups."""
    groups, _ = search.groups_in(app, LIVE_LANES)
    with app.archive.read() as db:
        ideas = queue.in_queue_order(table.in_lanes(db, LIVE_LANES), local_day(app.clock()))
        lane_counts = table.lane_counts(db)
        courses = read_courses(db)
    counts: dict[str, int] = {lane: lane_counts[lane] for lane in LIVE_LANES}
    counts["open"] = sum(lane_counts[lane] for lane in OPEN_LANES)

    model = chosen_model(app.settings)
    vectors: dict[str, bytes] = {}
    related: dict[str, list[dict[str, Any]]] = {}
    if model:
        with app.index.read() as db:
            vectors = app.finder.searcher.vectors.by_key(db, model.identity)
        related = _related_ideas(app, model, ideas)
    encoded = {uid: base64.b64encode(vector).decode() for uid, vector in vectors.items()}

    group_by_number = {number: group.id for group in groups for number in group.ids}
    records = []
    for rank, idea in enumerate(ideas):
        course = courses[idea.uid]
        records.append(
            {
                **_idea_record(idea),
                "rank": rank,
                "group": group_by_number.get(idea.number),
                "related": related.get(idea.uid, []),
                "phases": [_phase_record(phase) for phase in course.phases],
                "finishes": [{"from": start, "to": end} for start, end in course.finishes],
                "vec": encoded.get(idea.uid),
            }
        )
    by_number = {idea.number: idea for idea in ideas}
    return {
        "version": 1,
        "generated": app.clock(),
        "embed": _model_record(model, vectors),
        "counts": counts,
        "ideas": records,
        "groups": [vars(group) | {"label": _safe_label(group, by_number)} for group in groups],
    }


def _safe_label(group: search.IdeaGroup, ideas: dict[int, Idea]) -> str:
    """Returns the group's label without the words that it took from a secret."""
    members = [ideas[number] for number in group.ids if number in ideas]
    typed = "\n".join(_full_text(idea) for idea in members)
    with_safe_tags = [replace(idea, tags=tuple(_safe_tags(idea))) for idea in members]
    shown = masked("\n".join(_full_text(idea) for idea in with_safe_tags))
    if shown == typed:
        return group.label
    safe_words = [word for word in group.label.split(", ") if word in shown.lower()]
    return ", ".join(safe_words) or "…"


def _full_text(idea: Idea) -> str:
    return "\n".join([idea.title, idea.text, *idea.tags])


def _safe_tags(idea: Idea) -> list[str]:
    """Returns the tags without any that was parsed out of a secret, as in `password: #Word9`."""
    typed = idea.text.lower()
    shown = masked(idea.text).lower()
    return [masked(tag) for tag in idea.tags if f"#{tag}" in shown or f"#{tag}" not in typed]


def _idea_record(idea: Idea) -> dict[str, Any]:
    """Returns the idea's own fields, with its secrets masked."""
    triage = idea.triage.to_json() if idea.triage else {}
    plain = ("lane", "status", "host", "created", "updated", "started", "closed")
    return {
        "id": idea.number,
        "key": f"IDEA-{idea.number}",
        "title": masked(idea.title),
        "text": masked(idea.text),
        **{name: getattr(idea, name) for name in plain},
        "tags": _safe_tags(idea),
        "project": idea.project and project_name(idea.project),
        "triaged": triage.get("at"),
        **{name: triage.get(name) for name in ("verdict", "impact", "size", "model")},
        **{name: masked(triage.get(name, "")) for name in ("why", "brief")},
        "notes": [{"at": note.at, "text": masked(note.text)} for note in idea.notes],
        "dup_of": idea.dup_of_number,
        "due": idea.due and idea.due.isoformat(),
    }


def _phase_record(phase: Phase) -> dict[str, Any]:
    record: dict[str, Any] = {"phase": phase.phase, "from": phase.start, "to": phase.end}
    if phase.estimated:
        record["estimated"] = True
    return record


def _model_record(model: EmbeddingModel | None, vectors: dict[str, bytes]) -> dict[str, Any]:
    """Describes the embedding model that made the vectors. Without one, each value is null."""
    keys = ("model", "dim", "query_prefix", "search_threshold", "weak_threshold", "group_threshold")
    if not model:
        return dict.fromkeys(keys) | {"available": False}
    name = model.name
    if model.folder:  # A local model is named by its path, of which only the end is published.
        name = project_name(model.name)
    any_vector = next(iter(vectors.values()), b"")
    return {
        "model": name,
        "dim": len(any_vector) or None,  # A vector has one byte per dimension.
        "query_prefix": model.query_prefix,
        "search_threshold": model.thresholds.search,
        "weak_threshold": model.thresholds.strong,
        "group_threshold": model.thresholds.group,
        "available": bool(vectors),
    }


def _related_ideas(
    app: App, model: EmbeddingModel, ideas: list[Idea]
) -> dict[str, list[dict[str, Any]]]:
    """Returns by uid the published ideas that are close to each one, the nearest first."""
    from ideamine.search.neighbours import nearest_neighbours  # Loads numpy.

    numbers = {idea.uid: idea.number for idea in ideas}
    nearest = nearest_neighbours(
        app.finder.searcher, each=_MAX_RELATED, newest=_MAX_IDEAS_WITH_RELATED
    )
    related = {}
    for uid, cosines in nearest.items():
        related[uid] = [
            {"id": numbers[other], "score": round(cosine, 3)}
            for other, cosine in cosines.items()
            if cosine >= model.thresholds.strong and other in numbers
        ]
    return related
