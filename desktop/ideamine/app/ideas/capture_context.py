"""Keeps the context in which an idea was caught."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ideamine.app import privacy
from ideamine.app.context import App
from ideamine.base import git
from ideamine.base.caller import Caller
from ideamine.base.secrets import masked
from ideamine.base.text import clip, storable
from ideamine.ideas import contexts, table
from ideamine.ideas.contexts import Context
from ideamine.ideas.model import Idea
from ideamine.interop.transcripts import live
from ideamine.memory import forgotten

_MOST_FILES, _MOST_IDEAS, _ASKED, _ANSWERED = 8, 100, 400, 600
# The box and the pages only guess at a project, and stand in no chat.
_AT_WORK = ("hook", "mcp", "cli")


def keep_after_reply(app: App, caller: Caller, ideas: Sequence[Idea]) -> None:
    if (folder := caller.folder) and caller.source in _AT_WORK and not caller.is_remote:
        app.after_reply.append(lambda: _keep(app, folder, caller.session, ideas[:_MOST_IDEAS]))


def facts(app: App, idea: Idea, longest: int = 1_000) -> dict[str, str]:
    with app.archive.read() as db:
        context = contexts.ROWS.get(db, idea=idea.uid)
        if context and forgotten.fate_of_chat(db, idea.session) != "kept":
            context = context.without_the_chat()
    return context.facts(longest) if context and _is_wanted(app, idea.project) else {}


def _is_wanted(app: App, folder: str | None) -> bool:
    return app.settings.is_on("capture_context") and not privacy.is_excluded(app, folder)


def _keep(app: App, folder: str, session: str | None, ideas: Sequence[Idea]) -> None:
    if not _is_wanted(app, folder):
        return
    position, exchange = git.position(folder), live.Exchange()
    with suppress(OSError):
        if transcript := live.transcript_of(session):
            exchange = live.last_exchange(transcript)
    edited = (
        Path(os.path.relpath(path, folder)).as_posix()
        for path in exchange.edited
        if Path(path).is_relative_to(folder)
    )
    files = list(map(storable, dict.fromkeys([*edited, *position.changed])))[:_MOST_FILES]
    asked, answered = _excerpt(exchange.asked, _ASKED), _excerpt(exchange.answered, _ANSWERED)
    if position.head or files or asked:
        with app.archive.write() as db:
            present = table.by_uids(db, [idea.uid for idea in ideas])
            said = (position.branch, position.head, files, asked, answered)
            found = [Context(idea.uid, *said) for idea in present]
            if forgotten.fate_of_chat(db, session) == "erased":
                found = [context.without_the_chat() for context in found]
            contexts.ROWS.add(db, found)


def _excerpt(text: str, length: int) -> str:
    return clip(storable(masked(text[: length * 10])), length)
