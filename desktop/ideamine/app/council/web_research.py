"""Researches a topic through the user's source lanes."""

from collections.abc import Callable, Sequence

from ideamine.app import model_calls
from ideamine.app.context import App
from ideamine.base.errors import InvalidInput, NotFound
from ideamine.base.secrets import masked
from ideamine.base.text import clip
from ideamine.council.research import lanes
from ideamine.council.research.lanes import SourceLane
from ideamine.council.research.sources import Research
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
        return [lane for lane in lanes.every(db) if lane.is_on]


def model_searches(app: App) -> int:
    """At most this many of a research's queries are calls to Claude."""
    on_the_web = (lane for lane in lanes_in_use(app) if lane.service in ("web", "reddit"))
    return sum(len(lane.queries) for lane in on_the_web) if _asks_claude(app) else 0


def research(app: App, topic: str, progress: Progress, links: Sequence[str] = ()) -> Research:
    from ideamine.council.research.scout import Scout

    def through_claude(query: str, is_over: Callable[[], bool]) -> list[str]:
        def read(answer: Answer) -> list[str]:
            return [link["url"] for link in answer.as_json()]

        system = model_calls.instructions("search")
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
