"""Digests stored chats again: from the transcript where that is left, and else from their turns."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from ideamine.app.context import App
from ideamine.app.memory import chat_import, memory_store
from ideamine.chats import open_chats
from ideamine.chats.chat import Chat, Edited, Event, Said
from ideamine.interop.transcripts import claude_code, live
from ideamine.memory import corrections, fingerprints, table
from ideamine.memory.model import Memory

_BATCH = 20
_SECONDS_WITH_AN_OWNER, _SECONDS_ALONE, _READ_WHILE_ONE_WAITS = 0.3, 30, 20_000_000


def catch_up(
    app: App,
    is_stopped: Callable[[], bool] = lambda: False,
    *,
    project: str | None = None,
    most_bytes: float = float("inf"),
) -> bool:
    """With those that an earlier release digested, the latest first. Whether one was too large."""
    too_large = set[str]()
    while not is_stopped():
        with app.archive.read() as db:
            due = table.outdated(db, project, _BATCH + len(too_large))
        if not (due := [each for each in due if each.id not in too_large]):
            break
        for memory in (each for each in due if not is_stopped()):
            if not again(app, memory, most_bytes=most_bytes):
                too_large.add(memory.id)
            time.sleep(0.05 if app.host and not project else 0)  # Lets the hook have Python's lock.
    return bool(too_large)


def before_reading(app: App) -> None:
    """With no owner to do it in the background, a command waits for longer."""
    until = time.monotonic() + (_SECONDS_WITH_AN_OWNER if app.host else _SECONDS_ALONE)
    catch_up(app, lambda: time.monotonic() > until, most_bytes=_READ_WHILE_ONE_WAITS)


def again(app: App, memory: Memory, *, most_bytes: float = float("inf")) -> bool:
    """False if its transcript is too large."""
    run = chat_import.Import(app)
    with app.archive.read() as db:
        file = memory.session and open_chats.transcript_of(db, memory.session)
    if memory.source == claude_code.SOURCE and (file := file or live.transcript_of(memory.session)):
        with suppress(OSError):
            if file.stat().st_size > most_bytes:
                return False
            chat = claude_code.transcript(file, is_kept=lambda id: chat_import.is_kept(app, id))
            if run.take_again(memory, chat):
                return True
    if not run.take_again(memory, _from_its_turns(app, memory), is_whole=False):
        with app.archive.write() as db:
            table.mark_digested(db, memory.id)
    return True


def reset(app: App, memory: Memory) -> Memory:
    """Without the user's edits."""
    with app.archive.write() as db:
        table.store(db, memory := replace(memory, edited=[], written_by="import"))
        corrections.ROWS.remove(db, memory=memory.id)
    again(app, memory)
    return memory_store.by_id(app, memory.id)


def _from_its_turns(app: App, memory: Memory) -> Chat:
    with app.archive.read() as db:
        turns, sketch = (
            list(table.turns(db, memory.id)),
            fingerprints.ROWS.get(db, key=memory.id),
        )
    events: list[Event] = [Said(turn.role, turn.text, turn.at) for turn in turns]
    events += [Edited(os.path.join(sketch.folder, name)) for name in sketch.files] if sketch else []
    is_named = memory.is_outdated and corrections.has_a_title_of_its_own(memory, turns)
    return Chat(
        memory.source,
        memory.session or memory.id,
        events,
        title=memory.title if is_named and memory.written_by == "import" else None,
        folder=memory.workspace,
        branch=memory.branch,
        pull_request=memory.pull_request,
        started=memory.created,
        ended=memory.updated,
    )
