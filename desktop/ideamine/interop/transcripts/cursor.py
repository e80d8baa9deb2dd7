"""Cursor's chats, in the SQLite file of its editor. It is only ever read."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any

from ideamine.base.clock import read_time
from ideamine.base.errors import InvalidInput
from ideamine.chats.chat import Chat, Said
from ideamine.interop.transcripts.files import (
    MISSHAPEN,
    OnProgress,
    files_in,
    folder_of_workspace,
    whole_chats,
    with_progress,
)

_USER = 1


def chats(path: Path, on_progress: OnProgress) -> Iterator[Chat]:
    for file in files_in(
        path, "state.vscdb", "globalStorage/state.vscdb", "User/globalStorage/state.vscdb"
    ):
        folders = _folders(file.parent.parent / "workspaceStorage")
        try:
            with closing(_opened(file)) as db:
                query = "SELECT key FROM cursorDiskKV WHERE key GLOB 'composerData:*'"
                keys = [
                    key
                    for (key,) in db.execute(f"{query} AND value IS NOT NULL ORDER BY rowid DESC")
                ]
                yield from whole_chats(
                    "cursor", with_progress(keys, on_progress), partial(_chat, db, folders)
                )
        except (sqlite3.Error, UnicodeError) as error:
            raise InvalidInput(
                f"{file} cannot be read as Cursor's ({error}). Close Cursor, and try again."
            ) from None


def _chat(db: sqlite3.Connection, folders: dict[str, str | None], key: str) -> Chat:
    composer, chat_id = _value(db, "cursorDiskKV", key), key.partition(":")[2]
    headers = composer.get("fullConversationHeadersOnly") or ()
    bubbles = composer.get("conversation") or (
        _value(db, "cursorDiskKV", f"bubbleId:{chat_id}:{header['bubbleId']}") for header in headers
    )
    workspace = (composer.get("workspaceIdentifier") or {}).get("uri") or {}
    return Chat(
        "cursor",
        chat_id,
        [
            Said(
                "user" if bubble.get("type") == _USER else "assistant",
                str(bubble.get("text") or ""),
                read_time(bubble.get("createdAt")),
            )
            for bubble in bubbles
        ],
        title=str(composer.get("name") or ""),
        folder=str(workspace.get("fsPath") or "") or folders.get(chat_id),
        started=read_time(composer.get("createdAt")),
        ended=read_time(composer.get("lastUpdatedAt")),
    )


def _folders(storage: Path) -> dict[str, str | None]:
    """By chat, as older versions list them in each workspace's own file."""
    folders = {}
    for file in storage.glob("*/state.vscdb"):
        with suppress(sqlite3.Error, *MISSHAPEN), closing(_opened(file)) as db:
            for composer in _value(db, "ItemTable", "composer.composerData")["allComposers"]:
                folders[composer["composerId"]] = folder_of_workspace(file.parent)
    return folders


def _value(db: sqlite3.Connection, table: str, key: str) -> Any:
    row = db.execute(f"SELECT value FROM {table} WHERE key = ?", (key,)).fetchone()
    return json.loads(row[0]) if row and row[0] else {}


def _opened(file: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{file.absolute().as_uri()}?mode=ro", uri=True)
