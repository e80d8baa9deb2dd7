"""Indexes and searches memories with their episodes, and entries."""

import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from sqlite3 import Connection
from typing import TYPE_CHECKING

from ideamine.base.clock import local_day
from ideamine.base.text import clip
from ideamine.memory import corrections, entries, table
from ideamine.memory.entries import Entry
from ideamine.memory.model import Episode, Memory
from ideamine.search import weights
from ideamine.search.chunks import snippet
from ideamine.search.follower import FeedFollower
from ideamine.search.long_query import LongQuery
from ideamine.search.long_search import LongSearcher
from ideamine.search.long_texts import LongText, Section
from ideamine.store.archive import Archive

if TYPE_CHECKING:
    from ideamine.search.long_ranking import Match, Ranking

# The scope of every project's entries: the keys of them all start so.
EVERY_PROJECT = {"project "}

# A conversation is wordier than a note, and there is much more of it.
_PASSAGE_WORDS = 80
# The end of the key of the document with a memory's branch, pull request, commits and files.
_WORK = "work"

# How many of the best documents are considered: for memories in all, and for entries in each scope.
_MAX_CANDIDATES = 60
_MAX_ENTRY_CANDIDATES = 8

# Added to the score. What was saved on purpose, or what fixed a failure, is worth more.
_KIND_BONUS = {"context": 0.4, "brainstorm": 0.4, "outcome": 0.5, "error": 0.1}
_MAX_KIND_BONUS = max(_KIND_BONUS.values())
_TIER_BONUS = {"hot": 0.1, "warm": 0.05, "cold": 0}
_THIS_PROJECT_BONUS = 0.15

# The words of a query this short are also looked up whole, as paths, branches or hashes.
_MAX_LOOKUP_WORDS = 3
_LOOKUP_CONFIDENCE = 2.0

# A longer episode is cut to a snippet.
_MAX_TEXT_CHARACTERS = 600
# Of the user's own summary, where it is put in front of an episode.
_MAX_SUMMARY_CHARACTERS = 200


@dataclass(frozen=True)
class EpisodeHit:
    """A memory that matches a query, with its best episode or its summary."""

    memory: Memory
    key: str
    kind: str
    """The episode's, or the memory's if its summary matched."""
    at: str
    text: str
    passage: str
    """What has matched, as it is indexed. Unlike `text`, it lacks the user's corrections."""
    score: float
    confidence: float


@dataclass(frozen=True)
class EntryHit:
    """An entry that matches a query."""

    entry: Entry
    cosine: float
    confidence: float


