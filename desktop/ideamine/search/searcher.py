"""What every searcher does: it embeds its collection's chunks, and holds the vectors in memory."""

import json
import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property
from sqlite3 import Connection
from typing import TYPE_CHECKING, Any

from ideamine.base.errors import EmbedderUnavailable
from ideamine.base.text import count
from ideamine.search.embedder import Embedder, LoadedModel
from ideamine.search.index import IN_LIST, Collection
from ideamine.search.query import QUERY_SECONDS

if TYPE_CHECKING:
    from ideamine.search.vectors import Snapshot, Vectors

# Chunks in one request to a server, and in one write to the index.
_BATCH_SIZE = 32
# How long a server may take for a batch that no search is waiting for.
_BATCH_SECONDS = 60.0


class Searcher:
    """The base of both rankers' searchers."""

    def __init__(self, collection: Collection[Any], embedder: Embedder) -> None:
        self.collection = collection
        self.embedder = embedder
        self.withheld_from_servers: Callable[[], list[str]] = list
        """Returns the keys of the documents that no embedding server may be sent."""

    @cached_property
    def vectors(self) -> "Vectors":
        """The collection's vectors. The first use loads numpy."""
        from ideamine.search.vectors import Vectors  # numpy takes longer to load than a capture.

        return Vectors(self.collection)

    def require_snapshot(self, db: Connection, loaded: LoadedModel) -> "Snapshot":
        """Returns this model's vectors. Raises EmbedderUnavailable if there are none."""
        snapshot = self.vectors.snapshot(db, loaded.model.identity)
        if not snapshot:
            raise EmbedderUnavailable("Nothing is embedded yet.")
        return snapshot

    def embed_a_batch(self, *, threads: int = 1, is_awaited: bool = False) -> bool:
        """Embeds a batch of chunks in each thread, and returns whether there were any.

        With `is_awaited`, a server gets only as long as for a query. Raises EmbedderUnavailable.
        """
        loaded = self.embedder.load()
        model = loaded.model
        if model.url:
            texts = self.vectors.waiting(model.identity, _BATCH_SIZE, self.withheld_from_servers())
        else:
            texts = self.vectors.waiting(model.identity, _BATCH_SIZE * threads)
        if not texts:
            return False
        seconds = QUERY_SECONDS if is_awaited else _BATCH_SECONDS

        def embed(batch: list[int]) -> None:
            inputs = [model.document_prefix + texts[chunk] for chunk in batch]
            try:
                # Storing can fail too, if the vectors have another size than the index's.
                self.vectors.store(model.identity, batch, loaded.backend.embed(inputs, seconds))
            except EmbedderUnavailable as failure:
                self.embedder.back_off(model, failure)
                raise

        chunks = list(texts)
        batches = [chunks[at : at + _BATCH_SIZE] for at in range(0, len(chunks), _BATCH_SIZE)]
        with ThreadPoolExecutor(threads, "embedding") as pool:
            list(pool.map(embed, batches))  # Reading the results raises a thread's failure.
        return True

    def batches_waiting(self) -> int:
        """Returns how many batches wait to be embedded: 0, 1, or 2 for any more."""
        identity = self.embedder.chosen().identity
        waiting = self.vectors.waiting(identity, _BATCH_SIZE + 1, self._skipped_keys())
        return math.ceil(len(waiting) / _BATCH_SIZE)

    def last_vector(self, db: Connection) -> int | None:
        """Returns the id of the newest vector, which changes whenever one is stored."""
        (last,) = db.execute(f"SELECT max(id) FROM {self.collection.name}_vectors").fetchone()
        return None if last is None else int(last)

    def warm_up(self) -> None:
        """Loads the vectors, so that the next capture or search does not have to."""
        with self.collection.index.read() as db:
            self.vectors.snapshot(db, self.embedder.chosen().identity)

    def progress(self) -> tuple[int, int]:
        """Returns how many documents wait for a vector, and how many there are."""
        with self.collection.index.read() as db:
            return self._count_unembedded(db), self.collection.count(db)

    def backlog_notice(self, db: Connection) -> str | None:
        """Returns a notice for the user if some documents have no embedding yet."""
        waiting = self._count_unembedded(db)
        if not waiting:
            return None
        what = count(waiting, self.collection.name.removesuffix("s"))
        return f"{what} not embedded yet; `ideamine index` waits for that."

    def _count_unembedded(self, db: Connection) -> int:
        condition = "NOT is_embedded"
        skipped = []
        with suppress(EmbedderUnavailable):
            skipped = self._skipped_keys()
            if self.collection.model(db)["identity"] != self.embedder.chosen().identity:
                condition = "1"  # Another model's vectors are of no use, so every chunk waits.
        name = self.collection.name
        query = f"""
            SELECT count(DISTINCT document) FROM {name}_chunks WHERE {condition}
            AND document NOT IN (SELECT id FROM {name}_documents WHERE key {IN_LIST})
        """
        return int(db.execute(query, (json.dumps(skipped),)).fetchone()[0])

    def _skipped_keys(self) -> list[str]:
        """Returns the documents that the chosen model may not see. Raises EmbedderUnavailable."""
        if self.embedder.chosen().url:
            return self.withheld_from_servers()
        return []
