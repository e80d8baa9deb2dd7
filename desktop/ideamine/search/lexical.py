"""Ranking by words: BM25 over the terms of a query, after mending those that nothing holds."""

import json
import math
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from sqlite3 import Connection

from ideamine.search.index import IN_LIST
from ideamine.search.short_texts import ShortTexts
from ideamine.search.words import may_be_misspelt, nearest_spellings, query_terms

_TITLE_WEIGHT = 2.0
_MOST_TERMS = 64
# BM25 scores every document that holds any term. The commonest terms cost most and tell least.
_MOST_POSTINGS = 4_000
_FEWEST_TERMS = 1
_CANDIDATES = 100


@dataclass(frozen=True)
class Term:
    word: str
    documents: int
    """How many hold it."""
    weight: float
    is_prefix: bool = False

    @property
    def pattern(self) -> str:
        # A term is only letters and digits, so between quotes it can be no syntax.
        return f'"{self.word}"*' if self.is_prefix else f'"{self.word}"'


@dataclass(frozen=True)
class Query:
    terms: Sequence[Term]
    corrections: dict[str, str]

    @property
    def known_share(self) -> float:
        """Of its weight, how much is in words that any document has."""
        known = sum(term.weight for term in self.terms if term.documents)
        return known / sum(term.weight for term in self.terms) if known else 0.0


class Lexicon:
    """What a process knows of a collection's words."""

    def __init__(self, collection: ShortTexts) -> None:
        self._collection = collection
        self._table = f"{collection.name}_terms"
        self._lock = threading.Lock()
        self._generation = ""
        self._last_document = 0
        self._by_initial: dict[str, set[str]] = {}

    def read(self, db: Connection, text: str, is_known_word: Callable[[str], bool]) -> Query:
        """A word that the language has is not mended, or "money" would find "monkey"."""
        name = self._collection.name
        (total,) = db.execute(f"SELECT count(*) FROM {name}_documents").fetchone()

        def term(word: str, *, is_prefix: bool = False) -> Term:
            pattern = Term(word, 0, 0, is_prefix).pattern
            (holders,) = db.execute(f"SELECT count(*) FROM {self._table}(?)", (pattern,)).fetchone()
            rarity = math.log(1 + (total - holders + 0.5) / (holders + 0.5))
            return Term(word, holders, rarity, is_prefix)

        words = list(dict.fromkeys(query_terms(text)))[:_MOST_TERMS]
        found, corrections = [], {}
        for word in words:
            best = term(word)
            if not best.documents and word == words[-1] and len(word) > 1:
                best = term(word, is_prefix=True)  # It may still be being typed.
            if not best.documents and may_be_misspelt(word) and not is_known_word(word):
                spellings = map(term, self._spellings(db, word))
                best = max([best, *spellings], key=lambda each: each.documents)
            if best.word != word:
                corrections[word] = best.word
            found.append(best)
        return Query(found, corrections)

    def scores(self, db: Connection, query: Query) -> dict[int, float]:
        """BM25 of the best documents."""
        patterns: list[str] = []
        postings = 0
        for term in sorted((t for t in query.terms if t.documents), key=lambda t: t.documents):
            postings += term.documents
            if postings > _MOST_POSTINGS and len(patterns) >= _FEWEST_TERMS:
                break
            patterns.append(term.pattern)
        if not patterns:
            return {}
        ranked = f"""
            SELECT rowid, -bm25({self._table}, {_TITLE_WEIGHT}, 1) AS score FROM {self._table}(?)
            ORDER BY score DESC, rowid DESC LIMIT {_CANDIDATES}
        """
        return dict(db.execute(ranked, (" OR ".join(patterns),)).fetchall())

    def coverage(self, db: Connection, query: Query, documents: list[int]) -> dict[int, float]:
        """The share of the query's weight that each document holds."""
        # The plus makes it one pass over the term's documents, and not a search for each of ours.
        holders = f"SELECT json_group_array(rowid) FROM {self._table}(?) WHERE +rowid {IN_LIST}"
        total, listed = sum(term.weight for term in query.terms), json.dumps(documents)
        shares = dict.fromkeys(documents, 0.0)
        for term in filter(lambda term: term.documents, query.terms):
            for document in json.loads(db.execute(holders, (term.pattern, listed)).fetchone()[0]):
                shares[document] += term.weight / total
        return shares

    def _spellings(self, db: Connection, word: str) -> list[str]:
        """The collection's words that are the fewest slips away."""
        with self._lock:
            self._learn_new_words(db)
            # The first letter is seldom wrong, unless it changed places with the second.
            known = [w for initial in set(word[:2]) for w in self._by_initial.get(initial, ())]
        return nearest_spellings(word, known)

    def _learn_new_words(self, db: Connection) -> None:
        if (generation := self._collection.generation(db)) != self._generation:
            self._generation, self._last_document, self._by_initial = generation, 0, {}
        query = f"SELECT id, terms FROM {self._collection.name}_documents WHERE id > ? ORDER BY id"
        words: set[str] = set()
        for document, text in db.execute(query, (self._last_document,)):
            self._last_document = document
            words.update(text.split())
        for word in filter(str.isalpha, words):
            self._by_initial.setdefault(word[0], set()).add(word)
