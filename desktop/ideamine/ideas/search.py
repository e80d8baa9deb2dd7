"""Indexes ideas, searches them lexically and semantically, and finds their near duplicates."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from sqlite3 import Connection
from typing import TypeVar

from ideamine.base.errors import StorageFailure
from ideamine.ideas import changes, table
from ideamine.ideas.drafts import Draft
from ideamine.ideas.model import Idea
from ideamine.ideas.parsing import title_of, without_tags
from ideamine.search.chunks import windows
from ideamine.search.follower import FeedFollower
from ideamine.search.short_search import Margins, SearchResult, ShortSearcher
from ideamine.search.short_texts import ShortText
from ideamine.search.words import key_words
from ideamine.store.archive import Archive

COLLECTION = "ideas"

# A long idea is embedded in windows of this many words, and only so many of them.
_CHUNK_WORDS = 120
_MAX_CHUNKS = 64
# Of a first line that stands in for a title.
_MAX_HEADING_CHARACTERS = 200

# How many ideas a search adds to those that contain all of its words.
_MAX_INEXACT_MATCHES = 20
_MAX_RELATED = 5

# Two ideas are duplicates from this Jaccard similarity of their key words.
_MIN_JACCARD = 0.55
# One shared word is weaker evidence, so it has to be about all that both have.
_MIN_JACCARD_WITH_ONE_WORD = 0.8
# Each costs a few milliseconds, so a longer paste is compared by its words only.
_MAX_COMPARED_SEMANTICALLY = 5
# A capture indexes at most this many batches before it looks for duplicates.
_MAX_BATCHES_IN_A_CAPTURE = 4
# An idea whose margin is less than this below another's is its rival.
_RIVAL_DISTANCE = 0.2

_Result = TypeVar("_Result")

Comparison = Callable[[], dict[str, Margins]]
"""Waits for a semantic comparison that is under way, and returns the margins by uid."""


@dataclass(frozen=True)
class NearIdea:
    """An idea that is similar to some text."""

    idea: Idea
    margin: float
    """From 0 up it is a near duplicate. It is 1 if it has nearly the same words."""
    rivals: int
    """How many other ideas are about as near, or nearer."""


def duplicates_to_name(alike: Mapping[str, Sequence[NearIdea]]) -> dict[str, list[Idea]]:
    """Returns the duplicates to name for each uid: the two nearest that are not dropped."""
    return {
        uid: [match.idea for match in matches if match.idea.lane != "dropped"][:2]
        for uid, matches in alike.items()
    }


class IdeaFinder(FeedFollower[ShortText]):
    """The index of the ideas."""

    feed_kind = changes.FEED_KIND
    batch_size = 500
    # Every capture and search catches up first, and must not scan the other kinds again.
    reads_whole_feed = True

    def __init__(self, archive: Archive, searcher: ShortSearcher) -> None:
        super().__init__(archive, searcher.collection)
        self.searcher = searcher
        self._collection = searcher.collection

    def when_current(self, work: Callable[[], _Result]) -> _Result:
        """Brings the index up to date, and returns the result of `work`."""
        with suppress(StorageFailure):
            self.index_all()
            return work()
        # A damaged index deletes itself when it fails, so a second try rebuilds it.
        self.index_all()
        return work()

    def containing(self, query: str) -> list[str]:
        """Returns the uids of the ideas whose title, text, tags or notes have all these words."""
        return self.when_current(lambda: self._collection.containing(query))

    def search(self, query: str, *, limit: int | None) -> SearchResult:
        """Returns the ideas that match a query, the best first."""
        return self.when_current(
            lambda: self.searcher.search(query, limit=limit, max_inexact=_MAX_INEXACT_MATCHES)
        )

    def related(self, idea: Idea) -> list[tuple[Idea, float]]:
        """Returns the semantically nearest ideas with their cosines."""
        cosines = self.when_current(
            lambda: self.searcher.related(idea.uid, idea.text, _MAX_RELATED)
        )
        return [(other, cosines[other.uid]) for other in self._load_ideas(list(cosines))]

    def start_comparing(self, new: Mapping[str, Idea | Draft]) -> Comparison:
        """Starts to embed new ideas, given by uid. The model works while the caller saves them."""
        texts = {}
        if len(new) <= _MAX_COMPARED_SEMANTICALLY:
            texts = {uid: _chunks(idea)[0] for uid, idea in new.items()}
        return self.searcher.start_comparing(texts)

    def find_duplicates(
        self, ideas: list[Idea], comparison: Comparison | None = None, *, has_indexer: bool = False
    ) -> dict[str, list[NearIdea]]:
        """Returns each idea's earlier duplicates, lexical or semantic, by uid.

        It is best effort, since a capture neither waits for the whole index nor fails with it.
        With `has_indexer`, another thread or process is catching up, and this indexes nothing.
        """
        comparison = comparison or self.start_comparing({idea.uid: idea for idea in ideas})
        try:
            for _ in range(_MAX_BATCHES_IN_A_CAPTURE):
                if has_indexer or not self.index_a_batch():
                    break
            # The lexical lookups come first, while the model works.
            lexical = {idea.uid: self._lexical_duplicates(idea.text) for idea in ideas}
            semantic = comparison()
            duplicates = {}
            for idea in ideas:
                same_words = [uid for uid in lexical[idea.uid] if uid != idea.uid]
                margins = semantic.get(idea.uid, {})
                matches = []
                # Most ideas have no duplicate, and then the near ones need not be loaded.
                if same_words or any(margin >= 0 for margin in margins.values()):
                    matches = self._combine(same_words, margins)
                duplicates[idea.uid] = [
                    match for match in matches if match.margin >= 0 and _is_older(match.idea, idea)
                ]
            return duplicates
        except StorageFailure:
            return {}

    def near_duplicates(self, ideas: list[Idea]) -> dict[str, list[Idea]]:
        """Returns the earlier duplicates to name for each idea, by uid."""
        return duplicates_to_name(self.find_duplicates(ideas))

    def start_finding_similar(self, text: str) -> Callable[[], list[NearIdea]]:
        """Starts to embed a text that is no idea. The returned function gives the ideas near it."""
        comparison = self.searcher.start_comparing({"": text})
        return lambda: self._combine(self._lexical_duplicates(text), comparison().get("", {}))

    def similar_to_draft(self, draft: str, limit: int) -> list[Idea]:
        """Returns the near duplicates of a text that is being typed, then its strong matches."""
        text = without_tags(draft)
        if not key_words(text):
            return []
        # More than the limit, since weak, dropped and removed ones are left out.
        hits = self.search(text, limit=limit * 4).hits
        uids = self._lexical_duplicates(text) + [hit.key for hit in hits if not hit.is_weak]
        live = [idea for idea in self._load_ideas(uids) if idea.lane not in ("dropped", "removed")]
        return live[:limit]

    def _load_documents(self, db: Connection, ids: list[str]) -> list[ShortText]:
        return [_document(idea) for idea in table.by_uids(db, ids) if not idea.removed]

    def _indexed_keys(self, ids: list[str]) -> list[str]:
        return ids

    def _lexical_duplicates(self, text: str) -> list[str]:
        """Returns the uids of the ideas with nearly the same key words, the newest first."""
        words = key_words(without_tags(text))
        if not words:
            return []
        candidates = self._collection.overlapping(words, _MIN_JACCARD)
        return [uid for uid, other in reversed(candidates.items()) if _are_duplicates(words, other)]

    def _combine(self, lexical: list[str], semantic: Margins) -> list[NearIdea]:
        """Loads the ideas that either comparison has found, and counts each one's rivals."""
        margins = dict.fromkeys(lexical, 1.0)
        for uid, margin in semantic.items():
            margins.setdefault(uid, margin)
        ideas = [idea for idea in self._load_ideas(list(margins)) if not idea.removed]
        all_margins = [margins[idea.uid] for idea in ideas]
        matches = []
        for idea in ideas:
            margin = margins[idea.uid]
            about_as_near = sum(other > margin - _RIVAL_DISTANCE for other in all_margins)
            matches.append(
                NearIdea(idea, margin, rivals=about_as_near - 1)
            )  # Less the idea itself.
        return matches

    def _load_ideas(self, uids: list[str]) -> list[Idea]:
        if not uids:
            return []
        with self._archive.read() as db:
            return table.by_uids(db, uids)


