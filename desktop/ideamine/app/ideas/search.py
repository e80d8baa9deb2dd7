"""Finds ideas by words and meaning, groups them, and reports on the model behind both."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any

from ideamine.app import indexing
from ideamine.app.arguments import Limit, Text, lanes_named
from ideamine.app.context import App
from ideamine.app.ideas import wording
from ideamine.app.ideas.wording import read_as
from ideamine.app.operation import DescribedAs, Reply, operation
from ideamine.base.caller import Caller
from ideamine.base.errors import EmbedderUnavailable, InvalidInput
from ideamine.base.text import clip, count
from ideamine.ideas import table
from ideamine.ideas.model import Lane
from ideamine.interop.node_plugin.records import IdeaRecord, to_record
from ideamine.search.catalog import DEFAULT, Thresholds
from ideamine.search.short_search import Found
from ideamine.search.words import is_not_english

_MOST_GROUPS_LISTED = 30
_MEMBERS_LISTED = 10
_NEIGHBOURS_LISTED = 20
_SAMPLED_FOR_LANGUAGE = 100


@dataclass(frozen=True)
class IdeaGroup:
    id: int
    label: str
    ids: list[int]
    """The most typical first."""


def groups_in(app: App, lanes: Collection[Lane]) -> tuple[list[IdeaGroup], str | None]:
    """The largest first, and why some or all may be missing.

    All ideas are grouped and the lanes applied afterwards, so that a move changes no group.
    """
    from ideamine.search.groups import groups_of

    indexing.refresh_ideas(app)
    searcher = app.finder.searcher
    try:
        found = app.finder.when_current(lambda: groups_of(searcher))
    except EmbedderUnavailable:
        found = []
    problem = app.embedder.problem()
    with app.index.read() as db:
        notice = (
            f"Groups need search by meaning. {problem}" if problem else searcher.backlog_notice(db)
        )
    with app.archive.read() as db:
        numbers = table.numbers_in(db, lanes)
    members = [(g.label, [numbers[uid] for uid in g.keys if uid in numbers]) for g in found]
    shown = sorted((each for each in members if len(each[1]) > 1), key=lambda each: -len(each[1]))
    return [IdeaGroup(at, *each) for at, each in enumerate(shown, 1)], notice


class FoundIdea(IdeaRecord):
    """An idea that a search has found."""

    score: float
    weak: bool


@dataclass(frozen=True, kw_only=True)
class Searched(Reply):
    ideas: list[Annotated[dict[str, Any], DescribedAs(FoundIdea)]]
    """The best first, each with its `lane`, its `score` and whether the match is `weak`."""
    total: int
    corrections: dict[str, str]
    notice: str | None


@operation(scope="hub")
def find(app: App, caller: Caller, *, query: Text, limit: Limit = 50) -> Searched:
    """The ideas of any lane that hold the words, or mean the same."""
    found = _search(app, query, limit or None)
    hits = {hit.key: hit for hit in found.hits}
    here = app.folders_of(caller.folder)
    with app.archive.read() as db:
        ideas = table.by_uids(db, list(hits))
    quoted = f'"{clip(query, 60)}"'
    lines = [
        f"{count(found.total, 'idea')} for {quoted}" if ideas else f"No idea matches {quoted}."
    ]
    lines += [
        f"{'?' if hits[idea.uid].is_weak else ' '} {idea.lane:<7} {wording.row(idea, here)}"
        for idea in ideas
    ]
    if found.total > len(ideas):
        lines.append(f"  … and {found.total - len(ideas):,} more")
    if any(hit.is_weak for hit in found.hits):
        lines.append("? marks a weak match.")
    lines += _remarks(found)
    return Searched(
        ideas=[
            to_record(idea) | {"lane": idea.lane, "score": round(hit.score, 3), "weak": hit.is_weak}
            for idea in ideas
            if (hit := hits[idea.uid])
        ],
        total=found.total,
        corrections=found.corrections,
        notice=found.notice,
        message="\n".join(lines),
    )


@dataclass(frozen=True, kw_only=True)
class Matches(Reply):
    uids: list[str]
    weak: list[str]


@operation(scope="hub", internal=True)
def matches(app: App, caller: Caller, *, query: Text, limit: Limit = 0) -> Matches:
    """What `find` finds, as uids alone, for a page that has the cards already."""
    found = _search(app, query, limit or None)
    return Matches(
        uids=[hit.key for hit in found.hits],
        weak=[hit.key for hit in found.hits if hit.is_weak],
        message=" ".join(_remarks(found)),
    )


def _search(app: App, query: str, limit: int | None) -> Found:
    if not query.strip():
        raise InvalidInput("Give the words to look for.")
    indexing.refresh_ideas(app)
    return app.finder.search(query, limit=limit)


def _remarks(found: Found) -> list[str]:
    return [*read_as(found.corrections), *filter(None, [found.notice])]


@dataclass(frozen=True, kw_only=True)
class Grouped(Reply):
    groups: list[IdeaGroup]
    notice: str | None


@operation(scope="hub")
def groups(app: App, caller: Caller, *, filter: str = "open") -> Grouped:
    """Ideas that are about the same thing, each group named by the words that set it apart."""
    found, notice = groups_in(app, lanes_named(filter))
    listed, here = found[:_MOST_GROUPS_LISTED], app.folders_of(caller.folder)
    with app.archive.read() as db:
        ideas = table.with_numbers(db, [n for group in listed for n in group.ids[:_MEMBERS_LISTED]])
    blocks = [f"{count(len(found), 'group')} of {filter.lower()} ideas" if found else "No groups."]
    for group in listed:
        members = [ideas[number] for number in group.ids[:_MEMBERS_LISTED] if number in ideas]
        rows = [f"  {idea.lane:<7} {wording.row(idea, here)}" for idea in members]
        if hidden := len(group.ids) - len(rows):
            rows.append(f"  … and {hidden:,} more")
        blocks.append("\n".join([f"{group.label} ({len(group.ids):,})", *rows]))
    if len(found) > len(listed):
        blocks.append(f"… and {count(len(found) - len(listed), 'smaller group')}")
    blocks += [notice] if notice else []
    return Grouped(groups=found, notice=notice, message="\n\n".join(blocks))


@dataclass(frozen=True)
class Neighbour:
    id: int
    nearest: int
    similarity: float


@dataclass(frozen=True, kw_only=True)
class Embedded(Reply):
    model: str | None
    thresholds: Thresholds | None
    problem: str | None
    downloaded: float | None
    """The share of the model that has arrived, while it is being downloaded."""
    waiting: int
    total: int
    suggests_multilingual: bool
    neighbours: Sequence[Neighbour] = field(default_factory=list)


@operation()
def embeddings(app: App, caller: Caller, *, neighbours: bool = False) -> Embedded:
    """How far the ideas are embedded, and on request, each one's nearest neighbour."""
    waiting, total = app.finder.when_current(app.finder.searcher.progress)
    problem = app.embedder.problem()
    try:
        model = app.embedder.chosen()
    except EmbedderUnavailable:
        model = None
    is_foreign = _is_beyond_english(app)
    done = f"{total - waiting:,} of {count(total, 'idea')} embedded with {model and model.name}."
    lines = [problem or done]
    nearest = _nearest_neighbours(app) if neighbours and not problem else []
    if model and nearest:
        lines += _neighbour_lines(app, nearest, model.thresholds)
    if is_foreign:
        lines.append(
            "Many ideas are not in English, which is all that this model knows. "
            "`ideamine config embed_model multilingual` switches to one for 50 languages (128 MB)."
        )
    return Embedded(
        model=model.name if model else None,
        thresholds=model.thresholds if model else None,
        problem=problem,
        downloaded=app.embedder.downloaded,
        waiting=waiting,
        total=total,
        suggests_multilingual=is_foreign,
        neighbours=nearest,
        message="\n".join(lines),
    )


