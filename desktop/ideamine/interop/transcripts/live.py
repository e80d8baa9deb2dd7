"""Reads parts of Claude Code's transcripts: the last exchange of a chat, and the prompts."""

import hashlib
import re
import socket
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ideamine.base.clock import read_time
from ideamine.base.text import storable
from ideamine.chats.chat import Chat, Edited, Said
from ideamine.chats.prompt_log import Prompt
from ideamine.interop.transcripts import claude_code
from ideamine.interop.transcripts.files import json_lines

_COMMAND = re.compile(r"/[\w:-]+(\s|$)")
_TAIL_BYTES = 400_000
_USAGE = {
    "input": "input_tokens",
    "output": "output_tokens",
    "cache_read": "cache_read_input_tokens",
    "cache_write": "cache_creation_input_tokens",
}


@dataclass(frozen=True)
class Exchange:
    asked: str = ""
    answered: str = ""
    edited: tuple[str, ...] = ()
    """The latest first."""


def transcript_of(session: str | None) -> Path | None:
    is_a_name = session and re.fullmatch(r"[\w-]{1,100}", session)
    return next(claude_code.usual_place().glob(f"*/{session}.jsonl"), None) if is_a_name else None


def last_exchange(file: Path) -> Exchange:
    """Never one that a branch has copied, which would outlast the forgetting of its own chat."""
    asked, answered, edited = "", "", []
    start = max(0, file.stat().st_size - _TAIL_BYTES)
    for event in claude_code.transcript(file, start, is_kept=lambda session: True).events:
        match event:
            case Said(role="user", text=text, way="message") if not _COMMAND.match(text):
                asked, answered = text, ""
            case Said(role="assistant", text=text) if text:
                answered = text
            case Edited(path=path):
                edited.append(path)
    return Exchange(asked, answered, tuple(dict.fromkeys(reversed(edited))))


def tokens_by_model(files: list[Path], start: str, end: str) -> dict[str, Counter[str]]:
    def read(record: Any) -> Iterator[tuple[str, tuple[str, dict[str, int]]]]:
        if record["type"] == "assistant" and start <= record["timestamp"] <= end:
            said = record["message"]
            used = {ours: int(said["usage"].get(theirs) or 0) for ours, theirs in _USAGE.items()}
            yield str(said["id"]), (str(said["model"]), used)

    # Each block of an answer is a line, with the answer's usage so far.
    answers = dict(each for file in files for each in json_lines(file, Chat("", ""), read))
    totals = defaultdict[str, Counter[str]](Counter)
    for model, used in answers.values():
        totals[model].update(used)
    return totals


def prompts_typed_in(projects: Path, is_forgotten: Callable[[str], bool]) -> Iterator[Prompt]:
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
                yield _logged_prompt(chat.id, said.at, chat.folder, said.text)

    def read(line: Any) -> Iterator[Prompt]:
        session, at = str(line.get("sessionId") or ""), read_time(line["timestamp"])
        if at and session not in seen and not line["display"].startswith(("/", "!")):
            yield _logged_prompt(session, at, str(line["project"]), line["display"])

    if (history := projects.with_name("history.jsonl")).exists():
        yield from json_lines(history, Chat(claude_code.SOURCE, ""), read)


def _logged_prompt(session: str, at: str, folder: str | None, text: str) -> Prompt:
    # The Node plugin's id for an imported prompt, so that a hub that has it takes it once.
    identity = hashlib.sha256(storable(f"{session}\n{at}\n{text}").encode()).hexdigest()[:32]
    return Prompt(identity, at, socket.gethostname(), session or None, folder, storable(text))
