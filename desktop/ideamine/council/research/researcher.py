"""Searches the lanes in parallel, within a time limit, and caches the results for a day."""

import hashlib
import threading
import time
import warnings
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice

from pydantic import TypeAdapter

from ideamine.base.errors import Conflict, IdeamineError, Unreachable
from ideamine.base.files import delete_file, write_file
from ideamine.base.home import Home
from ideamine.base.settings import named
from ideamine.base.text import clip, cut, printable
from ideamine.council.research import services
from ideamine.council.research.fetching import fetch_public
from ideamine.council.research.sources import (
    MAX_SOURCE_CHARACTERS,
    LaneOutcome,
    Research,
    Service,
    Source,
    SourceLane,
)

WebSearch = Callable[[str, Callable[[], bool]], list[str]]
"""Returns URLs for a query. It has to stop once its second argument returns true."""

# For a whole research. A lane that is not done by then gives what it has.
_MAX_SECONDS = 90
# How often the waiting thread looks for a cancellation.
_POLL_SECONDS = 0.05
# Time for a search through a model to end its process, once it has been told to stop.
_GRACE_SECONDS = 1
_CACHE_SECONDS = 86_400
_MAX_PROBLEMS_PER_LANE = 3
# The name under which the user's own URLs are reported, as if they were a lane.
_LINKS_LANE = "Your links"

_SEARCH_APIS: dict[Service, Callable[..., services.Hits]] = {
    "hackernews": services.search_hackernews,
    "github": services.search_github,
    "reddit": services.search_reddit,
}
_SOURCE_LIST = TypeAdapter(list[Source])


@dataclass
class _LaneResults:
    """What one lane has so far. Its thread adds to it, so a lane that is late loses nothing."""

    name: str
    sources: list[Source] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


