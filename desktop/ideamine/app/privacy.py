"""Decides what a model may be given: nothing of an excluded project or of a private note."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ideamine.app import projects as app_projects
from ideamine.app.context import App
from ideamine.base import projects
from ideamine.base.errors import IdeamineError
from ideamine.memory import entries, project_note, search, table
from ideamine.notes import access, catalog

if TYPE_CHECKING:
    from ideamine.memory.entries import Entry
    from ideamine.memory.model import Memory
    from ideamine.memory.replacements import Replacement
    from ideamine.search.searcher import Searcher

# How much of a note is read to find its front matter.
_FRONT_MATTER_CHARACTERS = 20_000


def excluded_folders(app: App) -> list[str]:
    """Returns the folders that the user has excluded from memory."""
    return [folder for folder in app.settings.get("memory_exclude").split("|") if folder]


def is_excluded(app: App, folder: str | None) -> bool:
    """Returns whether the folder, or its project or repository, is within an excluded folder."""
    if not folder:
        return False
    excluded = excluded_folders(app)
    if not excluded:
        return False
    # A worktree may lie outside its excluded repository.
    places = (folder, projects.project_of(folder), projects.repository_of(folder))
    return any(
        _normalize_path(place).is_relative_to(_normalize_path(root))
        for root in excluded
        for place in places
    )


def is_memory_excluded(app: App, memory: Memory) -> bool:
    """Returns whether the chat or saved context is from an excluded folder."""
    return is_excluded(app, memory.workspace) or is_excluded(app, memory.project)


def is_memory_on(app: App, folder: str | None) -> bool:
    """Returns whether memory is on for chats in this folder."""
    return app.settings.is_on("memory") and not is_excluded(app, folder)


def note_access(app: App, audience: access.Audience) -> access.Access:
    """Returns the notes that the audience may have. An excluded project's note is none of them."""
    if audience is access.Audience.USER or not excluded_folders(app):
        return app.notes.access(audience)
    with app.archive.read() as db:
        folders = entries.project_sizes(db)
    notes = [_project_note(app, folder) for folder in folders if is_excluded(app, folder)]
    return app.notes.access(audience, also_excluded=[str(note) for note in notes if note])


def allows_memory(app: App, audience: access.Audience, memory: Memory) -> bool:
    """Returns whether the audience may have this chat or saved context."""
    return audience is access.Audience.USER or not is_memory_excluded(app, memory)


def allowed_memories(
    app: App, audience: access.Audience, memories: Iterable[Memory]
) -> list[Memory]:
    """Returns the chats and saved contexts that the audience may have, in their order."""
    return [memory for memory in memories if allows_memory(app, audience, memory)]


def allowed_entries(
    app: App, audience: access.Audience, candidates: Iterable[Entry]
) -> list[Entry]:
    """Returns the entries that the audience may have, in their order."""
    candidates = list(candidates)
    if audience is access.Audience.USER:
        return candidates
    withheld_ids = set[str]()
    for project in {entry.project for entry in candidates if entry.project}:
        in_project = [entry for entry in candidates if entry.project == project]
        withheld_ids.update(entry.id for entry in _withheld_in_project(app, project, in_project))
    return [entry for entry in candidates if entry.id not in withheld_ids]


def allowed_replacements(
    app: App, audience: access.Audience, replacements: Sequence[Replacement]
) -> list[Replacement]:
    """Returns the replacements of entries that the audience may have."""
    with app.archive.read() as db:
        replaced = entries.by_ids(db, [replacement.id for replacement in replacements]).values()
    allowed_ids = {entry.id for entry in allowed_entries(app, audience, replaced)}
    return [replacement for replacement in replacements if replacement.id in allowed_ids]


def withheld_from_servers(app: App, searcher: Searcher) -> list[str]:
    """Returns the keys of the documents that an embedding server may not have, like any model."""
    if searcher is app.notes.searcher:
        return _withheld_notes(app)
    if searcher is app.memories.searcher:
        return _withheld_chats(app)
    return _withheld_entries(app)


def _withheld_in_project(app: App, project: str, candidates: list[Entry]) -> list[Entry]:
    """Returns those of one project's entries that a model may not have."""
    if is_excluded(app, project):
        return candidates
    # A project's note repeats these entries, so they must not give away what it may not.
    in_note = [
        entry for entry in candidates if entry.kind in project_note.HEADINGS and not entry.session
    ]
    if not in_note:
        return []
    note = _project_note(app, project)
    if not note:
        return []
    if _is_private(app, note):
        return in_note
    # A note that only lies in an excluded folder withholds just what the user typed into it.
    if _is_excluded_note(app, note):
        return [entry for entry in in_note if entry.source == "note"]
    return []


def _withheld_notes(app: App) -> list[str]:
    # A server is sent what the index holds, so the files themselves need not be read.
    to_a_model = note_access(app, access.Audience.MODEL)
    with app.recall_index.read() as db:
        indexed = catalog.privacy(db).items()
    return [path for path, note in indexed if note.is_private or to_a_model.is_excluded(path)]


def _withheld_chats(app: App) -> list[str]:
    if not excluded_folders(app):
        return []
    with app.archive.read() as db:
        withheld = [
            memory
            for memory in table.remembered(db)
            if not allows_memory(app, access.Audience.MODEL, memory)
        ]
    keys_from = app.memories.searcher.collection.keys_with_prefix
    with app.recall_index.read() as db:
        return [key for memory in withheld for key in keys_from(db, f"{memory.id}/")]


def _withheld_entries(app: App) -> list[str]:
    with app.archive.read() as db:
        all_entries = entries.ROWS.where(db)
    allowed = {entry.id for entry in allowed_entries(app, access.Audience.MODEL, all_entries)}
    return [search.entry_key(entry) for entry in all_entries if entry.id not in allowed]


def _project_note(app: App, project: str) -> Path | None:
    """Returns the file of the project's note, or None if it cannot be located."""
    with suppress(IdeamineError):
        return app_projects.note_path(app, project)
    return None


def _normalize_path(folder: str) -> Path:
    # An editor may store é as one code point where macOS has two.
    return Path(unicodedata.normalize("NFC", folder)).expanduser()


def _vault_path(app: App, file: Path) -> str | None:
    """Returns the file's path within the vault, or None if it is outside."""
    root = app.notes.folder().root
    if not file.is_relative_to(root):
        return None
    return file.relative_to(root).as_posix()


def _is_excluded_note(app: App, note: Path) -> bool:
    path = _vault_path(app, note)
    return path is not None and app.notes.access(access.Audience.MODEL).is_excluded(path)


def _is_private(app: App, note: Path) -> bool:
    """Returns whether the note's front matter marks it as private."""
    from ideamine.notes import front_matter  # Loads yaml, which a capture does not need.

    # The file is read, since a note in a repository is not indexed.
    with suppress(OSError), note.open(encoding="utf-8", errors="replace") as file:
        return front_matter.is_marked_private(file.read(_FRONT_MATTER_CHARACTERS))
    # Its drive may be unplugged, and then the index still knows.
    with app.recall_index.read() as db:
        indexed = catalog.privacy(db, [_vault_path(app, note) or ""])
    return any(record.is_private for record in indexed.values())
