"""Searches short texts by words and by meaning, and tells which say the same."""

from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from sqlite3 import Connection
from typing import TYPE_CHECKING

from ideamine.base.errors import EmbedderUnavailable
from ideamine.search.embedder import Embedder, Loaded
from ideamine.search.lexical import Lexicon
from ideamine.search.ranking import Evidence, rank
from ideamine.search.searcher import QUERY_SECONDS, Searcher
from ideamine.search.short_texts import ShortTexts
from ideamine.search.words import mended

if TYPE_CHECKING:
    from ideamine.search.vectors import Matrix, Snapshot

_CAPTURE_SECONDS = 0.1
_NEAREST_CHUNKS = 200
_MOST_ALIKE = 6

Margins = dict[str, float]
"""By key and the nearest first, how far a cosine is above the model's threshold for a duplicate."""


@dataclass(frozen=True)
class Hit:
    key: str
    score: float
    is_weak: bool


@dataclass(frozen=True)
class Found:
    hits: list[Hit]
    total: int
    corrections: dict[str, str]
    notice: str | None
    """Why meaning took no part, or not its full part."""


class ShortSearcher(Searcher):
    collection: ShortTexts

    def __init__(self, collection: ShortTexts, meaning: Embedder) -> None:
        super().__init__(collection, meaning)
        self._lexicon = Lexicon(collection)
        # These may not have their vectors in the index yet.
        self._just_compared: deque[tuple[str, str, Matrix]] = deque(maxlen=16)

    def search(self, text: str, *, limit: int | None, most_inexact: int) -> Found:
        thresholds, cosines = None, {}
        loaded, notice = self.embedder.for_query(text)
        with self.collection.index.read() as db:
            query = self._lexicon.read(
                db, text, loaded.embedder.knows if loaded else lambda _: False
            )
            if loaded:
                asked = [loaded.model.query_prefix + mended(text, query.corrections)]
                embedding = self.embedder.helper.submit(
                    self.embedder.embed, loaded, asked, seconds=QUERY_SECONDS
                )
            words, exact = self._lexicon.scores(db, query), self.collection.holding(db, text)
            try:
                if loaded:
                    cosines = self._cosines(db, loaded, embedding.result()[0], list(words))
                    thresholds, notice = loaded.model.thresholds, self.backlog_notice(db)
            except EmbedderUnavailable as reason:
                notice = f"Searched by words only. {reason}"
            coverage = self._lexicon.coverage(db, query, list(words))
            evidence = Evidence(words, query.known_share, coverage, cosines, exact)
            ranked, total = rank(evidence, thresholds, most_inexact, limit)
            keys = self.collection.keys(db, [each.document for each in ranked])
        hits = [
            Hit(keys[each.document], each.score, each.is_weak)
            for each in ranked
            if each.document in keys
        ]
        return Found(hits, total, query.corrections, notice)

    def start_comparing(self, texts: Mapping[str, str]) -> Callable[[], dict[str, Margins]]:
        """For new texts by key. The result gives the documents that are near each.

        The caller does its other work in between, so that this adds next to no time. A text that
        will be no document has the empty key.
        """
        if not (loaded := self.embedder.if_quick()):
            return dict
        if not (texts := {key: text for key, text in texts.items() if loaded.model.can_read(text)}):
            return dict
        prefixed = [loaded.model.document_prefix + text for text in texts.values()]
        embedding = self.embedder.helper.submit(loaded.embedder.embed, prefixed, _CAPTURE_SECONDS)

        def finish() -> dict[str, Margins]:
            try:
                matrix = embedding.result(_CAPTURE_SECONDS)
                return {
                    key: self._near(key, v, loaded) for key, v in zip(texts, matrix, strict=True)
                }
            except (EmbedderUnavailable, TimeoutError):
                if loaded.model.url:
                    self.embedder.note_slowness()
                return {}

        return finish

    def _near(self, key: str, vector: "Matrix", loaded: Loaded) -> Margins:
        identity, thresholds = loaded.model.identity, loaded.model.thresholds
        cosines = {
            other: float(vector @ earlier)
            for of_model, other, earlier in list(self._just_compared)
            if of_model == identity and len(earlier) == len(vector)
        }
        if key:
            self._just_compared.append((identity, key, vector))
        with suppress(EmbedderUnavailable), self.collection.index.read() as db:
            closest = self._snapshot_for(db, loaded, vector).closest(vector)
            cosines |= self._above(db, closest, thresholds.strong)
        nearest = sorted(cosines.keys() - {key}, key=lambda other: -cosines[other])[:_MOST_ALIKE]
        return {other: cosines[other] - thresholds.duplicate for other in nearest}

    def related(self, key: str, text: str, how_many: int) -> dict[str, float]:
        """By key, the nearest documents with their cosines. It needs only their vectors."""
        with suppress(EmbedderUnavailable), self.collection.index.read() as db:
            model = self.embedder.chosen()
            snapshot = model.can_read(text) and self.vectors.snapshot(db, model.identity)
            if snapshot and (vector := self.vectors.of_document(db, key)) is not None:
                rows = snapshot.firsts()
                cosines = snapshot.cosines(vector)[rows]
                best = (-cosines).argsort()[: how_many + 1]
                nearest = zip(
                    snapshot.documents[rows[best]].tolist(), cosines[best].tolist(), strict=True
                )
                found = self._above(db, dict(nearest), model.thresholds.strong)
                return dict([pair for pair in found.items() if pair[0] != key][:how_many])
        return {}

    def _snapshot_for(self, db: Connection, loaded: Loaded, matrix: "Matrix") -> "Snapshot":
        from ideamine.search.vectors import check_size

        if not (snapshot := self.vectors.snapshot(db, loaded.model.identity)):
            raise EmbedderUnavailable("Nothing is embedded yet.")
        check_size(matrix, snapshot.quantized.shape[1])
        return snapshot

    def _cosines(
        self, db: Connection, loaded: Loaded, vector: "Matrix", also: list[int]
    ) -> dict[int, float]:
        """Of the nearest documents and of those in `also`, each by its best chunk."""
        import numpy as np

        from ideamine.search.vectors import best_rows

        snapshot = self._snapshot_for(db, loaded, vector)
        cosines = snapshot.cosines(vector)
        is_wanted = np.isin(snapshot.documents, also)
        is_wanted[best_rows(cosines, _NEAREST_CHUNKS)] = True
        rows = np.flatnonzero(is_wanted & (snapshot.scales > 0))
        rows = rows[cosines[rows].argsort()]
        return dict(zip(snapshot.documents[rows].tolist(), cosines[rows].tolist(), strict=True))

    def _above(self, db: Connection, cosines: dict[int, float], least: float) -> dict[str, float]:
        near = [document for document, cosine in cosines.items() if cosine >= least]
        keys = self.collection.keys(db, near) if near else {}
        return {keys[document]: cosines[document] for document in near if document in keys}
