"""Ranks long texts: scores every passage and document by its cosine, its terms and its date."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice, pairwise, repeat
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ideamine.base.dates import Period
from ideamine.search import weights
from ideamine.search.catalog import DEFAULT, Thresholds
from ideamine.search.layout import Layout
from ideamine.search.long_query import LongQuery
from ideamine.search.vectors import Matrix, Rows, best_rows
from ideamine.search.words import idf

Scores = NDArray[np.float64]

# BM25's usual constants: how soon repeats of a term stop counting, and how much length counts.
_K1 = 1.2
_B = 0.75
# The same as `_B`, for the length of a passage.
_PASSAGE_B = 0.3

# People write of things a few days after they happened, so a date's score decays after the period.
_DATE_SCORE_JUST_AFTER = 0.8
_DATE_HALF_LIFE_DAYS = 5

# Reading the passages of a term is most of a search. The commonest cost most and say least.
_MAX_TERMS = 14
_MAX_PHRASES = 6
# A search may read this many postings for each passage of the collection, or else the minimum.
_POSTINGS_PER_PASSAGE = 0.4
_MIN_POSTINGS_BUDGET = 8_000

# Whatever its cosine, a document matches if one passage has this share of the query's IDF.
_MIN_COVERAGE = 0.2
# The mean cosine counts this many more passages at 0, since a few cannot tell what is usual.
_BACKGROUND_PRIOR = 50
# So that one long document does not take all of the reranker's time.
_MAX_RERANKED_OF_A_DOCUMENT = 3


@dataclass(frozen=True)
class Match:
    """A document's result for a query."""

    key: str
    chunk: int
    """Its best passage."""
    score: float
    cosine: float
    """On the default model's scale, or estimated from the terms if there is no vector."""
    confidence: float
    """Unlike the score, it can be compared between queries. From 1 up, the match is not weak."""


class _Offer(NamedTuple):
    """One of a match's best passages, which the reranker may be given."""

    key: str
    chunk: int
    own: float
    """The passage's score."""
    rest: float
    """The rest of the match's score."""


class LexicalScores:
    """The lexical evidence of one query, for every passage and document."""

    def __init__(self, db: Connection, layout: Layout, query: LongQuery, by_family: bool) -> None:
        """With `by_family`, a document gets the BM25 of its whole family."""
        passage_count = len(layout.chunks)
        frequencies = layout.passage_frequencies(db, query.stems)
        self.unknown_words = [
            query.word_by_stem[stem] for stem, frequency in frequencies.items() if not frequency
        ]
        selected = _select_stems(frequencies, Counter(query.stems), passage_count)
        self._postings = {stem: layout.passages_with(db, stem) for stem in selected}
        self._in_documents = {
            stem: _term_statistics(layout.documents[rows], len(layout.keys))
            for stem, rows in self._postings.items()
        }
        # One long text that repeats a word, such as a pasted log, must not make it look common.
        self.weights = {stem: max(selected[stem], self._in_documents[stem][1]) for stem in selected}
        """The IDF of each stem that is searched for, among passages or among documents."""

        # Unknown words count against every match, as far as the known ones count for it.
        known_count = len(frequencies) - len(self.unknown_words)
        searched_share = len(self.weights) / known_count if known_count else 1
        unknown_weight = len(self.unknown_words) * searched_share * idf(0, passage_count)
        self._total_weight = (sum(self.weights.values()) + unknown_weight) or 1

        self.coverage = np.zeros(passage_count)
        """The share of the query's weight that each passage has."""
        for stem, rows in self._postings.items():
            self.coverage[rows] += self.weights[stem] / self._total_weight
        self.bm25 = self._family_bm25(layout) if by_family else self._document_bm25(layout)
        self.phrases = self._phrase_scores(db, layout, query)

    def coverage_of(self, stems: Iterable[str]) -> float:
        """Returns the share of the query's weight that is among these stems."""
        return sum(self.weights.get(stem, 0) for stem in set(stems)) / self._total_weight

    def _document_bm25(self, layout: Layout) -> Scores:
        scores = np.zeros(len(layout.keys))
        damping = _K1 * (1 - _B + _B * layout.document_lengths)
        for counts, weight in self._in_documents.values():
            scores += weight / self._total_weight * counts * (_K1 + 1) / (counts + damping)
        return scores

    def _family_bm25(self, layout: Layout) -> Scores:
        families = layout.families
        sizes = np.bincount(families)
        damping = _K1 * (1 - _B + _B * sizes * len(sizes) / max(len(families), 1))
        scores = np.zeros(len(sizes))
        total_weight = 0.0
        for rows in self._postings.values():
            counts, weight = _term_statistics(families[rows], len(sizes))
            total_weight += weight
            scores += weight * counts * (_K1 + 1) / (counts + damping)
        by_document: Scores = scores[families[layout.starts]]
        return by_document / (total_weight or 1)

    def _phrase_scores(self, db: Connection, layout: Layout, query: LongQuery) -> Scores:
        """Scores each document by the query's neighbouring stems that it also has side by side."""
        # A pair weighs as much as its commoner stem.
        pair_weights = {
            (first, second): min(self.weights[first], self.weights[second])
            for first, second in pairwise(query.stems)
            if first in self.weights and second in self.weights
        }
        scores = np.zeros(len(layout.keys))
        for pair in sorted(pair_weights, key=lambda pair: -pair_weights[pair])[:_MAX_PHRASES]:
            documents = layout.documents[layout.passages_with(db, *pair)]
            scores[documents] += pair_weights[pair] / self._total_weight
        return scores