def _is_beyond_english(app: App) -> bool:
    if not (loaded := app.embedder.if_quick()) or loaded.model.name != DEFAULT.name:
        return False
    with app.archive.read() as db:
        titles = [idea.title for idea in table.newest(db, _SAMPLED_FOR_LANGUAGE)]
    return is_not_english(titles, loaded.embedder.knows)


def _nearest_neighbours(app: App) -> list[Neighbour]:
    from ideamine.search.neighbours import neighbours_of

    with app.archive.read() as db:
        numbers = table.numbers_in(db, lanes_named("all"))
    found = [
        Neighbour(numbers[uid], numbers[other], round(cosine, 3))
        for uid, others in neighbours_of(app.finder.searcher, each=1, newest=2_000).items()
        for other, cosine in others.items()
        if uid in numbers and other in numbers
    ]
    return sorted(found, key=lambda each: -each.similarity)


def _neighbour_lines(app: App, nearest: list[Neighbour], thresholds: Thresholds) -> list[str]:
    """From the most alike to the least, so that one can see where a threshold should lie."""
    listed = nearest[:: -(-len(nearest) // _NEIGHBOURS_LISTED)]
    with app.archive.read() as db:
        ideas = table.with_numbers(db, [n for each in listed for n in (each.id, each.nearest)])

    def named(number: int) -> str:
        return clip(f"#{number} {ideas[number].title if number in ideas else ''}", 42)

    return [
        f"Search shows matches from {thresholds.search:g}, as weak below {thresholds.strong:g}; "
        f"groups form from {thresholds.group:g}.",
        "",
        f"Similarity to the nearest idea (median {nearest[len(nearest) // 2].similarity:.2f}):",
        *(
            f"  {each.similarity:.2f}  {named(each.id):<42}  {named(each.nearest)}"
            for each in listed
        ),
    ]
