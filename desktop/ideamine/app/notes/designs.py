"""Screenshots of designs that the user likes, kept as notes."""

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

# Claude scales a larger image down itself.
_SIDE_FOR_A_MODEL, _SIDE_FOR_A_PAGE = 1568, 720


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
    """Keep the image at `path`, or in `data` as base64. A setting has a model describe it."""
    from ideamine.notes import pictures

    if path:
        with (file := caller_path(path, caller)).open("rb") as opened:
            name, data = file.name, opened.read(IMAGE_BYTES + 1)
    if data is None or len(data) > IMAGE_BYTES:
        raise InvalidInput("Give an image of up to 20 MiB.")
    picture, folder = pictures.opened(data, name), app.notes.folder()
    indexing.require_vault(app)
    for known in _listed(app, None):
        if (image := Path(known.image)).is_file() and _holds(image, data):
            advice = ". To change its caption, edit that note." if caption else ""
            return SavedDesign(
                design=known, message=f"{name} is kept already, as {known.note}{advice}"
            )
    caption = masked(caption.strip())
    title, palette = clip(caption, 80) or PurePosixPath(name).stem, picture.palette()
    measured = [
        "Palette: " + ", ".join(f"`{c.hex}` {c.name} {max(c.share, 0.01):.0%}" for c in palette),
        f"Tone: {pictures.tone(palette)}",
        f"Size: {picture.image.width} × {picture.image.height}",
    ]
    stored = folder.create(designs.FOLDER, title, data, picture.suffix)
    text = designs.note_text(title, str(local_day(app.clock())), stored, caption, measured)
    note = folder.create(designs.FOLDER, PurePosixPath(stored).stem, text)
    indexing.refresh_notes(app, [note])
    message, job = f"Saved {note}", ""
    if app.settings.is_on("describe_designs"):
        try:
            job = describe_design(app, caller, note=note, wait=wait).job
        except (ModelFailure, Conflict) as failure:
            message += f", with no description: {failure}"
    return SavedDesign(design=designs.read(folder, note, title), job=job, message=message)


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
    design, folder = _called(app, caller, note), app.notes.folder()
    if not app.notes.access(Audience.MODEL).allows(design.note):
        raise Conflict(f"{design.note} is private or excluded, so no model is sent it.")

    def work(progress: Progress) -> JobReply:
        jpegs, known = [_as_jpeg(design, _SIDE_FOR_A_MODEL)], {"known": design.description}
        parts = ask(app, "design", known, _Description, progress.is_cancelled, jpegs=jpegs).value
        text = designs.with_description(folder.read(design.note), dict(parts))
        write_file(folder.locate(design.note), text)
        indexing.refresh_notes(app, [design.note])
        return JobReply(message=designs.read(folder, design.note, design.title).text)

    return as_job(app, "design", work, wait=wait, started=JobReply())


@dataclass(frozen=True, kw_only=True)
class Designs(Reply):
    designs: list[Design]


@operation(name="designs")
def list_designs(app: App, caller: Caller, *, vibe: Text = "", limit: Limit = 60) -> Designs:
    """The latest designs, or those nearest to a `vibe`, each with its description and its image."""
    allows = app.notes.access(audience_of(caller)).allows
    if not (found := [each for each in _listed(app, limit) if allows(each.note)]):
        return Designs(designs=[], message="No designs. `ideamine design add PATH` keeps one.")
    if not vibe.strip():
        lines = (f"{each.note}  {' '.join(each.palette)}" for each in found)
        return Designs(designs=found, message="\n".join(lines))
    answer = retrieval.answer(
        app,
        caller,
        vibe,
        how_many=limit or 200,
        folder=designs.FOLDER,
        audience=audience_of(caller),
    )
    found = _read(app, ((hit.path, hit.title) for hit in answer.notes))
    heading = (
        ["No design matches well." + (" The nearest:" if found else "")] if answer.is_weak else []
    )
    blocks = [*heading, *(f"{each.note}\n{each.text}" for each in found)]
    return Designs(designs=found, message="\n\n".join(blocks))


@dataclass(frozen=True, kw_only=True)
class Preview(Reply):
    url: str
    """A data URL."""


@operation(uses_archive=False, internal=True)
def design_preview(app: App, caller: Caller, *, note: str) -> Preview:
    """A small picture of a design."""
    jpeg = _as_jpeg(designs.read(app.notes.folder(), note, ""), _SIDE_FOR_A_PAGE)
    return Preview(url=f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}")


def _called(app: App, caller: Caller, name: str) -> Design:
    path = retrieval.note_called(app, name, audience_of(caller), by_description=False)
    return designs.read(app.notes.folder(), path, PurePosixPath(path).stem)


def _listed(app: App, limit: int | None) -> list[Design]:
    def work() -> list[catalog.Entry]:
        with app.recall_index.read() as db:
            return catalog.latest(db, f"{designs.FOLDER}/", limit or -1)

    notes = indexing.when_current(app, work, needs_vectors=False)
    return _read(app, ((each.path, each.title) for each in notes))


def _read(app: App, notes: Iterable[tuple[str, str]]) -> list[Design]:
    found = []
    for path, title in notes:
        with suppress(NotFound, InvalidInput):  # Some other note in that folder.
            found.append(designs.read(app.notes.folder(), path, title))
    return found


def _holds(file: Path, data: bytes) -> bool:
    return file.stat().st_size == len(data) and file.read_bytes() == data


def _as_jpeg(design: Design, side: int) -> bytes:
    from ideamine.notes import pictures

    if not (file := Path(design.image)).is_file():
        raise NotFound(f"The image of {design.note} is gone from the vault.")
    return pictures.opened(file.read_bytes(), file.name).as_jpeg(side)