class Ranking:
    """The fused scores of all documents of a collection for one query."""

    def __init__(
        self,
        layout: Layout,
        query: LongQuery,
        lexical: LexicalScores,
        cosines: Matrix,
        thresholds: Thresholds | None,
    ) -> None:
        """`cosines` has one for each passage, which is 0 if the passage has no vector."""
        self._layout = layout
        self._is_question = query.is_question
        self.lexical = lexical
        self._weights = fitted = weights.FITTED
        coverage = lexical.coverage

        # Semantic evidence. A passage with no vector gets a cosine estimated from its terms.
        is_embedded = cosines != 0
        measured = _on_default_scale(cosines, thresholds or DEFAULT.thresholds)
        estimated = np.where(coverage > 0, 0.15 + 0.35 * coverage, 0)
        passage_cosines = np.where(is_embedded, measured, estimated)
        embedded_count = np.count_nonzero(is_embedded)
        background = measured[is_embedded].sum() / (embedded_count + _BACKGROUND_PRIOR)

        # Passages. Of two with the same terms, the shorter is the better.
        density = coverage / (1 - _PASSAGE_B + _PASSAGE_B * layout.passage_lengths)
        self._passage_scores = weights.COSINE * passage_cosines + fitted.terms * density

        # Documents: the best passage, and what only the whole can show.
        date_scores = _date_scores(query.period, layout.days)
        self._scores = (
            self._max_by_document(self._passage_scores)
            + fitted.bm25 * lexical.bm25
            + fitted.phrases * lexical.phrases
            + fitted.date * date_scores
        )
        self._best_cosines = self._max_by_document(passage_cosines)
        best_coverage = self._max_by_document(coverage)
        self._is_match = (
            (self._best_cosines >= DEFAULT.thresholds.search)
            | (best_coverage >= _MIN_COVERAGE)
            | (date_scores == 1)
        )

        # Confidence. A match is never weak if it has every term, or is all that a date asks for.
        self._evidence = (
            self._best_cosines
            + fitted.sure_background * background
            + fitted.sure_coverage * best_coverage
            + fitted.sure_phrases * lexical.phrases
            + fitted.sure_date * date_scores
        )
        is_date_query = bool(query.period) and len(query.stems) <= 1  # "What happened last May?"
        self._is_certain = (best_coverage > 0.99) | (is_date_query & (date_scores == 1))

    def has_confidence(self, confidence: float) -> bool:
        """Returns whether any document has at least this, which is quicker than to list them."""
        if not len(self._evidence):
            return False
        rows = (self._evidence.argmax(), self._is_certain.argmax())
        return any(self._confidence(int(row)) >= confidence for row in rows)

    def best(
        self, limit: int, prefix: str = "", allows: Callable[[str], bool] | None = None
    ) -> list[Match]:
        """Returns the best matches whose keys start with `prefix`, and that `allows` accepts."""
        matching: Rows = np.flatnonzero(self._is_match)
        keys = self._layout.keys
        if prefix:
            matching = matching[[keys[row].startswith(prefix) for row in matching.tolist()]]
        if allows is None:
            rows = matching[best_rows(self._scores[matching], limit)].tolist()
        else:
            # Best first, and no further than needed, since `allows` may look at a file.
            ranked = matching[np.argsort(-self._scores[matching])].tolist()
            rows = list(islice((row for row in ranked if allows(keys[row])), limit))
        return sorted(map(self._match, rows), key=lambda match: (-match.score, match.key))

    def match_for(self, key: str) -> Match | None:
        """Returns a document's result, however poor, or None if it is not indexed."""
        row = self._layout.row_by_key.get(key)
        if row is None:
            return None
        return self._match(row)

    def rerank(
        self, matches: Sequence[Match], rate: Callable[[list[int]], list[float]], limit: int
    ) -> list[Match]:
        """Returns the matches in the same order, scored again with the reranker's ratings.

        `rate` gives the logits of chunks, and is asked about `limit` of them. A passage that it is
        not asked about counts as the worst that it has rated.
        """
        offers = [offer for match in matches for offer in self._offers(match)]
        offers.sort(key=lambda offer: -offer.rest - offer.own)
        logits = rate([offer.chunk for offer in offers[:limit]])
        lowest_logit = min(logits)
        lowest_score = min(offer.own for offer in offers[:limit])

        best: dict[str, tuple[float, int, float]] = {}
        for offer, logit in zip(offers, chain(logits, repeat(lowest_logit)), strict=False):
            if self._is_question:
                own = lowest_score + self._weights.question_logit * (logit - lowest_logit)
            else:
                own = offer.own + self._weights.logit * (logit - lowest_logit)
            if offer.key not in best or offer.rest + own > best[offer.key][0]:
                best[offer.key] = offer.rest + own, offer.chunk, logit

        def rescored(match: Match) -> Match:
            score, chunk, logit = best[match.key]
            confidence = match.confidence
            if self._is_question:  # It rates a good match of keywords low if the words differ.
                confidence = self._confidence(self._layout.row_by_key[match.key], logit)
            return replace(match, chunk=chunk, score=score, confidence=confidence)

        return list(map(rescored, matches))

    def _offers(self, match: Match) -> list[_Offer]:
        layout = self._layout
        row = layout.row_by_key[match.key]
        passages = slice(layout.starts[row], layout.ends[row])
        scores, chunks = self._passage_scores[passages], layout.chunks[passages]
        rest = match.score - float(scores.max())
        return [
            _Offer(match.key, int(chunks[each]), float(scores[each]), rest)
            for each in best_rows(scores, _MAX_RERANKED_OF_A_DOCUMENT)
        ]

    def _match(self, row: int) -> Match:
        layout = self._layout
        start = layout.starts[row]
        best_passage = start + self._passage_scores[start : layout.ends[row]].argmax()
        return Match(
            key=layout.keys[row],
            chunk=int(layout.chunks[best_passage]),
            score=float(self._scores[row]),
            cosine=float(self._best_cosines[row]),
            confidence=self._confidence(row),
        )

    def _confidence(self, row: int, logit: float = 0) -> float:
        evidence = float(self._evidence[row]) + self._weights.sure_logit * logit
        return max(evidence / self._weights.threshold, float(self._is_certain[row]))

    def _max_by_document(self, passage_values: Scores) -> Scores:
        return np.maximum.reduceat(passage_values, self._layout.starts)


