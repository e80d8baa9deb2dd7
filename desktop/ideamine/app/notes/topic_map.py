"""The topics of the notes and the memories. They are slow to find, and so kept in the index."""

import time
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Literal

from filelock import FileLock, Timeout

from ideamine.app.context import App
from ideamine.app.notes import note_index
from ideamine.base.errors import NoMeaning
from ideamine.base.projects import project_names
from ideamine.memory import table
from ideamine.notes import catalog
from ideamine.store import feed, meta

_TOPICS, _LABELS, _PAIRS = "cache topic map", "cache topic labels", "cache note pairs"
# About a fifth of a second, during which the hook would be slower.
_MOST_IN_THE_OWNER = 400
_MOST_MEMORIES = 5_000
_MOST_PAIRS = 15_000
_REST_SECONDS = 20


@dataclass(frozen=True)
class Topic:
    kind: Literal["note", "memory"]
    words: str
    """Those that set it apart. A model's label is kept under them."""
    keys: list[str]


@dataclass(frozen=True)
class Found:
    topics: list[Topic]
    """The largest first."""
    version: str
    is_current: bool


def latest(app: App) -> Found:
    """Of many notes, the last ones found, while a process finds the next."""
    with app.recall_index.read() as index, app.archive.read() as archive:
        kept = meta.read(index, _TOPICS) or {"version": "", "topics": []}
        size = catalog.size(index) + sum(table.tier_counts(archive).values())
    if not (is_current := kept["version"] == _version(app)):
        if size <= _MOST_IN_THE_OWNER or not app.host:
            return renew(app)
        with suppress(Timeout):
            with _lock(app).acquire(timeout=0):
                pass
            if _is_first_to_ask(app):
                note_index.start_in_background(app, "index", "--topics")
    return Found([Topic(**each) for each in kept["topics"]], kept["version"], is_current)


def renew(app: App) -> Found:
    with _lock(app):
        version, graph = _version(app), app.notes.graph()
        of_notes = (Topic("note", each.name, each.paths) for each in graph.clusters)
        topics = sorted([*of_notes, *_of_memories(app)], key=lambda topic: -len(topic.keys))
        unwritten = sorted((e for e in graph.edges if not e.written_in), key=lambda e: -e.weight)
        with app.recall_index.write() as db:
            meta.write(db, _TOPICS, {"version": version, "topics": list(map(asdict, topics))})
            meta.write(db, _PAIRS, [edge[:2] for edge in unwritten[:_MOST_PAIRS]])
    return Found(topics, version, is_current=True)


def unlinked_pairs(app: App) -> list[tuple[str, str]]:
    """The notes that were last found connected by anything but a link."""
    with app.recall_index.read() as db:
        return list(map(tuple, meta.read(db, _PAIRS) or ()))


def labels(app: App) -> dict[str, str]:
    with app.recall_index.read() as db:
        return dict(meta.read(db, _LABELS) or {})


def keep_labels(app: App, by_words: dict[str, str]) -> None:
    with app.recall_index.write() as db:
        meta.write(db, _LABELS, by_words)


def _version(app: App) -> str:
    with app.recall_index.read() as index, app.archive.read() as archive:
        vectors = app.memories.searcher.last_vector(index)
        return f"{app.notes.graph_version(index)} {feed.last(archive, table.FEED_KIND)} {vectors}"


def _of_memories(app: App) -> list[Topic]:
    """With no model, by project."""
    from ideamine.memory.themes import by_meaning

    with app.recall_index.read() as index, app.archive.read() as archive:
        memories = table.remembered(archive, limit=_MOST_MEMORIES)
        with suppress(NoMeaning):
            if found := by_meaning(index, app.memories.searcher, memories):
                return [Topic("memory", words, ids) for words, ids in found]
    by_project: dict[str, list[str]] = {}
    for memory in memories:
        if memory.project:
            by_project.setdefault(memory.project, []).append(memory.id)
    names = project_names(by_project)
    return [Topic("memory", names[folder], ids) for folder, ids in by_project.items()]


def _is_first_to_ask(app: App) -> bool:
    """A process takes a second to get to the lock, and a page asks more often than that."""
    asked, now = app.home.state / "topics.asked", time.time()
    if asked.exists() and abs(now - asked.stat().st_mtime) < _REST_SECONDS:
        return False
    asked.touch()
    return True


def _lock(app: App) -> FileLock:
    return FileLock(app.home.state / "topics.lock")
