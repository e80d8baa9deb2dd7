"""Removes the lines that quote a forgotten chat from plans and from the notes of projects."""

import re
from dataclasses import replace
from pathlib import Path
from sqlite3 import Connection

from ideamine.app import indexing
from ideamine.app.context import App
from ideamine.app.memory import project_notes
from ideamine.app.projects import note_path
from ideamine.base.files import write_file
from ideamine.council import packet, runs
from ideamine.council.runs import Run
from ideamine.ideas.table import by_uid, is_purged
from ideamine.memory import entries, forgotten
from ideamine.memory.forgotten import Fate

# A line of a council's background that quotes the chat in which the idea was captured.
_CAPTURE_CONTEXT_LINE = re.compile(r"(?:- )?When it was caught, (?:files|asked|answered): ")
_ENTRY_ID = re.compile(r"\b[0-9a-f]{8}\b")


def without_forgotten_lines(db: Connection, document: bytes, run: Run | None) -> bytes:
    """Returns a run's plan, or a project's note, without the list items from forgotten chats."""
    kept = []
    for line in document.splitlines(keepends=True):
        is_an_item = line.startswith(b"- ")
        if not is_an_item or _fate_of_line(db, line.decode(errors="replace"), run) == "kept":
            kept.append(line)
    return b"".join(kept)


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


def sync_council_backgrounds(db: Connection) -> None:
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


def rewrite_project_notes(app: App) -> str | None:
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


def rewrite_plans(app: App) -> None:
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
