"""Reads the chats of Cowork, which runs Claude Code and keeps a JSON file about each session."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ideamine.base.clock import parse_foreign_time
from ideamine.base.text import parse_json
from ideamine.chats.chat import Chat
from ideamine.interop.transcripts import claude_dialogs
from ideamine.interop.transcripts.claude_code import RecordReader
from ideamine.interop.transcripts.files import (
    SHAPE_ERRORS,
    OnProgress,
    files_in,
    json_lines,
    with_progress,
)


def chats(path: Path, on_progress: OnProgress) -> Iterator[Chat]:
    """Yields the chats in the Claude app's folder, or in a folder below it."""
    # The app's folder is mostly caches, and its Code tab writes transcripts as Claude Code does.
    subfolder = "local-agent-mode-sessions" if path.name == "Claude" else "*"
    files = files_in(path, "local_*.json", f"{subfolder}/**/local_*.json")
    for file in with_progress(files, on_progress):
        try:
            yield _read_chat(file, parse_json(file.read_bytes()))
        except SHAPE_ERRORS:
            yield Chat("cowork", file.stem, unreadable=1)


def _read_chat(file: Path, session: Any) -> Chat:
    opening = str(session.get("initialMessage") or "")
    started = parse_foreign_time(session.get("createdAt"))
    title = session.get("title")
    folders = [*session.get("userSelectedFolders", ()), session.get("cwd")]
    chat = Chat(
        "cowork",
        str(session.get("cliSessionId") or session["sessionId"]),
        # Without a transcript, the first prompt is all that is left.
        list(claude_dialogs.prompt(opening, started)),
        title=str(title) if title else None,
        folder=next((str(folder) for folder in folders if folder), None),
        started=started,
        ended=parse_foreign_time(session.get("lastActivityAt")),
        is_automated=opening.startswith("<scheduled-task") or bool(session.get("scheduledTaskId")),
    )
    if transcript := _find_transcript(file.with_suffix(""), chat.id):
        # The reader fills in a chat of its own, so that the session's metadata stands.
        reader = RecordReader(Chat("cowork", chat.id), set())
        chat.events = json_lines(transcript, chat, reader.read)
    return chat


def _find_transcript(folder: Path, chat_id: str) -> Path | None:
    """Returns Claude Code's transcript in a session's folder, or else Cowork's audit log."""
    for file in folder.glob(".claude/projects/*/*.jsonl"):
        if file.stem == chat_id and file.is_file():
            return file
    audit_log = folder / "audit.jsonl"
    return audit_log if audit_log.is_file() else None
