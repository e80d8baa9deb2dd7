"""Scores every passage and document of a collection for one question."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import islice, pairwise
from sqlite3 import Connection

import numpy as np
from numpy.typing import NDArray

from ideamine.base.dates import Period
from ideamine.search.catalog import DEFAULT, Thresholds
from ideamine.search.layout import Layout
from ideamine.search.question import Question
from ideamine.search.vectors import Matrix, Rows, best_rows

Scores = NDArray[np.float64]

# What each kind of evidence adds to a score. All but the cosine run from 0 to about 1.
_FOR_MEANING, _FOR_PASSAGE, _FOR_DOCUMENT, _FOR_PHRASES, _FOR_DATE = 4.0, 0.5, 0.8, 0.7, 1.0
_K1, _B, _B_OF_PASSAGES = 1.2, 0.75, 0.3
# People write of things a few days after they happened.
_HALVING_DAYS = 5
# Reading the passages of a term is most of a search. The commonest cost most and tell least.
_MOST_TERMS, _MOST_PHRASES = 14, 6
_FEWEST_POSTINGS, _POSTINGS_PER_PASSAGE = 8_000, 0.4
_ENOUGH_WORDS = 0.2
_CONFIDENT = 0.472


@dataclass(frozen=True)
class Match:
    key: str
    chunk: int
    """Its best passage."""
    score: float
    cosine: float
    """As the default model would have it, or guessed from the words."""
    confidence: float
    """Unlike the score, it can be compared between questions. From 1 up, it is no weak match."""


class Words:
    """What the words of a question say."""

    def __init__(self, db: Connection, layout: Layout, question: Question) -> None:
        passages, documents = len(layout.chunks), len(layout.keys)
        holders = layout.holders(db, question.stems)
        self.unknown = [question.typed[stem] for stem, count in holders.items() if not count]
        self.weights = _chosen(holders, Counter(question.stems), passages)
        # Words that nothing holds count against every match, as far as the others count for it.
        share_read = len(self.weights) / max(len(holders) - len(self.unknown), 1) or 1
        missing = len(self.unknown) * share_read * _rarity(0, passages)
        total = self._total = sum(self.weights.values()) + missing or 1
        self.coverage, self.bm25 = np.zeros(passages), np.zeros(documents)
        """The share of the question's weight in each passage, and BM25 of each document."""
        damping = _K1 * (1 - _B + _B * layout.document_lengths)
        postings = self._postings = {stem: layout.holding(db, stem) for stem in self.weights}
        for stem, rows in postings.items():
            self.coverage[rows] += self.weights[stem] / total
            counts = np.bincount(layout.owners[rows], minlength=documents) / 2  # They overlap.
            rarity = _rarity(int(np.count_nonzero(counts)), documents)
            self.bm25 += rarity / total * counts * (_K1 + 1) / (counts + damping)
        self.phrases = np.zeros(documents)
        pairs = {
            pair: min(self.weights[stem] for stem in pair)
            for pair in pairwise(question.stems)
            if set(pair) <= postings.keys()
        }
        for pair in sorted(pairs, key=lambda pair: -pairs[pair])[:_MOST_PHRASES]:
            self.phrases[layout.owners[layout.holding(db, *pair)]] += pairs[pair] / total

    def bm25_of_families(self, layout: Layout) -> dict[str, float]:
        """With all the documents whose keys start alike, up to the slash, taken as one."""
        names, of_passages = layout.families
        sizes = np.fromiter(layout.family_sizes.values(), np.int64)
        damping = _K1 * (1 - _B + _B * sizes * len(names) / max(len(of_passages), 1))
        scores, total = np.zeros(len(names)), 0.0
        for rows in self._postings.values():
            counts = np.bincount(of_passages[rows], minlength=len(names)) / 2
            total += (rarity := _rarity(int(np.count_nonzero(counts)), len(names)))
            scores += rarity * counts * (_K1 + 1) / (counts + damping)
        return dict(zip(names, (scores / (total or 1)).tolist(), strict=True))

    def share_in(self, stems: Iterable[str]) -> float:
        return sum(self.weights.get(stem, 0) for stem in set(stems)) / self._total


