"""What both rankers do with a query: correct its spelling, and embed it or go without."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Future
from typing import TYPE_CHECKING, Protocol, TypeVar

from ideamine.base.errors import EmbedderUnavailable
from ideamine.search.embedder import Embedder, LoadedModel

if TYPE_CHECKING:
    from ideamine.search.vectors import Matrix

# How long a search waits for an embedding server.
QUERY_SECONDS = 2.0

_ONLY_ENGLISH = (
    "For this script, choose the multilingual model in Settings → Search, "
    "or run `ideamine config embed_model multilingual`."
)
# A shorter word is one edit away from too many others.
_MIN_CORRECTED_LETTERS = 4
# From this length on, a word may be two edits from its correction, and not just one.
_MIN_LETTERS_FOR_TWO_EDITS = 8
_MAX_SPELLINGS = 5

_Result = TypeVar("_Result")


class QueryEmbedding:
    """Embeds a query in other threads while the caller runs the lexical search.

    If there is no model that can read the query, `loaded` is None and the search is lexical only.
    """

    def __init__(self, embedder: Embedder, text: str) -> None:
        self._embedder = embedder
        self._batches: list[Future[Matrix]] = []
        self._notice: str | None = None
        self.loaded: LoadedModel | None = None
        try:
            loaded = embedder.load()
        except EmbedderUnavailable as reason:
            self._notice = _lexical_only_notice(str(reason))
            return
        if loaded.model.can_read(text):
            self.loaded = loaded
        else:
            self._notice = _lexical_only_notice(_ONLY_ENGLISH)

    def model_knows(self, word: str) -> bool:
        """Returns whether there is a model, and the word is whole in its vocabulary."""
        return self.loaded is not None and self.loaded.backend.knows(word)

    def start(self, phrasings: Sequence[str]) -> None:
        """Starts to embed one or more phrasings of the query. Does nothing without a model."""
        if not self.loaded:
            return
        texts = [self.loaded.model.query_prefix + phrasing for phrasing in phrasings]
        # A server gets them in one request. A local model takes each on a core of its own.
        if self.loaded.model.url:
            batches = [texts]
        else:
            batches = [[text] for text in texts]
        embedder = self._embedder
        self._batches = [
            embedder.pool.submit(embedder.embed, self.loaded, batch, seconds=QUERY_SECONDS)
            for batch in batches
        ]

    def vector(self) -> "Matrix":
        """Waits for the embeddings, and returns their mean. Raises EmbedderUnavailable."""
        import numpy as np

        if not self._batches:
            raise EmbedderUnavailable(self._notice or "")
        mean: Matrix = np.concatenate([batch.result() for batch in self._batches]).mean(axis=0)
        return mean

    def try_semantic(
        self, search: Callable[[LoadedModel], _Result]
    ) -> tuple[_Result | None, str | None]:
        """Returns the result of a semantic search, or else None and a notice that says why not."""
        if not self.loaded:
            return None, self._notice
        try:
            return search(self.loaded), None
        except EmbedderUnavailable as reason:
            return None, _lexical_only_notice(str(reason))


class Vocabulary(Protocol):
    """The indexed words, which are what a misspelt word can be corrected to."""

    def words_starting_with(self, letter: str) -> Iterable[str]: ...

    def document_frequency(self, word: str) -> int: ...


def correct_spelling(
    word: str, vocabulary: Vocabulary, embedding: QueryEmbedding, *, may_be_prefix: bool = False
) -> str | None:
    """Returns the commonest of the indexed words nearest to a word that no document has.

    With `may_be_prefix`, a word that is near to none is completed instead.
    """
    if len(word) < _MIN_CORRECTED_LETTERS or not word.isalpha():
        return None
    # A real word is left alone, or "money" would find "monkey".
    if embedding.model_knows(word):
        return None
    # The first letter is seldom wrong, unless it changed places with the second.
    candidates: dict[str, None] = {}
    for letter in dict.fromkeys(word[:2]):
        candidates |= dict.fromkeys(vocabulary.words_starting_with(letter))
    spellings = _nearest_spellings(word, list(candidates))
    if not spellings and may_be_prefix:
        spellings = [candidate for candidate in candidates if candidate.startswith(word)]
    best = max(spellings, key=vocabulary.document_frequency, default=None)
    # A cached vocabulary may still list the words of deleted documents.
    if best is None or not vocabulary.document_frequency(best):
        return None
    return best


def apply_corrections(text: str, corrections: Mapping[str, str]) -> str:
    """Returns the text with each misspelt word replaced. `corrections` is by lowercase word."""
    return re.sub(r"\w+", lambda word: corrections.get(word[0].lower(), word[0]), text)


def _nearest_spellings(word: str, candidates: Sequence[str]) -> list[str]:
    """Returns the candidates that are the fewest edits away. Swapping two letters is one edit."""
    # Only a query with an unknown word needs it, so it stays off the start of every command.
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    max_edits = 2 if len(word) >= _MIN_LETTERS_FOR_TWO_EDITS else 1
    nearest = process.extract(
        word, candidates, scorer=OSA.distance, score_cutoff=max_edits, limit=_MAX_SPELLINGS
    )
    return sorted(spelling for spelling, edits, _ in nearest if edits == nearest[0][1])


def _lexical_only_notice(reason: str) -> str:
    return f"Searched by words only. {reason}"
