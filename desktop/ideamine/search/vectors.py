"""A collection's vectors: in the index as bytes, and in memory for comparing."""

import json
import math
import os
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from sqlite3 import Connection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ideamine.base.errors import EmbedderUnavailable
from ideamine.search.index import IN_LIST, Collection
from ideamine.store import meta

Matrix = NDArray[np.float32]
Rows = NDArray[np.intp]

# Rows that are multiplied at once. As floats, they still fit the processor's cache.
_BLOCK_ROWS = 512
# Up to this many rows, every cosine is exact. Beyond it, most are estimated from the sign bits.
_MAX_EXACT_ROWS = 3_000
# How many of the rows with the nearest sign bits get an exact cosine.
_RESCORED_FOR_A_SEARCH = 400
_RESCORED_FOR_DUPLICATES = 64


@dataclass(frozen=True)
class Snapshot:
    """The vectors in memory, as arrays with a row for each embedded chunk."""

    ids: NDArray[np.int64]
    chunks: NDArray[np.int64]
    documents: NDArray[np.int64]
    is_first: NDArray[np.bool_]
    """Whether it is its document's first chunk, which stands for the whole."""
    scales: Matrix
    """What makes a unit vector of the quantized one. It is 0 for a row that has been deleted."""
    quantized: NDArray[np.int8]
    signs: NDArray[np.uint64]
    """One bit for each dimension. Near vectors share most of them."""

    @property
    def dimensions(self) -> int:
        return int(self.quantized.shape[1])

    def check_dimensions(self, vector: Matrix) -> None:
        """Raises EmbedderUnavailable if the vector cannot be compared with these."""
        _check_dimensions(vector, self.dimensions)

    def document_rows(self) -> Rows:
        """Returns the rows that stand for whole documents, the oldest document first."""
        rows = np.flatnonzero(self.is_first & (self.scales > 0))
        return rows[np.argsort(self.documents[rows], kind="stable")]

    def unit_vectors(self, rows: Rows) -> Matrix:
        """Returns the vectors of these rows as floats of length 1."""
        return np.multiply(self.quantized[rows], self.scales[rows, None], dtype=np.float32)

    def cosines(self, vector: Matrix) -> Matrix:
        """Returns the exact cosine of every row."""
        products = np.empty(len(self.ids), np.float32)
        for start in range(0, len(products), _BLOCK_ROWS):
            block = self.quantized[start : start + _BLOCK_ROWS]
            products[start : start + _BLOCK_ROWS] = block.astype(np.float32) @ vector
        return products * self.scales

    def approximate_cosines(self, vector: Matrix, exact_rows: Rows) -> Matrix:
        """Returns every row's cosine: exact for the nearest and `exact_rows`, else estimated."""
        if len(self.ids) <= _MAX_EXACT_ROWS:
            return self.cosines(vector)
        distances = self._hamming_distances(vector)
        # The share of the signs that differ estimates the angle, as a share of 180 degrees.
        # The 0.1 keeps a cosine from being quite 0, which stands for no vector.
        angles = (distances + np.float32(0.1)) * np.float32(np.pi / self.dimensions)
        cosines: Matrix = np.cos(angles)
        rows = np.concatenate([best_rows(-distances, _RESCORED_FOR_A_SEARCH), exact_rows])
        cosines[rows] = self.unit_vectors(rows) @ vector
        return cosines

    def best_cosine_by_document(
        self, vector: Matrix, nearest_count: int, also: list[int]
    ) -> dict[int, float]:
        """Returns the best cosine of the nearest rows' documents, and of those in `also`."""
        cosines = self.cosines(vector)
        is_wanted = np.isin(self.documents, also)
        is_wanted[best_rows(cosines, nearest_count)] = True
        rows = np.flatnonzero(is_wanted & (self.scales > 0))
        # Ascending, so that a document's best cosine is the last to be put in the dict.
        rows = rows[cosines[rows].argsort()]
        return dict(zip(self.documents[rows].tolist(), cosines[rows].tolist(), strict=True))

    def nearest_documents(self, vector: Matrix) -> dict[int, float]:
        """Returns the cosines of the documents that are very near a vector, the nearest first.

        Only the rows with the nearest signs are compared in full, so it is quick at any size.
        """
        rows = best_rows(-self._hamming_distances(vector), _RESCORED_FOR_DUPLICATES)
        rows = rows[self.is_first[rows]]
        cosines = (self.unit_vectors(rows) @ vector).tolist()
        pairs = zip(self.documents[rows].tolist(), cosines, strict=True)
        # A deleted row has a cosine of 0.
        live = [(document, cosine) for document, cosine in pairs if cosine]
        return dict(sorted(live, key=lambda pair: -pair[1]))

    def _hamming_distances(self, vector: Matrix) -> NDArray[np.int16]:
        """Returns how many of each row's signs differ from the vector's."""
        distances = np.zeros(len(self.ids), np.int16)
        for column, bits in zip(self.signs.T, _sign_bits(vector[None])[0], strict=True):
            distances += np.bitwise_count(column ^ bits)
        return distances


