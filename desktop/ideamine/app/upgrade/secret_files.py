"""Masks the secrets in files that we or Claude wrote. What the user wrote stays as it is."""

import re
import string
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import timedelta
from functools import partial
from pathlib import Path

from ideamine.app import indexing
from ideamine.app.context import App
from ideamine.app.council import packets
from ideamine.app.memory import entry_store, instruction_files
from ideamine.app.projects import note_path
from ideamine.base.clock import local_time, parse_foreign_time, shift_time
from ideamine.base.files import (
    delete_file,
    read_for_editing,
    read_text,
    retry_if_in_use,
    write_file,
)
from ideamine.base.secrets import is_masked, masked
from ideamine.council import packet, runs
from ideamine.council.runs import Run
from ideamine.memory import entries, events
from ideamine.memory.events import MemoryEvent
from ideamine.notes.folder import Folder

# A line of a project's note that ends in its entry's id, as in `- Use tabs ^a1b2c3`.
_ENTRY_LINE = re.compile(r"^(?P<words>.*)(?P<anchor> \^(?P<id>\w+))", re.MULTILINE)
# A run of letters and digits.
_WORD = re.compile(r"[^\W_]+")
# The position before the heading of a journal entry, such as `## 09:30`.
_JOURNAL_HEADING = re.compile(r"^(?=## \d\d:\d\d)", re.MULTILINE)
# A tool call is logged a moment after it has written its note.
_LOGGING_DELAY = timedelta(seconds=2)


def mask_log(app: App) -> None:
    """Masks the secrets in the app's log file."""
    if not app.home.log.exists():
        return
    text = read_text(app.home.log, errors="replace")
    clean = masked(text)
    if clean != text:
        app.home.log.write_text(clean, encoding="utf-8")  # In place, as the app has it open.


def mask_generated_files(app: App) -> None:
    """Masks the files that are made from the archive, once the archive itself is masked."""
    _mask_project_notes(app)
    instruction_files.refresh_persona(app)
    for run in packets.load_runs(app, runs.not_running):
        if is_masked(*packets.render_packet(app, run).values()):
            packets.save_run(app, _mask_run_folder(app, run))
            indexing.refresh_notes(app, [packet.document_path(run, name) for name in run.written])


def mask_notes_by_claude(app: App) -> bool:
    """Masks the notes and journal entries that Claude wrote. Returns whether any had a secret.

    The log of tool calls shows which ones those are.
    """
    with app.archive.read() as db:
        note_calls = events.of_kind(db, "add_note")
        journal_calls = events.of_kind(db, "journal")
    if not (note_calls or journal_calls):
        return False
    vault = app.notes.folder()
    vault.require()

    has_changed = False
    for call in note_calls:
        for file in _notes_logged_as(vault, call.keys):
            if _is_unedited_since(file, call) and _mask_note(app, file):
                has_changed = True
    # The user writes in the journal too, so only Claude's entries are masked.
    for path, headings in _journal_headings(journal_calls).items():
        if _rewrite(app, vault.locate(path), partial(_mask_journal_entries, tuple(headings))):
            has_changed = True
    return has_changed


def _is_unedited_since(file: Path, call: MemoryEvent) -> bool:
    """Returns whether the file exists, and was last written no later than the tool call."""
    if not file.is_file():
        return False
    modified = parse_foreign_time(file.stat().st_mtime)
    return bool(modified and modified <= shift_time(call.at, _LOGGING_DELAY))


def _journal_headings(calls: Sequence[MemoryEvent]) -> dict[str, set[str]]:
    """Returns by journal page the headings that these tool calls may have written."""
    headings = defaultdict[str, set[str]](set)
    for call in calls:
        for path in call.keys:
            # The minute may have turned between the writing and the logging.
            for time in (shift_time(call.at, -_LOGGING_DELAY), call.at):
                headings[path].add(f"## {local_time(time).split()[1]}")
    return headings


def _notes_logged_as(vault: Folder, paths: Sequence[str]) -> Iterator[Path]:
    """Yields the files that these logged paths stand for.

    A note is named after its first words, so its path in the log may have been masked by now.
    """
    for path in paths:
        if not is_masked(path):
            yield vault.locate(path)
            continue
        for file in list(vault.locate(path).parent.glob("*.md")):
            if masked(file.relative_to(vault.root).as_posix()) == path:
                yield file


def _mask_note(app: App, file: Path) -> bool:
    """Masks a note, and cuts its name off before any secret. Returns whether it had a secret."""
    text = f"{file.stem}\n{read_text(file, errors='replace')}"
    # Counted, since the name has lost its punctuation and may keep a word that the text loses.
    secret_words = Counter(_WORD.findall(text)) - Counter(_WORD.findall(masked(text)))
    has_changed = _rewrite(app, file, masked)
    secret = next((word for word in _WORD.finditer(file.stem) if word[0] in secret_words), None)
    if not secret:
        return has_changed

    vault = app.notes.folder()
    old_path = file.relative_to(vault.root)
    name = file.stem[: secret.start()].rstrip(string.punctuation + " ")
    new_path = vault.create(old_path.parent.as_posix(), name, file.read_bytes())
    delete_file(file)
    indexing.refresh_notes(app, [old_path.as_posix(), new_path])
    return True


def _mask_journal_entries(headings: tuple[str, ...], page: str) -> str:
    """Returns a journal page with the entries under these headings masked."""
    parts = _JOURNAL_HEADING.split(page)
    return "".join(masked(part) if part.startswith(headings) else part for part in parts)


def _mask_project_notes(app: App) -> None:
    """Masks the lines of projects' notes that we wrote, and none that the user typed."""
    with app.archive.read() as db:
        ours = entries.not_from_notes(db)
    affected = {entry.id: entry for entry in ours if is_masked(entry.line)}
    projects = {entry.project for entry in affected.values() if entry.project and not entry.session}

    def mask_line(line: re.Match[str]) -> str:
        if line["id"] not in affected:
            return line[0]
        return masked(line["words"]) + line["anchor"]

    for project in projects:
        app.notes.folder().require()
        _rewrite(app, note_path(app, project), partial(_ENTRY_LINE.sub, mask_line))
    entry_store.refresh_derived(app, projects, has_rules=True)


def _mask_run_folder(app: App, run: Run) -> Run:
    """Renames the run's folder if its name, which is from the title, holds a secret."""
    # The name alone may not show it, as it is cut short and has lost its punctuation.
    has_a_secret = is_masked(run.brief.title) or masked(run.folder) != run.folder
    clean = packets.folder_name(run)
    # The clean name, with or without the start of the run's id after it.
    is_clean = re.fullmatch(rf"{re.escape(clean)}(?: [0-9a-f]{{1,4}})?", run.folder)
    if not has_a_secret or is_clean:
        return run
    vault = app.notes.folder()
    vault.require()
    folder = f"{clean} {run.id[:4]}"
    if vault.locate(run.folder).exists():
        retry_if_in_use(lambda: vault.locate(run.folder).rename(vault.locate(folder)))
    return replace(run, folder=folder)


def _rewrite(app: App, file: Path, transform: Callable[[str], str]) -> bool:
    """Transforms a file's text, and returns whether it changed. Bytes that are not UTF-8 stay."""
    if not file.is_file():
        return False
    text = read_for_editing(file, errors="surrogateescape")
    clean = transform(text)
    if clean == text:
        return False
    write_file(file, clean.encode(errors="surrogateescape"))
    root = app.notes.folder().root
    if file.is_relative_to(root):  # A project's note may be in its repository instead.
        indexing.refresh_notes(app, [file.relative_to(root).as_posix()])
    return True
