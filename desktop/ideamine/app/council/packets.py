"""Loads and saves runs, and keeps their packets in the vault without losing the user's edits."""

import json
import string
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from sqlite3 import Connection

from ideamine.app import indexing
from ideamine.app.context import App
from ideamine.base.clock import local_day
from ideamine.base.errors import IdeamineError, NotFound, StorageFailure
from ideamine.base.files import delete_file, write_file
from ideamine.base.inert_markdown import inert, without_escapes
from ideamine.base.secrets import masked
from ideamine.base.secrets.values import MASK_START
from ideamine.base.text import clip
from ideamine.council import packet, runs
from ideamine.council.packet import content_checksum, document_path
from ideamine.council.runs import Run
from ideamine.notes.folder import GENERATED_FOLDER, file_name

FOLDER = f"{GENERATED_FOLDER}/Council"
"""The folder in the vault that holds one folder for each packet."""

PLANNED_AS = "Planned as "
"""The start of the note on an idea that lists the ideas made from its plan's backlog."""


def find_run(app: App, run_id: str) -> Run | None:
    """Returns the run with this id, as `load_runs` would give it, or None."""
    return next(iter(load_runs(app, lambda db: runs.ROWS.find(db, id=run_id))), None)


def require_run(app: App, run_id: str) -> Run:
    """Returns the run with the id that the user typed. Raises NotFound."""
    run = find_run(app, run_id.strip())
    if not run:
        raise NotFound("There is no such run. It may have been deleted.")
    return run


def load_runs(app: App, query: Callable[[Connection], list[Run]]) -> list[Run]:
    """Returns the runs that a query finds. One whose job has died is marked as interrupted."""
    with app.archive.read() as db:
        loaded = query(db)
    dead_jobs = {
        run.job for run in loaded if run.status == "running" and not app.jobs.is_running(run.job)
    }
    if not dead_jobs:
        return loaded

    # Read again, since a job may have finished normally between the query and the check.
    with app.archive.read() as db:
        loaded = query(db)
    for index, run in enumerate(loaded):
        if run.status == "running" and run.job in dead_jobs:
            loaded[index] = replace(run, status="interrupted")
    return loaded


def save_run(app: App, run: Run) -> Run:
    """Stores the run and writes its packet. Returns the run as it was stored.

    The archive comes first, so that a step that was paid for survives a vault that is missing.
    """
    run = replace(run, updated=app.clock(), folder=run.folder or _unused_folder(app, run))
    # It stays "running" until the packet is written. An ended run can be resumed or accepted at
    # once, which the second write below would undo.
    if app.jobs.is_running(run.job):
        _store(app, replace(run, status="running"))
    else:
        _store(app, run)
    try:
        run = replace(run, written=_write_documents(app, run))
    finally:
        _store(app, run)
    return run


def render_packet(app: App, run: Run) -> dict[str, str]:
    """Renders the run's documents, by name, with nothing in them that a viewer would load."""
    earlier = None
    if run.earlier:
        earlier = find_run(app, run.earlier)
    return {name: inert(text) for name, text in packet.render_documents(run, earlier).items()}


def documents_with_edits(app: App, run: Run) -> dict[str, str]:
    """Returns the run's documents by name. Those of a completed run have the user's edits."""
    from ideamine.notes import front_matter  # It loads PyYAML, which a search does not need.

    texts = render_packet(app, run)
    vault = app.notes.folder()
    if run.status != "completed":
        return texts
    for name, text in texts.items():
        # If the file cannot be read, the rendered text stands in for it.
        with suppress(IdeamineError, OSError):
            if _is_unedited(app, run, name):
                note = _note_content(run, name, text).decode()
            else:
                note = vault.read(document_path(run, name))
            texts[name] = front_matter.split(note)[1]
    return texts


