"""Clusters the notes and the memories into topics, and caches the result in the index."""

import time
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Literal

from filelock import FileLock, Timeout

from ideamine.app import indexing
from ideamine.app.context import App
from ideamine.base.errors import EmbedderUnavailable
from ideamine.base.projects import project_names
from ideamine.memory import table
from ideamine.notes import catalog
from ideamine.store import feed, meta

# Keys in the index's meta table.
_TOPICS_KEY = "cache topic map"
_LABELS_KEY = "cache topic labels"
_PAIRS_KEY = "cache note pairs"

# The owner clusters up to this many notes and memories itself. That takes about a fifth of a
# second, during which the hook would be slower.
_MAX_ITEMS_IN_OWNER = 400
# How many memories are clustered.
_MAX_MEMORIES = 5_000
# How many of the strongest inferred edges are cached for the Brain page.
_MAX_PAIRS = 15_000
# The shortest time between two starts of the background process.
_MIN_SECONDS_BETWEEN_STARTS = 20


@dataclass(frozen=True)
class Cluster:
    """The notes or the memories of one topic."""

    kind: Literal["note", "memory"]
    words: str
    """The words that set it apart. A model's label is stored under them."""
    keys: list[str]
    """The paths of its notes, or the ids of its memories."""


@dataclass(frozen=True)
class TopicMap:
    """All topics, as they were at one `version` of the notes and memories."""

    topics: list[Cluster]
    """The largest first."""
    version: str
    is_current: bool


def latest_topic_map(app: App) -> TopicMap:
    """Returns the topics, and recomputes them if they are out of date.

    In the owner, a large vault gets the cached ones while a background process recomputes them.
    """
    with app.recall_index.read() as index, app.archive.read() as archive:
        cached = meta.read(index, _TOPICS_KEY) or {"version": "", "topics": []}
        size = catalog.note_count(index) + sum(table.tier_counts(archive).values())
    is_current = cached["version"] == _version(app)
    if not is_current:
        if size <= _MAX_ITEMS_IN_OWNER or not app.host:
            return rebuild_topic_map(app)
        _renew_in_background(app)
    topics = [Cluster(**fields) for fields in cached["topics"]]
    return TopicMap(topics, cached["version"], is_current)


def rebuild_topic_map(app: App) -> TopicMap:
    """Recomputes the topics and the `unlinked_pairs`, and caches both."""
    with _lock(app):
        # Read first, so that a change during the work leaves the cache out of date.
        version = _version(app)
        graph = app.notes.graph()
        topics = [Cluster("note", cluster.name, cluster.paths) for cluster in graph.clusters]
        topics += _memory_clusters(app)
        topics.sort(key=lambda topic: -len(topic.keys))
        inferred = [edge for edge in graph.edges if not edge.written_in]
        inferred.sort(key=lambda edge: -edge.weight)
        pairs = [(edge.source, edge.target) for edge in inferred[:_MAX_PAIRS]]
        with app.recall_index.write() as db:
            meta.write(db, _TOPICS_KEY, {"version": version, "topics": list(map(asdict, topics))})
            meta.write(db, _PAIRS_KEY, pairs)
    return TopicMap(topics, version, is_current=True)


def unlinked_pairs(app: App) -> list[tuple[str, str]]:
    """Returns the cached pairs of notes that are connected by anything but a link."""
    with app.recall_index.read() as db:
        return list(map(tuple, meta.read(db, _PAIRS_KEY) or ()))


def load_labels(app: App) -> dict[str, str]:
    """Returns the labels that a model has given to topics, by each topic's `words`."""
    with app.recall_index.read() as db:
        return dict(meta.read(db, _LABELS_KEY) or {})


def store_labels(app: App, labels: dict[str, str]) -> None:
    """Replaces all the labels."""
    with app.recall_index.write() as db:
        meta.write(db, _LABELS_KEY, labels)


def _version(app: App) -> str:
    """Returns a text that changes with any note, any memory and any of their embeddings."""
    with app.recall_index.read() as index, app.archive.read() as archive:
        vectors = app.memories.searcher.last_vector(index)
        return f"{app.notes.graph_version(index)} {feed.last(archive, table.FEED_KIND)} {vectors}"


def _memory_clusters(app: App) -> list[Cluster]:
    """Clusters the memories by their embeddings, or by project if that gives no cluster."""
    from ideamine.memory.themes import cluster_memories  # It loads numpy.

    with app.recall_index.read() as index, app.archive.read() as archive:
        memories = table.remembered(archive, limit=_MAX_MEMORIES)
        with suppress(EmbedderUnavailable):
            groups = cluster_memories(index, app.memories.searcher, memories)
            if groups:
                return [Cluster("memory", words, ids) for words, ids in groups]
    by_project: dict[str, list[str]] = {}
    for memory in memories:
        if memory.project:
            by_project.setdefault(memory.project, []).append(memory.id)
    names = project_names(by_project)
    return [Cluster("memory", names[folder], ids) for folder, ids in by_project.items()]


def _renew_in_background(app: App) -> None:
    """Runs `rebuild_topic_map` in a new process, unless one is running or has just started."""
    with suppress(Timeout):
        with _lock(app).acquire(timeout=0):
            pass  # Only tests whether another process holds it.
        # A process takes a second to get to the lock, and a page asks more often than that.
        marker = app.home.state / "topics.asked"
        now = time.time()
        if marker.exists() and abs(now - marker.stat().st_mtime) < _MIN_SECONDS_BETWEEN_STARTS:
            return
        marker.touch()
        indexing.start_in_background(app, "index", "--topics")


def _lock(app: App) -> FileLock:
    return FileLock(app.home.state / "topics.lock")
