"""The embedding models that we know, and which one the settings ask for."""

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
class Published:
    repository: str
    revision: str
    weights: str
    megabytes: int


@dataclass(frozen=True)
class EmbeddingModel:
    name: str
    thresholds: Thresholds
    longest: int = 256
    """In tokens."""
    published: Published | None = None
    folder: Path | None = None
    url: str | None = None
    query_prefix: str = ""
    document_prefix: str = ""

    @property
    def identity(self) -> str:
        """Vectors can be compared only with those of the same."""
        return self.name if self.url is None else f"{self.name} at {without_password(self.url)}"

    def can_read(self, text: str) -> bool:
        return not (self.name == DEFAULT.name and is_in_another_script(text))


DEFAULT = EmbeddingModel(
    "all-MiniLM-L6-v2",
    Thresholds(search=0.25, strong=0.35, duplicate=0.55, group=0.175),
    published=Published(
        "Xenova/all-MiniLM-L6-v2",
        "751bff37182d3f1213fa05d7196b954e230abad9",
        "onnx/model_quantized.onnx",
        23,
    ),
)
_BUILT_IN = (
    DEFAULT,
    EmbeddingModel(
        MULTILINGUAL,
        Thresholds(search=0.27, strong=0.38, duplicate=0.62, group=0.22),
        longest=128,
        published=Published(
            f"sentence-transformers/{MULTILINGUAL}",
            "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
            "onnx/model_quint8_avx2.onnx",
            128,
        ),
    ),
)
_OF_NOMIC = Thresholds(search=0.5, strong=0.6, duplicate=0.88, group=0.65)
_OF_A_STRANGER = Thresholds(search=0.3, strong=0.45, duplicate=0.88, group=0.35)


def chosen_model(settings: Settings) -> EmbeddingModel | None:
    name, url = settings.get("embed_model"), settings.get("embed_url")
    if name == "off":
        return None
    model = _named(MULTILINGUAL if name == "multilingual" else name, url)
    thresholds = model.thresholds
    if search := _override(settings, "search_threshold", model):
        strong = thresholds.strong + float(search) - thresholds.search
        thresholds = replace(thresholds, search=float(search), strong=strong)
    if group := _override(settings, "group_threshold", model):
        thresholds = replace(thresholds, group=float(group), is_group_chosen=True)
    return replace(model, thresholds=thresholds)


def _named(name: str, url: str) -> EmbeddingModel:
    if not url and os.path.isabs(folder := os.path.expanduser(name)):
        known = _known(os.path.basename(os.path.normpath(folder)))
        model = known or EmbeddingModel(folder, _OF_A_STRANGER)
        return replace(model, published=None, folder=Path(folder))
    if not url and (known := _known(name or DEFAULT.name)):
        return known
    # What is left out is as in the Node plugin, whose settings these may be.
    name, url = name or _NOMIC, url or _OLLAMA
    if "nomic" in name.lower():
        query, document = "search_query: ", "search_document: "
        return EmbeddingModel(
            name, _OF_NOMIC, url=url, query_prefix=query, document_prefix=document
        )
    known = DEFAULT if name.lower().startswith("all-minilm") else _known(name)
    return EmbeddingModel(name, known.thresholds if known else _OF_A_STRANGER, url=url)


def _known(name: str) -> EmbeddingModel | None:
    return next((model for model in _BUILT_IN if model.name.lower() == name.lower()), None)


def _override(settings: Settings, key: str, model: EmbeddingModel) -> str:
    # The Node plugin's threshold is for the model on its server, and would hide what ours finds.
    value = settings.get(key)
    return "" if value and model.url is None and settings.is_from_node_plugin(key) else value
