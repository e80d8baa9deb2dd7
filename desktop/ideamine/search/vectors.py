"""A collection's vectors: in the index as bytes, and in memory for comparing."""

import json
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

_BLOCK = 512
_RESCORED = 64
_ALL_EXACT, _RESCORED_FOR_A_SEARCH = 3_000, 400


@dataclass(frozen=True)
class Snapshot:
    """A row for each chunk. A row that has been deleted has a scale of 0."""

    ids: NDArray[np.int64]
    chunks: NDArray[np.int64]
    documents: NDArray[np.int64]
    is_first: NDArray[np.bool_]
    scales: Matrix
    quantized: NDArray[np.int8]
    signs: NDArray[np.uint64]

    def firsts(self) -> Rows:
        """The rows that stand for whole documents, the oldest document first."""
        rows = np.flatnonzero(self.is_first & (self.scales > 0))
        return rows[np.argsort(self.documents[rows], kind="stable")]

    def unit(self, rows: Rows) -> Matrix:
        return np.multiply(self.quantized[rows], self.scales[rows, None], dtype=np.float32)

    def cosines(self, vector: Matrix) -> Matrix:
        """Of every row, in blocks that fit the processor's cache once they are floats."""
        products = np.empty(len(self.ids), np.float32)
        for start in range(0, len(products), _BLOCK):
            block = self.quantized[start : start + _BLOCK]
            products[start : start + _BLOCK] = block.astype(np.float32) @ vector
        return products * self.scales

    def cosines_near(self, vector: Matrix, also: Rows) -> Matrix:
        """Exact for the nearest rows and for `also`. Of very many, the rest go by their signs."""
        if len(self.ids) <= _ALL_EXACT:
            return self.cosines(vector)
        distances, size = self._distances(vector), self.quantized.shape[1]
        # Never quite 0, which stands for no vector.
        cosines: Matrix = np.cos((distances + np.float32(0.1)) * np.float32(np.pi / size))
        rows = np.concatenate([best_rows(-distances, _RESCORED_FOR_A_SEARCH), also])
        cosines[rows] = self.unit(rows) @ vector
        return cosines

    def closest(self, vector: Matrix) -> dict[int, float]:
        """The documents very near a vector, the nearest first, in next to no time at any size.

        Near vectors share most of their signs, so only the rows that do are compared in full.
        """
        rows = best_rows(-self._distances(vector), _RESCORED)
        rows = rows[self.is_first[rows]]
        pairs = zip(self.documents[rows].tolist(), (self.unit(rows) @ vector).tolist(), strict=True)
        return dict(sorted(((d, c) for d, c in pairs if c), key=lambda pair: -pair[1]))

    def _distances(self, vector: Matrix) -> NDArray[np.int16]:
        distances = np.zeros(len(self.ids), np.int16)
        for word, signs in zip(self.signs.T, _signs(vector[None])[0], strict=True):
            distances += np.bitwise_count(word ^ signs)
        return distances


def best_rows(scores: NDArray[Any], how_many: int) -> Rows:
    """In no order."""
    if len(scores) <= how_many:
        return np.arange(len(scores))
    return np.argpartition(scores, -how_many)[-how_many:]