class Vectors:
    """Stores a collection's vectors, and keeps a copy in memory that follows the index."""

    def __init__(self, collection: Collection[Any]) -> None:
        self._collection = collection
        self._name = collection.name
        self._from_first_chunks = f"""
            FROM {self._name}_documents AS documents
            JOIN {self._name}_chunks AS chunks ON document = documents.id AND position = 0
            JOIN {self._name}_vectors ON chunk = chunks.id
        """
        self._lock = threading.Lock()
        self._reset("", 0)

    def waiting(self, identity: str, limit: int, skipped: Sequence[str] = ()) -> dict[int, str]:
        """Returns the texts of the newest chunks that lack a vector of this model, by chunk id.

        `skipped` has the keys of documents to leave out.
        """
        with self._collection.index.read() as db:
            condition = "NOT is_embedded"
            if self._collection.model(db)["identity"] != identity:
                condition = "1"  # Another model's vectors are of no use, so every chunk waits.
            query = f"""
                SELECT id, text FROM {self._name}_chunks WHERE {condition}
                AND document NOT IN (SELECT id FROM {self._name}_documents WHERE key {IN_LIST})
                ORDER BY id DESC LIMIT ?
            """
            return dict(db.execute(query, (json.dumps(skipped), limit)).fetchall())

    def for_document(self, db: Connection, key: str) -> Matrix | None:
        """Returns the unit vector of a document's first chunk, if that is embedded."""
        query = f"SELECT vector {self._from_first_chunks} WHERE key = ?"
        rows = db.execute(query, (key,)).fetchall()
        if not rows:
            return None
        return _decode(rows[0][0])

    def for_chunks(self, db: Connection, chunks: list[int]) -> dict[int, Matrix]:
        """Returns the unit vectors of those of the chunks that are embedded."""
        query = f"SELECT chunk, vector FROM {self._name}_vectors WHERE chunk {IN_LIST}"
        rows = db.execute(query, (json.dumps(chunks),))
        return {chunk: _decode(stored) for chunk, stored in rows}

    def by_key(self, db: Connection, identity: str) -> dict[str, bytes]:
        """Returns each document's vector of this model, as it is stored."""
        if self._collection.model(db)["identity"] != identity:
            return {}
        return dict(db.execute(f"SELECT key, vector {self._from_first_chunks}").fetchall())

    def discard(self, db: Connection) -> None:
        """Deletes every vector, so that all chunks are embedded again."""
        db.execute(f"DELETE FROM {self._name}_vectors")
        db.execute(f"DELETE FROM {self._name}_dropped")
        db.execute(f"UPDATE {self._name}_chunks SET is_embedded = 0 WHERE is_embedded")
        meta.write(db, f"{self._name} model", None)
        # Tells every process that its copy in memory is void.
        meta.write(db, f"{self._name} generation", os.urandom(8).hex())

    def store(self, identity: str, chunks: list[int], matrix: Matrix) -> None:
        """Stores a vector for each chunk, quantized to a byte for each dimension.

        Another model's vectors are deleted only now, so a setting that does not work costs none.
        """
        quantized = np.rint(matrix * 127 / np.abs(matrix).max(axis=1, keepdims=True))
        vectors = dict(zip(chunks, quantized.astype(np.int8), strict=True))
        with self._collection.index.write() as db:
            if self._collection.model(db)["identity"] != identity:
                self.discard(db)
            _check_dimensions(matrix, self._collection.model(db)["size"])
            meta.write(db, f"{self._name} model", {"identity": identity, "size": matrix.shape[1]})
            # While the model worked, a chunk may have been deleted, or embedded by another process.
            marking = f"""
                UPDATE {self._name}_chunks SET is_embedded = 1
                WHERE id {IN_LIST} AND NOT is_embedded RETURNING id
            """
            marked = db.execute(marking, (json.dumps(chunks),)).fetchall()
            db.executemany(
                f"INSERT INTO {self._name}_vectors VALUES (NULL, ?, ?)",
                [(chunk, vectors[chunk].tobytes()) for (chunk,) in marked],
            )

    def snapshot(self, db: Connection, identity: str) -> Snapshot | None:
        """Returns the current vectors, or None while there is none of this model."""
        model = self._collection.model(db)
        if model["identity"] != identity or not model["size"]:
            return None
        with self._lock:
            generation = self._collection.generation(db)
            if generation != self._generation or model["size"] != self._buffer.dimensions:
                self._reset(generation, model["size"])
            self._load_new(db)
            self._mark_deleted(db)
            return Snapshot(*(column[: self._count] for column in _columns(self._buffer)))

    def _reset(self, generation: str, dimensions: int) -> None:
        self._generation = generation
        self._last_dropped = 0
        # Only the first `_count` rows of the buffer are in use.
        self._buffer = _snapshot_from_rows([], dimensions)
        self._count = 0

    def _load_new(self, db: Connection) -> None:
        last_id = int(self._buffer.ids[self._count - 1]) if self._count else 0
        query = f"""
            SELECT vectors.id, chunk, document, position = 0, vector
            FROM {self._name}_vectors AS vectors
            JOIN {self._name}_chunks AS chunks ON chunks.id = chunk
            WHERE vectors.id > ? ORDER BY vectors.id
        """
        cursor = db.execute(query, (last_id,))
        # In parts, so that the first load does not hold every row as Python objects.
        while rows := cursor.fetchmany(4 * _BLOCK_ROWS):
            self._append(_snapshot_from_rows(rows, self._buffer.dimensions))

    def _mark_deleted(self, db: Connection) -> None:
        query = f"SELECT id, vector FROM {self._name}_dropped WHERE id > ? ORDER BY id"
        dropped = db.execute(query, (self._last_dropped,)).fetchall()
        if dropped:
            self._last_dropped = dropped[-1][0]
            vector_ids = [vector_id for _, vector_id in dropped]
            is_dropped = np.isin(self._buffer.ids[: self._count], vector_ids)
            self._buffer.scales[: self._count][is_dropped] = 0

    def _append(self, new: Snapshot) -> None:
        start = self._count
        end = start + len(new.ids)
        if end > len(self._buffer.ids):
            # With room to spare, or each capture would copy every vector.
            capacity = end + max(end // 8, _BLOCK_ROWS)
            self._buffer = Snapshot(*(_grow(old, capacity) for old in _columns(self._buffer)))
        for column, values in zip(_columns(self._buffer), _columns(new), strict=True):
            column[start:end] = values
        self._count = end


def best_rows(scores: NDArray[Any], limit: int) -> Rows:
    """Returns the positions of the highest scores, in no order."""
    if len(scores) <= limit:
        return np.arange(len(scores))
    return np.argpartition(scores, -limit)[-limit:]


def _check_dimensions(matrix: Matrix, expected: int) -> None:
    if expected and matrix.shape[-1] != expected:
        raise EmbedderUnavailable(
            f"The model gave {matrix.shape[-1]} dimensions, and the index has {expected}. "
            "If it is a new model under the old name, run `ideamine embed --again`."
        )


def _decode(stored: bytes) -> Matrix:
    vector = np.frombuffer(stored, np.int8).astype(np.float32)
    return np.divide(vector, np.linalg.norm(vector), dtype=np.float32)


def _columns(snapshot: Snapshot) -> list[NDArray[Any]]:
    return list(vars(snapshot).values())


def _snapshot_from_rows(rows: list[Any], dimensions: int) -> Snapshot:
    """Builds a snapshot from the rows that `Vectors._load_new` selects."""
    numbers = np.array([row[:4] for row in rows], np.int64).reshape(-1, 4)
    ids, chunks, documents, is_first = numbers.T
    stored = b"".join(row[4] for row in rows)
    quantized = np.frombuffer(stored, np.int8).reshape(len(rows), dimensions)
    scales = 1 / np.linalg.norm(quantized.astype(np.float32), axis=1)
    return Snapshot(ids, chunks, documents, is_first > 0, scales, quantized, _sign_bits(quantized))


def _sign_bits(matrix: NDArray[Any]) -> NDArray[np.uint64]:
    """Packs each row's signs into 64-bit words."""
    dimensions = matrix.shape[1]
    bits = np.zeros((len(matrix), math.ceil(dimensions / 64) * 64), np.bool_)
    bits[:, :dimensions] = matrix > 0
    return np.packbits(bits, axis=1).view(np.uint64)


def _grow(column: NDArray[Any], capacity: int) -> NDArray[Any]:
    # The signs are read one column at a time, so they are stored that way.
    order: Any = "F" if column.dtype == np.uint64 else "C"
    larger = np.zeros((capacity, *column.shape[1:]), column.dtype, order)
    larger[: len(column)] = column
    return larger
