"""Reads a Threlmark project, from its folder or its REST API. Only its inbox is ever written.

A `place` is a project's folder or its URL.
"""

import json
import re
from collections.abc import Callable, Iterable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from ideamine.base.errors import InvalidInput, Unreachable
from ideamine.base.files import write_file
from ideamine.base.text import parse_json
from ideamine.council.citing import cited_sources
from ideamine.council.research.sources import Research
from ideamine.council.roadmaps import Item, Project, Suggestion
from ideamine.council.writing import as_text
from ideamine.search.words import fold

# Threlmark's fixed categories. An item with any other gets the default.
CATEGORIES = """Research Discovery Reports Trends Validation Build Distribution Operations UX
    Automation""".split()
DEFAULT_CATEGORY = "Build"

_TIMEOUT_SECONDS = 10
# What reading a file or an item that is damaged can raise.
_READ_ERRORS = (ValueError, TypeError, OSError)


def is_url(place: str) -> bool:
    """Returns whether a place is a URL."""
    return place.lower().startswith(("http://", "https://"))


def is_project(folder: Path) -> bool:
    """Returns whether a folder is Threlmark's. A project.json alone may be another tool's."""
    has_both = all((folder / name).is_file() for name in ("project.json", "board.json"))
    return has_both or _has_slug(folder)


def projects_at(root: str) -> dict[str, str]:
    """Returns the name of each project in a data folder or on a server, by its place."""
    if not is_url(root):
        folders = sorted(Path(root).expanduser().glob("projects/*"))
        return {str(folder): folder.name for folder in folders if is_project(folder)}
    try:
        url = f"{root.rstrip('/')}/api/projects"
        projects = _request(url)["projects"]
        return {f"{url}/{project['id']}": str(project["name"]) for project in projects}
    except (LookupError, TypeError):
        raise Unreachable(f"{root} does not answer as Threlmark does.") from None


def read(place: str) -> Project:
    """Returns a project with its items. What cannot be read is listed as skipped."""
    # Each item has a label and a function that loads it, so that a bad one fails alone.
    loaders: Iterable[tuple[str, Callable[[], Any]]]
    skipped = []
    if is_url(place):
        reply = _request(place)
        about = reply.get("project")
        if not (isinstance(about, dict) and isinstance(reply.get("items"), list)):
            raise Unreachable(f"{place} is no project's address. It ends in /api/projects/ID.")
        numbered = enumerate(reply["items"], 1)
        loaders = ((f"item {number}", partial(dict, record)) for number, record in numbered)
    else:
        try:
            about = dict(_read_file(Path(place, "project.json")))
        except _READ_ERRORS as error:
            about = {}
            skipped.append(f"project.json: {_describe_error(error)}")
        files = sorted(Path(place).glob("items/[!.]*.json"))
        loaders = ((f"items/{file.name}", partial(_read_file, file)) for file in files)

    items = []
    for label, load in loaders:
        try:
            items.append(_parse_item(load()))
        except _READ_ERRORS as error:
            skipped.append(f"{label}: {_describe_error(error)}")
    name = str(about.get("name") or place.rpartition("/")[2])
    description = str(about.get("description") or "")
    return Project(place, name, description, CATEGORIES, items, True, skipped)


def suggest(place: str, suggestion: Suggestion, research: Research, now: str) -> str:
    """Puts a suggestion into a project's inbox, and returns its id there."""
    proposal = suggestion.proposal
    cited = filter(None, map(research.source, cited_sources(proposal.evidence)))
    record = {
        "source": "ideaclyst",  # The name under which its inbox knows this format.
        "generator": "ideamine",
        **{key: getattr(proposal, key) for key in ("kind", "title", "category", "acceptance")},
        **{key: getattr(proposal, key) for key in ("impact", "fit", "effort")},
        "evidence": suggestion.evidence,
        "description": as_text(proposal.description),
        "rationale": as_text(proposal.rationale),
        "files": "",
        "sources": [{"title": source.title, "url": source.url} for source in cited],
        "generatedAt": now,
    }
    if is_url(place):
        return str(_request(f"{place.rstrip('/')}/suggestions", record).get("id"))
    if not is_project(Path(place)):
        raise InvalidInput(f"{place} is no Threlmark project. Accept it into our inbox instead.")
    slug = re.sub(r"[^a-z0-9]+", "-", proposal.title.lower())[:40].strip("-") or "suggestion"
    name = f"{re.sub('[^0-9T]', '', now)}-{slug}-{suggestion.id[:6]}"
    content = json.dumps(record, indent=2, ensure_ascii=False)
    write_file(Path(place, "suggestions", f"{name}.json"), content)
    return name


def _has_slug(folder: Path) -> bool:
    """Returns whether a folder's project.json has the keys that Threlmark writes."""
    try:
        return {"id", "slug", "createdAt"} <= set(_read_file(folder / "project.json"))
    except _READ_ERRORS:
        return False


def _parse_item(record: Any) -> Item:
    title = record.get("title") if isinstance(record, dict) else None
    if not (isinstance(title, str) and title):
        raise ValueError("it has no title")
    written = fold(str(record.get("category"))).strip(" .")
    category = next((name for name in CATEGORIES if name.lower() == written), DEFAULT_CATEGORY)
    return Item(title, str(record.get("status") or "idea").strip().lower(), [category])


def _read_file(file: Path) -> Any:
    return parse_json(file.read_bytes())


def _describe_error(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError | UnicodeDecodeError):
        return f"it is not valid JSON ({error})"
    if isinstance(error, TypeError):
        return "it is no JSON object"
    return str(error)


def _request(url: str, body: object = None) -> dict[str, Any]:
    from ideamine.base.web_client import WebClient  # It loads httpx, which is slow.

    with closing(WebClient("Threlmark", url)) as client:
        return client.request("", body, seconds=_TIMEOUT_SECONDS)
