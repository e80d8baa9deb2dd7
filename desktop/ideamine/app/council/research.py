"""Researches a topic through the user's source lanes."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Annotated

from pydantic import Field

from ideamine.app.arguments import Topic
from ideamine.app.context import App
from ideamine.app.jobs import JobReply, as_job
from ideamine.app.models import calls
from ideamine.app.operation import Reply, operation
from ideamine.base.caller import Caller
from ideamine.base.errors import InvalidInput, NotFound
from ideamine.base.secrets import masked
from ideamine.base.text import clip
from ideamine.council import writing
from ideamine.council.research.sources import (
    LANES,
    TOPIC,
    Research,
    Service,
    SourceLane,
    all_lanes,
    reset_lanes,
)
from ideamine.models.runner import Answer, Request
from ideamine.search.words import key_words
from ideamine.store.jobs import Progress

# The APIs want every word to match, so a longer topic finds nothing.
_TOPIC_WORDS = 4
_FILLER = frozenset(
    """want need build make create add tool app idea thing something simple new better way let lets
    people user users before after would like help""".split()
)


def topic_of(text: str) -> str:
    words = (word.strip(".,:;!?\"'()") for word in masked(text).split())
    if not (telling := [word for word in words if key_words(word) and word.lower() not in _FILLER]):
        raise InvalidInput(f"{clip(text, 60)!r} has no words to search for. Give a topic.")
    return " ".join(telling[:_TOPIC_WORDS])


def lanes_in_use(app: App) -> list[SourceLane]:
    with app.archive.read() as db:
        return [lane for lane in all_lanes(db) if lane.is_on]


def model_searches(app: App) -> int:
    """At most this many of a research's queries are calls to Claude."""
    on_the_web = (lane for lane in lanes_in_use(app) if lane.service in ("web", "reddit"))
    return sum(len(lane.queries) for lane in on_the_web) if _asks_claude(app) else 0


def research_topic(app: App, topic: str, progress: Progress, links: Sequence[str] = ()) -> Research:
    from ideamine.council.research.scout import Scout

    def through_claude(query: str, is_over: Callable[[], bool]) -> list[str]:
        def read(answer: Answer) -> list[str]:
            return [link["url"] for link in answer.as_json()]

        system = calls.instructions("search")
        request = Request(system=system, prompt=query, searches_web=True, is_cancelled=is_over)
        return app.models.call("founder", request, read, booked_as="research").value

    progress.report(f"Researching “{(topic := masked(topic))}”")
    scout = Scout(app.home, through_claude if _asks_claude(app) else None)
    return scout.research(topic, lanes_in_use(app), links, app.clock(), progress.is_cancelled)


def require_sources(found: Research) -> Research:
    if not found.sources:
        lanes = " ".join(f"{lane.line.rstrip('.')}." for lane in found.lanes)
        raise NotFound(f"No source was found for “{found.topic}”, so nothing changed. {lanes}")
    return found


def _asks_claude(app: App) -> bool:
    is_wanted = app.settings.is_on("claude_search") and not app.settings.get("searxng_url")
    return is_wanted and app.models.is_there("claude")


@dataclass(frozen=True, kw_only=True)
class Lanes(Reply):
    lanes: list[SourceLane]


@operation()
def sources(
    app: App,
    caller: Caller,
    *,
    name: Topic | None = None,
    service: Service | None = None,
    queries: Annotated[list[Topic], Field(min_length=1, max_length=5)] | None = None,
    results: Annotated[int, Field(ge=1, le=10)] | None = None,
    on: bool | None = None,
    reset: bool = False,
) -> Lanes:
    """Where research looks. With a `name`, change that lane or add it; `reset` undoes that."""
    if any(TOPIC not in query for query in queries or ()):
        raise InvalidInput(f"Each query needs {TOPIC}, where the subject goes.")
    with app.archive.write() as db:
        key = re.sub(r"\s", "", name or "").lower()
        known = (e for e in all_lanes(db) if key in (e.id, e.name.replace(" ", "").lower()))
        lane = next(known, None)
        if reset and not name:
            reset_lanes(db)
        elif reset:
            if lane:
                LANES.remove(db, id=lane.id)
        elif name:
            if not (
                lane := lane
                or (queries and SourceLane(key, clip(name, 60), "web", queries))
                or None
            ):
                raise InvalidInput(f"There is no lane {name!r}. Give a query to add it.")
            changed = replace(
                lane,
                service=service or lane.service,
                queries=queries or lane.queries,
                results=results or lane.results,
                is_on=lane.is_on if on is None else on,
            )
            LANES.put(db, changed)
        every = all_lanes(db)
    return Lanes(lanes=every, message="\n".join(map(_row, every)))


def _row(lane: SourceLane) -> str:
    mark, queries = "✓" if lane.is_on else "·", " | ".join(lane.queries)
    return f"{mark} {lane.name:<20} {lane.service:<10} {lane.results:>2} × {queries}"


@dataclass(frozen=True, kw_only=True)
class Researched(JobReply):
    research: Research | None = None


@operation(runs="in_caller")
def research(app: App, caller: Caller, *, topic: Topic, wait: bool = True) -> Researched:
    """What the lanes find for a topic. Nothing is stored but the day's cache."""

    def work(progress: Progress) -> Researched:
        found = require_sources(research_topic(app, topic, progress))
        return Researched(research=found, message=writing.research_report(found))

    return as_job(app, "research", work, wait=wait, started=Researched())
