"""Searches long texts lexically, semantically and by date.

Every command creates the searchers, so the modules that need numpy are imported at first use.
"""

from contextlib import suppress
from functools import cached_property
from sqlite3 import Connection
from typing import TYPE_CHECKING

from ideamine.base.errors import EmbedderUnavailable
from ideamine.search.embedder import Embedder, LoadedModel
from ideamine.search.long_query import LongQuery
from ideamine.search.long_texts import LongTexts
from ideamine.search.searcher import Searcher

if TYPE_CHECKING:
    from ideamine.search.layout import Layout
    from ideamine.search.long_ranking import LexicalScores, Match, Ranking
    from ideamine.search.neighbours import SimilarDocuments
    from ideamine.search.vectors import Matrix

# Where most cosines are only estimated, this many of the lexically best passages get exact ones.
_MAX_LEXICAL_RESCORED = 200


class LongSearcher(Searcher):
    """Searches a collection of long texts."""

    collection: LongTexts

    def __init__(self, collection: LongTexts, embedder: Embedder) -> None:
        super().__init__(collection, embedder)
        self._layout: Layout | None = None

    @cached_property
    def similar(self) -> "SimilarDocuments":
        """The pairs of documents that are semantically close."""
        from ideamine.search.neighbours import SimilarDocuments  # Loads numpy.

        return SimilarDocuments(self)

    def layout(self, db: Connection) -> "Layout":
        """Returns the collection's layout, which is read again only after a change."""
        from ideamine.search.layout import Layout  # Loads numpy.

        version = self.collection.version(db)
        # A local name, since a thread that reads another version may replace the attribute.
        layout = self._layout
        if not layout or layout.version != version:
            layout = self._layout = Layout(db, self.collection.name, version)
        return layout

    def warm_up(self) -> None:
        """Loads the layout and the vectors, so that the next search does not have to."""
        with self.collection.index.read() as db:
            self.layout(db)
        with suppress(EmbedderUnavailable):
            super().warm_up()

    def rank(
        self, db: Connection, query: LongQuery, *, by_family: bool = False
    ) -> tuple["Ranking", str | None]:
        """Scores every document. The notice says why semantic search covered none, or not all."""
        import numpy as np

        from ideamine.search.long_ranking import LexicalScores, Ranking  # Loads numpy.

        layout = self.layout(db)
        lexical = LexicalScores(db, layout, query, by_family)  # This runs while the model works.
        loaded = query.embedding.loaded
        cosines = None
        notice = None
        # An empty collection has no vectors, which is nothing to give notice of.
        if layout.keys or not loaded:
            cosines, notice = query.embedding.try_semantic(
                lambda loaded: self._cosines(db, loaded, query, layout, lexical)
            )
        if loaded is None or cosines is None:
            no_cosines = np.zeros(len(layout.chunks), np.float32)
            return Ranking(layout, query, lexical, no_cosines, thresholds=None), notice
        if not cosines.all():
            notice = self.backlog_notice(db)
        return Ranking(layout, query, lexical, cosines, loaded.model.thresholds), notice

    def rerank(
        self, db: Connection, query: LongQuery, ranking: "Ranking", matches: "list[Match]"
    ) -> "list[Match]":
        """Returns the matches with the reranker's opinion added, if the query asks for that."""
        reranking = query.reranking
        if not reranking or not matches:
            return matches

        def rate(chunks: list[int]) -> list[float]:
            texts = self.collection.chunk_texts(db, chunks)
            return reranking.judge(query.text_to_rerank_by, [texts[chunk] for chunk in chunks])

        return ranking.rerank(matches, rate, reranking.passages)

    def _cosines(
        self,
        db: Connection,
        loaded: LoadedModel,
        query: LongQuery,
        layout: "Layout",
        lexical: "LexicalScores",
    ) -> "Matrix":
        """Returns each passage's cosine with the query, or 0 if it has no vector."""
        import numpy as np

        from ideamine.search.vectors import best_rows  # Loads numpy.

        snapshot = self.require_snapshot(db, loaded)
        # The passage of each vector. The snapshot also has vectors whose passages are gone.
        passages = np.searchsorted(layout.chunks, snapshot.chunks).clip(max=len(layout.chunks) - 1)
        is_current = layout.chunks[passages] == snapshot.chunks
        coverage = lexical.coverage[passages]
        matching = np.flatnonzero(coverage)
        lexically_best = matching[best_rows(coverage[matching], _MAX_LEXICAL_RESCORED)]
        cosines = np.zeros(len(layout.chunks), np.float32)

        # Asked for last, so that all of the above is done while the model works.
        vector = query.embedding.vector()
        snapshot.check_dimensions(vector)
        by_vector = snapshot.approximate_cosines(vector, exact_rows=lexically_best)
        cosines[passages[is_current]] = by_vector[is_current]
        return cosines
