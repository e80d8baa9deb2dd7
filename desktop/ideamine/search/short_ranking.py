"""Ranks short texts: FTS5's BM25 over the query's terms, fused with each document's best cosine."""

import json
import math
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from sqlite3 import Connection
from typing import NamedTuple

from ideamine.search.catalog import Thresholds
from ideamine.search.index import IN_LIST
from ideamine.search.query import QueryEmbedding, correct_spelling
from ideamine.search.short_texts import ShortTexts
from ideamine.search.words import idf, query_terms

# Against a weight of 1 for the body.
_TITLE_WEIGHT = 2.0
# Against BM25, which is scaled so that the best document has at most 1.
_COSINE_WEIGHT = 3.0
# Each term costs a lookup, and a pasted text may have thousands.
_MAX_TERMS = 64
# BM25 scores every document that has any term. The commonest terms cost most and say least.
_MAX_POSTINGS = 4_000
# How many of BM25's best documents go on to the fusion.
_MAX_LEXICAL_CANDIDATES = 100
# Whatever its cosine, a document with this coverage is shown; and with the next, it is not weak.
_MIN_COVERAGE_SHOWN = 0.4
_MIN_COVERAGE_STRONG = 0.9


@dataclass(frozen=True)
class Term:
    """A word of a query, with its statistics in the collection."""

    word: str
    pattern: str
    """The word in FTS5's query syntax."""
    document_frequency: int
    idf: float


@dataclass(frozen=True)
class ShortQuery:
    """A query for short texts, after spelling correction."""

    terms: Sequence[Term]
    corrections: dict[str, str]

    @property
    def indexed_terms(self) -> list[Term]:
        """The terms that some document has."""
        return [term for term in self.terms if term.document_frequency]

    @property
    def total_idf(self) -> float:
        return sum(term.idf for term in self.terms)

    @property
    def indexed_share(self) -> float:
        """The share of the query's IDF that is in terms that some document has."""
        indexed_idf = sum(term.idf for term in self.indexed_terms)
        if not indexed_idf:
            return 0.0
        return indexed_idf / self.total_idf


class Lexicon:
    """Runs the lexical search of a collection, and caches its words for spelling correction."""

    def __init__(self, collection: ShortTexts) -> None:
        self._collection = collection
        self._table = f"{collection.name}_terms"
        self._lock = threading.Lock()
        self._generation = ""
        self._last_document = 0
        self._words_by_initial: dict[str, set[str]] = {}

    def read_query(self, db: Connection, text: str, embedding: QueryEmbedding) -> ShortQuery:
        """Looks up the text's terms, and completes or corrects those that no document has."""
        total = self._collection.count(db)

        def look_up(word: str, *, as_prefix: bool = False) -> Term:
            pattern = _pattern(word, as_prefix=as_prefix)
            frequency = self.count_matches(db, pattern)
            return Term(word, pattern, frequency, idf(frequency, total))

        words = list(dict.fromkeys(query_terms(text)))[:_MAX_TERMS]
        terms = []
        corrections = {}
        for word in words:
            term = look_up(word)
            if not term.document_frequency and word == words[-1] and len(word) > 1:
                term = look_up(word, as_prefix=True)  # It may still be being typed.
            if not term.document_frequency:
                correction = correct_spelling(word, _Vocabulary(self, db), embedding)
                if correction:
                    corrections[word] = correction
                    term = look_up(correction)
            terms.append(term)
        return ShortQuery(terms, corrections)

    def bm25(self, db: Connection, query: ShortQuery) -> dict[int, float]:
        """Returns the BM25 scores of the best documents."""
        # The rarest terms first, until the budget is spent. The very rarest is always searched for.
        patterns: list[str] = []
        postings = 0
        for term in sorted(query.indexed_terms, key=lambda term: term.document_frequency):
            postings += term.document_frequency
            if postings > _MAX_POSTINGS and patterns:
                break
            patterns.append(term.pattern)
        if not patterns:
            return {}
        # FTS5 negates BM25, so that an ascending sort puts the best first.
        sql = f"""
            SELECT rowid, -bm25({self._table}, {_TITLE_WEIGHT}, 1) AS score FROM {self._table}(?)
            ORDER BY score DESC, rowid DESC LIMIT {_MAX_LEXICAL_CANDIDATES}
        """
        return dict(db.execute(sql, (" OR ".join(patterns),)).fetchall())

    def coverage(self, db: Connection, query: ShortQuery, documents: list[int]) -> dict[int, float]:
        """Returns the share of the query's IDF that each of these documents has."""
        # The plus makes it one pass over the term's documents, and not a search for each of ours.
        sql = f"SELECT json_group_array(rowid) FROM {self._table}(?) WHERE +rowid {IN_LIST}"
        total_idf = query.total_idf
        listed = json.dumps(documents)
        shares = dict.fromkeys(documents, 0.0)
        for term in query.indexed_terms:
            (matching,) = db.execute(sql, (term.pattern, listed)).fetchone()
            for document in json.loads(matching):
                shares[document] += term.idf / total_idf
        return shares

    def count_matches(self, db: Connection, pattern: str) -> int:
        """Returns how many documents match an FTS5 pattern."""
        return int(db.execute(f"SELECT count(*) FROM {self._table}(?)", (pattern,)).fetchone()[0])

    def words_starting_with(self, db: Connection, letter: str) -> list[str]:
        """Returns the collection's words as they are written, which FTS5 has only as stems."""
        with self._lock:
            self._cache_new_words(db)
            return list(self._words_by_initial.get(letter, ()))

    def _cache_new_words(self, db: Connection) -> None:
        generation = self._collection.generation(db)
        if generation != self._generation:
            self._generation = generation
            self._last_document = 0
            self._words_by_initial = {}
        # A changed document gets a new id, so only higher ids can bring new words.
        sql = f"SELECT id, terms FROM {self._collection.name}_documents WHERE id > ? ORDER BY id"
        words: set[str] = set()
        for document, text in db.execute(sql, (self._last_document,)):
            self._last_document = document
            words.update(text.split())
        for word in filter(str.isalpha, words):
            self._words_by_initial.setdefault(word[0], set()).add(word)


