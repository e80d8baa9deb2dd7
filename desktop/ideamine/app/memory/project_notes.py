"""Keeps each project's note and its entries the same, whichever of the two has changed.

It is a three-way merge. The note as it was last seen shows what the user has edited; that goes
into the entries, and then the note is written from them.
"""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from sqlite3 import Connection

from filelock import FileLock

from ideamine.app import indexing
from ideamine.app.context import App
from ideamine.app.projects import NOTES_FOLDER, note_in_repository, note_path
from ideamine.base import activity
from ideamine.base.errors import Conflict, IdeamineError, StorageFailure
from ideamine.base.files import read_for_editing, signature, write_file
from ideamine.base.limits import NOTE_BYTES
from ideamine.base.projects import project_name
from ideamine.memory import entries, project_note
from ideamine.memory.entries import Entry
from ideamine.memory.model import id_for
from ideamine.memory.project_note import LAST_SEEN, Item, LastSeen

_BYTE_ORDER_MARK = "\ufeff"
# Stored in place of a signature. It matches no file's, so the note is looked at again.
_OUT_OF_DATE = "behind"

_ItemsWithIds = list[tuple[Item, str]]


def follow_edits(app: App, project: str | None = None) -> None:
    """Reconciles one project's note, or every known one, if its file has changed.

    An unchanged note is not read.
    """
    with app.archive.read() as db:
        last_seen = {note.project: (note.path, note.signature) for note in LAST_SEEN.each(db)}
    projects = [project] if project else list(last_seen)
    for folder in projects:
        shared = note_in_repository(folder)
        path, last_signature = last_seen.get(folder) or (str(shared), "")
        has_changed = signature(Path(path)) != last_signature
        # A note may also have appeared in the repository, as with a teammate's commit.
        if has_changed or (shared.exists() and not path.startswith(folder)):
            reconcile(app, folder)


def reconcile(app: App, project: str | None) -> str | None:
    """Merges a project's note and its entries. Returns what is wrong with the note, if anything.

    A problem is also logged for the status. The entries are safe all the same.
    """
    if not project:
        return None
    try:
        app.home.create()
        with FileLock(app.home.state / "project-notes.lock"):
            _reconcile(app, project, note_path(app, project))
        return None
    except (IdeamineError, OSError, UnicodeDecodeError) as error:
        cause = str(error)
        if isinstance(error, ValueError):
            cause = "it is not UTF-8 text; save it as that."
        problem = f"The note of {project} was left as it is: {cause}"
        activity.record(app.home, "error", problem)
        _retry_later(app, project)
        return problem


def files_in_the_vault(app: App) -> list[Path]:
    """Returns the projects' notes in the vault, with the copies that a passport has left there."""
    return list((app.notes.folder().root / NOTES_FOLDER).glob("*.md"))


def reindex(app: App) -> None:
    """Indexes the projects' notes again, so that no search finds what was just taken out."""
    if files := files_in_the_vault(app):
        indexing.refresh_notes(app, [NOTES_FOLDER + file.name for file in files])


def _reconcile(app: App, project: str, path: Path) -> None:
    is_in_the_vault = path != note_in_repository(project)
    if is_in_the_vault:
        indexing.require_vault(app)
    file_signature = signature(path)  # Empty if there is no file.
    byte_order_mark, text = _read_note(path) if file_signature else ("", "")
    with app.archive.read() as db:
        last_seen = LAST_SEEN.get(db, project=project)
        stored = {entry.id: entry for entry in entries.of_project(db, project)}
        listed = _assign_ids(db, project, project_note.items(text))

    # From the note to the entries. A note that is missing, empty or in a new place says nothing
    # of what was in the last one, and so deletes nothing.
    baseline = {}
    if last_seen and last_seen.path == str(path) and text.strip():
        baseline = last_seen.lines
    displaced = _displaced_ids(project, text, listed)
    edits = _find_edits(project, stored, listed, baseline, displaced, app.clock())
    if edits:
        with app.archive.write() as db:
            entries.store(db, *edits)
        app.needs_embedding.set()
        stored |= {entry.id: entry for entry in edits}

    # From the entries to the note.
    shown = [
        entry
        for entry in stored.values()
        if entry.is_live and entry.kind in project_note.HEADINGS and entry.id not in displaced
    ]
    if not (shown or file_signature):
        return
    start = text if text.strip() else project_note.new_note(project_name(project))
    new_text = project_note.update_note(start, listed, shown)
    if new_text != text:
        if signature(path) != file_signature:  # The user has saved it again meanwhile.
            _retry_later(app, project)
            return
        if is_in_the_vault:
            app.notes.folder().require()
        write_file(path, byte_order_mark + new_text)
        file_signature = signature(path)
        with app.archive.read() as db:
            listed = _assign_ids(db, project, project_note.items(new_text))

    # The baseline for the next merge.
    lines = {entry_id: baseline[entry_id] for entry_id in displaced if entry_id in baseline}
    lines |= {entry_id: item.content for item, entry_id in listed if not item.is_struck}
    seen = LastSeen(project, str(path), file_signature, lines)
    if seen != last_seen:
        with app.archive.write() as db:
            LAST_SEEN.put(db, seen)


