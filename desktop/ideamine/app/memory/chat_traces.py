"""Has all that was derived from a chat follow it, as it is forgotten, restored or erased.

That is done in two stages: first in the archive, in one transaction, and then in the files that
may quote the chat, which can be out of reach for a while.

Every step looks at the whole archive and can be repeated. So the same code serves one command, a
passport, an upgrade and the next start after a crash.
"""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import replace
from sqlite3 import Connection

from filelock import FileLock, Timeout

from ideamine.app.context import App
from ideamine.app.memory import entry_store, instruction_files, project_notes
from ideamine.base.caller import Caller, new_id
from ideamine.base.errors import IdeamineError
from ideamine.chats import prompt_log
from ideamine.ideas import changes, contexts
from ideamine.ideas import editor as editors
from ideamine.ideas.model import NOTE_FIELD
from ideamine.ideas.table import with_a_note_starting
from ideamine.memory import collections, events, fingerprints, forgotten, model, review, table
from ideamine.memory.entries import Entry
from ideamine.store import jobs, meta

# Set along with the change of a memory, and cleared when its traces have followed.
_DUE_KEY = "chat traces due"
# Holds the reason why some file could not be rewritten yet.
_FILES_DUE_KEY = "chat traces in files due"
# Release 1.0.0 quoted the chat's title in the note of an idea that was a loose end.
_QUOTING_NOTE = re.compile(r"Put off in “.*” \(([0-9a-f]{10})\)", re.DOTALL)


def store(app: App, memory: model.Memory) -> list[Entry]:
    """Stores a memory that was just forgotten or restored. Returns the entries that followed."""
    with _lock(app):
        with app.archive.write() as db:
            table.store(db, memory)
            mark_due(db)
        return propagate(app, has_erased=False)


def erase(app: App, memory_id: str) -> list[Entry]:
    """Erases a memory for good. Returns the entries that went with it."""
    with _lock(app):
        with app.archive.write() as db:
            begin_erasing(db, memory_id)
        return propagate(app, has_erased=True)


def begin_erasing(db: Connection, memory_id: str) -> None:
    """Deletes the memory itself, and leaves the rest to `propagate`."""
    memory = table.by_id(db, memory_id)
    if memory and memory.kind == "chat" and memory.session:
        prompt_log.set_fate(db, memory.session, "erased")
    table.erase(db, memory_id)
    mark_due(db)


def mark_due(db: Connection) -> None:
    """Records that `propagate` has work to do, so that it is done even after a crash."""
    meta.write(db, _DUE_KEY, True)


def propagate(app: App, *, has_erased: bool) -> list[Entry]:
    """Gives every trace the fate of its chat. Returns the entries that have moved or gone.

    If the caller `has_erased` a memory, `upkeep.scrub` is due afterwards.
    """
    # It loads the council, which would add 20 ms to every standalone command.
    from ideamine.app.memory import quoted_lines

    app.flush()
    project_notes.follow_edits(app)  # Or an edited item would come back as a new entry.
    with app.editing(Caller(actor=editors.SYSTEM), "forget") as editor:
        db = editor.db
        forgotten.MARKS.add(db, forgotten.current_marks(db))
        moved = forgotten.sync_entries(db)
        forgotten.sync_facts(db)
        _sync_prompts(db)
        _unquote_idea_notes(editor)
        quoted_lines.sync_council_backgrounds(db)
        jobs.clear_results(db)
        if has_erased:
            _erase_hidden_traces(db)
    entry_store.refresh_derived(app, (), has_rules=any(entry.kind == "rule" for entry in moved))
    _rewrite_files(app, has_erased=has_erased)
    with app.archive.write() as db:
        meta.write(db, _DUE_KEY, None)
    return moved


def finish_pending(app: App) -> None:
    """Runs `propagate` if an upgrade or a crash has left it due. Otherwise it costs one read."""
    with app.archive.read() as db:
        is_due = meta.read(db, _DUE_KEY)
    if is_due:
        with suppress(Timeout), _lock(app).acquire(timeout=0):  # Whoever has it is at it already.
            propagate(app, has_erased=True)


def retry_files(app: App) -> None:
    """Rewrites the files that could not be reached before. If there are none, it costs one read."""
    if files_problem(app):
        _rewrite_files(app, has_erased=True)


def files_problem(app: App) -> str | None:
    """Returns the reason why a note may still quote a forgotten chat, if there is one."""
    with app.archive.read() as db:
        problem: str | None = meta.read(db, _FILES_DUE_KEY)
    return problem


def _lock(app: App) -> FileLock:
    return FileLock(app.home.state / "forgetting.lock")


# In the archive


def _sync_prompts(db: Connection) -> None:
    """Gives the prompts in the prompt log the fate of their chats."""
    sessions = set(prompt_log.sessions(db))
    sessions.update(chat.session for chat in forgotten.forgotten_chats(db) if chat.session)
    for session in sessions:
        fate = forgotten.fate_of_chat(db, session)
        # On a hub, the fate of a chat that only another machine knows is that machine's to say.
        if fate != "kept" or table.by_id(db, model.id_for("claude-code", session)):
            prompt_log.set_fate(db, session, fate)


def _unquote_idea_notes(editor: editors.Editor) -> None:
    """Replaces each note that quotes a forgotten chat's title by one that has only its id."""
    for idea in with_a_note_starting(editor.db, "Put off in “"):
        for note in idea.notes:
            quoting = _QUOTING_NOTE.fullmatch(note.text)
            if quoting and forgotten.fate_of(editor.db, quoting[1]) != "kept":
                unquoted = replace(note, text=review.origin_note(quoting[1]))
                editor.overwrite(idea.uid, NOTE_FIELD + note.uid, unquoted.to_json())


def _erase_hidden_traces(db: Connection) -> None:
    """Erases the traces that stay in place while a chat is forgotten, and are only not shown."""
    for uid, session in contexts.sessions(db).items():
        if forgotten.fate_of_chat(db, session) == "erased":
            (context,) = contexts.ROWS.find(db, idea=uid)
            contexts.ROWS.put(db, context.without_the_chat())
    events.remove_erased(db)
    fingerprints.remove_erased(db)
    collections.remove_erased_memories(db)


# In files


def _rewrite_files(app: App, *, has_erased: bool) -> None:
    """Rewrites the notes, plans and instruction files, and records any problem for a retry."""
    from ideamine.app.memory import quoted_lines  # See `propagate`.

    try:
        problem = quoted_lines.rewrite_project_notes(app)
        quoted_lines.rewrite_plans(app)
        instruction_files.refresh_persona(app)
    except (IdeamineError, OSError) as error:
        problem = str(error)
    with app.archive.write() as db:
        meta.write(db, _FILES_DUE_KEY, problem)
        if has_erased:
            meta.write(db, changes.SCRUB_DUE, new_id())
