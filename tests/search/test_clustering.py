from itertools import combinations

import numpy as np
import pytest

from ideamine.search import groups
from ideamine.search.clustering import cluster
from tests.support.archives import THEMED_LIST


def one_merge_at_a_time(vectors, threshold):
    cosines, clusters = vectors @ vectors.T, [[row] for row in range(len(vectors))]
    while len(clusters) > 1:
        cosine, a, b = max(
            (cosines[np.ix_(a, b)].mean(), a, b) for a, b in combinations(clusters, 2)
        )
        if cosine < threshold:
            break
        clusters = [each for each in clusters if each not in (a, b)] + [a + b]
    return sorted(map(sorted, clusters))


@pytest.mark.parametrize("threshold", [0, 0.1, 0.3, 0.6])
@pytest.mark.parametrize("seed", range(3))
def test_rounds_give_what_plain_average_linkage_gives(seed, threshold):
    chance = np.random.default_rng(seed)
    vectors = chance.normal(size=(30, 8)).astype(np.float32)[chance.integers(30, size=36)]
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    labels = cluster(vectors, threshold)
    found = sorted(np.flatnonzero(labels == label).tolist() for label in set(labels))
    assert found == one_merge_at_a_time(vectors, threshold)


def test_ideas_outside_the_sample_of_a_large_archive_get_groups_too(sandbox, machine, monkeypatch):
    monkeypatch.setattr(groups, "_MAX_CLUSTERED", 15)
    sandbox.add_model()
    machine.call("add", text=THEMED_LIST)
    members = [number for group in machine.call("groups")["groups"] for number in group["ids"]]
    assert len(set(members)) == len(members) > 24
