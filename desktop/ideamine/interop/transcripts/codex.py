"""Codex's rollout files. The items that went to the model are in every version of them."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ideamine.base.clock import read_time
from ideamine.chats.chat import Chat, Edited, Event, Ran, Said
from ideamine.interop.transcripts.files import OnProgress, files_in, json_lines, with_progress

_ADDED_BY_CODEX = re.compile(r"\s*(?:# AGENTS\.md instructions|<[a-z]+(?:[_ ][a-z]+)+[ >]|<skill>)")
_AFTER_THE_EDITORS_CONTEXT = re.compile(r"(?s)\A.*^## My request(?: for Codex)?:", re.MULTILINE)
_EXIT_CODE = re.compile(r'(?:^Exit code: |^Process exited with code |"exit_code": ?)(-?\d+)', re.M)
_PATCHED = re.compile(r"^\*\*\* (?:Update|Add|Delete) File: (.+)$", re.MULTILINE)


def chats(path: Path, on_progress: OnProgress) -> Iterator[Chat]:
    patterns = ("**/rollout-*.jsonl", "**/rollout-*.jsonl.zst")
    for file in with_progress(files_in(path, *patterns), on_progress):
        chat = Chat("codex", file.name)
        chat.events = json_lines(file, chat, _Reader(chat).read)
        yield chat


class _Reader:
    def __init__(self, chat: Chat) -> None:
        self._chat = chat
        self._has_header = False
        self._commands: dict[str, str] = {}

    def read(self, record: Any) -> Iterator[Event]:
        item, at = record.get("payload", record), read_time(record.get("timestamp"))
        is_header = record.get("type") == "session_meta" or "instructions" in record
        if is_header and not self._has_header:  # A fork repeats its parent's.
            self._read_header(item)
        if "payload" in record and record["type"] != "response_item":
            return
        match item.get("type"):
            case "message" if item["role"] in ("user", "assistant"):
                texts = [part["text"] for part in item["content"] if "text" in part]
                if item["role"] == "user":
                    own = (text for text in texts if not _ADDED_BY_CODEX.match(text))
                    texts = [_AFTER_THE_EDITORS_CONTEXT.sub("", text, count=1) for text in own]
                yield Said(item["role"], "\n".join(texts), at)
            case "function_call" | "custom_tool_call":
                yield from self._call(item)
            case "function_call_output" if command := self._commands.pop(item["call_id"], None):
                output = (
                    item["output"]
                    if isinstance(item["output"], str)
                    else "\n".join(part.get("text", "") for part in item["output"])
                )
                if code := _EXIT_CODE.search(output):
                    printed = (
                        json.loads(output)["output"]
                        if output.startswith("{")
                        else output.partition("Output:")[2]
                    )
                    yield Ran(command, code[1] != "0", printed, at)

    def _read_header(self, header: Any) -> None:
        chat, self._has_header = self._chat, True
        chat.id, chat.folder = str(header["id"]), header.get("cwd") and str(header["cwd"])
        chat.branch = (header.get("git") or {}).get("branch")
        chat.started = read_time(header.get("timestamp"))
        chat.is_headless = header.get("source") in ("exec", "mcp")
        chat.is_automated = isinstance(header.get("source"), dict)  # A subagent's.

    def _call(self, item: Any) -> Iterator[Edited]:
        given = json.loads(item["arguments"]) if "arguments" in item else item
        command = given.get("cmd") or given.get("command") or given.get("input") or ""
        if isinstance(command, list):
            command = command[-1] if command[-2:-1] in (["-lc"], ["-c"]) else " ".join(command)
        if files := _PATCHED.findall(command):
            yield from map(Edited, files)
        elif command:
            self._commands[item["call_id"]] = command
