"""A query for long texts, read once for all the collections that it is put to."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from datetime import date
from functools import partial
from itertools import islice
from sqlite3 import Connection
from typing import TYPE_CHECKING

from ideamine.base.dates import Period, period_in
from ideamine.base.errors import EmbedderUnavailable
from ideamine.search.chunks import sentences
from ideamine.search.embedder import Loaded
from ideamine.search.searcher import QUERY_SECONDS
from ideamine.search.words import (
    may_be_misspelt,
    mended,
    nearest_spellings,
    query_terms,
    stems,
    terms,
)

if TYPE_CHECKING:
    from ideamine.search.long_search import LongSearcher
    from ideamine.search.vectors import Matrix

# Of a long prompt only the ends are read, where people say what they want.
_READ_AT_EACH_END = 700
# The model's time grows with the text, and its vector blurs.
_MOST_WORDS_EMBEDDED, _GIST_WORDS = 20, 12
_MOST_WORDS_MENDED = 12


@dataclass(frozen=True)
class Question:
    text: str
    stems: Sequence[str]
    """In their order, and with repeats."""
    typed: Mapping[str, str]
    """The word for each stem."""
    corrections: dict[str, str]
    period: Period | None
    loaded: Loaded | None
    notice: str | None
    """Why there is no model."""
    embeddings: "Sequence[Future[Matrix]]"

    def vector(self) -> "Matrix":
        """Raises NoMeaning."""
        import numpy as np

        if not self.embeddings:
            raise EmbedderUnavailable(self.notice)
        mean: Matrix = np.concatenate([each.result() for each in self.embeddings]).mean(axis=0)
        return mean


def ask(db: Connection, searchers: "Sequence[LongSearcher]", text: str, today: date) -> Question:
    """The model starts on it here, and works while the caller searches by words."""
    if len(text) > 2 * _READ_AT_EACH_END:
        head, tail = text[:_READ_AT_EACH_END], text[-_READ_AT_EACH_END:]
        text = f"{head.rpartition(' ')[0] or head}\n{tail.partition(' ')[2] or tail}"
    meaning, layouts = searchers[0].embedder, [each.layout(db) for each in searchers]
    loaded, notice = meaning.for_query(text)
    passages = sum(len(layout.chunks) for layout in layouts)

    def holders(of_stems: Sequence[str]) -> Counter[str]:
        return sum((Counter(layout.holders(db, of_stems)) for layout in layouts), Counter())

    def spellings(initial: str) -> Counter[str]:
        return sum((Counter(layout.words_from(db, initial)) for layout in layouts), Counter())

    period = period_in(text, today)
    words = query_terms(text.replace(period.words, " ") if period else text)
    counts, corrections = holders(stems(words)), dict[str, str]()
    for word, stem in zip(words, stems(words), strict=True):
        is_strange = not (counts[stem] or len(words) > _MOST_WORDS_MENDED)
        # A word that the language has is not mended, or "money" would find "monkey".
        if is_strange and not (loaded and loaded.embedder.knows(word)):
            meant = _meant(word, spellings, may_go_on=text.lower().endswith(word))
            corrections |= {word: meant} if meant else {}
    words = [corrections.get(word, word) for word in words]
    embeddings = []
    if loaded:
        shares = {stem: n / passages for stem, n in holders(stems(words)).items()}
        texts = _wordings(mended(text, corrections), shares)
        prefixed = [loaded.model.query_prefix + each for each in texts]
        # A server gets them in one request. Our own model takes each on a core of its own.
        batches = [prefixed] if loaded.model.url else [[each] for each in prefixed]
        embed = partial(meaning.embed, loaded, seconds=QUERY_SECONDS)
        embeddings = [meaning.helper.submit(embed, batch) for batch in batches]
    typed = dict(zip(stems(words), words, strict=True))
    return Question(text, stems(words), typed, corrections, period, loaded, notice, embeddings)


def _meant(word: str, spellings: Callable[[str], Counter[str]], *, may_go_on: bool) -> str | None:
    if not may_be_misspelt(word):
        return None
    # The first letter is seldom wrong, unless it changed places with the second.
    known = spellings(word[0]) | spellings(word[1])
    longer = [each for each in known if each.startswith(word)] if may_go_on else []
    return max(nearest_spellings(word, list(known)) or longer, key=known.__getitem__, default=None)


def _wordings(text: str, shares: Mapping[str, float]) -> list[str]:
    """What is embedded. `shares` tells how many of all passages hold a stem."""
    if len(text.split()) > _MOST_WORDS_EMBEDDED:
        return [_gist(text, shares)]
    # A word that most passages hold, such as a project's name, draws the vector to all of them.
    telling = [w for w in text.split() if all(shares.get(s, 0) <= 0.5 for s in stems(terms(w)))]
    is_worth_it = len(telling) < len(text.split()) and terms(" ".join(telling))
    return [text, " ".join(telling)] if is_worth_it else [text]


def _gist(text: str, shares: Mapping[str, float]) -> str:
    """The telling words of the sentences with the rarest known ones, questions first."""

    def weight(sentence: str) -> float:
        found = set(stems(terms(sentence)))
        rarity = sum(math.log(1 + 1 / shares[stem]) for stem in found if stem in shares)
        return (rarity + 1) / math.sqrt(len(found) + 4) * (1.5 if sentence.endswith("?") else 1)

    best_first = sorted(dict.fromkeys(sentences(text)), key=weight, reverse=True)
    telling = (word for sentence in best_first for word in query_terms(sentence))
    return " ".join(islice(telling, _GIST_WORDS))
