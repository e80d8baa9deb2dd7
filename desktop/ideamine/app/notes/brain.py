"""The topics of the notes and the memories, for the topic map and the brain."""

import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import asdict, dataclass
from itertools import islice
from typing import Literal

from filelock import FileLock, Timeout

from ideamine.app import indexing, privacy
from ideamine.app.arguments import Limit
from ideamine.app.context import App
from ideamine.app.jobs import JobReply, as_job
from ideamine.app.models.calls import Shape, ask
from ideamine.app.operation import Reply, operation
from ideamine.base.caller import Caller
from ideamine.base.errors import EmbedderUnavailable, NotFound
from ideamine.base.projects import project_names
from ideamine.base.text import clip, count
from ideamine.memory import table
from ideamine.notes import catalog, edges, lobes, usage
from ideamine.notes.access import Audience
from ideamine.store import feed, meta
from ideamine.store.jobs import Progress

_TOPICS, _LABELS, _PAIRS = "cache topic map", "cache topic labels", "cache note pairs"
# About a fifth of a second, during which the hook would be slower.
_MOST_IN_THE_OWNER = 400
_MOST_MEMORIES = 5_000
_MOST_PAIRS = 15_000
_REST_SECONDS = 20

_MOST_LABELLED, _TITLES_SHOWN = 60, 8
_MOST_SYNAPSES = 30_000

Member = tuple[str, str, str, str]
"""A key and a title. For a note its top folder and nothing; for a memory its project and tier."""


@dataclass(frozen=True)
class Cluster:
    kind: Literal["note", "memory"]
    words: str
    """Those that set it apart. A model's label is kept under them."""
    keys: list[str]


@dataclass(frozen=True)
class Found:
    topics: list[Cluster]
    """The largest first."""
    version: str
    is_current: bool


def latest_topic_map(app: App) -> Found:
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
                indexing.start_in_background(app, "index", "--topics")
    return Found([Cluster(**each) for each in kept["topics"]], kept["version"], is_current)


def renew(app: App) -> Found:
    with _lock(app):
        version, graph = _version(app), app.notes.graph()
        of_notes = (Cluster("note", each.name, each.paths) for each in graph.clusters)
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


def _stored_labels(app: App) -> dict[str, str]:
    with app.recall_index.read() as db:
        return dict(meta.read(db, _LABELS) or {})


def keep_labels(app: App, by_words: dict[str, str]) -> None:
    with app.recall_index.write() as db:
        meta.write(db, _LABELS, by_words)


def _version(app: App) -> str:
    with app.recall_index.read() as index, app.archive.read() as archive:
        vectors = app.memories.searcher.last_vector(index)
        return f"{app.notes.graph_version(index)} {feed.last(archive, table.FEED_KIND)} {vectors}"


def _of_memories(app: App) -> list[Cluster]:
    """With no model, by project."""
    from ideamine.memory.themes import by_meaning

    with app.recall_index.read() as index, app.archive.read() as archive:
        memories = table.remembered(archive, limit=_MOST_MEMORIES)
        with suppress(EmbedderUnavailable):
            if found := by_meaning(index, app.memories.searcher, memories):
                return [Cluster("memory", words, ids) for words, ids in found]
    by_project: dict[str, list[str]] = {}
    for memory in memories:
        if memory.project:
            by_project.setdefault(memory.project, []).append(memory.id)
    names = project_names(by_project)
    return [Cluster("memory", names[folder], ids) for folder, ids in by_project.items()]


def _is_first_to_ask(app: App) -> bool:
    """A process takes a second to get to the lock, and a page asks more often than that."""
    asked, now = app.home.state / "topics.asked", time.time()
    if asked.exists() and abs(now - asked.stat().st_mtime) < _REST_SECONDS:
        return False
    asked.touch()
    return True


def _lock(app: App) -> FileLock:
    return FileLock(app.home.state / "topics.lock")


@dataclass(frozen=True)
class Topic:
    kind: str
    name: str
    is_by_a_model: bool
    size: int
    members: list[Member]


@dataclass(frozen=True, kw_only=True)
class Topics(Reply):
    topics: list[Topic] | None
    """The largest first. Last, with no name, are those of each kind that are in none."""
    version: str
    is_current: bool


