"""Finds memories, their episodes and entries, through indexes that follow the feed."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from sqlite3 import Connection

from ideamine.base.clock import local_day
from ideamine.base.text import clip
from ideamine.memory import corrections, entries, table
from ideamine.memory.entries import Entry
from ideamine.memory.model import Episode, Memory
from ideamine.search.chunks import snippet
from ideamine.search.long_search import LongSearcher
from ideamine.search.long_texts import LongText, Section
from ideamine.search.question import Question
from ideamine.store import feed
from ideamine.store.archive import Archive

_BATCH = 5
_CANDIDATES = 60
# A conversation is wordier than a note, and there is much more of it.
_PASSAGE_WORDS = 80
_SHOWN_WHOLE, _CORRECTION_SHOWN = 600, 200
_WORK = "work"
_WORDS_OF_A_LOOK_UP, _SURE = 3, 2.0
# Added to the score. What was saved on purpose, or what mended a failure, is worth more.
_FOR_KIND = {"context": 0.4, "brainstorm": 0.4, "outcome": 0.5, "error": 0.1}
_FOR_TIER = {"hot": 0.1, "warm": 0.05, "cold": 0}
_FOR_THIS_PROJECT, _FOR_THE_WHOLE_CHAT, _FOR_THE_SUMMARY = 0.15, 0.9, 0.25
# Of many passages, one is near any question by chance.
_FOR_LENGTH, _FEW_PASSAGES = -0.4, 20

EVERY_PROJECT = {"project "}

_ENTRY_BATCH = 100
_ENTRY_CANDIDATES = 8


@dataclass(frozen=True)
class Hit:
    memory: Memory
    key: str
    kind: str
    """The episode's, or the memory's if its summary matched."""
    at: str
    text: str
    score: float
    confidence: float


class MemoryFinder:
    def __init__(self, archive: Archive, searcher: LongSearcher) -> None:
        self._archive, self.searcher = archive, searcher
        self._collection = searcher.collection

    def index_a_batch(self) -> bool:
        """Whether there may be more to index."""
        start = self._collection.cursor()
        with self._archive.read() as db:
            entries = feed.after(db, start, _BATCH, table.FEED_KIND)
            ids = {entry.key for entry in entries or ()}
            documents = [
                d for memory in table.by_ids(db, ids).values() for d in _documents(db, memory)
            ]
        if entries is None:
            self._collection.clear()
        elif entries:
            for document in documents:
                document.prepare()
            with self._collection.index.read() as db:
                keys = [key for each in ids for key in self._collection.keys_from(db, f"{each}/")]
            self._collection.advance(start, entries[-1].cursor, keys, documents)
        return entries is None or len(entries) == _BATCH

    def search(
        self, index: Connection, archive: Connection, question: Question, project: str
    ) -> tuple[list[Hit], list[str]]:
        """The best of each memory, the best first; and the words that none holds."""
        scored, _ = self.searcher.score(index, question)
        matches = scored.best(_CANDIDATES)
        memories = table.by_ids(archive, {match.key.partition("/")[0] for match in matches})
        passages = self._collection.passages(index, [match.chunk for match in matches])
        # A chat's words for one thing are spread over many of its episodes.
        layout = self.searcher.layout(index)
        as_a_whole = scored.words.bm25_of_families(layout)
        for_memory = {
            each.id: _FOR_TIER[each.tier]
            + _FOR_THIS_PROJECT * (each.project == project)
            + _FOR_THE_WHOLE_CHAT * as_a_whole[each.id]
            + _FOR_THE_SUMMARY * (about.score if (about := scored.of(f"{each.id}/")) else 0)
            + _FOR_LENGTH * math.sqrt(math.log(max(layout.family_sizes[each.id], _FEW_PASSAGES)))
            for each in memories.values()
        }
        best: dict[str, Hit] = {}
        for match in matches:
            memory_id, _, position = match.key.partition("/")
            if not (memory := memories.get(memory_id)) or memory.forgotten:
                continue
            base = match.score + for_memory[memory_id]
            if memory_id in best and best[memory_id].score > base + _FOR_KIND["outcome"]:
                continue
            where = "memory = ? AND position = ?"
            episode = table.EPISODES.first(archive, where, memory_id, position)
            kind, at = (episode.kind, episode.at) if episode else (memory.kind, memory.updated)
            text = episode.text if episode else passages[match.chunk].text
            if len(text) > _SHOWN_WHOLE and kind != "outcome":
                text = snippet(passages[match.chunk].text, scored.words.weights)
            score = base + _FOR_KIND.get(kind, 0)
            if memory_id not in best or score > best[memory_id].score:
                text = _as_it_stands(archive, memory, episode, text, is_of_the_summary=not position)
                best[memory_id] = Hit(memory, match.key, kind, at, text, score, match.confidence)
        top = max((hit.score for hit in best.values()), default=0) + 1
        for memory, work in _looked_up(archive, question.text):
            score, key = (
                top + _FOR_THIS_PROJECT * (memory.project == project),
                f"{memory.id}/{_WORK}",
            )
            best.pop(memory.id, None)
            text = clip(f"{work} {memory.gist}", _SHOWN_WHOLE)
            best[memory.id] = Hit(memory, key, memory.kind, memory.updated, text, score, _SURE)
        return sorted(best.values(), key=lambda hit: -hit.score), scored.words.unknown


def _looked_up(db: Connection, query: str) -> list[tuple[Memory, str]]:
    """A path or a hash is matched whole, where the index would take it apart or miss its end."""
    words = query.split(maxsplit=_WORDS_OF_A_LOOK_UP)
    names = [word.strip("`'\"?,") for word in words] if len(words) <= _WORDS_OF_A_LOOK_UP else []
    return [found for name in names for found in table.with_work(db, name, _CANDIDATES)]


def _as_it_stands(
    db: Connection, memory: Memory, episode: Episode | None, text: str, *, is_of_the_summary: bool
) -> str:
    """What came later is put first, so that no shorter view of the text can cut it off."""
    if episode and episode.sequel:
        text = f"{episode.sequel} · Before that: {text}"
    elif is_of_the_summary and memory.gist:
        text = clip(memory.gist, _SHOWN_WHOLE)
        if "summary" in memory.users_own:
            return text
    if memory.kind != "chat" or not (own := memory.users_own):
        return text
    made = corrections.of_memory(db, memory.id)
    if corrections.is_withdrawn(text, made):
        steps = [f"Next: {step}" for step in memory.next_steps if "next_steps" in own]
        points = memory.key_points if "key_points" in own else []
        said = (
            [memory.gist, *steps, *points] if "summary" in own else [*steps, *points, memory.gist]
        )
        return clip(f"Corrected by the user: {' '.join(said)}", _SHOWN_WHOLE)
    if "summary" in own:
        return f"The user's summary: {clip(memory.gist, _CORRECTION_SHOWN)} · {text}"
    return text


def _documents(db: Connection, memory: Memory) -> Iterator[LongText]:
    if memory.forgotten:
        return
    steps = (f"Next: {step}" for step in memory.next_steps)
    about = [Section("", "\n".join([memory.summary, *memory.key_points, *steps]).strip())]
    day = local_day(memory.updated)
    yield LongText(
        f"{memory.id}/", memory.title, day, about, memory.tags, passage_words=_PASSAGE_WORDS
    )
    work = [memory.branch or "", memory.pull_request or "", *memory.commits, *memory.files]
    if any(work):
        listed = [Section("", "\n".join(work).strip())]
        yield LongText(f"{memory.id}/{_WORK}", "", day, listed, passage_words=_PASSAGE_WORDS)
    # With no title, which changes when a model writes one and would cost every vector.
    for episode in table.EPISODES.each(db, "memory = ?", memory.id):
        key = f"{memory.id}/{episode.position}"
        text = [Section("", f"{episode.text}\n{episode.sequel}".strip())]
        yield LongText(key, "", local_day(episode.at), text, passage_words=_PASSAGE_WORDS)


@dataclass(frozen=True)
class Near:
    entry: Entry
    cosine: float
    confidence: float


class EntryFinder:
    """A key is `PLACE\\nID`, so that one chat or project can be searched alone."""

    def __init__(self, archive: Archive, searcher: LongSearcher) -> None:
        self._archive, self.searcher = archive, searcher
        self._collection = searcher.collection

    def index_a_batch(self) -> bool:
        """Whether there may be more to index."""
        start = self._collection.cursor()
        with self._archive.read() as db:
            changed = feed.after(db, start, _ENTRY_BATCH, entries.FEED_KIND)
            found = entries.by_ids(db, [each.key for each in changed or ()]).values()
        if changed is None:
            self._collection.clear()
        elif changed:
            # A rule may have moved from its project to all.
            ids = {each.key for each in changed}
            with self._collection.index.read() as db:
                keys = [
                    k for k in self._collection.keys_from(db, "") if k.rpartition("\n")[2] in ids
                ]
            documents = [_document(entry) for entry in found if entry.is_live]
            self._collection.advance(start, changed[-1].cursor, keys, documents)
        return changed is None or len(changed) == _ENTRY_BATCH

    def near(
        self,
        index: Connection,
        archive: Connection,
        question: Question,
        places: set[str],
    ) -> list[Near]:
        """The nearest first."""
        if not self.searcher.layout(index).keys:
            return []
        scored, _ = self.searcher.score(index, question)
        matches = {
            m.key.rpartition("\n")[2]: m for p in places for m in scored.best(_ENTRY_CANDIDATES, p)
        }
        live = [each for each in entries.by_ids(archive, matches).values() if each.is_live]
        found = entries.without_overridden(live)
        near = (Near(each, matches[each.id].cosine, matches[each.id].confidence) for each in found)
        return sorted(near, key=lambda each: -each.confidence)


def places_of(project: str | None, session: str | None) -> set[str]:
    """This chat, this project, and what holds for all."""
    return {_place(None, None), _place(project, None), _place(project, session)}


def key_of(entry: Entry) -> str:
    return _place(entry.project, entry.session) + entry.id


def _place(project: str | None, session: str | None) -> str:
    return f"chat {session}\n" if session else f"project {project or ''}\n"


def _document(entry: Entry) -> LongText:
    sections = [Section("", entry.text)]
    return LongText(key_of(entry), "", local_day(entry.updated), sections, [entry.detail])
