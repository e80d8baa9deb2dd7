"""The edges between notes: links, shared tags, journal days, similarity and joint recalls."""

import json
import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, groupby, pairwise
from sqlite3 import Connection
from typing import NamedTuple

from ideamine.base.clock import parse_time
from ideamine.notes.link_kinds import SUPERSEDES
from ideamine.search.index import IN_LIST

# A link that the user wrote is the strongest edge. All others are inferred, and weigh less.
_LINK_WEIGHT = 1
_SIMILARITY_WEIGHT = 0.6  # Times the cosine of the two embeddings.
_TAG_WEIGHT = 0.5  # Divided by a logarithm of how many notes have the tag.
_RECALL_WEIGHT = 0.4
_TIMELINE_WEIGHT = 0.2

# A tag on more notes than this says little about any two of them.
_MAX_NOTES_WITH_TAG = 8
# Dated notes that are further apart are not joined. This spans a Friday and the next Monday.
_MAX_GAP_DAYS = 3
# How far a chain of successors is followed. It also ends the walk around a cycle.
_MAX_SUCCESSORS = 8


class Edge(NamedTuple):
    """A connection that reads as a sentence: the source `kind` the target."""

    source: str
    target: str
    kind: str
    weight: float
    detail: str = ""
    """The line around a link, the shared tag, the cosine, or the number of chats."""
    written_in: str | None = None
    """For a link, the note that holds it."""

    def other_end(self, path: str) -> str:
        """Returns the note at the other end from this one."""
        return self.target if path == self.source else self.source


def links(db: Connection, around: Sequence[str] | None = None) -> list[Edge]:
    """Returns the links between notes: all, or those from or to the notes in `around`."""
    # `source != target` also drops the links to no note, whose target is NULL.
    query = (
        "SELECT source, target, kind, is_reversed, context FROM note_links WHERE source != target"
    )
    if around is None:
        rows = db.execute(query)
    else:
        paths = json.dumps(around)
        rows = db.execute(f"{query} AND (source {IN_LIST} OR target {IN_LIST})", (paths, paths))
    edges = []
    for source, target, kind, is_reversed, context in rows:
        if is_reversed:
            edges.append(Edge(target, source, kind, _LINK_WEIGHT, context, source))
        else:
            edges.append(Edge(source, target, kind, _LINK_WEIGHT, context, source))
    return edges


def linked_pairs(db: Connection, limit: int) -> list[tuple[str, str]]:
    """Returns the paths of the linking and the linked note, for up to `limit` links."""
    query = "SELECT source, target FROM note_links WHERE source != target LIMIT ?"
    return list(map(tuple, db.execute(query, (limit,))))


def successors(db: Connection, paths: Sequence[str]) -> dict[str, str]:
    """Maps each of these notes that is superseded to the last note in its chain of successors.

    Notes that supersede each other in a cycle have no successor.
    """
    # Either note may hold the link: "supersedes [[old]]", or "superseded by [[new]]".
    query = f"""
        SELECT target, source FROM note_links WHERE target {IN_LIST}
            AND kind = '{SUPERSEDES}' AND NOT is_reversed AND source != target
        UNION SELECT source, target FROM note_links WHERE source {IN_LIST}
            AND kind = '{SUPERSEDES}' AND is_reversed AND source != target
    """
    last = {path: path for path in paths}
    for _ in range(_MAX_SUCCESSORS):
        ends = json.dumps(list(last.values()))
        next_notes = dict(db.execute(query, (ends, ends)).fetchall())
        if not next_notes:
            break
        last = {path: next_notes.get(end, end) for path, end in last.items()}
    return {path: end for path, end in last.items() if end != path and end not in next_notes}


def by_tag(db: Connection) -> Iterator[Edge]:
    """Yields an edge between each two notes that share a rare tag."""
    rows = db.execute("SELECT tag, path FROM note_tags ORDER BY tag, path")
    for tag, group in groupby(rows, lambda row: row[0]):
        paths = [path for _, path in group]
        if len(paths) > _MAX_NOTES_WITH_TAG:
            continue
        weight = _TAG_WEIGHT / math.log2(2 + len(paths))
        for first, second in combinations(paths, 2):
            yield Edge(first, second, "tag", weight, f"#{tag}")


def by_time(db: Connection) -> Iterator[Edge]:
    """Yields an edge from each dated note to the next in its folder, as in a journal."""
    rows = db.execute("SELECT path, day FROM note_files WHERE is_dated")
    dated = sorted((path.rpartition("/")[0], day, path) for path, day in rows)
    for (folder, day, path), (next_folder, next_day, next_path) in pairwise(dated):
        gap = parse_time(next_day) - parse_time(day)
        if folder == next_folder and gap.days <= _MAX_GAP_DAYS:
            yield Edge(path, next_path, "timeline", _TIMELINE_WEIGHT)


def by_similarity(pairs: Iterable[tuple[str, str, float]]) -> list[Edge]:
    """Returns an edge for each two notes with similar embeddings, given with their cosine."""
    # A pair may come in both orders.
    cosines = {(min(a, b), max(a, b)): cosine for a, b, cosine in pairs}
    return [
        Edge(a, b, "similar", _SIMILARITY_WEIGHT * cosine, f"{cosine:.2f}")
        for (a, b), cosine in cosines.items()
    ]


def by_recall(pairs: Iterable[tuple[str, str, int]]) -> Iterator[Edge]:
    """Yields an edge for each two notes that were recalled together, given in how many chats."""
    for a, b, chats in pairs:
        yield Edge(a, b, "recalled_together", _RECALL_WEIGHT, f"in {chats} chats")
