"""Keeps forgotten chats out of the plans and the projects' notes, which quote them."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from sqlite3 import Connection

from ideamine.app.context import App
from ideamine.app.council import packets
from ideamine.app.memory import project_notes
from ideamine.app.notes import note_index
from ideamine.base.files import write_file
from ideamine.council import runs
from ideamine.council.runs import Run
from ideamine.ideas import table as ideas
from ideamine.memory import entries, forgotten
from ideamine.memory.forgotten import Fate
from ideamine.store.rows import Rows

_OF_THE_CONTEXT = re.compile(r"(?:- )?When it was caught, (?:files|asked|answered): ")
_ENTRY_ID = re.compile(r"\b[0-9a-f]{8}\b")


@dataclass(frozen=True)
class _Background:
    run: str
    lines: list[str]


_WHOLE = Rows("whole_backgrounds", _Background)


def settle_backgrounds(db: Connection) -> None:
    """Leaves each run with the lines of its background that a model may still be shown."""
    for run in runs.ROWS.where(db):
        whole = _WHOLE.first(db, "run = ?", run.id)
        fates = {line: _fate_of(db, line, run) for line in whole.lines} if whole else {}
        fates |= {line: _fate_of(db, line, run) for line in run.background}
        shown = [line for line, fate in fates.items() if fate == "kept"]
        _WHOLE.delete(db, "run = ?", run.id)
        if "forgotten" in fates.values():
            lines = [line for line, fate in fates.items() if fate != "erased"]
            _WHOLE.put(db, _Background(run.id, lines))
        if shown != run.background:
            runs.ROWS.put(db, replace(run, background=shown))


def rewrite_plans(app: App) -> None:
    """Takes the same lines out of the plans in the vault, also of those that the user edited."""
    with app.archive.read() as db:
        written = runs.ROWS.where(db, "written != '{}'")
    if not written:
        return
    note_index.require_vault(app)
    for run in written:
        for name in run.written:
            _rewrite_plan(app, run, name)


def rewrite_project_notes(app: App) -> str | None:
    """Has each note follow its statements. Returns what is wrong with one that could not."""
    with app.archive.read() as db:
        projects = list(entries.project_sizes(db))
    in_the_vault = project_notes.files_in_the_vault(app)
    # Reconciling alone would take an item for new if it has not seen that note before.
    for file in {*in_the_vault, *(project_notes.place_of(app, each) for each in projects)}:
        _rewrite(app, file, None)
    problems = [project_notes.reconcile(app, project) for project in projects]
    project_notes.reindex(app)
    return next(filter(None, problems), None)


def without_forgotten_lines(db: Connection, document: bytes, run: Run | None) -> bytes:
    """A plan or a project's note without the list items that forgotten chats gave it."""
    kept = []
    for line in document.splitlines(keepends=True):
        is_an_item = line.startswith(b"- ")
        if not is_an_item or _fate_of(db, line.decode(errors="replace"), run) == "kept":
            kept.append(line)
    return b"".join(kept)


def _rewrite(app: App, file: Path, run: Run | None) -> tuple[bytes, bytes] | None:
    """Returns the file's content before and after, if it had to change."""
    if not file.exists():
        return None
    before = file.read_bytes()
    with app.archive.read() as db:
        after = without_forgotten_lines(db, before, run)
    if after == before:
        return None
    write_file(file, after)
    return before, after


def _rewrite_plan(app: App, run: Run, name: str) -> None:
    path = packets.path_of(run, name)
    if not (rewritten := _rewrite(app, app.notes.folder().locate(path), run)):
        return
    before, after = map(packets.checksum_of, rewritten)
    with app.archive.write() as db:
        stored = runs.ROWS.first(db, "id = ?", run.id)
        if stored and stored.written.get(name) == before:  # Or this would pass for a user's edit.
            runs.ROWS.put(db, replace(stored, written=stored.written | {name: after}))
    note_index.refresh(app, [path])


def _fate_of(db: Connection, line: str, run: Run | None) -> Fate:
    if run and run.idea and _OF_THE_CONTEXT.match(line):
        if idea := ideas.by_uid(db, run.idea):
            return forgotten.fate_of_chat(db, idea.session)
        # With its idea purged, nothing tells any more which chat it quotes.
        return "erased" if ideas.is_purged(db, run.idea) else "kept"
    for entry_id in _ENTRY_ID.findall(line):
        if (fate := forgotten.fate_of(db, entry_id)) != "kept":
            return fate
    return "kept"
