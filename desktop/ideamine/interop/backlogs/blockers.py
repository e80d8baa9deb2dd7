"""Keeps the blockers of an import from making ideas wait on each other for ever."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

Edge = tuple[str, str]
"""The uid of an idea, and that of one that it waits on."""


def closing_cycles(present: Mapping[str, Sequence[str]], new: Sequence[Edge]) -> set[Edge]:
    """Returns the new edges to leave out so that none is in a cycle. `present` ones all stay."""
    graph = {uid: dict.fromkeys(awaited) for uid, awaited in present.items()}
    added = {edge for edge in new if edge[1] not in graph.get(edge[0], ())}
    for uid, awaited in new:
        graph.setdefault(uid, {})[awaited] = None

    left_out: set[Edge] = set()
    finished: set[str] = set()
    for start in graph:
        # A depth-first search without recursion, since a chain can be thousands long.
        path = {start: iter(graph[start])} if start not in finished else {}
        while path:
            uid = next(reversed(path))
            awaited_uid = next(path[uid], None)
            if awaited_uid is None:
                finished.add(path.popitem()[0])
            elif awaited_uid in finished or (uid, awaited_uid) in left_out:
                continue
            elif awaited_uid not in path:
                path[awaited_uid] = iter(graph.get(awaited_uid, ()))
            elif (uid, awaited_uid) in added:
                left_out.add((uid, awaited_uid))
            elif edge := _last_added_edge(list(path), awaited_uid, added):
                left_out.add(edge)
                while next(reversed(path)) != edge[0]:
                    path.popitem()
    return left_out


def _last_added_edge(path: list[str], first: str, added: set[Edge]) -> Edge | None:
    """Returns the last new edge of a path from `first` on, unless its cycle was there before."""
    edges = [edge for edge in pairwise(path[path.index(first) :]) if edge in added]
    return edges[-1] if edges else None
