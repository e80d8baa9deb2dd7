"""Copilot's chats in VS Code: a JSON file each, or since 1.109 a log of changes to one."""

import json
from collections.abc import Iterator
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

from ideamine.base.clock import read_time
from ideamine.chats.chat import Chat, Said
from ideamine.interop.transcripts.files import (
    OnProgress,
    files_in,
    folder_of_workspace,
    json_lines,
    whole_chats,
    with_progress,
)

# The other two kinds of change set a value, and unset one.
_WHOLE, _APPEND = 0, 2


def chats(path: Path, on_progress: OnProgress) -> Iterator[Chat]:
    places = (
        "workspaceStorage/*/chatSessions/",
        "*/chatSessions/",
        "chatSessions/",
        "globalStorage/emptyWindowChatSessions/",
        "",
    )
    found = files_in(path, *(f"{place}*.json{end}" for place in places for end in ("", "l")))
    files = [f for f in found if f.suffix == ".jsonl" or not f.with_suffix(".jsonl").exists()]
    return whole_chats(
        "copilot",
        with_progress(
            [f for f in files if f == path or "chatsessions" in f.parent.name.lower()], on_progress
        ),
        _chat,
    )


def _chat(file: Path) -> Chat:
    chat = Chat("copilot", file.stem, folder=folder_of_workspace(file.parent.parent))
    session = _replayed(file, chat) if file.suffix == ".jsonl" else json.loads(file.read_bytes())
    chat.id, chat.title = (
        str(session.get("sessionId") or chat.id),
        str(session.get("customTitle") or ""),
    )
    chat.started, chat.ended = (
        read_time(session.get(key)) for key in ("creationDate", "lastMessageDate")
    )
    chat.events = [said for request in session["requests"] for said in _exchange(request)]
    return chat


def _replayed(file: Path, chat: Chat) -> Any:
    root: dict[str, Any] = {}

    def apply(change: Any) -> list[None]:
        path: list[Any] = ["session", *change.get("k", ())]
        *parents, last = path
        holder = reduce(getitem, parents, root)
        if change["kind"] == _APPEND:
            items = holder[last] if isinstance(holder, list) else holder.setdefault(last, [])
            items[change.get("i", len(items)) :] = change.get("v") or []
        elif parents or change["kind"] == _WHOLE:
            holder[last] = change.get("v")
        return []

    list(json_lines(file, chat, apply))
    return root["session"]


def _exchange(request: Any) -> Iterator[Said]:
    at, message, response = (
        read_time(request.get("timestamp")),
        request["message"],
        request.get("response"),
    )
    yield Said("user", message if isinstance(message, str) else str(message["text"]), at)
    parts = [response] if isinstance(response, str) else response or ()
    yield Said("assistant", "".join(map(_answer_text, parts)), at)


def _answer_text(part: Any) -> str:
    """Thinking has a value too, but also a kind."""
    if isinstance(part, str):
        return part
    if named := part.get("inlineReference"):
        name = part.get("name") or named.get("name") or named.get("uri", named).get("path", "")
        return str(name).rpartition("/")[2]
    return "" if "kind" in part else str(part.get("value") or "")
