"""Reads the data exports of ChatGPT and of Claude on the web."""

import codecs
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, TypeVar

from ideamine.base.clock import parse_foreign_time
from ideamine.base.errors import InvalidInput
from ideamine.chats.chat import Chat, ChatMessage
from ideamine.interop.transcripts.files import OnProgress, files_in, json_items, read_chat_records

# ChatGPT's citations: between two private-use characters, or like "【3†source】". Each stops at the
# next opening mark, or one that is never closed would be scanned to the end of the text.
_CITATION = re.compile("\ue200[^\ue200\ue201]*\ue201|【\\d[^【】†]*†[^【】]*】|[\ue203\ue204]")
# A name that ChatGPT shows as a link, such as `entity["city", "Paris"]`. The group is the name.
_ENTITY = re.compile('\ue200entity\ue202\\["[^"]*", ?"([^"]*)"[^\ue200\ue201]*\ue201')
_HIDDEN_FLAGS = ("is_visually_hidden_from_conversation", "is_thinking_preamble_message")
# "conversations.json", or a numbered part such as "conversations-001.json".
_CONVERSATIONS_FILE = re.compile(r"(^|/)conversations(-\d+)?\.json$")
_File = TypeVar("_File")


def chatgpt_chats(path: Path, on_progress: OnProgress) -> Iterator[Chat]:
    """Yields the chats of a ChatGPT export."""
    return read_chat_records("chatgpt", _conversations(path, on_progress), _chatgpt_chat)


def claude_chats(path: Path, on_progress: OnProgress) -> Iterator[Chat]:
    """Yields the chats of an export from Claude on the web."""
    return read_chat_records("claude-web", _conversations(path, on_progress), _claude_chat)


def _conversations(path: Path, on_progress: OnProgress) -> Iterator[Any]:
    """Yields the records of an export, given as its zip, its folder or its conversations.json."""
    try:
        if path.is_file() and zipfile.is_zipfile(path):
            yield from _conversations_in_zip(path, on_progress)
        else:
            yield from _conversations_on_disk(path, on_progress)
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise InvalidInput(f"{path} is damaged ({error}). Download it again.") from None
    except RuntimeError as error:  # What zipfile raises for a password, or a method it lacks.
        advice = "Unpack it, and import the folder."
        raise InvalidInput(f"{path} cannot be unpacked here ({error}). {advice}") from None


def _conversations_in_zip(path: Path, on_progress: OnProgress) -> Iterator[Any]:
    with zipfile.ZipFile(path) as archive:
        members = [info for info in archive.infolist() if _CONVERSATIONS_FILE.search(info.filename)]
        for member in _require_any(members, path):
            with archive.open(member) as stream:
                yield from _records(stream, member.file_size, on_progress)


def _conversations_on_disk(path: Path, on_progress: OnProgress) -> Iterator[Any]:
    files = files_in(path, "*.json")
    # A file that the user names is read whatever it is called.
    files = [file for file in files if file == path or _CONVERSATIONS_FILE.search(file.name)]
    for file in _require_any(sorted(files), path):
        with file.open("rb") as stream:
            yield from _records(stream, file.stat().st_size, on_progress)


def _require_any(files: list[_File], path: Path) -> list[_File]:
    if not files:
        raise InvalidInput(f"{path} holds no conversations.json. Give the export as it came.")
    return files


def _records(stream: IO[bytes], size: int, on_progress: OnProgress) -> Iterator[Any]:
    """Yields the items of a list, which may be wrapped as `{"conversations": […]}`."""
    is_wrapped = stream.read(100).removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"{")
    for record in json_items(stream, "conversations.item" if is_wrapped else "item"):
        on_progress(stream.tell() / size)
        yield record


def _chatgpt_chat(record: Any) -> Chat:
    return Chat(
        "chatgpt",
        str(record.get("conversation_id") or record["id"]),
        [event for message in _shown_branch(record) for event in _chatgpt_message(message)],
        title=str(record.get("title") or ""),
        started=parse_foreign_time(record.get("create_time")),
        ended=parse_foreign_time(record.get("update_time")),
    )


def _shown_branch(record: Any) -> list[Any]:
    """Returns the messages that the user last saw, in order.

    The messages form a tree: an edited prompt or a retried answer leaves its old branch behind.
    """
    nodes = dict(record["mapping"])
    node_id = record.get("current_node")
    if node_id not in nodes:
        messages = (node["message"] for node in nodes.values() if node.get("message"))
        return sorted(messages, key=lambda message: message.get("create_time") or 0)
    branch = []
    # Each node is removed as it is visited, so that a cycle ends.
    while node := nodes.pop(node_id, None):
        branch.append(node.get("message"))
        node_id = node.get("parent")
    return [message for message in reversed(branch) if message]


def _chatgpt_message(message: Any) -> Iterator[ChatMessage]:
    """Yields the message, unless it is hidden or is to or from a tool."""
    role = message["author"]["role"]
    metadata = message.get("metadata") or {}
    if any(metadata.get(flag) for flag in _HIDDEN_FLAGS):
        return
    if role not in ("user", "assistant") or message.get("recipient") not in ("all", None):
        return
    texts = []
    for part in (message.get("content") or {}).get("parts") or ():
        text = part if isinstance(part, str) else (part or {}).get("text")
        if text:
            texts.append(text)
    text = _CITATION.sub("", _ENTITY.sub(r"\1", "\n".join(texts)))
    yield ChatMessage(role, text, parse_foreign_time(message.get("create_time")))


def _claude_chat(record: Any) -> Chat:
    return Chat(
        "claude-web",
        str(record["uuid"]),
        map(_claude_message, record["chat_messages"]),
        title=str(record.get("name") or ""),
        started=parse_foreign_time(record.get("created_at")),
        ended=parse_foreign_time(record.get("updated_at")),
    )


def _claude_message(message: Any) -> ChatMessage:
    blocks = message.get("content") or ()
    texts = [block["text"] for block in blocks if block.get("type") == "text"]
    if any(texts):
        text = "\n".join(texts)
    else:
        # A last resort, since it also holds the thinking and a placeholder for each tool call.
        text = str(message.get("text") or "")
    at = parse_foreign_time(message.get("created_at"))
    return ChatMessage("user" if message["sender"] == "human" else "assistant", text, at)
