"""A snapshot of the notes and their edges, with routes, dependents and clusters."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING

from ideamine.notes.edges import Edge
from ideamine.search.labels import distinctive_words

# networkx is slow to import, and a hook loads this module. So each method imports it itself.
if TYPE_CHECKING:
    import networkx

# How many of its distinctive words name a cluster.
_NAME_WORDS = 3
# The source of such a link is not affected when its target changes.
_KINDS_WITHOUT_DEPENDENCE = ("supersedes", "related_to")
# Louvain clustering stops when a round gains less modularity than this.
_MIN_MODULARITY_GAIN = 1e-3


@dataclass(frozen=True)
class Cluster:
    """Notes that are more connected to each other than to the rest."""

    name: str
    paths: list[str]
    """The notes with the most neighbours come first."""


class Graph:
    """The notes, by their paths, and the edges that have both ends among them."""

    def __init__(
        self, titles: Mapping[str, str], tags: Mapping[str, Sequence[str]], edges: Iterable[Edge]
    ) -> None:
        self.titles = titles
        self.tags = tags
        self.edges = [edge for edge in edges if edge.source in titles and edge.target in titles]
        self._edges_by_note: dict[str, list[Edge]] = defaultdict(list)
        for edge in self.edges:
            self._edges_by_note[edge.source].append(edge)
            self._edges_by_note[edge.target].append(edge)

    def without(self, paths: Collection[str]) -> "Graph":
        """Returns a graph in which these notes give no edge, and no word to a cluster's name."""
        if not paths:
            return self
        titles = {path: title for path, title in self.titles.items() if path not in paths}
        return Graph(titles, self.tags, self.edges)

    def edges_of(self, path: str) -> list[Edge]:
        """Returns the edges from and to a note, the strongest first."""
        return sorted(self._edges_by_note.get(path, ()), key=lambda edge: (-edge.weight, edge))

    def route(self, start: str, end: str) -> list[Edge] | None:
        """Returns the edges that lead from one note to another, or None if none do.

        It prefers few and strong edges, and follows them in either direction.
        """
        import networkx

        try:
            # A step along a link costs 1, and one along a weaker edge more.
            _, stops = networkx.bidirectional_dijkstra(
                self._network, start, end, weight=lambda a, b, edge: 1 / min(edge["weight"], 1)
            )
        except networkx.NetworkXNoPath:
            return None
        return [self._strongest_edge(a, b) for a, b in pairwise(stops)]

    def dependents(self, path: str, depth: int) -> list[tuple[int, Edge]]:
        """Returns the links by which a change to a note may reach others, with their distances.

        It searches breadth first along the links to the note, for up to `depth` steps.
        """
        seen = {path}
        frontier = [path]
        dependents = []
        for distance in range(1, depth + 1):
            next_frontier = []
            for note in frontier:
                for edge in self._dependent_links(note):
                    if edge.source not in seen:
                        seen.add(edge.source)
                        next_frontier.append(edge.source)
                        dependents.append((distance, edge))
            frontier = next_frontier
        return dependents

    @cached_property
    def clusters(self) -> list[Cluster]:
        """The clusters, the largest first. A note with no edge is in none."""
        groups = self._communities()
        clustered = {path for group in groups for path in group}
        texts = [[self._text_for_naming(path) for path in group] for group in groups]
        others = [self._text_for_naming(path) for path in self.titles if path not in clustered]
        clusters = []
        for group, words in zip(groups, distinctive_words(texts, others), strict=True):
            name = ", ".join(list(words)[:_NAME_WORDS])
            clusters.append(Cluster(name or self.titles[group[0]], group))
        return clusters

    def _strongest_edge(self, start: str, end: str) -> Edge:
        return next(edge for edge in self.edges_of(start) if edge.other_end(start) == end)

    def _dependent_links(self, path: str) -> list[Edge]:
        """Returns the links whose source depends on this note."""
        return [
            edge
            for edge in self.edges_of(path)
            if edge.target == path
            and edge.written_in
            and edge.kind not in _KINDS_WITHOUT_DEPENDENCE
        ]

    def _communities(self) -> list[list[str]]:
        """Groups the connected notes by the Louvain method, in the order of `clusters`."""
        import networkx

        network = self._network
        # With whole numbers as nodes, the result does not depend on how strings are hashed.
        paths = [path for path in sorted(network) if network.degree(path)]
        numbers = {path: number for number, path in enumerate(paths)}
        numbered: networkx.Graph[int] = networkx.Graph()
        numbered.add_weighted_edges_from(
            sorted((numbers[a], numbers[b], network[a][b]["weight"]) for a, b in network.edges)
        )
        communities = networkx.community.louvain_communities(
            numbered, seed=1, threshold=_MIN_MODULARITY_GAIN
        )
        groups = []
        for community in communities:
            members = [paths[number] for number in community]
            groups.append(sorted(members, key=lambda path: (-network.degree(path), path)))
        return sorted(groups, key=lambda group: (-len(group), group[0]))

    def _text_for_naming(self, path: str) -> str:
        """Returns a note's title, its tags and the name of the folder that it is in."""
        folder = path.rpartition("/")[0].rpartition("/")[2]
        return " ".join([self.titles[path], *self.tags.get(path, ()), folder])

    @cached_property
    def _network(self) -> "networkx.Graph[str]":
        """The undirected graph, in which all edges between two notes add up to one."""
        import networkx

        weights: dict[tuple[str, str], float] = defaultdict(float)
        for edge in self.edges:
            weights[min(edge.source, edge.target), max(edge.source, edge.target)] += edge.weight
        network: networkx.Graph[str] = networkx.Graph()
        network.add_nodes_from(self.titles)
        network.add_weighted_edges_from((a, b, weight) for (a, b), weight in weights.items())
        return network
