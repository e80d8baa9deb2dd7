"""Proposes what belongs in which collection. Nothing is added until it is accepted."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from ideamine.app import indexing, retrieval
from ideamine.app.arguments import Name, Names
from ideamine.app.context import App
from ideamine.app.jobs import JobReply, as_job
from ideamine.app.memory import items, memory_store
from ideamine.app.memory.items import Item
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
    Snapshot,
)
from ideamine.notes import catalog
from ideamine.notes.access import Audience, audience_of
from ideamine.store import meta
from ideamine.store.jobs import Progress

# The proposal has keys and short quotations, which a purge or a forgetting must take along. So it
# is kept among the index's caches.
_PROPOSAL_KEY = "cache proposal"
_MAX_PER_COLLECTION = 12
# How many of the latest memories are searched for cue phrases.
_MAX_MEMORIES_SCANNED = 2_000
# How many memories, ideas and notes a search for a topic gives, of each.
_MAX_HITS = 20
# Bounds the size of the model's prompt.
_MAX_ITEMS_FOR_MODEL = 150
# A note with one of these as a tag or a folder is proposed for that collection.
_TAGS = {
    GOALS: ("goal", "goals"),
    DECISIONS: ("decision", "decisions", "adr"),
    PARKED: ("someday",),
}


@dataclass(frozen=True)
class ProposedItem:
    collection: str
    item: Item
    why: str


@dataclass(frozen=True, kw_only=True)
class Proposal(JobReply):
    proposed: Sequence[ProposedItem] = ()
    max_per_collection: int = _MAX_PER_COLLECTION
    """Where there are this many, the next proposal may have more."""


# The model's answer for one item, which it names by its number in the prompt.
class _Placing(Shape):
    item: int
    collection: str
    why: str


class _Placings(Shape):
    placings: list[_Placing]


@operation(runs="in_caller")
def organize(
    app: App, caller: Caller, *, topic: Name = "", with_model: bool = False, wait: bool = True
) -> Proposal:
    """Propose unfinished work, goals, decisions and parked ideas, or all that is about `topic`."""
    topic = " ".join(topic.split())
    audience = audience_of(caller)

    def work(progress: Progress) -> Proposal:
        if topic:  # A model sorts out the weak hits itself.
            candidates = _propose_by_topic(app, audience, topic, include_weak=with_model)
        else:
            candidates = list(_propose_by_heuristics(app))
        if with_model:
            candidates = _propose_by_model(app, topic, candidates, progress)
        _store_proposal(app, _select_new(app, candidates))
        return _load_proposal(app, audience)

    return as_job(app, "organize", work, wait=wait, started=Proposal())


@operation()
def proposal(
    app: App,
    caller: Caller,
    *,
    accept: Names | None = None,
    without: Names = (),
    only: Names | None = None,
    dismiss: Names = (),
) -> Proposal:
    """The last proposal. `accept` files the collections that it names, or if it is empty, all.

    With `only`, no items are filed but those of these keys, whatever has been proposed since.
    """
    pending = _load_proposal(app, audience_of(caller))
    if accept is None and not dismiss:
        return pending
    now = app.clock()
    offered = {collections.id_of(proposed.collection) for proposed in pending.proposed}
    accepted: set[str] = set()
    if accept is not None:
        accepted = set(map(collections.id_of, accept)) or offered
        if not accepted or not all(_is_filed(app, name, only) for name in accepted - offered):
            raise NotFound("That has not been proposed. `ideamine collections organize` proposes.")
    settled_ids = accepted | set(map(collections.id_of, dismiss))
    added = 0
    remaining, settled = [], []
    with app.archive.write() as db:
        before = [collections.snapshot(db, collection_id) for collection_id in accepted]
        for proposed in pending.proposed:
            name, item = proposed.collection, proposed.item
            collection_id = collections.id_of(name)
            if collection_id not in settled_ids:
                remaining.append(proposed)
                continue
            settled.append(proposed)
            is_wanted = item.name not in without and (only is None or item.key in only)
            if collection_id in accepted and is_wanted:
                collections.ROWS.add(db, [Collection(collection_id, name, pinned=True)])
                collections.COLLECTED.add(db, [Collected(collection_id, item.kind, item.key, now)])
                added += 1
        changes = [(earlier, collections.snapshot(db, earlier.id)) for earlier in before]
    memory_store.cool(app)  # A cold memory that is now pinned turns warm.
    _store_proposal(app, remaining)
    app.reversals.offer(caller.change_id, lambda: _unsettle(app, settled, changes))
    message = f"Added {count(added, 'item')}."
    if accept is None:
        message = f"Dismissed {count(len(settled), 'item')}."
    return Proposal(proposed=remaining, message=message)


def _is_filed(app: App, collection_id: str, keys: Sequence[str] | None) -> bool:
    """Whether a collection has these items already, as it does when a request is repeated."""
    with app.archive.read() as db:
        filed = {member.key for member in collections.members(db, collection_id)}
    return keys is not None and filed.issuperset(keys)


def _unsettle(
    app: App, settled: list[ProposedItem], changes: list[tuple[Snapshot, Snapshot]]
) -> None:
    """Takes accepted items out of their collections, and proposes the settled ones again."""
    with app.archive.write() as db:
        for before, after in changes:
            collections.revert(db, before, after)
    memory_store.cool(app)
    # What has been forgotten meanwhile must not be quoted again.
    references = [(each.item.kind, each.item.key) for each in settled]
    present = {item.key for item in items.load(app, references, Audience.USER)}
    returning = [each for each in settled if each.item.key in present]
    pending = _load_proposal(app, Audience.USER).proposed
    _store_proposal(app, _select_new(app, [*returning, *pending]))


def _select_new(app: App, candidates: Iterable[ProposedItem]) -> list[ProposedItem]:
    """Returns, by collection, the first few candidates that it does not have yet, each once."""
    selected: dict[str, dict[tuple[str, str], ProposedItem]] = {}
    with app.archive.read() as db:
        for candidate in candidates:
            item = candidate.item
            chosen = selected.setdefault(candidate.collection, {})
            member_of = {other.id for other in collections.containing(db, item.kind, item.key)}
            is_new = collections.id_of(candidate.collection) not in member_of
            if is_new and len(chosen) < _MAX_PER_COLLECTION:
                chosen.setdefault((item.kind, item.key), candidate)
    return [candidate for chosen in selected.values() for candidate in chosen.values()]


def _store_proposal(app: App, proposed: Iterable[ProposedItem]) -> None:
    rows = [[each.collection, each.item.kind, each.item.key, each.why] for each in proposed]
    with app.recall_index.write() as db:
        meta.write(db, _PROPOSAL_KEY, rows)


def _load_proposal(app: App, audience: Audience) -> Proposal:
    """Returns the stored proposal, without the items that are gone or withheld by now."""
    with app.recall_index.read() as db:
        rows = meta.read(db, _PROPOSAL_KEY) or []
    references = {(kind, key) for _, kind, key, _ in rows}
    present = {item.key: item for item in items.load(app, references, audience)}
    proposed = [
        ProposedItem(name, present[key], why) for name, _, key, why in rows if key in present
    ]
    return Proposal(proposed=proposed, message=_format_proposal(proposed))


def _format_proposal(proposed: Sequence[ProposedItem]) -> str:
    if not proposed:
        return "Nothing new to propose."
    sections: dict[str, list[str]] = {}
    for each in proposed:
        rows = sections.setdefault(each.collection, [each.collection])
        rows.append(f"  {each.item.name}  {clip(each.item.title, 70)} · {each.why}")
    lines = [line for rows in sections.values() for line in rows]
    lines.append("Nothing is added yet. `ideamine collections accept [NAME]` does that.")
    return "\n".join(lines)


def _propose_by_heuristics(app: App) -> Iterator[ProposedItem]:
    """Proposes memories by their phrases, ideas by their lanes, and notes by their tags."""
    now = app.clock()
    with app.archive.read() as db:
        memories = table.remembered(db, limit=_MAX_MEMORIES_SCANNED)
        doing = list(in_lanes(db, ["doing"]))
        maybe = list(in_lanes(db, ["maybe"]))
    for collection, memory, why in collections.suggestions(memories, now):
        yield ProposedItem(collection, items.from_memory(memory), why)
    for idea in doing:
        if days_between(idea.updated, now) >= collections.IDLE_DAYS:
            why = f"Last touched {age(idea.updated, now)}"
            yield ProposedItem(UNFINISHED, items.from_idea(idea), why)
    for idea in maybe:
        yield ProposedItem(PARKED, items.from_idea(idea), "Judged as maybe")

    def tagged_notes() -> list[ProposedItem]:
        with app.recall_index.read() as db:
            return [
                ProposedItem(collection, items.from_note(note), f"Tagged or filed as {tags[0]}")
                for collection, tags in _TAGS.items()
                for note in catalog.labelled(db, tags)
            ]

    yield from indexing.when_current(app, tagged_notes, needs_vectors=False)


def _propose_by_topic(
    app: App, audience: Audience, topic: str, *, include_weak: bool
) -> list[ProposedItem]:
    """Proposes the memories, ideas and notes that a search finds, for a collection of that name."""
    answer = retrieval.answer(
        app, Caller(), topic, how_many=_MAX_HITS, episodes=_MAX_HITS, audience=audience
    )
    indexing.refresh_ideas(app)
    idea_hits = {hit.key: hit for hit in app.finder.search(topic, limit=_MAX_HITS).hits}
    with app.archive.read() as db:
        ideas = by_uids(db, list(idea_hits))
    episodes, notes = answer.episodes, answer.notes
    if not include_weak:
        episodes = [hit for hit in episodes if hit.confidence >= 1]
        ideas = [idea for idea in ideas if not idea_hits[idea.uid].is_weak]
        notes = [hit for hit in notes if not (hit.weak or hit.via)]
    rankings: list[list[tuple[ItemKind, str, str]]] = [
        [("memory", hit.memory.id, hit.text) for hit in episodes],
        [("idea", idea.uid, idea.text) for idea in ideas],
        [("note", hit.path, hit.snippet) for hit in notes],
    ]
    # Interleaved by rank, so that no kind crowds the others out.
    by_rank = sorted((rank, *hit) for hits in rankings for rank, hit in enumerate(hits))
    passages = {key: text for _, _, key, text in by_rank}
    visible = items.load(app, [(kind, key) for _, kind, key, _ in by_rank], audience)
    return [ProposedItem(topic, item, f"“{clip(passages[item.key], 140)}”") for item in visible]


def _propose_by_model(
    app: App, topic: str, candidates: list[ProposedItem], progress: Progress
) -> list[ProposedItem]:
    """Has a model choose among the candidates, and with no topic, among the latest memories too."""
    # The candidates get half of the room, so that they do not crowd the memories out.
    descriptions = {each.item: each.why for each in candidates[: _MAX_ITEMS_FOR_MODEL // 2]}
    if topic:
        names = [topic]
    else:
        names = [UNFINISHED, GOALS, DECISIONS, PARKED]
        with app.archive.read() as db:
            latest = table.remembered(db, limit=_MAX_ITEMS_FOR_MODEL)
        descriptions |= {items.from_memory(memory): clip(memory.summary, 300) for memory in latest}
    # The caller may see more than a model may be sent.
    references = [(item.kind, item.key) for item in descriptions]
    allowed = {item.key for item in items.load(app, references, Audience.MODEL)}
    sent = [item for item in descriptions if item.key in allowed][:_MAX_ITEMS_FOR_MODEL]
    if not sent:
        return []
    numbered = {
        number: f"{item.kind}, {age(item.updated, app.clock())}: {item.title}. "
        f"{descriptions[item]} {item.left_off}"
        for number, item in enumerate(sent)
    }
    data = {"collections": names, "items": numbered}
    answer = ask(app, "organize", data, _Placings, progress.is_cancelled).value
    # An item or a collection that the model has made up is dropped.
    return [
        ProposedItem(placing.collection, sent[placing.item], clip(placing.why, 140))
        for placing in answer.placings
        if placing.item in numbered and placing.collection in names
    ]
