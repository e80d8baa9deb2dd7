"""Searches short texts lexically and semantically, and finds their near duplicates."""

import threading
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from sqlite3 import Connection
from typing import TYPE_CHECKING

from ideamine.base.errors import EmbedderUnavailable
from ideamine.search.embedder import Embedder, LoadedModel
from ideamine.search.query import QueryEmbedding, apply_corrections
from ideamine.search.searcher import Searcher
from ideamine.search.short_ranking import Evidence, Lexicon, rank
from ideamine.search.short_texts import ShortTexts

if TYPE_CHECKING:
    from ideamine.search.vectors import Matrix

# How long a capture waits for its embedding before it goes without.
_CAPTURE_SECONDS = 0.1
# How many of the nearest chunks bring their documents into the fusion.
_MAX_SEMANTIC_CANDIDATES = 200
# How many near documents are reported for a new text.
_MAX_NEAR_DOCUMENTS = 6

Margins = dict[str, float]
"""By key and the nearest first, how far a cosine is above the model's threshold for a duplicate."""


@dataclass(frozen=True)
class Hit:
    key: str
    score: float
    is_weak: bool


@dataclass(frozen=True)
class SearchResult:
    """The result of a search."""

    hits: list[Hit]
    total: int
    """How many matches there are, those beyond the limit included."""
    corrections: dict[str, str]
    notice: str | None
    """Why semantic search was left out, or did not cover every document."""


class ShortSearcher(Searcher):
    """Searches a collection of short texts."""

    collection: ShortTexts

    def __init__(self, collection: ShortTexts, embedder: Embedder) -> None:
        super().__init__(collection, embedder)
        self._lexicon = Lexicon(collection)
        # The model, key and vector of the latest new texts, which may not be in the index yet.
        self._recently_compared: deque[tuple[str, str, Matrix]] = deque(maxlen=16)

    def search(self, text: str, *, limit: int | None, max_inexact: int) -> SearchResult:
        """Finds every document that contains the text's words, and `max_inexact` similar ones."""
        embedding = QueryEmbedding(self.embedder, text)
        with self.collection.index.read() as db:
            query = self._lexicon.read_query(db, text, embedding)
            embedding.start([apply_corrections(text, query.corrections)])

            # The lexical search runs while the model works.
            bm25 = self._lexicon.bm25(db, query)
            exact_matches = self.collection.exact_matches(db, text)
            cosines, notice = embedding.try_semantic(
                lambda loaded: self._cosines(db, loaded, embedding.vector(), also=list(bm25))
            )
            thresholds = None
            if embedding.loaded and cosines is not None:
                thresholds = embedding.loaded.model.thresholds
                notice = self.backlog_notice(db)

            coverage = self._lexicon.coverage(db, query, list(bm25))
            evidence = Evidence(bm25, query.indexed_share, coverage, cosines or {}, exact_matches)
            ranked, total = rank(evidence, thresholds, max_inexact, limit)
            keys = self.collection.keys(db, [match.document for match in ranked])
        # The vectors in memory are shared, and may be newer than this read of the index.
        hits = [
            Hit(keys[match.document], match.score, match.is_weak)
            for match in ranked
            if match.document in keys
        ]
        return SearchResult(hits, total, query.corrections, notice)

    def start_comparing(self, texts: Mapping[str, str]) -> Callable[[], dict[str, Margins]]:
        """Starts to embed new texts, and returns a function that gives the documents near each.

        The caller does its other work in between, so that this adds next to no time. `texts` is
        by key, and a text that will be no document has the empty key.
        """
        loaded = self.embedder.load_if_quick()
        if not loaded:
            return dict
        readable = {key: text for key, text in texts.items() if loaded.model.can_read(text)}
        if not readable:
            return dict
        inputs = [loaded.model.document_prefix + text for text in readable.values()]
        has_answered = threading.Event()

        def compare() -> dict[str, Margins]:
            try:
                # Straight to the backend: a server too slow for a capture may do for a search.
                vectors = loaded.backend.embed(inputs, _CAPTURE_SECONDS)
            finally:
                has_answered.set()
            return {
                key: self._margins(key, vector, loaded)
                for key, vector in zip(readable, vectors, strict=True)
            }

        comparison = self.embedder.pool.submit(compare)

        def finish() -> dict[str, Margins]:
            try:
                if not has_answered.wait(_CAPTURE_SECONDS):
                    raise TimeoutError
                return comparison.result()
            except (EmbedderUnavailable, TimeoutError):
                if loaded.model.url:
                    self.embedder.mark_slow()
                return {}

        return finish

    def related(self, key: str, text: str, limit: int) -> dict[str, float]:
        """Returns the documents nearest to a stored one, by key with their cosines.

        It uses the stored vectors, so the model is not loaded.
        """
        with suppress(EmbedderUnavailable), self.collection.index.read() as db:
            model = self.embedder.chosen()
            if not model.can_read(text):
                return {}
            snapshot = self.vectors.snapshot(db, model.identity)
            if not snapshot:
                return {}
            vector = self.vectors.for_document(db, key)
            if vector is None:
                return {}
            rows = snapshot.document_rows()
            cosines = snapshot.cosines(vector)[rows]
            best = (-cosines).argsort()[: limit + 1]  # One of them is the document itself.
            documents = snapshot.documents[rows[best]].tolist()
            nearest = dict(zip(documents, cosines[best].tolist(), strict=True))
            by_key = self._by_key(db, nearest, min_cosine=model.thresholds.strong)
            by_key.pop(key, None)
            return dict(list(by_key.items())[:limit])
        return {}

    def _margins(self, key: str, vector: "Matrix", loaded: LoadedModel) -> Margins:
        """Compares a new text with the index, and with the new texts just before it."""
        model = loaded.model
        cosines = {}
        # A copy, since another thread may append.
        for identity, other_key, other_vector in list(self._recently_compared):
            if identity == model.identity and len(other_vector) == len(vector):
                cosines[other_key] = float(vector @ other_vector)
        if key:
            self._recently_compared.append((model.identity, key, vector))
        with suppress(EmbedderUnavailable), self.collection.index.read() as db:
            snapshot = self.require_snapshot(db, loaded)
            snapshot.check_dimensions(vector)
            nearest = snapshot.nearest_documents(vector)
            cosines |= self._by_key(db, nearest, min_cosine=model.thresholds.strong)
        others = sorted(cosines.keys() - {key}, key=lambda other: -cosines[other])
        threshold = model.thresholds.duplicate
        return {other: cosines[other] - threshold for other in others[:_MAX_NEAR_DOCUMENTS]}

    def _cosines(
        self, db: Connection, loaded: LoadedModel, vector: "Matrix", also: list[int]
    ) -> dict[int, float]:
        """Returns the best chunk's cosine for the nearest documents, and for those in `also`."""
        snapshot = self.require_snapshot(db, loaded)
        snapshot.check_dimensions(vector)
        return snapshot.best_cosine_by_document(vector, _MAX_SEMANTIC_CANDIDATES, also)

    def _by_key(
        self, db: Connection, cosines: dict[int, float], *, min_cosine: float
    ) -> dict[str, float]:
        """Returns the cosines that are high enough, by key in place of document id."""
        near = [document for document, cosine in cosines.items() if cosine >= min_cosine]
        if not near:
            return {}
        keys = self.collection.keys(db, near)
        return {keys[document]: cosines[document] for document in near if document in keys}
