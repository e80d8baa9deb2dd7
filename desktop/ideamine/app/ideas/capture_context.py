"""Records what the user was working on at a capture: the branch, the files and the last prompt."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ideamine.app import privacy
from ideamine.app.context import App
from ideamine.base import git, secrets
from ideamine.base.caller import Caller
from ideamine.base.text import clip, storable
from ideamine.ideas import contexts, table
from ideamine.ideas.contexts import Context
from ideamine.ideas.model import Idea
from ideamine.interop.transcripts import live
from ideamine.memory import forgotten

_MAX_FILES = 8
# Of a longer paste, only this many ideas get a context.
_MAX_IDEAS = 100
# How much of the chat's last prompt and answer is kept, in characters.
_MAX_PROMPT_LENGTH = 400
_MAX_ANSWER_LENGTH = 600
# The capture box and the dashboard only guess at a project, and belong to no chat.
_SOURCES_WITH_CONTEXT = ("hook", "mcp", "cli")


def record_after_reply(app: App, caller: Caller, ideas: Sequence[Idea]) -> None:
    """Schedules the recording of these new ideas' context, so that the user does not wait."""
    folder = caller.folder
    if folder and caller.source in _SOURCES_WITH_CONTEXT and not caller.is_remote:
        app.after_reply.append(lambda: _record(app, folder, caller.session, ideas[:_MAX_IDEAS]))


def facts(app: App, idea: Idea, max_length: int = 1_000) -> dict[str, str]:
    """Returns an idea's context by label, as far as the privacy settings allow."""
    with app.archive.read() as db:
        context = contexts.ROWS.get(db, idea=idea.uid)
        if context and forgotten.fate_of_chat(db, idea.session) != "kept":
            context = context.without_the_chat()
    if not context or not _is_enabled(app, idea.project):
        return {}
    return context.facts(max_length)


def _is_enabled(app: App, folder: str | None) -> bool:
    return app.settings.is_on("capture_context") and not privacy.is_excluded(app, folder)


def _record(app: App, folder: str, session: str | None, ideas: Sequence[Idea]) -> None:
    if not _is_enabled(app, folder):
        return
    position = git.read_status(folder)
    asked, answered, edited = "", "", []
    if exchange := _last_exchange(session):
        asked = _excerpt(exchange.asked, _MAX_PROMPT_LENGTH)
        answered = _excerpt(exchange.answered, _MAX_ANSWER_LENGTH)
        edited = [
            Path(os.path.relpath(path, folder)).as_posix()
            for path in exchange.edited
            if Path(path).is_relative_to(folder)
        ]
    # The files that the chat has just edited come before the other uncommitted ones.
    files = [storable(path) for path in dict.fromkeys([*edited, *position.changed])][:_MAX_FILES]
    if not (position.head or files or asked):
        return

    with app.archive.write() as db:
        # Since the capture, an idea may have been purged and the chat erased.
        remaining = table.by_uids(db, [idea.uid for idea in ideas])
        rows = [
            Context(idea.uid, position.branch, position.head, files, asked, answered)
            for idea in remaining
        ]
        if forgotten.fate_of_chat(db, session) == "erased":
            rows = [context.without_the_chat() for context in rows]
        contexts.ROWS.add(db, rows)


def _last_exchange(session: str | None) -> live.Exchange | None:
    """Returns a chat's last prompt and answer, or None if they cannot be read."""
    with suppress(OSError):
        transcript = session and live.transcript_of(session)
        if transcript:
            return live.last_exchange(transcript)
    return None


def _excerpt(text: str, length: int) -> str:
    # Masking comes before the final cut, which could leave a secret too short to be recognised.
    # The first cut only bounds the work.
    return clip(storable(secrets.masked(text[: length * 10])), length)
