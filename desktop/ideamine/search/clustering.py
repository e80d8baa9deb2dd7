"""Average-linkage clustering of unit vectors, with no table of all pairs. Pure functions.

The mean cosine between two clusters is the dot product of their means. Clusters that are each
other's nearest can all be merged in one round, and the result is that of merging one by one.
"""

import numpy as np

from ideamine.search.vectors import Matrix, Rows

# Bounds the memory of one block of cosines: 16 MB.
PRODUCTS_AT_ONCE = 4_000_000
# Below any cosine. It masks a pair that must not be chosen.
MASKED = -2
UNGROUPED = -1


def cluster(vectors: Matrix, threshold: float) -> Rows:
    """Returns each vector's cluster number. Clusters merge down to a mean cosine of `threshold`."""
    # Copies are all equally near, and would take a round each. So they start as one cluster.
    as_bytes = np.ascontiguousarray(vectors).view(f"V{vectors.shape[1] * vectors.itemsize}").ravel()
    _, unique, labels, counts = np.unique(
        as_bytes, return_index=True, return_inverse=True, return_counts=True
    )
    means = vectors[unique]
    sizes = counts.astype(np.float32)
    parents = np.arange(len(means))
    nearest = np.zeros(len(means), np.intp)
    cosines = np.zeros(len(means), np.float32)
    # The clusters that may still merge, and those of them whose nearest has to be found again.
    active = stale = np.arange(len(means))
    while len(active) > 1:
        positions, cosines[stale] = _nearest_others(means[active], np.searchsorted(active, stale))
        nearest[stale] = active[positions]
        # A merge never brings a cluster nearer than its nearer half was, so the rest are finished.
        active = active[cosines[active] >= threshold]
        if not len(active):
            break

        # Each pair of mutually nearest clusters merges into the one with the lower number.
        kept = active[(nearest[nearest[active]] == active) & (active < nearest[active])]
        if not len(kept):  # Rounding can make a ring of nearest neighbours.
            kept = active[[cosines[active].argmax()]]
        absorbed = nearest[kept]
        totals = means[kept] * sizes[kept, None] + means[absorbed] * sizes[absorbed, None]
        sizes[kept] += sizes[absorbed]
        means[kept] = totals / sizes[kept, None]
        parents[absorbed] = kept

        active = np.setdiff1d(active, absorbed, assume_unique=True)
        has_lost_nearest = np.isin(nearest[active], kept) | ~np.isin(nearest[active], active)
        stale = active[has_lost_nearest | np.isin(active, kept)]
    return _roots(parents)[labels.ravel()]


def assign(vectors: Matrix, means: Matrix, threshold: float) -> Rows:
    """Returns the row of `means` that each vector would merge with, or UNGROUPED."""
    products = vectors @ means.T
    return np.where(products.max(axis=1) >= threshold, products.argmax(axis=1), UNGROUPED)


def _nearest_others(vectors: Matrix, rows: Rows) -> tuple[Rows, Matrix]:
    """Returns the nearest other row for each of `rows`, and its cosine."""
    nearest = np.zeros(len(rows), np.intp)
    cosines = np.zeros(len(rows), np.float32)
    step = max(1, PRODUCTS_AT_ONCE // len(vectors))
    for start in range(0, len(rows), step):
        block = rows[start : start + step]
        products = vectors[block] @ vectors.T
        positions = np.arange(len(block))
        products[positions, block] = MASKED
        best = products.argmax(axis=1)
        nearest[start : start + step] = best
        cosines[start : start + step] = products[positions, best]
    return nearest, cosines


def _roots(parents: Rows) -> Rows:
    """Follows each cluster's merges to the cluster that it ended in."""
    while True:
        grandparents = parents[parents]
        if np.array_equal(grandparents, parents):
            return parents
        parents = grandparents
