"""`data.json`, in the Node plugin's format."""

import base64
from dataclasses import replace
from typing import Any

from ideamine.app.context import App
from ideamine.app.ideas import search
from ideamine.base.projects import project_name
from ideamine.base.secrets import masked
from ideamine.ideas import changes, queue, table
from ideamine.ideas.model import LIVE_LANES, OPEN_LANES, Idea
from ideamine.ideas.queue import Phase, phases_of
from ideamine.search.catalog import chosen_model

_MOST_WITH_RELATED = 10_000


def snapshot(app: App) -> dict[str, Any]:
    groups, _ = search.groups_in(app, LIVE_LANES)
    with app.archive.read() as db:
        ideas = queue.in_queue_order(table.in_lanes(db, LIVE_LANES))
        counts, moves = table.lane_counts(db), changes.moves(db)
    embed, vectors, related = _meaning(app, {idea.uid: idea.number for idea in ideas})
    by_number = {idea.number: idea for idea in ideas}
    group_of = {number: group.id for group in groups for number in group.ids}
    return {
        "version": 1,
        "generated": app.clock(),
        "embed": embed,
        "counts": {lane: counts[lane] for lane in LIVE_LANES}
        | {"open": sum(counts[lane] for lane in OPEN_LANES)},
        "ideas": [
            _record(idea)
            | {
                "rank": rank,
                "group": group_of.get(idea.number),
                "related": related.get(idea.uid, []),
                "phases": [_phase(each) for each in phases_of(idea, moves.get(idea.uid, ()))],
                "vec": vectors.get(idea.uid),
            }
            for rank, idea in enumerate(ideas)
        ],
        "groups": [vars(group) | {"label": _label(group, by_number)} for group in groups],
    }


def _label(group: search.IdeaGroup, ideas: dict[int, Idea]) -> str:
    """The group's label without the words that it took from a secret."""
    members = [ideas[number] for number in group.ids if number in ideas]
    typed = "\n".join(map(_words, members))
    shown = masked("\n".join(_words(replace(idea, tags=tuple(_tags(idea)))) for idea in members))
    if shown == typed:
        return group.label
    return ", ".join(word for word in group.label.split(", ") if word in shown.lower()) or "…"


def _words(idea: Idea) -> str:
    return "\n".join([idea.title, idea.text, *idea.tags])


def _tags(idea: Idea) -> list[str]:
    """Without one that was only read out of a secret, as from `password: #Word9`."""
    typed, shown = idea.text.lower(), masked(idea.text).lower()
    return [masked(tag) for tag in idea.tags if f"#{tag}" in shown or f"#{tag}" not in typed]


def _record(idea: Idea) -> dict[str, Any]:
    """Secrets are masked, also those that the user typed, since others read the copy."""
    triage = idea.triage.to_json() if idea.triage else {}
    plain = ("lane", "status", "host", "created", "updated", "started", "closed")
    return {
        "id": idea.number,
        "key": f"IDEA-{idea.number}",
        "title": masked(idea.title),
        "text": masked(idea.text),
        **{name: getattr(idea, name) for name in plain},
        "tags": _tags(idea),
        "project": idea.project and project_name(idea.project),
        "triaged": triage.get("at"),
        **{name: triage.get(name) for name in ("verdict", "impact", "size", "model")},
        **{name: masked(triage.get(name, "")) for name in ("why", "brief")},
        "notes": [{"at": note.at, "text": masked(note.text)} for note in idea.notes],
        "dup_of": idea.dup_of_number,
    }


def _phase(phase: Phase) -> dict[str, Any]:
    known: dict[str, Any] = {"phase": phase.phase, "from": phase.start, "to": phase.end}
    return known | {"estimated": True} if phase.estimated else known


def _meaning(
    app: App, numbers: dict[str, int]
) -> tuple[dict[str, Any], dict[str, str], dict[str, list[dict[str, Any]]]]:
    """The model, and by uid each idea's vector and related ideas."""
    from ideamine.search.neighbours import neighbours_of

    keys = ("model", "dim", "query_prefix", "search_threshold", "weak_threshold", "group_threshold")
    if not (model := chosen_model(app.settings)):
        return dict.fromkeys(keys) | {"available": False}, {}, {}
    searcher, thresholds = app.finder.searcher, model.thresholds
    with app.index.read() as db:
        vectors = searcher.vectors.by_key(db, model.identity)
    size = len(next(iter(vectors.values()), b"")) or None
    name = project_name(model.name) if model.folder else model.name
    values = (
        name,
        size,
        model.query_prefix,
        thresholds.search,
        thresholds.strong,
        thresholds.group,
    )
    related = {
        uid: [
            {"id": numbers[other], "score": round(cosine, 3)}
            for other, cosine in others.items()
            if cosine >= thresholds.strong and other in numbers
        ]
        for uid, others in neighbours_of(searcher, each=3, newest=_MOST_WITH_RELATED).items()
    }
    embed = dict(zip(keys, values, strict=True)) | {"available": bool(vectors)}
    return embed, {uid: base64.b64encode(vec).decode() for uid, vec in vectors.items()}, related
