"""Turns texts into unit vectors, with an ONNX model in this process or on a server."""

import os
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol
from urllib.parse import urlsplit

from ideamine.base import addresses
from ideamine.base.errors import EmbedderUnavailable
from ideamine.base.secrets import masked
from ideamine.base.text import clip
from ideamine.search import onnx_models

if TYPE_CHECKING:
    from ideamine.search.vectors import Matrix

# How much of each text is sent to a server.
_MAX_SERVER_CHARACTERS = 1_500
# A provider's key goes to that provider alone.
_KEY_VARIABLES_BY_HOST = {
    "api.openai.com": ("OPENAI_API_KEY",),
    "generativelanguage.googleapis.com": ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
}


class Backend(Protocol):
    """Something that runs an embedding model."""

    def embed(self, texts: Sequence[str], seconds: float) -> "Matrix":
        """Returns a unit vector for each text.

        Raises EmbedderUnavailable, also if a server takes longer than `seconds`.
        """

    def knows(self, word: str) -> bool:
        """Returns whether the word is whole in the model's vocabulary, as far as can be told."""


class OnnxEmbedder:
    """A backend that runs the smallest `.onnx` file of a folder in this process."""

    def __init__(self, folder: Path, max_tokens: int, *, is_ours: bool = False) -> None:
        """Only a file that `is_ours` is mapped: overwriting a mapped file would crash us."""
        weights = sorted(folder.glob("**/*.onnx"), key=lambda path: path.stat().st_size)
        if not (weights and (folder / "tokenizer.json").is_file()):
            raise EmbedderUnavailable(f"{folder} has to hold tokenizer.json and an .onnx file.")
        try:
            onnxruntime = onnx_models.runtime()
            from ideamine.search.token_table import TokenTable

            self._tokenizer = onnx_models.open_tokenizer(folder, max_tokens)
            options = onnx_models.options()
            self._table = TokenTable(weights[0]) if is_ours else None
            # They are kept here, since the session only points to them.
            self._mapped_values = []
            for name, rows in self._table.rows.items() if self._table else ():
                self._mapped_values.append(onnxruntime.OrtValue.ortvalue_from_numpy(rows))
                options.add_initializer(name, self._mapped_values[-1])
            self._session = onnx_models.open_session(weights[0], options)
            self._input_names = [model_input.name for model_input in self._session.get_inputs()]
            # A model that loads but cannot run should fail here, and not in a search.
            self._run("try it")
        except Exception as error:  # Neither library has a base class for its errors.
            raise EmbedderUnavailable(
                f"The model in {folder} does not load ({clip(str(error), 80)}). "
                "Delete the folder, or choose another model."
            ) from None
        # A capture is embedded to find its duplicates, and a moment later for the index.
        self._cached_embedding = lru_cache(64)(self._embed_one)

    def embed(self, texts: Sequence[str], seconds: float) -> "Matrix":
        """Embeds one text at a time: an int8 model scales a batch as a whole, which shifts it."""
        return _unit_rows([self._cached_embedding(text) for text in texts])

    def knows(self, word: str) -> bool:
        """Returns whether the word is a single token."""
        return len(self._tokenizer.encode(word, add_special_tokens=False).ids) == 1

    def release_memory(self) -> None:
        """Lets go of the tokens' rows, which the next text reads from the file again."""
        if self._table:
            self._table.release_memory()

    def _embed_one(self, text: str) -> Any:
        output = self._run(text)
        # A model gives either a vector for each token, which are mean-pooled, or one for the text.
        if output.ndim == 2:
            return output.mean(axis=0)
        return output

    def _run(self, text: str) -> Any:
        import numpy as np

        tokens = self._tokenizer.encode(text)
        ids = np.array([tokens.ids], np.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.array([tokens.type_ids], np.int64),
        }
        return self._session.run(None, {name: inputs[name] for name in self._input_names})[0][0]


class ServerEmbedder:
    """A backend for any server that has OpenAI's `/embeddings`."""

    def __init__(self, url: str, model: str) -> None:
        from ideamine.base import http_clients  # It loads httpx, which is slow.

        self._url = url.rstrip("/").removesuffix("/embeddings")
        self._model = model
        key = _key_for(url)
        if not (key.isascii() and key.isprintable()):
            raise self._failure("cannot be sent the key, which holds a stray character")
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        self._client = http_clients.client(headers=headers)

    def embed(self, texts: Sequence[str], seconds: float) -> "Matrix":
        """Embeds the texts in one request, with their secrets masked."""
        import httpx

        from ideamine.base.http_clients import ProxyFailure

        inputs = [masked(text)[:_MAX_SERVER_CHARACTERS] for text in texts]
        body = {"model": self._model, "input": inputs}
        try:
            response = self._client.post(f"{self._url}/embeddings", json=body, timeout=seconds)
        except ProxyFailure as error:
            raise self._failure(f"cannot be reached. {str(error).removesuffix('.')}") from None
        except httpx.TimeoutException:
            raise self._failure("is too slow") from None
        except (httpx.HTTPError, httpx.InvalidURL):
            raise self._failure("cannot be reached") from None
        if response.status_code in (401, 403):
            raise self._failure("wants a key. Set IDEAMINE_EMBED_KEY")
        if not response.is_success:
            raise self._failure(f"refuses the model {self._model} (HTTP {response.status_code})")
        try:
            return _parse_embeddings(response.json()["data"], len(texts))
        except (ValueError, LookupError, TypeError, AttributeError):
            raise self._failure("did not send one sound vector for each text") from None

    def knows(self, word: str) -> bool:
        """Returns False, since a server does not show its vocabulary."""
        return False

    def _failure(self, what: str) -> EmbedderUnavailable:
        return EmbedderUnavailable(
            f"The embedding server at {addresses.redact_url(self._url)} {what}."
        )


def _key_for(url: str) -> str:
    """Returns the server's API key from the environment, or an empty string."""
    provider_variables = _KEY_VARIABLES_BY_HOST.get(urlsplit(url).hostname or "", ())
    for variable in ("IDEAMINE_EMBED_KEY", *provider_variables):
        if key := os.environ.get(variable):
            return key.strip()
    return ""


def _parse_embeddings(items: Any, expected_count: int) -> "Matrix":
    """Returns the vectors of a server's reply, in the order of the texts."""
    if len(items) != expected_count:
        raise ValueError("not one for each text")
    if not any("index" in item for item in items):
        return _unit_rows([item["embedding"] for item in items])
    # Google leaves out an index of 0.
    by_index = {item.get("index", 0): item["embedding"] for item in items}
    return _unit_rows([by_index[position] for position in range(expected_count)])


def _unit_rows(rows: Sequence[Any]) -> "Matrix":
    """Returns the rows scaled to length 1. Raises ValueError if one is zero or not finite."""
    import numpy as np

    matrix = np.array(rows, dtype=np.float32)
    lengths = np.linalg.norm(matrix, axis=1, keepdims=True)
    if matrix.ndim != 2 or not (np.isfinite(lengths).all() and lengths.all()):
        raise ValueError("not vectors")
    matrix /= lengths
    return matrix
