"""The Flask app. `POST /api/<name>` runs the operation of that name."""

import logging
import mimetypes
import re
from dataclasses import asdict, replace
from functools import partial
from typing import Any

from flask import Flask, Response, abort, g, request, send_from_directory
from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_json
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from ideamine import __version__
from ideamine.app import dispatch
from ideamine.app.context import App
from ideamine.app.operation import first_problem
from ideamine.app.publishing.data import snapshot
from ideamine.base import activity, limits, resources
from ideamine.base.caller import Caller, new_id
from ideamine.base.errors import IdeamineError, InvalidInput
from ideamine.base.text import parse_json
from ideamine.claude_code import events
from ideamine.interop.ideaclyst import TheirBrief
from ideamine.mcp import over_http
from ideamine.web import openapi
from ideamine.web.guards import guard
from ideamine.web.logins import Logins

_log = logging.getLogger(__name__)
_MOST_EMBEDDED = 64
_CALLER = TypeAdapter(Caller)


def create(app: App, logins: Logins) -> Flask:
    host = app.running_host()
    dispatch.every_operation()  # Now, so that no request waits for an import.
    # Some Windows registries call .js text/plain, which browsers refuse to load as a module.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("application/manifest+json", ".webmanifest")
    flask = Flask(__name__, static_folder=resources.WEBUI, static_url_path="/static")
    flask.config["MAX_CONTENT_LENGTH"] = limits.REQUEST_BYTES
    guard(flask, app, logins)

    @flask.get("/")
    @flask.get("/index.html")
    def dashboard() -> Response:
        return send_from_directory(resources.WEBUI, "index.html")

    @flask.get("/capture")
    def capture_box() -> Response:
        return send_from_directory(resources.WEBUI, "capture.html")

    @flask.get("/icon.png")
    def icon() -> Response:
        return send_from_directory(resources.ICONS, "ideamine.png")

    @flask.get("/service-worker.js")
    def service_worker() -> Response:
        # Not under /static, as it serves only the paths below its own.
        return send_from_directory(resources.WEBUI, "service-worker.js")

    @flask.get("/api/ping")
    def ping() -> Response:
        return _success({"app": "ideamine", "version": __version__, "owner": host.address.kind})

    @flask.get("/openapi.json")
    def openapi_description() -> Response:
        return Response(to_json(openapi.description()), mimetype="application/json")

    @flask.post("/api/login")
    def login() -> Response:
        if not (token := logins.redeem(str(_body().get("code")))):
            abort(401, "This link has been used or has expired. `ideamine web` gives a new one.")
        return _success({"token": token})

    @flask.post("/api/paired")
    def finish_pairing() -> Response:
        if not (device := logins.redeem_pairing(str(_body().get("code")))):
            abort(401, "This link has been used or has expired. `ideamine pair` gives a new one.")
        return _success({"token": app.devices.add(device, app.clock())})

    @flask.get("/api/db")
    def whole_archive() -> Response:
        return _success(dispatch.call(app, "db", {}, _caller({})))

    @flask.get("/api/prompts")
    def prompt_list() -> Response:
        return _success(dispatch.call(app, "list_prompts", request.args.to_dict(), _caller({})))

    @flask.get("/api/memory/<any(overview, project, history):view>")
    def memory(view: str) -> Response:
        given = request.args
        which = {
            "project": given.get("id") or given.get("project"),
            "keypath": given.get("keypath"),
        }
        return _success(
            dispatch.call(app, "memstate", {} if view == "overview" else which, _caller({}))
        )

    @flask.post("/api/runs")
    def start_run() -> Response:
        try:
            brief = asdict(TheirBrief.model_validate(body := _body()).brief)
        except ValidationError as error:
            raise InvalidInput(first_problem(error)) from None
        arguments = brief | {"offline": body.get("offline", False), "wait": False}
        started = dispatch.call(app, "council", arguments, _caller({}))
        return _success({"runId": started["run"]}, status=201)

    @flask.get("/api/runs")
    def run_list() -> Response:
        listed = dispatch.call(app, "list_runs", {}, _caller({}))["runs"]
        return _success({"runs": [each | {"createdAt": each["created"]} for each in listed]})

    @flask.get("/api/runs/<run>")
    def one_run(run: str) -> Response:
        return _success({"run": dispatch.call(app, "show_run", {"run": run}, _caller({}))["run"]})

    @flask.post("/api/<name>")
    def run_operation(name: str) -> Response:
        if name == "add_design" and not g.device:
            request.max_content_length = limits.IMAGE_BYTES * 3 // 2  # As base64.
        if name == "add_results" and not g.device:
            request.max_content_length = limits.REQUEST_BYTES * 7  # JSON can spell a byte in six.
        arguments = _body()
        return _success(dispatch.call(app, name, arguments, _caller(arguments.pop("caller", {}))))

    @flask.post("/hook")
    def hook() -> Response:
        change_id = _checked_id(request.headers.get("X-Ideamine-Change") or new_id())
        answer = events.answer(request.get_data(), change_id, app.home, partial(dispatch.call, app))
        if answer and answer.reply and host.desktop:
            host.desktop.hook_replied(answer.reply, is_saved_idea=answer.is_saved_idea)
        return Response(answer.output if answer else b"", mimetype="application/json")

    @flask.post("/mcp")
    def mcp() -> Response:
        reply = over_http.reply_to(_body(), partial(dispatch.call, app))
        return (
            Response(to_json(reply), mimetype="application/json") if reply else Response(status=202)
        )

    @flask.get("/data.json")
    def data() -> Response:
        return Response(to_json(snapshot(app)), mimetype="application/json")

    @flask.post("/v1/embeddings")
    def embeddings() -> Response:
        texts = given if isinstance(given := _body().get("input"), list) else [given]
        if not (0 < len(texts) <= _MOST_EMBEDDED and all(isinstance(t, str) for t in texts)):
            raise InvalidInput(f"input is a text, or a list of up to {_MOST_EMBEDDED}.")
        loaded = app.embedder.load()
        vectors = app.embedder.embed(loaded, [str(text) for text in texts], seconds=10).tolist()
        rows = [{"object": "embedding", "index": i, "embedding": v} for i, v in enumerate(vectors)]
        return _success({"object": "list", "model": loaded.model.name, "data": rows})

    @flask.errorhandler(Exception)
    def failure(error: Exception) -> Response:
        if isinstance(error, IdeamineError):
            return _failure(error.http_status, error.code, str(error))
        if isinstance(error, RequestEntityTooLarge):
            return _failure(413, "invalid", "A request can have 2 MiB, and an image 20 MiB.")
        if isinstance(error, HTTPException):
            code = {401: "login", 429: "flood"}.get(error.code or 0, "refused")
            return _failure(error.code or 400, code, error.description or error.name)
        _log.error("%s failed", request.endpoint, exc_info=error)
        message = f"ideamine failed ({type(error).__name__}). The details are in {app.home.log}."
        activity.record(app.home, "error", message)
        return _failure(500, "failed", "The hub failed." if g.get("device") else message)

    return flask


