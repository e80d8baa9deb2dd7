"""Turns texts into unit vectors, with an ONNX model in this process or on a server."""

import os
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol
from urllib.parse import urlsplit

from ideamine.base import addresses, certificates
from ideamine.base.errors import EmbedderUnavailable
from ideamine.base.secrets import masked
from ideamine.base.text import clip

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Matrix = NDArray[np.float32]

_SERVER_CHARACTERS = 1_500
_KEYS_BY_HOST = {
    "api.openai.com": ("OPENAI_API_KEY",),
    "generativelanguage.googleapis.com": ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
}


class OnnxModel:
    def __init__(self, folder: Path, longest: int) -> None:
        weights = sorted(folder.glob("**/*.onnx"), key=lambda path: path.stat().st_size)
        if not (weights and (folder / "tokenizer.json").is_file()):
            raise EmbedderUnavailable(f"{folder} has to hold tokenizer.json and an .onnx file.")
        # Its official builds report to Microsoft unless this is set before they load.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        try:
            # First, since onnxruntime would enter it by an inner module, and so deadlock with a
            # thread that is importing it from the top.
            import numpy  # noqa: F401
            import onnxruntime
            import tokenizers

            tokenizers.set_max_threads(1)
            tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
            tokenizer.truncation, tokenizer.padding = tokenizers.Truncation(longest), None
            self._tokenizer = tokenizer.compile()
            options = onnxruntime.SessionOptions()
            # The caller's thread does all the work, so that nothing spins while the app is idle.
            options.intra_op_num_threads = options.inter_op_num_threads = 1
            # Or it would hold on to the memory that its longest text took.
            options.enable_cpu_mem_arena = False
            options.log_severity_level = 4
            self._session = onnxruntime.InferenceSession(
                str(weights[0]), options, providers=["CPUExecutionProvider"]
            )
            self._inputs = [each.name for each in self._session.get_inputs()]
            self.run("try it")
        except Exception as error:  # Neither library has a base class for its errors.
            raise EmbedderUnavailable(
                f"The model in {folder} does not load ({clip(str(error), 80)}). "
                "Delete the folder, or choose another model."
            ) from None

    def knows(self, word: str) -> bool:
        return len(self._tokenizer.encode(word, add_special_tokens=False).ids) == 1

    def run(self, text: str) -> Any:
        """One text at a time: an int8 model scales a batch as a whole, so they would shift."""
        import numpy as np

        tokens = self._tokenizer.encode(text)
        ids, types = (np.array([each], np.int64) for each in (tokens.ids, tokens.type_ids))
        given = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": types}
        return self._session.run(None, {name: given[name] for name in self._inputs})[0][0]


class Backend(Protocol):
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

    def _failure(self, what: str) -> EmbedderUnavailable:
        return EmbedderUnavailable(f"The embedding server at {addresses.shown(self._url)} {what}.")


def _unit_rows(rows: Sequence[Any]) -> "Matrix":
    import numpy as np

    matrix = np.array(rows, dtype=np.float32)
    lengths = np.linalg.norm(matrix, axis=1, keepdims=True)
    if matrix.ndim != 2 or not (np.isfinite(lengths).all() and lengths.all()):
        raise ValueError("not vectors")
    matrix /= lengths
    return matrix
