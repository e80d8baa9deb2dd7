"""Operations on the files of the vault that are no notes: images, canvases, PDFs and the like."""

import base64
import posixpath
import threading
import webbrowser
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from ideamine.app import indexing, privacy
from ideamine.app.context import App
from ideamine.app.notes.reading import read_text
from ideamine.app.operation import Reply, operation
from ideamine.base.caller import Caller
from ideamine.base.errors import NotFound
from ideamine.base.limits import IMAGE_BYTES
from ideamine.notes.access import audience_of
from ideamine.notes.tree import Node

# The system's program for these only shows them. For another kind of file it might run it.
_SAFE_TO_OPEN = frozenset(
    ".pdf .png .jpg .jpeg .gif .webp .avif .bmp .mp3 .m4a .wav .ogg .flac .mp4 .mov .mkv .webm "
    ".txt".split()
)


def attached_file(app: App, path: str) -> Path:
    """Returns a file of the vault. Raises NotFound, or InvalidInput for a path outside it."""
    folder = app.notes.folder()
    folder.require()
    file = folder.locate(path)
    if not file.is_file():
        raise NotFound(f"{path} is no longer in the vault.")
    return file


@dataclass(frozen=True, kw_only=True)
class Image(Reply):
    url: str
    """A data URL."""


@operation(uses_archive=False, internal=True)
def note_image(app: App, caller: Caller, *, note: str, image: str) -> Image:
    """An image of the vault, by its path from a note."""
    from ideamine.notes.reader import IMAGE_TYPES  # It loads the Markdown parser.

    path = posixpath.normpath(posixpath.join(posixpath.dirname(note), image))
    file = attached_file(app, path)
    media_type = IMAGE_TYPES.get(file.suffix.lower())
    if not media_type or file.stat().st_size > IMAGE_BYTES:
        raise NotFound(f"{path} is no image of up to 20 MiB.")
    return Image(url=f"data:{media_type};base64,{base64.b64encode(file.read_bytes()).decode()}")


@dataclass(frozen=True, kw_only=True)
class CanvasContent(Reply):
    title: str
    tree: list[Node | str]


@operation(internal=True)
def read_canvas(app: App, caller: Caller, *, path: str) -> CanvasContent:
    """The cards and the arrows of a canvas."""
    from ideamine.notes import canvas, link_targets  # They load the Markdown parser.

    text = read_text(app, path)

    def work() -> CanvasContent:
        allows = privacy.note_access(app, audience_of(caller)).allows
        with app.recall_index.read() as db:
            targets = link_targets.LinkTargets(db, app.notes.folder(), allows).of(path)
            tree = canvas.to_tree(path, text, targets)
        return CanvasContent(title=PurePosixPath(path).stem, tree=tree)

    return indexing.when_current(app, work, needs_vectors=False)


@dataclass(frozen=True, kw_only=True)
class OpenedFile(Reply):
    is_opened: bool
    """If not, the page downloads it."""


@operation(uses_archive=False, internal=True)
def open_attachment(app: App, caller: Caller, *, path: str) -> OpenedFile:
    """Open a PDF, an image or a recording with the system's program, if this app has a desktop."""
    file = attached_file(app, path)
    # The system goes by the name of what a link leads to.
    file = file.resolve()
    if not (app.host and app.host.desktop and file.suffix.lower() in _SAFE_TO_OPEN):
        return OpenedFile(is_opened=False)
    # With a command in $BROWSER, `open` returns only when that program ends.
    threading.Thread(target=webbrowser.open, args=(file.as_uri(),), daemon=True).start()
    return OpenedFile(is_opened=True, message=f"Opening {file.name}")