def _body() -> dict[str, Any]:
    try:
        body = parse_json(request.get_data() or b"{}")
    except ValueError as error:
        raise InvalidInput(f"The request is not valid JSON ({error}).") from None
    if not isinstance(body, dict):
        raise InvalidInput("The request must be a JSON object.")
    return body


def _caller(given: object) -> Caller:
    try:
        caller = _CALLER.validate_python(given)
    except ValidationError as error:
        raise InvalidInput(f"In caller, {first_problem(error)}") from None
    _checked_id(caller.change_id)
    return (
        Caller(change_id=caller.change_id, device=g.device)
        if g.device
        else replace(caller, device=None)
    )


def _checked_id(change_id: str) -> str:
    # It names a file in the spool.
    if not re.fullmatch(r"[\w-]{8,64}", change_id, re.ASCII):
        raise InvalidInput("A change_id has 8 to 64 letters, digits and hyphens.")
    return change_id


def _success(reply: dict[str, Any], status: int = 200) -> Response:
    return Response(to_json({"ok": True, **reply}), status, mimetype="application/json")


def _failure(status: int, code: str, message: str) -> Response:
    body = to_json({"ok": False, "error": message, "code": code})
    return Response(
        body, status, {"Retry-After": "5"} if status == 429 else {}, mimetype="application/json"
    )
