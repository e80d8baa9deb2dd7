"""Searches long texts by words, meaning and date."""

from contextlib import suppress
from functools import cached_property
from sqlite3 import Connection
from typing import TYPE_CHECKING

from ideamine.base.errors import EmbedderUnavailable
from ideamine.search.embedder import Embedder, Loaded
from ideamine.search.long_texts import LongTexts
from ideamine.search.question import Question
from ideamine.search.searcher import Searcher

if TYPE_CHECKING:
    from ideamine.search.fusion import Scored, Words
    from ideamine.search.layout import Layout
    from ideamine.search.neighbours import Similar
    from ideamine.search.vectors import Matrix

_EXACT_BY_WORDS = 200


class LongSearcher(Searcher):
    collection: LongTexts

    def __init__(self, collection: LongTexts, meaning: Embedder) -> None:
        super().__init__(collection, meaning)
        self._layout: Layout | None = None

    @cached_property
    def similar(self) -> "Similar":
        from ideamine.search.neighbours import Similar

        return Similar(self)

    def layout(self, db: Connection) -> "Layout":
        from ideamine.search.layout import Layout

        layout, version = self._layout, self.collection.version(db)
        if not layout or layout.version != version:
            layout = self._layout = Layout(db, self.collection.name, version)
        return layout

    def warm_up(self) -> None:
        with self.collection.index.read() as db:
            self.layout(db)
        with suppress(EmbedderUnavailable):
            super().warm_up()

    def score(self, db: Connection, question: Question) -> tuple["Scored", str | None]:
        """With a notice, if meaning took no part or not its full part."""
        import numpy as np

        from ideamine.search.fusion import Scored, Words

        layout = self.layout(db)
        words, cosines = Words(db, layout, question), np.zeros(len(layout.chunks), np.float32)
        thresholds, notice = None, question.notice
        try:
            if question.loaded and layout.keys:
                cosines = self._cosines(db, question, question.loaded, layout, words)
                thresholds = question.loaded.model.thresholds
                notice = None if cosines.all() else self.backlog_notice(db)
        except EmbedderUnavailable as reason:
            notice = f"Searched by words only. {reason}"
        return Scored(layout, question, words, cosines, thresholds), notice

    def _cosines(
        self, db: Connection, question: Question, loaded: Loaded, layout: "Layout", words: "Words"
    ) -> "Matrix":
        """Of each passage, or 0 if it has no vector. All that can is done while the model works."""
        import numpy as np

        from ideamine.search.vectors import best_rows, check_size

        if not (snapshot := self.vectors.snapshot(db, loaded.model.identity)):
            raise EmbedderUnavailable("Nothing is embedded yet.")
        rows = np.searchsorted(layout.chunks, snapshot.chunks).clip(max=len(layout.chunks) - 1)
        is_current = layout.chunks[rows] == snapshot.chunks
        coverage = words.coverage[rows]
        holding = np.flatnonzero(coverage)
        best_in_words = holding[best_rows(coverage[holding], _EXACT_BY_WORDS)]
        cosines = np.zeros(len(layout.chunks), np.float32)
        check_size(vector := question.vector(), snapshot.quantized.shape[1])
        cosines[rows[is_current]] = snapshot.cosines_near(vector, best_in_words)[is_current]
        return cosines
