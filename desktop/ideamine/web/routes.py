"""The Flask app. `POST /api/<name>` runs the operation of that name."""

import logging
import mimetypes
import re
from collections.abc import Mapping
from dataclasses import asdict, replace
from functools import partial
from typing import Any

from flask import Flask, Response, abort, g, request, send_file, send_from_directory
from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_json
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from ideamine import __version__
from ideamine.app.context import App
from ideamine.app.notes.attachments import attached_file
from ideamine.app.publishing.data import snapshot
from ideamine.base import activity, limits, page_scripts, resources
from ideamine.base.caller import Caller, new_id
from ideamine.base.errors import IdeamineError, InvalidInput
from ideamine.base.text import parse_json
from ideamine.base.validation import refusal
from ideamine.claude_code import events
from ideamine.client import in_owner
from ideamine.client.operations import Operations
from ideamine.ideas.picture_files import THUMBNAIL_TYPE
from ideamine.interop.ideaclyst import IdeaClystBrief
from ideamine.mcp import over_http
from ideamine.web import openapi
from ideamine.web.guards import guard
from ideamine.web.logins import Logins

_log = logging.getLogger(__name__)
_MAX_TEXTS_TO_EMBED = 64
_CALLER = TypeAdapter(Caller)
# The error codes by which a page tells these refusals from others.
_CODES_BY_STATUS = {401: "login", 429: "flood"}


def create(app: App, logins: Logins) -> Flask:
    """Returns the Flask app with every route. `guards.py` knows some by their function's name."""
    in_owner.load_everyday_operations()
    # Some Windows registries call .js text/plain, which browsers refuse to load as a module.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("application/manifest+json", ".webmanifest")
    flask = Flask(__name__, static_folder=resources.WEBUI, static_url_path="/static")
    flask.config["MAX_CONTENT_LENGTH"] = limits.REQUEST_BYTES
    guard(flask, app, logins)

    api = Operations(partial(in_owner.call, app), lambda: _parse_caller({}))
    _add_page_routes(flask)
    _add_login_routes(flask, app, logins)
    _add_node_plugin_routes(flask, api)
    _add_ideaclyst_routes(flask, api)
    _add_operation_routes(flask, app)
    _add_data_routes(flask, app)
    _add_picture_routes(flask, app)
    flask.register_error_handler(Exception, partial(_error_response, app))
    return flask


def _add_page_routes(flask: Flask) -> None:
    @flask.get("/")
    @flask.get("/index.html")
    def dashboard() -> Response:
        return send_from_directory(resources.WEBUI, "index.html")

    @flask.get("/static/dashboard.css")
    def styles() -> Response:
        return Response(resources.dashboard_styles(), mimetype="text/css")

    @flask.get(f"{page_scripts.ADDRESS}<path:module>")
    def script(module: str) -> Response:
        joined = page_scripts.served_script(module) or abort(404)
        return Response(joined, mimetype="text/javascript")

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


def _add_login_routes(flask: Flask, app: App, logins: Logins) -> None:
    """Adds the routes that trade the one-time code in a link for a token."""

    @flask.post("/api/login")
    def login() -> Response:
        token = logins.redeem(str(_json_body().get("code")))
        if not token:
            abort(
                401, "This login link has been used or has expired. `ideamine web` makes another."
            )
        return _success({"token": token})

    @flask.post("/api/paired")
    def finish_pairing() -> Response:
        device = logins.redeem_pairing(str(_json_body().get("code")))
        if not device:
            remedy = "Make another on the hub, under Settings → Sync or with `ideamine pair`."
            abort(401, f"This pairing link has been used or has expired. {remedy}")
        return _success({"token": app.devices.add(device, app.clock())})


def _add_node_plugin_routes(flask: Flask, api: Operations) -> None:
    """Adds the GET routes that the Node plugin's clients expect of a hub."""

    @flask.get("/api/db")
    def whole_archive() -> Response:
        return _success(api.db())

    @flask.get("/api/prompts")
    def prompt_list() -> Response:
        # The operation converts the query's strings, and refuses an unknown parameter.
        query: dict[str, Any] = request.args.to_dict()
        return _success(api.list_prompts(**query))

    @flask.get("/api/memory/<any(overview, project, history):view>")
    def memory(view: str) -> Response:
        if view == "overview":
            return _success(api.memstate())
        project = request.args.get("id") or request.args.get("project")
        return _success(api.memstate(project=project, keypath=request.args.get("keypath")))


def _add_ideaclyst_routes(flask: Flask, api: Operations) -> None:
    """Adds the council's runs in the shape of IdeaClyst's API."""

    @flask.post("/api/runs")
    def start_run() -> Response:
        body = _json_body()
        try:
            brief = asdict(IdeaClystBrief.model_validate(body).brief)
        except ValidationError as error:
            raise refusal(error) from None
        reply = api.council(**brief, offline=body.get("offline", False), wait=False)
        return _success({"runId": reply["run"]}, status=201)

    @flask.get("/api/runs")
    def run_list() -> Response:
        runs = [{**run, "createdAt": run["created"]} for run in api.list_runs()["runs"]]
        return _success({"runs": runs})

    @flask.get("/api/runs/<run>")
    def one_run(run: str) -> Response:
        return _success({"run": api.show_run(run=run)["run"]})


