"""Logs each tool call, and each recall on the command line, without what was written in it."""

from collections.abc import Mapping
from typing import Any

from ideamine.app.context import App
from ideamine.base.caller import Caller
from ideamine.base.text import clip, count
from ideamine.memory import events

# The operations that look notes up, which are logged on the command line too.
_RECALLS = {"recall", "path", "explain", "affected", "read_note"}
# Any other text is the user's content, which has to leave every file when it is purged.
_LOGGED_ARGUMENTS = {
    "query",
    "topic",
    "note",
    "start",
    "end",
    "id",
    "ids",
    "kind",
    "status",
    "due",
    "before",
    "after",
    "filter",
    "folder",
    "name",
    "item",
    "tier",
    "vibe",
}
_PICTURE_ARGUMENTS = {"attachments": "with", "attach": "added", "detach": "removed"}
# These bound the size of one event.
_MAX_VALUE_LENGTH = 200
_MAX_RESULTS_LOGGED = 20


def record(
    app: App, name: str, arguments: Mapping[str, Any], caller: Caller, reply: Mapping[str, Any]
) -> None:
    """Logs a call of an operation, if it is of a kind that is logged.

    For a call that failed, `reply` has only the error's `code`.
    """
    is_logged = caller.source == "mcp" or (caller.source == "cli" and name in _RECALLS)
    if not is_logged:
        return
    parts = [
        _format_argument(key, value) for key, value in arguments.items() if value not in (None, [])
    ]
    if "code" in reply:
        parts.append(f"failed ({reply['code']})")
    text = " · ".join(parts)
    project = caller.project or None
    keys = _returned_keys(name, reply)
    app.events.record(events.MemoryEvent(app.clock(), name, caller.session, project, text, keys))


def _format_argument(key: str, value: object) -> str:
    """Formats an argument with its value, or with only its size if it may be the user's content."""
    if key == "top":
        return "put on top" if value else "back to the automatic order"
    if key in _PICTURE_ARGUMENTS and isinstance(value, list):
        return f"{_PICTURE_ARGUMENTS[key]} {count(len(value), 'picture')}"
    if key in _LOGGED_ARGUMENTS or isinstance(value, int):
        return f"{key}: {clip(str(value), _MAX_VALUE_LENGTH)}"
    if isinstance(value, list):
        return f"{key}: {count(len(value), 'item')}"
    return f"{key}: {count(len(str(value)), 'character')}"


def _returned_keys(name: str, reply: Mapping[str, Any]) -> list[str]:
    """Returns the paths of the notes and the ids of the memories that the reply gave."""
    if name == "path":
        # The notes along the path, in their order.
        steps = reply.get("steps")
        if not steps:
            return []
        return [steps[0]["start"], *(step["path"] for step in steps)]
    keys = [reply.get("path"), (reply.get("memory") or {}).get("id")]
    if name in _RECALLS:
        hits = [*reply.get("notes", ()), *reply.get("episodes", ())]
        for hit in hits[:_MAX_RESULTS_LOGGED]:
            if not hit.get("weak"):
                keys.append(hit.get("path") or hit["memory"])
    return [key for key in keys if key]
