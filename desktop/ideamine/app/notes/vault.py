"""Operations that choose the vault and list its notes."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ideamine.app import indexing, privacy, retrieval
from ideamine.app.arguments import Limit, caller_path
from ideamine.app.context import App
from ideamine.app.notes import sharing
from ideamine.app.operation import Reply, operation
from ideamine.base.caller import Caller
from ideamine.base.clock import local_time
from ideamine.base.errors import InvalidInput
from ideamine.base.text import count
from ideamine.notes import catalog, obsidian
from ideamine.notes.access import audience_of


@dataclass(frozen=True, kw_only=True)
class Vault(Reply):
    path: str
    is_ours: bool
    is_away: bool
    notes: int
    unread: int
    unembedded: int
    problems: list[str]
    suggestions: list[str]
    """Obsidian's other vaults on this machine."""
    version: str
    """Changes with any note."""
    shared: list[str]
    """The folders that chats are cued from, besides ideamine/. `.` is the whole vault."""
    excluded: list[str]
    """The folders that reach no model."""
    folders: list[str]
    """The top folders, to choose shares from."""


@operation()
def vault(
    app: App,
    caller: Caller,
    *,
    path: str | None = None,
    share: Sequence[str] = (),
    unshare: Sequence[str] = (),
) -> Vault:
    """The vault and its index. `path` switches to another, or if empty to ours; nothing moves.

    Chats are cued from the folders in `share`, and no longer from those in `unshare`. `.` is all.
    """
    if path:
        path = _existing_folder(path, caller)
    previous = app.notes.folder()
    # The shares come first, so that the vault is not switched if one of them is refused.
    if share or unshare:
        chosen = previous if path is None else app.notes.folder_at(path)
        sharing.change(app, chosen, share=share, unshare=unshare)
    if path is not None:
        app.settings.set("vault", path)
        app.notes.folder().accept()

    status = indexing.when_current(app, lambda: _vault_status(app), needs_vectors=False)
    if previous == app.notes.folder() or not any(previous.root.glob("*")):
        return status
    argument = "--default" if previous.is_ours else "FOLDER"
    notice = (
        f"The notes in {previous.root} are no longer searched. "
        f"`ideamine vault {argument}` goes back."
    )
    return replace(status, message=f"{status.message}\n{notice}")


def _existing_folder(typed: str, caller: Caller) -> str:
    """Returns the absolute path of a folder that the user has named. Raises InvalidInput."""
    # Windows' "Copy as path" adds quotes.
    cleaned = typed.strip().strip("\"'")
    if not cleaned:
        raise InvalidInput("Give the folder that holds your notes.", field="path")
    for spelling in (typed, cleaned):
        path = os.path.abspath(caller_path(spelling, caller))
        if os.path.isdir(path):
            return path
    if os.path.exists(path):
        problem = f"{path} is not a folder but a file. Give the folder that holds it."
    else:
        problem = f"{path} is not a folder: there is nothing at that path."
    raise InvalidInput(problem, field="path")


def _vault_status(app: App) -> Vault:
    folder = app.notes.folder()
    unembedded, _ = app.notes.searcher.progress()
    with app.recall_index.read() as db:
        state = catalog.state(db)
        notes = catalog.note_count(db)
        problems = catalog.problems(db)
        version = app.notes.catalog.version(db)
        embedding_notice = app.embedder.problem() or app.notes.searcher.backlog_notice(db)

    lines = [f"{folder.root} · {count(notes, 'note')}", *indexing.vault_notices(app)]
    lines += sharing.status_lines(app)
    if state.ignored:
        lines.append(f"Obsidian's excluded files leave out {count(state.ignored, 'note')}.")
    if notes and embedding_notice:
        lines.append(embedding_notice)
    lines += [f"✗ {problem}" for problem in problems]
    suggestions = [path for path in obsidian.known_vaults() if path != str(folder.root)]
    if folder.is_ours and suggestions:
        lines += ["`ideamine vault PATH` switches to another. Obsidian has:", *suggestions]

    if app.embedder.problem():  # Without an embedder, no note is waiting for one.
        unembedded = 0
    return Vault(
        path=str(folder.root),
        is_ours=folder.is_ours,
        is_away=state.is_away,
        notes=notes,
        unread=state.unread,
        unembedded=unembedded,
        problems=problems,
        suggestions=suggestions,
        version=version,
        shared=["."] if folder.is_ours else app.notes.shares.folders(folder),
        excluded=sharing.excluded_folders(app),
        folders=sharing.top_folders(folder),
        message="\n".join(lines),
    )


@dataclass(frozen=True, kw_only=True)
class NoteListing(Reply):
    notes: list[catalog.IndexedNote]
    total: int
    """How many there are without the limit."""
    folders: list[str]


@operation()
def list_notes(
    app: App, caller: Caller, *, folder: str | None = None, limit: Limit = 50
) -> NoteListing:
    """The notes that were edited last."""

    def work() -> NoteListing:
        access = privacy.note_access(app, audience_of(caller))
        prefix = retrieval.folder_prefix(app, folder, access)
        withheld = access.withheld()
        # Enough to fill the limit even if all the withheld notes are among them. -1 is all.
        rows = limit + len(withheld) if limit else -1
        with app.recall_index.read() as db:
            latest = catalog.latest(db, prefix, rows)
            total = catalog.count_in(db, prefix, without=withheld)
            folders = sorted(catalog.folders(db, without=withheld))
        notes = [note for note in latest if note.path not in withheld][: limit or None]
        lines = [f"{local_time(note.modified)}  {note.path}" for note in notes]
        if len(notes) < total:
            lines.append(f"The latest {len(notes):,} of {total:,} notes. A limit of 0 lists all.")
        lines += indexing.vault_notices(app)
        message = "\n".join(lines) or "No notes. `ideamine notes add TEXT` writes one."
        return NoteListing(notes=notes, total=total, folders=folders, message=message)

    return indexing.when_current(app, work, needs_vectors=False)
