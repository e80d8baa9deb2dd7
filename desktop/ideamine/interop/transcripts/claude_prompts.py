"""Collects the prompts that the user has typed in Claude Code, for the prompt log."""

import hashlib
import socket
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ideamine.base.clock import parse_foreign_time
from ideamine.base.text import storable
from ideamine.chats.chat import Chat, ChatMessage
from ideamine.chats.prompt_log import Prompt
from ideamine.interop.transcripts import claude_code
from ideamine.interop.transcripts.files import json_lines


def typed_prompts(projects: Path, is_forgotten: Callable[[str], bool]) -> Iterator[Prompt]:
    """Yields the prompts in Claude Code's transcripts, and then those that only its history has.

    Claude Code deletes old transcripts, but their prompts stay in history.jsonl.
    """
    sessions_read = set()
    if projects.exists():
        for chat in claude_code.chats(projects, lambda share: None, is_forgotten):
            for prompt in _prompts_of(chat):
                sessions_read.add(chat.id)
                yield prompt

    def read_history(record: Any) -> Iterator[Prompt]:
        session = str(record.get("sessionId") or "")
        at = parse_foreign_time(record["timestamp"])
        # "/" starts a slash command, and "!" a shell command.
        if at and session not in sessions_read and not record["display"].startswith(("/", "!")):
            yield _make_prompt(session, at, str(record["project"]), record["display"])

    history = projects.with_name("history.jsonl")
    if history.exists():
        yield from json_lines(history, Chat(claude_code.SOURCE, ""), read_history)


def _prompts_of(chat: Chat) -> Iterator[Prompt]:
    for event in chat.events:
        match event:
            # Checked for each event, since the chat's fields are filled in as they stream.
            case ChatMessage(role="user", kind="message") if event.at and not chat.is_headless:
                yield _make_prompt(chat.id, event.at, chat.folder, event.text)


def _make_prompt(session: str, at: str, folder: str | None, text: str) -> Prompt:
    # The Node plugin's id for an imported prompt, so that a hub that has it takes it once.
    prompt_id = hashlib.sha256(storable(f"{session}\n{at}\n{text}").encode()).hexdigest()[:32]
    return Prompt(prompt_id, at, socket.gethostname(), session or None, folder, storable(text))
