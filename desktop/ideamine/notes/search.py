"""Finds the notes that answer a question, and ranks them."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from sqlite3 import Connection
from typing import TYPE_CHECKING

from ideamine.base.secrets import masked
from ideamine.notes import catalog, edges, names, usage
from ideamine.notes.access import Access, Audience
from ideamine.notes.catalog import Catalog
from ideamine.notes.edges import Edge
from ideamine.search.chunks import snippet
from ideamine.search.long_texts import Passage
from ideamine.search.question import Question
from ideamine.search.words import stems, terms

if TYPE_CHECKING:
    from ideamine.search.fusion import Match, Scored
    from ideamine.search.vectors import Matrix

_FOR_STRENGTH = 0.012
_FOR_THIS_PROJECT = 0.008
# Shared among the question's words: the fewer it has, the more it leans on the chat.
_FOR_THE_TOPIC = 1.2
_SPREADING = 0.5
SPREADING_FROM = 3

_SPARE_CANDIDATES = 14
_FOR_THE_TITLE = 0.7
_SHARED_BY_COPIES = 0.8
_FEWEST_WORDS_OF_A_COPY = 8
WITHHELD_NOTE = "a note that is kept from models"


@dataclass
class Candidate:
    path: str
    chunk: int
    score: float
    confidence: float
    via: str | None = None
    """The note that brought it up, if the question did not."""
    superseded_by: str | None = None
    copies: list[str] = field(default_factory=list)


def bonus(*, strength: float, helped_here: bool, on_topic: float, words: int) -> float:
    return (
        _FOR_STRENGTH * strength
        + _FOR_THIS_PROJECT * helped_here
        + _FOR_THE_TOPIC * on_topic / math.pow(max(words, 1), 1.5)
    )


def spread(best: Sequence[Candidate], edges: Iterable[Edge]) -> dict[str, tuple[float, str]]:
    """For each neighbour of the best: what reaches it, and from where. A hub gives each little."""
    neighbours: dict[str, dict[str, float]] = defaultdict(dict)
    for edge in edges:
        for path in (edge.source, edge.target):
            other = edge.beyond(path)
            neighbours[path][other] = max(edge.weight, neighbours[path].get(other, 0))
    reached: dict[str, tuple[float, str]] = {}
    for source in best:
        thinning = math.sqrt(max(1, sum(neighbours[source.path].values())))
        for other, weight in neighbours[source.path].items():
            offer = (source.score * _SPREADING * weight / thinning, source.path)
            reached[other] = max(offer, reached.get(other, offer))
    return reached


def put_successors_first(
    candidates: Mapping[str, Candidate], successors: Mapping[str, str]
) -> None:
    for path, successor in successors.items():
        old = candidates[path]
        old.superseded_by = successor
        if (new := candidates.get(successor)) and new.score <= old.score:
            new.score, new.confidence = old.score, max(new.confidence, old.confidence)
            old.score -= 0.001


def in_order(candidates: Iterable[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda each: (-each.score, each.path))


@dataclass(frozen=True, kw_only=True)
class Asking:
    access: Access
    how_many: int
    within: str = ""
    """A folder, with a slash at its end."""
    is_full: bool = False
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
class Found:
    hits: list[Hit]
    unknown_words: list[str]
    notices: list[str]


class Recalling:
    """One question, on one snapshot of the index and one of the archive."""

    def __init__(
        self,
        notes: Catalog,
        index: Connection,
        archive: Connection,
        question: Question,
        asking: Asking,
    ) -> None:
        self._index, self._archive = index, archive
        self._searcher, self._collection = notes.searcher, notes.searcher.collection
        self._question, self._asking = question, asking
        self._scored: Scored
        self._scored, notice = notes.searcher.score(index, question)
        self._notices = [notice] if notice else []

    def find(self, topic: "Matrix | None") -> Found:
        """`topic` is what the chat has been asking about."""
        asking = self._asking
        access, most = asking.access, asking.how_many + _SPARE_CANDIDATES
        allows = (
            None if access.audience is Audience.USER else partial(access.allows, index=self._index)
        )
        matches = self._scored.best(most, asking.within, allows)
        candidates = {match.key: _candidate(match) for match in matches}
        self._add_bonuses(candidates, topic)
        self._spread(candidates)
        successors = edges.successors(self._index, list(candidates))
        for path, successor in successors.items():
            self._bring_up(candidates, successor, via=path)
        put_successors_first(candidates, successors)
        ordered = in_order(candidates.values())[:most]
        passages = self._collection.passages(self._index, [each.chunk for each in ordered])
        entries = catalog.entries(self._index, [each.path for each in ordered])
        hits = [
            self._hit(each, entries[each.path], passages[each.chunk])
            for each in self._without_copies(ordered, passages, entries)[: asking.how_many]
        ]
        return Found(hits, self._unknown_words(), self._notices)

    def _unknown_words(self) -> list[str]:
        """Returns the question's words that no note has. To a model, withheld notes have none."""
        access = self._asking.access
        if access.audience is not Audience.MODEL:  # A cue names no unknown words.
            return self._scored.words.unknown
        layout, unknown = self._searcher.layout(self._index), []
        for stem, word in self._question.typed.items():
            holders = layout.owners[layout.holding(self._index, stem)].tolist()
            if not any(access.allows(layout.keys[row], self._index) for row in holders):
                unknown.append(word)
        return unknown

    def _add_bonuses(self, candidates: dict[str, Candidate], topic: "Matrix | None") -> None:
        asking, paths = self._asking, list(candidates)
        uses = usage.uses(self._archive, asking.vault, paths, asking.project)
        entries = catalog.entries(self._index, paths)
        named, on_topic = names.resolve(self._index, self._question.text), {}
        if topic is not None:
            chunks = [each.chunk for each in candidates.values()]
            vectors = self._searcher.vectors.of_chunks(self._index, chunks).items()
            on_topic = {c: float(v @ topic) for c, v in vectors if len(v) == len(topic)}
        for path, candidate in candidates.items():
            called = f"{entries[path].title} {names.last_part(path)}"
            in_title = self._scored.words.share_in(stems(terms(called)))
            candidate.score += _FOR_THE_TITLE * (in_title + (path == named))
            use = uses.get(path, usage.Use())
            candidate.score += bonus(
                strength=usage.strength(use, entries[path].modified, asking.now),
                helped_here=use.times_here > 0,
                on_topic=on_topic.get(candidate.chunk, 0),
                words=len(self._question.typed),
            )

    def _spread(self, candidates: dict[str, Candidate]) -> None:
        best = in_order(candidates.values())[:SPREADING_FROM]
        paths = [each.path for each in best if each.confidence >= 1]
        together = usage.together(self._archive, self._asking.vault, paths)
        around = [*edges.links(self._index, paths), *edges.by_recall(together)]
        reached = spread([each for each in best if each.path in paths], around)
        strongest = sorted(reached.items(), key=lambda pair: pair[1], reverse=True)
        for path, (score, source) in strongest[: self._asking.how_many]:
            if (
                candidate := self._bring_up(candidates, path, via=source)
            ) and candidate.score < score:
                candidate.score, candidate.via = score, source

    def _bring_up(self, candidates: dict[str, Candidate], path: str, via: str) -> Candidate | None:
        is_new = path not in candidates and path.startswith(self._asking.within)
        if is_new and self._asking.access.allows(path) and (match := self._scored.of(path)):
            candidates[path] = _candidate(match, via)
        return candidates.get(path)

    def _without_copies(
        self,
        ordered: list[Candidate],
        passages: Mapping[int, Passage],
        entries: Mapping[str, catalog.Entry],
    ) -> list[Candidate]:
        """A copy answers in the very same words, and is nearly the same elsewhere."""
        kept, by_answer = [], dict[str, Candidate]()
        for candidate in ordered:
            words = passages[candidate.chunk].text.lower().split()
            if len(words) < _FEWEST_WORDS_OF_A_COPY:
                words.append(entries[candidate.path].title)
            first = by_answer.setdefault(" ".join(words), candidate)
            if (
                first is not candidate
                and not candidate.superseded_by
                and self._are_alike(first, candidate)
            ):
                first.copies.append(candidate.path)
            else:
                kept.append(candidate)
        return kept

    def _are_alike(self, *pair: Candidate) -> bool:
        in_paths = set(terms(" ".join(each.path for each in pair)))
        ours, theirs = (self._collection.words_of(self._index, c.path) - in_paths for c in pair)
        return len(ours & theirs) >= _SHARED_BY_COPIES * len(ours | theirs)

    def _snippet(self, candidate: Candidate, passage: Passage) -> str:
        if self._asking.is_full:
            return self._collection.section_around(self._index, candidate.chunk)
        text = passage.text
        if self._asking.access.audience is not Audience.USER:
            text = masked(text)  # Trimming may part a secret from the label that gives it away.
        return snippet(text, self._scored.words.weights)

    def _hit(self, candidate: Candidate, entry: catalog.Entry, passage: Passage) -> Hit:
        successor = candidate.superseded_by
        if successor and not self._asking.access.allows(successor):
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


def _candidate(match: "Match", via: str | None = None) -> Candidate:
    return Candidate(match.key, match.chunk, match.score, match.confidence, via)
