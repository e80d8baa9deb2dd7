"""Finds the memory, note or idea that the user wants to add to a collection."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest

from ideamine.app import indexing, retrieval
from ideamine.app.arguments import Topic
from ideamine.app.context import App
from ideamine.app.memory import items
from ideamine.app.memory.items import Item
from ideamine.app.operation import Reply, operation
from ideamine.base.caller import Caller
from ideamine.ideas import table as idea_table
from ideamine.memory import table
from ideamine.memory.collections import ItemKind
from ideamine.notes import catalog
from ideamine.notes.access import audience_of
from ideamine.search.words import fold

# How many are listed for their titles, and how many of each kind for their contents.
_MAX_BY_TITLE = 30
_MAX_BY_CONTENT = 6

_Reference = tuple[ItemKind, str]


@dataclass(frozen=True, kw_only=True)
class FoundItems(Reply):
    items: list[Item]
    left_out: int
    """How many more have all the words in their titles."""


@operation(internal=True)
def find_items(app: App, caller: Caller, *, query: Topic) -> FoundItems:
    """Memories, notes and ideas: first that of this title or number, then by title and content."""
    by_title = _by_title(app, query)
    references = dict.fromkeys([*by_title[:_MAX_BY_TITLE], *_by_content(app, caller, query)])
    return FoundItems(
        items=items.load(app, references, audience_of(caller)),
        left_out=len(set(by_title) - references.keys()),
    )


def _by_title(app: App, query: str) -> list[_Reference]:
    """Returns what has every word in its title: an exact title first, and then the shortest."""
    words = fold(query).split()
    ranked = []
    for reference, name, title in _titles(app):
        folded = fold(title)
        is_named = fold(name).removeprefix("#") == " ".join(words).removeprefix("#")
        if is_named or all(word in folded for word in words):
            is_exact = is_named or folded.split() == words
            ranked.append((not is_exact, len(title), reference))
    return [reference for *_, reference in sorted(ranked)]


def _titles(app: App) -> list[tuple[_Reference, str, str]]:
    """Returns every item with what a user types for it, and its title."""

    def note_titles() -> dict[str, str]:
        with app.recall_index.read() as index:
            return catalog.titles(index)

    notes = indexing.when_current(app, note_titles, needs_vectors=False)
    titles: list[tuple[_Reference, str, str]] = []
    titles += [(("note", path), path, title) for path, title in notes.items()]
    with app.archive.read() as db:
        titles += [(("memory", key), key, title) for key, title, *_ in table.brief_rows(db)]
        titles += [(("idea", uid), str(n), title) for uid, n, title in idea_table.titles(db)]
    return titles


def _by_content(app: App, caller: Caller, query: str) -> Iterator[_Reference]:
    """Yields the good matches of a search, with the kinds taking turns."""
    limit = _MAX_BY_CONTENT
    answer = retrieval.answer(
        app, Caller(), query, how_many=limit, episodes=limit, audience=audience_of(caller)
    )
    indexing.refresh_ideas(app)
    rankings: list[list[_Reference]] = [
        [("memory", hit.memory.id) for hit in answer.episodes if hit.confidence >= 1],
        [("note", hit.path) for hit in answer.notes if not hit.weak],
        [
            ("idea", hit.key)
            for hit in app.finder.search(query, limit=limit).hits
            if not hit.is_weak
        ],
    ]
    for same_rank in zip_longest(*rankings):
        yield from filter(None, same_rank)
