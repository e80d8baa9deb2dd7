"""Choosing the vault, and reading and writing its notes."""

import base64
import json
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

# A model's context is no place for five megabytes.
_PART_CHARACTERS = 20_000
_TITLE_WORDS = 10
_LONGEST_FORMATTED = 300_000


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
    """Those at the top, to choose shares from."""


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
    former = app.notes.folder()
    if share or unshare:
        chosen = former if path is None else app.notes.folder_at(path)
        sharing.change(app, chosen, share=share, unshare=unshare)
    if path is not None:
        app.settings.set("vault", path)
        app.notes.folder().accept()
    described = indexing.when_current(app, lambda: _described(app), needs_vectors=False)
    if former == app.notes.folder() or not any(former.root.glob("*")):
        return described
    back = "--default" if former.is_ours else "FOLDER"
    left = f"The notes in {former.root} are no longer searched. `ideamine vault {back}` goes back."
    return replace(described, message=f"{described.message}\n{left}")


def _described(app: App) -> Vault:
    folder, (unembedded, _) = app.notes.folder(), app.notes.searcher.progress()
    with app.recall_index.read() as db:
        state, notes, problems = catalog.state(db), catalog.size(db), catalog.problems(db)
        version = app.notes.catalog.version(db)
        waiting = app.embedder.problem() or app.notes.searcher.backlog_notice(db)
    lines = [f"{folder.root} · {count(notes, 'note')}", *indexing.vault_notices(app)]
    lines += sharing.described(app)
    if state.ignored:
        lines.append(f"Obsidian's excluded files leave out {count(state.ignored, 'note')}.")
    lines += [*([waiting] if notes and waiting else []), *(f"✗ {each}" for each in problems)]
    suggestions = [each for each in obsidian.known_vaults() if each != str(folder.root)]
    if folder.is_ours and suggestions:
        lines += ["`ideamine vault PATH` switches to another. Obsidian has:", *suggestions]
    return Vault(
        path=str(folder.root),
        is_ours=folder.is_ours,
        is_away=state.is_away,
        notes=notes,
        unread=state.unread,
        unembedded=0 if app.embedder.problem() else unembedded,
        problems=problems,
        suggestions=suggestions,
        version=version,
        shared=_shares_of(app, folder),
        excluded=sharing.excluded_folders(app),
        folders=sharing.top_folders(folder),
        message="\n".join(lines),
    )


def _shares_of(app: App, folder: Folder) -> list[str]:
    return ["."] if folder.is_ours else app.notes.shares.of(folder)


@dataclass(frozen=True, kw_only=True)
class NoteListing(Reply):
    notes: list[catalog.Entry]
    folders: list[str]


@operation()
def list_notes(
    app: App, caller: Caller, *, folder: str | None = None, limit: Limit = 50
) -> NoteListing:
    """The notes that were edited last."""

    def work() -> NoteListing:
        access = privacy.note_access(app, audience_of(caller))
        prefix, withheld = retrieval.prefix_of(app, folder, access), access.withheld()
        with app.recall_index.read() as db:
            latest = catalog.latest(db, prefix, limit + len(withheld) if limit else -1)
            notes = [each for each in latest if each.path not in withheld][: limit or None]
            lines = [f"{local_time(each.modified)}  {each.path}" for each in notes]
            message = "\n".join(lines) or "No notes. `ideamine notes add TEXT` writes one."
            return NoteListing(
                notes=notes, folders=sorted(catalog.folders(db, without=withheld)), message=message
            )

    return indexing.when_current(app, work, needs_vectors=False)


@dataclass(frozen=True, kw_only=True)
class Written(Reply):
    path: str


@operation()
def add_note(
    app: App, caller: Caller, *, text: str, folder: str | None = None, title: str | None = None
) -> Written:
    """A new note, in Inbox unless `folder` says otherwise. Its first words name it."""
    from ideamine.notes import front_matter, parsing

    text, title = _as_written(text, caller), " ".join(masked(title or "").split())
    properties, body = front_matter.split(text)
    opening = parsing.plain(body.strip().partition("\n")[0].lstrip("#>-* ")).split()
    name = next(
        filter(None, [title, *properties.values("title")]), " ".join(opening[:_TITLE_WORDS])
    )
    header = [f"date: {local_day(app.clock())}"]
    header += (
        [f"title: {json.dumps(title, ensure_ascii=False)}"]
        if title and file_name(title) != title
        else []
    )
    # Below a header of ours, front matter that does not parse would no longer say private.
    if properties.written or front_matter.says_private(text):
        dated = text
    else:
        dated = "\n".join(["---", *header, "---", text])
    indexing.require_vault(app)
    return _saved(app, app.notes.folder().create(folder or "Inbox", name, f"{dated}\n"))


@operation()
def journal(app: App, caller: Caller, *, text: str, heading: str | None = None) -> Written:
    """Add to today's page of the journal."""
    day, time = local_time(app.clock()).split()
    path, folder = f"Journal/{day}.md", app.notes.folder()
    named = " ".join([time, *masked(heading or "").split()])
    entry = f"## {named}\n\n{_as_written(text, caller)}\n"
    indexing.require_vault(app)
    before = _text_of(app, path) if folder.locate(path).exists() else ""
    if before.endswith(entry):  # A request may come twice.
        return Written(path=path, message=f"That is already the last entry of {path}")
    folder.append(path, f"\n{entry}" if before else entry)
    return _saved(app, path)


