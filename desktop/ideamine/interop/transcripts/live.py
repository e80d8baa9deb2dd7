"""Looks up a Claude Code chat by its id, and reads its last exchange, its events or its tokens."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ideamine.chats.chat import Chat, ChatMessage, CommandRun, Event, FileEdit
from ideamine.interop.transcripts import claude_code
from ideamine.interop.transcripts.files import json_lines

# "/idea add paging", but no path like "/etc/hosts".
_SLASH_COMMAND = re.compile(r"/[\w:-]+(\s|$)")
# Only the end of a transcript is read for its last exchange, so that a long chat costs no more.
_TAIL_BYTES = 400_000
# Our name for each kind of token, and the API's.
_USAGE_KEYS = {
    "input": "input_tokens",
    "output": "output_tokens",
    "cache_read": "cache_read_input_tokens",
    "cache_write": "cache_creation_input_tokens",
}


@dataclass(frozen=True)
class Exchange:
    """A chat's last prompt and answer, and the files that it edited lately."""

    asked: str = ""
    answered: str = ""
    edited: tuple[str, ...] = ()
    """The latest first."""


def transcript_of(session: str | None) -> Path | None:
    """Returns the transcript of a chat, if Claude Code has one."""
    # The id goes into a glob pattern, so it must hold no wildcard and no path.
    if not (session and re.fullmatch(r"[\w-]{1,100}", session)):
        return None
    return next(claude_code.projects_folder().glob(f"*/{session}.jsonl"), None)


def last_exchange(file: Path) -> Exchange:
    """Returns the last exchange of a transcript.

    It is never one that a fork has copied, which would outlast the forgetting of its own chat.
    """
    asked = ""
    answered = ""
    edited = []
    start = max(0, file.stat().st_size - _TAIL_BYTES)
    for event in claude_code.transcript(file, start, is_kept=lambda session: True).events:
        match event:
            case ChatMessage(role="user", text=text, kind="message") if not _SLASH_COMMAND.match(
                text
            ):
                asked = text
                answered = ""
            case ChatMessage(role="assistant", text=text) if text:
                answered = text
            case FileEdit(path=path):
                edited.append(path)
    return Exchange(asked, answered, tuple(dict.fromkeys(reversed(edited))))


def events_since(file: Path, start: str) -> list[tuple[str, Event]]:
    """Returns the prompts, edits and commands of a chat and its subagents, each with its time.

    They are in order of time. What a chat tells its subagent is no prompt.
    """
    timed: list[tuple[str, Event]] = []
    for each in (file, *claude_code.subagents_of(file)):
        chat = Chat(claude_code.SOURCE, each.stem)
        reader = claude_code.RecordReader(chat, set(), is_subagent=each != file)
        at = ""
        for event in json_lines(each, chat, reader.read):
            # An edit has no time of its own, and gets that of the answer that asked for it.
            if isinstance(event, ChatMessage | CommandRun):
                at = event.at or at
            is_prompt = isinstance(event, ChatMessage) and event.role == "user" and each == file
            if at >= start and (is_prompt or isinstance(event, FileEdit | CommandRun)):
                timed.append((at, event))
    return sorted(timed, key=lambda pair: pair[0])


def tokens_by_model(files: list[Path], start: str, end: str) -> dict[str, Counter[str]]:
    """Returns the tokens that transcripts used between two times, by model and kind of token."""

    def read(record: Any) -> Iterator[tuple[str, str, dict[str, int]]]:
        if record["type"] == "assistant" and start <= record["timestamp"] <= end:
            message = record["message"]
            usage = {name: int(message["usage"].get(key) or 0) for name, key in _USAGE_KEYS.items()}
            yield str(message["id"]), str(message["model"]), usage

    # Each block of an answer is a line with the answer's usage so far, so the last line wins.
    answers = {}
    for file in files:
        for message_id, model, usage in json_lines(file, Chat("", ""), read):
            answers[message_id] = (model, usage)
    totals = defaultdict[str, Counter[str]](Counter)
    for model, usage in answers.values():
        totals[model].update(usage)
    return totals
