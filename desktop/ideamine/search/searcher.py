"""What every searcher does: it keeps its collection's vectors current, and holds them in memory."""

import json
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property
from sqlite3 import Connection
from typing import TYPE_CHECKING, Any

from ideamine.base.errors import EmbedderUnavailable
from ideamine.base.text import count
from ideamine.search.embedder import Embedder
from ideamine.search.index import IN_LIST, Collection

if TYPE_CHECKING:
    from ideamine.search.vectors import Vectors

QUERY_SECONDS = 2.0

_BATCH = 32
_BATCH_SECONDS = 60.0


class Searcher:
    def __init__(self, collection: Collection[Any], meaning: Embedder) -> None:
        self.collection = collection
        self.embedder = meaning
        self.kept_from_servers: Callable[[], list[str]] = list
        """Gives the keys of the documents that no embedding server may be sent."""

    @cached_property
    def vectors(self) -> "Vectors":
        from ideamine.search.vectors import Vectors  # numpy takes longer to load than a capture.

        return Vectors(self.collection)

    def embed_a_batch(self, *, threads: int = 1, is_awaited: bool = False) -> bool:
        """Whether there was anything to embed. Raises NoMeaning."""
        loaded = self.embedder.load()
        model = loaded.model
        if model.url:
            waiting = self.vectors.waiting(model.identity, _BATCH, self.kept_from_servers())
        else:
            waiting = self.vectors.waiting(model.identity, _BATCH * threads)
        if not waiting:
            return False
        seconds = QUERY_SECONDS if is_awaited else _BATCH_SECONDS

        def embed(chunks: list[int]) -> None:
            texts = [model.document_prefix + waiting[chunk] for chunk in chunks]
            try:
                self.vectors.store(model.identity, chunks, loaded.embedder.embed(texts, seconds))
            except EmbedderUnavailable as failure:
                raise self.embedder.rest(model, failure) from None

        chunks = list(waiting)
        with ThreadPoolExecutor(threads, "embedding") as pool:
            list(
                pool.map(embed, (chunks[at : at + _BATCH] for at in range(0, len(chunks), _BATCH)))
            )
        return True

    def batches_waiting(self) -> int:
        """0, 1, or 2 for any more."""
        waiting = self.vectors.waiting(self.embedder.chosen().identity, _BATCH + 1, self._skipped())
        return -(-len(waiting) // _BATCH)

    def last_vector(self, db: Connection) -> int | None:
        """Changes whenever one is stored."""
        (last,) = db.execute(f"SELECT max(id) FROM {self.collection.name}_vectors").fetchone()
        return last and int(last)

    def warm_up(self) -> None:
        """Loads the vectors, so that the next capture or search does not have to."""
        with self.collection.index.read() as db:
            self.vectors.snapshot(db, self.embedder.chosen().identity)

    def progress(self) -> tuple[int, int]:
        """How many documents wait for a vector, and how many there are."""
        with self.collection.index.read() as db:
            query = f"SELECT count(*) FROM {self.collection.name}_documents"
            return self._backlog(db), db.execute(query).fetchone()[0]

    def backlog_notice(self, db: Connection) -> str | None:
        waiting = self._backlog(db)
        if not waiting:
            return None
        what = count(waiting, self.collection.name.removesuffix("s"))
        return f"{what} not embedded yet; `ideamine index` waits for that."

    def _backlog(self, db: Connection) -> int:
        waiting, skipped = "NOT is_embedded", []
        with suppress(EmbedderUnavailable):
            skipped = self._skipped()
            if self.collection.model(db)["identity"] != self.embedder.chosen().identity:
                waiting = "1"
        name = self.collection.name
        query = f"""
            SELECT count(DISTINCT document) FROM {name}_chunks WHERE {waiting}
            AND document NOT IN (SELECT id FROM {name}_documents WHERE key {IN_LIST})
        """
        return int(db.execute(query, (json.dumps(skipped),)).fetchone()[0])

    def _skipped(self) -> list[str]:
        """Returns the documents that get no vector from the chosen model. Raises NoMeaning."""
        return self.kept_from_servers() if self.embedder.chosen().url else []
