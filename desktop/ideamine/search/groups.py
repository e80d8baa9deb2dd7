"""A collection's documents in groups by meaning. The last result is kept in the index."""

import hashlib
import json
import os
from contextlib import suppress
from dataclasses import asdict, dataclass
from sqlite3 import Connection

import numpy as np
from threadpoolctl import threadpool_limits

from ideamine.base.errors import EmbedderUnavailable
from ideamine.search import clustering
from ideamine.search.catalog import Thresholds
from ideamine.search.index import IN_LIST
from ideamine.search.labels import distinctive_words
from ideamine.search.searcher import Searcher
from ideamine.search.vectors import Matrix, Rows, Snapshot
from ideamine.store import meta

# Clustering grows with the square. Past this, a sample is clustered and the rest join its groups.
_MOST_CLUSTERED = 7_000
_ENOUGH_TO_ADAPT = 100
_ABOVE_THE_MEAN = 0.1
_JOINED_AT_ONCE = 2_000
_READ_FOR_A_LABEL = 200
_LABEL_WORDS = 3
_MOST_LABELS_WEIGHED = 40


@dataclass(frozen=True)
class Group:
    label: str
    keys: list[str]
    """The most typical first."""


def groups_of(searcher: Searcher) -> list[Group]:
    """The largest first. Raises NoMeaning."""
    collection, model = searcher.collection, searcher.embedder.chosen()
    cache = f"cache {collection.name} groups"
    with collection.index.read() as db:
        if not (snapshot := searcher.vectors.snapshot(db, model.identity)):
            return []
        rows = snapshot.firsts()
        inputs = f"{collection.generation(db)} {model.thresholds}".encode()
        digest = hashlib.sha256(inputs + snapshot.ids[rows].tobytes()).hexdigest()
        if (kept := meta.read(db, cache)) and kept["digest"] == digest:
            return [Group(**group) for group in kept["groups"]]
    if len(rows) < 2:
        return []
    with threadpool_limits(max(1, (os.cpu_count() or 1) - 1)):  # One core is left for the hook.
        members = _members(snapshot, rows, model.thresholds)
    documents = [snapshot.documents[group].tolist() for group, _ in members]
    loners = np.setdiff1d(snapshot.documents[rows], [d for group in documents for d in group])
    with collection.index.read() as db:
        keys = collection.keys(db, snapshot.documents[rows].tolist())
        texts = [_texts(db, collection.name, group) for group in (*documents, loners.tolist())]
    labels = _labels(searcher, distinctive_words(texts[:-1], texts[-1]), [m for _, m in members])
    groups = [
        Group(label, [keys[document] for document in group if document in keys])
        for label, group in zip(labels, documents, strict=True)
    ]
    with collection.index.write() as db:
        meta.write(db, cache, {"digest": digest, "groups": [asdict(group) for group in groups]})
    return groups


def _members(snapshot: Snapshot, rows: Rows, thresholds: Thresholds) -> list[tuple[Rows, Matrix]]:
    """Each group's rows, the most typical first, and its mean."""
    threshold = thresholds.group
    if len(rows) >= _ENOUGH_TO_ADAPT and not thresholds.is_group_chosen:
        # Where all is about one product, any two are alike, and everything would be one group.
        mean_cosine = float(np.square(snapshot.unit(_sample(rows)).mean(axis=0)).sum())
        threshold = max(threshold, mean_cosine + _ABOVE_THE_MEAN)
    groups = _groups(snapshot, rows, threshold)
    if len(rows) > _MOST_CLUSTERED:
        # The sample may have held only one member of a small group, or none.
        left_out = np.setdiff1d(rows, np.concatenate([rows[:0], *groups]))
        groups += _groups(snapshot, left_out, threshold) if len(left_out) > 1 else []
    ordered = []
    for group in sorted(groups, key=lambda group: (-len(group), group.min())):
        vectors = snapshot.unit(group)
        mean = vectors.mean(axis=0)
        ordered.append((group[np.argsort(-(vectors @ mean), kind="stable")], mean))
    return ordered


def _groups(snapshot: Snapshot, rows: Rows, threshold: float) -> list[Rows]:
    sample = _sample(rows)
    clusters = _split(sample, clustering.cluster(snapshot.unit(sample), threshold))
    groups, rest = [each for each in clusters if len(each) > 1], np.setdiff1d(rows, sample)
    if not (groups and len(rest)):
        return groups
    means = np.array([snapshot.unit(group).mean(axis=0) for group in groups])
    blocks = np.array_split(rest, len(rest) // _JOINED_AT_ONCE + 1)
    joined = np.concatenate([clustering.join(snapshot.unit(b), means, threshold) for b in blocks])
    return [np.concatenate([group, rest[joined == at]]) for at, group in enumerate(groups)]


def _sample(rows: Rows) -> Rows:
    return rows[np.unique(np.linspace(0, len(rows) - 1, _MOST_CLUSTERED).astype(np.intp))]


def _split(rows: Rows, labels: Rows) -> list[Rows]:
    order = labels.argsort(kind="stable")
    return np.split(rows[order], np.flatnonzero(np.diff(labels[order])) + 1)


def _texts(db: Connection, name: str, documents: list[int]) -> list[str]:
    spread = documents[:: len(documents) // _READ_FOR_A_LABEL + 1]
    query = f"SELECT text FROM {name}_chunks WHERE document {IN_LIST} AND position = 0"
    return [text for (text,) in db.execute(query, (json.dumps(spread),))]


def _labels(
    searcher: Searcher, candidates: list[dict[str, float]], means: list[Matrix]
) -> list[str]:
    """A small group may share no word. The model then tells which come nearest to its meaning."""
    with suppress(EmbedderUnavailable):
        if len(candidates) <= _MOST_LABELS_WEIGHED and not searcher.embedder.chosen().url:
            loaded = searcher.embedder.load()
            for scores, mean in zip(candidates, means, strict=True):
                if words := list(scores):
                    cosines = searcher.embedder.embed(loaded, words, seconds=0) @ mean
                    for word, cosine in zip(words, cosines.tolist(), strict=True):
                        scores[word] *= max(cosine, 0.01)
    return [
        ", ".join(sorted(scores, key=lambda word: -scores[word])[:_LABEL_WORDS]) or "…"
        for scores in candidates
    ]
