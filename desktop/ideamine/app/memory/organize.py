"""Proposes what belongs in which collection. Nothing is added until it is accepted."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ideamine.app import indexing, retrieval
from ideamine.app.arguments import Name, Names
from ideamine.app.context import App
from ideamine.app.jobs import JobReply, as_job
from ideamine.app.memory import memory_store
from ideamine.app.memory.collections import Item, load, of_idea, of_memory, of_note
from ideamine.app.models.calls import Shape, ask
from ideamine.app.operation import operation
from ideamine.base.caller import Caller
from ideamine.base.clock import age, days_between
from ideamine.base.errors import NotFound
from ideamine.base.text import clip, count
from ideamine.ideas.table import by_uids, in_lanes
from ideamine.memory import collections, table
from ideamine.memory.collections import (
    DECISIONS,
    GOALS,
    PARKED,
    UNFINISHED,
    Collected,
    Collection,
    ItemKind,
)
from ideamine.notes import catalog
from ideamine.notes.access import Audience, audience_of
from ideamine.store import meta
from ideamine.store.jobs import Progress

# It holds keys and short quotations, which a purge or a forgetting must take along.
_PROPOSAL = "cache proposal"
_MOST_PROPOSED = 12
_READ_BY_A_MODEL = 150
_TAGS = {
    GOALS: ("goal", "goals"),
    DECISIONS: ("decision", "decisions", "adr"),
    PARKED: ("someday",),
}


@dataclass(frozen=True)
class Proposed:
    collection: str
    item: Item
    why: str


@dataclass(frozen=True, kw_only=True)
class Proposal(JobReply):
    proposed: Sequence[Proposed] = ()


@operation(runs="in_caller")
def organize(
    app: App, caller: Caller, *, topic: Name = "", with_model: bool = False, wait: bool = True
) -> Proposal:
    """Propose unfinished work, goals, decisions and parked ideas, or all that is about `topic`."""
    topic, audience = " ".join(topic.split()), audience_of(caller)

    def work(progress: Progress) -> Proposal:
        found = list(_about(app, caller, topic, with_model) if topic else _by_their_words(app))
        if with_model:
            found = _by_a_model(app, topic, found, progress)
        kept: dict[str, dict[tuple[str, str], str]] = {}
        with app.archive.read() as db:
            for each in found:
                holders = {c.id for c in collections.holding(db, each.item.kind, each.item.key)}
                place = kept.setdefault(each.collection, {})
                if (
                    collections.id_of(each.collection) not in holders
                    and len(place) < _MOST_PROPOSED
                ):
                    place.setdefault((each.item.kind, each.item.key), each.why)
        _store(app, [[name, *key, why] for name, held in kept.items() for key, why in held.items()])
        return _waiting(app, audience)

    return as_job(app, "organize", work, wait=wait, started=Proposal())


@operation()
def proposal(
    app: App,
    caller: Caller,
    *,
    accept: Names | None = None,
    without: Names = (),
    dismiss: Names = (),
) -> Proposal:
    """The last proposal. `accept` files the collections that it names, or if it is empty, all."""
    waiting, now = _waiting(app, audience_of(caller)).proposed, app.clock()
    if accept is None and not dismiss:
        return _waiting(app, audience_of(caller))
    offered = {collections.id_of(each.collection) for each in waiting}
    accepted = set() if accept is None else set(map(collections.id_of, accept)) or offered
    if accept is not None and not (accepted and accepted <= offered):
        raise NotFound("That has not been proposed. `ideamine collections organize` proposes.")
    filed = [
        each
        for each in waiting
        if collections.id_of(each.collection) in accepted and each.item.name not in without
    ]
    with app.archive.write() as db:
        for each in filed:
            place = Collection(collections.id_of(each.collection), each.collection, True)
            collections.ROWS.add(db, [place])
            collections.COLLECTED.add(db, [Collected(place.id, each.item.kind, each.item.key, now)])
    memory_store.cool(app)
    settled = accepted | set(map(collections.id_of, dismiss))
    rest = [each for each in waiting if collections.id_of(each.collection) not in settled]
    _store(app, [[each.collection, each.item.kind, each.item.key, each.why] for each in rest])
    return Proposal(proposed=rest, message=f"Added {count(len(filed), 'item')}.")


def _store(app: App, rows: list[list[str]]) -> None:
    with app.recall_index.write() as db:
        meta.write(db, _PROPOSAL, rows)


def _waiting(app: App, audience: Audience) -> Proposal:
    with app.recall_index.read() as db:
        rows = meta.read(db, _PROPOSAL) or []
    items = load(app, {(row[1], row[2]) for row in rows}, audience)
    present = {item.key: item for item in items}
    proposed = [Proposed(name, present[key], why) for name, _, key, why in rows if key in present]
    lines = []
    for name in dict.fromkeys(each.collection for each in proposed):
        members = (each for each in proposed if each.collection == name)
        lines += [name, *(f"  {m.item.name}  {clip(m.item.title, 70)} · {m.why}" for m in members)]
    ending = "Nothing is added yet. `ideamine collections accept [NAME]` does that."
    message = "\n".join([*lines, ending]) if lines else "Nothing new to propose."
    return Proposal(proposed=proposed, message=message)


def _by_their_words(app: App) -> Iterator[Proposed]:
    now = app.clock()
    with app.archive.read() as db:
        memories, begun = table.remembered(db, limit=2_000), list(in_lanes(db, ["doing"]))
        put_off = list(in_lanes(db, ["maybe"]))
    for collection, memory, why in collections.placings(memories, now):
        yield Proposed(collection, of_memory(memory), why)
    for idea in begun:
        if days_between(idea.updated, now) >= collections.IDLE_DAYS:
            yield Proposed(UNFINISHED, of_idea(idea), f"Last touched {age(idea.updated, now)}")
    yield from (Proposed(PARKED, of_idea(idea), "Judged as maybe") for idea in put_off)

    def notes() -> list[Proposed]:
        with app.recall_index.read() as db:
            return [
                Proposed(collection, of_note(note), f"Tagged or filed as {words[0]}")
                for collection, words in _TAGS.items()
                for note in catalog.labelled(db, words)
            ]

    yield from indexing.when_current(app, notes, needs_vectors=False)


def _about(app: App, caller: Caller, topic: str, also_weak: bool) -> Iterator[Proposed]:
    audience = audience_of(caller)
    found = retrieval.answer(app, Caller(), topic, how_many=20, episodes=20, audience=audience)
    indexing.refresh_ideas(app)
    idea_hits = {hit.key: hit for hit in app.finder.search(topic, limit=20).hits}
    with app.archive.read() as db:
        ideas_found = by_uids(db, list(idea_hits))
    ranked: list[list[tuple[ItemKind, str, str]]] = [
        [("memory", h.memory.id, h.text) for h in found.episodes if also_weak or h.confidence >= 1],
        [
            ("idea", each.uid, each.text)
            for each in ideas_found
            if also_weak or not idea_hits[each.uid].is_weak
        ],
        [("note", h.path, h.snippet) for h in found.notes if also_weak or not (h.weak or h.via)],
    ]
    # By rank, so that no kind crowds the others out.
    by_rank = sorted((rank, *hit) for hits in ranked for rank, hit in enumerate(hits))
    passages = {key: text for _, _, key, text in by_rank}
    for item in load(app, [(kind, key) for _, kind, key, _ in by_rank], audience):
        yield Proposed(topic, item, f"“{clip(passages[item.key], 140)}”")


class _Placing(Shape):
    item: int
    collection: str
    why: str


class _Placings(Shape):
    placings: list[_Placing]


def _by_a_model(app: App, topic: str, found: list[Proposed], progress: Progress) -> list[Proposed]:
    """It reads what the words have found, and with no topic, the latest memories too."""
    with app.archive.read() as db:
        latest = [] if topic else table.remembered(db, limit=_READ_BY_A_MODEL)
    about = {each.item: each.why for each in found[: _READ_BY_A_MODEL // 2]}
    about |= {of_memory(memory): clip(memory.summary, 300) for memory in latest}
    references = [(item.kind, item.key) for item in about]
    allowed = {item.key for item in load(app, references, Audience.MODEL)}
    if not (shown := [item for item in about if item.key in allowed][:_READ_BY_A_MODEL]):
        return []
    names = [topic] if topic else [UNFINISHED, GOALS, DECISIONS, PARKED]
    listed = {
        number: f"{e.kind}, {age(e.updated, app.clock())}: {e.title}. {about[e]} {e.left_off}"
        for number, e in enumerate(shown)
    }
    data = {"collections": names, "items": listed}
    answer = ask(app, "organize", data, _Placings, progress.is_cancelled).value
    return [
        Proposed(each.collection, shown[each.item], clip(each.why, 140))
        for each in answer.placings
        if each.item in listed and each.collection in names
    ]
