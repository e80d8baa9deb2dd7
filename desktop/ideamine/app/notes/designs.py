"""Operations on designs: screenshots that the user likes, kept as notes."""

import base64
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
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
from ideamine.base.limits import IMAGE_BYTES
from ideamine.base.secrets import masked
from ideamine.base.text import clip, count
from ideamine.models.runner import ModelFailure
from ideamine.notes import catalog, designs, looks, names
from ideamine.notes.access import Audience, audience_of
from ideamine.notes.designs import Design
from ideamine.notes.search import Hit
from ideamine.store.jobs import Progress

# The longest side, in pixels, of an image that a model is sent. Claude scales a larger one down.
_MODEL_IMAGE_SIDE = 1568
# The same for a preview on a page.
_PREVIEW_SIDE = 720
# How much of the caption becomes the title.
_MAX_TITLE_CHARACTERS = 80
# How many designs the words of a search are ranked for.
_MAX_SEARCH_RESULTS = 200

Caption = Annotated[str, Field(max_length=2_000)]


@dataclass(frozen=True, kw_only=True)
class SavedDesign(JobReply):
    design: Design | None = None
    is_new: bool = False
    """False if the image was kept already."""


@operation(runs="in_caller")
def add_design(
    app: App,
    caller: Caller,
    *,
    path: str | None = None,
    data: Base64Bytes | None = None,
    name: str = "Design",
    caption: Caption = "",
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
    if data is None:
        raise InvalidInput("Give an image of up to 20 MiB.")
    if len(data) > IMAGE_BYTES:
        raise InvalidInput(f"{name} is larger than 20 MiB.")
    picture = pictures.decode(data, name)
    folder = app.notes.folder()
    indexing.require_vault(app)

    duplicate = _design_with_image(app, data)
    if duplicate:
        message = f"{name} is kept already, as {duplicate.note}"
        if caption:
            message += ". `ideamine design edit` changes its caption."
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
    design = designs.read_design(folder, note, title)
    return SavedDesign(design=design, is_new=True, job=job, message=message)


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
    design = find_design(app, caller, note)
    folder = app.notes.folder()
    if not app.notes.access(Audience.MODEL).allows(design.note):
        raise Conflict(f"{design.note} is private or excluded, so no model is sent it.")

    def work(progress: Progress) -> JobReply:
        jpegs = [_as_jpeg(design, _MODEL_IMAGE_SIDE)]
        question = {"known": design.description}
        answer = ask(app, "design", question, _Description, progress.is_cancelled, jpegs=jpegs)
        # Read again, as the user may have edited the note during the call.
        text = designs.with_description(folder.read(design.note), dict(answer.value))
        folder.rewrite(design.note, text)
        indexing.refresh_notes(app, [design.note])
        return JobReply(message=designs.read_design(folder, design.note, design.title).text)

    return as_job(app, "design", work, wait=wait, started=JobReply())


@dataclass(frozen=True, kw_only=True)
class Designs(Reply):
    designs: list[Design]
    total: int
    """How many there are without the limit."""
    matching: int
    """How many of them, counted from the first, fit the vibe well."""


@operation(name="designs")
def list_designs(app: App, caller: Caller, *, vibe: Text = "", limit: Limit = 60) -> Designs:
    """The latest designs, or those nearest to a `vibe`, each with its description and its image."""
    indexing.require_vault(app)
    access = app.notes.access(audience_of(caller))
    listed = [
        _remeasured(app, design) for design in _all_designs(app) if access.allows(design.note)
    ]
    if not listed:
        message = "No designs. `ideamine design add PATH` keeps one."
        return Designs(designs=[], total=0, matching=0, message=message)

    matching = len(listed)
    if vibe.strip():
        listed, matching = _by_vibe(app, caller, listed, vibe)
    shown = listed[: limit or None]
    if vibe.strip():
        blocks = [f"{design.note}\n{design.text}" for design in shown]
        if not matching:
            blocks.insert(0, "No design matches well." + (" The nearest:" if shown else ""))
        message = "\n\n".join(blocks)
    else:
        lines = [f"{design.note}  {design.title}  {' '.join(design.palette)}" for design in shown]
        if len(shown) < len(listed):
            lines.append(f"The latest {len(shown):,} of {count(len(listed), 'design')}.")
        message = "\n".join(lines)
    return Designs(designs=shown, total=len(listed), matching=matching, message=message)


def in_order_of_look(app: App, caller: Caller, query: str, hits: list[Hit]) -> list[Hit]:
    """Gives the places that designs have among a search's hits to those that look as it says."""
    has_designs = any(hit.path.startswith(f"{designs.FOLDER}/") for hit in hits)
    if not (has_designs and looks.parse(query).measures):
        return hits
    found = {hit.path: hit for hit in _search(app, caller, query)}
    candidates = [design for design in _all_designs(app) if design.note in found]
    ranked, matching = _by_vibe(app, caller, candidates, query)
    best = [found[design.note] for design in ranked[:matching]]
    if not best:  # The word may mean no look at all, as in "cold start".
        return hits
    places = {design.note for design in candidates}
    ordered = []
    for hit in hits:
        if hit.path not in places:
            ordered.append(hit)
        elif best:
            ordered.append(
                replace(best.pop(0), score=hit.score, confidence=hit.confidence, weak=hit.weak)
            )
    return ordered


def _search(app: App, caller: Caller, words: str) -> list[Hit]:
    """Searches the text of the designs."""
    return retrieval.answer(
        app,
        Caller(folder=caller.folder),
        words,
        how_many=_MAX_SEARCH_RESULTS,
        folder=designs.FOLDER,
        audience=audience_of(caller),
    ).notes


def _by_vibe(app: App, caller: Caller, listed: list[Design], vibe: str) -> tuple[list[Design], int]:
    """Returns the nearest designs first, and how many of them fit well.

    Colours and tones are judged by the palette. A search of the notes would find "light" in the
    "light grey" of a dark design's text.
    """
    look = looks.parse(vibe)
    hits = _search(app, caller, look.other_words) if look.other_words else []
    # The words count as one more measure, by their rank.
    word_fits = {
        path: looks.FITS * (not hit.weak) + looks.FITS / (rank + 2)
        for rank, hit in enumerate(hits)
        for path in (hit.path, *hit.copies)
    }
    # Words that no design answers, such as "calm" before any is described, rule none out.
    needs_words = not look.measures or any(not hit.weak for hit in hits)
    ranked = []
    for design in listed:
        fits = look.fits(design.colours)
        if needs_words:
            fits.append(word_fits.get(design.note, 0))
        is_named = design.title.casefold() == vibe.strip().casefold()
        if look.measures or design.note in word_fits or is_named:
            is_fitting = min(fits) >= looks.FITS
            ranked.append(((is_fitting or is_named, is_fitting, sum(fits)), design))
    ranked.sort(key=lambda pair: pair[0], reverse=True)
    return [design for _, design in ranked], sum(order[0] for order, _ in ranked)


@dataclass(frozen=True, kw_only=True)
class Preview(Reply):
    url: str
    """A data URL."""


@operation(uses_archive=False, internal=True)
def design_preview(app: App, caller: Caller, *, note: str) -> Preview:
    """A small picture of a design."""
    jpeg = _as_jpeg(designs.read_design(app.notes.folder(), note, ""), _PREVIEW_SIDE)
    return Preview(url=f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}")


def find_design(app: App, caller: Caller, name: str) -> Design:
    """Returns the design that has this path, file name or title. Raises NotFound."""
    indexing.require_vault(app)
    access = app.notes.access(audience_of(caller))
    allowed = [design for design in _all_designs(app) if access.allows(design.note)]
    name = name.removeprefix(f"{app.notes.folder().root.as_posix()}/")
    wanted = names.normalize(name)
    file_name = wanted.removeprefix(f"{names.normalize(designs.FOLDER)}/")
    found = [design for design in allowed if design.note == name] or [
        design
        for design in allowed
        if file_name == names.base_name(design.note) or wanted == names.normalize(design.title)
    ]
    if not found:
        raise NotFound(f"There is no design {clip(name, _MAX_TITLE_CHARACTERS)!r}.")
    if len(found) > 1:
        paths = " or ".join(design.note for design in found)
        raise InvalidInput(f"Several designs are called that. Give its path: {paths}.")
    return found[0]


def _all_designs(app: App) -> list[Design]:
    """Returns every design, the latest first. A new title or caption does not move one."""

    def work() -> list[catalog.IndexedNote]:
        with app.recall_index.read() as db:
            return catalog.latest(db, f"{designs.FOLDER}/", -1)

    folder = app.notes.folder()
    found = []
    for note in indexing.when_current(app, work, needs_vectors=False):
        with suppress(NotFound, InvalidInput):  # Some other note in that folder.
            found.append(designs.read_design(folder, note.path, note.title))
    return sorted(found, key=lambda design: -_modified(Path(design.image)))


def _modified(file: Path) -> float:
    return file.stat().st_mtime if file.exists() else 0


def _remeasured(app: App, design: Design) -> Design:
    """Brings a design's palette up to date if its image has been replaced."""
    folder = app.notes.folder()
    with suppress(InvalidInput, OSError):  # The preview reports an image that cannot be read.
        # A copy keeps the time of its original's last edit, but not of its last change of status.
        status = Path(design.image).stat()
        if max(status.st_mtime, status.st_ctime) > _modified(folder.root / design.note):
            text = folder.read(design.note)
            current = designs.with_measurements(text, _measure(design.image, design.version))
            if current != text:
                folder.rewrite(design.note, current)
                indexing.refresh_notes(app, [design.note])
                return designs.read_design(folder, design.note, design.title)
    return design


@lru_cache(maxsize=10_000)
def _measure(image: str, version: str) -> list[str]:
    """Measures an image once for each `version`, since a page asks every few seconds."""
    from ideamine.notes import pictures  # It loads PIL.

    return pictures.decode(Path(image).read_bytes(), image).describe()


def _design_with_image(app: App, data: bytes) -> Design | None:
    """Returns the design whose image has exactly these bytes, if there is one."""
    for design in _all_designs(app):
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
