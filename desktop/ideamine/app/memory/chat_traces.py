"""Has all that was derived from a chat follow it, as it is forgotten, restored or erased.

That is done in two stages: first in the archive, in one transaction, and then in the files that
may quote the chat, which can be out of reach for a while.

Every step looks at the whole archive and can be repeated. So the same code serves one command, a
passport, an upgrade and the next start after a crash.
"""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from sqlite3 import Connection

from filelock import FileLock, Timeout

from ideamine.app import indexing
from ideamine.app.context import App
from ideamine.app.memory import entry_store, instruction_files, project_notes
from ideamine.app.projects import note_path
from ideamine.base.caller import Caller, new_id
from ideamine.base.errors import IdeamineError
from ideamine.base.files import write_file
from ideamine.chats import prompt_log
from ideamine.council import packet, runs
from ideamine.council.runs import Run
from ideamine.ideas import changes, contexts
from ideamine.ideas.editor import SYSTEM, Editor
from ideamine.ideas.model import NOTE_FIELD
from ideamine.ideas.table import by_uid, is_purged, with_a_note_starting
from ideamine.memory import collections, entries, events, fingerprints, forgotten, review, table
from ideamine.memory.entries import Entry
from ideamine.memory.forgotten import Fate
from ideamine.memory.model import Memory, id_for
from ideamine.store import jobs, meta

# Set along with the change of a memory, and cleared when its traces have followed.
_DUE_KEY = "chat traces due"
# Holds the reason why some file could not be rewritten yet.
_FILES_DUE_KEY = "chat traces in files due"
# Release 1.0.0 quoted the chat's title in the note of an idea that was a loose end.
_QUOTING_NOTE = re.compile(r"Put off in “.*” \(([0-9a-f]{10})\)", re.DOTALL)
# A line of a council's background that quotes the chat in which the idea was captured.
_CAPTURE_CONTEXT_LINE = re.compile(r"(?:- )?When it was caught, (?:files|asked|answered): ")
_ENTRY_ID = re.compile(r"\b[0-9a-f]{8}\b")


def store(app: App, memory: Memory) -> list[Entry]:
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
    """Deletes the memory itself, and leaves the rest to `follow`."""
    memory = table.by_id(db, memory_id)
    if memory and memory.kind == "chat" and memory.session:
        prompt_log.set_fate(db, memory.session, "erased")
    table.erase(db, memory_id)
    mark_due(db)


def mark_due(db: Connection) -> None:
    """Records that `follow` has work to do, so that it is done even after a crash."""
    meta.write(db, _DUE_KEY, True)


def propagate(app: App, *, has_erased: bool) -> list[Entry]:
    """Gives every trace the fate of its chat. Returns the entries that have moved or gone.

    If the caller `has_erased` a memory, `upkeep.scrub` is due afterwards.
    """
    app.flush()
    project_notes.follow_edits(app)  # Or an edited item would come back as a new entry.
    with app.editing(Caller(actor=SYSTEM), "forget") as editor:
        db = editor.db
        forgotten.MARKS.add(db, forgotten.current_marks(db))
        moved = forgotten.sync_entries(db)
        forgotten.sync_facts(db)
        _sync_prompts(db)
        _unquote_idea_notes(editor)
        _sync_council_backgrounds(db)
        jobs.clear_results(db)
        if has_erased:
            _erase_hidden_traces(db)
    entry_store.refresh_derived(app, (), has_rules=any(entry.kind == "rule" for entry in moved))
    _rewrite_files(app, has_erased=has_erased)
    with app.archive.write() as db:
        meta.write(db, _DUE_KEY, None)
    return moved


def finish_pending(app: App) -> None:
    """Runs `follow` if an upgrade or a crash has left it due. Otherwise it costs one read."""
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


def without_forgotten_lines(db: Connection, document: bytes, run: Run | None) -> bytes:
    """Returns a run's plan, or a project's note, without the list items from forgotten chats."""
    kept = []
    for line in document.splitlines(keepends=True):
        is_an_item = line.startswith(b"- ")
        if not is_an_item or _fate_of_line(db, line.decode(errors="replace"), run) == "kept":
            kept.append(line)
    return b"".join(kept)


def _lock(app: App) -> FileLock:
    return FileLock(app.home.state / "forgetting.lock")


