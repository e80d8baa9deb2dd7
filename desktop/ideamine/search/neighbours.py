"""Finds the nearest neighbours of many documents at once."""

import threading
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np

from ideamine.base.errors import EmbedderUnavailable
from ideamine.search.clustering import MASKED, PRODUCTS_AT_ONCE
from ideamine.search.searcher import Searcher
from ideamine.search.vectors import Matrix, Rows, Snapshot

# Neighbours are looked for among this many of the newest documents.
_MAX_COMPARED = 20_000

_MAX_SIMILAR_PER_DOCUMENT = 3
# Two long texts are similar from this far above the model's threshold for duplicate short texts.
_SIMILAR_MARGIN = 0.07
# Some models' thresholds are so high that the margin would let next to nothing through.
_MAX_SIMILAR_THRESHOLD = 0.9


class _Centroid(NamedTuple):
    vector_count: int
    vector: Matrix


def nearest_neighbours(
    searcher: Searcher, *, each: int, newest: int
) -> dict[str, dict[str, float]]:
    """Returns `each` neighbours for the `newest` documents, by key, with cosines, nearest first."""
    collection = searcher.collection
    with collection.index.read() as db:
        snapshot = searcher.vectors.snapshot(db, searcher.embedder.chosen().identity)
        if not snapshot:
            return {}
        rows = snapshot.document_rows()[-_MAX_COMPARED:]
        key_by_document = collection.keys(db, snapshot.documents[rows].tolist())
    # The vectors in memory are shared, and may be newer than this read of the index.
    rows = rows[np.isin(snapshot.documents[rows], list(key_by_document))]
    keys = [key_by_document[document] for document in snapshot.documents[rows].tolist()]
    vectors = snapshot.unit_vectors(rows)
    neighbours: dict[str, dict[str, float]] = {}
    step = max(1, PRODUCTS_AT_ONCE // max(1, len(rows)))
    for start in range(max(0, len(rows) - newest), len(rows), step):
        products = vectors[start : start + step] @ vectors.T
        block = np.arange(len(products))
        products[block, block + start] = MASKED  # A document is not its own neighbour.
        # Each round takes every document's nearest, and masks it for the next round.
        for _ in range(min(each, len(rows) - 1)):
            best = products.argmax(axis=1)
            for at, other, cosine in zip(block, best, products[block, best].tolist(), strict=True):
                neighbours.setdefault(keys[start + at], {})[keys[other]] = cosine
            products[block, best] = MASKED
    return neighbours


class SimilarDocuments:
    """Tracks each document's most similar ones, by the centroids of their chunks' vectors.

    Only what has changed since the last call is compared again.
    """

    def __init__(self, searcher: Searcher) -> None:
        self._searcher = searcher
        self._lock = threading.Lock()
        self._generation = ""
        self._centroids: dict[int, _Centroid] = {}
        # By document: the cosine and the id of each similar one, the nearest first.
        self._nearest: dict[int, list[tuple[float, int]]] = {}

    def pairs(self, db: Connection) -> list[tuple[str, str, float]]:
        """Returns the keys and the cosine of each document and each of its similar ones."""
        collection = self._searcher.collection
        try:
            model = self._searcher.embedder.chosen()
        except EmbedderUnavailable:
            return []
        snapshot = self._searcher.vectors.snapshot(db, model.identity)
        if not snapshot:
            return []
        with self._lock:
            generation = collection.generation(db)
            if generation != self._generation:
                self._generation = generation
                self._centroids = {}
                self._nearest = {}
            if changed := self._update_centroids(snapshot):
                threshold = model.thresholds.duplicate + _SIMILAR_MARGIN
                self._update_nearest(changed, min(threshold, _MAX_SIMILAR_THRESHOLD))
            pairs = [(a, b, cosine) for a, near in self._nearest.items() for cosine, b in near]
        keys = collection.keys(db, list(self._nearest))
        return [(keys[a], keys[b], cosine) for a, b, cosine in pairs if a in keys and b in keys]

    def _update_centroids(self, snapshot: Snapshot) -> set[int]:
        """Returns the documents that are new, are gone, or have more vectors than before."""
        rows = np.flatnonzero(snapshot.scales > 0)
        rows = rows[snapshot.documents[rows].argsort(kind="stable")]
        documents, starts, counts = np.unique(
            snapshot.documents[rows], return_index=True, return_counts=True
        )
        previous = self._centroids
        self._centroids = {}
        changed = set()
        runs = zip(documents.tolist(), starts.tolist(), counts.tolist(), strict=True)
        for document, start, count in runs:
            centroid = previous.pop(document, None)
            if centroid is None or centroid.vector_count != count:
                total = snapshot.unit_vectors(rows[start : start + count]).sum(axis=0)
                centroid = _Centroid(count, total / np.linalg.norm(total))
                changed.add(document)
            self._centroids[document] = centroid
        return changed | set(previous)

    def _update_nearest(self, changed: set[int], min_cosine: float) -> None:
        documents = list(self._centroids)
        vectors = np.array([centroid.vector for centroid in self._centroids.values()])
        # A list is still valid if neither its document nor any document in it has changed.
        valid = {
            document: near
            for document, near in self._nearest.items()
            if document not in changed and changed.isdisjoint(other for _, other in near)
        }
        self._nearest = {document: valid.get(document, []) for document in documents}

        def compare(rows: Rows, others: Rows) -> None:
            """Merges the nearest of `others` into the list of each of `rows`."""
            candidates = vectors[others].T
            step = max(1, PRODUCTS_AT_ONCE // len(others))
            for start in range(0, len(rows), step):
                block = rows[start : start + step]
                products = vectors[block] @ candidates
                for at in np.flatnonzero(products.max(axis=1) >= min_cosine):
                    cosines = products[at]
                    near = np.flatnonzero((cosines >= min_cosine) & (others != block[at]))
                    near = near[cosines[near].argsort()[-_MAX_SIMILAR_PER_DOCUMENT:]]
                    nearest = self._nearest[documents[block[at]]]
                    nearest += [(float(cosines[n]), documents[others[n]]) for n in near]
                    nearest.sort(reverse=True)
                    del nearest[_MAX_SIMILAR_PER_DOCUMENT:]

        # A stale list is compared with every document, and a valid one only with the changed.
        is_stale = np.array([document not in valid for document in documents], np.bool_)
        if is_stale.any():
            compare(np.flatnonzero(is_stale), np.arange(len(documents)))
        changed_rows = np.flatnonzero([document in changed for document in documents])
        if len(changed_rows):
            compare(np.flatnonzero(~is_stale), changed_rows)
