"""The notes and all their edges at one moment, and the walks over them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING

from ideamine.notes.edges import Edge
from ideamine.search.labels import distinctive_words

if TYPE_CHECKING:
    import networkx

_LABEL_WORDS = 3
# When its target changes, these say nothing about their source.
_NO_DEPENDENCE = ("supersedes", "related_to")


@dataclass(frozen=True)
class Cluster:
    name: str
    paths: list[str]
    """The best connected first."""


class Graph:
    def __init__(
        self, titles: Mapping[str, str], tags: Mapping[str, Sequence[str]], edges: Iterable[Edge]
    ) -> None:
        self.titles, self.tags = titles, tags
        self.edges = [edge for edge in edges if edge.source in titles and edge.target in titles]
        self._around: dict[str, list[Edge]] = defaultdict(list)
        for edge in self.edges:
            self._around[edge.source].append(edge)
            self._around[edge.target].append(edge)

    def without(self, paths: Collection[str]) -> "Graph":
        """Returns a graph in which these notes give no edge, and no word to a cluster's name."""
        if not paths:
            return self
        titles = {path: title for path, title in self.titles.items() if path not in paths}
        return Graph(titles, self.tags, self.edges)

    def around(self, path: str) -> list[Edge]:
        """The strongest first."""
        return sorted(self._around.get(path, ()), key=lambda edge: (-edge.weight, edge))

    def route(self, start: str, end: str) -> list[Edge] | None:
        """By few and strong edges, in either direction."""
        import networkx

        try:
            _, stops = networkx.bidirectional_dijkstra(
                self._network, start, end, weight=lambda a, b, edge: 1 / min(edge["weight"], 1)
            )
        except networkx.NetworkXNoPath:
            return None
        return [next(e for e in self.around(a) if e.beyond(a) == b) for a, b in pairwise(stops)]

    def dependents(self, path: str, depth: int) -> list[tuple[int, Edge]]:
        """What a change to a note may reach, along links to it. Each comes with its distance."""
        seen, front, found = {path}, [path], []
        for distance in range(1, depth + 1):
            reached = []
            for edge in (e for note in front for e in self.around(note) if e.target == note):
                if edge.written_in and edge.kind not in _NO_DEPENDENCE and edge.source not in seen:
                    seen.add(edge.source)
                    reached.append(edge)
            found += [(distance, edge) for edge in reached]
            front = [edge.source for edge in reached]
        return found

    @cached_property
    def clusters(self) -> list[Cluster]:
        """The largest first. A note with no edge is in none."""
        import networkx

        network = self._network
        # With whole numbers as nodes, the result does not depend on how strings are hashed.
        paths = [path for path in sorted(network) if network.degree(path)]
        numbers = {path: number for number, path in enumerate(paths)}
        numbered: networkx.Graph[int] = networkx.Graph()
        numbered.add_weighted_edges_from(
            sorted((numbers[a], numbers[b], network[a][b]["weight"]) for a, b in network.edges)
        )
        found = networkx.community.louvain_communities(numbered, seed=1, threshold=1e-3)
        groups = [
            sorted((paths[n] for n in each), key=lambda path: (-network.degree(path), path))
            for each in found
        ]
        groups.sort(key=lambda group: (-len(group), group[0]))
        texts = [[self._described(path) for path in group] for group in groups]
        loners = [self._described(path) for path in self.titles if path not in numbers]
        return [
            Cluster(", ".join(list(words)[:_LABEL_WORDS]) or self.titles[group[0]], group)
            for group, words in zip(groups, distinctive_words(texts, loners), strict=True)
        ]

    def _described(self, path: str) -> str:
        folder = path.rpartition("/")[0].rpartition("/")[2]
        return " ".join([self.titles[path], *self.tags.get(path, ()), folder])

    @cached_property
    def _network(self) -> "networkx.Graph[str]":
        import networkx

        weights: dict[tuple[str, str], float] = defaultdict(float)
        for source, target, _, weight, *_ in self.edges:
            weights[min(source, target), max(source, target)] += weight
        network: networkx.Graph[str] = networkx.Graph()
        network.add_nodes_from(self.titles)
        network.add_weighted_edges_from((*pair, weight) for pair, weight in weights.items())
        return network
