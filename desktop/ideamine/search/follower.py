"""Keeps a collection of the index in step with the archive, by following the archive's feed."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from sqlite3 import Connection
from typing import ClassVar, Generic, TypeVar

from ideamine.search.index import Collection, Keyed
from ideamine.store import feed
from ideamine.store.archive import Archive

_Document = TypeVar("_Document", bound=Keyed)


class FeedFollower(ABC, Generic[_Document]):
    """Indexes one kind of record. A subclass says which, and what documents a record becomes."""

    feed_kind: ClassVar[str]
    batch_size: ClassVar[int]
    """How many entries of the feed are indexed in one transaction."""
    reads_whole_feed: ClassVar[bool] = False
    """Whether the cursor also moves past other kinds, so that no later call scans them again."""

    def __init__(self, archive: Archive, collection: Collection[_Document]) -> None:
        self._archive = archive
        self._followed = collection

    def index_a_batch(self) -> bool:
        """Indexes the next batch of changed records, and returns whether there may be more."""
        start = self._followed.cursor()
        kind = None if self.reads_whole_feed else self.feed_kind
        with self._archive.read() as db:
            batch = feed.after(db, start, self.batch_size, kind)
            ids = [entry.key for entry in batch or () if entry.kind == self.feed_kind]
            documents = self._load_documents(db, ids) if ids else []
        if batch is None:
            # The archive has been replaced, by a backup for instance, so indexing starts over.
            self._followed.clear()
            return True
        if batch:
            self._followed.advance(start, batch[-1].cursor, self._indexed_keys(ids), documents)
        return len(batch) == self.batch_size

    def is_behind_by_more_than(self, entries: int) -> bool:
        """Returns whether more than this many changes wait to be indexed."""
        start = self._followed.cursor()
        with self._archive.read() as db:
            return len(feed.after(db, start, entries + 1, self.feed_kind) or ()) > entries

    def index_all(self) -> None:
        """Indexes every change that is waiting."""
        while self.index_a_batch():
            pass

    @abstractmethod
    def _load_documents(self, db: Connection, ids: list[str]) -> Sequence[_Document]:
        """Returns the documents of these records as they are now. A deleted record has none."""

    @abstractmethod
    def _indexed_keys(self, ids: list[str]) -> list[str]:
        """Returns the keys under which the index may hold earlier documents of these records."""
