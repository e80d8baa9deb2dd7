"""Walking the graph of the notes. A note may be given by its path, its name or a description."""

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
from ideamine.notes.access import audience_of
from ideamine.notes.edges import Edge
from ideamine.notes.graph import Graph

_MOST_LISTED = 30
_MEMBERS_LISTED = 6
_FROM_THE_OTHER_END = {
    "references": "referenced by",
    "caused_by": "causes",
    "fixed_by": "fixes",
    "supersedes": "superseded by",
    "depends_on": "needed by",
    "part_of": "contains",
    "example_of": "has the example",
    "timeline": "comes after",
}
_IN_WORDS = {
    "timeline": "comes before",
    "similar": "similar to",
    "tag": "shares a tag with",
    "recalled_together": "recalled with",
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

    @classmethod
    def along(cls, graph: Graph, start: str, edge: Edge) -> "PathStep":
        end, kind, outgoing = edge.beyond(start), edge.kind, edge.source == start
        forward = _IN_WORDS.get(kind, kind.replace("_", " "))
        relation = forward if outgoing else _FROM_THE_OTHER_END.get(kind, forward)
        is_backlink = edge.written_in == end
        return cls(
            start, end, graph.titles[end], kind, outgoing, relation, edge.detail, is_backlink
        )

    @property
    def line(self) -> str:
        is_measure = self.kind in _IN_WORDS and self.detail
        return f"  {self.relation} {self.path}" + (f" ({self.detail})" if is_measure else "")


@dataclass(frozen=True, kw_only=True)
class Route(Reply):
    start: str
    end: str
    steps: list[PathStep] | None


@operation()
def path(app: App, caller: Caller, *, start: str, end: str) -> Route:
    """How two notes are connected."""
    graph, (start, end) = _with_graph(app, caller, start, end)
    if (route := graph.route(start, end)) is None:
        return Route(
            start=start, end=end, steps=None, message=f"Nothing connects {start} and {end}."
        )
    steps: list[PathStep] = []
    for edge in route:
        steps.append(PathStep.along(graph, steps[-1].path if steps else start, edge))
    message = "\n".join([start, *(step.line for step in steps)])
    return Route(start=start, end=end, steps=steps, message=message)


@dataclass(frozen=True, kw_only=True)
class Explained(Reply):
    path: str
    title: str
    tags: list[str]
    recalls: int
    last_recalled: str | None
    strength: float
    connections: list[PathStep]


@operation()
def explain(app: App, caller: Caller, *, note: str) -> Explained:
    """A note's standing, and everything that it is connected to."""
    graph, (note,) = _with_graph(app, caller, note)
    with app.archive.read() as archive, app.recall_index.read() as index:
        use = usage.uses(archive, app.notes.key(), [note]).get(note, usage.Use())
        entry = catalog.entries(index, [note])[note]
    steps, tags = (
        [PathStep.along(graph, note, e) for e in graph.around(note)],
        graph.tags.get(note, []),
    )
    recalled = (
        use.times and f"recalled {count(use.times, 'time')}, last {age(use.last, app.clock())}"
    )
    facts = [note, entry.day, " ".join(f"#{tag}" for tag in tags), recalled or "never recalled"]
    lines = _listed([step.line for step in steps]) or ["  Nothing is connected to it."]
    return Explained(
        path=note,
        title=entry.title,
        tags=list(tags),
        recalls=use.times,
        last_recalled=use.last or None,
        strength=round(usage.strength(use, entry.modified, app.clock()), 3),
        connections=steps,
        message="\n".join([" · ".join(filter(None, facts)), *lines]),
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
    """The notes that rest on this one, directly or through others."""
    graph, (note,) = _with_graph(app, caller, note)
    found = graph.dependents(note, depth)
    lines = [
        f"  {edge.source} {edge.kind.replace('_', ' ')} {edge.target if far > 1 else 'it'}"
        for far, edge in found
    ]
    heading = f"A change to {note} may affect {count(len(found), 'note')}"
    return AffectedNotes(
        path=note,
        notes=[PathStep.along(graph, edge.target, edge) for _, edge in found],
        message="\n".join([heading, *_listed(lines)]) if found else f"No note rests on {note}.",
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
class Mapped(Reply):
    clusters: list[Cluster]
    unconnected: int


@operation(name="map")
def map_notes(app: App, caller: Caller, *, note: str | None = None) -> Mapped:
    """The clusters of notes that belong together, or all of the one that holds `note`."""
    graph, named = _with_graph(app, caller, *filter(None, [note]))
    most = None if note else _MEMBERS_LISTED
    clusters = [
        Cluster(each.name, len(each.paths), [Member(p, graph.titles[p]) for p in each.paths[:most]])
        for each in graph.clusters
        if not named or named[0] in each.paths
    ]
    unconnected = len(graph.titles) - sum(len(each.paths) for each in graph.clusters)
    blocks = [
        "\n".join([f"{each.name} ({each.size:,})", *_listed([f"  {n.path}" for n in each.notes])])
        for each in clusters
    ]
    rest = f"{count(unconnected, 'note')} with no connection."
    ending = [] if named or not unconnected else [rest]
    message = "\n\n".join([*_listed(blocks), *ending]) or "No cluster."
    return Mapped(clusters=clusters, unconnected=unconnected, message=message)


def _with_graph(app: App, caller: Caller, *notes: str) -> tuple[Graph, list[str]]:
    """Returns the graph of the notes that the caller may have, and the paths of these notes."""
    audience = audience_of(caller)
    paths = [retrieval.note_called(app, note, audience) for note in notes]
    whole = indexing.when_current(app, app.notes.graph)
    graph = whole.without(privacy.note_access(app, audience).withheld())
    if gone := [path for path in paths if path not in graph.titles]:
        raise NotFound(f"{gone[0]} has just been moved or deleted.")
    return graph, paths


def _listed(lines: list[str]) -> list[str]:
    hidden = len(lines) - _MOST_LISTED
    return [*lines[:_MOST_LISTED], f"  … and {hidden:,} more"] if hidden > 0 else lines
