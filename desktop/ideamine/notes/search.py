"""Finds the notes that answer a query, and reranks them by title, use, links and topic."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from sqlite3 import Connection
from typing import TYPE_CHECKING

from ideamine.base.secrets import masked
from ideamine.notes import catalog, edges, names, usage
from ideamine.notes.access import Access, Audience
from ideamine.notes.edges import Edge
from ideamine.search import weights
from ideamine.search.chunks import snippet
from ideamine.search.long_query import LongQuery
from ideamine.search.long_search import LongSearcher
from ideamine.search.long_texts import Passage
from ideamine.search.words import stems, terms

if TYPE_CHECKING:
    from ideamine.search.long_ranking import Match
    from ideamine.search.vectors import Matrix

WITHHELD_NOTE = "a note that is kept from models"

# More notes are reranked than are asked for, since the order changes and copies drop out.
_SPARE_CANDIDATES = 14

# Added to the score, and small, so that past use settles only near ties.
_STRENGTH_WEIGHT = 0.012
_THIS_PROJECT_BONUS = 0.008
# Shared among the query's words: the fewer it has, the more it leans on the chat's topic.
_TOPIC_WEIGHT = 1.2

# Spreading activation: so many of the best notes pass this share of their score along their edges.
_MAX_SPREADING_SOURCES = 3
_SPREAD_SHARE = 0.5

# Two notes with the same passage are copies from this Jaccard similarity of all their words.
_MIN_JACCARD_OF_COPIES = 0.8
# A shorter passage may be the same by chance, so the titles have to be the same too.
_MIN_WORDS_OF_A_COPY = 8


@dataclass(frozen=True, kw_only=True)
class SearchOptions:
    """Who is searching, and for how much."""

    access: Access
    limit: int
    within: str = ""
    """A folder, with a slash at its end."""
    is_full: bool = False
    """Whether a hit has its whole section in place of a snippet."""
    min_confidence: float = 0
    """No note is returned unless one of the best matches is this sure."""
    vault: str
    project: str
    now: str


@dataclass(frozen=True)
class Hit:
    path: str
    title: str
    heading: str
    score: float
    snippet: str
    date: str
    confidence: float
    weak: bool
    via: str | None
    superseded_by: str | None
    copies: list[str]


@dataclass(frozen=True)
class NoteResults:
    hits: list[Hit]
    unknown_words: list[str]
    notices: list[str]


@dataclass
class _Candidate:
    path: str
    chunk: int
    score: float
    confidence: float
    via: str | None = None
    """The note that brought it up, if the query did not."""
    superseded_by: str | None = None
    copies: list[str] = field(default_factory=list)


class NoteSearch:
    """One query, on one snapshot of the index and one of the archive."""

    def __init__(
        self,
        searcher: LongSearcher,
        index: Connection,
        archive: Connection,
        query: LongQuery,
        options: SearchOptions,
    ) -> None:
        self._searcher = searcher
        self._collection = searcher.collection
        self._index = index
        self._archive = archive
        self._query = query
        self._options = options
        self._ranking, notice = searcher.rank(index, query)
        self._notices = [notice] if notice else []

    def results(self, topic: "Matrix | None") -> NoteResults:
        """Returns the best notes. `topic` is what the chat has been asking about."""
        options = self._options
        if not (options.limit and self._ranking.has_confidence(options.min_confidence)):
            return NoteResults([], self._unknown_words(), self._notices)
        max_candidates = options.limit + _SPARE_CANDIDATES
        allows = None
        if options.access.audience is not Audience.USER:
            allows = partial(options.access.allows, index=self._index)
        matches = self._ranking.best(max_candidates, options.within, allows)
        matches = self._with_bonuses(matches, topic)
        matches = self._searcher.rerank(self._index, self._query, self._ranking, matches)
        candidates = {match.key: _candidate(match) for match in matches}

        # These two steps can bring up notes that the query did not.
        self._add_neighbours(candidates)
        self._put_successors_first(candidates)

        ordered = _best_first(candidates.values())[:max_candidates]
        passages = self._collection.passages(self._index, [note.chunk for note in ordered])
        entries = catalog.entries(self._index, [note.path for note in ordered])
        hits = [
            self._hit(note, entries[note.path], passages[note.chunk])
            for note in self._without_copies(ordered, passages, entries)[: options.limit]
        ]
        return NoteResults(hits, self._unknown_words(), self._notices)

    def _with_bonuses(self, matches: "list[Match]", topic: "Matrix | None") -> "list[Match]":
        """Raises the scores for a matching title, for past use, and for the chat's topic."""
        options = self._options
        paths = [match.key for match in matches]
        uses = usage.uses(self._archive, options.vault, paths, options.project)
        entries = catalog.entries(self._index, paths)
        named_path = names.resolve(self._index, self._query.text)
        topic_cosines = self._topic_cosines([match.chunk for match in matches], topic)
        topic_divisor = math.pow(max(len(self._query.word_by_stem), 1), 1.5)

        def bonus(path: str, chunk: int) -> float:
            title_and_name = f"{entries[path].title} {names.base_name(path)}"
            title_score = self._ranking.lexical.coverage_of(stems(terms(title_and_name)))
            if path == named_path:
                title_score += 1
            use = uses.get(path, usage.Use())
            return (
                weights.FITTED.title * title_score
                + _STRENGTH_WEIGHT * usage.strength(use, entries[path].modified, options.now)
                + (_THIS_PROJECT_BONUS if use.times_here > 0 else 0)
                + _TOPIC_WEIGHT * topic_cosines.get(chunk, 0) / topic_divisor
            )

        return [replace(each, score=each.score + bonus(each.key, each.chunk)) for each in matches]

    def _topic_cosines(self, chunks: list[int], topic: "Matrix | None") -> dict[int, float]:
        """Returns the cosine of each chunk with the topic, by its id."""
        if topic is None:
            return {}
        vectors = self._searcher.vectors.for_chunks(self._index, chunks)
        # After a change of model, the stored vectors may still be of another size.
        return {
            chunk: float(vector @ topic)
            for chunk, vector in vectors.items()
            if len(vector) == len(topic)
        }

    def _add_neighbours(self, candidates: dict[str, _Candidate]) -> None:
        """Brings up the notes that are linked to the best ones, or often recalled with them."""
        best = _best_first(candidates.values())[:_MAX_SPREADING_SOURCES]
        sources = [candidate for candidate in best if candidate.confidence >= 1]
        paths = [source.path for source in sources]
        recalled_together = usage.recalled_together(self._archive, self._options.vault, paths)
        nearby_edges = [*edges.links(self._index, paths), *edges.by_recall(recalled_together)]
        reached = _spread_activation(sources, nearby_edges)
        strongest = sorted(reached.items(), key=lambda pair: pair[1], reverse=True)
        for path, (score, source_path) in strongest[: self._options.limit]:
            candidate = self._bring_up(candidates, path, via=source_path)
            if candidate and candidate.score < score:
                candidate.score = score
                candidate.via = source_path

    def _put_successors_first(self, candidates: dict[str, _Candidate]) -> None:
        """Marks each superseded note, and ranks its successor above it."""
        successors = edges.successors(self._index, list(candidates))
        for path, successor in successors.items():
            self._bring_up(candidates, successor, via=path)
        for path, successor in successors.items():
            old = candidates[path]
            old.superseded_by = successor
            new = candidates.get(successor)
            if new and new.score <= old.score:
                new.score = old.score
                new.confidence = max(new.confidence, old.confidence)
                old.score -= 0.001  # Just enough to break the tie.

    def _bring_up(
        self, candidates: dict[str, _Candidate], path: str, via: str
    ) -> _Candidate | None:
        """Returns a note's candidate, and adds one if the note is in the folder and allowed."""
        if path in candidates:
            return candidates[path]
        if not path.startswith(self._options.within) or not self._options.access.allows(path):
            return None
        match = self._ranking.match_for(path)
        if not match:
            return None
        candidates[path] = _candidate(match, via)
        return candidates[path]

    def _without_copies(
        self,
        ordered: list[_Candidate],
        passages: Mapping[int, Passage],
        entries: Mapping[str, catalog.IndexedNote],
    ) -> list[_Candidate]:
        """Folds each copy into the first of its kind.

        A copy answers in the very same words, and is nearly the same elsewhere.
        """
        kept = []
        first_by_answer: dict[str, _Candidate] = {}
        for candidate in ordered:
            words = passages[candidate.chunk].text.lower().split()
            if len(words) < _MIN_WORDS_OF_A_COPY:
                words.append(entries[candidate.path].title)
            first = first_by_answer.setdefault(" ".join(words), candidate)
            # A superseded note stays, so that it can say so.
            may_be_copy = first is not candidate and not candidate.superseded_by
            if may_be_copy and self._have_same_words(first.path, candidate.path):
                first.copies.append(candidate.path)
            else:
                kept.append(candidate)
        return kept

    def _have_same_words(self, path: str, other_path: str) -> bool:
        # A note's words include those of its path, in which copies always differ.
        path_words = set(terms(f"{path} {other_path}"))
        words = self._collection.word_set(self._index, path) - path_words
        other_words = self._collection.word_set(self._index, other_path) - path_words
        return len(words & other_words) >= _MIN_JACCARD_OF_COPIES * len(words | other_words)

    def _hit(self, candidate: _Candidate, entry: catalog.IndexedNote, passage: Passage) -> Hit:
        successor = candidate.superseded_by
        if successor and not self._options.access.allows(successor):
            successor = WITHHELD_NOTE
        return Hit(
            path=candidate.path,
            title=entry.title,
            heading=passage.heading,
            score=round(candidate.score, 4),
            snippet=self._snippet(candidate, passage),
            date=entry.day,
            confidence=round(candidate.confidence, 2),
            weak=candidate.confidence < 1,
            via=candidate.via,
            superseded_by=successor,
            copies=candidate.copies,
        )

    def _snippet(self, candidate: _Candidate, passage: Passage) -> str:
        if self._options.is_full:
            return self._collection.section_around(self._index, candidate.chunk)
        text = passage.text
        if self._options.access.audience is not Audience.USER:
            text = masked(text)  # Trimming may part a secret from the label that gives it away.
        return snippet(text, self._ranking.lexical.weights)

    def _unknown_words(self) -> list[str]:
        """Returns the query's words that no note has. To a model, withheld notes have none."""
        access = self._options.access
        if access.audience is not Audience.MODEL:  # A cue names no unknown words.
            return self._ranking.lexical.unknown_words
        layout = self._searcher.layout(self._index)
        unknown = []
        for stem, word in self._query.word_by_stem.items():
            rows = layout.documents[layout.passages_with(self._index, stem)].tolist()
            if not any(access.allows(layout.keys[row], self._index) for row in rows):
                unknown.append(word)
        return unknown


def _spread_activation(
    sources: Sequence[_Candidate], nearby_edges: Iterable[Edge]
) -> dict[str, tuple[float, str]]:
    """Returns the highest score that reaches each neighbour of the sources, and from which."""
    neighbours: dict[str, dict[str, float]] = defaultdict(dict)
    for edge in nearby_edges:
        for path in (edge.source, edge.target):
            other = edge.other_end(path)
            neighbours[path][other] = max(edge.weight, neighbours[path].get(other, 0))
    reached: dict[str, tuple[float, str]] = {}
    for source in sources:
        # A note with many edges gives each neighbour little.
        fan_out = math.sqrt(max(1, sum(neighbours[source.path].values())))
        for other, weight in neighbours[source.path].items():
            offer = (source.score * _SPREAD_SHARE * weight / fan_out, source.path)
            reached[other] = max(offer, reached.get(other, offer))
    return reached


def _best_first(candidates: Iterable[_Candidate]) -> list[_Candidate]:
    return sorted(candidates, key=lambda candidate: (-candidate.score, candidate.path))


def _candidate(match: "Match", via: str | None = None) -> _Candidate:
    return _Candidate(match.key, match.chunk, match.score, match.confidence, via)
