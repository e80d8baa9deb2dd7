"""Keeps the images that were pasted into a chat along with a command, or says that it could not.

Only the files that come with this very prompt count. A placeholder's number identifies nothing,
since a prompt from the history shares it with other pastes.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from ideamine.app.context import App
from ideamine.base.errors import InvalidInput
from ideamine.base.text import count
from ideamine.ideas import pasted
from ideamine.ideas.model import Picture
from ideamine.ideas.picture_files import SUFFIXES

PastedImage = Picture | str
"""A picture that is kept, or the path of Claude Code's file while it is not."""

# Any other source has no placeholders, so words that look like one are the user's own.
_CHAT_SOURCES = ("hook", "mcp")


@dataclass(frozen=True)
class Paste:
    """What was pasted into one prompt."""

    images: Sequence[PastedImage] = ()
    numbers: Sequence[int] = ()
    """Those of the images' placeholders. Some clients write none."""
    lacks_text: bool = False

    @classmethod
    def of(cls, source: str, text: str, images: Sequence[PastedImage]) -> "Paste":
        if source not in _CHAT_SOURCES:
            return cls(images)
        return cls(images, pasted.image_numbers(text), pasted.lacks_pasted_text(text))

    @property
    def pictures(self) -> list[Picture]:
        return [image for image in self.images if isinstance(image, Picture)]

    @property
    def has_placeholders(self) -> bool:
        return bool(self.numbers or self.lacks_text)

    def reworded(self, text: str) -> str:
        """Returns a part of the prompt without its placeholders."""
        if not self.has_placeholders:
            return text
        return pasted.without_placeholders(text, list(self.numbers)).strip()

    def pictures_of(self, parts: Sequence[str]) -> list[list[Picture]]:
        """Returns for each part of the prompt its own pictures, and those that no part names."""
        if len(self.numbers) != len(self.images):  # It is unknown which is which.
            return [self.pictures for _ in parts]
        by_number = dict(zip(self.numbers, self.images, strict=True))
        named = [pasted.image_numbers(part) for part in parts]
        shared = set(self.numbers).difference(*named)
        chosen = ([by_number[number] for number in sorted(shared.union(own))] for own in named)
        return [[image for image in images if isinstance(image, Picture)] for images in chosen]

    def losses(self, number: int | None, *, attached: int = 0) -> list[str]:
        """Says what was not kept, and how to add it to an idea. `attached` came another way."""
        lost = max(len(self.numbers) - attached, len(self.images)) - len(self.pictures)
        lines = []
        if lost > 0:
            what = "The pasted image was"
            if lost > 1 or self.pictures:
                what = f"{count(lost, 'pasted image')} {'was' if lost == 1 else 'were'}"
            remedy = "Paste it into the capture box, or run `ideamine add --attach FILE`."
            if number:
                remedy = f"Paste it on the ticket, or run `ideamine edit {number} --attach FILE`."
            lines.append(f"{what} not kept: Claude Code passed on no usable file. {remedy}")
        if self.lacks_text:
            lines.append(
                "The pasted text was not kept: Claude Code passed on only its placeholder."
            )
        return lines


def keep(app: App, images: Sequence[PastedImage]) -> list[PastedImage]:
    """Copies Claude Code's files. One that cannot be kept stays a path, and fails no capture."""
    result = list(images)
    for index, image in enumerate(images):
        if isinstance(image, str):
            with suppress(InvalidInput, OSError):
                picture = app.pictures.add_file(Path(image))
                name = f"Pasted picture {index + 1}" if len(images) > 1 else "Pasted picture"
                result[index] = replace(picture, name=name + SUFFIXES[picture.type])
    return result