@dataclass(frozen=True)
class Evidence:
    """What each kind of search has found, by document id."""

    bm25: Mapping[int, float]
    bm25_weight: float
    """From 0 to 1. It is low when the query's informative words are in no document."""
    coverage: Mapping[int, float]
    """The share of the query's words that a document has, weighted by IDF."""
    cosines: Mapping[int, float]
    """Of each document's best chunk."""
    exact_matches: Sequence[int]
    """These contain every word of the query letter for letter, and so are always shown."""


class RankedDocument(NamedTuple):
    document: int
    score: float
    is_weak: bool


def rank(
    evidence: Evidence, thresholds: Thresholds | None, max_inexact: int, limit: int | None
) -> tuple[list[RankedDocument], int]:
    """Returns the best matches, the weak ones last, and how many matches there are in all.

    `thresholds` is None if the search was lexical only.
    """
    scale = evidence.bm25_weight / (max(evidence.bm25.values(), default=0) or 1)
    scores = {document: score * scale for document, score in evidence.bm25.items()}
    for document, cosine in evidence.cosines.items():
        scores[document] = scores.get(document, 0) + _COSINE_WEIGHT * cosine

    if thresholds:
        min_cosine_shown = thresholds.search
        min_cosine_strong = thresholds.strong
    else:
        # Any shared word is the best that there is, but only coverage can make a match strong.
        min_cosine_shown = -1
        min_cosine_strong = math.inf
    exact = set(evidence.exact_matches)
    ranked = []
    inexact_count = 0
    # Of equal scores, the newer document comes first.
    for document in sorted(scores, key=lambda document: (-scores[document], -document)):
        cosine = evidence.cosines.get(document, -1)
        coverage = evidence.coverage.get(document, 0)
        is_shown = cosine >= min_cosine_shown or coverage >= _MIN_COVERAGE_SHOWN
        if document in exact:
            ranked.append(RankedDocument(document, scores[document], is_weak=False))
        elif is_shown and inexact_count < max_inexact:
            inexact_count += 1
            is_weak = cosine < min_cosine_strong and coverage < _MIN_COVERAGE_STRONG
            ranked.append(RankedDocument(document, scores[document], is_weak))

    # An exact match may have no score, as when the query is only a part of one of its words.
    unscored = [document for document in evidence.exact_matches if document not in scores]
    total = len(ranked) + len(unscored)
    ranked += [RankedDocument(document, 0, is_weak=False) for document in unscored[:limit]]
    return sorted(ranked, key=lambda match: match.is_weak)[:limit], total


@dataclass(frozen=True)
class _Vocabulary:
    """A lexicon's words in one read of the index."""

    lexicon: Lexicon
    db: Connection

    def words_starting_with(self, letter: str) -> list[str]:
        return self.lexicon.words_starting_with(self.db, letter)

    def document_frequency(self, word: str) -> int:
        return self.lexicon.count_matches(self.db, _pattern(word))


def _pattern(word: str, *, as_prefix: bool = False) -> str:
    # A term is only letters and digits, so between quotes it can be no syntax.
    return f'"{word}"*' if as_prefix else f'"{word}"'
