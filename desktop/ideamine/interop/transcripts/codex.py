"""Reads Codex's rollout files, by the items that went to the model, which every version records."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ideamine.base.clock import parse_foreign_time
from ideamine.chats.chat import Chat, ChatMessage, CommandRun, Event, FileEdit
from ideamine.interop.transcripts.files import OnProgress, files_in, json_lines, with_progress

# Sent in the user's name: "# AGENTS.md instructions", "<environment_context>", "<skill>".
_ADDED_BY_CODEX = re.compile(r"\s*(?:# AGENTS\.md instructions|<[a-z]+(?:[_ ][a-z]+)+[ >]|<skill>)")
# What the editor extension puts before a prompt, up to "## My request for Codex:".
_EDITOR_CONTEXT = re.compile(r"(?s)\A.*^## My request(?: for Codex)?:", re.MULTILINE)
# "Exit code: 1", in each of the three forms that a command's result can have.
_EXIT_CODE = re.compile(r'(?:^Exit code: |^Process exited with code |"exit_code": ?)(-?\d+)', re.M)
# "*** Update File: shop/tax.py" in a patch.
_PATCHED_FILE = re.compile(r"^\*\*\* (?:Update|Add|Delete) File: (.+)$", re.MULTILINE)


def chats(path: Path, on_progress: OnProgress) -> Iterator[Chat]:
    """Yields a chat for each rollout file, compressed or not."""
    patterns = ("**/rollout-*.jsonl", "**/rollout-*.jsonl.zst")
    for file in with_progress(files_in(path, *patterns), on_progress):
        chat = Chat("codex", file.name)
        chat.events = json_lines(file, chat, _Reader(chat).read)
        yield chat


class _Reader:
    """Turns the records of one rollout into events, and fills in the chat's metadata."""

    def __init__(self, chat: Chat) -> None:
        self._chat = chat
        self._has_header = False
        # By call id, the commands whose results have not come yet.
        self._commands: dict[str, str] = {}

    def read(self, record: Any) -> Iterator[Event]:
        """Yields the events of one record."""
        # A record is either the item itself, or an envelope around it.
        item = record.get("payload", record)
        at = parse_foreign_time(record.get("timestamp"))
        is_header = record.get("type") == "session_meta" or "instructions" in record
        if is_header and not self._has_header:  # A fork repeats its parent's header.
            self._read_header(item)
        if "payload" in record and record["type"] != "response_item":
            return
        match item.get("type"):
            case "message" if item["role"] in ("user", "assistant"):
                yield ChatMessage(item["role"], _message_text(item), at)
            case "function_call" | "custom_tool_call":
                yield from self._read_call(item)
            case "function_call_output":
                yield from self._read_result(item, at)

    def _read_header(self, header: Any) -> None:
        self._has_header = True
        chat = self._chat
        chat.id = str(header["id"])
        folder = header.get("cwd")
        chat.folder = str(folder) if folder else folder
        chat.branch = (header.get("git") or {}).get("branch")
        chat.started = parse_foreign_time(header.get("timestamp"))
        chat.is_headless = header.get("source") in ("exec", "mcp")
        chat.is_automated = isinstance(header.get("source"), dict)  # As it is for a subagent.

    def _read_call(self, item: Any) -> Iterator[FileEdit]:
        """Yields the edits of a patch. Any other command is kept until its result comes."""
        arguments = json.loads(item["arguments"]) if "arguments" in item else item
        command = arguments.get("cmd") or arguments.get("command") or arguments.get("input") or ""
        if isinstance(command, list):
            if command[-2:-1] in (["-lc"], ["-c"]):  # As in ["bash", "-lc", "pytest -q"].
                command = command[-1]
            else:
                command = " ".join(command)
        if files := _PATCHED_FILE.findall(command):
            yield from map(FileEdit, files)
        elif command:
            self._commands[item["call_id"]] = command

    def _read_result(self, item: Any, at: str | None) -> Iterator[CommandRun]:
        command = self._commands.pop(item["call_id"], None)
        if not command:
            return
        result = item["output"]
        if not isinstance(result, str):
            result = "\n".join(part.get("text", "") for part in result)
        exit_code = _EXIT_CODE.search(result)
        if not exit_code:
            return
        if result.startswith("{"):
            output = json.loads(result)["output"]
        else:
            output = result.partition("Output:")[2]
        yield CommandRun(command, exit_code[1] != "0", output, at)


def _message_text(item: Any) -> str:
    """Returns a message's text, without what Codex or the editor added to a prompt."""
    texts = [part["text"] for part in item["content"] if "text" in part]
    if item["role"] == "user":
        typed = (text for text in texts if not _ADDED_BY_CODEX.match(text))
        texts = [_EDITOR_CONTEXT.sub("", text, count=1) for text in typed]
    return "\n".join(texts)
