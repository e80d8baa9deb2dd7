"""A design is an image in the vault, with a note beside it."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

from ideamine.base.errors import NotFound
from ideamine.base.inert_markdown import inert
from ideamine.notes.folder import GENERATED, Folder

FOLDER = f"{GENERATED}/Designs"

_EMBED = re.compile(r"^!\[\[([^\]|]+).*\n*", re.MULTILINE)
_DESCRIPTION = re.compile(r"^Described by a model:\n(?:\n?- .*\n?)*", re.MULTILINE)


@dataclass(frozen=True)
class Design:
    note: str
    title: str
    image: str
    """Its full path."""
    palette: list[str]
    description: str
    is_described: bool
    """By a model."""

    @property
    def text(self) -> str:
        return f"{self.description}\nImage: {self.image}"


def note_text(title: str, day: str, image: str, caption: str, measured: list[str]) -> str:
    header = (
        f"---\ndate: {day}\ntitle: {json.dumps(title, ensure_ascii=False)}\ntags: [design]\n---"
    )
    parts = [
        f"{header}\n![[{PurePosixPath(image).name}]]",
        caption,
        "\n".join(f"- {m}" for m in measured),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def with_description(text: str, parts: Mapping[str, str]) -> str:
    """In place of an earlier one. What the user has added stays."""
    said = (f"- {name.capitalize()}: {' '.join(words.split())}" for name, words in parts.items())
    lines = map(inert, said)
    return "\n".join([_DESCRIPTION.sub("", text).rstrip(), "", "Described by a model:", *lines, ""])


def read(folder: Folder, path: str, title: str) -> Design:
    from ideamine.notes import front_matter
    from ideamine.notes.visible_text import visible

    body = visible(front_matter.split(folder.read(path))[1])
    if not (path.startswith(f"{FOLDER}/") and (embed := _EMBED.search(body))):
        raise NotFound(f"{path} is no design. `ideamine design list` shows them.")
    image = folder.locate(str(PurePosixPath(path).with_name(PurePosixPath(embed[1]).name or "_")))
    palette = re.findall(r"`(#[0-9a-f]{6})`", body)
    described = bool(_DESCRIPTION.search(body))
    return Design(path, title, str(image), palette, _EMBED.sub("", body, 1).strip(), described)
