"""What a process keeps in memory of a collection of long texts, until that changes."""

import json
from collections.abc import Sequence
from functools import cached_property
from sqlite3 import Connection

import numpy as np

from ideamine.search.index import IN_LIST
from ideamine.search.vectors import Rows

_MOST_STEMS_KEPT = 50_000


class Layout:
    """Documents and passages are rows of arrays, in the order of their ids."""

    def __init__(self, db: Connection, name: str, version: str) -> None:
        self.version, self._name = version, name
        query = f"SELECT key, day, first_chunk, lengths FROM {name}_documents ORDER BY id"
        keys, days, firsts, lengths = list(zip(*db.execute(query), strict=True)) or [()] * 4
        sizes = np.array([len(each) for each in lengths], np.intp)
        self.keys: Sequence[str] = keys
        self.rows = {key: row for row, key in enumerate(keys)}
        self.days = np.array(days, np.int32)
        self.ends = np.cumsum(sizes)
        self.starts = self.ends - sizes
        self.owners = np.repeat(np.arange(len(keys)), sizes)
        """Each passage's document."""
        offsets = np.array(firsts, np.intp) - self.starts
        self.chunks = np.arange(len(self.owners)) + offsets[self.owners]
        terms = np.frombuffer(b"".join(lengths), np.uint8).astype(np.float32) + 1
        of_documents = np.bincount(self.owners, terms)
        self.passage_lengths = terms / terms.mean() if keys else terms
        """As a share of the mean."""
        self.document_lengths = of_documents / of_documents.mean() if keys else of_documents
        self._holders: dict[str, int] = {}
        self._words: dict[str, dict[str, int]] = {}

    @cached_property
    def families(self) -> tuple[list[str], Rows]:
        """What the keys have before their slash, and the place among those of each passage's."""
        places: dict[str, int] = {}
        of_keys = [places.setdefault(key.partition("/")[0], len(places)) for key in self.keys]
        return list(places), np.array(of_keys, np.int64)[self.owners]

    @cached_property
    def family_sizes(self) -> dict[str, int]:
        """In passages."""
        names, of_passages = self.families
        return dict(zip(names, np.bincount(of_passages).tolist(), strict=True))

    def holders(self, db: Connection, stems: Sequence[str]) -> dict[str, int]:
        """How many passages hold each."""
        known = self._holders = self._holders if len(self._holders) < _MOST_STEMS_KEPT else {}
        if new := [stem for stem in stems if stem not in known]:
            query = f"SELECT term, doc FROM {self._name}_stem_counts WHERE term {IN_LIST}"
            known |= dict.fromkeys(new, 0) | dict(db.execute(query, (json.dumps(new),)).fetchall())
        return {stem: known[stem] for stem in stems}

    def words_from(self, db: Connection, initial: str) -> dict[str, int]:
        """How many documents hold each word that starts so."""
        if initial not in self._words:
            query = f"SELECT term, doc FROM {self._name}_word_counts WHERE term >= ? AND term < ?"
            self._words[initial] = dict(db.execute(query, (initial, f"{initial}\uffff")).fetchall())
        return self._words[initial]

    def holding(self, db: Connection, *stems: str) -> Rows:
        """The passages that hold these stems, one after the other."""
        # A stem is only letters and digits, so between quotes it can be no syntax.
        query = f"SELECT group_concat(rowid) FROM {self._name}_stems(?)"
        (chunks,) = db.execute(query, (f'"{" ".join(stems)}"',)).fetchone()
        return np.searchsorted(self.chunks, np.fromstring(chunks or "", np.intp, sep=","))
