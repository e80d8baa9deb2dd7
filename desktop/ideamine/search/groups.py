"""Groups a collection's documents by their embeddings. The last result is cached in the index."""

import hashlib
import json
import os
from contextlib import suppress
from dataclasses import asdict, dataclass
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from ideamine.base.errors import EmbedderUnavailable
from ideamine.search import clustering
from ideamine.search.catalog import Thresholds
from ideamine.search.embedder import Embedder
from ideamine.search.index import IN_LIST
from ideamine.search.labels import distinctive_words
from ideamine.search.searcher import Searcher
from ideamine.search.vectors import Matrix, Rows, Snapshot
from ideamine.store import meta

# Clustering grows with the square. Past this, a sample is clustered and the rest join its groups.
_MAX_CLUSTERED = 7_000
# How many of the rest are compared with the groups at a time, which bounds the memory.
_ASSIGNED_AT_ONCE = 2_000
# From this many documents on, the threshold is at least so far above their mean cosine.
_MIN_DOCUMENTS_TO_ADAPT = 100
_MARGIN_ABOVE_MEAN = 0.1
# A group's label comes from at most this many of its texts.
_MAX_TEXTS_FOR_A_LABEL = 200
_LABEL_WORDS = 3
# With more groups than this, the words of their labels are not embedded.
_MAX_LABELS_EMBEDDED = 40


@dataclass(frozen=True)
class Group:
    label: str
    keys: list[str]
    """The most typical first."""


class _Cluster(NamedTuple):
    rows: Rows
    """The most typical first."""
    mean: Matrix


def group_documents(searcher: Searcher) -> list[Group]:
    """Returns the groups of similar documents, the largest first. Raises EmbedderUnavailable."""
    collection = searcher.collection
    model = searcher.embedder.chosen()
    cache_key = f"cache {collection.name} groups"
    with collection.index.read() as db:
        snapshot = searcher.vectors.snapshot(db, model.identity)
        if not snapshot:
            return []
        rows = snapshot.document_rows()
        # The cache is good for as long as the vectors and the thresholds are the same.
        inputs = f"{collection.generation(db)} {model.thresholds}".encode()
        digest = hashlib.sha256(inputs + snapshot.ids[rows].tobytes()).hexdigest()
        cached = meta.read(db, cache_key)
        if cached and cached["digest"] == digest:
            return [Group(**group) for group in cached["groups"]]
    if len(rows) < 2:
        return []
    with threadpool_limits(max(1, (os.cpu_count() or 1) - 1)):  # One core is left for the hook.
        clusters = _find_clusters(snapshot, rows, model.thresholds)
    groups = _label_clusters(searcher, snapshot, rows, clusters)
    with collection.index.write() as db:
        meta.write(db, cache_key, {"digest": digest, "groups": [asdict(group) for group in groups]})
    return groups


def _find_clusters(snapshot: Snapshot, rows: Rows, thresholds: Thresholds) -> list[_Cluster]:
    """Returns the clusters of two or more rows, the largest first."""
    threshold = thresholds.group
    if len(rows) >= _MIN_DOCUMENTS_TO_ADAPT and not thresholds.is_group_chosen:
        # Where all is about one product, any two are alike, and everything would be one group.
        # The mean cosine of all pairs is the squared length of the mean vector.
        mean_cosine = float(np.square(snapshot.unit_vectors(_sample(rows)).mean(axis=0)).sum())
        threshold = max(threshold, mean_cosine + _MARGIN_ABOVE_MEAN)
    groups = _cluster_rows(snapshot, rows, threshold)
    if len(rows) > _MAX_CLUSTERED:
        # The sample may have had only one member of a small group, or none.
        grouped = np.concatenate(groups) if groups else rows[:0]
        left_out = np.setdiff1d(rows, grouped)
        if len(left_out) > 1:
            groups += _cluster_rows(snapshot, left_out, threshold)
    clusters = []
    for group in sorted(groups, key=lambda group: (-len(group), group.min())):
        vectors = snapshot.unit_vectors(group)
        mean = vectors.mean(axis=0)
        clusters.append(_Cluster(group[np.argsort(-(vectors @ mean), kind="stable")], mean))
    return clusters