class Scored:
    def __init__(
        self,
        layout: Layout,
        question: Question,
        words: Words,
        cosines: Matrix,
        thresholds: Thresholds | None,
    ) -> None:
        """A passage with no vector has a cosine of 0."""
        self._layout, self.words = layout, words
        is_embedded, coverage = cosines != 0, words.coverage
        # The weights were found with the default model, so another's cosines are brought to its.
        ours, theirs = DEFAULT.thresholds, thresholds or DEFAULT.thresholds
        stretch = (1 - ours.search) / max(1 - theirs.search, 0.01)
        measured = ours.search + (cosines - theirs.search) * stretch
        guessed = np.where(coverage > 0, 0.15 + 0.35 * coverage, 0)
        self._cosines = np.where(is_embedded, measured, guessed)
        # Where all is about one thing, everything is near. A few passages cannot tell that.
        self._background = measured[is_embedded].sum() / (np.count_nonzero(is_embedded) + 50)
        density = coverage / (1 - _B_OF_PASSAGES + _B_OF_PASSAGES * layout.passage_lengths)
        in_words = coverage + density / (density.max(initial=0) or 1)
        self._passages = _FOR_MEANING * self._cosines + _FOR_PASSAGE * in_words
        self._dates = _nearness(question.period, layout.days)
        self._scores = (
            self._best_of(self._passages)
            + _FOR_DOCUMENT * words.bm25
            + _FOR_PHRASES * words.phrases
            + _FOR_DATE * self._dates
        )
        self._nearest, self._covered = self._best_of(self._cosines), self._best_of(coverage)
        self._is_found = (self._nearest >= ours.search) | (self._covered >= _ENOUGH_WORDS)
        self._is_found |= self._dates == 1
        self._asks_only_when = bool(question.period) and len(question.stems) <= 1

    def best(
        self, how_many: int, within: str = "", allows: Callable[[str], bool] | None = None
    ) -> list[Match]:
        """Returns the best documents whose keys start with `within`, and that `allows` accepts."""
        found: Rows = np.flatnonzero(self._is_found)
        keys = self._layout.keys
        if within:
            found = found[[keys[row].startswith(within) for row in found.tolist()]]
        if allows is None:
            rows = found[best_rows(self._scores[found], how_many)].tolist()
        else:
            # Best first, and no further than needed, since `allows` may look at a file.
            ranked = found[np.argsort(-self._scores[found])].tolist()
            rows = list(islice((row for row in ranked if allows(keys[row])), how_many))
        return sorted(map(self._match, rows), key=lambda each: (-each.score, each.key))

    def of(self, key: str) -> Match | None:
        return None if (row := self._layout.rows.get(key)) is None else self._match(row)

    def _match(self, row: int) -> Match:
        layout = self._layout
        start = layout.starts[row]
        chunk = layout.chunks[start + self._passages[start : layout.ends[row]].argmax()]
        evidence = (
            self._nearest[row]
            - 0.45 * self._background
            + 0.2 * self._covered[row]
            + 0.15 * self.words.bm25[row]
            + 0.5 * self.words.phrases[row]
            + 0.2 * self._dates[row]
        )
        is_certain = self._covered[row] > 0.99 or (self._asks_only_when and self._dates[row] == 1)
        confidence = max(float(evidence) / _CONFIDENT, float(is_certain))
        return Match(
            layout.keys[row],
            int(chunk),
            float(self._scores[row]),
            float(self._nearest[row]),
            confidence,
        )

    def _best_of(self, passages: Scores) -> Scores:
        return np.maximum.reduceat(passages, self._layout.starts)


def _chosen(holders: Mapping[str, int], repeats: Counter[str], passages: int) -> dict[str, float]:
    """The stems that are searched for, with their weights."""
    weights = {stem: _rarity(count, passages) for stem, count in holders.items() if count}
    budget = max(_FEWEST_POSTINGS, _POSTINGS_PER_PASSAGE * passages)
    chosen: dict[str, float] = {}
    for stem in sorted(weights, key=lambda stem: -weights[stem] * math.sqrt(repeats[stem])):
        budget -= holders[stem]
        if chosen and (budget < 0 or len(chosen) == _MOST_TERMS):
            break
        chosen[stem] = weights[stem]
    return chosen


def _rarity(holders: int, total: int) -> float:
    return math.log(1 + (total - holders + 0.5) / (holders + 0.5))


def _nearness(period: Period | None, days: NDArray[np.int32]) -> Scores:
    """1 inside the period, and fading after it."""
    nearness = np.zeros(len(days))
    for first, last in period.stretches if period else ():
        late = np.clip(days - last.toordinal(), 0, 365)
        inside = np.where(late, 0.8 * 0.5 ** (late / _HALVING_DAYS), 1)
        nearness = np.maximum(nearness, inside * (days >= first.toordinal()))
    return nearness