class MemoryFinder(FeedFollower[LongText]):
    """The index of the memories.

    A memory's documents have the keys `ID/` (its summary), `ID/work`, and `ID/N` for each episode.
    """

    feed_kind = table.FEED_KIND
    batch_size = 5  # Small, since one memory may have very many episodes.

    def __init__(self, archive: Archive, searcher: LongSearcher) -> None:
        super().__init__(archive, searcher.collection)
        self.searcher = searcher
        self._collection = searcher.collection

    def search(
        self,
        index: Connection,
        archive: Connection,
        query: LongQuery,
        project: str,
        *,
        allows: Callable[[Memory], bool],
        is_exhaustive: bool = False,
        min_confidence: float = 0,
    ) -> tuple[list[EpisodeHit], list[str]]:
        """Returns each matching memory's best hit, the best first, and the words that none has.

        Only the best documents are considered, unless it `is_exhaustive`. None of them counts
        unless one has `min_confidence`.
        """
        # A chat's words for one thing are spread over many episodes, so its BM25 is as one text.
        ranking, _ = self.searcher.rank(index, query, by_family=True)
        matches = ranking.best(_MAX_CANDIDATES) if ranking.has_confidence(min_confidence) else []
        if is_exhaustive:
            matches += _other_good_matches(ranking, matches)
        memories = table.by_ids(archive, {_memory_id(match.key) for match in matches})
        for memory in list(memories.values()):
            if memory.forgotten or not allows(memory):  # The index may be behind the archive.
                del memories[memory.id]
        matches = _with_bonuses(matches, ranking, memories, project)
        matches = self.searcher.rerank(index, query, ranking, matches)
        hits = self._ranked_hits(index, archive, ranking, matches, memories)
        # A path or a hash that matches whole goes above everything that was ranked.
        top_score = max((hit.score for hit in hits.values()), default=0) + 1
        for memory, work in _look_up_work(archive, query.text):
            if not allows(memory):
                continue
            hits.pop(memory.id, None)  # Equal scores then keep the order of the lookup.
            hits[memory.id] = EpisodeHit(
                memory,
                key=f"{memory.id}/{_WORK}",
                kind=memory.kind,
                at=memory.updated,
                text=clip(f"{work} {memory.gist}", _MAX_TEXT_CHARACTERS),
                passage=work,
                score=top_score + _project_bonus(memory, project),
                confidence=_LOOKUP_CONFIDENCE,
            )
        return sorted(hits.values(), key=lambda hit: -hit.score), ranking.lexical.unknown_words

    def _ranked_hits(
        self,
        index: Connection,
        archive: Connection,
        ranking: "Ranking",
        matches: "list[Match]",
        memories: Mapping[str, Memory],
    ) -> dict[str, EpisodeHit]:
        """Returns the best hit of each memory, by its id."""
        passages = self._collection.passages(index, [match.chunk for match in matches])
        hits: dict[str, EpisodeHit] = {}
        for match in matches:
            memory_id, _, position = match.key.partition("/")
            memory = memories[memory_id]
            score = match.score
            best_so_far = hits.get(memory_id)
            # No kind of episode could make it the best, so the episode need not be read.
            if best_so_far and best_so_far.score > score + _MAX_KIND_BONUS:
                continue

            passage = passages[match.chunk].text
            episode = table.EPISODES.first(
                archive, "memory = ? AND position = ?", memory_id, position
            )
            if episode and episode.kind == "error":
                # The outcome repeats the error, which alone is shorter and so would match better.
                episode = table.outcome_of(archive, episode) or episode
            kind: str
            if episode:
                kind = episode.kind
                at = episode.at
                text = episode.text
            else:  # The summary or the work has matched.
                kind = memory.kind
                at = memory.updated
                text = passage
            score += _KIND_BONUS.get(kind, 0)
            if best_so_far and best_so_far.score >= score:
                continue

            if len(text) > _MAX_TEXT_CHARACTERS and kind != "outcome":
                text = snippet(passage, ranking.lexical.weights)
            text = _with_later_changes(archive, memory, episode, text, is_summary=not position)
            key = f"{memory_id}/{episode.position}" if episode else match.key
            hits[memory_id] = EpisodeHit(
                memory, key, kind, at, text, passage, score, match.confidence
            )
        return hits

    def _load_documents(self, db: Connection, ids: list[str]) -> list[LongText]:
        memories = table.by_ids(db, ids).values()
        return [document for memory in memories for document in _memory_documents(db, memory)]

    def _indexed_keys(self, ids: list[str]) -> list[str]:
        keys = []
        with self._collection.index.read() as db:
            for memory_id in set(ids):
                keys += self._collection.keys_with_prefix(db, f"{memory_id}/")
        return keys


class EntryFinder(FeedFollower[LongText]):
    """The index of the entries.

    A key is `SCOPE\\nID`, so that one chat or project can be searched alone.
    """

    feed_kind = entries.FEED_KIND
    batch_size = 100

    def __init__(self, archive: Archive, searcher: LongSearcher) -> None:
        super().__init__(archive, searcher.collection)
        self.searcher = searcher
        self._collection = searcher.collection

    def search(
        self, index: Connection, archive: Connection, query: LongQuery, scopes: set[str]
    ) -> list[EntryHit]:
        """Returns the entries in these scopes that match and apply, the most confident first."""
        if not self.searcher.layout(index).keys:
            return []
        ranking, _ = self.searcher.rank(index, query)
        matches = {}
        for scope in scopes:
            for match in ranking.best(_MAX_ENTRY_CANDIDATES, scope):
                matches[_entry_id(match.key)] = match
        live = [entry for entry in entries.by_ids(archive, matches).values() if entry.is_live]
        hits = [
            EntryHit(entry, matches[entry.id].cosine, matches[entry.id].confidence)
            for entry in entries.without_overridden(live)
        ]
        return sorted(hits, key=lambda hit: -hit.confidence)

    def _load_documents(self, db: Connection, ids: list[str]) -> list[LongText]:
        changed = entries.by_ids(db, ids).values()
        return [_entry_document(entry) for entry in changed if entry.is_live]

    def _indexed_keys(self, ids: list[str]) -> list[str]:
        # Every key is looked at, since a rule may have moved from its project's scope to all.
        changed = set(ids)
        with self._collection.index.read() as db:
            return [
                key
                for key in self._collection.keys_with_prefix(db, "")
                if _entry_id(key) in changed
            ]


def scopes_for(project: str | None, session: str | None) -> set[str]:
    """Returns the scopes whose entries apply in a chat: all projects, this one, and the chat."""
    return {_scope(None, None), _scope(project, None), _scope(project, session)}


def entry_key(entry: Entry) -> str:
    """Returns an entry's key in the index."""
    return _scope(entry.project, entry.session) + entry.id


def _scope(project: str | None, session: str | None) -> str:
    if session:
        return f"chat {session}\n"
    return f"project {project or ''}\n"


def _entry_id(key: str) -> str:
    return key.rpartition("\n")[2]