def _cluster_rows(snapshot: Snapshot, rows: Rows, threshold: float) -> list[Rows]:
    """Clusters a sample of the rows, and assigns the rest to its groups."""
    sample = _sample(rows)
    labels = clustering.cluster(snapshot.unit_vectors(sample), threshold)
    groups = [group for group in _split_by_label(sample, labels) if len(group) > 1]
    rest = np.setdiff1d(rows, sample)
    if not groups or not len(rest):
        return groups
    means = np.array([snapshot.unit_vectors(group).mean(axis=0) for group in groups])
    blocks = np.array_split(rest, len(rest) // _ASSIGNED_AT_ONCE + 1)
    assigned = np.concatenate(
        [clustering.assign(snapshot.unit_vectors(block), means, threshold) for block in blocks]
    )
    return [np.concatenate([group, rest[assigned == at]]) for at, group in enumerate(groups)]


def _sample(rows: Rows) -> Rows:
    """Returns evenly spaced rows, or all if they are few enough to cluster."""
    return rows[np.unique(np.linspace(0, len(rows) - 1, _MAX_CLUSTERED).astype(np.intp))]


def _split_by_label(rows: Rows, labels: Rows) -> list[Rows]:
    order = labels.argsort(kind="stable")
    return np.split(rows[order], np.flatnonzero(np.diff(labels[order])) + 1)


def _label_clusters(
    searcher: Searcher, snapshot: Snapshot, rows: Rows, clusters: list[_Cluster]
) -> list[Group]:
    """Names each cluster by its distinctive words, and gives its members' keys."""
    collection = searcher.collection
    members = [snapshot.documents[cluster.rows].tolist() for cluster in clusters]
    grouped = [document for documents in members for document in documents]
    ungrouped = np.setdiff1d(snapshot.documents[rows], grouped).tolist()
    with collection.index.read() as db:
        keys = collection.keys(db, snapshot.documents[rows].tolist())
        group_texts = [_sample_texts(db, collection.name, documents) for documents in members]
        other_texts = _sample_texts(db, collection.name, ungrouped)
    candidates = distinctive_words(group_texts, other_texts)
    with suppress(EmbedderUnavailable):
        _weigh_by_embedding(searcher.embedder, candidates, clusters)
    groups = []
    for scores, documents in zip(candidates, members, strict=True):
        best_words = sorted(scores, key=lambda word: -scores[word])[:_LABEL_WORDS]
        # A document may have been deleted during the clustering.
        member_keys = [keys[document] for document in documents if document in keys]
        groups.append(Group(", ".join(best_words) or "…", member_keys))
    return groups


def _sample_texts(db: Connection, collection_name: str, documents: list[int]) -> list[str]:
    """Returns the first chunks of evenly spaced documents."""
    sample = documents[:: len(documents) // _MAX_TEXTS_FOR_A_LABEL + 1]
    query = f"SELECT text FROM {collection_name}_chunks WHERE document {IN_LIST} AND position = 0"
    return [text for (text,) in db.execute(query, (json.dumps(sample),))]


def _weigh_by_embedding(
    embedder: Embedder, candidates: list[dict[str, float]], clusters: list[_Cluster]
) -> None:
    """Multiplies each word's score by its cosine with its cluster, if a local model can.

    A small group may share no word, and then the counts alone cannot tell which fit it best.
    """
    if len(candidates) > _MAX_LABELS_EMBEDDED or embedder.chosen().url:
        return
    loaded = embedder.load()
    for scores, cluster in zip(candidates, clusters, strict=True):
        if words := list(scores):
            cosines = embedder.embed(loaded, words, seconds=0) @ cluster.mean
            for word, cosine in zip(words, cosines.tolist(), strict=True):
                scores[word] *= max(cosine, 0.01)  # A negative factor would reverse the order.