def _add_operation_routes(flask: Flask, app: App) -> None:
    """Adds the three ways to reach the operations: by name, by a hook event and by MCP."""
    host = app.running_host()
    call = partial(in_owner.call, app)

    @flask.post("/api/<name>")
    def run_operation(name: str) -> Response:
        # Operations that take a file may exceed the usual limit.
        if name == "add_picture" or (name == "add_design" and not g.device):
            request.max_content_length = limits.IMAGE_BYTES * 3 // 2  # As base64.
        if name == "add_results" and not g.device:
            request.max_content_length = limits.REQUEST_BYTES * 7  # JSON can spell a byte in six.
        if name == "import_ideas" and not g.device:
            request.max_content_length = limits.BACKLOG_UPLOAD_BYTES * 3 // 2
        arguments = _json_body()
        caller = _parse_caller(arguments.pop("caller", {}))
        return _success(call(name, arguments, caller))

    @flask.post("/hook")
    def hook() -> Response:
        change_id = request.headers.get("X-Ideamine-Change") or new_id()
        _check_change_id(change_id)
        with app.settings.read_once():
            answer = events.answer(request.get_data(), change_id, app.home, call)
        if not answer:
            return Response(b"", mimetype="application/json")
        if answer.reply and host.desktop:
            host.desktop.hook_replied(answer.reply, is_saved_idea=answer.is_saved_idea)
        return Response(answer.output, mimetype="application/json")

    @flask.post("/mcp")
    def mcp() -> Response:
        reply = over_http.reply_to(_json_body(), call)
        if not reply:
            return Response(status=202)  # How MCP acknowledges a notification.
        return _json_response(reply)


def _add_data_routes(flask: Flask, app: App) -> None:
    """Adds the routes that serve data without an operation."""
    host = app.running_host()

    @flask.get("/api/ping")
    def ping() -> Response:
        return _success({"app": "ideamine", "version": __version__, "owner": host.address.kind})

    @flask.get("/openapi.json")
    def openapi_description() -> Response:
        return _json_response(openapi.description())

    @flask.get("/data.json")
    def data() -> Response:
        return _json_response(snapshot(app))

    @flask.get("/attachment")
    def attachment() -> Response:
        # Never with its own media type, since an HTML or SVG file could run as one of our pages.
        file = attached_file(app, request.args.get("path", ""))
        return send_file(file.absolute(), "application/octet-stream", as_attachment=True)

    @flask.post("/v1/embeddings")
    def embeddings() -> Response:
        # The request and the reply are those of OpenAI's API.
        texts = _json_body().get("input")
        if not isinstance(texts, list):
            texts = [texts]
        are_strings = all(isinstance(text, str) for text in texts)
        if not (are_strings and 0 < len(texts) <= _MAX_TEXTS_TO_EMBED):
            raise InvalidInput(f"input is a text, or a list of up to {_MAX_TEXTS_TO_EMBED}.")
        loaded = app.embedder.load()
        vectors = app.embedder.embed(loaded, texts, seconds=10).tolist()
        rows = [
            {"object": "embedding", "index": index, "embedding": vector}
            for index, vector in enumerate(vectors)
        ]
        return _success({"object": "list", "model": loaded.model.name, "data": rows})


def _add_picture_routes(flask: Flask, app: App) -> None:
    """Adds the routes that serve the pictures of ideas, always with an image's media type."""

    @flask.get("/pictures/<id>")
    def picture(id: str) -> Response:
        data, media_type = app.pictures.read(id)
        return Response(data, mimetype=media_type)

    @flask.get("/pictures/<id>/thumbnail")
    def thumbnail(id: str) -> Response:
        return Response(app.pictures.thumbnail(id), mimetype=THUMBNAIL_TYPE)


def _json_body() -> dict[str, Any]:
    try:
        body = parse_json(request.get_data() or b"{}")
    except ValueError as error:
        raise InvalidInput(f"The request is not valid JSON ({error}).") from None
    if not isinstance(body, dict):
        raise InvalidInput("The request must be a JSON object.")
    return body


def _parse_caller(fields: object) -> Caller:
    """Returns the caller that a request describes, as far as the request is trusted."""
    try:
        caller = _CALLER.validate_python(fields)
    except ValidationError as error:
        raise InvalidInput(f"In caller, {refusal(error)}") from None
    _check_change_id(caller.change_id)
    if g.device:
        # Another device chooses only its change id: its folder and session mean nothing here.
        return Caller(change_id=caller.change_id, device=g.device)
    return replace(caller, device=None)


def _check_change_id(change_id: str) -> None:
    # It names a file in the spool.
    if not re.fullmatch(r"[\w-]{8,64}", change_id, re.ASCII):
        raise InvalidInput("A change_id has 8 to 64 letters, digits and hyphens.")


def _error_response(app: App, error: Exception) -> Response:
    """Returns any failure as JSON, and logs one that was not expected."""
    if isinstance(error, IdeamineError):
        return _failure(error.http_status, error.code, str(error), error.field)
    if isinstance(error, RequestEntityTooLarge):
        return _failure(413, "invalid", "A request can have 2 MiB, an image or a backlog 20 MiB.")
    if isinstance(error, HTTPException):
        status = error.code or 400
        code = _CODES_BY_STATUS.get(status, "refused")
        return _failure(status, code, error.description or error.name)
    _log.error("%s failed", request.endpoint, exc_info=error)
    message = f"ideamine failed ({type(error).__name__}). The details are in {app.home.log}."
    activity.record(app.home, "error", message)
    if g.get("device"):  # Another device is not told our paths.
        message = "The hub failed."
    return _failure(500, "failed", message)


def _success(reply: Mapping[str, Any], status: int = 200) -> Response:
    return _json_response({"ok": True, **reply}, status)


def _failure(status: int, code: str, message: str, field: str | None = None) -> Response:
    body = {"ok": False, "error": message, "code": code}
    if field:
        body["field"] = field
    response = _json_response(body, status)
    if status == 429:
        response.headers["Retry-After"] = "5"
    return response


def _json_response(body: object, status: int = 200) -> Response:
    return Response(to_json(body), status, mimetype="application/json")
