"""The Node plugin's changes: from its clients, and from the outbox that it left behind."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, ValidationError

from ideamine.app import upkeep
from ideamine.app.context import App
from ideamine.app.ideas import triage
from ideamine.app.ideas.capture import Capture, drafts_of, save_capture
from ideamine.app.operation import OPERATIONS, Reply, first_problem, operation
from ideamine.app.sync.hub import require_being_a_hub
from ideamine.base.caller import USER, Caller
from ideamine.base.errors import Conflict, InvalidInput, NotFound
from ideamine.base.text import count, parse_json
from ideamine.ideas import changes, table
from ideamine.ideas.model import LIVE_LANES
from ideamine.interop.node_plugin.records import Time, derived_uid, to_record
from ideamine.sync import node_links

_PATCHED = ("status", "note", "title", "text", "tags", "model", "project")


class _Project(BaseModel):
    name: str
    dir: str


class _Request(BaseModel):
    op: Literal["add", "update", "remove", "triage"]
    oid: str
    at: Time | None = None
    texts: list[str] = []
    source: str | None = None
    project: str | None = None
    session: str | None = None
    host: str | None = None
    tags: list[str] | None = None
    id: int | str | None = None
    ids: list[int | str] = []
    patch: dict[str, Any] | None = None
    verdicts: list[Any] = []
    by: str | None = None
    projects: list[_Project] | None = None


def take_in_outbox(app: App) -> list[str]:
    """Apply each one once, and say what happened. The file stays as it is."""
    path = app.home.folder / "outbox.jsonl"
    lines = (
        [line for line in path.read_bytes().splitlines() if line.strip()] if path.exists() else []
    )
    if not lines:
        return []
    upkeep.catch_up(app)
    applied = 0
    for line in lines:
        with suppress(ValueError):
            applied += apply(app, parse_json(line), device=None)["ok"]
    left = (
        f" The other {len(lines) - applied} could not be applied." if applied < len(lines) else ""
    )
    return [f"Took in {count(applied, 'unsent change')} from {path}, which is kept.{left}"]


def apply(app: App, given: object, *, device: str | None) -> dict[str, Any]:
    """Its result in that plugin's form. One that comes again, however late, only gets that."""
    try:
        request = _Request.model_validate(given)
    except ValidationError as error:
        return {"ok": False, "error": first_problem(error)}
    caller = Caller(
        source=request.source or "hook", change_id=derived_uid(request.oid), device=device
    )
    with app.archive.read() as db:
        if earlier := node_links.ANSWERS.get(db, id=request.oid):
            return earlier.result
    try:
        value = _OPERATIONS[request.op](app, caller, request)
        result = {"ok": True, "value": value}
        kept = {"ok": True, "value": _without_text(value)}
    except (InvalidInput, NotFound, Conflict) as error:
        result = kept = {"ok": False, "error": str(error)}
    with app.archive.write() as db:
        node_links.ANSWERS.add(db, [node_links.Answer(request.oid, kept)])
    return result


def _without_text(value: Any) -> Any:
    """Results are kept for good, and a purge would not find them."""
    if isinstance(value, list):
        return list(map(_without_text, value))
    if not isinstance(value, dict):
        return value
    wordless = ("id", "similar", "status", "verdict", "model", "size", "error")
    return {key: _without_text(value[key]) for key in wordless if key in value} | (
        {"title": ""} if "title" in value else {}
    )


def _add(app: App, caller: Caller, request: _Request) -> Any:
    ideas = []
    for position, text in enumerate(request.texts):
        capture = Capture(
            change_id=derived_uid(request.oid, position),
            text=text,
            at=request.at or app.clock(),
            source=caller.source,
            folder=request.project,
            session=request.session,
            tags=request.tags or (),
            split=False,
            host=caller.device and (request.host or caller.device),
        )
        ideas += save_capture(app, capture, drafts_of(app, capture), USER)
    similar = app.finder.near_duplicates(ideas)
    return [
        {
            "id": idea.number,
            "similar": [
                {"id": other.number, "title": other.title, "status": other.status}
                for other in similar.get(idea.uid, ())
            ],
        }
        for idea in ideas
    ]


def _update(app: App, caller: Caller, request: _Request) -> Any:
    patch = {key: value for key, value in (request.patch or {}).items() if key in _PATCHED}
    if "project" in patch:
        patch["project"] = patch["project"] or ""
    return {
        "id": OPERATIONS["update"].run(app, caller, {**patch, "id": request.id})["ideas"][0]["id"]
    }


def _remove(app: App, caller: Caller, request: _Request) -> Any:
    return OPERATIONS["rm"].run(app, caller, {"ids": request.ids})["ideas"]


def _triage(app: App, caller: Caller, request: _Request) -> Any:
    judgements, problems = triage.parse_all(request.verdicts, strict=False)
    projects = {project.name: project.dir for project in request.projects or ()}
    with app.archive.read() as db:
        made = changes.of_action(db, caller.change_id)
        judged = table.by_uids(db, [change.idea for change in made])
    if not made:
        judged = triage.save(app, caller, judgements, request.by or "claude", projects).ideas
    rated = {idea.number: to_record(idea) for idea in judged}
    results = []
    for verdict in request.verdicts:
        number = verdict.get("id") if isinstance(verdict, dict) else None
        if record := rated.get(number) if isinstance(number, int) else None:
            rating = {key: record["triage"][key] for key in ("verdict", "model", "size")}
            results.append({"id": number, **rating, "title": record["title"]})
        else:
            reason = next((each for each in problems if each.startswith(f"#{number}:")), None)
            results.append({"id": number, "error": reason or f"No idea #{number}."})
    return results


_OPERATIONS = {"add": _add, "update": _update, "remove": _remove, "triage": _triage}


@dataclass(frozen=True, kw_only=True)
class Whole(Reply):
    db: dict[str, Any]
    results: Sequence[dict[str, Any]] = ()


@operation(scope="hub", tag="sync")
def db(app: App, caller: Caller) -> Whole:
    """For the Node plugin's clients: every idea, as in ideas.json."""
    require_being_a_hub(app)
    with app.archive.read() as archive:
        ideas = list(map(to_record, table.in_lanes(archive, LIVE_LANES)))
        content = {"version": 1, "next_id": table.next_number(archive), "ideas": ideas}
    # Node clients ignore a `rev` below the last one. A counter would go back with a restore.
    return Whole(db=content | {"uid": app.archive.device, "rev": time.time_ns() // 1_000_000})


@operation(scope="hub", tag="sync")
def ops(app: App, caller: Caller, *, ops: Annotated[list[Any], Field(max_length=100)]) -> Whole:
    """For the Node plugin's clients: apply their changes in order."""
    require_being_a_hub(app)
    results = [apply(app, each, device=caller.device or "localhost") for each in ops]
    return Whole(db=db(app, caller).db, results=results)
