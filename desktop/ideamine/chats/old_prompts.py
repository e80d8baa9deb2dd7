"""The prompts that were typed before the prompt log was on."""

import hashlib
import socket
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ideamine.base.clock import read_time
from ideamine.base.text import storable
from ideamine.chats.chat import Chat, Said
from ideamine.chats.prompt_log import Prompt
from ideamine.chats.readers import claude_code
from ideamine.chats.readers.files import json_lines


def typed_in(projects: Path, is_forgotten: Callable[[str], bool]) -> Iterator[Prompt]:
    """From Claude Code's transcripts, and from its history for the chats whose own it deleted."""
    seen = set()
    chats = (
        claude_code.chats(projects, lambda share: None, is_forgotten) if projects.exists() else ()
    )
    for chat in chats:
        for said in chat.events:
            is_typed = isinstance(said, Said) and (said.role, said.way) == ("user", "message")
            if isinstance(said, Said) and is_typed and said.at and not chat.is_headless:
                seen.add(chat.id)
                yield _prompt(chat.id, said.at, chat.folder, said.text)

    def read(line: Any) -> Iterator[Prompt]:
        session, at = str(line.get("sessionId") or ""), read_time(line["timestamp"])
        if at and session not in seen and not line["display"].startswith(("/", "!")):
            yield _prompt(session, at, str(line["project"]), line["display"])

    if (history := projects.with_name("history.jsonl")).exists():
        yield from json_lines(history, Chat(claude_code.SOURCE, ""), read)


def _prompt(session: str, at: str, folder: str | None, text: str) -> Prompt:
    # The Node plugin's id for an imported prompt, so that a hub that has it takes it once.
    identity = hashlib.sha256(storable(f"{session}\n{at}\n{text}").encode()).hexdigest()[:32]
    return Prompt(identity, at, socket.gethostname(), session or None, folder, storable(text))
