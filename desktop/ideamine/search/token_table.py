"""Maps a model's table of token embeddings from its file, so that it need not be in memory.

The table is half of the default model and three quarters of the multilingual one, and a text reads
only the rows of its tokens. The `onnx` package could find it, but would read the whole file.
"""

import mmap
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

# Field numbers in onnx.proto: of a model, of its graph, and of a tensor.
_GRAPH = 7
_INITIALIZER = 5
_DIMS, _DATA_TYPE, _NAME, _RAW_DATA = 1, 2, 8, 9
# Only single bytes, since the file does not align its tensors.
_QUANTIZED_TYPES = {2: np.uint8, 3: np.int8}
# Protobuf's wire types.
_VARINT, _BYTES = 0, 2


class TokenTable:
    """The quantized table in an `.onnx` file. `rows` has it by its name, if there is one."""

    def __init__(self, weights: Path) -> None:
        with weights.open("rb") as file:
            self._mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        self.rows: dict[str, Any] = {}
        for graph in _values(memoryview(self._mapped), _GRAPH):
            for tensor in _values(graph, _INITIALIZER):
                fields = dict(_fields(tensor))
                name = bytes(fields.get(_NAME, b"")).decode()
                element = _QUANTIZED_TYPES.get(fields.get(_DATA_TYPE, 0))
                shape = _values(tensor, _DIMS)
                is_table = "word_embeddings" in name and len(shape) == 2
                if is_table and element and _RAW_DATA in fields:
                    self.rows[name] = np.frombuffer(fields[_RAW_DATA], element).reshape(shape)
        self.release_memory()

    def release_memory(self) -> None:
        """Lets go of the rows that were read. Windows does so by itself."""
        if sys.platform != "win32":
            self._mapped.madvise(mmap.MADV_DONTNEED)


def _values(message: memoryview, wanted: int) -> list[Any]:
    return [value for number, value in _fields(message) if number == wanted]


def _fields(message: memoryview) -> Iterator[tuple[int, Any]]:
    """Yields the number and the value of each field of a protobuf message."""
    at = 0
    while at < len(message):
        tag, at = _varint(message, at)
        number, wire_type = divmod(tag, 8)
        if wire_type not in (_VARINT, _BYTES):
            return  # Our three kinds of message have no other, as exporters write them.
        value, at = _varint(message, at)
        if wire_type == _VARINT:
            yield number, value
        else:
            yield number, message[at : at + value]
            at += value


def _varint(message: memoryview, at: int) -> tuple[int, int]:
    """Returns the number that starts at a position, and the position after it."""
    value = shift = 0
    while True:
        value |= (message[at] & 0x7F) << shift
        if message[at] < 0x80:
            return value, at + 1
        at += 1
        shift += 7
