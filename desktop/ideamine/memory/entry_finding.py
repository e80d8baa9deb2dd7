"""Finds entries by their meaning, through an index that follows the feed."""

from dataclasses import dataclass
from sqlite3 import Connection

from ideamine.base.clock import local_day
from ideamine.memory import entries
from ideamine.memory.entries import Entry
from ideamine.search.long_search import LongSearcher
from ideamine.search.long_texts import LongText, Section
from ideamine.search.question import Question
from ideamine.store import feed
from ideamine.store.archive import Archive

EVERY_PROJECT = {"project "}

_BATCH = 100
_CANDIDATES = 8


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
            changed = feed.after(db, start, _BATCH, entries.FEED_KIND)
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
        return changed is None or len(changed) == _BATCH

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
            m.key.rpartition("\n")[2]: m for p in places for m in scored.best(_CANDIDATES, p)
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
