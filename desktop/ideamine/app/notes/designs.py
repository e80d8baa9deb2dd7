"""Operations on designs: screenshots that the user likes, kept as notes."""

import base64
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Annotated

from pydantic import Base64Bytes, Field

from ideamine.app import indexing, retrieval
from ideamine.app.arguments import Limit, Text, caller_path
from ideamine.app.context import App
from ideamine.app.jobs import JobReply, as_job
from ideamine.app.models.calls import Shape, ask
from ideamine.app.operation import Reply, operation
from ideamine.base.caller import Caller
from ideamine.base.clock import local_day
from ideamine.base.errors import Conflict, InvalidInput, NotFound
from ideamine.base.files import write_file
from ideamine.base.limits import IMAGE_BYTES
from ideamine.base.secrets import masked
from ideamine.base.text import clip
from ideamine.models.runner import ModelFailure
from ideamine.notes import catalog, designs
from ideamine.notes.access import Audience, audience_of
from ideamine.notes.designs import Design
from ideamine.store.jobs import Progress

# The longest side, in pixels, of an image that a model is sent. Claude scales a larger one down.
_MODEL_IMAGE_SIDE = 1568
# The same for a preview on a page.
_PREVIEW_SIDE = 720
# How much of the caption becomes the title.
_MAX_TITLE_CHARACTERS = 80
# How many designs a search gives when the caller sets no limit.
_MAX_SEARCH_RESULTS = 200


@dataclass(frozen=True, kw_only=True)
class SavedDesign(JobReply):
    design: Design | None = None


@operation(runs="in_caller")
def add_design(
    app: App,
    caller: Caller,
    *,
    path: str | None = None,
    data: Base64Bytes | None = None,
    name: str = "Design",
    caption: Annotated[str, Field(max_length=2_000)] = "",
    wait: bool = True,
) -> SavedDesign:
    """Save the image at `path`, or in `data` as base64.

    A model describes it if the setting `describe_designs` is on.
    """
    from ideamine.notes import pictures  # It loads PIL.

    if path:
        file = caller_path(path, caller)
        name = file.name
        with file.open("rb") as stream:
            data = stream.read(IMAGE_BYTES + 1)  # One more byte shows that it is too large.
    if data is None or len(data) > IMAGE_BYTES:
        raise InvalidInput("Give an image of up to 20 MiB.")
    picture = pictures.decode(data, name)
    folder = app.notes.folder()
    indexing.require_vault(app)

    duplicate = _design_with_image(app, data)
    if duplicate:
        message = f"{name} is kept already, as {duplicate.note}"
        if caption:
            message += ". To change its caption, edit that note."
        return SavedDesign(design=duplicate, message=message)

    caption = masked(caption.strip())
    title = clip(caption, _MAX_TITLE_CHARACTERS) or PurePosixPath(name).stem
    measurements = picture.describe()
    image = folder.create(designs.FOLDER, title, data, picture.suffix)
    text = designs.note_text(title, str(local_day(app.clock())), image, caption, measurements)
    # The note takes the image's name, which has a number if the title was taken.
    note = folder.create(designs.FOLDER, PurePosixPath(image).stem, text)
    indexing.refresh_notes(app, [note])

    message = f"Saved {note}"
    job = ""
    if app.settings.is_on("describe_designs"):
        try:
            job = describe_design(app, caller, note=note, wait=wait).job
        except (ModelFailure, Conflict) as failure:  # The design is saved all the same.
            message += f", with no description: {failure}"
    return SavedDesign(design=designs.read_design(folder, note, title), job=job, message=message)


class _Description(Shape):
    spacing: str
    type: str
    radii: str
    shadows: str
    motion: str
    mood: str


