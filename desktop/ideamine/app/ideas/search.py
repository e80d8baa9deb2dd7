"""Searches ideas by keywords and embeddings, and groups them by topic."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Annotated, Any

from ideamine.app import indexing
from ideamine.app.arguments import Limit, Text, parse_lane_filter
from ideamine.app.context import App
from ideamine.app.ideas import wording
from ideamine.app.operation import DescribedAs, Reply, operation
from ideamine.base.caller import Caller
from ideamine.base.errors import EmbedderUnavailable, InvalidInput
from ideamine.base.text import clip, count
from ideamine.ideas import table
from ideamine.ideas.model import Idea, Lane
from ideamine.interop.node_plugin.records import IdeaRecord, to_listed_record
from ideamine.search.short_search import SearchResult

# These cut only the message of `groups`. Its data has every group and every member.
_MAX_GROUPS_LISTED = 30
_MAX_MEMBERS_LISTED = 10


class FoundIdea(IdeaRecord):
    """An idea that a search has found."""

    score: float
    weak: bool


@dataclass(frozen=True, kw_only=True)
class IdeaSearchReply(Reply):
    ideas: list[Annotated[dict[str, Any], DescribedAs(FoundIdea)]]
    """The best first, each with its `lane`, its `score` and whether the match is `weak`."""
    total: int
    corrections: dict[str, str]
    notice: str | None


@operation(scope="hub")
def find(app: App, caller: Caller, *, query: Text, limit: Limit = 50) -> IdeaSearchReply:
    """Find the ideas of any lane that contain the words, or mean the same."""
    results = _search(app, query, limit)
    hits = {hit.key: hit for hit in results.hits}
    here = app.project_folders(caller.folder)
    with app.archive.read() as db:
        ideas = table.by_uids(db, list(hits))

    quoted = f'"{clip(query, 60)}"'
    if ideas:
        lines = [f"{count(results.total, 'idea')} for {quoted}"]
    else:
        lines = [f"No idea matches {quoted}."]
    records = []
    for idea in ideas:
        hit = hits[idea.uid]
        marker = "?" if hit.is_weak else " "
        lines.append(f"{marker} {idea.lane:<7} {wording.row(idea, here)}")
        match = {"score": round(hit.score, 3), "weak": hit.is_weak}
        records.append(to_listed_record(idea) | match)
    if results.total > len(ideas):
        lines.append(f"  … and {results.total - len(ideas):,} more")
    if any(hit.is_weak for hit in results.hits):
        lines.append("? marks a weak match.")
    lines += _remarks(results)
    return IdeaSearchReply(
        ideas=records,
        total=results.total,
        corrections=results.corrections,
        notice=results.notice,
        message="\n".join(lines),
    )


@dataclass(frozen=True, kw_only=True)
class Matches(Reply):
    uids: list[str]
    weak: list[str]
    """Those of `uids` that match only weakly."""


@operation(scope="hub", internal=True)
def matches(app: App, caller: Caller, *, query: Text, limit: Limit = 0) -> Matches:
    """Search as `find` does, but return only uids, for a page that has the cards already."""
    results = _search(app, query, limit)
    return Matches(
        uids=[hit.key for hit in results.hits],
        weak=[hit.key for hit in results.hits if hit.is_weak],
        message=" ".join(_remarks(results)),
    )


def _search(app: App, query: str, limit: int) -> SearchResult:
    """Brings the index up to date and searches it. A `limit` of 0 means none."""
    if not query.strip():
        raise InvalidInput("Give the words to look for.")
    indexing.refresh_ideas(app)
    return app.finder.search(query, limit=limit or None)


def _remarks(results: SearchResult) -> list[str]:
    """Returns the lines on a search's spelling corrections and on what it could not cover."""
    lines = wording.correction_lines(results.corrections)
    if results.notice:
        lines.append(results.notice)
    return lines


@dataclass(frozen=True)
class IdeaGroup:
    """Ideas on one topic. `id` is only the group's position in its list, from 1."""

    id: int
    label: str
    ids: list[int]
    """The numbers of its ideas, the most typical first."""


@dataclass(frozen=True, kw_only=True)
class IdeaGroupsReply(Reply):
    groups: list[IdeaGroup]
    notice: str | None


@operation(scope="hub")
def groups(app: App, caller: Caller, *, filter: str = "open") -> IdeaGroupsReply:
    """Group the ideas by topic. Each group is named by the words that set it apart."""
    all_groups, notice = groups_in(app, parse_lane_filter(filter))
    listed = all_groups[:_MAX_GROUPS_LISTED]
    here = app.project_folders(caller.folder)
    numbers = [number for group in listed for number in group.ids[:_MAX_MEMBERS_LISTED]]
    with app.archive.read() as db:
        ideas = table.by_numbers(db, numbers)

    if all_groups:
        blocks = [f"{count(len(all_groups), 'group')} of {filter.lower()} ideas"]
    else:
        blocks = ["No groups."]
    blocks += [_format_group(group, ideas, here) for group in listed]
    if len(all_groups) > len(listed):
        blocks.append(f"… and {count(len(all_groups) - len(listed), 'smaller group')}")
    if notice:
        blocks.append(notice)
    return IdeaGroupsReply(groups=all_groups, notice=notice, message="\n\n".join(blocks))


def groups_in(app: App, lanes: Collection[Lane]) -> tuple[list[IdeaGroup], str | None]:
    """Returns the groups in these lanes, the largest first, and a notice if some may be missing."""
    # It loads numpy, which a search by keywords does not need.
    from ideamine.search.groups import group_documents

    indexing.refresh_ideas(app)
    searcher = app.finder.searcher
    try:
        clusters = app.finder.when_current(lambda: group_documents(searcher))
    except EmbedderUnavailable:
        clusters = []
    problem = app.embedder.problem()
    with app.index.read() as db:
        if problem:
            notice: str | None = f"Groups need search by meaning. {problem}"
        else:
            notice = searcher.backlog_notice(db)

    # All ideas are grouped and the lanes applied afterwards, so that a move changes no group.
    with app.archive.read() as db:
        numbers = table.numbers_by_uid(db, lanes)
    labelled = []
    for cluster in clusters:
        members = [numbers[uid] for uid in cluster.keys if uid in numbers]
        if len(members) > 1:
            labelled.append((cluster.label, members))
    labelled.sort(key=lambda pair: -len(pair[1]))
    ranked = [IdeaGroup(rank, label, members) for rank, (label, members) in enumerate(labelled, 1)]
    return ranked, notice


def _format_group(group: IdeaGroup, ideas: Mapping[int, Idea], here: Collection[str]) -> str:
    members = [ideas[number] for number in group.ids[:_MAX_MEMBERS_LISTED] if number in ideas]
    lines = [f"{group.label} ({len(group.ids):,})"]
    lines += [f"  {idea.lane:<7} {wording.row(idea, here)}" for idea in members]
    hidden = len(group.ids) - len(members)
    if hidden:
        lines.append(f"  … and {hidden:,} more")
    return "\n".join(lines)
