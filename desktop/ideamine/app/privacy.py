"""Decides what a model may be given: nothing of an excluded project or of a private note."""

import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from ideamine.app.context import App
from ideamine.app.projects import note_path
from ideamine.base import projects
from ideamine.base.errors import IdeamineError
from ideamine.memory import entries, project_note, search, table
from ideamine.memory.entries import Entry
from ideamine.memory.model import Memory
from ideamine.memory.replacements import Replacement
from ideamine.notes import catalog
from ideamine.notes.access import Access, Audience
from ideamine.search.searcher import Searcher

_FRONT_MATTER_CHARACTERS = 20_000


def excluded_folders(app: App) -> list[str]:
    return [each for each in app.settings.get("memory_exclude").split("|") if each]


def is_excluded(app: App, folder: str | None) -> bool:
    if not (folder and (folders := excluded_folders(app))):
        return False
    places = (folder, projects.project_of(folder), projects.repository_of(folder))
    return any(
        _comparable(place).is_relative_to(_comparable(each)) for each in folders for place in places
    )


def _comparable(folder: str) -> Path:
    """An editor may store é in one part where macOS has two."""
    return Path(unicodedata.normalize("NFC", folder)).expanduser()


def is_of_an_excluded_place(app: App, memory: Memory) -> bool:
    return is_excluded(app, memory.workspace) or is_excluded(app, memory.project)


def is_memory_on(app: App, folder: str | None) -> bool:
    return app.settings.is_on("memory") and not is_excluded(app, folder)


def note_access(app: App, audience: Audience) -> Access:
    """Returns the notes that the audience may have. An excluded project's note is none of them."""
    if audience is Audience.USER or not excluded_folders(app):
        return app.notes.access(audience)
    with app.archive.read() as db:
        projects = entries.project_sizes(db)
    notes = [_note_of(app, each) for each in projects if is_excluded(app, each)]
    return app.notes.access(audience, also_excluded=[str(each) for each in notes if each])


def allows_memory(app: App, audience: Audience, memory: Memory) -> bool:
    """Returns whether the audience may have this chat or saved context."""
    return audience is Audience.USER or not is_of_an_excluded_place(app, memory)


def allowed_memories(app: App, audience: Audience, found: Iterable[Memory]) -> list[Memory]:
    """Returns the chats and saved contexts that the audience may have, in their order."""
    return [memory for memory in found if allows_memory(app, audience, memory)]


def allowed_entries(app: App, audience: Audience, found: Iterable[Entry]) -> list[Entry]:
    """Returns the entries that the audience may have, in their order.

    A project's note holds its entries, so they are withheld if that note is private. If it only
    lies in an excluded folder, those that the user typed into it are.
    """
    found = list(found)
    if audience is Audience.USER:
        return found
    withheld = set[str]()
    for project in {entry.project for entry in found if entry.project}:
        own = [entry for entry in found if entry.project == project]
        in_the_note = [e for e in own if e.kind in project_note.HEADINGS and not e.session]
        if is_excluded(app, project):
            withheld.update(entry.id for entry in own)
        elif in_the_note and (note := _note_of(app, project)):
            if _is_private(app, note):
                withheld.update(entry.id for entry in in_the_note)
            elif _is_excluded_note(app, note):
                withheld.update(entry.id for entry in in_the_note if entry.source == "note")
    return [entry for entry in found if entry.id not in withheld]


def allowed_replacements(
    app: App, audience: Audience, found: Sequence[Replacement]
) -> list[Replacement]:
    """Returns the replacements of entries that the audience may have."""
    with app.archive.read() as db:
        former = entries.by_ids(db, [each.id for each in found]).values()
    allowed = {entry.id for entry in allowed_entries(app, audience, former)}
    return [each for each in found if each.id in allowed]


def withheld_from_servers(app: App, searcher: Searcher) -> list[str]:
    """Returns the keys of the documents that an embedding server, a model too, may not have."""
    if searcher is app.notes.searcher:
        return _withheld_notes(app)
    if searcher is app.memories.searcher:
        return _withheld_chats(app)
    return _withheld_entries(app)


def _withheld_notes(app: App) -> list[str]:
    """A server is sent what the index holds, so the files need no look."""
    access = note_access(app, Audience.MODEL)
    with app.recall_index.read() as db:
        indexed = catalog.privacy(db).items()
    return [path for path, known in indexed if known.is_private or access.is_excluded(path)]


def _withheld_chats(app: App) -> list[str]:
    if not excluded_folders(app):
        return []
    with app.archive.read() as db:
        withheld = [m for m in table.remembered(db) if not allows_memory(app, Audience.MODEL, m)]
    keys_from = app.memories.searcher.collection.keys_from
    with app.recall_index.read() as db:
        return [key for memory in withheld for key in keys_from(db, f"{memory.id}/")]


def _withheld_entries(app: App) -> list[str]:
    with app.archive.read() as db:
        every = entries.ROWS.where(db)
    allowed = {entry.id for entry in allowed_entries(app, Audience.MODEL, every)}
    return [search.key_of(entry) for entry in every if entry.id not in allowed]


def _note_of(app: App, project: str) -> Path | None:
    with suppress(IdeamineError):
        return note_path(app, project)
    return None


def _path_in_the_vault(app: App, file: Path) -> str | None:
    root = app.notes.folder().root
    return file.relative_to(root).as_posix() if file.is_relative_to(root) else None


def _is_excluded_note(app: App, note: Path) -> bool:
    path = _path_in_the_vault(app, note)
    return path is not None and app.notes.access(Audience.MODEL).is_excluded(path)


def _is_private(app: App, note: Path) -> bool:
    """Reads the file, which may lie in a repository. If its drive is away, the index tells."""
    from ideamine.notes import front_matter

    with suppress(OSError), note.open(encoding="utf-8", errors="replace") as file:
        return front_matter.says_private(file.read(_FRONT_MATTER_CHARACTERS))
    with app.recall_index.read() as db:
        indexed = catalog.privacy(db, [_path_in_the_vault(app, note) or ""])
    return any(each.is_private for each in indexed.values())