class Vectors:
    def __init__(self, collection: Collection[Any]) -> None:
        self._collection = collection
        self._name = collection.name
        self._firsts = f"""
            FROM {self._name}_documents AS documents
            JOIN {self._name}_chunks AS chunks ON document = documents.id AND position = 0
            JOIN {self._name}_vectors ON chunk = chunks.id
        """
        self._lock = threading.Lock()
        self._start_over("", 0)

    def waiting(self, identity: str, limit: int, skipped: Sequence[str] = ()) -> dict[int, str]:
        """The newest chunks that lack a vector of this model, but for the `skipped` documents'."""
        with self._collection.index.read() as db:
            lacking = (
                "NOT is_embedded" if self._collection.model(db)["identity"] == identity else "1"
            )
            query = f"""
                SELECT id, text FROM {self._name}_chunks WHERE {lacking}
                AND document NOT IN (SELECT id FROM {self._name}_documents WHERE key {IN_LIST})
                ORDER BY id DESC LIMIT ?
            """
            return dict(db.execute(query, (json.dumps(skipped), limit)).fetchall())

    def of_document(self, db: Connection, key: str) -> Matrix | None:
        for (stored,) in db.execute(
            f"SELECT vector {self._firsts} WHERE key = ?", (key,)
        ).fetchall():
            return _unit(stored)
        return None

    def of_chunks(self, db: Connection, chunks: list[int]) -> dict[int, Matrix]:
        query = f"SELECT chunk, vector FROM {self._name}_vectors WHERE chunk {IN_LIST}"
        return {chunk: _unit(vector) for chunk, vector in db.execute(query, (json.dumps(chunks),))}

    def by_key(self, db: Connection, identity: str) -> dict[str, bytes]:
        """Each document's vector as it is stored."""
        query = f"SELECT key, vector {self._firsts}"
        return (
            dict(db.execute(query).fetchall())
            if self._collection.model(db)["identity"] == identity
            else {}
        )

    def discard(self, db: Connection) -> None:
        db.execute(f"DELETE FROM {self._name}_vectors")
        db.execute(f"DELETE FROM {self._name}_dropped")
        db.execute(f"UPDATE {self._name}_chunks SET is_embedded = 0 WHERE is_embedded")
        meta.write(db, f"{self._name} model", None)
        meta.write(db, f"{self._name} generation", os.urandom(8).hex())

    def store(self, identity: str, chunks: list[int], matrix: Matrix) -> None:
        """Another model's vectors go only now, so a setting that does not work costs none."""
        quantized = np.rint(matrix * 127 / np.abs(matrix).max(axis=1, keepdims=True))
        vectors = dict(zip(chunks, quantized.astype(np.int8), strict=True))
        with self._collection.index.write() as db:
            if self._collection.model(db)["identity"] != identity:
                self.discard(db)
            check_size(matrix, self._collection.model(db)["size"])
            meta.write(db, f"{self._name} model", {"identity": identity, "size": matrix.shape[1]})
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
        """None while there is no vector of this model."""
        model = self._collection.model(db)
        if model["identity"] != identity or not model["size"]:
            return None
        with self._lock:
            generation = self._collection.generation(db)
            if (generation, model["size"]) != (self._generation, self._all.quantized.shape[1]):
                self._start_over(generation, model["size"])
            self._follow(db)
            return Snapshot(*(column[: self._count] for column in vars(self._all).values()))

    def _start_over(self, generation: str, size: int) -> None:
        self._generation = generation
        self._count = self._last_dropped = 0
        self._all = _snapshot_of([], size)

    def _follow(self, db: Connection) -> None:
        added = db.execute(
            f"""
            SELECT vectors.id, chunk, document, position = 0, vector
            FROM {self._name}_vectors AS vectors
            JOIN {self._name}_chunks AS chunks ON chunks.id = chunk
            WHERE vectors.id > ? ORDER BY vectors.id
            """,
            (int(self._all.ids[self._count - 1]) if self._count else 0,),
        )
        while rows := added.fetchmany(4 * _BLOCK):
            self._append(_snapshot_of(rows, self._all.quantized.shape[1]))
        query = f"SELECT id, vector FROM {self._name}_dropped WHERE id > ? ORDER BY id"
        if dropped := db.execute(query, (self._last_dropped,)).fetchall():
            self._last_dropped = dropped[-1][0]
            is_dropped = np.isin(self._all.ids[: self._count], [row[1] for row in dropped])
            self._all.scales[: self._count][is_dropped] = 0

    def _append(self, new: Snapshot) -> None:
        """With room to spare, or each capture would copy every vector."""
        start, end = self._count, self._count + len(new.ids)
        if end > len(self._all.ids):
            self._all = Snapshot(*(_grown(c, end * 3 // 2) for c in vars(self._all).values()))
        for column, values in zip(vars(self._all).values(), vars(new).values(), strict=True):
            column[start:end] = values
        self._count = end


def check_size(matrix: Matrix, expected: int) -> None:
    if expected and matrix.shape[-1] != expected:
        raise EmbedderUnavailable(
            f"The model gave {matrix.shape[-1]} dimensions, and the index has {expected}. "
            "If it is a new model under the old name, run `ideamine embed --again`."
        )


def _unit(stored: bytes) -> Matrix:
    vector = np.frombuffer(stored, np.int8).astype(np.float32)
    return np.divide(vector, np.linalg.norm(vector), dtype=np.float32)


def _snapshot_of(rows: list[Any], size: int) -> Snapshot:
    ids, chunks, documents, is_first = np.array([r[:4] for r in rows], np.int64).reshape(-1, 4).T
    quantized = np.frombuffer(b"".join(row[4] for row in rows), np.int8).reshape(len(rows), size)
    scales = 1 / np.linalg.norm(quantized.astype(np.float32), axis=1)
    return Snapshot(ids, chunks, documents, is_first > 0, scales, quantized, _signs(quantized))


def _signs(matrix: NDArray[Any]) -> NDArray[np.uint64]:
    bits = np.zeros((len(matrix), -(-matrix.shape[1] // 64) * 64), np.bool_)
    bits[:, : matrix.shape[1]] = matrix > 0
    return np.packbits(bits, axis=1).view(np.uint64)


def _grown(column: NDArray[Any], rows: int) -> NDArray[Any]:
    # The signs are read one column at a time.
    order: Any = "F" if column.dtype == np.uint64 else "C"
    larger = np.zeros((rows, *column.shape[1:]), column.dtype, order)
    larger[: len(column)] = column
    return larger
