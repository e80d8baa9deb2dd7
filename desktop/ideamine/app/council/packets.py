"""Keeps runs in the archive, and their packets in the vault."""

import json
import string
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from itertools import count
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
from ideamine.council.packet import checksum_of, path_of
from ideamine.council.runs import Run
from ideamine.notes.folder import GENERATED, file_name

FOLDER = f"{GENERATED}/Council"

PLANNED_AS = "Planned as "
"""How the note starts that names the ideas made of an idea's plan."""


def find_run(app: App, run_id: str) -> Run | None:
    """Returns the run with this id, as `load_runs` would give it, or None."""
    return next(iter(load_runs(app, lambda db: runs.ROWS.find(db, id=run_id))), None)


def load_runs(app: App, query: Callable[[Connection], list[Run]]) -> list[Run]:
    """Returns the runs that a query finds. One whose job has died is marked as interrupted."""

    def read() -> list[Run]:
        with app.archive.read() as db:
            return query(db)

    found = read()
    ended = {r.job for r in found if r.status == "running" and not app.jobs.is_running(r.job)}
    # Read again, since it may have ended in good order between the two looks.
    return [
        replace(run, status="interrupted") if run.status == "running" and run.job in ended else run
        for run in (read() if ended else found)
    ]


def run_called(app: App, run_id: str) -> Run:
    if run := find_run(app, run_id.strip()):
        return run
    raise NotFound(f"No run {clip(run_id, 40)!r}. `ideamine runs` lists them.")


def keep(app: App, run: Run) -> Run:
    """The archive first, so that a step that was paid for outlives a vault that is away."""
    run = replace(run, updated=app.clock(), folder=run.folder or _new_folder(app, run))
    # An ended run can be resumed or accepted at once, which our second write would take back.
    _store(app, replace(run, status="running") if app.jobs.is_running(run.job) else run)
    try:
        run = replace(run, written=_write_documents(app, run))
    finally:
        _store(app, run)
    return run


def _write_documents(app: App, run: Run) -> dict[str, str]:
    """Gives the run's new `written`."""
    indexing.require_vault(app)
    (vault := app.notes.folder()).require()
    written = dict(run.written)
    for name, text in documents(app, run).items():
        file, content = vault.locate(path_of(run, name)), _note(run, name, text)
        if file.exists() and checksum_of(present := file.read_bytes()) != written.get(name):
            if run.status != "completed" or checksum_of(content) == written.get(name):
                continue
            vault.create(run.folder, f"{name}, as you edited it", present)
        write_file(file, content)
        written[name] = checksum_of(content)
    with suppress(StorageFailure):
        indexing.refresh_notes(app, [path_of(run, name) for name in written])
    return written


def documents(app: App, run: Run) -> dict[str, str]:
    earlier = load_runs(app, lambda db: runs.ROWS.find(db, id=run.earlier)) if run.earlier else []
    return {name: inert(text) for name, text in packet.documents(run, *earlier).items()}


def current_documents(app: App, run: Run) -> dict[str, str]:
    """With the user's edits."""
    from ideamine.notes import front_matter

    current, vault = documents(app, run), app.notes.folder()
    for name in current if run.status == "completed" else ():
        with suppress(IdeamineError, OSError):
            if _is_as_written(app, run, name):
                note = _note(run, name, current[name]).decode()
            else:
                note = vault.read(path_of(run, name))
            current[name] = front_matter.split(note)[1]
    return current


def renew(app: App) -> None:
    """Write each document again that the user has not edited. Raises if the vault is away."""
    (vault := app.notes.folder()).require()
    for run in load_runs(app, runs.not_running):
        written = dict(run.written)
        for name, text in documents(app, run).items():
            content = _note(run, name, text)
            if _is_as_written(app, run, name) and checksum_of(content) != written[name]:
                write_file(vault.locate(path_of(run, name)), content)
                written[name] = checksum_of(content)
        if written != run.written:
            with app.archive.write() as db:
                if stored := runs.ROWS.get(db, id=run.id):
                    runs.ROWS.put(db, replace(stored, written=written))


def _is_as_written(app: App, run: Run, name: str) -> bool:
    file = app.notes.folder().locate(path_of(run, name))
    return file.is_file() and checksum_of(file.read_bytes()) == run.written.get(name)


def delete(app: App, run: Run) -> list[str]:
    """Gives the documents that stay, because the user has edited them."""
    vault, edited = app.notes.folder(), []
    for name, checksum in run.written.items():
        if (file := vault.locate(path_of(run, name))).exists():
            if checksum_of(file.read_bytes()) == checksum:
                delete_file(file)
            else:
                edited.append(path_of(run, name))
    with suppress(OSError):
        vault.locate(run.folder).rmdir()
    with app.archive.write() as db:
        runs.ROWS.remove(db, id=run.id)
    return edited


def folder_of(app: App, run: Run) -> str:
    return str(app.notes.folder().root / run.folder)


def _store(app: App, run: Run) -> None:
    with app.archive.write() as db:
        runs.ROWS.put(db, run)


def folder_name(run: Run) -> str:
    """The run's day, and its title up to the first secret."""
    title, has_a_secret, _ = masked(run.brief.title).partition(MASK_START)
    if has_a_secret:
        title = title.rstrip(string.punctuation + " ")  # Or the rest of a path reads as the value.
    return f"{FOLDER}/{file_name(f'{local_day(run.created)} {clip(title, 40)}')}"


def _new_folder(app: App, run: Run) -> str:
    name = folder_name(run)
    names = (name + (f" {number}" if number > 1 else "") for number in count(1))
    root = app.notes.folder().root
    with app.archive.read() as db:
        return next(n for n in names if not ((root / n).exists() or runs.ROWS.get(db, folder=n)))


def _note(run: Run, name: str, text: str) -> bytes:
    # The name comes first, since a list cuts off the end of a long title.
    title = json.dumps(without_escapes(f"{name}: {run.brief.title}"), ensure_ascii=False)
    header = f"---\ndate: {local_day(run.created)}\ntitle: {title}\nrun: {run.id}\n---"
    return f"{header}\n{text}\n".encode()
