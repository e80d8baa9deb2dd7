"""The tools whose chats can be imported, and where each keeps them."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ideamine.chats.chat import Chat
from ideamine.interop.transcripts import claude_code, codex, copilot, cowork, cursor, web_exports
from ideamine.interop.transcripts.files import OnProgress, app_data


@dataclass(frozen=True)
class Source:
    """A tool's reader, and the default location of its chats."""

    chats: Callable[[Path, OnProgress], Iterator[Chat]]
    default_location: Callable[[], Path] | None = None
    """None for an export, which the user has to name."""


SOURCES = {
    "claude-code": Source(claude_code.chats, claude_code.projects_folder),
    "codex": Source(
        codex.chats, lambda: Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")
    ),
    "cowork": Source(cowork.chats, lambda: app_data() / "Claude"),
    "cursor": Source(cursor.chats, lambda: app_data() / "Cursor" / "User"),
    "copilot": Source(copilot.chats, lambda: app_data() / "Code" / "User"),
    "chatgpt": Source(web_exports.chatgpt_chats),
    "claude-web": Source(web_exports.claude_chats),
}
