"""Operations that choose the vault, and list, write and read its notes."""

import base64
import json
import math
import os
import posixpath
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from ideamine.app import indexing, privacy, retrieval
from ideamine.app.arguments import Limit
from ideamine.app.context import App
from ideamine.app.notes import sharing
from ideamine.app.operation import Reply, operation
from ideamine.base.caller import Caller
from ideamine.base.clock import local_day, local_time
from ideamine.base.errors import InvalidInput, NotFound, StorageFailure
from ideamine.base.inert_markdown import inert
from ideamine.base.limits import IMAGE_BYTES
from ideamine.base.secrets import masked
from ideamine.base.text import count
from ideamine.notes import catalog, edges, names, obsidian
from ideamine.notes.access import Audience, audience_of
from ideamine.notes.folder import Folder, Unreadable, file_name
from ideamine.notes.search import WITHHELD_NOTE
from ideamine.notes.tree import Node

# Most commands load this module to find their operation, and parse no note. So the modules that
# need yaml or the Markdown parser are imported in the functions that use them.

# A note is read in parts of this size, since five megabytes would flood a model's context.
_PART_CHARACTERS = 20_000
# How many of its first words name a note that has no title.
_TITLE_WORDS = 10
# A longer note is shown as plain text, and is not parsed.
_MAX_FORMATTED_CHARACTERS = 300_000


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
        path = os.path.abspath(os.path.join(caller.folder or "", os.path.expanduser(path)))
        if not os.path.isdir(path):
            raise InvalidInput(f"{path} is not a folder. Give one that holds Markdown notes.")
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
            folders = sorted(catalog.folders(db, without=withheld))
        notes = [note for note in latest if note.path not in withheld][: limit or None]
        lines = [f"{local_time(note.modified)}  {note.path}" for note in notes]
        message = "\n".join(lines) or "No notes. `ideamine notes add TEXT` writes one."
        return NoteListing(notes=notes, folders=folders, message=message)

    return indexing.when_current(app, work, needs_vectors=False)


@dataclass(frozen=True, kw_only=True)
class SavedNote(Reply):
    path: str


@operation()
def add_note(
    app: App, caller: Caller, *, text: str, folder: str | None = None, title: str | None = None
) -> SavedNote:
    """Write a note, in Inbox unless `folder` is given. With no title, its first words name it."""
    from ideamine.notes import (
        front_matter,
        parsing,  # Slow to load; see above.
    )

    text = _clean_text(text, caller)
    title = " ".join(masked(title or "").split())
    properties, body = front_matter.split(text)

    own_titles = properties.values("title")
    if title:
        name = title
    elif own_titles:
        name = own_titles[0]
    else:
        first_line = body.strip().partition("\n")[0].lstrip("#>-* ")
        name = " ".join(parsing.plain_text(first_line).split()[:_TITLE_WORDS])

    # Below a header of ours, front matter that does not parse would no longer say private.
    if not properties.raw and not front_matter.is_marked_private(text):
        header = [f"date: {local_day(app.clock())}"]
        if title and file_name(title) != title:  # The file's name cannot hold all of it.
            header.append(f"title: {json.dumps(title, ensure_ascii=False)}")
        text = "\n".join(["---", *header, "---", text])

    indexing.require_vault(app)
    path = app.notes.folder().create(folder or "Inbox", name, f"{text}\n")
    return _index_saved_note(app, path)


@operation()
def journal(app: App, caller: Caller, *, text: str, heading: str | None = None) -> SavedNote:
    """Add to today's page of the journal."""
    day, time = local_time(app.clock()).split()
    path = f"Journal/{day}.md"
    folder = app.notes.folder()
    heading = " ".join([time, *masked(heading or "").split()])
    entry = f"## {heading}\n\n{_clean_text(text, caller)}\n"
    indexing.require_vault(app)
    existing = _read_text(app, path) if folder.locate(path).exists() else ""
    if existing.endswith(entry):  # A request may come twice.
        return SavedNote(path=path, message=f"That is already the last entry of {path}")
    if existing:
        entry = f"\n{entry}"
    folder.append(path, entry)
    return _index_saved_note(app, path)


def _clean_text(text: str, caller: Caller) -> str:
    """Returns a note's text as it is to be stored. Raises InvalidInput if it is empty."""
    text = text.replace("\r\n", "\n").replace("\0", "").strip()
    if not text:
        raise InvalidInput("Give the text of the note.")
    if caller.source == "mcp":  # What a model writes must not load or run anything in an editor.
        return inert(text)
    return text


def _index_saved_note(app: App, path: str) -> SavedNote:
    """Indexes a note that has just been written, and returns the reply for it."""
    message = f"Saved {path}"
    with suppress(StorageFailure):  # The note is saved, even if the index fails.
        indexing.refresh_notes(app, [path])
        if _is_ignored(app, path):
            message += "\nObsidian's excluded files cover it, so no search finds it."
    return SavedNote(path=path, message=message)


def _is_ignored(app: App, path: str) -> bool:
    """Returns whether Obsidian's excluded files cover a path."""
    with app.recall_index.read() as db:
        state = catalog.state(db)
    filters, _ = catalog.current_filters(app.notes.folder(), state)
    return filters.hides(path)


