"""Turns texts into unit vectors, in this process or on a server."""

import os
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol
from urllib.parse import urlsplit

from ideamine.base import addresses, certificates
from ideamine.base.errors import NoMeaning
from ideamine.base.secrets import masked
from ideamine.search.onnx_model import OnnxModel

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Matrix = NDArray[np.float32]

_SERVER_CHARACTERS = 1_500
_KEYS_BY_HOST = {
    "api.openai.com": ("OPENAI_API_KEY",),
    "generativelanguage.googleapis.com": ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
}


class Embedder(Protocol):
    def embed(self, texts: Sequence[str], seconds: float) -> "Matrix":
        """A row for each text. Raises NoMeaning, also if a server takes longer than `seconds`."""

    def knows(self, word: str) -> bool:
        """Whether it has the word whole in its vocabulary, as far as can be told."""


class OnnxEmbedder(OnnxModel):
    def __init__(self, folder: Path, longest: int) -> None:
        super().__init__(folder, longest)
        # A capture is embedded to find its duplicates, and a moment later for the index.
        self._vector = lru_cache(64)(self._pooled)

    def embed(self, texts: Sequence[str], seconds: float) -> "Matrix":
        return _unit_rows(list(map(self._vector, texts)))

    def _pooled(self, text: str) -> Any:
        output = self.run(text)
        return output.mean(axis=0) if output.ndim == 2 else output


class ServerEmbedder:
    """Any server that has OpenAI's `/embeddings`."""

    def __init__(self, url: str, model: str) -> None:
        import httpx

        self._url = url.rstrip("/").removesuffix("/embeddings")
        self._model = model
        # A provider's key goes to that provider alone.
        variables = ("IDEAMINE_EMBED_KEY", *_KEYS_BY_HOST.get(urlsplit(url).hostname or "", ()))
        key = next(filter(None, map(os.environ.get, variables)), "").strip()
        if not (key.isascii() and key.isprintable()):
            raise self._failure("cannot be sent the key, which holds a stray character")
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        self._client = httpx.Client(headers=headers, verify=certificates.trusted())

    def embed(self, texts: Sequence[str], seconds: float) -> "Matrix":
        import httpx

        inputs = [masked(text)[:_SERVER_CHARACTERS] for text in texts]
        body = {"model": self._model, "input": inputs}
        try:
            response = self._client.post(f"{self._url}/embeddings", json=body, timeout=seconds)
        except httpx.TimeoutException:
            raise self._failure("is too slow") from None
        except (httpx.HTTPError, httpx.InvalidURL):
            raise self._failure("cannot be reached") from None
        if response.status_code in (401, 403):
            raise self._failure("wants a key. Set IDEAMINE_EMBED_KEY")
        if not response.is_success:
            raise self._failure(f"refuses the model {self._model} (HTTP {response.status_code})")
        try:
            items = response.json()["data"]
            # Google leaves out an index of 0.
            by_index = {item.get("index", 0): item["embedding"] for item in items}
            if not any("index" in item for item in items):
                by_index = dict(enumerate(item["embedding"] for item in items))
            if len(items) != len(texts):
                raise ValueError
            return _unit_rows([by_index[position] for position in range(len(texts))])
        except (ValueError, LookupError, TypeError, AttributeError):
            raise self._failure("did not send one sound vector for each text") from None

    def knows(self, word: str) -> bool:
        return False

    def _failure(self, what: str) -> NoMeaning:
        return NoMeaning(f"The embedding server at {addresses.shown(self._url)} {what}.")


def _unit_rows(rows: Sequence[Any]) -> "Matrix":
    import numpy as np

    matrix = np.array(rows, dtype=np.float32)
    lengths = np.linalg.norm(matrix, axis=1, keepdims=True)
    if matrix.ndim != 2 or not (np.isfinite(lengths).all() and lengths.all()):
        raise ValueError("not vectors")
    matrix /= lengths
    return matrix
