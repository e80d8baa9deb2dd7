"""Reads a chat of Claude Code's that may still be going on."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ideamine.chats.chat import Chat, Edited, Said
from ideamine.chats.readers import claude_code
from ideamine.chats.readers.files import json_lines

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