def _fate_of_line(db: Connection, line: str, run: Run | None) -> Fate:
    """Returns the fate of the chat that a line quotes, or of the entries that it names."""
    if run and run.idea and _CAPTURE_CONTEXT_LINE.match(line):
        if idea := by_uid(db, run.idea):
            return forgotten.fate_of_chat(db, idea.session)
        # With its idea purged, nothing shows any more which chat it quotes.
        return "erased" if is_purged(db, run.idea) else "kept"
    for entry_id in _ENTRY_ID.findall(line):
        fate = forgotten.fate_of(db, entry_id)
        if fate != "kept":
            return fate
    return "kept"


# In the archive


def _sync_prompts(db: Connection) -> None:
    """Gives the prompts in the prompt log the fate of their chats."""
    sessions = set(prompt_log.sessions(db))
    sessions.update(chat.session for chat in forgotten.forgotten_chats(db) if chat.session)
    for session in sessions:
        fate = forgotten.fate_of_chat(db, session)
        # On a hub, the fate of a chat that only another machine knows is that machine's to say.
        if fate != "kept" or table.by_id(db, id_for("claude-code", session)):
            prompt_log.set_fate(db, session, fate)


def _unquote_idea_notes(editor: Editor) -> None:
    """Replaces each note that quotes a forgotten chat's title by one that has only its id."""
    for idea in with_a_note_starting(editor.db, "Put off in “"):
        for note in idea.notes:
            quoting = _QUOTING_NOTE.fullmatch(note.text)
            if quoting and forgotten.fate_of(editor.db, quoting[1]) != "kept":
                unquoted = replace(note, text=review.origin_note(quoting[1]))
                editor.overwrite(idea.uid, NOTE_FIELD + note.uid, unquoted.to_json())


def _sync_council_backgrounds(db: Connection) -> None:
    """Leaves each run with the lines of its background that a model may still be shown."""
    for run in runs.ROWS.where(db):
        # While some lines are forgotten, the whole background is kept aside for a restore.
        lines = run.background
        if set_aside := runs.BACKGROUNDS.get(db, run=run.id):
            lines = [*set_aside.lines, *run.background]
        fates = {line: _fate_of_line(db, line, run) for line in lines}
        runs.BACKGROUNDS.remove(db, run=run.id)
        if "forgotten" in fates.values():
            restorable = [line for line, fate in fates.items() if fate != "erased"]
            runs.BACKGROUNDS.put(db, runs.Background(run.id, restorable))
        shown = [line for line, fate in fates.items() if fate == "kept"]
        if shown != run.background:
            runs.ROWS.put(db, replace(run, background=shown))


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
    try:
        problem = _rewrite_project_notes(app)
        _rewrite_plans(app)
        instruction_files.refresh_persona(app)
    except (IdeamineError, OSError) as error:
        problem = str(error)
    with app.archive.write() as db:
        meta.write(db, _FILES_DUE_KEY, problem)
        if has_erased:
            meta.write(db, changes.SCRUB_DUE, new_id())


def _rewrite_project_notes(app: App) -> str | None:
    """Has each note follow its entries. Returns what is wrong with the first that could not."""
    with app.archive.read() as db:
        projects = list(entries.project_sizes(db))
    files = set(project_notes.files_in_the_vault(app))
    files.update(note_path(app, project) for project in projects)
    # Reconciling alone would take an item for new if it has not seen that note before.
    for file in files:
        _remove_forgotten_lines(app, file, None)
    problems = [project_notes.reconcile(app, project) for project in projects]
    project_notes.reindex(app)
    return next((problem for problem in problems if problem), None)


def _rewrite_plans(app: App) -> None:
    """Takes the forgotten lines out of the council's plans, also of those that the user edited."""
    with app.archive.read() as db:
        written = runs.with_documents(db)
    if not written:
        return
    indexing.require_vault(app)
    for run in written:
        for name in run.written:
            _rewrite_plan(app, run, name)


def _rewrite_plan(app: App, run: Run, name: str) -> None:
    path = packet.document_path(run, name)
    rewritten = _remove_forgotten_lines(app, app.notes.folder().locate(path), run)
    if not rewritten:
        return
    before, after = map(packet.content_checksum, rewritten)
    with app.archive.write() as db:
        stored = runs.ROWS.get(db, id=run.id)
        if stored and stored.written.get(name) == before:  # Or this would pass for a user's edit.
            runs.ROWS.put(db, replace(stored, written=stored.written | {name: after}))
    indexing.refresh_notes(app, [path])


def _remove_forgotten_lines(app: App, file: Path, run: Run | None) -> tuple[bytes, bytes] | None:
    """Rewrites one file. Returns its content before and after, if it had to change."""
    if not file.exists():
        return None
    before = file.read_bytes()
    with app.archive.read() as db:
        after = without_forgotten_lines(db, before, run)
    if after == before:
        return None
    write_file(file, after)
    return before, after
