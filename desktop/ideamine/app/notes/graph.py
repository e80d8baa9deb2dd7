"""Operations on the graph of the notes. A note is given by its path, its name or a description."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from ideamine.app import indexing, privacy, retrieval
from ideamine.app.context import App
from ideamine.app.operation import Reply, operation
from ideamine.base.caller import Caller
from ideamine.base.clock import age
from ideamine.base.errors import NotFound
from ideamine.base.text import count
from ideamine.notes import catalog, usage
from ideamine.notes.access import Audience, audience_of
from ideamine.notes.edges import Edge
from ideamine.notes.graph import Graph

# How many items a list in a message to a model has. The reply's data is not cut.
_MAX_LISTED = 30
# How many notes of each cluster the overview has.
_MAX_MEMBERS = 6
# How an inferred edge reads from its source. A link's kind reads as its own name.
_INFERRED_RELATIONS = {
    "timeline": "comes before",
    "similar": "similar to",
    "tag": "shares a tag with",
    "recalled_together": "recalled with",
}
# How an edge reads from its target. Any other kind reads the same from both ends.
_REVERSE_RELATIONS = {
    "references": "referenced by",
    "caused_by": "causes",
    "fixed_by": "fixes",
    "supersedes": "superseded by",
    "depends_on": "needed by",
    "part_of": "contains",
    "example_of": "has the example",
    "timeline": "comes after",
}


@dataclass(frozen=True)
class PathStep:
    """An edge, as seen from the note `start`."""

    start: str
    path: str
    title: str
    kind: str
    outgoing: bool
    relation: str
    """The kind in words, in this direction."""
    detail: str
    is_backlink: bool


@dataclass(frozen=True, kw_only=True)
class Route(Reply):
    start: str
    end: str
    steps: list[PathStep] | None


@operation()
def path(app: App, caller: Caller, *, start: str, end: str) -> Route:
    """How two notes are connected."""
    graph, (start, end) = _graph_and_paths(app, caller, [start, end])
    route = graph.route(start, end)
    if route is None:
        message = f"Nothing connects {start} and {end}."
        return Route(start=start, end=end, steps=None, message=message)
    steps = []
    current = start
    for edge in route:
        step = _step(graph, current, edge)
        steps.append(step)
        current = step.path
    message = "\n".join([start, *map(_format_step, steps)])
    return Route(start=start, end=end, steps=steps, message=message)


@dataclass(frozen=True, kw_only=True)
class NoteExplanation(Reply):
    path: str
    title: str
    tags: list[str]
    recalls: int
    last_recalled: str | None
    strength: float
    connections: list[PathStep]


@operation()
def explain(app: App, caller: Caller, *, note: str) -> NoteExplanation:
    """How often a note was recalled, and everything that it is connected to."""
    graph, (note,) = _graph_and_paths(app, caller, [note])
    with app.archive.read() as archive, app.recall_index.read() as index:
        use = usage.uses(archive, app.notes.key(), [note]).get(note, usage.Use())
        entry = catalog.entries(index, [note])[note]
    steps = [_step(graph, note, edge) for edge in graph.edges_of(note)]
    tags = graph.tags.get(note, [])

    facts = [note, entry.day]
    if tags:
        facts.append(" ".join(f"#{tag}" for tag in tags))
    if use.times:
        facts.append(f"recalled {count(use.times, 'time')}, last {age(use.last, app.clock())}")
    else:
        facts.append("never recalled")
    lines = _truncate(caller, [_format_step(step) for step in steps]) or [
        "  Nothing is connected to it."
    ]
    return NoteExplanation(
        path=note,
        title=entry.title,
        tags=list(tags),
        recalls=use.times,
        last_recalled=use.last or None,
        strength=round(usage.strength(use, entry.modified, app.clock()), 3),
        connections=steps,
        message="\n".join([" · ".join(facts), *lines]),
    )


@dataclass(frozen=True, kw_only=True)
class AffectedNotes(Reply):
    path: str
    notes: list[PathStep]
    """The nearest first."""


@operation()
def affected(
    app: App, caller: Caller, *, note: str, depth: Annotated[int, Field(ge=1, le=10)] = 2
) -> AffectedNotes:
    """The notes that depend on this one, directly or through others."""
    graph, (note,) = _graph_and_paths(app, caller, [note])
    dependents = graph.dependents(note, depth)
    if not dependents:
        return AffectedNotes(path=note, notes=[], message=f"No note rests on {note}.")
    lines = []
    for distance, edge in dependents:
        target = "it" if distance == 1 else edge.target
        lines.append(f"  {edge.source} {edge.kind.replace('_', ' ')} {target}")
    heading = f"A change to {note} may affect {count(len(dependents), 'note')}"
    return AffectedNotes(
        path=note,
        notes=[_step(graph, edge.target, edge) for _, edge in dependents],
        message="\n".join([heading, *_truncate(caller, lines)]),
    )


@dataclass(frozen=True)
class Member:
    path: str
    title: str


@dataclass(frozen=True)
class Cluster:
    name: str
    size: int
    notes: list[Member]


@dataclass(frozen=True, kw_only=True)
class NoteClusters(Reply):
    clusters: list[Cluster]
    unconnected: int
    """How many notes are in no cluster."""


@operation(name="map")
def map_notes(app: App, caller: Caller, *, note: str | None = None) -> NoteClusters:
    """The clusters of notes that belong together, or all of the one that holds `note`."""
    if note:
        graph, (note,) = _graph_and_paths(app, caller, [note])
        chosen = [cluster for cluster in graph.clusters if note in cluster.paths]
        max_members = None
    else:
        graph, _ = _graph_and_paths(app, caller, [])
        chosen = graph.clusters
        max_members = _MAX_MEMBERS
    clusters = []
    for cluster in chosen:
        members = [Member(member, graph.titles[member]) for member in cluster.paths[:max_members]]
        clusters.append(Cluster(cluster.name, len(cluster.paths), members))
    unconnected = len(graph.titles) - sum(len(cluster.paths) for cluster in graph.clusters)

    blocks = _truncate(caller, [_format_cluster(caller, cluster) for cluster in clusters])
    if any(cluster.size > len(cluster.notes) for cluster in clusters):
        blocks.append("Name one of its notes to see all of a cluster.")
    if unconnected and not note:
        blocks.append(f"{count(unconnected, 'note')} with no connection.")
    message = "\n\n".join(blocks) or "No cluster."
    return NoteClusters(clusters=clusters, unconnected=unconnected, message=message)


def _graph_and_paths(app: App, caller: Caller, names: list[str]) -> tuple[Graph, list[str]]:
    """Returns the graph of the notes that the caller may have, and the paths of the named notes."""
    audience = audience_of(caller)
    paths = [retrieval.resolve_note(app, name, audience) for name in names]
    whole = indexing.when_current(app, app.notes.graph)
    graph = whole.without(privacy.note_access(app, audience).withheld())
    for note in paths:
        if note not in graph.titles:
            raise NotFound(f"{note} has just been moved or deleted.")
    return graph, paths


def _step(graph: Graph, start: str, edge: Edge) -> PathStep:
    """Describes an edge as it is seen from the note `start`."""
    end = edge.other_end(start)
    outgoing = edge.source == start
    relation = _INFERRED_RELATIONS.get(edge.kind, edge.kind.replace("_", " "))
    if not outgoing:
        relation = _REVERSE_RELATIONS.get(edge.kind, relation)
    return PathStep(
        start=start,
        path=end,
        title=graph.titles[end],
        kind=edge.kind,
        outgoing=outgoing,
        relation=relation,
        detail=edge.detail,
        is_backlink=edge.written_in == end,
    )


def _format_step(step: PathStep) -> str:
    line = f"  {step.relation} {step.path}"
    # An inferred edge's detail is a tag or a number. A link's is a whole line, and is left out.
    if step.kind in _INFERRED_RELATIONS and step.detail:
        line += f" ({step.detail})"
    return line


def _format_cluster(caller: Caller, cluster: Cluster) -> str:
    lines = _truncate(caller, [f"  {member.path}" for member in cluster.notes])
    if cluster.size > len(cluster.notes):
        lines.append(f"  … and {cluster.size - len(cluster.notes):,} more")
    return "\n".join([f"{cluster.name} ({cluster.size:,})", *lines])


def _truncate(caller: Caller, items: list[str]) -> list[str]:
    """Cuts a long list short for a model, and ends it with the number of items left out."""
    if audience_of(caller) is Audience.USER or len(items) <= _MAX_LISTED:
        return items
    return [*items[:_MAX_LISTED], f"  … and {len(items) - _MAX_LISTED:,} more"]
