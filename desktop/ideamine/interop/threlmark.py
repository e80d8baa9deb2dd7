"""Reads a Threlmark project, from its folder or its REST API. Only its inbox is ever written."""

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
from ideamine.council.citing import sources_of
from ideamine.council.research.sources import Research
from ideamine.council.roadmaps import Item, Project, Suggestion
from ideamine.council.writing import as_text
from ideamine.search.words import fold

CATEGORIES = """Research Discovery Reports Trends Validation Build Distribution Operations UX
    Automation""".split()
DEFAULT_CATEGORY = "Build"


def is_address(place: str) -> bool:
    return place.lower().startswith(("http://", "https://"))


def is_project(folder: Path) -> bool:
    """Other tools have a project.json too."""
    has_both = all((folder / name).is_file() for name in ("project.json", "board.json"))
    return has_both or _has_slug(folder)


def projects_at(root: str) -> dict[str, str]:
    """The name of each, by its place."""
    if not is_address(root):
        folders = sorted(Path(root).expanduser().glob("projects/*"))
        return {str(each): each.name for each in folders if is_project(each)}
    try:
        base = f"{root.rstrip('/')}/api/projects"
        return {f"{base}/{each['id']}": str(each["name"]) for each in _request(base)["projects"]}
    except (LookupError, TypeError):
        raise Unreachable(f"{root} does not answer as Threlmark does.") from None


def read(place: str) -> Project:
    records: Iterable[tuple[str, Callable[[], Any]]]
    skipped = []
    if is_address(place):
        reply = _request(place)
        if not isinstance(about := reply.get("project"), dict) or not isinstance(
            reply.get("items"), list
        ):
            raise Unreachable(f"{place} is no project's address. It ends in /api/projects/ID.")
        records = ((f"item {n}", partial(dict, each)) for n, each in enumerate(reply["items"], 1))
    else:
        try:
            about = dict(_read_file(Path(place, "project.json")))
        except (ValueError, TypeError, OSError) as error:
            about, skipped = {}, [f"project.json: {_cause(error)}"]
        files = sorted(Path(place).glob("items/[!.]*.json"))
        records = ((f"items/{file.name}", partial(_read_file, file)) for file in files)
    items = []
    for name, record in records:
        try:
            items.append(_item(record()))
        except (ValueError, TypeError, OSError) as error:
            skipped.append(f"{name}: {_cause(error)}")
    name = str(about.get("name") or place.rpartition("/")[2])
    return Project(
        place, name, str(about.get("description") or ""), CATEGORIES, items, True, skipped
    )


def suggest(place: str, suggestion: Suggestion, research: Research, now: str) -> str:
    """Gives its id in Threlmark's inbox."""
    proposal = suggestion.proposal
    cited = filter(None, map(research.source, sources_of(proposal.evidence)))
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
    if is_address(place):
        return str(_request(f"{place.rstrip('/')}/suggestions", record).get("id"))
    if not is_project(Path(place)):
        raise InvalidInput(f"{place} is no Threlmark project. Accept it into our inbox instead.")
    slug = re.sub(r"[^a-z0-9]+", "-", proposal.title.lower())[:40].strip("-") or "suggestion"
    name = f"{re.sub('[^0-9T]', '', now)}-{slug}-{suggestion.id[:6]}"
    content = json.dumps(record, indent=2, ensure_ascii=False)
    write_file(Path(place, "suggestions", f"{name}.json"), content)
    return name


def _has_slug(folder: Path) -> bool:
    try:
        return {"id", "slug", "createdAt"} <= set(_read_file(folder / "project.json"))
    except (ValueError, TypeError, OSError):
        return False


def _item(record: Any) -> Item:
    if not (isinstance(record, dict) and isinstance(title := record.get("title"), str) and title):
        raise ValueError("it has no title")
    typed = fold(str(record.get("category"))).strip(" .")
    category = next((each for each in CATEGORIES if each.lower() == typed), DEFAULT_CATEGORY)
    return Item(title, str(record.get("status") or "idea").strip().lower(), [category])


def _read_file(file: Path) -> Any:
    return parse_json(file.read_bytes())


def _cause(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError | UnicodeDecodeError):
        return f"it is not valid JSON ({error})"
    return "it is no JSON object" if isinstance(error, TypeError) else str(error)


def _request(url: str, body: object = None) -> dict[str, Any]:
    from ideamine.base.web_client import WebClient

    with closing(WebClient("Threlmark", url)) as client:
        return client.request("", body, seconds=10)
