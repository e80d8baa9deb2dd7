"""What a process keeps in memory of a collection of long texts, until that changes."""

import json
from collections.abc import Sequence
from functools import cached_property
from sqlite3 import Connection

import numpy as np

from ideamine.search.index import IN_LIST
from ideamine.search.vectors import Rows

# The cache of stems' frequencies is emptied at this size, since any query can add to it.
_MAX_CACHED_STEMS = 50_000


class Layout:
    """Numbers a collection's documents and passages as rows of arrays, in the order of their ids.

    The passages of one document are consecutive rows, so that numpy can score all at once.
    """

    def __init__(self, db: Connection, name: str, version: str) -> None:
        self.version = version
        self._name = name
        query = f"SELECT key, day, first_chunk, lengths FROM {name}_documents ORDER BY id"
        columns = list(zip(*db.execute(query), strict=True))
        keys, days, first_chunks, lengths = columns or [(), (), (), ()]

        # These have an element for each document.
        self.keys: Sequence[str] = keys
        self.row_by_key = {key: row for row, key in enumerate(keys)}
        self.days = np.array(days, np.int32)
        passage_counts = np.array([len(term_counts) for term_counts in lengths], np.intp)
        self.ends = np.cumsum(passage_counts)
        self.starts = self.ends - passage_counts
        """The row of its first passage."""

        # These have an element for each passage.
        self.documents = np.repeat(np.arange(len(keys)), passage_counts)
        """The row of its document."""
        offsets = np.array(first_chunks, np.intp) - self.starts
        self.chunks = np.arange(len(self.documents)) + offsets[self.documents]
        """Its chunk's id. A document's chunks have consecutive ids."""

        # BM25 wants each length as a share of the mean. The 1 keeps that mean above 0.
        self.passage_lengths = np.frombuffer(b"".join(lengths), np.uint8).astype(np.float32) + 1
        self.document_lengths = np.bincount(self.documents, self.passage_lengths)
        if keys:
            self.passage_lengths = self.passage_lengths / self.passage_lengths.mean()
            self.document_lengths = self.document_lengths / self.document_lengths.mean()

        self._stem_frequencies: dict[str, int] = {}
        self._word_frequencies: dict[str, dict[str, int]] = {}

    @cached_property
    def families(self) -> Rows:
        """The number of each passage's family.

        A family is the documents whose keys are the same up to the slash, as a chat's episodes are.
        """
        positions: dict[str, int] = {}
        document_families = []
        for key in self.keys:
            family = key.partition("/")[0]
            document_families.append(positions.setdefault(family, len(positions)))
        return np.array(document_families, np.int64)[self.documents]

    def passage_frequencies(self, db: Connection, stems: Sequence[str]) -> dict[str, int]:
        """Returns how many passages have each stem."""
        # Replaced and not cleared, since another thread may be reading it.
        if len(self._stem_frequencies) >= _MAX_CACHED_STEMS:
            self._stem_frequencies = {}
        cache = self._stem_frequencies
        missing = [stem for stem in stems if stem not in cache]
        if missing:
            query = f"SELECT term, doc FROM {self._name}_stem_counts WHERE term {IN_LIST}"
            counts = dict(db.execute(query, (json.dumps(missing),)).fetchall())
            cache.update({stem: counts.get(stem, 0) for stem in missing})
        return {stem: cache[stem] for stem in stems}

    def word_frequencies(self, db: Connection, initial: str) -> dict[str, int]:
        """Returns the document frequency of each word that starts with this letter."""
        if initial not in self._word_frequencies:
            query = f"SELECT term, doc FROM {self._name}_word_counts WHERE term >= ? AND term < ?"
            rows = db.execute(query, (initial, f"{initial}\uffff")).fetchall()
            self._word_frequencies[initial] = dict(rows)
        return self._word_frequencies[initial]

    def passages_with(self, db: Connection, *stems: str) -> Rows:
        """Returns the rows of the passages that have these stems, one after the other."""
        # One string of ids, so that Python makes no object for each.
        query = f"SELECT group_concat(rowid) FROM {self._name}_stems(?)"
        # A stem is only letters and digits, so between quotes it can be no syntax.
        (chunks,) = db.execute(query, (f'"{" ".join(stems)}"',)).fetchone()
        return np.searchsorted(self.chunks, np.fromstring(chunks or "", np.intp, sep=","))
