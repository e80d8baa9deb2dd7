"""What each chat has been asking about, as a moving average of its queries' embeddings."""

import threading
from contextlib import suppress
from sqlite3 import Connection
from typing import TYPE_CHECKING

from ideamine.base.errors import StorageFailure
from ideamine.search.index import Index
from ideamine.store import meta

if TYPE_CHECKING:
    from ideamine.search.vectors import Matrix

_META_KEY = "cache topics"
# Only the chats that asked last are remembered.
_MAX_CHATS = 20
# A query with a lower cosine to the topic starts a new one.
_MIN_COSINE_ON_TOPIC = 0.2
# The old topic's weight in the average. The new query has the rest.
_TOPIC_WEIGHT = 0.6


class Topics:
    """Holds the topics in memory. `flush` stores them, since a query must not wait for a write."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._lock = threading.Lock()
        self._by_chat: dict[str, list[float]] | None = None
        self._is_changed = False

    def update(self, db: Connection, chat: str, query: "Matrix") -> "Matrix | None":
        """Adds a query to the chat's topic. Returns the topic before it, unless it has left it."""
        import numpy as np

        with self._lock:
            if self._by_chat is None:
                self._by_chat = meta.read(db, _META_KEY) or {}
            # Taken out and put back, so that the chat that asked longest ago is the one dropped.
            previous = np.array(self._by_chat.pop(chat, []), np.float32)
            # The shapes differ for a new chat, and after a change of model.
            is_on_topic = previous.shape == query.shape and previous @ query >= _MIN_COSINE_ON_TOPIC
            if is_on_topic:
                topic = _TOPIC_WEIGHT * previous + (1 - _TOPIC_WEIGHT) * query
            else:
                topic = query
            self._by_chat[chat] = (topic / np.linalg.norm(topic)).tolist()
            self._by_chat = dict(list(self._by_chat.items())[-_MAX_CHATS:])
            self._is_changed = True
        return previous if is_on_topic else None

    def flush(self) -> None:
        """Stores the topics if they have changed. They are a cache, so a failure is ignored."""
        if not self._is_changed:
            return
        with self._lock:
            self._is_changed = False
            topics = dict(self._by_chat or {})
        with suppress(StorageFailure), self._index.write() as db:
            meta.write(db, _META_KEY, topics)