def _read_note(path: Path) -> tuple[str, str]:
    """Returns a note's byte order mark, if it has one, and its text."""
    if path.stat().st_size > NOTE_BYTES:
        raise Conflict("it is larger than 5 MiB.")
    content = read_for_editing(path)
    text = content.removeprefix(_BYTE_ORDER_MARK)
    if project_note.has_merge_conflict(text):
        raise Conflict("it has a merge conflict.")
    return content.removesuffix(text), text


def _retry_later(app: App, project: str) -> None:
    """Has `follow_edits` take the note for changed, so that it gets the entries that it missed."""
    with suppress(StorageFailure), app.archive.write() as db:
        last_seen = LAST_SEEN.get(db, project=project)
        if last_seen is None and entries.of_project(db, project):
            last_seen = LastSeen(project, "", "", {})
        if last_seen and last_seen.signature != _OUT_OF_DATE:
            LAST_SEEN.put(db, replace(last_seen, signature=_OUT_OF_DATE))


def _assign_ids(db: Connection, project: str, items: list[Item]) -> _ItemsWithIds:
    """Pairs each item with the id of its entry, which is a new one for an item just typed."""
    anchored = entries.by_ids(db, [item.anchor or "" for item in items])
    anchors = {item.anchor for item in items}
    items_by_id: dict[str, Item] = {}
    for item in items:
        entry_id = item.anchor
        # An anchor cannot be the id if the user chose it, or if another project has that id, as a
        # second clone of this one does.
        is_taken = entry_id in anchored and anchored[entry_id].project != project
        if entry_id and (is_taken or not re.fullmatch("[0-9a-f]{6,}", entry_id)):
            entry_id = id_for(project, entry_id)[:8]
        # An item with no anchor, or with a copy of another's, gets its id from its words.
        if not entry_id or entry_id in items_by_id:
            entry_id = id_for(project, item.content)[:8]
            while entry_id in items_by_id or entry_id in anchors:
                entry_id = id_for(project, entry_id, "again")[:8]
        items_by_id[entry_id] = item
    return [(item, entry_id) for entry_id, item in items_by_id.items()]


def _displaced_ids(project: str, text: str, listed: _ItemsWithIds) -> set[str]:
    """Returns the ids of the items that were moved under another item, or a heading not ours.

    They are still in the note, so they are neither retracted nor added again.
    """
    anchors = project_note.anchors_in(text) - {item.anchor for item, _ in listed}
    return anchors | {id_for(project, anchor)[:8] for anchor in anchors}


def _find_edits(
    project: str,
    stored: dict[str, Entry],
    listed: _ItemsWithIds,
    baseline: dict[str, str],
    displaced: set[str],
    now: str,
) -> list[Entry]:
    """Returns the entries that the user has added, reworded, restored or deleted in the note."""
    present = {entry_id: item for item, entry_id in listed if not item.is_struck}
    edits = []
    for entry_id, item in present.items():
        if item.anchor and baseline.get(entry_id) == item.content:
            continue
        entry = stored.get(entry_id) or Entry(
            id=entry_id,
            kind=item.kind,
            text="",
            project=project,
            source="note",
            created=now,
            updated=now,
        )
        if not project_note.has_same_words(item, entry):
            entry = replace(entry, kind=item.kind, text=item.text, detail=item.detail)
            edits.append(replace(entry, source="note", state="active", updated=now))
            continue
        # An item that comes back, as with another branch, applies again unless it was replaced.
        # One that the user has typed again always does.
        has_come_back = entry.state == "retracted" and baseline
        is_typed_again = not entry.is_live and not item.anchor
        if has_come_back or is_typed_again:
            edits.append(replace(entry, state="active", updated=now))
    for entry_id in baseline.keys() - present.keys() - displaced:
        if entry_id in stored and stored[entry_id].is_live:
            edits.append(replace(stored[entry_id], state="retracted", updated=now))
    return edits
