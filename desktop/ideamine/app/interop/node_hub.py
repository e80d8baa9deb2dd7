"""Applies changes in the Node plugin's format: from its clients, or from the outbox it left."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, ValidationError

from ideamine.app import upkeep
from ideamine.app.context import App
from ideamine.app.ideas import triage
from ideamine.app.ideas.capture import Capture, parse_drafts, save_capture
from ideamine.app.operation import OPERATIONS, Reply, operation
from ideamine.app.sync.hub import require_hub_role
from ideamine.base.caller import USER, Caller
from ideamine.base.errors import Conflict, InvalidInput, NotFound
from ideamine.base.text import count, parse_json
from ideamine.base.validation import refusal
from ideamine.ideas import changes, table
from ideamine.ideas.model import LIVE_LANES
from ideamine.interop.node_plugin.records import Time, derived_uid, to_record
from ideamine.sync import node_links

_PATCH_FIELDS = ("status", "note", "title", "text", "tags", "model", "project")
# The keys of a result that hold nothing that the user wrote.
_TEXTLESS_KEYS = ("id", "similar", "status", "verdict", "model", "size", "error")


class _Project(BaseModel):
    name: str
    dir: str


class _Request(BaseModel):
    """One change of any kind. `oid` is its id, which stays the same when it is sent again."""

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


@dataclass(frozen=True, kw_only=True)
class NodeArchive(Reply):
    db: dict[str, Any]
    results: Sequence[dict[str, Any]] = ()


@operation(scope="hub", tag="sync")
def db(app: App, caller: Caller) -> NodeArchive:
    """Return every idea as in ideas.json, for the Node plugin's clients."""
    require_hub_role(app)
    with app.archive.read() as archive:
        ideas = list(map(to_record, table.in_lanes(archive, LIVE_LANES)))
        content = {"version": 1, "next_id": table.next_number(archive), "ideas": ideas}
    # Node clients ignore a `rev` below the last one. A counter would go back with a restore.
    return NodeArchive(db=content | {"uid": app.archive.device, "rev": time.time_ns() // 1_000_000})


@operation(scope="hub", tag="sync")
def ops(
    app: App, caller: Caller, *, ops: Annotated[list[Any], Field(max_length=100)]
) -> NodeArchive:
    """Apply the changes of one of the Node plugin's clients, in order."""
    require_hub_role(app)
    results = [_apply(app, request, device=caller.device or "localhost") for request in ops]
    return NodeArchive(db=db(app, caller).db, results=results)


def import_outbox(app: App) -> list[str]:
    """Applies the changes that the Node plugin never sent, and returns lines that report it.

    The file stays as it is. Each change is applied once, however often this runs.
    """
    path = app.home.folder / "outbox.jsonl"
    if not path.exists():
        return []
    lines = [line for line in path.read_bytes().splitlines() if line.strip()]
    if not lines:
        return []
    upkeep.catch_up(app)
    applied = 0
    for line in lines:
        with suppress(ValueError):
            if _apply(app, parse_json(line), device=None)["ok"]:
                applied += 1
    report = f"Took in {count(applied, 'unsent change')} from {path}, which is kept."
    if applied < len(lines):
        report += f" The other {len(lines) - applied} could not be applied."
    return [report]


def _apply(app: App, raw_request: object, *, device: str | None) -> dict[str, Any]:
    """Applies one request, and returns its result in the Node plugin's form.

    A request that comes again, however late, only gets the stored result.
    """
    try:
        request = _Request.model_validate(raw_request)
    except ValidationError as error:
        return {"ok": False, "error": str(refusal(error))}
    caller = Caller(
        source=request.source or "hook", change_id=derived_uid(request.oid), device=device
    )
    with app.archive.read() as db:
        if earlier := node_links.ANSWERS.get(db, id=request.oid):
            return earlier.result
    try:
        value = _HANDLERS[request.op](app, caller, request)
        result = {"ok": True, "value": value}
        stored_result = {"ok": True, "value": _without_text(value)}
    except (InvalidInput, NotFound, Conflict) as error:
        result = stored_result = {"ok": False, "error": str(error)}
    with app.archive.write() as db:
        node_links.ANSWERS.add(db, [node_links.Answer(request.oid, stored_result)])
    return result


def _without_text(value: Any) -> Any:
    """Strips the user's words from a result: it is stored for good, where no purge finds it."""
    if isinstance(value, list):
        return list(map(_without_text, value))
    if not isinstance(value, dict):
        return value
    stripped = {key: _without_text(value[key]) for key in _TEXTLESS_KEYS if key in value}
    if "title" in value:
        stripped["title"] = ""
    return stripped


def _add(app: App, caller: Caller, request: _Request) -> Any:
    # A change from our own outbox has no device, and needs no host.
    host = (request.host or caller.device) if caller.device else None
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
            host=host,
        )
        ideas += save_capture(app, capture, parse_drafts(app, capture), USER)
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
    patch = {key: value for key, value in (request.patch or {}).items() if key in _PATCH_FIELDS}
    if "project" in patch:
        # The plugin clears a project with null, and `update` with an empty string.
        patch["project"] = patch["project"] or ""
    reply = OPERATIONS["update"].run(app, caller, {**patch, "id": request.id})
    return {"id": reply["ideas"][0]["id"]}


def _remove(app: App, caller: Caller, request: _Request) -> Any:
    return OPERATIONS["rm"].run(app, caller, {"ids": request.ids})["ideas"]


def _triage(app: App, caller: Caller, request: _Request) -> Any:
    judgements, problems = triage.parse_all(request.verdicts, strict=False)
    projects = {project.name: project.dir for project in request.projects or ()}
    # An earlier attempt may have saved the verdicts, and ended before it stored its result.
    with app.archive.read() as db:
        earlier_changes = changes.for_action(db, caller.change_id)
        judged = table.by_uids(db, [change.idea for change in earlier_changes])
    if not earlier_changes:
        judged = triage.save(app, caller, judgements, request.by or "claude", projects).ideas
    rated = {idea.number: to_record(idea) for idea in judged}
    results = []
    for verdict in request.verdicts:
        number = verdict.get("id") if isinstance(verdict, dict) else None
        if isinstance(number, int) and number in rated:
            record = rated[number]
            rating = {key: record["triage"][key] for key in ("verdict", "model", "size")}
            results.append({"id": number, **rating, "title": record["title"]})
        else:
            reason = next((text for text in problems if text.startswith(f"#{number}:")), None)
            results.append({"id": number, "error": reason or f"No idea #{number}."})
    return results


_HANDLERS = {"add": _add, "update": _update, "remove": _remove, "triage": _triage}