def _entry_document(entry: Entry) -> LongText:
    sections = [Section("", entry.text)]
    return LongText(entry_key(entry), "", local_day(entry.updated), sections, [entry.detail])


def _memory_documents(db: Connection, memory: Memory) -> Iterator[LongText]:
    """Yields a memory's summary, its work and its episodes; nothing if it is forgotten."""
    if memory.forgotten:
        return
    day = local_day(memory.updated)
    steps = [f"Next: {step}" for step in memory.next_steps]
    summary = [Section("", "\n".join([memory.summary, *memory.key_points, *steps]).strip())]
    yield LongText(
        f"{memory.id}/", memory.title, day, summary, memory.tags, passage_words=_PASSAGE_WORDS
    )
    work = [memory.branch or "", memory.pull_request or "", *memory.commits, *memory.files]
    if any(work):
        sections = [Section("", "\n".join(work).strip())]
        yield LongText(f"{memory.id}/{_WORK}", "", day, sections, passage_words=_PASSAGE_WORDS)
    # With no title, which changes when a model writes one and would cost every vector.
    for episode in table.EPISODES.each(db, "memory = ?", memory.id):
        key = f"{memory.id}/{episode.position}"
        sections = [Section("", f"{episode.text}\n{episode.sequel}".strip())]
        yield LongText(key, "", local_day(episode.at), sections, passage_words=_PASSAGE_WORDS)


def _other_good_matches(ranking: "Ranking", best: "list[Match]") -> "list[Match]":
    """Returns the best document of each further memory, if it is a good match."""
    seen = {_memory_id(match.key) for match in best}

    def is_first_of_its_memory(key: str) -> bool:
        memory_id = _memory_id(key)
        is_first = memory_id not in seen
        seen.add(memory_id)
        return is_first

    others = ranking.best(sys.maxsize, allows=is_first_of_its_memory)
    return [match for match in others if match.confidence >= 1]


def _memory_id(key: str) -> str:
    return key.partition("/")[0]


def _with_bonuses(
    matches: "list[Match]", ranking: "Ranking", memories: Mapping[str, Memory], project: str
) -> "list[Match]":
    """Returns the matches in these memories, each with what its memory as a whole adds."""
    bonuses = {}
    for memory in memories.values():
        summary = ranking.match_for(f"{memory.id}/")
        bonuses[memory.id] = (
            _TIER_BONUS[memory.tier]
            + _project_bonus(memory, project)
            + weights.FITTED.summary * (summary.score if summary else 0)
        )
    return [
        replace(match, score=match.score + bonuses[_memory_id(match.key)])
        for match in matches
        if _memory_id(match.key) in bonuses
    ]


def _project_bonus(memory: Memory, project: str) -> float:
    return _THIS_PROJECT_BONUS if memory.project == project else 0.0


def _look_up_work(db: Connection, query: str) -> list[tuple[Memory, str]]:
    """Returns the memories with a path or hash that a short query names, each with what matched.

    The index would take such a word apart, or miss it for lack of its end.
    """
    words = query.split(maxsplit=_MAX_LOOKUP_WORDS)
    if len(words) > _MAX_LOOKUP_WORDS:
        return []
    matches = []
    for word in words:
        matches += table.by_commit_or_file(db, word.strip("`'\"?,"), _MAX_CANDIDATES)
    return matches


def _with_later_changes(
    db: Connection, memory: Memory, episode: Episode | None, text: str, *, is_summary: bool
) -> str:
    """Returns a hit's text with what has happened since: an episode's sequel, a user's correction.

    What came later is put first, so that no shorter view of the text can cut it off.
    """
    edited_fields = memory.user_fields
    if episode and episode.sequel:
        text = f"{episode.sequel} · Before that: {text}"
    elif is_summary and memory.gist:
        text = clip(memory.gist, _MAX_TEXT_CHARACTERS)
        if "summary" in edited_fields:
            return text
    if memory.kind != "chat" or not edited_fields:
        return text
    if corrections.is_withdrawn(text, corrections.of_memory(db, memory.id)):
        return clip(f"Corrected by the user: {_corrected_text(memory)}", _MAX_TEXT_CHARACTERS)
    if "summary" in edited_fields:
        return f"The user's summary: {clip(memory.gist, _MAX_SUMMARY_CHARACTERS)} · {text}"
    return text


def _corrected_text(memory: Memory) -> str:
    """Returns the fields that the user has edited, with the summary last if it is not one."""
    edited_fields = memory.user_fields
    parts = []
    if "next_steps" in edited_fields:
        parts += [f"Next: {step}" for step in memory.next_steps]
    if "key_points" in edited_fields:
        parts += memory.key_points
    if "summary" in edited_fields:
        return " ".join([memory.gist, *parts])
    return " ".join([*parts, memory.gist])
