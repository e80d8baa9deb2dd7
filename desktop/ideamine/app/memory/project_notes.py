"""Keeps each project's note and its entries the same, whichever of the two has changed."""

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
_BEHIND = "behind"
"""In place of a signature, so that it matches no file's."""


def files_in_the_vault(app: App) -> list[Path]:
    """Every project's note there, with the copies that a passport has left beside them."""
    return list((app.notes.folder().root / NOTES_FOLDER).glob("*.md"))


def reindex(app: App) -> None:
    """Has the index drop what was just taken out of the notes."""
    if files := files_in_the_vault(app):
        indexing.refresh_notes(app, [NOTES_FOLDER + file.name for file in files])


def follow_edits(app: App, project: str | None = None) -> None:
    """Of one project, or of every one that has a note. Cheap when there are none."""
    with app.archive.read() as db:
        known = {each.project: (each.path, each.signature) for each in LAST_SEEN.each(db)}
    for each in [project] if project else known:
        path, mark = known.get(each) or (str(note_in_repository(each)), "")
        if signature(Path(path)) != mark or (
            note_in_repository(each).exists() and not path.startswith(each)
        ):
            reconcile(app, each)


def reconcile(app: App, project: str | None) -> str | None:
    """Gives what is wrong with the note, as the status does. The entries are safe all the same."""
    if not project:
        return None
    try:
        app.home.create()
        with FileLock(app.home.state / "project-notes.lock"):
            _reconcile(app, project, note_path(app, project))
        return None
    except (IdeamineError, OSError, UnicodeDecodeError) as error:
        cause = "it is not UTF-8 text; save it as that." if isinstance(error, ValueError) else error
        problem = f"The note of {project} was left as it is: {cause}"
        activity.record(app.home, "error", problem)
        _try_again_later(app, project)
        return problem


def _reconcile(app: App, project: str, path: Path) -> None:
    if path != note_in_repository(project):
        indexing.require_vault(app)
    mark = signature(path)
    if mark and path.stat().st_size > NOTE_BYTES:
        raise Conflict("it is larger than 5 MiB.")
    written = read_for_editing(path) if mark else ""
    text = written.removeprefix(_BYTE_ORDER_MARK)
    if project_note.has_a_conflict(text):
        raise Conflict("it has a merge conflict.")
    with app.archive.read() as db:
        left = LAST_SEEN.get(db, project=project)
        own = {entry.id: entry for entry in entries.of_project(db, project)}
        listed = _with_ids(db, project, project_note.items(text))
    # A note that is missing, empty or somewhere else says nothing of what was in the last.
    before = left.lines if left and left.path == str(path) and text.strip() else {}
    # An item that has moved under another item, or a heading that is not ours, is still there.
    elsewhere = project_note.anchors_in(text) - {item.anchor for item, _ in listed}
    strayed = elsewhere | {id_for(project, anchor)[:8] for anchor in elsewhere}
    if edits := _edits(project, own, listed, before, strayed, app.clock()):
        with app.archive.write() as db:
            entries.store(db, *edits)
        app.needs_embedding.set()
    live = [
        each
        for each in (own | {entry.id: entry for entry in edits}).values()
        if each.is_live and each.kind in project_note.HEADINGS and each.id not in strayed
    ]
    if not (live or mark):
        return
    after = project_note.updated(
        text if text.strip() else project_note.empty(project_name(project)), listed, live
    )
    if after != text:
        if signature(path) != mark:  # The user has saved it again, and the next look sees that.
            _try_again_later(app, project)
            return
        if path != note_in_repository(project):
            app.notes.folder().require()
        write_file(path, written.removesuffix(text) + after)
        mark = signature(path)
        with app.archive.read() as db:
            listed = _with_ids(db, project, project_note.items(after))
    lines = {each: before[each] for each in strayed if each in before}
    lines |= {entry_id: item.content for item, entry_id in listed if not item.is_struck}
    if (state := LastSeen(project, str(path), mark, lines)) != left:
        with app.archive.write() as db:
            LAST_SEEN.put(db, state)


def _try_again_later(app: App, project: str) -> None:
    """Has `follow_edits` take the note for changed, so that it gets the entries that it missed."""
    with suppress(StorageFailure), app.archive.write() as db:
        left = LAST_SEEN.get(db, project=project)
        if left is None and entries.of_project(db, project):
            left = LastSeen(project, "", "", {})
        if left and left.signature != _BEHIND:
            LAST_SEEN.put(db, replace(left, signature=_BEHIND))


def _with_ids(db: Connection, project: str, items: list[Item]) -> list[tuple[Item, str]]:
    """Each item with the id of its entry, which is a new one for an item that was just typed."""
    named = entries.by_ids(db, [item.anchor or "" for item in items])
    anchors = {item.anchor for item in items}
    found: dict[str, Item] = {}
    for item in items:
        entry_id = item.anchor
        # Another project may have that id, such as a second clone of this one.
        is_anothers = entry_id in named and named[entry_id].project != project
        if entry_id and (is_anothers or not re.fullmatch("[0-9a-f]{6,}", entry_id)):
            entry_id = id_for(project, entry_id)[:8]
        if not entry_id or entry_id in found:
            entry_id = id_for(project, item.content)[:8]
            while entry_id in found or entry_id in anchors:
                entry_id = id_for(project, entry_id, "again")[:8]
        found[entry_id] = item
    return [(item, entry_id) for entry_id, item in found.items()]


def _edits(
    project: str,
    own: dict[str, Entry],
    listed: list[tuple[Item, str]],
    before: dict[str, str],
    strayed: set[str],
    now: str,
) -> list[Entry]:
    """The entries as the note now has them, where it differs from how we left it."""
    holding = {entry_id: item for item, entry_id in listed if not item.is_struck}
    edits = []
    for entry_id, item in holding.items():
        if item.anchor and before.get(entry_id) == item.content:
            continue
        entry = own.get(entry_id) or Entry(
            id=entry_id,
            kind=item.kind,
            text="",
            project=project,
            source="note",
            created=now,
            updated=now,
        )
        if not project_note.says_the_same(item, entry):
            entry = replace(entry, kind=item.kind, text=item.text, detail=item.detail)
            edits.append(replace(entry, source="note", state="active", updated=now))
        # An item that comes back, as with another branch, holds again unless it was replaced.
        elif (entry.state == "retracted" and before) or not (entry.is_live or item.anchor):
            edits.append(replace(entry, state="active", updated=now))
    gone = before.keys() - holding.keys() - strayed
    deleted = (own[each] for each in gone if each in own and own[each].is_live)
    return [*edits, *(replace(entry, state="retracted", updated=now) for entry in deleted)]
