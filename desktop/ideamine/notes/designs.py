"""Writes and reads the note of a design, which is an image in the vault with a note beside it."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

from ideamine.base.errors import NotFound
from ideamine.base.inert_markdown import inert
from ideamine.notes.folder import GENERATED_FOLDER, Folder

FOLDER = f"{GENERATED_FOLDER}/Designs"

# The line that shows the image: `![[shot.png]]` or `![[shot.png|300]]`.
_EMBED = re.compile(r"^!\[\[([^\]|]+).*\n*", re.MULTILINE)
# The heading and the list that `with_description` writes.
_DESCRIPTION = re.compile(r"^Described by a model:\n(?:\n?- .*\n?)*", re.MULTILINE)
# A colour of the palette, as in `#1a2b3c` with its backticks.
_HEX_COLOUR = re.compile(r"`(#[0-9a-f]{6})`")


@dataclass(frozen=True)
class Design:
    note: str
    title: str
    image: str
    """The absolute path of the image."""
    palette: list[str]
    description: str
    is_described: bool
    """Whether a model has described it."""

    @property
    def text(self) -> str:
        """The description and the image's path, as a reply shows them."""
        return f"{self.description}\nImage: {self.image}"


def note_text(title: str, day: str, image: str, caption: str, measurements: list[str]) -> str:
    """Returns the Markdown of a new design's note."""
    quoted_title = json.dumps(title, ensure_ascii=False)  # A JSON string is valid YAML.
    header = f"---\ndate: {day}\ntitle: {quoted_title}\ntags: [design]\n---"
    paragraphs = [f"{header}\n![[{PurePosixPath(image).name}]]"]
    if caption:
        paragraphs.append(caption)
    if measurements:
        paragraphs.append("\n".join(f"- {line}" for line in measurements))
    return "\n\n".join(paragraphs) + "\n"


def with_description(text: str, aspects: Mapping[str, str]) -> str:
    """Returns a note with a model's description in place of any earlier one.

    What the user has added to the note stays.
    """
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
        raise NotFound(f"{path} is no design. `ideamine design list` shows them.")
    # The image lies beside the note, whatever folder the embed names. `with_name` refuses "".
    image_name = PurePosixPath(embed[1]).name or "_"
    image = folder.locate(str(PurePosixPath(path).with_name(image_name)))
    return Design(
        note=path,
        title=title,
        image=str(image),
        palette=_HEX_COLOUR.findall(body),
        description=_EMBED.sub("", body, count=1).strip(),
        is_described=bool(_DESCRIPTION.search(body)),
    )
