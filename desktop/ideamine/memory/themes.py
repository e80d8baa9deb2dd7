"""Clusters episodes and memories by their embeddings, to find what comes up in several chats.

Both functions raise NoMeaning if there is no embedding model.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from sqlite3 import Connection
from typing import Any, TypeVar

import numpy as np

from ideamine.base.text import clip
from ideamine.memory import table
from ideamine.memory.model import Memory
from ideamine.search import clustering
from ideamine.search.labels import distinctive_words
from ideamine.search.searcher import Searcher
from ideamine.search.words import key_words

_Member = TypeVar("_Member")

# Bounds the clustering, which compares every pair.
_MAX_EPISODES = 4_000
# An episode's topic is read from this many characters at its start.
_TOPIC_LENGTH = 300
# An episode with fewer key words, such as "commit and push", has no topic.
_MIN_KEY_WORDS = 4
_WORDS_IN_A_LABEL = 3


@dataclass(frozen=True)
class Theme:
    """A topic that has come up in more than one chat."""

    label: str
    example: str
    memories: list[str]
    """The ids of its chats."""


def recurring(
    index: Connection, archive: Connection, searcher: Searcher, since: str
) -> list[Theme]:
    """Returns the themes of the episodes since then, those of the most chats first."""
    threshold = searcher.embedder.chosen().thresholds.duplicate
    embedded = []
    for episode in table.latest_episodes(archive, since, _MAX_EPISODES):
        if len(key_words(episode.text[:_TOPIC_LENGTH])) < _MIN_KEY_WORDS:
            continue
        vector = searcher.vectors.for_document(index, f"{episode.memory}/{episode.position}")
        if vector is not None:
            embedded.append((episode, vector))
    if len(embedded) < 2:
        return []
    groups, group_texts = [], []
    background = []  # A label has the words that set its group apart from these texts.
    for episodes in _cluster(embedded, threshold):
        texts = [episode.text[:_TOPIC_LENGTH] for episode in episodes]
        if len({episode.memory for episode in episodes}) > 1:
            groups.append(episodes)
            group_texts.append(texts)
        else:
            background += texts
    themes = []
    for episodes, label in zip(groups, _labels(group_texts, background), strict=True):
        chats = list(dict.fromkeys(episode.memory for episode in episodes))
        themes.append(Theme(label, clip(episodes[0].text, 160), chats))
    return sorted(themes, key=lambda theme: -len(theme.memories))


def cluster_memories(
    index: Connection, searcher: Searcher, memories: Sequence[Memory]
) -> list[tuple[str, list[str]]]:
    """Returns the label and the ids of each cluster of two or more memories."""
    # The strict threshold, since summaries of chats share more of their wording than ideas do.
    threshold = searcher.embedder.chosen().thresholds.duplicate
    embedded = []
    for memory in memories:
        vector = searcher.vectors.for_document(index, f"{memory.id}/")
        if vector is not None:
            embedded.append((memory, vector))
    if len(embedded) < 2:
        return []
    clusters = _cluster(embedded, threshold)
    groups = [group for group in clusters if len(group) > 1]
    background = [group[0].title for group in clusters if len(group) == 1]
    labels = _labels([[memory.title for memory in group] for group in groups], background)
    return [
        (label or group[0].title, [memory.id for memory in group])
        for group, label in zip(groups, labels, strict=True)
    ]


def _cluster(embedded: list[tuple[_Member, Any]], threshold: float) -> list[list[_Member]]:
    """Groups things by the vectors that they are paired with."""
    labels = clustering.cluster(np.array([vector for _, vector in embedded]), threshold)
    return [
        [embedded[at][0] for at in np.flatnonzero(labels == label)] for label in np.unique(labels)
    ]


def _labels(groups: list[list[str]], background: list[str]) -> list[str]:
    """Returns the most distinctive words of each group of texts."""
    scored = distinctive_words(groups, background)
    return [", ".join(list(scores)[:_WORDS_IN_A_LABEL]) for scores in scored]
