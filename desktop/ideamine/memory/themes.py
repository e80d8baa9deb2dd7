"""What keeps coming up in different chats, and which chats are about the same."""

from collections.abc import Sequence
from dataclasses import dataclass
from sqlite3 import Connection

import numpy as np

from ideamine.base.text import clip
from ideamine.memory import table
from ideamine.memory.model import Memory
from ideamine.search import clustering
from ideamine.search.labels import distinctive_words
from ideamine.search.searcher import Searcher
from ideamine.search.words import key_words

_MOST_COMPARED = 4_000
_FEWEST_WORDS = 4


@dataclass(frozen=True)
class Theme:
    label: str
    example: str
    memories: list[str]
    """The ids of its chats."""


def recurring(
    index: Connection, archive: Connection, searcher: Searcher, since: str
) -> list[Theme]:
    """Those of the most chats first. Raises NoMeaning."""
    model = searcher.embedder.chosen()
    live = "memory IN (SELECT id FROM memories WHERE forgotten IS NULL)"
    latest = table.EPISODES.each(
        archive, f"at >= ? AND {live} ORDER BY at DESC LIMIT ?", since, _MOST_COMPARED
    )
    pairs = [
        (episode, vector)
        for episode in latest
        if len(key_words(episode.text[:300])) >= _FEWEST_WORDS
        and (vector := searcher.vectors.of_document(index, f"{episode.memory}/{episode.position}"))
        is not None
    ]
    if len(pairs) < 2:
        return []
    labels = clustering.cluster(
        np.array([vector for _, vector in pairs]), model.thresholds.duplicate
    )
    clusters = (
        [pairs[at][0] for at in np.flatnonzero(labels == each)] for each in np.unique(labels)
    )
    groups, others = [], []
    for episodes in clusters:
        if len({episode.memory for episode in episodes}) > 1:
            groups.append(episodes)
        else:
            others += [episode.text[:300] for episode in episodes]
    words = distinctive_words([[each.text[:300] for each in group] for group in groups], others)
    themes = [
        Theme(
            ", ".join(list(scores)[:3]),
            clip(group[0].text, 160),
            list(dict.fromkeys(episode.memory for episode in group)),
        )
        for group, scores in zip(groups, words, strict=True)
    ]
    return sorted(themes, key=lambda theme: -len(theme.memories))


def by_meaning(
    index: Connection, searcher: Searcher, memories: Sequence[Memory]
) -> list[tuple[str, list[str]]]:
    """The words and the ids of each group of two or more. Raises NoMeaning."""
    # Summaries of chats share more of their wording than ideas do.
    threshold = searcher.embedder.chosen().thresholds.duplicate
    vectors = {each.id: searcher.vectors.of_document(index, f"{each.id}/") for each in memories}
    known = [each for each in memories if vectors[each.id] is not None]
    if len(known) < 2:
        return []
    labels = clustering.cluster(np.array([vectors[each.id] for each in known]), threshold)
    clusters = [[known[at] for at in np.flatnonzero(labels == each)] for each in np.unique(labels)]
    groups = [group for group in clusters if len(group) > 1]
    loners = [group[0].title for group in clusters if len(group) == 1]
    words = distinctive_words([[each.title for each in group] for group in groups], loners)
    return [
        (", ".join(list(scores)[:3]) or group[0].title, [each.id for each in group])
        for group, scores in zip(groups, words, strict=True)
    ]
