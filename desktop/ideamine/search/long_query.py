"""A query for long texts, read once for all the collections that it is put to."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import islice
from sqlite3 import Connection
from typing import TYPE_CHECKING

from ideamine.base.dates import Period, find_period
from ideamine.search.chunks import sentences
from ideamine.search.embedder import Embedder
from ideamine.search.query import QueryEmbedding, apply_corrections, correct_spelling
from ideamine.search.words import query_terms, stems, terms

if TYPE_CHECKING:
    from ideamine.search.layout import Layout
    from ideamine.search.reranker import Reranking

# Of a long prompt only the ends are read, where people say what they want.
_CHARACTERS_AT_EACH_END = 700
# The model's time grows with the text and its vector blurs, so a longer query is cut to a gist.
_MAX_WORDS_EMBEDDED = 20
_GIST_WORDS = 12
# A query with more terms gets no spelling correction.
_MAX_WORDS_CORRECTED = 12
# A word in a larger share of the passages, such as a project's name, draws a vector to them all.
_MAX_INFORMATIVE_SHARE = 0.5
# In a gist, a sentence that asks something counts this many times.
_QUESTION_BOOST = 1.5
# The reranker reads about so many words of a query.
_MAX_WORDS_RERANKED = 30
# At a command line, people leave out the question mark.
_QUESTION = re.compile(
    r"\W*(?:what|why|how|when|where|which|who|whose|did|does|is|are|was|were)[\s'’]|.*\?\s*$",
    re.IGNORECASE | re.DOTALL,
)


@dataclass(frozen=True)
class LongQuery:
    """A query after spelling correction, with its embedding under way."""

    text: str
    stems: Sequence[str]
    """In their order, and with repeats."""
    word_by_stem: Mapping[str, str]
    corrections: dict[str, str]
    period: Period | None
    """The days that it names, as in "last May"."""
    embedding: QueryEmbedding
    reranking: "Reranking | None" = None

    @property
    def is_question(self) -> bool:
        """Whether it asks something, unlike keywords or a title, and the reranker reads it all."""
        return len(self.text.split()) <= _MAX_WORDS_RERANKED and bool(_QUESTION.match(self.text))

    @property
    def text_to_rerank_by(self) -> str:
        """A long text has its questions moved to the front, since its end is cut off."""
        text = apply_corrections(self.text, self.corrections)
        if len(text.split()) <= _MAX_WORDS_RERANKED:
            return text
        return " ".join(sorted(sentences(text), key=lambda sentence: not _QUESTION.match(sentence)))


def read_query(
    db: Connection, embedder: Embedder, layouts: "Sequence[Layout]", text: str, today: date
) -> LongQuery:
    """Parses a query for the collections with these layouts, and starts to embed it."""
    text = _without_middle(text)
    embedding = QueryEmbedding(embedder, text)
    vocabulary = _Vocabulary(db, layouts)

    # The words that name a period are matched with dates, and not searched for.
    period = find_period(text, today)
    if period:
        words = query_terms(text.replace(period.words, " "))
    else:
        words = query_terms(text)

    corrections = _corrections(text, words, vocabulary, embedding)
    words = [corrections.get(word, word) for word in words]
    query_stems = stems(words)
    if embedding.loaded:
        shares = vocabulary.passage_shares(query_stems)
        embedding.start(_phrasings(apply_corrections(text, corrections), shares))
    word_by_stem = dict(zip(query_stems, words, strict=True))
    return LongQuery(text, query_stems, word_by_stem, corrections, period, embedding)


@dataclass(frozen=True)
class _Vocabulary:
    """The words of several collections, taken as one."""

    db: Connection
    layouts: "Sequence[Layout]"

    def words_starting_with(self, letter: str) -> Iterator[str]:
        for layout in self.layouts:
            yield from layout.word_frequencies(self.db, letter)

    def document_frequency(self, word: str) -> int:
        return sum(
            layout.word_frequencies(self.db, word[0]).get(word, 0) for layout in self.layouts
        )

    def passage_shares(self, query_stems: Sequence[str]) -> dict[str, float]:
        """Returns the share of all passages that have each stem, for the stems that any has."""
        counts: Counter[str] = Counter()
        for layout in self.layouts:
            counts.update(layout.passage_frequencies(self.db, query_stems))
        total = sum(len(layout.chunks) for layout in self.layouts)
        return {stem: count / total for stem, count in counts.items() if count}


def _without_middle(text: str) -> str:
    """Returns the two ends of a long text, cut between words, or all of a short one."""
    if len(text) <= 2 * _CHARACTERS_AT_EACH_END:
        return text
    head = text[:_CHARACTERS_AT_EACH_END]
    tail = text[-_CHARACTERS_AT_EACH_END:]
    return f"{head.rpartition(' ')[0] or head}\n{tail.partition(' ')[2] or tail}"


def _corrections(
    text: str, words: list[str], vocabulary: _Vocabulary, embedding: QueryEmbedding
) -> dict[str, str]:
    """Returns the spelling corrections for the words whose stems are in no passage."""
    if len(words) > _MAX_WORDS_CORRECTED:
        return {}
    indexed_stems = vocabulary.passage_shares(stems(words))
    corrections = {}
    for word, stem in zip(words, stems(words), strict=True):
        if stem in indexed_stems:
            continue
        is_last = text.lower().endswith(word)  # It may still be being typed.
        correction = correct_spelling(word, vocabulary, embedding, may_be_prefix=is_last)
        if correction:
            corrections[word] = correction
    return corrections


def _phrasings(text: str, shares: Mapping[str, float]) -> list[str]:
    """Returns the texts whose mean embedding stands for the query.

    `shares` has the share of all passages that each stem is in.
    """
    words = text.split()
    if len(words) > _MAX_WORDS_EMBEDDED:
        return [_gist(text, shares)]

    def is_informative(word: str) -> bool:
        return all(shares.get(stem, 0) <= _MAX_INFORMATIVE_SHARE for stem in stems(terms(word)))

    informative = [word for word in words if is_informative(word)]
    shortened = " ".join(informative)
    if len(informative) < len(words) and terms(shortened):
        return [text, shortened]
    return [text]


def _gist(text: str, shares: Mapping[str, float]) -> str:
    """Returns the terms of the sentences that have the rarest indexed words, questions first."""

    def weight(sentence: str) -> float:
        own_stems = set(stems(terms(sentence)))
        total_idf = sum(math.log(1 + 1 / shares[stem]) for stem in own_stems if stem in shares)
        # Divided by its length, or the longest sentence would always win.
        density = (total_idf + 1) / math.sqrt(len(own_stems) + 4)
        if sentence.endswith("?"):
            return density * _QUESTION_BOOST
        return density

    best_first = sorted(dict.fromkeys(sentences(text)), key=weight, reverse=True)
    words = (word for sentence in best_first for word in query_terms(sentence))
    return " ".join(islice(words, _GIST_WORDS))
