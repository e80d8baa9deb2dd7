"""The nearest neighbours of many documents at once."""

import threading
from sqlite3 import Connection

import numpy as np

from ideamine.base.errors import EmbedderUnavailable
from ideamine.search.searcher import Searcher
from ideamine.search.vectors import Matrix, Rows, Snapshot

_PRODUCTS_AT_ONCE = 4_000_000
_MOST_COMPARED = 20_000

_EACH = 3
# Above the model's threshold for two short texts that say the same.
_MARGIN = 0.07


def neighbours_of(searcher: Searcher, *, each: int, newest: int) -> dict[str, dict[str, float]]:
    """By key, for the `newest` documents: the nearest others with their cosines, nearest first."""
    collection = searcher.collection
    with collection.index.read() as db:
        if not (snapshot := searcher.vectors.snapshot(db, searcher.embedder.chosen().identity)):
            return {}
        rows = snapshot.firsts()[-_MOST_COMPARED:]
        by_document = collection.keys(db, snapshot.documents[rows].tolist())
    rows = rows[np.isin(snapshot.documents[rows], list(by_document))]
    keys = [by_document[document] for document in snapshot.documents[rows].tolist()]
    vectors = snapshot.unit(rows)
    found: dict[str, dict[str, float]] = {}
    step = max(1, _PRODUCTS_AT_ONCE // max(1, len(rows)))
    for start in range(max(0, len(rows) - newest), len(rows), step):
        products = vectors[start : start + step] @ vectors.T
        block = np.arange(len(products))
        products[block, block + start] = -2
        for _ in range(min(each, len(rows) - 1)):
            best = products.argmax(axis=1)
            for at, other, cosine in zip(block, best, products[block, best].tolist(), strict=True):
                found.setdefault(keys[start + at], {})[keys[other]] = cosine
            products[block, best] = -2
    return found


class Similar:
    def __init__(self, searcher: Searcher) -> None:
        self._searcher = searcher
        self._lock = threading.Lock()
        self._generation = ""
        self._means: dict[int, tuple[int, Matrix]] = {}
        """By document: how many vectors it had, and their mean."""
        self._nearest: dict[int, list[tuple[float, int]]] = {}

    def pairs(self, db: Connection) -> list[tuple[str, str, float]]:
        """Two keys and their cosine."""
        collection = self._searcher.collection
        try:
            model = self._searcher.embedder.chosen()
        except EmbedderUnavailable:
            return []
        if not (snapshot := self._searcher.vectors.snapshot(db, model.identity)):
            return []
        with self._lock:
            if (generation := collection.generation(db)) != self._generation:
                self._generation, self._means, self._nearest = generation, {}, {}
            if changed := self._follow_means(snapshot):
                self._follow_nearest(changed, min(model.thresholds.duplicate + _MARGIN, 0.9))
            found = [(a, b, cosine) for a, near in self._nearest.items() for cosine, b in near]
        keys = collection.keys(db, list(self._nearest))
        return [(keys[a], keys[b], cosine) for a, b, cosine in found if a in keys and b in keys]

    def _follow_means(self, snapshot: Snapshot) -> set[int]:
        """The documents that are new, gone, or have more vectors."""
        rows = np.flatnonzero(snapshot.scales > 0)
        rows = rows[snapshot.documents[rows].argsort(kind="stable")]
        columns = np.unique(snapshot.documents[rows], return_index=True, return_counts=True)
        earlier, self._means = self._means, {}
        changed = set()
        for document, start, size in zip(*(column.tolist() for column in columns), strict=True):
            if (kept := earlier.pop(document, None)) is None or kept[0] != size:
                total = snapshot.unit(rows[start : start + size]).sum(axis=0)
                kept = size, total / np.linalg.norm(total)
                changed.add(document)
            self._means[document] = kept
        return changed | set(earlier)

    def _follow_nearest(self, changed: set[int], least: float) -> None:
        documents = list(self._means)
        vectors = np.array([mean for _, mean in self._means.values()])
        self._nearest = {
            document: near
            for document, near in self._nearest.items()
            if document not in changed and changed.isdisjoint(other for _, other in near)
        }
        is_stale = np.array([document not in self._nearest for document in documents], np.bool_)
        new = np.flatnonzero([document in changed for document in documents])

        def compare(rows: Rows, others: Rows) -> None:
            candidates, step = vectors[others].T, max(1, _PRODUCTS_AT_ONCE // len(others))
            for block in (rows[start : start + step] for start in range(0, len(rows), step)):
                products = vectors[block] @ candidates
                for at in np.flatnonzero(products.max(axis=1) >= least):
                    near = np.flatnonzero((products[at] >= least) & (others != block[at]))
                    near = near[products[at, near].argsort()[-_EACH:]]
                    found = [(float(products[at, n]), documents[others[n]]) for n in near]
                    known = self._nearest[documents[block[at]]]
                    known[:] = sorted(known + found, reverse=True)[:_EACH]

        self._nearest = {document: self._nearest.get(document, []) for document in documents}
        if is_stale.any():
            compare(np.flatnonzero(is_stale), np.arange(len(documents)))
        if len(new):
            compare(np.flatnonzero(~is_stale), new)
