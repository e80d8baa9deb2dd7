"""The search APIs. Each is asked for one page, which holds the ten that a lane may take."""

import html
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from ideamine.base.clock import parse_time, read_time
from ideamine.base.errors import Unreachable
from ideamine.base.settings import Settings
from ideamine.base.text import clip, parse_json
from ideamine.council.research.fetching import fetch
from ideamine.council.research.sources import SOURCE_CHARACTERS, Source

_REDDIT_KEYS = ("REDDIT_CLIENT_ID", "REDDIT_CLIENT_SECRET")
_LONGEST_QUERY = 200  # GitHub refuses more than 256.


@dataclass(frozen=True)
class Hits:
    sources: list[Source]
    total: int = 0
    """As the service counts them."""


def hackernews(settings: Settings, query: str, how_many: int, since: str = "") -> Hits:
    asked = {"query": query, "tags": "(story,comment)", "hitsPerPage": how_many}
    if since:
        asked["numericFilters"] = f"created_at_i>{parse_time(since).timestamp():.0f}"
    with _asking("Hacker News", f"{settings.get('hackernews_url')}/search", params=asked) as found:
        sources = [
            _source(
                f"https://news.ycombinator.com/item?id={int(hit['objectID'])}",
                hit.get("title") or f"Comment on {hit.get('story_title') or 'a story'}",
                hit.get("created_at"),
                html.unescape(
                    re.sub("<[^<>]*>", " ", hit.get("story_text") or hit.get("comment_text") or "")
                ),
                points=hit.get("points"),
                comments=hit.get("num_comments"),
            )
            for hit in found["hits"][:how_many]
        ]
        return Hits(sources, int(found["nbHits"]))


def github(settings: Settings, query: str, how_many: int, since: str = "") -> Hits:
    words = query[:_LONGEST_QUERY] + (f" created:>={since[:10]}" if since else "")
    headers = {"Accept": "application/vnd.github+json"}
    if token := os.environ.get("GITHUB_TOKEN"):
        headers["Authorization"] = f"Bearer {token}"
    url, asked = f"{settings.get('github_url')}/search/repositories", {"q": words}
    with _asking("GitHub", url, params=asked | {"per_page": how_many}, headers=headers) as found:
        if found.get("incomplete_results") and (since or not found["items"]):
            raise Unreachable("GitHub ran out of time before it had searched everything.")
        sources = [
            _source(
                item["html_url"],
                item["full_name"] + (" (archived)" if item.get("archived") else ""),
                item.get("pushed_at"),
                item.get("description"),
                stars=item.get("stargazers_count"),
            )
            for item in found["items"][:how_many]
        ]
        return Hits(sources, int(found["total_count"]))


def has_reddit_keys() -> bool:
    """Its API answers only a registered application."""
    return all(map(os.environ.get, _REDDIT_KEYS))


def reddit(settings: Settings, query: str, how_many: int) -> Hits:
    api = settings.get("reddit_url")
    login = f"{api.replace('//oauth.', '//www.')}/api/v1/access_token"
    keys, grant = tuple(os.environ[key] for key in _REDDIT_KEYS), "client_credentials"
    with _asking("Reddit", login, data={"grant_type": grant}, auth=keys) as granted:
        headers = {"Authorization": f"Bearer {granted['access_token']}"}
    asked = {"q": query[:_LONGEST_QUERY], "limit": how_many, "type": "link", "raw_json": 1}
    with _asking("Reddit", f"{api}/search", params=asked, headers=headers) as found:
        posts = [child["data"] for child in found["data"]["children"][:how_many]]
        return Hits(
            [
                _source(
                    f"https://www.reddit.com/{post['permalink'].lstrip('/')}",
                    post["title"],
                    post.get("created_utc"),
                    post.get("selftext"),
                    points=post.get("score"),
                    comments=post.get("num_comments"),
                )
                for post in posts
            ]
        )


def searxng(settings: Settings, query: str) -> list[str]:
    """Only addresses: what it says of a page is not that page."""
    # To SearXNG, !word picks an engine, and !!word redirects.
    asked = {"q": re.sub(r"(?<!\S)[!:<]+", "", query), "format": "json"}
    with _asking("SearXNG", f"{settings.get('searxng_url')}/search", params=asked) as found:
        if not found["results"] and found.get("unresponsive_engines"):
            raise Unreachable("The engines behind SearXNG do not answer.")
        return [str(result["url"]) for result in found["results"]]


@contextmanager
def _asking(name: str, url: str, **options: Any) -> Iterator[Any]:
    """A reply of another shape than the block expects is the service's failure."""
    got = fetch(name, re.sub(r"(?<!:)/{2,}", "/", url), **options)
    is_spent = got.headers.get("x-ratelimit-remaining") == "0" or "retry-after" in got.headers
    if got.status == 429 or (got.status == 403 and is_spent):
        raise Unreachable(f"{name} is rate limited. Try again in a few minutes.")
    if got.status == 403 and name == "SearXNG":
        raise Unreachable("SearXNG refuses. Add json to search.formats in its settings.yml.")
    if got.status != 200:
        raise Unreachable(f"{name} answered HTTP {got.status}.")
    try:
        yield parse_json(got.content)
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError):
        raise Unreachable(f"{name} did not answer as its API says.") from None


def _source(url: str, title: str, time: object, text: str | None, **figures: object) -> Source:
    if not url.startswith(("http://", "https://")):
        raise ValueError(url)
    counted = ", ".join(f"{value} {name}" for name, value in figures.items() if value)
    words = " ".join(filter(None, [counted and f"({counted})", text]))
    day = (read_time(time) or "")[:10]
    return Source(url=url, title=clip(title, 200), text=clip(words, SOURCE_CHARACTERS), day=day)
