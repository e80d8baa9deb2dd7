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
from ideamine.base.clock import local_time, read_time, shifted
from ideamine.base.files import delete_file, patiently, read_for_editing, read_text, write_file
from ideamine.base.secrets import is_masked, masked
from ideamine.council import packet, runs
from ideamine.council.runs import Run
from ideamine.memory import entries, events
from ideamine.notes.folder import Folder

_LINE_WITH_AN_ID = re.compile(r"^(?P<words>.*)(?P<anchor> \^(?P<id>\w+))", re.MULTILINE)
_WORD = re.compile(r"[^\W_]+")
_START_OF_AN_ENTRY = re.compile(r"^(?=## \d\d:\d\d)", re.MULTILINE)
# A tool call is logged a moment after it has written its note.
_MOMENT = timedelta(seconds=2)


def mask_log(app: App) -> None:
    if app.home.log.exists():
        text = read_text(app.home.log, errors="replace")
        if (clean := masked(text)) != text:
            app.home.log.write_text(clean, encoding="utf-8")  # In place, as the app has it open.


def mask_notes_by_claude(app: App) -> bool:
    """Whether any had a secret. The log of tool calls tells what Claude wrote."""
    with app.archive.read() as db:
        notes, journal = (events.of_kind(db, kind) for kind in ("add_note", "journal"))
    if not (notes or journal):
        return False
    (vault := app.notes.folder()).require()
    changed = []
    for call in notes:
        for file in _notes_logged_as(vault, call.keys):
            modified = read_time(file.stat().st_mtime) if file.is_file() else None
            is_unedited = modified and modified <= shifted(call.at, _MOMENT)
            if is_unedited and _mask_note(app, file):
                changed.append(file)
    headings = defaultdict[str, set[str]](set)
    for call in journal:
        for path in call.keys:
            times = (local_time(time).split()[1] for time in (shifted(call.at, -_MOMENT), call.at))
            headings[path].update(f"## {time}" for time in times)
    for path, claudes in headings.items():
        if _rewrite(app, file := vault.locate(path), partial(_masked_entries, tuple(claudes))):
            changed.append(file)
    return bool(changed)


def _notes_logged_as(vault: Folder, paths: Sequence[str]) -> Iterator[Path]:
    """The log is masked by now, and a note is named after its first words."""
    for path in paths:
        if not is_masked(path):
            yield vault.locate(path)
            continue
        for file in list(vault.locate(path).parent.glob("*.md")):
            if masked(file.relative_to(vault.root).as_posix()) == path:
                yield file


def _mask_note(app: App, file: Path) -> bool:
    """Whether it had a secret. Its name is cut off before the first word of one."""
    text = f"{file.stem}\n{read_text(file, errors='replace')}"
    # Counted, since the name has lost its punctuation and may keep a word that the text loses.
    lost = Counter(_WORD.findall(text)) - Counter(_WORD.findall(masked(text)))
    has_changed = _rewrite(app, file, masked)
    first = next((word for word in _WORD.finditer(file.stem) if word[0] in lost), None)
    if not first:
        return has_changed
    vault = app.notes.folder()
    old = file.relative_to(vault.root)
    name = file.stem[: first.start()].rstrip(string.punctuation + " ")
    new = vault.create(old.parent.as_posix(), name, file.read_bytes())
    delete_file(file)
    indexing.refresh_notes(app, [old.as_posix(), new])
    return True


def _masked_entries(headings: tuple[str, ...], page: str) -> str:
    """A journal's page, with the entries under these headings masked."""
    parts = _START_OF_AN_ENTRY.split(page)
    return "".join(masked(part) if part.startswith(headings) else part for part in parts)


def follow_the_archive(app: App) -> None:
    """Brings the files that are made from the archive in line with its masked text."""
    _mask_project_notes(app)
    instruction_files.refresh_persona(app)
    for run in packets.load_runs(app, runs.not_running):
        if is_masked(*packets.documents(app, run).values()):
            packets.keep(app, _in_a_masked_folder(app, run))
            indexing.refresh_notes(app, [packet.path_of(run, name) for name in run.written])


def _mask_project_notes(app: App) -> None:
    """Only the lines that we wrote, which end in their entry's id."""
    with app.archive.read() as db:
        ours = entries.not_from_notes(db)
    found = {entry.id: entry for entry in ours if is_masked(entry.line)}
    projects = {entry.project for entry in found.values() if entry.project and not entry.session}

    def masked_line(line: re.Match[str]) -> str:
        return masked(line["words"]) + line["anchor"] if line["id"] in found else line[0]

    for project in projects:
        app.notes.folder().require()
        note = note_path(app, project)
        _rewrite(app, note, partial(_LINE_WITH_AN_ID.sub, masked_line))
    entry_store.have_followed(app, projects, has_rules=True)


def _in_a_masked_folder(app: App, run: Run) -> Run:
    """Renames the run's folder if its name, which is from the title, holds a secret."""
    # The name alone may not show it, as it is cut short and has lost its punctuation.
    has_a_secret = is_masked(run.brief.title) or masked(run.folder) != run.folder
    clean = packets.folder_name(run)
    if not has_a_secret or re.fullmatch(rf"{re.escape(clean)}(?: [0-9a-f]{{1,4}})?", run.folder):
        return run
    (vault := app.notes.folder()).require()
    folder = f"{clean} {run.id[:4]}"
    if vault.locate(run.folder).exists():
        patiently(lambda: vault.locate(run.folder).rename(vault.locate(folder)))
    return replace(run, folder=folder)


def _rewrite(app: App, file: Path, change: Callable[[str], str]) -> bool:
    """Whether that changed the file. Bytes that are not UTF-8 stay as they are."""
    text = read_for_editing(file, errors="surrogateescape") if file.is_file() else ""
    if (clean := change(text)) == text:
        return False
    write_file(file, clean.encode(errors="surrogateescape"))
    if file.is_relative_to(root := app.notes.folder().root):
        indexing.refresh_notes(app, [file.relative_to(root).as_posix()])
    return True
