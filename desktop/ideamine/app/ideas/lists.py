"""Listing and reading ideas."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, islice
from typing import Annotated

from pydantic import Field

from ideamine.app.arguments import Limit, lanes_named
from ideamine.app.context import App
from ideamine.app.ideas import backstory, wording
from ideamine.app.operation import Id, ListedIdea, Reply, operation
from ideamine.base.caller import Caller
from ideamine.ideas import parsing, table, waiting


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
    """Ideas in queue order. `filter` is a lane, `open` or `all`; `limit` applies to each lane."""
    lanes = lanes_named(filter)
    current = app.folders_of(caller.folder)
    folders = current if here else None
    if project:
        named = app.project_named(project, caller)
        folders = {named or ""} if caller.is_remote else app.folders_of(named)
    matching = set(app.finder.containing(query)) if query else None
    with app.archive.read() as db:
        counts = table.lane_counts(db)
        lane_of = table.queued(db, lanes, folders, parsing.tag_names([tag or ""]))
        found = [uid for uid in lane_of if matching is None or uid in matching]
        by_lane = groupby(found, key=lane_of.get)
        shown = table.by_uids(db, [u for _, uids in by_lane for u in islice(uids, limit or None)])
        held = {i.uid for i in shown} - {i.uid for i in waiting.ready(db, shown, app.clock())}

    narrowed_by = [
        filter.lower() != "open" and filter.lower(),
        here and "here",
        project,
        tag,
        query,
    ]
    showing = ", ".join(each for each in narrowed_by if each)
    heading = wording.summary(counts) + (f"  [showing: {showing}]" if showing else "")
    blocks = wording.lanes(shown, Counter(lane_of[uid] for uid in found), current, held)
    hint = f"`{wording.command(caller, 'add')} TEXT` saves an idea"
    hint += f"; `{wording.command(caller, 'cat')} N` shows one in full." if shown else "."
    message = "\n\n".join([heading, *(blocks or ["Nothing here."]), hint])
    return Ideas(ideas=shown, total=len(found), message=message)


@operation(scope="hub")
def cat(app: App, caller: Caller, *, ids: Annotated[Sequence[Id], Field(min_length=1)]) -> Ideas:
    """Ideas in full."""
    with app.archive.read() as db:
        ideas = table.named(db, ids)
        blocks = [wording.in_full(idea, waiting.blockers(db, idea)) for idea in ideas]
    if not caller.is_remote:
        stories = (backstory.backstory_of(app, idea, with_memory=len(ideas) == 1) for idea in ideas)
        blocks = [block + story.text for block, story in zip(blocks, stories, strict=True)]
    return Ideas(ideas=ideas, total=len(ideas), message="\n\n".join(blocks))


@dataclass(frozen=True, kw_only=True)
class Next(Reply):
    idea: ListedIdea | None


@operation(scope="hub")
def next(app: App, caller: Caller, *, here: bool = False) -> Next:
    """The idea to build next. The caller's project comes first, or with `here`, alone."""
    current = app.folders_of(caller.folder)
    with app.archive.read() as db:
        idea = waiting.next_to_build(db, app.clock(), current, only_there=here)
    nothing = "Nothing is queued. Triage the inbox with `ideamine sort`, or move an idea to Do."
    return Next(idea=idea, message=wording.in_full(idea) if idea else nothing)