@dataclass(frozen=True, kw_only=True)
class NoteContent(Reply):
    path: str
    title: str
    date: str
    text: str
    superseded_by: str | None
    tree: list[Node | str] = field(default_factory=list)


@operation()
def read_note(
    app: App, caller: Caller, *, note: str, part: Limit = 0, formatted: bool = False
) -> NoteContent:
    """A note by its path or name. The message has all of it, or a `part` of 20,000 characters."""
    audience = audience_of(caller)
    path = _find_note(app, note, audience)
    text = _read_text(app, path)
    with app.recall_index.read() as db:
        entry = catalog.entries(db, [path]).get(path)
        successor = edges.successors(db, [path]).get(path)
    if successor and not privacy.note_access(app, audience).allows(successor):
        successor = WITHHELD_NOTE
    if audience is not Audience.USER:
        # Before it is cut into parts, since half of a key cannot be recognised.
        text = masked(_without_hidden_text(text))

    if formatted:
        # A page shows it, which does not count as a recall.
        tree = _note_tree(app, path, text)
        message = ""
    else:
        retrieval.strengthen(app, caller, [path])
        tree = []
        message = _format_note(text, part, successor)
    return NoteContent(
        path=path,
        title=entry.title if entry else PurePosixPath(path).stem,
        date=entry.day if entry else "",
        text=text,
        superseded_by=successor,
        tree=tree,
        message=message,
    )


def _find_note(app: App, name: str, audience: Audience) -> str:
    """Returns a note's path. Only the user can name one that Obsidian's filters hide."""
    if audience is Audience.USER:
        with suppress(StorageFailure):  # The look-up below rebuilds a damaged index.
            path = _find_ignored_note(app, name)
            if path:
                return path
    return retrieval.resolve_note(app, name, audience, by_description=False)


def _find_ignored_note(app: App, name: str) -> str | None:
    """Returns the path of a note that is not indexed, because Obsidian's filters hide it."""
    name = name.removeprefix(f"{app.notes.folder().root.as_posix()}/")
    for path in (name, f"{name}.md"):
        if app.notes.folder().signature(path) and _is_ignored(app, path):
            return path
    return None


def _read_text(app: App, path: str) -> str:
    app.notes.folder().require()
    try:
        return app.notes.folder().read(path)
    except Unreadable as cause:
        raise InvalidInput(f"{path} {cause}.") from None


def _without_hidden_text(text: str) -> str:
    """Returns a note with its front matter, but without the comments in its body."""
    from ideamine.notes import (
        front_matter,
        visible_text,  # Slow to load; see above.
    )

    _, body = front_matter.split(text)
    return text.removesuffix(body) + visible_text.visible(body)


def _note_tree(app: App, path: str, text: str) -> list[Node | str]:
    """Returns a note's body as the tree that a page shows, with its links resolved."""
    from ideamine.notes import (
        front_matter,
        reader,  # Slow to load; see above.
    )

    _, body = front_matter.split(text)
    if len(body) > _MAX_FORMATTED_CHARACTERS:
        return [Node("pre", [body])]
    with app.recall_index.read() as db:

        def resolve(target: str) -> str | None:
            if not target:  # `[[#Heading]]` links to the note itself.
                return path
            return names.resolve(db, target, path)

        return reader.to_tree(body, resolve)


def _format_note(text: str, part: int, successor: str | None) -> str:
    """Returns the message for a whole note, or for one part of it. Parts count from 1."""
    parts = math.ceil(len(text) / _PART_CHARACTERS)
    if part:
        text = text[(part - 1) * _PART_CHARACTERS : part * _PART_CHARACTERS]
    text = text.rstrip("\n")
    lines = []
    if successor:
        lines.append(f"[Superseded by {successor}]")
    if text:
        lines.append(text)
    if part and parts > 1:
        lines.append(f"[Part {part} of {parts}]")
    return "\n".join(lines)


@dataclass(frozen=True, kw_only=True)
class Image(Reply):
    url: str
    """A data URL."""


@operation(uses_archive=False, internal=True)
def note_image(app: App, caller: Caller, *, note: str, image: str) -> Image:
    """An image of the vault, as a note names it."""
    from ideamine.notes.reader import IMAGE_TYPES  # Slow to load; see above.

    folder = app.notes.folder()
    media_type = IMAGE_TYPES.get(PurePosixPath(image).suffix.lower())
    path = _find_image(folder, note, image)
    if media_type and path:
        file = folder.locate(path)
        if file.stat().st_size <= IMAGE_BYTES:
            encoded = base64.b64encode(file.read_bytes()).decode()
            return Image(url=f"data:{media_type};base64,{encoded}")
    raise NotFound(f"The vault has no image {image!r} of up to 20 MiB.")


def _find_image(folder: Folder, note: str, image: str) -> str | None:
    """Returns an image's path: relative to the note, or else anywhere by its name."""
    beside_note = posixpath.normpath(posixpath.join(posixpath.dirname(note), image)).lstrip("/")
    if (folder.root / beside_note).is_file():
        return beside_note
    name = names.base_name(image)
    candidates = [
        (path, names.FILE_NAME) for path, _ in folder.files({}) if names.base_name(path) == name
    ]
    return names.best_match(image, note, candidates)
