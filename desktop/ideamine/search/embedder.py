"""The embedding model that the settings name, loaded when it is first needed."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ideamine.base.errors import EmbedderUnavailable
from ideamine.base.home import Home
from ideamine.base.settings import named
from ideamine.search import download
from ideamine.search.backends import Backend, OnnxEmbedder, ServerEmbedder
from ideamine.search.catalog import EmbeddingModel, chosen_model

if TYPE_CHECKING:
    from ideamine.search.vectors import Matrix

# After a failure, callers get the same error at once for this long, and do not each wait for it.
_BACKOFF_SECONDS = 20
# After a server was too slow for a capture, captures go without it for this long.
_SLOW_SERVER_SECONDS = 600
_MAX_CACHED_PHRASES = 200


@dataclass(frozen=True)
class LoadedModel:
    """A model, with the backend that runs it."""

    model: EmbeddingModel
    backend: Backend


class _Failure(NamedTuple):
    source: object
    retry_at: float
    reason: str


class Embedder:
    """Downloads, loads and runs the chosen model, and backs off after a failure."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._settings = home.settings
        self._loading = threading.Lock()
        self._loaded: tuple[object, Backend] | None = None
        self._failure: _Failure | None = None
        self._slow_until = 0.0
        self._phrases: dict[tuple[str, str], Matrix] = {}
        self.pool = ThreadPoolExecutor(8, "embedding")
        """Runs the model beside SQLite, which is parallel since neither holds the GIL."""
        self.downloaded: float | None = None
        """The share that has arrived, while this process downloads the model."""

    def chosen(self) -> EmbeddingModel:
        """Returns the model that the settings name. Raises EmbedderUnavailable if that is off."""
        model = chosen_model(self._settings)
        if not model:
            raise EmbedderUnavailable(f"Search by meaning is off in {named('embed_model')}.")
        return model

    def load(self) -> LoadedModel:
        """Returns the chosen model, and loads it if need be. Raises EmbedderUnavailable."""
        model = self.chosen()
        if failure := self._recent_failure(model):
            raise EmbedderUnavailable(failure.reason)
        source = _source(model)
        with self._loading:
            if not self._loaded or self._loaded[0] != source:
                self._loaded = None  # Frees the previous model before the next takes its memory.
                self._loaded = source, self._create_backend(model)
            return LoadedModel(model, self._loaded[1])

    def load_if_quick(self) -> LoadedModel | None:
        """Returns the model if it is already loaded and has not been slow lately.

        A capture waits neither for a model to load, nor twice for a slow server.
        """
        with suppress(EmbedderUnavailable):
            is_loaded = self._loaded and self._loaded[0] == _source(self.chosen())
            if is_loaded and time.monotonic() > self._slow_until:
                return self.load()
        return None

    def release_memory(self) -> None:
        """Gives back what a loaded model can do without and still answer at once."""
        loaded = self._loaded
        if loaded and isinstance(loaded[1], OnnxEmbedder):
            loaded[1].release_memory()

    def mark_slow(self) -> None:
        """Keeps captures from using the model for a while."""
        self._slow_until = time.monotonic() + _SLOW_SERVER_SECONDS

    def embed(self, loaded: LoadedModel, texts: list[str], *, seconds: float) -> "Matrix":
        """Returns a unit vector for each text. Raises EmbedderUnavailable, and then backs off."""
        try:
            return loaded.backend.embed(texts, seconds)
        except EmbedderUnavailable as failure:
            self.back_off(loaded.model, failure)
            raise

    def embed_phrase(self, loaded: LoadedModel, phrase: str) -> "Matrix":
        """Returns a phrase's embedding, cached for phrases that every prompt is compared with."""
        key = loaded.model.identity, phrase
        # Taken out and put back, so that the least recently used is the one that is dropped.
        vector = self._phrases.pop(key, None)
        if vector is None:
            vector = self.embed(loaded, [phrase], seconds=1)[0]
        self._phrases[key] = vector
        self._phrases = dict(list(self._phrases.items())[-_MAX_CACHED_PHRASES:])
        return vector

    def back_off(self, model: EmbeddingModel, failure: EmbedderUnavailable) -> None:
        """Makes `load` repeat this failure for a while, without trying the model."""
        self._failure = _Failure(_source(model), time.monotonic() + _BACKOFF_SECONDS, str(failure))

    def fetch(self, on_progress: download.OnProgress, *, insist: bool = False) -> None:
        """Downloads the model if it is missing. After a recent failure, only if we `insist`.

        A failure is not raised: `problem` reports it.
        """
        if insist:
            self._failure = None
        model = chosen_model(self._settings)
        if not model or not model.published:
            return

        def report(share: float) -> None:
            self.downloaded = share
            on_progress(share)

        try:
            download.ModelFiles(model.published, self._home).fetch(report, insist=insist)
        finally:
            self.downloaded = None

    def forget_failures(self) -> None:
        """Ends the wait after a failure, of the model's server or of its download."""
        self._failure = None
        model = chosen_model(self._settings)
        if model and model.published:
            download.ModelFiles(model.published, self._home).forget_failure()

    def problem(self) -> str | None:
        """Returns why semantic search does not work, as far as is known without loading a model."""
        try:
            model = self.chosen()
        except EmbedderUnavailable as error:
            return str(error)
        if failure := self._recent_failure(model):
            return failure.reason
        if not model.published:
            return None
        problem = download.ModelFiles(model.published, self._home).problem()
        if problem and self.downloaded is not None:
            return f"The model is being downloaded ({self.downloaded:.0%})."
        return problem

    def _create_backend(self, model: EmbeddingModel) -> Backend:
        if problem := self.problem():
            raise EmbedderUnavailable(problem)
        folder = model.folder or Path()
        if model.published:
            folder = download.ModelFiles(model.published, self._home).folder
        try:
            if model.url:
                return ServerEmbedder(model.url, model.name)
            return OnnxEmbedder(folder, model.max_tokens, is_ours=bool(model.published))
        except EmbedderUnavailable as failure:
            self.back_off(model, failure)
            raise

    def _recent_failure(self, model: EmbeddingModel) -> _Failure | None:
        failure = self._failure
        if failure and failure.source == _source(model) and time.monotonic() < failure.retry_at:
            return failure
        return None


def _source(model: EmbeddingModel) -> object:
    """Returns what a backend is made from, so that a changed threshold reloads nothing."""
    return model.name, model.url, model.folder
