"""Operations that read a note and the images in it."""

import base64
import math
import posixpath
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from ideamine.app import privacy, retrieval
from ideamine.app.arguments import Limit
from ideamine.app.context import App
from ideamine.app.operation import Reply, operation
from ideamine.base.caller import Caller
from ideamine.base.errors import InvalidInput, NotFound, StorageFailure
from ideamine.base.limits import IMAGE_BYTES
from ideamine.base.secrets import masked
from ideamine.notes import catalog, edges, names
from ideamine.notes.access import Audience, audience_of
from ideamine.notes.folder import Folder, Unreadable
from ideamine.notes.search import WITHHELD_NOTE
from ideamine.notes.tree import Node

# Most commands load this module to find their operation, and parse no note. So the modules that
# need yaml or the Markdown parser are imported in the functions that use them.

# A note is read in parts of this size, since five megabytes would flood a model's context.
_PART_CHARACTERS = 20_000
# A longer note is shown as plain text, and is not parsed.
_MAX_FORMATTED_CHARACTERS = 300_000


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
    text = read_text(app, path)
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
        if app.notes.folder().signature(path) and is_ignored(app, path):
            return path
    return None


def is_ignored(app: App, path: str) -> bool:
    """Returns whether Obsidian's excluded files cover a path."""
    with app.recall_index.read() as db:
        state = catalog.state(db)
    filters, _ = catalog.current_filters(app.notes.folder(), state)
    return filters.hides(path)


def read_text(app: App, path: str) -> str:
    """Returns a note's text. The error names the note, or a vault that is away."""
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