def refresh_packets(app: App) -> None:
    """Rewrites each outdated document that the user has not edited. Raises if there is no vault."""
    vault = app.notes.folder()
    vault.require()
    for run in load_runs(app, runs.not_running):
        written = dict(run.written)
        for name, text in render_packet(app, run).items():
            content = _note_content(run, name, text)
            if _is_unedited(app, run, name) and content_checksum(content) != written[name]:
                write_file(vault.locate(document_path(run, name)), content)
                written[name] = content_checksum(content)
        if written != run.written:
            # Only the checksums are saved, since the run may have changed meanwhile.
            with app.archive.write() as db:
                stored = runs.ROWS.get(db, id=run.id)
                if stored:
                    runs.ROWS.put(db, replace(stored, written=written))


def delete(app: App, run: Run) -> list[str]:
    """Deletes a run and its packet. Returns the paths of edited documents, which are kept."""
    vault = app.notes.folder()
    edited = []
    for name, checksum in run.written.items():
        path = document_path(run, name)
        file = vault.locate(path)
        if not file.exists():
            continue
        if content_checksum(file.read_bytes()) == checksum:
            delete_file(file)
        else:
            edited.append(path)
    with suppress(OSError):  # The folder stays if anything is left in it.
        vault.locate(run.folder).rmdir()
    with app.archive.write() as db:
        runs.ROWS.remove(db, id=run.id)
    return edited


def absolute_folder(app: App, run: Run) -> str:
    """Returns the full path of the run's packet, to show to the user."""
    return str(app.notes.folder().root / run.folder)


def folder_name(run: Run) -> str:
    """Returns a folder in the vault named after the run's day and title, up to any secret."""
    title, mask, _ = masked(run.brief.title).partition(MASK_START)
    if mask:
        # After "password=", the rest of a path would be taken for the secret's value.
        title = title.rstrip(string.punctuation + " ")
    return f"{FOLDER}/{file_name(f'{local_day(run.created)} {clip(title, 40)}')}"


def _unused_folder(app: App, run: Run) -> str:
    """Returns `folder_name`, with a number after it if a folder or another run has that name."""
    base_name = folder_name(run)
    root = app.notes.folder().root
    name = base_name
    number = 1
    with app.archive.read() as db:
        while (root / name).exists() or runs.ROWS.get(db, folder=name):
            number += 1
            name = f"{base_name} {number}"
    return name


def _store(app: App, run: Run) -> None:
    with app.archive.write() as db:
        runs.ROWS.put(db, run)


def _write_documents(app: App, run: Run) -> dict[str, str]:
    """Writes the packet into the vault, and returns the new value for `run.written`."""
    indexing.require_vault(app)
    vault = app.notes.folder()
    vault.require()
    written = dict(run.written)
    for name, text in render_packet(app, run).items():
        file = vault.locate(document_path(run, name))
        content = _note_content(run, name, text)
        if file.exists():
            on_disk = file.read_bytes()
            if content_checksum(on_disk) != written.get(name):
                # The user has edited it. It is replaced only by a final text that is new, and
                # then their version is kept beside that.
                if run.status != "completed" or content_checksum(content) == written.get(name):
                    continue
                vault.create(run.folder, f"{name}, as you edited it", on_disk)
        write_file(file, content)
        written[name] = content_checksum(content)
    # The packet is safe by now, so a failure of the search index must not fail the run.
    with suppress(StorageFailure):
        indexing.refresh_notes(app, [document_path(run, name) for name in written])
    return written


def _is_unedited(app: App, run: Run, name: str) -> bool:
    """Returns whether the document's file is there, and just as we last wrote it."""
    file = app.notes.folder().locate(document_path(run, name))
    return file.is_file() and content_checksum(file.read_bytes()) == run.written.get(name)


def _note_content(run: Run, name: str, text: str) -> bytes:
    """Returns a document's file: its text below a front matter."""
    # The name comes first, since a list cuts off the end of a long title.
    title = without_escapes(f"{name}: {run.brief.title}")
    quoted_title = json.dumps(title, ensure_ascii=False)  # YAML reads a JSON string.
    header = f"---\ndate: {local_day(run.created)}\ntitle: {quoted_title}\nrun: {run.id}\n---"
    return f"{header}\n{text}\n".encode()
