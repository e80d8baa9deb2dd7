"""Finds ideas by their words and their meaning, through an index that follows the feed."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

from ideamine.base.errors import StorageFailure
from ideamine.ideas import changes, table
from ideamine.ideas.model import Idea
from ideamine.ideas.parsing import Draft, title_of, without_tags
from ideamine.search.chunks import windows
from ideamine.search.short_search import Found, Margins, ShortSearcher
from ideamine.search.short_texts import ShortText
from ideamine.search.words import key_words
from ideamine.store import feed
from ideamine.store.archive import Archive

COLLECTION = "ideas"

_BATCH = 500
_ABOUT_AS_NEAR = 0.2
_NEAR = 0.55
_NEAR_WITH_ONE_WORD = 0.8
_CHUNK_WORDS = 120
_MOST_CHUNKS = 64
_MOST_INEXACT = 20
# Each costs a few milliseconds, so a longer paste is compared by its words only.
_MOST_COMPARED_BY_MEANING = 5
_Value = TypeVar("_Value")

Wording = Idea | Draft
Comparing = Callable[[], dict[str, Margins]]


@dataclass(frozen=True)
class Alike:
    idea: Idea
    margin: float
    """From 0 up it is a near duplicate. It is 1 if it has nearly the same words."""
    rivals: int
    """How many other ideas are about as near, or nearer."""


def duplicates_among(alike: Mapping[str, Sequence[Alike]]) -> dict[str, list[Idea]]:
    return {
        uid: [each.idea for each in found if each.idea.lane != "dropped"][:2]
        for uid, found in alike.items()
    }


class IdeaFinder:
    def __init__(self, archive: Archive, searcher: ShortSearcher) -> None:
        self._archive = archive
        self.searcher = searcher
        self._collection = searcher.collection

    def index_a_batch(self) -> bool:
        """Whether there may be more to index."""
        start = self._collection.cursor()
        with self._archive.read() as db:
            entries = feed.after(db, start, _BATCH)
            uids = [entry.key for entry in entries or () if entry.kind == changes.FEED_KIND]
            ideas = table.by_uids(db, uids) if uids else []
        if entries is None:
            self._collection.clear()
        elif entries:
            documents = [_document(idea) for idea in ideas if not idea.removed]
            self._collection.advance(start, entries[-1].cursor, uids, documents)
        return entries is None or len(entries) == _BATCH

    def index_all(self) -> None:
        while self.index_a_batch():
            pass

    def when_current(self, work: Callable[[], _Value]) -> _Value:
        """A damaged index deletes itself when it fails, so that a second try rebuilds it."""
        with suppress(StorageFailure):
            self.index_all()
            return work()
        self.index_all()
        return work()

    def containing(self, query: str) -> list[str]:
        """The uids of the ideas whose title, text, tags or notes hold every word of `query`."""
        return self.when_current(lambda: self._collection.containing(query))

    def search(self, query: str, *, limit: int | None) -> Found:
        return self.when_current(
            lambda: self.searcher.search(query, limit=limit, most_inexact=_MOST_INEXACT)
        )

    def related(self, idea: Idea) -> list[tuple[Idea, float]]:
        cosines = self.when_current(lambda: self.searcher.related(idea.uid, idea.text, 5))
        with self._archive.read() as db:
            return [(other, cosines[other.uid]) for other in table.by_uids(db, list(cosines))]

    def start_comparing(self, new: Mapping[str, Wording]) -> Comparing:
        """For ideas by uid. The model works while the caller saves them."""
        compared = new if len(new) <= _MOST_COMPARED_BY_MEANING else {}
        return self.searcher.start_comparing({u: _chunks(each)[0] for u, each in compared.items()})

    def alike(
        self, ideas: list[Idea], comparing: Comparing | None = None
    ) -> dict[str, list[Alike]]:
        """By uid, the earlier ideas that say the same: in nearly the same words, or in others.

        Best effort, since a capture neither waits for the whole index nor fails with it.
        """
        comparing = comparing or self.start_comparing({idea.uid: idea for idea in ideas})
        try:
            for _ in range(4):
                if not self.index_a_batch():
                    break
            in_words = {idea.uid: self._near(idea.text) for idea in ideas}
            in_meaning, found = comparing(), {}
            for idea in ideas:
                near = self._loaded(in_words[idea.uid], in_meaning.get(idea.uid, {}), idea.uid)
                found[idea.uid] = [e for e in near if e.margin >= 0 and _age(e.idea) < _age(idea)]
            return found
        except StorageFailure:
            return {}

    def near_duplicates(self, ideas: list[Idea]) -> dict[str, list[Idea]]:
        return duplicates_among(self.alike(ideas))

    def start_looking_near(self, text: str) -> Callable[[], list[Alike]]:
        """For a text that is no idea. The model works while the caller does something else."""
        comparing = self.searcher.start_comparing({"": text})
        return lambda: self._loaded(self._near(text), comparing().get("", {}))

    def like_draft(self, draft: str, limit: int) -> list[Idea]:
        """Near duplicates of a text being typed, then its strong matches."""
        if not key_words(text := without_tags(draft)):
            return []
        hits = self.search(text, limit=limit * 4).hits
        return self._live(self._near(text) + [hit.key for hit in hits if not hit.is_weak])[:limit]

    def _near(self, text: str) -> list[str]:
        if not (words := key_words(without_tags(text))):
            return []
        candidates = self._collection.overlapping(words, _NEAR)
        return [uid for uid, others in reversed(candidates.items()) if _are_near(words, others)]

    def _loaded(
        self, in_words: list[str], in_meaning: Mapping[str, float], own_uid: str = ""
    ) -> list[Alike]:
        margins = dict.fromkeys(in_words, 1.0)
        margins |= {uid: margin for uid, margin in in_meaning.items() if uid not in margins}
        if not margins:
            return []
        with self._archive.read() as db:
            ideas = table.by_uids(db, list(margins))
        near = [(idea, margins[idea.uid]) for idea in ideas if not idea.removed]
        others = [margin for idea, margin in near if idea.uid != own_uid]
        return [
            Alike(idea, margin, rivals=sum(each > margin - _ABOUT_AS_NEAR for each in others) - 1)
            for idea, margin in near
        ]

    def _live(self, uids: list[str]) -> list[Idea]:
        if not uids:
            return []
        with self._archive.read() as db:
            ideas = table.by_uids(db, uids)
        return [idea for idea in ideas if idea.lane not in ("dropped", "removed")]


def _age(idea: Idea) -> tuple[str, int]:
    return idea.created, idea.number


def _are_near(words: frozenset[str], others: frozenset[str]) -> bool:
    shared = len(words & others)
    jaccard = shared / (len(words) + len(others) - shared)
    return jaccard >= (_NEAR if shared >= 2 else _NEAR_WITH_ONE_WORD)


def _document(idea: Idea) -> ShortText:
    is_derived = idea.title == title_of(idea.text)
    first_line = idea.text.partition("\n")[0]
    parts = [idea.text, *(f"#{tag}" for tag in idea.tags), *(note.text for note in idea.notes)]
    return ShortText(
        idea.uid,
        title=first_line[:200] if is_derived else idea.title,
        body="\n".join(parts if is_derived else [idea.title, *parts]),
        topic=without_tags(idea.text),
        chunks=_chunks(idea),
    )


def _chunks(idea: Wording) -> list[str]:
    """Notes are left out: most tell what became of the idea, not what it is."""
    text = without_tags(idea.text).strip() or idea.text
    is_derived = idea.title == title_of(idea.text)
    heading = text.partition("\n")[0][:200] if is_derived else idea.title
    tags = f"\n({', '.join(idea.tags)})" if idea.tags else ""
    first, *rest = windows(text, _CHUNK_WORDS)[:_MOST_CHUNKS]
    lead = (first if is_derived else f"{heading}\n{first}") + tags
    # In a long text the heading drowns, and a short query is most like the heading.
    alone = [heading] if len(first) > 3 * len(heading) else []
    return [lead, *(f"{heading}\n{window}" for window in rest), *alone]
