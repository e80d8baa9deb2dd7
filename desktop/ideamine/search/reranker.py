"""A cross-encoder: a model that reads a question together with a passage, and rates the fit."""

import os
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from ideamine.base.errors import EmbedderUnavailable
from ideamine.base.files import delete_file
from ideamine.base.home import Home
from ideamine.base.text import clip
from ideamine.search import download, onnx_models
from ideamine.search.catalog import DEFAULT, RERANKER, chosen_model

_GRAPH = Path(__file__).with_name("reranker.onnx")
_CONVERTED = "model.onnx"
# As many as two cores read in about a fifth of a second.
_PASSAGES_PER_QUESTION = 20
_MAX_THREADS = 4
# The model's time grows with the tokens. Nearly every passage fits.
_MAX_QUESTION_TOKENS = 48
_MAX_PASSAGE_TOKENS = 160
# Loading it again takes a tenth of a second, and keeping it takes 50 MB.
_KEEP_SECONDS = 20


class Reranking(NamedTuple):
    """What one question may ask of the model, in each collection that it is put to."""

    judge: Callable[[str, Sequence[str]], list[float]]
    """Returns a logit from about -11 to 11 for each passage, given the question and passages."""
    passages: int


class Reranker:
    """Downloads and loads the model. Without it, results keep the order of the first ranking."""

    def __init__(self, home: Home) -> None:
        self._settings = home.settings
        # Not the embedder's pool, in which a capture or a cue would wait for all the passages.
        self._pool = ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_THREADS), "reranking")
        self._files = download.ModelFiles(RERANKER, home)
        self._lock = threading.Lock()
        self._model: _CrossEncoder | None = None
        self._last_use = 0.0
        self._failure: str | None = None
        self._downloaded: float | None = None

    def is_wanted(self) -> bool:
        """Returns whether the settings ask for it.

        It knows only English, like the default embedding model. Whoever chose a server or a folder
        instead may also want no download.
        """
        model = chosen_model(self._settings)
        is_default = model is not None and model.published == DEFAULT.published
        return is_default and self._settings.is_on("rerank")

    def is_missing(self) -> bool:
        """Returns whether it is wanted, and has not been downloaded."""
        return not self._files.folder.is_dir() and self.is_wanted()

    def fetch(self, on_progress: download.OnProgress, *, insist: bool = False) -> None:
        """Downloads the model. A failure is not raised: `summary` reports it."""

        def report(share: float) -> None:
            self._downloaded = share
            on_progress(share)

        try:
            self._files.fetch(report, insist=insist, convert=convert)
        finally:
            self._downloaded = None

    def summary(self) -> str:
        """Says whether it is in use, or why not, as far as is known without loading it."""
        if not self._settings.is_on("rerank"):
            return "off"
        if not self.is_wanted():
            return "off, since it needs the default embedding model"
        if (share := self._downloaded) is not None:
            return f"downloading, {share:.0%}"
        return self._files.problem() or self._failure or self._files.folder.name

    def start(self, collections: int) -> Reranking | None:
        """Loads the model for a question. Returns None if it is not wanted or does not work."""
        if not self.is_wanted() or self._files.problem():
            return None
        with self._lock:
            self._last_use = time.monotonic()
            try:
                self._model = self._model or _CrossEncoder(self._files.folder)
                self._failure = None
            except EmbedderUnavailable as failure:
                self._failure = str(failure)
                return None
            return Reranking(
                partial(self._rate, self._model), _PASSAGES_PER_QUESTION // collections
            )

    def release_memory(self) -> None:
        """Unloads the model if no question has been asked for a while."""
        with self._lock:
            if time.monotonic() - self._last_use > _KEEP_SECONDS:
                self._model = None

    def _rate(self, model: "_CrossEncoder", question: str, passages: Sequence[str]) -> list[float]:
        # One at a time, each on a core: an int8 model scales a batch as a whole, which shifts it.
        return list(self._pool.map(partial(model.rate, question), passages))


class _CrossEncoder:
    def __init__(self, folder: Path) -> None:
        try:
            self._tokenizer = onnx_models.open_tokenizer(folder, _MAX_PASSAGE_TOKENS + 1)
            self._session = onnx_models.open_session(folder / _CONVERTED, onnx_models.options())
            self.rate("try", "it")  # A model that loads but cannot run should fail here.
        except Exception as error:  # Neither library has a base class for its errors.
            raise EmbedderUnavailable(
                f"The model in {folder} does not load ({clip(str(error), 80)}). "
                f"Delete the folder, and run `{RERANKER.command}`."
            ) from None

    def rate(self, question: str, passage: str) -> float:
        import numpy as np

        # The model reads `[CLS] question [SEP] passage [SEP]`.
        *words, separator = self._tokenizer.encode(question).ids
        first = [*words[: _MAX_QUESTION_TOKENS - 1], separator]
        _, *second = self._tokenizer.encode(passage).ids
        inputs = {
            "input_ids": np.array([first + second], np.int64),
            "token_type_ids": np.array([[0] * len(first) + [1] * len(second)], np.int64),
        }
        return float(self._session.run(None, inputs)[0].item())


def convert(folder: Path) -> None:
    """Replaces the published weights in a folder with an int8 ONNX model, at twice the speed."""
    onnxruntime = onnx_models.runtime()
    from safetensors.numpy import load_file

    weights: dict[str, Any] = {
        name: onnxruntime.OrtValue.ortvalue_from_numpy(tensor)
        for name, tensor in load_file(folder / RERANKER.weights).items()
        if tensor.dtype.kind == "f"
    }
    options = onnx_models.options()
    options.add_external_initializers(list(weights), list(weights.values()))
    # This level folds the graph's quantizing steps, and ties the file to no processor.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(folder / _CONVERTED)
    onnx_models.open_session(_GRAPH, options)
    delete_file(folder / RERANKER.weights)
