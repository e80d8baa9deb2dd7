"""Writes and reads the note of a design, which is an image in the vault with a note beside it."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from ideamine.base.disk import make_folder
from ideamine.base.errors import NotFound
from ideamine.base.files import move_file, read_for_editing, signature, write_file
from ideamine.base.inert_markdown import inert
from ideamine.notes import trash
from ideamine.notes.colours import Colour
from ideamine.notes.folder import GENERATED_FOLDER, Folder, is_note, numbered

FOLDER = f"{GENERATED_FOLDER}/Designs"

# The line that shows the image: `![[shot.png]]` or `![[shot.png|300]]`.
_EMBED = re.compile(r"^!\[\[([^\]|]+).*\n*", re.MULTILINE)
# The heading and the list that `with_description` writes.
_DESCRIPTION = re.compile(r"^Described by a model:\n(?:\n?- .*\n?)*", re.MULTILINE)
# The list that `note_text` writes.
_MEASUREMENTS = re.compile(r"^- Palette: `#.*(?:\n- (?:Tone|Size): .*)*", re.MULTILINE)
# A colour of the palette, as in "`#1a2b3c` dark blue 40%".
_COLOUR = re.compile(r"`(#[0-9a-f]{6})`(?:[a-z ]+(\d+)%)?")
# The property, with any further lines of its value.
_TITLE = re.compile(r"^title:.*\n(?:[ \t].*\n)*", re.MULTILINE)
_COMMENT = re.compile(r"%%.*?%%|<!--.*?-->", re.DOTALL)


@dataclass(frozen=True)
class Design:
    note: str
    title: str
    caption: str
    image: str
    """The absolute path of the image."""
    version: str
    """Changes when the image is replaced. Empty if the image is gone."""
    palette: list[str]
    description: str
    is_described: bool
    """Whether a model has described it."""

    @property
    def text(self) -> str:
        """The description and the image's path, as a reply shows them."""
        return f"{self.description}\nImage: {self.image}"

    @property
    def colours(self) -> list[Colour]:
        """The palette, with each colour's share."""
        return [
            Colour.from_hex(code, max(int(percent or 1), 1) / 100)
            for code, percent in _palette(self.description)
        ]


def note_text(title: str, day: str, image: str, caption: str, measurements: list[str]) -> str:
    """Returns the Markdown of a new design's note."""
    header = f"---\ndate: {day}\n{_title_line(title)}tags: [design]\n---"
    paragraphs = [f"{header}\n![[{PurePosixPath(image).name}]]"]
    if caption:
        paragraphs.append(caption)
    if measurements:
        paragraphs.append(_as_list(measurements))
    return "\n\n".join(paragraphs) + "\n"


# Each of the next four returns a note with one part replaced. What the user has added stays.


def with_title(text: str, title: str) -> str:
    from ideamine.notes import front_matter  # It loads yaml.

    _, body = front_matter.split(text)
    header = text.removesuffix(body) or "---\n---\n"
    opening, _, rest = _TITLE.sub("", header).lstrip().partition("\n")
    return f"{opening}\n{_title_line(title)}{rest}{body}"


def with_caption(text: str, caption: str) -> str:
    start, end = _caption_span(text)
    comments = _COMMENT.findall(text[start:end])  # A form does not show these.
    parts = [text[:start].rstrip("\n"), caption, *comments, text[end:].rstrip("\n")]
    return "\n\n".join(filter(None, parts)) + "\n"


def with_measurements(text: str, measurements: list[str]) -> str:
    return _MEASUREMENTS.sub(lambda _: _as_list(measurements), text, count=1)


def with_description(text: str, aspects: Mapping[str, str]) -> str:
    lines = [_DESCRIPTION.sub("", text).rstrip(), "", "Described by a model:"]
    for name, description in aspects.items():
        one_line = " ".join(description.split())
        lines.append(inert(f"- {name.capitalize()}: {one_line}"))
    return "\n".join(lines) + "\n"


def read_design(folder: Folder, path: str, title: str) -> Design:
    """Reads a design from its note. Raises NotFound if the note is not a design's."""
    # These load yaml and the Markdown parser, which a recall without designs does not need.
    from ideamine.notes import front_matter
    from ideamine.notes.visible_text import visible

    _, body = front_matter.split(folder.read(path))
    body = visible(body)
    embed = _EMBED.search(body)
    if not (path.startswith(f"{FOLDER}/") and embed):
        raise NotFound(
            f"{path} is no design. `ideamine design list` shows them.",
            on_page="That design is gone. It may have been renamed or deleted.",
        )
    # The image lies beside the note, whatever folder the embed names. `with_name` refuses "".
    image_name = PurePosixPath(embed[1]).name or "_"
    image = folder.locate(str(PurePosixPath(path).with_name(image_name)))
    start, end = _caption_span(body)
    return Design(
        note=path,
        title=title,
        caption=body[start:end].strip(),
        image=str(image),
        version=signature(image),
        palette=[code for code, _ in _palette(body)],
        description=_EMBED.sub("", body, count=1).strip(),
        is_described=bool(_DESCRIPTION.search(body)),
    )


def restore(folder: Folder, name: str) -> str:
    """Brings a design back from the trash, with a number if its name is taken. Returns its note."""
    files = trash.files(folder, name)
    note = next((file for file in files if is_note(file.name)), None)
    # Obsidian's deleted folders lie there too, and must not land where chats are cued from.
    embed = _EMBED.search(read_for_editing(note)) if note else None
    if not (note and embed) or any(file.name not in embed[1] for file in files if file != note):
        raise NotFound(f"The vault's trash has no design {name!r}.")
    parent = folder.locate(FOLDER)
    make_folder(parent)
    # The note goes last, so that an interrupted restore can be repeated.
    for image in files:
        if image != note:
            new_name = _move_into(parent, image).name
            if new_name != image.name:
                text = read_for_editing(note)
                write_file(note, text.replace(f"![[{image.name}", f"![[{new_name}"))
    restored = _move_into(parent, note)
    with suppress(OSError):
        note.parent.rmdir()
    return f"{FOLDER}/{restored.name}"


def _move_into(parent: Path, file: Path) -> Path:
    targets = (parent / f"{stem}{file.suffix}" for stem in numbered(file.stem))
    target = next(target for target in targets if not target.exists())
    move_file(file, target)
    return target


def _caption_span(text: str) -> tuple[int, int]:
    """Returns where the text between the image and our own lists starts and ends."""
    embed = _EMBED.search(text)
    start = embed.end() if embed else len(text)
    lists = (pattern.search(text, start) for pattern in (_MEASUREMENTS, _DESCRIPTION))
    return start, min((match.start() for match in lists if match), default=len(text))


def _palette(text: str) -> list[tuple[str, str]]:
    measurements = _MEASUREMENTS.search(text)
    return _COLOUR.findall(measurements[0]) if measurements else []


def _title_line(title: str) -> str:
    return f"title: {json.dumps(title, ensure_ascii=False)}\n"  # A JSON string is valid YAML.


def _as_list(lines: list[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)
