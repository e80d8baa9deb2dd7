"""Operations that list the topics of the notes and memories, and have a model name them."""

from dataclasses import dataclass
from itertools import islice

from ideamine.app import indexing, privacy
from ideamine.app.arguments import Limit
from ideamine.app.context import App
from ideamine.app.jobs import JobReply, as_job
from ideamine.app.models.calls import Shape, ask
from ideamine.app.notes.topic_map import Cluster, latest_topic_map, load_labels, store_labels
from ideamine.app.operation import Reply, operation
from ideamine.base.caller import Caller
from ideamine.base.errors import NotFound
from ideamine.base.text import clip, count
from ideamine.memory import table
from ideamine.notes import catalog
from ideamine.notes.access import Audience
from ideamine.store.jobs import Progress

# These bound the one model call: how many topics it is sent, and how many titles of each.
_MAX_TOPICS_LABELLED = 60
_MAX_TITLES_SENT = 8
# A longer label from the model is cut.
_MAX_LABEL_CHARACTERS = 40

Member = tuple[str, str, str, str]
"""A note's path, title, top folder and an empty text, or a memory's id, title, project and tier."""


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
    """The largest first. Last, with no name, come the notes and the memories that are in none."""
    version: str
    is_current: bool


@operation(internal=True)
def topics(app: App, caller: Caller, *, known: str = "", members: Limit = 0) -> Topics:
    """The topics of notes and memories, each with its first `members`.

    `topics` is null if their version is still the `known` one.
    """

    def work() -> Topics:
        topic_map = latest_topic_map(app)
        labels = load_labels(app)
        version = f"{topic_map.version} {topic_map.is_current} {hash(str(labels))}"
        if version == known:
            return Topics(topics=None, version=version, is_current=topic_map.is_current)
        listed = [
            Topic(
                kind=kind,
                name=labels.get(words, words),
                is_by_a_model=words in labels,
                size=len(group),
                members=group[: members or None],
            )
            for kind, words, group in _group_members(app, topic_map.topics)
            if group
        ]
        return Topics(topics=listed, version=version, is_current=topic_map.is_current)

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
        clusters = latest_topic_map(app).topics[:_MAX_TOPICS_LABELLED]
        sent = {}
        for number, cluster in enumerate(clusters):
            titles = _titles_for_a_model(app, cluster)
            if titles:
                sent[number] = titles
        if not sent:
            raise NotFound("There are no topics to label yet.")
        answer = ask(app, "labels", sent, _Labels, progress.is_cancelled).value
        labels = {}
        for item in answer.labels:
            if item.group in sent and item.label.strip():  # The model may make up a number.
                labels[clusters[item.group].words] = clip(item.label, _MAX_LABEL_CHARACTERS)
        store_labels(app, labels)
        return JobReply(message=f"Labelled {count(len(labels), 'topic')}.")

    return as_job(app, "labels", work, wait=wait, started=JobReply())


def _group_members(app: App, clusters: list[Cluster]) -> list[tuple[str, str, list[Member]]]:
    """Returns each cluster's kind, words and members, and then the rest of each kind."""
    with app.recall_index.read() as index, app.archive.read() as archive:
        notes = {path: _note_member(path, title) for path, title in catalog.titles(index).items()}
        memories = {row[0]: row for row in table.brief_rows(archive)}
    ungrouped = {"note": notes, "memory": memories}
    groups: list[tuple[str, str, list[Member]]] = []
    for cluster in clusters:
        remaining = ungrouped[cluster.kind]
        # A cached cluster may name a note or a memory that is gone.
        members = [remaining.pop(key) for key in cluster.keys if key in remaining]
        groups.append((cluster.kind, cluster.words, members))
    for kind, remaining in ungrouped.items():
        groups.append((kind, "", list(remaining.values())))
    return groups


def _note_member(path: str, title: str) -> Member:
    top_folder = path.partition("/")[0] if "/" in path else ""
    return path, title, top_folder, ""


def _titles_for_a_model(app: App, cluster: Cluster) -> list[str]:
    """Returns the first titles of a topic that a model may be sent."""
    if cluster.kind == "note":
        allowed = filter(privacy.note_access(app, Audience.MODEL).allows, cluster.keys)
        paths = list(islice(allowed, _MAX_TITLES_SENT))
        with app.recall_index.read() as db:
            notes = catalog.entries(db, paths)
        return [notes[path].title for path in paths if path in notes]
    with app.archive.read() as db:
        memories = table.by_ids(db, cluster.keys[:_MAX_TITLES_SENT]).values()
    return [
        memory.title
        for memory in memories
        if not memory.forgotten and privacy.allows_memory(app, Audience.MODEL, memory)
    ]
