"""Listing and reading ideas."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from sqlite3 import Connection
from typing import Annotated

from pydantic import Field

from ideamine.app.arguments import Limit, parse_lane_filter
from ideamine.app.context import App
from ideamine.app.ideas import backstory, wording
from ideamine.app.operation import Id, ListedIdea, Reply, operation
from ideamine.base.caller import Caller
from ideamine.base.clock import local_day
from ideamine.ideas import listing, parsing, queue, table, waiting
from ideamine.ideas.model import Idea


@dataclass(frozen=True, kw_only=True)
class Ideas(Reply):
    ideas: list[ListedIdea]
    total: int
    """How many there were before any limit."""


@operation(scope="hub", brings_news=True)
def ls(
    app: App,
    caller: Caller,
    *,
    filter: str = "open",
    here: bool = False,
    project: str | None = None,
    tag: str | None = None,
    query: str | None = None,
    limit: Limit = 0,
) -> Ideas:
    """List ideas in queue order. `filter` is a lane, `open` or `all`; `limit` is for each lane."""
    lanes = parse_lane_filter(filter)
    today = local_day(app.clock())
    current = app.project_folders(caller.folder)
    folders = current if here else None
    if project:
        folder = app.project_named(project, caller)
        if caller.is_remote:
            folders = {folder or ""}  # Another device's path must not be looked up on this disk.
        else:
            folders = app.project_folders(folder)
    query_matches = app.finder.containing(query) if query else None
    tags = parsing.tag_names([tag]) if tag else []

    # Filter, sort and cut by uid, and load only the ideas that are shown.
    with app.archive.read() as db:
        counts = table.lane_counts(db)
        uids, totals = listing.queued(
            db, lanes, today, projects=folders, tags=tags, among=query_matches, limit=limit
        )
        shown = table.by_uids(db, uids)
        ready = {idea.uid for idea in waiting.ready(db, shown, app.clock())}
    not_ready = {idea.uid for idea in shown} - ready

    heading = wording.summary(counts) + _describe_filters(filter, here, project, tag, query)
    blocks = wording.lane_blocks(shown, totals, current, not_ready, today) or ["Nothing here."]
    hint = f"`{wording.command(caller, 'add')} TEXT` saves an idea"
    if shown:
        hint += f"; `{wording.command(caller, 'cat')} N` shows one in full"
    message = "\n\n".join([heading, *blocks, f"{hint}."])
    return Ideas(ideas=shown, total=sum(totals.values()), message=message)


def _describe_filters(lane_filter: str, here: bool, *terms: str | None) -> str:
    """Returns an ending for the heading, such as "  [showing: done, here]", or "" for no filter."""
    labels = []
    if lane_filter.lower() not in ("open", ""):
        labels.append(lane_filter.lower())
    if here:
        labels.append("here")
    labels += [term for term in terms if term]
    if not labels:
        return ""
    return f"  [showing: {', '.join(labels)}]"


@operation(scope="hub")
def cat(app: App, caller: Caller, *, ids: Annotated[Sequence[Id], Field(min_length=1)]) -> Ideas:
    """Show ideas in full."""
    with app.archive.read() as db:
        ideas = table.resolve_references(db, ids)
        blocks = [_in_full(app, caller, idea, waiting.blockers(db, idea)) for idea in ideas]
    if not caller.is_remote:
        # The memory takes a search for each idea, so a list of ideas goes without.
        with_memory = len(ideas) == 1
        for index, idea in enumerate(ideas):
            blocks[index] += backstory.load_backstory(app, idea, with_memory=with_memory).text
    return Ideas(ideas=ideas, total=len(ideas), message="\n\n".join(blocks))


@dataclass(frozen=True, kw_only=True)
class NextIdeaReply(Reply):
    idea: ListedIdea | None


@operation(scope="hub")
def next(
    app: App, caller: Caller, *, here: bool = False, among: Sequence[Id] | None = None
) -> NextIdeaReply:
    """Show the idea to build next, preferring the caller's project. `here` allows no other.

    With `among`, it is one of those ideas.
    """
    current = app.project_folders(caller.folder)
    with app.archive.read() as db:
        ready = waiting.ready(db, queued_ideas(db, among, current if here else None), app.clock())
        idea = queue.pick_next(ready, current, local_day(app.clock()))
    if idea:
        return NextIdeaReply(idea=idea, message=_in_full(app, caller, idea))
    return NextIdeaReply(idea=None, message=why_none_is_next(app, caller, here=here, among=among))


def queued_ideas(
    db: Connection, among: Sequence[Id] | None, folders: Collection[str] | None = None
) -> list[Idea]:
    """Returns the ideas in Do and Maybe, or only those of them that are named or in `folders`."""
    queued = list(table.in_lanes(db, ("do", "maybe"), folders))
    if among is None:
        return queued
    named = {idea.uid for idea in table.resolve_references(db, among, removed=True)}
    return [idea for idea in queued if idea.uid in named]


def why_none_is_next(
    app: App, caller: Caller, *, here: bool = False, among: Sequence[Id] | None = None
) -> str:
    """Returns why no idea is ready to be built, and what to do about it."""
    folders = app.project_folders(caller.folder) if here else None
    with app.archive.read() as db:
        postponed = [idea.number for idea in queued_ideas(db, among, folders)]
        has_new_ideas = table.lane_counts(db)["inbox"] > 0
    if postponed:
        numbers = wording.numbers(postponed)
        return (
            f"All that is queued is snoozed or waits on another idea: {numbers}. "
            "Choose one to build it now, or move another idea to Do."
        )
    reason = "Nothing is queued."
    if among is not None:
        reason = "None of the ideas that are shown is queued."
    elif here:
        reason = "Nothing is queued for this project."
    if not has_new_ideas:
        return f"{reason} Save an idea, or move one to Do."
    if caller.source == "web":
        return f"{reason} Triage the inbox, or move an idea to Do."
    sort = wording.command(caller, "sort")
    return f"{reason} Triage the inbox with `{sort}`, or move an idea to Do."


def _in_full(app: App, caller: Caller, idea: Idea, blockers: Sequence[Idea] = ()) -> str:
    described = wording.in_full(idea, blockers)
    if caller.is_remote:  # Another device is not shown our paths.
        return described + wording.pictures(idea, None)
    if caller.source == "mcp":
        return described + wording.pictures(idea, app.pictures.for_a_model)
    return described + wording.pictures(idea, app.pictures.path)