def _is_older(idea: Idea, other: Idea) -> bool:
    # The ideas of one paste have the same time.
    return (idea.created, idea.number) < (other.created, other.number)


def _are_duplicates(words: frozenset[str], others: frozenset[str]) -> bool:
    shared = len(words & others)
    jaccard = shared / (len(words) + len(others) - shared)
    if shared < 2:
        return jaccard >= _MIN_JACCARD_WITH_ONE_WORD
    return jaccard >= _MIN_JACCARD


def _document(idea: Idea) -> ShortText:
    parts = [idea.text, *(f"#{tag}" for tag in idea.tags), *(note.text for note in idea.notes)]
    if _has_own_title(idea):
        title = idea.title
        parts.insert(0, title)
    else:
        title = _first_line(idea.text)
    return ShortText(
        idea.uid,
        title=title,
        body="\n".join(parts),
        topic=without_tags(idea.text),
        chunks=_chunks(idea),
    )


def _chunks(idea: Idea | Draft) -> list[str]:
    """Returns the texts to embed. The first stands for the whole idea.

    Notes are left out: most say what became of the idea, not what it is.
    """
    text = without_tags(idea.text).strip() or idea.text
    first_window, *other_windows = windows(text, _CHUNK_WORDS)[:_MAX_CHUNKS]
    if _has_own_title(idea):
        heading = idea.title
        lead = f"{heading}\n{first_window}"
    else:
        heading = _first_line(text)
        lead = first_window
    if idea.tags:
        lead += f"\n({', '.join(idea.tags)})"
    chunks = [lead, *(f"{heading}\n{window}" for window in other_windows)]
    # In a long text the heading drowns, and a short query is most like the heading.
    if len(first_window) > 3 * len(heading):
        chunks.append(heading)
    return chunks


def _has_own_title(idea: Idea | Draft) -> bool:
    """Returns whether the title says something else than the start of the text."""
    return idea.title != title_of(idea.text)


def _first_line(text: str) -> str:
    return text.partition("\n")[0][:_MAX_HEADING_CHARACTERS]
