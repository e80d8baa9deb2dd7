"""MCP as plain JSON-RPC replies to POSTs. The SDK's HTTP server needs ASGI, and ours is WSGI."""

from typing import Any

from ideamine import __version__
from ideamine.base.caller import Caller
from ideamine.base.errors import NotFound
from ideamine.client.calls import Call
from ideamine.mcp import tools

# The protocol versions that we speak, the newest last.
_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
# JSON-RPC's error codes.
_METHOD_NOT_FOUND = -32601
_INVALID_PARAMS = -32602


def reply_to(message: dict[str, Any], call: Call) -> dict[str, Any] | None:
    """Returns the response to a JSON-RPC message, or None if it is no request."""
    if "id" not in message or "method" not in message:
        return None
    return {"jsonrpc": "2.0", "id": message["id"], **_run_method(message, call)}


def _run_method(message: dict[str, Any], call: Call) -> dict[str, Any]:
    """Returns the `result` or the `error` of the response."""
    params = message.get("params") or {}
    if not (isinstance(params, dict) and isinstance(params.get("arguments") or {}, dict)):
        return _error(_INVALID_PARAMS, "params and its arguments must be objects.")
    arguments = params.get("arguments") or {}
    match message["method"]:
        case "initialize":
            return {"result": _initialize(params.get("protocolVersion"))}
        case "ping":
            return {"result": {}}
        case "tools/list":
            return {"result": tools.list_tools()}
        case "tools/call":
            name = str(params.get("name"))
            return {"result": tools.call_tool(name, arguments, Caller(source="mcp"), call)}
        case "prompts/list":
            return {"result": tools.list_prompts()}
        case "prompts/get":
            try:
                return {"result": tools.get_prompt(str(params.get("name")), arguments)}
            except NotFound as error:
                return _error(_INVALID_PARAMS, str(error))
    # Also for `server/discover`, which makes newer clients fall back on `initialize`.
    return _error(_METHOD_NOT_FOUND, "Method not found")


def _initialize(version: object) -> dict[str, Any]:
    if version not in _VERSIONS:
        version = _VERSIONS[-1]
    return {
        "protocolVersion": version,
        "capabilities": {"tools": {}, "prompts": {}},
        "serverInfo": {"name": "ideamine", "version": __version__},
        "instructions": tools.INSTRUCTIONS,
    }


def _error(code: int, text: str) -> dict[str, Any]:
    return {"error": {"code": code, "message": text}}
