"""The operation that lists and searches memories."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from ideamine.app import privacy, retrieval
from ideamine.app.arguments import Limit, Names, Text
from ideamine.app.context import App
from ideamine.app.memory import memory_lookup, memory_store
from ideamine.app.operation import Reply, operation
from ideamine.app.projects import project_names
from ideamine.base.caller import Caller
from ideamine.base.text import clip
from ideamine.memory import table, wording
from ideamine.memory.excerpts import Excerpt, WordFinder
from ideamine.memory.model import Memory, Tier
from ideamine.notes.access import Audience, audience_of

# Of what a model is given of a hit, which is longer than an excerpt.
_MAX_HIT_LENGTH = 200


@dataclass(frozen=True)
class _Hit:
    memory: Memory
    passage: str
    is_weak: bool


@dataclass(frozen=True)
class MemoryMatch:
    """Why a memory is listed for a query."""

    passage: Excerpt
    weak: bool


@dataclass(frozen=True, kw_only=True)
class MemoryList(Reply):
    memories: Sequence[Memory]
    total: int
    """How many there are without the `limit`."""
    matches: dict[str, MemoryMatch]
    """For a query, by the id of each listed memory."""
    weak: bool
    """Whether there is a query that nothing matches well."""
    corrections: dict[str, str]
    """For each misspelt word of the query, the word that was searched for."""
    counts: dict[str, int]
    """The size of each tier, whatever the filters are."""


@operation(reads_chats=True)
def list_memories(
    app: App,
    caller: Caller,
    *,
    query: Text = "",
    tier: Tier | Literal["forgotten"] | None = None,
    source: str | None = None,
    project: str | None = None,
    here: bool = False,
    ids: Names | None = None,
    limit: Limit = 30,
    browsing: bool = False,
) -> MemoryList:
    """The latest memories, or the best for `query`. An empty `project` means none.

    `ids` leaves out all others. Only the user can search the forgotten ones, and only by words.
    `browsing` is for a search at each keystroke: nothing is reranked.
    """
    if here:
        project = caller.project
    audience = audience_of(caller)
    query = query.strip()
    with app.archive.read() as db:
        wanted = table.ids_matching(db, table.Filter(tier, source, project))
        counts = table.tier_counts(db)
    if ids is not None:
        wanted = list(filter(set(ids).__contains__, wanted))

    matches = {}
    corrections: dict[str, str] = {}
    if query:
        if tier == "forgotten":
            hits = _search_forgotten(app, caller, query, wanted)
        else:
            hits, corrections = _search_index(app, caller, query, wanted, rerank=not browsing)
        total = len(hits)
        hits = hits[: limit or None]
        memories = [hit.memory for hit in hits]
        matches = _describe(app, audience, " ".join([query, *corrections.values()]), hits)
    else:
        memories, total = _latest(app, audience, wanted, limit)
    reply = MemoryList(
        memories=[memory_lookup.as_shown_to(caller, memory) for memory in memories],
        total=total,
        matches=matches,
        weak=bool(query) and all(match.weak for match in matches.values()),
        corrections=corrections,
        counts=counts,
    )
    return replace(reply, message=_format(app, reply))


def _latest(app: App, audience: Audience, ids: list[str], limit: int) -> tuple[list[Memory], int]:
    """Returns the first of these memories that the audience may have, and how many it may."""
    # What is withheld must not be counted, and only reading a memory tells whether it is.
    may_withhold = audience is not Audience.USER and privacy.excluded_folders(app)
    to_read = ids if may_withhold else ids[: limit or None]
    with app.archive.read() as db:
        by_id = table.by_ids(db, to_read)
    allowed = privacy.allowed_memories(app, audience, filter(None, map(by_id.get, to_read)))
    return allowed[: limit or None], len(allowed) if may_withhold else len(ids)


def _search_index(
    app: App, caller: Caller, query: str, ids: list[str], *, rerank: bool
) -> tuple[list[_Hit], dict[str, str]]:
    """Returns the hits among these memories, and the corrections of the query's spelling."""
    audience = audience_of(caller)
    answer = retrieval.answer(
        app,
        Caller(folder=caller.folder),
        query,
        how_many=0,
        episodes=None,
        audience=audience,
        rerank=rerank,
    )
    wanted = set(ids)
    # A model gets the text that has the user's corrections, and never the words that they replace.
    hits = [
        _Hit(hit.memory, hit.passage if audience is Audience.USER else hit.text, hit.confidence < 1)
        for hit in answer.episodes
        if hit.memory.id in wanted
    ]
    return hits, answer.corrections


def _search_forgotten(app: App, caller: Caller, query: str, ids: list[str]) -> list[_Hit]:
    """Reads the memories through, since nothing forgotten is indexed. The best match is first."""
    # Even the id of a match would tell a model what a forgotten chat was about.
    if audience_of(caller) is not Audience.USER:
        return []
    finder = WordFinder(query)
    scored = []
    with app.archive.read() as db:
        memories = table.by_ids(db, ids)
        for memory in filter(None, map(memories.get, ids)):
            texts = table.searchable_texts(db, memory)
            found = [finder.roots_in(text) for text in texts]
            best = max(found, key=len)
            if best:
                is_weak = set[str]().union(*found) != finder.roots
                in_title = finder.roots_in(memory.title)
                rank = (not is_weak, len(best), len(in_title), found.count(best))
                scored.append((rank, _Hit(memory, texts[found.index(best)], is_weak)))
    return [hit for _, hit in sorted(scored, key=lambda pair: pair[0], reverse=True)]


def _describe(app: App, audience: Audience, query: str, hits: list[_Hit]) -> dict[str, MemoryMatch]:
    """Returns the match of each hit, by its memory's id."""
    if audience is Audience.USER:
        finder = WordFinder(query)
        excerpts = [finder.excerpt(hit.passage) for hit in hits]
    else:
        stale = memory_store.stale_warnings(app, [hit.memory.id for hit in hits])
        excerpts = [
            Excerpt([stale.get(hit.memory.id, "") + clip(hit.passage, _MAX_HIT_LENGTH)])
            for hit in hits
        ]
    return {
        hit.memory.id: MemoryMatch(excerpt, hit.is_weak)
        for hit, excerpt in zip(hits, excerpts, strict=True)
    }


def _format(app: App, listed: MemoryList) -> str:
    if not listed.memories:
        return "No memory matches." if listed.weak else "No memories."
    names = project_names(app)
    lines = [f'Read "{typed}" as "{word}".' for typed, word in listed.corrections.items()]
    if listed.weak:
        lines.append("Nothing matches well. These are the nearest.")
    for memory in listed.memories:
        lines.append(wording.memory_row(memory, app.clock(), names))
        if match := listed.matches.get(memory.id):
            lines.append(f"    {'Weak match: ' if match.weak else ''}{match.passage.text}")
    if hidden := listed.total - len(listed.memories):
        lines.append(f"… and {hidden:,} more. `ideamine memory list --limit 0` lists all.")
    return "\n".join(lines)