def _as_written(text: str, caller: Caller) -> str:
    if not (text := text.replace("\r\n", "\n").replace("\0", "").strip()):
        raise InvalidInput("Give the text of the note.")
    return inert(text) if caller.source == "mcp" else text


def _saved(app: App, path: str) -> Written:
    with suppress(StorageFailure):
        indexing.refresh_notes(app, [path])
        if _is_ignored(app, path):
            remark = "Obsidian's excluded files cover it, so no search finds it."
            return Written(path=path, message=f"Saved {path}\n{remark}")
    return Written(path=path, message=f"Saved {path}")


def _is_ignored(app: App, path: str) -> bool:
    with app.recall_index.read() as db:
        known = catalog.state(db)
    filters, _ = catalog.current_filters(app.notes.folder(), known)
    return filters.hides(path)


@dataclass(frozen=True, kw_only=True)
class Opened(Reply):
    path: str
    title: str
    date: str
    text: str
    superseded_by: str | None
    tree: list[Node | str] = field(default_factory=list)


@operation()
def read_note(
    app: App, caller: Caller, *, note: str, part: Limit = 0, formatted: bool = False
) -> Opened:
    """A note by its path or name. The message has all of it, or a `part` of 20,000 characters."""
    audience = audience_of(caller)
    path = None
    if audience is Audience.USER:
        with suppress(StorageFailure):  # The look-up below rebuilds a damaged index.
            path = _ignored_note(app, note)
    path = path or retrieval.note_called(app, note, audience, by_description=False)
    text = _text_of(app, path)
    with app.recall_index.read() as db:
        entry = catalog.entries(db, [path]).get(path)
        successor = edges.successors(db, [path]).get(path)
    if successor and not privacy.note_access(app, audience).allows(successor):
        successor = WITHHELD_NOTE
    if audience is not Audience.USER:
        # Before it is cut into parts, since half of a key cannot be recognised.
        text = masked(_as_a_reader_sees_it(text))
    if not formatted:
        retrieval.strengthen(app, caller, [path])
    parts = -(-len(text) // _PART_CHARACTERS)
    shown = text[(part - 1) * _PART_CHARACTERS : part * _PART_CHARACTERS] if part else text
    lines = [successor and f"[Superseded by {successor}]", shown.rstrip("\n")]
    lines += [f"[Part {part} of {parts}]" if part and parts > 1 else None]
    return Opened(
        path=path,
        title=entry.title if entry else PurePosixPath(path).stem,
        date=entry.day if entry else "",
        text=text,
        superseded_by=successor,
        tree=_tree_of(app, path, text) if formatted else [],
        message="" if formatted else "\n".join(filter(None, lines)),
    )


def _ignored_note(app: App, typed: str) -> str | None:
    """Returns the path of a note that is not indexed, because Obsidian's filters hide it."""
    typed = typed.removeprefix(f"{app.notes.folder().root.as_posix()}/")
    for path in (typed, f"{typed}.md"):
        if app.notes.folder().signature(path) and _is_ignored(app, path):
            return path
    return None


def _as_a_reader_sees_it(text: str) -> str:
    from ideamine.notes import front_matter
    from ideamine.notes.visible_text import visible

    body = front_matter.split(text)[1]
    return text.removesuffix(body) + visible(body)


def _tree_of(app: App, path: str, text: str) -> list[Node | str]:
    from ideamine.notes import front_matter, reader

    body = front_matter.split(text)[1]
    if len(body) > _LONGEST_FORMATTED:
        return [Node("pre", [body])]
    with app.recall_index.read() as db:
        return reader.tree(body, lambda target: names.resolve(db, target, path) if target else path)


def _text_of(app: App, path: str) -> str:
    app.notes.folder().require()
    try:
        return app.notes.folder().read(path)
    except Unreadable as cause:
        raise InvalidInput(f"{path} {cause}.") from None


@dataclass(frozen=True, kw_only=True)
class Image(Reply):
    url: str
    """A data URL."""


@operation(uses_archive=False, internal=True)
def note_image(app: App, caller: Caller, *, note: str, image: str) -> Image:
    """An image of the vault, as a note names it."""
    from ideamine.notes.reader import IMAGE_TYPES

    folder, beside = app.notes.folder(), posixpath.join(posixpath.dirname(note), image)
    kind = IMAGE_TYPES.get(PurePosixPath(image).suffix.lower())
    path: str | None = posixpath.normpath(beside).lstrip("/")
    if not (folder.root / str(path)).is_file():
        same = (p for p, _ in folder.files({}) if names.last_part(p) == names.last_part(image))
        path = names.choose(image, note, ((each, names.FILE_NAME) for each in same))
    if not (kind and path) or (file := folder.locate(path)).stat().st_size > IMAGE_BYTES:
        raise NotFound(f"The vault has no image {image!r} of up to 20 MiB.")
    return Image(url=f"data:{kind};base64,{base64.b64encode(file.read_bytes()).decode()}")
