"""When the vault's notes are read: as they change, before a lone command, or on request."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TypeVar

from filelock import FileLock, Timeout

from ideamine.app import vector_upkeep
from ideamine.app.context import App
from ideamine.app.memory import memory_store
from ideamine.base.errors import NoMeaning, StorageFailure
from ideamine.base.processes import own_command, start_detached
from ideamine.base.text import count
from ideamine.notes import catalog
from ideamine.notes.catalog import Backlog

# About a fifth of a second of parsing, during which the hook answers more slowly.
_BYTES_IN_THE_OWNER = 150_000
# About three seconds, which is as long as a command should keep the user waiting.
_BYTES_IN_A_COMMAND = 2_000_000
_Value = TypeVar("_Value")


def refresh(app: App, paths: Iterable[str] | None = None) -> None:
    """Reads what has changed, of these notes or of all. Much is left to a process of its own."""
    notes, folder = app.notes.catalog, app.notes.folder()
    backlog = notes.look_at(folder, paths) if paths else None
    if backlog is None:
        backlog = app.notes.scan(folder)
    if not backlog:
        return
    budget = _BYTES_IN_THE_OWNER if app.host else _BYTES_IN_A_COMMAND
    now = backlog if backlog.size <= budget else backlog.newest(budget)
    notes.work_off(folder, now)
    app.needs_embedding.set()
    if now is not backlog:
        _leave_to_a_process(app)


def when_current(app: App, work: Callable[[], _Value], *, needs_vectors: bool = True) -> _Value:
    """The owner's index follows the files by itself. A damaged one deletes itself as it fails."""
    with suppress(StorageFailure):
        if not (app.host and _has_begun(app)):
            _catch_up(app, needs_vectors)
        return work()
    _catch_up(app, needs_vectors)
    return work()


def read_all(app: App, on_progress: Callable[[float], None]) -> None:
    """Returns when every note's words are in the index."""
    app.home.create()
    with _lock(app):
        # Again, as the vault may have been edited or switched meanwhile.
        earlier: Backlog | None = None
        while (backlog := app.notes.scan(folder := app.notes.folder())) not in (earlier,):
            app.notes.catalog.work_off(folder, earlier := backlog, on_progress)


def complete(app: App, on_progress: vector_upkeep.OnProgress) -> None:
    """Returns when words and vectors are current. The status tells if there is no model."""
    for is_last_try in (False, True):
        try:
            read_all(app, lambda share: on_progress("Reading notes", share))
            with memory_store.index_lock(app):
                memory_store.catch_up(app)
            with suppress(NoMeaning):
                vector_upkeep.complete(app, app.searchers, on_progress)
            break
        except StorageFailure:
            if is_last_try:
                raise


def require_vault(app: App) -> None:
    """Before a write, or the note would land in the empty folder that a drive is mounted on."""
    with suppress(StorageFailure), app.recall_index.read() as db:
        if (
            not (state := catalog.state(db)).is_away
            and state.identity == app.notes.folder().identity()
        ):
            return
    with suppress(StorageFailure):
        refresh(app)
        with app.recall_index.read() as db:
            if catalog.state(db).is_away:
                raise app.notes.folder().missing()


def notices(app: App) -> list[str]:
    """What keeps a search of the notes from being whole."""
    with app.recall_index.read() as db:
        state = catalog.state(db)
    if state.is_away:
        return [f"The vault {state.root} is not there. Its notes are recalled as they last were."]
    unread = f"{count(state.unread, 'note')} not read yet; `ideamine index` waits for that."
    return [unread] if state.unread else []


def _has_begun(app: App) -> bool:
    """A vault that is listed, with no note read yet, would look empty.

    The watcher does not look into `.obsidian`, so a change of its filters is noticed here.
    """
    with app.recall_index.read() as db:
        state = catalog.state(db)
        is_only_listed = state.unread and not catalog.size(db)
    folder = app.notes.folder()
    if state.root != str(folder.root) or is_only_listed:
        return False
    filters, _ = catalog.current_filters(folder, state)
    return state.is_away or filters == state.filters


def _catch_up(app: App, needs_vectors: bool) -> None:
    refresh(app)
    memory_store.catch_up(app)
    with suppress(NoMeaning):
        for searcher in (
            (app.entries.searcher, app.notes.searcher, app.memories.searcher)
            if needs_vectors
            else ()
        ):
            if searcher.batches_waiting():
                vector_upkeep.catch_up(app, searcher)


def start_in_background(app: App, *arguments: str) -> None:
    """Runs one of our commands in a process of its own."""
    environment = {**os.environ, "IDEAMINE_HOME": str(app.home.folder)}
    start_detached(own_command(*arguments, windowed=True), environment)


def _leave_to_a_process(app: App) -> None:
    with suppress(Timeout):
        with _lock(app).acquire(timeout=0):
            pass
        start_in_background(app, "index", "--for-owner" if app.host else "--background")


def _lock(app: App) -> FileLock:
    return FileLock(app.home.work_folder() / "vault.lock")