def _select_stems(
    frequencies: Mapping[str, int], repeats: Counter[str], passage_count: int
) -> dict[str, float]:
    """Returns the IDF of the most informative stems, as many as the budget of postings allows."""
    idfs = {
        stem: idf(frequency, passage_count) for stem, frequency in frequencies.items() if frequency
    }
    budget = max(_MIN_POSTINGS_BUDGET, _POSTINGS_PER_PASSAGE * passage_count)
    selected: dict[str, float] = {}
    for stem in sorted(idfs, key=lambda stem: -idfs[stem] * math.sqrt(repeats[stem])):
        budget -= frequencies[stem]
        if selected and (budget < 0 or len(selected) == _MAX_TERMS):
            break
        selected[stem] = idfs[stem]
    return selected


def _term_statistics(documents: Rows, document_count: int) -> tuple[Scores, float]:
    """Returns a stem's frequency in each document and its IDF, given its passages' documents."""
    # Passages overlap by half, so most occurrences are in two.
    counts = np.bincount(documents, minlength=document_count) / 2
    return counts, idf(int(np.count_nonzero(counts)), document_count)


def _on_default_scale(cosines: Matrix, thresholds: Thresholds) -> Scores:
    """Maps a model's cosines to those of the default model, with which the weights were fitted."""
    default_threshold = DEFAULT.thresholds.search
    stretch = (1 - default_threshold) / max(1 - thresholds.search, 0.01)
    return default_threshold + (cosines - thresholds.search) * stretch


def _date_scores(period: Period | None, days: NDArray[np.int32]) -> Scores:
    """Returns 0 for each day before the period, 1 inside it, and a decaying score after it."""
    scores = np.zeros(len(days))
    if not period:
        return scores
    for first, last in period.ranges:
        days_late = np.clip(days - last.toordinal(), 0, 365)
        decayed = _DATE_SCORE_JUST_AFTER * 0.5 ** (days_late / _DATE_HALF_LIFE_DAYS)
        has_begun = days >= first.toordinal()
        scores = np.maximum(scores, np.where(days_late, decayed, 1) * has_begun)
    return scores
