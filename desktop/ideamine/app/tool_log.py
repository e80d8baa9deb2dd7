"""Logs each tool call, and each recall on the command line, without what was written in it."""

from collections.abc import Mapping
from typing import Any

from ideamine.app.context import App
from ideamine.base.caller import Caller
from ideamine.base.text import clip, count
from ideamine.memory.events import Event

_RECALLS = {"recall", "path", "explain", "affected", "read_note"}
# Any other text is the user's content, which has to leave every file when it is purged.
_SHOWN = {"query", "topic", "note", "start", "end", "id", "ids", "kind", "status", "filter"}
_SHOWN |= {"folder", "name", "item", "tier", "vibe"}


def record(
    app: App, name: str, arguments: Mapping[str, Any], caller: Caller, reply: Mapping[str, Any]
) -> None:
    if caller.source == "mcp" or (caller.source == "cli" and name in _RECALLS):
        asked = (_shown(key, value) for key, value in arguments.items() if value not in (None, []))
        failure = [f"failed ({reply['code']})"] if "code" in reply else []
        text, project = " · ".join([*asked, *failure]), caller.project or None
        app.events.record(
            Event(app.clock(), name, caller.session, project, text, _keys_in(name, reply))
        )


def _shown(key: str, value: object) -> str:
    if key in _SHOWN or isinstance(value, int):
        return f"{key}: {clip(str(value), 200)}"
    if isinstance(value, list):
        return f"{key}: {count(len(value), 'item')}"
    return f"{key}: {count(len(str(value)), 'character')}"


def _keys_in(name: str, reply: Mapping[str, Any]) -> list[str]:
    """The notes and memories that it gave. Those of a path are in their order."""
    if name == "path":
        steps = reply.get("steps") or []
        return [step["start"] for step in steps[:1]] + [step["path"] for step in steps]
    found = [*reply.get("notes", ()), *reply.get("episodes", ())] if name in _RECALLS else []
    keys = [reply.get("path"), (reply.get("memory") or {}).get("id")]
    keys += [each.get("path") or each["memory"] for each in found[:20] if not each.get("weak")]
    return [key for key in keys if key]
