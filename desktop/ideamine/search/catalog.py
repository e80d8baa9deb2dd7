"""The search models that we know, and which embedding model the settings ask for."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

from ideamine.base.settings import Settings
from ideamine.base.text import without_password
from ideamine.search.words import is_in_another_script

MULTILINGUAL = "paraphrase-multilingual-MiniLM-L12-v2"
_OLLAMA = "http://127.0.0.1:11434/v1"
_NOMIC = "nomic-embed-text"


@dataclass(frozen=True)
class Thresholds:
    """Cosines. Each model spreads them differently, so none carries over to another."""

    search: float
    strong: float
    """A match below this is shown, but marked as weak."""
    duplicate: float
    group: float
    is_group_chosen: bool = False
    """The user has set it, so it is not adapted to the archive."""


@dataclass(frozen=True)
class PublishedModel:
    """Where a built-in model is on Hugging Face."""

    repository: str
    revision: str
    weights: str
    megabytes: int
    sha256: str | None = None
    """Of the weights, if it is known."""
    command: str = "ideamine embed"
    """It downloads the model."""


@dataclass(frozen=True)
class EmbeddingModel:
    """A model, and where it comes from: a download, a folder or a server."""

    name: str
    thresholds: Thresholds
    max_tokens: int = 256
    published: PublishedModel | None = None
    folder: Path | None = None
    url: str | None = None
    query_prefix: str = ""
    document_prefix: str = ""

    @property
    def identity(self) -> str:
        """The name under which its vectors are stored. Only those of one identity compare."""
        if self.url is None:
            return self.name
        return f"{self.name} at {without_password(self.url)}"

    def can_read(self, text: str) -> bool:
        """Returns whether the text's embedding means anything. The default model knows English."""
        return not (self.name == DEFAULT.name and is_in_another_script(text))


DEFAULT = EmbeddingModel(
    "all-MiniLM-L6-v2",
    Thresholds(search=0.25, strong=0.35, duplicate=0.55, group=0.175),
    published=PublishedModel(
        "Xenova/all-MiniLM-L6-v2",
        "751bff37182d3f1213fa05d7196b954e230abad9",
        "onnx/model_quantized.onnx",
        23,
        "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
    ),
)
_BUILT_IN = (
    DEFAULT,
    EmbeddingModel(
        MULTILINGUAL,
        Thresholds(search=0.27, strong=0.38, duplicate=0.62, group=0.22),
        max_tokens=128,
        published=PublishedModel(
            f"sentence-transformers/{MULTILINGUAL}",
            "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
            "onnx/model_quint8_avx2.onnx",
            128,
        ),
    ),
)
RERANKER = PublishedModel(
    "cross-encoder/ms-marco-MiniLM-L6-v2",
    "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    "model.safetensors",
    92,
    "821d1aa69520101d6e0737f78a042ae25b19e5cb9160701909d10434f4aeb0ae",
    command="ideamine index",
)
# These two are starting points, and were not measured.
_NOMIC_THRESHOLDS = Thresholds(search=0.5, strong=0.6, duplicate=0.88, group=0.65)
_UNKNOWN_MODEL_THRESHOLDS = Thresholds(search=0.3, strong=0.45, duplicate=0.88, group=0.35)


def chosen_model(settings: Settings) -> EmbeddingModel | None:
    """Returns the model that the settings name, with the user's thresholds, or None if off."""
    name = settings.get("embed_model")
    url = settings.get("embed_url")
    if name == "off":
        return None
    if name == "multilingual":
        name = MULTILINGUAL
    model = _resolve_model(name, url)
    thresholds = model.thresholds
    if search := _threshold_setting(settings, "search_threshold", model):
        # The threshold of a strong match keeps its distance.
        strong = thresholds.strong + float(search) - thresholds.search
        thresholds = replace(thresholds, search=float(search), strong=strong)
    if group := _threshold_setting(settings, "group_threshold", model):
        thresholds = replace(thresholds, group=float(group), is_group_chosen=True)
    return replace(model, thresholds=thresholds)


def _resolve_model(name: str, url: str) -> EmbeddingModel:
    """Returns the model in a folder, a built-in model, or else one on a server."""
    if not url:
        folder = os.path.expanduser(name)
        if os.path.isabs(folder):
            return _folder_model(folder)
        if built_in := _built_in(name or DEFAULT.name):
            return built_in
    # What is left out is as in the Node plugin, whose settings these may be.
    return _server_model(name or _NOMIC, url or _OLLAMA)


def _folder_model(folder: str) -> EmbeddingModel:
    # A folder with the name of a built-in model is taken for a copy of it.
    model = _built_in(os.path.basename(os.path.normpath(folder)))
    if not model:
        model = EmbeddingModel(folder, _UNKNOWN_MODEL_THRESHOLDS)
    return replace(model, published=None, folder=Path(folder))


def _server_model(name: str, url: str) -> EmbeddingModel:
    if "nomic" in name.lower():
        # It was trained with these task prefixes.
        return EmbeddingModel(
            name,
            _NOMIC_THRESHOLDS,
            url=url,
            query_prefix="search_query: ",
            document_prefix="search_document: ",
        )
    if name.lower().startswith("all-minilm"):  # Ollama's name for the default model.
        return EmbeddingModel(name, DEFAULT.thresholds, url=url)
    if built_in := _built_in(name):
        return EmbeddingModel(name, built_in.thresholds, url=url)
    return EmbeddingModel(name, _UNKNOWN_MODEL_THRESHOLDS, url=url)


def _built_in(name: str) -> EmbeddingModel | None:
    return next((model for model in _BUILT_IN if model.name.lower() == name.lower()), None)


def _threshold_setting(settings: Settings, key: str, model: EmbeddingModel) -> str:
    """Returns the user's threshold, or an empty string if none applies to this model."""
    value = settings.get(key)
    # The Node plugin's threshold is for the model on its server, and would hide what ours finds.
    if value and model.url is None and settings.is_from_node_plugin(key):
        return ""
    return value