class Researcher:
    """Carries out one research. `model_search` searches the web if no SearXNG server is set."""

    def __init__(self, home: Home, model_search: WebSearch | None) -> None:
        self._settings = home.settings
        self._cache_folder = home.state / "research"
        self._model_search = model_search
        self._stopped = threading.Event()

    def research(
        self,
        topic: str,
        lanes: Sequence[SourceLane],
        links: Sequence[str],
        now: str,
        is_cancelled: Callable[[], bool],
    ) -> Research:
        """Reads the `links` and searches each lane for the topic.

        A lane's failure is reported in the result. Raises Conflict if it is cancelled.
        """
        self._expire_cache()
        tasks = []
        if links:
            tasks.append((_LaneResults(_LINKS_LANE), partial(self._read_pages, links, len(links))))
        for lane in lanes:
            tasks.append((_LaneResults(lane.name), partial(self._search_lane, lane, topic)))
        # Daemons, since a server that drips bytes must not keep the program from ending.
        threads = [
            threading.Thread(target=task, args=[results], daemon=True) for results, task in tasks
        ]
        self._run_threads(threads, is_cancelled)

        sources_by_url: dict[str, Source] = {}
        outcomes = []
        for (results, _), thread in zip(tasks, threads, strict=True):
            problems = []
            if thread.is_alive():
                problems.append(f"It took more than {_MAX_SECONDS} seconds.")
            # A copy, since a late thread may still add to the list.
            sources = list(results.sources)
            for source in sources:
                sources_by_url.setdefault(source.url, replace(source, lane=results.name))
            distinct_problems = list(dict.fromkeys(problems + results.problems))
            problem = " ".join(distinct_problems[:_MAX_PROBLEMS_PER_LANE])
            outcomes.append(LaneOutcome(results.name, len(sources), problem or None))
        return Research(topic, now, list(sources_by_url.values()), outcomes)

    def fetch_page(self, url: str) -> Source:
        """Returns a page with all of its text, and never from the cache. Raises Unreachable."""
        # trafilatura is slow to import, and a research that only asks the APIs does not need it.

        private_hosts = self._settings.get("research_hosts").replace(",", " ").split()
        return read_page(url, private_hosts)

    def _run_threads(
        self, threads: list[threading.Thread], is_cancelled: Callable[[], bool]
    ) -> None:
        """Starts the threads, and waits until they end or the time is up."""
        deadline = time.monotonic() + _MAX_SECONDS
        try:
            for thread in threads:
                thread.start()
            while any(thread.is_alive() for thread in threads) and time.monotonic() < deadline:
                if is_cancelled():
                    raise Conflict("Cancelled.")
                time.sleep(_POLL_SECONDS)
        finally:
            self._stopped.set()
            grace_end = time.monotonic() + _GRACE_SECONDS
            for thread in threads:
                if thread.is_alive():
                    thread.join(max(0, grace_end - time.monotonic()))

    def _search_lane(self, lane: SourceLane, topic: str, results: _LaneResults) -> None:
        """Sends each of the lane's queries. One that fails does not stop the next."""
        for query in lane.queries_for(topic):
            if self._stopped.is_set():
                return
            try:
                self._search(lane.service, query, lane.results, results)
            except (IdeamineError, OSError) as error:
                results.problems.append(str(error))

    def _search(self, service: Service, query: str, limit: int, results: _LaneResults) -> None:
        """Adds up to `limit` sources for one query to `results`."""
        if service == "reddit" and not services.has_reddit_keys():
            service = "web"
            query = f"site:reddit.com {query}"
        # Each cache key has the server's URL, so that a changed setting takes effect at once.
        if service == "web":
            key = f"{self._settings.get('searxng_url')} {query}"
            hits = self._cached(key, lambda: self._search_web(query))
            self._read_pages([hit.url for hit in hits], limit, results)
        else:
            search = _SEARCH_APIS[service]
            key = f"{self._settings.get(f'{service}_url')} {service} {limit} {query}"
            results.sources += self._cached(
                key, lambda: search(self._settings, query, limit).sources
            )

    def _search_web(self, query: str) -> list[Source]:
        """Returns the URLs that a web search finds, as empty sources so that they can be cached."""
        if self._settings.get("searxng_url"):
            urls = services.search_searxng(self._settings, query)
        elif self._model_search:
            urls = self._model_search(query, self._stopped.is_set)
        else:
            remedy = f"Fill in {named('searxng_url')}, or use Claude Code's."
            raise Unreachable(f"There is no web search. {remedy}")
        return [Source(url=url, title="", text="") for url in urls]

    def _read_pages(self, urls: Sequence[str], limit: int, results: _LaneResults) -> None:
        """Adds the first `limit` pages that can be read to `results`."""

        def read_excerpt(url: str) -> list[Source]:
            page = self.fetch_page(url)
            return [replace(page, text=cut(page.text, MAX_SOURCE_CHARACTERS))]

        target = len(results.sources) + limit
        problems = []
        # Many sites refuse a program, so as many URLs again may stand in for those that fail.
        for url in islice(dict.fromkeys(urls), 2 * limit):
            if len(results.sources) >= target or self._stopped.is_set():
                break
            try:
                results.sources += self._cached(url, partial(read_excerpt, url))
            except Unreachable as error:
                problems.append(str(error))
        # A failure is worth reporting only if no other page made up for it.
        if len(results.sources) < target:
            results.problems += problems

    def _cached(self, key: str, fetch: Callable[[], list[Source]]) -> list[Source]:
        """Returns the sources cached under `key`, or fetches them. It caches no empty result."""
        file = self._cache_folder / hashlib.sha256(key.encode()).hexdigest()
        with suppress(OSError, ValueError):
            return _SOURCE_LIST.validate_json(file.read_bytes())
        sources = fetch()
        if sources:
            with suppress(OSError):
                write_file(file, _SOURCE_LIST.dump_json(sources), durable=False)
        return sources

    def _expire_cache(self) -> None:
        for file in self._cache_folder.glob("*"):
            with suppress(OSError):
                # A file from the future, after the clock was set back, expires too.
                if abs(time.time() - file.stat().st_mtime) > _CACHE_SECONDS:
                    delete_file(file)


with warnings.catch_warnings():
    warnings.filterwarnings("ignore", "SOCKS support")  # It probes for a proxy that we never use.
    import trafilatura


def read_page(url: str, private_hosts: Collection[str]) -> Source:
    """Fetches an HTML page and returns it with all of its text. Raises Unreachable."""
    response = fetch_public(url, private_hosts)
    if response.status != 200:
        raise Unreachable(f"{clip(url, 80)} answered HTTP {response.status}.")

    no_text = f"{clip(url, 80)} has no text that can be read."
    # A response that names no type is tried as HTML.
    if "html" not in response.headers.get("content-type", "html"):
        raise Unreachable(no_text)
    tree = trafilatura.load_html(response.content)
    if tree is None:
        raise Unreachable(no_text)
    # The title comes first, since extracting the text takes the tree apart.
    title = tree.findtext(".//title") or url
    text = trafilatura.extract(tree, favor_recall=True)
    if not text:
        raise Unreachable(no_text)
    return Source(url=response.url, title=printable(clip(title, 200)), text=printable(text))
