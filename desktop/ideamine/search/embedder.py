"""The embedding model that the settings name, loaded when it is first needed."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ideamine.base.errors import EmbedderUnavailable
from ideamine.base.files import delete_file, read_text, write_file
from ideamine.base.home import Home
from ideamine.search import download
from ideamine.search.backends import Backend, OnnxEmbedder, ServerEmbedder
from ideamine.search.catalog import EmbeddingModel, chosen_model

if TYPE_CHECKING:
    from ideamine.search.backends import Matrix

_REST_SECONDS = 20
_SLOW_SECONDS = 600
_DOWNLOAD_REST_SECONDS = 600
_ONLY_ENGLISH = "For this script, run `ideamine config embed_model multilingual`."


@dataclass(frozen=True)
class Loaded:
    model: EmbeddingModel
    embedder: Backend


class Embedder:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._settings = home.settings
        self._models = home.state / "models"
        self._download_failure = self._models / "download-failed.txt"
        self._loading = threading.Lock()
        self._loaded: tuple[object, Backend] | None = None
        self._failure: tuple[object, float, str] | None = None
        self._slow_until = 0.0
        self._phrases: dict[tuple[str, str], Matrix] = {}
        self.helper = ThreadPoolExecutor(8, "embedding")
        """The model runs beside SQLite, since neither holds Python's lock."""
        self.downloaded: float | None = None
        """The share that has arrived, while this process downloads the model."""

    def chosen(self) -> EmbeddingModel:
        if not (model := chosen_model(self._settings)):
            raise EmbedderUnavailable("The setting embed_model is off.")
        return model

    def load(self) -> Loaded:
        """Raises NoMeaning. After a failure that goes on for a while, so no caller waits again."""
        model = self.chosen()
        source = _source(model)
        match self._failure:
            case (failed, until, reason) if failed == source and time.monotonic() < until:
                raise EmbedderUnavailable(reason)
        with self._loading:
            if not self._loaded or self._loaded[0] != source:
                self._loaded = None
                self._loaded = source, self._embedder(model)
            return Loaded(model, self._loaded[1])

    def for_query(self, text: str) -> tuple[Loaded | None, str | None]:
        """The model, or else a notice of why the search goes without."""
        try:
            loaded = self.load()
        except EmbedderUnavailable as reason:
            return None, f"Searched by words only. {reason}"
        if not loaded.model.can_read(text):
            return None, f"Searched by words only. {_ONLY_ENGLISH}"
        return loaded, None

    def if_quick(self) -> Loaded | None:
        """For a capture, which waits neither for a model to load nor twice for a slow server."""
        with suppress(EmbedderUnavailable):
            is_warm = self._loaded and self._loaded[0] == _source(self.chosen())
            if is_warm and time.monotonic() > self._slow_until:
                return self.load()
        return None

    def note_slowness(self) -> None:
        self._slow_until = time.monotonic() + _SLOW_SECONDS

    def embed(self, loaded: Loaded, texts: list[str], *, seconds: float) -> "Matrix":
        try:
            return loaded.embedder.embed(texts, seconds)
        except EmbedderUnavailable as failure:
            raise self.rest(loaded.model, failure) from None

    def of_phrase(self, loaded: Loaded, phrase: str) -> "Matrix":
        """Kept, for phrases that every prompt is compared with."""
        key = loaded.model.identity, phrase
        vector = self._phrases.pop(key, None)
        self._phrases[key] = vector = (
            self.embed(loaded, [phrase], seconds=1)[0] if vector is None else vector
        )
        self._phrases = dict(list(self._phrases.items())[-200:])
        return vector

    def rest(self, model: EmbeddingModel, failure: EmbedderUnavailable) -> EmbedderUnavailable:
        self._failure = _source(model), time.monotonic() + _REST_SECONDS, str(failure)
        return failure

    def fetch(self, on_progress: download.OnProgress, *, insist: bool = False) -> None:
        """Download the model if it lacks. Unless we `insist`, a recent failure is not repeated."""
        if insist:
            self._failure = None
        model = chosen_model(self._settings)
        if not (model and (published := model.published)):
            return
        folder = download.folder_of(published, self._models)
        if folder.is_dir():
            return
        if not insist and (self._why_download_failed() or self._home.is_read_only()):
            return

        def report(share: float) -> None:
            self.downloaded = share
            on_progress(share)

        try:
            download.download(published, folder, report)
            delete_file(self._download_failure)
        except EmbedderUnavailable as failure:
            write_file(self._download_failure, str(failure), durable=False)
        finally:
            self.downloaded = None

    def problem(self) -> str | None:
        """Why search by meaning does not work, as far as is known without loading the model."""
        try:
            model = self.chosen()
        except EmbedderUnavailable as failure:
            return str(failure)
        match self._failure:
            case (failed, until, reason) if failed == _source(model) and time.monotonic() < until:
                return reason
        if not model.published or download.folder_of(model.published, self._models).is_dir():
            return None
        if self.downloaded is not None:
            return f"The model is being downloaded ({self.downloaded:.0%})."
        size = model.published.megabytes
        lack = f"The model is not here yet. `ideamine embed` fetches its {size} MB."
        return self._why_download_failed() or lack

    def _embedder(self, model: EmbeddingModel) -> Backend:
        if problem := self.problem():
            raise EmbedderUnavailable(problem)
        folder = model.published and download.folder_of(model.published, self._models)
        try:
            if model.url:
                return ServerEmbedder(model.url, model.name)
            return OnnxEmbedder(folder or model.folder or self._models, model.longest)
        except EmbedderUnavailable as failure:
            raise self.rest(model, failure) from None

    def _why_download_failed(self) -> str | None:
        with suppress(OSError):
            if abs(time.time() - self._download_failure.stat().st_mtime) < _DOWNLOAD_REST_SECONDS:
                return read_text(self._download_failure)
        return None


def _source(model: EmbeddingModel) -> object:
    return model.name, model.url, model.folder
