"""The data exports of ChatGPT and of Claude on the web."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ideamine.base.clock import read_time
from ideamine.chats.chat import Chat, Said
from ideamine.interop.transcripts.files import OnProgress, conversations, whole_chats

# Each ends at the next opening mark, or one that is never closed would be read to the text's end.
_CITATION = re.compile("\ue200[^\ue200\ue201]*\ue201|【\\d[^【】†]*†[^【】]*】|[\ue203\ue204]")
_ENTITY = re.compile('\ue200entity\ue202\\["[^"]*", ?"([^"]*)"[^\ue200\ue201]*\ue201')
_UNSEEN = ("is_visually_hidden_from_conversation", "is_thinking_preamble_message")


def chatgpt_chats(path: Path, on_progress: OnProgress) -> Iterator[Chat]:
    return whole_chats("chatgpt", conversations(path, on_progress), _of_chatgpt)


def claude_chats(path: Path, on_progress: OnProgress) -> Iterator[Chat]:
    return whole_chats("claude-web", conversations(path, on_progress), _of_claude)


def _of_chatgpt(record: Any) -> Chat:
    return Chat(
        "chatgpt",
        str(record.get("conversation_id") or record["id"]),
        [said for message in _shown_branch(record) for said in _said_to_chatgpt(message)],
        title=str(record.get("title") or ""),
        started=read_time(record.get("create_time")),
        ended=read_time(record.get("update_time")),
    )


def _shown_branch(record: Any) -> list[Any]:
    """An edited prompt or a retried answer leaves its old branch in the file."""
    nodes, at = dict(record["mapping"]), record.get("current_node")
    if at not in nodes:
        messages = (node["message"] for node in nodes.values() if node.get("message"))
        return sorted(messages, key=lambda message: message.get("create_time") or 0)
    branch = []
    while node := nodes.pop(at, None):
        branch.append(node.get("message"))
        at = node.get("parent")
    return [message for message in reversed(branch) if message]


def _said_to_chatgpt(message: Any) -> Iterator[Said]:
    role, content = message["author"]["role"], message.get("content") or {}
    is_shown = not any(map((message.get("metadata") or {}).get, _UNSEEN))
    if role in ("user", "assistant") and is_shown and message.get("recipient") in ("all", None):
        parts = (
            p if isinstance(p, str) else (p or {}).get("text") for p in content.get("parts") or ()
        )
        text = _CITATION.sub("", _ENTITY.sub(r"\1", "\n".join(filter(None, parts))))
        yield Said(role, text, read_time(message.get("create_time")))


def _of_claude(record: Any) -> Chat:
    return Chat(
        "claude-web",
        str(record["uuid"]),
        map(_said_to_claude, record["chat_messages"]),
        title=str(record.get("name") or ""),
        started=read_time(record.get("created_at")),
        ended=read_time(record.get("updated_at")),
    )


def _said_to_claude(message: Any) -> Said:
    # The flat text also holds the thinking, and a placeholder for each tool call.
    blocks = [each["text"] for each in message.get("content") or () if each.get("type") == "text"]
    text = "\n".join(blocks) if any(blocks) else str(message.get("text") or "")
    at = read_time(message.get("created_at"))
    return Said("user", text, at) if message["sender"] == "human" else Said("assistant", text, at)