@operation(runs="in_caller")
def describe_design(app: App, caller: Caller, *, note: str, wait: bool = True) -> JobReply:
    """Have a model describe a design. It is one call, and is sent the image."""
    path = retrieval.resolve_note(app, note, audience_of(caller), by_description=False)
    folder = app.notes.folder()
    design = designs.read_design(folder, path, PurePosixPath(path).stem)
    if not app.notes.access(Audience.MODEL).allows(design.note):
        raise Conflict(f"{design.note} is private or excluded, so no model is sent it.")

    def work(progress: Progress) -> JobReply:
        jpegs = [_as_jpeg(design, _MODEL_IMAGE_SIDE)]
        question = {"known": design.description}
        answer = ask(app, "design", question, _Description, progress.is_cancelled, jpegs=jpegs)
        # Read again, as the user may have edited the note during the call.
        text = designs.with_description(folder.read(design.note), dict(answer.value))
        write_file(folder.locate(design.note), text)
        indexing.refresh_notes(app, [design.note])
        return JobReply(message=designs.read_design(folder, design.note, design.title).text)

    return as_job(app, "design", work, wait=wait, started=JobReply())


@dataclass(frozen=True, kw_only=True)
class Designs(Reply):
    designs: list[Design]


@operation(name="designs")
def list_designs(app: App, caller: Caller, *, vibe: Text = "", limit: Limit = 60) -> Designs:
    """The latest designs, or those nearest to a `vibe`, each with its description and its image."""
    audience = audience_of(caller)
    access = app.notes.access(audience)
    latest = [design for design in _latest_designs(app, limit) if access.allows(design.note)]
    if not latest:
        return Designs(designs=[], message="No designs. `ideamine design add PATH` keeps one.")
    if not vibe.strip():
        lines = (f"{design.note}  {' '.join(design.palette)}" for design in latest)
        return Designs(designs=latest, message="\n".join(lines))

    answer = retrieval.answer(
        app,
        caller,
        vibe,
        how_many=limit or _MAX_SEARCH_RESULTS,
        folder=designs.FOLDER,
        audience=audience,
    )
    nearest = _read_designs(app, ((hit.path, hit.title) for hit in answer.notes))
    blocks = []
    if answer.is_weak and nearest:
        blocks.append("No design matches well. The nearest:")
    elif answer.is_weak:
        blocks.append("No design matches well.")
    blocks += [f"{design.note}\n{design.text}" for design in nearest]
    return Designs(designs=nearest, message="\n\n".join(blocks))


@dataclass(frozen=True, kw_only=True)
class Preview(Reply):
    url: str
    """A data URL."""


@operation(uses_archive=False, internal=True)
def design_preview(app: App, caller: Caller, *, note: str) -> Preview:
    """A small picture of a design."""
    jpeg = _as_jpeg(designs.read_design(app.notes.folder(), note, ""), _PREVIEW_SIDE)
    return Preview(url=f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}")


def _latest_designs(app: App, limit: int | None) -> list[Design]:
    def work() -> list[catalog.IndexedNote]:
        with app.recall_index.read() as db:
            return catalog.latest(db, f"{designs.FOLDER}/", limit or -1)

    notes = indexing.when_current(app, work, needs_vectors=False)
    return _read_designs(app, ((note.path, note.title) for note in notes))


def _read_designs(app: App, notes: Iterable[tuple[str, str]]) -> list[Design]:
    """Reads the designs among these notes, which are given by path and title."""
    result = []
    for path, title in notes:
        with suppress(NotFound, InvalidInput):  # Some other note in that folder.
            result.append(designs.read_design(app.notes.folder(), path, title))
    return result


def _design_with_image(app: App, data: bytes) -> Design | None:
    """Returns the design whose image has exactly these bytes, if there is one."""
    for design in _latest_designs(app, None):
        image = Path(design.image)
        if image.is_file() and image.stat().st_size == len(data) and image.read_bytes() == data:
            return design
    return None


def _as_jpeg(design: Design, longest_side: int) -> bytes:
    from ideamine.notes import pictures  # It loads PIL.

    file = Path(design.image)
    if not file.is_file():
        raise NotFound(f"The image of {design.note} is gone from the vault.")
    return pictures.decode(file.read_bytes(), file.name).as_jpeg(longest_side)