@operation(internal=True)
def topics(app: App, caller: Caller, *, known: str = "", members: Limit = 0) -> Topics:
    """The topics of notes and memories, each with its first `members`. None if they are `known`."""

    def work() -> Topics:
        found, labels = latest_topic_map(app), _stored_labels(app)
        is_current = found.is_current
        version = f"{found.version} {is_current} {hash(str(labels))}"
        if version == known:
            return Topics(topics=None, version=version, is_current=is_current)
        with app.recall_index.read() as index, app.archive.read() as archive:
            titles = catalog.titles(index).items()
            unplaced = {
                "note": {
                    p: (p, title, p.partition("/")[0] if "/" in p else "", "")
                    for p, title in titles
                },
                "memory": {row[0]: row for row in table.in_brief(archive)},
            }
        placed = [
            (
                str(each.kind),
                each.words,
                [m for k in each.keys if (m := unplaced[each.kind].pop(k, None))],
            )
            for each in found.topics
        ]
        placed += [(kind, "", list(rest.values())) for kind, rest in unplaced.items()]
        listed = [
            Topic(
                kind, labels.get(words, words), words in labels, len(held), held[: members or None]
            )
            for kind, words, held in placed
            if held
        ]
        return Topics(topics=listed, version=version, is_current=is_current)

    return indexing.when_current(app, work)


class _Label(Shape):
    group: int
    label: str


class _Labels(Shape):
    labels: list[_Label]


@operation(runs="in_caller")
def label_topics(app: App, caller: Caller, *, wait: bool = True) -> JobReply:
    """Have a model name the largest topics from their titles. It is one call."""

    def work(progress: Progress) -> JobReply:
        found = dict(enumerate(latest_topic_map(app).topics[:_MOST_LABELLED]))
        shown = {
            number: titles
            for number, topic in found.items()
            if (titles := _titles_for_a_model(app, topic))
        }
        if not shown:
            raise NotFound("There are no topics to label yet.")
        given = ask(app, "labels", shown, _Labels, progress.is_cancelled).value.labels
        sound = (each for each in given if each.group in shown and each.label.strip())
        labels = {found[each.group].words: clip(each.label, 40) for each in sound}
        keep_labels(app, labels)
        return JobReply(message=f"Labelled {count(len(labels), 'topic')}.")

    return as_job(app, "labels", work, wait=wait, started=JobReply())


def _titles_for_a_model(app: App, topic: Cluster) -> list[str]:
    """Returns the first titles of a topic that a model may be sent."""
    if topic.kind == "note":
        allowed = filter(privacy.note_access(app, Audience.MODEL).allows, topic.keys)
        paths = list(islice(allowed, _TITLES_SHOWN))
        with app.recall_index.read() as db:
            notes = catalog.entries(db, paths)
        return [notes[path].title for path in paths if path in notes]
    with app.archive.read() as db:
        memories = table.by_ids(db, topic.keys[:_TITLES_SHOWN]).values()
    return [
        memory.title
        for memory in memories
        if not memory.forgotten and privacy.allows_memory(app, Audience.MODEL, memory)
    ]


@dataclass(frozen=True, kw_only=True)
class Brain(Reply):
    paths: list[str]
    titles: list[str]
    uses: list[int]
    lobes: list[str]
    places: list[float]
    synapses: list[int]
    """Two positions in `paths` for each."""
    is_current: bool
    """Until then, the likenesses are those of an earlier moment."""


@operation(internal=True)
def brain(app: App, caller: Caller) -> Brain:
    """Every note with how often it was recalled, and the links, shared tags and likenesses."""

    def work() -> Brain:
        app.notes.usage.flush()
        with app.recall_index.read() as index, app.archive.read() as archive:
            titles, uses = catalog.titles(index), usage.most_used(archive, app.notes.key())
            pairs = edges.linked_pairs(index, _MOST_SYNAPSES)
        is_current = latest_topic_map(app).is_current
        pairs += unlinked_pairs(app)
        positions = {path: position for position, path in enumerate(titles)}
        joined = ((positions[a], positions[b]) for a, b in pairs if a in titles and b in titles)
        layout = _layout(app, titles)
        placed = [lobes.place_of(path, layout) for path in titles]
        unique = list(dict.fromkeys((min(pair), max(pair)) for pair in joined))[:_MOST_SYNAPSES]
        return Brain(
            paths=list(titles),
            titles=list(titles.values()),
            uses=[uses.get(path, 0) for path in titles],
            lobes=[lobe for lobe, _ in placed],
            places=[place for _, place in placed],
            synapses=[position for pair in unique for position in pair],
            is_current=is_current,
        )

    return indexing.when_current(app, work, needs_vectors=False)


def _layout(app: App, paths: Collection[str]) -> lobes.Lobes:
    """Made once for a vault, and again only when that has doubled."""
    with app.recall_index.read() as db:
        kept = meta.read(db, key := f"lobes {app.notes.key()}")
    if not kept or len(paths) > 2 * kept["notes"]:
        with app.recall_index.write() as db:
            meta.write(db, key, kept := {"notes": len(paths), "lobes": lobes.laid_out(paths)})
    return dict(kept["lobes"])
