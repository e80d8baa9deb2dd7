"""Runs the lanes side by side, within a time limit, and keeps what it fetched for a day."""

import hashlib
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice

from pydantic import TypeAdapter

from ideamine.base.errors import Conflict, IdeamineError, Unreachable
from ideamine.base.files import delete_file, write_file
from ideamine.base.home import Home
from ideamine.base.text import cut
from ideamine.council.research import services
from ideamine.council.research.sources import (
    SOURCE_CHARACTERS,
    LaneOutcome,
    Research,
    Service,
    Source,
    SourceLane,
)

WebSearch = Callable[[str, Callable[[], bool]], list[str]]
"""Gives addresses for a query, and ends once its second argument says so."""

SECONDS = 90
LINKS = "Your links"
_DAY_SECONDS = 86_400
_SOURCES = TypeAdapter(list[Source])


@dataclass
class _Haul:
    """What one lane has so far."""

    name: str
    sources: list[Source] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


class Scout:
    def __init__(self, home: Home, model_search: WebSearch | None) -> None:
        self._settings, self._cache = home.settings, home.state / "research"
        self._model_search = model_search
        self._is_over = threading.Event()

    def research(
        self,
        topic: str,
        lanes: Sequence[SourceLane],
        links: Sequence[str],
        now: str,
        is_cancelled: Callable[[], bool],
    ) -> Research:
        """A lane's failure is part of the result."""
        self._drop_old()
        work = [(_Haul(LINKS), partial(self._read, links, len(links)))] if links else []
        work += [(_Haul(lane.name), partial(self._follow, lane, topic)) for lane in lanes]
        # Daemons, since a server that drips bytes must not keep the program from ending.
        threads = [threading.Thread(target=do, args=[haul], daemon=True) for haul, do in work]
        self._wait_for(threads, is_cancelled)
        sources: dict[str, Source] = {}
        outcomes = []
        for (haul, _), thread in zip(work, threads, strict=True):
            late = [f"It took more than {SECONDS} seconds."] if thread.is_alive() else []
            for source in (found := list(haul.sources)):
                sources.setdefault(source.url, replace(source, lane=haul.name))
            problem = " ".join(list(dict.fromkeys([*late, *haul.problems]))[:3])
            outcomes.append(LaneOutcome(haul.name, len(found), problem or None))
        return Research(topic, now, list(sources.values()), outcomes)

    def page(self, url: str) -> Source:
        """Whole, and as it is now."""
        from ideamine.council.research import fetching

        return fetching.read_page(
            url, self._settings.get("research_hosts").replace(",", " ").split()
        )

    def _wait_for(self, threads: list[threading.Thread], is_cancelled: Callable[[], bool]) -> None:
        deadline = time.monotonic() + SECONDS
        try:
            for thread in threads:
                thread.start()
            while any(thread.is_alive() for thread in threads) and time.monotonic() < deadline:
                if is_cancelled():
                    raise Conflict("Cancelled.")
                time.sleep(0.05)
        finally:
            self._is_over.set()
            grace = time.monotonic() + 1  # For a search through a model to end its process.
            for thread in filter(threading.Thread.is_alive, threads):
                thread.join(max(0, grace - time.monotonic()))

    def _follow(self, lane: SourceLane, topic: str, haul: _Haul) -> None:
        for query in lane.queries_for(topic):
            try:
                if not self._is_over.is_set():
                    self._search(lane.service, query, lane.results, haul)
            except (IdeamineError, OSError) as failure:
                haul.problems.append(str(failure))

    def _search(self, service: Service, query: str, how_many: int, haul: _Haul) -> None:
        if service == "reddit" and not services.has_reddit_keys():
            service, query = "web", f"site:reddit.com {query}"
        if service == "web":
            key = f"{self._settings.get('searxng_url')} {query}"
            results = self._cached(key, lambda: self._web_results(query))
            self._read([each.url for each in results], how_many, haul)
        else:
            ask = {"hackernews": services.hackernews, "github": services.github}.get(
                service, services.reddit
            )
            key = f"{self._settings.get(f'{service}_url')} {service} {how_many} {query}"
            haul.sources += self._cached(key, lambda: ask(self._settings, query, how_many).sources)

    def _web_results(self, query: str) -> list[Source]:
        if self._settings.get("searxng_url"):
            urls = services.searxng(self._settings, query)
        elif self._model_search:
            urls = self._model_search(query, self._is_over.is_set)
        else:
            raise Unreachable("There is no web search. Set searxng_url, or use Claude Code's.")
        return [Source(url=url, title="", text="") for url in urls]

    def _read(self, urls: Sequence[str], how_many: int, haul: _Haul) -> None:
        """Many sites refuse a program, so some results further down may stand in."""

        def start_of(url: str) -> list[Source]:
            page = self.page(url)
            return [replace(page, text=cut(page.text, SOURCE_CHARACTERS))]

        wanted, problems = len(haul.sources) + how_many, []
        for url in islice(dict.fromkeys(urls), 2 * how_many):
            try:
                if len(haul.sources) < wanted and not self._is_over.is_set():
                    haul.sources += self._cached(url, partial(start_of, url))
            except Unreachable as failure:
                problems.append(str(failure))
        haul.problems += problems if len(haul.sources) < wanted else []

    def _cached(self, key: str, get: Callable[[], list[Source]]) -> list[Source]:
        file = self._cache / hashlib.sha256(key.encode()).hexdigest()
        with suppress(OSError, ValueError):
            return _SOURCES.validate_json(file.read_bytes())
        if found := get():
            with suppress(OSError):
                write_file(file, _SOURCES.dump_json(found), durable=False)
        return found

    def _drop_old(self) -> None:
        for file in self._cache.glob("*"):
            with suppress(OSError):
                if abs(time.time() - file.stat().st_mtime) > _DAY_SECONDS:
                    delete_file(file)
